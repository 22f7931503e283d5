"""Facts about a scene, from poses and shapes alone, by the same code for a real arm and a simulated one."""

from showhand.predicates.relations import lab_facts, lab_predicates, places_under, state_of, tool_facts
from showhand.predicates.tracker import Tracker, plain_gaps, replay, with_plain_gripper

__all__ = [
    "Tracker",
    "lab_facts",
    "lab_predicates",
    "places_under",
    "plain_gaps",
    "replay",
    "state_of",
    "tool_facts",
    "with_plain_gripper",
]
