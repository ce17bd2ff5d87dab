"""A daily ETL gate: judge each day's load by a saved baseline, and learn only from the days that pass."""

import tempfile
from pathlib import Path

import pandas as pd
import pandera.pandas as pa

import outlier_checks as oc
from outlier_checks.pandera import no_outliers

COLUMNS = ["temp", "humid", "wind_speed", "pressure"]

weather = pd.read_csv(Path(__file__).parent / "data" / "weather.csv", parse_dates=["time_hour"])
weather["day"] = weather.time_hour.dt.date
is_january = weather.time_hour < "2013-02-01"
history, arrivals = weather[is_january], weather[~is_january].copy()
# The wind of 1,048 mph on February 12 is a real error. We add one: a day's pressure sent in kilopascals.
arrivals.loc[arrivals.day.astype(str) == "2013-02-20", "pressure"] /= 10

print("Before switching it on:", oc.backtest(history, batch_by="day", columns=COLUMNS), sep="\n", end="\n\n")


def load(batch: pd.DataFrame, path: Path) -> None:
    """The daily job. It raises before anything is learned or loaded."""
    baseline = oc.Baseline.load(path)
    schema = pa.DataFrameSchema(
        {name: pa.Column(float, no_outliers(baseline=baseline), nullable=True) for name in COLUMNS}
    )
    schema.validate(batch)
    baseline.updated(batch).save(path)


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "weather_baseline.json"
    oc.Baseline.fit(history, columns=COLUMNS, batch_by="day").save(path)
    loaded = 0
    for day, batch in arrivals.groupby("day"):
        try:
            load(batch, path)
            loaded += 1
        except pa.errors.SchemaError as error:
            print(f"{day} held back: {error}\n")
    print(f"Loaded {loaded} of {arrivals.day.nunique()} days.")
