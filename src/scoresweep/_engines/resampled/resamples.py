"""From a metric's values in the resamples to its interval and its test."""

import math

import numpy as np

from scoresweep._catalogue.names import Choice
from scoresweep._catalogue.records import Metric
from scoresweep._engines.resampled.estimate import (
    NO_TEST,
    Estimate,
    Request,
    Test,
    t_test,
)
from scoresweep._engines.resampled.evidence import Evidence
from scoresweep._engines.resampled.study import Study
from scoresweep._summaries.limits import (
    Spread,
    allowing_for,
    holding,
    limits,
    whole_freedom,
    wilson_limits,
)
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
    spread, test = (
        Spread(stderr, whole_freedom(evidence.freedom), mean - value, evidence.trials),
        NO_TEST,
    )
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
    elif math.isinf(bounds[1]):
        low, high = limits(value, spread, bounds, level)
    else:
        low, high = _score_limits(value, spread, choice.metric, evidence.units, level)
    undefined, lack = request.n_resamples - count, None
    if (failed := np.flatnonzero(count < 2)).size:
        lack = f"it is undefined in {undefined[failed[0]]:.0f} of {request.n_resamples} resamples"
    low, high = np.where(count >= 2, [low, high], np.nan)
    left_out = int(undefined[count >= 2].sum())
    return Estimate("bootstrap", value, low, high, stderr, test, left_out, lack)


def _score_limits(
    value: Array, spread: Spread, metric: Metric, units: Array, level: float
) -> tuple[Array, Array]:
    """Wilson's interval, for as many trials as would vary as much as the resamples do."""
    (least, most), stderr = metric.bounds, spread.stderr
    width, is_flat = most - least, stderr <= 1e-13 * np.abs(value)
    share, mean = (value - least) / width, (value + spread.bias - least) / width
    trials = np.where(is_flat, spread.trials, mean * (1 - mean) / (stderr / width) ** 2)
    # The variance of a share follows from its size, so a small class adds no doubt about it. That
    # of an optimum does not.
    freedom = spread.freedom if metric.is_optimum else whole_freedom(units - 2)
    quantile = np.where(is_flat, normal_quantile(level), t_quantile(level, freedom))
    low, high = least + width * np.array(wilson_limits(share, trials, quantile))
    if metric.is_optimum:
        # It always lies just past a step of the curve, in the resamples too. Give that step back,
        # but no more than the interval's own reach: in an accuracy, a rare class's step is small.
        step = np.minimum(1 / spread.trials, normal_quantile(level) * stderr)
        low, high = (low - step, high) if metric.higher_is_better else (low, high + step)
    return holding(value, *allowing_for(spread.bias, low, high), metric.bounds)
