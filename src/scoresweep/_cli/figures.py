"""What --plot draws."""

import argparse
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

import scoresweep as ss
from scoresweep._cli.scoring import Held, Streamed
from scoresweep._display import number
from scoresweep._extras import load
from scoresweep._results.drawing import CURVE_POINTS
from scoresweep._summaries.curve_shapes import spaced_points
from scoresweep._summaries.curves import Curves

_LIMIT_A_RISE = 2000  # in bytes: its two corners, their copies in a mean, and room for the rows


def new_figure(size: tuple[float, float] | None = None) -> Any:
    return load("matplotlib.figure", "plot").Figure(size, layout="compressed")


def save_plot(rows: Held | Streamed, options: argparse.Namespace) -> None:
    """The confusion matrix of predicted labels, or the ROC and PR curves of scores."""
    if options.pred:
        figure = _confusion(rows).plot(new_figure().subplots()).figure
    else:
        figure = new_figure((11, 5.5))
        roc, pr = figure.subplots(1, 2)
        if options.proba or options.multilabel:
            curves = _label_curves(rows)
            curves.plot_roc(roc)
            curves.plot_pr(pr)
        elif isinstance(rows, Streamed):
            _draw_streamed(rows, roc, pr)
        else:
            settings = {name: rows.settings[name] for name in ("pos_label", "sample_weight")}
            for name, scores in rows.batch.models.items():
                sweep = ss.Sweep(rows.batch.truth, scores, **settings)
                sweep.plot_roc(roc, label=name)
                sweep.plot_pr(pr, label=name)
    figure.savefig(options.plot, dpi=120)


def _confusion(rows: Held | Streamed) -> ss.Confusion:
    if isinstance(rows, Streamed):
        return rows.table
    (predicted,) = rows.batch.models.values()
    return ss.Confusion(rows.batch.truth, predicted, sample_weight=rows.batch.weights)


def _label_curves(rows: Held | Streamed) -> ss.LabelCurves:
    """Beyond memory, a curve keeps no more corners than the limit has room for."""
    if isinstance(rows, Streamed):
        (accumulator,) = rows.accumulators.values()
        rises = rows.memory_share // (_LIMIT_A_RISE * len(rows.labels))
        return accumulator._label_curves(max(rises, CURVE_POINTS))
    (scores,) = rows.batch.models.values()
    settings = {name: value for name, value in rows.settings.items() if name != "threshold"}
    return ss.LabelCurves(rows.batch.truth, scores, **settings)


def _draw_streamed(rows: Streamed, roc: Any, pr: Any) -> None:
    for name, accumulator in rows.accumulators.items():
        sweep = outline(accumulator._ranges())
        areas = accumulator.evaluate(["roc_auc", "average_precision"]).values()
        for ax, draw, area in zip((roc, pr), (sweep.plot_roc, sweep.plot_pr), areas, strict=True):
            # The legend must give the area of all the points, and not that of the outline.
            curve = [line for line in draw(ax, label=name).lines if " = " in line.get_label()][-1]
            curve.set_label(re.sub(r"[^ ]+\)$", f"{number(area)})", curve.get_label()))
    for ax, place in (roc, "lower right"), (pr, "best"):
        ax.legend(loc=place, handlelength=3, fontsize="small")


def outline(ranges: Iterable[Curves]) -> ss.Sweep:
    """A sweep through a few true points of a long one, from the sweeps of its ranges."""
    parts = [(np.zeros(1), np.zeros(1))]
    for curve in ranges:
        tp, fp = curve.tp + parts[-1][0][-1], curve.fp + parts[-1][1][-1]
        precision = np.r_[1, tp[1:] / (tp[1:] + fp[1:])]
        shapes = (tp, fp), (tp / (tp[-1] or 1), precision)
        kept = np.union1d(*(spaced_points(x, y, CURVE_POINTS) for x, y in shapes))
        parts.append((tp[kept], fp[kept]))
    gains = [np.diff(np.concatenate(counts)) for counts in zip(*parts, strict=True)]
    size = len(gains[0])
    scores = np.tile(-np.arange(size), 2)
    return ss.Sweep(np.repeat([1, 0], size), scores, sample_weight=np.concatenate(gains))
