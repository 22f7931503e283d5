"""Where each value lies in a serialised ROS message.

Messages of a topic nearly always share one layout, so it is worked out once and then serves thousands at a time.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

from showhand.model.arrays import Indices

Types = Mapping[str, Any]
_ALIASES = {"bool": "uint8", "byte": "uint8", "char": "uint8", "octet": "uint8"}


@lru_cache(maxsize=256)
def types_of(name: str, definition: str) -> Types:
    """From the definition in the file. Older ROS 2 bags have none, and then the standard types serve."""
    if not definition.strip():
        return get_typestore(Stores.LATEST).fielddefs
    types = dict(get_typestore(Stores.EMPTY).fielddefs)
    if re.search(r"^\s*module \w+\s*\{", definition, re.M):
        for part in filter(str.strip, re.split(r"^=+\nIDL: .*\n", definition, flags=re.M)):
            types |= get_types_from_idl(part)
        return types
    return types | get_types_from_msg(definition.replace("roslib/Header", "std_msgs/Header"), name)


class Layout:
    def __init__(self, types: Types, name: str, message: bytes, *, cdr: bool) -> None:
        self.numbers: dict[str, tuple[int, np.dtype[Any], int]] = {}
        """The offset, type and count of each number or array, by its dotted path."""
        self.texts: dict[str, Any] = {}
        self.structure: list[int] = []
        """The offsets of the lengths and texts. Messages that agree in these have the same layout."""
        self._types, self._message, self._cdr, self._at = types, message, cdr, 0
        self._order: Literal["big", "little"] = "big" if cdr and not message[1] & 1 else "little"
        if cdr:
            self._fixed(2, 1)
            self._at = 4
        self._walk("", (Nodetype.NAME, name))

    def _take(self, size: int, alignment: int) -> int:
        start = self._at + (-(self._at - 4) % alignment if self._cdr else 0)
        self._at = start + size
        if self._at > len(self._message):
            raise EOFError("a message is shorter than its type")
        return start

    def _fixed(self, size: int, alignment: int) -> bytes:
        start = self._take(size, alignment)
        self.structure += range(start, self._at)
        return self._message[start : self._at]

    def _length(self) -> int:
        length = int.from_bytes(self._fixed(4, 4), self._order)
        if length > len(self._message):
            raise EOFError("a message is shorter than a list in it")
        return length

    def _text(self) -> str:
        return self._fixed(self._length(), 1).removesuffix(b"\0").decode(errors="replace")

    def _walk(self, path: str, description: Any) -> None:
        node, detail = description
        count = None
        if node in (Nodetype.ARRAY, Nodetype.SEQUENCE):
            count = self._length() if node == Nodetype.SEQUENCE else min(detail[1], len(self._message))
            node, detail = detail[0]
        if node == Nodetype.NAME:
            for own in [path] if count is None else (f"{path}.{number}" for number in range(count)):
                members = [each for each in self._types[detail][1] if each[0] != "structure_needs_at_least_one_member"]
                self._take(self._cdr and not members, 1)
                for member, inner in members:
                    self._walk(f"{own}.{member}" if own else member, inner)
        elif detail[0] == "string":
            self.texts[path] = self._text() if count is None else [self._text() for _ in range(count)]
        elif count != 0:
            kind = np.dtype(_ALIASES.get(detail[0], detail[0])).newbyteorder(self._order)
            self.numbers[path] = (self._take(kind.itemsize * (count or 1), kind.itemsize), kind, count or 1)


def decode(
    types: Types, name: str, messages: Sequence[bytes], *, cdr: bool
) -> Iterator[tuple[Indices, dict[str, Any]]]:
    """For each layout among the messages: which have it, and their values, as (n, count) arrays or shared text."""
    lengths = np.fromiter(map(len, messages), np.intp, len(messages))
    for length in np.unique(lengths):
        left = np.flatnonzero(lengths == length)
        alike = messages if len(left) == len(messages) else [messages[at] for at in left.tolist()]
        rows = np.frombuffer(b"".join(alike), np.uint8).reshape(len(left), length)
        while len(left):
            layout = Layout(types, name, messages[left[0]], cdr=cdr)
            same = (rows[:, layout.structure] == rows[0, layout.structure]).all(axis=1)
            own = rows if same.all() else rows[same]
            numbers = {
                path: own[:, at : at + kind.itemsize * count].view(kind)
                for path, (at, kind, count) in layout.numbers.items()
            }
            yield left[same], numbers | layout.texts
            left, rows = left[~same], rows[~same]
