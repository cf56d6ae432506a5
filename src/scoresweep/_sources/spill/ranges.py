"""Metrics from one range of binary scores at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.numbers import Scores, read_numbers
from scoresweep._data.settings import Settings
from scoresweep._sources.memory.problem import ScoreRange
from scoresweep._sources.memory.scores import BinaryScores, ScoredRows
from scoresweep._sources.spill.entries import ScoreCounts
from scoresweep._sources.spill.extents import Extent, Seen
from scoresweep._sources.summary import Schema, SumKey, Summary, sum_terms, sums_of
from scoresweep._summaries.counts import LabelCounts, binary_counts
from scoresweep._summaries.curves import Curves, finish_areas
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._summaries.sums import Sums
from scoresweep._types import Array

VECTOR = Schema("vector")


class RangeSweep(NamedTuple):
    """One range's part of some reads."""

    areas: Array
    folds: Any

    @classmethod
    def of(
        cls,
        curve: Curves,
        before: Sequence[float],
        extent: Extent,
        statistics: Statistics,
        after: Sequence[float] | None = None,
    ) -> "RangeSweep":
        """`curve` is the range's own sweep, which is used up. `before` is TP and FP above it.

        The last range must end exactly at the totals of `extent`, or a rounding residue would stand
        where 0 / 0 is due. If weights were added in another order, `after` says where it ends.
        """
        for side, counts in enumerate((curve.tp, curve.fp)):
            last = counts.searchsorted(counts[-1])
            counts += before[side]
            if after is not None and extent.weighted:
                counts[min(last, counts.searchsorted(after[side])) :] = after[side]
        curve = curve._replace(weighted=extent.weighted, totals=extent[:2])
        return cls(curve.area_sums(statistics.wanted), statistics.parts(curve))


def join_sweeps(parts: Sequence[RangeSweep], extent: Extent, statistics: Statistics) -> CurveValues:
    runs = np.concatenate([part.areas for part in parts])
    areas = finish_areas(runs, *extent[:2], extent.weighted).values
    return statistics.answer(areas, statistics.join([part.folds for part in parts]), *extent[:2])


class RangeSums(NamedTuple):
    counts: Array  # TP and FP, then the same at or above the threshold
    sweep: RangeSweep
    sums: dict[SumKey, Sums]


class RangeTask(NamedTuple):
    plan: Plan
    settings: Settings
    extent: Extent
    seen: Seen

    @property
    def statistics(self) -> Statistics:
        return self.plan.statistics.get(Scope.POSITIVE, Statistics.of(()))

    def sum_range(self, curve: Curves, tp_before: float, fp_before: float) -> RangeSums:
        """`curve` is the range's own sweep. It is used up."""
        # In the dtype of all the scores, as one array of them would be.
        scores = curve.thresholds.astype(self.extent.ends.dtype, copy=False)
        curve, cut = curve._replace(thresholds=scores), self.settings.cut()
        point = 0 if cut is None else curve.point_at(cut)
        counts = np.array([curve.positives, curve.negatives, curve.tp[point], curve.fp[point]])
        sums = self._sums(curve) if self.plan.of_sums else {}
        sweep = RangeSweep.of(curve, (tp_before, fp_before), self.extent, self.statistics)
        return RangeSums(counts, sweep, sums)

    def _sums(self, curve: Curves) -> dict[SumKey, Sums]:
        if not len(curve.thresholds):
            return {}
        truth, scores, amounts = ScoreCounts.of(curve).rows()
        settings = VECTOR.numbered(self.settings)
        rows = BinaryScores(
            settings, ScoredRows(truth.labels, None, scores, amounts, None), lambda: None
        )
        return {
            key: sum_terms(
                rows.terms(formula, key[1])._replace(repeats=not curve.weighted), formula, self.plan
            )
            for key, formula in sums_of(self.plan).items()
        }

    def summary(self, ranges: Sequence[RangeSums]) -> Summary:
        """With the plan's sums, and with counts if there is a threshold."""
        (_, settings, extent, seen), summary = self, summary_of(self.extent, self.seen)
        assert summary is not None
        positives, negatives, tp, fp = np.sum([part.counts for part in ranges], axis=0)
        filled = [part.sums for part in ranges if part.sums]
        sums = {key: Sums.join(part[key] for part in filled) for key in sums_of(self.plan)}
        if (cut := settings.cut()) is None:
            return summary._replace(sums=sums)
        whole = extent.join(seen.weightless)
        lowest, highest = Scores("y_score", whole.ends).at_least(cut)
        occurs = np.array([whole.negatives > 0 or not lowest, whole.positives > 0 or highest])
        counts = binary_counts(tp, fp, positives - tp, negatives - fp).map(
            lambda values: values[occurs]
        )
        return summary._replace(counts=LabelCounts(np.flatnonzero(occurs), counts), sums=sums)

    def curve_values(self, ranges: Sequence[RangeSums]) -> CurveValues:
        return join_sweeps([part.sweep for part in ranges], self.extent, self.statistics)


def summary_of(extent: Extent, seen: Seen | None) -> Summary | None:
    """It has no counts or sums yet. None if there are no rows but ignored ones."""
    if seen is None or not len((whole := extent.join(seen.weightless)).ends):
        return None
    (low, high), dtype = whole.ends.tolist(), read_numbers("y_score", whole.ends).dtype
    facts = VECTOR, 0, extent.positives + extent.negatives, whole.weighted, seen.mask
    return Summary(*facts, False, seen.sides, ScoreRange(low, high, dtype.kind == "f"), None, {})
