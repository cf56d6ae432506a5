"""The points of sweeps, in the forms in which a fold is shown them."""

from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.settings import cut_of
from scoresweep._kernels.sums.transcendental import exp
from scoresweep._types import Array


class Scale(Enum):
    """What the scores of a sweep are."""

    GIVEN = "the caller's own scores"
    LOGITS = "log odds"
    RANKS = "the log of a softmax probability or, above a half, its log odds"

    @classmethod
    def of(cls, from_logits: bool) -> "Scale":
        """For binary or multilabel scores."""
        return cls.LOGITS if from_logits else cls.GIVEN


class Meaning(NamedTuple):
    """What scores stand for. With `reverse` they are those of `BinaryRows.swapped`, and the
    negative class's score is 1 less the positive's.
    """

    scale: Scale = Scale.GIVEN
    reverse: bool = False

    def values(self, scores: Array) -> Array:
        """In float64, and as probabilities if they are logits."""
        numbers = self._numbers(scores)
        if self.scale is Scale.GIVEN:
            return 1 + numbers if self.reverse else numbers
        odds = exp(-np.abs(numbers))
        low = odds if self.scale is Scale.RANKS else odds / (1 + odds)
        return np.where(numbers > 0, 1 / (1 + odds), low)

    def thresholds(self, scores: Array) -> Array:
        """Values that, passed as `threshold`, make these scores positive."""
        values = self.values(scores)
        for place, logit in enumerate(self._numbers(scores) if self.scale is Scale.LOGITS else ()):
            while cut_of(values[place], from_logits=True) > logit:
                values[place] = np.nextafter(values[place], 0)
        return values

    def _numbers(self, scores: Array) -> Array:
        if (
            self.reverse and scores.dtype.kind in "iub"
        ):  # which are reversed by inverting their bits
            return -(~scores).astype(np.float64)
        return scores.astype(np.float64, copy=False)


class Steps(NamedTuple):
    """Steps from one point of a sweep to the next, with the weights of the whole sweep's classes.

    All are scaled by one power of two, which rounds nothing and keeps their products in range.
    A run of negatives may arrive as one step.
    """

    tp_before: Array
    fp_before: Array
    tp: Array
    fp: Array
    positives: Any
    negatives: Any
    known_pairs: Any = None  # `twice_discordant`, for a step that is not a straight line

    @property
    def twice_discordant(self) -> Array:
        """Twice the pairs in which a negative outscores one of the step's positives."""
        if self.known_pairs is not None:
            return np.asarray(self.known_pairs)
        return np.asarray((self.tp - self.tp_before) * (self.fp_before + self.fp))


class Run(NamedTuple):
    """Consecutive points of one sweep, with the weights of the whole sweep's classes.

    `scores[i]` leads to point i + 1. Without scores, a run of negatives may be one step.
    """

    tp: Array
    fp: Array
    positives: float
    negatives: float
    scores: Array | None
    weighted: bool
    meaning: Meaning

    @property
    def size(self) -> int:
        """The number of steps."""
        return len(self.tp) - 1

    def steps(self, start: int, stop: int) -> Steps:
        tp, fp = self.tp[start : stop + 1], self.fp[start : stop + 1]
        return scaled(Steps(tp[:-1], fp[:-1], tp[1:], fp[1:], self.positives, self.negatives))


class Sweeps(NamedTuple):
    """Many whole sweeps, none of them empty: the points of each from 1 on, as in a `Run`."""

    tp: Array
    fp: Array
    sizes: Array
    scores: Array | None
    weighted: bool
    meaning: Meaning

    @property
    def starts(self) -> Array:
        return np.asarray(self.sizes.cumsum() - self.sizes)

    @property
    def totals(self) -> tuple[Array, Array]:
        """The weight of each sweep's positives and negatives."""
        last = self.sizes.cumsum() - 1
        return self.tp[last], self.fp[last]

    def steps(self) -> Steps:
        before, starts = [np.roll(counts, 1) for counts in (self.tp, self.fp)], self.starts
        before[0][starts] = before[1][starts] = 0
        positives, negatives = (np.repeat(total, self.sizes) for total in self.totals)
        return scaled(Steps(before[0], before[1], self.tp, self.fp, positives, negatives))


def scaled(steps: Steps) -> Steps:
    """Their `known_pairs` must be scaled already."""
    scale = scale_of(steps.positives, steps.negatives)
    return Steps._make([*(counts * scale for counts in steps[:-1]), steps.known_pairs])


def scale_of(positives: Any, negatives: Any) -> Any:
    return np.ldexp(1.0, -np.maximum(np.frexp(positives + negatives)[1], -1000))
