"""The threshold sweep as arrays, and its areas."""

from typing import NamedTuple

import numpy as np

from scoresweep._kernels import areas
from scoresweep._summaries.cells import Cells, binary_cells
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array

ROC_AUC, KS = int(areas.ROC_AUC), int(areas.KS)
PR_METHODS = {
    "trapezoid": int(areas.PR_TRAPEZOID),
    "step": int(areas.PR_STEP),
    "interpolated": int(areas.PR_INTERPOLATED),
}
AVERAGE_PRECISION = PR_METHODS["step"]
SUM_COUNT = int(areas.SUM_COUNT)


class Areas(NamedTuple):
    """`values[ROC_AUC]` and so on: NaN if undefined, and meaningless unless it was asked for."""

    values: list[float]
    positives: float
    negatives: float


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

    def areas(self, wanted: int) -> Areas:
        """`wanted` is a mask of `1 << ROC_AUC` and so on."""
        totals = self.positives, self.negatives, self.weighted
        return Areas(areas.finish_areas(self.sums(wanted, *totals[:2]), *totals), *totals[:2])

    def sums(self, wanted: int, positives: float, negatives: float) -> Array:
        """Rows for `finish_areas`. These points may be one run of a sweep with such totals."""

        def sum_run(start: int, stop: int) -> Array:
            tp, fp, out = self.tp[start : stop + 1], self.fp[start : stop + 1], np.empty(SUM_COUNT)
            areas.sum_points(tp, fp, positives, negatives, self.weighted, wanted, out)
            return out

        return np.array(map_chunks(sum_run, len(self.thresholds), CACHED_ITEMS))
