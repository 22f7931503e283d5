"""Options that several commands share, and their connection to the backend."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from showhand.cli.output import showing_progress

if TYPE_CHECKING:
    from showhand.client import Lab

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seeds every random step.")]
Arm = Annotated[str | None, typer.Option(help="The arm's profile.  [default: panda]")]
SceneFile = Annotated[str | None, typer.Option("--scene", metavar="FILE", help="A scene file, or a lesson.")]
Stored = Annotated[str, typer.Argument(metavar="ID", help="A demonstration's id or name. ID@2 is its version 2.")]
Task = Annotated[str, typer.Option(metavar="TEXT", show_default=False, help="What was being done.")]
Robot = Annotated[str, typer.Option(metavar="TEXT", show_default=False, help="Which of the lab's robots did it.")]
Teacher = Annotated[str, typer.Option(metavar="TEXT", show_default=False, help="Who showed it.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TEXT", help="A tag. May be repeated.")]
Mapping = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="KEY=VALUE", help="How to read the file, such as rate=30. May be repeated."),
]


def listing(title: str, list_all: Callable[[bool], None]) -> typer.Typer:
    """A group of commands that has `list`, and lists when it is given none. `--json` may stand before a command."""
    group = typer.Typer(help=title)
    group.command("list")(list_all)

    @group.callback(invoke_without_command=True)
    def by_default(context: typer.Context, as_json: Json = False) -> None:
        if context.invoked_subcommand is None:
            list_all(as_json)
        else:
            context.default_map = {context.invoked_subcommand: {"as_json": as_json}}

    return group


@contextmanager
def open_lab(*, log_progress: bool = False, **settings: Any) -> Iterator["Lab"]:
    from showhand.client import connect

    with showing_progress(log_progress) as progress, connect(progress=progress, **settings) as lab:
        yield lab
