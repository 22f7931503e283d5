"""Output that appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from showhand.model.errors import InvalidInput


def sync(path: Path) -> None:
    """Returns when a file's bytes, or a folder's list of names, would outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise InvalidInput(f"{path} exists already")


@contextmanager
def appearing(path: Path) -> Iterator[Path]:
    """A place to make a file or folder, which becomes `path` if the block ends well. Nothing is overwritten."""
    require_new(path)
    try:
        with TemporaryDirectory(prefix=".showhand-", suffix=".partial", dir=path.parent) as folder:
            yield (made := Path(folder, path.name))
            for each in (*made.rglob("*"), made):
                sync(each)
            require_new(path)
            made.rename(path)
        sync(path.parent)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror or error}") from None
