"""The summaries of resamples, from rows that are ordered and added up only once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from scoresweep._catalogue.formulas import OfSums
from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.binary import BinaryRows, holds
from scoresweep._intervals.designs import Design
from scoresweep._intervals.model import Model, rank
from scoresweep._kernels.intervals import resampling
from scoresweep._summaries.counts import CoveredCounts, Ratio
from scoresweep._summaries.curves import AREA_COUNT, KS, NO_THRESHOLDS, ROC_AUC, Curves
from scoresweep._summaries.search import Best, Goal, rounding
from scoresweep._summaries.statistics import CurveValues, Reducer, Statistics, stack_labels
from scoresweep._summaries.sums import Binned, Term
from scoresweep._types import Array

# The first point that is drawn may win, though it has no positive. One of so many points is drawn
# in all but one resample in 500 million.
LEADING_POINTS = 20


class RankedColumn(NamedTuple):
    """One sweep's entries by falling score, as ranked rows that are numbered by their units."""

    entries: Array
    weights: Array | None
    scores: Array | None  # if a fold needs them
    bytes: int  # that one resample holds

    def sweep(self, draws: Array, statistics: Statistics, factors: Array | None) -> CurveValues:
        """`factors` scale the counts of each resample, which leaves its areas as they are."""
        out, folded = (
            np.zeros((AREA_COUNT + 2, len(draws))),
            np.empty((len(statistics.folds), len(draws))),
        )
        if not len(self.entries):  # a label with no known entry
            return statistics.answer(out, folded, out[-2], out[-1])
        if statistics.areas:
            resampling.sweep_resamples(draws, self.entries, self.weights, statistics.wanted, out)
        if statistics.folds:
            corners = all(map(wins_at_corners, statistics.folds))
            tp, fp, places, sizes = resampling.resampled_points(
                draws, self.entries, self.weights, corners
            )
            if factors is not None:
                for counts in tp, fp:
                    counts[1:] *= np.repeat(factors, sizes)
            last = np.where(sizes > 0, sizes.cumsum(), 0)
            out[-2:] = tp[last], fp[last]
            scores = NO_THRESHOLDS if self.scores is None else self.scores[places[1:]]
            weighted = self.weights is not None or factors is not None
            if len(draws) == 1 and sizes[0]:  # a long sweep is folded in blocks
                folded[:, 0] = statistics.join([statistics.parts(Curves(scores, tp, fp, weighted))])
            elif corners and self.scores is None and sizes.all():
                curves = Curves(scores, tp, fp, weighted, sizes=sizes)
                folded[:] = [
                    _best_values(cast(Best, fold).goal, curves) for fold in statistics.folds
                ]
            else:
                folded = statistics.of_several(tp[1:], fp[1:], sizes, scores, weighted)
        return statistics.answer(out, folded, out[-2], out[-1])


def wins_at_corners(fold: Reducer) -> bool:
    """Whether it needs only a curve's ends, and the points that add a positive."""
    return isinstance(fold, Best) and fold.goal.is_monotone


def _best_values(goal: Goal, curves: Curves) -> Array:
    """What `Best` finds in several curves, without its costly choice among equal points."""
    assert curves.sizes is not None
    slack, none = rounding(curves.weighted), np.zeros(len(curves.sizes))
    positives, negatives = (t.repeat(curves.sizes) for t in (curves.positives, curves.negatives))
    values = goal.values(curves.tp[1:], curves.fp[1:], positives, negatives, slack)
    at_origin = goal.values(none, none, curves.positives, curves.negatives, slack)
    return np.asarray(np.fmax(np.fmax.reduceat(values, curves.starts), at_origin))


def count_positives(rows: BinaryRows, count: int, design: Design) -> int:
    truth = _take(rows, count, design.rows).truth
    return int(np.count_nonzero(holds(truth.labels, truth.positive)))


