"""The parameters of a movement primitive. `showhand.dmp` fits them and rolls them out."""

from dataclasses import dataclass

from showhand.model.arrays import Array, checked, checked_quats
from showhand.model.errors import InvalidInput

MAX_WEIGHTS = 300


@dataclass(frozen=True, eq=False)
class Primitive:
    """A motion in d dimensions, with or without an orientation."""

    duration: float
    start: Array
    goal: Array
    weights: Array
    """(1 + n_weights, d), with three more columns for an orientation. The first row sets the start velocity."""
    start_quat_xyzw: Array | None = None
    goal_quat_xyzw: Array | None = None

    def __post_init__(self) -> None:
        if not 0 < self.duration < float("inf"):
            raise InvalidInput(f"duration: expected seconds above 0, got {self.duration}")
        dimensions = len(checked("start", self.start, (None,)))
        checked("goal", self.goal, (dimensions,))
        turns = self.start_quat_xyzw is not None or self.goal_quat_xyzw is not None
        if turns:
            for name in ("start_quat_xyzw", "goal_quat_xyzw"):
                checked_quats(name, getattr(self, name), (4,))
        if not 2 < len(checked("weights", self.weights, (None, dimensions + 3 * turns))) <= MAX_WEIGHTS + 1:
            raise InvalidInput(f"weights: expected 3 to {MAX_WEIGHTS + 1} rows, got {len(self.weights)}")
