"""What the input means: each case gets its right value, or an error that names the way out."""

import math
import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr
from pytest import approx

import scoresweep as ss
import scoresweep.dask
from tests.evaluation.test_tasks import PRED, Y
from tests.shapes import scored, softmax


def accumulated(y, score=None, sample_weight=None, *, y_pred=None, metrics=None, **options):
    with ss.Accumulator(**options) as acc:
        for rows in slice(2), slice(2, None):
            given = (None if a is None else a[rows] for a in (y, score, sample_weight, y_pred))
            *arrays, pred = given
            acc.update(*arrays, y_pred=pred)
        return acc.evaluate(metrics)


def in_one_batch(*arrays, sample_weight=None):
    ss.Accumulator().update(*arrays, sample_weight)


def partitioned(y, score=None, y_pred=None, **options):
    y, score, y_pred = (
        None if a is None else da.from_array(np.array(a), {0: 2}) for a in (y, score, y_pred)
    )
    return scoresweep.dask.evaluate(y, score, y_pred=y_pred, **options)


def in_groups(y, score=None, **options):
    shape = np.shape(y)[:1] if options.get("task") in ("multiclass", "multilabel") else np.shape(y)
    return ss.evaluate_groups(y, score, groups=np.zeros(shape, int), **options).to_dict()[0]


everywhere = pytest.mark.parametrize("call", [ss.evaluate, in_groups, accumulated, partitioned])


def one(call, metric, *arrays, **options):
    return call(*arrays, metrics=metric, **options)[metric]


@everywhere
def test_a_matrix_of_zeros_and_ones_needs_a_task(call):
    with pytest.raises(ValueError, match="task must say what it is"):
        call(Y, PRED)
    with pytest.raises(ValueError, match="task must say what it is"):
        call(2 * np.array(Y) - 1, y_pred=2 * np.array(PRED) - 1)
    assert one(call, "f1_macro", Y, y_pred=PRED, task="binary") == approx(13 / 16)
    assert one(call, "f1_macro", Y, y_pred=PRED, task="multilabel") == approx(5 / 9)
    assert one(call, "accuracy", Y, y_pred=PRED, labels=range(5)) == approx(10 / 12)


def test_summaries_take_a_mask_when_told():
    for summary in ss.Sweep, ss.Confusion:
        with pytest.raises(ValueError, match="task must say what it is"):
            summary(Y, PRED)
    assert ss.Sweep(Y, PRED, task="binary").roc_auc() == approx(0.8)
    assert ss.Confusion(Y, PRED, task="binary").recall() == 0.6
    with pytest.raises(ValueError, match="there are 3 classes"):
        ss.Confusion([0, 1, 2], [0, 1, 2], task="binary")


@everywhere
def test_one_hot_truth(call):
    y, matrix = softmax(30, 3)
    one_hot, top, task = np.eye(3)[y], matrix.argmax(axis=1), {"task": "multiclass"}
    assert one(call, "log_loss", one_hot, matrix, **task) == approx(ss.log_loss(y, matrix))
    assert one(call, "accuracy", one_hot, y_pred=np.eye(3)[top], **task) == approx(
        (y == top).mean()
    )
    named = {"labels": ["c", "a", "b"], "ignore_label": "c", **task}
    assert one(call, "accuracy", one_hot, matrix, **named) == approx((y == top)[y > 0].mean())


def test_one_hot_truth_in_a_table_and_an_interval():
    y, matrix = softmax(30, 3)
    one_hot, top = np.eye(3, dtype=bool)[y], matrix.argmax(axis=1)
    table = ss.Confusion(one_hot, top, task="multiclass")
    assert table.matrix.tolist() == ss.confusion_matrix(y, top).tolist()
    want = ss.confidence_interval(y, top, metric="accuracy")
    for output in matrix, np.eye(3)[top]:
        found = ss.confidence_interval(one_hot, output, metric="accuracy", task="multiclass")
        assert (found.low, found.high) == (want.low, want.high)


@everywhere
def test_rows_that_do_not_add_up_to_one(call):
    y, matrix = softmax(60, 3)
    rounded = matrix.round(2)
    assert one(call, "brier", y, rounded) == approx(np.square(rounded - np.eye(3)[y]).sum() / 60)
    matrix[5:] /= 2
    for name in "roc_auc_macro", "log_loss":
        with pytest.raises(ValueError, match=r"do not sum to one.* row 5.*from_logits=True"):
            one(call, name, y, matrix)
    with pytest.raises(ValueError, match="divide each row by its sum"):
        one(call, "log_loss", y, matrix, from_logits=False)
    want = ss.roc_auc_score(np.eye(3)[y], matrix)
    assert one(call, "roc_auc_macro", y, matrix, from_logits=False) == approx(want)
    assert one(call, "accuracy", y, matrix) == approx((matrix.argmax(axis=1) == y).mean())


