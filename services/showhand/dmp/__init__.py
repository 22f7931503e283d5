"""Dynamic movement primitives: fit one to a motion, and roll it out on a new course. See docs/primitives.md."""

from showhand.dmp._chain import chain
from showhand.dmp._execution import step
from showhand.dmp._primitive import Dmp, fit, fit_rhythm, fit_several
from showhand.model.course import Course, Leg, Limits, Via
from showhand.model.obstacle import Obstacle
from showhand.model.primitive import Example
from showhand.model.rollout import Execution, Rollout

__all__ = [
    "Course",
    "Dmp",
    "Example",
    "Execution",
    "Leg",
    "Limits",
    "Obstacle",
    "Rollout",
    "Via",
    "chain",
    "fit",
    "fit_rhythm",
    "fit_several",
    "step",
]
