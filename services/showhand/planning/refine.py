"""Turns one action into checked, timed motions, and predicts the world after them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from showhand.kinematics import timing
from showhand.kinematics.arm import Arm, OutOfReach
from showhand.kinematics.collision import ITSELF, Obstacles
from showhand.kinematics.transit import find_path
from showhand.model.arrays import Array, spans_of
from showhand.model.errors import NoPlan
from showhand.model.facts import LEVEL
from showhand.model.plan import Motion, Step
from showhand.model.pose import Pose
from showhand.model.scene import GRIPPER_OPENING, TABLE, ToolKind
from showhand.model.skill import Grip
from showhand.model.world import World
from showhand.planning import as_taught, gripping, scooping
from showhand.planning.actions import Action
from showhand.planning.misfit import Misfit, Stage
from showhand.planning.tool_paths import WORKING_MARGIN, Stroke, Way
from showhand.predicates import geometry, state_of

_ALOFT, _ALOFT_MARGIN = 0.012, 0.004
_TRAVEL_MARGINS = (0.04, 0.015, _ALOFT_MARGIN, WORKING_MARGIN)
"""The widest allows for a tall object whose height is described wrongly."""
_INSIDE_WORKSPACE = 0.004
_ROUTE_SEARCHES, _REACHED_AGAIN = 8, 6
_FINGER_STEP = 0.02
"""Each finger moves by half of this, which is less than its thickness."""


@dataclass(frozen=True, eq=False)
class Refined:
    step: Step
    after: World


class Stuck(NoPlan):
    """No way of doing an action fits."""

    def __init__(self, misfits: Sequence[Misfit]) -> None:
        furthest = max(misfits, key=lambda misfit: (misfit.stage, bool(misfit.blockers), -len(misfit.blockers)))
        super().__init__(str(furthest))
        self.stage = furthest.stage
        self.blocked_ways = {misfit.blockers for misfit in misfits if misfit.blockers}


class Refiner:
    def __init__(self, arm: Arm, start: World, seed: int, workspace: Array | None) -> None:
        self._arm, self._scene, self._seed, self._workspace = arm, start.scene, seed, workspace
        self._moving, self._scooping = {start.held} - {""}, arm.tool.kind is ToolKind.SCOOP
        self._obstacles: dict[float, Obstacles] = {}
        self._barred: set[Pose | None] = set()
        """Keys at which the fingers have no room, however they get there."""
        # A scoop moves no object, so what was found for it once stays free.
        self._works: dict[Action, list[Motion]] = {}
        self._routes: dict[tuple[bytes, bytes, bool], Motion] = {}

    def expect(self, moving: Collection[str]) -> None:
        """Says which objects the actions to come will move."""
        if not self._moving.issuperset(moving):
            self._moving, self._obstacles = self._moving.union(moving), {}

    def options(self, action: Action, before: World, count: int = 1) -> Iterator[Refined]:
        """A step for each grasp or placement that fits, the best first. Raises Stuck if there is none.

        `count` says how many things the plan will still put on this action's place, this one included.
        """
        assert before.joints is not None
        opening, misfits, given = [], list[Misfit](), set()
        if action.skill.does(Grip.CLOSE) and not before.held and before.finger_gap < GRIPPER_OPENING - 0.002:
            opening = [Motion(np.zeros(1), before.joints[None], Grip.OPEN)]
            before = replace(before, gripper=GRIPPER_OPENING)
        beyond: list[tuple[Way, OutOfReach]] = []
        try:
            ways = ((way, None) for way in self._ways(action, before, count))
            for way, posture in chain(ways, self._other_postures(beyond)):
                if way and (way.choice in given or way.key in self._barred):
                    continue
                try:
                    work, after = self._work(action, way, posture, before)
                    route = self._route(action, before, work[0].joints[0])
                except OutOfReach as failure:
                    beyond += [(way, failure)] if way else []
                except Misfit as misfit:
                    misfits.append(misfit)
                    if sum(each.stage is Stage.ROUTE for each in misfits) >= _ROUTE_SEARCHES:
                        break
                else:
                    if self._scooping:
                        self._works[action] = work
                    given.add(way and way.choice)
                    yield Refined(action.as_step((*opening, route, *work)), after)
        except Misfit as misfit:
            misfits.append(misfit)
        if beyond:
            nearest = min((failure for _, failure in beyond), key=lambda failure: failure.short_by)
            misfits.append(Misfit(Stage.REACH, f"{action.anchor} is {nearest}"))
        if not given:
            raise Stuck(misfits)

    def _other_postures(self, beyond: Sequence[tuple[Way, OutOfReach]]) -> Iterator[tuple[Way, Array]]:
        """The ways that came nearest to being reached, each begun with another elbow or wrist."""
        for way, _ in sorted(beyond, key=lambda each: each[1].short_by)[:_REACHED_AGAIN]:
            with suppress(OutOfReach):
                yield from ((way, posture) for posture in self._arm.postures(way.strokes[0].poses[0]))

    def _ways(self, action: Action, world: World, count: int) -> Iterator[Way | None]:
        """None stands for the motion that did the same action earlier in the plan."""
        if action in self._works:
            yield None
        if action.skill.beside:
            yield from as_taught.ways(action, world)
        elif self._scooping:
            yield from scooping.ways(action, world, self._arm)
        else:
            yield from gripping.ways(action, world, self._arm, np.random.default_rng(self._seed), count)

    def _work(
        self, action: Action, way: Way | None, posture: Array | None, before: World
    ) -> tuple[list[Motion], World]:
        """The skill's own motions, and the world after them."""
        rehearse = scooping.rehearse if self._scooping else gripping.rehearse
        if way is None:
            return self._works[action], rehearse(action, self._works[action], before, self._arm)[-1]
        if not all(self._inside(stroke.poses) for stroke in way.strokes):
            raise Misfit(Stage.EFFECT, f"working at {action.anchor} would take the tool out of the arm's workspace")
        work = self._joint_motions(way.strokes, posture)
        if not all(map(self._within_limits, work)):
            raise OutOfReach(0.0)
        worlds = rehearse(action, work, before, self._arm)
        touched: set[str] = set()
        for joints, world in _sweeps(work, worlds):
            if not (obstacles := self._arranged(world, way.margin)).clear(joints):
                touched |= obstacles.touched(joints) or {ITSELF}
                if way.key and (at_key := obstacles.touched(work[0].joints[-1:])):
                    self._barred.add(way.key)
                    raise _crowded(action, at_key, before)
        for motion, world in zip(work, worlds, strict=False):
            if world.held and not action.skill.beside:
                touched |= self._skimmed(motion, world)
        if touched:
            raise _crowded(action, touched, before)
        return work, worlds[-1]

    def _skimmed(self, motion: Motion, world: World) -> set[str]:
        """A narrow margin lets what is held rest on things, so once it is lifted it must keep a wider one."""
        heights = self._arm.tool_in_world(motion.joints).position[:, 2]
        obstacles, spans = self._arranged(world, _ALOFT_MARGIN), spans_of(heights > heights.min() + _ALOFT)
        return {name for first, last in spans for name in obstacles.touched(motion.joints[first:last])}

    def _joint_motions(self, strokes: Sequence[Stroke], posture: Array | None) -> list[Motion]:
        paths, at = [], self._arm.solve(strokes[0].poses[0]) if posture is None else posture
        for stroke in strokes:
            paths.append(self._arm.follow(stroke.poses, at))
            at = paths[-1][-1]
        return [
            replace(timing.eased(stroke.times, _smoothed(joints), self._arm.profile), then=stroke.then)
            for stroke, joints in zip(strokes, paths, strict=True)
        ]

    def _route(self, action: Action, world: World, goal: Array) -> Motion:
        assert world.joints is not None
        level, rule = LEVEL in action.skill.operator.constraints, None
        if route := self._routes.get(key := (world.joints.tobytes(), goal.tobytes(), level)):
            return route
        here = self._arm.tool_in_world(world.joints)
        if level:
            rule = partial(geometry.stays_level, world, within=geometry.tilt_allowed(world, here))
        inside = None if self._workspace is None else partial(self._inside, or_at=here.position)
        for margin in _TRAVEL_MARGINS:
            obstacles = self._arranged(world, margin)
            if (waypoints := find_path(obstacles, world.joints, goal, rule, self._seed, inside)) is not None:
                if not self._within_limits(route := timing.through(waypoints, self._arm.profile)):
                    continue
                if self._scooping:
                    self._routes[key] = route
                return route
        if touched := obstacles.touched(world.joints[None]):
            raise Misfit(Stage.ROUTE, f"the arm touches {_listed(touched)} where it stands")
        raise Misfit(Stage.ROUTE, f"there is no free way to {action.anchor}" + " that keeps the load level" * level)

    def _arranged(self, world: World, margin: float) -> Obstacles:
        if margin not in self._obstacles:
            self._obstacles[margin] = Obstacles(self._arm, self._scene, margin, sorted(self._moving))
        self._obstacles[margin].arrange(world)
        return self._obstacles[margin]

    def _within_limits(self, motion: Motion) -> bool:
        """Between its samples too. An arm that starts beyond a limit may get no further beyond."""
        least, greatest = timing.extremes(timing.spline_of(motion))
        lower, upper, start = self._arm.profile.lower, self._arm.profile.upper, motion.joints[0]
        return bool(
            ((least >= np.minimum(lower, start) - 1e-13) & (greatest <= np.maximum(upper, start) + 1e-13)).all()
        )

    def _inside(self, tool_in_world: Pose, or_at: Array | None = None) -> bool:
        """A tool that starts outside the workspace may get no further out."""
        if self._workspace is None:
            return True
        low, high = self._workspace[0] + _INSIDE_WORKSPACE, self._workspace[1] - _INSIDE_WORKSPACE
        if or_at is not None:
            low, high = np.minimum(low, or_at - 1e-9), np.maximum(high, or_at + 1e-9)
        return bool(((low <= tool_in_world.position) & (tool_in_world.position <= high)).all())


