"""Rows of a score matrix, in memory or on disk, from which any band of columns can be read."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scoresweep._data.arrays import all_rows
from scoresweep._data.indicators import MISSING
from scoresweep._data.numbers import read_scores
from scoresweep._kernels.arrays.tiles import copy_columns
from scoresweep._sources.memory.multilabel import Multilabel
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.spill.disk import SpillFile
from scoresweep._summaries.losses import Softmax
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.surveys import softmax_of
from scoresweep._types import Array

STRIP_ENTRIES = 1 << 15  # the least that pays for a record
TURNED_COLUMNS = 16  # copied together, which spares reading a cache line for each item


class MatrixBatch(NamedTuple):
    """Checked rows that are not ignored. Every array has the rows along its first axis.

    The first three have a column for each label. A multiclass batch has `classes`, each row's
    column number, and a multilabel one has `marks` instead.
    """

    scores: Array  # None only in a state of format 1, whose reader makes other rows of it
    marks: Array | None = None
    predicted: Array | None = None  # multilabel marks
    classes: Array | None = None
    weights: Array | None = None
    softmax: Array | None = None

    @classmethod
    def of(cls, problem: Problem) -> "MatrixBatch":
        """It may share the caller's arrays."""
        matrix = problem.ranked
        batch = cls(all_rows(matrix.scores.exact()), weights=problem.weights)
        if isinstance(problem, Multilabel):
            predicted = problem.pred and problem.pred.block(slice(None))
            batch = batch._replace(marks=matrix.truth, predicted=predicted)
        else:
            softmax = matrix.softmax and matrix.softmax.table.T
            batch = batch._replace(classes=matrix.narrowed().truth, softmax=softmax)
        return batch if problem.kept is None else batch.part(problem.kept)

    def with_softmax(self) -> "MatrixBatch":
        """For logits. Multilabel ones need none."""
        if self.classes is None:
            return self
        return self._replace(
            softmax=softmax_of(read_scores("y_score", self.scores), None)[0].table.T
        )

    @property
    def size(self) -> int:
        return len(self.scores)

    @property
    def width(self) -> int:
        return int(self.scores.shape[1])

    @property
    def row_bytes(self) -> int:
        return sum(
            array.itemsize * math.prod(array.shape[1:]) for array in self if array is not None
        )

    def is_like(self, other: "MatrixBatch") -> bool:
        """Whether both have the same arrays, in the same dtypes."""
        return all(
            ours is theirs if ours is None or theirs is None else ours.dtype == theirs.dtype
            for ours, theirs in zip(self, other, strict=True)
        )

    def part(self, rows: slice | Array) -> "MatrixBatch":
        return MatrixBatch._make(None if array is None else array[rows] for array in self)

    def cut(self, rows: int) -> Iterator["MatrixBatch"]:
        return (self.part(slice(start, start + rows)) for start in range(0, self.size, rows))

    def band(self, first: int, last: int) -> "MatrixBatch":
        wide = [None if array is None else array[:, first:last] for array in self[:3]]
        return MatrixBatch._make([*wide, *self[3:]])

    def room(self, rows: int, width: int | None = None, turned: bool = False) -> "MatrixBatch":
        """Empty arrays like these. With `turned`, the scores of a column are adjacent."""

        def empty(place: int, like: Array) -> Array:
            shape = (width,) if width and place < 3 else like.shape[1:]
            return np.empty((rows, *shape), like.dtype, "F" if turned and not place else "C")

        return MatrixBatch._make(
            None if array is None else empty(i, array) for i, array in enumerate(self)
        )

    def write(self, start: int, source: "MatrixBatch") -> None:
        """Rows without weights each get a weight of 1."""
        rows = slice(start, start + source.size)
        for array, given in zip(self, source, strict=True):
            if array is not None:
                array[rows] = 1 if given is None else given

    def matrix(self, first: int = 0, is_band: bool = False) -> ScoreMatrix:
        """A band, which begins at column `first`, gets marks, since its rows' classes may lie
        outside it.
        """
        truth, ignores = self.classes, False
        if truth is None:
            truth = np.ascontiguousarray(self.marks)
            ignores = bool(truth.max() == MISSING)
        elif is_band:
            inside = np.flatnonzero((truth >= first) & (truth < first + self.width))
            columns, truth = truth[inside] - first, np.zeros(self.scores.shape, np.uint8)
            truth[inside, columns] = 1
        softmax = None if self.softmax is None else Softmax(np.ascontiguousarray(self.softmax.T))
        scores = read_scores("y_score", self.scores)
        return ScoreMatrix(truth, scores, self.weights, ignores, softmax)


class SpilledBatch(NamedTuple):
    """One record holds the arrays that have no columns, and each other one a strip of columns."""

    file: SpillFile
    size: int
    like: MatrixBatch  # with no rows
    strip_width: int
    offsets: Array

    @classmethod
    def of(cls, batch: MatrixBatch, file: SpillFile) -> "SpilledBatch":
        strip = min(-(-STRIP_ENTRIES // batch.size), max(1, batch.width // TURNED_COLUMNS))
        offsets = file.append([tuple(batch[3:])])
        step = strip * -(-min(TURNED_COLUMNS, -(-batch.width // 8)) // strip)
        for first in range(0, batch.width, step):
            turned = [_turned(array) for array in batch.band(first, first + step)[:3]]
            offsets += file.append(
                [None if array is None else array[at : at + strip] for array in turned]
                for at in range(0, min(step, batch.width - first), strip)
            )
        return cls(file, batch.size, batch.room(0), strip, np.array(offsets))

    def band(self, first: int, last: int) -> MatrixBatch:
        band = self.like.room(self.size, last - first, turned=True)
        self.read_into(band, first)
        return band

    def read_into(self, band: MatrixBatch, first: int) -> None:
        """Fill `band`, which has room for these rows and some columns from `first` on."""
        strip, last = self.strip_width, first + band.width
        facts, _ = self.file.read(int(self.offsets[0]))
        for array, given in zip(band[3:], facts, strict=True):
            if array is not None:
                array[:] = 1 if given is None else given
        for start in range(first - first % strip, last, strip):
            turned, _ = self.file.read(int(self.offsets[1 + start // strip]))
            low, high = max(first, start), min(last, start + strip)
            for array, columns in zip(band[:3], turned, strict=True):
                if array is not None:
                    array[:, low - first : high - first] = columns[low - start : high - start].T


def _turned(matrix: Array | None) -> Array | None:
    if matrix is None:
        return None
    if matrix.dtype.hasobject or matrix.itemsize > 8:
        return matrix.T.copy()
    return copy_columns(matrix, np.arange(matrix.shape[1]))
