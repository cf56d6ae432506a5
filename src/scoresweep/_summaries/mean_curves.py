"""Weighted means of ROC curves and of PR curves, at every place where any of them turns.

Each is a sum over the steps in which the curves rise, so its area is the mean of their areas.
"""

import math
from typing import NamedTuple

import numpy as np

from scoresweep._summaries.curves import PrCurve, RocCurve
from scoresweep._types import Array

_NARROWEST = 2.0**-1000  # a narrower step is upright, since its slope could overflow


class Rises(NamedTuple):
    """The steps that gain positives, of all the curves in turn. Each curve's last reaches 1."""

    shares: Array  # of the step's curve in the mean
    gains: Array  # in recall
    recall: Array
    precision: Array
    fpr_before: Array
    fpr: Array
    is_last: Array  # of its curve

    @classmethod
    def of(cls, tp: Array, fp: Array, sizes: Array, shares: Array) -> "Rises":
        """From the points of curves, end to end and without their origins."""
        numbers, ends = np.repeat(np.arange(len(sizes)), sizes), sizes.cumsum()
        tp_before, fp_before = np.roll(tp, 1), np.roll(fp, 1)
        starts = (ends - sizes)[sizes > 0]
        tp_before[starts] = fp_before[starts] = 0
        steps = np.flatnonzero((tp > tp_before) & (shares > 0)[numbers])
        numbers, hits, alarms = numbers[steps], tp[steps], fp[steps]
        positives, negatives = tp[ends[numbers] - 1], fp[ends[numbers] - 1]
        with np.errstate(invalid="ignore"):  # a PR curve needs no negatives
            rates = fp_before[steps] / negatives, alarms / negatives
        gains, is_last = (hits - tp_before[steps]) / positives, np.diff(numbers, append=-1) != 0
        return cls(
            shares[numbers], gains, hits / positives, hits / (hits + alarms), *rates, is_last
        )

    def with_stand_in(self, share: float, area: float) -> "Rises":
        """With one more curve, whose area is 0 or 1 of either kind."""
        if not share:
            return self
        step = share, 1, 1, area, 1 - area, 1 - area, True
        return Rises(*map(np.append, self, step))


def mean_roc_curve(rises: Rises) -> RocCurve:
    """The mean TPR at each FPR, with both ends of each upright step."""
    heights, widths = rises.shares * rises.gains, rises.fpr - rises.fpr_before
    is_sloped = widths > _NARROWEST  # as where a positive ties with a negative
    edges = np.concatenate([rises.fpr, rises.fpr_before[is_sloped], [0, 1]])
    fpr, places = np.unique(edges, return_inverse=True)
    stops, starts = places[: len(heights)], places[len(heights) : -2]
    slopes = heights[is_sloped] / widths[is_sloped]
    gains = np.zeros((len(fpr), 2))  # on the way to each FPR, and then upright at it
    gains[1:, 0] = _covering_sums(starts, stops[is_sloped], slopes, len(fpr) - 1) * np.diff(fpr)
    gains[:, 1] = np.bincount(stops, np.where(is_sloped, 0, heights), len(fpr))
    kept = np.flatnonzero((gains > 0) | [True, False])
    tpr = gains.reshape(-1)[kept].cumsum()
    return RocCurve(fpr[kept >> 1], tpr / tpr[-1], np.full(len(kept), math.nan))


def _covering_sums(starts: Array, stops: Array, values: Array, size: int) -> Array:
    """For each of `size` places, the sum of the values whose range holds it.

    Ranges are cut into aligned blocks of 1, 2, 4 and so on. A running sum would subtract each value
    again, and the rounding of one steep slope would then spoil all the places after it.
    """
    levels: list[Array] = []
    while len(starts):
        left, right = starts & 1, stops & 1
        blocks = np.append(starts, stops - 1), np.append(values * left, values * right)
        levels.append(np.bincount(*blocks, (size >> len(levels)) + 1))
        starts, stops = (starts + 1) >> 1, stops >> 1
        starts, stops, values = (column[starts < stops] for column in (starts, stops, values))
    sums = np.zeros(size + 1)
    for blocks_of_level in reversed(levels):
        sums = sums.repeat(2)[: len(blocks_of_level)] + blocks_of_level
    return sums[:size]


def mean_pr_curve(rises: Rises) -> PrCurve:
    """The mean precision at each recall. It holds down to the next lower recall, as a step."""
    following = np.where(rises.is_last, 0, np.roll(rises.precision, -1))
    recall, places = np.unique(rises.recall, return_inverse=True)
    changes = np.bincount(places, rises.shares * (rises.precision - following))
    precision = changes[::-1].cumsum().clip(0, 1)
    return PrCurve(
        np.append(precision, 1), np.append(recall[::-1], 0), np.full(len(recall), math.nan)
    )
