"""Match a matrix of scores to its classes, and view its columns or entries as binary rows."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from scoresweep._data.arrays import matrix_shape, reject, take_rows
from scoresweep._data.binary import BinaryRows, BinaryTruth
from scoresweep._data.indicators import MISSING
from scoresweep._data.labels import Labels, describe, positions
from scoresweep._data.numbers import Scores
from scoresweep._kernels.arrays.tiles import copy_columns
from scoresweep._messages import Keyword, Message
from scoresweep._summaries.counting import class_numbers, count_classes
from scoresweep._summaries.losses import Softmax
from scoresweep._summaries.statistics import CurveValues
from scoresweep._threads import map_chunks, thread_count
from scoresweep._types import Array, Label
from scoresweep.exceptions import InputError

# Up to here, threads take a column each. Longer columns are swept in turn, by all the threads.
COLUMN_TASK_ROWS = 1 << 21
MOST_COPIED_ROWS = 1 << 18
NOT_LISTED = "it is not in labels"


def match_classes(
    truth: Labels, classes: Array | None, ignore_label: Label | None = None, rule: str = NOT_LISTED
) -> tuple[Array, Array]:
    """The classes (by default those that occur, sorted), and each row's place among them."""
    if classes is not None and ignore_label is None and _are_numbers(truth, classes):
        return classes, truth.values
    present, _ = count_classes(truth, None, ignore_label)
    if classes is None:
        classes = present
    elif (unknown := positions(present, classes) < 0).any():
        places = class_numbers(truth, present, ignore_label).astype(np.intp)
        bad = np.append(unknown, False)[places]
        reject(truth.name, present.take(places, mode="clip"), bad, rule)
    return classes, class_numbers(truth, classes, ignore_label)


def _are_numbers(truth: Labels, classes: Array) -> bool:
    """Whether each row's label is its place among the classes already, as in most batches."""
    if truth.names is not None or not truth.values.dtype.kind == classes.dtype.kind == "i":
        return False
    low, high = truth.code_range()
    return low >= 0 and high < len(classes) and bool((classes == np.arange(len(classes))).all())


def check_columns(name: str, columns: int, classes: Array, given: bool) -> None:
    if columns != len(classes):
        source = "labels" if given else "y_true"
        advice = (
            "" if given else Message(" If {y_true} lacks some classes, list them all in labels.")
        )
        raise InputError(
            Message(
                "{} scores {} classes, but {} has {}: {}.{}",
                Keyword(name),
                columns,
                source,
                len(classes),
                describe(classes),
                advice,
            )
        )


class ScoreMatrix(NamedTuple):
    """Scores with a column for each label, and their truth: column numbers, or multilabel marks.

    With `ignores`, a row may have the number after the last column, or an entry may be MISSING.
    """

    truth: Array
    scores: Scores
    weights: Array | None
    ignores: bool = False
    softmax: Softmax | None = None  # if the columns are ranked by the probabilities of logits

    @property
    def shape(self) -> tuple[int, int]:
        return matrix_shape(self.scores.values)

    def part(self, rows: slice | Array) -> "ScoreMatrix":
        truth, scores, weights, ignores, softmax = self
        return ScoreMatrix(
            truth[rows],
            scores.with_values(take_rows(scores.values, rows)),
            None if weights is None else weights[rows],
            ignores,
            softmax and softmax.part(rows),
        )

    def narrowed(self) -> "ScoreMatrix":
        """With class numbers in the fewest bytes, for when each column reads them again."""
        narrow = np.min_scalar_type(self.shape[1] if self.truth.ndim == 1 else 0)
        return self._replace(truth=self.truth.astype(narrow, copy=False))

    def marks(self) -> Array:
        """The truth as multilabel marks."""
        if self.truth.ndim == 2:
            return self.truth
        rows, width = self.shape
        marks = np.zeros((rows, width), np.uint8)
        # The numbers may be the caller's own array, which another thread can change.
        marks[np.arange(rows), self.truth.astype(np.intp).clip(0, width - 1)] = 1
        if self.ignores:
            marks[self.truth == width] = MISSING
        return marks

    def column(self, number: int) -> BinaryRows:
        marks = self.truth[:, number] if self.truth.ndim == 2 else None
        return self._column(number, self.scores.values[..., number], marks)

    def columns(self, numbers: Array) -> Iterator[BinaryRows]:
        """Short columns are copied together, which spares reading a cache line for each item."""
        if len(numbers) < 2 or self.shape[0] > MOST_COPIED_ROWS:
            yield from map(self.column, numbers.tolist())
            return
        values = copy_columns(self.scores.values, numbers)
        marks = copy_columns(self.truth, numbers) if self.truth.ndim == 2 else [None] * len(numbers)
        yield from map(self._column, numbers.tolist(), values, marks)

    def _column(self, number: int, values: Array, marks: Array | None) -> BinaryRows:
        if marks is not None:
            truth = marked(marks, self.ignores)
        else:
            ignored = self.shape[1] if self.ignores else None
            truth = BinaryTruth(Labels("y_true", self.truth), number, None, ignored)
        name, originals = f"column {number} of {self.scores.name}", self.scores.originals
        values = values if self.softmax is None else self.softmax.ranks(values)
        return BinaryRows(truth, Scores(name, values, originals), self.weights)

    def pooled(self) -> BinaryRows:
        """Every entry as a row of one binary problem."""
        weights = self.weights
        weights = None if weights is None else np.broadcast_to(weights[:, None], self.shape)
        scores = self.scores
        if self.softmax is not None:
            columns = [self.column(number).scores.values for number in range(self.shape[1])]
            scores = Scores(scores.name, np.column_stack(columns))
        return BinaryRows(marked(self.marks(), self.ignores), scores, weights)

    def map_columns(
        self, numbers: Array, sweep: Callable[[BinaryRows], CurveValues]
    ) -> list[CurveValues]:
        """Sweep each of these columns as a binary problem of its own."""
        if not len(numbers):
            return []
        matrix, rows, size = self.narrowed(), self.shape[0], len(numbers)
        together = min(16, -(-size // thread_count())) if rows <= MOST_COPIED_ROWS else 1

        def sweep_some(start: int, stop: int) -> list[CurveValues]:
            return list(map(sweep, matrix.columns(numbers[start:stop])))

        grain = size if rows > COLUMN_TASK_ROWS else max(together, (1 << 16) // rows)
        return [found for part in map_chunks(sweep_some, size, grain) for found in part]


def marked(marks: Array, ignores: bool = False) -> BinaryTruth:
    return BinaryTruth(Labels("y_true", marks), 1, 0, MISSING if ignores else None)
