"""Batches labelled by text are put in the order of time."""

import numpy as np
import pandas as pd
import pytest

import outlier_checks as oc

DAYS, MONTHS = pd.date_range("2023-12-26", periods=12), pd.date_range("2023-01-01", periods=12, freq="MS")
LABELS = [
    *(DAYS.strftime(form) for form in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y")),
    *(MONTHS.strftime(form) for form in ("%b %Y", "%B", "%d/%m/%Y")),
    [f"run {number}" for number in range(12)],
    [str(number) for number in range(995, 1007)],
    ["2024-01-09", "2024-01-10", "2024-02-01", *(f"2024-03-0{day}" for day in range(1, 10))],
]


def history(labels):
    rows = np.arange(12 * 20)
    return pd.DataFrame({"batch": np.repeat(list(labels), 20), "g": rows % 2, "id": rows}).sample(
        frac=1, random_state=0
    )


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: labels[1])
def test_text_labels_act_as_numbers_do(labels):
    for options in ({"columns": "id"}, {"groupby": "g"}):
        by_text, by_number = (oc.Baseline.fit(history(of), batch_by="batch", **options) for of in (labels, range(12)))
        assert by_text == by_number
    result = oc.backtest(history(labels), batch_by="batch", columns="id")
    assert (list(result.replayed), result.batches) == (list(labels[6:]), [])


def test_dates_that_can_be_read_in_two_orders_are_refused():
    labels = [f"0{day}/0{month}/2024" for month in (1, 2, 3) for day in (1, 2, 3, 4)]
    with pytest.raises(oc.DataError, match="day or the month first"):
        oc.backtest(history(labels), batch_by="batch")
