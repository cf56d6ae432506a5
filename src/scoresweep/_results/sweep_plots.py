"""The plots of a sweep. `mark` is a threshold, or None."""

from typing import Any

import numpy as np

from scoresweep._catalogue import calibration
from scoresweep._catalogue.operating_points import net_benefit
from scoresweep._data.options import check_real
from scoresweep._display import number, percent
from scoresweep._intervals.roc_band import roc_band
from scoresweep._results.drawing import CURVE_POINTS, LEGEND, UNIT, ModelLine, Pen
from scoresweep._results.sweep_tables import (
    calibration_blocks,
    calibration_table,
    columns_at,
    value_of,
)
from scoresweep._summaries import curve_shapes
from scoresweep._summaries.curves import Curves
from scoresweep._types import Array

_DECISION_POINTS = 500
_BY_THRESHOLD = {"precision": ("Precision", "o"), "recall": ("Recall", "s"), "f1": ("F1", "^")}


def _at(curve: Curves, threshold: Any) -> dict[str, Any]:
    columns = columns_at(curve, np.array([curve.point_at(threshold)]))
    return {name: values[0] for name, values in columns.items()}


def _thinned(x: Array, y: Array) -> tuple[Array, Array]:
    kept = curve_shapes.spaced_points(x, y, CURVE_POINTS)
    return x[kept], y[kept]


def plot_roc(
    curve: Curves, area: float, line: ModelLine, mark: Any = None, level: float | None = None
) -> Any:
    title, band = f"AUC = {number(area)}", None
    if level is not None:
        band = roc_band(curve, check_real("band", level, 0, 1, "()"))
        title = f"AUC = {area:.3f}, {percent(level)} CI {band.auc_low:.3f} to {band.auc_high:.3f}"
    fpr, tpr, _ = curve_shapes.roc_curve(curve, curve_shapes.all_points(curve))
    pen = Pen(line)
    pen.curve(*_thinned(fpr, tpr), title)
    if band:
        pen.band(band.fpr, band.low, band.high)
    if mark is not None:
        point = _at(curve, mark)
        pen.mark(point["fpr"], point["recall"], mark)
    pen.reference([0, 1], "Chance")
    return pen.finish("False positive rate", "True positive rate", "lower right")


def plot_pr(curve: Curves, area: float, line: ModelLine, mark: Any = None) -> Any:
    """In steps, whose area is the average precision. The first point is the prevalence."""
    precision, recall, _ = curve_shapes.pr_curve(curve)
    pen, title = Pen(line), f"AP = {number(area)}"
    pen.curve(*_thinned(recall, precision), title, drawstyle="steps-post")
    if mark is not None:
        point = _at(curve, mark)
        pen.mark(point["recall"], point["precision"] if point["tp"] + point["fp"] else 1, mark)
    pen.reference([precision[0]] * 2, f"Chance ({precision[0]:.3g})")
    return pen.finish("Recall", "Precision", "best")


def plot_gain(curve: Curves, line: ModelLine, mark: Any) -> Any:
    if not curve.positives:
        raise ValueError("the sweep has no positives: there is no gain to plot")
    shares = (curve.tp + curve.fp) / (curve.positives + curve.negatives)
    pen, title = Pen(line), f"lift at 10% = {value_of(curve, 'lift@10%'):.2f}"
    pen.curve(*_thinned(shares, curve.tp / curve.positives), title)
    if mark is not None:
        pen.mark(shares[curve.point_at(mark)], _at(curve, mark)["recall"], mark)
    pen.reference([0, 1], "Chance")
    return pen.finish(
        "Share of rows, highest scores first", "Share of positives found", "lower right"
    )


