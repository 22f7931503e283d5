"""What a task may require."""

from dataclasses import dataclass

from showhand.model.errors import InvalidInput
from showhand.model.skill import Source


@dataclass(frozen=True)
class Formula:
    ltl: str
    probability: float


@dataclass(frozen=True)
class Belief:
    name: str
    formulas: tuple[Formula, ...]
    sources: tuple[Source, ...] = ()
    id: str = ""
    version: int = 0

    def __post_init__(self) -> None:
        shares = [formula.probability for formula in self.formulas]
        if not (shares and min(shares) >= 0 and sum(shares) <= 1 + 1e-6):
            raise InvalidInput(f"belief {self.name!r}: expected formulas whose probabilities add up to at most 1")
