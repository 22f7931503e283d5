"""Decompression that stops at the limit, whatever size the data claims to have."""

import bz2
import io
from typing import IO, Any

import lz4.frame
import zstandard

from showhand.formats.recordings._limits import check_limit
from showhand.model.errors import InvalidInput


def inflate_to(target: IO[bytes], compression: str, source: IO[bytes], limit: str) -> None:
    readers: dict[str, Any] = {"bz2": bz2.open, "lz4": lz4.frame.open, "zstd": zstandard.open}
    if compression not in readers:
        raise InvalidInput(f"unknown compression {compression[:20]!r}")
    with readers[compression](source, "rb") as reader:
        while block := reader.read(2**21):
            check_limit(limit, target.tell() + len(block))
            target.write(block)


def inflated(compression: str, data: bytes) -> bytes:
    if compression in ("", "none"):
        return data
    inflate_to(target := io.BytesIO(), compression, io.BytesIO(data), "bytes in one block, uncompressed")
    return target.getvalue()
