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
        sizes, shares = sizes[sizes > 0], shares[sizes > 0]
        ends, rises = sizes.cumsum(), np.empty(len(tp), bool)
        starts = ends - sizes
        rises[1:], rises[starts] = tp[1:] > tp[:-1], tp[starts] > 0
        steps = np.flatnonzero(rises & (shares > 0).repeat(sizes))
        counts = np.diff(steps.searchsorted(ends), prepend=0)
        positives, negatives = tp[ends - 1].repeat(counts), fp[ends - 1].repeat(counts)
        hits, alarms, hits_before, alarms_before = (
            tp[steps],
            fp[steps],
            tp[steps - 1],
            fp[steps - 1],
        )
        firsts = steps.searchsorted(starts[rises[starts] & (shares > 0)])
        hits_before[firsts] = alarms_before[firsts] = 0
        with np.errstate(invalid="ignore"):  # a PR curve needs no negatives
            rates = alarms_before / negatives, alarms / negatives
        gains, precision = (hits - hits_before) / positives, hits / (hits + alarms)
        return cls(
            shares.repeat(counts), gains, hits / positives, precision, *rates, hits == positives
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
    is_kept = gains.reshape(-1) > 0
    is_kept[::2] = True
    kept = np.flatnonzero(is_kept)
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
