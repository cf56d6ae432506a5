"""Sweep a matrix whose rows lie in several parts, by sharing only its positives.

Every part builds the same ladders (`_kernels/ladders.pyx`) from the positives of all the parts, and
counts its own entries against them. Those counts add up to the counts of the whole matrix.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scoresweep._data.numbers import Scores
from scoresweep._kernels.arrays.entries import Entries
from scoresweep._kernels.ordering.ladders import Ladders
from scoresweep._summaries import columnwise
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._types import Array


def ranked_at(matrix: ScoreMatrix, rows: Array, columns: Array) -> Array:
    """The values by which these entries are ranked."""
    values = matrix.scores.values
    found: Array = values[(*np.unravel_index(rows, values.shape[:-1]), columns)]
    return found if matrix.softmax is None else matrix.softmax.part(rows).ranks(found)


class Positives(NamedTuple):
    """The positive entries of the columns that are `kept`. `sizes` counts those of every column."""

    columns: Array
    values: Array
    weights: Array | None
    sizes: Array
    kept: Array

    @classmethod
    def of(cls, matrix: ScoreMatrix) -> "Positives":
        truth, width = matrix.truth, matrix.shape[1]
        if truth.ndim == 2:
            rows, columns = np.divmod(np.flatnonzero(truth == 1), width)
        else:
            numbers = truth.astype(np.int64)
            rows = np.flatnonzero((numbers >= 0) & (numbers < width))
            columns = numbers[rows]
        weights = None if matrix.weights is None else matrix.weights[rows].astype(np.float64)
        values, sizes = ranked_at(matrix, rows, columns), np.bincount(columns, minlength=width)
        return cls(columns.astype(np.int32), values, weights, sizes, np.ones(width, bool))

    def join(self, other: "Positives") -> "Positives":
        """Scores of two dtypes have unlike keys, so then no column is kept."""
        kept = self.kept & other.kept & (self.values.dtype == other.values.dtype)
        both = self._only(kept), other._only(kept)
        columns, values = (np.concatenate([side[field] for side in both]) for field in (0, 1))
        weights = None if self.weights is None else np.concatenate([side[2] for side in both])
        return Positives(columns, values, weights, self.sizes + other.sizes, kept)

    def at_most(self, positives: int) -> "Positives":
        """Give up the most crowded columns, until the others have no more than this."""
        sizes = self.sizes * self.kept
        order, fits = np.argsort(sizes, kind="stable"), np.empty(len(sizes), bool)
        fits[order] = sizes[order].cumsum() <= positives
        return self._only(self.kept & fits)

    def by_column(self) -> "Positives":
        """As the methods below need them."""
        return self._take(np.argsort(self.columns, kind="stable"))

    def _only(self, kept: Array) -> "Positives":
        if np.array_equal(kept, self.kept):
            return self
        return self._take(kept[self.columns])._replace(kept=kept)

    def _take(self, which: Array | slice) -> "Positives":
        weights = None if self.weights is None else self.weights[which]
        return self._replace(
            columns=self.columns[which], values=self.values[which], weights=weights
        )

    def count_places(self, matrix: ScoreMatrix, pooled: bool, masked: bool) -> Array:
        """The weight of a part's entries at each place of the kept columns' ladders, in turn."""
        entries, found = columnwise.entries_of(matrix), []
        for band, ladders in self._ladders(entries, matrix, pooled, masked):
            found.append(columnwise.count_band(matrix, ladders, band))
        return np.concatenate(found)

    def statistics(
        self, counts: Array, statistics: Statistics, pooled: bool, masked: bool
    ) -> CurveValues:
        """From the counts of all the parts. Unless `pooled`, the last axis is the kept columns."""
        found, start = [], 0
        for band, ladders in self._ladders(None, None, pooled, masked):
            size, stop = 1 if pooled else band.last - band.first, start + ladders.places
            weighted = self.weights is not None
            found.append(columnwise.finish(ladders, counts[start:stop], statistics, size, weighted))
            start = stop
        out, folded = (np.concatenate(bands, axis=1) for bands in zip(*found, strict=True))
        if pooled:
            out, folded = out[:, 0], folded[:, 0]
        return statistics.answer(out, folded, out[-2], out[-1])

    def _ladders(
        self, entries: Entries | None, matrix: ScoreMatrix | None, pooled: bool, masked: bool
    ) -> Iterator[tuple[columnwise.Band, Ladders]]:
        """The ladders do not depend on how the columns are cut into bands."""
        if pooled:
            bands = [columnwise.Band(0, len(self.sizes), columnwise.TILE_ROWS)]
        else:
            most = int(self.sizes.max())
            sizes = np.where(self.kept, self.sizes, most + 1)
            bands = list(columnwise.cut_bands(matrix or self._as_matrix(), sizes, most))
        for band in bands:
            rungs = self._take(slice(*self.columns.searchsorted(band[:2])))._as_matrix()
            shared = columnwise.entries_of(rungs)
            rooms = [self.sizes.sum()] if pooled else self.sizes[band.first : band.last]
            yield band, Ladders(entries or shared, band.first, band.last, rooms, shared, masked)

    def _as_matrix(self) -> ScoreMatrix:
        """A row for each positive, and an ignored one, since a matrix must have a row."""
        width = len(self.sizes)
        values = np.append(self.values, np.zeros(1, self.values.dtype))[:, None]
        scores = Scores("y_score", np.broadcast_to(values, (len(values), width)))
        weights = None if self.weights is None else np.append(self.weights, 0)
        return ScoreMatrix(np.append(self.columns, width), scores, weights, True)
