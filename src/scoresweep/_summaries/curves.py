"""The points of the ROC, PR and DET curves of a Tally."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.curves import points as curves
from scoresweep._summaries.tally import Tally
from scoresweep._threads import CACHED_ITEMS, SCAN_ROWS, map_chunks
from scoresweep._types import Array
from scoresweep._warnings import warn, warn_undefined

# Runs of rising point numbers, which threads fill in side by side. The first begins with 0.
Points = Sequence[Array | range]


class RocCurve(NamedTuple):
    """A ROC curve by falling threshold, from (0, 0) at a threshold of infinity."""

    fpr: Array
    tpr: Array
    thresholds: Array


class PrCurve(NamedTuple):
    """A PR curve by rising threshold. Its last point, precision 1 at recall 0, has no threshold."""

    precision: Array
    recall: Array
    thresholds: Array


def all_points(tally: Tally) -> Points:
    size = len(tally.tp)
    return [range(start, min(start + CACHED_ITEMS, size)) for start in range(0, size, CACHED_ITEMS)]


def turning_points(tally: Tally, *, by_tp_alone: bool, first: int = 1) -> Points:
    return map_chunks(
        lambda a, b: curves.turning_points(tally.tp, tally.fp, by_tp_alone, first, a, b),
        len(tally.tp),
        CACHED_ITEMS,
    )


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


def roc_curve(tally: Tally, points: Points) -> RocCurve:
    for total, kind in (tally.negatives, "negative"), (tally.positives, "positive"):
        if total == 0:
            warn_undefined(f"No {kind} samples in y_true: the rate among them is NaN.")
    size = sum(map(len, points))
    curve = RocCurve(np.empty(size), np.empty(size), np.empty(size))

    def fill(out: slice, run: Array | range) -> None:
        np.divide(_take(tally.fp, run), tally.negatives or math.nan, out=curve.fpr[out])
        np.divide(_take(tally.tp, run), tally.positives or math.nan, out=curve.tpr[out])
        _fill_thresholds(tally, run, curve.thresholds[1:], out)

    _fill_runs(points, fill)
    curve.thresholds[0] = math.inf
    return curve


def copy_points(tally: Tally, points: Points) -> Tally:
    size = sum(map(len, points))
    thresholds = np.empty(size - 1, tally.thresholds.dtype)
    own = Tally(thresholds, np.empty(size), np.empty(size), tally.weighted)

    def fill(out: slice, run: Array | range) -> None:
        own.tp[out], own.fp[out] = _take(tally.tp, run), _take(tally.fp, run)
        _fill_thresholds(tally, run, thresholds, out)

    _fill_runs(points, fill)
    return own


def into_pr_curve(tally: Tally) -> PrCurve:
    """The curve takes over the tally's arrays, which halves the memory and the time to fetch it."""
    curve = PrCurve(tally.fp, tally.tp, tally.thresholds[::-1])
    positives, size = tally.positives, len(tally.tp)

    def rates(points: slice) -> tuple[Array, Array]:
        tp = tally.tp[points]
        with np.errstate(invalid="ignore"):
            return (tp / (tp + tally.fp[points]))[::-1], (tp / positives)[::-1]

    def swap_ends(start: int, stop: int) -> None:
        front, back = slice(start, stop), slice(size - stop, size - start)
        for place, values in (front, rates(back)), (back, rates(front)):
            curve.precision[place], curve.recall[place] = values

    map_chunks(swap_ends, (size + 1) // 2, CACHED_ITEMS // 2)
    if positives == 0:
        warn_no_positives()
        curve.recall[:] = 1
    curve.precision[-1], curve.recall[-1] = 1, 0
    return curve


def pr_curve(tally: Tally) -> PrCurve:
    return into_pr_curve(copy_points(tally, all_points(tally)))


def warn_no_positives() -> None:
    warn("No positive class found in y_true: recall is taken as 1 at every threshold.")


def warn_one_class() -> None:
    warn_undefined("Only one class is present in y_true: there is no ROC curve, so NaN is used.")


def det_curve(tally: Tally, points: Points) -> tuple[Array, Array, Array]:
    """By rising threshold, from the first point with no miss to the last with no false alarm."""
    first = int(tally.fp.searchsorted(0, "right")) - 1
    last = int(tally.tp.searchsorted(tally.positives))
    kept = np.concatenate(
        [np.arange(r.start, r.stop) if isinstance(r, range) else r for r in points]
    )
    kept = kept[kept.searchsorted(first, "right") - 1 : kept.searchsorted(last) + 1][::-1]
    curve = np.empty(len(kept)), np.empty(len(kept)), np.empty(len(kept))

    def fill(start: int, stop: int) -> None:
        run, (fpr, fnr, thresholds) = kept[start:stop], (array[start:stop] for array in curve)
        np.divide(tally.fp[run], tally.negatives or math.nan, out=fpr)
        np.divide(tally.positives - tally.tp[run], tally.positives or math.nan, out=fnr)
        thresholds[:] = tally.thresholds[run - 1]
        thresholds[run == 0] = math.inf

    map_chunks(fill, len(kept), CACHED_ITEMS)
    return curve


def trapezoid(x: Array, y: Array) -> tuple[float, bool, bool]:
    """The signed area, and whether x ever rises or falls."""
    columns = Column(x), Column(y)
    parts = map_chunks(lambda a, b: curves.trapezoid(*columns, a, b), len(x) - 1, SCAN_ROWS)
    areas, rises, falls = zip(*parts, strict=True)
    return sum(areas), any(rises), any(falls)


def _fill_runs(points: Points, fill: Callable[[slice, Array | range], None]) -> None:
    ends = [0, *accumulate(map(len, points))]
    map_chunks(lambda i, _: fill(slice(ends[i], ends[i + 1]), points[i]), len(points), 1)


def _take(array: Array, run: Array | range, shift: int = 0) -> Array:
    if isinstance(run, range):
        return array[run.start + shift : run.stop + shift]
    return array.take(run + shift if shift else run, mode="clip")


def _fill_thresholds(tally: Tally, run: Array | range, thresholds: Array, out: slice) -> None:
    """Point i has threshold i - 1, and point 0 has none."""
    skip = int(out.start == 0)
    thresholds[out.start + skip - 1 : out.stop - 1] = _take(tally.thresholds, run[skip:], -1)
