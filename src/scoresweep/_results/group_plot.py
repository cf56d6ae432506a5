"""The plot of a metric by group, worst first."""

from typing import Any

import numpy as np

from scoresweep._results.drawing import axes, literal
from scoresweep._types import Array

MOST_DRAWN, LONGEST_NAME = 20, 26


def worst_groups(values: Array, sizes: Array, higher_is_better: bool | None) -> Array:
    """The places of the few that are drawn, in order. Of equal values, the larger group leads.

    If neither direction is better, they are those furthest from the median, the lowest first.
    """
    places = np.flatnonzero(~np.isnan(values))
    merits = values[places] if higher_is_better else -values[places]
    if higher_is_better is None and len(places):
        merits = -np.abs(merits - np.nan_to_num(np.median(merits)))
    if len(places) > MOST_DRAWN:
        near = merits <= np.partition(merits, MOST_DRAWN - 1)[MOST_DRAWN - 1]
        places, merits = places[near], merits[near]
    worst = places[np.lexsort((-sizes[places], merits))[:MOST_DRAWN]]
    return worst if higher_is_better is not None else worst[values[worst].argsort(kind="stable")]


def draw_groups(ax: Any, names: list[str], values: Array, ends: list[Array], mean: float) -> Any:
    """A dot for each value, from the top down. What is infinite lies beyond all that is finite."""
    ax, heights = axes(ax), np.arange(len(names))
    finite = np.concatenate([values, *ends, [mean]])
    finite = finite[np.isfinite(finite)] if np.isfinite(finite).any() else np.zeros(1)
    margin = 0.1 * (np.ptp(finite) or 1)
    edges = finite.min() - margin, finite.max() + margin
    (dots,) = ax.plot(np.where(np.isinf(values), np.nan, values), heights, "o", markersize=5)
    if ends:
        ax.hlines(heights, *np.clip(ends, *edges), color=dots.get_color(), linewidth=1.5)
    for edge, infinity, arrow in zip(edges, (-np.inf, np.inf), "<>", strict=True):
        if (beyond := np.equal([values, *ends], infinity).any(axis=0)).any():
            ax.plot([edge] * beyond.sum(), heights[beyond], arrow, color=dots.get_color())
    if np.isfinite(mean):
        ax.axvline(mean, linestyle=":", linewidth=1, color="dimgrey", zorder=1)
    ax.set_yticks(heights, [literal(shortened(name, LONGEST_NAME)) for name in names], size="small")
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="y", alpha=0.25)
    return ax


def shortened(name: str, longest: int) -> str:
    """Long names, such as paths, often differ only at one end or the other."""
    half = longest // 2
    return name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}"
