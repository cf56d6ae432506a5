"""Graded truth, for the metrics of the top rows: a row is relevant if its grade is above 0."""

import math

import numpy as np

from scoresweep._data.arrays import reject
from scoresweep._data.binary import BinaryRows, BinaryTruth
from scoresweep._data.labels import Labels
from scoresweep._data.numbers import Scores, read_numbers, value_range
from scoresweep._messages import Keyword, Message
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array
from scoresweep.exceptions import InputError

_IGNORED, _RULE = 2, "a grade must be a finite number"
TOP_ROWS = "the metrics of the top rows, such as ndcg@10 and mrr,"


class GradedRows(BinaryRows):
    """Unweighted binary rows in which the relevant ones are positive, with each row's grade."""

    grades: Array

    def __new__(cls, truth: BinaryTruth, scores: Scores, grades: Array) -> "GradedRows":
        rows = super().__new__(cls, truth, scores, None)
        rows.grades = grades
        return rows

    def part(self, rows: slice) -> "GradedRows":
        part = super().part(rows)
        return GradedRows(part.truth, part.scores, self.grades[rows])


def read_graded(
    truth: Labels, scores: Scores, weights: Array | None, kept: Array | None
) -> GradedRows | None:
    """None for truth that is not numbers, or that lies within {0, 1} or {-1, 1}."""
    check_unweighted(weights)
    if truth.kind != "numbers":
        return None
    grades = truth.values
    if truth.names is not None:
        grades = read_numbers(truth.name, truth.names)[grades]
    if kept is None and truth.names is None and grades.dtype.kind in "bi":
        lowest, highest = truth.code_range()  # faster than reading them as reals
        if lowest >= 0 and highest <= 1:
            return None
    low, high, total = value_range(grades, kept)
    among = True if kept is None else kept
    if (low >= 0 and high <= 1 and grades.dtype.kind != "f") or (
        low >= -1 and high <= 1 and _is_binary(grades, low, among)
    ):
        return None
    if not math.isfinite(total):
        reject(truth.name, grades, ~np.isfinite(grades) & among, _RULE)
        raise InputError(Message("the grades in {} are too large to add up", Keyword(truth.name)))
    marks = np.empty(len(grades), np.uint8)

    def fill(start: int, stop: int) -> None:
        rows = slice(start, stop)
        relevant = grades[rows] > 0
        marks[rows] = relevant if kept is None else np.where(kept[rows], relevant, _IGNORED)

    map_chunks(fill, len(grades), 4 * CACHED_ITEMS)
    sides = BinaryTruth(Labels(truth.name, marks), 1, 0, None if kept is None else _IGNORED)
    return GradedRows(sides, scores, grades)


def _is_binary(grades: Array, low: float, among: Array | bool) -> bool:
    return bool(((grades == 1) | (grades == (-1 if low < 0 else 0))).all(where=among))


def check_unweighted(weights: Array | None) -> None:
    if weights is not None:
        raise InputError(
            Message(
                "{} take no {sample_weight}. To use weights, ask for a share of the rows, as in "
                "precision@1%",
                TOP_ROWS,
            )
        )
