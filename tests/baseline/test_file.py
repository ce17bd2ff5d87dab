"""Saving and loading: what comes back is equal, and damage is always one clear error."""

import copy
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import outlier_checks as oc
from outlier_checks.baseline import BaselineFileError

VERSION_1 = Path(__file__).parents[1] / "data" / "baseline_v1.json"


def orders(days=4):
    rng, rows = np.random.default_rng(0), days * 40
    return pd.DataFrame(
        {
            "day": np.repeat(range(days), 40),
            "shop": ["north", None] * (rows // 2),
            "price": rng.normal(20, 2, rows).round(2),
            "placed": pd.date_range("2024-01-01", periods=rows, freq="36min"),
        }
    )


LEARNED = oc.Baseline.fit(orders(), batch_by="day", groupby="shop", exclude=-999)
FROZEN = oc.Baseline.fit(orders(), oc.IQR(side="upper"), batch_by="day", groupby="shop")
both_kinds = pytest.mark.parametrize("baseline", [LEARNED, FROZEN], ids=["learned", "frozen"])


@both_kinds
def test_a_baseline_is_a_value(baseline, tmp_path):
    baseline.save(tmp_path / "b.json")
    copies = [
        oc.Baseline.load(str(tmp_path / "b.json")),
        oc.Baseline.from_dict(json.loads(json.dumps(baseline.to_dict(), allow_nan=False, sort_keys=True))),
        pickle.loads(pickle.dumps(baseline)),
        copy.deepcopy(baseline),
    ]
    assert {baseline, *copies} == {baseline}
    assert LEARNED != FROZEN
    with pytest.raises(AttributeError):
        baseline.groupby = ()


@pytest.mark.parametrize("names", [[0, 1], [("a", "x"), ("a", "y")], ['"\\', "é"]])
def test_column_names_survive(names):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=pd.Index(names))
    baseline = oc.Baseline.from_dict(json.loads(json.dumps(oc.Baseline.fit(frame).to_dict())))
    assert {name: found.status for name, found in oc.scan(frame, baseline).items()} == dict.fromkeys(names, "clean")


def test_a_version_1_file_still_loads_and_judges():
    new = pd.DataFrame({"shop": ["north", None, None, "north"], "price": [21, 2100, -999, 19]})
    new["placed"] = pd.to_datetime(["2024-03-01"] * 3 + ["1970-01-01"])
    report = oc.scan(new, oc.Baseline.load(VERSION_1))
    assert report["price"].mask.tolist() == [False, True, False, False]
    assert report["placed"].mask.tolist() == [False, False, False, True]


def test_the_file_is_small_and_an_update_changes_few_lines(tmp_path):
    path, history = tmp_path / "b.json", orders(365)
    baseline = oc.Baseline.fit(history, columns="price", batch_by="day")
    baseline.save(path)
    before = path.read_text().splitlines()
    baseline.updated(history.tail(40)).save(path)
    assert path.stat().st_size < 4_000
    assert 1 < len(set(path.read_text().splitlines()) - set(before)) <= 3
    assert list(tmp_path.iterdir()) == [path]


def test_saving_replaces_the_file_in_one_step(tmp_path):
    path = tmp_path / "b.json"
    LEARNED.save(path)
    with path.open() as reader:
        FROZEN.save(path)
        assert oc.Baseline.from_dict(json.load(reader)) == LEARNED
    assert oc.Baseline.load(path) == FROZEN


def test_a_failed_save_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        LEARNED.save(tmp_path / "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_a_newer_version_asks_for_an_upgrade(tmp_path):
    (tmp_path / "b.json").write_text(json.dumps(LEARNED.to_dict() | {"version": 2, "news": 1}))
    with pytest.raises(BaselineFileError, match=r"b\.json: .* version 2.*upgrade"):
        oc.Baseline.load(tmp_path / "b.json")


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"null", b"{}", b"\xff\xfe\x00", b"[" * 100_000, pickle.dumps(1)], ids=len
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "b.json").write_bytes(content)
    with pytest.raises(BaselineFileError, match="damaged"):
        oc.Baseline.load(tmp_path / "b.json")


def test_an_edit_by_hand_must_be_owned_up_to():
    content = FROZEN.to_dict()
    content["columns"][0]["groups"][0]["periods"][0][2] = 99
    with pytest.raises(BaselineFileError, match="checksum"):
        oc.Baseline.from_dict(content)
    edited = oc.Baseline.from_dict(content | {"checksum": None})
    assert oc.detect(orders(), edited, column="price").groups.upper[0] == 99


@both_kinds
@pytest.mark.parametrize("value", [float("nan"), float("inf"), -1e9, 10**400, "7", True, [7]], ids=lambda v: str(v)[:9])
def test_impossible_numbers_are_refused_without_a_checksum_too(baseline, value):
    content = baseline.to_dict() | {"checksum": None}
    content["columns"][0]["groups"][0]["periods"][0][2] = value
    with pytest.raises(BaselineFileError, match="in column 'price'"):
        oc.Baseline.from_dict(content)


JUNK = [
    None,
    True,
    0,
    -1,
    2,
    1.5,
    1e308,
    10**400,
    float("nan"),
    float("inf"),
    "",
    "x",
    "P",
    [],
    [[]],
    [None],
    {},
    {"a": 1},
]


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mangle(content, rng):
    # By kind of place first, or nearly every pick would be a number in a period.
    spots = list(places(content))
    node, key = rng.choice(rng.choice([spots, [spot for spot in spots if isinstance(spot[0], dict)], spots[:16]]))
    action = rng.choice(["replace", "replace", "delete", "repeat"])
    if action == "delete":
        del node[key]
    elif action == "repeat" and isinstance(node, list):
        node.append(node[key])
    else:
        node[key] = rng.choice(JUNK)
    return content


@both_kinds
def test_mangled_content_is_refused_or_means_the_same(baseline):
    rng, refused = random.Random(0), 0
    for _ in range(1_500):
        try:
            assert oc.Baseline.from_dict(mangle(baseline.to_dict(), rng)) == baseline
        except BaselineFileError:
            refused += 1
    assert refused > 1_400


@both_kinds
def test_without_a_checksum_whatever_loads_can_be_used(baseline):
    rng, batch, loaded = random.Random(1), orders(1), 0
    for _ in range(1_000):
        try:
            edited = oc.Baseline.from_dict(mangle(baseline.to_dict() | {"checksum": None}, rng))
        except BaselineFileError:
            continue
        assert oc.Baseline.from_dict(edited.to_dict()) == edited
        if edited.groupby == baseline.groupby:
            assert oc.detect(batch, edited, column="price").n == 40
            loaded += 1
    assert loaded > 10


@both_kinds
def test_mangled_bytes_are_refused_or_mean_the_same(baseline, tmp_path):
    path, rng, refused = tmp_path / "b.json", random.Random(2), 0
    baseline.save(path)
    saved = path.read_bytes()
    for _ in range(500):
        at, byte = rng.randrange(len(saved)), bytes([rng.choice([rng.randrange(256), *b"0123456789-e."])])
        path.write_bytes(saved[:at] + rng.choice([b"", saved[at + rng.randrange(1, 90) :], byte + saved[at + 1 :]]))
        try:
            assert oc.Baseline.load(path) == baseline
        except BaselineFileError:
            refused += 1
    assert refused > 400
