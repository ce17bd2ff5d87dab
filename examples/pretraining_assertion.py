"""Before training: fit a baseline on the training split, and assert that other data is like it."""

import numpy as np
import pandas as pd

import outlier_checks as oc

rng = np.random.default_rng(0)
rows = 10_000
customers = pd.DataFrame(
    {
        "age": rng.integers(18, 90, rows),
        "income": rng.lognormal(10.8, 0.7, rows).round(),
        "refunds": np.where(rng.random(rows) < 0.1, rng.gamma(2, 40, rows), 0).round(2),
    }
)
train, validation = customers[:8_000], customers[8_000:]

# The training split has no history, so it is judged by itself.
oc.assert_no_outliers(train)

# Only the training split is learned from, so nothing leaks from the others.
baseline = oc.Baseline.fit(train)
oc.assert_no_outliers(validation, baseline)
print("The training and validation splits pass.\n")

# A later export has incomes in thousands. Each column looks fine by itself; the baseline knows better.
export = validation.assign(income=validation.income / 1000)
oc.assert_no_outliers(export)
try:
    oc.assert_no_outliers(export, baseline)
except oc.OutlierError as error:
    print(f"The export is refused:\n{error}\n")

# At serving time, one row is enough.
print(oc.detect([430], baseline, column="age"))
