"""How hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compiles on first use, keeps the result on disk, and lets other threads run meanwhile."""
    dispatcher: F = njit(cache=True, nogil=True)(function)
    return dispatcher


def compiled_unchecked(function: F) -> F:
    """The same for a loop that cannot divide by zero, which runs a third faster for not looking."""
    dispatcher: F = njit(cache=True, nogil=True, error_model="numpy")(function)
    return dispatcher


def inlined(function: F) -> F:
    """For the body of a hot loop, where a call would cost as much as the work."""
    dispatcher: F = njit(cache=True, nogil=True, inline="always")(function)
    return dispatcher
