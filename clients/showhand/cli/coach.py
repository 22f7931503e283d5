"""`coach`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from showhand.cli.options import Json, Seed, open_lab
from showhand.cli.output import emit
from showhand.cli.pages import require_writable

if TYPE_CHECKING:
    from showhand.model.coaching import Coaching


def coach(
    demonstrations: Annotated[
        list[str] | None, typer.Argument(metavar="[ID...]", help="Ids or names.  [default: all that people recorded]")
    ] = None,
    goal: Annotated[
        list[str] | None, typer.Option(metavar="GOAL", help="What the robot should be able to do. May be repeated.")
    ] = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML page that shows the teaching fail.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score a teaching, say what it cannot do, and ask for the next demonstration."""
    if replay:
        require_writable(replay)
    with open_lab() as lab:
        coaching = lab.coach(*demonstrations or [], goals=goal or [], seed=seed)
        rehearsals = lab.write_failure(coaching.failure, replay) if replay and coaching.failure else None
    document, lines = coaching_document(coaching), coaching_lines(coaching)
    if replay and rehearsals:
        document["replay"] = {"page": str(replay.absolute())}
        lines.append(f"Replay: {replay}")
        for key, verdict in zip(("as_taught", "repaired"), (each.verdict for each in rehearsals), strict=True):
            document["replay"][key] = {"solved": verdict.solved, **vars(verdict)}
            lines.append(f"  The judge, {key.replace('_', ' ')}: {'; '.join(verdict.faults) or 'solved'}.")
    elif replay:
        lines.append(f"No scene was found in which it fails, so {replay} was not written.")
    elif coaching.failure:
        lines.append("To watch it fail, add --replay FILE.html.")
    emit(as_json, document, lines)


def coaching_lines(coaching: "Coaching") -> list[str]:
    from showhand.views.advice import advice

    return [line for heading, lines in advice(coaching).items() for line in (heading, *(f"  {x}" for x in lines))]


def coaching_document(coaching: "Coaching") -> dict[str, Any]:
    failure, request = coaching.failure, coaching.request
    return {
        "scores": vars(coaching.scores),
        "repaired_scores": vars(coaching.repaired_scores),
        "sub_tasks": [asdict(review) for review in coaching.sub_tasks],
        "skills": [{"id": skill.id, "name": skill.name} for skill in coaching.skills],
        "failure": failure
        and {
            **{key: getattr(failure, key) for key in ("sub_task", "goal", "difference", "reason")},
            "objects": {t.name: {"position": t.pose_in_world.position.tolist()} for t in failure.scene.objects},
        },
        "request": {key: getattr(request, key) for key in ("ask", "why", "goals", "shows")},
    }
