"""A simulated person's hand: tremor, hesitation, uneven speed, and never the same path twice.

The hand's state is (reach, bearing, height, heading, pitch, roll), so that travel curves around the arm's base.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from showhand.kinematics import timing
from showhand.kinematics.arm import Arm, OutOfReach
from showhand.kinematics.collision import Obstacles
from showhand.kinematics.transit import find_path
from showhand.model import quaternions
from showhand.model.arrays import Array, minimum_jerk
from showhand.model.errors import InvalidInput
from showhand.model.lesson import Gesture, Waypoint
from showhand.model.plan import Motion
from showhand.model.pose import Pose
from showhand.model.scene import TABLE, SceneObject, spot
from showhand.model.skill import Grip
from showhand.model.world import World
from showhand.planning import placements
from showhand.planning.anchors import FINGERTIP_ROOM, bearing, equivalent_yaws
from showhand.predicates import geometry

_DETOUR = 8
_TRIES = [(turn, lift) for lifts in (range(4), range(4, _DETOUR), [_DETOUR]) for turn in range(7) for lift in lifts]
"""Which of the ways to face an object is taken, and how much higher the hand travels. At last it takes any free way."""
_SPEED, _TURN_SPEED = 0.35, 1.4
_TREMOR = np.array([3e-4, 6e-4, 3e-4, 1.5e-3, 1.5e-3, 1.5e-3])


def perform(
    gesture: Gesture, target: str, world: World, arm: Arm, random: np.random.Generator, count: int = 1
) -> list[Motion]:
    """The arm's motions as a person makes a gesture at an object, the first of `count` times.

    People go higher where something is in their way, and come from the side where the wrist will not bend enough or
    the fingers would touch something.
    """
    assert world.joints is not None
    carried = [world.held] if world.held else []
    roomy, tight = (Obstacles(arm, world.scene, margin, carried) for margin in (0.005, 0.001))
    roomy.arrange(world)
    tight.arrange(world)
    others = tuple(thing for thing in world.scene.objects if thing.name not in (target, world.held))
    leaving = Obstacles(arm, replace(world.scene, objects=others), 0.001)
    thing, problems, clumsy = _target(target, world, arm, random), [], []
    for turn, lift in _TRIES:
        facing = bearing(thing.top_in_world, arm.profile.base_in_world) + random.normal(0, 0.1 + 0.03 * lift)
        yaws = equivalent_yaws(thing, facing)
        heading = yaws[turn % len(yaws)] + random.normal(0, 0.02)
        shifted = _shifted_to_room(thing, gesture, heading, world, arm, count)
        aims = [_aim(waypoint, shifted, heading, world, random) for waypoint in gesture.waypoints]
        try:
            if lift == _DETOUR:
                travel = _detour(world, roomy, aims[0], random)
            else:
                travel = _motion(arm, world.joints, aims[:1], random, arc=random.uniform(0.01, 0.06) + 0.04 * lift)
            if not roomy.clear(travel.joints):
                problems.append(f"has {' and '.join(sorted(roomy.touched(travel.joints)))} in the way")
                continue
            motions, first = [replace(travel, then=gesture.waypoints[0].then)], 1
            for k, waypoint in enumerate(gesture.waypoints[1:], 1):
                if waypoint.then is not Grip.KEEP or k == len(aims) - 1:
                    stretch = _motion(arm, motions[-1].joints[-1], aims[first : k + 1], random)
                    motions.append(replace(stretch, then=waypoint.then))
                    first = k + 1
        except OutOfReach as failure:
            problems.append(f"is {failure}")
        else:
            checks = (leaving if motions[0].then is not Grip.KEEP else tight, *[leaving] * len(motions))
            if all(check.clear(motion.joints) for check, motion in zip(checks, motions[1:], strict=False)):
                return motions
            clumsy.append(motions)
    if clumsy:
        return clumsy[0]
    raise InvalidInput(f"{target} {problems[0]}")


def _detour(world: World, obstacles: Obstacles, aim: Pose, random: np.random.Generator) -> Motion:
    """Straight there, if there is no free way."""
    assert world.joints is not None
    ends = np.array([world.joints, obstacles.arm.solve(aim)])
    within = geometry.tilt_allowed(world, obstacles.arm.tool_in_world(world.joints))
    level = partial(geometry.stays_level, world, within=within) if world.held or world.load else None
    path = find_path(obstacles, ends[0], ends[1], level, int(random.integers(2**31)))
    return timing.through(ends if path is None else path, obstacles.arm.profile)


def _target(name: str, world: World, arm: Arm, random: np.random.Generator) -> SceneObject:
    if name != TABLE:
        return world.scene[name]
    if not world.held:
        raise InvalidInput("the gripper holds nothing to put on the table")
    if (point := next(placements.on_table(world.scene[world.held], world.scene, arm.profile, random), None)) is None:
        raise InvalidInput("there is no free place on the table")
    return spot("a free place", point)


def _shifted_to_room(
    place: SceneObject, gesture: Gesture, heading: float, world: World, arm: Arm, count: int
) -> SceneObject:
    """What is put down goes beside whatever stands there, and leaves room for what is to come."""
    release = next((waypoint for waypoint in gesture.waypoints if waypoint.then is Grip.OPEN), None)
    if not (release and world.held and placements.is_roomy(place, world.scene[world.held])):
        return place
    if count == 1 and not placements.neighbours(place, world):
        return place
    aimed = Pose.upright(Pose.upright(place.top_in_world, heading).apply(release.offset), heading)
    free = next(placements.on_place(place, world, arm.profile, aimed, count), aimed.position)
    return place.at(Pose.upright(free - aimed.position) @ place.pose_in_world)


def _aim(waypoint: Waypoint, thing: SceneObject, heading: float, world: World, random: np.random.Generator) -> Pose:
    """The tool's pose at a waypoint, missed a little; less so where the fingers close or open."""
    care = 1.0 if waypoint.then is Grip.KEEP else 0.3
    point = Pose.upright(thing.top_in_world, heading).apply(
        waypoint.offset + care * random.normal(0, [2e-3, 2e-3, 1e-3])
    )
    if waypoint.then is Grip.CLOSE:  # nobody drives the fingertips into what a low object stands on
        point[2] = max(point[2], thing.above_bottom(FINGERTIP_ROOM)[2])
    quat = _orientation(np.array([heading, waypoint.pitch, 0]) + care * random.normal(0, 0.015, 3))
    return Pose(point - (quaternions.rotate(quat, world.held_in_tool.position) if world.held else 0), quat)


