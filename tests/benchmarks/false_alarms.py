"""How often Auto fails a clean sample, by distribution and size, alone and among many groups.

Run: python tests/benchmarks/false_alarms.py [--values 20000000]
"""

import argparse

import numpy as np
import pandas as pd

import outlier_checks as oc

SIZES = [20, 100, 1_000, 10_000, 100_000, 1_000_000]
GROUP_SIZES = [30, 300]
GROUP_SENSITIVITIES = [1, 0.1]
GROUPS = 200
MOST_SAMPLES = 20_000
FEWEST_SAMPLES = 200
VALUES_AT_ONCE = 2_000_000

DISTRIBUTIONS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "normal, 3 sd above zero": lambda rng, n: rng.normal(3, 1, n),
    "lognormal, sigma 1": lambda rng, n: rng.lognormal(size=n),
    "t(3)": lambda rng, n: rng.standard_t(3, n),
    "Pareto, shape 3": lambda rng, n: 1 + rng.pareto(3, n),
    "Poisson, mean 0.2": lambda rng, n: rng.poisson(0.2, n),
    "Poisson, mean 4": lambda rng, n: rng.poisson(4, n),
    "70% zeros, lognormal": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.3),
    "two modes, 8 sd apart": lambda rng, n: rng.normal(20, 1, n) + 8 * (rng.random(n) < 0.4),
    "t(3) + 10": lambda rng, n: 10 + rng.standard_t(3, n),
    "Pareto, shape 2": lambda rng, n: 1 + rng.pareto(2, n),
    "Pareto, shape 1.5": lambda rng, n: 1 + rng.pareto(1.5, n),
    "lognormal, sigma 2": lambda rng, n: rng.lognormal(0, 2, n),
}


def failures(draw, size, samples, sensitivity=1):
    """Whether each of that many samples fails. Groups are judged independently, so one call judges many."""
    rng, at_once, failed = np.random.default_rng(size), VALUES_AT_ONCE // size, []
    method = oc.Auto(sensitivity)
    if at_once < 100:
        return np.array([oc.detect(draw(rng, size), method).count > 0 for _ in range(samples)])
    for done in range(0, samples, at_once):
        count = min(at_once, samples - done)
        frame = pd.DataFrame({"x": draw(rng, count * size), "sample": np.repeat(np.arange(count), size)})
        failed.append(oc.detect(frame, method, column="x", groupby="sample").groups["count"] > 0)
    return np.concatenate(failed)


def show(title, rates):
    print(f"\n{title}\n{(100 * pd.DataFrame(rates, index=list(DISTRIBUTIONS))).round(1).to_string()}", flush=True)


def show_groups():
    rates = {
        (size, sensitivity): [
            failures(draw, size, GROUPS * FEWEST_SAMPLES, sensitivity).reshape(-1, GROUPS).any(axis=1).mean()
            for draw in DISTRIBUTIONS.values()
        ]
        for size in GROUP_SIZES
        for sensitivity in GROUP_SENSITIVITIES
    }
    show(f"Checks of {GROUPS} groups that fail, %, by a group's size and the sensitivity", rates)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--values", type=int, default=20_000_000, help="values to draw for each figure")
    values, draws = parser.parse_args().values, DISTRIBUTIONS.values()

    samples = {size: int(np.clip(values // size, FEWEST_SAMPLES, MOST_SAMPLES)) for size in SIZES}
    print("Samples for each size:", samples)
    show("Samples that fail, %", {n: [failures(draw, n, samples[n]).mean() for draw in draws] for n in SIZES})
    show_groups()


if __name__ == "__main__":
    main()
