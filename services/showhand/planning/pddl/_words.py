"""PDDL's names and brackets."""

import re
from collections.abc import Container, Iterable, Mapping
from itertools import count

from showhand.model.facts import Fact
from showhand.model.scene import TABLE

_OWN = {
    "on": ("thing", "thing"),
    "in": ("thing", "thing"),
    "held": ("thing",),
    "carries": ("material",),
    "empty": (),
    "amount": ("thing", "material", "count"),
    "on-count": ("thing", "count"),
    "in-count": ("thing", "count"),
    "room": ("thing", "thing", "count"),
    "next": ("count", "count"),
    "some": ("count",),
}
_TAKEN = {*_OWN, "thing", "material", "count", "object", "number", "and", "or", "not", "either", "when", "at", "over"}
_TAKEN |= {"forall", "exists", "imply", "assign", "increase", "decrease", "define", "domain", "problem", "start", "end"}


class Words:
    """One namespace for everything, as some readers demand."""

    def __init__(self, things: Iterable[str], materials: Iterable[str]) -> None:
        self.predicates, self._taken = dict(_OWN), set(_TAKEN)
        self._names: dict[tuple[str, str], str] = {}
        self.things = {name: self.fresh(name) for name in (TABLE, *things)}
        self.materials = {name: self.fresh(name) for name in materials}

    def role(self, action: str, parameter: str, value: str) -> str:
        """Says that something is of a kind and a shape that an action's parameter takes."""
        return listed(self._predicate("role", f"{action}-{parameter[1:]}", 1), value)

    def atom(self, fact: Fact, names: Mapping[str, str]) -> str:
        values = [names[name] for name in fact.arguments]
        if fact.predicate == "clear":
            return listed("on-count", *values, "n0")
        if fact.is_handling or fact.predicate in ("carries", "empty"):
            return listed(fact.predicate, *values)
        return listed(self._predicate("lab", fact.predicate, len(values)), *values)

    def fresh(self, text: str) -> str:
        self._taken.add(name := unlike(text, self._taken))
        return name

    def _predicate(self, kind: str, text: str, arity: int) -> str:
        if (kind, text) not in self._names:
            self._names[kind, text] = self.fresh(text)
            self.predicates[self._names[kind, text]] = ("thing",) * arity
        return self._names[kind, text]


def unlike(text: str, taken: Container[str]) -> str:
    """A name for the text. PDDL's are ASCII, ignore case and begin with a letter, and n1, n2 and so on are counts."""
    stem = re.sub("[^a-z0-9_-]+", "_", text.lower()).strip("_")
    stem = stem if re.match(r"(?!n\d+$)[a-z]", stem) else f"x{stem}"
    return next(name for number in count(1) if (name := f"{stem}-{number}" if number > 1 else stem) not in taken)


def listed(*words: str) -> str:
    return f"({' '.join(words)})"


def block(head: str, lines: Iterable[str]) -> str:
    return f"({head}" + "".join(f"\n{line}".replace("\n", "\n  ") for line in dict.fromkeys(lines)) + ")"
