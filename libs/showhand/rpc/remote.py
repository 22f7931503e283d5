"""Calls to one service, with model values in and typed errors out."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar, cast
from uuid import uuid4

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from showhand.model.errors import Interrupted, ShowhandError, Unavailable
from showhand.rpc.convert import pack
from showhand.rpc.status import typed_errors

T = TypeVar("T")
MAX_MESSAGE_BYTES = 64 * 2**20
MESSAGE_LIMITS = [("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)]
Progress = Callable[[str], object]
STILL_WORKING = ""
"""Progress that is not shown. It lets a job find out that it was cancelled."""


def quiet(_: str) -> None:
    """Takes progress and shows none."""


def open_channel(address: str) -> grpc.Channel:
    # By default gRPC would wait up to two minutes before it looks again for a server that has restarted.
    reconnect = [("grpc.initial_reconnect_backoff_ms", 100), ("grpc.max_reconnect_backoff_ms", 1000)]
    # Without pings, a call with no deadline would wait for ever on a link that has frozen.
    pings = [("grpc.keepalive_time_ms", 5000), ("grpc.http2.ping_timeout_ms", 15_000)]
    pings += [("grpc.keepalive_timeout_ms", 15_000), ("grpc.http2.max_pings_without_data", 0)]
    return grpc.insecure_channel(address, [*MESSAGE_LIMITS, *reconnect, *pings, ("grpc.enable_http_proxy", 0)])


def new_request_id() -> str:
    return uuid4().hex


class Remote:
    def __init__(self, channel: grpc.Channel, service: ServiceDescriptor, patience: float = 0.0) -> None:
        """Give `patience`, in seconds, only to a service whose every call is safe to repeat."""
        self._channel, self._service, self._patience, self._has_answered = channel, service, patience, False

    def patiently(self, attempt: Callable[[], T]) -> T:
        """Tries again while a service that has answered before is gone. A wrong address thus fails at once."""
        deadline = None
        while True:
            try:
                outcome, self._has_answered = attempt(), True
                return outcome
            except Unavailable:
                deadline = deadline or time.monotonic() + self._patience
                if not self._has_answered or time.monotonic() >= deadline:
                    raise
                time.sleep(0.1)

    def call(self, method: str, /, **fields: Any) -> Any:
        return self.patiently(partial(self.once, method, **fields))

    def once(self, method: str, /, *, timeout: float | None = 120, **fields: Any) -> Any:
        request_type, rpc = self._method(method, self._channel.unary_unary)
        with typed_errors():
            return rpc(pack(request_type, **fields), timeout=timeout)

    def begin(self, method: str, /, **fields: Any) -> "grpc.Future[Any]":
        """A call that goes on meanwhile."""
        request_type, rpc = self._method(method, self._channel.unary_unary)
        outcome: grpc.Future[Any] = rpc.future(pack(request_type, **fields))
        return outcome

    def call_for(self, caller: grpc.ServicerContext, method: str, /, **fields: Any) -> Any:
        """A call made on behalf of one that is being served, and cancelled as soon as that one ends."""
        if caller.is_active():
            outcome = self.begin(method, **fields)
            if not caller.add_callback(cast(Callable[[], None], outcome.cancel)):
                outcome.cancel()
            with suppress(grpc.FutureCancelledError), typed_errors():
                return outcome.result()
        raise Interrupted("the caller cancelled")

    def send(self, method: str, messages: Iterable[Message], *, timeout: float | None = 120) -> Any:
        with _drawing_on(messages) as requests, typed_errors():
            return self._method(method, self._channel.stream_unary)[1](requests, timeout=timeout)

    def exchange(self, method: str, messages: Iterable[Message]) -> Generator[Any, None, None]:
        """The responses, which come while `messages` are still being sent. Closing the generator cancels the call."""
        with _drawing_on(messages) as requests:
            yield from _responses(self._method(method, self._channel.stream_stream)[1](requests))

    def stream(self, method: str, /, *, timeout: float | None = None, **fields: Any) -> Generator[Any, None, None]:
        """The responses. Closing the generator cancels the call."""
        request_type, rpc = self._method(method, self._channel.unary_stream)
        yield from _responses(rpc(pack(request_type, **fields), timeout=timeout))

    def job(self, method: str, progress: Progress, /, **fields: Any) -> Any:
        """The last response of a call that reports its progress."""
        with closing(self.stream(method, **fields)) as responses:
            for response in responses:
                if response.progress:
                    progress(response.progress)
        return response

    def _method(self, name: str, kind: Any) -> tuple[Any, Any]:
        method = self._service.methods_by_name[name]
        request_type, response_type = GetMessageClass(method.input_type), GetMessageClass(method.output_type)
        path = f"/{self._service.full_name}/{name}"
        return request_type, kind(path, request_type.SerializeToString, response_type.FromString)


def _responses(call: Any) -> Iterator[Any]:
    try:
        with typed_errors():
            yield from call
    finally:
        call.cancel()


@contextmanager
def _drawing_on(messages: Iterable[Message]) -> Iterator[Iterator[Message]]:
    """gRPC draws on the requests in a thread of its own, and would hide an error there from the caller."""
    failures: list[Exception] = []

    def requests() -> Iterator[Message]:
        try:
            yield from messages
        except Exception as error:
            failures.append(error)
            raise

    try:
        yield requests()
    except ShowhandError:
        if failures:
            raise failures[0] from None
        raise
