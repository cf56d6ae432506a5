"""What an interval needs beyond a metric's value, in forms that merge across batches.

A row's *influence* is how fast the metric changes with that row's weight. Each row here weighs 1,
or stands for a whole number of equal rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.curves import AVERAGE_PRECISION, ROC_AUC, Curves
from scoresweep._summaries.statistics import Reducer
from scoresweep._threads import CACHED_ITEMS
from scoresweep._types import Array


class Moments(NamedTuple):
    """Of a mean in which row i has the value v and counts n times, as for its known labels.

    With d = n * (v - mean), `second[j]` is the sum of d ** j * n ** (2 - j), and `fourth[j]` that
    of d ** j * n ** (4 - j). They are about the mean, so nothing cancels. Labels add a last axis.
    """

    mean: Array
    total: Array  # the sum of n
    second: Array
    fourth: Array

    @classmethod
    def of(cls, values: Array, times: Array | None, repeats: Array | None) -> "Moments":
        """A row whose value is NaN is not in the mean."""
        with np.errstate(all="ignore"):
            is_known = ~np.isnan(values)
            if times is None and repeats is None and is_known.all():
                return cls._of_plain(values)
            times = is_known * (1.0 if times is None else times * 1.0)
            return cls.of_quotient(np.where(times > 0, values * times, 0), times, repeats)

    @classmethod
    def of_quotient(cls, tops: Array, times: Array, repeats: Array | None) -> "Moments":
        """Of a quotient of sums, where a row's top stands for n * v even if its n is 0."""
        repeats = _along_rows(repeats, tops)
        tops, total = np.where(repeats > 0, tops, 0), (times * repeats).sum(axis=0)
        with np.errstate(all="ignore"):
            mean = Ratio((tops * repeats).sum(axis=0), total).value(0.0)
            gaps = tops - times * mean
            pairs = np.array([times * times, gaps * times, gaps * gaps])
            products = np.einsum("ar...,br...->ab...", pairs * repeats, pairs)
        fourth = products[[0, 0, 0, 1, 2], [0, 1, 2, 2, 2]]
        return cls(mean, total, (pairs * repeats).sum(axis=1), fourth)

    @classmethod
    def of_bins(cls, places: Array, values: Array, bins: int, repeats: Array | None) -> "Moments":
        """With an axis for the bins. Each is a top with n = 0, and has no fourth powers."""
        labels = math.prod(values.shape[1:])
        cells = places.reshape(len(places), labels).astype(np.int64) * labels + np.arange(labels)
        squares = np.square(values) * _along_rows(repeats, values)
        second = np.zeros((3, bins, *values.shape[1:]))
        second[2].flat = np.bincount(cells.ravel(), squares.ravel(), bins * labels)
        return cls(second[0], second[0], second, np.zeros(0))

    @classmethod
    def _of_plain(cls, values: Array) -> "Moments":
        mean = values.mean(axis=0)
        gaps, rows = values - mean, np.full(mean.shape, float(len(values)))
        squares = gaps * gaps
        higher = [np.einsum("r...,r...->...", squares, other) for other in (gaps, squares)]
        sums = np.array([rows, gaps.sum(axis=0), squares.sum(axis=0), *higher])
        return cls(mean, rows, sums[:3], sums)

    def join(self, other: "Moments") -> "Moments":
        total = self.total + other.total
        with np.errstate(all="ignore"):
            mean = self.mean + (other.mean - self.mean) * Ratio(other.total, total).value(0.0)
            sums = [
                _shifted(self[order], self.mean - mean) + _shifted(other[order], other.mean - mean)
                for order in (2, 3)
            ]
        return Moments(mean, total, *sums)

    def powers(self, value: Array) -> tuple[Array, Array]:
        """The sums of the squares and of the fourth powers of the rows' influences.

        `value` is the metric. `mean` misses the tops of the batches that had no n at all.
        """
        second, fourth = (_shifted(sums, self.mean - value)[-1] for sums in self[2:])
        return second / self.total**2, fourth / self.total**4


def _along_rows(repeats: Array | None, values: Array) -> Array:
    repeats = np.ones(len(values)) if repeats is None else repeats.astype(np.float64)
    return repeats.reshape(-1, *[1] * (values.ndim - 1))


def _shifted(sums: Array, by: Array) -> Array:
    """The same sums, with d + n * by in place of d."""
    return np.array(
        [
            sum(math.comb(j, i) * sums[i] * by ** (j - i) for i in range(j + 1))
            for j in range(len(sums))
        ]
    )


