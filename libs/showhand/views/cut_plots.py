"""Pictures of a recording's cuts, and of the graph that demonstrations merge into."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.counts import counted
from showhand.model.cuts import Cue, Cut
from showhand.model.demonstration import Demonstration
from showhand.model.skill_graph import SkillGraph
from showhand.model.trajectory import Trajectory
from showhand.views.pictures import picture
from showhand.views.words import node_name

_POINTS = 4000
_CUE_COLOURS = dict(
    zip(Cue, ("#000000", "#d55e00", "#cc79a7", "#e69f00", "#009e73", "#0072b2", "#56b4e9"), strict=True)
)
_CURVE_COLOURS = ("#333333", "#777777", "#aaaaaa")
_MOST_DRAWN = 40
"""Nodes, and chains."""


def draw_cuts(path: str | Path, demonstration: Demonstration, cuts: Sequence[Cut]) -> None:
    """The recording's channels, with a line at each cut that is fainter the less sure it is."""
    thinned = demonstration.trajectory[:: max(1, len(demonstration.trajectory) // _POINTS)]
    panels = _panels(thinned) or {"": (np.zeros((len(thinned), 0)), ())}
    with picture(path, (12, 1.2 + 1.7 * len(panels))) as figure:
        figure.suptitle(f"{demonstration.name}: {counted(len(cuts), 'cut')}", x=0.01, ha="left")
        rows = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        for axes, (title, (values, names)) in zip(rows, panels.items(), strict=True):
            axes.set_prop_cycle(color=_CURVE_COLOURS)
            axes.set_ylabel(title)
            axes.margins(x=0)
            if values.size:
                curves = axes.plot(thinned.times - thinned.times[0], values, linewidth=1)
                if names:
                    axes.legend(curves, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
            colours = [(_CUE_COLOURS[cut.cue], 1.6 * cut.confidence - 0.6) for cut in cuts]
            axes.vlines([cut.time for cut in cuts], 0, 1, colours, transform=axes.get_xaxis_transform(), linewidth=1.3)
        rows[-1].set_xlabel("seconds")
        if shown := [cue for cue in Cue if any(cut.cue is cue for cut in cuts)]:
            keys = [Line2D([], [], color=_CUE_COLOURS[cue], label=cue) for cue in shown]
            figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)


def _panels(trajectory: Trajectory) -> dict[str, tuple[Array, Sequence[str]]]:
    panels: dict[str, tuple[Array, Sequence[str]]] = {}
    if trajectory.positions is not None:
        panels["position (m)"] = trajectory.positions, tuple("xyz")
        if len(trajectory) > 1:
            speed = np.linalg.norm(np.gradient(trajectory.positions, trajectory.times, axis=0), axis=1)
            panels["speed (m/s)"] = speed, ()
    elif trajectory.joints is not None:
        panels["joints (rad)"] = trajectory.joints, ()
    if trajectory.quats_xyzw is not None:
        panels["turned (°)"] = (
            np.degrees(quaternions.angle_between(trajectory.quats_xyzw[0], trajectory.quats_xyzw)),
            (),
        )
    if trajectory.gripper is not None:
        panels["gripper"] = trajectory.gripper, ()
    if trajectory.wrench is not None:
        panels["force (N)"] = trajectory.wrench[:, :3], tuple("xyz")
    return panels


def draw_graph(path: str | Path, graph: SkillGraph, names: Sequence[str]) -> None:
    """Each demonstration as a run of numbered skills, over the graph of which follows which."""
    uses = [len(graph.uses(node)) for node in range(len(graph.nodes))]
    nodes = sorted(sorted(range(len(uses)), key=lambda node: -uses[node])[:_MOST_DRAWN])
    chains = graph.chains[:_MOST_DRAWN]
    heights = [0.8 + 0.32 * len(chains), max(4.5, 0.3 * len(nodes))]
    with picture(path, (12, sum(heights))) as figure:
        above, below = figure.subplots(2, height_ratios=heights)
        for row, chain in enumerate(chains):
            spans = [(link.start, link.end - link.start) for link in chain.links]
            colours = [_colour(link.node) for link in chain.links]
            above.broken_barh(spans, (row - 0.4, 0.8), facecolors=colours, edgecolor="white")
            for link in chain.links if len(chain.links) <= 60 else ():
                above.text((link.start + link.end) / 2, row, str(link.node), ha="center", va="center", fontsize=8)
        above.set_yticks(range(len(chains)), [name[:30] for name in names[: len(chains)]])
        above.set(xlabel="seconds", xlim=(0, None), ylim=(len(chains) - 0.5, -0.5))
        if (len(nodes), len(chains)) != (len(uses), len(graph.chains)):
            above.set_title(f"At most {_MOST_DRAWN} demonstrations, and as many of the most used skills", loc="left")
        _draw_ring(below, graph, nodes)


def _draw_ring(axes: Axes, graph: SkillGraph, nodes: Sequence[int]) -> None:
    angles = np.linspace(0, 2 * np.pi, len(nodes), endpoint=False)
    places = dict(zip(nodes, np.column_stack([np.sin(angles), np.cos(angles)]).tolist(), strict=True))
    edges = {pair: count for pair, count in graph.edges.items() if pair[0] != pair[1] and places.keys() >= set(pair)}
    for (a, b), count in edges.items():
        arrow = {"arrowstyle": "-|>", "shrinkA": 12, "shrinkB": 12, "connectionstyle": "arc3,rad=0.15"}
        axes.annotate(
            "", places[b], places[a], arrowprops=arrow | {"color": "#555", "lw": 3 * count / max(edges.values())}
        )
    for node, (x, y) in places.items():
        axes.scatter(x, y, 420, color=_colour(node), label=f"{node}  {node_name(graph.nodes[node])[:50]}", zorder=3)
        axes.text(x, y, str(node), ha="center", va="center", zorder=4)
    axes.set(aspect="equal", xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
    axes.axis("off")
    if nodes:
        axes.legend(loc="center left", bbox_to_anchor=(1.05, 0.5), frameon=False, markerscale=0.5)


def _colour(node: int) -> tuple[float, ...]:
    return tuple(colormaps["Set3"](node % 12))
