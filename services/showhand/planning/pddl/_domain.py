"""Skills as PDDL actions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from showhand.model.facts import Effects
from showhand.model.skill import Operator, Skill
from showhand.planning.pddl._words import Words, block, listed, unlike
from showhand.planning.problem import Problem, on_open_ground


@dataclass(frozen=True)
class Schema:
    name: str
    operator: Operator
    domains: dict[str, list[str]]
    """What each parameter may stand for."""


def schemas_of(skill: Skill, problem: Problem, words: Words) -> Iterator[Schema]:
    """What puts things in containers is a second action where it is lent to the table."""
    operator, domains = skill.operator, problem.domains[skill]
    if skill.sets_down and any(fact.predicate == "in" for fact in operator.effects.adds):
        ground = [name for name in domains[skill.anchor] if problem.is_open_ground(name)]
        aside = replace(operator, effects=on_open_ground(operator.effects))
        yield Schema(words.fresh(f"{skill.name}-aside"), aside, domains | {skill.anchor: ground})
        domains = domains | {skill.anchor: [name for name in domains[skill.anchor] if name not in ground]}
    yield Schema(words.fresh(skill.name), operator, domains)


def domain_text(schemas: Sequence[Schema], words: Words) -> str:
    actions = [_Action(schema, words).text() for schema in schemas]
    declared = (
        listed(name, *(f"?{kind[0]}{k} - {kind}" for k, kind in enumerate(kinds, 1)))
        for name, kinds in words.predicates.items()
    )
    head = ["(:requirements :strips :typing)", "(:types thing material count)", "(:constants n0 - count)"]
    return block("define (domain showhand)", [*head, block(":predicates", declared), *actions]) + "\n"


class _Action:
    def __init__(self, schema: Schema, words: Words) -> None:
        self._schema, self._words = schema, words
        self._variables: dict[str, str] = {}
        self._readings: dict[tuple[str, ...], str] = {}
        """The variable for what each counter reads before the action."""
        self._typed, self._needs, self._does = list[str](), list[str](), list[str]()
        for each in schema.operator.parameters:
            variable = "?" + unlike(each.name, [name[1:] for name in self._variables.values()])
            self._variables[each.name] = variable
            self._typed.append(f"{variable} - {'material' if each.is_material else 'thing'}")
            self._needs += [] if each.is_material else [words.role(schema.name, each.name, variable)]

    def text(self) -> str:
        self._add_effects(self._schema.operator.effects)
        for fact in self._schema.operator.preconditions:
            names = [self._variables[name] for name in fact.arguments]
            if fact.predicate == "contains":
                self._needs.append(listed("some", self._reading("amount", *names)))
            elif fact.predicate == "room":
                counter = "in-count" if ("in-count", names[1]) in self._readings else "on-count"
                self._needs.append(listed("room", *names, self._reading(counter, names[1])))
            else:
                self._needs.append(self._words.atom(fact, self._variables))
        parts = {
            "parameters": listed(*self._typed),
            "precondition": block("and", self._needs),
            "effect": block("and", self._does),
        }
        return block(f":action {self._schema.name}", (f":{key} {text}" for key, text in parts.items()))

    def _add_effects(self, effects: Effects) -> None:
        variables, changes, filled = self._variables, Counter[tuple[str, ...]](), 0
        for facts, sign in ((effects.adds, 1), (effects.deletes, -1)):
            for fact in facts:
                atom = self._words.atom(fact, variables)
                self._does.append(atom if sign > 0 else listed("not", atom))
                filled += sign * (fact.predicate in ("held", "carries"))
                if fact.is_place:
                    changes[f"{fact.predicate}-count", variables[fact.arguments[1]]] += sign
                    self._needs += [listed("in-count", variables[fact.arguments[0]], "n0")] * (sign < 0)
        if filled:
            self._does.append("(not (empty))" if filled > 0 else "(empty)")
        for gain in effects.gains:
            changes["amount", variables[gain.container], variables[gain.material]] += gain.scoops
        for head, change in changes.items():
            self._reading(*head, change=change)

    def _reading(self, *head: str, change: int = 0) -> str:
        if head not in self._readings:
            steps = [f"?n{len(self._typed) + k}" for k in range(abs(change) + 1)]
            before, after = (steps[0], steps[-1]) if change >= 0 else (steps[-1], steps[0])
            self._typed += (f"{step} - count" for step in steps)
            self._needs += [listed(*head, before), *(listed("next", *pair) for pair in pairwise(steps))]
            self._does += [listed("not", listed(*head, before)), listed(*head, after)] * bool(change)
            self._readings[head] = before
        return self._readings[head]
