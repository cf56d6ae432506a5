"""The variance of ROC AUC, or of a difference of two, by pROC's conventions.

DeLong, DeLong and Clarke-Pearson (1988); for clusters, Obuchowski (1997).
"""

import math

import numpy as np

from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Scope
from scoresweep._intervals.areas import of_each_row
from scoresweep._intervals.estimate import NO_TEST, Estimate, Test, ratio_to_error
from scoresweep._intervals.evidence import too_few
from scoresweep._intervals.model import Model, Study, sides_of
from scoresweep._intervals.student import normal_quantile, normal_tail
from scoresweep._summaries.curves import NEGATIVE_SPREAD, POSITIVE_SPREAD, ROC_AUC
from scoresweep._summaries.statistics import Statistics
from scoresweep._threads import map_chunks
from scoresweep._types import Array

_WITH_SPREADS = Statistics.of([ROC_AUC, POSITIVE_SPREAD, NEGATIVE_SPREAD])


def sweep_ahead(model: Model) -> None:
    """Before the model is solved, this lets one ordering give both its value and its variance."""
    if model.units.are_alike and Scope.POSITIVE in model.plan.statistics:
        model.sweep(Scope.POSITIVE, _WITH_SPREADS)


def delong(study: Study, metric: Record, level: float) -> Estimate:
    paired, value = study.is_paired, study.value(metric)
    by_row = paired or not study.units.are_alike
    variance = _from_rows(study, metric) if by_row else _from_sweep(study.models[0])
    # Perfect separation leaves no variance, whatever trace of it rounded weights may leave.
    separated = abs(value) == 1 or (value == 0 and not paired)
    stderr = 0.0 if separated else math.sqrt(max(variance, 0))
    reach, z = normal_quantile(level) * stderr, ratio_to_error(value.item(), stderr)
    low, high = np.maximum(value - reach, -1.0 if paired else 0.0), np.minimum(value + reach, 1.0)
    test = Test(z, normal_tail(z), normal_tail(-z)) if paired else NO_TEST
    return Estimate("delong", value, low, high, np.array([stderr]), test)


def _from_sweep(model: Model) -> float:
    """Rows that tie share a slope, so one model's plain variance needs only the sweep."""
    values, positives, negatives = model.sweep(Scope.POSITIVE, _WITH_SPREADS)
    return float(
        values[POSITIVE_SPREAD] / _freedom("positives", positives)
        + values[NEGATIVE_SPREAD] / _freedom("negatives", negatives)
    )


def _from_rows(study: Study, metric: Record) -> float:
    units = study.units

    def slopes_of(start: int, _: int) -> Array:
        ((found, _bias),) = of_each_row(
            [metric], Scope.POSITIVE, study.models[start], np.ones((2, 1, 1))
        )
        assert callable(found)
        return found(slice(None))

    def correction(name: str, marks: Array) -> float:
        amounts = units.weigh(marks)
        if units.clusters is not None:
            amounts = units.clusters.total(amounts)
        count = float(amounts.sum() if units.are_alike else np.count_nonzero(amounts))
        return count / _freedom(units.called(name), count)

    negatives, positives = sides_of(study.models[0].problem.rows_of(Scope.POSITIVE))
    between = 0.0 if units.clusters is None else correction("rows", negatives | positives)
    of_positives = correction("positives", positives)
    of_negatives = correction("negatives", negatives)
    slopes, *others = map_chunks(slopes_of, len(study.models), 1)
    for other in others:
        slopes -= other
    if units.clusters is None:
        factors = np.sqrt([of_negatives, of_positives])
        squares, _ = units.powers(
            lambda rows: slopes[rows] * factors[positives[rows].view(np.uint8)]
        )
        return float(squares.item())
    first, second = (
        units.clusters.total(units.weigh(slopes * side)) for side in (positives, negatives)
    )
    within = of_positives * (first**2).sum() + of_negatives * (second**2).sum()
    return float(within + 2 * between * (first * second).sum())


def _freedom(name: str, count: float) -> float:
    if count < 2:
        raise ValueError(too_few(name, count))
    return count - 1
