"""Any metric of hard labels, at every threshold."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from scoresweep._data.alignment import check_drop_in
from scoresweep._data.arrays import as_column, check_not_empty
from scoresweep._data.binary import BinaryRows, find_classes, read_rows
from scoresweep._data.containers import as_array
from scoresweep._data.labels import read_labels
from scoresweep._data.numbers import check_finite
from scoresweep._data.weights import check_total
from scoresweep._public import public
from scoresweep._sklearn import agreement, per_label, tables
from scoresweep._summaries.counting import count_classes
from scoresweep._summaries.curves import Curves
from scoresweep._summaries.matrices import marked
from scoresweep._summaries.ordering import sweep_curve
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import OptionError

# These derive their result from counts alone. A wrapper that copies one's name may not.
_COUNT_BASED = [
    function
    for module in (agreement, per_label, tables)
    for name, function in vars(module).items()
    if inspect.isfunction(function) and function.__globals__ is vars(module) and name[0] != "_"
]


@public
def metric_at_thresholds(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric_func: Callable[..., Any],
    *,
    sample_weight: ArrayLike | None = None,
    metric_params: dict[str, Any] | None = None,
) -> tuple[Array, Array]:
    """Compute a metric of predicted labels at every threshold.

    A row is predicted positive if ``y_score >= threshold``, and each distinct score is a threshold.
    scoresweep's own metrics of counts are computed for all the thresholds at once. Any other
    function is called once per threshold, which is far slower.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true labels. The predictions that they are compared with are 0 and 1.
    y_score : array-like, shaped like `y_true`
        The scores, which are higher where a positive is more likely. Only their order matters.
    metric_func : callable
        The metric. It is called as ``metric_func(y_true, y_pred, **metric_params)``.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    metric_params : dict, optional
        Keyword arguments for `metric_func`.

    Returns
    -------
    values : ndarray
        The metric at each threshold, along the first axis.
    thresholds : ndarray
        The distinct scores, from the highest to the lowest.

    See Also
    --------
    Sweep.best : Finds the threshold at which a metric is best.

    Examples
    --------
    >>> ss.metric_at_thresholds([0, 1, 1], [4, 4, 9], ss.recall_score)
    (array([0.5, 1. ]), array([9, 4]))
    """
    if not callable(metric_func):
        raise OptionError(f"metric_func must be a function, not {metric_func!r}")
    if not isinstance(metric_params, dict | None):
        raise OptionError(f"metric_params must be a dict, not {metric_params!r}")
    check_drop_in(y_true, "y_score", y_score, sample_weight)
    truth = as_column("y_true", as_array("y_true", y_true))
    check_not_empty("y_true", len(truth))
    metric = functools.partial(metric_func, **(metric_params or {}))
    of_counts = any(metric.func is function for function in _COUNT_BASED) and not metric.args
    if of_counts and "sample_weight" not in metric.keywords:
        labels = read_labels("y_true", truth)
        of_counts = set(count_classes(labels)[0].tolist()) <= {0, 1}
    else:
        of_counts = False
        _check_present(truth)
    binary = (
        find_classes(labels).with_default() if of_counts else marked(np.zeros(len(truth), bool))
    )
    rows = read_rows(binary, y_score, sample_weight)
    curve = sweep_curve(rows)
    check_total(curve.positives + curve.negatives, zero=False)
    at_threshold = _row_by_row(metric, truth, rows)
    if of_counts:
        return _off_the_sweep(metric, curve, at_threshold(curve.thresholds[-1])), curve.thresholds
    return np.asarray([at_threshold(threshold) for threshold in curve.thresholds]), curve.thresholds


def _check_present(truth: Array) -> None:
    """Another library's metric may take any truth, a continuous one too, but no missing value."""
    if truth.dtype.kind == "f":
        check_finite("y_true", truth.astype(np.float64, copy=False))
    else:
        read_labels("y_true", truth)


def _row_by_row(metric: Callable[..., Any], truth: Array, rows: BinaryRows) -> Callable[[Any], Any]:
    scores = rows.scores.exact()
    if rows.weights is not None:
        kept = rows.weights != 0
        truth, scores = truth[kept], scores[kept]
        metric = functools.partial(metric, sample_weight=rows.weights[kept].astype(np.float64))
    return lambda threshold: metric(truth, (scores >= threshold).astype(np.int32))


def _off_the_sweep(metric: Callable[..., Any], curve: Curves, last: Any) -> Array:
    """`last` comes from the rows: that checks the options, and there label 0 may not occur."""
    if len(curve.thresholds) == 1:
        return np.asarray([last])
    values = metric(curve.cells(slice(1, -1), np.array([0, 1]), 1), None)
    if isinstance(values, tuple):
        values = np.stack(np.broadcast_arrays(*values), axis=1)
    end = np.asarray([last])
    return np.concatenate([values, end]).astype(end.dtype, copy=False)
