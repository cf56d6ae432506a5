"""Each label of any source as a binary problem of its own."""

from collections.abc import Callable

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope, Source
from scoresweep._catalogue.records import OfSums, Takes
from scoresweep._data.labels import positions
from scoresweep._sources.memory.problem import Problem
from scoresweep._summaries.cells import CoveredCounts, LabelCounts
from scoresweep._summaries.formulas import Counts, binary_counts
from scoresweep._summaries.readings import Reads, Swept
from scoresweep._types import Array

# The weight of each label's positives, and of all its rows.
LABEL_SIZES = OfSums(lambda rows: [rows.classes], takes=Takes.SCORES)


class PerLabel:
    """A binary `Source` whose summaries have an axis for the labels of another."""

    def __init__(self, problem: Problem, source: Source, plan: Plan) -> None:
        is_scored = bool(plan.swept or plan.summed)
        self._problem, self._source, self.labels = problem, source, problem.each_label(is_scored)
        self._columns = np.arange(len(self.labels))
        if is_scored and problem.inputs.scores == "vector":
            self._columns = positions(self.labels, problem.scored_labels())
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

    def sweep(self, scope: Scope, reads: Reads) -> Swept:
        (values, *totals), columns = self._source.sweep(Scope.EACH_LABEL, reads), self._columns
        positives, negatives = (total[columns] for total in totals)
        self._sizes = positives + negatives, positives
        return Swept({read: row[columns] for read, row in values.items()}, positives, negatives)

    def sums(self, formula: OfSums, by_label: bool = False) -> Array:
        return self._source.sums(formula, by_label=True)[:, self._columns]

    def sizes(self) -> tuple[Array, Array]:
        """The weight of the rows that each label is scored on, and of its positives."""
        if self._sizes is not None:
            return self._sizes
        positives, sizes = self.sums(LABEL_SIZES)
        return sizes, positives
