"""NumPy arrays and archives, never unpickled."""

import math
import shutil
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from os import SEEK_END
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._readers.arrays import Index, Lazy, array_sources, with_members
from showhand.formats.recordings._source import Source


def read_npy(path: Path, field_map: FieldMap) -> Iterator[Source]:
    with path.open("rb") as file:
        yield from array_sources(with_members("data", _lazy(file, path.stat().st_size, lambda: (file, 0))), field_map)


def read_npz(path: Path, field_map: FieldMap, *, stacked_last: bool = False) -> Iterator[Source]:
    """Sizes come from the arrays' headers. Only an array in use is inflated."""
    arrays: dict[str, Lazy] = {}
    with zipfile.ZipFile(path) as archive, TemporaryFile() as copies:

        @cache
        def inflated(name: str) -> tuple[IO[bytes], int]:
            start = copies.seek(0, SEEK_END)
            check_limit("bytes of samples, uncompressed", start + archive.getinfo(name).file_size)
            with archive.open(name) as file:
                shutil.copyfileobj(file, copies)
            copies.flush()
            return copies, start

        for name in (each for each in archive.namelist() if each.endswith(".npy")):
            with archive.open(name) as file:
                array = _lazy(file, archive.getinfo(name).file_size, partial(inflated, name))
            arrays |= with_members(name.removesuffix(".npy"), array)
        yield from array_sources(arrays, field_map, stacked_last=stacked_last)


def _lazy(header: IO[bytes], size: int, whole: Callable[[], tuple[IO[bytes], int]]) -> Lazy:
    """`whole` gives a file that can be mapped, and where this array's header begins in it."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(header) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(header)
    offset = header.tell()

    def get(index: Index) -> NDArray[Any]:
        if offset + math.prod(shape) * dtype.itemsize > size:
            raise EOFError(f"too few bytes for shape {shape}")
        file, start = whole()
        # Mapped anew for each slice, so that the pages of earlier ones do not stay in this process.
        return np.array(np.memmap(file, dtype, "r", start + offset, shape, "F" if fortran else "C")[index])

    return Lazy(shape, np.dtype(object) if dtype.hasobject else dtype, get)
