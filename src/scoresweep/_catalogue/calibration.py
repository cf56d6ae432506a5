"""How well probabilities match the rates that are observed, by bins and by isotonic regression.

The isotonic fit pools adjacent scores into blocks, which are the sides of the sweep's convex hull.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scoresweep import _limits
from scoresweep._catalogue.formulas import OfCurve, OfSums
from scoresweep._catalogue.metric import SMOOTH, UNBOUNDED, Family, Parameter, Record
from scoresweep._data.numbers import PROBABILITY_RULE
from scoresweep._data.settings import LOGITS_CURE
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.curves import calibration, integrals
from scoresweep._kernels.sums.transcendental import log
from scoresweep._messages import Message
from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.curves import NO_THRESHOLDS, Curves, Scale, scale_of
from scoresweep._summaries.losses import Forecasts, log_losses, rounded_to
from scoresweep._summaries.rowwise import quotient
from scoresweep._summaries.statistics import Reducer
from scoresweep._summaries.sums import Binned, Gaps, Term
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array
from scoresweep.exceptions import InputError

_RESIDUE = 2.0**-52


def hull_of(tp: Array, fp: Array, scale: float) -> Array:
    """The numbers of the corners among these consecutive points, with the first and the last."""
    return calibration.hull_points(tp, fp, np.array([len(tp)]), np.array([scale]))[0]


class _Discrimination(Reducer):
    """The variance, over the rows, of the probabilities after isotonic recalibration."""

    def of_stretch(self, stretch: Curves) -> Array:
        corners = hull_of(stretch.tp, stretch.fp, scale_of(stretch.positives, stretch.negatives))[
            1:
        ]
        return np.array([stretch.tp[corners], stretch.fp[corners]])

    def combine(self, parts: Sequence[Array]) -> float:
        tp, fp = np.concatenate([np.zeros((2, 1)), *parts], axis=1)
        hull = Curves(NO_THRESHOLDS, tp, fp, True, sizes=np.array([len(tp) - 1]))
        return float(self.of_several(hull)[0]) if hull.size else math.nan

    def of_several(self, curves: Curves) -> Array:
        positives, totals = curves.positives, curves.positives + curves.negatives
        tp, fp, sizes = curves.with_origins()
        corners, sizes = calibration.hull_points(tp, fp, sizes, scale_of(totals, 0))
        starts = sizes.cumsum() - sizes
        hits, others = (np.diff(counts[corners], prepend=0) for counts in (tp, fp))
        hits[starts] = others[starts] = 0
        gaps = Ratio(hits, hits + others).value(0) - np.repeat(positives / totals, sizes)
        return np.asarray(np.add.reduceat((hits + others) * gaps**2, starts) / totals)


class _Brier(Reducer):
    every_point = needs_probabilities = True

    def of_stretch(self, stretch: Curves) -> Array:
        """The scaled sum of the squared errors in two parts, and the scaled weight of the sweep."""
        scale = scale_of(stretch.positives, stretch.negatives)

        def of_block(start: int, stop: int) -> tuple[float, float]:
            points, values = (
                slice(start, stop + 1),
                _probabilities(stretch, slice(start, stop), True),
            )
            return integrals.sum_squared_errors(
                stretch.tp[points], stretch.fp[points], values, scale
            )

        sums = np.sum(map_chunks(of_block, stretch.size, CACHED_ITEMS), axis=0)
        return np.append(sums, (stretch.positives + stretch.negatives) * scale)

    def combine(self, parts: Sequence[Array]) -> float:
        high, low, _ = np.sum(parts, axis=0)
        return float(Ratio(high + low, parts[0][2]).value())

    def of_several(self, curves: Curves) -> Array:
        steps, values = curves.steps(), _probabilities(curves, slice(None), False)
        errors = (steps.tp - steps.tp_before) * (1 - values) ** 2
        errors += (steps.fp - steps.fp_before) * values**2
        totals = (steps.positives + steps.negatives)[curves.starts]
        return np.asarray(np.add.reduceat(errors, curves.starts) / totals)


def _probabilities(source: Curves, steps: slice, in_order: bool) -> Array:
    values = np.ascontiguousarray(source.meaning.values(source.thresholds[steps]))
    check_probable(values[[0, -1]] if in_order and len(values) else values, LOGITS_CURE)
    return values


def check_probable(values: Array, cure: str = "") -> None:
    if (bad := (values < 0) | (values > 1)).any():
        raise InputError(
            Message("{y_score} has the value {}: {}{}", values[bad][0], PROBABILITY_RULE, cure)
        )


def _miscalibration(brier: Any, discrimination: Any, positives: Any, negatives: Any) -> Any:
    uncertainty = np.divide(positives * negatives, (positives + negatives) ** 2)
    return _without_residue(brier - (uncertainty - discrimination))


DISCRIMINATION = OfCurve((_Discrimination(),))
MISCALIBRATION = OfCurve((_Brier(), *DISCRIMINATION.statistics), _miscalibration)


def bin_edges(bins: int) -> Array:
    """The lower one of each."""
    return np.arange(bins) / bins


def bin_errors(truth: Array, probabilities: Array, edges: Array) -> Gaps:
    return Gaps(*calibration.bin_errors(Column(truth), Column(probabilities), edges), len(edges))


def binned_errors(rows: Forecasts, bins: int) -> list[Gaps]:
    """Of the positive class's probability or, without one, of the highest probability."""
    return [bin_errors(*(rows.of_positive() or rows.of_top_class()), rows.rounded(bin_edges(bins)))]


