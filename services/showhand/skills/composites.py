"""A sub-task that makes several changes, kept as taught: one operator, and one motion from object to object."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from showhand.model.facts import LEVEL, Effects, Fact
from showhand.model.pose import Pose
from showhand.model.scene import TABLE
from showhand.model.skill import Grip, Operator, Parameter, Phase, Skill
from showhand.planning.anchors import bearing
from showhand.predicates import state_of
from showhand.skills.attempts import CLOSE_IN, last_attempt
from showhand.skills.changes import load_of, own_effects
from showhand.skills.episodes import Episode
from showhand.skills.motions import Fit, example_of, extent, stays_level_until, weights_for
from showhand.skills.operators import learn_operator, lift, name_for
from showhand.skills.subtasks import SubTask

_SAME_PLACE = 0.015
_LONGEST_PHASE = 7.5
"""Seconds, without the pauses. A longer one would have too few weights to keep to what was shown."""


def touched(episodes: Sequence[Episode]) -> list[str]:
    """The objects that are worked on, in order. One that the tool holds from the start is not standing anywhere."""
    anchors = dict.fromkeys(episode.anchor for episode in episodes)
    return [name for name in anchors if name not in (TABLE, episodes[0].before.held)]


def composite(sub_task: SubTask, fit: Fit) -> Skill:
    episodes, scene = sub_task.episodes, sub_task.episodes[0].before.scene
    operator, names = _operator(sub_task)
    standing = touched(episodes) or [episodes[0].before.held]
    key_in_world = Pose.upright(scene[standing[0]].pose_in_world.position)
    return Skill(
        name=_name([name_for(own_effects(episode)) for episode in episodes]),
        tool=scene.tool.kind,
        operator=operator,
        anchor=names[standing[0]],
        key_in_anchor=Pose.upright(),
        heading=0.0,
        bearing=bearing(key_in_world.position),
        phases=tuple(_phases(sub_task, key_in_world, fit)),
        sources=(sub_task.source,),
        beside={names[name]: key_in_world.inverse() @ scene[name].pose_in_world for name in standing},
    )


def merged(earlier: Skill, later: Skill) -> Skill | None:
    """The first with the second as more evidence, if they do the same among objects that stand alike."""
    a, b = earlier.operator, later.operator
    if (earlier.name, a.parameters, a.effects, [*earlier.beside]) != (
        later.name,
        b.parameters,
        b.effects,
        [*later.beside],
    ):
        return None
    if any(
        np.linalg.norm(pose.position - later.beside[k].position) > _SAME_PLACE for k, pose in earlier.beside.items()
    ):
        return None
    operator = replace(a, preconditions=tuple(fact for fact in a.preconditions if fact in b.preconditions))
    return replace(earlier, operator=operator, sources=earlier.sources + later.sources)


def _name(verbs: list[str]) -> str:
    once = list(dict.fromkeys(verbs))
    rounds = len(verbs) // len(once)
    return "-and-".join(once) + (
        f"-{rounds}-times" * (rounds > 1) if verbs == once * rounds else f"-in-{len(verbs)}-steps"
    )


def _operator(sub_task: SubTask) -> tuple[Operator, dict[str, str]]:
    """And the parameter for each thing. It needs what any step does, unless an earlier step sees to that."""
    first, effects = sub_task.episodes[0], _with_what_is_put_back(sub_task)
    roles: dict[str, Parameter] = {}
    needs: set[Fact] = set()
    for lifted in map(lift, sub_task.episodes):
        step = learn_operator([lifted], False)[0]
        things = dict(zip(lifted.variables, step.parameters, strict=True))
        roles |= {name: each for name, each in things.items() if name not in roles or not roles[name].kinds}
        needs |= {fact.renamed({each.name: name for name, each in things.items()}) for fact in step.preconditions}
    taken, names = Counter[str](), {}
    for name, parameter in roles.items():
        taken[role := parameter.name.rstrip("0123456789")] += 1
        names[name] = f"{role}{taken[role] if taken[role] > 1 else ''}"
    # What a container happened to hold before something was poured into it is no condition.
    drawn_on = {(gain.container, gain.material) for gain in effects.gains if gain.scoops < 0}
    needed = (fact for fact in needs if fact.predicate != "contains" or fact.arguments in drawn_on)
    preconditions = sorted(fact.renamed(names) for fact in filter(state_of(first.before).holds, needed))
    level = load_of(first.before) and stays_level_until(first, _close_in(first)[0])
    parameters = tuple(replace(parameter, name=names[name]) for name, parameter in roles.items())
    return Operator(parameters, tuple(preconditions), effects.renamed(names), (LEVEL,) if level else ()), names


def _with_what_is_put_back(sub_task: SubTask) -> Effects:
    """A thing that ends on what it began on has been moved all the same, which the planner must know."""
    effects = sub_task.effects
    moved = {fact.arguments[0] for fact in effects.adds + effects.deletes if fact.is_handling}
    placed = (fact for episode in sub_task.episodes for fact in own_effects(episode).adds if fact.is_place)
    back = {fact.arguments[0]: fact for fact in placed if fact.arguments[0] not in moved}
    return replace(effects, adds=tuple(sorted([*effects.adds, *back.values()])))


def _close_in(episode: Episode) -> tuple[int, int]:
    return extent(episode, last_attempt(episode), CLOSE_IN, CLOSE_IN)


def _phases(sub_task: SubTask, key_in_world: Pose, fit: Fit) -> Iterator[Phase]:
    """From near the first object to near the last. A phase ends where the gripper acts, and between two changes."""
    episodes = sub_task.episodes
    first, last = (episodes[end].first + _close_in(episodes[end])[end] for end in (0, -1))
    grips = {each.first + each.key: each.grip for each in episodes if each.grip is not Grip.KEEP}
    between = (each.first for each in episodes[1:] if each.grip is Grip.KEEP)
    for start, end in pairwise([first, *sorted({*grips, *between}), last]):
        whole = example_of(sub_task.trajectory, start, end, key_in_world.inverse())
        shares = np.linspace(0, whole.times[-1], int(whole.times[-1] / _LONGEST_PHASE) + 2)[1:-1]
        ends = [*(start + np.searchsorted(whole.times, shares)).tolist(), end]
        for a, b in pairwise([start, *ends]):
            examples = [example_of(sub_task.trajectory, a, b, key_in_world.inverse())]
            primitive = fit(examples, weights_for(examples), within=_SAME_PLACE, obstacles=())
            yield Phase(primitive, grips.pop(b, Grip.KEEP))
