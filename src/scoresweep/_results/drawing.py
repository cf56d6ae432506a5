"""What all the plots share."""

from typing import Any, NamedTuple

import numpy as np

from scoresweep._display import amount, printable
from scoresweep._extras import load
from scoresweep._types import Array


def axes(ax: Any) -> Any:
    return load("matplotlib.pyplot", "plot").subplots(layout="constrained")[1] if ax is None else ax


def literal(text: str) -> str:
    """With nothing that Matplotlib would read as mathematics."""
    return printable(text).replace("$", r"\$")


def legend_text(text: str) -> str:
    """A legend skips entries that begin with an underscore."""
    return ("\N{ZERO WIDTH SPACE}" if text.startswith("_") else "") + literal(text)


CURVE_POINTS = 4000
DASHES = ["-", "--", "-.", (0, (7, 1.5, 1, 1.5, 1, 1.5)), (0, (9, 3)), (0, (2, 1))]
MARKERS = "osD^vP"
UNIT, LEGEND = (-0.01, 1.01), {"handlelength": 3, "fontsize": "small"}
MOST_IN_A_COLUMN, LONG_LEGEND = 8, {"ncols": 2, "columnspacing": 1, "fontsize": "x-small"}


class ModelLine(NamedTuple):
    """How the caller wants one model drawn."""

    ax: Any
    label: str | None
    style: dict[str, Any]


class Pen:
    """Draws one model. Its dashes and its mark follow from how many the axes already show."""

    def __init__(self, line: ModelLine) -> None:
        self.ax, self._label = axes(line.ax), line.label
        self._number = len(self.models)
        self._style = load("matplotlib.cbook", "plot").normalize_kwargs(
            line.style, load("matplotlib.lines", "plot").Line2D
        )
        self._first: Any = None

    @property
    def models(self) -> list[Any]:
        """The first line of each model on the axes."""
        return [line for line in self.ax.lines if getattr(line, "begins_model", False)]

    def curve(self, x: Array, y: Array, title: str, **defaults: Any) -> None:
        """`title` follows the model's name in the legend."""
        if "dashes" not in self._style:
            defaults["linestyle"] = DASHES[self._number % len(DASHES)]
        (line,) = self.ax.plot(x, y, label=self._entry(title), **defaults | self._style)
        if self._first is None:
            self._first, line.begins_model = line, True

    def band(self, x: Array, low: Array, high: Array) -> None:
        self.ax.fill_between(x, low, high, color=self._first.get_color(), alpha=0.18, linewidth=0)

    def mark(self, x: float, y: float, threshold: Any) -> None:
        self.ax.plot(
            [x],
            [y],
            linestyle="none",
            marker=MARKERS[self._number % len(MARKERS)],
            markersize=7,
            color=self._first.get_color(),
            markeredgecolor="black",
            clip_on=False,
            zorder=3,
            label=self._mark_entry(threshold),
        )

    def upright_mark(self, threshold: Any) -> None:
        style = {"color": "black", "linewidth": 1, "linestyle": self._first.get_linestyle()}
        self.ax.axvline(threshold, label=self._mark_entry(threshold), **style)

    def reference(self, heights: Any, label: str, x: Any = (0, 1), linestyle: str = ":") -> None:
        """Once, however many models share the axes, and last in the legend."""
        for line in list(self.ax.lines):
            if line.get_label() == label:
                line.remove()
        self.ax.plot(x, heights, linestyle, linewidth=1, color="dimgrey", label=label, zorder=1)

    def finish(self, xlabel: str, ylabel: str, legend_place: str) -> Any:
        """For a plot within the unit square."""
        self.ax.set(xlabel=xlabel, ylabel=ylabel, xlim=UNIT, ylim=UNIT, aspect="equal")
        is_long = len(self.ax.get_legend_handles_labels()[1]) > MOST_IN_A_COLUMN
        self.ax.legend(loc=legend_place, **(LONG_LEGEND if is_long else LEGEND))
        return self.ax

    def finish_beside(self, xlabel: str, ylabel: str) -> Any:
        """For curves that leave the legend no room."""
        self.ax.set(xlabel=xlabel, ylabel=ylabel, ylim=UNIT)
        self.ax.legend(loc="upper left", bbox_to_anchor=(1, 1), **LEGEND)
        return self.ax

    def _mark_entry(self, threshold: Any) -> str:
        return self._entry(f"score \N{GREATER-THAN OR EQUAL TO} {float(threshold):.4g}")

    def _entry(self, title: str) -> str:
        if self._label is None:
            return title
        return legend_text(f"{self._label} ({title})" if title else str(self._label))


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
