"""A backup is a store of its own in one SQLite file, so either database makes it, and migrations carry it forward."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from showhand.model.errors import InvalidInput, Refused
from showhand.rpc.store import Restored
from showhand.store import schema, uploads
from showhand.store.database import Database

_BLOCK_BYTES = 2**20
_SQLITE_HEADER = struct.Struct(">16sH10xI")


def backup(database: Database, scratch: Path) -> Iterator[bytes]:
    """The file's bytes. Empty ones come while it is being made, so that the caller can tell the store is at work."""
    with _scratch_file(scratch) as path:
        with closing(Database(path)) as copy, copy.writing() as target, database.reading() as source:
            yield from (b"" for _ in _copy(source, target))
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_BLOCK_BYTES), b"")


def restore(database: Database, scratch: Path, blocks: Iterable[bytes]) -> Restored:
    """Fills an empty store, whole or not at all. One damaged demonstration does not cost the others."""
    with database.reading() as connection:
        _require_empty(connection)
    with _scratch_file(scratch) as path:
        with path.open("wb") as file:
            file.writelines(blocks)
        with closing(_opened(path)) as saved, saved.reading() as source, database.writing() as target:
            _require_empty(target)
            for table in reversed(schema.metadata.sorted_tables):
                target.execute(table.delete())
            damaged = {each for part in chain(*_copy(source, target)) for each in _owners(target, *part)}
            kind = schema.records.c.kind
            counts = target.execute(sa.select(kind, sa.func.count()).group_by(kind)).all()
            return Restored(dict(counts), tuple(sorted(damaged)))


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


def _copy(source: sa.Connection, target: sa.Connection) -> Iterator[list[tuple[str, int]]]:
    """After each batch of rows, yields the upload and position of each damaged part in it."""
    for table in schema.metadata.sorted_tables:
        batch = {schema.parts: 8, schema.versions: 200}.get(table, 5000)
        for rows in source.execute(sa.select(table).execution_options(yield_per=batch)).partitions():
            target.execute(table.insert(), [row._asdict() for row in rows])
            checked = rows if table is schema.parts else []
            yield [(row.upload, row.position) for row in checked if not uploads.intact(row.body, row.checksum)]


def _owners(connection: sa.Connection, upload: str, position: int) -> Iterable[str]:
    version = schema.versions.c
    holds = version.upload == upload, version.first_part <= position, version.first_part + version.parts > position
    return connection.scalars(sa.select(schema.records.c.id).join(schema.versions).where(*holds)).all()


def _require_empty(connection: sa.Connection) -> None:
    if connection.execute(sa.select(schema.records).limit(1)).first():
        raise Refused("this store is not empty, and nothing is overwritten; use a new data folder or database")


@contextmanager
def _scratch_file(scratch: Path) -> Iterator[Path]:
    try:
        scratch.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=scratch) as folder:
            yield Path(folder, "backup.sqlite")
    except OSError as error:
        raise Refused(f"a backup passes through {scratch}, which cannot take it: {error.strerror}") from None
