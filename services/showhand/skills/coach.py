"""The coaching workflow."""

from collections.abc import Callable, Sequence

from showhand import dmp, segmentation
from showhand.kinematics.profiles import ArmProfile
from showhand.model.coaching import Coaching
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.rpc.remote import STILL_WORKING
from showhand.skills.failures import find_failure
from showhand.skills.learner import skills_as_taught, skills_of
from showhand.skills.motions import Fit
from showhand.skills.performances import Segment
from showhand.skills.requests import next_request
from showhand.skills.reviews import review_of, review_of_unusable
from showhand.skills.scores import scores_of
from showhand.skills.subtasks import on_its_own
from showhand.skills.teaching import teaching_in


def coach(
    demonstrations: Sequence[Demonstration],
    goals: Sequence[str] = (),
    profile: ArmProfile | None = None,
    seed: int = 0,
    segment: Segment = segmentation.segment,
    fit: Fit = dmp.fit_several,
    progress: Callable[[str], object] = len,
) -> Coaching:
    """A scene in which the teaching fails is sought only with a `profile`, the arm to plan for."""
    if not demonstrations:
        raise InvalidInput("there is nothing to coach yet; record or import a demonstration")
    teaching = teaching_in(demonstrations, segment, lambda _: progress(STILL_WORKING))
    given, repaired = teaching.sub_tasks, skills_of(teaching.episodes, fit)
    request = next_request(teaching, repaired, goals)
    failure = find_failure(given, skills_as_taught(given, fit), repaired, profile, seed, progress) if profile else None
    reviews = (*map(review_of, given), *(review_of_unusable(*each) for each in teaching.unusable.items()))
    repaired_scores = scores_of([on_its_own(episode) for episode in teaching.episodes])
    return Coaching(scores_of(given), repaired_scores, reviews, tuple(repaired), request, failure)
