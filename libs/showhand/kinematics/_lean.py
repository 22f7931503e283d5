"""How the loops of collision checks and searches are compiled."""

from numba import njit

from showhand.model.compiled import F


def lean(function: F) -> F:
    """As `compiled_unchecked`, for code that makes no array and so need not count references to the many it is lent."""
    dispatcher: F = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    return dispatcher


def inner(function: F) -> F:
    """The same, and quicker to compile, for a function that only compiled code calls. Python must never call it."""
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True, "_nrt": False}
    dispatcher: F = njit(**options)(function)
    return dispatcher
