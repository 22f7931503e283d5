"""Demonstrations with their chunks, skills, plans and runs."""

import sqlalchemy as sa
from alembic import op

revision = "r0001"
down_revision = None


def upgrade() -> None:
    for name in ("demonstrations", "skills", "plans", "runs"):
        listed: list[sa.schema.SchemaItem] = [
            sa.Column("summary", sa.LargeBinary, nullable=False),
            sa.Column("by_robot", sa.Boolean, nullable=False),
        ]
        op.create_table(
            name,
            sa.Column("number", sa.Integer, primary_key=True),
            sa.Column("id", sa.String(32), nullable=False, unique=True),
            sa.Column("body", sa.LargeBinary, nullable=False),
            *(listed if name == "demonstrations" else []),
        )
    op.create_table(
        "chunks",
        sa.Column("demonstration_id", sa.String(32), sa.ForeignKey("demonstrations.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
