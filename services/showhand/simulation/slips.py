"""An act as a careless person makes it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from showhand.kinematics import timing
from showhand.kinematics.arm import Arm
from showhand.model.errors import InvalidInput
from showhand.model.lesson import Gesture, Waypoint
from showhand.model.plan import Motion
from showhand.model.scene import ToolKind
from showhand.model.skill import Grip
from showhand.model.world import World
from showhand.predicates import geometry
from showhand.simulation.styles import Showing, Slip
from showhand.simulation.teacher import perform

_HOVER = Gesture((Waypoint(np.array([0, 0, 0.1])),))
_ABOVE_THE_SURFACE, _ABOVE_THE_TOP = 0.015, 0.035
"""Metres by which a dip and a grasp fall short."""
_PAUSE_SECONDS = (4, 8)
_FEWEST_KNOTS = 12
"""Of a motion that can be halted on its way."""


def acted_out(
    showing: Showing, gesture: Gesture, look: Callable[[], World], arm: Arm, random: np.random.Generator
) -> Iterator[list[Motion] | Slip]:
    """Motions, each to be made before the next is asked for, and between them any STRAY_MARK or BREAK."""
    target, slips = showing.act.target, showing.slips
    if Slip.FALSE_START in slips and (motions := _false_start(target, look(), arm, random)):
        yield motions
    if Slip.RETRY in slips:
        yield _failed_try(gesture, target, look(), arm, random)
    motions = perform(gesture, target, look(), arm, random, showing.count)
    for slip in (Slip.LONG_PAUSE, Slip.STRAY_MARK, Slip.BREAK):
        if slip in slips:
            done, motions = _halted(motions, arm, random)
            if slip is Slip.LONG_PAUSE:
                yield [*done, Motion(np.array([0, random.uniform(*_PAUSE_SECONDS)]), done[-1].joints[[-1, -1]])]
            else:
                yield from (done, slip)
    yield motions


def _false_start(target: str, world: World, arm: Arm, random: np.random.Generator) -> list[Motion]:
    """To above another object, if there is a way to any."""
    for name in random.permutation([name for name in world.scene.names if name not in (target, world.held)]):
        with suppress(InvalidInput):
            return perform(_HOVER, str(name), world, arm, random)
    return []


def _failed_try(gesture: Gesture, target: str, world: World, arm: Arm, random: np.random.Generator) -> list[Motion]:
    """A dip that stays above the surface, a grasp that closes on air, or one that lets go at once."""
    if arm.tool.kind is ToolKind.SCOOP:
        thing = world.scene[target]
        surface = geometry.surface_height(thing, arm.tool) - thing.top_in_world[2]
        return perform(_no_lower(gesture, surface + _ABOVE_THE_SURFACE), target, world, arm, random)
    on_air = random.random() < 0.5
    motions = perform(_no_lower(gesture, _ABOVE_THE_TOP) if on_air else gesture, target, world, arm, random)
    closing = next(k for k, motion in enumerate(motions) if motion.then is Grip.CLOSE)
    motions.insert(closing + 1, Motion(np.zeros(1), motions[closing].joints[-1:], Grip.OPEN))
    return motions


def _no_lower(gesture: Gesture, height: float) -> Gesture:
    floor = [-np.inf, -np.inf, height]
    return Gesture(tuple(replace(each, offset=np.maximum(each.offset, floor)) for each in gesture.waypoints))


def _halted(motions: list[Motion], arm: Arm, random: np.random.Generator) -> tuple[list[Motion], list[Motion]]:
    """The motions up to a halt on the way through one of them, and those from there on."""
    if not (long_enough := [k for k, motion in enumerate(motions) if len(motion.times) >= _FEWEST_KNOTS]):
        return motions, [Motion(np.zeros(1), motions[-1].joints[-1:])]
    whole = motions[k := int(random.choice(long_enough))]
    knot = int(random.uniform(0.3, 0.7) * len(whole.times))
    first, rest = (
        timing.eased(whole.times[s], whole.joints[s], arm.profile) for s in (np.s_[: knot + 1], np.s_[knot:])
    )
    return [*motions[:k], first], [replace(rest, then=whole.then), *motions[k + 1 :]]
