"""Groups beyond memory.

A first pass lists the keys. The groups are then cut, in the order of their keys, into *spans* that
fit in memory, and each row is sent to its span. A group that is too large for any span is
summarised as all the rows are when there are no groups.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope, make_plan
from scoresweep._data.indicators import MISSING
from scoresweep._data.keys import Encoded, KeyIndex, join_encoded
from scoresweep._data.labels import positions
from scoresweep._data.settings import Settings
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.reading import read_problem
from scoresweep._sources.merged import MergedBatches, Sweeper, no_sweep
from scoresweep._sources.row_batches import KeyTypes, RowBatch, join_types
from scoresweep._sources.summary import Summary
from scoresweep._summaries.counts import CoveredCounts
from scoresweep._summaries.grouping import Grouping
from scoresweep._summaries.statistics import CurveValues
from scoresweep._types import Array

T = TypeVar("T")
# At the peak of scoring a span: for a row beside two copies of it, for a group, and for its labels.
WORK_A_ROW, WORK_A_GROUP, WORK_A_LABEL = 80, 300, 120


class GroupSizes(NamedTuple):
    """The keys of some groups, with a row for each, and how many rows and bytes they have."""

    keys: Sequence[Encoded]
    types: KeyTypes
    rows: Array
    nbytes: int

    @classmethod
    def of(cls, batch: RowBatch, types: KeyTypes) -> "GroupSizes":
        index, numbers = KeyIndex.of(batch.keys)
        return cls(index.columns(), types, Grouping(index.size, numbers).total(None), batch.nbytes)

    def join(*parts: "GroupSizes") -> "GroupSizes":
        """Its keys are sorted by value, even if there is only one part."""
        each_keys, (types, *others), rows, nbytes = zip(*parts, strict=True)
        for other in others:
            types = join_types(types, other)
        columns = [join_encoded("groups", column) for column in zip(*each_keys, strict=True)]
        index, numbers = KeyIndex.of(columns)
        totals = Grouping(index.size, numbers).total(np.concatenate(rows))
        return GroupSizes(index.columns(), types, totals, sum(nbytes))

    def order(self) -> Array | slice:
        """Of the groups in a report, where ordered categories keep their order."""
        if not any(kind.ordered for kind in self.types.values()):
            return slice(None)
        ranks = [
            positions(distinct, kind.categories)[places]
            if kind.ordered and kind.categories is not None
            else places
            for (distinct, places), kind in zip(self.keys, self.types.values(), strict=True)
        ]
        return np.lexsort(ranks[::-1])


class Spans(NamedTuple):
    """Span i has the groups from `edges[i]` up to `edges[i + 1]`. A large one has one group."""

    keys: KeyIndex
    edges: Array
    is_large: Array

    @classmethod
    def of(cls, sizes: GroupSizes, labels: int, room: float, largest: float) -> "Spans":
        """A span takes up to `room` bytes and one more group, which takes at most `largest`."""
        a_row = WORK_A_ROW + 2 * sizes.nbytes / sizes.rows.sum()
        a_group = min(WORK_A_GROUP + WORK_A_LABEL * labels, room)
        large = sizes.rows * a_row > largest
        costs = np.where(large, 0, sizes.rows * a_row + a_group)
        filled = (costs.cumsum() - costs) // room
        begins = (filled[1:] > filled[:-1]) | large[1:] | large[:-1]
        edges = np.r_[0, np.flatnonzero(begins) + 1, len(large)]
        return cls(KeyIndex.of(sizes.keys)[0], edges, large[edges[:-1]])

    def numbered(self, batch: RowBatch) -> RowBatch:
        """With the numbers of the groups in place of their keys."""
        return batch._replace(keys=(self.keys.find(batch.keys),))

    def split(self, batch: RowBatch, edges: Array | None = None) -> Iterator[tuple[int, RowBatch]]:
        """Numbered rows by span, or by the stretches between these edges."""
        edges = self.edges if edges is None else edges
        return batch.split(edges.searchsorted(np.asarray(batch.keys[0]), "right") - 1)


class View(Enum):
    """Graded truth as binary problems, whose curves give all that the top rows' metrics need."""

    RELEVANCE = "a row is positive if its grade is above 0"
    GAINS = "each row is a negative of weight 1, and also a positive that weighs its grade"
    IDEAL = "the same, with the grades as the scores"

    def of(self, batch: RowBatch) -> RowBatch:
        grades = _decoded(batch.truth)
        if self is View.RELEVANCE:
            return RowBatch(grades > 0, batch.scores, None, None)
        scores = batch.scores if self is View.GAINS else grades.astype(np.float64)
        relevant = grades > 0
        weights = np.append(np.ones(batch.size), grades[relevant])
        positive = np.arange(len(weights)) >= batch.size
        return RowBatch(positive, np.append(scores, scores[relevant]), None, weights)


