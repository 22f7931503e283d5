"""Opening the database, at the newest schema."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from showhand.model.errors import Refused

_MIGRATIONS = Path(__file__).with_name("migrations")


def open_database(path: Path) -> sa.Engine:
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), connect_args={"timeout": 60})

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # The driver's own transactions leave out changes to the schema, so SQLAlchemy begins them instead.
        connection.isolation_level = None
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    try:
        with engine.begin() as connection:
            _migrate(connection, path)
    except sa.exc.DatabaseError as error:
        raise Refused(f"cannot open the store {path}: {error.orig}") from None
    return engine


def _migrate(connection: sa.Connection, path: Path) -> None:
    known = sorted(script.name.partition("_")[0] for script in _MIGRATIONS.glob("versions/r*.py"))
    if sa.inspect(connection).has_table("alembic_version"):
        current = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if current == known[-1]:
            return
        if current not in known:
            raise Refused(f"the store {path} was written by a newer Showhand; upgrade this one")
    from alembic import command, config  # slow to import, and rarely needed

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, "head")
