"""A movement primitive in motion."""

from dataclasses import dataclass

from showhand.model.arrays import Array, checked
from showhand.model.course import Course
from showhand.model.errors import InvalidInput
from showhand.model.primitive import MAX_WEIGHTS, Primitive, checked_coordinates, checked_positive


@dataclass(frozen=True, eq=False)
class Rollout:
    """A row for each time, in the world's frame."""

    times: Array
    """Those asked for, spread further apart if limits slowed the motion."""
    positions: Array
    velocities: Array
    quats_xyzw: Array | None = None
    angular_velocities: Array | None = None
    variances: Array | None = None
    """As the primitive's, and along its own axes."""


@dataclass(frozen=True, eq=False)
class Curve:
    """A primitive laid on a course, as a function of time.

    Its columns are the d positions and, if it turns, a quaternion and a rotation vector that is applied after it.
    """

    controls: Array
    """Of a cubic spline over the phase."""
    duration: float
    turns: bool
    rhythmic: bool
    begins: float = 0.0
    """The time at phase 0."""
    drift: Array | None = None
    """How fast each column of the goal moves."""
    detour: Array | None = None
    """The part of `controls` that leads round obstacles."""
    offset: Array | None = None
    """How far the motion is off the spline at the time `since`, with its velocity and acceleration."""
    since: float = 0.0
    rate: float = 0.0
    """Per second, at which the spring takes the offset away."""

    @property
    def dimensions(self) -> int:
        return int(self.controls.shape[1]) - 7 * self.turns

    @property
    def ends(self) -> float:
        return self.begins + self.duration


@dataclass(frozen=True, eq=False)
class Execution:
    """A motion under way. Each step gives a new one, so a step may be repeated or thrown away."""

    primitive: Primitive
    course: Course
    curve: Curve
    time: float
    """Seconds since it began."""
    done: bool
    """Whether its time is up and it has reached its goal."""
    position: Array
    velocity: Array
    quat_xyzw: Array | None = None
    angular_velocity: Array | None = None

    def checked(self) -> "Execution":
        """This one, if its parts fit together. For one that comes from outside."""
        primitive, curve = self.primitive, self.curve
        self.course.suited_to(primitive)
        columns = len(primitive.start) + 7 * primitive.turns
        count = len(checked("controls", curve.controls, (None, columns)))
        shapes = {"drift": (columns,), "detour": (count, len(primitive.start)), "offset": (3, columns)}
        for name, shape in shapes.items():
            if getattr(curve, name) is not None:
                checked(name, getattr(curve, name), shape)
        checked_coordinates("its times", [self.time, curve.begins, curve.since], (3,))
        checked_positive("duration", curve.duration)
        checked_positive("rate", 1 if curve.offset is None else curve.rate)
        alike = (curve.turns, curve.rhythmic) == (primitive.turns, primitive.rhythmic)
        if not (alike and 4 <= count <= MAX_WEIGHTS + 2 and max(curve.begins, curve.since) <= self.time):
            raise InvalidInput("execution: expected one as the last step gave it")
        return self
