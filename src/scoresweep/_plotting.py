"""Draw plain arrays with Matplotlib."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scoresweep._display import amount, number, printable
from scoresweep._extras import load
from scoresweep._types import Array

CURVE_POINTS = 4000
MOST_ANNOTATED, MOST_NAMED = 15, 50


def draw_roc(ax: Any, fpr: Array, tpr: Array, area: float, label: str | None) -> Any:
    ax = _axes(ax)
    ax.plot(fpr, tpr, label=_entry(label, f"AUC = {number(area)}"))
    _chance_line(ax, [0, 1], "Chance")
    return _finish(ax, "False positive rate", "True positive rate", "lower right")


def draw_pr(ax: Any, recall: Array, precision: Array, area: float, label: str | None) -> Any:
    """In steps, whose area is the average precision. The first point is the prevalence."""
    ax = _axes(ax)
    ax.plot(recall, precision, drawstyle="steps-post", label=_entry(label, f"AP = {number(area)}"))
    _chance_line(ax, [precision[0]] * 2, f"Chance ({precision[0]:.3g})")
    return _finish(ax, "Recall", "Precision", "best")


def draw_matrix(ax: Any, matrix: Array, labels: Sequence[object]) -> Any:
    ax = _axes(ax)
    image = ax.imshow(matrix, cmap="Blues", vmin=0)
    ax.figure.colorbar(image, ax=ax)
    ticks = range(0, len(labels), -(-len(labels) // MOST_NAMED))
    names = [_literal(str(labels[tick])) for tick in ticks]
    many, crowded = len(names) > MOST_ANNOTATED, sum(map(len, names)) > 30
    small = {"size": "xx-small"} if many else {}
    turned = {"rotation": 90} if many else {"rotation": 45, "ha": "right"} if crowded else {}
    ax.set_xticks(ticks, names, **small, **turned)
    ax.set_yticks(ticks, names, **small)
    ax.set(xlabel="Predicted label", ylabel="True label")
    if len(labels) <= MOST_ANNOTATED:
        size = "medium" if len(labels) <= 5 else "xx-small"
        for (row, column), count in np.ndenumerate(matrix):
            colour = "white" if count > matrix.max() / 2 else "black"
            ax.text(column, row, amount(count), ha="center", va="center", color=colour, size=size)
    return ax


def _axes(ax: Any) -> Any:
    return load("matplotlib.pyplot", "plot").subplots(layout="constrained")[1] if ax is None else ax


def _literal(text: str) -> str:
    return printable(text).replace("$", r"\$")


def _entry(label: str | None, area: str) -> str:
    if label is None:
        return area
    # A legend skips entries that begin with an underscore.
    shield = "\N{ZERO WIDTH SPACE}" if str(label).startswith("_") else ""
    return f"{shield}{_literal(str(label))} ({area})"


def _chance_line(ax: Any, heights: list[float], label: str) -> None:
    """Once, however many models share the axes, and last in the legend."""
    for line in list(ax.lines):
        if line.get_label() == label:
            line.remove()
    ax.plot([0, 1], heights, linestyle="--", linewidth=1, color="grey", label=label, zorder=1)


def _finish(ax: Any, xlabel: str, ylabel: str, legend_place: str) -> Any:
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), aspect="equal")
    ax.legend(loc=legend_place)
    return ax
