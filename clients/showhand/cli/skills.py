"""`learn` and `skills`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from showhand.cli.options import Json, Seed, listing, open_lab
from showhand.cli.output import emit

if TYPE_CHECKING:
    from showhand.model.skill import Skill


def learn(
    demonstrations: Annotated[list[str], typer.Argument(metavar="ID...", help="Demonstrations' ids or names.")],
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Learn skills from demonstrations."""
    with open_lab() as lab:
        learned = lab.learn(*demonstrations, seed=seed)
    _emit_skills(as_json, learned)


def list_skills(as_json: Json = False) -> None:
    """List skills, newest first."""
    with open_lab() as lab:
        stored = lab.skills()
    _emit_skills(as_json, stored)


skills = listing("List skills, or show one.", list_skills)


@skills.command("show")
def show_skill(skill_id: Annotated[str, typer.Argument(metavar="ID")], as_json: Json = False) -> None:
    """Say what a skill needs and does."""
    with open_lab() as lab:
        skill = lab.store.skill(skill_id)
    _emit_skills(as_json, [skill])


def _emit_skills(as_json: bool, chosen: Sequence["Skill"]) -> None:
    from showhand.views.words import describe, signature

    documents, lines = [], []
    for skill in chosen:
        words = describe(skill)
        parts = {"operator": asdict(skill.operator), "sources": [vars(source) for source in skill.sources]}
        documents.append({"id": skill.id, "name": skill.name, "tool": skill.tool, "words": words, **parts})
        lines += [f"{skill.id}  {signature(skill)}", *(f"  {heading}: {text}" for heading, text in words.items())]
    emit(as_json, {"skills": documents}, lines or ["No skills yet. `showhand learn` makes them from demonstrations."])
