"""However a file is spelled, the command reads the right values or names the cause."""

import datetime as dt
import gzip
import re
import shlex

import pandas as pd
import pytest

from tests.cli.runner import run, write

pytest.importorskip("duckdb")

PRICES = [10.5, 11.25, 12.0, 9.75, 10.0, 11.5, 10.25, 12.5, 9.0, 10.75, 1234.5, 11.0]
CLEAN = "day,shop,price\n" + "".join(f"2024-01-{day:02},a,{price}\n" for day, price in enumerate(PRICES, 1))
HEADER, FIRST, *REST = CLEAN.splitlines(keepends=True)


def column(values, name="price"):
    return f"shop;{name}\n" + "".join(f"a;{value}\n" for value in values)


def scanned(path, *options):
    result = run("scan", path, "--method", "iqr", "--json", *options)
    assert result.code in (0, 1), result.err
    return result.json["columns"]


def flagged(found):
    return [(outlier["row"], outlier["value"]) for outlier in found["outliers"]]


def advised(cause):
    return shlex.split(re.search(r"[Pp]ass (--.*) \(or --text", cause)[1])


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.replace(",", ";"), id="semicolons"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param(CLEAN.replace(",", " , "), id="padding"),
        pytest.param("\ufeff" + CLEAN, id="byte-order mark"),
        pytest.param(CLEAN.replace("\n", "\r\n", 5), id="mixed line ends"),
        pytest.param(CLEAN.replace("\n", "\r"), id="carriage returns"),
        pytest.param(CLEAN.replace("\n", ",\n"), id="trailing separators"),
        pytest.param("\n" + CLEAN.replace("\n", "\n\n"), id="empty lines"),
        pytest.param("".join([HEADER, FIRST, "   \n,,\n", *REST, ",,\n"]), id="empty rows"),
        pytest.param("Prices\n" + CLEAN, id="title"),
        pytest.param("Prices, 2024\n" + CLEAN, id="title with a number"),
        pytest.param("Prices,,\n,,\n" + CLEAN, id="title from a spreadsheet"),
        pytest.param('"Prices\nby day"\n\n' + CLEAN, id="title of two lines"),
        pytest.param("\ufeffPrices, 2024\n\n" + CLEAN.replace(",", ";"), id="title with another separator"),
        pytest.param("Prices\nExported: 2024-02-01\n2024\n\n" + CLEAN, id="export details"),
        pytest.param(re.sub(r"([^,\n]+)", r'"\1"', CLEAN), id="all quoted"),
        pytest.param(CLEAN.replace(",a,", ',"a,\n""b""",', 1), id="line end in a field"),
        pytest.param(CLEAN.replace(",a,", r',"a \"b\", c",', 1), id="backslash escapes"),
        pytest.param(re.sub(r"2024-01-0?(\d+)", r"\1 Jan 2024", CLEAN), id="month names"),
        pytest.param(re.sub(r"2024-01-(\d+)", r"\1.01.2024", CLEAN), id="dates with dots"),
        pytest.param(CLEAN.replace(",a,", f",{'a' * 3_000_000},", 1), id="very long field"),
        pytest.param(CLEAN.replace(",a,", ",'tis,"), id="apostrophes"),
    ],
)
def test_layout_does_not_change_the_result(content, tmp_path):
    found = scanned(write(tmp_path, content))
    assert flagged(found["price"]) == [(11, 1234.5)]
    assert found == scanned(write(tmp_path, CLEAN, "clean.csv"))


@pytest.mark.parametrize("title", ["Prices\n", "# Prices", "Source: till"])
def test_title_above_a_single_column_is_left_out_with_a_note(title, tmp_path):
    result = run("scan", write(tmp_path, f"{title}\nprice\n" + "\n".join(map(str, PRICES))), "--json")
    assert flagged(result.json["columns"]["price"]) == [(11, 1234.5)]
    assert result.err == f"note: left out 1 line above the header, from {title.strip()!r}\n"


@pytest.mark.parametrize("delimiter", ";|\t")
def test_decimal_commas_in_every_column_are_not_the_delimiter(delimiter, tmp_path):
    rows = [["a", "b", "c"], *([f"{price}".replace(".", ",")] * 3 for price in PRICES)]
    path = write(tmp_path, "".join(delimiter.join(row) + "\n" for row in rows))
    assert [flagged(found) for found in scanned(path, "--decimal", ",").values()] == [[(11, 1234.5)]] * 3


def test_gzip_and_other_encodings(tmp_path):
    assert flagged(scanned(write(tmp_path, gzip.compress(CLEAN.encode()), "a.csv.gz"))["price"]) == [(11, 1234.5)]
    for encoding in ("cp1252", "utf-16"):
        path = write(tmp_path, CLEAN.replace("price", "price €").encode(encoding))
        assert "--encoding" in run("scan", path).cause
        assert flagged(scanned(path, "--encoding", encoding)["price €"]) == [(11, 1234.5)]


