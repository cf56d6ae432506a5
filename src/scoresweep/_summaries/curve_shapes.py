"""The points of the ROC, PR and DET curves that follow from the counts."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeVar

import numpy as np

from scoresweep._data.options import check_count
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.curves import points as kernels
from scoresweep._messages import Message
from scoresweep._summaries.curves import Curves, PrCurve, RocCurve
from scoresweep._threads import CACHED_ITEMS, SCAN_ROWS, map_chunks
from scoresweep._types import Array
from scoresweep._warnings import warn, warn_undefined

# Stretches of a curve's points, which threads fill in side by side. The first begins with 0.
Points = Sequence[range]
Shape = TypeVar("Shape", RocCurve, PrCurve)


def all_points(curve: Curves) -> Points:
    size = len(curve.tp)
    return [range(start, min(start + CACHED_ITEMS, size)) for start in range(0, size, CACHED_ITEMS)]


def keep_turning_points(curve: Curves, by_tp_alone: bool, first: int) -> tuple[Curves, Points]:
    """The curve is used up: those points move within its arrays, which spares a copy."""
    scores = curve.thresholds
    is_wide = scores.dtype.hasobject or scores.itemsize > 8
    moved = (
        np.arange(len(scores), dtype=np.uint64) if is_wide else scores.view(f"u{scores.itemsize}")
    )

    def keep(start: int, stop: int) -> range:
        found = kernels.keep_turning_points(
            curve.tp, curve.fp, moved, by_tp_alone, first, start, stop
        )
        return range(*found)

    points = map_chunks(keep, len(curve.tp), CACHED_ITEMS)
    return curve._replace(thresholds=scores[moved] if is_wide else scores), points


def spaced_points(x: Array, y: Array, most: int) -> Array:
    """At most `most` points of a curve: its ends, and both sides of evenly spaced marks along it.

    Taking both sides keeps every long step, so the chords stay close to the curve.
    """
    if len(x) <= most:
        return np.arange(len(x))
    lengths = np.zeros(len(x))

    def measure(start: int, stop: int) -> None:
        for side in x, y:
            if not np.isnan(side[0]):  # the rate of an absent class
                lengths[start + 1 : stop + 1] += np.abs(np.diff(side[start : stop + 1]))

    map_chunks(measure, len(x) - 1, CACHED_ITEMS)
    lengths.cumsum(out=lengths)
    marks = np.linspace(0, lengths[-1], (most - 1) // 2 + 2)[1:-1]
    after = lengths.searchsorted(marks).clip(1, len(x) - 1)
    inner = np.concatenate([after, after - 1])[: most - 2]
    return np.unique(np.concatenate([[0, len(x) - 1], inner]))


def thinned(shape: Shape, max_points: int | None) -> Shape:
    if max_points is None:
        return shape
    kept = spaced_points(shape[0], shape[1], check_count("max_points", max_points, 2))
    with_threshold = kept[kept < len(shape.thresholds)]
    return type(shape)(shape[0][kept], shape[1][kept], shape.thresholds[with_threshold])


def roc_curve(curve: Curves, points: Points) -> RocCurve:
    for total, kind in (curve.negatives, "negative"), (curve.positives, "positive"):
        if total == 0:
            warn_undefined(Message("No {} samples in {y_true}: the rate among them is NaN.", kind))
    size = sum(map(len, points))
    shape = RocCurve(np.empty(size), np.empty(size), np.empty(size))

    def fill(out: slice, run: range) -> None:
        np.divide(_take(curve.fp, run), curve.negatives or math.nan, out=shape.fpr[out])
        np.divide(_take(curve.tp, run), curve.positives or math.nan, out=shape.tpr[out])
        _fill_thresholds(curve, run, shape.thresholds[1:], out)

    _fill_runs(points, fill)
    shape.thresholds[0] = math.inf
    return shape


def copy_points(curve: Curves, points: Points) -> Curves:
    size = sum(map(len, points))
    thresholds = np.empty(size - 1, curve.thresholds.dtype)
    copied = Curves(thresholds, np.empty(size), np.empty(size), curve.weighted)

    def fill(out: slice, run: range) -> None:
        copied.tp[out], copied.fp[out] = _take(curve.tp, run), _take(curve.fp, run)
        _fill_thresholds(curve, run, thresholds, out)

    _fill_runs(points, fill)
    return copied


def into_pr_curve(curve: Curves) -> PrCurve:
    """The curve takes over the sweep's arrays, which halves the memory and the time to fetch it."""
    shape = PrCurve(curve.fp, curve.tp, curve.thresholds[::-1])
    positives, size = curve.positives, len(curve.tp)

    def rates(points: slice) -> tuple[Array, Array]:
        tp = curve.tp[points]
        with np.errstate(invalid="ignore"):
            return (tp / (tp + curve.fp[points]))[::-1], (tp / positives)[::-1]

    def swap_ends(start: int, stop: int) -> None:
        front, back = slice(start, stop), slice(size - stop, size - start)
        for place, values in (front, rates(back)), (back, rates(front)):
            shape.precision[place], shape.recall[place] = values

    map_chunks(swap_ends, (size + 1) // 2, CACHED_ITEMS // 2)
    if positives == 0:
        warn_no_positives()
        shape.recall[:] = 1
    shape.precision[-1], shape.recall[-1] = 1, 0
    return shape


def pr_curve(curve: Curves) -> PrCurve:
    return into_pr_curve(copy_points(curve, all_points(curve)))


def warn_no_positives() -> None:
    warn(Message("No positive class found in {y_true}: recall is taken as 1 at every threshold."))


def warn_one_class() -> None:
    warn_undefined(
        Message("Only one class is present in {y_true}: there is no ROC curve, so NaN is used.")
    )


def det_curve(curve: Curves) -> tuple[Array, Array, Array]:
    """By rising threshold, from the first point with no miss to the last with no false alarm."""
    first = int(curve.fp.searchsorted(0, "right")) - 1
    size = max(int(curve.tp.searchsorted(curve.positives)) + 1 - first, 0)
    shape = np.empty(size), np.empty(size), np.empty(size)

    def fill(start: int, stop: int) -> None:
        fpr, fnr, thresholds = (array[::-1][start:stop] for array in shape)
        run = range(first + start, first + stop)
        np.divide(_take(curve.fp, run), curve.negatives or math.nan, out=fpr)
        np.divide(curve.positives - _take(curve.tp, run), curve.positives or math.nan, out=fnr)
        skip = int(run.start == 0)
        thresholds[:skip], thresholds[skip:] = math.inf, _take(curve.thresholds, run[skip:], -1)

    map_chunks(fill, size, CACHED_ITEMS)
    return shape


def trapezoid(x: Array, y: Array) -> tuple[float, bool, bool]:
    """The signed area, and whether x ever rises or falls."""
    columns = Column(x), Column(y)
    parts = map_chunks(lambda a, b: kernels.trapezoid(*columns, a, b), len(x) - 1, SCAN_ROWS)
    areas, rises, falls = zip(*parts, strict=True)
    return sum(areas), any(rises), any(falls)


def _fill_runs(points: Points, fill: Callable[[slice, range], None]) -> None:
    ends = [0, *accumulate(map(len, points))]
    map_chunks(lambda i, _: fill(slice(ends[i], ends[i + 1]), points[i]), len(points), 1)


def _take(array: Array, run: range, shift: int = 0) -> Array:
    return array[run.start + shift : run.stop + shift]


def _fill_thresholds(curve: Curves, run: range, thresholds: Array, out: slice) -> None:
    """Point i has threshold i - 1, and point 0 has none."""
    skip = int(out.start == 0)
    thresholds[out.start + skip - 1 : out.stop - 1] = _take(curve.thresholds, run[skip:], -1)
