from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import pytest

from showhand.client import connect
from showhand.model.errors import InvalidInput, Refused
from showhand.model.labels import Labels
from showhand.rpc.store import Restored
from tests.factories import assert_same_samples, carrying, noise


def test_a_backup_brings_everything_back_in_either_database(lab, open_lab, tmp_path):
    shown, binned = lab.add(noise(20_000, labels=Labels("pour")), carrying())
    lab.trim(shown.id, 5)
    skills = lab.learn(binned.id)
    lab.store.delete(binned.id)
    lab.backup(tmp_path / "first")
    with connect(home=tmp_path / "between") as between:
        between.restore_backup(tmp_path / "first")
        between.backup(tmp_path / "second")
    with open_lab() as restored:
        assert restored.restore_backup(tmp_path / "second") == Restored({"demonstration": 2, "skill": 2}, ())
        for search in ({"labels": Labels("pour")}, {"deleted": True}, {"versions_of": shown.id}):
            assert restored.demonstrations(**search) == lab.demonstrations(**search) != []
        assert_same_samples(restored.demonstration("noise@1").trajectory, noise(20_000).trajectory)
        assert [each.sources for each in restored.skills()] == [each.sources for each in reversed(skills)]
        assert restored.add(carrying()) == restored.demonstrations(limit=1)


def test_a_backup_made_while_others_write_holds_one_moment(lab, open_lab, tmp_path):
    lab.add(noise(100_000))
    done = Event()

    def write():
        for k in count():
            lab.add(noise(50, k, f"{k}"), noise(50, k, f"{k}"))
            if done.is_set():
                return

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            lab.backup(tmp_path / "backup")
        finally:
            done.set()
        writing.result()
    with open_lab() as restored:
        restored.restore_backup(tmp_path / "backup")
        *pairs, _ = listed = restored.demonstrations()
        assert listed == lab.demonstrations()[-len(listed) :]
        assert len(pairs) % 2 == 0
        for each in pairs:
            assert_same_samples(restored.demonstration(each.id).trajectory, noise(50, int(each.name)).trajectory)


def test_backups_made_at_the_same_time_are_each_whole(lab, tmp_path):
    stored = lab.add(carrying())
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lab.backup, paths := [tmp_path / str(k) for k in range(6)]))
    for path in paths:
        with connect(home=tmp_path / "home", database=f"sqlite:///{path}") as copy:
            assert copy.demonstrations() == stored


def test_nothing_is_overwritten_and_a_bad_backup_restores_nothing(lab, open_lab, tmp_path):
    stored, _ = lab.add(shown := noise(5000), carrying())
    lab.backup(good := tmp_path / "good")
    with pytest.raises(InvalidInput, match="exists already"):
        lab.backup(good)
    with pytest.raises(Refused, match="not empty"):
        lab.restore_backup(good)
    data, one = good.read_bytes(), shown.trajectory.gripper[4000].tobytes()
    with open_lab() as empty:
        for bad, message in [
            (b"", "not a backup"),
            (b"time,x\n0,1\n", "not a backup"),
            (data[: len(data) // 2], "cut short"),
            (data[:-100], "cut short"),
            (data[:100] + bytes(len(data) - 100), "cannot be used"),
            (data.replace(b"r000", b"r999"), "newer Showhand"),
        ]:
            (tmp_path / "bad").write_bytes(bad)
            with pytest.raises(InvalidInput, match=message):
                empty.restore_backup(tmp_path / "bad")
        assert empty.demonstrations() == []
        (tmp_path / "bad").write_bytes(data.replace(one, bytes(8)))
        assert empty.restore_backup(tmp_path / "bad") == Restored({"demonstration": 2}, (stored.id,))
        assert_same_samples(empty.demonstration("carrying").trajectory, carrying().trajectory)
