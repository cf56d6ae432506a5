"""Checked binary rows that wait to be swept."""

from typing import NamedTuple

import numpy as np

from scoresweep._data.binary import BinaryRows
from scoresweep._data.numbers import Scores
from scoresweep._messages import Message
from scoresweep._sources.spill.store import Budget
from scoresweep._summaries.matrices import marked
from scoresweep._types import Array
from scoresweep.exceptions import InputError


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
        return cls(budget, np.empty(budget.rows, dtype.type), np.empty(budget.rows, np.uint8))

    def takes(self, rows: BinaryRows) -> bool:
        _, values, originals = rows.scores
        own, dtype = self.scores.dtype, values.dtype
        widens = dtype == own or (dtype.kind == own.kind and dtype.itemsize <= own.itemsize)
        room = self.budget.rows_for(self.weights is not None or rows.weights is not None)
        return widens and originals is None and self.size + len(values) <= room

    def plus(self, rows: BinaryRows) -> "Buffer":
        budget, scores, positive, weights, size = self
        if (values := rows.scores.values).dtype != scores.dtype:
            rows = rows._replace(scores=rows.scores.with_values(values.astype(scores.dtype)))
        if weights is None and rows.weights is not None:
            weights = np.empty(budget.rows_for(True))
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
