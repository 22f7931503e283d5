"""`segment` and `graph`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from showhand.cli.options import Json, Mapping, PlotFile, Seed, open_lab
from showhand.cli.output import emit, note, table
from showhand.model.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from showhand.client import Demonstration, Lab
    from showhand.model.cuts import Cut


def segment(
    source: Annotated[str, typer.Argument(metavar="FILE_OR_ID", show_default=False)] = "",
    mapping: Mapping = None,
    ignore_marks: Annotated[bool, typer.Option("--ignore-marks", help="Do not keep the person's own cuts.")] = False,
    plot: PlotFile = None,
    live: Annotated[bool, typer.Option("--live", help="Cut the arm's motion as it happens, until Ctrl-C.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find where one movement ends and the next begins."""
    if live and (source or mapping or ignore_marks or plot):
        raise InvalidInput("--live follows the arm, so it takes only --seed and --json")
    if not (live or source):
        raise InvalidInput("name a file or a stored demonstration, or give --live")
    with open_lab() as lab:
        if live:
            cuts = _follow(lab, seed)
        else:
            (shown,) = _demonstrations(lab, source, mapping, several=False)
            cuts = lab.segment(shown.trajectory if ignore_marks else shown, seed=seed)
    if plot:
        from showhand.views.cut_plots import draw_cuts

        draw_cuts(plot, shown, cuts)
    document = {"boundaries": [cut.time for cut in cuts], "cuts": [asdict(cut) for cut in cuts]}
    emit(as_json, document, list(map(_line, cuts)) or ["one movement, with no cuts"])


def graph(
    sources: Annotated[list[str], typer.Argument(metavar="FILE_OR_ID...", show_default=False)],
    mapping: Mapping = None,
    plot: PlotFile = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Cut demonstrations, and find which of their segments are the same skill."""
    from showhand.views.words import goal_of, node_name

    with open_lab() as lab:
        shown = [each for source in sources for each in _demonstrations(lab, source, mapping, several=True)]
        found = lab.skill_graph(*shown, seed=seed)
    if plot:
        from showhand.views.cut_plots import draw_graph

        draw_graph(plot, found, [each.name for each in shown])
    nodes = [
        {"abstraction": node.abstraction.name, "mode": node.mode, "uses": len(found.uses(k))}
        | {"goal": dict(zip(node.abstraction.features, node.goal.tolist(), strict=True))}
        for k, node in enumerate(found.nodes)
    ]
    edges = [{"from": a, "to": b, "count": count} for (a, b), count in found.edges.items()]
    chains = [{"name": each.name, **asdict(chain)} for each, chain in zip(shown, found.chains, strict=True)]
    rows = [(k, node_name(node), len(found.uses(k)), goal_of(node)) for k, node in enumerate(found.nodes)]
    lines = [
        f"{each['name']}: {' > '.join(str(link['node']) for link in each['links']) or 'no motion'}" for each in chains
    ]
    emit(
        as_json,
        {"nodes": nodes, "edges": edges, "chains": chains},
        [*table(("", "skill", "uses", "ends at"), rows), "", *lines],
    )


def _demonstrations(lab: "Lab", source: str, mapping: list[str] | None, several: bool) -> Iterator["Demonstration"]:
    from showhand.client import FieldMap, read_recording, read_recordings

    if not Path(source).exists():
        try:
            yield lab.demonstration(source)
        except NotFound as error:
            raise NotFound(f"{source}: no such file, and {error}") from None
        return
    field_map = FieldMap.parse(mapping or [])
    for recording in read_recordings(source, field_map) if several else [read_recording(source, field_map)]:
        if not {"positions", "joints"} & set(recording.trajectory.channels):
            lack = recording.notes.get("pose", "no tool position or joints were found; see `showhand import --inspect`")
            if not {"quats_xyzw", "gripper", "wrench"} & set(recording.trajectory.channels):
                raise InvalidInput(f"{source}: {lack}")
            note(lack)
        yield recording.demonstration


def _follow(lab: "Lab", seed: int) -> tuple["Cut", ...]:
    cuts: tuple[Cut, ...] = ()
    note("Following the arm. Ctrl-C ends it.")
    with suppress(KeyboardInterrupt):
        for revision in lab.segment_live(seed=seed):
            earlier, cuts = cuts, revision.applied_to(cuts)
            for cut in revision.cuts:
                if not any(abs(cut.time - each.time) < 0.2 for each in earlier):
                    note(_line(cut))
    return cuts


def _line(cut: "Cut") -> str:
    return f"{cut.time:8.3f} s  {cut.confidence:.2f}  {cut.cue}"
