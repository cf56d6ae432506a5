"""Curves of several models on one pair of axes, which differ in their dashes as well as colour."""

from typing import Any, NamedTuple

from scoresweep._extras import load
from scoresweep._plotting.canvas import axes, literal
from scoresweep._types import Array

CURVE_POINTS = 4000
DASHES = ["-", "--", "-.", (0, (7, 1.5, 1, 1.5, 1, 1.5)), (0, (9, 3)), (0, (2, 1))]
MARKERS = "osD^vP"
UNIT, LEGEND = (-0.01, 1.01), {"handlelength": 3, "fontsize": "small"}


class Line(NamedTuple):
    """How the caller wants one model drawn."""

    ax: Any
    label: str | None
    style: dict[str, Any]


class Pen:
    """Draws one model. Its dashes and its mark follow from how many the axes already show."""

    def __init__(self, line: Line) -> None:
        self.ax, self._label = axes(line.ax), line.label
        self._number = sum(getattr(own, "begins_model", False) for own in self.ax.lines)
        self._style = load("matplotlib.cbook", "plot").normalize_kwargs(
            line.style, load("matplotlib.lines", "plot").Line2D
        )
        self._first: Any = None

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

    def reference(self, heights: list[float], label: str) -> None:
        """Once, however many models share the axes, and last in the legend."""
        for line in list(self.ax.lines):
            if line.get_label() == label:
                line.remove()
        self.ax.plot([0, 1], heights, ":", linewidth=1, color="dimgrey", label=label, zorder=1)

    def finish(self, xlabel: str, ylabel: str, legend_place: str) -> Any:
        """For a plot within the unit square."""
        self.ax.set(xlabel=xlabel, ylabel=ylabel, xlim=UNIT, ylim=UNIT, aspect="equal")
        self.ax.legend(loc=legend_place, **LEGEND)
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
        # A legend skips entries that begin with an underscore.
        shield = "\N{ZERO WIDTH SPACE}" if str(self._label).startswith("_") else ""
        return f"{shield}{literal(str(self._label))} ({title})"
