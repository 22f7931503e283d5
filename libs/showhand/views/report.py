"""A lesson's outcome as one HTML page that needs no network."""

from collections.abc import Callable, Sequence

from showhand.kinematics.profiles import ArmProfile
from showhand.model.coaching import Coaching
from showhand.model.cuts import Cut
from showhand.model.demonstration import Demonstration
from showhand.model.lesson import LessonResult
from showhand.views import words
from showhand.views.advice import advice
from showhand.views.meshes import Surface
from showhand.views.pages import page
from showhand.views.plots import WIDTH, plot_of
from showhand.views.replay import replay_of


def lesson_report(
    result: LessonResult,
    profile: ArmProfile,
    fetch: Callable[[str], Demonstration],
    segment: Callable[[Demonstration], Sequence[Cut]],
    coaching: Coaching | None = None,
) -> str:
    """`fetch` gives a stored recording by its id."""
    shown, surfaces = [fetch(each) for each in result.demonstration_ids], list[Surface]()
    runs = [(task, fetch(task.run.recording_id)) for task in result.tasks if task.run and task.run.recording_id]
    replays = [
        *({"title": f"Task: {task.name}", **replay_of(recorded, profile, surfaces)} for task, recorded in runs),
        *({"title": f"Teacher: {recorded.name}", **replay_of(recorded, profile, surfaces)} for recorded in shown),
    ]
    return page(
        "report.html",
        result=result,
        coaching=coaching,
        advice=advice,
        plots=[plot_of(recorded, [cut.time for cut in segment(recorded)], result.skills) for recorded in shown],
        width=WIDTH,
        words=words,
        runs={task: (number, recorded.trajectory.duration) for number, (task, recorded) in enumerate(runs)},
        replays=replays,
        surfaces=surfaces,
    )
