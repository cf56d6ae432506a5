"""A pointwise confidence band around a ROC curve, with the interval of its area."""

from typing import NamedTuple

import numpy as np

from scoresweep._intervals.limits import (
    Spread,
    limits,
    welch_freedom,
    whole_freedom,
    wilson_limits,
)
from scoresweep._intervals.student import normal_quantile
from scoresweep._messages import Message
from scoresweep._summaries.curves import ROC_AUC, Curves
from scoresweep._summaries.variances import AreaVariance
from scoresweep._types import Array
from scoresweep.exceptions import InputError

GRID_POINTS = 500


class RocBand(NamedTuple):
    fpr: Array  # rising from 0 to 1, and closer together near 0
    low: Array  # the limits of the true positive rate at each
    high: Array
    auc_low: float  # as `confidence_interval` gives them
    auc_high: float


def roc_band(curve: Curves, level: float) -> RocBand:
    """At each false positive rate, the interval holds the true curve with a chance of `level`.

    The curve is uncertain in both rates. Each gets Wilson's interval, the curve itself carries the
    horizontal one into a vertical one, and the two add in squares (Zou and Donner, 2008).
    """
    if curve.weighted:
        raise InputError(
            Message(
                "band needs a sweep without {sample_weight}, since a weighted one does not keep "
                "how many rows it has. For the area's interval, use confidence_interval"
            )
        )
    positives, negatives = curve.positives, curve.negatives
    if min(positives, negatives) < 2:
        raise ValueError(
            f"band needs at least 2 positives and 2 negatives, but the sweep has {positives:g} "
            f"and {negatives:g}"
        )

    def tpr_at(fpr: Array) -> Array:
        """At the top of a vertical step."""
        at = fpr * negatives
        after = np.minimum(curve.fp.searchsorted(at, "right"), curve.size)
        run = curve.fp[after] - curve.fp[after - 1]
        short = np.divide(curve.fp[after] - at, run, out=np.zeros(len(at)), where=run > 0)
        rise = curve.tp[after] - curve.tp[after - 1]
        return np.asarray((curve.tp[after] - short * rise) / positives)

    z, even = normal_quantile(level), np.linspace(0, 1, GRID_POINTS + 1)
    fpr = np.union1d(even, np.geomspace(1 / negatives, 1, GRID_POINTS))
    tpr = tpr_at(fpr)
    vertical = np.array(wilson_limits(tpr, np.array(positives), z))
    carried = np.array(list(map(tpr_at, wilson_limits(fpr, np.array(negatives), z))))
    below, above = np.hypot(vertical - tpr, carried - tpr)
    low, high = np.maximum(tpr - below, 0), np.minimum(tpr + above, 1)
    low[0], low[-1] = 0, 1  # every curve joins these corners
    return RocBand(fpr, low, high, *_area_limits(curve, level))


def _area_limits(curve: Curves, level: float) -> tuple[float, float]:
    classes, variance = np.array([curve.negatives, curve.positives]), AreaVariance(ROC_AUC)
    auc = np.array([curve.areas(1 << ROC_AUC).values[ROC_AUC]])
    stderr = np.where(
        (auc == 0) | (auc == 1), 0, variance.combine([variance.of_stretch(curve)]) ** 0.5
    )
    freedom = whole_freedom(welch_freedom(np.ones(1), classes.reshape(2, 1, 1)))
    with np.errstate(all="ignore"):
        low, high = limits(auc, Spread(stderr, freedom, 0.0, classes.min()), (0, 1), level)
    return low.item(), high.item()
