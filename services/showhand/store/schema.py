"""The tables. A `head`, `summary` or `body` is a protobuf message, which stays readable as fields are added.

Large values come last in a row, so that SQLite can read the others without paging through them.
"""

import sqlalchemy as sa

metadata = sa.MetaData()

records = sa.Table(
    "records",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("id", sa.String(32), nullable=False, unique=True),
    sa.Column("kind", sa.String(16), nullable=False),
    sa.Column("newest", sa.Integer, nullable=False),
    sa.Column("deleted", sa.String(32), nullable=False),
)
"""One row for each demonstration, skill, belief, plan and run, numbered in the order of storing."""

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("number", sa.Integer, sa.ForeignKey("records.number", onupdate="CASCADE"), primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("request", sa.String(32), nullable=False, index=True),
    sa.Column("upload", sa.String(32), nullable=False),
    sa.Column("first_part", sa.Integer, nullable=False),
    sa.Column("parts", sa.Integer, nullable=False),
    sa.Column("summary", sa.LargeBinary, nullable=False),
    sa.Column("body", sa.LargeBinary, nullable=False),
)
"""Never changed. A demonstration's samples are a run of one upload's parts."""

terms = sa.Table(
    "terms",
    metadata,
    sa.Column("kind", sa.String(16), primary_key=True),
    sa.Column("in_bin", sa.Boolean, primary_key=True),
    sa.Column("term", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, sa.ForeignKey("records.number"), primary_key=True, index=True),
    sa.Column("recorded", sa.BigInteger, nullable=False),
    sqlite_with_rowid=False,
)
"""What each record's newest version is found by, such as "tag=soil". `recorded` is in microseconds since 1970."""

uploads = sa.Table(
    "uploads",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("parts", sa.Integer, nullable=False),
    sa.Column("finished", sa.Boolean, nullable=False),
    sa.Column("touched", sa.String(32), nullable=False),
    sa.Index("ix_uploads_unfinished", "finished", "touched"),
)

parts = sa.Table(
    "parts",
    metadata,
    sa.Column("upload", sa.String(32), sa.ForeignKey("uploads.id"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("samples", sa.Integer, nullable=False),
    sa.Column("began", sa.Double, nullable=False),
    sa.Column("ended", sa.Double, nullable=False),
    sa.Column("layout", sa.Text, nullable=False),
    sa.Column("checksum", sa.BigInteger, nullable=False),
    sa.Column("head", sa.LargeBinary),
    sa.Column("body", sa.LargeBinary, nullable=False),
)
"""A part that begins a demonstration has a `head`. `samples`, `began` and `ended` are the demonstration's so far."""
