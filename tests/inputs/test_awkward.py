"""Inputs on which metrics libraries have given wrong answers."""

import math
import pickle

import numpy as np
import pytest

import scoresweep as ss
from scoresweep.exceptions import InputError

A = np.array
NARROW = A([2**24, 1, 1, 1], "f4")


def test_narrow_weights_are_summed_wide():
    y = [1, 1, 1, 0]
    assert ss.accuracy_score(y, y, sample_weight=NARROW, normalize=False) == 2**24 + 3
    assert ss.roc_auc_score([0, 0, 1, 0], [4, 3, 2, 1], sample_weight=NARROW) == 1 / (2**24 + 2)
    assert ss.hinge_loss(y, [1, 0, 0, 0], sample_weight=NARROW) == 3 / (2**24 + 3)
    weights = A([2 * 10**9] * 3, "i4")
    assert ss.confusion_matrix(y[1:], y[1:], sample_weight=weights)[1, 1] == 4 * 10**9
    assert ss.confusion_matrix(y[1:], y[1:], sample_weight=[2**60, 1, 1])[1, 1] == 2**60 + 1
    with pytest.raises(ValueError, match="more than int64"):
        ss.confusion_matrix(y, y, sample_weight=[2**62] * 4)


def test_huge_and_tiny_weights_in_products():
    y, pred = [1, 1, 1, 0, 0, 0], [1, 1, 0, 1, 0, 0]
    for metric in ss.matthews_corrcoef, ss.cohen_kappa_score:
        for weight in 1e-200, 1e200, 2**58:
            assert metric(y, pred, sample_weight=[weight] * 6) == pytest.approx(1 / 3)


def test_narrow_curve_points():
    assert ss.auc(A([0, 300, 600], "f2"), A([300] * 3, "f2")) == 180_000
    assert ss.auc(A([3, 2, 0], "u1"), [1, 1, 1]) == 3


def test_infinite_scores_rank_like_any_other():
    assert ss.roc_auc_score([1, 0, 0], [math.inf, math.inf, 0]) == 0.75
    assert ss.average_precision_score([1, 0, 1], [-0.5, -math.inf, -2]) == 1
    assert ss.coverage_error([[1, 0]], [[-math.inf, 0]]) == 2
    assert ss.ndcg_score([[1, 0]], [[0, -math.inf]]) == 1
    assert ss.top_k_accuracy_score([0, 1, 2], np.where(np.eye(3), 0, -math.inf), k=1) == 1


def test_labels_of_any_size_and_spacing():
    assert ss.accuracy_score([2**70, 2**70 + 1, -3], [2**70 + 1, 2**70 + 1, -3]) == 2 / 3
    assert ss.accuracy_score(A([2**64 - 1, 5], "u8"), A([-1, 5])) == 0.5
    assert ss.accuracy_score(A([2**53 + 1, 1]), A([2.0**53, 1])) == 0.5
    assert ss.accuracy_score(A([-(2**63), 2**63 - 1]), A([-(2**63)] * 2)) == 0.5
    assert ss.roc_auc_score(A([1, 2**63], "u8"), [1, 2]) == 1
    assert ss.f1_score(A([255, 0, 2, 0], "u1").view(bool), A([1, 0, 1, 1], bool)) == 0.8
    matrix = ss.confusion_matrix(A([19, 200], "u1"), A([200, 19], "u1"), labels=np.arange(201))
    assert np.argwhere(matrix).tolist() == [[19, 200], [200, 19]]