CALLS = [
    ss.evaluate,
    ss.evaluate_labels,
    in_groups,
    in_one_batch,
    ss.Sweep,
    ss.confidence_interval,
    lambda y, score, **options: ss.Confusion(y, score > 0.5, **options),
    lambda y, score, **options: ss.compare(y, np.asarray(score) % 0.5, score, **options),
    ss.roc_auc_score,
    ss.average_precision_score,
    ss.roc_curve,
    ss.log_loss,
    ss.hinge_loss,
    lambda y, score, **options: ss.top_k_accuracy_score(y, score, k=1, **options),
    lambda y, score, **options: ss.f1_score(y, score > 0.5, **options),
    lambda y, score, **options: ss.matthews_corrcoef(y, score > 0.5, **options),
    lambda y, score, **options: ss.metric_at_thresholds(y, score, ss.recall_score, **options),
]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("index", [range(40), [f"id{i // 2}" for i in range(40)]])
def test_indexes_in_another_order(call, index):
    y, score = (pd.Series(side, index) for side in scored(40))
    for truth, other in (y, score.sort_values()), (y[1:], score[:-1]):
        if isinstance(index, range) and len(truth) < 40:  # the scores' index is then a plain one
            truth, other = y[2:], score[1:-1]
        with pytest.raises(ValueError, match="shares index labels with y_true"):
            call(truth, other)
    with pytest.raises(ValueError, match="sample_weight shares index labels"):
        call(y, score, sample_weight=score[::-1])
    call(y, score)
    call(y, score.set_axis(range(100, 140)))


def test_a_plain_index_says_little():
    y, fresh = [0, 1, 0, 1], pd.Series([1, 3, 2, 4])
    assert ss.evaluate(pd.Series(y, [3, 9, 0, 1]), fresh)["roc_auc"] == 1
    shuffled = pd.Series(y, [3, 2, 0, 1])
    assert ss.roc_auc_score(shuffled, fresh) == 1
    with pytest.raises(ValueError, match="pass plain arrays"):
        ss.evaluate(shuffled, fresh)


def test_keys_in_another_order():
    y, score = map(pd.Series, scored(40))
    keys = pd.Series(np.arange(40) % 4)[::-1]
    for groups in keys, {"a": keys}, keys.to_frame():
        with pytest.raises(ValueError, match="groups shares index labels"):
            ss.evaluate_groups(y, score, groups=groups)
    with pytest.raises(ValueError, match="clusters shares index labels"):
        ss.confidence_interval(y, score, clusters=keys)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_in_another_order(frame):
    y = frame({"a": [0, 1], "b": [1, 0]})
    for other in y[["b", "a"]], frame({"b": [1, 0], "c": [0, 1]}):
        with pytest.raises(ValueError, match="y_score shares columns with y_true"):
            ss.evaluate(y, other, task="multilabel")
        for call in ss.roc_auc_score, ss.accuracy_score, ss.ndcg_score, ss.coverage_error:
            with pytest.raises(ValueError, match="shares columns with y_true"):
                call(y, other)
    with pytest.raises(ValueError, match="threshold shares labels with y_true"):
        ss.evaluate(y, y, task="multilabel", threshold=pd.Series({"b": 0.5, "a": 0.4}))


def test_columns_that_swap_between_batches():
    scores = pd.DataFrame(np.eye(3), columns=["cat", "dog", "emu"])
    with ss.Accumulator() as acc, ss.Accumulator() as resumed:
        acc.update([0, 1, 2], scores)
        resumed.load_state_dict(acc.state_dict())
        for either in acc, resumed:
            with pytest.raises(ValueError, match="shares columns with the earlier rows"):
                either.update([0, 1, 2], scores[["dog", "cat", "emu"]])


def test_named_axes_in_another_order():
    y, score = (
        xr.DataArray(side.reshape(6, 6), {"lat": range(6), "lon": range(6)}) for side in scored(36)
    )
    mask = {"task": "binary"}
    assert ss.evaluate(y, score, **mask) == ss.evaluate(y.values, score.values, **mask)
    for other in score.T, score.to_pandas().T:
        with pytest.raises(ValueError, match=r"shares axes with y_true.* transpose"):
            ss.evaluate(y, other, **mask)
    with pytest.raises(ValueError, match="shares 'lat' coordinates"):
        ss.evaluate(y, score[::-1], **mask)
    assert ss.evaluate(y, xr.concat([1 - score, score], "class"), class_axis=0)["roc_auc"] > 0.5


