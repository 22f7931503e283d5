"""HDF5 files, and what robomimic says in its own."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._marks import as_text
from showhand.formats.recordings._readers.arrays import Index, Lazy, array_sources, with_members
from showhand.formats.recordings._source import Source
from showhand.model.errors import InvalidInput
from showhand.model.labels import MAX_CHARACTERS, MAX_TAGS, Labels

_ROBOSUITE = 1
"""The `type` of an environment whose observations are in SI units, with quaternions as x, y, z, w."""


def read_hdf5(path: Path, field_map: FieldMap) -> Iterator[Source]:
    with h5py.File(path, "r", locking=False) as file:
        arrays: dict[str, Lazy] = {}
        links: list[str] = []

        def visit(name: str, link: Any) -> None:
            if not isinstance(link, h5py.HardLink):
                links.append(f"{name} (a link)")
            elif isinstance(item := file[name], h5py.Dataset):
                arrays.update(with_members(name, lazy(item)))
                check_limit("arrays", len(arrays))

        file.visititems_links(visit)
        data = file["data"] if isinstance(file.get("data", getlink=True), h5py.HardLink) else file
        if "env_args" not in data.attrs:
            yield from (replace(each, left_out=[*each.left_out, *links]) for each in array_sources(arrays, field_map))
            return
        settings = json.loads(as_text(data.attrs["env_args"]))
        rate = (settings.get("env_kwargs") or {}).get("control_freq")
        hints = FieldMap(rate=float(rate) if rate else None)
        if settings.get("type") == _ROBOSUITE:
            hints = replace(hints, quat_order="xyzw", length_unit="m", angle_unit="rad")
        tags: dict[str, list[str]] = {}
        for name in (name for name in arrays if name.startswith("mask/")):  # such as train and valid
            check_limit("demonstrations in a file", math.prod(arrays[name].shape))
            for demo in arrays[name].get((slice(None),)):
                tags.setdefault(as_text(demo).removeprefix("demo_"), []).append(name.removeprefix("mask/"))
        demos = {name.removeprefix("data/"): array for name, array in arrays.items() if name.startswith("data/")}
        task = str(settings.get("env_name") or "")[:MAX_CHARACTERS]

        def about(key: str) -> dict[str, Any]:
            return {"labels": Labels(task, tags=tuple(tags.get(key, [])[:MAX_TAGS]))}

        for source in array_sources(demos, field_map):
            yield replace(source, hints=hints, about=about, left_out=[*source.left_out, *links])


def lazy(dataset: Any) -> Lazy:
    """It is opened anew for each slice, because an open one keeps a cache, and a file may hold a great many."""
    file, reference, text = dataset.file, dataset.ref, h5py.check_string_dtype(dataset.dtype)

    def get(index: Index) -> NDArray[Any]:
        values: NDArray[Any] = checked(file[reference])[index]
        return values.astype("S") if text else values

    kind = np.dtype("S1") if text else np.dtype("V1") if dataset.dtype.hasobject else dataset.dtype
    return Lazy(dataset.shape or (), kind, get)


def checked(dataset: Any) -> Any:
    if dataset.is_virtual or dataset.external:
        raise InvalidInput(f"{dataset.name} keeps its values in other files, which are not read")
    check_limit("bytes in one block, uncompressed", math.prod(dataset.chunks or ()) * dataset.dtype.itemsize)
    return dataset
