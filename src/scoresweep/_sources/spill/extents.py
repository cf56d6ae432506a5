"""What must be known of all the batches before any range of their scores is scored."""

from typing import NamedTuple

import numpy as np

from scoresweep._data.arrays import concatenate_exactly
from scoresweep._data.binary import BinaryClasses, BinaryRows, holds
from scoresweep._data.weights import check_total
from scoresweep._sources.memory.problem import Mask
from scoresweep._summaries.curves import Curves
from scoresweep._types import Array


class Extent(NamedTuple):
    positives: float
    negatives: float
    ends: Array  # the lowest and the highest score; empty if there are no rows
    weighted: bool

    @classmethod
    def of(cls, curve: Curves) -> "Extent":
        ends = curve.thresholds[[-1, 0] if len(curve.thresholds) else []]
        return cls(curve.positives, curve.negatives, ends, curve.weighted)

    def join(self, other: "Extent") -> "Extent":
        if not len(self.ends) or not len(other.ends):
            return self if len(self.ends) else other
        ends = np.sort(concatenate_exactly([self.ends, other.ends]))
        totals = self.positives + other.positives, self.negatives + other.negatives
        check_total(sum(totals), zero=True)
        return Extent(*totals, ends[[0, -1]], self.weighted or other.weighted)


NO_ROWS = Extent(0.0, 0.0, np.empty(0), False)


class Seen(NamedTuple):
    """What a sweep forgets of its rows."""

    sides: BinaryClasses
    mask: Mask
    # The rows that weigh nothing, counted once each. Their labels still belong to an average.
    weightless: Extent

    @classmethod
    def of(cls, rows: BinaryRows, sides: BinaryClasses, mask: Mask) -> "Seen":
        """The rows must have been checked."""
        (labels, positive, _, ignored), scores, weights = rows
        if weights is None or weights.all():
            return cls(sides, mask, NO_ROWS)
        weightless = (weights == 0) if ignored is None else (weights == 0) & ~holds(labels, ignored)
        if not (values := scores.values[weightless]).size:
            return cls(sides, mask, NO_ROWS)
        ends = scores.with_values(np.array([values.min(), values.max()])).exact()
        positives = int(np.count_nonzero(holds(labels, positive) & weightless))
        return cls(sides, mask, Extent(positives, values.size - positives, ends, True))

    def join(self, other: "Seen") -> "Seen":
        sides, mask = self.sides.join(other.sides), self.mask.join(other.mask)
        return Seen(sides, mask, self.weightless.join(other.weightless))
