"""How many units stand behind a metric, which says how far its variance can be trusted."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.formulas import OfCurve, OfEachLabel, OfSums
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Scope
from scoresweep._intervals.averages import shares_of_sweeps
from scoresweep._intervals.limits import welch_freedom
from scoresweep._intervals.model import Model
from scoresweep._intervals.slopes import in_denominator
from scoresweep._summaries.counts import Ratio
from scoresweep._types import Array

ENOUGH = 1.5  # units: 2, or a number of unequal ones that rounds to it


class Evidence(NamedTuple):
    """Each array runs over the parts."""

    needs: dict[str, Array]  # the numbers of the units that there must be enough of, by their name
    units: Array  # that the metric is a kind of mean over
    freedom: Array  # the variance's degrees of freedom, if the influences are normal
    trials: Array  # see `Spread`

    @property
    def is_enough(self) -> Array:
        return np.asarray(np.min(list(self.needs.values()), axis=0) >= ENOUGH)

    def lack(self, part: int) -> str | None:
        for name, counts in self.needs.items():
            if (count := counts[part]) < ENOUGH:
                unequal = "" if count in (0, 1) else " in effect, since one has most of the weight"
                return f"{too_few(name, round(count, 2))}{unequal}"
        return None


def too_few(name: str, count: float) -> str:
    return f"a variance needs at least 2 {name}, but the data has {count:g}"


def evidence_of(metric: Record, models: Sequence[Model]) -> Evidence:
    """For several models, the least that any of them has."""
    each = [_of_model(metric, model) for model in models]

    def least(arrays: Sequence[Array]) -> Array:
        return functools.reduce(np.minimum, arrays)

    needs, *others = zip(*each, strict=True)
    return Evidence(
        {name: least([counts[name] for counts in needs]) for name in needs[0]}, *map(least, others)
    )


def _of_model(metric: Record, model: Model) -> Evidence:
    if (scope := model.scope_of(metric)) is not None:
        return _of_sweeps(metric, scope, model)
    if metric in model.plan.of_counts:
        return _of_counts(metric, model)
    units, found = model.units, evidence_of_rows(model.units.count, model.units.called("rows"))
    if isinstance(metric.formula, OfSums) and metric.formula.term_bounds and units.clusters:
        rows = units.total(units.weigh(np.ones(units.rows))) / units.mean_weight(None)
        return found._replace(trials=rows)  # its rare rows come one at a time
    return found


def evidence_of_rows(count: Array, name: str = "rows") -> Evidence:
    return Evidence({name: count}, count, count - 1, count)


def evidence_of_classes(shares: Array, classes: Array, count: Array) -> Evidence:
    """For a mean of curves with these `shares`, and the `classes` of `Model.class_units`."""
    trials = 1 / Ratio(shares**2, classes.min(axis=0)).value(0.0).sum(axis=-1)
    negatives, positives = (classes * (shares > 0)).max(axis=-1)
    # The units' spread is measured about the means of two classes.
    freedom = np.minimum(welch_freedom(shares, classes), count - 2)
    return Evidence({"positives": positives, "negatives": negatives}, count, freedom, trials)


def _of_sweeps(metric: Record, scope: Scope, model: Model) -> Evidence:
    units, classes = model.units, model.class_units(scope)
    shares = shares_of_sweeps(metric, scope, model).of_value
    is_counted = units.are_alike and scope is Scope.POSITIVE
    count = classes.sum(axis=(0, 2)) if is_counted else units.count
    needs, _, freedom, trials = evidence_of_classes(shares, classes, count)
    if units.clusters is not None:
        needs = {"rows": count} | needs
    named = {units.called(name): counts for name, counts in needs.items()}
    assert isinstance(metric.formula, OfCurve)
    trials = np.minimum(trials, np.maximum(count * metric.formula.share, 1))
    return Evidence(named, count, freedom, trials)


def _of_counts(metric: Record, model: Model) -> Evidence:
    units, (labels, counts, positive, _) = model.units, model.table
    needs = {units.called("rows"): units.count}
    if not isinstance(metric.formula, OfEachLabel) or metric.averaging or metric.function:
        # One error in the rarest class is the least that may have been missed.
        rarest = np.where(counts.support > 0, counts.support, np.inf).min(axis=-1)
        share = Ratio(rarest * (counts.support > 0).sum(axis=-1), counts.support.sum(axis=-1))
        trials = units.count * np.nan_to_num(share.value(), nan=1.0)
        return Evidence(needs, units.count, units.count - 1, np.maximum(trials, 1))
    inside = in_denominator(metric.formula, counts) & (np.arange(len(labels)) == positive)
    if units.are_alike:
        count = (inside * counts).sum(axis=(0, 2))
    else:
        marks = model.predictions.sum_by_row(inside.astype(np.float64), units.groups)(slice(None))
        count = units.count_among(marks)
    needs[units.called("rows in its denominator")] = count
    return Evidence(needs, count, count - 1, count)
