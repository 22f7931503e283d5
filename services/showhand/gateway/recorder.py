"""One take at a time: starting, redoing and ending it. A take is whole only if its own client ends it."""

from dataclasses import dataclass, field, replace
from threading import Lock
from uuid import uuid4

from showhand.gateway.spool import Spool
from showhand.gateway.take import Ending, Take
from showhand.gateway.uploader import REMEMBERED, Uploader
from showhand.model import dates
from showhand.model.errors import InvalidInput, NotFound, Refused
from showhand.model.ids import record_id
from showhand.model.labels import Labels, Mark, check_text
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.rpc.convert import pack, unpack
from showhand.rpc.gateway import SpoolState
from showhand.v1 import demonstration_pb2
from showhand.v1.spool_pb2 import TakeHead

_STORE_SECONDS = 10.0


@dataclass(frozen=True)
class Intent:
    """What is asked for as a take begins."""

    name: str = ""
    labels: Labels = field(default_factory=Labels)
    by_robot: bool = False
    whole_or_none: bool = False
    redo: bool = False


class Recorder:
    def __init__(self, spool: Spool, uploader: Uploader) -> None:
        self._spool, self._uploader, self._lock = spool, uploader, Lock()
        self._takes: dict[str, Take] = {}
        self._open: Take | None = None

    @property
    def recording(self) -> bool:
        return self._open is not None

    def start(self, intent: Intent, start: World | None, arm: str, robot: str) -> str:
        check_text("name", intent.name)
        with self._lock:
            before, replaces = self._to_redo(start) if intent.redo else (demonstration_pb2.Demonstration(), [])
            shown = pack(
                demonstration_pb2.Demonstration,
                id=record_id("demonstration", take_id := uuid4().hex),
                name=intent.name or before.name or "recording",
                start=start,
                arm=arm,
                by_robot=intent.by_robot,
                labels=intent.labels.over(unpack(Labels, before.labels)).over(Labels(robot=robot)),
                recorded=dates.now(),
            )
            self._end(whole=False)
            head = TakeHead(demonstration=shown, whole_or_none=intent.whole_or_none, replaces=replaces)
            self._open = Take(take_id, head, self._spool)
            self._takes = {**dict(list(self._takes.items())[-REMEMBERED:]), take_id: self._open}
        return take_id

    def add(self, samples: Trajectory) -> None:
        if take := self._open:
            take.queue.put(samples)

    def mark(self, name: str, time: float) -> Mark:
        """`time` is on the samples' clock."""
        with self._lock:
            if self._open is None:
                raise Refused("nothing is being recorded")
            return self._open.mark(Mark(time, name))

    def cut_short(self, cause: str) -> None:
        """Ends the take under way, if there is one, and waits for the disk but not for the store."""
        with self._lock:
            if take := self._open:
                self._end(whole=False)
                take.fail(cause)

    def stop(self, take_id: str, whole: bool) -> Ending:
        with self._lock:
            if (take := self._takes.get(take_id)) is None:
                raise NotFound(f"no recording has the id {take_id!r}")
            if take is self._open:
                self._end(whole)
        if take.kept is None:
            return Ending(fault=take.fault)
        self._uploader.flush(_STORE_SECONDS)
        if ending := self._uploader.endings.get(take_id):
            return replace(ending, fault=ending.fault or take.fault)
        why = self._uploader.obstacle or "it is still being uploaded"
        return Ending(take.kept, f"the take is kept in {self._spool.folder} until the store has it: {why}", take.fault)

    def state(self) -> SpoolState:
        backlog = len(self._spool.ended()), self._uploader.obstacle
        if take := self._open:
            return SpoolState(take.id, take.seconds, take.fault, *backlog)
        return SpoolState("", 0.0, "", *backlog)

    def _to_redo(self, start: World | None) -> tuple[demonstration_pb2.Demonstration, list[str]]:
        """The take under way or else the last, and the ids that a whole repeat of it replaces."""
        if (take := self._open) and take.can_be_redone:
            return take.head.demonstration, [*take.head.replaces, take.head.demonstration.id]
        if (last := self._spool.last()) is None:
            raise InvalidInput("this gateway has recorded no take to redo")
        if last.demonstration.HasField("start") and start is None:
            raise InvalidInput(f"the last take, {last.demonstration.name!r}, had a scene; give it again with --scene")
        return last.demonstration, [last.demonstration.id]

    def _end(self, whole: bool) -> None:
        if take := self._open:
            self._open = None
            take.end(whole)
            self._spool.end()
            self._uploader.flush()
