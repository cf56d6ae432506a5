"""Each label of any source as a binary problem of its own."""

from collections.abc import Callable

import numpy as np

from scoresweep._catalogue.formulas import OfSums, Takes
from scoresweep._catalogue.plan import Plan, Scope, Source
from scoresweep._data.labels import positions
from scoresweep._sources.memory.problem import Problem
from scoresweep._summaries.counts import Counts, CoveredCounts, LabelCounts, binary_counts
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._types import Array

# The weight of each label's positives, and of all its rows.
LABEL_SIZES = OfSums(lambda rows: [rows.classes], takes=Takes.SCORES)


class PerLabel:
    """A binary `Source` whose summaries have an axis for the labels of another."""

    def __init__(self, problem: Problem, source: Source, plan: Plan) -> None:
        is_scored = bool(plan.of_curves or plan.of_sums)
        self._problem, self._source, self.labels = problem, source, problem.each_label(is_scored)
        self._columns = np.arange(len(self.labels))
        if is_scored and problem.inputs.scores == "vector":
            self._columns = positions(self.labels, problem.scored_labels())
        if problem.settings.ignore_label is not None and not problem.inputs.multilabel:
            shown = ~problem.settings.is_ignored(self.labels)
            self.labels, self._columns = self.labels[shown], self._columns[shown]
        self._sizes: tuple[Array, Array] | None = None

    def label_counts(self) -> Counts:
        table = self._problem.counts
        if table.labels is self.labels:
            return table.counts
        return LabelCounts(table.labels, table.counts).select(self.labels)

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        counts = self.label_counts()
        self._sizes = counts.support + counts.fp + counts.tn, counts.support
        return derive(CoveredCounts(np.arange(2), binary_counts(*counts), 1, np.ones(2, bool)))

    def sweep(self, scope: Scope, statistics: Statistics) -> CurveValues:
        (values, *totals), columns = self._source.sweep(Scope.EACH_LABEL, statistics), self._columns
        positives, negatives = (total[columns] for total in totals)
        self._sizes = positives + negatives, positives
        return CurveValues(
            {statistic: row[columns] for statistic, row in values.items()}, positives, negatives
        )

    def sums(self, formula: OfSums, by_label: bool = False) -> Array:
        return self._source.sums(formula, by_label=True)[:, self._columns]

    def sizes(self) -> tuple[Array, Array]:
        """The weight of the rows that each label is scored on, and of its positives."""
        if self._sizes is not None:
            return self._sizes
        positives, sizes = self.sums(LABEL_SIZES)
        return sizes, positives
