"""The heat map of a contingency table."""

from typing import Any

import numpy as np

from scoresweep._display import amount
from scoresweep._plotting.canvas import axes, literal
from scoresweep._types import Array

MOST_ANNOTATED, MOST_NAMED, MOST_SQUARES = 15, 50, 500
_SCALES = {
    None: "Count",
    "true": "Share of the true label",
    "pred": "Share of the predicted label",
    "all": "Share of all rows",
}


def draw_matrix(
    ax: Any,
    labels: Array,
    actual: Array,
    called: Array,
    amounts: Array,
    normalize: str | None,
    style: dict[str, Any],
) -> Any:
    """From the occupied cells. More squares than a figure has pixels would only take memory."""
    ax, step = axes(ax), -(-len(labels) // MOST_SQUARES)
    matrix, squares = np.zeros((-(-len(labels) // step),) * 2), (actual // step, called // step)
    matrix[squares] = amounts
    np.maximum.at(matrix, squares, amounts)
    end = len(matrix) * step - 0.5
    defaults = {"cmap": "Blues", "extent": (-0.5, end, end, -0.5)}
    limits = {"vmin": 0, "vmax": 1 if normalize in ("true", "pred") else None}
    image = ax.imshow(matrix, **defaults | ({} if "norm" in style else limits) | style)
    ax.figure.colorbar(image, ax=ax, label=_SCALES[normalize])
    ticks = range(0, len(labels), -(-len(labels) // MOST_NAMED))
    names = [literal(str(label)) for label in labels[ticks].tolist()]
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
