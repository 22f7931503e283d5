"""Calls to one service, with model values in and typed errors out."""

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing, suppress
from typing import Any
from uuid import uuid4

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from showhand.model.errors import Interrupted
from showhand.rpc.convert import pack
from showhand.rpc.status import typed_errors

MAX_MESSAGE_BYTES = 64 * 2**20
MESSAGE_LIMITS = [("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)]
Progress = Callable[[str], object]
STILL_WORKING = ""
"""Progress that is not shown. It lets a job find out that it was cancelled."""


def quiet(_: str) -> None:
    """Takes progress and shows none."""


def open_channel(address: str) -> grpc.Channel:
    return grpc.insecure_channel(address, [*MESSAGE_LIMITS, ("grpc.enable_http_proxy", 0)])


def new_request_id() -> str:
    return uuid4().hex


class Remote:
    def __init__(self, channel: grpc.Channel, service: ServiceDescriptor) -> None:
        self._channel, self._service = channel, service

    def call(self, method: str, /, *, timeout: float | None = 120, **fields: Any) -> Any:
        request_type, rpc = self._method(method, self._channel.unary_unary)
        with typed_errors():
            return rpc(pack(request_type, **fields), timeout=timeout)

    def call_for(self, caller: grpc.ServicerContext, method: str, /, **fields: Any) -> Any:
        """A call made on behalf of one that is being served, and cancelled as soon as that one ends."""
        if caller.is_active():
            request_type, rpc = self._method(method, self._channel.unary_unary)
            outcome = rpc.future(pack(request_type, **fields))
            if not caller.add_callback(outcome.cancel):
                outcome.cancel()
            with suppress(grpc.FutureCancelledError), typed_errors():
                return outcome.result()
        raise Interrupted("the caller cancelled")

    def send(self, method: str, requests: Iterable[Mapping[str, Any]]) -> Any:
        request_type, rpc = self._method(method, self._channel.stream_unary)
        # gRPC would swallow an error raised while it draws on an iterator, so the messages are made first.
        messages = [pack(request_type, **fields) for fields in requests]
        with typed_errors():
            return rpc(iter(messages))

    def stream(self, method: str, /, **fields: Any) -> Generator[Any, None, None]:
        """The responses. Closing the generator cancels the call."""
        request_type, rpc = self._method(method, self._channel.unary_stream)
        responses = rpc(pack(request_type, **fields))
        try:
            with typed_errors():
                yield from responses
        finally:
            responses.cancel()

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
