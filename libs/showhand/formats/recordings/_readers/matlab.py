"""MATLAB files. A struct's fields become `name.field`, and the cells of a cell array `name.0`, `name.1` and so on."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np

from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._readers import matlab_v5
from showhand.formats.recordings._readers.arrays import Lazy, array_sources
from showhand.formats.recordings._readers.hdf5 import checked, lazy
from showhand.formats.recordings._readers.numpy_files import read_npz
from showhand.formats.recordings._source import Source
from showhand.model.labels import MAX_CHARACTERS


def read_matlab(path: Path, field_map: FieldMap) -> Iterator[Source]:
    if not h5py.is_hdf5(path):
        with TemporaryDirectory() as folder:
            matlab_v5.convert_apart(path, archive := Path(folder, "arrays.npz"))
            yield from read_npz(archive, field_map, stacked_last=True)
        return
    with h5py.File(path, "r", locking=False) as file:
        arrays = {}
        for count, (name, array) in enumerate(_from_v73("", file), 1):
            check_limit("arrays", count)
            arrays[name] = array
        yield from array_sources(arrays, field_map, stacked_last=True)


def _from_v73(name: str, item: Any) -> Iterator[tuple[str, Lazy]]:
    if isinstance(item, h5py.Group):
        for key in item:
            if not key.startswith("#") and isinstance(item.get(key, getlink=True), h5py.HardLink):
                yield from _from_v73(f"{name}.{key}".lstrip("."), item[key])
    elif h5py.check_ref_dtype(item.dtype):  # a cell array, or one field of an array of structs
        check_limit("demonstrations in a file", item.size)
        members = [item.file[reference] for reference in checked(item)[()].flat]
        if members and all(
            each.attrs.get("MATLAB_class") == b"char" and each.size <= MAX_CHARACTERS for each in members
        ):
            yield (
                name,
                Lazy.of(
                    np.array(
                        [checked(each)[()].astype("<u2").tobytes().decode("utf-16-le", "replace") for each in members]
                    )
                ),
            )
            return
        for number, member in enumerate(members):
            yield from _from_v73(f"{name}.{number}" if item.size > 1 else name, member)
    elif item.attrs.get("MATLAB_class") == b"char" or {"MATLAB_empty", "MATLAB_object_decode"} & set(item.attrs):
        yield name, Lazy.of(np.zeros(()))
    else:
        yield name, lazy(item).transposed
