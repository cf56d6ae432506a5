"""Limits for what a sample may not have shown at all, and so no slope or resample shows.

Each function widens an interval near a boundary, and leaves it as it is elsewhere.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from scoresweep._catalogue import values
from scoresweep._catalogue.averaging import stand_in
from scoresweep._catalogue.formulas import OfCurve, OfEachLabel, Tail
from scoresweep._catalogue.metric import Record
from scoresweep._intervals.averages import shares_of, shares_of_sweeps
from scoresweep._intervals.estimate import Estimate
from scoresweep._intervals.limits import CHANCE_BIASES, OPTIMUM_BIASES, count_limits, holding
from scoresweep._intervals.model import Model, Study
from scoresweep._intervals.predictions import FN, FP, TN, TP
from scoresweep._intervals.resampled import Drawn
from scoresweep._intervals.slopes import by_one_label
from scoresweep._intervals.student import normal_quantile
from scoresweep._summaries.counts import Counts, Ratio, binary_counts
from scoresweep._summaries.search import WEIGHT_ROUNDING, Goal
from scoresweep._types import Array


def with_rare_cells(found: Estimate, metric: Record, model: Model, level: float) -> Estimate:
    """Take in the metric of each table in which one count has grown to its own upper limit.

    That lies inside the interval unless the count is small. An empty cell has no variance at all.
    """
    if metric.averaging in ("macro", "weighted") and not metric.function:
        found = _with_undefined_labels(found, metric, model)
    fall, rise = _changes_by_cell(metric, model, level, False)
    return _taking_in(found, metric, found.value - fall, found.value + rise)


def unseen_difference(study: Study, metric: Record, level: float) -> tuple[Array, Array]:
    """By how much the sample may overstate a difference, and understate it, for what it lacks."""
    if metric not in study.plan.of_counts:
        is_open = metric.search and not metric.function and _has_unsteady_value(metric.search.goal)
        reach = np.full(1, math.inf) if is_open else _reach_of_tail(metric, study.models[0], level)
        return reach, reach
    (fall, rise), (other_fall, other_rise) = (
        _changes_by_cell(metric, model, level, True) for model in study.models
    )
    return np.maximum(fall, other_rise), np.maximum(rise, other_fall)


def _changes_by_cell(
    metric: Record, model: Model, level: float, only_empty: bool
) -> tuple[Array, Array]:
    """The most that the metric falls, and rises, when one count grows to its upper limit."""
    counts, sides = np.array(model.table.counts), [[TP, FN], [FP, TN]]
    of_truth = counts[sides].sum(axis=1)
    weights = Ratio(model.squared_table[sides].sum(axis=1), of_truth).value(0.0)
    raised = count_limits(counts, weights[[0, 1, 0, 1]], normal_quantile(level))[1]
    raised = np.where(only_empty & (counts > 0), counts, raised)
    tables = [[*counts[:kind], raised[kind], *counts[kind + 1 :]] for kind in range(4)]
    if counts.shape[-1] == 2 and not model.plan.inputs.multilabel:
        total = counts[..., 1].sum(axis=0) / model.units.scale  # a user's metric may depend on it
        cells = np.array([*tables, counts])[..., 1]
        cells *= total / cells.sum(axis=1, keepdims=True)
        moved = (model.table._replace(counts=binary_counts(*table)) for table in cells)
        found = np.array([values.of_counts(metric, t, model.plan.zero_division)[0] for t in moved])
        changes = found[:-1] - found[-1]
    elif metric.averaging == "micro" or metric.function:
        changes = np.zeros((1, model.units.parts))
    else:
        formula = by_one_label(metric, model)
        changes = np.where(of_truth[0] > 0, [formula(*t) for t in tables] - formula(*counts), 0)
        changes = changes.mT.reshape(-1, model.units.parts)
    return np.fmax.reduce(-changes, initial=0), np.fmax.reduce(changes, initial=0)


def _with_undefined_labels(found: Estimate, metric: Record, model: Model) -> Estimate:
    """A label that occurs, but whose ratio is 0 / 0 here, may have any value in the population."""
    formula, (_, counts, _, covered) = metric.formula, model.table
    assert isinstance(formula, OfEachLabel)
    support, among = (
        counts.support if metric.averaging == "weighted" else None,
        covered & counts.occurs,
    )
    shares = shares_of(np.zeros(among.shape), support, among, 0).of_value
    unknown = (shares * np.isnan(formula.ratio(counts).value())).sum(axis=-1)
    given = stand_in(model.plan.zero_division)
    filler = found.value if math.isnan(given) else np.array(given)
    return _taking_in(
        found, metric, found.low - unknown * filler, found.high + unknown * (1 - filler)
    )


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
    further = (CHANCE_BIASES - OPTIMUM_BIASES) * np.abs(bias)
    is_near = (found.low - further <= chance) & (chance <= found.high + further)
    reached = np.where(is_near, chance, np.nan)
    return _taking_in(found, metric, reached, reached)


def hangs_on_few_rows(metric: Record) -> bool:
    """Whether a few rows at an end of the curve can decide this search, as they can a precision."""
    return bool(metric.search and not metric.function and _unsteady_ends(metric.search.goal).any())


def _unsteady_ends(goal: Goal) -> Array:
    """Whether it matters if a positive or a negative lies at the top, and at the bottom."""
    few = np.array([[1e-9, 1e-15], [1e-15, 1e-9]])
    tp, fp = np.stack([few, 1 - few], axis=1)
    first, second = goal.values(tp, fp, 1.0, 1.0, 0).T
    return np.asarray(~np.isclose(first, second, atol=1e-3, equal_nan=True))


def _has_unsteady_value(goal: Goal) -> bool:
    """Whether the objective itself is unsteady, at an end that the limits allow."""
    allowed = goal._replace(objective=lambda counts: 0 * counts.tp)
    return bool((_unsteady_ends(goal) & ~_unsteady_ends(allowed)).any())


def surely_reached(
    metric: Record, model: Model, sample: Drawn, weights: Array, level: float
) -> Array:
    """Each column's metric, if what is unsteady takes each count at its worse limit.

    `weights` are those of a negative and of a positive.
    """
    formula, search, scope = metric.formula, metric.search, model.scope_of(metric)
    assert isinstance(formula, OfCurve) and search and scope
    goal, z = search.goal, normal_quantile(level)

    def at_worst(function: Callable[[Counts], Any]) -> Callable[[Counts], Any]:
        def of_counts(counts: Counts) -> Any:
            tp, fp, fn, tn = (count_limits(counts[k], weights[1 - k % 2], z) for k in range(4))
            return function(Counts(tp[0], fp[1], fn[1], tn[0]))

        return of_counts

    if _has_unsteady_value(goal):
        goal = goal._replace(objective=at_worst(goal.objective))
    else:
        goal = goal._replace(limits=tuple(x._replace(ratio=at_worst(x.ratio)) for x in goal.limits))
    search = replace(search, goal=goal)
    statistics = model.plan.statistics[scope]._replace(areas=(), folds=(search,), wanted=0)
    return np.ravel(formula._replace(statistics=(search,)).value(sample.sweep(scope, statistics)))


def with_sure_value(found: Estimate, metric: Record, model: Model, sure: Array) -> Estimate:
    """Take in `surely_reached`, as parts by columns. Where it is NaN, that end is open.

    An unsteady value may be best beyond the sample's last row, so its other end is open too.
    """
    scope, search = model.scope_of(metric), metric.search
    assert scope and search
    if search.gives_threshold:
        worst = best = math.inf if _unsteady_ends(search.goal)[0] else -math.inf
    else:
        worst, best = metric.bounds[:: 1 if metric.higher_is_better else -1]
    shares = shares_of_sweeps(metric, scope, model).of_value
    end = np.where(shares > 0, shares * np.where(np.isnan(sure), worst, sure), 0).sum(axis=-1)
    other = best if _has_unsteady_value(search.goal) else math.nan
    return _taking_in(found, metric, np.fmin(end, other), np.fmax(end, other))


def with_outer_thresholds(found: Estimate, metric: Record, model: Model, level: float) -> Estimate:
    """Leave an end open if so few rows lie beyond it that none need be of the class that counts."""
    scope, units = model.scope_of(metric), model.units
    assert scope
    meaning = model.statistics_of(model.plan.statistics[scope]).meaning
    (rows,), (negatives, positives) = model.columns(scope), model.class_units(scope)[..., 0]
    scores, known = (
        meaning.values(rows.scores.exact()).reshape(units.rows, -1),
        np.add(*model.times(rows), dtype=np.int64),
    )

    def is_open(is_beyond: np.ufunc, end: Array, count: Array) -> Array:
        beyond = is_beyond(scores, units.of_rows(end, slice(None))[:, None]).sum(axis=1)
        share = units.total(units.weigh(beyond)) / units.total(units.weigh(known))
        return np.asarray(share * count <= -math.log((1 - level) / 2))

    low = np.where(is_open(np.less, found.low, positives), -np.inf, np.nan)
    high = np.where(is_open(np.greater, found.high, negatives), np.inf, np.nan)
    return _taking_in(found, metric, low, high)


def with_unseen_tail(found: Estimate, metric: Record, study: Study, level: float) -> Estimate:
    """For a threshold so far out in a class that the sample may hold no row beyond it.

    If the chance of that is more than one end of the interval may miss by, that end is left open,
    as in the exact interval for a quantile. A difference has it from `unseen_difference`.
    """
    reach = _reach_of_tail(metric, study.models[0], level)
    if not (reach[~np.isnan(found.low)] > 0).any():
        return found
    tail = cast(Tail, cast(OfCurve, metric.formula).tail)
    if not study.is_paired:
        is_low = tail.of_positives if metric.higher_is_better is None else metric.higher_is_better
        end = found.low - reach if is_low else found.high + reach
        found = _taking_in(found, metric, end, end)
    name, needed = "positives" if tail.of_positives else "negatives", _rows_needed(tail, level)
    enough = f"at least {needed:,.0f} {name}" if tail.share else f"all the {name} of the population"
    return found._replace(caveat=f"it takes {enough} to tell how far out the threshold lies")


def _reach_of_tail(metric: Record, model: Model, level: float) -> Array:
    """The share that the labels with too few rows have in the metric. A threshold's has no end."""
    scope, formula, units = model.scope_of(metric), metric.formula, model.units
    if scope is None or not isinstance(formula, OfCurve) or (tail := formula.tail) is None:
        return np.zeros(units.parts)
    sides = (model.times(rows)[tail.of_positives] for rows in model.columns(scope))
    sizes = np.column_stack(
        [units.total(units.weigh(side)) / units.mean_weight(side) for side in sides]
    )
    shares = shares_of_sweeps(metric, scope, model).of_value
    unseen = (shares * (sizes < _rows_needed(tail, level))).sum(axis=-1)
    return np.where((unseen > 0) & (metric.higher_is_better is None), np.inf, unseen)


def _rows_needed(tail: Tail, level: float) -> float:
    return np.ceil(np.log((1 - level) / 2) / np.log1p(-tail.share)) if tail.share else math.inf


def _taking_in(found: Estimate, metric: Record, low: Array, high: Array) -> Estimate:
    """A NaN widens nothing, and an interval that is NaN stays so."""
    ends = holding(found.value, np.fmin(found.low, low), np.fmax(found.high, high), metric.bounds)
    low, high = np.where(np.isnan(found.low), np.nan, ends)
    return found._replace(low=low, high=high)