def _motion(arm: Arm, start: Array, aims: Sequence[Pose], random: np.random.Generator, arc: float = 0.0) -> Motion:
    """Overlapping minimum-jerk strokes. An `arc` makes it travel: bowed upward, off the straight line, and halting."""
    states = np.array([_hand_state(pose) for pose in (arm.tool_in_world(start), *aims)])
    states[:, 1] = np.unwrap(states[:, 1], discont=5.2)  # it goes round the front, unless both ends are behind
    states[:, 3] = states[:, 1] + quaternions.wrapped(states[:, 3] - states[:, 1])
    strokes = list(np.diff(states, axis=0))
    if arc and random.random() < 0.25:
        share = random.uniform(0.3, 0.7)
        strokes = [share * strokes[0], (1 - share) * strokes[0]]
    begins, lengths, clock = [], [], random.uniform(0, 0.3)
    for stroke in strokes:
        metres = np.linalg.norm(stroke[:3] * [1, states[0, 0], 1])
        lengths.append((0.55 + metres / _SPEED + np.linalg.norm(stroke[4:]) / _TURN_SPEED) * random.lognormal(0, 0.15))
        begins.append(clock)
        clock += (
            lengths[-1] + random.uniform(0.1, 0.6) if random.random() < 0.25 else lengths[-1] * random.uniform(0.9, 1)
        )
    end = begins[-1] + lengths[-1]
    times = np.linspace(0, end, int(end / timing.KNOT_SECONDS) + 2)
    skews = random.uniform(0.85, 1.2, len(strokes))
    progress = minimum_jerk(np.clip((times[:, None] - begins) / lengths, 0, 1) ** skews)
    path = states[0] + progress @ np.array(strokes)
    if arc:
        whole = progress @ np.linalg.norm(strokes, axis=1) / np.linalg.norm(strokes, axis=1).sum()
        path += np.outer(
            4 * whole * (1 - whole), [random.normal(0, 0.02), 0, arc, *random.normal(0, [0.08, 0.03, 0.03])]
        )
    shaking = np.sin(2 * np.pi * (times[:, None, None] * random.uniform(2, 7, (6, 3)) + random.random((6, 3))))
    fade = minimum_jerk(np.minimum(np.minimum(times, end - times) / 0.3, 1))
    path += fade[:, None] * _TREMOR * shaking.mean(axis=2) * 2
    points = np.column_stack([path[:, 0] * np.cos(path[:, 1]), path[:, 0] * np.sin(path[:, 1]), path[:, 2]])
    joints = arm.follow(Pose(points, _orientation(path[:, 3:])), start)
    return timing.slowed(Motion(times, joints), arm.profile, share=0.9)


def _orientation(angles: Array) -> Array:
    """From heading, pitch and roll."""
    turn, pitch, roll = (quaternions.from_rotvec(angles[..., k, None] * np.eye(3)[2 - k]) for k in range(3))
    return quaternions.multiply(
        quaternions.multiply(turn, pitch), quaternions.multiply(roll, quaternions.POINTING_DOWN)
    )


def _hand_state(tool: Pose) -> Array:
    x, y, z = tool.position
    level = quaternions.multiply(tool.quat_xyzw, quaternions.inverse(quaternions.POINTING_DOWN))
    return np.array([np.hypot(x, y), np.arctan2(y, x), z, *quaternions.to_roll_pitch_yaw(level)[::-1]])
