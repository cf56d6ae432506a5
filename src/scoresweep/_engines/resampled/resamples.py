"""From a metric's values in the resamples to its interval and its test."""

import math

import numpy as np

from scoresweep._catalogue.names import Choice
from scoresweep._engines.resampled.estimate import (
    NO_TEST,
    Estimate,
    Request,
    Test,
    t_test,
)
from scoresweep._engines.resampled.evidence import Evidence
from scoresweep._engines.resampled.study import Study
from scoresweep._summaries.limits import Spread, holding, limits, whole_freedom, wilson_limits
from scoresweep._summaries.student import normal_quantile, t_quantile
from scoresweep._types import Array

FIGURES = 7


def summarise(drawn: Array, level: float) -> list[float]:
    """How many resamples are defined, their mean and standard deviation, the percentile interval,
    and the shares that lie at or below 0 and at or above it, counting one more on each side.
    """
    defined = np.sort(drawn[~np.isnan(drawn)])
    if (count := len(defined)) < 2:
        return [count, *[math.nan] * (FIGURES - 1)]
    beyond = int((1 - level) / 2 * (count - 1))
    middle = defined[count // 2]
    deviations = defined - middle  # exactly 0 if all are equal
    shares = [(np.count_nonzero(own) + 1) / (count + 1) for own in (defined <= 0, defined >= 0)]
    ends = defined[beyond], defined[-1 - beyond]
    return [count, middle + deviations.mean(), deviations.std(ddof=1), *ends, *shares]


def estimate_from(
    figures: Array, study: Study, choice: Choice, evidence: Evidence, request: Request
) -> Estimate:
    """`figures` holds what `summarise` gave for each part."""
    count, mean, stderr, lowest, highest, below, above = figures
    value, bounds, level = study.value(choice), choice.metric.bounds, request.level
    spread, test = Spread(stderr, whole_freedom(evidence.freedom), 0.0, evidence.trials), NO_TEST
    if study.is_paired:
        # Percentiles follow a skewed shape, and Student's t allows for few units. Take the wider.
        low, high, test = t_test(value, spread, bounds, level)
        low, high = holding(value, np.fmin(low, lowest), np.fmax(high, highest), (-np.inf, np.inf))
        test = Test(test.statistic, *np.fmax(test[1:], [below.item(), above.item()]).tolist())
    elif math.isinf(bounds[0]):
        widen = t_quantile(level, spread.freedom) / normal_quantile(level)
        ends = (value + (end - value) * widen for end in (lowest, highest))
        low, high = holding(
            value, np.fmin(next(ends), lowest), np.fmax(next(ends), highest), bounds
        )
    else:
        low, high = _bounded(value, mean, spread, bounds, level)
    undefined, lack = request.n_resamples - count, None
    if (failed := np.flatnonzero(count < 2)).size:
        lack = f"it is undefined in {undefined[failed[0]]:.0f} of {request.n_resamples} resamples"
    low, high = np.where(count >= 2, [low, high], np.nan)
    left_out = int(undefined[count >= 2].sum())
    return Estimate("bootstrap", value, low, high, stderr, test, left_out, lack)


def _bounded(
    value: Array, mean: Array, spread: Spread, bounds: tuple[float, float], level: float
) -> tuple[Array, Array]:
    (least, most), bias = bounds, mean - value
    if math.isinf(most):
        return limits(value, spread._replace(bias=bias), bounds, level)
    width = most - least
    share, middle = (value - least) / width, (mean - least) / width
    variance, is_flat = (spread.stderr / width) ** 2, spread.stderr <= 1e-13 * np.abs(value)
    trials = np.where(is_flat, spread.trials, middle * (1 - middle) / variance)
    quantile = np.where(is_flat, normal_quantile(level), t_quantile(level, spread.freedom))
    low, high = least + width * np.array(wilson_limits(share, trials, quantile))
    return holding(value, low - np.maximum(2 * bias, 0), high - np.minimum(2 * bias, 0), bounds)
