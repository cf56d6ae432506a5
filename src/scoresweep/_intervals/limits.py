"""From a variance to the limits of a confidence interval. All work element by element.

A *unit* is a row or a cluster that was drawn independently of the others.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from scoresweep._intervals.student import normal_quantile, t_quantile
from scoresweep._kernels.sums.transcendental import exp
from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.variances import bessel as bessel
from scoresweep._types import Array

# How many times the bias of the resamples a limit moves out. See `allowing_for`.
SMOOTH_BIASES, OPTIMUM_BIASES = 2, 3
# Without skill, a maximum's bias is as large as its spread, and the samples that overstate it most
# show the least of it.
CHANCE_BIASES = 6


def welch_freedom(shares: Array, units: Array) -> Array:
    """The degrees of freedom of a sum of means, each with this share and so many units, if all
    their units vary alike (Welch, 1947). The means lie along the first and the last axis.
    """
    variances = shares**2 * Ratio(np.ones_like(units), units).value(0.0)
    noise = (variances**2 / np.maximum(units - 1, 1)).sum(axis=(0, -1))
    return Ratio(variances.sum(axis=(0, -1)) ** 2, noise).value(0.0)


def observed_freedom(squares: Array, fourths: Array, units: Array) -> Array:
    """From the sums of the influences' powers. A variance that a few units dominate has few
    degrees of freedom (Satterthwaite, 1946).
    """
    excess = fourths / squares**2 - 1 / units
    return np.where(excess > 0, 2 / excess, np.inf)


def whole_freedom(freedom: Array) -> Array:
    """Rounded down, as is usual, but not by an error of rounding."""
    return np.floor(np.fmax(freedom, 1) + 1e-6)


def wilson_limits(share: Array, trials: Array, quantile: Any) -> tuple[Array, Array]:
    """The shares from which this one lies `quantile` standard errors away (Wilson, 1927)."""
    pull = quantile * quantile / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = quantile * np.sqrt(share * (1 - share) / trials + pull / (4 * trials)) / (1 + pull)
    return np.where(share <= 0, 0.0, centre - reach), np.where(share >= 1, 1.0, centre + reach)


def count_limits(count: Array, weight: Array, quantile: float) -> tuple[Array, Array]:
    """`wilson_limits` for the count of rare rows, each of which weighs so much."""
    pull = quantile * quantile * weight
    centre, reach = count + pull / 2, np.sqrt(pull * (count + pull / 4))
    return np.maximum(centre - reach, 0), centre + reach


class Spread(NamedTuple):
    """What a method found out about a value's distribution."""

    stderr: Array
    freedom: Array
    bias: Array | float
    trials: Array  # a metric that shows no spread is taken as a share of so many trials


def limits(
    value: Array, spread: Spread, bounds: tuple[float, float], level: float
) -> tuple[Array, Array]:
    """Student's interval, on a scale that has no ends: the logit or the log of a bounded metric."""
    (least, most), reach = bounds, t_quantile(level, spread.freedom) * spread.stderr
    if math.isinf(least):
        low, high = value - reach, value + reach
    elif math.isinf(most):
        above = value - least
        factor = exp(reach / above)
        low, high = least + np.where(above > 0, [above / factor, above * factor], [above, reach])
    else:
        width = most - least
        share = np.maximum((value - least) / width, 0)
        factor = exp(reach / width / (share * (1 - share)))
        shares = share / (share + (1 - share) * factor), share / (share + (1 - share) / factor)
        if_flat = wilson_limits(share, spread.trials, normal_quantile(level))
        low, high = least + width * np.where(reach == 0, if_flat, shares)
    return holding(value, *allowing_for(spread.bias, low, high), bounds)


def allowing_for(
    bias: Array | float, low: Array, high: Array, times: float = SMOOTH_BIASES
) -> tuple[Array, Array]:
    """Move the one limit that the bias threatens.

    For a smooth metric, the second time is a margin. A resample has twice the sample's variance
    about the truth, and the bias of a maximum grows more slowly than the variance: from its square
    root to its 2/3 power. So the resamples show at most 0.41 to 0.59 of that bias.
    """
    return low - np.maximum(times * bias, 0), high - np.minimum(times * bias, 0)


def holding(
    value: Array, low: Array, high: Array, bounds: tuple[float, float]
) -> tuple[Array, Array]:
    """The limits, made to hold the value and to lie within the bounds."""
    return np.minimum(np.maximum(low, bounds[0]), value), np.maximum(
        np.minimum(high, bounds[1]), value
    )
