"""Graded truth, for the metrics of the top rows: 0 is not relevant, and more is more relevant."""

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

_IGNORED, _RULE = 2, "a grade must be a finite number, 0 or more"
TOP_ROWS = "the metrics of the top rows, such as ndcg@10 and mrr,"


class GradedRows(BinaryRows):
    """Rows whose `weights` hold the grade of each relevant one, and 1 for the others."""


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
    low, high, total = value_range(grades, kept)
    among = True if kept is None else kept
    if (low >= 0 and high <= 1 and grades.dtype.kind != "f") or (
        low >= -1 and high <= 1 and _is_binary(grades, low, among)
    ):
        return None
    if not (low >= 0 and math.isfinite(total)):
        reject(truth.name, grades, ~((grades >= 0) & np.isfinite(grades)) & among, _RULE)
        raise InputError(Message("the grades in {} are too large to add up", Keyword(truth.name)))
    marks, gains = np.empty(len(grades), np.uint8), np.empty_like(grades)

    def fill(start: int, stop: int) -> None:
        rows = slice(start, stop)
        relevant = grades[rows] > 0 if kept is None else (grades[rows] > 0) & kept[rows]
        np.add(grades[rows] * relevant, ~relevant, out=gains[rows])
        marks[rows] = relevant if kept is None else np.where(kept[rows], relevant, _IGNORED)

    map_chunks(fill, len(grades), 4 * CACHED_ITEMS)
    sides = BinaryTruth(Labels(truth.name, marks), 1, 0, None if kept is None else _IGNORED)
    return GradedRows(sides, scores, gains)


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
