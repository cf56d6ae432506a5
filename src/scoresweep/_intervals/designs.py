"""What the bootstrap draws, and the source that turns a batch of draws into summaries."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.formulas import OfSums
from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.labels import Labels
from scoresweep._intervals.model import Model
from scoresweep._intervals.predictions import ClassPairs
from scoresweep._intervals.sweeps import RankedColumn, rank_column
from scoresweep._intervals.units import Units
from scoresweep._kernels.intervals.resampling import resampled_sums
from scoresweep._summaries.counting import class_numbers, count_classes
from scoresweep._summaries.counts import Counts, CoveredCounts, Ratio
from scoresweep._summaries.grouping import Grouping
from scoresweep._summaries.statistics import CurveValues, Statistics, stack_labels
from scoresweep._types import Array


class Design(NamedTuple):
    """Some rows, all of which weigh something, and the units that they are drawn in."""

    rows: Array | slice
    size: int  # the number of rows
    weights: Array | None  # of the rows, each time they are drawn
    clusters: Grouping | None  # without them, each row is a unit
    expected: Array | None  # how often each unit is drawn on average, if not once

    @property
    def units(self) -> int:
        return self.size if self.clusters is None else self.clusters.size

    @property
    def draw_bytes(self) -> int:
        """Of one resample: a byte per unit, or an integer and its copy as a float."""
        return self.units * (1 if self.expected is None else 16)

    def units_of(self, places: Array) -> Array:
        """Of the rows at these places among `rows`."""
        return places if self.clusters is None else self.clusters.numbers[places]

    def numbers(self) -> Array:
        return np.arange(self.size) if isinstance(self.rows, slice) else self.rows


def design_of(units: Units, rows: Array | None = None) -> Design:
    """For these rows, or for all."""
    weights = units.weights
    if weights is not None and not (weights if rows is None else weights[rows]).all():
        rows = np.flatnonzero(weights) if rows is None else rows[weights[rows] > 0]
    chosen, size = (slice(None), units.rows) if rows is None else (rows, len(rows))
    weights = None if weights is None or (weights[chosen] == 1).all() else weights[chosen]
    if units.clusters is not None:
        return Design(chosen, size, weights, _distinct(units.clusters.numbers[chosen]), None)
    if units.sampled:
        return Design(chosen, size, weights, None, None)
    return Design(chosen, size, None, None, weights)


def merge_alike(design: Design, predictions: Sequence[ClassPairs]) -> Design:
    """For counts alone, one row can stand for all that agree in truth, predictions and weight."""
    rows, weights, clusters = design.numbers(), design.weights, design.clusters
    keys = [own.codes(rows) for own in predictions]
    if clusters is not None:
        keys.append(clusters.numbers)
    elif weights is not None:
        keys.append(weights.view(np.int64))
    alike, *others = map(_distinct, keys)
    for other in others:
        alike = _distinct(alike.numbers * other.size + other.numbers)
    examples = np.empty(alike.size, np.int64)
    examples[alike.numbers] = np.arange(len(rows))
    if clusters is not None:
        clusters = Grouping(clusters.size, clusters.numbers[examples])
        return Design(rows[examples], alike.size, alike.total(weights), clusters, None)
    expected = alike.total(design.expected)
    weights = None if weights is None else weights[examples]
    return Design(
        rows[examples], alike.size, weights, None, None if (expected == 1).all() else expected
    )


def _distinct(codes: Array) -> Grouping:
    labels = Labels("codes", codes)
    distinct, _ = count_classes(labels)
    return Grouping(len(distinct), class_numbers(labels, distinct).astype(np.int64))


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
            formula: model.problem.terms(formula)._replace(weights=None).each()
            for plan in plans
            for _, formula in plan.of_sums
        }


class Prepared:
    """One part's rows, ordered and added up as far as they can be before the draws are known."""

    def __init__(self, model_rows: ModelRows, design: Design, part: int) -> None:
        self.model, rows = model_rows.model, model_rows.model.units.rows
        self.columns: dict[Scope, list[RankedColumn]] = {
            scope: [rank_column(own, rows, design, model_rows.statistics[scope]) for own in columns]
            for scope, columns in model_rows.columns.items()
        }
        self.sums = {formula: _by_unit(each, design) for formula, each in model_rows.terms.items()}
        self._unit_weights, self._total = None, 0.0
        if model_rows.keeps_total:
            self._unit_weights = weights = _by_unit(np.ones((1, rows)), design)[0]
            drawn = weights if design.expected is None else weights * design.expected
            self._total = drawn.sum() / self.model.units.scale[part]
        # Roughly the most that a resample holds at once.
        self.bytes = max(
            [design.draw_bytes]
            + [128 * len(columns) for columns in self.columns.values()]
            + [own.bytes for columns in self.columns.values() for own in columns]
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
        resampled_sums(draws, self._units, self._entries.cells, self._amounts, sums)
        if (factors := self.factors(draws)) is not None:
            sums *= factors[:, None]
        counts, covered = self._entries.counts(sums), self.table.covered[self._part]
        occurs = Counts(*(own[self._part] for own in self.table.counts)).occurs
        return self.table._replace(counts=counts, covered=covered & (counts.occurs | ~occurs))


def _by_unit(each: Array, design: Design) -> Array:
    own = each[:, design.rows] if design.weights is None else each[:, design.rows] * design.weights
    return own if design.clusters is None else np.array(list(map(design.clusters.total, own)))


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
        # Unlike a matrix product, this starts no threads, on whose number the sums might depend.
        return np.asarray(np.einsum("tu,du->td", self._prepared.sums[formula], self._draws))
