import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from showhand.client import connect
from showhand.model import quaternions
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput, NotFound, Refused
from showhand.model.pose import Pose
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.rpc.remote import Remote, open_channel
from showhand.store import schema
from showhand.store.database import open_database
from showhand.v1 import store_pb2
from tests.factories import carrying, kitchen


def test_every_value_of_a_recording_outlives_the_stack(tmp_path):
    columns = np.random.default_rng(0).normal(size=(4500, 20))
    quats, seen = quaternions.normalized(columns[:, 3:7]), columns[:, 17:].copy()
    seen[5] = np.nan
    channels = (columns[:, :3], quats, columns[:, 7], columns[:, 8:11], ("a", "b", "c"), columns[:, 11:17])
    shown = Demonstration(
        "é'; --", Trajectory(np.arange(4500) / 7, *channels, {"pan": Pose(seen, quats)}), World(kitchen())
    )
    with connect(home=tmp_path) as lab:
        (summary,) = lab.add(shown)
    with connect(home=tmp_path) as lab:
        found = lab.demonstration(shown.name)
    assert (summary.samples, summary.duration, found.id) == (4500, 4499 / 7, summary.id)
    for name in ("times", "positions", "quats_xyzw", "gripper", "joints", "joint_names", "wrench"):
        assert np.array_equal(getattr(found.trajectory, name), getattr(shown.trajectory, name))
    assert np.array_equal(found.trajectory.objects["pan"].position, seen, equal_nan=True)
    assert (found.start.scene["bag"].contents, found.start.scene.tool) == ({"rice": 45}, kitchen().tool)


def test_a_retried_write_is_stored_once(lab):
    before = len(lab.demonstrations())
    first, again = (lab.store.save_demonstrations("retried", [carrying()]) for _ in range(2))
    assert first == again
    assert len(lab.demonstrations()) == before + 1


def test_an_upload_with_a_bad_part_stores_nothing(lab):
    before, good = lab.demonstrations(), carrying()
    parts = [{"request_id": "bad", "demonstration": good}, {"demonstration": good}, {"more": good.trajectory}]
    with open_channel(lab.address) as channel, pytest.raises(InvalidInput, match="expected them to rise"):
        Remote(channel, store_pb2.DESCRIPTOR.services_by_name["StoreService"]).send("SaveDemonstrations", parts)
    assert lab.demonstrations() == before


def test_a_list_longer_than_a_page_comes_whole_and_newest_first(lab):
    tiny = Demonstration("", carrying().trajectory[:2])
    lab.add(*(replace(tiny, name=f"take {k}") for k in range(230)))
    assert [each.name for each in lab.demonstrations()[:230]] == [f"take {k}" for k in reversed(range(230))]
    assert lab.demonstration("take 0").name == "take 0"


def test_an_unknown_id_is_not_found(lab):
    for fetch in (lab.demonstration, lab.store.skill, lab.store.plan, lab.store.run):
        with pytest.raises(NotFound, match="has the id 'nothing'"):
            fetch("nothing")


def test_the_migrations_build_the_schema(tmp_path):
    engine = open_database(tmp_path / "store.sqlite")
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    engine.dispose()


def test_a_store_from_a_newer_release_or_a_damaged_one_is_left_alone(tmp_path):
    open_database(newer := tmp_path / "newer.sqlite").dispose()
    with closing(sqlite3.connect(newer)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = 'r9999'")
    with pytest.raises(Refused, match="written by a newer Showhand"):
        open_database(newer)
    (damaged := tmp_path / "damaged.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(Refused, match="cannot open the store"):
        open_database(damaged)
    assert damaged.read_bytes() == b"not a database" * 100
