"""A take under way. Its samples go to disk on a thread of its own, so that a slow disk holds up no servo."""

from dataclasses import dataclass, replace
from queue import SimpleQueue
from threading import Lock, Thread

from showhand.gateway.spool import Spool
from showhand.model.demonstration import MAX_MARKS, DemonstrationSummary
from showhand.model.errors import Refused
from showhand.model.labels import Labels, Mark
from showhand.model.trajectory import MAX_SAMPLES, Trajectory
from showhand.rpc.convert import pack, unpack
from showhand.v1.spool_pb2 import SpoolEntry, TakeHead


@dataclass(frozen=True)
class Ending:
    """What came of a take."""

    demonstration: DemonstrationSummary | None = None
    waiting: str = ""
    fault: str = ""
    replaced: tuple[str, ...] = ()


class Take:
    def __init__(self, take_id: str, head: TakeHead, spool: Spool) -> None:
        self.id, self.head, self.fault, self._spool = take_id, head, "", spool
        self.kept: DemonstrationSummary | None = None
        """What is on disk."""
        self.queue: SimpleQueue[Trajectory | None] = SimpleQueue()
        self._writer = spool.begin(take_id, head)
        self._began, self._marks, self._appending = 0.0, 0, Lock()
        self._thread = Thread(target=self._write, name="spool", daemon=True)
        self._thread.start()

    @property
    def seconds(self) -> float:
        return self.kept.duration if self.kept else 0.0

    @property
    def can_be_redone(self) -> bool:
        return not (self.head.demonstration.by_robot or self.head.whole_or_none)

    def mark(self, mark: Mark) -> Mark:
        if self._marks >= MAX_MARKS:
            raise Refused(f"a recording may hold {MAX_MARKS:,} marks")
        if not self._append([pack(SpoolEntry, mark=mark)]):
            raise Refused(self.fault)
        self._marks += 1
        return replace(mark, time=max(0.0, mark.time - self._began) if self.kept else 0.0)

    def end(self, whole: bool) -> None:
        self.queue.put(None)
        self._thread.join()
        if not (self._append([SpoolEntry(whole=whole)]) and whole) and self.head.whole_or_none:
            self.kept = None
        self._writer.close()

    def fail(self, cause: str) -> None:
        self.fault = self.fault or f"the recording stopped after {self.seconds:.1f} s: {cause}"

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
        labels = unpack(Labels, shown.labels)
        self.kept = DemonstrationSummary(shown.id, shown.name, *extent, "", labels=labels, recorded=shown.recorded)
        if first and self.can_be_redone:
            try:
                self._spool.remember(self.head)
            except OSError as error:
                self._fail_to_write(error)

    def _append(self, entries: list[SpoolEntry]) -> bool:
        with self._appending:
            try:
                if not self.fault:
                    self._writer.append(entries)
            except OSError as error:
                self._fail_to_write(error)
            return not self.fault

    def _fail_to_write(self, error: OSError) -> None:
        self.fail(f"cannot write in {self._spool.folder}: {error.strerror}")
