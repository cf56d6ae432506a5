"""A row's *slope* is how fast a metric changes with that row's weight.

For counts and sums it follows from the record's formula, which is differentiated numerically.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.averaging import averaged_labels
from scoresweep._catalogue.formulas import OfEachLabel, OfSums, OfTable
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.ratios import OfTotals
from scoresweep._data.numbers import rows_in_cache
from scoresweep._intervals.averages import Shares, shares_of
from scoresweep._intervals.limits import bessel
from scoresweep._intervals.model import Model
from scoresweep._intervals.predictions import FN, TP
from scoresweep._intervals.units import OfRows, Powers
from scoresweep._summaries.counts import Counts, Ratio
from scoresweep._summaries.sums import spread_terms
from scoresweep._types import Array

STEP = 2.0**-15  # of a summary: the errors of rounding and of the step are both about 1e-9 at most


class Slopes(NamedTuple):
    """They include Bessel's correction."""

    # For a model that is `alone`, the summaries may give the powers with no pass over the rows.
    found: OfRows | Powers
    bias: Array | float = 0.0  # how much a sample of this size overstates the metric


def differentiate(formula: Callable[..., Array], at: Sequence[Array]) -> tuple[Array, Array]:
    """The first and the second derivative by each argument, element by element.

    Both are 0 where the formula is undefined, and where the argument is 0, since then no row adds
    to it.
    """
    middle, slopes, bends = formula(*at), [], []
    for place, argument in enumerate(at):
        step = argument * STEP
        above, below = (
            formula(*at[:place], argument + by, *at[place + 1 :]) for by in (step, -step)
        )
        slopes.append((above - below) / (2 * step))
        bends.append((above + below - 2 * middle) / step / step)
    return _defined(np.array(slopes)), _defined(np.array(bends))


def _defined(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0.0)


def of_sums(formula: OfSums, model: Model, units_behind: Array) -> Slopes:
    units, terms = model.units, model.problem.terms(formula)
    sums = model.sums(formula).reshape(-1, units.parts) * units.scale
    slopes = differentiate(formula.finish, list(sums))[0] * bessel(units_behind)

    def of_block(rows: slice) -> Array:
        (each, times), found = terms.block(rows), np.zeros(rows.stop - rows.start)
        with np.errstate(invalid="ignore"):  # a row that weighs nothing may be undefined
            for term, slope in zip(
                [*spread_terms(each), 1 if times is None else times], slopes, strict=True
            ):
                if slope.any():
                    found += term * units.of_rows(slope, rows)
        return found

    def of_rows(rows: slice) -> Array:
        step = rows_in_cache(math.prod(terms.shape[1:]))
        starts = range(rows.start, rows.stop, step)
        return np.concatenate([of_block(slice(at, min(at + step, rows.stop))) for at in starts])

    return Slopes(of_rows)


def of_counts(metric: Record, model: Model, units_behind: Array, alone: bool) -> Slopes:
    if isinstance(metric.formula, OfEachLabel):
        table, bias = _of_each_label(metric, metric.formula, model)
    else:
        table, bias = differentiate(by_one_label(metric, model), model.table.counts)[0], 0.0
    table = table * bessel(units_behind)[:, None]
    has_four_cells = len(model.table.labels) == 2 and not model.plan.inputs.multilabel
    if alone and model.units.are_alike and has_four_cells:
        # What is a TP of one label is a TN of the other, and so on.
        squares, cells = (
            (table[..., 1] + table[::-1, :, 0]) ** 2,
            np.array(model.table.counts)[..., 1],
        )
        powers = Powers((cells * squares).sum(axis=0), (cells * squares**2).sum(axis=0))
        return Slopes(powers, bias)
    return Slopes(model.predictions.sum_by_row(table, model.units.groups), bias)


def _of_each_label(
    metric: Record, formula: OfEachLabel, model: Model
) -> tuple[Array, Array | float]:
    def value(*counts: Array) -> Array:
        return formula.ratio(Counts(*counts)).value()

    labels, counts, positive, covered = model.table
    if metric.averaging is None:
        return differentiate(value, counts)[0] * (np.arange(len(labels)) == positive), 0.0
    if metric.averaging == "micro":
        pooled = counts.map(lambda count: count * covered).pooled()
        return differentiate(value, pooled)[0] * covered, 0.0
    support = counts.support if metric.averaging == "weighted" else None
    among = averaged_labels(counts, covered, model.plan.zero_division)
    shares = _shares(metric, formula, model)
    slopes, bends = differentiate(value, counts)
    # Each label has few rows. Their noise averages out over the labels, but their bias does not.
    squares, inside = model.squared_table, in_denominator(formula, counts)
    rows = Ratio((inside * counts).sum(axis=0) ** 2, (inside * squares).sum(axis=0)).value(0.0)
    table = slopes * shares.of_value * bessel(rows)
    table[[TP, FN]] += shares.of_support
    bias = ((bends * squares).sum(axis=0) * shares.of_value).sum(axis=-1) / 2
    return table, bias + (slopes[[TP, FN]] * squares[[TP, FN]] * _per_support(support, among)).sum(
        axis=(0, 2)
    )


def _per_support(support: Array | None, among: Array) -> Array | float:
    """A positive changes both its label's value and that label's weight in the mean."""
    if support is None:
        return 0.0
    total = (support * among).sum(axis=-1, keepdims=True)
    return among * Ratio(np.ones_like(total), total).value(0.0)


def in_denominator(formula: OfEachLabel, counts: Counts) -> Array:
    """Marks of the counts that the ratio's denominator holds."""
    slopes, _ = differentiate(lambda *moved: formula.ratio(Counts(*moved)).denominator, counts)
    return np.asarray(slopes != 0)


def by_one_label(metric: Record, model: Model) -> Callable[..., Array]:
    """From counts of parts by labels, to the metric if each label alone had those.

    For an average, only the change in the metric is right.
    """
    formula, counts = metric.formula, model.table.counts
    if isinstance(formula, OfEachLabel):
        shares = _shares(metric, formula, model).of_value
        return lambda *moved: shares * formula.ratio(Counts(*moved)).value()
    assert isinstance(formula, OfTable) and isinstance(formula.ratio, OfTotals)
    terms_of, finish = formula.ratio.terms, formula.ratio.finish
    terms = np.array(terms_of(counts), np.float64)
    totals = terms.sum(axis=-1, keepdims=True)
    return lambda *moved: finish(*(totals + (np.array(terms_of(Counts(*moved))) - terms))).value()


def _shares(metric: Record, formula: OfEachLabel, model: Model) -> Shares:
    _, counts, _, covered = model.table
    among = averaged_labels(counts, covered, model.plan.zero_division)
    support = counts.support if metric.averaging == "weighted" else None
    return shares_of(formula.ratio(counts).value(), support, among, model.plan.zero_division)
