"""A backup is a store of its own in one SQLite file, so either database makes it, and migrations carry it forward."""

import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlalchemy as sa

from showhand.model.errors import InvalidInput, Refused
from showhand.rpc.store import Restored
from showhand.store import catalog, schema, uploads
from showhand.store.database import Database
from showhand.store.schema import records

_BLOCK_BYTES = 2**20
_SQLITE_HEADER = struct.Struct(">16sH10xI")


def backup(database: Database, scratch: Path) -> Iterator[bytes]:
    """The file's bytes. Empty ones come while it is being made, so that the caller can tell the store is at work."""
    with _scratch_file(scratch) as path:
        with closing(Database(path)) as copy, copy.writing() as target, database.reading() as source:
            yield from (b"" for _ in _Copy(source, target).batches())
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_BLOCK_BYTES), b"")


def restore(database: Database, scratch: Path, blocks: Iterable[bytes]) -> Restored:
    """Adds the records that the store lacks, all or none. One that is damaged does not cost the others."""
    with _scratch_file(scratch) as path:
        with path.open("wb") as file:
            file.writelines(blocks)
        with closing(_opened(path)) as saved, saved.reading() as source, database.writing() as target:
            for _ in (copy := _Copy(source, target)).batches():
                pass
    return Restored(copy.counts, tuple(sorted(copy.damaged)), copy.present)


class _Copy:
    """Of the records that the target lacks, with their samples. They count as older than all that it has."""

    def __init__(self, source: sa.Connection, target: sa.Connection) -> None:
        self.counts, self.damaged, self.present = Counter[str](), set[str](), 0
        self._source, self._target = source, target
        self._ids: dict[int, str] = {}
        self._owners: dict[tuple[str, int], str] = {}
        self._has = set(target.scalars(sa.select(records.c.id)))
        self._has_uploads = set(target.scalars(sa.select(schema.uploads.c.id).where(schema.uploads.c.finished)))
        self._receiving = set(target.scalars(sa.select(schema.uploads.c.id))) - self._has_uploads
        oldest = target.scalar(sa.select(sa.func.min(records.c.number)))
        self._shift = (
            0 if oldest is None else oldest - 1 - (source.scalar(sa.select(sa.func.max(records.c.number))) or 0)
        )

    def batches(self) -> Iterator[None]:
        tables: list[tuple[sa.Table, int, Callable[[Any], bool]]] = [
            (records, 5000, self._record),
            (schema.versions, 200, self._version),
            (schema.terms, 5000, lambda row: row.number in self._ids),
            (schema.uploads, 5000, self._upload),
            (schema.parts, 8, self._part),
        ]
        for table, size, wanted in tables:
            for rows in self._source.execute(sa.select(table).execution_options(yield_per=size)).partitions():
                if values := [row._asdict() for row in rows if wanted(row)]:
                    shifted = [each | {"number": each["number"] + self._shift} for each in values if "number" in each]
                    self._target.execute(table.insert(), shifted or values)
                yield

    def _record(self, row: Any) -> bool:
        if row.id in self._has:
            self.present += 1
            return False
        self._ids[row.number] = row.id
        self.counts[row.kind] += 1
        return True

    def _version(self, row: Any) -> bool:
        if owner := self._ids.get(row.number):
            self._owners |= {(row.upload, row.first_part + k): owner for k in range(row.parts)}
            if not catalog.intact(row):
                self.damaged.add(owner)
        return bool(owner)

    def _upload(self, row: Any) -> bool:
        if row.finished and row.id in self._receiving:  # a gateway is sending it again
            uploads.drop_unfinished(self._target, schema.uploads.c.id == row.id)
        return row.finished and row.id not in self._has_uploads

    def _part(self, row: Any) -> bool:
        if (owner := self._owners.get((row.upload, row.position))) and not uploads.intact(row.body, row.checksum):
            self.damaged.add(owner)
        return bool(owner)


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
