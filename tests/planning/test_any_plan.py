"""What holds of every plan, by checks that share no code with the planner's."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from benchmarks.motion_problems import Oracle
from showhand.kinematics.arm import arm_with
from showhand.model import quaternions
from showhand.model.demonstration import Demonstration
from showhand.model.errors import Interrupted, NoPlan
from showhand.model.pose import Pose
from showhand.model.scene import Tool
from showhand.model.skill import Grip
from showhand.model.world import World
from showhand.planning.planner import make_plan
from showhand.skills import learn
from tests.arms import every_arm, profile_of
from tests.factories import PANDA, block, carrying, mark, scene, strokes

SKILLS = learn([carrying()])
A, X = block("a", 0.55, -0.25), mark("x", 0.55, 0.25)


def finely(motion):
    """Its joints and their three derivatives, every 4 ms."""
    spline = CubicSpline(motion.times, motion.joints, bc_type="clamped")
    return [spline(np.linspace(0, motion.duration, int(motion.duration / 0.004)), order) for order in range(4)]


@every_arm
def test_a_plan_over_a_wall_keeps_clear_level_and_within_the_limits(name):
    profile = profile_of(name)
    arm, wall = arm_with(profile, Tool()), block("wall", 0.6, 0, size=(0.3, 0.03, 0.25), fixed=True)
    world = World(scene(A, X, wall, block("lid", 0.55, -0.25, 0.04)))
    for step in make_plan("on(a, x)", world, SKILLS, profile).steps:
        for motion in step.motions:
            joints, *rates = finely(motion)
            assert ((profile.lower <= joints) & (joints <= profile.upper)).all()
            for rate, limit in zip(rates, (profile.velocity, profile.acceleration, profile.jerk), strict=True):
                assert (np.abs(rate) <= 0.51 * limit).all()
            tool = arm.tool_in_world(joints)
            if step.constraints and motion is step.motions[0]:
                assert np.degrees(quaternions.tilt(tool.quat_xyzw)).max() < 15
            assert Oracle(arm, world).clear(joints, 0.01)
            if motion.then is Grip.CLOSE:  # it is taken a millimetre up, off what it stood on
                lifted = Pose.upright([0, 0, 0.001]) @ world.scene[held := step.arguments[0]].pose_in_world
                world = World(world.scene.updated(world.scene[held].at(lifted)), None, tool[-1], 0.04, held)
            elif motion.then is Grip.OPEN:
                pose = Pose.upright([0, 0, -0.0015]) @ tool[-1] @ world.held_in_tool
                world = World(world.scene.updated(world.scene[world.held].at(pose)))
    assert np.linalg.norm(world.scene["a"].pose_in_world.position - X.top_in_world) < 0.002


@pytest.mark.parametrize("height", [0.118, 0.122, 0.126, 0.13])
def test_what_is_held_never_skims_a_neighbour(height):
    """The hand was shown to come in level, 13 cm above the place, and so over the post."""
    stops = [(0.45, -0.25, 0.15, 0, 0.08), (0.45, -0.25, 0.02, 0, 0.08), (0.45, -0.25, 0.02, 0, 0.04)]
    stops += [(0.45, y, z, 0, 0.04) for y, z in ((-0.25, 0.14), (0.05, 0.14), (0.25, 0.14), (0.25, 0.02))]
    stops += [(0.45, 0.25, 0.02, 0, 0.08), (0.45, 0.25, 0.2, 0, 0.08)]
    skills, arm = learn([Demonstration("low", strokes(*stops))]), arm_with(PANDA, Tool())
    post = block("post", 0.55, 0.1, size=(0.02, 0.02, height), fixed=True)
    place = make_plan("on(a, x)", World(scene(A, X, post)), skills, PANDA).steps[1]
    points = np.vstack([arm.tool_in_world(finely(motion)[0]).position for motion in place.motions[:2]])
    over = np.abs(points[:, :2] - [0.55, 0.1]).max(axis=1) < 0.03
    assert (points[over, 2] - 0.02 > height + 0.002).all()


@pytest.mark.parametrize("seed", range(4))
def test_any_towers_are_rebuilt_as_any_others_in_at_most_two_moves_a_block(seed):
    random, names = np.random.default_rng(seed), [f"b{k}" for k in range(12)]
    before, after = (np.split(random.permutation(names), [random.integers(2, 6), random.integers(7, 11)]) for _ in "12")
    things = [
        block(b, 0.45, 0.25 * (k - 1), 0.04 * level) for k, tower in enumerate(before) for level, b in enumerate(tower)
    ]
    under, wanted = (
        {b: [*tower[:k], "table"][k - 1] for tower in each for k, b in enumerate(tower)} for each in (before, after)
    )
    goal = " and ".join(f"on({name}, {support})" for name, support in wanted.items())
    steps = make_plan(goal, World(scene(*things)), SKILLS, PANDA, seed).steps
    for pick, place in zip(steps[::2], steps[1::2], strict=True):
        name, support = place.arguments
        assert pick.arguments == (name, under.pop(name))
        assert not ({name, support} - {"table"}) & set(under.values())
        under[name] = support
    assert (under, len(steps) <= 4 * len(names)) == (wanted, True)


def test_the_tool_stays_in_the_workspace():
    arm, wall = arm_with(PANDA, Tool()), block("wall", 0.7, 0, size=(0.5, 0.03, 0.4), fixed=True)
    box = np.array([[0.25, -0.4, 0], [0.65, 0.4, 0.53]])
    plan = make_plan("on(a, x)", World(scene(A, X, wall)), SKILLS, PANDA, workspace=box)
    points = np.vstack([arm.tool_in_world(finely(m)[0]).position for step in plan.steps for m in step.motions])
    assert ((box[0] < points) & (points < box[1])).all()
    with pytest.raises(NoPlan, match="working at far would take the tool out of the arm's workspace"):
        make_plan("on(a, far)", World(scene(A, mark("far", 0.3, 0.45))), SKILLS, PANDA, workspace=box)


def test_a_plan_reports_its_steps_and_can_be_cancelled_at_any():
    heard = []

    def listen(text):
        heard.extend(filter(None, [text]))
        if len(heard) == 2:
            raise Interrupted("enough")

    with pytest.raises(Interrupted):
        make_plan("on(a, x)", World(scene(A, X, block("lid", 0.55, -0.25, 0.04))), SKILLS, PANDA, progress=listen)
    assert heard == ["planned 1/4: pick(lid, a)", "planned 2/4: place(lid, table)"]
