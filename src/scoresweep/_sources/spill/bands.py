"""Sweep a matrix that lies in slabs, within a memory limit.

A band of columns is gathered from all the slabs, and swept as a matrix in memory is. Pooled entries
are counted against one ladder, a slab at a time. A column that is too long for a band, and pooled
entries with too many positives for a ladder, go through a store of sorted runs.
"""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from scoresweep._data.binary import BinaryRows
from scoresweep._sources.spill.disk import Disk
from scoresweep._sources.spill.kept_vector import read_in_parts
from scoresweep._sources.spill.slabs import Slab, SpilledSlab
from scoresweep._summaries import columnwise
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.ordering import read_sweep
from scoresweep._summaries.readings import Reads, Swept, stack_sweeps
from scoresweep._summaries.shared_ladders import Positives
from scoresweep._threads import map_chunks, thread_count, threads

SWEEP_BYTES = 32  # for each row of a binary problem; twice with weights
RUNG_BYTES = 128  # for each positive on a ladder
SHARED_RUNG_BYTES = 192  # the same, where the positives are first collected from all the slabs
LADDER_BYTES = 16  # for each entry of a band, at most, but never more than one thread's
THREAD_BYTES = RUNG_BYTES * columnwise.BAND_POSITIVES
LIMIT_A_PART_ENTRY = 512  # of the parts that go to a store


class Bands:
    def __init__(self, slabs: list[Slab | SpilledSlab], like: Slab, limit: int, disk: Disk) -> None:
        """`like` has dtypes that hold all the rows. Half the limit is for a band, half for work."""
        self._slabs, self._half, self._disk = slabs, limit // 2, disk
        self._like = like = like._replace(predicted=None)
        self._rows, self._width = sum(slab.size for slab in slabs), like.width
        self._sweep_bytes = SWEEP_BYTES * (1 if like.weights is None else 2)
        is_viewed = len(slabs) == 1 and isinstance(slabs[0], Slab)
        assert like.scores is not None
        entry_bytes = 1 + (0 if is_viewed else like.scores.itemsize)
        entry_bytes += LADDER_BYTES if self._half < THREAD_BYTES else 0
        # The softmax is copied once more, to be turned.
        row_bytes = like.band(0, 0).row_bytes + (0 if like.softmax is None else 32)
        room = self._half // self._rows
        fits = self._sweep_bytes <= room
        self._band_width = max(0, room - row_bytes) // entry_bytes if fits else 0

    def read_columns(self, reads: Reads) -> Swept:
        if not self._band_width:
            return stack_sweeps([self.read_column(number, reads) for number in range(self._width)])
        starts = range(0, self._width, self._band_width)
        with threads(self._threads):
            found = [columnwise.read_columns(self._band(first), reads) for first in starts]
        values = {
            read: np.concatenate([own.values[read] for own in found]) for read in found[0].values
        }
        return Swept(values, *(np.concatenate([own[side] for own in found]) for side in (1, 2)))

    def read_column(self, number: int, reads: Reads) -> Swept:
        if self._band_width:
            return read_sweep(self._band(number, 1).column(0), reads)
        return read_in_parts(self._parts(number, number + 1), reads, self._half, self._disk)

    def read_pooled(self, reads: Reads) -> Swept:
        if self._band_width >= self._width:
            matrix = self._band(0)
            rungs = columnwise.pooled_rungs(matrix, reads)
            if rungs is None:
                needed = self._rows * self._width * self._sweep_bytes
            else:
                needed = rungs * (RUNG_BYTES + 16 * columnwise.POOLED_TASKS)
            if needed <= self._half:
                return columnwise.read_pooled(matrix, reads)
            del matrix
        if swept := self._read_on_one_ladder(reads):
            return swept
        return read_in_parts(self._parts(0, self._width), reads, self._half, self._disk)

    def _read_on_one_ladder(self, reads: Reads) -> Swept | None:
        """Count each slab against the positives of them all. None if no ladder fits or serves."""
        most, scores = self._half // SHARED_RUNG_BYTES, self._like.scores
        assert scores is not None
        is_too_long = self._like.classes is not None and self._rows > most
        if is_too_long or reads.every_point or scores.dtype.hasobject or scores.itemsize > 8:
            return None
        positives, masked = None, self._like.weights is not None
        for slab in self._slabs:
            matrix = self._gather([slab], 0, self._width)
            room = most - (len(positives.columns) if positives else 0)
            is_crowded = matrix.truth.ndim == 2 and np.count_nonzero(matrix.truth == 1) > room
            if is_crowded or not columnwise.ladders_serve(matrix, reads):
                return None
            own, masked = Positives.of(matrix), masked or matrix.ignores
            positives = positives.join(own) if positives else own
            del matrix  # before the next slab is read
        assert positives is not None
        positives = positives.by_column()
        counts = sum(
            positives.count_places(self._gather([slab], 0, self._width), True, masked)
            for slab in self._slabs
        )
        return positives.read(np.asarray(counts), reads, True, masked)

    @property
    def _threads(self) -> int:
        each = max(self._rows * self._sweep_bytes, THREAD_BYTES)
        return max(1, min(thread_count(), self._half // each))

    def _band(self, first: int, width: int | None = None) -> ScoreMatrix:
        last = min(first + (width or self._band_width), self._width)
        return self._gather(self._slabs, first, last)

    def _gather(self, slabs: list[Slab | SpilledSlab], first: int, last: int) -> ScoreMatrix:
        is_band, only = last - first < self._width, slabs[0]
        if len(slabs) == 1 and isinstance(only, Slab):
            only = only._replace(predicted=None)
            if only.is_like(self._like):
                return only.band(first, last).matrix(first, is_band)
        starts = [0, *accumulate(slab.size for slab in slabs)]
        band = self._like.room(starts[-1], last - first, turned=True)

        def fill(index: int, _: int) -> None:
            slab, own = slabs[index], band.part(slice(starts[index], starts[index + 1]))
            if isinstance(slab, SpilledSlab):
                slab.read_into(own, first)
            else:
                own.write(0, slab.band(first, last))

        map_chunks(fill, len(slabs), 1)
        return band.matrix(first, is_band)

    def _parts(self, first: int, last: int) -> Iterator[BinaryRows]:
        """The entries of these columns as binary rows, a few at a time."""
        most = max(self._half // LIMIT_A_PART_ENTRY, 256)
        for slab in self._slabs:
            step = max(1, most // slab.size)
            if isinstance(slab, SpilledSlab):
                step = max(step, slab.strip_width)
            for start in range(first, last, step):
                band = slab.band(start, min(start + step, last))
                for part in band.cut(max(1, most // band.width)):
                    truth, scores, weights = part.matrix(start, is_band=True).pooled()
                    yield BinaryRows(
                        truth._replace(labels=truth.labels.flat()),
                        scores.with_values(scores.values.reshape(-1)),
                        None if weights is None else weights.reshape(-1),
                    )
