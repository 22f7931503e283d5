"""MATLAB files. A struct's fields become `name.field`, and the cells of a cell array `name.0`, `name.1` and so on."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._readers.arrays import Lazy, array_sources
from showhand.formats.recordings._source import Source

Named = Iterator[tuple[str, Lazy]]
_HEADER, _COMPRESSED = 128, 15
_UNUSABLE = Lazy((), np.dtype("V1"), np.empty)  # type: ignore[arg-type]


def read_matlab(path: Path, field_map: FieldMap) -> Iterator[Source]:
    from scipy.io import matlab

    if matlab.matfile_version(path)[0] < 2:
        _check_inflated_size(path)
        variables = matlab.loadmat(path, appendmat=False)
        found = (each for name, value in variables.items() if name[:2] != "__" for each in _from_v5(name, value))
        yield from array_sources(_collected(found), field_map, stacked_last=True)
    else:
        import h5py

        with h5py.File(path, "r", locking=False) as file:
            yield from array_sources(_collected(_from_v73("", file)), field_map, stacked_last=True)


def _collected(found: Named) -> dict[str, Lazy]:
    arrays = {}
    for count, (name, array) in enumerate(found, 1):
        check_limit("arrays", count)
        arrays[name] = array
    return arrays


def _check_inflated_size(path: Path) -> None:
    """Each variable begins with its size, so a few bytes of it tell what SciPy would inflate."""
    with path.open("rb") as file:
        order, total = {b"IM": "<", b"MI": ">"}.get(file.read(_HEADER)[-2:]), 0
        while order and len(tag := file.read(8)) == 8:
            (kind, size), start = struct.unpack(f"{order}II", tag), file.tell()
            inner = zlib.decompressobj().decompress(file.read(min(size, 4096)), 8) if kind == _COMPRESSED else tag
            total += struct.unpack(f"{order}II", inner)[1]
            check_limit("bytes in a MATLAB file before v7.3, uncompressed", total)
            file.seek(start + size)


def _from_v5(name: str, value: Any) -> Named:
    if type(value) is not np.ndarray:  # a sparse matrix, a function, or an object such as a table
        yield name, _UNUSABLE
    elif not value.dtype.hasobject:
        yield name, Lazy.of(value)
    elif not value.dtype.names and value.size > 1 and all(np.asarray(each).dtype.kind == "U" for each in value.flat):
        yield name, Lazy.of(np.array(["".join(each) for each in value.flat]))
    else:
        for number, item in enumerate(value.ravel(order="F")):
            own = f"{name}.{number}" if value.size > 1 else name
            for member in value.dtype.names or ():
                yield from _from_v5(f"{own}.{member}", item[member])
            if not value.dtype.names:
                yield from _from_v5(own, item)


def _from_v73(name: str, item: Any) -> Named:
    import h5py

    from showhand.formats.recordings._readers.hdf5 import checked, lazy

    if isinstance(item, h5py.Group):
        for key in item:
            if not key.startswith("#") and isinstance(item.get(key, getlink=True), h5py.HardLink):
                yield from _from_v73(f"{name}.{key}".lstrip("."), item[key])
    elif h5py.check_ref_dtype(item.dtype):  # a cell array, or one field of an array of structs
        check_limit("demonstrations in a file", item.size)
        for number, reference in enumerate(checked(item)[()].flat):
            yield from _from_v73(f"{name}.{number}" if item.size > 1 else name, item.file[reference])
    elif item.attrs.get("MATLAB_class") == b"char" or {"MATLAB_empty", "MATLAB_object_decode"} & set(item.attrs):
        yield name, _UNUSABLE
    else:
        yield name, lazy(item).transposed
