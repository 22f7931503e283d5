"""`delete`, `restore` and `purge`, for each kind of record that has a bin."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from showhand.cli.options import Json, open_lab
from showhand.cli.output import emit
from showhand.model.errors import InvalidInput

if TYPE_CHECKING:
    from showhand.client import Lab

Ids = Annotated[list[str], typer.Argument(metavar="ID...")]


def add_bin_commands(group: typer.Typer, kind: str, ids_of: Callable[["Lab", Sequence[str], bool], list[str]]) -> None:
    """`ids_of` takes what was typed, and whether to look in the bin first. Given nothing, it gives the whole bin."""

    @group.command(help=f"Move {kind}s to the bin, with all their versions.")
    def delete(given: Ids, as_json: Json = False) -> None:
        with open_lab() as lab:
            lab.store.delete(*(ids := ids_of(lab, given, False)))
        emit(as_json, {"deleted": ids}, [f"{each} is in the bin, from which `restore` brings it back" for each in ids])

    @group.command(help=f"Bring {kind}s back from the bin.")
    def restore(given: Ids, as_json: Json = False) -> None:
        with open_lab() as lab:
            lab.store.restore(*(ids := ids_of(lab, given, True)))
        emit(as_json, {"restored": ids}, [f"restored {each}" for each in ids])

    @group.command(help=f"Erase {kind}s that are in the bin. This cannot be undone.")
    def purge(
        given: Annotated[list[str] | None, typer.Argument(metavar="ID...")] = None,
        everything: Annotated[bool, typer.Option("--all", help=f"Every {kind} in the bin.")] = False,
        as_json: Json = False,
    ) -> None:
        if bool(given) == everything:
            raise InvalidInput("give either ids or --all")
        with open_lab() as lab:
            lab.store.purge(*(ids := ids_of(lab, given or [], True)))
        emit(as_json, {"purged": ids}, [f"erased {each}" for each in ids] or ["The bin is empty."])
