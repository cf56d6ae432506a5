"""What --plot draws."""

import argparse
import re
from typing import Any

from scoresweep._cli.scoring import Held, Streamed
from scoresweep._cli.views import Views, outline
from scoresweep._display import number
from scoresweep._extras import load


def new_figure(size: tuple[float, float] | None = None) -> Any:
    return load("matplotlib.figure", "plot").Figure(size, layout="compressed")


def save_plot(rows: Held | Streamed, options: argparse.Namespace) -> None:
    """The confusion matrix of predicted labels, or the ROC and PR curves of scores."""
    if options.pred:
        if isinstance(rows, Streamed):
            table = rows.table
        else:
            (table,) = Views(rows, options).confusions.values()
        figure = table.plot(new_figure().subplots()).figure
    else:
        figure = new_figure((11, 5.5))
        roc, pr = figure.subplots(1, 2)
        if isinstance(rows, Streamed):
            _draw_streamed(rows, roc, pr)
        else:
            for name, sweep in Views(rows, options).sweeps.items():
                sweep.plot_roc(roc, label=name)
                sweep.plot_pr(pr, label=name)
    figure.savefig(options.plot, dpi=120)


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
