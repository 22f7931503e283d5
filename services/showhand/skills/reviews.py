"""What each of a person's sub-tasks does, and what it cannot do."""

from collections.abc import Iterator

from showhand.model.coaching import Piece, Review
from showhand.model.counts import counted
from showhand.model.demonstration import Demonstration
from showhand.model.lists import listed
from showhand.model.scene import TABLE
from showhand.model.skill import Source
from showhand.skills.changes import in_words
from showhand.skills.composites import touched
from showhand.skills.scores import stops_in_mid_gesture
from showhand.skills.subtasks import SubTask

_NUMBERS = dict(enumerate(("two", "three", "four", "five", "six", "seven", "eight", "nine"), 2))


def review_of(sub_task: SubTask) -> Review:
    pieces = tuple(Piece(episode.source, in_words([episode])) for episode in sub_task.episodes)
    does = in_words(sub_task.episodes)
    return Review(sub_task.name, sub_task.source, does, sub_task.is_valid, tuple(_limits(sub_task)), pieces)


def review_of_unusable(shown: Demonstration, why: str) -> Review:
    source = Source(shown.id, 0.0, shown.trajectory.duration, shown.version)
    return Review(shown.name, source, "teaches nothing", False, (f"It is left out: {why}.",))


def _limits(sub_task: SubTask) -> Iterator[str]:
    episodes = sub_task.episodes
    if not episodes:
        yield "It is needless, but does no harm."
    elif not sub_task.effects:
        yield "Each thing ends on or in what it began on, so no goal calls for it as a whole."
    elif sub_task.is_tiny:
        yield "It is too short to show how the tool gets there and away again."
    elif len(episodes) > 1:
        names = touched(episodes)
        if len(names) > 1:
            number = _NUMBERS.get(len(names), len(names))
            yield f"It touches {number} objects, so it fails if {listed(names, ' or ')} moves."
        elif any(episode.anchor == TABLE for episode in episodes):
            yield "It always uses the same place on the table, so it fails if that place is taken."
        if len(episodes) > 2 or len(names) < 2:
            yield f"It makes {counted(len(episodes), 'change')} in one go, so it cannot do fewer, or in another order."
    if sub_task.is_valid:
        for anchor in dict.fromkeys(episode.anchor for episode in episodes if stops_in_mid_gesture(episode)):
            yield f"It begins or ends in the middle of the work at {anchor}, so it shows only part of that motion."
