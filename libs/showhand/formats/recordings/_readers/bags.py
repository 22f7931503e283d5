"""ROS 1 bags, and ROS 2 bags as a folder or as one of its files."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from showhand.formats.document import Document
from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._readers.folders import inside
from showhand.formats.recordings._readers.inflate import inflate_to, inflated
from showhand.formats.recordings._readers.mcap_files import McapFile
from showhand.formats.recordings._readers.messages import Log, Message, Topic, log_source
from showhand.formats.recordings._source import Source


def read_ros1(path: Path, field_map: FieldMap) -> Iterator[Source]:
    from rosbags.rosbag1 import Reader, reader

    with Reader(path) as bag:
        bounded = {function: partial(inflated, name) for name, function in reader.decompressors.items()}
        bag.chunks = {at: each._replace(decompressor=bounded[each.decompressor]) for at, each in bag.chunks.items()}
        yield log_source(_log(bag, "ros1"), field_map)


def read_ros2(path: Path, field_map: FieldMap) -> Iterator[Source]:
    files, mode = [path], ""
    if path.is_dir():
        index = Document(inside(path, "metadata.yaml", "metadata.yaml")).data["rosbag2_bagfile_information"]
        files = [inside(path, PurePath(name).name, "metadata.yaml") for name in index["relative_file_paths"]]
        mode = index.get("compression_mode", "").lower()
    with ExitStack() as opened:
        logs = [_storage(file, mode, opened) for file in files]
        topics: dict[str, Topic] = {}
        for log in logs:
            for name, topic in log.topics.items():
                topics[name] = replace(topic, count=None) if name in topics else topic

        def messages(names: Collection[str]) -> Iterator[Message]:
            every = (each for log in logs for each in log.messages(names))
            return ((name, time, inflated("zstd", data)) for name, time, data in every) if mode == "message" else every

        yield log_source(Log(topics, messages), field_map)


def _storage(path: Path, mode: str, opened: ExitStack) -> Log:
    if mode == "file":
        packed, path = path, Path(opened.enter_context(TemporaryDirectory()), path.stem)
        with packed.open("rb") as source, path.open("wb") as target:
            inflate_to(target, "zstd", source, "bytes of samples, uncompressed")
    if path.suffix == ".mcap":
        return McapFile(opened.enter_context(path.open("rb"))).log()
    from rosbags.rosbag2 import Reader

    return _log(opened.enter_context(Reader(path)), "cdr")


def _log(bag: Any, encoding: str) -> Log:
    topics: dict[str, Topic] = {}
    for each in bag.connections:
        before = topics[each.topic].count or 0 if each.topic in topics else 0
        topics[each.topic] = Topic(each.msgtype, encoding, each.msgdef.data.encode(), before + each.msgcount)

    def messages(names: Collection[str]) -> Iterator[Message]:
        if chosen := [
            each for each in bag.connections if each.topic in names and each.msgtype == topics[each.topic].type
        ]:
            yield from ((each.topic, time, bytes(data)) for each, time, data in bag.messages(chosen))

    return Log(topics, messages)
