"""Rows folded by score: the form in which they are stored, sent and merged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scoresweep._data.arrays import concatenate_exactly
from scoresweep._data.binary import BinaryRows
from scoresweep._data.numbers import read_scores
from scoresweep._summaries.curves import Curves
from scoresweep._summaries.matrices import marked
from scoresweep._summaries.ordering import sweep_curve
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array


class ScoreCounts(NamedTuple):
    """Scores, each with the weight of its positives and of its negatives."""

    scores: Array
    positives: Array
    negatives: Array

    @classmethod
    def of(cls, curve: Curves) -> "ScoreCounts":
        """Falling and distinct. Counts get the narrowest dtype, which is mostly one byte."""

        steps = np.diff if curve.weighted else _whole_steps
        return cls(curve.thresholds, steps(curve.tp), steps(curve.fp))

    @property
    def size(self) -> int:
        return len(self.scores)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)

    def part(self, start: int, stop: int | None) -> "ScoreCounts":
        return ScoreCounts(*(array[start:stop] for array in self))

    @property
    def weighted(self) -> bool:
        return "f" in (self.positives.dtype.kind, self.negatives.dtype.kind)

    def rows(self) -> BinaryRows:
        """A row for each class of each entry. Counts become its weight, unless all are 1."""
        scores, positives, negatives = self
        is_positive = positives > 0
        both = np.flatnonzero(is_positive & (negatives > 0))
        if len(both):
            amounts = np.concatenate([np.where(is_positive, positives, negatives), negatives[both]])
            scores = np.concatenate([scores, scores[both]])
            is_positive = np.concatenate([is_positive, np.zeros(len(both), bool)])
        else:
            amounts = positives + negatives
        weights = amounts if self.weighted or amounts.max(initial=1) > 1 else None
        return BinaryRows(marked(is_positive), read_scores("y_score", scores), weights)

    def curve(self) -> Curves:
        """The sweep of entries in any order, among which a score may recur."""
        # Counts pass through the sweep as weights, but their sums are exact.
        return sweep_curve(self.rows())._replace(weighted=self.weighted)


def _whole_steps(counts: Array) -> Array:
    steps = np.empty(len(counts) - 1, np.uint8)

    def fill(start: int, stop: int) -> int:
        gains = counts[start + 1 : stop + 1] - counts[start:stop]
        if (most := int(gains.max(initial=0))) < 256:
            steps[start:stop] = gains
        return most

    most = max(map_chunks(fill, len(steps), CACHED_ITEMS))
    return steps if most < 256 else np.diff(counts).astype(np.min_scalar_type(most))


def join(parts: Sequence[ScoreCounts]) -> ScoreCounts:
    if len(parts) == 1:
        return parts[0]
    scores, positives, negatives = zip(*parts, strict=True)
    return ScoreCounts(
        concatenate_exactly(scores), np.concatenate(positives), np.concatenate(negatives)
    )