def test_classes_along_another_named_axis():
    y, scores = xr.DataArray([0, 1, 2], dims="n"), xr.DataArray(np.eye(3), dims=["c", "n"])
    with pytest.raises(ValueError, match="pass class_axis=0"):
        ss.evaluate(y, scores)
    assert ss.evaluate(y, scores, class_axis=0)["accuracy"] == 1
    assert ss.evaluate(xr.DataArray(y.values), xr.DataArray(np.eye(3)), class_axis=0)["mcc"] == 1
    with pytest.raises(ValueError, match="task='multilabel' if that axis"):
        ss.evaluate([[0, 2]], y_pred=[[0, 2]], class_axis=1)


@pytest.mark.parametrize(
    "scores",
    [
        pd.DataFrame(np.eye(2), columns=["b", "a"]),
        pd.DataFrame(np.eye(2), columns=["p_b", "p_a"]),
        pd.DataFrame(np.eye(2), columns=["B_score", "A_score"]),
        pl.DataFrame(np.eye(2), ["b", "a"]).to_struct(),
        xr.DataArray(np.eye(2), dims=["n", "c"], coords={"c": ["b", "a"]}),
    ],
)
def test_columns_named_for_the_labels_in_another_order(scores):
    for call in ss.evaluate, ss.log_loss, ss.brier_score_loss:
        with pytest.raises(ValueError, match="reorder them"):
            call(["b", "a"], scores)
    with pytest.raises(ValueError, match="reorder them"):
        ss.evaluate(np.eye(2), scores, labels=["a", "b"], task="multilabel")
    assert ss.evaluate(["b", "a"], scores, labels=["b", "a"])["accuracy"] == 1


def test_columns_named_for_numbers():
    for truth, columns in ([0.0, 1.0, 2.0], [2, 0, 1]), ([1, 2, 2], [1, 2, 3]):
        with pytest.raises(ValueError, match="reorder them"):
            ss.evaluate(truth, pd.DataFrame(np.eye(3), columns=columns))
    for unnamed in pd.DataFrame(np.eye(3)), pl.DataFrame(np.eye(3)):
        assert ss.evaluate([2, 0, 1], unnamed, labels=[2, 0, 1])["accuracy"] == 1


@pytest.mark.parametrize("call", [ss.log_loss, ss.d2_brier_score, ss.hinge_loss])
def test_the_drop_in_does_not_ignore_the_order_of_labels(call):
    with pytest.raises(ValueError, match=r"labels must be sorted.*\['a', 'b', 'c'\]"):
        call(["b", "a", "c"], np.eye(3), labels=["b", "a", "c"])


SIZES = ["small", "medium", "large"]
ORDERED = [
    lambda values: pd.Series(values, dtype=pd.CategoricalDtype(SIZES, ordered=True)),
    lambda values: pl.Series(values, dtype=pl.Enum(SIZES)),
    lambda values: pa.array(pd.Categorical(values, SIZES, ordered=True)),
]


@pytest.mark.parametrize("ordered", ORDERED)
def test_ordered_categories(ordered):
    with pytest.raises(ValueError, match="as ordered categories: pass labels"):
        ss.evaluate(ordered(SIZES), np.eye(3))
    assert ss.evaluate(ordered(SIZES), np.eye(3), labels=SIZES)["accuracy"] == 1
    named = pd.DataFrame(np.eye(3)[::-1], columns=sorted(SIZES))
    assert ss.evaluate(ordered(SIZES), named)["accuracy"] == 1
    first, second = [0, 0, 1, 2, 2, 2], [0, 2, 1, 1, 2, 2]
    want = ss.cohen_kappa_score(first, second, weights="linear")
    first, second = ([SIZES[place] for place in places] for places in (first, second))
    assert ss.cohen_kappa_score(ordered(first), second, weights="linear") == want
    with pytest.raises(ValueError, match="no single order"):
        ss.cohen_kappa_score(ordered(first), ["huge", *second[1:]], weights="linear")


def test_digits_as_text():
    with pytest.raises(ValueError, match="as numbers: pass labels"):
        ss.evaluate(["1", "2", "10"], np.eye(3))
    assert ss.evaluate(["1", "2", "3"], np.eye(3))["accuracy"] == 1


