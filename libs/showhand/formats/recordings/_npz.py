"""NumPy archives, never unpickled."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from showhand.formats.recordings._source import Source, check_size
from showhand.model.errors import InvalidInput


def read_npz(path: Path) -> Source:
    """Sizes come from the archive's directory and the arrays' headers, before anything is inflated."""
    headers = {}
    with _opened(path) as archive:
        check_size(size=sum(member.file_size for member in archive.infolist()))
        for member in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(member) as file:
                read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
                headers[member.removesuffix(".npy")] = read_header(file)

    def load(name: str) -> NDArray[Any]:
        shape, _, dtype = headers[name]
        if dtype.kind not in "biufM":
            raise InvalidInput(f"{name}: expected numbers, got {'pickled objects' if dtype.hasobject else dtype}")
        check_size(samples=max(shape, default=0), size=8 * math.prod(shape))
        with _opened(path) as archive, archive.open(f"{name}.npy") as file:
            return npy.read_array(file, allow_pickle=False)

    return Source({name: shape for name, (shape, _, _) in headers.items()}, load)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except InvalidInput:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, SyntaxError, TokenError):
        raise InvalidInput("not an npz archive, or one that is damaged or cut short") from None
