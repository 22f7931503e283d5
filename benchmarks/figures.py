"""What a benchmark reports, and where it finds public data."""

from dataclasses import dataclass
from pathlib import Path

from scipy.stats import binomtest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Figure:
    name: str
    measured: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    interval: tuple[float, float] | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.measured >= self.at_least) and (
            self.at_most is None or self.measured <= self.at_most
        )


def rate(name: str, hits: int, tries: int, at_least: float | None = None) -> Figure:
    """In per cent, with Wilson's 95% interval."""
    low, high = binomtest(hits, tries).proportion_ci(method="wilson")
    return Figure(f"{name}: {hits} of {tries}", 100 * hits / tries, "%", at_least, interval=(100 * low, 100 * high))
