"""The learning workflow."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from showhand import dmp, segmentation
from showhand.model.counts import counted
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.model.skill import Skill
from showhand.planning.anchors import bearing
from showhand.skills.attempts import is_cut_short, is_retried
from showhand.skills.composites import composite, merged
from showhand.skills.episodes import Episode
from showhand.skills.motions import Fit, motion_of, work_in
from showhand.skills.operators import Lifted, learn_operator, lift, name_for
from showhand.skills.performances import Segment
from showhand.skills.subtasks import SubTask
from showhand.skills.teaching import Teaching, teaching_in


def learn(
    demonstrations: Sequence[Demonstration],
    segment: Segment = segmentation.segment,
    fit: Fit = dmp.fit_several,
    progress: Callable[[str], object] = len,
    *,
    as_taught: bool = False,
    note: Callable[[str], object] = len,
) -> list[Skill]:
    """A skill for each kind of change that the demonstrations make or, `as_taught`, for each kind of sub-task.

    `note` is told what was cut again or left out.
    """
    if not demonstrations:
        raise InvalidInput("name at least one demonstration to learn from")
    teaching = teaching_in(demonstrations, segment, progress)
    faults = [f"cannot learn from {shown.id or shown.name}: {why}" for shown, why in teaching.unusable.items()]
    if not teaching.episodes:
        raise InvalidInput(faults[0])
    skills = skills_as_taught(teaching.sub_tasks, fit) if as_taught else skills_of(teaching.episodes, fit)
    if not skills:
        raise InvalidInput("as taught, every sub-task is tiny or ends as it began; repair would cut them again")
    for line in filter(None, [*faults, _left_out(teaching) if as_taught else _recut(teaching)]):
        note(line)
    return skills


def repeats_in(episodes: Iterable[Episode]) -> list[list[Lifted]]:
    """Of each kind of change, in the order first shown."""
    repeats: dict[object, list[Lifted]] = defaultdict(list)
    for lifted in map(lift, episodes):
        repeats[lifted.signature].append(lifted)
    return list(repeats.values())


def skills_of(episodes: Iterable[Episode], fit: Fit) -> list[Skill]:
    return [_skill(alike, fit) for alike in repeats_in(episodes)]


def skills_as_taught(sub_tasks: Iterable[SubTask], fit: Fit) -> list[Skill]:
    valid, composites = [each for each in sub_tasks if each.is_valid], list[Skill]()
    for skill in (composite(each, fit) for each in valid if len(each.episodes) > 1):
        for k, earlier in enumerate(composites):
            if both := merged(earlier, skill):
                composites[k] = both
                break
        else:
            composites.append(skill)
    return [*skills_of((each.episodes[0] for each in valid if len(each.episodes) == 1), fit), *composites]


def _recut(teaching: Teaching) -> str:
    given = teaching.sub_tasks
    if not (recut := sum(len(each.episodes) != 1 or not each.is_valid for each in given)):
        return ""
    changes = counted(len(teaching.episodes), "single change")
    return f"cut {recut} of {counted(len(given), 'sub-task')} again, to make {changes}; `showhand coach` says why"


def _left_out(teaching: Teaching) -> str:
    invalid = sum(not each.is_valid for each in teaching.sub_tasks)
    return f"left out {counted(invalid, 'sub-task')}, as tiny or needless" * bool(invalid)


def _skill(repeats: Sequence[Lifted], fit: Fit) -> Skill:
    """Every repeat is evidence for the operator. The motion is that of the cleanest."""
    flaws = {lifted.episode: (is_cut_short(lifted.episode), is_retried(lifted.episode)) for lifted in repeats}
    fewest = min(flaws.values())
    works = work_in([episode for episode, found in flaws.items() if found == fewest])
    operator, anchor = learn_operator(repeats, all(work.arrived_level for work in works))
    typical, phases = motion_of(works, fit)
    return Skill(
        name=name_for(operator.effects),
        tool=typical.episode.before.scene.tool.kind,
        operator=operator,
        anchor=anchor,
        key_in_anchor=typical.key_in_anchor,
        heading=typical.key_in_world.yaw,
        bearing=bearing(typical.key_in_world.position),
        phases=phases,
        sources=tuple(episode.source for episode in flaws),
    )
