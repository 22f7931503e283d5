"""Options that several commands share, and their connection to the backend."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from showhand.cli.output import note, showing_progress
from showhand.model.errors import InvalidInput

if TYPE_CHECKING:
    from showhand.client import Lab

T = TypeVar("T")
_TABLE_ROWS = 100
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seeds every random step.")]
Arm = Annotated[str | None, typer.Option(help="The arm's profile.  [default: panda]")]
Urdf = Annotated[Path | None, typer.Option(metavar="FILE", help="The maker's URDF, which sawyer and jaco need.")]
RealTime = Annotated[bool, typer.Option("--real-time", help="Move a simulated arm at a real one's pace.")]
Window = Annotated[bool, typer.Option("--window", help="Show a simulated arm.")]
Yes = Annotated[bool, typer.Option("--yes", help="Move a real arm without being asked first.")]
SceneFile = Annotated[str | None, typer.Option("--scene", metavar="FILE", help="A scene file, or a lesson.")]
Stored = Annotated[str, typer.Argument(metavar="ID", help="A demonstration's id or name. ID@2 is its version 2.")]
Task = Annotated[str, typer.Option(metavar="TEXT", show_default=False, help="What was being done.")]
Robot = Annotated[str, typer.Option(metavar="TEXT", show_default=False, help="Which of the lab's robots did it.")]
Teacher = Annotated[str, typer.Option(metavar="TEXT", show_default=False, help="Who showed it.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TEXT", help="A tag. May be repeated.")]
Since = Annotated[str, typer.Option(metavar="DATE", show_default=False, help="Recorded on or after, as 2026-05-31.")]
Until = Annotated[str, typer.Option(metavar="DATE", show_default=False, help="Recorded on or before.")]
InBin = Annotated[bool, typer.Option("--bin", help="List those that were deleted.")]
Limit = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The most to list.  [default: 100; with --json, all]")
]
PlotFile = Annotated[Path | None, typer.Option("--plot", metavar="FILE", help="Draw it, as .png, .svg or .pdf.")]
Mapping = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="KEY=VALUE", help="How to read the file, such as rate=30. May be repeated."),
]


def listing(title: str, list_all: Callable[..., None], default: str = "list") -> typer.Typer:
    """A group of commands that runs `list_all`, its `default`, when given none. `--json` may stand before a command."""
    group = typer.Typer(help=title)
    group.command(default)(list_all)

    def by_default(context: typer.Context, **options: Any) -> None:
        if context.invoked_subcommand is None:
            list_all(**options)
        elif context.invoked_subcommand != default and any(options[name] for name in options.keys() - {"as_json"}):
            raise InvalidInput(f"only --json may stand before `{context.invoked_subcommand}`")
        else:
            context.default_map = {context.invoked_subcommand: options}

    first = inspect.signature(by_default).parameters["context"]
    by_default.__signature__ = inspect.Signature([first, *inspect.signature(list_all).parameters.values()])  # type: ignore[attr-defined]
    group.callback(invoke_without_command=True)(by_default)
    return group


def newest(fetch: Callable[[int | None], Iterable[T]], limit: int | None, as_json: bool) -> list[T]:
    """`fetch` takes the most to give. With no limit, JSON has all of them, and a table says what it leaves out."""
    if as_json or limit is not None:
        return list(fetch(limit))
    if len(found := list(fetch(_TABLE_ROWS + 1))) > _TABLE_ROWS:
        note(f"These are the newest {_TABLE_ROWS}; --limit N lists more.")
    return found[:_TABLE_ROWS]


def open_arm(*, or_start: bool = False) -> "Lab":
    """For the configured or running gateway alone, which needs no backend. If there is none, it may start a stack."""
    from showhand.client import connect
    from showhand.runtime.gateways import NoGateway, gateway_addresses
    from showhand.runtime.settings import load_settings

    try:
        return connect(gateway_addresses(load_settings())[0])
    except NoGateway:
        if not or_start:
            raise
    return connect(progress=note)


@contextmanager
def open_lab(*, log_progress: bool = False, **settings: Any) -> Iterator["Lab"]:
    from showhand.client import connect

    with showing_progress(log_progress) as progress, connect(progress=progress, **settings) as lab:
        yield lab
