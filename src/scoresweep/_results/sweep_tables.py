"""The tables of a sweep: its counts at some thresholds, and its calibration."""

import math
from typing import Any

import numpy as np

from scoresweep import _limits
from scoresweep._catalogue import calibration
from scoresweep._catalogue.names import read_metric
from scoresweep._catalogue.records import OfSweep
from scoresweep._data.options import check_count, check_threshold
from scoresweep._data.settings import is_listed, listed_thresholds
from scoresweep._display import counted
from scoresweep._results.table import Table
from scoresweep._summaries import formulas
from scoresweep._summaries.formulas import Counts, Ratio
from scoresweep._summaries.points import scale_of
from scoresweep._summaries.readings import Reads
from scoresweep._summaries.search import rounding
from scoresweep._summaries.tally import Tally
from scoresweep._types import Array

RATIOS = {
    "precision": formulas.PRECISION,
    "recall": formulas.RECALL,
    "fpr": formulas.FALSE_POSITIVE_RATE,
    "f1": formulas.F1,
}


def quantile_table(tally: Tally, quantiles: int) -> Table:
    check_count("quantiles", quantiles, 1, _limits.QUANTILES)
    _check_rows(tally)
    reached = tally.tp + tally.fp
    cuts = reached[-1] * (np.arange(1, quantiles + 1) / quantiles * (1 - rounding(tally.weighted)))
    points = reached.searchsorted(cuts).clip(1)
    points[-1] = len(tally.thresholds)
    return _table(tally, points, tally.thresholds[points - 1], counted(quantiles, "quantile"))


def threshold_table(tally: Tally, thresholds: Any) -> Table:
    listed = listed_thresholds(thresholds) if is_listed(thresholds) else [thresholds]
    for threshold in listed:
        check_threshold(threshold, "each of thresholds")
    points = np.array([tally.point_at(threshold) for threshold in listed], np.intp)
    return _table(tally, points, np.array(listed), counted(len(listed), "threshold"))


def columns_at(tally: Tally, points: Array) -> dict[str, Array]:
    """The counts and the metrics at these points. A metric is NaN where it is undefined."""
    tp, fp = tally.tp[points], tally.fp[points]
    counts = Counts(tp, fp, tally.positives - tp, tally.negatives - fp)
    columns = (counts if tally.weighted else counts.map(lambda own: own.astype(np.int64)))._asdict()
    columns |= {name: formula.ratio(counts).value() for name, formula in RATIOS.items()}
    base = tally.positives / (tally.positives + tally.negatives) if tally.positives else math.nan
    return columns | {"lift": columns["precision"] / base}


def _table(tally: Tally, points: Array, thresholds: Array, rows: str) -> Table:
    columns = {"threshold": thresholds} | columns_at(tally, points)
    return Table._of(_title=f"score >= threshold, at {rows}", _columns=columns)


def calibration_blocks(tally: Tally, bins: int | None) -> Array:
    """The points that cut the sweep into blocks of adjacent scores, with the first and the last."""
    _check_rows(tally)
    if bins is None:
        return calibration.hull_of(tally.tp, tally.fp, scale_of(tally.positives, tally.negatives))
    check_count("bins", bins, 1, _limits.BINS)
    scores = tally.thresholds.astype(np.float64, copy=False)
    calibration.check_probable(scores[[0, -1]])
    places = calibration.bin_errors(scores, scores, bins).places
    return np.concatenate([[0], np.flatnonzero(np.diff(places)) + 1, [len(scores)]])


def calibration_table(tally: Tally, bins: int | None) -> Table:
    points, scores = (
        calibration_blocks(tally, bins),
        tally.thresholds.astype(np.float64, copy=False),
    )
    if np.isinf(scores[[0, -1]]).any():
        raise ValueError("y_score has an infinite value, so the mean of its block is undefined")
    hits, weights = np.diff(tally.tp[points]), np.diff(tally.tp[points] + tally.fp[points])
    shares = Ratio(np.diff(tally.tp + tally.fp), np.repeat(weights, np.diff(points))).value(0)
    predicted = np.add.reduceat(shares * scores, points[:-1])
    columns = {
        "predicted": predicted.clip(scores[points[1:] - 1], scores[points[:-1]]),
        "observed": np.minimum(Ratio(hits, weights).value(), 1),
        "weight": weights if tally.weighted else weights.astype(np.int64),
    }
    title = "isotonic blocks" if bins is None else counted(bins, "equal bin")
    return Table._of(
        _title=f"Calibration, in {title}",
        _columns={name: values[::-1].copy() for name, values in columns.items()},
    )


def _check_rows(tally: Tally) -> None:
    if not len(tally.thresholds):
        raise ValueError("the sweep is empty: there is nothing to show")


def value_of(tally: Tally, name: str) -> float:
    formula = read_metric(name).formula
    assert isinstance(formula, OfSweep)
    return float(formula.value(tally.read(Reads.of(formula.reads))))
