"""The whole loop: paths, plans, the simulated teachers' lessons, and real recordings."""

from collections.abc import Iterator

from benchmarks import lessons, motion_problems, pick_place, plan_times
from benchmarks.figures import Figure


def run(quick: bool) -> Iterator[Figure]:
    for part in (motion_problems, plan_times, lessons, pick_place):
        yield from part.run(quick)
