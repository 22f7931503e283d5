"""Which newly learned skills are new versions of stored ones."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from showhand.model.skill import Skill


def as_next_versions(learned: Sequence[Skill], stored: Sequence[Skill], shown_ids: Collection[str]) -> list[Skill]:
    """A skill takes the id of a stored one with its effects, if all of that one's demonstrations were just shown."""
    free = {skill.id: skill for skill in stored if {each.demonstration_id for each in skill.sources} <= set(shown_ids)}
    versions = []
    for skill in learned:
        earlier = next((each.id for each in free.values() if _purpose(each) == _purpose(skill)), "")
        free.pop(earlier, None)
        versions.append(replace(skill, id=earlier))
    return versions


def _purpose(skill: Skill) -> object:
    return skill.name, skill.tool, skill.operator.effects
