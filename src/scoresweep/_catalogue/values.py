"""From a summary to one named metric's value: the one place where reports take averages."""

import math
from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.averaging import (
    averaged_labels,
    mean_over_labels,
    mean_with_stand_in,
    stand_in,
)
from scoresweep._catalogue.formulas import OfCurve, OfEachLabel, OfSums, OfTable, Takes
from scoresweep._catalogue.metric import Record
from scoresweep._data.labels import describe
from scoresweep._messages import Message
from scoresweep._summaries.counts import Counts, CoveredCounts, Ratio, positive_label
from scoresweep._summaries.curves import Scale
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._types import Array, ZeroDivision
from scoresweep.exceptions import InputError


class Value(NamedTuple):
    """NaN where it is undefined. `zeroed` marks the labels whose 0 / 0 was counted as 0 unasked."""

    value: Any
    zeroed: Any = False


def ratio_of(metric: Record, table: CoveredCounts) -> Ratio:
    """A metric of counts that has no average."""
    formula, (labels, counts, positive, _) = metric.formula, table
    assert isinstance(formula, (OfEachLabel, OfTable))
    if positive is None and (isinstance(formula, OfEachLabel) or formula.binary):
        advice = f": use {metric.name_with('macro')}" if metric.can_average else ""
        if len(labels) <= 2:
            positive_label(labels, None)
            raise InputError(Message("{} is binary, but task='multiclass'{}", metric.name, advice))
        raise InputError(
            Message(
                "{} is binary, but there are {} classes, {}{}",
                metric.name,
                len(labels),
                describe(labels),
                advice,
            )
        )
    if isinstance(formula, OfTable):
        return formula.ratio(counts)
    # Numbers, where there is one table: NumPy is slow with arrays of no dimensions.
    place = positive if counts.tp.ndim == 1 else (..., positive)
    return formula.ratio(Counts(*(values[place] for values in counts)))


def of_counts(metric: Record, table: CoveredCounts, zero_division: ZeroDivision = "warn") -> Value:
    if metric.averaging is None:
        value, (low, high) = ratio_of(metric, table).value(), metric.bounds
        if isinstance(metric.formula, OfTable):  # its sums may round past a bound
            return Value(value.clip(low, high) if value.ndim else min(max(float(value), low), high))
        return Value(value)
    assert isinstance(metric.formula, OfEachLabel)
    ratio, counts = metric.formula.ratio, table.counts
    if metric.averaging == "micro":
        covered = table.covered & (sum(counts) != 0)
        pooled = ratio(counts.map(lambda values: values * covered).pooled()).value()[..., 0]
        return Value(np.where(covered.any(axis=-1), filled(pooled, zero_division), math.nan))
    covered = averaged_labels(counts, table.covered, zero_division)
    values = ratio(counts).value()
    weights = counts.support if metric.averaging == "weighted" else None
    mean = mean_with_stand_in(values, weights, covered, stand_in(zero_division))
    if zero_division != "warn":
        return Value(mean)
    zeroed = covered & np.isnan(values)
    if weights is not None:
        zeroed &= (weights != 0) | ~(weights * covered).any(axis=-1, keepdims=True)
    return Value(mean, zeroed)


def of_each_sweep(metric: Record, curve_values: CurveValues, zero_division: ZeroDivision) -> Any:
    """The mean over labels. Unless `zero_division` says otherwise, an undefined one spoils it."""
    assert isinstance(metric.formula, OfCurve)
    values = metric.formula.value(curve_values)
    weights = curve_values.positives if metric.averaging == "weighted" else None
    weighs = curve_values.positives + curve_values.negatives > 0  # or it has no known entry
    if zero_division == "warn":
        return mean_over_labels(values, weights, weighs)
    return mean_with_stand_in(values, weights, weighs, stand_in(zero_division))


def filled(values: Array, zero_division: ZeroDivision) -> Array:
    """With the caller's own stand-in for NaN, if there is one."""
    return values if zero_division == "warn" else np.where(np.isnan(values), zero_division, values)


def as_row_sums(metric: Record, zero_division: ZeroDivision, scale: Scale) -> OfSums:
    """The "samples" average, as sums over the rows where it is defined and where it is not."""
    formula = metric.formula
    assert isinstance(formula, (OfEachLabel, OfCurve))

    def terms(rows: Any) -> list[Array]:
        if isinstance(formula, OfCurve):
            values = formula.value(rows(Statistics.of(formula.statistics, scale)))
        else:
            values = formula.ratio(rows).value()
        undefined = np.isnan(values)
        return [np.where(undefined, 0, values), ~undefined, undefined]

    def finish(total: Array, defined: Array, undefined: Array, weight: Array) -> Array:
        if zero_division == "warn" and isinstance(formula, OfCurve):
            return np.where(undefined == 0, Ratio(total, weight).value(), math.nan)
        if math.isnan(value := stand_in(zero_division)):
            return Ratio(total, defined).value()
        return Ratio(total + value * undefined, weight).value()

    return OfSums(terms, finish, Takes.CURVES if isinstance(formula, OfCurve) else Takes.COUNTS)
