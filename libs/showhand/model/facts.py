"""What is true of a scene, in symbols."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from showhand.model.scene import TABLE


@dataclass(frozen=True, order=True)
class Fact:
    predicate: str
    arguments: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.predicate}({', '.join(self.arguments)})"

    @property
    def is_place(self) -> bool:
        """Whether it says where its first argument rests."""
        return self.predicate in ("on", "in")

    @property
    def is_handling(self) -> bool:
        """Whether it changes when its first argument is picked up or put down."""
        return self.is_place or self.predicate == "held"

    def renamed(self, names: Mapping[str, str]) -> "Fact":
        return Fact(self.predicate, tuple(names.get(argument, argument) for argument in self.arguments))


@dataclass(frozen=True, order=True)
class Amount:
    """Scoopfuls of a material in a container: how many there are, are wanted, or are gained."""

    container: str
    material: str
    scoops: int

    def __str__(self) -> str:
        return f"amount({self.container}, {self.material}) = {self.scoops}"

    def renamed(self, names: Mapping[str, str]) -> "Amount":
        container, material = (names.get(name, name) for name in (self.container, self.material))
        return replace(self, container=container, material=material)


EMPTY = Fact("empty")
LEVEL = Fact("level")


@dataclass(frozen=True)
class Effects:
    adds: tuple[Fact, ...] = ()
    deletes: tuple[Fact, ...] = ()
    gains: tuple[Amount, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.adds or self.deletes or self.gains)

    def renamed(self, names: Mapping[str, str]) -> "Effects":
        return Effects(
            tuple(fact.renamed(names) for fact in self.adds),
            tuple(fact.renamed(names) for fact in self.deletes),
            tuple(gain.renamed(names) for gain in self.gains),
        )


@dataclass(frozen=True)
class State:
    """The facts that skills change. `empty`, `clear`, `room` and `contains` follow from these, so are no effects."""

    facts: frozenset[Fact]
    amounts: frozenset[Amount]

    @cached_property
    def _scoops(self) -> dict[tuple[str, str], int]:
        return {(amount.container, amount.material): amount.scoops for amount in self.amounts}

    @cached_property
    def held(self) -> str:
        return next((fact.arguments[0] for fact in self.facts if fact.predicate == "held"), "")

    @cached_property
    def places(self) -> Mapping[str, list[Fact]]:
        """What each object is on or in."""
        return self._places_by(0)

    @cached_property
    def loads(self) -> Mapping[str, list[Fact]]:
        """What is on or in each object."""
        return {name: facts for name, facts in self._places_by(1).items() if name != TABLE}

    def _places_by(self, argument: int) -> dict[str, list[Fact]]:
        found: dict[str, list[Fact]] = {}
        for fact in self.facts:
            if fact.is_place:
                found.setdefault(fact.arguments[argument], []).append(fact)
        return found

    def scoops(self, container: str, material: str) -> int:
        return self._scoops.get((container, material), 0)

    def holds(self, fact: Fact) -> bool:
        match fact.predicate, fact.arguments:
            case "empty", ():
                return not any(other.predicate in ("held", "carries") for other in self.facts)
            case "clear", (name,):
                return not any(fact.predicate == "on" for fact in self.loads.get(name, ()))
            case "room", (_, place):
                return place not in self.loads  # a planner, which knows the sizes, may find room beside what is there
            case "contains", (container, material):
                return self.scoops(container, material) > 0
        return fact in self.facts

    def about(self, objects: Iterable[str], materials: Iterable[str]) -> set[Fact]:
        """Every true fact, derived ones too, that names nothing but these."""
        things, stuffs = set(objects), set(materials)
        derived = [
            EMPTY,
            *(Fact("clear", (name,)) for name in things - {TABLE}),
            *(Fact("contains", (name, material)) for name in things for material in stuffs),
        ]
        named = {fact for fact in self.facts if set(fact.arguments) <= things | stuffs}
        return named | {fact for fact in derived if self.holds(fact)}

    def after(self, effects: Effects) -> "State":
        scoops = dict(self._scoops)
        for gain in effects.gains:
            scoops[gain.container, gain.material] = self.scoops(gain.container, gain.material) + gain.scoops
        amounts = frozenset(Amount(*key, count) for key, count in scoops.items() if count)
        return State(self.facts.difference(effects.deletes).union(effects.adds), amounts)

    def missed(self, effects: Effects, later: "State") -> list[str]:
        """In words, each way in which `later` is not this state with these effects."""
        unwanted = self.after(effects).changes_to(later)
        return [
            *(f"{fact} does not hold" for fact in effects.adds if fact in unwanted.deletes),
            *(f"{fact} still holds" for fact in effects.deletes if fact in unwanted.adds),
            *(f"{gain.container} has {gain.scoops:+} {gain.material}" for gain in unwanted.gains),
        ]

    def changes_to(self, later: "State") -> Effects:
        keys = sorted(self._scoops.keys() | later._scoops.keys())
        gains = (Amount(*key, later.scoops(*key) - self.scoops(*key)) for key in keys)
        return Effects(
            tuple(sorted(later.facts - self.facts)),
            tuple(sorted(self.facts - later.facts)),
            tuple(gain for gain in gains if gain.scoops),
        )
