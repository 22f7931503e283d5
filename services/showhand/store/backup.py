"""A backup is a store of its own in one SQLite file, so either database makes it, and migrations carry it forward."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from showhand.model.errors import InvalidInput, Refused
from showhand.rpc.store import Restored
from showhand.store.copying import Copying
from showhand.store.database import Database

_BLOCK_BYTES = 2**20
_SQLITE_HEADER = struct.Struct(">16sH10xI")


def backup(database: Database, scratch: Path) -> Iterator[bytes]:
    """The file's bytes. Empty ones come while it is being made, so that the caller can tell the store is at work."""
    with _scratch_file(scratch) as path:
        with closing(Database(path)) as copy, copy.writing() as target, database.reading() as source:
            yield from (b"" for _ in Copying(source, target).batches())
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_BLOCK_BYTES), b"")


def restore(database: Database, scratch: Path, blocks: Iterable[bytes]) -> Restored:
    """Adds the records and versions that the store lacks, all or none. One that is damaged does not cost the others."""
    with _scratch_file(scratch) as path:
        with path.open("wb") as file:
            file.writelines(blocks)
        with closing(_opened(path)) as saved, saved.reading() as source, database.writing() as target:
            for _ in (copy := Copying(source, target)).batches():
                pass
    return Restored(copy.counts, tuple(sorted(copy.damaged)), copy.present, tuple(copy.different))


def _opened(path: Path) -> Database:
    with path.open("rb") as file:
        marker, page_size, pages = _SQLITE_HEADER.unpack(file.read(_SQLITE_HEADER.size).ljust(_SQLITE_HEADER.size))
    if marker != b"SQLite format 3\0":
        raise InvalidInput("this is not a backup of a Showhand store")
    if path.stat().st_size < page_size * pages:  # SQLite would read the rest of a last page as zeros
        raise InvalidInput(f"the backup is cut short: it has {path.stat().st_size:,} of {page_size * pages:,} bytes")
    try:
        saved = Database(path)
        with saved.reading() as connection:
            verdict = connection.scalar(sa.text("PRAGMA quick_check(1)"))
    except Refused as error:
        verdict = str(error).replace(f"the store {path}", "it").replace(str(path), "it").rpartition(": ")[2]
    if verdict != "ok":
        raise InvalidInput(f"the backup cannot be used: {' '.join(verdict.split())}")
    return saved


@contextmanager
def _scratch_file(scratch: Path) -> Iterator[Path]:
    try:
        scratch.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=scratch) as folder:
            yield Path(folder, "backup.sqlite")
    except OSError as error:
        raise Refused(f"a backup passes through {scratch}, which cannot take it: {error.strerror}") from None
