"""Options that several commands share, and their connection to the backend."""

from collections.abc import Iterator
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
Mapping = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="KEY=VALUE", help="How to read the file, such as rate=30. May be repeated."),
]


@contextmanager
def open_lab(*, log_progress: bool = False, **settings: Any) -> Iterator["Lab"]:
    from showhand.client import connect

    with showing_progress(log_progress) as progress, connect(progress=progress, **settings) as lab:
        yield lab
