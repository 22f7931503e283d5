"""What a teacher of each style does with a lesson's takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice

import numpy as np

from showhand.model.labels import MAX_CHARACTERS
from showhand.model.lesson import Act, Lesson, Take
from showhand.model.teacher_style import TeacherStyle
from showhand.simulation.cycles import Cycle, cycles_of, each_once, leaves_loaded


class Slip(Enum):
    FALSE_START = auto()
    RETRY = auto()
    LONG_PAUSE = auto()
    STRAY_MARK = auto()
    BREAK = auto()
    """The recording ends during the act, and goes on in another."""


@dataclass(frozen=True)
class Showing:
    """An act, as it is shown."""

    act: Act
    count: int
    """How often it is still to be made before the next reset, this time included."""
    slips: frozenset[Slip] = frozenset()


@dataclass(frozen=True)
class Stretch:
    name: str
    showings: tuple[Showing, ...]
    recorded: bool = True
    """If not, it only brings the scene to where the next stretch begins."""


Sitting = tuple[Stretch, ...]
"""All that is done from one reset of the scene to the next."""


def sittings_of(lesson: Lesson, style: TeacherStyle, random: np.random.Generator) -> list[Sitting]:
    match style:
        case TeacherStyle.WHOLE:
            return [(Stretch(take.name, _showings(take.acts)),) for take in lesson.takes]
        case TeacherStyle.PICK_AND_POUR:
            return list(_by_cycle(lesson))
        case TeacherStyle.FINE:
            return [
                tuple(Stretch(_name([each.act]), (each,)) for each in _showings(take.acts)) for take in lesson.takes
            ]
        case TeacherStyle.SLOPPY:
            return [(_with_slips(take, lesson, random),) for take in lesson.takes]
        case TeacherStyle.ONCE:
            return [(Stretch("everything once", _showings(sum(each_once(lesson), ()))),)]


def _showings(acts: Sequence[Act]) -> tuple[Showing, ...]:
    return tuple(Showing(act, acts[k:].count(act)) for k, act in enumerate(acts))


def _name(acts: Sequence[Act]) -> str:
    return ", ".join(f"{act.gesture} {act.target}" for act in acts)[:MAX_CHARACTERS]


def _by_cycle(lesson: Lesson) -> Iterator[Sitting]:
    """A cycle that was shown before is done off the record, since a later one may build on it."""
    shown: set[Cycle] = set()
    for take in lesson.takes:
        sitting, showings = [], iter(_showings(take.acts))
        for cycle in cycles_of(take, lesson):
            sitting.append(Stretch(_name(cycle), tuple(islice(showings, len(cycle))), recorded=cycle not in shown))
            shown.add(cycle)
        while sitting and not sitting[-1].recorded:
            sitting.pop()
        if sitting:
            yield tuple(sitting)


def _with_slips(take: Take, lesson: Lesson, random: np.random.Generator) -> Stretch:
    """Each slip once. The retry is of an act that takes something up."""
    firsts = np.cumsum([0, *map(len, cycles_of(take, lesson))])[:-1].tolist()
    taking = [k for k in firsts if leaves_loaded(take.acts[k], False, lesson)]
    at = {slip: int(random.integers(len(take.acts))) for slip in Slip}
    at[Slip.RETRY] = int(random.choice(taking or [-1]))
    showings = enumerate(_showings(take.acts))
    return Stretch(take.name, tuple(replace(s, slips=frozenset(x for x in Slip if at[x] == k)) for k, s in showings))
