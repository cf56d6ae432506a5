"""Checked rows that wait to be swept."""

import numpy as np

from scoresweep._engines.streamed.store import Budget
from scoresweep._inputs.binary import BinaryRows
from scoresweep._inputs.numbers import Scores
from scoresweep._reduce.matrices import marked
from scoresweep._reduce.ordering import sweep_tally
from scoresweep._summaries.tally import Tally
from scoresweep._types import Array


class Buffer:
    """Room for scores of one dtype. Memory is touched only as rows arrive."""

    def __init__(self, budget: Budget, dtype: np.dtype[np.generic]) -> None:
        self.budget, self.size, capacity = budget, 0, budget.rows
        self._scores, self._positive = np.empty(capacity, dtype.type), np.empty(capacity, np.uint8)
        self._score_bytes = self._scores.view(np.uint8)
        self._weights: Array | None = None

    def takes(self, rows: BinaryRows) -> bool:
        _, values, originals = rows.scores
        own, dtype = self._scores.dtype, values.dtype
        widens = dtype == own or (dtype.kind == own.kind and dtype.itemsize <= own.itemsize)
        room = self.budget.rows_for(self._weights is not None or rows.weights is not None)
        return widens and originals is None and self.size + len(values) <= room

    def append(self, rows: BinaryRows) -> None:
        """All of these rows or, if one is bad, none."""
        scores = rows.scores
        if scores.values.dtype != self._scores.dtype:
            rows = rows._replace(
                scores=scores.with_values(scores.values.astype(self._scores.dtype))
            )
        weights = self._weights
        if weights is None and rows.weights is not None:
            weights = np.empty(self.budget.rows_for(True))
            weights[: self.size] = 1
        source = rows.for_kernel()
        end = source.collect(0, source.size, self.size, self._score_bytes, self._positive, weights)
        if end < 0:
            rows.explain()
        # Refused now, so that no total can overflow when the buffer is swept.
        if weights is not None and weights[self.size : end].max(initial=0) > 1e280:
            raise ValueError("sample_weight is too large to accumulate: scale it down")
        self.size, self._weights = end, weights

    def tally(self) -> Tally:
        used = slice(self.size)
        weights = None if self._weights is None else self._weights[used]
        scores = Scores("y_score", self._scores[used])
        return sweep_tally(BinaryRows(marked(self._positive[used]), scores, weights))
