"""From a metric's value for each label or row to one number."""

import math
from typing import cast

import numpy as np

from scoresweep._catalogue.ratios import LabelRatio
from scoresweep._data.weights import check_total
from scoresweep._summaries.counts import Counts, Ratio
from scoresweep._types import Array, Average, ZeroDivision
from scoresweep._warnings import warn_undefined


def mean_over_labels(
    values: Array, weights: Array | None = None, among: Array | None = None
) -> Array:
    """The mean along the last axis, of the labels that `among` marks.

    A NaN spoils the mean, unless it weighs nothing. Weights that add up to zero count as equal.
    """
    if among is None:
        among = np.ones(values.shape, bool)
    plain = Ratio(np.add.reduce(np.where(among, values, 0.0), -1), np.add.reduce(among, -1)).value()
    if weights is None:
        return plain
    weights = np.where(among, weights, np.float64(0))
    weighed = np.where(weights == 0, 0.0, values) * weights
    weighted = Ratio(weighed.sum(axis=-1), weights.sum(axis=-1))
    return np.where(weighted.denominator == 0, plain, weighted.value())


def mean_with_stand_in(
    values: Array, weights: Array | None, among: Array | None, value: float
) -> Array:
    """The mean over labels, with `value` for those that are undefined. NaN leaves them out."""
    undefined = np.isnan(values)
    if math.isnan(value):
        return mean_over_labels(
            values, weights, ~undefined if among is None else among & ~undefined
        )
    return mean_over_labels(np.where(undefined, value, values), weights, among)


def averaged_labels(counts: Counts, covered: Array, zero_division: ZeroDivision) -> Array:
    """Those that a report's mean of ratios takes in.

    One that is neither true nor predicted is left out, unless the caller gave a value for it. One
    with no known entry always is, as are all those of a table that weighs nothing.
    """
    return covered & (sum(counts) != 0 if zero_division in (0, 1) else counts.occurs)


def score(
    formula: LabelRatio,
    counts: Counts,
    average: Average,
    zero_division: ZeroDivision,
    row_weights: Array | None = None,
) -> float | Array:
    """A float for one table and one average, or else an array.

    For the "samples" average, the last axis of `counts` runs over rows.
    """
    if average == "micro":
        counts = counts.pooled()
    ratio = formula.ratio(counts)
    size = ratio.denominator.size
    lacking = size - int(np.count_nonzero(ratio.denominator))
    if lacking and zero_division == "warn":
        _warn_lacking(formula, average, lacking, size)
    values = ratio.value(stand_in(zero_division)) if lacking else ratio[0] / ratio[1]
    if average is None:
        return values
    weights = counts.support if average == "weighted" else row_weights
    if weights is None and not lacking and values.ndim == 1 and size:
        return float(np.add.reduce(values)) / size
    return as_result(mean_with_stand_in(values, weights, None, math.nan))


def share(ratio: Ratio, normalize: bool = True) -> float:
    """A share of the total weight, or the weight itself."""
    if not normalize:
        return as_result(np.asarray(ratio.numerator, np.float64))
    check_total(float(np.abs(ratio.denominator).min()), zero=False)
    return as_result(ratio.numerator / ratio.denominator)


def as_result(values: Array) -> float:
    """A float. For many tables, which only our own code passes, the array stands in for one."""
    return float(values) if np.ndim(values) == 0 else cast(float, values)


def stand_in(zero_division: ZeroDivision) -> float:
    return 0.0 if zero_division == "warn" else float(zero_division)


def _warn_lacking(formula: LabelRatio, average: Average, lacking: int, size: int) -> None:
    unit, parts = ("samples", "labels") if average == "samples" else ("labels", "samples")
    where = "there are" if size == 1 else f"{lacking} of {size} {unit} have"
    warn_undefined(
        f"{formula.title} is ill-defined: {where} no {formula.lacking} {parts}, so 0.0 is used. "
        "Pass zero_division to choose the value and silence this warning."
    )
