"""`learn` and `skills`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from showhand.cli.bin import add_bin_commands
from showhand.cli.options import InBin, Json, PlotFile, Seed, listing, open_lab
from showhand.cli.output import emit

if TYPE_CHECKING:
    from showhand.client import Lab
    from showhand.model.skill import Skill

AsTaught = Annotated[bool, typer.Option("--as-taught", help="Keep the teacher's own sub-tasks, without repair.")]


def learn(
    demonstrations: Annotated[list[str], typer.Argument(metavar="ID...", help="Demonstrations' ids or names.")],
    as_taught: AsTaught = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Learn skills from demonstrations."""
    notes: list[str] = []
    with open_lab() as lab:
        learned = lab.learn(*demonstrations, seed=seed, as_taught=as_taught, note=notes.append)
    _emit_skills(as_json, learned, notes=notes)


def list_skills(
    source: Annotated[
        str, typer.Option("--from", metavar="ID", help="Only those learned from this demonstration.")
    ] = "",
    in_bin: InBin = False,
    as_json: Json = False,
) -> None:
    """List skills, newest first."""
    with open_lab() as lab:
        stored = list(lab.store.skills(learned_from=source and lab.store.describe(source)[0].id, deleted=in_bin))
    hint = "None found." if source or in_bin else "No skills yet. `showhand learn` makes them from demonstrations."
    _emit_skills(as_json, stored, hint)


skills = listing("List, show and delete skills.", list_skills)


@skills.command("show")
def show_skill(
    skill_id: Annotated[str, typer.Argument(metavar="ID")], plot: PlotFile = None, as_json: Json = False
) -> None:
    """Say what a skill needs and does."""
    with open_lab() as lab:
        skill = lab.store.skill(skill_id, even_in_bin=True)
        if plot:
            from showhand.views.skill_plot import plot_skill

            plot_skill(skill, lab.dmp.rollout, plot)
    _emit_skills(as_json, [skill])


@skills.command()
def history(skill_id: Annotated[str, typer.Argument(metavar="ID")], as_json: Json = False) -> None:
    """List a skill's versions. `run --skill ID@1` uses an earlier one."""
    with open_lab() as lab:
        _emit_skills(as_json, list(lab.store.skills(versions_of=skill_id)))


def _ids(lab: "Lab", given: Sequence[str], _: bool) -> list[str]:
    for each in given:
        lab.store.skill(each, even_in_bin=True)  # refuses what is no skill
    return list(given) or [skill.id for skill in lab.store.skills(deleted=True)]


add_bin_commands(skills, "skill", _ids)


def _emit_skills(as_json: bool, chosen: Sequence["Skill"], nothing: str = "", notes: Sequence[str] = ()) -> None:
    from showhand.model.ids import versioned
    from showhand.views.words import describe, signature

    documents, lines = [], []
    for skill in chosen:
        words = describe(skill)
        parts = {"operator": asdict(skill.operator), "sources": [vars(source) for source in skill.sources]}
        documents.append(
            {key: getattr(skill, key) for key in ("id", "version", "name", "tool")} | {"words": words, **parts}
        )
        origins = dict.fromkeys(versioned(each.demonstration_id, each.demonstration_version) for each in skill.sources)
        lines.append(f"{skill.id}  {signature(skill)}, version {skill.version}, from {', '.join(origins)}")
        lines += (f"  {heading}: {text}" for heading, text in words.items())
    emit(as_json, {"skills": documents} | ({"notes": notes} if notes else {}), [*(lines or [nothing]), *notes])