@everywhere
def test_a_column_whose_class_is_absent(call):
    y, scores = np.array([0, 3, 3, 0]), np.eye(5)[[0, 3, 3, 3]]
    assert one(call, "iou_macro", y, scores) == approx((1 / 2 + 2 / 3) / 2)
    assert one(call, "iou_macro", y, scores, labels=range(5)) == approx((1 / 2 + 2 / 3) / 2)
    options = {"labels": range(5), "zero_division": 0}
    assert one(call, "iou_macro", y, scores, **options) == approx((1 / 2 + 2 / 3) / 5)
    with pytest.raises(ValueError, match="pass ignore_label"):
        call(np.array([0, 1, -100]), np.eye(3))


def test_an_absent_class_in_a_table_and_an_interval():
    y, pred = [0, 1, 1, 0] * 20, [0, 1, 0, 0] * 20
    table = ss.Confusion(y, pred, labels=[0, 1, 2])
    assert table.jaccard("macro") == approx(7 / 12)
    assert table.jaccard("macro", zero_division=0) == approx(7 / 18)
    listed, plain = (
        ss.confidence_interval(y, pred, metric="iou_macro", labels=labels)
        for labels in ([0, 1, 2], None)
    )
    assert (listed.low, listed.high) == approx((plain.low, plain.high))


@everywhere
@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        (["cat", "dog"], ["Cat", "dog"]),
        (["cat", "cat"], ["cat", " cat"]),
        (["caf\u00e9", "tea"], ["cafe\u0301", "tea"]),
        (["1", "2"], ["1.0", "2"]),
        ([-1, 1], [0, 1]),
        ([0, 1], [-1, 1]),
    ],
)
def test_one_class_written_in_two_ways(call, truth, pred):
    for refusing in call, lambda y, y_pred: ss.Confusion(y, y_pred):
        with pytest.raises(ValueError, match="list both in labels"):
            refusing(truth * 2, y_pred=pred * 2)
    labels = sorted({*truth, *pred})
    assert one(call, "accuracy", truth * 2, y_pred=pred * 2, labels=labels) == 0.5
    assert one(call, "accuracy", labels * 2, y_pred=labels * 2) == 1


@everywhere
@pytest.mark.parametrize("ignored", [[7, 255], (math.nan, 7), math.nan])
def test_several_or_missing_ignored_labels(call, ignored):
    holes = np.resize(ignored, 2)
    y, score = np.array([0, holes[0], 1, 0, holes[1], 1]), np.array([1, 9, 3, 4, 0, 5])
    before = y.copy()
    assert one(call, "roc_auc", y, score, ignore_label=ignored) == 0.75
    assert one(call, "accuracy", y, y_pred=score > 2, ignore_label=ignored) == 0.75
    assert one(call, "accuracy", y, np.eye(3)[[0, 0, 1, 2, 0, 1]], ignore_label=ignored) == 0.75
    tags = {"task": "multilabel", "ignore_label": ignored, "y_pred": (score > 2).reshape(3, 2)}
    assert one(call, "hamming_loss", y.reshape(3, 2), **tags) == 0.25
    sparse = scipy.sparse.csr_array(y.reshape(3, 2))
    assert one(ss.evaluate, "hamming_loss", sparse, **tags) == 0.25
    assert ss.Sweep(y, score, ignore_label=ignored).roc_auc() == 0.75
    assert ss.Confusion(y, score > 2, ignore_label=ignored).accuracy() == 0.75
    np.testing.assert_array_equal(y, before)


