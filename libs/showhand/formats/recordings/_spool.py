"""Samples set aside on disk, so that a file is parsed once, and judged whole, in little memory."""

import weakref
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile, gettempdir
from threading import Lock

import numpy as np

from showhand.formats.recordings._limits import check_limit
from showhand.model.arrays import Array
from showhand.model.errors import Refused

_IN_MEMORY = 8_000_000


class Scratch:
    """A file with no name, which goes when the last spool in it does."""

    def __init__(self) -> None:
        self._file, self._lock = SpooledTemporaryFile(_IN_MEMORY), Lock()  # noqa: SIM115
        self.size = 0
        weakref.finalize(self, self._file.close)

    def put(self, block: Array) -> int:
        with self._lock:
            offset, self.size = self.size, self.size + block.nbytes
            try:
                self._file.seek(offset)
                self._file.write(np.ascontiguousarray(block).data)
                self._file.flush()
            except OSError as error:
                raise Refused(f"cannot set samples aside in {gettempdir()}: {error.strerror}; set TMPDIR") from None
        return offset

    def get(self, offset: int, shape: tuple[int, ...]) -> Array:
        block = np.empty(shape)
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(block.data.cast("B"))
        return block


class Spool:
    """Blocks of shape (width, samples), with the range of each of their rows. A range is NaN if its row is."""

    def __init__(self, scratch: Scratch, width: int) -> None:
        self.scratch, self.samples = scratch, 0
        self.low, self.high = np.full(width, np.nan), np.full(width, np.nan)
        self._blocks: list[tuple[int, tuple[int, ...]]] = []

    def append(self, block: Array) -> None:
        if block.size:
            self.samples += block.shape[1]
            check_limit("samples in a demonstration", self.samples)
            self._blocks.append((self.scratch.put(block), block.shape))
            self.low = np.fmin(self.low, np.fmin.reduce(block, axis=1))
            self.high = np.fmax(self.high, np.fmax.reduce(block, axis=1))

    def __iter__(self) -> Iterator[Array]:
        return (self.scratch.get(*block) for block in self._blocks)

    def thinned(self, most: int) -> Array:
        """About this many of the samples, evenly spread."""
        return np.hstack([block[:, :: 1 + self.samples // most].copy() for block in self])
