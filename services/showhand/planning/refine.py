"""Turns actions into checked, timed motions, and predicts the world after each."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.ndimage import gaussian_filter1d

from showhand.kinematics import timing
from showhand.kinematics.arm import Arm, OutOfReach
from showhand.kinematics.collision import Obstacles
from showhand.kinematics.transit import find_path
from showhand.model.arrays import Array
from showhand.model.errors import NoPlan
from showhand.model.facts import LEVEL
from showhand.model.plan import Motion, Step
from showhand.model.pose import Pose
from showhand.model.scene import GRIPPER_OPENING, TABLE, Shape, ToolKind
from showhand.model.skill import Grip
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.planning import scooping
from showhand.planning.actions import Action
from showhand.planning.anchors import THINNEST
from showhand.planning.misfit import Misfit, Stage
from showhand.planning.tool_paths import Stroke, Way, key_frames, laid_out, variants
from showhand.predicates import Tracker, geometry, state_of

_WORKING_MARGIN, _TRAVEL_MARGIN = 0.002, 0.015
_ROUTE_SEARCHES = 4


class Refiner:
    """Refines the actions of one plan, in order, from `world`."""

    def __init__(self, arm: Arm, world: World, moving: Collection[str], seed: int) -> None:
        self.world, self._arm, self._seed = world, arm, seed
        self._obstacles = cache(partial(Obstacles, arm, world.scene, moving=moving))
        self._close, self._wide = self._obstacles(_WORKING_MARGIN), self._obstacles(_TRAVEL_MARGIN)
        # Both stay valid until an object moves.
        self._works: dict[Action, list[Motion]] = {}
        self._routes: dict[tuple[bytes, bytes, bool], Motion] = {}

    def refine(self, action: Action) -> Step:
        before, opening = self.world, []
        assert before.joints is not None
        if action.skill.does(Grip.CLOSE) and before.finger_gap < GRIPPER_OPENING - 0.002:
            opening = [Motion(np.zeros(1), before.joints[None], Grip.OPEN)]
            before = replace(before, gripper=GRIPPER_OPENING)
        if action.skill.does(Grip.OPEN) and action.anchor != TABLE:
            place = before.scene[action.anchor]
            if place.shape is Shape.SPOT and not geometry.has_footing(place.top_in_world, before.scene):
                raise NoPlan(f"there is no surface at {place.name} to set anything on")
        route, work, self.world = self._first_fit(action, before)
        self._works[action] = work
        if before.held or self.world.held:
            self._works, self._routes = {}, {}
        skill, motions = action.skill, (*opening, route, *work)
        constraints = skill.operator.constraints
        return Step(skill.id, skill.name, action.arguments, action.effects, motions, skill.version, constraints)

    def _first_fit(self, action: Action, before: World) -> tuple[Motion, list[Motion], World]:
        misfits: list[Misfit] = []
        if work := self._works.get(action):
            try:
                after = self._rehearse(action, work, before)[-1]
                return self._route(action, before, work[0].joints[0]), work, after
            except Misfit as misfit:
                misfits.append(misfit)
        random, shortfalls = np.random.default_rng(self._seed), []
        keys = key_frames(action.skill, action.anchor, before, self._arm.profile.base_in_world, random)
        ways = (
            Way(laid_out(action.skill, v, key, before), _WORKING_MARGIN) for key in keys for v in variants(action.skill)
        )
        for way in scooping.ways(action, before, self._arm) if self._arm.tool.kind is ToolKind.SCOOP else ways:
            try:
                work = self._joint_motions(way.strokes)
                worlds = self._rehearse(action, work, before)
                self._require_clear(action, work, worlds, way.margin)
                return self._route(action, before, work[0].joints[0]), work, worlds[-1]
            except OutOfReach as failure:
                shortfalls.append(failure.short_by)
            except Misfit as misfit:
                misfits.append(misfit)
                if sum(each.stage == 3 for each in misfits) >= _ROUTE_SEARCHES:
                    raise
        if misfits:
            raise max(misfits, key=lambda misfit: misfit.stage)
        if shortfalls:
            raise NoPlan(f"{action.anchor} is {OutOfReach(min(shortfalls))}")
        raise NoPlan("there is no free place on the table")

    def _joint_motions(self, strokes: Sequence[Stroke]) -> list[Motion]:
        motions, at = [], self._arm.solve(strokes[0].poses[0])
        for stroke in strokes:
            joints = self._arm.follow(stroke.poses, at)
            motions.append(replace(timing.eased(stroke.times, _smoothed(joints), self._arm.profile), then=stroke.then))
            at = joints[-1]
        return motions

    def _rehearse(self, action: Action, work: Sequence[Motion], before: World) -> list[World]:
        """The world at the start of each motion and after the last, as the tracker would see it."""
        if self._arm.tool.kind is ToolKind.SCOOP:
            return scooping.rehearse(action, work, before, self._arm)
        tracker, worlds = Tracker(before), [before]
        for motion in work:
            tool = self._arm.tool_in_world(motion.joints)
            gaps = np.full(len(motion.times), tracker.world.finger_gap)
            if motion.then is not Grip.KEEP:
                gaps[-1] = self._gap_after(motion.then, action, tracker.world, tool[-1])
            names = self._arm.joint_names
            tracker.update(Trajectory(motion.times, tool.position, tool.quat_xyzw, gaps, motion.joints, names))
            worlds.append(tracker.world)
        action.require_effects(state_of(before), state_of(tracker.world))
        return worlds

    def _gap_after(self, grip: Grip, action: Action, world: World, tool: Pose) -> float:
        if grip is Grip.OPEN:
            return GRIPPER_OPENING
        width = geometry.width_between_fingers(world.scene[action.anchor], tool)
        if width > GRIPPER_OPENING - 3 * _WORKING_MARGIN:
            raise Misfit(Stage.EFFECT, f"{action.anchor} is {100 * width:.1f} cm wide, too wide for the gripper")
        if (height := world.scene[action.anchor].height) < THINNEST:
            raise Misfit(Stage.EFFECT, f"{action.anchor} is {1000 * height:.1f} mm high, too thin for the fingers")
        return width

    def _require_clear(self, action: Action, work: Sequence[Motion], worlds: Sequence[World], margin: float) -> None:
        for motion, world in zip(work, worlds, strict=False):
            self._obstacles(margin).arrange(world)
            if not self._obstacles(margin).clear(motion.joints):
                raise Misfit(Stage.ROOM, f"there is no room to work at {action.anchor} without touching something")

    def _route(self, action: Action, world: World, goal: Array) -> Motion:
        assert world.joints is not None
        level = LEVEL in action.skill.operator.constraints
        if (key := (world.joints.tobytes(), goal.tobytes(), level)) not in self._routes:
            rule = None
            if level:
                within = geometry.tilt_allowed(world, self._arm.tool_in_world(world.joints))
                rule = partial(geometry.stays_level, world, within=within)
            for obstacles in (self._wide, self._close):
                obstacles.arrange(world)
                if (waypoints := find_path(obstacles, world.joints, goal, rule, self._seed)) is not None:
                    self._routes[key] = timing.through(waypoints, self._arm.profile)
                    break
            else:
                if not self._close.clear(world.joints[None]):
                    raise NoPlan("the arm touches something where it stands")
                raise Misfit(
                    Stage.ROUTE, f"there is no free way to {action.anchor}" + " that keeps the load level" * level
                )
        return self._routes[key]


def _smoothed(joints: Array) -> Array:
    """Without the kinks that tremor and joint limits leave, and with the same ends."""
    padded = np.pad(joints, ((12, 12), (0, 0)), mode="reflect", reflect_type="odd")
    smooth: Array = gaussian_filter1d(padded, 2.5, axis=0)[12:-12]
    return smooth
