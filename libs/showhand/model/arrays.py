"""Array types, and the check that every array from outside goes through."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from showhand.model.errors import InvalidInput

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


def checked(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> Array:
    """`values` as finite floats of this shape, in which None stands for any length."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InvalidInput(f"{name}: expected an array of numbers") from None
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        expected = ", ".join("any" if size is None else str(size) for size in shape)
        raise InvalidInput(f"{name}: expected shape ({expected}), got {array.shape}")
    if not np.isfinite(array).all():
        first = np.argwhere(~np.isfinite(array))[0]
        raise InvalidInput(f"{name}: expected finite numbers, got {array[tuple(first)]} at index {first[0]}")
    return array


def checked_times(values: ArrayLike) -> Array:
    """At least one time, each later than the one before."""
    times = checked("times", values, (None,))
    if not len(times):
        raise InvalidInput("times: expected at least one sample, got none")
    if (stalls := np.flatnonzero(np.diff(times) <= 0)).size:
        at = stalls[0] + 1
        raise InvalidInput(f"times: expected them to rise, got {times[at]} after {times[at - 1]} at index {at}")
    return times


def checked_quats(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> Array:
    """Quaternions within 5% of unit length, scaled to it."""
    quats = checked(name, values, shape)
    lengths = np.linalg.norm(quats, axis=-1, keepdims=True)
    if (bad := np.flatnonzero(np.abs(lengths - 1) > 0.05)).size:
        raise InvalidInput(f"{name}: expected unit length, got {lengths.flat[bad[0]]:.3g} at index {bad[0]}")
    return quats if np.allclose(lengths, 1, rtol=0, atol=1e-12) else quats / lengths


def resample(at: Array, times: Array, rows: Array) -> Array:
    """Each column of `rows`, which were sampled at `times`, interpolated linearly at `at`."""
    return np.column_stack([np.interp(at, times, column) for column in rows.T])


def minimum_jerk(phase: Array) -> Array:
    """Rises from 0 to 1 as `phase` does, with no velocity or acceleration at either end."""
    return phase**3 * (10 + phase * (6 * phase - 15))


def lengths(rows: Array) -> Array:
    norms: Array = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return norms


def extent(path: Array) -> float:
    """The diagonal of the box around it."""
    return float(np.linalg.norm(np.ptp(path, axis=0)))


def spans_of(mask: Mask) -> Indices:
    """(k, 2): the first index of each run of trues, and the one after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
