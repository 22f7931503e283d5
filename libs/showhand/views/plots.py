"""A recording's curves and cuts, in the coordinates of a drawing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from showhand.model import quaternions
from showhand.model.demonstration import Demonstration
from showhand.model.skill import Skill

WIDTH = 1000
_POINTS = 600


@dataclass(frozen=True)
class Span:
    left: float
    right: float
    label: str
    skill_number: int


@dataclass(frozen=True)
class Plot:
    """Across is 0 to WIDTH; each curve is scaled to run from 0 (its highest) to 1."""

    name: str
    duration: float
    curves: dict[str, list[tuple[float, float]]]
    cuts: list[float]
    spans: list[Span]
    ticks: dict[int, float]


def plot_of(demonstration: Demonstration, cuts: Sequence[float], skills: Sequence[Skill]) -> Plot:
    recorded = demonstration.trajectory
    thinned, scale = recorded[:: max(1, len(recorded) // _POINTS)], WIDTH / recorded.duration
    path, across = thinned.tool_in_world, (thinned.times - thinned.times[0]) * scale
    signals = {
        "height": path.position[:, 2],
        "speed": np.linalg.norm(np.gradient(path.position, thinned.times, axis=0), axis=1),
        "tilt": quaternions.tilt(path.quat_xyzw),
    }
    if thinned.gripper is not None:
        signals["gripper"] = thinned.gripper
    curves = {
        name: list(zip(across.round(1).tolist(), ((y.max() - y) / (np.ptp(y) or 1)).round(3).tolist(), strict=True))
        for name, y in signals.items()
    }
    spans = [
        Span(source.start * scale, source.end * scale, skill.name, number)
        for number, skill in enumerate(skills)
        for source in skill.sources
        if source.demonstration_id == demonstration.id
    ]
    every = 5 * (1 + int(recorded.duration) // 100)
    ticks = {second: second * scale for second in range(0, int(recorded.duration), every)}
    return Plot(demonstration.name, recorded.duration, curves, [cut * scale for cut in cuts], spans, ticks)
