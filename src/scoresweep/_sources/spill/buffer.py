"""Checked binary rows that wait to be swept."""

from typing import NamedTuple

import numpy as np

from scoresweep._data.binary import BinaryRows
from scoresweep._data.numbers import Scores, value_range
from scoresweep._messages import Message
from scoresweep._sources.spill.extents import NO_ROWS, Extent
from scoresweep._sources.spill.store import Budget
from scoresweep._summaries.grouping import Grouping
from scoresweep._summaries.matrices import marked
from scoresweep._types import Array
from scoresweep.exceptions import InputError

FIRST_ROOM = 1 << 16  # rows, so that a small job does not reserve a large limit


class Buffer(NamedTuple):
    """Room for scores of one dtype. Memory is touched only as rows arrive.

    The first `size` rows never change, so a step which fails leaves the last buffer as it was.
    """

    budget: Budget
    scores: Array
    positive: Array
    weights: Array | None = None
    size: int = 0

    @classmethod
    def of(cls, budget: Budget, dtype: np.dtype[np.generic]) -> "Buffer":
        room = min(budget.waiting, FIRST_ROOM)
        return cls(budget, np.empty(room, dtype.type), np.empty(room, np.uint8))

    def takes(self, rows: BinaryRows) -> bool:
        _, values, originals = rows.scores
        held, dtype = self.scores.dtype, values.dtype
        widens = dtype == held or (dtype.kind == held.kind and dtype.itemsize <= held.itemsize)
        room = self.budget.waiting_for(self.weights is not None or rows.weights is not None)
        return widens and originals is None and self.size + len(values) <= room

    def plus(self, rows: BinaryRows) -> "Buffer":
        budget, scores, positive, weights, size = self
        if (values := rows.scores.values).dtype != scores.dtype:
            rows = rows._replace(scores=rows.scores.with_values(values.astype(scores.dtype)))
        if size + len(values) > len(scores):
            scores, positive = (_moved(held[:size], budget.waiting) for held in (scores, positive))
            weights = None if weights is None else _moved(weights[:size], budget.waiting_for(True))
        if weights is None and rows.weights is not None:
            weights = np.empty(min(len(scores), budget.waiting_for(True)))
            weights[:size] = 1
        source = rows.for_kernel()
        end = source.collect(0, source.size, size, scores.view(np.uint8), positive, weights)
        if end < 0:
            rows.explain()
        # Refused now, so that no total can overflow when the buffer is swept.
        if weights is not None and weights[size:end].max(initial=0) > 1e280:
            raise InputError(Message("{sample_weight} is too large to accumulate: scale it down"))
        return Buffer(budget, scores, positive, weights, end)

    def rows(self) -> BinaryRows:
        used = slice(self.size)
        weights = None if self.weights is None else self.weights[used]
        return BinaryRows(
            marked(self.positive[used]), Scores("y_score", self.scores[used]), weights
        )

    def extent(self) -> Extent:
        """Its ends cover the rows that weigh nothing too."""
        positive, scores = self.positive[: self.size], self.scores[: self.size]
        if not self.size:
            return NO_ROWS
        if scores.dtype.kind == "f":
            ends = np.array(value_range(scores)[:2], scores.dtype)
        else:
            ends = np.array([scores.min(), scores.max()])
        if self.weights is None:
            positives = float(np.count_nonzero(positive))
            return Extent(positives, self.size - positives, ends, False)
        negatives, positives = Grouping(2, positive).total(self.weights[: self.size]).tolist()
        return Extent(positives, negatives, ends, True)


def _moved(values: Array, room: int) -> Array:
    moved = np.empty(room, values.dtype)
    moved[: len(values)] = values
    return moved
