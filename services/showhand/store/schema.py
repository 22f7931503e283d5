"""The tables. A `body` is a serialized protobuf message, which stays readable as fields are added."""

import sqlalchemy as sa

metadata = sa.MetaData()


def _records(name: str, *more: sa.Column[bytes] | sa.Column[bool]) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
        *more,
    )


demonstrations = _records(
    "demonstrations",
    sa.Column("summary", sa.LargeBinary, nullable=False),
    sa.Column("by_robot", sa.Boolean, nullable=False),
)
skills = _records("skills")
plans = _records("plans")
runs = _records("runs")
chunks = sa.Table(
    "chunks",
    metadata,
    sa.Column("demonstration_id", sa.String(32), sa.ForeignKey("demonstrations.id"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("body", sa.LargeBinary, nullable=False),
)
