from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.edits import Relabel, Split, Trim
from showhand.model.errors import InvalidInput, Refused
from showhand.model.labels import Labels, Mark
from showhand.model.trajectory import concatenate
from showhand.model.world import World
from showhand.store import editing
from tests.factories import assert_same_samples, block, carrying, mark, noise, scene, scooping_twice

MARKED = noise(12_000, marks=(Mark(0, "reach"), Mark(30.005, "dip"), Mark(90, "")), recorded="2026-05-31T10:00Z")


def test_a_trim_is_a_new_version_and_the_old_one_stays(lab):
    (first,) = lab.add(MARKED)
    second = lab.trim(first.id, 20.1, 80.3)
    assert (second.id, second.version, second.made_from) == (first.id, 2, (f"{first.id}@1",))
    assert (second.change, second.recorded[11:21]) == ("trimmed to 20.1-80.3 s", "10:00:20.1")
    found = lab.demonstration(first.id)
    assert_same_samples(found.trajectory, MARKED.trajectory[2010:8031])
    assert [(mark.name, round(mark.time, 6)) for mark in found.marks] == [("dip", 9.905)]
    assert_same_samples(lab.demonstration(f"{first.id}@1").trajectory, MARKED.trajectory)
    assert (lab.demonstrations(), lab.demonstrations(versions_of="noise")) == ([second], [second, first])
    assert (lab.relabel("noise@1").change, len(lab.demonstration("noise").trajectory)) == ("reverted", 12_000)


def test_pieces_cut_at_marks_take_their_names_and_merge_back(lab):
    (whole,) = lab.add(MARKED)
    pieces = lab.split("noise")
    assert [(each.name, each.samples) for each in pieces] == [("reach", 3001), ("dip", 5999), ("noise 3", 3000)]
    merged = lab.merge(*(each.id for each in pieces), name="again")
    assert merged.made_from == tuple(f"{each.id}@1" for each in pieces)
    found = lab.demonstration("again")
    assert np.allclose(found.trajectory.times, MARKED.trajectory.times, rtol=0, atol=1e-9)
    assert_same_samples(replace(found.trajectory, times=MARKED.trajectory.times), MARKED.trajectory)
    assert [(mark.name, round(mark.time, 6)) for mark in found.marks] == [("reach", 0), ("dip", 30.01), ("", 90)]
    assert lab.demonstrations()[-1] == whole


@given(st.sets(st.integers(1, 58), min_size=1), st.integers(1, 70))
def test_pieces_hold_every_sample_once_wherever_the_parts_end(cuts, size):
    shown = noise(60)
    first, *rest = shown.trajectory.chunks(size)
    stream = DemonstrationStream(replace(shown, trajectory=first), lambda: iter(rest))
    parts = list(editing.split(stream, 0.59, Split(tuple(cut / 100 for cut in cuts))))
    begins = [round(100 * part.trajectory.times[0]) for part in parts if isinstance(part, Demonstration)]
    assert begins == [0, *sorted(cuts)]
    assert_same_samples(concatenate([getattr(part, "trajectory", part) for part in parts]), shown.trajectory)


@pytest.mark.parametrize("gripper_scale", [1, 3000])
def test_a_piece_starts_in_the_world_as_it_was_by_then(lab, gripper_scale):
    samples = carrying().trajectory
    start = World(scene(block("cube", 0.5, -0.25), mark("here", 0.45, 0.3)))
    lab.add(Demonstration("carry", replace(samples, gripper=samples.gripper * gripper_scale), start), scooping_twice())
    _, carried, after = (lab.demonstration(each.id).start for each in lab.split("carry", 5, 8.5))
    assert (carried.held, after.held) == ("cube", "")
    assert np.allclose(after.scene["cube"].pose_in_world.position, [0.45, 0.3, 0], atol=0.002)
    assert [skill.name for skill in lab.learn("carry 2")] == ["place"]
    later = lab.demonstration(lab.trim("twice", 5.5).id).start.scene
    assert (later["bag"].contents, later["pan"].contents) == ({"rice": 44}, {"rice": 1})


def test_a_merge_keeps_the_objects_and_tags_of_all(lab):
    plain = noise(5, 1, "plain", labels=Labels("pour", tags=("a",)))
    lab.add(
        replace(plain, trajectory=replace(plain.trajectory, objects={})),
        noise(5, labels=Labels("x", "left", tags=("b",))),
    )
    merged = lab.demonstration(lab.merge("plain", "noise").id)
    assert (merged.labels, merged.marks) == (Labels("pour", "left", tags=("a", "b")), (Mark(0.05, "noise"),))
    assert np.isnan(merged.trajectory.objects["pan"].position[:, 0]).tolist() == [True] * 6 + [False] * 4


def test_a_relabel_changes_only_what_it_names_and_the_search_follows(lab):
    lab.add(replace(MARKED, labels=Labels("pour", "left", "ana", ("Bad", "wet"))))
    made = lab.relabel(
        "noise", name="best", teacher="", add_tags=["good"], remove_tags=["bad"], add_marks=[Mark(1, "go")]
    )
    assert (made.name, made.labels) == ("best", Labels("pour", "left", "", ("wet", "good")))
    assert [mark.name for mark in lab.demonstration("best").marks] == ["reach", "go", "dip", ""]
    assert [lab.demonstrations(labels=Labels(tags=(tag,))) for tag in ("good", "bad")] == [[made], []]
    assert_same_samples(lab.demonstration("best").trajectory, MARKED.trajectory)


@pytest.mark.parametrize("edit", [Trim(1), Split((5,)), Relabel(name="renamed")])
def test_a_retried_edit_is_made_once(lab, edit):
    lab.add(noise(1000))
    made, listed = lab.store.edit("once", "noise", edit), lab.demonstrations()
    assert (lab.store.edit("once", "noise", edit), lab.demonstrations()) == (made, listed)


def test_an_edit_does_not_overwrite_one_that_was_made_meanwhile(lab, monkeypatch):
    lab.add(noise(1000))
    trimmed = editing.trimmed
    monkeypatch.setattr(editing, "trimmed", lambda *given: lab.relabel("noise", task="theirs") and trimmed(*given))
    with pytest.raises(Refused, match="meanwhile"):
        lab.trim("noise", 1)
    assert [(each.version, each.labels.task) for each in lab.demonstrations()] == [(2, "theirs")]


def test_an_edit_that_makes_no_sense_changes_nothing(lab):
    before = lab.add(noise(1000), carrying())[::-1]
    for edit, message in [
        (lambda: lab.trim("noise", 5, 2), "a start before the end"),
        (lambda: lab.trim("noise", 20), "within its 9.99 s"),
        (lambda: lab.trim("noise", 1, float("nan")), "a start before the end"),
        (lambda: lab.trim("noise", 1.001, 1.002), "no samples from 1.001 s to 1.002 s"),
        (lambda: lab.split("noise"), "no marks"),
        (lambda: lab.split("noise", 3, 12), "got 12"),
        (lambda: lab.split("noise", 1, 3.001, 3.002), "no samples from 3.001"),
        (lambda: lab.merge("noise"), "at least two"),
        (lambda: lab.merge("noise", "carrying"), "which has positions, quats_xyzw, gripper$"),
        (lambda: lab.relabel("noise"), "nothing would change"),
        (lambda: lab.relabel("noise", add_marks=[Mark(11)]), "one at 11"),
        (lambda: lab.relabel("noise", task="x" * 501), "at most 500 characters"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            edit()
    assert lab.demonstrations() == before
