"""Lets DuckDB work on one batch while the database works on the next."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def prefetched(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, with the work done in another thread, one item ahead of the caller."""
    with ThreadPoolExecutor(1) as beside:
        pending = []
        for item in items:
            pending.append(beside.submit(work, item))
            if len(pending) > 1:
                yield pending.pop(0).result()
        yield from (each.result() for each in pending)
