"""The scores of Gopalan, Moorman, Natarajan and Gombolay (RSS 2022), by the rule in docs/coach.md."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from showhand.model.coaching import Scores
from showhand.model.facts import Effects
from showhand.model.scene import TABLE
from showhand.model.skill import Grip
from showhand.skills.attempts import is_cut_short
from showhand.skills.changes import load_of, loadings, own_effects
from showhand.skills.episodes import Episode
from showhand.skills.operators import lift
from showhand.skills.setting import is_imagined
from showhand.skills.subtasks import SubTask

Changes = tuple[Effects, ...]
"""What a sub-task does, in order. Repeats are equal in this."""


def scores_of(sub_tasks: Sequence[SubTask]) -> Scores:
    valid = [each for each in sub_tasks if each.is_valid]
    singles = [each.episodes[0] for each in valid if len(each.episodes) == 1]
    tasks = [each for each in valid if each.is_whole_recording and len(_cycles(each.episodes)) > 1]
    parts = {_changes(each.episodes) for each in valid if each not in tasks}
    cycles = _composed(singles)
    in_all = {*cycles, *(cycle for each in valid for cycle in _cycles(each.episodes))}
    abstraction = len(parts | cycles) + bool(tasks or len(in_all) > 1)
    return Scores(abstraction, int(abstraction > 1 or bool(singles)), int(_suffice(singles, sub_tasks)))


def stops_in_mid_gesture(episode: Episode) -> bool:
    """A gripper's work is done once the fingers have moved, so it may be cut right there."""
    return episode.grip is Grip.KEEP and is_cut_short(episode)


def kinds_shown_apart(sub_tasks: Sequence[SubTask]) -> set[object]:
    """The signatures of the changes that some sub-task makes on their own, and whole."""
    singles = (each.episodes[0] for each in sub_tasks if each.is_valid and len(each.episodes) == 1)
    return {lift(episode).signature for episode in singles if not stops_in_mid_gesture(episode)}


def _changes(episodes: Sequence[Episode]) -> Changes:
    return tuple(map(_change, episodes))


def _change(episode: Episode) -> Effects:
    """An imagined scene meets the table only by the accident of its origin, which must not tell repeats apart."""
    if not is_imagined(episode.before.scene):
        return own_effects(episode)
    left = tuple(fact for fact in episode.effects.deletes if TABLE not in fact.arguments)
    return replace(own_effects(episode), deletes=left)


def _cycles(episodes: Sequence[Episode]) -> list[Changes]:
    """Each taking up that is followed by the giving up."""
    pairs = pairwise(episodes)
    return [_changes(pair) for pair in pairs if _follows(*pair)]


def _composed(singles: Sequence[Episode]) -> set[Changes]:
    distinct = {_change(episode): episode for episode in singles}
    return {(a, b) for a, taking in distinct.items() for b, giving in distinct.items() if _follows(taking, giving)}


def _follows(taking: Episode, giving: Episode) -> bool:
    load = load_of(taking.at_key)
    return bool(load) and (load_of(taking.before), load_of(giving.before), load_of(giving.at_key)) == ("", load, "")


def _suffice(singles: Sequence[Episode], sub_tasks: Sequence[SubTask]) -> bool:
    """Every kind of change was shown on its own, and a tool that can be loaded can be emptied, and the reverse."""
    apart = kinds_shown_apart(sub_tasks)
    shown = {lift(episode).signature for each in sub_tasks for episode in each.episodes}
    return bool(apart) and apart == shown and len(loadings(singles)) != 1
