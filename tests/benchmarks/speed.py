"""Our time against the fastest peer's, after checking that the answers agree. Arguments pick sections by name."""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import outlier_checks as oc
from tests.benchmarks.timing import peak_bytes, seconds

rng = np.random.default_rng(0)
N = 10_000_000


def report(job, ours, theirs, against, target):
    ratio = theirs / ours
    print(f"| {job} | {ours * 1e3:.3g} | {against} | {theirs * 1e3:.3g} | {ratio:.2f} | {target:.2g} |", end="")
    print("" if ratio >= target else " missed", flush=True)


def race(job, ours, peers, target, rounds=25):
    """`peers` maps a name to a job. Every job returns the same mask or verdict."""
    for name, peer in peers.items():
        assert np.array_equal(ours(), np.asarray(peer())), f"{job}: {name} disagrees"
    own, *times = seconds(ours, *peers.values(), rounds=rounds)
    report(job, own, min(times), list(peers)[np.argmin(times)], target)


def mask(data, method, **options):
    return lambda: oc.detect(data, method, **options).mask


def outside_iqr(x, q1, q3):
    return (x < q1 - 1.5 * (q3 - q1)) | (x > q3 + 1.5 * (q3 - q1))


def polars_forms(values, rule):
    """The same rule on an eager Series and as one expression."""
    series = pl.Series("x", values, nan_to_null=True)
    frame = series.to_frame()

    def filled(result):
        return result.fill_null(False) if series.has_nulls() else result

    return {
        "Polars Series": lambda: filled(rule(series)),
        "Polars expression": lambda: filled(frame.select(rule(pl.col("x"))).to_series()),
    }


def polars_iqr(x):
    if isinstance(x, pl.Series):
        q1, q3 = x.quantile([0.25, 0.75], "linear")
    else:
        q1, q3 = x.quantile(0.25, "linear"), x.quantile(0.75, "linear")
    return ~x.is_between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))


def polars_zscore(x):
    mean, sd = x.mean(), x.std(ddof=0)
    return ~x.is_between(mean - 3 * sd, mean + 3 * sd)


def polars_mad(x):
    distance = (x - x.median()).abs()
    return distance > 3.5 * 1.482602218505602 * distance.median()


def masks():
    for shape, values in {"normal": rng.normal(50, 5, N), "lognormal": rng.lognormal(size=N)}.items():
        for name, method, rule in (
            ("IQR", oc.IQR(), polars_iqr),
            ("z-score", oc.ZScore(), polars_zscore),
            ("MAD", oc.MAD(), polars_mad),
        ):
            race(f"{name}, 10M {shape}", mask(values, method), polars_forms(values, rule), 1.3 if name == "MAD" else 2)


def shapes():
    normal = rng.normal(size=N)
    for shape, values in {
        "sorted": np.sort(normal),
        "periodic": np.sin(np.arange(N) * (2 * np.pi / 1024)),
        "integer": rng.poisson(500, N),
        "mostly zero": np.where(rng.random(N) < 0.8, 0, normal),
        "10% null": np.where(rng.random(N) < 0.1, np.nan, normal),
    }.items():
        race(f"IQR, 10M {shape}", mask(values, oc.IQR()), polars_forms(values, polars_iqr), 1)


def grouped_peers(frame):
    polars = pl.DataFrame({name: frame[name].to_numpy() for name in frame})
    x = pl.col("x")

    def with_pandas():
        groups = frame.groupby("g")["x"]
        return outside_iqr(frame["x"], groups.transform("quantile", 0.25), groups.transform("quantile", 0.75))

    def with_join():
        quartiles = polars.group_by("g").agg(q1=x.quantile(0.25, "linear"), q3=x.quantile(0.75, "linear"))
        joined = polars.join(quartiles, on="g", how="left", maintain_order="left")
        return joined.select(outside_iqr(x, pl.col("q1"), pl.col("q3"))).to_series()

    return {
        "pandas": with_pandas,
        "Polars join": with_join,
        "Polars window": lambda: polars.select(polars_iqr(x).over("g")).to_series(),
    }


