"""Real weather readings through Pandera and Great Expectations: a pass, a warning and a failure in each."""

import warnings
from pathlib import Path

import great_expectations as gx
import pandas as pd
import pandera.pandas as pa

import outlier_checks as oc
from outlier_checks.gx import ExpectColumnToHaveNoIqrOutliers, ExpectColumnToHaveNoOutliers, gate
from outlier_checks.pandera import no_iqr_outliers, no_outliers

weather = pd.read_csv(Path(__file__).parent / "data" / "weather.csv")


def show(title, validate, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", pa.errors.SchemaWarning)
        warnings.simplefilter("always", oc.OutlierWarning)
        try:
            validate(*arguments)
        except (pa.errors.SchemaError, oc.OutlierError) as error:
            print(f"FAIL  {title}\n      {error}")
        else:
            print(f"WARN  {title}\n      {caught[0].message}" if caught else f"PASS  {title}")


print("Rows flagged in two months at Newark airport. One reading is wrong: a wind of 1,048 mph.\n")
methods = {"default": oc.Auto(), "IQR 1.5": oc.IQR(), "z > 3": oc.ZScore()}
counts = {name: {found.column: found.count for found in oc.scan(weather, m).values()} for name, m in methods.items()}
print(pd.DataFrame(counts))

print("\nPandera")
for title, column, check in [
    ("rain is mostly zero and very skewed, but healthy", "precip", no_outliers()),
    ("a textbook rule, as a warning", "temp", no_iqr_outliers(raise_warning=True)),
    ("the real error", "wind_speed", no_outliers()),
]:
    show(title, pa.DataFrameSchema({column: pa.Column(float, check, nullable=True)}).validate, weather)

print("\nGreat Expectations")
context = gx.get_context(mode="ephemeral")
context.variables.progress_bars = {"globally": False}
asset = context.data_sources.add_pandas("local").add_dataframe_asset("weather")
batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": weather})
for title, expectation in [
    ("rain", ExpectColumnToHaveNoOutliers(column="precip")),
    ("a textbook rule, as a warning", ExpectColumnToHaveNoIqrOutliers(column="temp", severity="warning")),
    ("the real error", ExpectColumnToHaveNoOutliers(column="wind_speed")),
]:
    show(title, gate, batch.validate(expectation))
