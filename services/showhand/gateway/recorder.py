"""Writes an arm's samples to the spool as they come, on a thread of its own, so that a slow disk holds up no servo."""

from dataclasses import dataclass, replace
from queue import SimpleQueue
from threading import Lock, Thread
from uuid import uuid4

from showhand.gateway.spool import Spool
from showhand.gateway.uploader import Uploader
from showhand.model import dates
from showhand.model.demonstration import MAX_MARKS, DemonstrationSummary
from showhand.model.errors import InvalidInput, NotFound, Refused
from showhand.model.ids import record_id
from showhand.model.labels import Labels, Mark, check_text
from showhand.model.trajectory import MAX_SAMPLES, Trajectory
from showhand.model.world import World
from showhand.rpc.convert import pack, unpack
from showhand.rpc.gateway import SpoolState
from showhand.v1 import demonstration_pb2
from showhand.v1.spool_pb2 import SpoolEntry, TakeHead

_REMEMBERED = 100
_STORE_SECONDS = 10.0


@dataclass(frozen=True)
class Intent:
    """What is asked for as a take begins."""

    name: str = ""
    labels: Labels = Labels()  # noqa: RUF009 - it is immutable
    by_robot: bool = False
    whole_or_none: bool = False
    redo: bool = False


@dataclass(frozen=True)
class Ending:
    demonstration: DemonstrationSummary | None
    waiting: str
    fault: str


class Recorder:
    def __init__(self, spool: Spool, uploader: Uploader) -> None:
        self._spool, self._uploader, self._lock = spool, uploader, Lock()
        self._takes: dict[str, _Take] = {}
        self._open: _Take | None = None

    def start(self, intent: Intent, start: World | None, arm: str, robot: str) -> str:
        check_text("name", intent.name)
        with self._lock:
            self._end()
            name, labels, replaces = intent.name or "recording", intent.labels, ""
            if intent.redo:
                if (last := self._spool.last()) is None:
                    raise InvalidInput("this gateway has recorded no take to redo")
                before = last.demonstration
                name, labels, replaces = (
                    intent.name or before.name,
                    labels.over(unpack(Labels, before.labels)),
                    before.id,
                )
            take_id = uuid4().hex
            shown = pack(
                demonstration_pb2.Demonstration,
                id=record_id("demonstration", take_id),
                name=name,
                start=start,
                arm=arm,
                by_robot=intent.by_robot,
                labels=labels.over(Labels(robot=robot)),
                recorded=dates.now(),
            )
            head = TakeHead(demonstration=shown, whole_or_none=intent.whole_or_none, replaces=replaces)
            self._open = _Take(take_id, head, self._spool)
            self._takes = {**dict(list(self._takes.items())[-_REMEMBERED:]), take_id: self._open}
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

    def fail(self, cause: str) -> None:
        """Stops the take under way, if there is one, as cut short."""
        if take := self._open:
            take.fail(cause)

    def end(self) -> None:
        """Ends the take under way, if there is one, and waits for the disk but not for the store."""
        with self._lock:
            self._end()

    def stop(self, take_id: str, discard: bool) -> Ending:
        with self._lock:
            if (take := self._takes.get(take_id)) is None:
                raise NotFound(f"no recording has the id {take_id!r}")
            if take is self._open:
                self._end(discard)
        if take.kept is None:
            return Ending(None, "", take.fault)
        self._uploader.flush(_STORE_SECONDS)
        if isinstance(outcome := self._uploader.outcome(take_id), str):
            return Ending(
                take.kept, f"the take is kept in {self._spool.folder} until the store has it: {outcome}", take.fault
            )
        return Ending(outcome, "", take.fault)

    def state(self) -> SpoolState:
        backlog = len(self._spool.ended()), self._uploader.obstacle
        if take := self._open:
            return SpoolState(take.id, take.kept.duration if take.kept else 0.0, take.fault, *backlog)
        return SpoolState("", 0.0, "", *backlog)

    def _end(self, discard: bool | None = None) -> None:
        if take := self._open:
            self._open = None
            take.end(take.head.whole_or_none if discard is None else discard)
            self._spool.end()
            self._uploader.flush()


class _Take:
    def __init__(self, take_id: str, head: TakeHead, spool: Spool) -> None:
        self.id, self.head, self.fault, self._spool = take_id, head, "", spool
        self.kept: DemonstrationSummary | None = None
        """What is on disk."""
        self.queue: SimpleQueue[Trajectory | None] = SimpleQueue()
        self._path, self._writer = spool.begin(take_id, head)
        self._began, self._marks, self._appending = 0.0, 0, Lock()
        self._thread = Thread(target=self._write, name="spool", daemon=True)
        self._thread.start()

    def mark(self, mark: Mark) -> Mark:
        if self._marks >= MAX_MARKS:
            raise Refused(f"a recording may hold {MAX_MARKS:,} marks")
        if not self._append([pack(SpoolEntry, mark=mark)]):
            raise Refused(self.fault)
        self._marks += 1
        return replace(mark, time=max(0.0, mark.time - self._began) if self.kept else 0.0)

    def end(self, discard: bool) -> None:
        self.queue.put(None)
        self._thread.join()
        if discard:
            self._path.unlink()
            self.kept = None
        else:
            self._append([SpoolEntry(ended=True)])
        self._writer.close()

    def fail(self, cause: str) -> None:
        self.fault = (
            self.fault or f"the recording stopped after {self.kept.duration if self.kept else 0:.1f} s: {cause}"
        )

    def _write(self) -> None:
        """All that came during one sync goes into the next, so a slow disk does not fall ever further behind."""
        ended = False
        while not ended:
            waiting = [self.queue.get(), *(self.queue.get() for _ in range(self.queue.qsize()))]
            ended = None in waiting
            if batches := [samples for samples in waiting if samples is not None]:
                self._keep(batches)

    def _keep(self, batches: list[Trajectory]) -> None:
        first, samples = self.kept is None, sum(map(len, batches)) + (self.kept.samples if self.kept else 0)
        if samples > MAX_SAMPLES:
            self.fail(f"a recording may hold {MAX_SAMPLES:,} samples")
        if not self._append([pack(SpoolEntry, samples=each) for each in batches]):
            return
        shown = self.head.demonstration
        self._began = float(batches[0].times[0]) if first else self._began
        extent = samples, float(batches[-1].times[-1]) - self._began, batches[-1].channels
        self.kept = DemonstrationSummary(
            shown.id, shown.name, *extent, "", 1, unpack(Labels, shown.labels), shown.recorded
        )
        if first and not (shown.by_robot or self.head.whole_or_none):
            try:
                self._spool.remember(self.head)
            except OSError as error:
                self.fail(f"cannot write in {self._spool.folder}: {error.strerror}")

    def _append(self, entries: list[SpoolEntry]) -> bool:
        with self._appending:
            try:
                if not self.fault:
                    self._writer.append(entries)
            except OSError as error:
                self.fail(f"cannot write in {self._spool.folder}: {error.strerror}")
            return not self.fault
