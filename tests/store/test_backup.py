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


def test_a_restore_changes_nothing_that_the_store_has_and_counts_as_older(lab, open_lab, tmp_path):
    old = lab.add(*(noise(2, k, "take") for k in range(1002)))
    lab.backup(tmp_path / "backup")
    with open_lab() as other:
        (recovered,) = other.add(noise(9, name="take"))
        other.restore_backup(tmp_path / "backup")
        assert other.demonstrations() == [recovered, *reversed(old)]
        assert [other.demonstration(each).id for each in ("take", old[-1].id)] == [recovered.id, old[-1].id]
        edited = other.relabel(old[0].id, task="new")
        assert other.restore_backup(tmp_path / "backup") == Restored({}, present=1002)
        assert other.demonstrations()[-1] == edited


def test_a_later_backup_brings_its_edits_unless_the_store_has_made_others(lab, open_lab, tmp_path):
    trimmed, relabelled, disputed = lab.add(*(noise(200, k, "take") for k in range(3)))
    lab.backup(tmp_path / "monday")
    lab.trim(trimmed.id, 1)
    lab.relabel(relabelled.id, task="pour")
    lab.relabel(disputed.id, task="ours")
    (latest,) = lab.add(noise(10, name="take"))
    lab.backup(tmp_path / "tuesday")
    with open_lab() as other:
        other.restore_backup(tmp_path / "monday")
        theirs = other.relabel(disputed.id, task="theirs")
        restored = other.restore_backup(tmp_path / "tuesday")
        assert restored == Restored({"demonstration": 1, "later version": 2}, different=(disputed.id,))
        assert other.demonstrations() == [latest, theirs, *lab.demonstrations()[2:]]
        assert [each.id for each in other.demonstrations(labels=Labels("pour"))] == [relabelled.id]
        assert_same_samples(other.demonstration(trimmed.id).trajectory, noise(200).trajectory[100:])
        assert_same_samples(other.demonstration(relabelled.id).trajectory, noise(200, 1).trajectory)


def test_backups_made_at_the_same_time_are_each_whole(lab, tmp_path):
    stored = lab.add(carrying())
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lab.backup, paths := [tmp_path / str(k) for k in range(6)]))
    for path in paths:
        with connect(home=tmp_path / "home", database=f"sqlite:///{path}") as copy:
            assert copy.demonstrations() == stored


def test_a_bad_backup_restores_nothing_and_a_damaged_record_costs_no_other(lab, open_lab, tmp_path):
    stored, _, third = lab.add(shown := noise(5000), carrying(), noise(3, name="third"))
    lab.backup(good := tmp_path / "good")
    with pytest.raises(InvalidInput, match="exists already"):
        lab.backup(good)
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
        (tmp_path / "bad").write_bytes(data.replace(one, bytes(8)).replace(b"\x05third", b"\xffthird"))
        damaged = tuple(sorted([stored.id, third.id]))
        assert empty.restore_backup(tmp_path / "bad") == Restored({"demonstration": 3}, damaged)
        assert [each.name for each in empty.demonstrations()] == ["(damaged)", "carrying", "noise"]
        for each in damaged:
            with pytest.raises(Refused, match=f"{each} has been damaged"):
                empty.demonstration(each)
        empty.store.delete(*damaged)
        empty.store.purge(*damaged)
        assert empty.restore_backup(good) == Restored({"demonstration": 2}, present=1)
        assert_same_samples(empty.demonstration("noise").trajectory, shown.trajectory)
        assert_same_samples(empty.demonstration("carrying").trajectory, carrying().trajectory)
