"""The sweeps of resamples, from rows that are ordered only once."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scoresweep._data.binary import BinaryRows
from scoresweep._intervals.model import rank
from scoresweep._kernels.intervals import resampling
from scoresweep._summaries.curves import AREA_COUNT, KS, NO_THRESHOLDS, ROC_AUC, Curves
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._types import Array

if TYPE_CHECKING:
    from scoresweep._intervals.designs import Design


class RankedColumn(NamedTuple):
    """One sweep's entries by falling score, as ranked rows that are numbered by their units."""

    entries: Array
    weights: Array | None
    scores: Array | None  # if a fold needs them
    bytes: int  # that one resample holds

    def sweep(self, draws: Array, statistics: Statistics, factors: Array | None) -> CurveValues:
        """`factors` scale the counts of each resample, which leaves its areas as they are."""
        out, folded = (
            np.zeros((AREA_COUNT + 2, len(draws))),
            np.empty((len(statistics.folds), len(draws))),
        )
        if not len(self.entries):  # a label with no known entry
            return statistics.answer(out, folded, out[-2], out[-1])
        if statistics.areas:
            resampling.sweep_resamples(draws, self.entries, self.weights, statistics.wanted, out)
        if statistics.folds:
            tp, fp, places, sizes = resampling.resampled_points(draws, self.entries, self.weights)
            if factors is not None:
                for counts in tp, fp:
                    counts[1:] *= np.repeat(factors, sizes)
            last = np.where(sizes > 0, sizes.cumsum(), 0)
            out[-2:] = tp[last], fp[last]
            scores = NO_THRESHOLDS if self.scores is None else self.scores[places[1:]]
            weighted = self.weights is not None or factors is not None
            if len(draws) == 1 and sizes[0]:  # a long sweep is folded in blocks
                folded[:, 0] = statistics.join([statistics.parts(Curves(scores, tp, fp, weighted))])
            else:
                folded = statistics.of_several(tp[1:], fp[1:], sizes, scores, weighted)
        return statistics.answer(out, folded, out[-2], out[-1])


def rank_column(
    rows: BinaryRows, count: int, design: "Design", statistics: Statistics
) -> RankedColumn:
    """`count` is the number of all the rows, of which the design may have fewer."""
    if not isinstance(design.rows, slice):
        rows = _take(rows, count, design.rows)
    order, width = rank(rows, design.size)
    entries, begins, positive = resampling.split_ranked(order)
    del order
    scores = rows.scores.values.reshape(-1)[entries] if statistics.every_point else None
    if scores is not None and rows.scores.originals is not None:
        scores = rows.scores.originals[scores]
    if not statistics.every_point:
        straight = not statistics.folds and set(statistics.areas) <= {ROC_AUC, KS}
        _merge_runs(begins, positive, straight)
    entries //= width
    weights = None if design.weights is None else design.weights[entries]
    ranked = resampling.join_ranked(design.units_of(entries), begins, positive)
    return RankedColumn(ranked, weights, scores, len(ranked) * (16 if statistics.folds else 0))


def _take(rows: BinaryRows, count: int, chosen: Array) -> BinaryRows:
    def take(values: Array) -> Array:
        if len(values) != count:  # the rows lie along several axes
            values = values.reshape(count, -1)
        own = values[chosen]
        return own.reshape(-1)

    labels = rows.truth.labels
    truth = rows.truth._replace(labels=labels.with_values(take(labels.values)))
    return BinaryRows(truth, rows.scores.with_values(take(rows.scores.values)), None)


def _merge_runs(begins: Array, positive: Array, merge_positives: bool) -> None:
    """Make each run of negatives, and perhaps of positives, one step."""
    if not len(begins):
        return
    starts = np.flatnonzero(begins)
    negative, positive = (
        ~np.logical_or.reduceat(positive, starts),
        np.logical_and.reduceat(positive, starts),
    )
    straight = (negative[1:] & negative[:-1]) | (positive[1:] & positive[:-1] & merge_positives)
    begins[starts[1:][straight]] = False
