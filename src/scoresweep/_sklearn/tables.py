"""The contingency table."""

from typing import Literal

import numpy as np

from scoresweep._data.options import check_choice, check_flag
from scoresweep._public import public
from scoresweep._sklearn.counted import count, in_sklearn_dtype, restrict, select, tabulate
from scoresweep._summaries.counts import NORMALIZATIONS
from scoresweep._types import Array, ArrayLike


@public
def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: Literal["true", "pred", "all"] | None = None,
) -> Array:
    """Count how many rows have each pair of true and predicted label.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    labels : array-like, optional
        The labels to report, in the order that you want. Rows with any other label are left out.
        The default is every label that occurs, in sorted order.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    normalize : {"true", "pred", "all"}, optional
        Divide each count by the total of its true label, of its predicted label, or of the whole
        table.

    Returns
    -------
    ndarray of shape (labels, labels)
        It has one row per true label and one column per predicted label.

    See Also
    --------
    Confusion : A table that gives its own metrics, and that can be added to another.
    multilabel_confusion_matrix : One 2 x 2 table per label.

    Examples
    --------
    >>> ss.confusion_matrix(["ham", "ham", "spam"], ["ham", "spam", "spam"])
    array([[1, 1],
           [0, 1]])
    """
    check_choice("normalize", normalize, NORMALIZATIONS)
    cells = restrict(tabulate(y_true, y_pred, sample_weight), labels)
    return (cells.shares(normalize) if normalize else cells).matrix()


@public
def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    samplewise: bool = False,
) -> Array:
    """Count one 2 x 2 table per label, with that label as the positive class.

    Parameters
    ----------
    samplewise : bool, default False
        For multilabel input, pass True to get one table per row instead.
    y_true, y_pred, sample_weight, labels
        As in `precision_score`.

    Returns
    -------
    ndarray of shape (labels, 2, 2) or (n, 2, 2)
        Each table is ``[[TN, FP], [FN, TP]]``: the true negatives and false positives, and then the
        false negatives and true positives.

    See Also
    --------
    confusion_matrix : One table of all the labels against each other.

    Examples
    --------
    >>> ss.multilabel_confusion_matrix([0, 1, 2, 2], [0, 2, 2, 2], labels=[2])
    array([[[1, 1],
            [0, 2]]])
    """
    check_flag("samplewise", samplewise)
    counted = count(y_true, y_pred, sample_weight)
    _, counts, row_weights = select(counted, labels, samplewise)
    if row_weights is not None:
        counts = counts.map(lambda values: _weigh(values, row_weights))
    else:
        counts = in_sklearn_dtype(counts, counted, sample_weight)
    tables = np.stack([counts.tn, counts.fp, counts.fn, counts.tp], axis=-1)
    return tables.reshape(*counts.tp.shape, 2, 2)


def _weigh(counts: Array, weights: Array) -> Array:
    weighed: Array = counts * weights.astype(np.float64)
    if weights.dtype.kind == "f":
        return weighed
    if np.abs(weighed).max() >= 2.0**63:
        raise ValueError("sample_weight makes counts larger than an int64 holds: pass it as floats")
    weighed = counts * weights.astype(np.int64)
    return weighed
