"""Precision, recall, F, specificity and Jaccard: a ratio for each label, then an average."""

import math
from collections.abc import Collection
from typing import Any, overload

from scoresweep._catalogue.averaging import score
from scoresweep._catalogue.ratios import (
    F1,
    JACCARD,
    PRECISION,
    RECALL,
    SPECIFICITY,
    LabelRatio,
    f_beta,
)
from scoresweep._data.options import check_real, check_zero_division
from scoresweep._public import public
from scoresweep._sklearn.counted import count, in_sklearn_dtype, select_for_average
from scoresweep._types import Array, ArrayLike, Average, Label, NamedAverage, ZeroDivision
from scoresweep.exceptions import OptionError


def _score(
    formula: LabelRatio,
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike | None,
    pos_label: Label,
    average: Average,
    sample_weight: ArrayLike | None,
    zero_division: ZeroDivision,
) -> float | Array:
    check_zero_division(zero_division)
    chosen = select_for_average(count(y_true, y_pred, sample_weight), labels, pos_label, average)
    return score(formula, chosen.counts, average, zero_division, chosen.row_weights)


def _unwarned(zero_division: ZeroDivision) -> ZeroDivision:
    return 0.0 if isinstance(zero_division, str) and zero_division == "warn" else zero_division


@overload
@public
def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: NamedAverage = ...,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> float: ...
@overload
@public
def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: None,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> Array: ...
@public
def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """Compute the precision: the share of the predicted positives that really are positive.

    It is TP / (TP + FP), where TP counts the true positives and FP the false positives.

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    labels : array-like, optional
        The labels to report, in the order that you want. For multilabel input they are column
        numbers. The default is every label that occurs, in sorted order.
    pos_label : label, default 1
        The positive class for ``average="binary"``.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        "binary" scores only the class `pos_label`. "micro" adds up the counts of all the labels
        first. "macro" is the mean over the labels, and "weighted" weighs each label by its number
        of true rows. "samples" is the mean over the rows of multilabel input. None gives one value
        per label.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    zero_division : "warn", 0, 1 or NaN
        The value to use where the ratio is 0 / 0. "warn" uses 0 and gives a warning. With NaN, such
        a label is left out of the average.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    See Also
    --------
    recall_score : The share of the positives that are found.
    precision_recall_fscore_support : Precision, recall and the F-score in one call.

    Examples
    --------
    >>> ss.precision_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.5
    """
    return _score(
        PRECISION, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


@overload
@public
def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: NamedAverage = ...,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> float: ...
@overload
@public
def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: None,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> Array: ...
@public
def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """Compute the recall: the share of the positive rows that are predicted positive.

    It is TP / (TP + FN), where TP counts the true positives and FN the false negatives. It is also
    called the sensitivity, or the true positive rate.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As in `precision_score`.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    See Also
    --------
    specificity_score : The same share for the negative rows.
    precision_recall_fscore_support : Precision, recall and the F-score in one call.

    Examples
    --------
    >>> ss.recall_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.25
    """
    return _score(RECALL, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@overload
@public
def specificity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: NamedAverage = ...,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> float: ...
@overload
@public
def specificity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: None,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> Array: ...
@public
def specificity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """Compute the specificity: the share of the negative rows that are predicted negative.

    It is TN / (TN + FP), where TN counts the true negatives and FP the false positives.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As in `precision_score`.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    See Also
    --------
    recall_score : The same share for the positive rows.

    Examples
    --------
    >>> ss.specificity_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.5
    """
    return _score(
        SPECIFICITY, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


@overload
@public
def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: NamedAverage = ...,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> float: ...
@overload
@public
def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: None,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> Array: ...
@public
def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """Compute the F1 score, which is the harmonic mean of precision and recall.

    It is 2 TP / (2 TP + FP + FN), where TP counts the true positives, FP the false positives and FN
    the false negatives.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As in `precision_score`.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    See Also
    --------
    fbeta_score : Gives precision and recall unequal weights.
    Sweep.best : Finds the threshold with the best F1 score.

    Examples
    --------
    >>> ss.f1_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.3333333333333333
    """
    return _score(F1, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@overload
@public
def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: NamedAverage = ...,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> float: ...
@overload
@public
def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: None,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> Array: ...
@public
def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """Compute the F-score, which is a weighted harmonic mean of precision and recall.

    With precision P and recall R, it is (1 + beta²) P R / (beta² P + R).

    Parameters
    ----------
    beta : float in [0, inf]
        Recall matters `beta` times as much as precision.
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As in `precision_score`.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    See Also
    --------
    f1_score : The same with a `beta` of 1.

    Examples
    --------
    >>> ss.fbeta_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0], beta=2)
    0.2777777777777778
    """
    beta = check_real("beta", beta, 0, math.inf)
    if beta in (0, math.inf):  # scikit-learn gives no warning at the limits
        zero_division = _unwarned(zero_division)
    return _score(
        f_beta(beta), y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


@overload
@public
def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: NamedAverage = ...,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> float: ...
@overload
@public
def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: None,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> Array: ...
@public
def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """Compute the Jaccard index, or intersection over union, of the true and predicted positives.

    It is TP / (TP + FP + FN), where TP counts the true positives, FP the false positives and FN the
    false negatives.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As in `precision_score`.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    See Also
    --------
    f1_score : The same ratio with the true positives counted twice, also called the Dice score.

    Examples
    --------
    >>> ss.jaccard_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.2
    """
    return _score(JACCARD, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@overload
@public
def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = ...,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: None = ...,
    warn_for: Collection[str] = ...,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> tuple[Array, Array, Array, Array]: ...
@overload
@public
def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = ...,
    labels: ArrayLike | None = ...,
    pos_label: Label = ...,
    average: NamedAverage,
    warn_for: Collection[str] = ...,
    sample_weight: ArrayLike | None = ...,
    zero_division: ZeroDivision = ...,
) -> tuple[float, float, float, None]: ...
@public
def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Any, Any, Any, Array | None]:
    """Compute the precision, the recall, the F-score and the support in one pass over the rows.

    The support of a label is the number, or the total weight, of the rows that truly have it.

    Parameters
    ----------
    beta : float in [0, inf]
        Recall matters `beta` times as much as precision.
    warn_for : list, tuple or set
        The metrics that give a warning if they are undefined, out of "precision", "recall" and
        "f-score".
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As in `precision_score`.

    Returns
    -------
    precision, recall, fscore : float, or ndarray of shape (labels,) if `average` is None
    support : ndarray of shape (labels,), or None if there is an `average`

    See Also
    --------
    classification_report : The same values as a printed table.

    Examples
    --------
    >>> ss.precision_recall_fscore_support([1, 1, 0, 0], [1, 1, 1, 0], average="binary")
    (0.6666666666666666, 1.0, 0.8, None)
    """
    beta = check_real("beta", beta, 0, math.inf)
    check_zero_division(zero_division)
    if not isinstance(warn_for, (list, tuple, set)):
        raise OptionError(f"warn_for must be a list, tuple or set of names, not {warn_for!r}")
    counted = count(y_true, y_pred, sample_weight)
    _, counts, row_weights = select_for_average(counted, labels, pos_label, average)

    def derive(formula: LabelRatio, warns: bool) -> Any:
        choice = zero_division if warns else _unwarned(zero_division)
        return score(formula, counts, average, choice, row_weights)

    return (
        derive(PRECISION, "precision" in warn_for),
        derive(RECALL, "recall" in warn_for),
        derive(f_beta(beta), "f-score" in warn_for and 0 < beta < math.inf),
        None if average else in_sklearn_dtype(counts, counted, sample_weight).support,
    )
