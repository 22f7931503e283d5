"""Samples on their way in, part by part, and on their way out. Parts are unseen until a version names them."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from showhand.model import dates
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput, NotFound, Refused
from showhand.model.trajectory import MAX_SAMPLES, Trajectory
from showhand.rpc.convert import unpack
from showhand.rpc.transfers import checksum_of
from showhand.store.catalog import Span, damaged
from showhand.store.database import Database
from showhand.store.schema import parts, uploads
from showhand.v1 import demonstration_pb2 as pb

Sent = pb.Demonstration | pb.Trajectory
MAX_PART_BYTES = 4_000_000
"""So that a client with gRPC's default limit can download every part."""
_COMMIT_BYTES, _COMMIT_PARTS = 8_000_000, 2000
_KEPT_UNFINISHED = timedelta(days=7)
_described = sa.select(*(column for column in parts.c if column.name != "body"))


@dataclass(frozen=True)
class Uploaded:
    """One whole demonstration of an upload."""

    head: pb.Demonstration
    """With no samples."""
    span: Span
    samples: int
    duration: float
    channels: list[str]


def append(database: Database, upload: str, position: int, sent: Iterable[Sent]) -> int:
    """Stores parts from this position on, a few megabytes to a transaction, and skips those that it holds.

    Gives the position after the last.
    """
    batch: list[dict[str, Any]] = []
    size = 0
    for part in sent:
        batch.append({"upload": upload, "position": position, **_checked(part)})
        position += 1
        size += len(batch[-1]["body"]) + len(batch[-1]["head"] or b"")
        if size >= _COMMIT_BYTES or len(batch) >= _COMMIT_PARTS:
            _commit(database, upload, batch)
            batch, size = [], 0
    if batch:
        _commit(database, upload, batch)
    return position


def progress(connection: sa.Connection, upload: str) -> tuple[int, bool]:
    """How many parts are held, and whether the upload is finished."""
    row = connection.execute(sa.select(uploads.c.parts, uploads.c.finished).where(uploads.c.id == upload)).first()
    return (row.parts, row.finished) if row else (0, False)


def checksums(connection: sa.Connection, upload: str) -> dict[int, int]:
    return dict(connection.execute(sa.select(parts.c.position, parts.c.as_sent).where(parts.c.upload == upload)).all())


def finish(connection: sa.Connection, upload: str, expected_parts: int) -> list[Uploaded]:
    """Closes an upload, and says what it holds. That is nothing if it was closed before."""
    held, finished = progress(connection, upload)
    if not expected_parts:
        raise InvalidInput("there are no demonstrations to store")
    if held != expected_parts:
        raise _out_of_step(held, expected_parts)
    if finished:
        return []
    connection.execute(uploads.update().where(uploads.c.id == upload).values(finished=True))
    ends: list[list[Any]] = []
    for row in connection.execute(_described.where(parts.c.upload == upload).order_by(parts.c.position)):
        if row.head is not None:
            ends.append([row, row])
        ends[-1][1] = row
    return [
        Uploaded(
            pb.Demonstration.FromString(first.head),
            Span(upload, first.position, last.position + 1 - first.position),
            last.samples,
            last.ended - last.began,
            json.loads(last.layout)[0],
        )
        for first, last in ends
    ]


def drop_unfinished(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    chosen = sa.and_(which, uploads.c.finished == sa.false())
    connection.execute(parts.delete().where(parts.c.upload.in_(sa.select(uploads.c.id).where(chosen))))
    connection.execute(uploads.delete().where(chosen))


def cancel(database: Database, upload: str) -> None:
    with database.writing() as connection:
        drop_unfinished(connection, uploads.c.id == upload)


def erase(connection: sa.Connection, span: Span) -> None:
    """The upload's own row stays, so that a late retry does not bring the samples back."""
    within = parts.c.position.between(span.first_part, span.first_part + span.parts - 1)
    connection.execute(parts.delete().where(parts.c.upload == span.upload, within))


def read(database: Database, span: Span, owner: str) -> Iterator[pb.Trajectory]:
    """A transaction for each part, so that a slow reader holds nothing up."""
    query = sa.select(parts.c.checksum, parts.c.body).where(parts.c.upload == span.upload)
    for position in range(span.first_part, span.first_part + span.parts):
        with database.reading() as connection:
            row = connection.execute(query.where(parts.c.position == position)).first()
        if row is None:
            raise NotFound(f"{owner} was purged while it was being read")
        if not intact(row.body, row.checksum):
            raise damaged(owner)
        yield pb.Trajectory.FromString(row.body)


def intact(body: bytes, checksum: int) -> bool:
    return zlib.crc32(body) == checksum


def _checked(part: Sent) -> dict[str, Any]:
    head, as_sent = None, checksum_of(part)
    if isinstance(part, pb.Demonstration):
        shown = unpack(Demonstration, part)
        samples, body = shown.trajectory, part.trajectory.SerializeToString(deterministic=True)
        part.ClearField("trajectory")
        head = part.SerializeToString(deterministic=True)
    else:
        samples, body = unpack(Trajectory, part), part.SerializeToString(deterministic=True)
    if len(body) > MAX_PART_BYTES:
        raise InvalidInput(f"a part may take {MAX_PART_BYTES:,} bytes, got {len(body):,}; send smaller ones")
    return {
        "samples": len(samples),
        "began": float(samples.times[0]),
        "ended": float(samples.times[-1]),
        "layout": json.dumps([samples.channels, samples.joint_names]),
        "as_sent": as_sent,
        "checksum": zlib.crc32(body),
        "head": head,
        "body": body,
    }


def _commit(database: Database, upload: str, batch: list[dict[str, Any]]) -> None:
    first, end = batch[0]["position"], batch[-1]["position"] + 1
    with database.writing() as connection:
        held, finished = progress(connection, upload)
        if first > held or (finished and end > held):
            raise _out_of_step(held, first if first > held else end)
        known = _described.where(parts.c.upload == upload, parts.c.position.between(first - 1, end - 1))
        stored = {row["position"]: dict(row) for row in connection.execute(known).mappings()}
        for part in batch:
            if (same := stored.get(part["position"])) and same["as_sent"] != part["as_sent"]:
                raise InvalidInput("this request_id was used for other demonstrations; take a new one")
        if not (fresh := batch[held - first :]):
            return
        for before, part in zip([stored.get(held - 1), *fresh], fresh, strict=False):
            if part["head"] is None:
                _continue(before, part)
        state = {"parts": end, "finished": False, "touched": dates.now()}
        if held:
            connection.execute(uploads.update().where(uploads.c.id == upload).values(state))
        else:
            drop_unfinished(connection, uploads.c.touched < dates.stamp(datetime.now(UTC) - _KEPT_UNFINISHED))
            connection.execute(uploads.insert().values(id=upload, **state))
        connection.execute(parts.insert(), fresh)


def _continue(before: dict[str, Any] | None, part: dict[str, Any]) -> None:
    if before is None:
        raise InvalidInput("the first part must begin a demonstration")
    if part["layout"] != before["layout"]:
        raise InvalidInput("the parts of one recording must all have the same channels")
    if part["began"] <= before["ended"]:
        at = before["samples"]
        raise InvalidInput(f"times: expected them to rise, got {part['began']} after {before['ended']} at index {at}")
    part.update(began=before["began"], samples=before["samples"] + part["samples"])
    if part["samples"] > MAX_SAMPLES:
        raise InvalidInput(f"a recording may hold {MAX_SAMPLES:,} samples")


def _out_of_step(held: int, expected: int) -> Refused:
    return Refused(f"the store holds {held} parts under this request_id, not {expected}; resume from there")
