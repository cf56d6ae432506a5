"""Group keys come back as they went in, so that results join back to the rows."""

import pickle
from datetime import timedelta, timezone

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import scoresweep as ss
import scoresweep.dask

PLACES = np.array([2, 0, 1, 0, 2, 1, 2, 2])
Y, PRED = np.array([1, 0, 1, 0, 0, 1, 0, 1]), np.array([1, 1, 1, 0, 0, 1, 1, 1])
ACCURACY = np.array([0.5, 1, 0.75])[PLACES]
WEEKS = pd.date_range("2026-01-05", periods=3, freq="7D", tz="Europe/Berlin")
SIZES = ["small", "unused", "medium", "large"]
PANDAS = {
    "text": pd.Index(["a", "b", "c"]),
    "narrow": pd.Index([1, 2, 3], "int8"),
    "zoned": WEEKS,
    "seconds": WEEKS.as_unit("s"),
    "offset": WEEKS.tz_convert(timezone(timedelta(hours=-3, minutes=-30))),
    "clocks go back": pd.date_range("2026-10-25 01:00", periods=3, freq="h", tz="Europe/Berlin"),
    "nanoseconds": pd.date_range("2026-01-05", periods=3, freq="ns", tz="Asia/Tokyo"),
    "categories": pd.CategoricalIndex(["small", "medium", "large"], SIZES),
    "ordered": pd.CategoricalIndex(["small", "medium", "large"], SIZES, ordered=True),
    "numbered categories": pd.CategoricalIndex([3, 1, 2]),
    "zoned categories": pd.CategoricalIndex(WEEKS),
    "naive categories": pd.CategoricalIndex(WEEKS.tz_localize(None)),
    "bins": pd.CategoricalIndex(pd.cut([1, 5, 9], [0, 3, 6, 9, 12])),
    "periods": pd.period_range("2026-01", periods=3, freq="M"),
}


def in_memory(frame, keys):
    return ss.evaluate_groups(frame["y"], y_pred=frame["p"], groups=frame[keys], metrics="accuracy")


def in_batches(frame, keys):
    accumulator = ss.Accumulator()
    for part in frame[:3], frame[3:]:
        accumulator.update(part["y"], y_pred=part["p"], groups=part[keys])
    return accumulator.evaluate_groups("accuracy")


def on_dask(frame, keys):
    parts = dd.from_pandas(frame, npartitions=2)
    return scoresweep.dask.evaluate_groups(
        parts["y"], y_pred=parts["p"], groups=parts[keys], metrics="accuracy"
    )


@pytest.mark.parametrize("evaluate", [in_memory, in_batches, on_dask])
@pytest.mark.parametrize("distinct", PANDAS.values(), ids=PANDAS)
def test_pandas_keys_join_back(distinct, evaluate):
    frame = pd.DataFrame({"y": Y, "p": PRED, "key": distinct[PLACES], "all": 0})
    for keys in "key", ["key"], ["all", "key"]:
        by = pickle.loads(pickle.dumps(evaluate(frame, keys)))
        table = by.to_pandas().reset_index()
        assert table["key"].dtype == frame["key"].dtype
        assert frame.merge(table, on=keys, how="left")["accuracy"].tolist() == ACCURACY.tolist()
        assert len(by.to_dict()) == 3
    assert by.gaps().to_pandas()["key"].equals(table["key"])
    for key, accuracy in zip(distinct, (0.5, 1, 0.75), strict=True):
        assert by.gaps((0, key))["difference"].max() == 1 - accuracy


POLARS = {
    "text": pl.Series(["a", "b", "c"]),
    "narrow": pl.Series([1, 2, 3], dtype=pl.UInt8),
    "dates": pl.Series(WEEKS).dt.date(),
    "zoned": pl.Series(WEEKS).dt.cast_time_unit("ms"),
    "categories": pl.Series(["small", "medium", "large"], dtype=pl.Categorical),
    "enum": pl.Series(["small", "medium", "large"], dtype=pl.Enum(SIZES)),
}


@pytest.mark.parametrize("evaluate", [in_memory, in_batches])
@pytest.mark.parametrize("distinct", POLARS.values(), ids=POLARS)
def test_polars_keys_join_back(distinct, evaluate):
    frame = pl.DataFrame({"y": Y, "p": PRED, "key": distinct[PLACES]})
    by = evaluate(frame, "key")
    table = by.to_polars()
    assert table["key"].dtype == by.gaps().to_polars()["group"].dtype == distinct.dtype
    joined = frame.with_row_index().join(table, on="key").sort("index")
    assert joined["accuracy"].to_list() == ACCURACY.tolist()


@pytest.mark.parametrize("wrap", [pd.Series, pl.Series, pa.array])
def test_times_keep_their_zone_as_keys_and_in_print(wrap):
    by = ss.evaluate_groups(Y, y_pred=PRED, groups=wrap(WEEKS[PLACES]), metrics="accuracy")
    assert [time.day for time in by.groups] == [5, 12, 19]
    assert by.to_dict()[WEEKS[1]] == {"accuracy": 1}
    assert str(by).splitlines()[2].startswith("2026-01-05 00:00:00+01:00")
    assert by.to_pandas().index.name == "group"


def test_categories_that_differ_between_batches_are_those_that_occur():
    accumulator = ss.Accumulator()
    for keys in ["c", "b"], ["a", "b"]:
        accumulator.update([0, 1], y_pred=[0, 1], groups=pd.Categorical(keys))
    index = accumulator.evaluate_groups("accuracy").to_pandas().index
    assert index.dtype == pd.CategoricalDtype(["a", "b", "c"])
