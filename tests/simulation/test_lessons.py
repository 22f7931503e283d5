import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from showhand.client import read_lesson
from showhand.model.errors import InvalidInput
from showhand.model.lesson import Addition, Gesture, Task, Waypoint
from showhand.simulation.layouts import task_scene, taught_scene
from tests.factories import EXAMPLES, ROOT, block

SOIL, BLOCKS = read_lesson("soil"), read_lesson("blocks")
STACKING, PANTRY, TEA = (read_lesson(EXAMPLES / f"{name}.yaml") for name in ("stacking", "pantry", "tea"))


@given(st.integers(0, 2**32 - 1))
def test_a_layout_lies_in_its_ring_with_room_and_moves_what_a_task_moves(seed):
    random, layout, task = np.random.default_rng(seed), SOIL.layout, SOIL.tasks[-1]
    taught = taught_scene(SOIL, random)
    tried = task_scene(task, taught, layout, random)
    where = {thing.name: thing.pose_in_world.position for thing in tried.objects}
    assert set(where) == {*taught.names, "post"}
    assert all(layout.nearest <= np.linalg.norm(point) <= layout.farthest for point in where.values())
    assert all(np.linalg.norm(where[name] - taught[name].pose_in_world.position) >= 0.15 for name in task.move)
    for a, b in combinations(tried.objects, 2):
        assert np.linalg.norm(where[a.name] - where[b.name]) >= a.radius + b.radius + layout.gap


@given(st.integers(0, 2**32 - 1))
def test_a_layout_leaves_room_for_what_a_task_adds(seed):
    crate = block("crate", 0.5, 0, size=(0.1, 0.1, 0.1))
    lesson = replace(STACKING, tasks=(Task("crowded", "empty()", add=(Addition(crate),)),))
    for thing in taught_scene(lesson, np.random.default_rng(seed)).objects:
        assert np.linalg.norm(thing.pose_in_world.position - [0.5, 0, 0]) > thing.radius + crate.radius


@given(st.integers(0, 2**32 - 1))
def test_what_a_task_piles_up_or_adds_beside_an_object_goes_with_it(seed):
    random = np.random.default_rng(seed)
    taught = taught_scene(BLOCKS, random)
    eight, tower, blocked = (task_scene(task, taught, BLOCKS.layout, random) for task in BLOCKS.tasks[1:])
    for a, b in combinations(eight.objects, 2):
        assert np.linalg.norm(a.pose_in_world.position - b.pose_in_world.position) > a.radius + b.radius + 0.069
    for staged, name, offset in ((tower, "yellow", [0, 0, 0.12]), (blocked, "tall", [0, 0.05, 0])):
        relative = staged["red"].pose_in_world.inverse() @ staged[name].pose_in_world
        assert np.allclose(relative.position, offset)


@pytest.mark.parametrize(
    ("lesson", "steps"),
    [(BLOCKS, [4, 14, 12, 4]), (PANTRY, [6, 8, 4, 6]), (TEA, [10, 8, 8])],
    ids=["blocks", "pantry", "tea"],
)
def test_a_lesson_needs_only_its_file(lab, lesson, steps):
    result = lab.run_lesson(lesson, seed=0)
    assert [(task.verdict.faults, task.run.status) for task in result.tasks] == [((), "succeeded")] * len(steps)
    assert all(least <= task.run.steps_done <= least + 2 for task, least in zip(result.tasks, steps, strict=True))


def test_a_seed_repeats_its_recording_and_another_seed_does_not(lab):
    lesson = replace(SOIL, takes=SOIL.takes[1:2])
    first, again, other = (lab.demonstration(lab.teach(lesson, seed=seed)[0].id).trajectory for seed in (3, 3, 4))
    assert np.array_equal(first.joints, again.joints)
    assert np.array_equal(first.objects["bowl"].position, again.objects["bowl"].position)
    assert np.linalg.norm(first.objects["bowl"].position[0] - other.objects["bowl"].position[0]) > 0.02


def test_a_lesson_that_cannot_be_shown_stores_none_of_its_takes(lab):
    into_the_wall = np.array([[0, 0, 0.1], [0, 0, -0.015], [-0.118, 0, -0.015]])
    before, ramming = lab.demonstrations(), Gesture(tuple(map(Waypoint, into_the_wall)))
    with pytest.raises(InvalidInput, match="the teacher cannot show 'tidy', at 'lower bin': can hit bin"):
        lab.teach(replace(STACKING, gestures={**STACKING.gestures, "lower": ramming}))
    assert lab.demonstrations() == before


def test_no_code_names_a_lessons_things():
    names = {*SOIL.scene.names, *SOIL.scene.materials, *TEA.scene.materials, "basket", "beans", "butter"}
    sources = [path for root in ("libs", "services") for path in (ROOT / root).rglob("*.py")]
    assert len(sources) > 50
    assert {path.name for path in sources if names & set(re.findall(r"\w+", path.read_text().lower()))} == set()
