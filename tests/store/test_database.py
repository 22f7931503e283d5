"""Each file in `schemas` is a store that Showhand wrote at that schema.

All hold the example's pick and place, a long take with a scene, the skills of the first, and a run of one plan.
"""

import lzma
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from showhand.client import connect, read_recording, read_scene
from showhand.model.errors import InvalidInput, Refused, Unavailable
from showhand.store import schema
from showhand.store.database import Database, migrate
from tests.factories import EXAMPLES, ROOT, assert_same_samples, noise

REVISIONS = sorted(path.name[:5] for path in ROOT.glob("services/showhand/store/migrations/versions/r*.py"))


def stored_at(revision, folder):
    (path := folder / "old.sqlite").write_bytes(
        lzma.decompress((Path(__file__).parent / "schemas" / f"{revision}.sqlite.xz").read_bytes())
    )
    return path


def engine_of(url):
    return sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool)


def loaded(path, revision, url):
    """The URL of a database that is at this revision, with the file's rows."""
    if url.startswith("sqlite"):
        return f"sqlite:///{path}"
    with engine_of(url).begin() as target, engine_of(f"sqlite:///{path}").connect() as source:
        migrate(target, revision)
        (old := sa.MetaData()).reflect(source, only=lambda name, _: name != "alembic_version")
        for table in old.sorted_tables:
            target.execute(table.insert(), [dict(row) for row in source.execute(table.select()).mappings()])
    return url


@pytest.mark.parametrize("way", ["opened", "restored"])
@pytest.mark.parametrize("revision", REVISIONS)
def test_a_store_of_each_schema_opens_whole(open_lab, new_database, tmp_path, revision, way):
    path = stored_at(revision, tmp_path)
    with open_lab(loaded(path, revision, new_database()) if way == "opened" else None) as lab:
        if way == "restored":
            lab.restore_backup(path)
        long, shown = lab.demonstrations(since="2026-01-01")
        assert_same_samples(
            lab.demonstration("Pick and place").trajectory, read_recording(EXAMPLES / "pick_place.csv").trajectory
        )
        found = lab.demonstration(long.id)
        assert (long.samples, found.arm, found.start.scene.names) == (4100, "panda", ["block", "target"])
        assert np.array_equal(
            [found.trajectory.times, found.trajectory.gripper], [np.arange(4100) / 8, np.arange(4100) % 5]
        )
        _, pick = lab.store.skills(learned_from=shown.id)
        assert (pick.name, pick.version, pick.sources[0].demonstration_version) == ("pick", 1, 1)
        (run,) = lab.store.runs(skill_id=pick.id)
        assert (run.goal, run.skills, run.status) == ("held(block)", (f"{pick.id}@1",), "succeeded")
        assert [each.id for each in lab.demonstrations(by_robot=True)] == [run.recording_id]
        assert lab.store.plan(run.plan_id).steps[0].skill_id == pick.id
        assert lab.trim("long", 500).samples == 100
        assert lab.plan("on(block, target)", scene=read_scene(EXAMPLES / "bench.yaml")).steps


def test_a_migration_that_fails_leaves_the_store_as_it_was(new_database, tmp_path):
    url = loaded(stored_at("r0001", tmp_path), "r0001", new_database())
    with engine_of(url).begin() as connection:
        connection.exec_driver_sql("CREATE TABLE parts (theirs INTEGER)")
    with pytest.raises(Refused, match="which is as it was"):
        Database(url)
    with engine_of(url).connect() as connection:
        assert "records" not in sa.inspect(connection).get_table_names()
        assert connection.scalar(sa.text("SELECT count(*) FROM demonstrations")) == 3


def test_stores_that_start_together_build_the_schema_once_and_share_it(open_lab, new_database):
    url = new_database()

    def add(k):
        with open_lab(url) as lab:
            return [lab.add(noise(100, k))[0].id for _ in range(10)]

    with ThreadPoolExecutor() as pool:
        ids = {each for batch in pool.map(add, range(3)) for each in batch}
    with open_lab(url) as lab, closing(Database(url)) as database, database.reading() as connection:
        assert (len(ids), {each.id for each in lab.demonstrations()}) == (30, ids)
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_newer_store_or_another_programs_database_is_left_alone(new_database):
    with closing(Database(newer := new_database())) as database, database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'r9999'")
    with pytest.raises(Refused, match="written by a newer Showhand"):
        Database(newer)
    with engine_of(theirs := new_database()).begin() as connection:
        connection.exec_driver_sql("CREATE TABLE skills (name TEXT)")
    with pytest.raises(Refused, match="another program's tables"):
        Database(theirs)


def test_a_damaged_file_is_left_alone(tmp_path):
    (damaged := tmp_path / "damaged.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(Refused, match="cannot read the store"):
        Database(damaged)
    assert damaged.read_bytes() == b"not a database" * 100


def test_a_commit_in_sqlite_waits_for_the_disk_and_a_purge_gives_space_back(tmp_path):
    with connect(home=tmp_path) as lab:
        (stored,) = lab.add(noise(30_000))
        lab.store.delete(stored.id)
        lab.store.purge(stored.id)
    with closing(Database(path := tmp_path / "store.sqlite")) as database, database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert path.stat().st_size < 1e6


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("postgresql://ana:secret@/lab?host=/no/such/folder", Unavailable),
        ("postgresql://ana:p@secret@localhost/lab", InvalidInput),
        ("postgresql://ana:secret@localhost:secret/lab", InvalidInput),
        ("mysql://ana:secret@localhost/lab", InvalidInput),
        ("sqlite:///secret.db", InvalidInput),
        ("secret", InvalidInput),
    ],
)
def test_a_bad_url_is_named_without_its_password(url, error):
    with pytest.raises(error, match="database") as raised:
        Database(url)
    assert "secret" not in str(raised.value)


def test_an_upload_outlasts_a_crash_of_postgresql(postgres, tmp_path):
    shown = noise(100_000)
    stream = shown.streamed()

    def rest():
        for position, part in enumerate(stream.rest()):
            if position == 12:
                postgres.crash()
                pool.submit(postgres.start)
            yield part

    with connect(home=tmp_path, database=postgres.new_database()) as lab, ThreadPoolExecutor() as pool:
        assert lab.add(type(stream)(stream.head, rest)) == lab.demonstrations()
        assert_same_samples(lab.demonstration("noise").trajectory, shown.trajectory)
