"""A scene and a goal as a PDDL problem."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from showhand.model.errors import InvalidInput
from showhand.model.facts import EMPTY, Fact
from showhand.model.scene import TABLE, Shape
from showhand.planning.pddl._domain import Schema
from showhand.planning.pddl._words import Words, block, listed
from showhand.planning.problem import Problem, marked_by

MAX_COUNT = 500


class Task:
    def __init__(self, problem: Problem, schemas: Sequence[Schema], words: Words) -> None:
        self._problem, self._schemas, self._words = problem, schemas, words
        self._named = {container for container, _ in problem.wanted}
        spots = [thing for thing in problem.scene.objects if thing.shape is Shape.SPOT]
        self._marks = {spot.name: {spot.name, *marked_by(spot, problem.scene)} for spot in spots}
        for spot, under in self._marks.items():
            if loose := sorted(name for name in under - {TABLE} if problem.scene[name].movable):
                raise InvalidInput(f"PDDL cannot say that the spot {spot} is on {loose[0]}, which can be moved")
        self._places = [self._one_of(facts) for facts in problem.start.places.values()]
        self._loads = Counter((fact.predicate, fact.arguments[1]) for fact in self._places)
        # A container that the goal does not name counts as holding no more than the goal could use.
        enough = sum(problem.wanted.values()) + 1
        self._amounts = {
            (thing.name, material): scoops if thing.name in self._named else min(scoops, enough)
            for thing in problem.scene.objects
            for material in problem.scene.materials * (thing.shape is Shape.CONTAINER)
            for scoops in [problem.start.scoops(thing.name, material)]
        }
        self._most = max([len(self._places) + 1, *self._amounts.values(), *problem.wanted.values()])
        if self._most > MAX_COUNT:
            raise InvalidInput(f"PDDL can be written for counts of up to {MAX_COUNT}, and this goal needs {self._most}")

    def text(self) -> str:
        counts = [f"n{n + 1}" for n in range(self._most)]
        groups = {"thing": self._words.things.values(), "material": self._words.materials.values(), "count": counts}
        objects = (f"{' '.join(names)} - {kind}" for kind, names in groups.items() if names)
        start, goal = block(":init", [*self._start(), *self._statics()]), block("and", self._goal())
        parts = ["(:domain showhand)", block(":objects", objects), start, f"(:goal {goal})"]
        return block("define (problem task)", parts) + "\n"

    def _start(self) -> Iterator[str]:
        state = self._problem.start
        others = [fact for fact in (*state.facts, EMPTY) if not fact.is_place and state.holds(fact)]
        yield from map(self._atom, sorted([*self._places, *others]))
        for name, word in self._words.things.items():
            yield from (listed(f"{where}-count", word, f"n{self._loads[where, name]}") for where in ("on", "in"))
        yield from (self._amount(key, scoops) for key, scoops in self._amounts.items())

    def _statics(self) -> Iterator[str]:
        things = self._words.things
        for n in range(self._most):
            yield from (listed("next", f"n{n}", f"n{n + 1}"), listed("some", f"n{n + 1}"))
        for schema in self._schemas:
            for each in schema.operator.parameters:
                for name in [] if each.is_material else schema.domains[each.name]:
                    yield self._words.role(schema.name, each.name, things[name])
            for fact in schema.operator.preconditions:
                if fact.predicate == "room":
                    for name, place in product(*(schema.domains[parameter] for parameter in fact.arguments)):
                        counts = 0 if name == place else self._most if self._problem.roomy(name, place) else 1
                        yield from (listed("room", things[name], things[place], f"n{n}") for n in range(counts))

    def _goal(self) -> Iterator[str]:
        clauses: dict[object, list[Fact]] = defaultdict(list)
        for fact in self._problem.goal.facts:
            clauses[fact.arguments[0] if fact.is_place else fact].append(fact)
        yield from (self._atom(self._one_of(facts)) for facts in clauses.values())
        cleared = {fact.arguments[0] for fact in self._problem.goal.facts if fact.predicate == "clear"}
        yield from (self._atom(Fact("clear", (spot,))) for spot, under in self._marks.items() if under & cleared)
        # A container that the goal names gains no material that it does not name.
        kept = {key: scoops for key, scoops in self._amounts.items() if key[0] in self._named}
        yield from (self._amount(key, scoops) for key, scoops in (kept | self._problem.wanted).items())

    def _one_of(self, places: list[Fact]) -> Fact:
        """An object has one place here: a spot, and not what is under it or around it."""
        return max(sorted(places), key=lambda fact: len(self._marks.get((*fact.arguments, "", "")[1], ())))

    def _atom(self, fact: Fact) -> str:
        return self._words.atom(fact, self._words.materials if fact.predicate == "carries" else self._words.things)

    def _amount(self, key: tuple[str, str], scoops: int) -> str:
        return listed("amount", self._words.things[key[0]], self._words.materials[key[1]], f"n{scoops}")
