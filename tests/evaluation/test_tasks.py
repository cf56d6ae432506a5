"""Saying what the input is: tasks, axes, logits, missing entries and thresholds."""

import enum
import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.special
from pytest import approx

import scoresweep as ss
from scoresweep._summaries import grouping
from scoresweep.exceptions import UndefinedMetricWarning
from tests.shapes import scored, softmax, tagged

MULTILABEL = {"task": "multilabel"}
Y = [[1, 0, 0], [0, 1, 1], [1, 1, 0], [0, 0, 0]]
PRED = [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 0]]


def test_multilabel_equals_the_drop_in():
    y, score = tagged(300, 6, 0.3)
    pred, weights = score >= 0.4, {"sample_weight": np.arange(300) % 4}
    want = {
        "accuracy": ss.accuracy_score(y, pred, **weights),
        "hamming_loss": ss.hamming_loss(y, pred, **weights),
        "log_loss": ss.log_loss(
            y.ravel(), score.ravel(), sample_weight=np.repeat(np.arange(300) % 4, 6)
        ),
    }
    for average in "micro", "macro", "weighted", "samples":
        want[f"f1_{average}"] = ss.f1_score(y, pred, average=average, zero_division=0, **weights)
    for average in "micro", "macro", "weighted":
        want[f"roc_auc_{average}"] = ss.roc_auc_score(y, score, average=average, **weights)
    options = {"threshold": 0.4, "zero_division": 0, "metrics": list(want), **weights}
    assert ss.evaluate(y, score, **MULTILABEL, **options).to_dict() == approx(want, rel=1e-13)


@pytest.mark.parametrize("form", [scipy.sparse.csr_array, scipy.sparse.coo_matrix])
@pytest.mark.parametrize("missing", [False, True])
def test_sparse_truth_is_multilabel(form, missing):
    y, score = tagged(200, 5, 0.3)
    y[::7, 1] = -1 if missing else 0
    keys, shared = np.arange(200) % 3, {"ignore_label": -1, "zero_division": 0}
    for given in (
        {"y_score": score, "threshold": 0.3},
        {"y_pred": score > 0.3},
        {"y_pred": form(score > 0.3)},
    ):
        assert ss.evaluate(form(y), **given, **shared) == ss.evaluate(
            y, **given, **shared, **MULTILABEL
        )
        dense = ss.evaluate_groups(y, groups=keys, **given, **shared, **MULTILABEL)
        assert str(ss.evaluate_groups(form(y), groups=keys, **given, **shared)) == str(dense)


def test_a_sparse_problem_too_large_to_be_dense():
    y = scipy.sparse.eye_array(10**6, format="csr")
    assert ss.evaluate(y, y_pred=y, metrics=["accuracy", "f1_macro"]) == {
        "accuracy": 1,
        "f1_macro": 1,
    }


@pytest.mark.parametrize("hole", [-1, 255, math.nan])
@pytest.mark.parametrize("wrap", [np.array, pd.DataFrame])
def test_missing_entries(hole, wrap):
    y = wrap([[1, hole], [0, 1], [hole, hole], [1, 0]])
    pred = [[1, 1], [0, 0], [1, 1], [1, 0]]
    report = ss.evaluate(
        y, y_pred=pred, ignore_label=hole, metrics=["accuracy", "hamming_loss"], **MULTILABEL
    )
    assert report == {"accuracy": 2 / 3, "hamming_loss": 1 / 5}
    assert str(report).startswith("3 rows, multilabel, 2 labels")
    assert ss.evaluate(y, y_pred=y, ignore_label=hole, **MULTILABEL)["accuracy"] == 1
    with pytest.raises(ValueError, match="y_pred has ignore_label at row 0, column 1"):
        ss.evaluate(pred, y_pred=y, ignore_label=hole, **MULTILABEL)


def test_a_threshold_for_each_label():
    y, score = tagged(200, 3, 0.4)
    score, cuts = score.round(1).astype("f4"), [0.3, 0.7, 0.1]
    pred = np.column_stack([column >= cut for column, cut in zip(score.T, cuts, strict=True)])
    by = ss.evaluate_labels(y, score, threshold=cuts, metrics="recall", **MULTILABEL)
    assert by["recall"].tolist() == ss.recall_score(y, pred, average=None).tolist()
    assert by.threshold == (0.3, 0.7, 0.1)
    assert "a threshold for each label" in str(by)