def step_codes(rows: BinaryRows, count: int, design: Design) -> Array:
    """A number that the design's rows share if they tie, or lie in one run of negatives."""
    entries, begins, positive = resampling.split_ranked(
        rank(_take(rows, count, design.rows), design.size).order
    )
    leading = np.flatnonzero(begins)[:LEADING_POINTS]
    _merge_runs(begins, positive, False)
    begins[leading] = True
    codes = np.empty(design.size, np.int64)
    codes[entries] = 2 * begins.cumsum() + positive
    return codes


def rank_column(
    rows: BinaryRows, count: int, design: Design, statistics: Statistics
) -> RankedColumn:
    """`count` is the number of all the rows, of which the design may have fewer."""
    rows = _take(rows, count, design.rows)
    order, width = rank(rows, design.size)
    entries, begins, positive = resampling.split_ranked(order)
    del order
    scores = rows.scores.values.reshape(-1)[entries] if statistics.every_point else None
    if scores is not None and rows.scores.originals is not None:
        scores = rows.scores.originals[scores]
    if not statistics.every_point:
        straight = not statistics.folds and set(statistics.areas) <= {ROC_AUC, KS}
        _merge_runs(begins, positive, straight)
    entries //= width
    weights = None if design.weights is None else design.weights[entries]
    ranked = resampling.join_ranked(design.units_of(entries), begins, positive)
    point_bytes = 8 if all(map(wins_at_corners, statistics.folds)) else 16
    return RankedColumn(
        ranked, weights, scores, len(ranked) * (point_bytes if statistics.folds else 0)
    )


def _take(rows: BinaryRows, count: int, chosen: Array | slice) -> BinaryRows:
    if isinstance(chosen, slice):
        return rows

    def take(values: Array) -> Array:
        if len(values) != count:  # the rows lie along several axes
            values = values.reshape(count, -1)
        return np.reshape(values[chosen], -1)

    labels = rows.truth.labels
    truth = rows.truth._replace(labels=labels.with_values(take(labels.values)))
    return BinaryRows(truth, rows.scores.with_values(take(rows.scores.values)), None)


def _merge_runs(begins: Array, positive: Array, merge_positives: bool) -> None:
    """Make each run of negatives, and perhaps of positives, one step."""
    if not len(begins):
        return
    starts = np.flatnonzero(begins)
    negative, positive = (
        ~np.logical_or.reduceat(positive, starts),
        np.logical_and.reduceat(positive, starts),
    )
    straight = (negative[1:] & negative[:-1]) | (positive[1:] & positive[:-1] & merge_positives)
    begins[starts[1:][straight]] = False


class ModelRows:
    """What the resamples of all the parts are made from, for one model and some of its metrics."""

    def __init__(self, model: Model, plans: Sequence[Plan]) -> None:
        self.model, self.counts = model, any(plan.of_counts for plan in plans)
        # A user's metric may be a total, such as a profit, and so depend on the sum of the weights.
        self.keeps_total = any(metric.function for plan in plans for metric in plan.metrics)
        self.statistics = {
            scope: statistics for plan in plans for scope, statistics in plan.statistics.items()
        }
        self.columns = {scope: list(model.columns(scope)) for scope in self.statistics}
        self.terms = {
            formula: model.problem.terms(formula)._replace(weights=None).of_rows()
            for plan in plans
            for _, formula in plan.of_sums
        }


