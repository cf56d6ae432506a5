"""The variance of ROC AUC, or of a difference of two, from each row's placement.

DeLong, DeLong and Clarke-Pearson (1988); for clusters, Obuchowski (1997).
"""

import math

import numpy as np

from scoresweep._engines.resampled.estimate import Estimate, normal_quantile, two_sided_p, z_score
from scoresweep._engines.resampled.study import Study
from scoresweep._kernels.placements import write_placements
from scoresweep._reduce.ordering import read_sweep
from scoresweep._summaries.readings import Reads
from scoresweep._summaries.tally import NEGATIVE_SPREAD, POSITIVE_SPREAD, ROC_AUC
from scoresweep._threads import CACHED_ITEMS, SCAN_ROWS, map_chunks
from scoresweep._types import Array


def delong(study: Study, level: float) -> Estimate:
    paired = len(study.problems) == 2
    by_row = paired or study.sampled or study.clusters is not None
    value, variance = _from_rows(study) if by_row else _from_sweep(study)
    # Perfect separation leaves no variance, whatever trace of it rounded weights may leave.
    separated = abs(value) == 1 or (value == 0 and not paired)
    stderr = 0.0 if separated else math.sqrt(max(variance, 0))
    reach, z = normal_quantile(level) * stderr, z_score(value, stderr)
    low, high = max(value - reach, -1.0 if paired else 0.0), min(value + reach, 1.0)
    return Estimate(value, low, high, stderr, z, two_sided_p(z))


def _from_sweep(study: Study) -> tuple[float, float]:
    """Rows that tie share a placement, so one model's plain variance needs only the sweep."""
    reads = Reads.of([ROC_AUC, POSITIVE_SPREAD, NEGATIVE_SPREAD])
    values, positives, negatives = read_sweep(study.first.scores.binary, reads)
    study.check_enough(positives, negatives)
    variance = values[POSITIVE_SPREAD] / (positives - 1) + values[NEGATIVE_SPREAD] / (negatives - 1)
    return values[ROC_AUC], variance


def _from_rows(study: Study) -> tuple[float, float]:
    units, positive = study.independent_units(), study.positives
    weights = study.weights
    if weights is None:
        totals = float(np.count_nonzero(positive)), float(np.count_nonzero(~positive))
    else:
        totals = float(weights[positive].sum()), float(weights[~positive].sum())
    value, placements = _place(study, *totals)
    mean = (1 if len(study.problems) == 1 else 0) - value

    def deviations(side: int, rows: slice) -> Array:
        """In pairs, for the rows of one class, and 0 for the others."""
        own: Array = placements[rows] - mean * totals[1 - side]
        own *= positive[rows] != side
        return own

    def sum_squares(start: int, stop: int) -> float:
        rows = slice(start, stop)
        squares = [np.square(deviations(side, rows)) for side in (0, 1)]
        if weights is not None:
            # A sampled row is one unit, however much it weighs. A frequency is that many units.
            squares = [own * weights[rows] ** (2 if study.sampled else 1) for own in squares]
        return float(sum(_unbiased(units[side]) * squares[side].sum() for side in (0, 1)))

    if study.clusters is None:
        spread = math.fsum(map_chunks(sum_squares, study.rows, CACHED_ITEMS))
    else:
        sums = [study.clusters.total(study.weigh(deviations(side, slice(None)))) for side in (0, 1)]
        spread = float(sum(_unbiased(units[side]) * (sums[side] ** 2).sum() for side in (0, 1)))
        spread += 2 * _unbiased(study.count_clusters(weights)) * float((sums[0] * sums[1]).sum())
    return value, spread / (totals[0] * totals[1]) ** 2


def _unbiased(units: float) -> float:
    return units / (units - 1)


def _place(study: Study, positives: float, negatives: float) -> tuple[float, Array]:
    """The AUC and each row's placement; for two models, the first's less the second's."""
    orders = study.orders()

    def place(model: int, _: int) -> Array:
        order, left, out = orders[model], np.array([0, positives]), np.empty(study.rows)
        start = 0
        while start < study.rows:
            stop = min(start + 8 * SCAN_ROWS, study.rows)
            start = write_placements(order, study.weights, start, stop, left, out)
        return out

    placements, *others = map_chunks(place, len(orders), 1)

    def combine(start: int, stop: int) -> float:
        own = placements[start:stop]
        for other in others:
            own -= other[start:stop]
        return float((own * study.positives[start:stop]).sum())

    wrong_pairs = math.fsum(map_chunks(combine, study.rows, CACHED_ITEMS))
    if study.weights is not None:
        return study.value, placements
    return ((0 if others else positives * negatives) - wrong_pairs) / (
        positives * negatives
    ), placements