class Reader(NamedTuple):
    """It reads any part of the rows with the classes and the dtypes of them all."""

    settings: Settings
    classes: Array | None  # of binary scores, since a part may lack the negative one
    table: CoveredCounts | None
    score_dtype: Any
    weighted: bool
    categories: list[Any] | None
    view: View | None = None

    @classmethod
    def of(cls, whole: MergedBatches, score_dtype: Any) -> "Reader":
        schema, classes = whole.schema, None
        settings = whole.settings._replace(class_axis=None, in_batches=True)
        if schema.multilabel:
            missing = None if settings.ignore_label is None else MISSING
            settings = settings._replace(
                task="multilabel", labels=schema.columns, ignore_label=missing
            )
        elif schema.scores == "vector" and whole.inputs.predictions and not schema.has_pred:
            classes = whole.scored_labels()
        table = whole.blank_table() if whole.inputs.predictions else None
        return cls(settings, classes, table, score_dtype, whole.summary.weighted, whole.categories)

    def read(self, batch: RowBatch) -> Problem:
        if batch.scores is not None:
            batch = batch._replace(scores=batch.scores.astype(self.score_dtype, copy=False))
        if self.weighted and batch.weights is None:
            batch = batch._replace(weights=np.ones(batch.size))
        truth, scores, pred, weights, _ = self.view.of(batch) if self.view else batch
        settings = self.settings
        if self.classes is not None:
            settings = settings._replace(labels=self.classes)
        problem = read_problem(_decoded(truth), scores, _decoded(pred), weights, settings)
        problem.settings, problem.categories = self.settings, self.categories
        return problem

    def read_span(self, batch: RowBatch, plan: Plan, first: int) -> tuple[Problem, Grouping]:
        """The numbered rows of all the groups from `first` up to the last that has any."""
        problem, numbers = self.read(batch), batch.keys[0] - first
        problem.plan(plan.given)  # which decides whether the truth is grades
        if self.table is not None:
            problem.counts = self.table
        return problem, Grouping(int(numbers.max()) + 1, numbers)

    def viewing(self, view: View) -> "Reader":
        settings = Settings(from_logits=self.settings.from_logits, in_batches=True)
        return self._replace(settings=settings, view=view)


def _decoded(column: Any) -> Any:
    return column.values() if isinstance(column, Encoded) else column


class Part(NamedTuple):
    """What a plan needs of some rows that do not fit in memory."""

    summary: Summary
    sweep: Sweeper
    positives: float  # their weight, or NaN if these rows alone have no positive class


def weigh_positives(problem: Problem, reader: Reader) -> float:
    if reader.table is not None:
        problem.counts = reader.table
    if (positives := problem.positives_of_rows()) is None:
        return np.nan
    weights = 1 if problem.weights is None else problem.weights
    return float(np.multiply(positives, weights, dtype=np.float64).sum())


Summarise = Callable[[Reader, Plan], Iterable[Part]]


def summarise_parts(
    summarise: Summarise, whole: MergedBatches, reader: Reader, plan: Plan
) -> Iterable[Part]:
    """`summarise` reads the same parts each time that it is called."""
    if not whole.summary.graded:
        return summarise(reader, plan)

    def sweep_view(view: View, plan: Plan) -> list[tuple[Part, CurveValues]]:
        statistics = plan.statistics[Scope.POSITIVE]
        parts = summarise(reader.viewing(view), plan)
        return [(p._replace(sweep=no_sweep), p.sweep(Scope.POSITIVE, statistics)) for p in parts]

    found = sweep_view(View.RELEVANCE, plan)
    of_gains = make_plan(plan.given, plan.inputs._replace(gains=True), plan.zero_division)
    if tops := of_gains.statistics[Scope.POSITIVE].tops:
        for view in View.GAINS, View.IDEAL:
            for (_, values), (_, gains) in zip(found, sweep_view(view, of_gains), strict=True):
                for top in tops:
                    asked = top._replace(of_gains=False, ideal=view is View.IDEAL)
                    values.values[asked] = gains.values[top]
    return [part._replace(sweep=_always(values)) for part, values in found]


def _always(values: CurveValues) -> Sweeper:
    return lambda scope, statistics: values


class GroupedRows(Protocol):
    """Rows with keys that can be read again."""

    sizes: GroupSizes
    score_dtype: Any

    def score(
        self,
        whole: MergedBatches,
        plan: Plan,
        of_span: Callable[[RowBatch, int], T],
        of_large: Callable[[Part], T],
    ) -> list[T]:
        """A result for each span, in order. `of_span` also gets the number of its first group."""
