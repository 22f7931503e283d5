"""Learns options from two scripted demonstrations of a Pinball maze, and compares learning with and without them."""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path

# The examples are not installed with Showhand.
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

import numpy as np

from examples.pinball.drawing import draw
from examples.pinball.experiment import LEARNERS, SPAN, Trial, early_and_late, interval, trials_on
from examples.pinball.layout import read_layout
from showhand.model.errors import InvalidInput
from showhand.views.pictures import picture


def report(trials: list[Trial], span: int) -> None:
    for k, chain in enumerate(trials[0].tree.chains, 1):
        skills = " > ".join(str(link.node + 1) for link in chain.links)
        print(f"Demonstration {k} of the first seed: {chain.links[-1].end} steps, skills {skills}")
    solved, later = np.mean([(trial.solved, trial.solved_after_practice) for trial in trials], axis=0)
    print(f"The options alone solve {solved:.0%} of runs, and {later:.0%} after practice")
    print(f"{'Mean return, with its 95% interval':<38}{f'first {span} episodes':>20}{f'last {span} episodes':>20}")
    for learner in LEARNERS:
        ends = zip(*interval(early_and_late(trials, learner)), strict=True)
        print(f"{learner:<38}" + "".join(f"{mean:,.0f} +- {half:,.0f}".rjust(20) for mean, half in ends))


parser = argparse.ArgumentParser(prog="python clients/examples/pinball", description=__doc__)
parser.add_argument("layout", type=Path, help="a .cfg file")
parser.add_argument("--plot", metavar="FILE", help="draw the picture to this .png, .svg or .pdf")
parser.add_argument("--seed", type=int, default=0, help="the first seed, whose skills are drawn (0)")
parser.add_argument("--seeds", type=int, default=10, help="how many (10)")
parser.add_argument("--episodes", type=int, default=60, help="for each learner and seed (60)")
given = parser.parse_args()
try:
    for name, least in {"seed": 0, "seeds": 2, "episodes": 2}.items():
        if getattr(given, name) < least:
            raise InvalidInput(f"--{name}: expected {least} or more, got {getattr(given, name)}")
    layout = read_layout(given.layout)
    with picture(given.plot, (11, 7.2)) if given.plot else nullcontext() as figure:
        trials = trials_on(layout, range(given.seed, given.seed + given.seeds), given.episodes)
        report(trials, min(SPAN, given.episodes))
        if figure:
            draw(figure, layout, trials)
except InvalidInput as error:
    parser.exit(2, f"{error}\n")
