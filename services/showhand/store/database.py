"""A database at the newest schema. All that differs between SQLite and PostgreSQL is in this file."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from showhand.model.errors import InvalidInput, Refused, Unavailable

_MIGRATIONS = Path(__file__).with_name("migrations")
_ALEMBIC = Lock()
"""Alembic keeps the connection that it works on in a global, and backups are migrated too."""
_BEGIN = {
    "sqlite": {"read": ["BEGIN"], "write": ["BEGIN IMMEDIATE"]},
    "postgresql": {
        "read": ["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"],
        "write": [
            "SET LOCAL synchronous_commit = on; SET LOCAL lock_timeout = '60s'",
            "SET LOCAL idle_in_transaction_session_timeout = '50s'",  # a frozen store must not hold up the others
            "SELECT pg_advisory_xact_lock(1936224119)",
        ],
    },
}
_NEW_FILE = "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL"
_EACH_CONNECTION = "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864; PRAGMA foreign_keys = ON"


class Database:
    """A reader sees one moment, and waits for nobody. Writers take turns, also across processes."""

    def __init__(self, place: str | Path) -> None:
        """`place` is a URL, or the path of an SQLite file."""
        url = sa.URL.create("sqlite", database=str(place)) if isinstance(place, Path) else _checked_url(place)
        self.name = f"{url.host}/{url.database}" if url.host else str(url.database)  # never the password
        self._engine = _sqlite(url) if url.get_backend_name() == "sqlite" else _postgresql(url)
        self._one_writer = Lock()
        try:
            with self.reading() as connection:
                current = self._is_current(connection)
            if not current:
                with self.writing() as connection:
                    migrate(connection)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction("read")

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """All of the block's changes are on disk when it ends, or none."""
        with self._one_writer, self._transaction("write") as connection:
            yield connection

    @contextmanager
    def _transaction(self, access: str) -> Iterator[sa.Connection]:
        dialect, connected = self._engine.dialect.name, False
        try:
            with self._engine.begin() as connection:
                connected = True
                for statement in _BEGIN[dialect][access]:
                    connection.exec_driver_sql(statement)
                yield connection
        except sa.exc.DatabaseError as error:
            cause = " ".join(str(error.orig).splitlines()[0].split())
            if dialect != "sqlite" and (error.connection_invalidated or not connected):
                raise Unavailable(f"the database {self.name} does not answer: {cause}") from None
            raise Refused(f"cannot {access} the store {self.name}, which is as it was: {cause}") from None

    def _is_current(self, connection: sa.Connection) -> bool:
        known = sorted(script.name.partition("_")[0] for script in _MIGRATIONS.glob("versions/r*.py"))
        tables = sa.inspect(connection).get_table_names()
        if "alembic_version" not in tables:
            if tables:
                raise Refused(f"{self.name} holds another program's tables; give Showhand a database of its own")
            return False
        if (current := connection.scalar(sa.text("SELECT version_num FROM alembic_version"))) not in known:
            raise Refused(f"the store {self.name} was written by a newer Showhand, or by another program")
        return bool(current == known[-1])


def migrate(connection: sa.Connection, revision: str = "head") -> None:
    from alembic import command, config  # slow to import, and rarely needed

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(settings, revision)


def _checked_url(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
        if url.get_backend_name() in ("postgresql", "postgres") and "@" not in (url.host or ""):
            return url.set(drivername="postgresql+psycopg")
        if url.drivername == "sqlite" and Path(url.database or "").is_absolute() and not url.query:
            return url
    except (sa.exc.ArgumentError, ValueError):
        pass
    raise InvalidInput(
        "database: expected postgresql://USER:PASSWORD@HOST/NAME, with any @ in the password as %40, "
        "or sqlite:////an/absolute/path"
    )


def _sqlite(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(url, connect_args={"timeout": 60})

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.isolation_level = None  # the driver's own transactions leave out reads and changes to the schema
        connection.executescript(_EACH_CONNECTION)
        if not connection.execute("SELECT count(*) FROM sqlite_master").fetchall()[0][0]:
            with FileLock(f"{url.database}-lock"):  # SQLite does not wait its turn to change the journal's mode
                connection.executescript(_NEW_FILE)

    return engine


def _postgresql(url: sa.URL) -> sa.Engine:
    try:
        return sa.create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 10})
    except ImportError:
        raise Refused("PostgreSQL needs an extra: in Showhand's source, run pip install '.[postgres]'") from None
