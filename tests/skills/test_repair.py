from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import directed_hausdorff

from showhand.model.arrays import resample
from showhand.model.errors import NoPlan
from showhand.model.labels import Mark
from showhand.model.world import World
from showhand.planning.planner import make_plan
from showhand.planning.tool_paths import shown as strokes_of
from showhand.skills import learn
from tests.factories import PANDA, block
from tests.skills.showings import BENCH, OPEN, PANTRY, SHUT, cut_up, grip, pour, put, scoop, shown, take

CARRY, MIX = shown(BENCH, *take(), *put()), shown(PANTRY, *scoop("bag"), *pour())


def path_of(skill):
    return np.vstack([stroke.poses.position for stroke in strokes_of(skill)])


def length_of(skill):
    return np.linalg.norm(np.diff(path_of(skill), axis=0), axis=1).sum()


def assert_unspoiled(found, clean):
    """The same operators, and motions that keep to the clean ones, make no extra stroke, and go well in and out."""
    assert [skill.operator for skill in found] == [skill.operator for skill in clean]
    for a, b in zip(found, clean, strict=True):
        assert directed_hausdorff(path_of(a), path_of(b))[0] < 0.01
        assert length_of(a) < length_of(b) + 0.02
        assert (
            np.linalg.norm(path_of(a)[[0, -1]], axis=1).min() > 0.6 * np.linalg.norm(path_of(b)[[0, -1]], axis=1).min()
        )


@pytest.mark.parametrize(
    ("careless", "clean"),
    [
        ([shown(PANTRY, *scoop("bag", lowest=0.08), *scoop("bag"), *pour())], MIX),
        ([shown(BENCH, *grip(0.5, -0.25, OPEN, 0, lowest=0.075)[:3], *take(), *put())], CARRY),
        ([shown(BENCH, *take()[:3], (0.5, -0.25, 0.02, 0, OPEN), *take(), *put())], CARRY),
        ([shown(BENCH, *take()[:3], (0.5, -0.25, 0.06, 0, SHUT), *put(0.5, -0.25)[1:], *take(), *put())], CARRY),
        ([replace(CARRY, marks=(Mark(0.7), Mark(1.5), Mark(5.2)))], CARRY),
        (cut_up(MIX, 1.0, 3.9), MIX),
        (cut_up(CARRY, 2.1, 5.3), CARRY),
    ],
    ids=["shallow dip", "closed on air", "let go", "put back", "stray marks", "cut in mid-gesture", "cut in mid-carry"],
)
def test_a_slip_in_the_only_repeat_does_not_spoil_the_skills(careless, clean):
    assert_unspoiled(learn(careless), learn([clean]))


def test_a_false_start_at_a_neighbour_is_no_part_of_the_motion():
    crowded, over_it = BENCH.updated(block("c", 0.5, -0.13)), (0.5, -0.13, 0.15, 0, OPEN)
    (pick,) = learn([shown(crowded, over_it, (0.5, -0.13, 0.07, 0, OPEN), over_it, *take())])
    beside = np.linalg.norm(path_of(pick)[:, :2], axis=1) > 0.03
    assert path_of(pick)[beside, 2].min() > 0.11


def test_a_repeat_that_is_cut_short_is_evidence_but_gives_no_motion():
    (found,), (clean,) = (learn([*more, shown(PANTRY, *scoop("tin"))]) for more in (cut_up(MIX, 1.0)[:1] * 2, []))
    assert len(found.sources) == 3
    assert_unspoiled([found], [clean])


def test_a_recording_that_shows_nothing_is_left_out_and_a_recut_is_mentioned():
    notes, idle = [], shown(BENCH, *take()[:2], name="idle")
    assert [skill.name for skill in learn([idle, CARRY], note=notes.append)] == ["pick", "place"]
    assert notes == [
        "cannot learn from idle: nothing is taken up or put down in it",
        "cut 1 of 1 sub-task again, to make 2 single changes; `showhand coach` says why",
    ]
    learn(cut_up(CARRY, 3.5), note=notes.append)
    assert len(notes) == 2


def test_a_bare_recording_that_begins_in_mid_carry_gives_a_place():
    assert [skill.name for skill in learn([shown(None, *put())])] == ["place"]


def test_as_taught_several_changes_make_one_skill_with_their_net_effects():
    twice = shown(PANTRY, *[*scoop("bag"), *pour()] * 2, *scoop("tin"), *pour())
    (skill,) = learn([twice], as_taught=True)
    assert skill.name == "scoop-and-pour-3-times"
    assert (skill.operator.effects.adds, skill.operator.effects.deletes) == ((), ())
    assert [str(gain) for gain in skill.operator.effects.gains] == [
        "amount(?jar, ?material) = -2",
        "amount(?jar2, ?material) = 2",
        "amount(?jar3, ?material2) = -1",
        "amount(?jar2, ?material2) = 1",
    ]
    assert {str(fact) for fact in skill.operator.preconditions if fact.predicate != "clear"} == {
        "empty()",
        "contains(?jar, ?material)",
        "contains(?jar3, ?material2)",
    }
    np.testing.assert_allclose(skill.beside["?jar2"].position, [0, -0.4, 0], atol=1e-9)
    finely = resample(np.arange(0, 17, 0.002), twice.trajectory.times, twice.trajectory.positions)
    in_world = path_of(skill) + PANTRY["bag"].pose_in_world.position
    assert directed_hausdorff(in_world, finely)[0] < 0.005


def test_as_taught_marks_divide_a_recording_and_repeats_merge_only_where_things_stand_alike():
    marked = replace(CARRY, marks=(Mark(3.5),))
    assert [skill.name for skill in learn([marked], as_taught=True)] == ["pick", "place"]
    skills = learn([MIX, shown(PANTRY, *scoop("tin"), *pour()), MIX], as_taught=True)
    assert [(skill.name, len(skill.sources)) for skill in skills] == [("scoop-and-pour", 2), ("scoop-and-pour", 1)]


def test_as_taught_a_carry_to_a_spot_is_planned_only_while_both_stand_as_shown():
    skills = learn([CARRY], as_taught=True)
    assert [str(step) for step in make_plan("on(a, x)", World(BENCH), skills, PANDA).steps] == [
        "pick-and-place(a, table, x)"
    ]
    with pytest.raises(NoPlan, match="it touches 2 objects"):
        make_plan("on(a, x)", World(BENCH.updated(block("a", 0.4, -0.3))), skills, PANDA)