def test_a_frame_names_its_labels():
    frame = pd.DataFrame(Y, columns=["dog", "cat", "emu"])
    by = ss.evaluate_labels(frame, y_pred=PRED, metrics="recall", **MULTILABEL)
    assert by.to_dict() == {"dog": {"recall": 1}, "cat": {"recall": 0.5}, "emu": {"recall": 0}}
    assert by.to_pandas().index.name == "label"
    named = ss.evaluate_labels(Y, y_pred=PRED, labels=["z", "y", "x"], **MULTILABEL)
    assert named.groups.tolist() == ["z", "y", "x"]


def test_each_label_follows_the_order_of_the_columns():
    y, matrix = softmax(90, 3)
    names = np.array(["c", "a", "b"])
    by = ss.evaluate_labels(names[y], matrix, labels=names)
    assert by.groups.tolist() == ["c", "a", "b"]
    assert (
        by["roc_auc"].tolist()
        == ss.roc_auc_score(y, matrix, multi_class="ovr", average=None).tolist()
    )
    assert by["f1"].tolist() == ss.f1_score(y, matrix.argmax(axis=1), average=None).tolist()


IMAGES = {
    "contiguous": lambda scores: np.ascontiguousarray(scores),
    "channels last in memory": lambda scores: scores,
    "cropped": lambda scores: np.pad(scores, [(0, 0), (0, 0), (1, 1), (1, 1)])[:, :, 1:-1, 1:-1],
}


@pytest.mark.parametrize("layout", IMAGES.values(), ids=IMAGES)
@pytest.mark.parametrize("from_logits", [False, True])
@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_the_class_axis(layout, from_logits, task):
    y, matrix = softmax(3 * 90 * 100, 4) if task == "multiclass" else tagged(3 * 90 * 100, 4, 0.3)
    y[::11] = 255
    weights, keys = np.arange(len(y)) % 3 + 1.0, np.arange(len(y)) % 5
    names = ["roc_auc_macro", "pr_auc_micro", "log_loss", "brier", "iou_macro", "accuracy"]
    options = {"task": task, "from_logits": from_logits, "ignore_label": 255, "metrics": names}
    options["threshold"] = 0.6 if task == "multilabel" else None

    def images(array):
        array = array.reshape(3, 90, 100, *array.shape[1:])
        return layout(np.moveaxis(array, -1, 1)) if array.ndim == 4 else array

    rows, given = (y, matrix), (images(y), images(matrix))
    assert ss.evaluate(*given, class_axis=1, **options) == ss.evaluate(*rows, **options)
    want = ss.evaluate_groups(*rows, groups=keys, sample_weight=weights, **options)
    got = ss.evaluate_groups(
        *given, groups=images(keys), sample_weight=images(weights), class_axis=1, **options
    )
    assert got.to_dict() == want.to_dict()


def test_a_channel_axis_of_one():
    y, matrix = softmax(24, 3)
    scores = np.moveaxis(matrix.reshape(2, 3, 4, 3), -1, 1)
    assert ss.evaluate(y.reshape(2, 1, 3, 4), scores, class_axis=1) == ss.evaluate(y, matrix)
    mask = (y == 0).reshape(2, 3, 4)
    assert ss.evaluate(mask, scores[:, :1], class_axis=1) == ss.evaluate(y == 0, matrix[:, 0])
    assert ss.evaluate(y, matrix.T, class_axis=0) == ss.evaluate(y, matrix)


def test_logits_that_would_saturate():
    y, logits = [0, 1, 0, 1], np.array([800, 900, -900, -800], "f4")
    binary = ss.evaluate(y, logits, from_logits=True, threshold=0.5)
    assert (binary["roc_auc"], binary["log_loss"], binary["brier"]) == (0.75, 400, 0.5)
    pair = ss.evaluate(y, np.column_stack([-logits / 2, logits / 2]), from_logits=True)
    assert pair == binary
    assert ss.evaluate_labels(y, logits, from_logits=True)["log_loss"].tolist() == [400, 400]


def test_a_threshold_on_logits_is_a_probability():
    y, logits = scored(500, "logits")
    for threshold in 0, 0.2, 0.5, 1:
        options = {"threshold": threshold, "metrics": "accuracy"}
        want = ss.evaluate(y, scipy.special.expit(logits), **options)
        assert ss.evaluate(y, logits, from_logits=True, **options) == want


