"""Seconds to plot 10M rows and save the picture as PNG: python tests/benchmarks/plots.py"""

import io
import time

import numpy as np
import pandas as pd

import outlier_checks as oc

ROWS = 10_000_000


def seconds(detection, **options):
    """The best of three runs: elapsed time, and CPU time."""
    runs = []
    for _ in range(3):
        start = time.perf_counter(), time.process_time()
        detection.plot(**options).savefig(io.BytesIO(), format="png")
        runs.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    return np.min(runs, axis=0)


def main():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"value": rng.normal(100, 10, ROWS), "group": rng.integers(100, size=ROWS)})
    frame["time"] = pd.date_range("2024-01-01", periods=ROWS, freq="s")
    frame.loc[ROWS // 3, "value"] = 1e8
    whole = oc.detect(frame, oc.IQR(), column="value")
    grouped = oc.detect(frame, oc.IQR(), column="value", groupby="group")
    for name, detection, options in [
        ("histogram", whole, {"kind": "histogram"}),
        ("box", whole, {"kind": "box"}),
        ("box, 100 groups", grouped, {"kind": "box"}),
        ("scatter by row", whole, {"kind": "scatter"}),
        ("scatter by time", whole, {"x": "time"}),
    ]:
        print("{:16} {:.2f} s elapsed, {:.2f} s CPU".format(name, *seconds(detection, **options)))


if __name__ == "__main__":
    main()
