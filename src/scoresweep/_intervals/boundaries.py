"""Limits for what a sample may not have shown at all, and so no slope or resample shows.

Each function widens an interval near a boundary, and leaves it as it is elsewhere.
"""

import math
from dataclasses import replace

import numpy as np

from scoresweep._catalogue import ratios, values
from scoresweep._catalogue.formulas import OfCurve
from scoresweep._catalogue.metric import Record
from scoresweep._intervals.averages import shares_of_sweeps
from scoresweep._intervals.estimate import Estimate
from scoresweep._intervals.limits import OPTIMUM_BIASES, count_limits, holding
from scoresweep._intervals.model import Model
from scoresweep._intervals.predictions import FN, FP, TN, TP
from scoresweep._intervals.resampled import Drawn
from scoresweep._intervals.slopes import by_one_label
from scoresweep._intervals.student import normal_quantile
from scoresweep._summaries.counts import Counts, Ratio, binary_counts
from scoresweep._summaries.search import WEIGHT_ROUNDING
from scoresweep._types import Array

# Without skill, the bias of a maximum is as large as its spread, and the samples that overstate it
# most show the least of it. So many times the bias of the resamples rule that case out.
BIASES_OF_CHANCE = 6


def with_rare_cells(found: Estimate, metric: Record, model: Model, level: float) -> Estimate:
    """Take in the metric of each table in which one count has grown to its own upper limit.

    That lies inside the interval unless the count is small. An empty cell has no variance at all.
    """
    counts, squares = np.array(model.table.counts), model.squared_table
    of_truth = [counts[kinds].sum(axis=0) for kinds in ([TP, FN], [FP, TN])]
    weights = [
        Ratio(squares[kinds].sum(axis=0), total).value(0.0)
        for kinds, total in zip(([TP, FN], [FP, TN]), of_truth, strict=True)
    ]
    raised = count_limits(counts, np.array(weights)[[0, 1, 0, 1]], normal_quantile(level))[1]
    tables = [[*counts[:kind], raised[kind], *counts[kind + 1 :]] for kind in range(4)]
    if counts.shape[-1] == 2 and not model.plan.inputs.multilabel:
        total = counts[..., 1].sum(axis=0) / model.units.scale  # a user's metric may depend on it
        cells = np.array(tables)[..., 1]
        cells *= total / cells.sum(axis=1, keepdims=True)
        moved = (model.table._replace(counts=binary_counts(*table)) for table in cells)
        ends = np.array(
            [values.of_counts(metric, t, model.plan.zero_division).value for t in moved]
        )
    elif metric.averaging == "micro" or metric.function:
        return found
    else:
        formula = by_one_label(metric, model)
        changes = np.where(of_truth[0] > 0, [formula(*t) for t in tables] - formula(*counts), 0)
        ends = found.value + changes.mT.reshape(-1, len(found.value))
    return _taking_in(found, metric, np.fmin.reduce(ends), np.fmax.reduce(ends))


def with_chance(found: Estimate, metric: Record, model: Model, bias: Array) -> Estimate:
    """Take in the value of a model without skill, unless this optimum lies well beyond it."""
    scope, chance = model.scope_of(metric), np.zeros(model.units.parts)
    assert scope is not None
    if (search := metric.search) is not None:
        positives, negatives = map(model.by_part, model.curve_values(scope)[1:])
        tp, fp = (np.multiply.outer([0, 0.5, 1], total) for total in (positives, negatives))
        best = np.fmax.reduce(search.goal.values(tp, fp, positives, negatives, WEIGHT_ROUNDING))
        shares = shares_of_sweeps(metric, scope, model).of_value
        chance = np.where(shares > 0, shares * best, 0).sum(axis=-1)
        chance *= 1 if metric.higher_is_better else -1
    further = (BIASES_OF_CHANCE - OPTIMUM_BIASES) * np.abs(bias)
    is_near = (found.low - further <= chance) & (chance <= found.high + further)
    reached = np.where(is_near, chance, np.nan)
    return _taking_in(found, metric, reached, reached)


