"""MATLAB files before v7.3, turned into an npz archive by a process of its own.

SciPy's reader trusts the sizes in a file, so a damaged one can crash it or have it fill the memory.
"""

import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from showhand.formats.recordings._limits import check_limit

_HEADER, _COMPRESSED = 128, 15


def convert_apart(path: Path, archive: Path) -> None:
    size = max(_inflated_size(path), path.stat().st_size)
    # Whole numbers may be kept as bytes and become doubles, and each cell becomes an object.
    command = [sys.executable, "-P", "-m", __name__, str(path), str(archive), str(10**9 + 16 * size)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=30 + size / 10**5)
    if done.returncode:
        raise ValueError(done.stderr.strip().rpartition("\n")[2] if done.returncode > 0 else "its sizes disagree")


def _inflated_size(path: Path) -> int:
    """Each variable begins with its size, so a few bytes of it tell what SciPy would inflate."""
    with path.open("rb") as file:
        order, total = {b"IM": "<", b"MI": ">"}.get(file.read(_HEADER)[-2:]), 0
        while order and len(tag := file.read(8)) == 8:
            (kind, size), start = struct.unpack(f"{order}II", tag), file.tell()
            inner = zlib.decompressobj().decompress(file.read(min(size, 4096)), 8) if kind == _COMPRESSED else tag
            total += struct.unpack(f"{order}II", inner)[1]
            check_limit("bytes in a MATLAB file before v7.3, uncompressed", total)
            file.seek(start + size)
    return total


def _arrays(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    if type(value) is not np.ndarray:  # a sparse matrix, a function, or an object such as a table
        yield name, np.zeros(())
    elif not value.dtype.hasobject:
        yield name, value
    elif not value.dtype.names and value.size > 1 and all(np.asarray(each).dtype.kind == "U" for each in value.flat):
        yield name, np.array(["".join(each) for each in value.flat])
    else:
        for number, item in enumerate(value.ravel(order="F")):
            own = f"{name}.{number}" if value.size > 1 else name
            for member in value.dtype.names or ():
                yield from _arrays(f"{own}.{member}", item[member])
            if not value.dtype.names:
                yield from _arrays(own, item)


def _convert(path: str, archive: str, most_bytes: str) -> None:
    from scipy.io import loadmat

    with suppress(OSError, ValueError):  # where the system has no such file or limit
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + int(most_bytes), mapped + int(most_bytes)))
    variables = {name: value for name, value in loadmat(path, appendmat=False).items() if name[:2] != "__"}
    with zipfile.ZipFile(archive, "w") as file:
        for name, array in (each for variable in variables.items() for each in _arrays(*variable)):
            with file.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


if __name__ == "__main__":
    _convert(*sys.argv[1:])
