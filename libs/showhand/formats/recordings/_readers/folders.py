"""A folder's index may name only files of that folder."""

from pathlib import Path, PurePath

from showhand.model.errors import InvalidInput


def inside(root: Path, name: str, index: str) -> Path:
    """Download caches link every file of a data set into one folder, so a link may also lead beside its `index`."""
    path = root / name
    target, cache = path.resolve(), (root / index).resolve().parent
    linked = cache.name == "blobs" and target.parent == cache
    if (
        PurePath(name).is_absolute()
        or ".." in PurePath(name).parts
        or not (linked or target.is_relative_to(root.resolve()))
    ):
        raise InvalidInput(f"{name} lies outside the folder, and is not read")
    if not path.is_file():
        raise InvalidInput(f"{name} is missing")
    return path
