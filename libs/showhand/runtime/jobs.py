"""Long work as a stream of progress that the caller can cancel."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from threading import Event
from typing import Any, TypeVar

from google.protobuf.message import Message

from showhand.model.errors import Interrupted
from showhand.rpc.convert import pack
from showhand.rpc.remote import Progress

M = TypeVar("M", bound=Message)


def stream_job(response_type: type[M], work: Callable[[Progress], Mapping[str, Any]]) -> Iterator[M]:
    """A response for each report that `work` makes, then one with the fields that it returns.

    Once the caller has gone, the next report raises Interrupted inside `work`.
    """
    reports: SimpleQueue[str | None] = SimpleQueue()
    abandoned = Event()

    def report(text: str) -> None:
        if abandoned.is_set():
            raise Interrupted("the caller cancelled")
        reports.put(text)

    with ThreadPoolExecutor(1, "job") as worker:
        outcome = worker.submit(work, report)
        outcome.add_done_callback(lambda _: reports.put(None))
        try:
            while (text := reports.get()) is not None:
                yield pack(response_type, progress=text)
        finally:
            abandoned.set()
    yield pack(response_type, **outcome.result())
