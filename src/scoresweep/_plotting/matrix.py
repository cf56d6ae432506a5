"""The heat map of a contingency table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scoresweep._display import amount
from scoresweep._plotting.canvas import axes, literal
from scoresweep._types import Array

MOST_ANNOTATED, MOST_NAMED, MOST_LABELS = 15, 50, 2000
_SCALES = {
    None: "Count",
    "true": "Share of the true label",
    "pred": "Share of the predicted label",
    "all": "Share of all rows",
}


def draw_matrix(
    ax: Any, matrix: Array, labels: Sequence[object], normalize: str | None, style: dict[str, Any]
) -> Any:
    ax = axes(ax)
    limits = {"vmin": 0, "vmax": 1 if normalize in ("true", "pred") else None}
    image = ax.imshow(matrix, **{"cmap": "Blues"} | ({} if "norm" in style else limits) | style)
    ax.figure.colorbar(image, ax=ax, label=_SCALES[normalize])
    ticks = range(0, len(labels), -(-len(labels) // MOST_NAMED))
    names = [literal(str(labels[tick])) for tick in ticks]
    many, crowded = len(names) > MOST_ANNOTATED, sum(map(len, names)) > 30
    small = {"size": "xx-small"} if many else {}
    turned = {"rotation": 90} if many else {"rotation": 45, "ha": "right"} if crowded else {}
    ax.set_xticks(ticks, names, **small, **turned)
    ax.set_yticks(ticks, names, **small)
    ax.set(xlabel="Predicted label", ylabel="True label")
    if len(labels) <= MOST_ANNOTATED:
        size = "medium" if len(labels) <= 5 else "small" if len(labels) <= 10 else "xx-small"
        colours = image.to_rgba(matrix)
        is_dark = (colours[..., :3] @ [0.2126, 0.7152, 0.0722] < 0.5) & (colours[..., 3] > 0)
        for (row, column), value in np.ndenumerate(matrix):
            text = f"{value:.2f}" if normalize else amount(value)
            colour = "white" if is_dark[row, column] else "black"
            ax.text(column, row, text, ha="center", va="center", color=colour, size=size)
    return ax
