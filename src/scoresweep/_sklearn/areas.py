"""Areas under the ROC and PR curves: binary, multiclass and multilabel."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple, overload

import numpy as np

from scoresweep._catalogue.areas import roc_area
from scoresweep._catalogue.averaging import mean_over_labels
from scoresweep._catalogue.formulas import OfCurve
from scoresweep._catalogue.values import filled
from scoresweep._data.alignment import check_drop_in
from scoresweep._data.arrays import ONE_COLUMN, check_same_rows, check_same_shape
from scoresweep._data.binary import BinaryRows, find_classes, read_rows
from scoresweep._data.indicators import Indicator, read_target
from scoresweep._data.labels import Labels
from scoresweep._data.numbers import (
    Scores,
    first_row_off_one,
    read_scores,
    rounding_of,
    survey_rows,
)
from scoresweep._data.options import check_choice, check_label, check_real
from scoresweep._data.weights import check_total, check_weights, read_weights
from scoresweep._public import public
from scoresweep._sklearn.class_order import column_numbers
from scoresweep._summaries.columnwise import pairwise_roc_auc, sweep_columns, sweep_pooled
from scoresweep._summaries.curve_shapes import warn_no_positives, warn_one_class
from scoresweep._summaries.curves import PR_METHODS
from scoresweep._summaries.grouping import sweep_each_row
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.ordering import sweep_statistics
from scoresweep._summaries.rowwise import each_row
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._types import Array, ArrayLike, Label
from scoresweep.exceptions import OptionError

NamedAreaAverage = Literal["micro", "macro", "weighted", "samples"]
AreaAverage = NamedAreaAverage | None
_AVERAGES = ("micro", "macro", "weighted", "samples", None)


class _Area(NamedTuple):
    """Which area to take, and what to return and say where it is undefined."""

    formula: OfCurve
    undefined: float
    warn: Callable[[], None]
    statistics: Statistics

    def of_rows(self, rows: BinaryRows) -> float:
        return self._of_sweep(sweep_statistics(rows, self.statistics))

    def _of_sweep(self, curve_values: CurveValues) -> float:
        check_total(curve_values.positives + curve_values.negatives, zero=False)
        value = float(self.formula.value(curve_values))
        if math.isnan(value):
            self.warn()
            return self.undefined
        return value

    def of_matrix(self, matrix: ScoreMatrix, average: AreaAverage) -> float | Array:
        if average == "micro":
            return self._of_sweep(sweep_pooled(matrix, self.statistics))
        if average == "samples":
            values, weights = self._each_row(matrix), matrix.weights
        else:
            curve_values = sweep_columns(matrix, self.statistics)
            values = self.formula.value(curve_values)
            weights = curve_values.positives if average == "weighted" else None
        if weights is not None and not weights.any():
            return 0.0
        if np.isnan(values).any():
            self.warn()
            values = filled(values, self.undefined)
        return values if average is None else float(mean_over_labels(values, weights))

    def _each_row(self, matrix: ScoreMatrix) -> Array:
        def fill(start: int, stop: int, out: Array) -> None:
            part = matrix.part(slice(start, stop))
            if np.isnan(part.scores.values).any():
                matrix.scores.reject_nan()
            out[:] = self.formula.value(sweep_each_row(part.pooled(), self.statistics))

        return each_row(fill, matrix.shape)


@lru_cache(maxsize=32)
def _roc_area(max_fpr: float) -> _Area:
    formula = roc_area(max_fpr)
    return _Area(formula, math.nan, warn_one_class, Statistics.of(formula.statistics))


_PR_AREAS = {
    method: _Area(OfCurve((area,)), 0.0, warn_no_positives, Statistics.of([area]))
    for method, area in PR_METHODS.items()
}


def _read(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Labels | Indicator, Scores]:
    check_drop_in(y_true, "y_score", y_score, sample_weight)
    truth, scores = read_target("y_true", y_true), read_scores("y_score", y_score)
    if isinstance(truth, Indicator):
        if truth.is_sparse:
            raise OptionError("y_true is sparse, but this metric needs a dense matrix")
        check_same_shape("y_true", truth, "y_score", scores.values)
    elif scores.values.shape[1:] == (2,):
        raise ValueError(f"y_score has two columns: for two classes, {ONE_COLUMN}")
    return truth, scores


def _is_matrix(scores: Scores) -> bool:
    return scores.values.ndim == 2 and scores.values.shape[1] > 1


def _matrix(
    truth: Labels | Indicator,
    scores: Scores,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    labels: ArrayLike | None = None,
) -> ScoreMatrix:
    weights = read_weights(sample_weight, len(scores.values))
    if weights is not None:
        check_weights(weights, negative=False)
    if isinstance(truth, Indicator):
        return ScoreMatrix(truth.matrix, scores, weights)
    check_same_rows("y_true", len(truth.values), "y_score", len(scores.values))
    numbers = column_numbers(truth, labels, "y_score", y_score, scores.values.shape[1])
    return ScoreMatrix(numbers, scores, weights)


@overload
@public
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: NamedAreaAverage = ...,
    sample_weight: ArrayLike | None = ...,
    max_fpr: float | None = ...,
    multi_class: Literal["raise", "ovr", "ovo"] = ...,
    labels: ArrayLike | None = ...,
) -> float: ...
@overload
@public
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: None,
    sample_weight: ArrayLike | None = ...,
    max_fpr: float | None = ...,
    multi_class: Literal["raise", "ovr", "ovo"] = ...,
    labels: ArrayLike | None = ...,
) -> float | Array: ...
@public
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: AreaAverage = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: ArrayLike | None = None,
) -> float | Array:
    """Compute the area under the receiver operating characteristic curve (ROC AUC).

    The area is the chance that a positive row has a higher score than a negative row, where a tie
    counts as half. Guessing scores 0.5, and a reversed ranking scores 0. If there are two labels,
    the greater one is the positive class. If there is only one, the result is NaN and comes with a
    warning.

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    y_score : array-like of shape (n,) or (n, labels)
        The scores, which are higher for a more likely class. For two classes, pass the score of the
        positive class. Otherwise pass one column per label, in sorted order.
    average : {"macro", "weighted", "micro", "samples"} or None
        How the areas of a matrix of scores are combined. "macro" is the mean over the labels, and
        "weighted" weighs each label by its number of true rows. "micro" pools all the entries into
        one curve. "samples" is the mean of each row's own area. None gives one value per label.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    max_fpr : float in (0, 1], optional
        Take the area only up to this false positive rate. It is then rescaled, so that guessing
        still scores 0.5 and a perfect ranking 1.
    multi_class : {"raise", "ovr", "ovo"}
        With three or more classes you must choose. "ovr" scores each class against the rest, and
        "ovo" scores each pair of classes. Every row of `y_score` must then add up to 1.
    labels : array-like, optional
        The class of each column, in sorted order. You need it only if `y_true` lacks a class.

    Returns
    -------
    float, or ndarray of shape (labels,) for a matrix of scores if `average` is None

    See Also
    --------
    roc_curve : The curve itself.
    average_precision_score : An area that shows more of a model's errors when positives are rare.
    confidence_interval : The area with its confidence interval.

    References
    ----------
    J. A. Hanley and B. J. McNeil (1982). The meaning and use of the area under a receiver operating
    characteristic (ROC) curve. Radiology 143(1), 29-36.

    D. K. McClish (1989). Analyzing a portion of the ROC curve. Medical Decision Making 9(3),
    190-195.

    D. J. Hand and R. J. Till (2001). A simple generalisation of the area under the ROC curve for
    multiple class classification problems. Machine Learning 45(2), 171-186.

    Examples
    --------
    >>> ss.roc_auc_score([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9])
    0.75
    """
    check_choice("average", average, _AVERAGES)
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    max_fpr = 1.0 if max_fpr is None else check_real("max_fpr", max_fpr, 0, 1, "(]")
    area = _roc_area(max_fpr)
    truth, scores = _read(y_true, y_score, sample_weight)
    if isinstance(truth, Labels):
        if not _is_matrix(scores):
            return area.of_rows(
                read_rows(find_classes(truth).with_greater(), scores, sample_weight)
            )
        _check_multiclass_options(multi_class, average, max_fpr, sample_weight)
        _check_rows_add_to_one(scores, y_score)
    matrix = _matrix(truth, scores, y_score, sample_weight, labels)
    if isinstance(truth, Indicator) or multi_class == "ovr":
        return area.of_matrix(matrix, average)
    values, rows = pairwise_roc_auc(matrix)
    if not len(values):
        warn_one_class()
        return math.nan
    return float(mean_over_labels(values, rows if average == "weighted" else None))


def _check_multiclass_options(
    multi_class: str, average: AreaAverage, max_fpr: float, sample_weight: ArrayLike | None
) -> None:
    if max_fpr < 1:
        raise ValueError("max_fpr is for binary and multilabel input, but y_score is multiclass")
    if multi_class == "raise":
        raise ValueError("y_score has one column per class, so multi_class must be 'ovr' or 'ovo'")
    if average == "samples" or (average == "micro" and multi_class == "ovo"):
        raise ValueError(f"average={average!r} cannot be used with multi_class={multi_class!r}")
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("multi_class='ovo' needs average='macro' or 'weighted'")
    if multi_class == "ovo" and sample_weight is not None:
        raise ValueError("multi_class='ovo' takes no sample_weight")


def _check_rows_add_to_one(scores: Scores, y_score: ArrayLike) -> None:
    values = scores.numbers()
    tolerance = max(1.001e-5, 2 * rounding_of(y_score, values))
    if survey_rows(values).furthest > tolerance:
        scores.reject_nan()
        row = first_row_off_one(values, tolerance)
        raise ValueError(
            f"y_score must hold probabilities for multiclass ROC AUC, but row {row} adds up to "
            f"{sum(values[row].tolist())}"
        )


@overload
@public
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: NamedAreaAverage = ...,
    pos_label: Label = ...,
    sample_weight: ArrayLike | None = ...,
) -> float: ...
@overload
@public
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: None,
    pos_label: Label = ...,
    sample_weight: ArrayLike | None = ...,
) -> float | Array: ...
@public
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: AreaAverage = "macro",
    pos_label: Label = 1,
    sample_weight: ArrayLike | None = None,
) -> float | Array:
    """Compute the average precision, which sums up the precision-recall curve.

    Each positive row's score is taken as a threshold, and the result is the mean of the precision
    at those thresholds. Guessing scores about the share of positives. If there are no positives,
    the result is 0 and comes with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    y_score : array-like of shape (n,) or (n, labels)
        The scores, which are higher for a more likely class. For two classes, pass the score of the
        positive class. Otherwise pass one column per label, in sorted order.
    average : {"macro", "weighted", "micro", "samples"} or None
        How the areas of a matrix of scores are combined. "macro" is the mean over the labels, and
        "weighted" weighs each label by its number of true rows. "micro" pools all the entries into
        one curve. "samples" is the mean of each row's own area. None gives one value per label.
    pos_label : label, default 1
        The positive class of binary input.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.

    Returns
    -------
    float, or ndarray of shape (labels,) for a matrix of scores if `average` is None

    See Also
    --------
    precision_recall_curve : The curve itself.
    pr_auc_score : Other ways to take the area under that curve.

    Examples
    --------
    >>> ss.average_precision_score([0, 1, 0, 1], [0.1, 0.6, 0.6, 0.2])
    0.5833333333333333
    """
    return pr_auc_score(
        y_true,
        y_score,
        method="step",
        average=average,
        pos_label=pos_label,
        sample_weight=sample_weight,
    )


@overload
@public
def pr_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    method: Literal["trapezoid", "step", "interpolated"] = ...,
    average: NamedAreaAverage = ...,
    pos_label: Label = ...,
    sample_weight: ArrayLike | None = ...,
) -> float: ...
@overload
@public
def pr_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    method: Literal["trapezoid", "step", "interpolated"] = ...,
    average: None,
    pos_label: Label = ...,
    sample_weight: ArrayLike | None = ...,
) -> float | Array: ...
@public
def pr_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    method: Literal["trapezoid", "step", "interpolated"] = "trapezoid",
    average: AreaAverage = "macro",
    pos_label: Label = 1,
    sample_weight: ArrayLike | None = None,
) -> float | Array:
    """Compute the area under the precision-recall curve.

    The methods differ in what they assume about the precision between two thresholds. That matters
    when scores are tied or positives are few. If there are no positives, the result is 0 and comes
    with a warning.

    Parameters
    ----------
    method : {"trapezoid", "step", "interpolated"}
        "trapezoid" joins the points by straight lines, as ``auc(recall, precision)`` does. No
        classifier can reach those lines, so the area is too high for tied scores. "step" gives the
        average precision, in which tied rows all get the precision at the end of their tie. That is
        harsh on coarse scores. "interpolated" lets the true and the false positives grow linearly
        between thresholds, as Davis and Goadrich do, and takes the exact integral. It assumes that
        ties are broken at random, and few other tools report it.
    y_true, y_score, average, pos_label, sample_weight
        As in `average_precision_score`.

    Returns
    -------
    float, or ndarray of shape (labels,) for a matrix of scores if `average` is None

    See Also
    --------
    average_precision_score : The same as ``method="step"``.
    precision_recall_curve : The curve itself.

    References
    ----------
    J. Davis and M. Goadrich (2006). The relationship between precision-recall and ROC curves.
    Proceedings of the 23rd International Conference on Machine Learning, 233-240.

    Examples
    --------
    A constant score knows nothing, and one row in ten is positive:

    >>> y, score = [1] + [0] * 9, [0.5] * 10
    >>> [ss.pr_auc_score(y, score, method=m) for m in ("trapezoid", "step", "interpolated")]
    [0.55, 0.1, 0.1]
    """
    check_choice("method", method, PR_METHODS)
    check_choice("average", average, _AVERAGES)
    check_label("pos_label", pos_label, optional=False)
    area = _PR_AREAS[method]
    truth, scores = _read(y_true, y_score, sample_weight)
    if isinstance(truth, Labels) and not _is_matrix(scores):
        positive = find_classes(truth).with_positive(pos_label)
        return area.of_rows(read_rows(positive, scores, sample_weight))
    if pos_label != 1:
        raise ValueError(f"pos_label={pos_label!r} is for binary input, but y_score is a matrix")
    return area.of_matrix(_matrix(truth, scores, y_score, sample_weight), average)
