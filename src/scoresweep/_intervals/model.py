"""One model's rows, with the summaries that its values were read from."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.formulas import OfSums
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Plan, Scope, Source
from scoresweep._data.binary import BinaryRows, holds
from scoresweep._intervals.predictions import Predictions, predictions_of
from scoresweep._intervals.units import Units
from scoresweep._kernels.intervals.placements import Placements
from scoresweep._kernels.ordering.partition import BucketMap
from scoresweep._lazy import lazy
from scoresweep._sources.memory.problem import Problem
from scoresweep._summaries.counts import Counts, CoveredCounts
from scoresweep._summaries.curves import ROC_AUC
from scoresweep._summaries.grouping import Grouping
from scoresweep._summaries.ordering import TASK_ROWS, row_order
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._threads import map_chunks
from scoresweep._types import Array


class Model:
    """A `Source` that asks another only once for each summary of its plan."""

    def __init__(self, problem: Problem, plan: Plan, source: Source, units: Units) -> None:
        self.problem, self.plan, self.units, self._source = problem, plan, units, source
        self._sweeps: dict[Scope, CurveValues] = {}
        self._sums: dict[OfSums, Array] = {}
        self._class_units: dict[Scope, Array] = {}

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        return self._source.counts(derive)

    def sweep(self, scope: Scope, statistics: Statistics) -> CurveValues:
        """The last sweep of the scope serves any reads that it holds."""
        held = self._sweeps.get(scope)
        if held is None or not held.values.keys() >= {
            *statistics.areas,
            *statistics.folds,
            *statistics.tops,
        }:
            held = self._sweeps[scope] = self._sweep_anew(scope, statistics)
        return held

    def hold(self, scope: Scope, curve_values: CurveValues) -> None:
        self._sweeps[scope] = curve_values

    @lazy
    def placed(self) -> "Placed":
        return _place(next(self.columns(Scope.POSITIVE)))

    def _sweep_anew(self, scope: Scope, statistics: Statistics) -> CurveValues:
        return self._source.sweep(scope, statistics)

    def sums(self, formula: OfSums, by_label: bool = False) -> Array:
        if formula not in self._sums:
            self._sums[formula] = self._source.sums(formula)
        return self._sums[formula]

    def curve_values(self, scope: Scope) -> CurveValues:
        return self.sweep(scope, self.plan.statistics[scope])

    def scope_of(self, metric: Record) -> Scope | None:
        """None if it is not a metric of sweeps."""
        return next((scope for scope, some in self.plan.of_curves.items() if metric in some), None)

    def by_part(self, values: Array) -> Array:
        """A value of `curve_values`, as an array of parts by columns."""
        return np.reshape(values, (self.units.parts, -1))

    @lazy
    def table(self) -> CoveredCounts:
        """With a first axis for the parts, and on the scale of the units' weights."""
        *counts, covered = self.counts(lambda table: parts_last(table.counts, table.covered)).mT
        scaled = Counts(*counts).map(lambda values: values * self.units.scale[:, None])
        return self.problem.counts._replace(counts=scaled, covered=covered > 0)

    @lazy
    def squared_table(self) -> Array:
        """The counts of `table`, with each sampling weight squared."""
        units = self.units
        if units.weights is None or not units.sampled:
            return np.array(self.table.counts)
        groups = units.groups or Grouping(1, np.zeros(units.rows, np.uint8))
        squares = units.weights**2
        return self.predictions.count_groups(groups, squares, lambda c, _: parts_last(c)).mT

    @lazy
    def predictions(self) -> Predictions:
        return predictions_of(self.problem)

    def columns(
        self, scope: Scope, start: int = 0, stop: int | None = None
    ) -> Iterator[BinaryRows]:
        """The rows of the scope's one sweep, or of each of these labels' sweeps."""
        if scope is not Scope.EACH_LABEL:
            return iter([self.problem.rows_of(scope)])
        matrix = self.problem.ranked
        numbers = np.arange(matrix.shape[1])[start:stop]
        return (
            column
            for at in range(0, len(numbers), 16)
            for column in matrix.columns(numbers[at:][:16])
        )

    def statistics_of(self, statistics: Statistics) -> Statistics:
        """As they apply to `columns`."""
        return statistics

    def class_units(self, scope: Scope) -> Array:
        """How many units have negatives, and positives: an array of 2 by parts by columns."""
        if scope not in self._class_units:
            if self.units.are_alike and scope is not Scope.POOLED:
                curve_values = self.curve_values(scope)
                found = np.array(
                    [self.by_part(curve_values.negatives), self.by_part(curve_values.positives)]
                )
            else:
                each = [
                    list(map(self.units.count_among, self.times(rows)))
                    for rows in self.columns(scope)
                ]
                found = np.moveaxis(np.array(each), 0, -1)
            self._class_units[scope] = found
        return self._class_units[scope]

    def class_weights(self, scope: Scope) -> Array:
        """What a negative and a positive weigh, as an array of 2 by parts."""
        if scope is Scope.EACH_LABEL or not self.units.sampled:
            return np.array([self.units.mean_weight(None)] * 2)
        return np.array(list(map(self.units.mean_weight, self.times(next(self.columns(scope))))))

    def times(self, rows: BinaryRows) -> list[Array]:
        """How many negatives each row has, and how many positives."""
        sides = [side.reshape(self.units.rows, -1) for side in sides_of(rows)]
        return [side[:, 0] if side.shape[1] == 1 else side.sum(axis=1) for side in sides]