def _sweeps(work: Sequence[Motion], worlds: Sequence[World]) -> Iterator[tuple[Array, World]]:
    """Each motion in its world, and its last posture with the fingers at each gap that they pass through."""
    for motion, (before, after) in zip(work, pairwise(worlds), strict=True):
        yield motion.joints, before
        if motion.then is not Grip.KEEP:
            holding = before if before.held else after
            for gap in np.arange(holding.finger_gap + _FINGER_STEP, GRIPPER_OPENING, _FINGER_STEP):
                yield motion.joints[-1:], replace(holding, gripper=float(gap))


def _crowded(action: Action, touched: set[str], world: World) -> Misfit:
    own = {*action.arguments, TABLE, ITSELF}
    movable = not touched & own and all(world.scene[name].movable for name in touched)
    reason = f"there is no room to work at {action.anchor} without touching {_listed(touched)}"
    if (
        action.sets_down
        and movable
        and touched <= {f.arguments[0] for f in state_of(world).loads.get(action.anchor, ())}
    ):
        reason = f"there is no room left at {action.anchor} for {action.sets_down}"
    return Misfit(Stage.ROOM, reason, touched if movable else ())


def _listed(names: Collection[str]) -> str:
    return " and ".join("the table" if name == TABLE else name for name in sorted(names)[:4])


def _smoothed(joints: Array) -> Array:
    """Without the kinks that tremor and joint limits leave, and with the same ends."""
    padded = np.pad(joints, ((12, 12), (0, 0)), mode="reflect", reflect_type="odd")
    smooth: Array = gaussian_filter1d(padded, 2.5, axis=0)[12:-12]
    return smooth
