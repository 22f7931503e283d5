import re
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose

from showhand import dmp
from showhand.dmp import Course, Example, Leg, Limits, Obstacle, Via
from showhand.model.errors import InvalidInput, NoPlan
from showhand.model.pose import Pose
from tests.dmp.motions import TIMES, reach, reaching, stirring
from tests.factories import ROOT

FRAME = Pose.upright([0.1, 0, 0], 0.2)
COURSE = {"goal": [1, 0.1, 0], "frame": FRAME, "via": [Via([0.8, 0.2, 0])], "final_velocity": [0, 0, 0]}
COURSE |= {"obstacles": [Obstacle.ball([0.4, 0.05, 0], 0.05)], "limits": Limits(0.5, angular_speed=1.0)}


def assert_alike(served, local):
    for name, value in vars(local).items():
        if isinstance(value, np.ndarray):
            assert_allclose(getattr(served, name), value, atol=1e-9, err_msg=name)
        elif isinstance(value, float | bool | tuple | None):
            assert getattr(served, name) == pytest.approx(value), name


def test_the_service_fits_alike(lab):
    examples = [Example(TIMES, *reach(bow=bow), FRAME) for bow in (0.1, 0.11, 0.2, -0.1)]
    calls = {
        "fit": ((TIMES, *reach(), 20), {"frame": FRAME}),
        "fit_several": ((examples, 20), {"within": 0.15, "obstacles": [Obstacle.ball([0.42, 0.07, 0], 0.02)]}),
        "fit_rhythm": ((Example(TIMES, *stirring(2 * TIMES)), 20), {"period": 0.45}),
    }
    for name, (arguments, keywords) in calls.items():
        assert_alike(getattr(lab.dmp, name)(*arguments, **keywords), getattr(dmp, name)(*arguments, **keywords))


def test_the_service_rolls_out_alike(lab):
    several = dmp.fit_several([Example(TIMES, *reach(bow=bow)) for bow in (0, 0.01)])
    for served, course in zip(
        lab.dmp.rollouts(several, TIMES, [Course(**COURSE), Course()]), (COURSE, {}), strict=True
    ):
        assert_alike(served, several.rollout(TIMES, **course))
    legs = [Leg(several, Course(**COURSE)), Leg(reaching())]
    assert_alike(lab.dmp.chain(legs, 0.1), dmp.chain(legs, 0.1))


def test_a_goal_moves_over_the_api_as_it_does_in_process(lab):
    served, local = lab.dmp.begin(reaching(), **COURSE), reaching().begin(**COURSE)
    for change in ({}, {"goal": [1, 0.2, 0], "goal_velocity": [0, 0, 0.01]}, {}, {"frame": Pose.upright()}, {}):
        served, local = lab.dmp.step(served, 0.4, **change), dmp.step(local, 0.4, **change)
        assert_alike(served, local)
    with pytest.raises(NoPlan, match="the goal lies within obstacle 0"):
        lab.dmp.step(served, 0.1, goal=[0.4, 0.05, 0])
    for broken in ({"controls": np.ones((3, 10))}, {"offset": np.ones((3, 2))}, {"turns": False}, {"rate": -1.0}):
        with pytest.raises(InvalidInput, match="expected"):
            lab.dmp.step(replace(served, curve=replace(served.curve, **broken)), 0.1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0], [[0]]), "at least two samples"),
        (([0, 0], [[0], [1]]), "expected them to rise"),
        (([0, 1], [[0], [np.nan]]), "finite numbers, got nan at index 1"),
        (([0, 1], [[0], [1], [2]]), "expected shape"),
        (([0, 1], [[0], [1e200]]), "expected numbers up to"),
        (([0, 1], np.zeros((2, 65))), "expected 1 to 64 dimensions"),
        (([0, 1], [[0], [1]], np.zeros((2, 4))), "expected unit length"),
        (([0, 1], [[0], [1]], None, -1), "n_weights: expected 2 to 300"),
        (([0, 1], [[0], [1]], None, 10**9), "n_weights: expected 2 to 300"),
    ],
)
def test_a_bad_example_is_refused_alike_in_process_and_over_grpc(lab, arguments, message):
    for fit in (dmp.fit, lab.dmp.fit):
        with pytest.raises(InvalidInput, match=message):
            fit(*arguments)


@pytest.mark.parametrize(
    ("course", "message"),
    [
        ({"goal": [1, 2]}, "goal: expected 7 numbers, got 2"),
        ({"goal_quat_xyzw": [0, 0, 0, 1]}, "fitted without orientations"),
        ({"duration": 0}, "duration: expected a number"),
        ({"limits": Limits([1, 2])}, "Limits.velocity: expected 7 numbers"),
        ({"frame": FRAME}, "a frame needs 3 dimensions"),
        ({"obstacles": [Obstacle.ball([0, 0, 0], 1)]}, "obstacles need 2 or 3"),
        ({"via": [Via(np.zeros(7))] * 21}, "via: expected a list of at most 20"),
        ({"period": 2}, "not rhythmic takes no period"),
    ],
)
def test_a_bad_course_is_refused_alike_in_process_and_over_grpc(lab, course, message):
    for roll_out in (dmp.Dmp.rollout, lab.dmp.rollout):
        with pytest.raises(InvalidInput, match=message):
            roll_out(dmp.fit([0, 1], np.eye(2, 7)), TIMES, **course)


def test_too_much_is_refused_before_any_work(lab):
    impossible = Course(obstacles=[Obstacle.ball([1, 0, 0], 0.1)])
    with pytest.raises(InvalidInput, match="courses: expected at most 1,000"):
        lab.dmp.rollouts(reaching(), [0, 1], [Course()] * 1001)
    with pytest.raises(InvalidInput, match="at most 350,000 samples"):
        lab.dmp.rollouts(reaching(), np.arange(200_000.0), [impossible] * 2)
    with pytest.raises(InvalidInput, match="at most 350,000 samples"):
        lab.dmp.chain([Leg(reaching())], 1e-9)
    with pytest.raises(NoPlan, match="course 1: the goal lies within"):
        lab.dmp.rollouts(reaching(), TIMES, [Course(), impossible])


def test_the_manuals_examples_run(lab):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "primitives.md").read_text(), re.DOTALL)
    with patch("showhand.client.connect", lambda: nullcontext(lab)):
        exec("\n".join(blocks), names := {})
    assert (names["mean"].averaged, len(names["motions"])) == ((0, 1, 2), 3)
