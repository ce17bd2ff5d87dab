import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from pandera.errors import SchemaError, SchemaErrors, SchemaWarning

import outlier_checks as oc
from outlier_checks import pandera as checks
from outlier_checks.pandera import no_iqr_outliers, no_outliers, no_zscore_outliers, treat_outliers
from tests.samples import TWELVE, B

NAMES = [name for name in checks.__all__ if name.startswith("passes")]
NAMES += ["no_outliers", "no_iqr_outliers", "no_zscore_outliers", "no_mad_outliers"]
every_check = pytest.mark.parametrize("name", NAMES)
FRAME = pd.DataFrame({"x": TWELVE, "y": range(12), "note": "text"}, index=list("abcdefghijkl"))


def errors(schema, data):
    with pytest.raises(SchemaErrors) as caught:
        schema.validate(data, lazy=True)
    return caught.value


def cases(schema, data):
    return errors(schema, data).failure_cases[["index", "failure_case"]].to_numpy().tolist()


def on_x(*arguments, **options):
    return pa.DataFrameSchema({"x": pa.Column(None, *arguments, nullable=True)}, **options)


@every_check
def test_every_place(name):
    check, clean = getattr(checks, name)(), FRAME.drop("b")
    in_field = type("InField", (pa.DataFrameModel,), {"__annotations__": {"x": int}, "x": pa.Field(**{name: {}})})
    in_config = type("InConfig", (pa.DataFrameModel,), {"Config": type("Config", (), {name: {"columns": ["x"]}})})
    for schema in (on_x(check), on_x(getattr(pa.Check, name)()), pa.DataFrameSchema(checks=check), in_field, in_config):
        assert cases(schema, FRAME) == [["b", 1003]]
        pd.testing.assert_frame_equal(schema.validate(clean), clean)
    assert cases(pa.SeriesSchema(int, check), FRAME["x"]) == [["b", 1003]]
    assert cases(pa.DataFrameSchema(index=pa.Index(int, check)), FRAME.set_index("x"))[0][1] == 1003
    levels = pa.MultiIndex([pa.Index(int, check, name="x"), pa.Index(int, name="y")])
    assert cases(pa.DataFrameSchema(index=levels), FRAME.set_index(["x", "y"]))[0][1] == 1003


@every_check
def test_the_message_is_the_cores(name):
    check = getattr(checks, name)()
    explanation = str(oc.detect(FRAME["x"], check._method))
    with pytest.raises(SchemaError) as caught:
        on_x(check).validate(FRAME)
    assert explanation in str(caught.value)
    assert explanation.replace("\n", "") in str(errors(on_x(check), FRAME))
    with pytest.warns(SchemaWarning) as warned:
        pd.testing.assert_frame_equal(on_x(getattr(checks, name)(raise_warning=True)).validate(FRAME), FRAME)
    assert explanation in str(warned.pop(SchemaWarning).message)
    assert repr(check) == f"<Check {name}>"


def test_every_outlier_is_a_failure_case_but_the_message_stays_short():
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(size=(5_000, 40))).add_prefix("a > b ")
    q1, q3 = frame.quantile(0.25), frame.quantile(0.75)
    failed = errors(pa.DataFrameSchema(checks=no_iqr_outliers()), frame)
    assert failed.failure_cases["column"].value_counts().to_dict() == (frame > q3 + 1.5 * (q3 - q1)).sum().to_dict()
    assert len(str(failed)) < 2_000
    assert "a > b 0: " in str(failed)


def test_n_failure_cases_keeps_the_worst_and_does_not_limit_dropping():
    frame = pd.DataFrame({"x": [50, 900, *B * 3, 70]}, index=[7] * 30)
    assert cases(on_x(no_iqr_outliers(n_failure_cases=2)), frame) == [[7, 900], [7, 70]]
    dropping = on_x(no_iqr_outliers(n_failure_cases=2), drop_invalid_rows=True)
    assert dropping.validate(frame, lazy=True)["x"].tolist() == B * 3


@pytest.mark.parametrize("index", [[0, 1] * 5, pd.MultiIndex.from_arrays([["a"] * 10, [0, 1] * 5]), [np.nan, 1] * 5])
@pytest.mark.parametrize(
    "schema",
    [
        on_x(no_iqr_outliers(), drop_invalid_rows=True),
        pa.DataFrameSchema(checks=no_iqr_outliers(), drop_invalid_rows=True),
        pa.DataFrameSchema({"x": pa.Column(int, no_iqr_outliers(), drop_invalid_rows=True)}),
    ],
)
def test_only_the_outlier_is_dropped(schema, index):
    frame = pd.DataFrame({"x": [*B, 90]}, index=index)
    pd.testing.assert_frame_equal(schema.validate(frame, lazy=True), frame.iloc[:9])
    series = pa.SeriesSchema(int, no_iqr_outliers(), drop_invalid_rows=True).validate(frame["x"], lazy=True)
    assert series.tolist() == B


