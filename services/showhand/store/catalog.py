"""Records of every kind: their versions, the search for them, and the bin."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from showhand.model import dates
from showhand.model.errors import InvalidInput, NotFound
from showhand.model.labels import check_text
from showhand.store.schema import records, terms, versions

Version = sa.Row[*tuple[Any, ...]]
"""A row of `versions`, with its record's columns."""
EVERY = ""
"""The term that finds all records of a kind."""
LEARNED = ("skill", "belief")
_DELETABLE = ("demonstration", *LEARNED)
_MANY = 1000
_versions = sa.select(records, *(column for column in versions.c if column.name != "number")).join(versions)


class Span(NamedTuple):
    """Where a demonstration's samples lie."""

    upload: str = ""
    first_part: int = 0
    parts: int = 0


@dataclass(frozen=True)
class Entry:
    """A version to be stored."""

    id: str
    version: int
    terms: Iterable[str]
    body: bytes
    summary: bytes = b""
    recorded: str = ""
    span: Span = Span()  # noqa: RUF009 - it is immutable


@dataclass(frozen=True)
class Search:
    terms: Sequence[str]
    """All must hold."""
    in_bin: bool = False
    since: str = ""
    until: str = ""
    versions_of: str = ""


def term(facet: str, value: str, *, fold: bool = False) -> str:
    """With `fold`, letter case, spacing and the ways to encode an accent make no difference."""
    check_text(facet, value)
    if fold:
        value = " ".join(unicodedata.normalize("NFC", value.casefold()).split())
    return f"{facet}={value}"[:600]  # PostgreSQL indexes at most 2,700 bytes


def add(connection: sa.Connection, kind: str, request: str, entries: Sequence[Entry]) -> None:
    """Each entry is a new record's version 1, or an old one's next. A demonstration keeps its place in lists."""
    number = connection.scalar(sa.select(sa.func.max(records.c.number))) or 0
    rows: dict[sa.Table, list[dict[str, Any]]] = {records: [], versions: [], terms: []}
    for entry in entries:
        if entry.version == 1:
            at = number = number + 1
            rows[records].append({"number": at, "id": entry.id, "kind": kind, "newest": 1, "deleted": ""})
        else:
            at = connection.execute(sa.select(records.c.number).where(records.c.id == entry.id)).scalar_one()
            connection.execute(terms.delete().where(terms.c.number == at))
            if kind in LEARNED:  # the planner prefers the newest
                at = number = number + 1
            connection.execute(records.update().where(records.c.id == entry.id).values(newest=entry.version, number=at))
        stored = {"version": entry.version, "request": request, "summary": entry.summary, "body": entry.body}
        rows[versions].append({"number": at, **stored, **entry.span._asdict()})
        shared = {"kind": kind, "in_bin": False, "number": at, "recorded": dates.microseconds(entry.recorded)}
        rows[terms] += [{**shared, "term": each} for each in set(entry.terms)]
    for table, values in rows.items():
        if values:
            connection.execute(table.insert(), values)


def made_by(connection: sa.Connection, kind: str, request: str) -> Sequence[Version]:
    """What an earlier try of this request stored."""
    query = _versions.where(versions.c.request == request).order_by(records.c.number)
    return [row for row in connection.execute(query) if row.kind == kind]


def find(connection: sa.Connection, kind: str, reference: str, *, even_in_bin: bool = False) -> Version:
    """By ID or NAME, either with or without @VERSION. Of several with one name, the newest."""
    check_text("id", reference)
    stem, _, suffix = reference.rpartition("@")
    readings = [(reference, None)] + ([(stem, int(suffix))] if stem and _is_count(suffix) else [])
    for name, version in readings:
        if (number := _number(connection, kind, name)) is not None:
            wanted = versions.c.version == (records.c.newest if version is None else version)
            if (row := connection.execute(_versions.where(records.c.number == number, wanted)).first()) is None:
                raise NotFound(f"the {kind} {name!r} has no version {version}")
            if row.deleted and not even_in_bin:
                raise NotFound(f"the {kind} {row.id} is in the bin; restore it first")
            return row
    raise NotFound(f"no {kind} has the id {reference!r}")


