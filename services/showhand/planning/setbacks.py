"""What geometry has taught the search: that an action fails while certain objects are where they were."""

from dataclasses import dataclass

from showhand.model.facts import Fact, State
from showhand.planning.actions import Action


def unmoved(name: str) -> Fact:
    """Holds in the search until the plan first lifts the object."""
    return Fact("unmoved", (name,))


@dataclass(frozen=True)
class Setback:
    action: Action
    given: frozenset[Fact]
    """Where the action's own objects were."""
    ways: tuple[frozenset[Fact], ...]
    """For each way that only movable objects blocked, where those were. The easiest to clear comes first."""
    reason: str
    fill: int = 0
    """Scoopfuls in its anchor. It may yet work to take some from a fuller one, or to add some to an emptier one."""

    def __str__(self) -> str:
        return f"cannot {self.action}: {self.reason}"

    @property
    def blockers(self) -> set[str]:
        return {fact.arguments[0] for way in self.ways for fact in way}

    def stands_in(self, state: State) -> bool:
        if gained := sum(gain.scoops for gain in self.action.effects.gains if gain.container == self.action.anchor):
            fill = sum(amount.scoops for amount in state.amounts if amount.container == self.action.anchor)
            if (fill - self.fill) * gained < 0:
                return False
        return self.given <= state.facts and all(way & state.facts for way in self.ways)