def calibration_error(*sums: Array) -> Array:
    return _without_residue(Ratio(np.abs(sums[:-1]).sum(axis=0), sums[-1]).value())


def _without_residue(error: Array) -> Array:
    """A gap this small is only the rounding of the probabilities, as of 0.7 beside 7 in 10."""
    return np.where(error < _RESIDUE, 0.0, error)[()]


def bins_of_scores(curves: Curves, bins: int) -> tuple[Array, Array]:
    """The bin of each threshold, and its probability."""
    values, edges = _probabilities(curves, slice(None), curves.sizes is None), bin_edges(bins)
    if (scale := curves.meaning.scale).is_given:
        edges = rounded_to(curves.thresholds.dtype, scale is Scale.BFLOAT16, edges)
    return bin_errors(values, values, edges).places, values


@dataclass(frozen=True)
class _BinnedError(Reducer):
    """The ECE of a curve. It meets only the bins that hold a score, however many the labels."""

    bins: int
    every_point = needs_probabilities = True

    def _gaps(self, curves: Curves) -> tuple[Array, Array]:
        """Each step's bin, and its positives less their expected number, as a share of all."""
        steps, (places, values) = curves.steps(), bins_of_scores(curves, self.bins)
        gaps = (steps.tp - steps.tp_before) * (1 - values) - (steps.fp - steps.fp_before) * values
        return places, gaps / (steps.positives + steps.negatives)

    def of_stretch(self, stretch: Curves) -> tuple[Array, Array]:
        if not stretch.size:
            return np.empty(0, np.int32), np.empty(0)
        places, gaps = self._gaps(stretch)
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        return places[firsts], np.add.reduceat(gaps, firsts)

    def combine(self, parts: Sequence[tuple[Array, Array]]) -> float:
        if not any(len(places) for places, _ in parts):
            return math.nan
        places, gaps = map(np.concatenate, zip(*parts, strict=True))
        return float(_without_residue(np.abs(np.bincount(places, gaps)).sum()))

    def of_several(self, curves: Curves) -> Array:
        places, gaps = self._gaps(curves)
        begins = np.diff(places, prepend=-1) != 0
        begins[curves.starts] = True
        firsts = np.flatnonzero(begins)
        errors = np.abs(np.add.reduceat(gaps, firsts))
        return _without_residue(np.add.reduceat(errors, firsts.searchsorted(curves.starts)))


def predicted_and_actual(rows: Forecasts) -> list[Array]:
    if not (pair := rows.of_positive()):
        raise InputError(
            Message(
                "calibration_ratio is binary, since over all the classes it is always 1. For each "
                "label's own value, use {evaluate_labels}"
            )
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


def _ece(bins: int) -> OfSums:
    terms = functools.partial(binned_errors, bins=bins)
    return OfSums(terms, calibration_error, bins=bins, averaged=OfCurve((_BinnedError(bins),)))


RECORDS: list[Record | Family] = [
    Record(
        "ece",
        "Expected calibration error: the mean gap between predicted and observed rates in 15 bins.",
        _ece(15),
        higher_is_better=False,
        closed_forms=SMOOTH,
    ),
    Family.of(
        "ece@{bins}",
        "The expected calibration error in any number of bins.",
        _ece,
        Parameter(1, _limits.BINS, "[]", example=20, whole=True),
        higher_is_better=False,
        closed_forms=SMOOTH,
    ),
    Record(
        "calibration_ratio",
        "The sum of the probabilities, divided by the number of positives. It is best at 1.",
        OfSums(predicted_and_actual, quotient),
        bounds=UNBOUNDED,
        higher_is_better=None,
        closed_forms=SMOOTH,
    ),
    Record(
        "normalized_entropy",
        "The log loss, divided by that of always predicting each class's share.",
        OfSums(losses_and_classes, normalized_entropy),
        bounds=UNBOUNDED,
        higher_is_better=False,
        symmetric=True,
    ),
    Record(
        "miscalibration",
        "How much of the Brier score an isotonic recalibration would remove.",
        MISCALIBRATION,
        higher_is_better=False,
        is_optimum=True,
        symmetric=True,
    ),
    Record(
        "discrimination",
        "How much better the recalibrated model's Brier score is than a constant prediction's.",
        DISCRIMINATION,
        bounds=(0, 0.25),
        is_optimum=True,
        symmetric=True,
    ),
]