@pytest.mark.parametrize("wrap", [list, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("names", [("a", "b"), (0, 1), (False, True)])
def test_missing_labels_of_any_type(wrap, names):
    a, b = names
    options = {"y_pred": [a, a, a, b], "ignore_label": math.nan, "metrics": "recall"}
    by = ss.evaluate_labels(wrap([a, None, b, b]), **options)
    assert by.to_dict() == {a: {"recall": 1}, b: {"recall": 0.5}}


@everywhere
def test_an_ignored_class_is_in_no_average(call):
    y, matrix = softmax(90, 4)
    kept, top, ignoring = y > 0, matrix.argmax(axis=1), {"ignore_label": 0}
    want = ss.jaccard_score(y[kept], top[kept], labels=[1, 2, 3], average="macro")
    assert 0 in top[kept]
    assert one(call, "iou_macro", y, matrix, **ignoring) == approx(want)
    assert one(call, "iou_macro", y, y_pred=top, zero_division=0, **ignoring) == approx(want)
    want = ss.roc_auc_score(np.eye(4)[y][kept, 1:], matrix[kept, 1:])
    assert one(call, "roc_auc_macro", y, matrix, **ignoring) == approx(want)
    assert one(call, "roc_auc_macro", y, matrix, zero_division=0, **ignoring) == approx(want)


def test_an_ignored_class_is_in_no_table():
    y, matrix = softmax(200, 4)
    kept, top = y > 0, matrix.argmax(axis=1)
    options = {"metrics": ["roc_auc", "f1", "brier"], "level": 0.9}
    by = ss.evaluate_labels(y, matrix, ignore_label=0, **options)
    assert by.groups.tolist() == [1, 2, 3]
    last = ss.evaluate(y[kept] == 3, matrix[kept, 3], y_pred=top[kept] == 3, **options)
    for name, interval in last.intervals.items():
        assert (by[name][2], by.low[name][2]) == approx((interval.value, interval.low))
    columns = np.eye(4)[y][kept, 1:], matrix[kept, 1:]
    for name in "roc_auc_micro", "roc_auc_macro":
        want = ss.confidence_interval(*columns, metric=name, task="multilabel")
        found = ss.confidence_interval(y, matrix, metric=name, ignore_label=0)
        assert (found.value, found.low) == approx((want.value, want.low))
    halves = (ss.Confusion(y[half::2], top[half::2], ignore_label=0) for half in (0, 1))
    table = pickle.loads(pickle.dumps(sum(halves)))
    assert table.labels.tolist() == [1, 2, 3]
    assert table.fscore(average="macro") == approx(by.mean("f1"))


@everywhere
def test_zero_division_stands_for_any_undefined_value(call):
    options = {"threshold": 0.5, "metrics": ["dice", "mcc", "roc_auc"], "zero_division": 1}
    assert dict(call([0] * 4, [0.1] * 4, **options)) == {"dice": 1, "mcc": 1, "roc_auc": 1}


def test_the_items_of_the_first_axis_are_the_units():
    y, score = (side.reshape(8, 3, 5) for side in scored(120))
    items, options = np.arange(120).reshape(y.shape) // 15, {"metrics": "roc_auc", "level": 0.9}

    def limits(report):
        return report.intervals["roc_auc"].low, report.intervals["roc_auc"].high

    report = ss.evaluate(y, score, **options)
    assert "8 items as the units" in str(report)
    flat = y.ravel(), score.ravel()
    assert limits(report) == limits(ss.evaluate(*flat, clusters=items.ravel(), **options))
    want = limits(ss.evaluate(*flat, clusters=items.ravel() // 2, **options))
    for patients in np.arange(8) // 2, {"id": list("aabbccdd")}, items // 2:
        assert limits(ss.evaluate(y, score, clusters=patients, **options)) == want


@pytest.mark.parametrize("from_logits", [None, True])
def test_the_top_classes_of_each_row(from_logits):
    y, matrix = softmax(40, 5)
    scores, options = np.log(matrix) if from_logits else matrix, {"from_logits": from_logits}
    with pytest.raises(ValueError, match=r"recall_samples@2 .* recall_macro@2"):
        ss.evaluate(y, scores, metrics="recall@2", **options)
    ranks = (matrix >= matrix[np.arange(40), y, None]).sum(axis=1)
    for call in ss.evaluate, in_groups, accumulated:
        assert one(call, "mrr_samples", y, scores, **options) == approx((1 / ranks).mean())
        assert one(call, "recall_samples@2", y, scores, **options) == approx((ranks <= 2).mean())


def test_ties_break_as_in_accuracy(instruction_set):
    y, scores = [0, 0, 1], [[2, 2, 2], [1, 1, 0], [1, 1, 1]]
    report = ss.evaluate(y, scores, metrics=["accuracy", "accuracy@1", "accuracy@2"])
    assert list(report.values()) == [2 / 3, 2 / 3, 1]
    assert ss.top_k_accuracy_score(y, scores, k=2, labels=[0, 1, 2]) == 2 / 3


@pytest.mark.parametrize(
    "index", [pd.MultiIndex.from_arrays([[1, 0]]), pd.Index([None, None], "Int64"), ["a", 1]]
)
@pytest.mark.parametrize("other", [None, [5, 6]])
def test_indexes_that_cannot_be_compared(index, other):
    assert ss.evaluate(pd.Series([0, 1], index), pd.Series([1, 2], other))["roc_auc"] == 1
