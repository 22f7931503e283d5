"""Copying the records and versions that one store has and another lacks, with their samples."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import sqlalchemy as sa

from showhand.store import catalog, schema, uploads
from showhand.store.schema import records, terms, versions

Values = dict[str, Any] | None
"""What to insert for a row, if anything."""


class Copying:
    def __init__(self, source: sa.Connection, target: sa.Connection) -> None:
        self.counts, self.damaged, self.present = Counter[str](), set[str](), 0
        self.different: list[str] = []
        """The records that both have, with histories that disagree. The target's are left as they are."""
        self._source, self._target = source, target
        self._ours = {row.id: row for row in target.execute(sa.select(records))}
        self._checksums = (_checksums(source), _checksums(target)) if self._ours else ({}, {})
        self._spans = {tuple(row) for row in target.execute(sa.select(versions.c.upload, versions.c.first_part))}
        self._uploads = dict(target.execute(sa.select(schema.uploads.c.id, schema.uploads.c.finished)).all())
        self._places: dict[int, tuple[int, str]] = {}
        """By its number in the source, each copied record's number in the target, and its id."""
        self._owners: dict[tuple[str, int], str] = {}
        self._renumbered = self._numbering()

    def batches(self) -> Iterator[None]:
        tables: list[tuple[sa.Table, int, Callable[[Any], Values]]] = [
            (records, 5000, self._record),
            (versions, 200, self._version),
            (terms, 5000, self._term),
            (schema.uploads, 5000, self._upload),
            (schema.parts, 8, self._part),
        ]
        for table, size, copied in tables:
            for rows in self._source.execute(sa.select(table).execution_options(yield_per=size)).partitions():
                if values := [each for each in map(copied, rows) if each]:
                    self._target.execute(table.insert(), values)
                yield

    def _numbering(self) -> Callable[[int], int]:
        """What the source stored after the target's newest record stays newer. All else counts as older."""
        if not self._ours:
            return int
        oldest, newest = (end(self._ours.values(), key=lambda row: row.number) for end in (min, max))
        shared = self._source.scalar(sa.select(records.c.number).where(records.c.id == newest.id))
        last = self._source.scalar(sa.select(sa.func.max(records.c.number))) or 0
        return lambda number: (
            number + (newest.number - shared if shared is not None and number > shared else oldest.number - 1 - last)
        )

    def _record(self, row: Any) -> Values:
        if (ours := self._ours.get(row.id)) is None:
            self._places[row.number] = self._renumbered(row.number), row.id
            self.counts[row.kind] += 1
            return {**row._asdict(), "number": self._places[row.number][0]}
        shared = row.id, min(row.newest, ours.newest)
        if self._checksums[0].get(shared) != self._checksums[1].get(shared):
            self.different.append(row.id)
        elif row.newest <= ours.newest:
            self.present += 1
        else:
            self._places[row.number] = ours.number, row.id
            self.counts["later version"] += row.newest - ours.newest
            self._target.execute(terms.delete().where(terms.c.number == ours.number))
            self._target.execute(records.update().where(records.c.number == ours.number).values(newest=row.newest))
        return None

    def _version(self, row: Any) -> Values:
        number, owner = self._places.get(row.number, (0, ""))
        if not owner or (owner, row.version) in self._checksums[1]:
            return None
        if owner not in self._ours or (row.upload, row.first_part) not in self._spans:  # a relabel shares its samples
            self._owners |= {(row.upload, row.first_part + k): owner for k in range(row.parts)}
        if not catalog.intact(row):
            self.damaged.add(owner)
        return {**row._asdict(), "number": number}

    def _term(self, row: Any) -> Values:
        number, owner = self._places.get(row.number, (0, ""))
        in_bin = bool(self._ours[owner].deleted) if owner in self._ours else row.in_bin
        return {**row._asdict(), "number": number, "in_bin": in_bin} if owner else None

    def _upload(self, row: Any) -> Values:
        if not row.finished or self._uploads.get(row.id):
            return None
        if row.id in self._uploads:  # a gateway is sending it again
            uploads.drop_unfinished(self._target, schema.uploads.c.id == row.id)
        return dict(row._asdict())

    def _part(self, row: Any) -> Values:
        if not (owner := self._owners.get((row.upload, row.position))):
            return None
        if not uploads.intact(row.body, row.checksum):
            self.damaged.add(owner)
        return dict(row._asdict())


def _checksums(connection: sa.Connection) -> dict[tuple[str, int], int]:
    rows = connection.execute(sa.select(records.c.id, versions.c.version, versions.c.checksum).join(versions))
    return {(row.id, row.version): row.checksum for row in rows}
