"""Metrics of the true class's standing among a row's decision values."""

import numpy as np

from scoresweep._catalogue.averaging import share
from scoresweep._data.alignment import check_drop_in
from scoresweep._data.arrays import check_matrix, check_same_rows
from scoresweep._data.binary import find_classes
from scoresweep._data.numbers import Scores, block_of, check_finite, read_numbers, read_scores
from scoresweep._data.options import check_count, check_flag
from scoresweep._data.pairs import read_single_labels
from scoresweep._data.weights import checked_weights
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.arrays.tiles import Matrix
from scoresweep._kernels.sums import classwise, rowscan
from scoresweep._public import public
from scoresweep._sklearn.class_order import column_numbers
from scoresweep._summaries.rowwise import sum_rows
from scoresweep._types import Array, ArrayLike
from scoresweep._warnings import warn_undefined


def _as_matrix(name: str, values: Array, rows: int) -> Array:
    matrix = values[:, None] if values.ndim == 1 else values
    check_matrix(name, matrix)
    check_same_rows("y_true", rows, name, len(matrix))
    if matrix.shape[1] == 2:
        raise ValueError(
            f"{name} has two columns: for two classes, pass only the greater class's values"
        )
    return matrix


@public
def hinge_loss(
    y_true: ArrayLike,
    pred_decision: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the mean hinge loss, which is max(0, 1 - margin).

    With two classes, a row's margin is its decision value, negated if the row is of the lesser
    class. With more classes, it is the true class's value minus the highest of the others.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    pred_decision : array-like of shape (n,) or (n, classes)
        The decision values. For two classes, pass those of the greater class. Otherwise pass one
        column per class, in sorted order.
    labels : array-like, optional
        The class of each column, in sorted order. You need it only if `y_true` lacks a class.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.

    Returns
    -------
    float

    See Also
    --------
    log_loss : A loss for probabilities.

    References
    ----------
    K. Crammer and Y. Singer (2001). On the algorithmic implementation of multiclass kernel-based
    vector machines. Journal of Machine Learning Research 2, 265-292.

    Examples
    --------
    >>> ss.hinge_loss([-1, 1], [-2.0, 0.5])
    0.25
    """
    name = "pred_decision"
    check_drop_in(y_true, name, pred_decision, sample_weight)
    truth, values = read_single_labels("y_true", y_true), read_numbers(name, pred_decision)
    matrix = _as_matrix(name, values, len(truth.values))
    check_finite(name, values)
    width = matrix.shape[1]
    is_lone = (
        width == 1 and len(find_classes(truth).codes) == 1 and (labels is None or len(labels) == 1)
    )
    numbers = column_numbers(truth, labels, name, pred_decision, None if is_lone else max(width, 2))

    def fill(start: int, stop: int, out: Array) -> None:
        rows = block_of(matrix, start, stop, np.float64)
        classwise.hinge_losses(block_of(numbers, start, stop, np.int64), rows, out)

    return share(sum_rows(fill, matrix.shape, checked_weights(sample_weight, len(matrix))))


@public
def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
) -> float:
    """Compute the share of rows whose true class is among the k with the highest scores.

    If classes tie, the later column ranks first. A single column of scores picks the greater of two
    classes where it is above a threshold. That threshold is 0.5 if all the scores lie between 0 and
    1, and otherwise it is 0.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    y_score : array-like of shape (n,) or (n, labels)
        The scores, which are higher for a more likely class. For two classes, pass the score of the
        positive class. Otherwise pass one column per label, in sorted order.
    k : int, default 2
        The number of guesses that each row gets.
    normalize : bool, default True
        Pass False to get the weighted sum over the rows instead of their mean.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    labels : array-like, optional
        The class of each column, in sorted order. You need it only if `y_true` lacks a class.

    Returns
    -------
    float

    See Also
    --------
    accuracy_score : The share of rows whose predicted label is correct.

    Examples
    --------
    >>> ss.top_k_accuracy_score([0, 2], [[3, 4, 1], [5, 2, 1]], labels=[0, 1, 2])
    0.5
    """
    k = check_count("k", k, 1)
    check_flag("normalize", normalize)
    check_drop_in(y_true, "y_score", y_score, sample_weight)
    truth, scores = read_single_labels("y_true", y_true), read_scores("y_score", y_score)
    scores = scores.with_values(_as_matrix("y_score", scores.values, len(truth.values)))
    if scores.values.shape[1] == 1:
        scores = _against_threshold(scores)
    rows, columns = scores.values.shape
    numbers = column_numbers(truth, labels, "y_score", y_score, columns)
    if k >= columns:
        warn_undefined(f"k={k} covers all {columns} classes, so every row counts as right.")

    def fill(start: int, stop: int, out: Array) -> None:
        block = Matrix(scores.with_values(scores.values[start:stop]).comparable())
        ahead = rowscan.classes_ahead(block, Column(numbers[start:stop]), later_first=True)
        if np.isnan(ahead).any():
            scores.reject_nan()
        out[:] = ahead < min(k, columns)

    return share(sum_rows(fill, (rows, columns), checked_weights(sample_weight, rows)), normalize)


def _against_threshold(scores: Scores) -> Scores:
    """Two columns that mark the class which each score picks."""
    scores.reject_nan()
    values = scores.exact()
    picks_greater = values > (0.5 if values.min() >= 0 and values.max() <= 1 else 0)
    return Scores(scores.name, np.hstack([~picks_greater, picks_greater]))
