"""One catalogue of versioned records with search terms, and samples in the parts of uploads."""

import json
import zlib
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

from showhand.v1 import demonstration_pb2, plan_pb2, skill_pb2

revision = "r0002"
down_revision = "r0001"

Converted = tuple[dict[str, Any], set[str], int]
"""A version's columns, its terms, and when it was recorded."""


def upgrade() -> None:
    connection, old = op.get_bind(), sa.MetaData()
    old.reflect(connection)
    new, number = _create_tables(), 0
    kinds: dict[str, Callable[..., Converted]] = {
        "demonstration": _demonstration,
        "skill": _skill,
        "plan": _plan,
        "run": _run,
    }
    for kind, convert in kinds.items():
        table = old.tables[f"{kind}s"]
        for row in _rows(table, table.c.number):
            number += 1
            version, terms, recorded = convert(row, old, new)
            record = {"number": number, "id": row.id, "kind": kind, "newest": 1, "deleted": ""}
            connection.execute(new["records"].insert(), record)
            blank = {"request": "", "upload": "", "first_part": 0, "parts": 0, "summary": b""}
            connection.execute(new["versions"].insert(), {"number": number, "version": 1, **blank, **version})
            shared = {"kind": kind, "in_bin": False, "number": number, "recorded": recorded}
            connection.execute(new["terms"].insert(), [{**shared, "term": term[:600]} for term in terms])
    for name in ("chunks", "demonstrations", "skills", "plans", "runs"):
        op.drop_table(name)


def _rows(table: sa.Table, key: sa.ColumnElement[Any], *where: sa.ColumnElement[bool]) -> Iterator[Any]:
    """One at a time, as a row may be large."""
    connection = op.get_bind()
    for value in connection.scalars(sa.select(key).where(*where).order_by(key)).all():
        yield connection.execute(sa.select(table).where(key == value, *where)).one()


def _demonstration(row: Any, old: sa.MetaData, new: dict[str, sa.Table]) -> Converted:
    connection, chunks = op.get_bind(), old.tables["chunks"]
    head = demonstration_pb2.Demonstration.FromString(row.body)
    summary = demonstration_pb2.DemonstrationSummary.FromString(row.summary)
    stored = datetime.fromisoformat(summary.created)
    head.version = summary.version = 1
    head.recorded = summary.recorded = summary.created = stored.isoformat(timespec="microseconds")
    layout = json.dumps([list(summary.channels), list(head.trajectory.joint_names)])
    shared = {"upload": row.id, "began": head.trajectory.times[0], "layout": layout, "head": None}
    connection.execute(new["uploads"].insert(), {"id": row.id, "parts": 0, "finished": True, "touched": head.recorded})

    def bodies() -> Iterator[bytes]:
        yield head.trajectory.SerializeToString()
        yield from (chunk.body for chunk in _rows(chunks, chunks.c.position, chunks.c.demonstration_id == row.id))

    samples = 0
    for position, body in enumerate(bodies()):
        times = demonstration_pb2.Trajectory.FromString(body).times
        samples += len(times)
        part = {
            "position": position,
            "samples": samples,
            "ended": times[-1],
            "checksum": zlib.crc32(body),
            "body": body,
        }
        connection.execute(new["parts"].insert(), shared | part)
    connection.execute(new["uploads"].update().where(new["uploads"].c.id == row.id).values(parts=position + 1))
    head.ClearField("trajectory")
    head.name = summary.name = head.name.replace("\0", "")[:500]
    version = {
        "upload": row.id,
        "parts": position + 1,
        "summary": summary.SerializeToString(),
        "body": head.SerializeToString(),
    }
    return version, {"run/"} if row.by_robot else {"", f"name={head.name}"}, int(stored.timestamp()) * 10**6


def _skill(row: Any, *_: object) -> Converted:
    skill = skill_pb2.Skill.FromString(row.body)
    skill.version = 1
    for source in skill.sources:
        source.demonstration_version = int(bool(source.demonstration_id))
    terms = {f"source={source.demonstration_id}" for source in skill.sources if source.demonstration_id}
    return {"body": skill.SerializeToString()}, {"", *terms}, 0


def _plan(row: Any, *_: object) -> Converted:
    plan = plan_pb2.Plan.FromString(row.body)
    for step in plan.steps:
        step.skill_version = 1
    return {"body": plan.SerializeToString()}, {""}, 0


def _run(row: Any, old: sa.MetaData, _: object) -> Converted:
    run, plans = plan_pb2.Run.FromString(row.body), old.tables["plans"]
    plan = plan_pb2.Plan.FromString(
        op.get_bind().scalar(sa.select(plans.c.body).where(plans.c.id == run.plan_id)) or b""
    )
    skill_ids = dict.fromkeys(step.skill_id for step in plan.steps)
    run.goal, run.skills[:] = plan.goal, [f"{each}@1" for each in skill_ids]
    return {"body": run.SerializeToString()}, {"", *(f"source={each}" for each in skill_ids)}, 0


def _create_tables() -> dict[str, sa.Table]:
    def needed(kind: Any, *names: str) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=False) for name in names]

    tables = [
        op.create_table(
            "records",
            sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
            sa.Column("id", sa.String(32), nullable=False, unique=True),
            *needed(sa.String(16), "kind"),
            *needed(sa.Integer, "newest"),
            *needed(sa.String(32), "deleted"),
        ),
        op.create_table(
            "versions",
            sa.Column("number", sa.Integer, sa.ForeignKey("records.number", onupdate="CASCADE"), primary_key=True),
            sa.Column("version", sa.Integer, primary_key=True),
            sa.Column("request", sa.String(32), nullable=False, index=True),
            *needed(sa.String(32), "upload"),
            *needed(sa.Integer, "first_part", "parts"),
            *needed(sa.LargeBinary, "summary", "body"),
        ),
        op.create_table(
            "terms",
            sa.Column("kind", sa.String(16), primary_key=True),
            sa.Column("in_bin", sa.Boolean, primary_key=True),
            sa.Column("term", sa.Text, primary_key=True),
            sa.Column("number", sa.Integer, sa.ForeignKey("records.number"), primary_key=True, index=True),
            *needed(sa.BigInteger, "recorded"),
            sqlite_with_rowid=False,
        ),
        op.create_table(
            "uploads",
            sa.Column("id", sa.String(32), primary_key=True),
            *needed(sa.Integer, "parts"),
            *needed(sa.Boolean, "finished"),
            *needed(sa.String(32), "touched"),
            sa.Index("ix_uploads_unfinished", "finished", "touched"),
        ),
        op.create_table(
            "parts",
            sa.Column("upload", sa.String(32), sa.ForeignKey("uploads.id"), primary_key=True),
            sa.Column("position", sa.Integer, primary_key=True),
            *needed(sa.Integer, "samples"),
            *needed(sa.Double, "began", "ended"),
            *needed(sa.Text, "layout"),
            *needed(sa.BigInteger, "checksum"),
            sa.Column("head", sa.LargeBinary),
            *needed(sa.LargeBinary, "body"),
        ),
    ]
    if op.get_bind().dialect.name == "postgresql":  # measured samples hardly compress, and trying is slow
        op.execute("ALTER TABLE parts ALTER COLUMN body SET STORAGE EXTERNAL")
    return {table.name: table for table in tables}
