"""The picture: one seed's chains, tree and initiation sets, and the curves of all seeds."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from numpy.lib.stride_tricks import sliding_window_view

from examples.pinball.experiment import LEARNERS, Trial, interval, returns_of
from examples.pinball.layout import Layout

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b52ab", "#8c8c1a", "#8c564b")
_INK = "0.2"


def draw(figure: Figure, layout: Layout, trials: Sequence[Trial]) -> None:
    rows = figure.add_gridspec(2, height_ratios=(5, 4))
    above, below = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
    left, middle, right = above.subplots(1, 3)
    _chains(_maze(left, layout, "Two demonstrations, cut into chains"), trials[0])
    _tree(_maze(middle, layout, "Merged into a tree of skills"), trials[0], layout)
    _sets(_maze(right, layout, "Initiation sets (dashed: after practice)"), trials[0])
    _curves(below.subplots(), trials)


def _colour(node: int) -> str:
    return _COLOURS[node % len(_COLOURS)]


def _maze(axes: Axes, layout: Layout, title: str) -> Axes:
    for polygon in layout.polygons:
        axes.fill(*polygon.T, color="0.84", linewidth=0)
    axes.add_patch(Circle(tuple(layout.target), layout.target_radius, color="#c1272d", zorder=4))
    axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", title=title)
    axes.set_axis_off()
    return axes


def _chains(axes: Axes, trial: Trial) -> None:
    for shown, chain, colour in zip(trial.shown, trial.tree.chains, (_INK, _COLOURS[0]), strict=True):
        places = shown.states[:, :2]
        axes.plot(*places.T, color=colour, marker="o", markevery=[0], markersize=8)
        axes.plot(*places[[int(link.start) for link in chain.links[1:]]].T, "o", color=colour, markerfacecolor="white")


def _tree(axes: Axes, trial: Trial, layout: Layout) -> None:
    """Each skill's uses in its colour, its number at the middle of them, and an arrow to what follows it."""
    middles = []
    for node in range(len(trial.tree.nodes)):
        uses = [trial.shown[k].states[int(link.start) : int(link.end) + 1, :2] for k, link in trial.tree.uses(node)]
        for places in uses:
            axes.plot(*places.T, color=_colour(node), linewidth=2.5)
        middles.append(tuple(np.mean([places[len(places) // 2] for places in uses], axis=0)))
        disc = {"boxstyle": "circle", "color": _colour(node)}
        axes.annotate(str(node + 1), middles[-1], color="white", weight="bold", ha="center", va="center", bbox=disc)
    arrow = {"arrowstyle": "-|>", "color": _INK, "shrinkA": 9, "shrinkB": 9}
    for middle, option in zip(middles, trial.skills.options, strict=True):
        for goal in [middles[k] for k in option.successors] or [tuple(layout.target)]:
            axes.annotate("", goal, middle, arrowprops=arrow)


def _sets(axes: Axes, trial: Trial) -> None:
    x, y = np.indices((200, 200)) / 199
    states = np.column_stack([x.ravel(), y.ravel(), np.zeros((x.size, 2))])
    for node, options in enumerate(zip(trial.skills.options, trial.practised.options, strict=True)):
        shown, practised = (option.initiation.log_odds(states).reshape(x.shape) for option in options)
        axes.contourf(x, y, shown, [0, np.inf], colors=[_colour(node)], alpha=0.3)
        axes.contour(x, y, practised, [0], colors=[_colour(node)], linestyles="dashed", linewidths=1)
        axes.plot(*options[0].initiation.shown[:, :2].T, ".", color=_colour(node), markersize=2)


def _curves(axes: Axes, trials: Sequence[Trial]) -> None:
    for learner, colour in zip(LEARNERS, (_COLOURS[2], _COLOURS[0], _COLOURS[1]), strict=True):
        # Episodes alternate between the two starts, which would make the curves zigzag.
        pairs = sliding_window_view(returns_of(trials, learner), 2, axis=1).mean(axis=2)
        mean, half = interval(pairs)
        episodes = np.arange(len(mean)) + 1.5
        axes.plot(episodes, mean, color=colour, label=learner)
        axes.fill_between(episodes, mean - half, mean + half, color=colour, alpha=0.15, linewidth=0)
    axes.set(xlabel="episode", ylabel="return", title=f"Learning curves: mean and 95% interval of {len(trials)} seeds")
    axes.margins(x=0)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=len(LEARNERS), frameon=False)
