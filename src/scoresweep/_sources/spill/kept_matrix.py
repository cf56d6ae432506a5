"""Score matrices in bounded memory: a buffer, and earlier batches."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.arrays import concatenate_exactly
from scoresweep._data.indicators import MISSING
from scoresweep._data.settings import Settings
from scoresweep._sources.memory.reading import read_problem
from scoresweep._sources.merged import Sweeper
from scoresweep._sources.spill.bands import Bands
from scoresweep._sources.spill.disk import Disk
from scoresweep._sources.spill.matrix_batches import MatrixBatch, SpilledBatch
from scoresweep._sources.summary import Summary, lacks_cells, sums_of
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._types import Array

SMALL_BUFFER, LARGEST_BUFFER = 1 << 21, 1 << 29
LARGEST_BLOCK = 1 << 25
# A batch's arrays that have no columns are copied whole, so they get a small share of the limit.
LIMIT_A_BATCH_ROW = 2048


class MatrixContents(NamedTuple):
    """As they are saved, or handed to another accumulator."""

    size: int
    batches: Iterable[MatrixBatch]


class KeptMatrix(NamedTuple):
    """Immutable: the first `size` rows of the buffer never change. Rows take half the limit."""

    limit: int
    disk: Disk
    batches: tuple[MatrixBatch | SpilledBatch, ...] = ()
    buffer: MatrixBatch | None = None
    size: int = 0
    like: MatrixBatch | None = None  # no rows, in dtypes that hold all the rows exactly
    whole_ends: Array | None = None  # the lowest and highest integer score, which decide that dtype

    def takes(self, rows: MatrixBatch | MatrixContents) -> bool:
        buffer = self.buffer
        if (
            buffer is None
            or not isinstance(rows, MatrixBatch)
            or self.size + rows.size > buffer.size
        ):
            return False
        # Integers are not taken as they are, since their size decides the dtype of all the scores.
        return rows.is_like(buffer) and rows.scores.dtype.kind == "f"

    def needs_emptying(self, rows: MatrixBatch | MatrixContents) -> bool:
        return not (self._noting(rows) if isinstance(rows, MatrixBatch) else self)._has_room(
            rows.size
        )

    def _has_room(self, rows: int) -> bool:
        like, buffer = self.like, self.buffer
        if like is None or self.size + rows > self._capacity(like):
            return False
        # A buffer can be moved to a larger or a wider one only while it is small.
        return buffer is None or buffer.is_like(like) or _bytes(buffer) <= self._small

    def emptied(self) -> "KeptMatrix":
        if self.buffer is None:
            return self
        full = self.buffer.part(slice(self.size))
        kept = self._replace(buffer=None, size=0)
        if kept._memory + _bytes(self.buffer) + LARGEST_BUFFER <= self.limit // 2:
            return kept._replace(batches=(*self.batches, full))
        file = self.disk.file(0)
        spilled = [SpilledBatch.of(batch, file) for batch in full.cut(self._batch_rows)]
        return kept._replace(batches=(*self.batches, *spilled))

    def plus(self, rows: MatrixBatch | MatrixContents) -> "KeptMatrix":
        if self.buffer and isinstance(rows, MatrixBatch) and self.takes(rows):
            self.buffer.write(self.size, rows)
            return self._replace(size=self.size + rows.size)
        kept = self
        for batch in [rows] if isinstance(rows, MatrixBatch) else rows.batches:
            kept = kept._noting(batch)
            assert kept.like is not None
            for part in batch.cut(self._capacity(kept.like)):
                kept = kept if kept._has_room(part.size) else kept.emptied()
                kept = kept._plus_part(part)
        return kept

    def _plus_part(self, batch: MatrixBatch) -> "KeptMatrix":
        like, buffer, size = self.like, self.buffer, self.size + batch.size
        assert like is not None
        if buffer is None or size > buffer.size or not buffer.is_like(like):
            few = self._small // like.row_bytes
            buffer = like.room(few if size <= few else self._capacity(like))
            if self.buffer is not None:
                buffer.write(0, self.buffer.part(slice(self.size)))
        buffer.write(self.size, batch)
        return self._replace(buffer=buffer, size=size)

    def _noting(self, batch: MatrixBatch) -> "KeptMatrix":
        like, ends, scores = self.like or batch.room(0), self.whole_ends, batch.scores
        if batch.weights is not None:
            like = like._replace(weights=np.empty(0))
        is_whole = scores.dtype.kind in "iu"
        added = np.array([scores.min(), scores.max()] if is_whole else [], scores.dtype.type)
        if ends is None or is_whole or added.dtype != ends.dtype:
            ends = np.sort(concatenate_exactly([added] if ends is None else [ends, added]))
            ends = ends[[0, -1] if len(ends) else []]
            like = like._replace(scores=np.empty((0, batch.width), ends.dtype))
        return self._replace(like=like, whole_ends=ends)

    def _capacity(self, like: MatrixBatch) -> int:
        return max(1, min(self.limit // 2, LARGEST_BUFFER) // like.row_bytes)

    @property
    def _small(self) -> int:
        return min(self.limit // 16, SMALL_BUFFER)

    @property
    def _batch_rows(self) -> int:
        return max(self.limit // LIMIT_A_BATCH_ROW, 256)

    @property
    def _memory(self) -> int:
        held = [batch for batch in (*self.batches, self.buffer) if isinstance(batch, MatrixBatch)]
        return sum(map(_bytes, held))

    def settled(self) -> "KeptMatrix":
        """Ready for the methods below: what is read back from disk takes the buffer's place."""
        has_spilled = any(isinstance(batch, SpilledBatch) for batch in self.batches)
        return self.emptied() if has_spilled else self

    def contents(self) -> MatrixContents:
        return MatrixContents(sum(batch.size for batch in self._all_batches()), self._blocks())

    def answer(self, summary: Summary, plan: Plan, settings: Settings) -> tuple[Summary, Sweeper]:
        """The summary with all that the plan needs of it, and the sweeps."""
        lacks_counts = (
            (plan.of_counts or plan.of_cells) and summary.counts is None
        ) or lacks_cells(summary, plan)
        if lacks_counts or sums_of(plan).keys() - summary.sums.keys():
            found = self._summarise(summary, plan, settings)
            counts, cells = summary.counts or found.counts, summary.cells
            cells = cells if summary.schema.has_pred else found.cells
            summary = summary._replace(counts=counts, sums=found.sums, cells=cells)

        def sweep(scope: Scope, statistics: Statistics) -> CurveValues:
            assert self.like is not None
            bands = Bands(self._all_batches(), self.like, self.limit - self._memory, self.disk)
            if scope is Scope.POSITIVE:
                return bands.sweep_column(summary.schema.positive_column(settings), statistics)
            return (
                bands.sweep_pooled(statistics)
                if scope is Scope.POOLED
                else bands.sweep_columns(statistics)
            )

        return summary, sweep

    def _summarise(self, summary: Summary, plan: Plan, settings: Settings) -> Summary:
        schema, found = summary.schema, None
        settings = schema.numbered(settings)._replace(
            ignore_label=MISSING if schema.multilabel else None
        )
        for block in self._blocks():
            truth = block.classes if block.marks is None else block.marks
            problem = read_problem(truth, block.scores, block.predicted, block.weights, settings)
            part = Summary.of(problem, [plan])
            found = found.join(part) if found else part
            del block, truth, problem  # before the next batch is read
        assert found is not None
        return found

    def _all_batches(self) -> list[MatrixBatch | SpilledBatch]:
        latest = [] if self.buffer is None else [self.buffer.part(slice(self.size))]
        return [*self.batches, *latest]

    def _blocks(self) -> Iterator[MatrixBatch]:
        """All the rows, a few at a time, in the dtype of all the scores."""
        if (like := self.like) is None:
            return
        rows = min(max(1, min(self.limit // 16, LARGEST_BLOCK) // like.row_bytes), self._batch_rows)
        for batch in self._all_batches():
            for block in batch.band(0, like.width).cut(rows):
                block = block._replace(scores=block.scores.astype(like.scores.dtype, copy=False))
                yield block
                del block


def _bytes(batch: MatrixBatch) -> int:
    return batch.size * batch.row_bytes
