"""Binary scores in bounded memory: a buffer of the latest rows, and a store of the others."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.binary import BinaryClasses, BinaryRows
from scoresweep._data.settings import Settings
from scoresweep._data.truth import read_binary
from scoresweep._sources.memory.problem import Mask
from scoresweep._sources.memory.reading import read_problem
from scoresweep._sources.memory.source import InMemory
from scoresweep._sources.merged import Sweeper
from scoresweep._sources.spill.buffer import Buffer
from scoresweep._sources.spill.disk import Disk
from scoresweep._sources.spill.entries import ScoreCounts, join
from scoresweep._sources.spill.extents import NO_ROWS, Extent, Seen
from scoresweep._sources.spill.ranges import VECTOR, RangeSweep, RangeTask, join_sweeps, summary_of
from scoresweep._sources.spill.store import BYTES_A_ROW, Budget, Store
from scoresweep._sources.summary import Summary
from scoresweep._summaries.curves import Curves
from scoresweep._summaries.ordering import sweep_curve
from scoresweep._summaries.statistics import CurveValues, Statistics, stack_labels
from scoresweep._types import ArrayLike

T = TypeVar("T")
ReadParts = Callable[[], Iterable[BinaryRows]]
ReadRanges = Callable[[], Iterable[Curves]]  # the sweep of each range of scores, falling


class VectorBatch(NamedTuple):
    """Rows that are checked as they are added."""

    rows: BinaryRows
    sides: BinaryClasses
    mask: Mask


def read_plain_batch(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None, settings: Settings
) -> VectorBatch | None:
    """The usual case of `read_problem`, at a fraction of its cost. None for any other."""
    shape = getattr(y_true, "shape", (0,))
    if (
        shape != getattr(y_score, "shape", None)
        or settings.class_axis is not None
        or not all(shape)
    ):
        return None
    return VectorBatch(*read_binary(y_true, y_score, sample_weight, settings), Mask.of(shape))


class VectorContents(NamedTuple):
    """As they are saved, or handed to another accumulator."""

    seen: Seen | None
    extent: Extent
    runs: Iterable[Iterable[ScoreCounts]]


class KeptVector(NamedTuple):
    """Immutable, like its parts."""

    store: Store
    buffer: Buffer | None = None
    seen: Seen | None = None

    @classmethod
    def empty(cls, memory_limit: int, disk: Disk) -> "KeptVector":
        return cls(Store(Budget.of(memory_limit), disk))

    def takes(self, batch: VectorBatch | VectorContents) -> bool:
        return isinstance(batch, VectorBatch) and self.takes_rows(batch.rows)

    def needs_emptying(self, batch: VectorBatch | VectorContents) -> bool:
        return isinstance(batch, VectorBatch) and not self.takes_rows(batch.rows)

    def takes_rows(self, rows: BinaryRows) -> bool:
        return self.buffer is not None and self.buffer.takes(rows)

    def emptied(self) -> "KeptVector":
        if self.buffer is None:
            return self
        return KeptVector(self.store.plus_rows(self.buffer.rows()), None, self.seen)

    def plus(self, batch: VectorBatch | VectorContents) -> "KeptVector":
        if isinstance(batch, VectorContents):
            seen = self._join(batch.seen)
            return KeptVector(self.store.plus_runs(batch.runs, batch.extent), self.buffer, seen)
        store, buffer, _ = self.plus_rows(batch.rows)
        return KeptVector(store, buffer, self._join(Seen.of(*batch)))

    def plus_rows(self, rows: BinaryRows) -> "KeptVector":
        store, buffer, seen = self
        buffer = buffer or Buffer.of(store.budget, rows.scores.values.dtype)
        if self.buffer or buffer.takes(rows):
            return KeptVector(store, buffer.plus(rows), seen)
        rows.check()
        return KeptVector(store.plus_rows(rows), None, seen)

    def _join(self, seen: Seen | None) -> Seen | None:
        return self.seen.join(seen) if self.seen and seen else self.seen or seen

    def settled(self) -> "KeptVector":
        """With all the rows in the store, as `contents` needs them."""
        return self.emptied()

    def settled_in_memory(self) -> "KeptVector":
        """`settled` for a full disk. It must not be kept, or memory could grow without bound."""
        if self.buffer is None:
            return self
        return KeptVector(self.store.with_rows_in_memory(self.buffer.rows()), None, self.seen)

    @property
    def is_all_buffered(self) -> bool:
        """If so, `overview` and `answer` work as on rows in memory, and need no settling."""
        return self.buffer is not None and not self.store.runs

    def overview(self) -> Summary | None:
        if self.buffer is None:
            return summary_of(self.store.extent, self.seen)
        return summary_of(self.buffer.extent(), self.seen)

    def contents(self) -> VectorContents:
        runs = (run.pieces() for run in self.store.runs)
        return VectorContents(self.seen, self.store.extent, runs)

    def answer(self, summary: Summary, plan: Plan, settings: Settings) -> tuple[Summary, Sweeper]:
        """The summary with all that the plan needs of it, and the sweeps."""
        assert self.seen is not None
        if self.buffer is not None:
            # In memory the top rows take no weights, which grades travel as, and need more room.
            if plan.has_tops:
                return self.settled_in_memory().answer(summary, plan, settings)
            return _answer_from_rows(self.buffer.rows(), summary, plan, settings)
        store, task = self.store, RangeTask(plan, settings, self.store.extent, self.seen)
        task = task._replace(extent=_in_sweep_order(store.ranges, store.extent, task.statistics))
        ranges = _map_ranges(store.ranges(), task.sum_range)
        found = task.summary(ranges)

        def swapped_parts() -> Iterator[BinaryRows]:
            return (ScoreCounts.of(curve).rows().swapped() for curve in store.ranges())

        def sweep(scope: Scope, statistics: Statistics) -> CurveValues:
            if scope is Scope.POSITIVE:
                return task.curve_values(ranges)
            limit = store.budget.rows * BYTES_A_ROW
            swapped = sweep_in_parts(
                swapped_parts, statistics.swapped(), limit, store.disk, task.extent.weighted
            )
            return stack_labels([swapped, task.curve_values(ranges)])

        return summary._replace(counts=found.counts or summary.counts, sums=found.sums), sweep


def _answer_from_rows(
    rows: BinaryRows, summary: Summary, plan: Plan, settings: Settings
) -> tuple[Summary, Sweeper]:
    positive, scores = rows.truth.labels.values.view(bool), rows.scores.values
    problem = read_problem(positive, scores, None, rows.weights, VECTOR.numbered(settings))
    if plan.of_sums or settings.threshold is not None:
        found = Summary.of(problem, [plan])
        summary = summary._replace(counts=found.counts or summary.counts, sums=found.sums)
    return summary, InMemory(problem).sweep


def sweep_in_parts(
    read: ReadParts, statistics: Statistics, limit: int, disk: Disk, weighted: bool | None = None
) -> CurveValues:
    """`sweep_statistics` in bounded memory, for checked rows, in files beside those of `disk`.

    `weighted` is False if the rows' weights are counts.
    """
    ranges: ReadRanges
    try:
        store = _sort(read(), KeptVector.empty(limit, Disk(disk.folder)))
        ranges, extent = store.ranges, store.extent
    except OSError:
        ranges, extent = _reread_ranges(read, Budget.of(limit).rows // 8)
    extent = extent if weighted is None else extent._replace(weighted=weighted)
    extent = _in_sweep_order(ranges, extent, statistics)
    parts = _map_ranges(
        ranges(), lambda curve, *before: RangeSweep.of(curve, before, extent, statistics)
    )
    return join_sweeps(parts, extent, statistics)


def _sort(parts: Iterable[BinaryRows], kept: KeptVector) -> Store:
    with kept.store.disk.attempt():
        for rows in parts:
            kept = kept if kept.takes_rows(rows) else kept.emptied()
            kept = kept.plus_rows(rows)
        return kept.emptied().store


def _reread_ranges(read: ReadParts, room: int) -> tuple[ReadRanges, Extent]:
    """Sort on a full disk: slowly, by reading all the rows for each range of `room` scores."""
    extent = functools.reduce(Extent.join, map(Extent.of, map(sweep_curve, read())), NO_ROWS)
    return functools.partial(_ranges, read, room), extent


def _ranges(read: ReadParts, room: int) -> Iterator[Curves]:
    ceiling = None
    while True:
        highest: list[ScoreCounts] = []
        for rows in read():
            entries = ScoreCounts.of(sweep_curve(rows))
            first = 0 if ceiling is None else int(np.count_nonzero(entries.scores >= ceiling))
            if first < entries.size:
                joined = join([*highest, entries.part(first, first + room)])
                highest = [ScoreCounts.of(joined.curve()).part(0, room)]
        if not highest or not highest[0].size:
            return
        ceiling = highest[0].scores[-1]
        yield highest[0].curve()


def _in_sweep_order(ranges: ReadRanges, extent: Extent, statistics: Statistics) -> Extent:
    """With weights added up in the order of the sweep, if a fold could tell the difference."""
    if not (extent.weighted and statistics.folds):
        return extent
    ends = _map_ranges(ranges(), lambda curve, tp, fp: (tp + curve.positives, fp + curve.negatives))
    return extent._replace(positives=ends[-1][0], negatives=ends[-1][1])


def _map_ranges(ranges: Iterable[Curves], use: Callable[[Curves, float, float], T]) -> list[T]:
    """`use` gets each range's sweep, with TP and FP above it. No rows make one empty range."""
    found, tp, fp = [], 0.0, 0.0
    for curve in ranges:
        after = tp + curve.positives, fp + curve.negatives
        found.append(use(curve, tp, fp))
        tp, fp = after
        del curve  # before the next range is read
    return found or [use(Curves(np.empty(0), np.zeros(1), np.zeros(1), False), 0, 0)]
