import warnings
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

import scoresweep as ss
from scoresweep._summaries import grouping
from tests import oracles
from tests.shapes import labelled, scored, softmax


def check_against_a_loop(keys, arrays, **options):
    by = ss.evaluate_groups(groups=keys, **arrays, **options)
    assert by.groups.tolist() == sorted(set(keys.tolist()))
    for place, key in enumerate(by.groups):
        own = {name: array[keys == key] for name, array in arrays.items()}
        if not own.get("sample_weight", np.ones(1)).any():
            assert all(np.isnan(values[place]) for values in by.values())
            continue
        with warnings.catch_warnings(action="ignore"):
            want = ss.evaluate(**own, **options | {"metrics": list(by)})
        got = {name: values[place] for name, values in by.items()}
        assert got == pytest.approx(want.to_dict(), rel=1e-12, abs=1e-15, nan_ok=True)
    return by


@pytest.fixture(params=["plain", "weighted", "every path"])
def weights(request, monkeypatch, many_cores):
    if request.param == "every path":
        for name, value in {"LARGE_GROUP": 9, "MOST_COUNTERS": 20, "SCAN_ROWS": 50}.items():
            monkeypatch.setattr(grouping, name, value)
    return {} if request.param == "plain" else {"sample_weight": np.arange(400) % 4 * 0.3}


KEYS = np.random.default_rng(0).zipf(1.4, 400) % 60


def test_binary_scores(weights):
    y, score = scored(400, "many ties")
    by = check_against_a_loop(KEYS, {"y_true": y, "y_score": score, **weights}, threshold=0.5)
    own = KEYS == 1
    want = oracles.roc_auc(y[own], score[own], weights["sample_weight"][own] if weights else None)
    assert by.to_dict()[1]["roc_auc"] == pytest.approx(float(want))


def test_a_score_matrix(weights):
    y, matrix = softmax(400, 3)
    metrics = ["roc_auc_macro", "roc_auc_micro", "pr_auc_weighted", "log_loss", "f1_macro", "mcc"]
    metrics += ["eer_micro", "roc_auc_weighted@fpr=0.3"]
    arrays = {"y_true": y, "y_score": matrix, **weights}
    check_against_a_loop(KEYS, arrays, labels=[0, 1, 2], metrics=metrics, zero_division=0)


def test_hard_labels(weights):
    y, pred = labelled(400, 5)
    metrics = ["accuracy", "kappa", "precision_macro", "specificity_micro", "f1_weighted"]
    check_against_a_loop(
        KEYS, {"y_true": y, "y_pred": pred, **weights}, metrics=metrics, zero_division=0
    )


@pytest.mark.parametrize(
    "keys",
    [
        KEYS * 10**15 - 7,
        KEYS.astype("u1") + 190,
        KEYS.astype(float),
        KEYS > 3,
        KEYS.astype(str),
        KEYS.astype("S"),
        KEYS.astype("M8[D]"),
    ],
    ids=lambda keys: str(keys.dtype),
)
def test_keys_of_any_type(keys):
    y, score = scored(400)
    check_against_a_loop(keys, {"y_true": y, "y_score": score}, metrics="roc_auc")


@pytest.mark.parametrize("wrap", [pd.Series, pl.Series])
def test_dates_in_data_frames(wrap):
    days = np.array([1, 1, 0, 0], "M8[D]").astype("M8[ms]")
    by = ss.evaluate_groups([0, 1, 0, 1], [1, 2, 2, 1], groups=wrap(days))
    np.testing.assert_array_equal(by.groups, days[[2, 0]])
    assert by["roc_auc"].tolist() == [0, 1]


@pytest.mark.parametrize(
    "keys", [[date(2020, 1, d) for d in (9, 9, 1, 1)], pd.cut(pd.Series([8, 7, 1, 2]), 2)]
)
def test_keys_that_are_other_objects(keys):
    by = ss.evaluate_groups([0, 1, 0, 1], [1, 2, 2, 1], groups=keys, metrics="roc_auc")
    assert by.to_dict() == {keys[2]: {"roc_auc": 0}, keys[0]: {"roc_auc": 1}}


