from dataclasses import replace

import numpy as np
import pytest

from showhand.model.errors import Interrupted, InvalidInput
from showhand.model.plan import Motion
from showhand.model.world import World
from showhand.planning.planner import make_plan
from showhand.predicates import replay
from showhand.simulation.rehearsal import rehearse
from showhand.skills import learn
from tests.factories import PANDA, block, carrying, kitchen, mark, scene, scooping_twice

BENCH = scene(block("a", 0.5, -0.2), mark("x", 0.45, 0.25))


@pytest.fixture(scope="module")
def plan():
    return make_plan("on(a, x)", World(BENCH), learn([carrying()]), PANDA)


def test_a_plan_succeeds_in_its_own_scene_and_fails_in_another_with_the_labs_arm_stopped(lab, plan):
    lab.stop("it must not be needed")
    own, other = lab.rehearse(plan), lab.rehearse(plan, BENCH.updated(block("a", 0.35, -0.35)))
    assert own.verdict.solved and [mark.name for mark in own.motion.marks] == [str(step) for step in plan.steps]
    np.testing.assert_allclose(own.motion.trajectory.objects["a"].position[-1], [0.45, 0.25, 0], atol=0.003)
    assert not other.verdict.solved and other.verdict.faults[0].endswith("mm from the centre of x")
    assert lab.gateway.observe().scene.objects == ()


def test_a_rehearsal_begins_with_what_the_plan_holds(lab, plan):
    scooping = make_plan("amount(pan, rice) = 1", World(kitchen()), learn([scooping_twice()]), PANDA)
    for whole in (plan, scooping):
        motion = lab.rehearse(replace(whole, steps=whole.steps[:1])).motion
        (loaded,) = replay(motion.start, motion.trajectory, [len(motion.trajectory) - 1])[1].values()
        assert loaded.held or loaded.load
        assert lab.rehearse(replace(whole, start=loaded, steps=whole.steps[1:])).verdict.faults == ()


def test_a_plan_that_does_not_fit_the_arm_or_the_tool_is_refused(lab, plan):
    with pytest.raises(InvalidInput, match="the plan is for a gripper"):
        lab.rehearse(plan, kitchen())
    with pytest.raises(InvalidInput, match="the plan moves 7 joints, and the xarm6 has 6"):
        lab.rehearse(replace(plan, arm="xarm6"))


def test_a_rehearsal_can_be_cancelled_within_a_long_motion(plan):
    def cancel(text):
        raise Interrupted(f"at {text!r}")

    standing = Motion(np.array([0, 500]), np.array([PANDA.home] * 2))
    with pytest.raises(Interrupted, match="at ''"):
        rehearse(replace(plan, steps=(replace(plan.steps[0], motions=(standing,)),)), PANDA, progress=cancel)


def test_a_preview_is_one_page_with_the_steps_and_the_verdict(lab, plan, tmp_path):
    odd = replace(plan, steps=(replace(plan.steps[0], skill_name="<b>pick"),))
    lab.write_preview(odd, tmp_path / "plan.html")
    page = (tmp_path / "plan.html").read_text()
    assert "1. &lt;b&gt;pick(a, table)" in page and "a is still in the gripper" in page and "startReplay([{" in page
    with pytest.raises(InvalidInput, match="cannot write"):
        lab.write_preview(odd, tmp_path / "missing" / "plan.html")
