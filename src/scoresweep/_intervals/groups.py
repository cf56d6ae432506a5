"""Intervals that need only each group's value: of their mean, and of the gap between two."""

import math
from typing import NamedTuple

import numpy as np

from scoresweep._display import counted
from scoresweep._intervals.estimate import Estimate, t_test
from scoresweep._intervals.limits import Spread, holding, limits
from scoresweep._intervals.student import t_quantile
from scoresweep._types import Array

METHOD = "student"


class GroupMean(NamedTuple):
    estimate: Estimate
    n_groups: int


def mean_of_groups(values: Array, bounds: tuple[float, float], level: float) -> GroupMean:
    """Student's interval. A NaN is a group that is left out."""
    sample = values[~np.isnan(values)]
    if lacking := _lacking(sample, "it is"):
        return lacking
    mean, spread = _mean_and_spread(sample)
    reach = t_quantile(level, spread.freedom) * spread.stderr
    low, high = holding(mean, mean - reach, mean + reach, bounds)
    if _is_lopsided(sample):
        with np.errstate(all="ignore"):
            lower, higher = limits(mean, spread, bounds, level)
        low, high = np.fmin(low, lower), np.fmax(high, higher)
    return GroupMean(Estimate(METHOD, mean, low, high, spread.stderr), len(sample))


def paired_groups(
    first: Array, second: Array, bounds: tuple[float, float], level: float
) -> GroupMean:
    """The paired t test of the first values less the second, where both are defined."""
    both = ~(np.isnan(first) | np.isnan(second))
    with np.errstate(invalid="ignore"):
        sample = first[both] - second[both]
    if lacking := _lacking(sample, "the difference is"):
        return lacking
    mean, spread = _mean_and_spread(sample)
    low, high, test = t_test(mean, spread, bounds, level)
    return GroupMean(Estimate(METHOD, mean, low, high, spread.stderr, test), len(sample))


def _lacking(sample: Array, subject: str) -> GroupMean | None:
    """The mean without limits, if the sample cannot support any."""
    if len(sample) < 2:
        lack = f"{subject} defined in {counted(len(sample), 'group')}, and at least 2 are needed"
    elif infinite := np.count_nonzero(~np.isfinite(sample)):
        lack = f"{subject} not finite in {counted(int(infinite), 'group')}"
    else:
        return None
    with np.errstate(invalid="ignore"):
        mean, none = sample.sum(keepdims=True) / len(sample), np.full(1, np.nan)
    return GroupMean(Estimate(METHOD, mean, none, none, none, lack=lack), len(sample))


def _mean_and_spread(sample: Array) -> tuple[Array, Spread]:
    """Equal values have no spread, however their mean rounds."""
    size = np.array([float(len(sample))])
    stderr = (sample - sample[0]).std(ddof=1, keepdims=True) / math.sqrt(len(sample))
    return sample.mean(keepdims=True), Spread(stderr, size - 1, 0.0, size)


def _is_lopsided(sample: Array) -> bool:
    """Whether the mean is far from normal: Cochran's (1977) rule wants 25 values for each unit of
    squared skewness. Equal values may hide any skewness.
    """
    if not (width := np.ptp(sample)):
        return True
    deviations = (sample - sample.mean()) / width
    squares = deviations * deviations
    return bool(len(sample) * squares.mean() ** 3 < 25 * (squares * deviations).mean() ** 2)


def gap_limits(
    values: Array, low: Array, high: Array, reference: int, independent: bool
) -> tuple[Array, Array]:
    """Of each value less that of the reference, from the limits of the two.

    The margins of independent values add as errors do (Newcombe, 1998; Zou and Donner, 2008). Those
    of others add in full, which is enough whatever their correlation.
    """
    combine = np.hypot if independent else np.add
    below, above, gaps = values - low, high - values, values - values[reference]
    ends = gaps - combine(below, above[reference]), gaps + combine(above, below[reference])
    for end in ends:
        end[reference] = gaps[reference]
    return ends
