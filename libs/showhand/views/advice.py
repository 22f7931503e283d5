"""The coach's findings in plain words."""

from showhand.model.coaching import Coaching, Failure, Review, Scores
from showhand.model.counts import counted
from showhand.model.lists import listed


def advice(coaching: Coaching) -> dict[str, list[str]]:
    """Lines under each heading that applies."""
    names = counted(len(coaching.skills), "skill")
    reviews = coaching.sub_tasks
    sound = [review for review in reviews if not review.limits]
    sections = {
        "Scores": [
            f"As taught, in {counted(len(reviews), 'sub-task')}: {_scores(coaching.scores)}.",
            f"Repaired, which learns {names}: {_scores(coaching.repaired_scores)}.",
        ],
        "Sub-tasks": [
            *(_review(review) for review in reviews if review.limits),
            *[f"{len(sound)} of {len(reviews)} made a single change, which works wherever its object is."]
            * bool(sound),
        ],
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


def _review(review: Review) -> str:
    words = [f"{review.name!r} {review.does}.", *review.limits]
    if len(review.pieces) > 1:
        cuts = listed([f"{piece.source.start:.1f}" for piece in review.pieces[1:]])
        words.append(f"Repair cuts it in {len(review.pieces)}, at {cuts} s.")
    return " ".join(words)
