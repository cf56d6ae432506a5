"""The tables of a sweep: its counts at some thresholds, and its calibration."""

import math
from typing import Any

import numpy as np

from scoresweep import _limits
from scoresweep._catalogue import calibration, ratios
from scoresweep._catalogue.formulas import OfCurve
from scoresweep._catalogue.names import read_metric
from scoresweep._data.options import check_count, check_threshold
from scoresweep._data.settings import is_listed, listed_thresholds
from scoresweep._display import counted
from scoresweep._results.table import Table
from scoresweep._summaries.counts import Counts, Ratio
from scoresweep._summaries.curves import Curves, scale_of
from scoresweep._summaries.search import rounding
from scoresweep._summaries.statistics import Statistics
from scoresweep._types import Array

RATIOS = {
    "precision": ratios.PRECISION,
    "recall": ratios.RECALL,
    "fpr": ratios.FALSE_POSITIVE_RATE,
    "f1": ratios.F1,
}


def _quantile_points(curve: Curves, quantiles: int) -> Array:
    check_count("quantiles", quantiles, 1, _limits.QUANTILES)
    _check_rows(curve)
    reached = curve.tp + curve.fp
    cuts = reached[-1] * (np.arange(1, quantiles + 1) / quantiles * (1 - rounding(curve.weighted)))
    points = reached.searchsorted(cuts).clip(1)
    points[-1] = len(curve.thresholds)
    return np.asarray(points)


def quantile_table(curve: Curves, quantiles: int) -> Table:
    points = _quantile_points(curve, quantiles)
    return _table(curve, points, curve.thresholds[points - 1], counted(quantiles, "quantile"))


def threshold_table(curve: Curves, thresholds: Any) -> Table:
    listed = listed_thresholds(thresholds) if is_listed(thresholds) else [thresholds]
    for threshold in listed:
        check_threshold(threshold, "each of thresholds")
    points = np.array([curve.point_at(threshold) for threshold in listed], np.intp)
    return _table(curve, points, np.array(listed), counted(len(listed), "threshold"))


def columns_at(curve: Curves, points: Array) -> dict[str, Array]:
    """The counts and the metrics at these points. A metric is NaN where it is undefined."""
    tp, fp = curve.tp[points], curve.fp[points]
    counts = Counts(tp, fp, curve.positives - tp, curve.negatives - fp)
    columns = (
        counts if curve.weighted else counts.map(lambda count: count.astype(np.int64))
    )._asdict()
    columns |= {name: formula.ratio(counts).value() for name, formula in RATIOS.items()}
    base = curve.positives / (curve.positives + curve.negatives) if curve.positives else math.nan
    return columns | {"lift": columns["precision"] / base}


def _table(curve: Curves, points: Array, thresholds: Array, rows: str) -> Table:
    columns = {"threshold": thresholds} | columns_at(curve, points)
    return Table._of(_title=f"score >= threshold, at {rows}", _columns=columns)


def calibration_blocks(curve: Curves, bins: int | None, quantiles: int | None) -> Array:
    """The points that cut the sweep into blocks of adjacent scores, with the first and the last."""
    _check_rows(curve)
    if quantiles is not None:
        if bins is not None:
            raise ValueError("pass either bins or quantiles, not both")
        return np.union1d(0, _quantile_points(curve, quantiles))
    if bins is None:
        return calibration.hull_of(curve.tp, curve.fp, scale_of(curve.positives, curve.negatives))
    check_count("bins", bins, 1, _limits.BINS)
    calibration.check_probable(curve.thresholds[[0, -1]].astype(np.float64))
    places, _ = calibration.bins_of_scores(curve, bins)
    return np.concatenate([[0], np.flatnonzero(np.diff(places)) + 1, [curve.size]])


def calibration_table(curve: Curves, bins: int | None, quantiles: int | None) -> Table:
    points = calibration_blocks(curve, bins, quantiles)
    scores = curve.thresholds.astype(np.float64, copy=False)
    if np.isinf(scores[[0, -1]]).any():
        raise ValueError("y_score has an infinite value, so the mean of its block is undefined")
    hits, weights = np.diff(curve.tp[points]), np.diff(curve.tp[points] + curve.fp[points])
    shares = Ratio(np.diff(curve.tp + curve.fp), np.repeat(weights, np.diff(points))).value(0)
    predicted = np.add.reduceat(shares * scores, points[:-1])
    columns = {
        "predicted": predicted.clip(scores[points[1:] - 1], scores[points[:-1]]),
        "observed": np.minimum(Ratio(hits, weights).value(), 1),
        "weight": weights if curve.weighted else weights.astype(np.int64),
    }
    title = "isotonic blocks" if bins is None else counted(bins, "equal bin")
    title = title if quantiles is None else counted(quantiles, "quantile")
    return Table._of(
        _title=f"Calibration, in {title}",
        _columns={name: values[::-1].copy() for name, values in columns.items()},
    )


def _check_rows(curve: Curves) -> None:
    if not len(curve.thresholds):
        raise ValueError("the sweep is empty: there is nothing to show")


def value_of(curve: Curves, name: str) -> float:
    formula = read_metric(name).formula
    assert isinstance(formula, OfCurve)
    return float(formula.value(Statistics.of(formula.statistics).of_curve(curve)))
