"""MCAP with standard ROS 2 messages, a topic for each channel. All else is in metadata records."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mcap.writer import Writer
from numpy.typing import NDArray
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

from showhand.formats.recordings import _about
from showhand.formats.recordings._field_map import OBJECT
from showhand.formats.recordings._readers.ros_layout import Layout
from showhand.formats.recordings._writers.staged import Staged
from showhand.model import dates
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput

_JOINTS, _POSE, _TEXT = "sensor_msgs/msg/JointState", "geometry_msgs/msg/PoseStamped", "std_msgs/msg/String"
_POSITION, _QUAT = [f"pose.position.{axis}" for axis in "xyz"], [f"pose.orientation.{axis}" for axis in "xyzw"]
_CHANNELS = {
    # A stamp has whole nanoseconds, so the times as they were recorded have a topic too.
    "time": ("/showhand/time", "std_msgs/msg/Float64", ["data"]),
    "position": ("/tool_pose", _POSE, _POSITION),
    "orientation": ("/tool_pose", _POSE, _QUAT),
    "gripper": ("/gripper", _JOINTS, ["position"]),
    "joints": ("/joint_states", _JOINTS, ["position"]),
    "wrench": (
        "/wrench",
        "geometry_msgs/msg/WrenchStamped",
        [f"wrench.{part}.{axis}" for part in ("force", "torque") for axis in "xyz"],
    ),
}
_LAST_STAMP, _MAX_TOPICS = 2**31 * 10**9, 65_535
_ROS = get_typestore(Stores.ROS2_HUMBLE)


def write(path: Path, staged: Sequence[Staged]) -> list[str]:
    if sum(len({slot.key for slot in each.slots}) + 1 for each in staged) > _MAX_TOPICS:
        raise InvalidInput(f"MCAP has room for {_MAX_TOPICS:,} topics; export fewer demonstrations at a time")
    with path.open("wb") as file:
        log = _Log(file)
        for number, each in enumerate(staged):
            _write_one(log, each, f"/demo_{number}" if staged[1:] else "")
            log.writer.flush()  # type: ignore[no-untyped-call]  # so that each can be read without the others' chunks
        log.writer.finish()  # type: ignore[no-untyped-call]
    return []


class _Log:
    def __init__(self, file: Any) -> None:
        self.writer = Writer(file)
        self.writer.start(profile="ros2", library="showhand")
        self._schemas: dict[str, int] = {}

    def channel(self, topic: str, kind: str) -> int:
        if kind not in self._schemas:
            definition = _ROS.generate_msgdef(kind, ros_version=2)[0]
            self._schemas[kind] = self.writer.register_schema(kind, "ros2msg", definition.encode())
        return self.writer.register_channel(topic, "cdr", self._schemas[kind], {"offered_qos_profiles": ""})


class _Publisher:
    """Fills copies of one serialised message with the values of many samples."""

    def __init__(self, channel: int, kind: str, names: list[str]) -> None:
        self.channel = channel
        self.rows: dict[str, list[int]] = {}
        """The rows of a block that go to each path of the message."""
        given = {"frame_id": "world", "w": 1.0} | (
            {"name": names, "position": np.zeros(len(names))} if kind == _JOINTS else {}
        )
        self._blank = bytes(_ROS.serialize_cdr(_message(kind, given), kind))
        self._places = Layout(_ROS.fielddefs, kind, self._blank, cdr=True).numbers

    def messages(self, block: Array, stamps: NDArray[np.int64]) -> list[bytes]:
        data = np.tile(np.frombuffer(self._blank, np.uint8), (len(stamps), 1))
        values: dict[str, Any] = {path: block[rows].T for path, rows in self.rows.items()}
        values["header.stamp.sec"], values["header.stamp.nanosec"] = np.divmod(stamps[:, None], 10**9)
        for path in values.keys() & self._places.keys():
            at, kind, count = self._places[path]
            data[:, at : at + count * kind.itemsize].view(kind)[:] = values[path]
        messages: list[bytes] = data.view(f"V{len(self._blank)}").ravel().tolist()
        return messages


def _message(kind: str, given: dict[str, Any]) -> Any:
    def blank(node: Any, detail: Any) -> Any:
        return _message(detail, given) if node == Nodetype.NAME else 0 if node == Nodetype.BASE else np.zeros(0)

    return _ROS.types[kind](*(given[name] if name in given else blank(*of) for name, of in _ROS.fielddefs[kind][1]))


def _write_one(log: _Log, staged: Staged, prefix: str) -> None:
    publishers: dict[str, _Publisher] = {}
    channels: dict[str, tuple[str, list[str]]] = {}
    for key in dict.fromkeys(slot.key for slot in staged.slots):
        name = re.sub("^(?![A-Za-z])", "object_", re.sub("[^A-Za-z0-9]+", "_", key.removeprefix(OBJECT)).strip("_"))
        topic, kind, paths = _CHANNELS.get(key, (f"/objects/{name}", _POSE, _POSITION + _QUAT))
        while key.startswith(OBJECT) and prefix + topic in publishers:
            topic += "_2"
        topic, rows = prefix + topic, [row for row, slot in enumerate(staged.slots) if slot.key == key]
        if topic not in publishers:
            publishers[topic] = _Publisher(log.channel(topic, kind), kind, [staged.slots[row].axis for row in rows])
        publishers[topic].rows |= dict(zip(paths, [[row] for row in rows] if paths[1:] else [rows], strict=True))
        channels[key] = (topic, paths)
    log.writer.add_metadata(_about.KEY, {"json": json.dumps(_about.describe(staged.head) | {"channels": channels})})

    first, began = staged.spool.low[0], _first_stamp(staged)
    marks = [(began + round(mark.time * 1e9), mark.name) for mark in reversed(staged.head.marks)]
    marks_channel = log.channel(f"{prefix}/marks", _TEXT) if marks else 0
    add, latest = log.writer.add_message, -1

    def add_marks(until: int) -> None:
        while marks and marks[-1][0] <= until:
            stamp, text = marks.pop()
            add(marks_channel, stamp, bytes(_ROS.serialize_cdr(_message(_TEXT, {"data": text}), _TEXT)), stamp)

    for block in staged.spool:
        # Samples less than a nanosecond apart still need stamps of their own.
        order = np.arange(block.shape[1])
        stamps = began + np.round((block[0] - first) * 1e9).astype(np.int64)
        stamps = np.maximum.accumulate(np.maximum(stamps - order, latest + 1)) + order
        latest, numbers = int(stamps[-1]), [each.channel for each in publishers.values()]
        for stamp, *messages in zip(
            stamps.tolist(), *(each.messages(block, stamps) for each in publishers.values()), strict=True
        ):
            if marks and marks[-1][0] <= stamp:
                add_marks(stamp)
            for number, message in zip(numbers, messages):  # noqa: B905, since a keyword here costs a tenth of the time
                add(number, stamp, message, stamp)
    add_marks(_LAST_STAMP)


def _first_stamp(staged: Staged) -> int:
    """The date of recording, if ROS can express it."""
    head = staged.head
    seconds = max([staged.spool.high[0] - staged.spool.low[0], *(mark.time for mark in head.marks)]) + 1
    if seconds * 1e9 >= _LAST_STAMP:
        raise InvalidInput(f"{head.name} lasts longer than a ROS stamp can count")
    stamp = dates.microseconds(head.recorded) * 1000
    return stamp if 0 <= stamp < _LAST_STAMP - seconds * 1e9 else 0