def test_masked_classes_and_ties_in_a_softmax():
    logits = np.array(
        [[0.1, 0.7, 1.9, -np.inf], [0.1, 1.9, -np.inf, 0.7], [3, -np.inf, -np.inf, -np.inf]]
    )
    by = ss.evaluate_labels([0, 1, 0], logits, labels=range(4), from_logits=True, metrics="roc_auc")
    assert by["roc_auc"][0] == 0.75


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_ignored_rows_and_logits_are_not_copied(task):
    if task == "binary":
        y, scores = scored(3_000_000, "many ties")
        options = {"threshold": 0.6}
    else:
        y, matrix = softmax(4 * 300 * 200, 60)
        y, scores = (
            y.reshape(4, 300, 200),
            np.moveaxis(matrix.reshape(4, 300, 200, 60), -1, 1).copy(),
        )
        options = {"class_axis": 1}
    y[..., ::9] = -100
    tracemalloc.start()
    with ss.threads(1):
        ss.evaluate(y, scores, ignore_label=-100, from_logits=True, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < scores.nbytes * (0.75 if task == "binary" else 0.25)


def test_an_ignored_label_that_also_has_a_column():
    y, matrix = softmax(90, 3)
    report = ss.evaluate(
        y, matrix, labels=[0, 1, 2], ignore_label=0, metrics=["accuracy", "log_loss"]
    )
    assert report == ss.evaluate(y[y > 0], matrix[y > 0], labels=[0, 1, 2], metrics=list(report))


def test_multilabel_groups_in_several_tables(monkeypatch):
    y, score = tagged(400, 4, 0.4)
    options = {"groups": np.arange(400) % 23, "threshold": 0.4, "zero_division": 0, **MULTILABEL}
    want = ss.evaluate_groups(y, score, **options).to_dict()
    monkeypatch.setattr(grouping, "MOST_COUNTERS", 100)
    assert ss.evaluate_groups(y, score, **options).to_dict() == want


def test_an_explicit_task_decides_whether_there_is_a_positive_class():
    y, matrix = softmax(50, 2)
    assert "f1_macro" in ss.evaluate(y, matrix, task="multiclass")
    assert "f1" in ss.evaluate(y, matrix, task="binary")
    assert str(ss.evaluate(*softmax(50, 10), zero_division=0)).startswith(
        "50 rows, multiclass, 10 classes\n"
    )
    assert str(ss.evaluate(Y, PRED, task="binary")).startswith(
        "12 rows, binary, element by element\n"
    )


def test_an_undefined_area_spoils_its_average_unless_it_is_left_out():
    y, matrix = softmax(60, 3)
    options = {"labels": [0, 1, 2], "metrics": "roc_auc_macro"}
    with pytest.warns(UndefinedMetricWarning, match=r"zero_division=np\.nan"):
        assert math.isnan(ss.evaluate(y % 2, matrix, **options)["roc_auc_macro"])
    want = np.mean([ss.roc_auc_score(y % 2 == label, matrix[:, label]) for label in (0, 1)])
    assert ss.evaluate(y % 2, matrix, zero_division=np.nan, **options)["roc_auc_macro"] == want


CUBE = np.zeros((2, 3, 4))


@pytest.mark.parametrize(
    ("y", "score", "options", "message"),
    [
        (Y, PRED, {"task": "tags"}, "task must be one of"),
        ([0, 1], [1, 2], MULTILABEL, "needs y_true to be a matrix of 0 and 1"),
        (
            Y,
            np.array(PRED)[:, :2],
            MULTILABEL,
            r"y_score has shape \(4, 2\), but y_true has \(4, 3\)",
        ),
        (Y, [np.full((4, 2), 0.5)] * 3, MULTILABEL, "each label's predict_proba"),
        ([[0, 2], [1, 0]], np.eye(2), MULTILABEL, r"of 0 and 1, but it holds \[0, 1, 2\]"),
        ([[0, np.nan], [1, 0]], np.eye(2), MULTILABEL, r"missing value \(NaN\) at row 0, column 1"),
        (
            np.eye(2),
            [[0, np.nan], [1, 0]],
            MULTILABEL,
            "y_score has a missing value .* row 0, column 1",
        ),
        (Y, PRED, {"labels": [1, 2], **MULTILABEL}, "must name each of the 3 columns"),
        (
            Y,
            PRED,
            {"threshold": [0.5, 0.5], **MULTILABEL},
            "threshold has 2 values, but there are 3",
        ),
        (Y, PRED, {"threshold": [0.5, np.nan, 1], **MULTILABEL}, "threshold must be a real number"),
        (Y, PRED, {"pos_label": 1, **MULTILABEL}, "pos_label is for a binary task"),
        ([0, 1], [1, 2], {"threshold": [1, 2]}, "unless task='multilabel'"),
        ([0, 1], [1, 2], {"task": "multiclass"}, "one more axis"),
        (Y, PRED, {"task": "multiclass"}, "y_true is not one-hot at row 1"),
        (Y, PRED, {"class_axis": 1}, "task='multilabel'"),
        ([0, 1, 2], np.eye(3), {"task": "binary"}, "scores 3 classes"),
        ([0, 1, 2], None, {"task": "binary", "y_pred": [0, 1, 1]}, "there are 3 classes"),
        (CUBE[:, 0], CUBE, {}, "pass class_axis=1"),
        (CUBE[:, 0], CUBE, {"class_axis": 3}, "not an axis of y_score"),
        (CUBE[:, 0], CUBE, {"class_axis": 1.0}, "class_axis must be"),
        ([0, 1], [1, 2], {"from_logits": 1}, "from_logits must be True or False"),
        ([0, 1], [1, 2], {"from_logits": True, "threshold": 2}, r"probability .* \[0, 1\]"),
        ([0, 1], None, {"from_logits": True, "y_pred": [0, 1]}, "only predicted labels"),
        ([0, 1], [[0, 1], [0, np.inf]], {"from_logits": True}, "inf at row 1, column 1: a softmax"),
        ([0, 1], [1, 2], {"metrics": "log_loss"}, "pass from_logits=True"),
        ([0, 1], [1, 2], {"zero_division": 2}, "zero_division must be"),
        ([9, 9], [1, 2], {"ignore_label": 9}, "y_true is empty"),
        ([0, 9], [1, 2], {"ignore_label": 9, "sample_weight": [0, 1]}, "adds up to zero"),
    ],
)
def test_errors(y, score, options, message):
    for call in ss.evaluate, ss.evaluate_labels:
        with pytest.raises(ValueError, match=message):
            call(y, score, **options)


def test_each_threshold_is_rounded_as_it_would_be_alone():
    y, scores = [[1, 1], [0, 0]], np.float32([[0.7, 0.7], [0.1, 0.1]])
    by = ss.evaluate_labels(
        y, scores, threshold=[0.7, np.float64(0.7)], metrics="recall", **MULTILABEL
    )
    assert by["recall"].tolist() == [1, 0]


@pytest.mark.parametrize("zero_division", ["warn", 0])
def test_a_label_with_no_known_entry_is_left_out(zero_division):
    y, score = tagged(50, 4, 0.4)
    options = {"threshold": 0.4, "ignore_label": -1, "zero_division": zero_division, **MULTILABEL}
    want = ss.evaluate(y[:, :3], score[:, :3], **options)
    y[:, 3] = -1
    assert ss.evaluate(y, score, **options).to_dict() == approx(want.to_dict())


def test_a_negative_class_that_only_the_labels_or_predictions_name():
    by = ss.evaluate_labels([1, 1], [0.2, 0.9], y_pred=[-1, 1], metrics=["precision", "brier"])
    assert (by.groups.tolist(), by["precision"].tolist()) == ([-1, 1], [0, 1])
    by = ss.evaluate_labels(["a", "a"], [0.2, 0.9], pos_label="a", labels=["b", "a"], threshold=0.5)
    assert (by.groups.tolist(), by["precision"].tolist()) == (["b", "a"], [0, 1])


def test_ignoring_the_positive_class_leaves_the_negatives():
    options = {"ignore_label": 1, "threshold": 0.5, "metrics": "specificity"}
    assert ss.evaluate([0, 1, 0], [0.1, 0.9, 0.6], **options)["specificity"] == 0.5


def test_column_names_that_repeat_or_cannot_be_sorted():
    y = pd.DataFrame(Y, columns=["a", "a", "b"])
    assert ss.evaluate_labels(y, y_pred=PRED, **MULTILABEL).groups.tolist() == [0, 1, 2]
    y.columns = list(enum.Enum("Tag", "a b c"))
    with pytest.warns(UndefinedMetricWarning, match="Tag.c"):
        ss.evaluate(y, y_pred=PRED, metrics="precision_macro", **MULTILABEL)