def test_undefined_groups_are_left_out_and_counted():
    y, score = [0, 1, 0, 1, 1, 1, 0, 0], [1, 3, 2, 2, 9, 5, 5, 5]
    by = ss.evaluate_groups(y, score, groups=list("aabbbcde"), metrics="roc_auc")
    assert by.mean("roc_auc") == (1 + 0.75) / 2
    assert by.mean("roc_auc", weights="rows") == (2 + 3 * 0.75) / 5
    assert by.mean("roc_auc", weights="positives") == (1 + 2 * 0.75) / 3
    assert str(by).splitlines()[-1].split() == ["(undefined", "in)", "3"]
    assert by.to_pandas().loc["b", "roc_auc"] == 0.75


def test_positives_of_hard_labels():
    by = ss.evaluate_groups([1, 1, 1, 0], y_pred=[1, 1, 0, 0], groups=[1, 1, 2, 2])
    assert by.mean("recall", weights="positives") == 2 / 3


def test_a_giant_among_small_groups_with_ignored_rows():
    y, score = scored(1_200_000)
    keys = np.where(np.arange(len(y)) % 2, 0, np.arange(len(y)) // 20)
    y[keys == 5] = -100
    by = ss.evaluate_groups(y, score, groups=keys, ignore_label=-100, metrics="average_precision")
    assert by.groups[5] == 6
    for place, key in (0, 0), (5, 6), (-1, keys.max()):
        want = ss.average_precision_score(y[keys == key], score[keys == key])
        assert by["average_precision"][place] == want


@pytest.mark.parametrize(
    ("y", "score", "keys", "message"),
    [
        ([0, 1], [1, 2], ["a", None], "groups has a missing value .* row 1"),
        ([0, 1], [1, 2], [1, np.nan], "groups has a missing value .* row 1"),
        ([0, 1], [1, 2], {"a": [1, 2], "b": [1]}, r"groups\['b'\] has 1 rows"),
        (
            [0, 1],
            [1, 2],
            {"a": [1, 2], "b": [date.min, None]},
            r"\['b'\] has a missing value .* row 1",
        ),
        ([0, 1], [1, 2], pd.Categorical(["a", None], ordered=True), "missing value .* row 1"),
        ([0, 1], [1, 2], {}, "groups is empty"),
        ([0, 1], [1, 2], [[1, 2], [3, 4]], "as a dict or a data frame"),
        ([0, 1], [1, 2], [1], "groups has 1 rows"),
        ([0, 1], [1, np.nan], [1, 2], "y_score has a missing value .* row 1"),
        ([0, 1, 2], [1, 2, 3], [1, 1, 2], "third class"),
    ],
)
def test_errors(y, score, keys, message):
    with pytest.raises(ValueError, match=message):
        ss.evaluate_groups(y, score, groups=keys)


@pytest.mark.parametrize("wrap", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_groups_of_several_columns(wrap):
    y, score = scored(400)
    columns = {
        "country": np.array(["fr", "de", "uk"])[KEYS % 3],
        "age": KEYS // 20,
        "new": KEYS > 9,
    }
    y[KEYS == 1], options = 255, {"ignore_label": 255, "metrics": "brier"}
    by = ss.evaluate_groups(y, score, groups=wrap(columns), **options)
    frame = pd.DataFrame(columns | {"size": 1, "positives": y, "brier": (y - score) ** 2})[y != 255]
    want = frame.groupby(list(columns)).agg({"size": "sum", "positives": "sum", "brier": "mean"})
    pd.testing.assert_frame_equal(by.to_pandas(sizes=True), want)
    assert list(by.groups) == list(by.to_dict()) == want.index.tolist()
    assert by.to_polars(sizes=True).rows() == [
        pytest.approx(row) for row in want.reset_index().itertuples(False)
    ]
    assert list(by.to_pandas()) == ["brier"]
    assert str(by).splitlines()[1].split() == [*columns, "rows", "positives", "brier"]


SIZES = ["small", "medium", "unused", "large"]
ORDERED = {
    "pandas": lambda keys: pd.Series(pd.Categorical(keys, SIZES, ordered=True)),
    "xarray": lambda keys: xr.DataArray(pd.Categorical(keys, SIZES, ordered=True)),
    "polars": lambda keys: pl.Series(keys, dtype=pl.Enum(SIZES)),
    "arrow": lambda keys: pa.chunked_array([pa.array(pd.Categorical(keys, SIZES, ordered=True))]),
}


@pytest.mark.parametrize("wrap", ORDERED.values(), ids=ORDERED)
def test_ordered_categories_keep_their_order(wrap):
    keys, rows = (
        wrap(["large", "small", "medium", "large"]),
        {"y_pred": [1, 1, 1, 0], "metrics": "accuracy"},
    )
    by = ss.evaluate_groups([1, 1, 0, 1], groups=keys, **rows)
    assert (by.groups.tolist(), by["accuracy"].tolist()) == (
        ["small", "medium", "large"],
        [1, 0, 0.5],
    )
    by = ss.evaluate_groups([1, 1, 0, 1], groups={"a": [0] * 4, "b": keys}, **rows)
    assert [size for _, size in by.groups] == ["small", "medium", "large"]


CONTAINERS = {
    "list": list,
    "objects": lambda keys: np.array(keys, object),
    "column of objects": lambda keys: np.array(keys, object)[:, None],
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas categorical": pd.Categorical,
    "pandas arrow": lambda keys: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(keys))),
    "pandas frame": lambda keys: pd.DataFrame({"day": keys}),
    "polars": pl.Series,
    "polars frame": lambda keys: pl.DataFrame({"day": keys}),
    "arrow": pa.array,
    "arrow dictionary": lambda keys: pa.array(keys).dictionary_encode(),
    "arrow table": lambda keys: pa.table({"day": keys}),
    "dict": lambda keys: {"day": keys, "same": [1] * 4},
}
TIMES = {
    "date": lambda day: date(2020, 1, day),
    "time": lambda day: datetime(2020, 1, day, 12),
    "zoned": lambda day: datetime(2020, 1, day, tzinfo=UTC),
    "span": lambda day: date(2020, 1, day) - date(2020, 1, 1),
    "numpy": lambda day: np.datetime64(f"2020-01-0{day}", "ns"),
}


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("make", TIMES.values(), ids=TIMES)
def test_dates_in_any_container(wrap, make):
    keys = wrap([make(day) for day in (9, 9, 2, 2)])
    by = ss.evaluate_groups([0, 1, 0, 1], [1, 2, 2, 1], groups=keys, metrics="roc_auc")
    assert by["roc_auc"].tolist() == by.to_polars()["roc_auc"].to_list() == [0, 1]
    assert len(by.to_dict()) == len(by.to_pandas()) == 2


