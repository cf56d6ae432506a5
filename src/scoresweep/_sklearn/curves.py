"""Counts and rates at every threshold, and the area under any curve."""

import functools
import math
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from scoresweep._data.alignment import check_drop_in
from scoresweep._data.arrays import as_column, check_same_rows
from scoresweep._data.binary import find_classes, one_against_rest, read_rows
from scoresweep._data.numbers import check_finite, read_numbers
from scoresweep._data.options import check_flag, check_label
from scoresweep._data.pairs import read_single_labels
from scoresweep._data.weights import check_total
from scoresweep._public import public
from scoresweep._summaries import curve_shapes
from scoresweep._summaries.counting import count_classes
from scoresweep._summaries.curves import Curves
from scoresweep._summaries.ordering import sweep_curve
from scoresweep._types import Array, ArrayLike, Label
from scoresweep._warnings import warn

P = ParamSpec("P")
T = TypeVar("T")


def _curve(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: Label | None, sample_weight: ArrayLike | None
) -> Curves:
    """A named positive class is swept against all the others, however many they are."""
    check_drop_in(y_true, "y_score", y_score, sample_weight)
    labels = read_single_labels("y_true", y_true)
    check_label("pos_label", pos_label)
    if pos_label is None:
        truth = find_classes(labels).with_default()
    else:
        truth = one_against_rest(labels, pos_label)
    curve = sweep_curve(read_rows(truth, y_score, sample_weight))
    check_total(curve.positives + curve.negatives, zero=False)
    return curve


def _points(
    curve: Curves, drop_intermediate: bool, by_tp_alone: bool, first: int
) -> tuple[Curves, curve_shapes.Points]:
    check_flag("drop_intermediate", drop_intermediate)
    if drop_intermediate:
        return curve_shapes.keep_turning_points(curve, by_tp_alone, first)
    return curve, curve_shapes.all_points(curve)


