"""Passes over a large array: in blocks that stay in cache, spread over cores. NumPy releases the GIL in each call."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from outlier_checks.units import BoolArray, FloatArray, IntArray

BLOCK = 1 << 18
"""Values per step: few enough to stay in the shared cache, enough that threads seldom wait for the GIL."""
_TILE = 8192
"""Values that stay in a core's own cache."""
_MIN_PER_THREAD = 600_000
_MAX_THREADS = 8
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_SPARSE, _CROWDED = 0.02, 0.1
"""Between these shares of true entries, first skipping eight false ones at a time beats NumPy's own search."""

T = TypeVar("T")


def over_spans(length: int, work: Callable[[int, int], T]) -> list[T]:
    """Run `work(start, stop)` on one consecutive part of `range(length)` per thread; the results are in order."""
    count = _thread_count(length)
    return _in_threads(count, lambda part: work(length * part // count, length * (part + 1) // count))


def over_blocks(values: NDArray[Any], step: Callable[[int, FloatArray, BoolArray], T], masks: int = 0) -> list[T]:
    """Run `step(offset, block, scratch)` on each block, as contiguous float64; the results are in order.

    `scratch` has `masks` rows of the block's length. It and the block are valid only during the step.
    """
    offsets, results = iter(range(0, len(values), BLOCK)), {}
    is_direct, width = values.dtype == np.float64 and values.flags.c_contiguous, min(BLOCK, len(values))

    def take_turns(_: int) -> None:
        buffer, scratch = np.empty(0 if is_direct else width), np.empty((masks, width), bool)
        # The threads share one iterator, so that a slow core holds nobody up.
        for offset in offsets:
            block = values[offset : offset + BLOCK]
            if not is_direct:
                buffer[: len(block)] = block
                block = buffer[: len(block)]
            results[offset] = step(offset, block, scratch[:, : len(block)])

    _in_threads(_thread_count(len(values)), take_turns)
    return [results[offset] for offset in sorted(results)]


def mark_below(block: FloatArray, edges: FloatArray, masks: BoolArray) -> None:
    """Row i of `masks` becomes `block < edges[i]`. Each tile meets all the edges before the next one is read."""
    tile = len(block) if len(block) % _TILE else _TILE
    rows = masks.reshape(len(edges), -1, tile).swapaxes(0, 1)
    np.less(block.reshape(-1, 1, tile), edges[:, None], out=rows, order="C")


class Finder:
    """Finds the true entries of one block's mask after another, in the way that suits how many the last one had."""

    _share = 0.0

    def __call__(self, mask: BoolArray) -> IntArray:
        by_words = _SPARSE < self._share < _CROWDED and not len(mask) % 8
        found = _find_by_words(mask.view(np.uint64)) if by_words else mask.nonzero()[0]
        self._share = len(found) / len(mask)
        return found


def _find_by_words(words: NDArray[np.uint64]) -> IntArray:
    busy = (words != 0).nonzero()[0]
    found = words.take(busy, mode="clip").view(bool).nonzero()[0]
    busy <<= 3
    positions = busy.take(found >> 3, mode="clip")
    found &= 7
    positions += found
    return positions


def extremes(values: NDArray[Any]) -> tuple[Any, Any]:
    """The minimum and maximum of an array that is not empty."""
    ends = over_spans(len(values), lambda start, stop: (values[start:stop].min(), values[start:stop].max()))
    return min(low for low, _ in ends), max(high for _, high in ends)


def _thread_count(length: int) -> int:
    return max(1, min(_CORES, _MAX_THREADS, length // _MIN_PER_THREAD))


def _in_threads(count: int, work: Callable[[int], T]) -> list[T]:
    """`work(0)`, `work(1)` and so on."""

    def quietly(number: int) -> T:
        with np.errstate(all="ignore"):
            return work(number)

    futures = [_helpers().submit(quietly, number) for number in range(1, count)]
    first = quietly(0)
    # A part that still waits behind other callers' work is done here.
    return [first, *(quietly(number) if due.cancel() else due.result() for number, due in enumerate(futures, 1))]


@cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MAX_THREADS - 1, "outlier-checks")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)  # threads do not survive a fork
