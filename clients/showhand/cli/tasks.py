"""`plan`, `run` and `pddl`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from showhand.cli.options import Json, SceneFile, Seed, Yes, open_lab
from showhand.cli.output import confirm_motion, emit
from showhand.cli.pages import require_writable
from showhand.model.errors import InvalidInput, Unconfirmed

if TYPE_CHECKING:
    from showhand.client import Lab
    from showhand.model.plan import Plan, Run
    from showhand.model.scene import Scene

_GOAL = "Such as 'on(block, 0.5, 0.2)', 'amount(jar, rice) = 2' or 'as in DEMONSTRATION'."
Skills = Annotated[
    list[str] | None, typer.Option("--skill", metavar="ID", help="Use only these.  [default: all, newest first]")
]


def plan(
    goal: Annotated[str, typer.Argument(help=_GOAL)],
    scene: SceneFile = None,
    skill: Skills = None,
    seed: Seed = 0,
    preview: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rehearse it in simulation, and write an HTML page.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Plan a task and store the plan. Nothing moves."""
    described = _scene_for(goal, scene)
    if preview:
        require_writable(preview)
    with open_lab() as lab:
        made = lab.plan(goal, scene=described, skill_ids=skill or [], seed=seed)
        verdict = lab.write_preview(made, preview).verdict if preview else None
    document, lines = _plan_document(made), [f"The goal is {made.goal}."] * (made.goal != goal) + _steps(made)
    if preview and verdict:
        document |= {"preview": str(preview.absolute()), "verdict": {"solved": verdict.solved, **vars(verdict)}}
        lines.append(f"Rehearsed, {'it works' if verdict.solved else '; '.join(verdict.faults)}. Preview: {preview}")
    emit(as_json, document, [*lines, f"{made.duration:.0f} s of motion. Run it with: showhand run --plan {made.id}"])


def pddl(
    goal: Annotated[str, typer.Argument(help=_GOAL)],
    folder: Annotated[Path, typer.Argument(help="A new folder, for domain.pddl and problem.pddl.")],
    scene: SceneFile = None,
    skill: Skills = None,
    as_json: Json = False,
) -> None:
    """Write the skills and a task as PDDL, for another planner."""
    from showhand.formats.new_files import appearing

    described = _scene_for(goal, scene)
    with appearing(folder) as made, open_lab() as lab:
        made.mkdir()
        for name, text in vars(lab.pddl(goal, scene=described, skill_ids=skill or [])).items():
            (made / f"{name}.pddl").write_text(text, encoding="ascii")
    paths = {name: str((folder / f"{name}.pddl").absolute()) for name in ("domain", "problem")}
    emit(as_json, paths, list(paths.values()))


def run(
    goal: Annotated[str | None, typer.Argument(help=_GOAL)] = None,
    scene: SceneFile = None,
    plan_id: Annotated[str | None, typer.Option("--plan", metavar="ID", help="Run a stored plan.")] = None,
    skill: Skills = None,
    seed: Seed = 0,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Plan a task and move the arm. Exits 1 unless the goal is seen to hold."""
    if (goal is None) == (plan_id is None) or (plan_id and skill):
        raise InvalidInput("give either a goal, or --plan ID with no --skill")
    described = _scene_for(goal, scene)
    with open_lab() as lab:
        stored, simulated = lab.store.plan(plan_id) if plan_id is not None else None, lab.gateway.state().simulated
        for skill_id in skill or []:
            lab.store.skill(skill_id)  # an unknown one is refused before the arm is reset
        if stored and simulated and not (described or lab.gateway.observe().scene.objects):
            described = stored.start.scene
        if described:
            lab.set_scene(described, seed=seed)
        made = stored or lab.plan(goal or "", skill_ids=skill or [], seed=seed)
        outcome = once_confirmed(lab, partial(lab.run, made), yes, _steps(made), f"run --plan {made.id}")
        report_run(as_json, lab, made, outcome)


def report_run(as_json: bool, lab: "Lab", made: "Plan", outcome: "Run") -> None:
    from showhand.model.plan import RunStatus

    state = lab.gateway.state()
    verdict = lab.judge(made.goal) if state.simulated else None
    things = (lab.simulated_arm.truth().world if state.simulated else lab.gateway.observe()).scene.objects
    document = {
        **vars(outcome),
        "plan": _plan_document(made),
        "verdict": verdict and {"solved": verdict.solved, **vars(verdict)},
        "objects": {t.name: {"position": t.pose_in_world.position.tolist(), "contents": t.contents} for t in things},
    }
    replans = (f"planned again, as {reason}" for reason in outcome.replans)
    lines = [*_steps(made), *replans, f"{outcome.status}: {outcome.reason}".removesuffix(": ")]
    if state.run and state.run.run_id == outcome.id:
        lines.append(
            f"the run waits for {'`showhand clear`, and then ' * bool(state.stopped)}`showhand resume` or `abandon`"
        )
    if outcome.recording_id:
        lines.append(f"the arm's motion is stored as {outcome.recording_id}, which `showhand export` writes out")
    if verdict:
        lines.append(f"the simulator's judge found: {'; '.join(verdict.faults or verdict.findings)}")
    emit(as_json, document, lines)
    raise typer.Exit(outcome.status is not RunStatus.SUCCEEDED or bool(verdict and verdict.faults))


def once_confirmed(lab: "Lab", start: Callable[..., "Run"], yes: bool, what: list[str], command: str) -> "Run":
    """Asks the person if a real arm wants that, after telling them `what` it will do."""
    try:
        return start(confirmed=yes)
    except Unconfirmed as question:
        notice = [*what, *(f"Caution: {each}." for each in lab.gateway.describe().cautions), str(question)]
        unasked = f"{question}, with `showhand {command} --yes`"
    confirm_motion(notice, unasked)
    return start(confirmed=True)


def _scene_for(goal: str | None, path: str | None) -> "Scene | None":
    """Reads the goal too, so that a bad one is refused before a simulated arm is reset."""
    from showhand.client import read_scene
    from showhand.model.goal import demonstration_in, parse_goal
    from showhand.predicates import lab_predicates

    scene = None if path is None else read_scene(path)
    if scene and goal is not None and not demonstration_in(goal):
        parse_goal(goal, scene, lab_predicates())
    return scene


def _steps(made: "Plan") -> list[str]:
    return [f"{number}. {step}" for number, step in enumerate(made.steps, 1)] or ["The goal holds already."]


def _plan_document(made: "Plan") -> dict[str, Any]:
    steps = [{"skill": step.skill_name, "skill_id": step.skill_id, "arguments": step.arguments} for step in made.steps]
    return {"id": made.id, "goal": made.goal, "duration": made.duration, "steps": steps}
