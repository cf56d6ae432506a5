"""How well probabilities match the rates that are observed, by bins and by isotonic regression.

The isotonic fit pools adjacent scores into blocks, which are the sides of the sweep's convex hull.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from scoresweep._catalogue.records import OfSweep
from scoresweep._data.numbers import PROBABILITY_RULE
from scoresweep._data.settings import LOGITS_CURE
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.curves import calibration, integrals
from scoresweep._kernels.sums.transcendental import log
from scoresweep._summaries.formulas import Ratio
from scoresweep._summaries.losses import Forecasts, log_losses
from scoresweep._summaries.points import Run, Sweeps, scale_of
from scoresweep._summaries.readings import Reducer
from scoresweep._summaries.terms import Binned, Term
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array


def hull_of(tp: Array, fp: Array, scale: float) -> Array:
    """The numbers of the corners among these consecutive points, with the first and the last."""
    return calibration.hull_points(tp, fp, np.array([len(tp)]), np.array([scale]))[0]


class _Discrimination(Reducer):
    """The variance, over the rows, of the probabilities after isotonic recalibration."""

    def of_run(self, run: Run) -> Array:
        corners = hull_of(run.tp, run.fp, scale_of(run.positives, run.negatives))[1:]
        return np.array([run.tp[corners], run.fp[corners]])

    def combine(self, parts: Sequence[Array]) -> float:
        tp, fp = np.concatenate([np.empty((2, 0)), *parts], axis=1)
        return float(self._of_points(tp, fp, np.array([len(tp)]))[0]) if len(tp) else math.nan

    def of_sweeps(self, sweeps: Sweeps) -> Array:
        return self._of_points(*sweeps[:3])

    def _of_points(self, tp: Array, fp: Array, sizes: Array) -> Array:
        ends = sizes.cumsum()
        positives, totals = tp[ends - 1], tp[ends - 1] + fp[ends - 1]
        tp, fp = (np.insert(counts, ends - sizes, 0) for counts in (tp, fp))  # each one's point 0
        corners, sizes = calibration.hull_points(tp, fp, sizes + 1, scale_of(totals, 0))
        starts = sizes.cumsum() - sizes
        hits, others = (np.diff(counts[corners], prepend=0) for counts in (tp, fp))
        hits[starts] = others[starts] = 0
        gaps = Ratio(hits, hits + others).value(0) - np.repeat(positives / totals, sizes)
        return np.asarray(np.add.reduceat((hits + others) * gaps**2, starts) / totals)


class _Brier(Reducer):
    every_point = needs_probabilities = True

    def of_run(self, run: Run) -> Array:
        """The scaled sum of the squared errors in two parts, and the scaled weight of the sweep."""
        scale = scale_of(run.positives, run.negatives)

        def of_block(start: int, stop: int) -> tuple[float, float]:
            points, values = slice(start, stop + 1), _probabilities(run, slice(start, stop), True)
            return integrals.sum_squared_errors(run.tp[points], run.fp[points], values, scale)

        sums = np.sum(map_chunks(of_block, run.size, CACHED_ITEMS), axis=0)
        return np.append(sums, (run.positives + run.negatives) * scale)

    def combine(self, parts: Sequence[Array]) -> float:
        high, low, _ = np.sum(parts, axis=0)
        return float(Ratio(high + low, parts[0][2]).value())

    def of_sweeps(self, sweeps: Sweeps) -> Array:
        steps, values = sweeps.steps(), _probabilities(sweeps, slice(None), False)
        errors = (steps.tp - steps.tp_before) * (1 - values) ** 2
        errors += (steps.fp - steps.fp_before) * values**2
        totals = (steps.positives + steps.negatives)[sweeps.starts]
        return np.asarray(np.add.reduceat(errors, sweeps.starts) / totals)


def _probabilities(source: Run | Sweeps, steps: slice, in_order: bool) -> Array:
    assert source.scores is not None
    values = np.ascontiguousarray(source.meaning.values(source.scores[steps]))
    check_probable(values[[0, -1]] if in_order and len(values) else values, LOGITS_CURE)
    return values


def check_probable(values: Array, cure: str = "") -> None:
    if (bad := (values < 0) | (values > 1)).any():
        raise ValueError(f"y_score has the value {values[bad][0]}: {PROBABILITY_RULE}{cure}")


def _miscalibration(brier: Any, discrimination: Any, positives: Any, negatives: Any) -> Any:
    uncertainty = np.divide(positives * negatives, (positives + negatives) ** 2)
    return np.maximum(brier - (uncertainty - discrimination), 0)


DISCRIMINATION = OfSweep((_Discrimination(),))
MISCALIBRATION = OfSweep((_Brier(), *DISCRIMINATION.reads), _miscalibration)


def bin_errors(truth: Array, probabilities: Array, bins: int) -> Binned:
    return Binned(*calibration.bin_errors(Column(truth), Column(probabilities), bins), bins)


def binned_errors(rows: Forecasts, bins: int) -> list[Binned]:
    """Of the positive class's probability or, without one, of the highest probability."""
    return [bin_errors(*(rows.of_positive() or rows.of_top_class()), bins)]


def calibration_error(*sums: Array) -> Array:
    return Ratio(np.abs(sums[:-1]).sum(axis=0), sums[-1]).value()


def predicted_and_actual(rows: Forecasts) -> list[Array]:
    if not (pair := rows.of_positive()):
        raise ValueError(
            "calibration_ratio is binary, since over all the classes it is always 1. For each "
            "label's own value, use evaluate_labels"
        )
    return [values.astype(np.float64) for values in pair[::-1]]


def losses_and_classes(rows: Forecasts) -> list[Term]:
    classes = rows.classes
    width = max(rows.scores.values.shape[1], 2)
    return [log_losses(rows), Binned(classes.clip(0, width - 1), np.ones(len(classes)), width)]


def normalized_entropy(loss: Array, *sums: Array) -> Array:
    classes = np.array(sums[:-1])
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = np.where(classes > 0, classes * log(classes.sum(axis=0) / classes), 0)
    return Ratio(loss, terms.sum(axis=0)).value()
