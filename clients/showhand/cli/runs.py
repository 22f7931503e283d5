"""`runs`."""

from typing import Annotated

import typer

from showhand.cli.options import Json, Limit, listing, newest, open_lab
from showhand.cli.output import emit, table
from showhand.cli.summaries import local_time


def list_runs(
    skill: Annotated[str, typer.Option(metavar="ID", help="Only those that used this skill.")] = "",
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List the arm's runs, newest first."""
    with open_lab() as lab:
        found = newest(lambda most: lab.store.runs(skill_id=skill, limit=most), limit, as_json)
    rows = [(run.id, local_time(run.created), run.status, run.recording_id, run.goal) for run in found]
    lines = table(("id", "ended", "status", "recording", "goal"), rows) if rows else ["No runs."]
    emit(as_json, {"runs": [vars(run) for run in found]}, lines)


runs = listing("List the arm's runs, or show one.", list_runs)


@runs.command()
def show(run_id: Annotated[str, typer.Argument(metavar="ID")], as_json: Json = False) -> None:
    """Say what was run, with which skills, and how it ended."""
    with open_lab() as lab:
        run = lab.store.run(run_id)
        steps = [str(step) for step in lab.store.plan(run.plan_id).steps]
    shown = vars(run) | {"skills": ", ".join(run.skills), "created": local_time(run.created), "steps": ", ".join(steps)}
    emit(as_json, vars(run) | {"steps": steps}, [f"{key}: {value}" for key, value in shown.items() if value != ""])
