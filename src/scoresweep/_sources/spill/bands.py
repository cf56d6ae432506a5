"""Sweep a matrix that lies in batches, within a memory limit.

A band of columns is gathered from all the batches, and swept as in memory. Columns that are too
long for that, and pooled entries, are counted against ladders, a few batches at a time. Those with
too many positives for a ladder go through a store of sorted runs.
"""

import functools
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from scoresweep._data.binary import BinaryRows
from scoresweep._sources.spill.disk import Disk
from scoresweep._sources.spill.kept_vector import sweep_in_parts
from scoresweep._sources.spill.matrix_batches import MatrixBatch, SpilledBatch
from scoresweep._summaries import columnwise
from scoresweep._summaries.corners import KeepCorners, corners_of_columns, corners_of_entries
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.ordering import sweep_statistics
from scoresweep._summaries.shared_ladders import Positives
from scoresweep._summaries.statistics import CurveValues, Statistics, stack_labels
from scoresweep._threads import map_chunks, thread_count, threads

SWEEP_BYTES = 32  # for each row of a binary problem; twice with weights
RUNG_BYTES = 128  # for each positive on a ladder
SHARED_RUNG_BYTES = 192  # the same, where the positives are first collected from all the batches
CORNER_BYTES = 320  # the same, with the threads' counts and the curve's corners
LADDER_BYTES = 16  # for each entry of a band, at most, but never more than one thread's
THREAD_BYTES = RUNG_BYTES * columnwise.BAND_POSITIVES
LIMIT_A_PART_ENTRY = 512  # of the parts that go to a store


