"""Gate a Spark DataFrame through Great Expectations, with limits of its own for each month. Needs pyspark and Java."""

from pathlib import Path

import great_expectations as gx
from pyspark.sql import SparkSession, functions

import outlier_checks as oc
from outlier_checks.gx import ExpectColumnToHaveNoOutliers, gate

local = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "2"}
spark = SparkSession.builder.master("local[2]").config(map=local).getOrCreate()
spark.sparkContext.setLogLevel("ERROR")
spark.conf.set("spark.sql.session.timeZone", "America/New_York")

weather = spark.read.csv(str(Path(__file__).resolve().parent / "data" / "weather.csv"), header=True, inferSchema=True)
weather = weather.withColumn("month", functions.month("time_hour"))

context = gx.get_context(mode="ephemeral")
context.variables.progress_bars = {"globally": False}
asset = context.data_sources.add_spark("spark").add_dataframe_asset("weather")
batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": weather})

# Rows on Spark have no position, so name the columns that identify one.
result_format = {"result_format": "SUMMARY", "unexpected_index_column_names": ["time_hour"]}
for column in ["pressure", "wind_speed"]:
    result = batch.validate(ExpectColumnToHaveNoOutliers(column=column, groupby="month"), result_format=result_format)
    try:
        gate(result)
        print("passed:", result.result["details"]["explanation"])
    except oc.OutlierError as error:
        print("failed:", error)

spark.stop()
