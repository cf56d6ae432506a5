"""The plots of many labels' curves: the averages in bold, over the labels in thin lines."""

from typing import Any, NamedTuple

import numpy as np

from scoresweep._display import number
from scoresweep._extras import load
from scoresweep._results.drawing import CURVE_POINTS, ModelLine, Pen, legend_text

MOST_NAMED = 10  # as many as Matplotlib has colours
WORST_NAMED = 3  # of more than that
ALL_POINTS, FEWEST_POINTS = 100_000, 32
_AVERAGE_STYLES = {
    "macro": {"color": "black", "linestyle": "-", "zorder": 3},
    "micro": {"color": "deeppink", "linestyle": "--", "zorder": 4},
    "weighted": {"color": "blue", "linestyle": "-.", "zorder": 4},
}


class NamedCurve(NamedTuple):
    name: str
    shape: Any  # a RocCurve or a PrCurve
    area: float


def points_for_each(curves: int) -> int:
    return min(max(ALL_POINTS // max(curves, 1), FEWEST_POINTS), CURVE_POINTS)


def plot_roc(ax: Any, labels: list[NamedCurve], averages: list[NamedCurve]) -> Any:
    pen = _draw(ax, labels, averages, "AUC", lambda shape: (shape.fpr, shape.tpr))
    pen.reference([0, 1], "Chance")
    return pen.finish("False positive rate", "True positive rate", "lower right")


def plot_pr(
    ax: Any, labels: list[NamedCurve], averages: list[NamedCurve], prevalence: float
) -> Any:
    """In steps, whose area is the average precision."""

    def steps(shape: Any) -> tuple[Any, Any]:
        return shape.recall.repeat(2)[1:-1], shape.precision[:-1].repeat(2)

    pen = _draw(ax, labels, averages, "AP", steps)
    pen.reference([prevalence] * 2, f"Chance ({prevalence:.3g})")
    areas = [curve.area for curve in (*labels, *averages)]
    is_high = np.count_nonzero(np.greater(areas, 0.5)) * 2 >= len(areas)
    return pen.finish("Recall", "Precision", "lower left" if is_high else "upper right")


def _draw(
    ax: Any, labels: list[NamedCurve], averages: list[NamedCurve], unit: str, points: Any
) -> Pen:
    pen = Pen(ModelLine(ax, None, {}))

    def line(curve: NamedCurve, **style: Any) -> None:
        entry = legend_text(f"{curve.name} ({unit} = {number(curve.area)})")
        pen.ax.plot(*points(curve.shape), label=entry, **style)

    for curve in averages:
        style = _AVERAGE_STYLES[curve.name]
        line(curve._replace(name=f"{curve.name} average"), linewidth=2.4, **style)
    named, others = labels, []
    if len(labels) > MOST_NAMED:
        by_area = sorted(labels, key=lambda curve: curve.area)
        named, others = by_area[:WORST_NAMED], by_area[WORST_NAMED:]
    for place, curve in enumerate(named):
        line(curve, linewidth=1, color=f"C{place}")
    if others:
        lines = [np.column_stack(points(curve.shape)) for curve in others]
        faint = {"color": "grey", "linewidth": 0.6, "zorder": 1.5}
        crowd = load("matplotlib.collections", "plot").LineCollection
        pen.ax.add_collection(
            crowd(lines, alpha=min(0.5, max(6 / len(others) ** 0.75, 0.02)), **faint)
        )
        # The legend would be as faint as one of the lines.
        pen.ax.plot([], [], label=f"{len(others):,} labels with a higher {unit}", **faint)
    return pen
