"""Which counts each row adds to, for a single label in each row or for several.

A *kind* is the place of TP, FP, FN or TN in `Counts`. A *table* is an array of kinds by parts by
labels.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scoresweep._data.indicators import MISSING, Indicator
from scoresweep._data.numbers import rows_in_cache
from scoresweep._data.pairs import IndicatorPair
from scoresweep._data.settings import Settings
from scoresweep._sources.memory.multilabel import Multilabel
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.single_label import SingleLabel
from scoresweep._summaries.counts import Cells, Counts, CoveredCounts
from scoresweep._summaries.grouping import Derive, Grouping
from scoresweep._types import Array

TP, FP, FN, TN = range(4)


class CellRows(NamedTuple):
    """Entry i says that row `rows[i]` of some chosen rows falls in cell `cells[i]`."""

    rows: Array
    cells: Array
    size: int  # the number of cells
    counts: Callable[[Array], Counts]  # from the cells' sums, along the last axis


class ClassPairs(NamedTuple):
    """Each row's true and predicted place among the labels. An ignored row's truth is past them."""

    actual: Array
    called: Array
    width: int

    def take(self, rows: Array) -> "ClassPairs":
        return ClassPairs(self.actual[rows], self.called[rows], self.width)

    def count_groups(self, groups: Grouping, weights: Array | None, derive: Derive) -> Array:
        return groups.count_classes(self.actual, self.called, weights, self.width, derive)

    def sum_by_row(self, table: Array, groups: Grouping | None) -> Callable[[slice], Array]:
        """For each row, the sum of the table over the counts that it adds to."""
        beyond = table - table[TN]
        beyond[[TP, FN]] += table[TN].sum(axis=-1, keepdims=True)
        hits, false_alarms, misses, _ = beyond.reshape(4, -1)

        def of_rows(rows: slice) -> Array:
            first = 0 if groups is None else groups.numbers[rows].astype(np.intp) * self.width
            actual = np.minimum(self.actual[rows].astype(np.intp), self.width - 1) + first
            called = self.called[rows].astype(np.intp) + first
            errors = misses[actual] + false_alarms[called]
            return np.asarray(np.where(actual == called, hits[actual], errors))

        return of_rows

    def of_label(self, place: int) -> tuple[Array, Array]:
        """The marks of one label's truth, and of its predictions. No row has the place -1."""
        truth = np.where(self.actual == self.width, np.uint8(MISSING), self.actual == place)
        return truth, self.called == place

    def codes(self, rows: Array) -> Array:
        """A number below `width` squared, which rows share if they agree."""
        return np.asarray(
            self.actual[rows].astype(np.int64) * self.width + self.called[rows].astype(np.int64)
        )

    def entries(self, rows: Array) -> CellRows:
        distinct, cells = np.unique(self.codes(rows), return_inverse=True)
        actual, called = np.divmod(distinct, self.width)

        def counts(sums: Array) -> Counts:
            return Cells(np.arange(self.width), actual, called, sums).counts()

        return CellRows(np.arange(len(rows)), cells, len(distinct), counts)


class Indicators(NamedTuple):
    pair: IndicatorPair
    width: int

    def _kinds(self, rows: slice | Array) -> Array:
        """Rows by labels, with 4 for a missing entry."""
        truth, called = self.pair.truth.block(rows), self.pair.pred.block(rows)
        return np.where(truth == MISSING, np.uint8(4), TN - truth - 2 * called)

    def take(self, rows: Array) -> "Indicators":
        truth, pred = (
            side._replace(matrix=side.matrix[rows])
            if isinstance(side, Indicator)
            else Indicator("y_pred", side.block(rows))
            for side in (self.pair.truth, self.pair.pred)
        )
        return Indicators(IndicatorPair(truth, pred, None), self.width)

    def count_groups(self, groups: Grouping, weights: Array | None, derive: Derive) -> Array:
        return groups.count_indicators(self.pair._replace(weights=weights), derive)

    def sum_by_row(self, table: Array, groups: Grouping | None) -> Callable[[slice], Array]:
        padded, labels = np.concatenate([table, np.zeros_like(table[:1])]), np.arange(self.width)

        def of_block(rows: slice) -> Array:
            parts = 0 if groups is None else groups.numbers[rows, None]
            return np.asarray(padded[self._kinds(rows), parts, labels].sum(axis=1))

        def of_rows(rows: slice) -> Array:
            start, stop, _ = rows.indices(self.pair.truth.shape[0])
            step = rows_in_cache(self.width)
            blocks = (slice(at, min(at + step, stop)) for at in range(start, stop, step))
            return np.concatenate(list(map(of_block, blocks)))

        return of_rows

    def whole(self) -> tuple[Array, Array]:
        return self.pair.truth.block(slice(None)), self.pair.pred.block(slice(None))

    def entries(self, rows: Array) -> CellRows:
        kinds = self._kinds(rows)
        places, labels = np.divmod(np.flatnonzero(kinds <= TN), self.width)

        def counts(sums: Array) -> Counts:
            return Counts(*sums.reshape(len(sums), 4, self.width).transpose(1, 0, 2))

        cells = kinds[places, labels].astype(np.int64) * self.width + labels
        return CellRows(places, cells, 4 * self.width, counts)


Predictions = ClassPairs | Indicators


class CountedRows(Problem):
    """Rows that have only their predictions, over the labels of a larger problem's table."""

    def __init__(
        self,
        settings: Settings,
        table: CoveredCounts,
        predictions: Predictions,
        rows: int,
        weights: Array | None,
    ) -> None:
        self.settings, self.counts, self.predictions = settings, table, predictions
        self.rows, self.weights, self.kept = rows, weights, None

    def count_groups(self, grouping: Grouping, derive: Derive) -> Array:
        return self.predictions.count_groups(grouping, self.weights, derive)


def predictions_of(problem: Problem) -> Predictions:
    if isinstance(problem, CountedRows):
        return problem.predictions
    width = len(problem.counts.labels)
    if isinstance(problem, Multilabel):
        return Indicators(problem.pair, width)
    assert isinstance(problem, SingleLabel)
    return ClassPairs(*problem.class_numbers, width)
