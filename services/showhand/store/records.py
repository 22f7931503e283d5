"""Reading and writing records. Each write is one transaction, and its ids follow from its request id."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from threading import Lock
from typing import Any

import sqlalchemy as sa

from showhand.model.errors import InvalidInput, NotFound, Refused
from showhand.store import schema

Row = Mapping[str, Any]


def record_id(table: sa.Table, request_id: str, position: int) -> str:
    if not request_id:
        raise InvalidInput("a write needs a request_id, so that it is safe to retry")
    return table.name[0] + sha256(f"{position}:{request_id}".encode()).hexdigest()[:13]


class Records:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine, self._one_writer = engine, Lock()

    def add(self, table: sa.Table, rows: Sequence[Row], chunks: Sequence[Row] = ()) -> None:
        """Stores all the rows and their chunks, unless an earlier try already did."""
        if not rows:
            raise InvalidInput(f"there are no {table.name} to store")
        with self._one_writer, self._transaction() as connection:
            if connection.scalar(sa.select(table.c.id).where(table.c.id == rows[0]["id"])) is None:
                connection.execute(table.insert(), rows)
                if chunks:
                    connection.execute(schema.chunks.insert(), chunks)

    def get(self, column: sa.Column[bytes], wanted_id: str) -> bytes:
        with self._transaction() as connection:
            found = connection.scalar(sa.select(column).where(column.table.c.id == wanted_id))
        if found is None:
            raise NotFound(f"no {column.table.name.removesuffix('s')} has the id {wanted_id!r}")
        return found

    def chunks(self, demonstration_id: str) -> Iterator[bytes]:
        query = sa.select(schema.chunks.c.body).where(schema.chunks.c.demonstration_id == demonstration_id)
        with self._transaction() as connection:
            yield from connection.scalars(query.order_by(schema.chunks.c.position))

    def page(
        self, column: sa.Column[bytes], size: int, token: str, *where: sa.ColumnElement[bool]
    ) -> tuple[list[bytes], str]:
        """The newest records after `token`, and the token of the next page."""
        number, size = column.table.c.number, min(size or 100, 1000)
        query = sa.select(number, column).where(*where).order_by(number.desc()).limit(size + 1)
        if token:
            if not (token.isdecimal() and len(token) < 18):
                raise InvalidInput(f"page_token: expected one from an earlier page, got {token!r}")
            query = query.where(number < int(token))
        with self._transaction() as connection:
            rows = connection.execute(query).all()
        return [row[1] for row in rows[:size]], str(rows[size - 1][0]) if len(rows) > size else ""

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except sa.exc.OperationalError as error:
            raise Refused(f"the store failed, and is as it was: {error.orig}") from None
