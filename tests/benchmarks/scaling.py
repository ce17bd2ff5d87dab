"""Everything else that users call, at a usual size and at ten times that. Arguments pick jobs by part of their name."""

import subprocess
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import outlier_checks as oc
from tests.benchmarks.timing import peak_bytes, seconds

rng = np.random.default_rng(0)


def column(values, method=None, dtype=None):
    series = pd.Series(values, dtype=dtype)
    return lambda: str(oc.detect(series, method or oc.Auto()))


def with_nulls(values):
    return np.where(rng.random(len(values)) < 0.1, np.nan, values)


def keyed(n, count, text=False):
    keys = rng.integers(count, size=n)
    return pd.DataFrame(
        {"x": rng.normal(50, 5, n), "g": pd.Series(np.arange(count)).astype(str).array.take(keys) if text else keys}
    )


def grouped(frame, method):
    return lambda: str(oc.detect(frame, method, column="x", groupby="g"))


def wide(n):
    return pd.DataFrame(rng.normal(size=(n, 1_000))).add_prefix("c")


def times(n, unit):
    return (np.datetime64("2024-01-01", "s") + rng.integers(10**7, size=n)).astype(f"M8[{unit}]")


def skewed(n):
    return pd.DataFrame({"x": rng.lognormal(size=n), "y": rng.normal(size=n)})


JOBS = {
    "scan, 1,000 columns": (1_000, lambda n: partial(oc.scan, wide(n))),
    "1,000 text groups, pandas": (500_000, lambda n: grouped(keyed(n, 1_000, True), oc.Auto())),
    "1,000 text groups, Polars": (500_000, lambda n: grouped(pl.from_pandas(keyed(n, 1_000, True)), oc.Auto())),
    "groups of 5, IQR": (500_000, lambda n: grouped(keyed(n, n // 5), oc.IQR())),
    "groups of 10, Auto": (500_000, lambda n: grouped(keyed(n, n // 10), oc.Auto())),
    "groups of 10, Grubbs": (500_000, lambda n: grouped(keyed(n, n // 10), oc.Grubbs())),
    "groups of 10, ESD": (500_000, lambda n: grouped(keyed(n, n // 10), oc.ESD())),
    "groups of 10, Dixon": (50_000, lambda n: grouped(keyed(n, n // 10), oc.Dixon())),
    "datetimes, microseconds": (1_000_000, lambda n: column(times(n, "us"))),
    "datetimes, nanoseconds": (1_000_000, lambda n: column(times(n, "ns"))),
    "nullable integers": (1_000_000, lambda n: column(with_nulls(rng.poisson(500, n)), dtype="Int64")),
    "Arrow floats with nulls": (1_000_000, lambda n: column(with_nulls(rng.normal(size=n)), dtype="double[pyarrow]")),
    "float32": (1_000_000, lambda n: column(rng.normal(size=n), dtype="float32")),
    "small counts": (1_000_000, lambda n: column(rng.poisson(2, n))),
    "mostly zero": (1_000_000, lambda n: column(rng.lognormal(size=n) * (rng.random(n) < 0.2))),
    "failing, 30% in another unit": (
        1_000_000,
        lambda n: column(rng.normal(50, 5, n) * rng.choice([1, 100], n, p=[0.7, 0.3])),
    ),
    "failing, IQR on skewed data": (1_000_000, lambda n: column(rng.lognormal(size=n), oc.IQR())),
    "treat, cap": (1_000_000, lambda n: partial(oc.treat, skewed(n), oc.IQR(), "cap")),
    "split": (1_000_000, lambda n: partial(oc.split, skewed(n), oc.IQR())),
    "Baseline.fit, 28 batches": (500_000, lambda n: partial(oc.Baseline.fit, keyed(n, 28), batch_by="g")),
    "Baseline.fit, 1,000 columns": (1_000, lambda n: partial(oc.Baseline.fit, wide(n))),
}
STARTS = {
    "Python with pandas, for scale": ["-c", "import pandas"],
    "import, and a first detect": ["-c", "import outlier_checks as oc; oc.detect(range(20))"],
    "outlier-checks --help": ["-m", "outlier_checks", "--help"],
}


def is_wanted(name):
    return not sys.argv[1:] or any(part in name for part in sys.argv[1:])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Job | Rows | ms | ms at 10 times the rows | Peak MB there |\n|---|--:|--:|--:|--:|")
    for name, (rows, build) in JOBS.items():
        if is_wanted(name):
            usual, large = build(rows), build(10 * rows)
            taken = [f"{1e3 * time:,.0f}" for time in seconds(usual, large, rounds=3)]
            print(f"| {name} | {rows:,} | {' | '.join(taken)} | {peak_bytes(large) / 1e6:,.0f} |", flush=True)
    for name, arguments in STARTS.items():
        if is_wanted(name):
            (taken,) = seconds(partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True))
            print(f"| {name} | | {1e3 * taken:,.0f} | | |")
