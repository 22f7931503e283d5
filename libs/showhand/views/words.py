"""Skills in plain words."""

from showhand.model.counts import counted
from showhand.model.facts import Amount, Fact
from showhand.model.lists import listed
from showhand.model.skill import Grip, Skill
from showhand.model.skill_graph import Node

_PHRASES = {
    "on": "{0} is{not} on {1}",
    "in": "{0} is{not} in {1}",
    "held": "{0} is{not} in the gripper",
    "carries": "{0} is{not} in the scoop",
    "contains": "{0} holds some of {1}",
    "clear": "nothing is on {0}",
    "room": "there is room on {1} for {0}",
    "empty": "the {tool} is empty",
    "level": "the load stays level",
}
_GRIPS = {Grip.CLOSE: ", closes the gripper,", Grip.OPEN: ", opens the gripper,", Grip.KEEP: ""}


def signature(skill: Skill) -> str:
    return f"{skill.name}({', '.join(parameter.name.lstrip('?') for parameter in skill.operator.parameters)})"


def describe(skill: Skill) -> dict[str, str]:
    """A sentence under each heading that applies."""
    operator = skill.operator
    effects = operator.effects

    def say(fact: Fact, holds: bool = True) -> str:
        if fact.predicate not in _PHRASES:
            return f"{fact} {'holds' if holds else 'no longer holds'}".replace("?", "")
        fields = {"not": "" if holds else " no longer", "tool": skill.tool}
        return _PHRASES[fact.predicate].format(*map(_the, fact.arguments), **fields)

    motion = " ".join(
        f"{'moves' if k == 0 else 'then moves'} for {phase.primitive.duration:.1f} s{_GRIPS[phase.then]}"
        for k, phase in enumerate(skill.phases)
    )
    where = f"at {_the(skill.anchor)}"
    if skill.beside:
        where, motion = "just as shown", f"moves for {sum(phase.primitive.duration for phase in skill.phases):.1f} s"
    standing = [
        f"{_the(name)} stands as it did beside {_the(skill.anchor)}" for name in skill.beside if name != skill.anchor
    ]
    shown_in = len({source.demonstration_id for source in skill.sources})
    sections = {
        "Needs": [*map(say, operator.preconditions), *standing],
        "Result": [
            *map(say, effects.adds),
            *(say(fact, False) for fact in effects.deletes),
            *map(_gain, effects.gains),
        ],
        "On the way": [say(fact) for fact in operator.constraints],
        "Motion": [f"{where}, the {skill.tool} {motion.rstrip(',')}"],
        "Shown": [f"{counted(len(skill.sources), 'time')}, in {counted(shown_in, 'recording')}"],
    }
    return {heading: _sentence(clauses) for heading, clauses in sections.items() if clauses}


def _the(name: str) -> str:
    return f"the {name[1:]}" if name.startswith("?") else name


def _gain(gain: Amount) -> str:
    more = "gains" if gain.scoops > 0 else "loses"
    return f"{_the(gain.container)} {more} {counted(abs(gain.scoops), 'scoopful')} of {_the(gain.material)}"


def _sentence(clauses: list[str]) -> str:
    text = listed(clauses, ", and ")
    return f"{text[0].upper()}{text[1:]}."


def node_name(node: Node) -> str:
    return ", ".join(filter(None, (node.abstraction.name, node.mode)))


def goal_of(node: Node) -> str:
    return ", ".join(f"{name} {value:z.2f}" for name, value in zip(node.abstraction.features, node.goal, strict=True))
