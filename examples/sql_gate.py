"""Gate a table in a database through Great Expectations. For PostgreSQL, change only the connection string."""

import tempfile
from pathlib import Path

import great_expectations as gx
import pandas as pd

import outlier_checks as oc
from outlier_checks.gx import ExpectColumnToHaveNoOutliers, gate

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    url = f"sqlite:///{folder}/weather.db"
    pd.read_csv(Path(__file__).parent / "data" / "weather.csv").to_sql("weather", url, index=False)

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    asset = context.data_sources.add_sql("db", connection_string=url).add_table_asset("weather", table_name="weather")
    batch = asset.add_batch_definition_whole_table("all").get_batch()

    # Rows in a database have no position, so name the columns that identify one.
    result_format = {"result_format": "SUMMARY", "unexpected_index_column_names": ["time_hour"]}
    for column in ["pressure", "wind_speed"]:
        result = batch.validate(ExpectColumnToHaveNoOutliers(column=column), result_format=result_format)
        try:
            gate(result)
            print("passed:", result.result["details"]["explanation"])
        except oc.OutlierError as error:
            print("failed:", error)
