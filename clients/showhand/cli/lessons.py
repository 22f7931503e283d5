"""`demo`."""

from pathlib import Path
from typing import Annotated

import typer

from showhand.cli.coach import coaching_document, coaching_lines
from showhand.cli.options import Arm, Json, RealTime, Seed, Urdf, Window, open_lab
from showhand.cli.output import emit, table
from showhand.cli.pages import require_writable
from showhand.cli.skills import AsTaught
from showhand.model.errors import Refused
from showhand.model.teacher_style import TeacherStyle


def demo(
    lesson: Annotated[str, typer.Argument(help="soil, blocks, or a lesson file.")] = "soil",
    arm: Arm = None,
    urdf: Urdf = None,
    seed: Seed = 0,
    teacher: Annotated[TeacherStyle, typer.Option(help="How the lesson is divided.")] = TeacherStyle.WHOLE,
    as_taught: AsTaught = False,
    skill: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Try this stored skill, and teach nothing. May be repeated.")
    ] = None,
    report: Annotated[Path, typer.Option(help="Where to write the HTML report.")] = Path("showhand-report.html"),
    real_time: RealTime = False,
    window: Window = False,
    as_json: Json = False,
) -> None:
    """Teach, learn, plan, run and judge a lesson in simulation. Exits 1 unless every task is solved."""
    from showhand.client import read_lesson
    from showhand.kinematics.profiles import arm_profile
    from showhand.runtime.settings import load_settings

    loaded = read_lesson(lesson)
    urdf = load_settings(urdf=urdf).urdf
    if arm:
        arm_profile(arm, urdf)
    require_writable(report)
    with open_lab(log_progress=True, arm=arm, urdf=urdf, real_time=real_time or None, window=window or None) as lab:
        driven = lab.gateway.state().arm
        if arm not in (None, driven):
            raise Refused(
                f"the running stack drives the {driven}, not the {arm}; stop it, or set another SHOWHAND_HOME"
            )
        arm_profile(driven, urdf)  # the report will need it
        result = lab.run_lesson(loaded, seed=seed, teacher=teacher, as_taught=as_taught, skill_ids=skill or [])
        shown = result.demonstration_ids
        coaching = lab.coach(*shown, seed=seed, skip_failure=True) if shown else None
        lab.write_report(result, report, coaching)
    solved = sum(task.verdict.solved for task in result.tasks)
    document = {
        "tasks": [
            {
                "name": task.name,
                "solved": task.verdict.solved,
                "goal": task.goal,
                **vars(task.verdict),
                "planning_seconds": task.planning_seconds,
                "run": task.run and vars(task.run),
            }
            for task in result.tasks
        ],
        "demonstrations": result.demonstration_ids,
        "skills": [{"id": each.id, "name": each.name} for each in result.skills],
        "coach": coaching and coaching_document(coaching),
        "report": str(report.absolute()),
    }
    rows = [
        (t.name, "solved" if t.verdict.solved else "FAILED", "; ".join(t.verdict.faults or t.verdict.findings))
        for t in result.tasks
    ]
    summary = f"{solved} of {len(rows)} solved. Report: {report}"
    advice = ["", *coaching_lines(coaching)] if coaching else []
    emit(as_json, document, [*advice, "", *table(("task", "result", "the judge found"), rows), "", summary])
    raise typer.Exit(solved < len(rows))
