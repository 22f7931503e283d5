"""Arrow parses and prints numbers without the interpreter's lock, so two blocks can be worked on at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")
_THREADS = 2


def in_parallel(function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Like `map`, and never more than a few items ahead."""
    pending: deque[Future[B]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