def _options_by_position(function: Callable[P, T]) -> Callable[P, T]:
    """scikit-learn 1.9 still takes these two keywords by position, with a warning."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> T:
        if not 2 < len(args) <= 4:
            return function(*args, **kwargs)
        warn("Pass pos_label and sample_weight by keyword, not by position.", FutureWarning)
        options = dict(zip(("pos_label", "sample_weight"), args[2:], strict=False))
        return function(*args[:2], **options, **kwargs)

    return call


@_options_by_position
@public
def confusion_matrix_at_thresholds(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> tuple[Array, Array, Array, Array, Array]:
    """Count the true and false negatives and positives at every threshold.

    A row is predicted positive if ``y_score >= threshold``, and each distinct score is a threshold.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        As in `roc_curve`.

    Returns
    -------
    tn, fp, fn, tp : ndarray of float64
        The true negatives, false positives, false negatives and true positives.
    thresholds : ndarray
        The distinct scores, from the highest to the lowest.

    See Also
    --------
    Sweep.table : The counts and the main metrics at a few thresholds.
    metric_at_thresholds : Any metric at every threshold.

    Examples
    --------
    >>> tn, fp, fn, tp, thresholds = ss.confusion_matrix_at_thresholds([0, 1, 1], [4, 4, 9])
    >>> fp, tp, thresholds
    (array([0., 1.]), array([1., 2.]), array([9, 4]))
    """
    curve = _curve(y_true, y_score, pos_label, sample_weight)
    tp, fp = curve.tp[1:], curve.fp[1:]
    return curve.negatives - fp, fp, curve.positives - tp, tp, curve.thresholds


@public
def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """Compute the ROC curve: the false and the true positive rate at every threshold.

    A row is predicted positive if ``y_score >= threshold``, and each distinct score is a threshold.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true labels, of two classes.
    y_score : array-like, shaped like `y_true`
        The scores, which are higher where a positive is more likely. Only their order matters.
    pos_label : label, optional
        The positive class. You can leave it out if the labels lie within {0, 1} or {-1, 1}, and it
        is then 1 or True.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    drop_intermediate : bool, default True
        Whether to leave out the points that lie midway between their neighbours. The shape of the
        curve stays the same.

    Returns
    -------
    fpr, tpr, thresholds : ndarray of float64
        The points run from the highest threshold to the lowest. The first is (0, 0), at a threshold
        of infinity.

    See Also
    --------
    roc_auc_score : The area under this curve.
    Sweep.plot_roc : Draws this curve.

    Examples
    --------
    >>> ss.roc_curve([0, 1, 1], [4, 4, 9])
    (array([0., 0., 1.]), array([0. , 0.5, 1. ]), array([inf,  9.,  4.]))
    """
    curve = _curve(y_true, y_score, pos_label, sample_weight)
    fpr, tpr, thresholds = curve_shapes.roc_curve(*_points(curve, drop_intermediate, False, 1))
    return fpr, tpr, thresholds


@public
def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """Compute the precision and the recall at every threshold.

    A row is predicted positive if ``y_score >= threshold``, and each distinct score is a threshold.

    Parameters
    ----------
    drop_intermediate : bool, default False
        Pass True to keep only the two ends of each stretch of equal recall.
    y_true, y_score, pos_label, sample_weight
        As in `roc_curve`.

    Returns
    -------
    precision, recall : ndarray of float64
        They end with an extra point that has no threshold: precision 1 at recall 0.
    thresholds : ndarray
        The distinct scores, from the lowest to the highest.

    See Also
    --------
    average_precision_score : Sums up this curve in one number.
    Sweep.plot_pr : Draws this curve.

    Examples
    --------
    >>> precision, recall, thresholds = ss.precision_recall_curve([0, 1, 1], [4, 4, 9])
    >>> recall, thresholds
    (array([1. , 0.5, 0. ]), array([4, 9]))
    """
    curve = _curve(y_true, y_score, pos_label, sample_weight)
    curve, points = _points(curve, drop_intermediate, True, 1)
    kept = curve_shapes.copy_points(curve, points) if drop_intermediate else curve
    precision, recall, thresholds = curve_shapes.into_pr_curve(kept)
    return precision, recall, thresholds


@public
def det_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """Compute the detection error tradeoff (DET) curve: both error rates at every threshold.

    A row is predicted positive if ``y_score >= threshold``, and each distinct score is a threshold.

    Parameters
    ----------
    drop_intermediate : bool, default False
        Pass True to keep only the two ends of each stretch of equal false negative rate.
    y_true, y_score, pos_label, sample_weight
        As in `roc_curve`.

    Returns
    -------
    fpr, fnr, thresholds : ndarray of float64
        The false positive and false negative rates, by rising threshold. They run from the last
        threshold that misses no positive to the first that has no false positive.

    See Also
    --------
    roc_curve : The same points, with the true positive rate in place of the false negative rate.

    Examples
    --------
    >>> ss.det_curve([0, 1, 1], [4, 4, 9])
    (array([1., 0.]), array([0. , 0.5]), array([4., 9.]))
    """
    classes = len(count_classes(read_single_labels("y_true", y_true))[0])
    if classes != 2:
        found = "Only one class is" if classes == 1 else f"{classes} classes are"
        raise ValueError(f"{found} present in y_true, and a DET curve needs two")
    curve = _curve(y_true, y_score, pos_label, sample_weight)
    curve, points = _points(curve, drop_intermediate, True, 0)
    kept = curve_shapes.copy_points(curve, points) if drop_intermediate else curve
    return curve_shapes.det_curve(kept)


@public
def auc(x: ArrayLike, y: ArrayLike) -> float:
    """Compute the area under a curve whose points are joined by straight lines.

    Parameters
    ----------
    x : array-like of shape (n,)
        The position of each point. The positions must be in rising or in falling order, and may
        repeat.
    y : array-like of shape (n,)
        The height of each point.

    Returns
    -------
    float

    See Also
    --------
    roc_auc_score : The area under the ROC curve, straight from the scores.
    pr_auc_score : The area under the precision-recall curve, straight from the scores.

    Examples
    --------
    >>> ss.auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    check_drop_in(x, "y", y, None, "x")
    x, y = as_column("x", read_numbers("x", x)), as_column("y", read_numbers("y", y))
    check_same_rows("x", len(x), "y", len(y))
    if len(x) < 2:
        raise ValueError(f"an area needs at least 2 points, but x has {len(x)}")
    area, rises, falls = curve_shapes.trapezoid(x, y)
    if not math.isfinite(area):
        check_finite("x", x)
        check_finite("y", y)
    if rises and falls:
        raise ValueError("x both rises and falls: sort the points by x")
    return -area if falls else area
