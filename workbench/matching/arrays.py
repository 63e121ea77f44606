"""Array idioms that the stages share."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints = NDArray[Any]
Floats = NDArray[Any]
Flags = NDArray[Any]
Pairs = tuple[Ints, Ints]

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_MOST_THREADS, _WORTH_THREADS, _AT_ONCE = 8, 1000, 100_000


def in_parallel(
    work: Callable[[_Item], _Result], items: Sequence[_Item], size: int = _WORTH_THREADS
) -> list[_Result]:
    """In order. Threads suffice, since numpy, Arrow and rapidfuzz release the interpreter's lock."""
    if len(items) < 2 or size < _WORTH_THREADS:
        return list(map(work, items))
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        return list(pool.map(work, items))


def chunks(size: int) -> list[slice]:
    step = min(_AT_ONCE, max(size // 2 + 1, 5000))
    return [slice(at, at + step) for at in range(0, max(size, 1), step)]


def largest_affordable(sizes: Ints, allowance: float) -> int:
    """The size up to which all blocks together make no more pairs than allowed."""
    blocks = np.bincount(sizes)
    size = np.arange(len(blocks))
    return max(int(np.searchsorted(np.cumsum(blocks * (size * (size - 1) // 2)), allowance, "right")) - 1, 2)


def scrambled(numbers: Ints, salt: int = 0) -> Ints:
    """A fixed 64-bit hash of each number."""
    mixed = (numbers.astype(np.uint64) + np.uint64((salt * 0x3779B97F4A7C15 + 1) % 2**64)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0xD6E8FEB86659FD93)
    return np.asarray(mixed ^ (mixed >> np.uint64(29)))


def run_starts(ordered: Ints) -> Ints:
    """Where each run of equal values begins."""
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(first)


def distinct(numbers: Ints) -> Ints:
    """Sorted. Many times faster than `np.unique`, which hashes."""
    ordered = np.sort(numbers)
    return ordered[run_starts(ordered)]


def packed(left: Ints, right: Ints) -> Ints:
    """Each unordered pair as one sortable number."""
    return np.asarray(np.minimum(left, right).astype(np.int64) << 32 | np.maximum(left, right))


def unpacked(pairs: Ints) -> Pairs:
    return (pairs >> 32).astype(np.int32), (pairs & 0xFFFFFFFF).astype(np.int32)


def among(numbers: Ints, ordered: Ints) -> Flags:
    if not len(ordered):
        return np.zeros(len(numbers), bool)
    return np.asarray(ordered[np.minimum(np.searchsorted(ordered, numbers), len(ordered) - 1)] == numbers)


def joined(parts: Iterable[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, np.int64), *parts])


def firsts(owners: Ints, *preferences: Floats) -> Ints:
    """For each owner, the position of its item that sorts first by the preferences, in their order."""
    order = np.lexsort((*reversed(preferences), owners))
    return order[run_starts(owners[order])]


def components(size: int, left: Ints, right: Ints) -> Ints:
    """Each node's lowest connected node."""
    label, touched = np.arange(size, dtype=np.int32), np.zeros(0, np.int32)
    while len(apart := np.flatnonzero(left != right)):
        left, right = np.maximum(left[apart], right[apart]), np.minimum(left[apart], right[apart])
        np.minimum.at(label, left, right)
        touched = np.append(touched, left)
        while not np.array_equal(above := label[label[touched]], label[touched]):
            label[touched] = above
        left, right = label[left], label[right]
    return label


def spans(starts: Ints, stops: Ints) -> Pairs:
    """Every number of each range: the range's place, and the number."""
    sizes = stops - starts
    places = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    return places, np.arange(len(places)) + (starts - np.cumsum(sizes) + sizes)[places]


class Counts:
    """A number for each key, and 0 for any other."""

    def __init__(self, keys: Ints, counts: Ints) -> None:
        order = np.argsort(keys)
        self._keys, self._counts = keys[order], np.append(counts[order], 0)

    def of(self, keys: Ints) -> Ints:
        return np.asarray(self._counts[np.searchsorted(self._keys, keys)] * among(keys, self._keys))
