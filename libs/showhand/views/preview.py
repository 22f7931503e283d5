"""Rehearsals as one HTML page: their steps, the judge's verdicts and their replays."""

from collections.abc import Mapping

from showhand.kinematics.profiles import ArmProfile
from showhand.model.coaching import Failure
from showhand.model.rehearsal import Rehearsal
from showhand.views.advice import failure_words
from showhand.views.meshes import Surface
from showhand.views.pages import page
from showhand.views.replay import replay_of


def plan_preview(rehearsal: Rehearsal, goal: str, profile: ArmProfile) -> str:
    return _preview(goal, [], {"The plan": rehearsal}, profile)


def failure_preview(failure: Failure, as_taught: Rehearsal, repaired: Rehearsal, profile: ArmProfile) -> str:
    remarks = [*failure_words(failure), "The first replay shows what the motion would do if it were made regardless."]
    return _preview("Where the teaching fails", remarks, {"As taught": as_taught, "Repaired": repaired}, profile)


def _preview(title: str, remarks: list[str], rehearsals: Mapping[str, Rehearsal], profile: ArmProfile) -> str:
    surfaces = list[Surface]()
    replays = [{"title": name, **replay_of(each.motion, profile, surfaces)} for name, each in rehearsals.items()]
    return page(
        "preview.html",
        title=title,
        remarks=remarks,
        arm=profile.name,
        rehearsals=rehearsals,
        replays=replays,
        surfaces=surfaces,
    )
