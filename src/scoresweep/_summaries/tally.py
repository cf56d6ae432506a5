"""The threshold sweep as arrays, and its areas."""

import bisect
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.arrays import exact_common_type
from scoresweep._data.weights import check_total
from scoresweep._kernels.curves import integrals
from scoresweep._summaries.cells import Cells, binary_cells
from scoresweep._summaries.points import Meaning, Run
from scoresweep._summaries.readings import Reads, Swept
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array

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


class Tally(NamedTuple):
    """Distinct scores in falling order; point i + 1 counts the rows with score >= thresholds[i].

    Point 0 counts nothing. Counts are float64, which holds every integer up to 2**53.
    """

    thresholds: Array
    tp: Array
    fp: Array
    weighted: bool

    @property
    def positives(self) -> float:
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1])

    def cells(self, points: int | slice | Array, labels: Array, positive: int) -> Cells:
        """The table at these points, `labels[positive]` being the positive class."""
        tp, fp = self.tp[points], self.fp[points]
        cells = binary_cells(labels, positive, tp, fp, self.positives - tp, self.negatives - fp)
        return cells if self.weighted else cells._replace(amounts=cells.amounts.astype(np.int64))

    def point_at(self, threshold: Any) -> int:
        """The point of `score >= threshold`, compared as NumPy would compare the scores."""
        with np.errstate(over="ignore"):
            return bisect.bisect_left(
                range(len(self.thresholds)),
                True,
                key=lambda i: not (self.thresholds[i : i + 1] >= threshold)[0],
            )

    @property
    def size(self) -> int:
        return len(self.thresholds)

    def merge(self, other: "Tally") -> "Tally":
        """As if the rows of both had been swept together."""
        parts = [part for part in (self, other) if len(part.thresholds)] or [self]
        common = exact_common_type(*(part.thresholds for part in parts))
        rising = [part.thresholds[::-1].astype(common, copy=False) for part in parts]
        joined = np.sort(np.concatenate(rising), kind="stable")  # finds the two sorted runs
        distinct = np.ones(len(joined), bool)
        distinct[1:] = joined[1:] != joined[:-1]
        joined = joined[distinct]
        tp, fp = np.zeros(len(joined) + 1), np.zeros(len(joined) + 1)
        for part, own in zip(parts, rising, strict=True):
            points = len(own) - own.searchsorted(joined)[::-1]
            tp[1:] += part.tp[points]
            fp[1:] += part.fp[points]
        check_total(float(tp[-1] + fp[-1]), zero=True)
        return Tally(joined[::-1].copy(), tp, fp, self.weighted or other.weighted)

    def areas(self, wanted: int) -> Areas:
        """`wanted` is a mask of `1 << ROC_AUC` and so on."""
        totals = self.positives, self.negatives
        return finish_areas(self.sums(wanted, *totals), *totals, self.weighted)

    def sums(self, wanted: int, positives: float, negatives: float) -> Array:
        """Rows for `finish_areas`. These points may be one run of a sweep with such totals."""

        def sum_run(start: int, stop: int) -> Array:
            tp, fp, out = self.tp[start : stop + 1], self.fp[start : stop + 1], np.empty(SUM_COUNT)
            integrals.sum_points(tp, fp, positives, negatives, self.weighted, wanted, out)
            return out

        return np.array(map_chunks(sum_run, len(self.thresholds), CACHED_ITEMS))

    def as_run(self) -> Run:
        totals = self.positives, self.negatives
        return Run(self.tp, self.fp, *totals, self.thresholds, self.weighted, Meaning())

    def folds(self, reads: Reads, positives: float, negatives: float) -> list[Any]:
        """Like `sums`, the parts for `Reads.join`."""
        totals = positives, negatives
        return reads.fold_points(self.tp, self.fp, *totals, self.thresholds, self.weighted)

    def read(self, reads: Reads) -> Swept:
        totals = self.positives, self.negatives
        areas = self.areas(reads.wanted).values if reads.areas else []
        return reads.answer(areas, reads.join([self.folds(reads, *totals)]), *totals)
