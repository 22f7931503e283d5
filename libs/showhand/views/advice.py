"""The coach's findings in plain words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from showhand.model.coaching import Coaching, Failure, Review, Scores
from showhand.model.counts import counted
from showhand.model.lists import listed

_MOST_REVIEWS = 10


def advice(coaching: Coaching) -> dict[str, list[str]]:
    """Lines under each heading that applies."""
    names = counted(len(coaching.skills), "skill")
    reviews = coaching.sub_tasks
    sections = {
        "Scores": [
            f"As taught, in {counted(len(reviews), 'sub-task')}: {_scores(coaching.scores)}.",
            f"Repaired, which learns {names}: {_scores(coaching.repaired_scores)}.",
            "Abstraction counts the parts that can be used again. Binary is 1 if the task was divided at all, and"
            " perfect is 1 if the parts still work when objects move.",
        ],
        "Sub-tasks": list(_reviews(reviews)),
        "Where it fails as taught": failure_words(coaching.failure) if coaching.failure else [],
        "Show next": [coaching.request.ask, coaching.request.why],
    }
    return {heading: lines for heading, lines in sections.items() if lines}


def failure_words(failure: Failure) -> list[str]:
    return [
        f"Take {failure.sub_task!r}, whose goal is {failure.goal}, and suppose that {failure.difference}.",
        f"As taught there is then no plan: {failure.reason}.",
        f"Repaired, there is one of {counted(len(failure.repaired.steps), 'step')}.",
    ]


def _scores(scores: Scores) -> str:
    return ", ".join(f"{name} {value}" for name, value in vars(scores).items())


def _reviews(reviews: Sequence[Review]) -> Iterator[str]:
    """What is true of several is said once."""
    alike: dict[object, list[Review]] = defaultdict(list)
    for review in (each for each in reviews if each.limits):
        alike[review.does, review.limits].append(review)
    groups = list(alike.values())
    for first, *others in groups[:_MOST_REVIEWS]:
        names = listed([repr(other.name) for other in others]) if len(others) < 4 else f"{len(others)} others"
        yield _review(first) + f" Much the same goes for {names}." * bool(others)
    if rest := sum(map(len, groups[_MOST_REVIEWS:])):
        yield f"That leaves {counted(rest, 'sub-task')} with limits, which `showhand coach --json` lists."
    if sound := sum(not review.limits for review in reviews):
        yield f"{sound} of {len(reviews)} made a single change, which still works when its object is moved."


def _review(review: Review) -> str:
    words = [f"{review.name!r} {review.does}.", *review.limits]
    if len(review.pieces) > 1:
        cuts = listed([f"{piece.source.start:.1f}" for piece in review.pieces[1:]])
        words.append(f"Repair cuts it in {len(review.pieces)}, at {cuts} s.")
    return " ".join(words)
