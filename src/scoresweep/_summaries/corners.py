"""The corners of a curve: its points without those inside a run of negatives.

They give the ROC and the PR curve exactly, and there are at most two for each positive.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from scoresweep._kernels.ordering.ladders import Ladders
from scoresweep._summaries import columnwise
from scoresweep._summaries.curves import AREA_COUNT, NO_THRESHOLDS, Curves
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.statistics import Reducer
from scoresweep._threads import map_chunks, thread_count
from scoresweep._types import Array

MOST_POOLED_TASKS = 4  # each has its own counts


@dataclass(frozen=True)
class Corners:
    """The points of one curve from 1 on. It is no tuple, so an array holds it as one item."""

    thresholds: Array
    tp: Array
    fp: Array

    def around_rises(self, levels: Array) -> "Corners":
        """Both ends of each step in which `levels`, from point 0 on, rises; and the last point."""
        rises = np.diff(levels) > 0
        if not len(rises):
            return self
        kept = np.flatnonzero(rises | np.append(rises[1:], True))
        return Corners(self.thresholds[kept], self.tp[kept], self.fp[kept])


def end_to_end(parts: Sequence[Corners]) -> Corners:
    filled = [(part.thresholds, part.tp, part.fp) for part in parts if len(part.tp)]
    return Corners(*map(np.concatenate, zip(*filled or [(NO_THRESHOLDS,) * 3], strict=True)))


@dataclass(frozen=True)
class KeepCorners(Reducer):
    """For the sources that see a curve a stretch at a time.

    A plot may set `most_rises`. A curve that rises more often keeps so many, evenly spaced.
    """

    most_rises: int | None = None
    every_point = True

    def of_stretch(self, stretch: Curves) -> Corners:
        levels = stretch.tp
        if self.most_rises and stretch.positives:
            levels = np.ceil(levels / stretch.positives * self.most_rises)
        return Corners(stretch.thresholds, stretch.tp[1:], stretch.fp[1:]).around_rises(levels)

    def combine(self, parts: Sequence[Corners]) -> Any:
        whole = end_to_end(parts)
        return whole.around_rises(np.append(0, whole.tp))

    def of_several(self, curves: Curves) -> Array:
        raise NotImplementedError("groups have no curves")


def corners_of_columns(matrix: ScoreMatrix) -> list[Corners]:
    """In memory, only the positives are sorted."""
    positives, entries = columnwise.positives_of(matrix), columnwise.entries_of(matrix)
    bands = list(columnwise.cut_bands(matrix, positives, matrix.shape[0]))

    def sweep_band(index: int, _: int) -> list[Corners]:
        first, last, _ = band = bands[index]
        ladders = Ladders(entries, first, last, positives[first:last])
        counted = _count(matrix, ladders, band, 0, matrix.shape[0])
        return _corners(matrix, ladders, last - first, *counted)

    return [corners for band in map_chunks(sweep_band, len(bands), 1) for corners in band]


def corners_of_entries(matrix: ScoreMatrix) -> Corners:
    (rows, width), positives = matrix.shape, columnwise.positives_of(matrix).sum()
    ladder = Ladders(columnwise.entries_of(matrix), 0, width, [positives])
    band = columnwise.Band(0, width, columnwise.TILE_ROWS)
    # Sums of weights round, so their cut must not depend on the threads.
    tasks = min(thread_count(), MOST_POOLED_TASKS) if matrix.weights is None else MOST_POOLED_TASKS
    grain = max(-(-rows // tasks), (columnwise.BAND_ENTRIES + 8 * ladder.places) // width, 1)
    (counts, floors), *others = map_chunks(
        lambda start, stop: _count(matrix, ladder, band, start, stop), rows, grain
    )
    for other_counts, other_floors in others:
        counts += other_counts
        np.maximum(floors, other_floors, out=floors)
    return _corners(matrix, ladder, 1, counts, floors)[0]


def _count(
    matrix: ScoreMatrix, ladders: Ladders, band: columnwise.Band, start: int, stop: int
) -> tuple[Array, Array]:
    counts, floors = np.zeros(ladders.places), np.full(ladders.places, np.iinfo(np.int64).min)
    # Each call searches only where a floor could still sink, so the first ones are short.
    cuts = [start + (stop - start) // part for part in (24, 5)]
    for first, last in pairwise([start, *cuts, stop]):
        for rows in columnwise.stretches(first, last, band.last - band.first, band.tile_rows):
            if not ladders.count(*rows, band.tile_rows, counts, floors):
                columnwise.explain(matrix)
    return counts, floors


def _corners(
    matrix: ScoreMatrix, ladders: Ladders, size: int, counts: Array, floors: Array
) -> list[Corners]:
    tp, fp, sizes = ladders.sweep(counts, 0, np.empty((AREA_COUNT + 2, size)))
    dtype = matrix.scores.values.dtype.type if matrix.softmax is None else np.float64
    scores = matrix.scores.with_values(ladders.thresholds(counts, floors, dtype)).exact()
    ends = sizes.cumsum().tolist()
    return [
        Corners(scores[start:stop], tp[start:stop], fp[start:stop])
        for start, stop in zip([0, *ends], ends, strict=False)
    ]
