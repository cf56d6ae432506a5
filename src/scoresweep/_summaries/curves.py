"""The summary of scores: the true and the false positives at each distinct score."""

import bisect
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.arrays import exact_common_type
from scoresweep._data.bfloat16 import rounded_threshold
from scoresweep._data.settings import Settings, cut_of
from scoresweep._data.weights import check_total
from scoresweep._kernels.curves import integrals
from scoresweep._kernels.sums.transcendental import exp
from scoresweep._public import public
from scoresweep._summaries.counts import Cells, binary_cells
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array


class Scale(Enum):
    """What the scores of a sweep are."""

    GIVEN = "the caller's own scores"
    BFLOAT16 = "the same, but widened from bfloat16"
    LOGITS = "log odds"
    RANKS = "the log of a softmax probability or, above a half, its log odds"

    __hash__ = object.__hash__  # an Enum's own is written in Python, which small calls notice

    @classmethod
    def of(cls, settings: Settings) -> "Scale":
        """For binary or multilabel scores."""
        return (
            cls.LOGITS if settings.from_logits else cls.BFLOAT16 if settings.bfloat16 else cls.GIVEN
        )

    @property
    def is_given(self) -> bool:
        return self in (Scale.GIVEN, Scale.BFLOAT16)


class Meaning(NamedTuple):
    """What scores stand for. With `reverse` they are those of `BinaryRows.swapped`, and the
    negative class's score is 1 less the positive's.
    """

    scale: Scale = Scale.GIVEN
    reverse: bool = False

    def values(self, scores: Array) -> Array:
        """In float64, and as probabilities if they are logits."""
        numbers = self._numbers(scores)
        if self.scale.is_given:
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


def scaled(steps: Steps) -> Steps:
    """Their `known_pairs` must be scaled already."""
    scale = scale_of(steps.positives, steps.negatives)
    return Steps._make([*(counts * scale for counts in steps[:-1]), steps.known_pairs])


def scale_of(positives: Any, negatives: Any) -> Any:
    return np.ldexp(1.0, -np.maximum(np.frexp(positives + negatives)[1], -1000))


ROC_AUC, KS = int(integrals.ROC_AUC), int(integrals.KS)
PR_METHODS = {
    "trapezoid": int(integrals.PR_TRAPEZOID),
    "step": int(integrals.PR_STEP),
    "interpolated": int(integrals.PR_INTERPOLATED),
}
AVERAGE_PRECISION = PR_METHODS["step"]
POSITIVE_SPREAD, NEGATIVE_SPREAD = int(integrals.POSITIVE_SPREAD), int(integrals.NEGATIVE_SPREAD)
AREA_COUNT, SUM_COUNT = int(integrals.AREA_COUNT), int(integrals.SUM_COUNT)


class Areas(NamedTuple):
    """`values[ROC_AUC]` and so on: NaN if undefined, and meaningless unless it was asked for."""

    values: list[float]
    positives: float
    negatives: float


def finish_areas(sums: Array, positives: float, negatives: float, weighted: bool) -> Areas:
    return Areas(integrals.finish_areas(sums, positives, negatives, weighted), positives, negatives)