class Bands:
    def __init__(
        self, batches: list[MatrixBatch | SpilledBatch], like: MatrixBatch, limit: int, disk: Disk
    ) -> None:
        """`like` has dtypes that hold all the rows. Half the limit is for a band, half for work."""
        self._batches, self._half, self._disk = batches, limit // 2, disk
        self._like = like = like._replace(predicted=None)
        self._rows, self._width = sum(batch.size for batch in batches), like.width
        self._sweep_bytes = SWEEP_BYTES * (1 if like.weights is None else 2)
        is_viewed = len(batches) == 1 and isinstance(batches[0], MatrixBatch)
        entry_bytes = 1 + (0 if is_viewed else like.scores.itemsize)
        entry_bytes += LADDER_BYTES if self._half < THREAD_BYTES else 0
        # The softmax is copied once more, to be turned.
        row_bytes = like.band(0, 0).row_bytes + (0 if like.softmax is None else 32)
        room = self._half // self._rows
        fits = self._sweep_bytes <= room
        self._band_width = max(0, room - row_bytes) // entry_bytes if fits else 0

    def sweep_columns(self, statistics: Statistics) -> CurveValues:
        if found := self._corners(statistics, pooled=False):
            return found
        if not self._band_width:
            return _side_by_side(list(self._sweep_long_columns(statistics)))
        starts = range(0, self._width, self._band_width)
        with threads(self._threads):
            return _side_by_side(
                [columnwise.sweep_columns(self._band(first), statistics) for first in starts]
            )

    def _sweep_long_columns(self, statistics: Statistics) -> Iterator[CurveValues]:
        """As many at a time as there is room for the ladders of."""
        sizes = sum(map(columnwise.positives_of, self._matrices(0, self._width)))
        reached, first = np.r_[0, np.cumsum(sizes)], 0
        while first < self._width:
            last = int(reached.searchsorted(reached[first] + self._most_rungs, "right")) - 1
            found = self._sweep_ladders(first, last, False, statistics) if last > first else None
            columns = range(first, max(last, first + 1))
            yield found or stack_labels([self.sweep_column(at, statistics) for at in columns])
            first = columns.stop

    def sweep_column(self, number: int, statistics: Statistics) -> CurveValues:
        if self._band_width:
            return sweep_statistics(self._band(number, 1).column(0), statistics)
        return self._sweep_in_parts(number, number + 1, statistics)

    def sweep_pooled(self, statistics: Statistics) -> CurveValues:
        if found := self._corners(statistics, pooled=True):
            return found
        if self._band_width >= self._width:
            matrix = self._band(0)
            rungs = columnwise.pooled_rungs(matrix, statistics)
            if rungs is None:
                needed = self._rows * self._width * self._sweep_bytes
            else:
                needed = rungs * (RUNG_BYTES + 16 * columnwise.POOLED_TASKS)
            if needed <= self._half:
                return columnwise.sweep_pooled(matrix, statistics)
            del matrix
        is_too_long = self._like.classes is not None and self._rows > self._most_rungs
        found = None if is_too_long else self._sweep_ladders(0, self._width, True, statistics)
        return found or self._sweep_in_parts(0, self._width, statistics)

    def _corners(self, statistics: Statistics, pooled: bool) -> CurveValues | None:
        """If whole curves are all that is asked of a matrix that fits, it needs no sort."""
        if statistics.folds != (KeepCorners(),) or self._band_width < self._width:
            return None
        matrix = self._band(0)
        if columnwise.positives_of(matrix).sum() * CORNER_BYTES > self._half:
            return None
        each = [corners_of_entries(matrix)] if pooled else corners_of_columns(matrix)
        totals = np.array([[curve.tp[-1:].sum(), curve.fp[-1:].sum()] for curve in each])
        found = np.fromiter(each, object), totals[:, 0], totals[:, 1]
        corners, positives, negatives = (values[0] if pooled else values for values in found)
        return CurveValues({KeepCorners(): corners}, positives, negatives)

    def _sweep_in_parts(self, first: int, last: int, statistics: Statistics) -> CurveValues:
        return sweep_in_parts(lambda: self._parts(first, last), statistics, self._half, self._disk)

    def _sweep_ladders(
        self, first: int, last: int, pooled: bool, statistics: Statistics
    ) -> CurveValues | None:
        """Count the rows against the positives of them all. None if no ladder fits or serves."""
        scores = self._like.scores
        if statistics.every_point or scores.dtype.hasobject or scores.itemsize > 8:
            return None
        positives, masked = None, self._like.weights is not None
        for matrix in self._matrices(first, last):
            room = self._most_rungs - (len(positives.columns) if positives else 0)
            is_crowded = matrix.truth.ndim == 2 and np.count_nonzero(matrix.truth == 1) > room
            if is_crowded or not columnwise.ladders_serve(matrix, statistics):
                return None
            found, masked = Positives.of(matrix), masked or matrix.ignores
            positives = positives.join(found) if positives else found
            del matrix  # before the next rows are read
        assert positives is not None
        positives = positives.by_column()
        count = functools.partial(positives.count_places, pooled=pooled, masked=masked)
        counts = sum(map(count, self._matrices(first, last)))
        return positives.statistics(np.asarray(counts), statistics, pooled, masked)

    @property
    def _most_rungs(self) -> int:
        return self._half // SHARED_RUNG_BYTES

    def _matrices(self, first: int, last: int) -> Iterator[ScoreMatrix]:
        """These columns, of as many batches at a time as a quarter of the limit holds."""
        row_bytes = self._like.band(first, last).row_bytes + (last - first) * 2 + 32
        start, rows = 0, 0
        for number, batch in enumerate(self._batches):
            if rows and (rows + batch.size) * row_bytes > self._half // 2:
                yield self._gather(self._batches[start:number], first, last)
                start, rows = number, 0
            rows += batch.size
        yield self._gather(self._batches[start:], first, last)

    @property
    def _threads(self) -> int:
        each = max(self._rows * self._sweep_bytes, THREAD_BYTES)
        return max(1, min(thread_count(), self._half // each))

    def _band(self, first: int, width: int | None = None) -> ScoreMatrix:
        last = min(first + (width or self._band_width), self._width)
        return self._gather(self._batches, first, last)

    def _gather(
        self, batches: list[MatrixBatch | SpilledBatch], first: int, last: int
    ) -> ScoreMatrix:
        is_band, only = last - first < self._width, batches[0]
        if len(batches) == 1 and isinstance(only, MatrixBatch):
            only = only._replace(predicted=None)
            if only.is_like(self._like):
                return only.band(first, last).matrix(first, is_band)
        starts = [0, *accumulate(batch.size for batch in batches)]
        band = self._like.room(starts[-1], last - first, turned=True)

        def fill(index: int, _: int) -> None:
            batch, rows = batches[index], band.part(slice(starts[index], starts[index + 1]))
            if isinstance(batch, SpilledBatch):
                batch.read_into(rows, first)
            else:
                rows.write(0, batch.band(first, last))

        map_chunks(fill, len(batches), 1)
        return band.matrix(first, is_band)

    def _parts(self, first: int, last: int) -> Iterator[BinaryRows]:
        """The entries of these columns as binary rows, a few at a time."""
        most = max(self._half // LIMIT_A_PART_ENTRY, 256)
        for batch in self._batches:
            step = max(1, most // batch.size)
            if isinstance(batch, SpilledBatch):
                step = max(step, batch.strip_width)
            for start in range(first, last, step):
                band = batch.band(start, min(start + step, last))
                for part in band.cut(max(1, most // band.width)):
                    truth, scores, weights = part.matrix(start, is_band=True).pooled()
                    yield BinaryRows(
                        truth._replace(labels=truth.labels.flat()),
                        scores.with_values(scores.values.reshape(-1)),
                        None if weights is None else weights.reshape(-1),
                    )


def _side_by_side(bands: list[CurveValues]) -> CurveValues:
    values, positives, negatives = zip(*bands, strict=True)
    joined = {key: np.concatenate([band[key] for band in values]) for key in values[0]}
    return CurveValues(joined, np.concatenate(positives), np.concatenate(negatives))