def parts_last(counts: Counts, *others: Array) -> Array:
    """The counts and the others, stacked as a source's `derive` must return them."""
    stacked = np.array(np.broadcast_arrays(*counts, *others), np.float64)
    return stacked.reshape(len(stacked), -1, stacked.shape[-1]).mT


def sides_of(rows: BinaryRows) -> tuple[Array, Array]:
    """Marks of the negatives and of the positives."""
    labels, positive, _, ignored = rows.truth
    positives = holds(labels, positive)
    return ~positives if ignored is None else ~(positives | holds(labels, ignored)), positives


class Ranking(NamedTuple):
    """The entries of a sweep that are not ignored, as ranked rows (see `_kernels/ranked.pxd`)."""

    order: Array
    width: int  # how many entries a row has: entry i is of row i // width


def rank(rows: BinaryRows, count: int) -> Ranking:
    """`count` is the number of rows."""
    (labels, _, _, ignored), size = rows.truth, rows.scores.values.size
    skipped = 0 if ignored is None else np.count_nonzero(holds(labels, ignored))
    return Ranking(row_order(rows)[: size - skipped], size // count)


class Placed(NamedTuple):
    placements: Placements
    chunks: int
    curve_values: CurveValues  # of ROC AUC


def _place(rows: BinaryRows) -> Placed:
    source = rows.for_kernel()
    # The square root balances the streams of the scatter against the size of a bucket.
    sample = np.empty(2 * math.isqrt(source.size), np.int64)
    buckets = BucketMap(np.sort(sample[: source.sample(sample)]), len(sample) // 8)
    placements, chunks = Placements(source, buckets, TASK_ROWS), -(-source.size // TASK_ROWS)

    def read_rows(stage: Callable[[int], bool]) -> None:
        if not all(map_chunks(lambda chunk, _: stage(chunk), chunks, 1)):
            rows.explain()

    read_rows(placements.count)
    negatives, positives = placements.lay_out()
    read_rows(placements.scatter)
    twice_in_order = sum(map_chunks(placements.place, buckets.size, -(-buckets.size // chunks)))
    auc = twice_in_order / (2 * positives * negatives) if positives and negatives else math.nan
    return Placed(
        placements, chunks, CurveValues({ROC_AUC: auc}, float(positives), float(negatives))
    )


class Study(NamedTuple):
    models: list[Model]
    values: list[dict[str, Any]]  # each model's

    @property
    def units(self) -> Units:
        return self.models[0].units

    @property
    def plan(self) -> Plan:
        return self.models[0].plan

    @property
    def is_paired(self) -> bool:
        return len(self.models) == 2

    def each_value(self, metric: Record) -> Array:
        """Models by parts."""
        return np.array([np.reshape(values[metric.name], -1) for values in self.values], np.float64)

    def value(self, metric: Record) -> Array:
        """The first model's metric, less the second's if there is one."""
        first, *others = self.each_value(metric)
        return np.asarray(first - sum(others))
