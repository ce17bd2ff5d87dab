"""Passes over a large array: in blocks that stay in cache, spread over cores. NumPy releases the GIL in each call."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from outlier_checks.units import FloatArray, IntArray

BLOCK = 3 << 17
"""Values per step: few enough to stay in the shared cache, enough that threads seldom wait for the GIL."""
_MIN_PER_THREAD = 600_000
_MAX_THREADS = 8
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

T = TypeVar("T")


def over_spans(length: int, work: Callable[[int, int], T]) -> list[T]:
    """Run `work(start, stop)` on consecutive parts of `range(length)` and return the results in order.

    Threads live for one call only, so a forked worker inherits none.
    """
    count = max(1, min(_CORES, _MAX_THREADS, length // _MIN_PER_THREAD))
    first, *others = pairwise(length * part // count for part in range(count + 1))

    def quietly(start: int, stop: int) -> T:
        with np.errstate(all="ignore"):
            return work(start, stop)

    if not others:
        return [quietly(*first)]
    with ThreadPoolExecutor(len(others)) as pool:
        futures = [pool.submit(quietly, *span) for span in others]
        return [quietly(*first), *(future.result() for future in futures)]


def blocks(values: NDArray[Any], start: int, stop: int) -> Iterator[tuple[int, FloatArray]]:
    """Each block's offset and its values as contiguous float64, valid until the next block."""
    direct = values.dtype == np.float64 and values.flags.c_contiguous
    buffer = np.empty(0 if direct else min(BLOCK, stop - start))
    for offset in range(start, stop, BLOCK):
        block = values[offset : min(offset + BLOCK, stop)]
        if not direct:
            buffer[: len(block)] = block
            block = buffer[: len(block)]
        yield offset, block


def set_bits(packed: NDArray[np.uint8]) -> IntArray:
    """The positions of the set bits. Skipping the empty bytes first beats NumPy's search where a few are set."""
    busy = (packed != 0).nonzero()[0]
    bits = np.unpackbits(packed.take(busy)).view(bool).nonzero()[0]
    busy <<= 3
    positions = busy.take(bits >> 3, mode="clip")
    positions += bits & 7
    return positions


def extremes(values: NDArray[Any]) -> tuple[Any, Any]:
    """The minimum and maximum of an array that is not empty."""
    ends = over_spans(len(values), lambda start, stop: (values[start:stop].min(), values[start:stop].max()))
    return min(low for low, _ in ends), max(high for _, high in ends)
