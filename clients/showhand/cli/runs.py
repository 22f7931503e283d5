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
        used = skill and lab.store.skill(skill, even_in_bin=True).id
        found = newest(lambda most: lab.store.runs(skill_id=used, limit=most), limit, as_json)
    rows = [(run.id, local_time(run.created), run.status, run.recording_id, run.goal) for run in found]
    lines = table(("id", "began", "status", "recording", "goal"), rows) if rows else ["No runs."]
    emit(as_json, {"runs": [vars(run) for run in found]}, lines)


runs = listing("List the arm's runs, or show one.", list_runs)


@runs.command()
def show(run_id: Annotated[str, typer.Argument(metavar="ID")], as_json: Json = False) -> None:
    """Say what was run, with which skills, why it planned again if it did, and how it ended."""
    with open_lab() as lab:
        run = lab.store.run(run_id)
        steps, *later = (
            [str(step) for step in lab.store.plan(each).steps] for each in (run.plan_id, *run.new_plan_ids)
        )
    shown = {key: value for key, value in vars(run).items() if key not in ("replans", "new_plan_ids")}
    shown |= {"skills": ", ".join(run.skills), "created": local_time(run.created), "steps": ", ".join(steps)}
    for number, (reason, plan_id, new) in enumerate(zip(run.replans, run.new_plan_ids, later, strict=False), 1):
        shown[f"replan {number}"] = f"{reason}; went on with {plan_id}: {', '.join(new) or 'no steps'}"
    document = vars(run) | {"steps": steps, "new_plan_steps": later}
    emit(as_json, document, [f"{key}: {value}" for key, value in shown.items() if value != ""])