def test_dropping_on_a_column_takes_one_round():
    values = [*B * 2, 14, 90, 91, 92, 93, 94]  # 14 becomes an outlier once the others are gone
    schema = pa.DataFrameSchema({"x": pa.Column(int, no_iqr_outliers(), drop_invalid_rows=True)})
    assert schema.validate(pd.DataFrame({"x": values}), lazy=True)["x"].tolist() == values[:19]


def test_dropping_after_checking_only_the_tail():
    frame = pd.DataFrame({"x": [500, *B, 90]})
    kept = on_x(no_iqr_outliers(), drop_invalid_rows=True).validate(frame, lazy=True, tail=10)
    assert kept["x"].tolist() == [500, *B]


def test_tolerance_groups_and_codes():
    frame = pd.DataFrame({"x": [*B, 100, -999, *(10 * b for b in B)], "g": [None] * 11 + ["b"] * 9})
    options = {"groupby": "g", "exclude": [-999]}
    assert cases(on_x(no_iqr_outliers(**options)), frame) == [[9, 100]]
    for tolerance in ({"mostly": 0.9}, {"max_count": 1}):
        assert (
            len(on_x(no_iqr_outliers(**options, **tolerance), drop_invalid_rows=True).validate(frame, lazy=True)) == 20
        )


def test_not_assessed():
    frame = pd.DataFrame({"x": [*B, 1e9]})
    with pytest.warns(oc.OutlierWarning, match="not assessed") as warned:
        on_x(no_zscore_outliers()).validate(frame)
    assert isinstance(warned.pop(oc.OutlierWarning).message, SchemaWarning)
    assert len(on_x(no_zscore_outliers(if_not_assessed="pass")).validate(frame)) == 10
    with pytest.raises(SchemaError, match="cannot pass 3"):
        on_x(no_zscore_outliers(if_not_assessed="fail")).validate(frame)


def test_text_fails_even_as_a_warning():
    with pytest.raises(SchemaError, match="'x' is text"):
        on_x(no_outliers(raise_warning=True)).validate(pd.DataFrame({"x": ["1", "2", "1000"]}))


def test_bad_settings_are_refused_when_the_check_is_built():
    with pytest.raises(oc.ParameterError, match="k must be a number"):
        pa.Field(no_iqr_outliers=True)
    with pytest.raises(oc.ParameterError, match="do not apply to a test"):
        checks.passes_grubbs_test(mostly=0.9)
    with pytest.raises(TypeError, match="'mostli'"):
        no_iqr_outliers(mostli=0.9)


@every_check
def test_checks_are_values(name):
    check = getattr(checks, name)(groupby="g", raise_warning=True)
    assert pickle.loads(pickle.dumps(check)) == copy.deepcopy(check) == check != getattr(checks, name)()


def test_each_thread_gets_its_own_message():
    schema = pa.SeriesSchema(int, no_iqr_outliers())

    def message(value):
        try:
            schema.validate(pd.Series([*B, value]))
        except SchemaError as error:
            return str(error).splitlines()[0].rpartition(": ")[2]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(message, range(100, 400))) == [f"{value} at row 9" for value in range(100, 400)]


def test_other_checks_are_worded_and_dropped_as_before():
    schema = on_x([pa.Check.ge(10), no_iqr_outliers()], drop_invalid_rows=True)
    assert schema.validate(pd.DataFrame({"x": [*B, 90]}), lazy=True)["x"].tolist() == [b for b in B if b >= 10]
    with pytest.raises(SchemaError, match=r"greater_than_or_equal_to\(10\) failure cases: 9"):
        on_x(pa.Check.ge(10)).validate(pd.DataFrame({"x": B}))


def test_parsers():
    frame = pd.DataFrame({"x": [*B, 90.0], "g": "a"})
    capping = pa.DataFrameSchema({"x": pa.Column(float, no_iqr_outliers(), treat_outliers(oc.IQR(), "cap"))})
    assert pickle.loads(pickle.dumps(capping)).validate(frame)["x"].tolist() == [*B, 14.375]
    dropping = pa.DataFrameSchema(parsers=treat_outliers(oc.IQR(), "drop", columns="x", groupby="g"))
    assert dropping.validate(frame)["x"].tolist() == B
    assert frame["x"].iloc[9] == 90
    with pytest.raises(oc.ParameterError, match="cannot drop rows"):
        pa.DataFrameSchema({"x": pa.Column(float, parsers=treat_outliers(oc.IQR(), "drop"))}).validate(frame)


def test_a_column_that_would_be_treated_repeatedly_is_refused():
    column = pa.Column(float, parsers=treat_outliers(oc.IQR(), "null"), drop_invalid_rows=True)
    with pytest.raises(pa.errors.SchemaDefinitionError, match="several times"):
        pa.DataFrameSchema({"x": column}).validate(pd.DataFrame({"x": [*B, 90.0]}), lazy=True)


@pytest.mark.parametrize("schema", [on_x(no_iqr_outliers()), pa.DataFrameSchema(checks=no_iqr_outliers(columns="x"))])
def test_a_row_without_a_label_is_still_a_failure_case(schema):
    ((label, value),) = cases(schema, FRAME.rename(index={"b": np.nan}))
    assert pd.isna(label)
    assert value == 1003
