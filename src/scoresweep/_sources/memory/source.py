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
        self._sizes: tuple[Array, Array] | None = None  # if a summary has shown them

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        problem, shapes = self._problem, []
        if self._grouping is None:
            return derive(problem.counts)

        def of_groups(counts: Counts, occurs: Array) -> Array:
            """The sizes of binary groups go along as two more rows, which spares a pass."""
            table = problem.counts
            covered = table.covered & (problem.settings.labels is not None or occurs)
            values = derive(table._replace(counts=counts, covered=covered))
            if table.positive is None or (problem.has_pred and problem.inputs.scores):
                return values
            shapes.append(values.shape[:-1])
            rows, support = values.reshape(-1, values.shape[-1]), counts.support
            return np.vstack([rows, support.sum(axis=-1), support[:, table.positive]])

        found = problem.count_groups(self._grouping, of_groups)
        if not shapes:
            return found
        self._sizes = self._sizes or (found[-2], found[-1])
        return found[:-2].reshape(*shapes[0], -1)

    def sweep(self, scope: Scope, statistics: Statistics) -> CurveValues:
        problem, grouping = self._problem, self._grouping
        sweep = sweep_statistics if grouping is None else grouping.sweep
        if scope is Scope.POSITIVE:
            found = sweep(problem.rows_of(scope), statistics)
            self._sizes = found.positives + found.negatives, found.positives
            return found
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
        if self._sizes is not None:
            return self._sizes
        problem, grouping = self._problem, self._grouping
        assert grouping is not None
        positives, kept, weights = problem.positives_of_rows(), problem.kept, problem.weights
        if positives is not None and positives.dtype == bool:
            cells = positives if kept is None else np.where(kept, positives, np.uint8(2))
            table = grouping.table(cells, 2, weights)
            return table[:, 0] + table[:, 1], table[:, 1]
        sizes = grouping.table(kept, 1 if kept is None else 2, weights)[:, -1]
        if positives is None or weights is None:
            return sizes, None if positives is None else grouping.total(positives)
        return sizes, grouping.total(np.multiply(positives, weights, dtype=np.float64))
