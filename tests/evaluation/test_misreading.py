"""Input that is probably not what it seems keeps its value, with a warning that names the cure."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import scoresweep as ss
import scoresweep.dask
from scoresweep.exceptions import UndefinedMetricWarning
from tests.evaluation.test_tasks import PRED, Y
from tests.shapes import scored, softmax


def accumulated(y, score, sample_weight=None, *, metrics=None, threshold=None, **options):
    with ss.Accumulator(**options) as acc:
        acc.update(y, score, sample_weight)
        return acc.evaluate(metrics, threshold=threshold)


def partitioned(y, score, **options):
    return scoresweep.dask.evaluate(
        *(da.from_array(np.array(a), (2, -1)) for a in (y, score)), **options
    )


def in_groups(y, score, **options):
    return ss.evaluate_groups(y, score, groups=np.zeros(np.shape(y), int), **options)


@pytest.mark.parametrize("call", [ss.evaluate, in_groups, accumulated, partitioned])
def test_an_average_over_a_matrix_of_zeros_and_ones(call):
    options = {"threshold": 0.5, "metrics": "f1_macro"}
    as_mask = call(Y, PRED, task="binary", **options)["f1_macro"]
    with pytest.warns(UserWarning, match="f1_macro averages over .* task='multilabel'"):
        assert call(Y, PRED, **options)["f1_macro"] == as_mask == pytest.approx(13 / 16)
    assert call(Y, PRED, threshold=0.5, metrics="f1")["f1"] == 0.75


def test_each_label_or_an_interval_of_such_a_matrix():
    with pytest.warns(UserWarning, match="task='multilabel'"):
        assert ss.evaluate_labels(Y, y_pred=PRED).groups.tolist() == [0, 1]
    with pytest.warns(UserWarning, match="task='multilabel'"):
        ss.confidence_interval(Y * 9, PRED * 9, metric="f1_macro", rng=0)
    assert ss.evaluate(Y, y_pred=PRED, task="multilabel", metrics="f1_macro")[
        "f1_macro"
    ] == pytest.approx(5 / 9)


def test_an_absent_label_in_an_average():
    options = {"y_pred": [0, 1], "labels": [0, 1, 2]}
    with pytest.warns(UndefinedMetricWarning, match=r"iou_macro is 0 / 0 for the labels \[2\]"):
        assert ss.evaluate([0, 1], metrics="iou_macro", **options)["iou_macro"] == 2 / 3
    assert (
        ss.evaluate([0, 1], metrics="iou_macro", zero_division=np.nan, **options)["iou_macro"] == 1
    )
    assert ss.evaluate([0, 1], metrics="iou_weighted", **options)["iou_weighted"] == 1


def test_a_matrix_that_is_ranked_without_its_softmax():
    y, matrix = softmax(60, 3)
    matrix[5:] = np.log(matrix[5:])
    for call in ss.evaluate, ss.evaluate_labels, in_groups:
        with pytest.warns(
            UserWarning, match="do not sum to one.* row 5.*from_logits=True"
        ) as caught:
            call(y, matrix, metrics=["roc_auc", "ks"])
        assert len(caught) == 1
    assert ss.evaluate(y, matrix, metrics=["accuracy", "accuracy@2"])["accuracy"] > 0.5


CALLS = [
    ss.evaluate,
    ss.evaluate_labels,
    in_groups,
    accumulated,
    ss.Sweep,
    ss.confidence_interval,
    lambda y, score, **options: ss.Confusion(y, score > 0.5, **options),
    lambda y, score, **options: ss.compare(y, np.asarray(score) % 0.5, score, **options),
]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("index", [range(40), [f"id{i // 2}" for i in range(40)]])
def test_indexes_in_another_order(call, index):
    y, score = (pd.Series(side, index) for side in scored(40))
    with pytest.warns(UserWarning, match="same index labels as y_true, but in another order"):
        call(y, score.sort_values())
    with pytest.warns(UserWarning, match="sample_weight has the same index labels"):
        call(y, score, sample_weight=score[::-1])
    call(y, score)
    call(y, score.set_axis(range(100, 140)))


def test_keys_in_another_order():
    y, score = map(pd.Series, scored(40))
    keys = pd.Series(np.arange(40) % 4)[::-1]
    for groups in keys, {"a": keys}, keys.to_frame():
        with pytest.warns(UserWarning, match="groups has the same index labels"):
            ss.evaluate_groups(y, score, groups=groups)
    with pytest.warns(UserWarning, match="clusters has the same index labels"):
        ss.confidence_interval(y, score, clusters=keys)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_in_another_order(frame):
    y = frame({"a": [0, 1], "b": [1, 0]})
    with pytest.warns(UserWarning, match="y_score has the same columns as y_true"):
        assert ss.evaluate(y, y[["b", "a"]], task="multilabel")["roc_auc_macro"] == 0
    with pytest.warns(UserWarning, match="threshold has the same labels as y_true"):
        ss.evaluate(y, y, task="multilabel", threshold=pd.Series({"b": 0.5, "a": 0.4}))


def test_named_axes_in_another_order():
    y, score = (
        xr.DataArray(side.reshape(6, 6), {"lat": range(6), "lon": range(6)}) for side in scored(36)
    )
    assert ss.evaluate(y, score) == ss.evaluate(y.values, score.values)
    with pytest.warns(UserWarning, match="same axes as y_true.* transpose y_score"):
        ss.evaluate(y, score.T)
    with pytest.warns(UserWarning, match="same 'lat' coordinates"):
        ss.evaluate(y, score[::-1])
    with pytest.warns(UserWarning, match="same axes"):
        ss.evaluate(y.to_pandas(), score.to_pandas().T, task="binary")
    assert ss.evaluate(y, xr.concat([1 - score, score], "class"), class_axis=0)["roc_auc"] > 0.5


def test_one_hot_labels_are_not_a_multiclass_mask():
    with pytest.warns(UserWarning, match="pass its argmax"):
        ss.evaluate(np.eye(3), y_pred=np.eye(3), task="multiclass")
    with pytest.raises(ValueError, match="task='multilabel' if that axis"):
        ss.evaluate(Y, y_pred=PRED, class_axis=1)


def test_classes_along_another_named_axis():
    y, scores = xr.DataArray([0, 1, 2], dims="n"), xr.DataArray(np.eye(3), dims=["c", "n"])
    with pytest.warns(UserWarning, match="pass class_axis=0"):
        ss.evaluate(y, scores)
    assert ss.evaluate(y, scores, class_axis=0)["accuracy"] == 1


@pytest.mark.parametrize(
    "scores",
    [
        pd.DataFrame(np.eye(2), columns=["b", "a"]),
        pl.DataFrame(np.eye(2), ["b", "a"]).to_struct(),
        xr.DataArray(np.eye(2), dims=["n", "c"], coords={"c": ["b", "a"]}),
    ],
)
def test_columns_named_for_the_labels_in_another_order(scores):
    with pytest.raises(ValueError, match="reorder them"):
        ss.evaluate(["b", "a"], scores)
    with pytest.raises(ValueError, match="reorder them"):
        ss.evaluate(np.eye(2), scores, labels=["a", "b"], task="multilabel")
    assert ss.evaluate_labels(np.eye(2), scores, task="multilabel").groups.tolist() == ["b", "a"]


@pytest.mark.parametrize(
    "index", [pd.MultiIndex.from_arrays([[1, 0]]), pd.Index([None, None], "Int64"), ["a", 1]]
)
def test_indexes_that_cannot_be_compared(index):
    assert ss.evaluate(pd.Series([0, 1], index), pd.Series([1, 2]))["roc_auc"] == 1
