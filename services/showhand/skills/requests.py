"""Chooses the one further demonstration that would add the most."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import starmap, zip_longest

from showhand.model.coaching import Request
from showhand.model.counts import counted
from showhand.model.errors import InvalidInput
from showhand.model.facts import State
from showhand.model.goal import Goal
from showhand.model.lists import listed
from showhand.model.scene import TABLE, Shape
from showhand.model.skill import Skill
from showhand.model.world import World
from showhand.planning.planner import goal_in
from showhand.predicates import state_of
from showhand.skills.changes import in_words, load_of, loadings
from showhand.skills.errands import Errand, Errands, Need
from showhand.skills.learner import repeats_in
from showhand.skills.operators import Lifted
from showhand.skills.setting import is_imagined
from showhand.skills.teaching import Teaching

_MOST_SITUATIONS = 20


def next_request(teaching: Teaching, skills: Sequence[Skill], goals: Sequence[str]) -> Request:
    """The cycle that gives the skills for the most one-clause goals or, if none lacks any, a repeat.

    `skills` are those that repair learns from the teaching, in its order.
    """
    if goals:
        return _for_goals(teaching, skills, goals)
    scenes = [(world, list(Errands(world, skills).of_the_scene())) for world in _situations(teaching)]
    standing = "No simple goal in the recorded scenes lacks a skill."
    if not scenes:
        standing = "With no scene recorded, the coach cannot tell what else is needed."
    best = _best_cycle(scenes, skills, "more simple goal")
    return best or _missing_half(teaching) or _repeat(repeats_in(teaching.episodes), standing)


def _for_goals(teaching: Teaching, skills: Sequence[Skill], goals: Sequence[str]) -> Request:
    scenes, unknown = [], list[str]()
    for world, wanted in _set_in(teaching.starts, goals):
        to_reach = Errands(world, skills).to_reach
        errands = {clause: to_reach(clause) for goal in wanted for clause in goal.unmet(state_of(world))}
        scenes.append((world, list(filter(None, errands.values()))))
        unknown += (str(clause) for clause, errand in errands.items() if errand is None)
    doubt = f"The coach knows no demonstration with this tool that gives {listed(unknown, ' or ')}." * bool(unknown)
    if request := _best_cycle(scenes, skills, "more goal") or _missing_half(teaching):
        return replace(request, why=f"{request.why} {doubt}".strip())
    needs = {need for _, errands_there in scenes for errand in errands_there for need in errand.needs}
    repeats = repeats_in(teaching.episodes)
    used = [alike for alike, skill in zip(repeats, skills, strict=True) if any(n.is_met_by(skill) for n in needs)]
    return _repeat(used or repeats, doubt or "What you asked for lacks no skill.")


def _situations(teaching: Teaching) -> list[World]:
    """Each set of objects has its turn, so that a much recorded one does not crowd out the others."""
    ends = [e.at_key for e in teaching.episodes if not is_imagined(e.at_key.scene)]
    alike: dict[object, dict[State, World]] = defaultdict(dict)
    for world in (each for each in [*teaching.starts, *ends] if not load_of(each)):
        alike[tuple(world.scene.names), world.scene.tool.kind][state_of(world)] = world
    turns = zip_longest(*(worlds.values() for worlds in alike.values()))
    return [world for turn in turns for world in turn if world][: max(_MOST_SITUATIONS, len(alike))]


def _set_in(starts: Sequence[World], goals: Sequence[str]) -> Iterator[tuple[World, list[Goal]]]:
    """Each goal is read in the first scene that has all that it names, or refused for the one that has most of it."""
    if not starts:
        raise InvalidInput("a goal needs a scene, and none of these recordings has one; leave the goal out")
    found: dict[int, tuple[World, list[Goal]]] = {}
    for text in goals:
        faults: dict[int, InvalidInput] = {}
        for number, start in enumerate(starts):
            world, wanted = found.get(number, (start, []))
            try:
                goal, marked = goal_in(text, world)
            except InvalidInput as fault:
                faults.setdefault(sum(name in text for name in start.scene.names), fault)
            else:
                found[number] = marked, [*wanted, goal]
                break
        else:
            raise faults[max(faults)]
    yield from found.values()


def _best_cycle(scenes: Sequence[tuple[World, list[Errand]]], skills: Sequence[Skill], noun: str) -> Request | None:
    @cache
    def lacking(needs: frozenset[Need]) -> frozenset[Need]:
        return frozenset(need for need in needs if not any(map(need.is_met_by, skills)))

    def best_in(world: World, errands: Sequence[Errand]) -> Request | None:
        if not (beyond := [errand for errand in errands if lacking(errand.needs)]):
            return None
        alike = Counter(lacking(errand.needs) for errand in beyond)
        served = {shown: {needs for needs in alike if _serve(shown, needs)} for shown in alike}
        taught = max(alike, key=lambda shown: sum(alike[needs] for needs in served[shown]))
        best = next(errand for errand in beyond if lacking(errand.needs) == taught)
        gained = tuple(str(errand.clause) for errand in beyond if lacking(errand.needs) in served[taught])
        what = counted(len(gained), noun) + (", such as " if gained[1:] else ": ") + gained[-1]
        why = f"That gives the skills for {what}. No other single move adds more."
        return Request(f"Show the robot how to {best.words}.", why, gained, world.scene, str(best.clause))

    return max(filter(None, starmap(best_in, scenes)), key=lambda request: len(request.goals), default=None)


def _serve(shown: frozenset[Need], wanted: frozenset[Need]) -> bool:
    return all(any(each.includes(need) for each in shown) for need in wanted)


def _missing_half(teaching: Teaching) -> Request | None:
    shown = loadings(teaching.episodes)
    if teaching.episodes and len(shown) != 1:
        return None
    ask = "Show the robot how to take something up and put it somewhere else"
    if not shown and any(each.trajectory.gripper is None and not each.start for each in teaching.unusable):
        return Request(f"{ask}, and record the gripper's opening too.", "Without it, nothing shows what is carried.")
    lacks = " or ".join(words for loads, words in ((True, "taken up"), (False, "put down")) if loads not in shown)
    return Request(f"{ask}.", f"So far nothing is {lacks}.")


def _repeat(repeats: Sequence[Sequence[Lifted]], standing: str) -> Request:
    fewest = min(repeats, key=len)
    episode = fewest[-1].episode
    no_body = episode.anchor == TABLE or episode.at_key.scene[episode.anchor].shape is Shape.SPOT
    elsewhere = "Choose another place" if no_body else f"Move {episode.anchor} elsewhere"
    return Request(
        f"{elsewhere}, and show again how the robot {in_words([episode])}.",
        f"{standing} This skill has been shown least: {counted(len(fewest), 'time')}.",
    )