def page(
    connection: sa.Connection, kind: str, column: sa.Column[bytes], search: Search, size: int, token: str
) -> tuple[Sequence[sa.Row[bytes, str, int]], str]:
    """The newest that come after `token`, each as its `column` and when it was deleted, and the next page's token."""
    if token and not _is_count(token):
        raise InvalidInput(f"page_token: expected one from an earlier page, got {token!r}")
    size, before = min(size or 100, 1000), int(token) if token else 2**31 - 1
    if search.versions_of:
        key, number = versions.c.version, find(connection, kind, search.versions_of, even_in_bin=True).number
        chosen = [records.c.number == number, key < before]
    else:
        key, found = records.c.number, _matches(connection, kind, search, before).limit(size + 1)
        chosen = [key.in_(found), versions.c.version == records.c.newest]
    query = sa.select(column, records.c.deleted, key).select_from(records.join(versions)).where(*chosen)
    rows = connection.execute(query.order_by(key.desc()).limit(size + 1)).all()
    return rows[:size], str(rows[size - 1][2]) if len(rows) > size else ""


def set_in_bin(connection: sa.Connection, ids: Iterable[str], in_bin: bool) -> None:
    for each in ids:
        if (record := _deletable(connection, each)) is None:
            raise NotFound(f"no demonstration, skill or belief has the id {each!r}")
        if bool(record.deleted) != in_bin:
            deleted = dates.now() if in_bin else ""
            connection.execute(records.update().where(records.c.number == record.number).values(deleted=deleted))
            connection.execute(terms.update().where(terms.c.number == record.number).values(in_bin=in_bin))


def erase(connection: sa.Connection, record_id: str) -> list[Span]:
    """Removes a record that is in the bin, and says which samples nothing needs any more."""
    if (record := _deletable(connection, record_id)) is None:
        return []
    if not record.deleted:
        raise InvalidInput(f"the {record.kind} {record_id} is not in the bin; delete it first")
    spans = sa.select(*(versions.c[name] for name in Span._fields)).where(versions.c.number == record.number)
    unused = [Span(*row) for row in connection.execute(spans.distinct())]
    for table in (terms, versions, records):
        connection.execute(table.delete().where(table.c.number == record.number))
    return unused


def newest_with(connection: sa.Connection, kind: str, wanted: str, *, in_bin: bool = False) -> str | None:
    """The id of the newest record that has this term."""
    found = sa.select(sa.func.max(terms.c.number)).where(*_having(terms, kind, in_bin, wanted))
    newest: str | None = connection.scalar(sa.select(records.c.id).where(records.c.number == found.scalar_subquery()))
    return newest


def _number(connection: sa.Connection, kind: str, id_or_name: str) -> int | None:
    def of(record_id: str | None) -> int | None:
        query = sa.select(records.c.number).where(records.c.id == record_id, records.c.kind == kind)
        number: int | None = connection.scalar(query)
        return number

    if not id_or_name:
        return None
    named = partial(newest_with, connection, kind, term("name", id_or_name))
    return of(id_or_name) or of(named() or named(in_bin=True))


def _matches(connection: sa.Connection, kind: str, search: Search, before: int) -> sa.Select[int]:
    """Walks the rarest term's records from the newest, and looks up the other terms for each."""

    def commonness(each: str) -> int:
        some = sa.select(terms.c.number).where(*_having(terms, kind, search.in_bin, each)).limit(_MANY).subquery()
        return connection.execute(sa.select(sa.func.count()).select_from(some)).scalar_one()

    if len(search.terms) > 20:
        raise InvalidInput(f"a search may name 20 labels, got {len(search.terms)}")
    rarest, *others = sorted(search.terms, key=commonness) if search.terms[1:] else search.terms
    query = sa.select(terms.c.number).where(*_having(terms, kind, search.in_bin, rarest), terms.c.number < before)
    if search.since:
        query = query.where(terms.c.recorded >= dates.microseconds(dates.checked_stamp("since", search.since)))
    if search.until:
        query = query.where(terms.c.recorded < dates.microseconds(dates.checked_stamp("until", search.until)))
    for each in others:
        other = terms.alias()
        query = query.join(other, other.c.number == terms.c.number).where(*_having(other, kind, search.in_bin, each))
    return query.order_by(terms.c.number.desc())


def _having(table: sa.FromClause, kind: str, in_bin: bool, wanted: str) -> list[sa.ColumnElement[bool]]:
    return [table.c.kind == kind, table.c.in_bin == sa.literal(in_bin), table.c.term == wanted]


def _deletable(connection: sa.Connection, record_id: str) -> Version | None:
    check_text("id", record_id)
    if "@" in record_id:
        raise InvalidInput(f"{record_id}: the bin takes all of a record's versions or none, so leave out the version")
    query = sa.select(records).where(records.c.id == record_id, records.c.kind.in_(_DELETABLE))
    return connection.execute(query).first()


def _is_count(text: str) -> bool:
    return text.isdecimal() and len(text) < 10
