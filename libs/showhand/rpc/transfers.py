"""Demonstrations to and from the store, a few megabytes to a call, so that a call that fails is cheap to repeat."""

import reprlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from google.protobuf.message import Message

from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.errors import InvalidInput, ShowhandError, Unavailable
from showhand.model.ids import versioned
from showhand.model.trajectory import Trajectory
from showhand.rpc.convert import pack, unpack
from showhand.rpc.remote import Remote
from showhand.v1 import store_pb2 as pb

_CALL_VALUES, _CALL_PARTS = 2**19, 500
_DOWNLOAD_PARTS = 4


def checksum_of(part: Message) -> int:
    return zlib.crc32(part.SerializeToString(deterministic=True))


def upload(remote: Remote, request_id: str, shown: Iterable[Demonstration | DemonstrationStream]) -> Sequence[Any]:
    """The summaries' messages. The next call's parts are read and packed while the store commits the last's."""
    sender, sending = ThreadPoolExecutor(1, "upload"), Future[Any]()
    sending.set_result(pb.SaveDemonstrationsResponse())
    batch: list[pb.SaveDemonstrationsRequest] = []
    earlier: dict[int, int] = {}
    values = held = position = 0

    def send(messages: list[pb.SaveDemonstrationsRequest], end: int) -> Any:
        messages[0].request_id = request_id
        messages[0].first_part = end - sum(bool(message.WhichOneof("part")) for message in messages)
        return remote.patiently(partial(remote.send, "SaveDemonstrations", messages))

    try:
        for field, part, size in parts_of(shown):
            position += 1
            message = pack(pb.SaveDemonstrationsRequest, **{field: part})
            if position <= held and not batch:  # an earlier try got this far
                earlier = earlier or dict(remote.call("GetUpload", request_id=request_id).checksums)
                if earlier.get(position - 1) in (None, checksum_of(getattr(message, field))):
                    continue
            batch.append(message)
            if (values := values + size) >= _CALL_VALUES or len(batch) >= _CALL_PARTS:
                held = sending.result().parts
                sending, batch, values = sender.submit(send, batch, position), [], 0
        sending.result()
        return list(send([*batch, pb.SaveDemonstrationsRequest(finish=True)], position).demonstrations)
    except BaseException as error:
        wait([sending], timeout=5)
        if not isinstance(error, Unavailable):  # then what has arrived stays, for the next try
            with suppress(ShowhandError):
                remote.once("CancelUpload", request_id=request_id, timeout=10)
        raise
    finally:
        sender.shutdown(wait=False)


def download(remote: Remote, id_or_name: str) -> DemonstrationStream:
    def fetch(reference: str, first_part: int, max_parts: int) -> list[Any]:
        fields = {"id": reference, "first_part": first_part, "max_parts": max_parts}
        return remote.patiently(lambda: list(remote.stream("GetDemonstration", timeout=120, **fields)))

    (first,) = fetch(id_or_name, 0, 1)
    head, parts = unpack(Demonstration, first.demonstration), first.parts

    def rest() -> Iterator[Trajectory]:
        for position in range(1, parts, _DOWNLOAD_PARTS):
            for response in fetch(versioned(head.id, head.version), position, _DOWNLOAD_PARTS):
                yield unpack(Trajectory, response.more)

    return DemonstrationStream(head, rest)


def parts_of(shown: Iterable[Demonstration | DemonstrationStream]) -> Iterator[tuple[str, object, int]]:
    """Each with the name of its field, and the number of its values."""
    for each in shown:
        if not isinstance(each, Demonstration | DemonstrationStream):
            raise InvalidInput(f"expected a Demonstration, got {reprlib.repr(each)}")
        head, parts = (each, [each.trajectory]) if isinstance(each, Demonstration) else (each.head, each.parts())
        if not isinstance(head.trajectory, Trajectory):
            raise InvalidInput(f"trajectory: expected a Trajectory, got {reprlib.repr(head.trajectory)}")
        chunks = (chunk for part in parts for chunk in part.chunks())
        first = next(chunks)
        yield "demonstration", replace(head, trajectory=first), first.size
        yield from (("more", chunk, chunk.size) for chunk in chunks)
