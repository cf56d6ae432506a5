"""Match a matrix of scores to its classes, and sweep it a column, a pair or all at a time."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from scoresweep._inputs.arrays import reject
from scoresweep._inputs.binary import BinaryRows, BinaryTruth
from scoresweep._inputs.indicators import MISSING
from scoresweep._inputs.labels import Labels, describe, positions
from scoresweep._inputs.matrices import matrix_shape, take_rows
from scoresweep._inputs.numbers import Scores, rows_in_cache
from scoresweep._reduce.counting import class_numbers, count_classes
from scoresweep._reduce.ordering import sweep_areas
from scoresweep._summaries.losses import Softmax
from scoresweep._summaries.readings import Swept, stack_sweeps
from scoresweep._summaries.tally import ROC_AUC
from scoresweep._threads import map_chunks
from scoresweep._types import Array, Label

# Up to here, threads take a column each. Longer columns are swept in turn, by all the threads.
COLUMN_TASK_ROWS = 1 << 21


def match_classes(
    truth: Labels, classes: Array | None, ignore_label: Label | None = None
) -> tuple[Array, Array]:
    """The classes (by default those that occur, sorted), and each row's place among them."""
    present, _ = count_classes(truth, None, ignore_label)
    if classes is None:
        classes = present
    elif (unknown := positions(present, classes) < 0).any():
        places = class_numbers(truth, present, ignore_label).astype(np.intp)
        bad = np.append(unknown, False)[places]
        reject(truth.name, present.take(places, mode="clip"), bad, "it is not in labels")
    return classes, class_numbers(truth, classes, ignore_label)


def check_columns(name: str, columns: int, classes: Array, given: bool) -> None:
    if columns != len(classes):
        source = "labels" if given else "y_true"
        advice = "" if given else " If y_true lacks some classes, list them all in labels."
        raise ValueError(
            f"{name} scores {columns} classes, but {source} has {len(classes)}: "
            f"{describe(classes)}.{advice}"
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

    def marks(self) -> Array:
        """The truth as multilabel marks."""
        if self.truth.ndim == 2:
            return self.truth
        rows, width = self.shape
        marks = np.zeros((rows, width), np.uint8)
        marks[np.arange(rows), np.minimum(self.truth.astype(np.intp), width - 1)] = 1
        if self.ignores:
            marks[self.truth == width] = MISSING
        return marks

    def column(self, number: int) -> BinaryRows:
        if self.truth.ndim == 2:
            truth = marked(self.truth[:, number], self.ignores)
        else:
            ignored = self.shape[1] if self.ignores else None
            truth = BinaryTruth(Labels("y_true", self.truth), number, None, ignored)
        name, values = f"column {number} of {self.scores.name}", self.scores.values[..., number]
        if self.softmax is not None:
            values = self._ranks(self.scores.with_values(values[..., None]))[:, 0]
        return BinaryRows(truth, Scores(name, values), self.weights)

    def pooled(self) -> BinaryRows:
        """Every entry as a row of one binary problem."""
        weights = self.weights
        weights = None if weights is None else np.broadcast_to(weights[:, None], self.shape)
        scores = (
            self.scores if self.softmax is None else Scores("y_score", self._ranks(self.scores))
        )
        return BinaryRows(marked(self.marks(), self.ignores), scores, weights)

    def _ranks(self, logits: Scores) -> Array:
        softmax, out = self.softmax, np.empty(matrix_shape(logits.values))
        assert softmax is not None

        def fill(start: int, stop: int) -> None:
            rows = slice(start, stop)
            block = logits.with_values(take_rows(logits.values, rows)).numbers()
            out[rows] = softmax.part(rows).ranks(block)

        map_chunks(fill, len(out), rows_in_cache(out.shape[1]))
        return out

    def sweep_columns(self, sweep: Callable[[BinaryRows], Swept]) -> Swept:
        rows, columns = self.shape
        parts = map_chunks(
            lambda start, stop: [sweep(self.column(number)) for number in range(start, stop)],
            columns,
            columns if rows > COLUMN_TASK_ROWS else max(1, (1 << 16) // rows),
        )
        return stack_sweeps([swept for part in parts for swept in part])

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


def marked(marks: Array, ignores: bool = False) -> BinaryTruth:
    return BinaryTruth(Labels("y_true", marks), 1, 0, MISSING if ignores else None)