class Curves(NamedTuple):
    """Distinct scores in falling order; point i + 1 counts the rows with score >= thresholds[i].

    Counts are float64, which holds every integer up to 2**53. There are three cases:

    - One whole curve, whose point 0 counts nothing.
    - With `totals`, a *stretch* of a longer curve, whose point 0 counts the rows above it.
    - With `sizes`, the whole curves of several groups, labels or resamples, end to end. They share
      one point 0, and none is empty.

    A route that keeps no scores leaves `thresholds` empty, and may merge a run of negatives.
    """

    thresholds: Array
    tp: Array
    fp: Array
    weighted: bool
    totals: tuple[float, float] | None = None  # the positives and negatives of the whole curve
    sizes: Array | None = None  # how many points each curve has
    meaning: Meaning = Meaning()

    @property
    def positives(self) -> Any:
        return self.totals[0] if self.totals else self._last(self.tp)

    @property
    def negatives(self) -> Any:
        return self.totals[1] if self.totals else self._last(self.fp)

    def _last(self, counts: Array) -> Any:
        return float(counts[-1]) if self.sizes is None else counts[self.sizes.cumsum()]

    @property
    def size(self) -> int:
        """The number of steps from one point to the next."""
        return len(self.tp) - 1

    @property
    def starts(self) -> Array:
        """The first step of each of several curves."""
        assert self.sizes is not None
        return np.asarray(self.sizes.cumsum() - self.sizes)

    def steps(self, start: int = 0, stop: int | None = None) -> Steps:
        """Some steps of one curve, or all those of several."""
        points = slice(start, None if stop is None else stop + 1)
        tp, fp, totals = self.tp[points], self.fp[points], [self.positives, self.negatives]
        before = [tp[:-1], fp[:-1]]
        if self.sizes is not None:
            before, totals = [c.copy() for c in before], [t.repeat(self.sizes) for t in totals]
            before[0][self.starts] = before[1][self.starts] = 0
        return scaled(Steps(before[0], before[1], tp[1:], fp[1:], totals[0], totals[1]))

    def with_origins(self) -> tuple[Array, Array, Array]:
        """TP and FP with a point 0 for each of several curves, and how many points each has."""
        assert self.sizes is not None
        tp, fp = (np.insert(counts[1:], self.starts, 0) for counts in (self.tp, self.fp))
        return tp, fp, self.sizes + 1

    def cells(self, points: int | slice | Array, labels: Array, positive: int) -> Cells:
        """The table at these points, `labels[positive]` being the positive class."""
        tp, fp = self.tp[points], self.fp[points]
        cells = binary_cells(labels, positive, tp, fp, self.positives - tp, self.negatives - fp)
        return cells if self.weighted else cells._replace(amounts=cells.amounts.astype(np.int64))

    def point_at(self, threshold: Any) -> int:
        """The point of `score >= threshold`, compared as NumPy would compare the scores."""
        if self.meaning.scale is Scale.BFLOAT16:
            threshold = rounded_threshold(threshold)
        with np.errstate(over="ignore"):
            return bisect.bisect_left(
                range(len(self.thresholds)),
                True,
                key=lambda i: not (self.thresholds[i : i + 1] >= threshold)[0],
            )

    def merge(self, other: "Curves") -> "Curves":
        """As if the rows of both had been swept together."""
        parts = [part for part in (self, other) if len(part.thresholds)] or [self]
        common = exact_common_type(*(part.thresholds for part in parts))
        rising = [part.thresholds[::-1].astype(common, copy=False) for part in parts]
        joined = np.sort(np.concatenate(rising), kind="stable")  # finds the two sorted runs
        distinct = np.ones(len(joined), bool)
        distinct[1:] = joined[1:] != joined[:-1]
        joined = joined[distinct]
        tp, fp = np.zeros(len(joined) + 1), np.zeros(len(joined) + 1)
        for part, scores in zip(parts, rising, strict=True):
            points = len(scores) - scores.searchsorted(joined)[::-1]
            tp[1:] += part.tp[points]
            fp[1:] += part.fp[points]
        check_total(float(tp[-1] + fp[-1]), zero=True)
        return Curves(joined[::-1].copy(), tp, fp, self.weighted or other.weighted)

    def areas(self, wanted: int) -> Areas:
        """`wanted` is a mask of `1 << ROC_AUC` and so on."""
        return finish_areas(self.area_sums(wanted), self.positives, self.negatives, self.weighted)

    def area_sums(self, wanted: int) -> Array:
        """Rows for `finish_areas`, which takes those of all the stretches of a curve."""
        totals = self.positives, self.negatives

        def sum_block(start: int, stop: int) -> Array:
            tp, fp, out = self.tp[start : stop + 1], self.fp[start : stop + 1], np.empty(SUM_COUNT)
            integrals.sum_points(tp, fp, *totals, self.weighted, wanted, out)
            return out

        return np.array(map_chunks(sum_block, self.size, CACHED_ITEMS))


NO_THRESHOLDS = np.empty(0)


@public
class RocCurve(NamedTuple):
    """A ROC curve by falling threshold, from (0, 0) at a threshold of infinity."""

    fpr: Array
    tpr: Array
    thresholds: Array


@public
class PrCurve(NamedTuple):
    """A PR curve by rising threshold. Its last point, precision 1 at recall 0, has no threshold."""

    precision: Array
    recall: Array
    thresholds: Array
