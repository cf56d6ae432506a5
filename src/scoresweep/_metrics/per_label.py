"""Precision, recall, F, specificity and Jaccard: a ratio for each label, then an average."""

import math
from collections.abc import Collection
from typing import Any, overload

from scoresweep._inputs.options import check_real, check_zero_division
from scoresweep._metrics.counted import count, in_sklearn_dtype, select_for_average
from scoresweep._summaries.averaging import score
from scoresweep._summaries.formulas import (
    F1,
    JACCARD,
    PRECISION,
    RECALL,
    SPECIFICITY,
    Formula,
    f_beta,
)
from scoresweep._types import Array, ArrayLike, Average, Label, NamedAverage, ZeroDivision
from scoresweep.exceptions import OptionError


def _score(
    formula: Formula,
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
    """The share of predicted positives that are right: TP / (TP + FP).

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels: bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    labels : array-like, optional
        The labels to report, in order; for multilabel input, column numbers. By default, all that
        occur, sorted.
    pos_label : label, default 1
        The positive class for ``average="binary"``.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        "binary" scores `pos_label` alone. "micro" pools the counts of all labels. "macro" is the
        mean over labels, and "weighted" weighs each by its true rows. "samples" is the mean over
        the rows of multilabel input. None gives a value for each label.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.
    zero_division : "warn", 0, 1 or NaN
        The value of 0 / 0. "warn" gives 0 and a warning. NaN is left out of averages.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    Examples
    --------
    >>> ss.precision_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.5
    """
    return _score(
        PRECISION, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


@overload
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
    """The share of true positives that are found: TP / (TP + FN).

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels: bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    labels : array-like, optional
        The labels to report, in order; for multilabel input, column numbers. By default, all that
        occur, sorted.
    pos_label : label, default 1
        The positive class for ``average="binary"``.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        "binary" scores `pos_label` alone. "micro" pools the counts of all labels. "macro" is the
        mean over labels, and "weighted" weighs each by its true rows. "samples" is the mean over
        the rows of multilabel input. None gives a value for each label.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.
    zero_division : "warn", 0, 1 or NaN
        The value of 0 / 0. "warn" gives 0 and a warning. NaN is left out of averages.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    Examples
    --------
    >>> ss.recall_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.25
    """
    return _score(RECALL, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@overload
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
    """The share of true negatives that are left alone: TN / (TN + FP).

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels: bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    labels : array-like, optional
        The labels to report, in order; for multilabel input, column numbers. By default, all that
        occur, sorted.
    pos_label : label, default 1
        The positive class for ``average="binary"``.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        "binary" scores `pos_label` alone. "micro" pools the counts of all labels. "macro" is the
        mean over labels, and "weighted" weighs each by its true rows. "samples" is the mean over
        the rows of multilabel input. None gives a value for each label.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.
    zero_division : "warn", 0, 1 or NaN
        The value of 0 / 0. "warn" gives 0 and a warning. NaN is left out of averages.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    Examples
    --------
    >>> ss.specificity_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.5
    """
    return _score(
        SPECIFICITY, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


@overload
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
    """The harmonic mean of precision and recall: 2 TP / (2 TP + FP + FN).

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels: bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    labels : array-like, optional
        The labels to report, in order; for multilabel input, column numbers. By default, all that
        occur, sorted.
    pos_label : label, default 1
        The positive class for ``average="binary"``.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        "binary" scores `pos_label` alone. "micro" pools the counts of all labels. "macro" is the
        mean over labels, and "weighted" weighs each by its true rows. "samples" is the mean over
        the rows of multilabel input. None gives a value for each label.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.
    zero_division : "warn", 0, 1 or NaN
        The value of 0 / 0. "warn" gives 0 and a warning. NaN is left out of averages.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    Examples
    --------
    >>> ss.f1_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.3333333333333333
    """
    return _score(F1, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@overload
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
    """The weighted harmonic mean of precision and recall: (1 + b^2) P R / (b^2 P + R).

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels: bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    beta : float in [0, inf]
        How many times as much recall matters as precision.
    labels : array-like, optional
        The labels to report, in order; for multilabel input, column numbers. By default, all that
        occur, sorted.
    pos_label : label, default 1
        The positive class for ``average="binary"``.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        "binary" scores `pos_label` alone. "micro" pools the counts of all labels. "macro" is the
        mean over labels, and "weighted" weighs each by its true rows. "samples" is the mean over
        the rows of multilabel input. None gives a value for each label.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.
    zero_division : "warn", 0, 1 or NaN
        The value of 0 / 0. "warn" gives 0 and a warning. NaN is left out of averages.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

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
    """Intersection over union of the true and predicted positives: TP / (TP + FP + FN).

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels: bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    labels : array-like, optional
        The labels to report, in order; for multilabel input, column numbers. By default, all that
        occur, sorted.
    pos_label : label, default 1
        The positive class for ``average="binary"``.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        "binary" scores `pos_label` alone. "micro" pools the counts of all labels. "macro" is the
        mean over labels, and "weighted" weighs each by its true rows. "samples" is the mean over
        the rows of multilabel input. None gives a value for each label.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.
    zero_division : "warn", 0, 1 or NaN
        The value of 0 / 0. "warn" gives 0 and a warning. NaN is left out of averages.

    Returns
    -------
    float, or ndarray of shape (labels,) if `average` is None

    Examples
    --------
    >>> ss.jaccard_score([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])
    0.2
    """
    return _score(JACCARD, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@overload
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
    """Precision, recall, F and the number of true rows, from one count.

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels: bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    beta : float in [0, inf]
        How many times as much recall matters as precision.
    labels : array-like, optional
        The labels to report, in order; for multilabel input, column numbers. By default, all that
        occur, sorted.
    pos_label : label, default 1
        The positive class for ``average="binary"``.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        "binary" scores `pos_label` alone. "micro" pools the counts of all labels. "macro" is the
        mean over labels, and "weighted" weighs each by its true rows. "samples" is the mean over
        the rows of multilabel input. None gives a value for each label.
    warn_for : list, tuple or set
        Which of "precision", "recall" and "f-score" warn when they are undefined.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.
    zero_division : "warn", 0, 1 or NaN
        The value of 0 / 0. "warn" gives 0 and a warning. NaN is left out of averages.

    Returns
    -------
    precision, recall, fscore : float, or ndarray of shape (labels,) if `average` is None
    support : ndarray of shape (labels,), or None if there is an `average`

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

    def derive(formula: Formula, warns: bool) -> Any:
        choice = zero_division if warns else _unwarned(zero_division)
        return score(formula, counts, average, choice, row_weights)

    return (
        derive(PRECISION, "precision" in warn_for),
        derive(RECALL, "recall" in warn_for),
        derive(f_beta(beta), "f-score" in warn_for and 0 < beta < math.inf),
        None if average else in_sklearn_dtype(counts, counted, sample_weight).support,
    )
