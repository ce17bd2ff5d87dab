"""Timing side by side: the contenders take turns, so that a busy moment hits them alike."""

import time
import tracemalloc
from statistics import median


def seconds(*jobs, rounds=9):
    """Each job's median time, after one run to warm up."""
    times = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, record in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            record.append(time.perf_counter() - start)
    return [median(record[1:]) for record in times]


def peak_bytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