@pytest.mark.parametrize("rows_before", [0, 1, 30_000])
@pytest.mark.parametrize(
    ("line", "cause"),
    [("7,8", "fewer fields"), ("7,8,9,10", "more fields"), ('7,"8,9', "a quote")],
)
def test_broken_line_is_named_and_never_skipped(rows_before, line, cause, tmp_path):
    content = "a,b,c\n" + "1,2,3\n" * rows_before + f"{line}\n" + "1,2,3\n" * 20
    assert f"line {rows_before + 2} has {cause}" in run("scan", write(tmp_path, content)).cause


def test_row_that_begins_with_a_hash_is_data(tmp_path):
    content = "tag,n\n" + "".join(f"{'#' * (n > 20)}x,{n}\n" for n in [*range(20), 999])
    assert flagged(scanned(write(tmp_path, content))["n"]) == [(21, 999)]


def test_first_row_is_not_taken_for_a_header(tmp_path):
    path = write(tmp_path, "".join(f"a,{price}\n" for price in [999, *PRICES[:10]]))
    assert "--no-header" in run("scan", path).cause
    assert flagged(scanned(path, "--no-header")["column2"]) == [(1, 999)]
    assert scanned(path, "--header", "1")["999"]["n"] == 10


@pytest.mark.parametrize(
    ("spell", "cause"),
    [
        (lambda price: f"{price}".replace(".", ","), "'10,5' at row 1 has a decimal comma"),
        (lambda price: f"{price:,}", "'1,234.5' at row 11 has a thousands separator"),
        (lambda price: f"{price:,}".translate({44: ".", 46: ","}), "--thousands '.'"),
        (lambda price: f"{price:,}".translate({44: "\u202f", 46: ","}), "--thousands ' '"),
        (lambda price: f"{price:,}".replace(",", "'"), "thousands separator"),
        (lambda price: f"${price:,}", "'$10.5' at row 1"),
        (lambda price: f"{price} €".replace(".", ","), "'10,5 €' at row 1"),
        (lambda price: f"{price}%", "'10.5%' at row 1 has a sign or unit"),
        (lambda price: f"{price} kg", "--strip kg"),
        (lambda price: "n/a" if price == 12 else price, "'n/a' at row 3 is not a number"),
        (lambda price: {12: "-", 9: "#N/A"}.get(price, price), "'-' at row 3"),
    ],
)
def test_numbers_read_as_text_stop_the_scan_and_the_advice_works(spell, cause, tmp_path):
    path = write(tmp_path, column(map(spell, PRICES)))
    told = run("scan", path).cause
    assert "'price'" in told
    assert cause in told
    assert flagged(scanned(path, *advised(told))["price"]) == [(11, 1234.5)]


@pytest.mark.parametrize("negative", ["(1,234.5)", "1,234.5-", "($1,234.5)", "-$1,234.5", "\u22121,234.5"])
def test_negative_numbers_keep_their_sign(negative, tmp_path):
    path = write(tmp_path, column([*PRICES[:10], negative]))
    assert flagged(scanned(path, *advised(run("scan", path).cause))["price"]) == [(11, -1234.5)]


def test_stray_word_far_down_is_found_and_only_matters_in_a_checked_column(tmp_path):
    path = write(tmp_path, "a,b\n" + "".join(f"{n},{n}\n" for n in range(50_000)) + "1,oops\n")
    assert "'oops' at row 50001" in run("scan", path).cause
    assert scanned(path, "--columns", "a").keys() == scanned(path, "--text", "b").keys() == {"a"}


def test_numbers_among_many_repeats_of_a_word_are_noticed(tmp_path):
    path = write(tmp_path, column(["NA"] * 5_000 + [3, 4] + ["NA"] * 5_000))
    assert "--missing NA" in run("scan", path).cause


def test_late_fraction_and_late_time_of_day_are_kept(tmp_path):
    rows = "1,2024-01-01\n" * 5_000 + "1.25,2024-01-01 06:30:00\n"
    found = scanned(write(tmp_path, "x,day\n" + rows))
    assert flagged(found["x"]) == [(5001, 1.25)]
    assert flagged(found["day"]) == [(5001, "2024-01-01T06:30:00")]


def test_large_whole_numbers_keep_their_digits(tmp_path):
    found = scanned(write(tmp_path, column([2**60 + n for n in [*range(20), 100]] + [""])))
    assert flagged(found["price"]) == [(21, 2**60 + 100)]


@pytest.mark.parametrize("label", ["{}A", "A{}", "10.0.0.{}", "2024_{}", "555-010{}", "{} High Street", "1:0{}"])
def test_labels_with_digits_are_text(label, tmp_path):
    rows = "".join(f"{label.format(n).replace('A', 'ABC'[n % 3])},{n}\n" for n in range(10))
    result = run("scan", write(tmp_path, "label,n\n" + rows), "--json")
    assert (result.code, result.json["skipped"]) == (0, {"label": "text"})


