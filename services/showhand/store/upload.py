"""A demonstration as it arrives, checked part by part."""

from datetime import UTC, datetime
from typing import Any

from showhand.model.demonstration import Demonstration, DemonstrationSummary
from showhand.model.errors import InvalidInput
from showhand.model.trajectory import MAX_SAMPLES, Trajectory, concatenate
from showhand.rpc.convert import pack, unpack
from showhand.v1 import demonstration_pb2 as pb


class Upload:
    def __init__(self, demonstration_id: str, head: pb.Demonstration) -> None:
        first = unpack(Demonstration, head).trajectory
        self.id = head.id = demonstration_id
        self._head, self._began, self._last, self._samples = head, first.times[0], first[-1:], len(first)
        self.chunks: list[dict[str, Any]] = []

    def extend(self, more: pb.Trajectory) -> None:
        part = unpack(Trajectory, more)
        concatenate([self._last, part[:1]])
        self._last, self._samples = part[-1:], self._samples + len(part)
        if self._samples > MAX_SAMPLES:
            raise InvalidInput(f"a recording may hold {MAX_SAMPLES:,} samples")
        self.chunks.append(
            {"demonstration_id": self.id, "position": len(self.chunks), "body": more.SerializeToString()}
        )

    def row(self) -> dict[str, Any]:
        duration, now = float(self._last.times[0] - self._began), datetime.now(UTC).isoformat(timespec="seconds")
        summary = DemonstrationSummary(self.id, self._head.name, self._samples, duration, self._last.channels, now)
        return {
            "id": self.id,
            "body": self._head.SerializeToString(),
            "summary": pack(pb.DemonstrationSummary, **vars(summary)).SerializeToString(),
            "by_robot": self._head.by_robot,
        }