def test_a_key_named_like_another_column():
    by = ss.evaluate_groups([0, 1], [1, 2], groups={"size": ["s", "s"]}, metrics="ks")
    assert by.to_polars(sizes=True).columns == ["size_key", "size", "positives", "ks"]
    assert str(by).startswith("1 group, 2 rows")


def test_a_key_for_each_image():
    rng = np.random.default_rng(0)
    y, pred = rng.integers(0, 2, (2, 6, 4, 5))
    y[4], names = 255, np.array(list("cabadb"))
    options = {"y_pred": pred, "metrics": "dice", "ignore_label": 255}
    by = ss.evaluate_groups(y, groups=names, **options)
    want = ss.evaluate_groups(y, groups=np.broadcast_to(names[:, None, None], y.shape), **options)
    assert (by.to_dict(), by.sizes.tolist()) == (want.to_dict(), [40, 40, 20])


def test_a_table_prints_no_mean_of_thresholds():
    rows = {"y_true": [0, 1, 0, 1], "y_score": [1, 2, 3, 4], "groups": [0, 0, 1, 1]}
    both = ss.evaluate_groups(**rows, metrics=["threshold:best_f1", "best_f1"])
    assert str(both).splitlines()[-1].split() == ["(mean", "of", "groups)", "1.0000"]
    assert "mean" not in str(ss.evaluate_groups(**rows, metrics="threshold:best_f1"))
