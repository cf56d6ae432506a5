"""Match a matrix of scores to its classes, and sweep it a column, a pair or all at a time."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np

from scoresweep._inputs.arrays import reject
from scoresweep._inputs.binary import BinaryRows, BinaryTruth
from scoresweep._inputs.labels import Labels, describe, positions
from scoresweep._inputs.numbers import Scores
from scoresweep._reduce.counting import class_numbers, count_classes
from scoresweep._reduce.ordering import sweep_areas
from scoresweep._summaries.formulas import Ratio
from scoresweep._summaries.tally import ROC_AUC
from scoresweep._threads import map_chunks
from scoresweep._types import Array

T = TypeVar("T")

# Up to here, threads take a column each. Longer columns are swept in turn, by all the threads.
COLUMN_TASK_ROWS = 1 << 21


def match_classes(truth: Labels, classes: Array | None) -> tuple[Array, Array]:
    """The classes (by default those that occur, sorted), and each row's place among them."""
    present, _ = count_classes(truth)
    if classes is None:
        classes = present
    elif (unknown := positions(present, classes) < 0).any():
        places = class_numbers(truth, present).astype(np.intp)
        reject(truth.name, present[places], unknown[places], "it is not in labels")
    return classes, class_numbers(truth, classes)


def check_columns(name: str, columns: int, classes: Array, given: bool) -> None:
    if columns != len(classes):
        source = "labels" if given else "y_true"
        advice = "" if given else " If y_true lacks some classes, list them all in labels."
        raise ValueError(
            f"{name} scores {columns} classes, but {source} has {len(classes)}: "
            f"{describe(classes)}.{advice}"
        )


class ScoreMatrix(NamedTuple):
    """Scores with a column a label. `truth` holds column numbers, or marks the true columns."""

    truth: Array
    scores: Scores
    weights: Array | None

    def marks(self, start: int, stop: int) -> Array:
        """Some rows of the indicator matrix, as bytes."""
        truth = self.truth[start:stop]
        if truth.ndim == 2:
            return np.ascontiguousarray(truth > 0).view(np.uint8)
        marks = np.zeros((len(truth), self.scores.values.shape[1]), np.uint8)
        marks[np.arange(len(truth)), truth] = 1
        return marks

    def column(self, number: int) -> BinaryRows:
        if self.truth.ndim == 1:
            truth = BinaryTruth(Labels("y_true", self.truth), number, None)
        else:
            truth = marked(self.truth[:, number] > 0)
        name = f"column {number} of {self.scores.name}"
        return BinaryRows(truth, Scores(name, self.scores.values[:, number]), self.weights)

    def each_column(self, sweep: Callable[[BinaryRows], T]) -> list[T]:
        rows, columns = self.scores.values.shape
        parts = map_chunks(
            lambda start, stop: [sweep(self.column(number)) for number in range(start, stop)],
            columns,
            columns if rows > COLUMN_TASK_ROWS else max(1, (1 << 16) // rows),
        )
        return [result for part in parts for result in part]

    def pooled(self) -> BinaryRows:
        """Every entry as a row of one binary problem."""
        shape = self.scores.values.shape
        weights = None if self.weights is None else np.broadcast_to(self.weights[:, None], shape)
        return BinaryRows(marked(self.marks(0, shape[0])), self.scores, weights)

    def pairwise_roc_auc(self) -> tuple[Array, Array]:
        """After Hand and Till (2001): the AUC of each pair of classes that occur, and its rows."""
        order = np.argsort(self.truth.astype(np.min_scalar_type(self.truth.max())), kind="stable")
        members = np.split(order, np.bincount(self.truth.astype(np.intp)).cumsum()[:-1])
        pairs = list(combinations([c for c, rows in enumerate(members) if len(rows)], 2))

        def sweep_pair(index: int, _: int) -> tuple[float, int]:
            rows = np.concatenate([members[number] for number in pairs[index]])
            truth, total = Labels("y_true", self.truth[rows]), 0.0
            for own in pairs[index]:
                scores = Scores(self.scores.name, self.scores.values[rows, own])
                binary = BinaryRows(BinaryTruth(truth, own, None), scores, None)
                total += sweep_areas(binary, 1 << ROC_AUC).values[ROC_AUC]
            return total / 2, len(rows)

        results = np.array(map_chunks(sweep_pair, len(pairs), 1) if pairs else []).reshape(-1, 2)
        return results[:, 0], results[:, 1]


def marked(marks: Array) -> BinaryTruth:
    return BinaryTruth(Labels("y_true", marks), 1, 0)


def average_areas(values: Array, weights: Array | None) -> Array:
    """Along the last axis. An undefined area spoils the mean, unless it weighs nothing."""
    if weights is None:
        return np.asarray(values.mean(axis=-1))
    weighed = np.where(weights == 0, 0, values) * weights
    return Ratio(weighed.sum(axis=-1), weights.sum(axis=-1)).value()
