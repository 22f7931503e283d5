"""`demos`: finding, showing and editing demonstrations."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from showhand.cli.bin import add_bin_commands
from showhand.cli.options import (
    InBin,
    Json,
    Limit,
    Robot,
    Since,
    Stored,
    Tags,
    Task,
    Teacher,
    Until,
    listing,
    newest,
    open_lab,
)
from showhand.cli.output import emit, table
from showhand.cli.summaries import document_of, emit_summaries, local_time
from showhand.model.errors import InvalidInput
from showhand.model.labels import Labels, Mark

if TYPE_CHECKING:
    from showhand.client import Lab

Changed = Annotated[str | None, typer.Option(metavar="TEXT", help='Its new value; "" clears it.')]


def list_demos(
    task: Task = "",
    robot: Robot = "",
    teacher: Teacher = "",
    tag: Tags = None,
    since: Since = "",
    until: Until = "",
    runs: Annotated[bool, typer.Option("--runs", help="List the recordings of the arm's own runs.")] = False,
    in_bin: InBin = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List demonstrations, newest first, or those with all the labels given."""
    labels = Labels(task, robot, teacher, tuple(tag or ()))
    search: dict[str, Any] = {"labels": labels, "since": since, "until": until, "by_robot": runs, "deleted": in_bin}
    with open_lab() as lab:
        summaries = newest(lambda most: lab.store.demonstrations(limit=most, **search), limit, as_json)
    searched = labels != Labels() or since or until or runs or in_bin
    hint = "None found." if searched else "No demonstrations yet. `showhand import` and `showhand record` add them."
    emit_summaries(as_json, summaries, hint)


demos = listing("Find, show and edit demonstrations.", list_demos)


@demos.command()
def show(demonstration: Stored, as_json: Json = False) -> None:
    """Say what a demonstration holds."""
    with open_lab() as lab:
        summary, head = lab.store.describe(demonstration)
    document = document_of(summary) | {
        "arm": head.arm,
        "joints": head.trajectory.joint_names,
        "objects": tuple(head.start.scene.names) if head.start else (),
    }
    shown = document | {key: local_time(getattr(summary, key)) for key in ("created", "recorded", "deleted")}
    lines = [f"{key}: {', '.join(each) if isinstance(each, tuple) else each}" for key, each in shown.items() if each]
    lines += [f"mark at {mark.time:.2f} s: {mark.name}".removesuffix(": ") for mark in head.marks]
    emit(as_json, document | {"marks": [vars(mark) for mark in head.marks]}, lines)


@demos.command()
def history(demonstration: Stored, as_json: Json = False) -> None:
    """List a demonstration's versions."""
    with open_lab() as lab:
        versions = lab.demonstrations(versions_of=demonstration)
    rows = [
        (f"{v.id}@{v.version}", v.name, v.samples, local_time(v.created), v.change or "original", " ".join(v.made_from))
        for v in versions
    ]
    lines = table(("id", "name", "samples", "stored", "change", "from"), rows)
    emit(as_json, {"demonstrations": [document_of(each) for each in versions]}, lines)


@demos.command()
def trim(
    demonstration: Stored,
    start: Annotated[float, typer.Option(metavar="SECONDS", help="From the first sample.")] = 0.0,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="[default: the last sample]")] = None,
    as_json: Json = False,
) -> None:
    """Keep a stretch, as a new version."""
    if not start and end is None:
        raise InvalidInput("give --start, --end or both")
    with open_lab() as lab:
        emit_summaries(as_json, [lab.trim(demonstration, start, end)])


@demos.command()
def split(
    demonstration: Stored,
    at: Annotated[
        list[float] | None, typer.Option(metavar="SECONDS", help="May be repeated.  [default: at its marks]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a new demonstration of each piece. The whole stays."""
    with open_lab() as lab:
        emit_summaries(as_json, lab.split(demonstration, *at or []))


@demos.command()
def merge(
    demonstrations: Annotated[list[str], typer.Argument(metavar="ID...", help="In order.")],
    name: Annotated[str, typer.Option(metavar="TEXT", help="[default: the first one's]")] = "",
    as_json: Json = False,
) -> None:
    """Make a new demonstration of these, one after another. They stay."""
    with open_lab() as lab:
        emit_summaries(as_json, [lab.merge(*demonstrations, name=name)])


@demos.command()
def relabel(
    demonstration: Stored,
    name: Changed = None,
    task: Changed = None,
    robot: Changed = None,
    teacher: Changed = None,
    tag: Tags = None,
    untag: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="A tag to remove.")] = None,
    mark: Annotated[list[str] | None, typer.Option(metavar="SECONDS=NAME", help="A mark to add.")] = None,
    clear_marks: Annotated[bool, typer.Option("--clear-marks", help="Remove the marks that it has.")] = False,
    as_json: Json = False,
) -> None:
    """Change a demonstration's name, labels or marks, as a new version."""
    marks = [_parse_mark(text) for text in mark or []]
    lists = {"add_tags": tag or [], "remove_tags": untag or [], "add_marks": marks, "clear_marks": clear_marks}
    with open_lab() as lab:
        made = lab.relabel(demonstration, name=name, task=task, robot=robot, teacher=teacher, **lists)
    emit_summaries(as_json, [made])


@demos.command()
def revert(version: Annotated[str, typer.Argument(metavar="ID@VERSION")], as_json: Json = False) -> None:
    """Make an earlier version the newest again."""
    with open_lab() as lab:
        emit_summaries(as_json, [lab.relabel(version)])


def _parse_mark(text: str) -> Mark:
    seconds, _, name = text.partition("=")
    try:
        time = float(seconds)
    except ValueError:
        raise InvalidInput(f"--mark: expected SECONDS=NAME, such as 2.5=pour, got {text!r}") from None
    return Mark(time, name)


def _ids(lab: "Lab", given: Sequence[str], in_bin: bool) -> list[str]:
    """Names become ids before anything moves, so that one given twice cannot take a second demonstration."""
    binned = (
        [each for by_robot in (True, False) for each in lab.demonstrations(deleted=True, by_robot=by_robot)]
        if in_bin
        else []
    )
    named = {each.name: each.id for each in reversed(binned)} | {each.id: each.id for each in binned}

    def id_of(reference: str) -> str:
        summary = lab.demonstrations(versions_of=reference, limit=1)[0]  # this reads no samples, which may be damaged
        return reference if re.search(r"@\d+$", reference) and summary.name != reference else summary.id

    return [named.get(each) or id_of(each) for each in given] if given else [each.id for each in binned]


add_bin_commands(demos, "demonstration", _ids)
