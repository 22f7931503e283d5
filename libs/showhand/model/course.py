"""What is asked of a movement primitive when it is rolled out."""

from dataclasses import dataclass, replace

import numpy as np

from showhand.model.arrays import Array, checked_quats
from showhand.model.errors import InvalidInput
from showhand.model.obstacle import MAX_OBSTACLES, Obstacle
from showhand.model.pose import Pose
from showhand.model.primitive import Primitive, checked_coordinates, checked_frame, checked_positive

MAX_VIA_POINTS = 20
_LINEAR = ("start", "goal", "start_velocity", "final_velocity")
_ANGULAR = ("start_angular_velocity", "final_angular_velocity")
_QUATS = ("start_quat_xyzw", "goal_quat_xyzw")
_NOT_FOR_RHYTHMS = ("goal_quat_xyzw", "final_velocity", "final_angular_velocity", "via", "obstacles")
_RATES = ("velocity", "acceleration", "jerk", "angular_speed")


@dataclass(frozen=True, eq=False)
class Via:
    """A point to pass through."""

    position: Array
    phase: float | None = None
    """When, from 0 at the start to 1 at the goal. If None, when the motion passes nearest to it."""
    quat_xyzw: Array | None = None

    def __post_init__(self) -> None:
        vars(self)["position"] = checked_coordinates("a via point", self.position, (None,))
        _take_arrays(self, (), ("quat_xyzw",))
        if self.phase is not None and not 0 < self.phase < 1:
            raise InvalidInput(f"a via point's phase: expected a number between 0 and 1, got {self.phase}")


@dataclass(frozen=True, eq=False)
class Limits:
    """Each is one number for all dimensions, or one for each. An arm's profile has the first five."""

    velocity: Array | None = None
    acceleration: Array | None = None
    jerk: Array | None = None
    lower: Array | None = None
    upper: Array | None = None
    angular_speed: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None:
                continue
            try:
                bounds = np.array(value, dtype=np.float64, ndmin=1)
            except (TypeError, ValueError):
                raise InvalidInput(f"{name} limit: expected numbers") from None
            if bounds.ndim > 1 or not bounds.size or not (bounds > 0 if name in _RATES else ~np.isnan(bounds)).all():
                raise InvalidInput(f"{name} limit: expected numbers{' above 0' * (name in _RATES)}, got {value}")
            vars(self)[name] = checked_positive(name, value) if name == "angular_speed" else bounds


@dataclass(frozen=True, eq=False)
class Course:
    """Whatever is None stays as it was shown. All of it is in the world's frame, and velocities are per second."""

    start: Array | None = None
    goal: Array | None = None
    """Of a rhythm, the centre of its first cycle."""
    start_quat_xyzw: Array | None = None
    goal_quat_xyzw: Array | None = None
    start_velocity: Array | None = None
    final_velocity: Array | None = None
    start_angular_velocity: Array | None = None
    final_angular_velocity: Array | None = None
    duration: float | None = None
    """Seconds to the goal. Of a rhythm, how long it goes on in a chain or an execution."""
    frame: Pose | None = None
    """The primitive's frame in the world: where its object is now."""
    via: tuple[Via, ...] = ()
    """In the order in which they are passed."""
    obstacles: tuple[Obstacle, ...] = ()
    limits: Limits | None = None
    period: float | None = None
    """Seconds for each cycle of a rhythm."""
    amplitude: float | None = None
    """A rhythm's size, as a multiple of that shown."""

    def __post_init__(self) -> None:
        _take_arrays(self, _LINEAR + _ANGULAR, _QUATS)
        for name in ("duration", "period", "amplitude"):
            if (number := getattr(self, name)) is not None:
                vars(self)[name] = checked_positive(name, number)
        for name, kind, most in (("via", Via, MAX_VIA_POINTS), ("obstacles", Obstacle, MAX_OBSTACLES)):
            items = getattr(self, name)
            if not isinstance(items, list | tuple) or len(items) > most or not all(isinstance(x, kind) for x in items):
                raise InvalidInput(f"{name}: expected a list of at most {most}, each of type {kind.__name__}")
            vars(self)[name] = tuple(items)
        if not isinstance(self.limits, Limits | None):
            raise InvalidInput("limits: expected Limits")

    def suited_to(self, primitive: Primitive) -> "Course":
        """This one, with the primitive's own frame if it has none. It refuses a primitive that it does not suit."""
        for part in (self, *self.via, *filter(None, [self.limits])):
            _require_suits(part, primitive)
        if self.obstacles and len(primitive.start) not in (2, 3):
            raise InvalidInput(f"obstacles need 2 or 3 dimensions, but this primitive has {len(primitive.start)}")
        for name in _NOT_FOR_RHYTHMS if primitive.rhythmic else ("period", "amplitude"):
            if getattr(self, name) is not None and np.size(getattr(self, name)):
                raise InvalidInput(f"a primitive that is {'not ' * (not primitive.rhythmic)}rhythmic takes no {name}")
        return self if self.frame or not primitive.frame else replace(self, frame=primitive.frame)


