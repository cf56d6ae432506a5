"""What --plot draws."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from scoresweep._extras import load
from scoresweep._objects import sweep_plots
from scoresweep._objects.confusion import Confusion
from scoresweep._plotting.lines import CURVE_POINTS, Line
from scoresweep._summaries import curves
from scoresweep._summaries.tally import Tally


def outline(ranges: Iterable[Tally]) -> Tally:
    """A few true points of the whole sweep, from the sweeps of its ranges."""
    parts = [Tally(np.empty(0), np.zeros(1), np.zeros(1), True)]
    for tally in ranges:
        tp, fp = tally.tp + parts[-1].positives, tally.fp + parts[-1].negatives
        precision = np.r_[1, tp[1:] / (tp[1:] + fp[1:])]
        shapes = (tp, fp), (tp / (tp[-1] or 1), precision)
        kept = np.union1d(*(curves.spaced_points(x, y, CURVE_POINTS) for x, y in shapes))[1:]
        parts.append(Tally(tally.thresholds[kept - 1], tp[kept], fp[kept], True))
    thresholds, tp, fp = (np.concatenate([part[i] for part in parts]) for i in range(3))
    return Tally(thresholds, tp, fp, True)


class Outline(NamedTuple):
    points: Tally
    roc_auc: float
    average_precision: float


def new_figure() -> Any:
    return load("matplotlib.figure", "plot").Figure(layout="constrained")


def save(figure: Any, pictures: dict[str, Any], path: str) -> None:
    for name, picture in pictures.items():
        if isinstance(picture, Confusion):
            picture.plot(figure.subplots())
            continue
        figure.set_size_inches(11, 5.5)
        roc, pr = figure.axes or figure.subplots(1, 2)
        sweep_plots.plot_roc(picture.points, picture.roc_auc, Line(roc, name, {}))
        sweep_plots.plot_pr(picture.points, picture.average_precision, Line(pr, name, {}))
    figure.savefig(path, dpi=120)