def plot_calibration(
    curve: Curves, line: ModelLine, mark: Any, bins: int | None, quantiles: int | None
) -> Any:
    """The isotonic fit is level across each block's scores. A bin is one point, at its means."""
    points = calibration_blocks(curve, bins, quantiles)
    calibration.check_probable(curve.thresholds[[0, -1]].astype(np.float64))
    x, y, weights = calibration_table(curve, bins, quantiles).values()
    pen = Pen(line)
    if bins is None and quantiles is None:
        ends = np.column_stack([points[:-1], points[1:] - 1]).reshape(-1)[::-1]
        x, y = curve.thresholds[ends].astype(np.float64), y.repeat(2)
        pen.curve(x, y, f"miscalibration = {value_of(curve, 'miscalibration'):.4f}")
    else:
        error = calibration.calibration_error(*(weights * (y - x)), weights.sum())
        pen.curve(x, y, f"ECE = {error:.4f}", marker=".")
    if mark is not None:
        cut = min(max(float(mark), 0), 1)
        pen.mark(cut, float(np.interp(cut, x, y)), mark)
    pen.reference([0, 1], "Perfect calibration")
    ax = pen.finish("Predicted probability", "Observed share of positives", "best")
    if quantiles is not None:  # the points of rare events all lie in one corner
        top = min(1.1 * max(np.nanmax(drawn.get_xydata()) for drawn in pen.models), 1) or 1
        ax.set(xlim=np.multiply(UNIT, top), ylim=np.multiply(UNIT, top))
    return ax


def plot_decision_curve(curve: Curves, line: ModelLine, mark: Any) -> Any:
    """It ends just past the highest score, beyond which the model treats no row."""
    if not curve.positives:
        raise ValueError("the sweep has no positives: there is no benefit to plot")
    calibration.check_probable(ends := curve.thresholds[[0, -1]].astype(np.float64))
    total, end = curve.positives + curve.negatives, min(1.05 * float(ends[0]), 1) or 1

    def benefits(thresholds: Array) -> Array:
        points = [curve.point_at(threshold) for threshold in thresholds.tolist()]
        return net_benefit(curve.tp[points] / total, curve.fp[points] / total, thresholds)

    pen, prevalence = Pen(line), curve.positives / total
    thresholds = np.linspace(0, end, _DECISION_POINTS, endpoint=False)
    pen.curve(thresholds, benefits(thresholds), "Model" if line.label is None else "")
    if mark is not None:
        cut = check_real("mark", mark, 0, 1, "[)")
        pen.mark(cut, benefits(np.array([cut]))[0], mark)
    end = min(max(drawn.get_xdata()[-1] for drawn in pen.models) * 1.01, 1)
    thresholds = np.linspace(0, min(2 * prevalence, 1), _DECISION_POINTS, endpoint=False)
    everyone = net_benefit(prevalence, 1 - prevalence, thresholds)
    pen.reference(everyone, "Treat all", thresholds, linestyle="--")
    pen.reference([0, 0], "Treat none")
    top = 1.05 * max(np.max(drawn.get_ydata()) for drawn in pen.models)
    pen.ax.set(xlabel="Threshold probability", ylabel="Net benefit")
    pen.ax.set(xlim=(0, end), ylim=(-0.2 * top, top))
    pen.ax.legend(loc="upper right", **LEGEND)
    return pen.ax


def plot_thresholds(curve: Curves, line: ModelLine, mark: Any) -> Any:
    """A metric keeps its colour and its marker from model to model, and a model its dashes."""
    scores = curve.thresholds.astype(np.float64, copy=False)
    points = np.flatnonzero(np.isfinite(scores))[::-1] + 1
    if not len(points):
        raise ValueError("the sweep has no finite score: there is nothing to plot")
    if len(points) > CURVE_POINTS:  # some evenly spaced by rank, and some by score
        rising, half = scores[points - 1], CURVE_POINTS // 2
        by_score = rising.searchsorted(np.linspace(rising[0], rising[-1], half))
        points = points[np.union1d(by_score, np.linspace(0, len(points) - 1, half).astype(int))]
    pen, columns = Pen(line), columns_at(curve, points)
    for place, (name, (title, marker)) in enumerate(_BY_THRESHOLD.items()):
        style = {"color": f"C{place}", "marker": marker, "markersize": 5}
        style |= {"markevery": (0.04 * place, 0.15), "drawstyle": "steps-pre"}
        pen.curve(scores[points - 1], columns[name], title, **style)
    if mark is not None:
        pen.upright_mark(mark)
    return pen.finish_beside("Threshold", "Value")