@dataclass(frozen=True, eq=False)
class Leg:
    """One primitive of a chain. It starts where and as fast as the one before ends."""

    primitive: Primitive
    course: Course | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.primitive, Primitive) or not isinstance(self.course, Course | None):
            raise InvalidInput("a leg: expected a primitive and a Course")


@dataclass(frozen=True, eq=False)
class Change:
    """What is new at one step of an execution, in the world's frame."""

    goal: Array | None = None
    goal_quat_xyzw: Array | None = None
    goal_velocity: Array | None = None
    """How fast the goal itself moves, until another goal or frame is given. The motion then meets it with no lag."""
    frame: Pose | None = None
    position: Array | None = None
    """Where the arm really is, after a push. The next two say the same of its velocity and orientation."""
    velocity: Array | None = None
    quat_xyzw: Array | None = None

    def __post_init__(self) -> None:
        _take_arrays(self, ("goal", "goal_velocity", "position", "velocity"), ("goal_quat_xyzw", "quat_xyzw"))
        if self.goal_velocity is not None and self.goal is None and self.frame is None:
            raise InvalidInput("goal_velocity: expected a goal or a frame with it")

    def require_suits(self, primitive: Primitive) -> None:
        _require_suits(self, primitive)
        if primitive.rhythmic and self.goal_quat_xyzw is not None:
            raise InvalidInput("a primitive that is rhythmic takes no goal_quat_xyzw")


def _require_suits(part: object, primitive: Primitive) -> None:
    dimensions = len(primitive.start)
    for name, value in vars(part).items():
        if value is None:
            continue
        turning = "quat" in name or "angular" in name
        if turning and not primitive.turns:
            raise InvalidInput(f"this primitive was fitted without orientations, so it takes no {name}")
        if name == "frame" and dimensions != 3:
            raise InvalidInput(f"a frame needs 3 dimensions, but this primitive has {dimensions}")
        size = 4 if "quat" in name else 3 if turning else dimensions
        if isinstance(value, np.ndarray) and len(value) not in (size, 1 if isinstance(part, Limits) else size):
            raise InvalidInput(f"{type(part).__name__}.{name}: expected {size} numbers, got {len(value)}")


def _take_arrays(value: object, vectors: tuple[str, ...], quats: tuple[str, ...]) -> None:
    """Replaces these fields by checked copies, as a caller may go on to write to its own arrays."""
    fields = vars(value)
    if (frame := fields.get("frame")) is not None:
        fields["frame"] = checked_frame(frame)
    for names, check, size in ((vectors, checked_coordinates, None), (quats, checked_quats, 4)):
        fields |= {name: check(name, fields[name], (size,)).copy() for name in names if fields[name] is not None}
