"""What all the plots share."""

from typing import Any

from scoresweep._display import printable
from scoresweep._extras import load


def axes(ax: Any) -> Any:
    return load("matplotlib.pyplot", "plot").subplots(layout="constrained")[1] if ax is None else ax


def literal(text: str) -> str:
    """With nothing that Matplotlib would read as mathematics."""
    return printable(text).replace("$", r"\$")
