"""Finds a scene in which a teaching fails as taught, and checks it with the planner."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from showhand.kinematics.profiles import ArmProfile
from showhand.model.coaching import Failure
from showhand.model.errors import InvalidInput, NoPlan
from showhand.model.facts import Effects
from showhand.model.plan import Plan
from showhand.model.pose import Pose
from showhand.model.scene import Scene, SceneObject, Shape
from showhand.model.skill import Skill
from showhand.model.world import World
from showhand.planning.planner import make_plan
from showhand.predicates import geometry, state_of
from showhand.rpc.remote import STILL_WORKING
from showhand.skills.composites import touched
from showhand.skills.operators import lift
from showhand.skills.scores import kinds_shown_apart
from showhand.skills.setting import is_imagined
from showhand.skills.subtasks import SubTask

_SUB_TASKS, _MOVES = 4, 4
"""How many are tried, and how many moves of each object."""
_MOVED_AT_LEAST, _ROOM_AROUND = 0.15, 0.06
_IN_FRONT = 0.48
"""Metres from the arm at which a recording with no scene is staged."""
_LOWEST_STAND, _STAND_WIDTH = 0.04, 0.045


def find_failure(
    sub_tasks: Sequence[SubTask],
    as_taught: Sequence[Skill],
    repaired: Sequence[Skill],
    profile: ArmProfile,
    seed: int,
    progress: Callable[[str], object],
) -> Failure | None:
    """One of the objects that a sub-task touches is moved, and the goal is what that sub-task achieved."""

    def plan(goal: str, world: World, skills: Sequence[Skill]) -> Plan:
        progress(f"planning {goal}")
        return make_plan(goal, world, skills, profile, seed, lambda _: progress(STILL_WORKING))

    random = np.random.default_rng(seed)
    for sub_task in islice(_suspects(sub_tasks), _SUB_TASKS):
        before = sub_task.episodes[0].before
        taught = World(_staged(before.scene, profile), load=before.load)
        # The planner gives its reason for the first skill that would do, so that must be this sub-task's.
        own_first = sorted(as_taught, key=lambda skill: sub_task.source not in skill.sources)
        try:
            as_shown = plan(goal := _goal(sub_task.effects, taught), taught, own_first)
        except (NoPlan, InvalidInput):
            continue
        for name in touched(sub_task.episodes)[::-1]:
            for scene in islice(_with_moved(taught.scene, name, profile, random), _MOVES):
                try:
                    plan(goal, world := replace(taught, scene=scene), own_first)
                except NoPlan as reason:
                    with suppress(NoPlan):
                        shift = np.linalg.norm(scene[name].top_in_world - taught.scene[name].top_in_world)
                        difference = f"{name} is moved by {100 * shift:.0f} cm"
                        mended = plan(goal, world, repaired)
                        return Failure(sub_task.name, goal, scene, difference, str(reason), as_shown, mended)
    return None


def _suspects(sub_tasks: Sequence[SubTask]) -> Iterator[SubTask]:
    """Those of several changes, unless each was also shown apart: the planner would then get by without them."""
    apart = kinds_shown_apart(sub_tasks)
    for each in sub_tasks:
        stageable = each.is_valid and len(each.episodes) > 1 and not each.episodes[0].before.held
        if stageable and any(lift(episode).signature not in apart for episode in each.episodes):
            yield each


def _goal(effects: Effects, world: World) -> str:
    scoops = state_of(world).scoops
    gained = (replace(g, scoops=scoops(g.container, g.material) + g.scoops) for g in effects.gains if g.scoops > 0)
    return " and ".join(map(str, [*effects.adds, *gained]))


def _staged(scene: Scene, profile: ArmProfile) -> Scene:
    """An imagined scene is in the recording's own frame. It is put before the arm, with a stand for each place.

    The stands keep the heights that were shown, and leave room for a hand that sagged below its grasp.
    """
    if not is_imagined(scene):
        return scene
    points = np.array([thing.pose_in_world.position for thing in scene.objects])
    middle = profile.base_in_world.apply([max(_IN_FRONT, profile.nearest_reach), 0, 0]) - points.mean(axis=0)
    shift = Pose.upright([*middle[:2], _LOWEST_STAND - points[:, 2].min()])
    things = [thing.at(shift @ thing.pose_in_world) for thing in scene.objects]
    stands: list[SceneObject] = []
    for place in sorted((t for t in things if t.shape is Shape.SPOT), key=lambda place: place.top_in_world[2]):
        x, y, z = place.top_in_world
        size, foot = np.array([_STAND_WIDTH, _STAND_WIDTH, z]), Pose.upright([x, y, 0])
        if not any(_overlap(stand, place) for stand in stands):
            stands.append(SceneObject(f"stand {len(stands)}", "stand", Shape.CYLINDER, size, foot, fixed=True))
    return scene.updated(*things, *stands)


def _with_moved(scene: Scene, name: str, profile: ArmProfile, random: np.random.Generator) -> Iterator[Scene]:
    """With the object, and all that is piled with it, at free places as far from the arm as it was, nearest first."""
    thing, base = scene[name], profile.base_in_world
    pile = [other for other in scene.objects if _overlap(thing, other) or _overlap(other, thing)]
    others = [other for other in scene.objects if other not in pile]
    at, radius = thing.pose_in_world.position, max(other.radius for other in pile)
    reach = np.hypot(*base.inverse().apply(at)[:2]) + random.uniform(-0.05, 0.05, 200)
    turn = random.uniform(-1.5, 1.5, 200)
    points = base.apply(np.column_stack([reach * np.cos(turn), reach * np.sin(turn), 0 * turn]))
    for shift in sorted((points - at) * [1, 1, 0], key=lambda shift: float(np.linalg.norm(shift))):
        apart = (np.hypot(*(at + shift - other.pose_in_world.position)[:2]) - other.radius for other in others)
        if np.linalg.norm(shift) > max(_MOVED_AT_LEAST, 2 * radius) and min(apart, default=1) > radius + _ROOM_AROUND:
            yield scene.updated(*(other.at(Pose.upright(shift) @ other.pose_in_world) for other in pile))


def _overlap(thing: SceneObject, other: SceneObject) -> bool:
    return bool(geometry.beyond_outline(thing, other.pose_in_world.position) <= 0)