def test_60_000_classes_need_no_square_table():
    y = np.arange(60_000)
    assert ss.f1_score(y, y // 2 * 2, average="macro") == pytest.approx(1 / 3)
    assert ss.balanced_accuracy_score(y, y // 2 * 2) == 0.5
    assert ss.matthews_corrcoef(y, y) == 1
    assert ss.cohen_kappa_score(y, y[::-1], weights="quadratic") == pytest.approx(-1)
    assert ss.confusion_matrix(y, y, labels=[5, 59_999]).tolist() == [[1, 0], [0, 1]]


def test_float16_softmax_rows():
    rows = A([[0.7, 0.2, 0.1], [0.1, 0.7, 0.2], [0.2, 0.1, 0.7]], "f2")
    assert ss.roc_auc_score([0, 1, 2], rows, multi_class="ovr") == 1
    with pytest.raises(ValueError, match="row 0 adds up to"):
        ss.roc_auc_score([0, 1, 2], rows.astype("f8"), multi_class="ovr")


def test_hinge_loss_takes_the_positive_class_from_labels():
    assert ss.hinge_loss([1, 1], [2.0, 3.0], labels=[0, 1]) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ss.accuracy_score(["1", "0"], [1, 0]), "strings and y_pred holds numbers"),
        (lambda: ss.accuracy_score([b"a"], ["a"]), "bytes and y_pred holds strings"),
        (lambda: ss.accuracy_score([1, "a"], [1, 1]), "'a' at row 1: labels are mixed"),
        (lambda: ss.accuracy_score(["a", math.nan], ["a", "a"]), r"\(NaN\) at row 1"),
        (lambda: ss.accuracy_score([1, 0], [0.9, 0.2]), "y_pred has 0.9 at row 0.*continuous"),
        (lambda: ss.accuracy_score([[1], [0, 1]], [1, 0]), "y_true has rows of unequal"),
        (lambda: ss.accuracy_score([{1}, {0}], [1, 0]), "each row needs one label"),
        (lambda: ss.accuracy_score([[1, 2], [0, 1]], [[1, 0]] * 2), "indicator matrix of 0 and 1"),
        (lambda: ss.accuracy_score([1, 0], [1, 0], sample_weight=[1, -1]), "adds up to zero"),
        (lambda: ss.accuracy_score(np.ma.array([1, 0], mask=[0, 1]), [1, 0]), "masked .* row 1"),
        (lambda: ss.f1_score([0, 1, 2], [0, 1, 1]), r"3 classes \[0, 1, 2\]"),
        (lambda: ss.f1_score(["n", "y"], ["y", "y"]), r"pos_label=1 .*\['n', 'y'\]"),
        (lambda: ss.f1_score([0, 1], [0, 1], labels=["a"], average=None), "labels holds strings"),
        (lambda: ss.confusion_matrix([0, 1], [0, 1], labels=[0, 1, 1]), "1 at row 2: it repeats"),
        (lambda: ss.roc_auc_score([1, 0], ["10", "9"]), "y_score has '10' at row 0"),
        (lambda: ss.roc_auc_score([1, 0], [[0.2, 0.8], [0.6, 0.4]]), r"y_score\[:, 1\]"),
        (lambda: ss.roc_curve([1, 0, 1], [3, 2, 1], sample_weight=[3, 1, -1]), "-1 at row 2"),
        (lambda: ss.brier_score_loss([0, 1], [0.5, 0.5], pos_label=2), "not among the labels"),
        (lambda: ss.log_loss([0, 1], [0.5, 1.5]), "1.5 at row 1: a probability"),
        (lambda: ss.log_loss([0, 5], [0.5, 0.5], labels=[0, 1]), "5 at row 1: it is not in labels"),
        (lambda: ss.auc([0, math.nan, 1], [1, 1, 1]), r"x has a missing value \(NaN\) at row 1"),
        (lambda: ss.auc([0, 2, 1], [1, 1, 1]), "both rises and falls"),
    ],
)
def test_the_error_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_an_error_holds_its_argument_and_row():
    with pytest.raises(InputError) as caught:
        ss.evaluate([0, 1, 1], [0.1, 0.2, np.nan])
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert (error.argument, error.row, str(error)) == ("y_score", 2, str(caught.value))
    with pytest.raises(InputError, match=r"'\{y_true} at row 7'") as caught:
        ss.evaluate(["a", "{y_true} at row 7"], [0.1, 0.2])
    assert (caught.value.argument, caught.value.row) == ("pos_label", None)
