"""Collects an arm's samples into demonstrations."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from uuid import uuid4

from showhand.model.demonstration import Demonstration, DemonstrationSummary
from showhand.model.errors import NotFound
from showhand.model.trajectory import Trajectory, concatenate

Save = Callable[[str, Demonstration], DemonstrationSummary]
"""Stores a demonstration under a request id."""
_REMEMBERED = 100


@dataclass
class _Take:
    finish: Callable[[Trajectory], Demonstration]
    whole_or_none: bool
    parts: list[Trajectory] = field(default_factory=list)
    stored: DemonstrationSummary | None = None


class Recorder:
    """Samples are kept in memory until the store has taken them."""

    def __init__(self, save: Save) -> None:
        self._save, self._lock = save, Lock()
        self._takes: dict[str, _Take] = {}
        self._open: _Take | None = None

    def start(self, finish: Callable[[Trajectory], Demonstration], whole_or_none: bool) -> str:
        self.store_all()
        with self._lock:
            self._takes = dict(list(self._takes.items())[-_REMEMBERED:])
            self._open = _Take(finish, whole_or_none)
            self._takes[take_id := uuid4().hex] = self._open
        return take_id

    def add(self, samples: Trajectory) -> None:
        if take := self._open:
            take.parts.append(samples)

    def stop(self, take_id: str, discard: bool = False) -> DemonstrationSummary | None:
        with self._lock:
            if (take := self._takes.get(take_id)) is None:
                raise NotFound(f"no recording has the id {take_id!r}")
            if take is self._open:
                self._open = None
            if take.parts and not (take.stored or discard):
                take.stored = self._save(take_id, take.finish(concatenate(list(take.parts))))
            take.parts = []
            return take.stored

    def store_all(self) -> None:
        for take_id, take in list(self._takes.items()):
            self.stop(take_id, discard=take.whole_or_none and take is self._open)
