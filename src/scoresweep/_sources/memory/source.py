"""The summaries of rows that are all in memory: of all together, or of each group."""

import functools
from collections.abc import Callable

import numpy as np

from scoresweep._catalogue.formulas import OfSums
from scoresweep._catalogue.plan import Scope
from scoresweep._sources.memory.problem import Problem
from scoresweep._summaries.columnwise import sweep_columns, sweep_pooled
from scoresweep._summaries.counts import Counts, CoveredCounts
from scoresweep._summaries.grouping import Grouping
from scoresweep._summaries.ordering import sweep_statistics
from scoresweep._summaries.statistics import CurveValues, Statistics, stack_labels
from scoresweep._types import Array


class InMemory:
    """A `Source`. With a `grouping`, each summary has an axis for the groups."""

    def __init__(self, problem: Problem, grouping: Grouping | None = None) -> None:
        self._problem, self._grouping = problem, grouping
        self._binary: CurveValues | None = None

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        table = self._problem.counts
        if self._grouping is None:
            return derive(table)
        is_listed = self._problem.settings.labels is not None

        def of_groups(counts: Counts, occurs: Array) -> Array:
            covered = table.covered if is_listed else table.covered & occurs
            return derive(table._replace(counts=counts, covered=covered))

        return self._problem.count_groups(self._grouping, of_groups)

    def sweep(self, scope: Scope, statistics: Statistics) -> CurveValues:
        problem, grouping = self._problem, self._grouping
        sweep = sweep_statistics if grouping is None else grouping.sweep
        if scope is Scope.POSITIVE:
            self._binary = sweep(problem.rows_of(scope), statistics)
            return self._binary
        if problem.inputs.scores == "vector":
            rows = problem.rows_of(Scope.POSITIVE)
            return stack_labels(
                [sweep(rows.swapped(), statistics.swapped()), sweep(rows, statistics)]
            )
        matrix = problem.ranked
        if grouping is None:
            return (sweep_pooled if scope is Scope.POOLED else sweep_columns)(matrix, statistics)
        if scope is Scope.POOLED:
            return sweep(matrix.pooled(), statistics)
        sweep_column = functools.partial(sweep, statistics=statistics)
        return stack_labels(matrix.map_columns(np.arange(matrix.shape[1]), sweep_column))

    def sums(self, formula: OfSums, by_label: bool = False) -> Array:
        terms = self._problem.terms(formula, by_label)
        return terms.total() if self._grouping is None else self._grouping.sums(terms)

    def group_sizes(self) -> tuple[Array, Array | None]:
        """The weight of each group's rows and of its positives."""
        if (binary := self._binary) is not None:
            return binary.positives + binary.negatives, binary.positives
        sizes, positives = self._total(self._problem.kept), self._problem.positives_of_rows()
        return sizes, None if positives is None else self._total(positives)

    def _total(self, times: Array | None) -> Array:
        assert self._grouping is not None
        weights = self._problem.weights
        if times is None or weights is None:
            return self._grouping.total(weights if times is None else times)
        return self._grouping.total(np.multiply(times, weights, dtype=np.float64))
