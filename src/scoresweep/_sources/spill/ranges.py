"""Metrics from one range of binary scores at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.numbers import Scores, read_numbers
from scoresweep._data.settings import Settings
from scoresweep._sources.memory.problem import Spread
from scoresweep._sources.memory.scores import BinaryScores
from scoresweep._sources.spill.entries import Entries
from scoresweep._sources.spill.extents import Extent, Seen
from scoresweep._sources.summary import Layout, SumKey, Summary, sums_of
from scoresweep._summaries.cells import LabelCounts
from scoresweep._summaries.formulas import binary_counts
from scoresweep._summaries.readings import Reads, Swept
from scoresweep._summaries.sums import Sums
from scoresweep._summaries.tally import Tally, finish_areas
from scoresweep._types import Array

VECTOR = Layout("vector")


class RangeSweep(NamedTuple):
    """One range's part of some reads."""

    areas: Array
    folds: Any

    @classmethod
    def of(
        cls, tally: Tally, before: Sequence[float], extent: Extent, reads: Reads
    ) -> "RangeSweep":
        """`tally` is the range's own sweep, which is used up. `before` is TP and FP above it."""
        np.add(tally.tp, before[0], out=tally.tp)
        np.add(tally.fp, before[1], out=tally.fp)
        tally, totals = tally._replace(weighted=extent.weighted), extent[:2]
        return cls(tally.sums(reads.wanted, *totals), tally.folds(reads, *totals))


def join_sweeps(parts: Sequence[RangeSweep], extent: Extent, reads: Reads) -> Swept:
    runs = np.concatenate([part.areas for part in parts])
    areas = finish_areas(runs, *extent[:2], extent.weighted).values
    return reads.answer(areas, reads.join([part.folds for part in parts]), *extent[:2])


class RangeSums(NamedTuple):
    counts: Array  # TP and FP, then the same at or above the threshold
    sweep: RangeSweep
    sums: dict[SumKey, Sums]


class Request(NamedTuple):
    plan: Plan
    settings: Settings
    extent: Extent
    seen: Seen

    @property
    def reads(self) -> Reads:
        return self.plan.reads.get(Scope.POSITIVE, Reads.of(()))

    def sum_range(self, tally: Tally, tp_before: float, fp_before: float) -> RangeSums:
        """`tally` is the range's own sweep. It is used up."""
        # In the dtype of all the scores, as one array of them would be.
        scores = tally.thresholds.astype(self.extent.ends.dtype, copy=False)
        tally, cut = tally._replace(thresholds=scores), self.settings.cut()
        point = 0 if cut is None else tally.point_at(cut)
        counts = np.array([tally.positives, tally.negatives, tally.tp[point], tally.fp[point]])
        sums = self._sums(tally) if self.plan.summed else {}
        sweep = RangeSweep.of(tally, (tp_before, fp_before), self.extent, self.reads)
        return RangeSums(counts, sweep, sums)

    def _sums(self, tally: Tally) -> dict[SumKey, Sums]:
        if not len(tally.thresholds):
            return {}
        truth, scores, amounts = Entries.of(tally).rows()
        settings = VECTOR.numbered(self.settings)
        rows = BinaryScores(settings, truth.labels, scores, amounts, None, lambda: None)
        return {
            key: rows.terms(formula, key[1])._replace(repeats=not tally.weighted).sums()
            for key, formula in sums_of(self.plan).items()
        }

    def summary(self, ranges: Sequence[RangeSums]) -> Summary:
        """With the plan's sums, and with counts if there is a threshold."""
        (_, settings, extent, seen), summary = self, summary_of(self.extent, self.seen)
        assert summary is not None
        positives, negatives, tp, fp = np.sum([own.counts for own in ranges], axis=0)
        filled = [own.sums for own in ranges if own.sums]
        sums = {key: Sums.join(own[key] for own in filled) for key in sums_of(self.plan)}
        if (cut := settings.cut()) is None:
            return summary._replace(sums=sums)
        whole = extent.join(seen.weightless)
        lowest, highest = Scores("y_score", whole.ends).at_least(cut)
        occurs = np.array([whole.negatives > 0 or not lowest, whole.positives > 0 or highest])
        counts = binary_counts(tp, fp, positives - tp, negatives - fp).map(lambda own: own[occurs])
        return summary._replace(counts=LabelCounts(np.flatnonzero(occurs), counts), sums=sums)

    def swept(self, ranges: Sequence[RangeSums]) -> Swept:
        return join_sweeps([own.sweep for own in ranges], self.extent, self.reads)


def summary_of(extent: Extent, seen: Seen | None) -> Summary | None:
    """It has no counts or sums yet. None if there are no rows but ignored ones."""
    if seen is None or not len((whole := extent.join(seen.weightless)).ends):
        return None
    (low, high), dtype = whole.ends.tolist(), read_numbers("y_score", whole.ends).dtype
    facts = VECTOR, 0, extent.positives + extent.negatives, whole.weighted, seen.mask
    return Summary(*facts, False, seen.sides, Spread(low, high, dtype.kind == "f"), None, {})
