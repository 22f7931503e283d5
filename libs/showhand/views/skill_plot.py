"""A picture of a skill's motion, and of how much its repeats differed."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.counts import counted
from showhand.model.primitive import Primitive
from showhand.model.rollout import Rollout
from showhand.model.skill import Grip, Skill
from showhand.views.pictures import picture
from showhand.views.words import signature

_COLORS = ("#d55e00", "#009e73", "#0072b2")
_GRIPS = {Grip.CLOSE: "closes", Grip.OPEN: "opens"}


def plot_skill(skill: Skill, roll_out: Callable[[Primitive, Array], Rollout], path: str | Path) -> None:
    """The tool's position and turning in the skill's key frame, each with a band of two standard deviations."""
    ends = np.cumsum([phase.primitive.duration for phase in skill.phases])
    spans = zip(skill.phases, [0, *ends], ends, strict=False)
    parts = [roll_out(phase.primitive, np.linspace(begins, end, 200)) for phase, begins, end in spans]
    times, centimetres = np.concatenate([x.times for x in parts]), 100 * np.vstack([x.positions for x in parts])
    quats = quaternions.continuous(np.vstack([x.quats_xyzw for x in parts if x.quats_xyzw is not None]))
    degrees = np.degrees(quaternions.to_rotvec(quaternions.multiply(quats, quaternions.inverse(quats[0]))))
    bands = 2 * np.sqrt(np.vstack([np.zeros((len(x.times), 6)) if x.variances is None else x.variances for x in parts]))
    used, shown = len(skill.phases[0].primitive.averaged), counted(len(skill.sources), "repeat")
    basis = f"the mean of {used} of {shown}, with two standard deviations" if used > 1 else f"one of {shown}"
    with picture(path, (11, 6)) as figure:
        axes = figure.subplot_mosaic([["position", "side"], ["turn", "top"]], width_ratios=[2, 1])
        figure.suptitle(f"{signature(skill)}: {'shown once' if len(skill.sources) == 1 else basis}")
        _draw_bands(axes["position"], times, centimetres, 100 * bands[:, :3], "Position (cm)")
        _draw_bands(axes["turn"], times, degrees, np.degrees(bands[:, 3:]), "Turn from the start (degrees)")
        for phase, end in zip(skill.phases, ends, strict=True):
            if phase.then in _GRIPS:
                for name in ("position", "turn"):
                    axes[name].axvline(end, color="0.4", linestyle=":", label=f"gripper {_GRIPS[phase.then]}")
        axes["position"].legend(ncols=4, frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
        _draw_path(axes["side"], centimetres, 2, "From the side")
        _draw_path(axes["top"], centimetres, 1, "From above")


def _draw_bands(axes: Axes, times: Array, rows: Array, bands: Array, label: str) -> None:
    for name, color, values, band in zip("xyz", _COLORS, rows.T, bands.T, strict=True):
        axes.plot(times, values, color=color, label=name)
        axes.fill_between(times, values - band, values + band, color=color, alpha=0.2, linewidth=0)
    axes.set(xlabel="Seconds", ylabel=label, xlim=times[[0, -1]])


def _draw_path(axes: Axes, points: Array, up: int, title: str) -> None:
    axes.plot(points[:, 0], points[:, up], color="0.2")
    for at, marker, label in ((0, "o", "start"), (-1, "s", "end")):
        axes.plot(points[at, 0], points[at, up], marker, color="0.2", fillstyle="none", label=label)
    axes.set(xlabel="x (cm)", ylabel=f"{'xyz'[up]} (cm)", title=title, aspect="equal", adjustable="datalim")
    axes.legend(frameon=False)
