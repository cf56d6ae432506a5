"""From a metric's values in the resamples to its interval and its test."""

import math
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.metric import Record
from scoresweep._intervals.boundaries import unseen_difference
from scoresweep._intervals.estimate import NO_TEST, Estimate, Request, Test, biased_test
from scoresweep._intervals.evidence import Evidence
from scoresweep._intervals.limits import (
    CHANCE_BIASES,
    OPTIMUM_BIASES,
    SMOOTH_BIASES,
    Spread,
    allowing_for,
    holding,
    limits,
    whole_freedom,
    wilson_limits,
)
from scoresweep._intervals.model import Study
from scoresweep._intervals.student import normal_quantile, t_quantile
from scoresweep._types import Array

LUCKY_STEPS = 3


class Figures(NamedTuple):
    """Of the resamples in which a metric is defined. Each array runs over the parts."""

    defined: Array
    mean: Array
    stderr: Array
    lowest: Array  # the percentile interval
    highest: Array
    below: Array  # the share at or below 0, counting one more
    above: Array


FIGURES = len(Figures._fields)


def summarise(drawn: Array, level: float) -> list[float]:
    """One part's `Figures`."""
    defined = np.sort(drawn[~np.isnan(drawn)])
    if (count := len(defined)) < 2:
        return [count, *[math.nan] * (FIGURES - 1)]
    beyond = int((1 - level) / 2 * (count - 1))
    middle = defined[count // 2]
    deviations = defined - middle  # exactly 0 if all are equal
    shares = [(np.count_nonzero(side) + 1) / (count + 1) for side in (defined <= 0, defined >= 0)]
    ends = defined[beyond], defined[-1 - beyond]
    return [count, middle + deviations.mean(), deviations.std(ddof=1), *ends, *shares]


def estimate_from(
    figures: Figures, study: Study, metric: Record, evidence: Evidence, request: Request
) -> Estimate:
    value, level, test = study.value(metric), request.level, NO_TEST
    freedom = whole_freedom(evidence.freedom)
    spread = Spread(figures.stderr, freedom, figures.mean - value, evidence.trials)
    if study.is_paired:
        bias = np.nan_to_num(CHANCE_BIASES * metric.is_optimum * (figures.mean - value))
        over, under = np.maximum([bias, -bias], 0) + unseen_difference(study, metric, level)
        step = _step(metric, spread, level)
        low, high, test = biased_test(
            value, spread, metric.bounds, level, over + step, under + step
        )
        low, high = _with_percentiles(low, high, figures)
        shares = figures.below.item(), figures.above.item()
        test = Test(test.statistic, *np.fmax(test[1:], shares).tolist())
    else:
        low, high = _limits_of(metric, value, figures, spread, evidence.units, level)
        low, high = holding(value, low, high, metric.bounds)
    undefined, fails, lack = request.n_resamples - figures.defined, figures.defined < 2, None
    if fails.any():
        lack = f"it is undefined in {undefined[fails][0]:.0f} of {request.n_resamples} resamples"
    is_known = figures.defined >= 2
    low, high = np.where(is_known, [low, high], np.nan)
    left_out = int(undefined[is_known].sum())
    return Estimate("bootstrap", value, low, high, figures.stderr, test, left_out, lack)


def _with_percentiles(low: Array, high: Array, figures: Figures) -> tuple[Array, Array]:
    """Percentiles follow a skewed shape, and a formula allows for few units. Take the wider."""
    return np.fmin(low, figures.lowest), np.fmax(high, figures.highest)


def _limits_of(
    metric: Record, value: Array, figures: Figures, spread: Spread, units: Array, level: float
) -> tuple[Array, Array]:
    if math.isinf(metric.bounds[0]):
        widen = t_quantile(level, spread.freedom) / normal_quantile(level)
        low, high = (value + (end - value) * widen for end in (figures.lowest, figures.highest))
        low, high = _with_percentiles(low, high, figures)
        return allowing_for(spread.bias, low, high, OPTIMUM_BIASES * metric.is_optimum)
    if math.isinf(metric.bounds[1]):
        ends = _with_percentiles(*limits(value, spread, metric.bounds, level), figures)
        return allowing_for(
            spread.bias, *ends, (OPTIMUM_BIASES - SMOOTH_BIASES) * metric.is_optimum
        )
    if metric.is_optimum:
        low, high = _score_limits(value, figures.mean, spread, metric.bounds, level)
        steps = LUCKY_STEPS * _step(metric, spread, level)
        low, high = (low - steps, high) if metric.higher_is_better else (low, high + steps)
        return allowing_for(spread.bias, low, high, OPTIMUM_BIASES)
    # The variance of a share follows from its size, so a small class adds no doubt about it.
    spread = spread._replace(freedom=whole_freedom(units - 2))
    if metric.is_roc_point and metric.averaging in (None, "micro"):
        # The mean of the resamples smooths the curve's steps (Zhou and Qin, 2005). In a mean over
        # labels they are smooth already, and what the resamples add is bias.
        return _score_limits(figures.mean, figures.mean, spread, metric.bounds, level)
    low, high = _score_limits(value, figures.mean, spread, metric.bounds, level)
    return _with_percentiles(*allowing_for(spread.bias, low, high), figures)


def _step(metric: Record, spread: Spread, level: float) -> Array:
    """A best point lies just past some steps of the curve, in the resamples too, and they are given
    back. None is more than the interval's reach: in an accuracy, a rare class's step is small.
    """
    is_point = metric.is_optimum and bool(metric.search or metric.statistics.areas)
    return is_point * np.minimum(1 / spread.trials, normal_quantile(level) * spread.stderr)


def _score_limits(
    centre: Array, mean: Array, spread: Spread, bounds: tuple[float, float], level: float
) -> tuple[Array, Array]:
    """Wilson's interval, for as many trials as would vary as much as the resamples do."""
    least, width = bounds[0], bounds[1] - bounds[0]
    share, is_flat = (mean - least) / width, spread.stderr <= 1e-13 * np.abs(centre)
    trials = np.where(is_flat, spread.trials, share * (1 - share) / (spread.stderr / width) ** 2)
    quantile = np.where(is_flat, normal_quantile(level), t_quantile(level, spread.freedom))
    low, high = wilson_limits((centre - least) / width, trials, quantile)
    return least + width * low, least + width * high
