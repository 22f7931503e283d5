"""The whole loop: on the simulated teacher's lesson, and on real recordings."""

from collections.abc import Iterator

from benchmarks import pick_place, soil
from benchmarks.figures import Figure


def run(quick: bool) -> Iterator[Figure]:
    yield from soil.run(quick)
    yield from pick_place.run(quick)