class Prepared:
    """One part's rows, ordered and added up as far as they can be before the draws are known."""

    def __init__(self, model_rows: ModelRows, design: Design, part: int) -> None:
        self.model, rows = model_rows.model, model_rows.model.units.rows
        self.columns: dict[Scope, list[RankedColumn]] = {
            scope: [rank_column(c, rows, design, model_rows.statistics[scope]) for c in columns]
            for scope, columns in model_rows.columns.items()
        }
        self.sums = {
            formula: [_summer(term, design) for term in terms]
            for formula, terms in model_rows.terms.items()
        }
        self._unit_weights, self._total = None, 0.0
        if model_rows.keeps_total:
            self._unit_weights = weights = _by_unit(np.broadcast_to(1.0, rows), design)
            drawn = weights if design.expected is None else weights * design.expected
            self._total = drawn.sum() / self.model.units.scale[part]
        # Roughly the most that a resample holds at once.
        self.bytes = max(
            [design.draw_bytes]
            + [128 * len(columns) for columns in self.columns.values()]
            + [column.bytes for columns in self.columns.values() for column in columns]
            + [
                32 * t.bins
                for terms in model_rows.terms.values()
                for t in terms
                if isinstance(t, Binned)
            ]
        )
        if model_rows.counts:
            self.table, self._part = self.model.table, part
            self._entries = self.model.predictions.entries(design.numbers())
            places = self._entries.rows
            self._units = design.units_of(places)
            self._amounts = (
                np.ones(len(places)) if design.weights is None else design.weights[places]
            )
            self.bytes = max(self.bytes, 8 * self._entries.size + 128 * len(self.table.labels))

    def factors(self, draws: Array) -> Array | None:
        """What gives each resample the total weight of the sample, if a metric may depend on it."""
        if self._unit_weights is None:
            return None
        drawn = np.einsum("u,du->d", self._unit_weights, draws)
        return Ratio(np.full(len(draws), self._total), drawn).value(0.0)

    def counts(self, draws: Array) -> CoveredCounts:
        """A class that was not drawn leaves the averages. One that weighs nothing stays in them."""
        sums = np.zeros((len(draws), self._entries.size))
        resampling.resampled_sums(draws, self._units, self._entries.cells, self._amounts, sums)
        if (factors := self.factors(draws)) is not None:
            sums *= factors[:, None]
        counts, covered = self._entries.counts(sums), self.table.covered[self._part]
        occurs = self.table.counts.map(lambda parts: parts[self._part]).occurs
        return self.table._replace(counts=counts, covered=covered & (counts.occurs | ~occurs))


def _weighed(values: Array, design: Design) -> Array:
    """Of the design's rows."""
    return values[design.rows] * (1.0 if design.weights is None else design.weights)


def _by_unit(values: Array, design: Design) -> Array:
    amounts = _weighed(values, design)
    return amounts if design.clusters is None else design.clusters.total(amounts)


def _summer(term: Term, design: Design) -> Callable[[Array], Array]:
    """From draws to an array of the term's bins, or of just one, by the resamples."""
    if not isinstance(term, Binned):
        by_unit = _by_unit(term, design)
        # Unlike a matrix product, this starts no threads, on whose number the sums might depend.
        return lambda draws: np.einsum("u,du->d", by_unit, draws)[None]
    places = term.places[design.rows].astype(np.int64).reshape(-1)
    units = design.units_of(np.arange(design.size).repeat(len(places) // design.size))
    weights = 1.0 if design.weights is None else design.weights
    amounts = (term.values[design.rows].T * weights).T.reshape(-1)

    def of_bins(draws: Array) -> Array:
        sums = np.zeros((len(draws), term.bins))
        resampling.resampled_sums(draws, units, places, amounts, sums)
        return sums.T

    return of_bins


class Drawn:
    """A `ModelRows` with an axis for the rows of `draws`: how often each unit is taken."""

    def __init__(self, prepared: Prepared, draws: Array) -> None:
        self._prepared, self._draws = prepared, draws

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        return derive(self._prepared.counts(self._draws))

    def sweep(self, scope: Scope, statistics: Statistics) -> CurveValues:
        statistics = self._prepared.model.statistics_of(statistics)
        factors, columns = self._prepared.factors(self._draws), self._prepared.columns[scope]
        sweeps = [column.sweep(self._draws, statistics, factors) for column in columns]
        return stack_labels(sweeps) if scope is Scope.EACH_LABEL else sweeps[0]

    def sums(self, formula: OfSums, by_label: bool = False) -> Array:
        return np.concatenate([of_term(self._draws) for of_term in self._prepared.sums[formula]])