def groups():
    for count in (100, 50_000):
        frame = pd.DataFrame({"x": rng.normal(size=N // 2), "g": rng.integers(count, size=N // 2)})
        race(f"IQR, 5M in {count:,} groups", mask(frame, oc.IQR(), column="x", groupby="g"), grouped_peers(frame), 2, 5)


def tests():
    import scikit_posthocs as posthocs

    values = rng.normal(size=N // 10)
    values[:20] += np.arange(10, 30)
    peer = partial(posthocs.outliers_grubbs, values, hypo=True)
    race("Grubbs, 1M", lambda: oc.detect(values, oc.Grubbs()).count > 0, {"scikit-posthocs": peer}, 2, 51)
    peer = partial(posthocs.outliers_gesd, values, 50, hypo=True)
    race("ESD up to 50, 1M", mask(values, oc.ESD(max_outliers=50)), {"scikit-posthocs": peer}, 20)


def pandera():
    import pandera.pandas as pa

    from outlier_checks.pandera import no_iqr_outliers

    def usual(x):
        q1, q3 = x.quantile([0.25, 0.75])
        return x.between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))

    def validating(frame, check):
        schema = pa.DataFrameSchema({"x": pa.Column(float, check)})

        def failures():
            try:
                schema.validate(frame)
            except pa.errors.SchemaError as error:
                return len(error.failure_cases)
            return 0

        return failures

    for size, target, rounds in ((N, 4, 7), (1_000, 1.3, 301)):
        for outcome, values in {"passing": rng.random(size), "failing": rng.normal(size=size)}.items():
            frame = pd.DataFrame({"x": values})
            peers = {"pandas lambda": validating(frame, pa.Check(usual))}
            race(f"Pandera, {size:,} rows, {outcome}", validating(frame, no_iqr_outliers()), peers, target, rounds)


def gx():
    import great_expectations as gx

    from outlier_checks.gx import ExpectColumnToHaveNoIqrOutliers

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    definition = context.data_sources.add_pandas("p").add_dataframe_asset("a").add_batch_definition_whole_dataframe("b")
    batch = definition.get_batch({"dataframe": pd.DataFrame({"x": rng.normal(size=N)})})
    ours, theirs, floor = (
        partial(batch.validate, expectation)
        for expectation in (
            ExpectColumnToHaveNoIqrOutliers(column="x"),
            gx.expectations.ExpectColumnValuesToNotBeOutliers(column="x"),
            gx.expectations.ExpectColumnMaxToBeBetween(column="x", max_value=100),
        )
    )
    assert ours().result["unexpected_count"] == theirs().result["unexpected_count"]
    own, built_in, least = seconds(ours, theirs, floor)
    report("GX, 10M", own, built_in, "GX's built-in IQR", 1)
    report("GX, 10M, above a column-max expectation", max(own - least, 1e-3), built_in - least, "GX's built-in IQR", 4)


def defaults():
    values = pd.Series(rng.normal(50, 5, N), name="x")
    history = pd.DataFrame({"x": rng.normal(50, 5, 280_000), "day": np.arange(280_000) % 28})
    baseline = oc.Baseline.fit(history, batch_by="day")
    auto, applied, iqr = seconds(*(mask(values, method) for method in (oc.Auto(), baseline, oc.IQR())), rounds=21)
    report("Auto, 10M", auto, iqr, "our IQR", 1 / 1.5)
    report("A baseline, 10M", applied, iqr, "our IQR", 1)


def memory():
    values = rng.normal(size=N)
    for method in (oc.IQR(), oc.ZScore(), oc.MAD(), oc.Auto()):
        share = peak_bytes(mask(values, method)) / values.nbytes
        print(f"Extra memory, {method.name} with its mask: {share:.2f} of the column (target 0.25)")


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    print("| Job | Ours, ms | Against | Theirs, ms | Times faster | Target |\n|---|--:|---|--:|--:|--:|")
    for section in (masks, shapes, groups, tests, pandera, gx, defaults, memory):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