@dataclass(frozen=True)
class AreaVariance(Reducer):
    """The variance of an area or, with `gives_bias`, by how much a sample overstates it.

    The influences are those of `_kernels/intervals/slopes.pyx`, which needs the whole curve. Here a
    stretch gives them up to a constant, which only the later stretches can supply.
    """

    area: int
    max_fpr_of_area: float = 1.0
    gives_bias: bool = False

    def of_stretch(self, stretch: Curves) -> list[Any]:
        """For each block of points: the totals of the curve, and then what `_of_*` gives."""
        find = self._of_roc if self.area == ROC_AUC else self._of_pr
        totals, step = (stretch.positives, stretch.negatives), CACHED_ITEMS // 16
        blocks = (slice(start, start + step + 1) for start in range(0, stretch.size, step))
        with np.errstate(all="ignore"):
            return [(*totals, *find(stretch.tp[b], stretch.fp[b], *totals)) for b in blocks]

    def _of_roc(self, tp: Array, fp: Array, positives: float, negatives: float) -> list[float]:
        """A positive earns the FPR range after it. A negative spares the positives before it."""
        limit, gained, lost = self.max_fpr_of_area * negatives, np.diff(tp), np.diff(fp)
        inside = np.where(fp[1:] <= limit, 1, Ratio(limit - fp[:-1], lost).value(0.0).clip(0, 1))
        earned = inside * (np.maximum(limit - fp[:-1], 0) - inside * lost / 2)
        spared = tp[:-1] + inside * gained * (1 - inside / 2)
        weights = np.where(fp[:-1] <= limit, lost, 0)
        for across in np.flatnonzero((fp[:-1] <= limit) & (fp[1:] > limit)):
            # All the later negatives spare the positives that are found within the limit.
            spared = np.append(spared, tp[across] + inside[across] * gained[across])
            weights = np.append(weights, negatives - fp[across + 1])
        return [*_scatter(earned / negatives, gained), *_scatter(spared / positives, weights)]

    def _of_pr(self, tp: Array, fp: Array, positives: float, negatives: float) -> list[float]:
        """A row changes the precision at its own point and at all the later ones."""
        after, gained = 1 if self.area == AVERAGE_PRECISION else 0.5, np.diff(tp)
        per_row, without_one = (
            Ratio(np.ones_like(tp), tp + n).value(0.0) for n in (fp, fp - (fp > 0))
        )
        precision = np.where(tp + fp > 0, tp * per_row, 1)

        def of_steps(of_points: Array) -> Array:
            return np.asarray(gained * (after * of_points[1:] + (1 - after) * of_points[:-1]))

        def from_here_on(of_points: Array) -> tuple[Array, float]:
            sums = of_steps(of_points)[::-1].cumsum()[::-1]
            return sums - gained * (1 - after) * of_points[:-1], sums[0]

        wrong = per_row * (1 - precision)
        (raised, rise), (lowered, fall) = map(from_here_on, (wrong, tp * per_row * without_one))
        heights = after * precision[1:] + (1 - after) * precision[:-1]
        bias = (after * gained * wrong[1:] - of_steps(wrong * tp) / positives).sum() / positives
        scatters = *_scatter(heights + raised, gained), *_scatter(lowered, np.diff(fp))
        return [*scatters, rise, fall, of_steps(precision).sum() / positives, bias]

    def combine(self, parts: Sequence[list[Any]]) -> float:
        table = np.array([block for part in parts for block in part]).T
        if not table.size:
            return math.nan
        totals, scatters = table[:2, 0], table[2:8].reshape(2, 3, -1)
        with np.errstate(all="ignore"):
            if self.area == ROC_AUC:
                bias, units = 0.0, totals
                shifts = (
                    -(scatters[:, 0] * scatters[:, 1]).sum(axis=1, keepdims=True) / totals[:, None]
                )
            else:
                bias, units = table[11].sum(), totals[[0, 0]]
                shifts = table[8:10, ::-1].cumsum(axis=1)[:, ::-1] - table[8:10]
                shifts[0] -= table[10].sum()
            weights, means, squares = scatters.transpose(1, 0, 2)
            sums = (squares + weights * (means + shifts) ** 2).sum(axis=1) / units**2
        return float(bias if self.gives_bias else sums @ bessel(totals) ** 2)

    def of_several(self, curves: Curves) -> Array:
        tp, fp, sizes = curves.with_origins()
        pairs = zip(*(np.split(counts, sizes.cumsum()[:-1]) for counts in (tp, fp)), strict=True)
        each = (Curves(curves.thresholds[:0], tp, fp, curves.weighted) for tp, fp in pairs)
        return np.array([self.combine([self.of_stretch(curve)]) for curve in each])


def _scatter(values: Array, weights: Array) -> tuple[float, float, float]:
    """The total weight, the mean, and the sum of the squares about it."""
    mean = float(Ratio((values * weights).sum(), weights.sum()).value(0.0))
    return weights.sum(), mean, (weights * (values - mean) ** 2).sum()


def bessel(units: Array) -> Array:
    """What a slope is multiplied by, since it is measured from the mean of only so many units."""
    enough = np.maximum(units, 1.5)
    return np.asarray(np.sqrt(enough / (enough - 1)))
