"""The accuracy of the cuts, their speed, and what the skills that they give are worth."""

from collections.abc import Iterator

from benchmarks import cut_accuracy, cut_speed, pinball
from benchmarks.figures import Figure


def run(quick: bool) -> Iterator[Figure]:
    yield from cut_accuracy.figures()
    yield from cut_speed.figures(quick)
    yield from pinball.run(quick)