def has_uneven_limit(metric: Record) -> bool:
    """Whether the limited rate may cross its limit many times along the curve."""
    uneven = ratios.PRECISION.ratio, ratios.NEGATIVE_PREDICTIVE_VALUE.ratio
    return bool(metric.search and any(limit.ratio in uneven for limit in metric.search.goal.limits))


def surely_within_limit(
    metric: Record, model: Model, sample: Drawn, weights: Array, level: float
) -> Array:
    """Each column's metric, among the thresholds that meet its limit beyond doubt.

    `weights` are those of a negative and of a positive.
    """
    formula, search, scope = metric.formula, metric.search, model.scope_of(metric)
    assert isinstance(formula, OfCurve) and search and scope
    (limit,), z = search.goal.limits, normal_quantile(level)

    def at_worst(counts: Counts) -> Ratio:
        tp, fp, fn, tn = (count_limits(counts[kind], weights[1 - kind % 2], z) for kind in range(4))
        return limit.ratio(Counts(tp[0], fp[1], fn[1], tn[0]))

    search = replace(search, goal=search.goal._replace(limits=(limit._replace(ratio=at_worst),)))
    statistics = model.plan.statistics[scope]._replace(areas=(), folds=(search,), wanted=0)
    return np.ravel(formula._replace(statistics=(search,)).value(sample.sweep(scope, statistics)))


def with_sure_limit(found: Estimate, metric: Record, model: Model, sure: Array) -> Estimate:
    """Take in `surely_within_limit`, as parts by columns. Where it is NaN, that end is open."""
    scope, search = model.scope_of(metric), metric.search
    assert scope and search
    is_high = search.goal.limits[0].ratio is ratios.PRECISION.ratio
    worst = metric.bounds[is_high if search.gives_threshold else not metric.higher_is_better]
    shares = shares_of_sweeps(metric, scope, model).of_value
    end = np.where(shares > 0, shares * np.where(np.isnan(sure), worst, sure), 0).sum(axis=-1)
    return _taking_in(found, metric, end, end)


def with_unseen_tail(found: Estimate, metric: Record, model: Model, level: float) -> Estimate:
    """For a threshold so far out in a class that the sample may hold no row beyond it.

    If the chance of that is more than one end of the interval may miss by, that end is left open,
    as in the exact interval for a quantile.
    """
    scope, formula = model.scope_of(metric), metric.formula
    if scope is None or not isinstance(formula, OfCurve) or formula.tail is None:
        return found
    (of_positives, share), units = formula.tail, model.units
    needed = np.ceil(np.log((1 - level) / 2) / np.log1p(-share)) if share else math.inf
    sides = (model.times(rows)[of_positives] for rows in model.columns(scope))
    sizes = np.column_stack(
        [units.total(units.weigh(side)) / units.mean_weight(side) for side in sides]
    )
    # The share that the labels with too few rows have in the metric.
    unseen = (shares_of_sweeps(metric, scope, model).of_value * (sizes < needed)).sum(axis=-1)
    if not (is_open := (unseen > 0) & ~np.isnan(found.low)).any():
        return found
    is_threshold = metric.higher_is_better is None
    reach = np.where(is_open, np.inf, 0) if is_threshold else unseen
    if of_positives if is_threshold else metric.higher_is_better:
        found = _taking_in(found, metric, found.low - reach, found.high)
    else:
        found = _taking_in(found, metric, found.low, found.high + reach)
    name = "positives" if of_positives else "negatives"
    enough = f"at least {needed:,.0f} {name}" if share else f"all the {name} of the population"
    return found._replace(caveat=f"it takes {enough} to tell how far out the threshold lies")


def _taking_in(found: Estimate, metric: Record, low: Array, high: Array) -> Estimate:
    """A NaN widens nothing, and an interval that is NaN stays so."""
    ends = holding(found.value, np.fmin(found.low, low), np.fmax(found.high, high), metric.bounds)
    low, high = np.where(np.isnan(found.low), np.nan, ends)
    return found._replace(low=low, high=high)