def test_thousands_separator_must_group_in_threes(tmp_path):
    assert "'1,5'" in run("scan", write(tmp_path, column([*range(10), "1,5"])), "--thousands", ",").cause


def test_doubtful_point_or_comma_is_not_guessed(tmp_path):
    path = write(tmp_path, column([*range(990, 1000), "1.001"]))
    assert "'1.001' at row 11 may mark decimals or thousands" in run("scan", path).cause
    assert flagged(scanned(path, "--decimal", ".")["price"]) == [(11, 1.001)]
    assert flagged(scanned(path, "--thousands", ".")["price"]) == []
    path = write(tmp_path, column([*range(990, 1000), "1,001"]))
    assert "--decimal ',' or --thousands ','" in run("scan", path).cause


def test_doubtful_point_in_every_value_only_earns_a_note(tmp_path):
    result = run("scan", write(tmp_path, column(f"1.{n}" for n in range(101, 121))))
    assert result.code == 0
    assert "--thousands '.'" in result.err


def test_day_and_month_are_settled_by_the_column_or_by_the_user(tmp_path):
    days = [f"{day:02}/02/2024" for day in range(1, 11)] + ["01/02/1970"]
    path = write(tmp_path, column(days, "day"))
    assert "'01/02/2024' at row 1 may have the day or the month first" in run("scan", path).cause
    assert flagged(scanned(path, "--date-format", "%d/%m/%Y")["day"]) == [(11, "1970-02-01")]
    assert flagged(scanned(path, "--date-format", "%m/%d/%Y")["day"]) == [(11, "1970-01-02")]
    assert flagged(scanned(write(tmp_path, column([*days, "13/02/2024"], "day")))["day"]) == [(11, "1970-02-01")]


def test_impossible_date_is_named(tmp_path):
    assert "'2024-02-31' at row 1" in run("scan", write(tmp_path, CLEAN.replace("01-01", "02-31"))).cause


def test_offsets_are_applied(tmp_path):
    moments = ["2024-01-01T12:00:00Z", "2024-01-01T17:30:00+05:30"] * 6 + ["2024-01-01T12:00:00-01:00"]
    assert flagged(scanned(write(tmp_path, column(moments, "at")))["at"]) == [(13, "2024-01-01T13:00:00+00:00")]


def test_group_keys_may_mix_words_and_keep_leading_zeros(tmp_path):
    rows = "".join(f"{key},{mixed},{n}\n" for key, mixed in [("01", "1"), ("1", "x")] for n in range(10))
    path = write(tmp_path, "key,mixed,n\n" + rows)
    groups = scanned(path, "--groupby", "key,mixed")["n"]["groups"]
    assert {(group["key"], group["mixed"]) for group in groups} == {("01", "1"), ("1", "x")}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_file_and_column_names_stay_text(suffix, tmp_path):
    name = """it's "a", b; -- {c} %s"""
    folder = tmp_path / "price=7"
    folder.mkdir()
    for file, values in [("a[1]*'", PRICES), ("a1x'", PRICES[:10])]:
        frame = pd.DataFrame({name: values, "price": values, "PRICE": values})
        getattr(frame, f"to_{suffix}")(folder / f"{file}.{suffix}", index=False)
    found = scanned(folder / f"a[1]*'.{suffix}", "--columns", name, "price", "PRICE")
    assert [flagged(detection) for detection in found.values()] == [[(11, 1234.5)]] * 3
    assert "No such file" in run("scan", folder / f"*.{suffix}").cause


def test_parquet_types_are_kept_and_its_text_is_examined(tmp_path):
    waits = pd.to_timedelta(PRICES, unit="s")
    frame = pd.DataFrame({"wait": waits, "price": map(str, PRICES), "day": dt.date(2024, 1, 1), "open": True})
    frame.to_parquet(path := tmp_path / "export")
    found = scanned(path)
    assert list(found) == ["wait", "price", "day"]
    assert flagged(found["wait"]) == [(11, "P0DT0H20M34.5S")]
    assert flagged(found["price"]) == [(11, 1234.5)]
    frame.assign(price=["n/a", *frame["price"][1:]]).to_parquet(path)
    assert "--missing n/a" in run("scan", path).cause


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "a,b\n", "no rows"),
        ("a.csv", "a,a\n1,2\n", "2 columns are named 'a'"),
        ("a.csv", "a,b\nx,y\n", "no column of numbers"),
        ("a.txt", "a b\n1 x\n2 y\n", "one column, 'a b', which is text. If it has several, pass their --delimiter"),
        ("a.csv", "price\n1,5\n2,5\n", "--decimal ','"),
        ("a.parquet", "PAR1 cut short", "a.parquet"),
        ("a.xlsx", b"PK\x03\x04\x14\x00\xff\xfe", "neither Parquet nor"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-20], "a.csv.gz"),
    ],
)
def test_unusable_file(name, content, cause, tmp_path):
    assert cause in run("scan", write(tmp_path, content, name)).cause
