"""Figures that become files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from showhand.model.errors import InvalidInput

_FORMATS = (".png", ".svg", ".pdf")


@contextmanager
def picture(path: str | Path, inches: tuple[float, float]) -> Iterator[Figure]:
    """A figure to draw on, which is written to `path` as the block ends. Text in it is never read as mathematics."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise InvalidInput(f"{path}: expected a name that ends in {', '.join(_FORMATS)}")
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        yield (figure := Figure(inches, dpi=110, layout="constrained"))
        try:
            figure.savefig(path)
        except OSError as error:
            raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
