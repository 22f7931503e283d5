"""`record`, `import`, `export`, `demos` and `segment`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from showhand.cli.options import Json, Mapping, SceneFile, Seed, Stored, listing, open_lab
from showhand.cli.output import emit, note
from showhand.cli.summaries import emit_summaries
from showhand.model.errors import InvalidInput, NotFound, Refused

if TYPE_CHECKING:
    pass


def record(
    name: Annotated[str, typer.Argument(help="What to call it.")] = "recording",
    scene: SceneFile = None,
    seconds: Annotated[
        float | None, typer.Option(min=0, max=86_400, help="Stop after this long, and not on Enter.")
    ] = None,
    lesson: Annotated[str | None, typer.Option(help="Have the simulated teacher show this lesson's takes.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Record the arm while it is guided by hand. Enter or Ctrl-C ends the recording and stores it."""
    from showhand.client import read_lesson, read_scene

    if lesson:
        if scene or seconds is not None:
            raise InvalidInput("--lesson brings its own scene and length, so it takes no --scene or --seconds")
        loaded = read_lesson(lesson)
        with open_lab(log_progress=True) as lab:
            return emit_summaries(as_json, lab.teach(loaded, seed=seed))
    described = read_scene(scene) if scene else None
    with open_lab(log_progress=True) as lab:
        if described:
            lab.set_scene(described, seed=seed)
        with lab.record(name) as recording, suppress(KeyboardInterrupt, EOFError):
            if seconds is None:
                note("Recording. Move the arm, then press Enter.")
                input()
            else:
                time.sleep(seconds)
    if recording.stored is None:
        raise Refused("nothing was recorded, as nobody moved the simulated arm; --lesson has a teacher move it")
    return emit_summaries(as_json, [recording.stored])


def segment(
    source: Annotated[str, typer.Argument(metavar="FILE_OR_ID")],
    mapping: Mapping = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find where one movement ends and the next begins."""
    from showhand.client import FieldMap, read_recording

    trajectory = (
        read_recording(Path(source), FieldMap.parse(mapping or [])).trajectory if Path(source).is_file() else None
    )
    with open_lab() as lab:
        try:
            cuts = lab.segment(source if trajectory is None else trajectory, seed=seed)
        except NotFound:
            raise NotFound(f"{source}: no such file, and no demonstration has this id or name") from None
    emit(as_json, {"boundaries": cuts}, [f"{cut:.3f} s" for cut in cuts] or ["one movement, with no cuts"])


def list_demos(as_json: Json = False) -> None:
    """List demonstrations, newest first."""
    with open_lab() as lab:
        summaries = lab.demonstrations()
    emit_summaries(as_json, summaries, "No demonstrations yet. `showhand import` and `showhand record` add them.")


demos = listing("List stored demonstrations, or show one.", list_demos)


@demos.command("runs")
def list_runs(as_json: Json = False) -> None:
    """List the recordings of the arm's own runs, each named by its goal."""
    with open_lab() as lab:
        summaries = list(lab.store.demonstrations(by_robot=True))
    emit_summaries(as_json, summaries, "No runs yet.")


@demos.command("show")
def show_demo(demonstration: Stored, as_json: Json = False) -> None:
    """Say what a demonstration holds."""
    with open_lab() as lab:
        shown = lab.demonstration(demonstration)
    document = {
        "id": shown.id,
        "name": shown.name,
        "samples": len(shown.trajectory),
        "duration": shown.trajectory.duration,
        "channels": list(shown.trajectory.channels),
        "arm": shown.arm,
        "objects": shown.start.scene.names if shown.start else [],
    }
    lines = (
        f"{key}: {', '.join(value) if isinstance(value, list) else value}" for key, value in document.items() if value
    )
    emit(as_json, document, lines)
