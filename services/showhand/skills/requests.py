"""Chooses the one further demonstration that would add the most."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from showhand.model.coaching import Request
from showhand.model.counts import counted
from showhand.model.errors import InvalidInput
from showhand.model.goal import Goal
from showhand.model.scene import TABLE
from showhand.model.skill import Skill
from showhand.model.world import World
from showhand.planning.planner import goal_in
from showhand.predicates import state_of
from showhand.skills.changes import in_words, load_of, loadings
from showhand.skills.errands import Errands, Need
from showhand.skills.learner import repeats_in
from showhand.skills.setting import is_imagined
from showhand.skills.teaching import Teaching

_MOST_SITUATIONS = 20


def next_request(teaching: Teaching, skills: Sequence[Skill], goals: Sequence[str]) -> Request:
    """The cycle that gives the skills for the most one-clause goals or, if none lacks any, a repeat."""
    if goals:
        requests = [_best_cycle(world, skills, wanted) for world, wanted in _set_in(teaching.starts, goals)]
    else:
        ends = [e.at_key for e in teaching.episodes if not is_imagined(e.at_key.scene)]
        worlds = {state_of(world): world for world in [*teaching.starts, *ends] if not load_of(world)}
        requests = [_best_cycle(world, skills, None) for world in list(worlds.values())[:_MOST_SITUATIONS]]
    best = max(filter(None, requests), key=lambda request: len(request.goals), default=None)
    return best or _missing_half(teaching) or _repeat(teaching)


def _set_in(starts: Sequence[World], goals: Sequence[str]) -> Iterator[tuple[World, list[Goal]]]:
    """Each goal is read in the first scene that has all that it names."""
    if not starts:
        raise InvalidInput("a goal needs a scene, and none of these recordings has one")
    found: dict[int, tuple[World, list[Goal]]] = {}
    for text in goals:
        faults = []
        for number, start in enumerate(starts):
            world, wanted = found.get(number, (start, []))
            try:
                goal, marked = goal_in(text, world)
            except InvalidInput as fault:
                faults.append(fault)
            else:
                found[number] = marked, [*wanted, goal]
                break
        else:
            raise faults[0]
    yield from found.values()


def _best_cycle(world: World, skills: Sequence[Skill], wanted: Sequence[Goal] | None) -> Request | None:
    @cache
    def lacking(needs: frozenset[Need]) -> frozenset[Need]:
        return frozenset(need for need in needs if not any(map(need.is_met_by, skills)))

    errands = Errands(world, skills)
    clauses = dict.fromkeys(clause for goal in wanted or () for clause in goal.unmet(state_of(world)))
    every = errands.of_the_scene() if wanted is None else filter(None, map(errands.to_reach, clauses))
    if not (beyond := [errand for errand in every if lacking(errand.needs)]):
        return None
    alike = Counter(lacking(errand.needs) for errand in beyond)
    served = {shown: {needs for needs in alike if _serve(shown, needs)} for shown in alike}
    taught = max(alike, key=lambda shown: sum(alike[needs] for needs in served[shown]))
    best = next(errand for errand in beyond if lacking(errand.needs) == taught)
    gained = tuple(str(errand.clause) for errand in beyond if lacking(errand.needs) in served[taught])
    what = counted(len(gained), "more simple goal") + " in this scene"
    if wanted is not None:
        what = counted(len(gained), "more clause") + " of what you asked for"
    why = f"That gives the skills for {what}, such as {gained[-1]}. No other single move adds more."
    return Request(f"Show the robot how to {best.words}.", why, gained, world.scene, str(best.clause))


def _serve(shown: frozenset[Need], wanted: frozenset[Need]) -> bool:
    return all(any(each.includes(need) for each in shown) for need in wanted)


def _missing_half(teaching: Teaching) -> Request | None:
    shown = loadings(teaching.episodes)
    if teaching.episodes and len(shown) != 1:
        return None
    lacks = " or ".join(words for loads, words in ((True, "taken up"), (False, "put down")) if loads not in shown)
    return Request("Show the robot how to take something up and put it somewhere else.", f"So far nothing is {lacks}.")


def _repeat(teaching: Teaching) -> Request:
    fewest = min(repeats_in(teaching.episodes), key=len)
    episode = fewest[-1].episode
    elsewhere = "Choose another place on the table" if episode.anchor == TABLE else f"Move {episode.anchor} elsewhere"
    return Request(
        f"{elsewhere}, and show again how the robot {in_words([episode])}.",
        f"Nothing simple lacks a skill, and this one has been shown least: {counted(len(fewest), 'time')}.",
    )
