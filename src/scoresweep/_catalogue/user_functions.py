"""Users' functions as formulas. Each gets copies to work on, and what it returns is checked."""

from collections.abc import Callable
from typing import Any

import numpy as np

from scoresweep._catalogue.formulas import OfEachLabel, OfSums, Takes
from scoresweep._summaries.counts import Counts, Ratio
from scoresweep._summaries.losses import Forecasts
from scoresweep._types import Array
from scoresweep.exceptions import OptionError


def name_of(function: Callable[..., Any], name: str | None) -> str:
    if not callable(function):
        raise OptionError(f"function must be callable, not {function!r}")
    name = getattr(function, "__name__", None) if name is None else name
    if not isinstance(name, str) or not name:
        raise OptionError(f"name must be the text that reports show for the metric, not {name!r}")
    return name


def of_counts(function: Callable[..., Any], name: str) -> OfEachLabel:
    def ratio(counts: Counts) -> Ratio:
        tables = np.array(np.broadcast_arrays(*counts), np.float64)
        values = _call(function, name, "table", *tables.reshape(4, -1)).reshape(tables.shape[1:])
        # A table of no rows stands for a group or a label that has nothing to score.
        return Ratio(values, np.asarray(sum(counts) != 0))

    return OfEachLabel(ratio)


def of_rows(function: Callable[..., Any], name: str) -> OfSums:
    def terms(rows: Forecasts) -> list[Array]:
        truth, scores = rows.of_positive() or (rows.classes, rows.probabilities)
        return [_call(function, name, "row", truth.astype(np.int64), scores.astype(np.float64))]

    return OfSums(terms, takes=Takes.SCORES)


def _call(function: Callable[..., Any], name: str, unit: str, *arrays: Array) -> Array:
    size = len(arrays[0])
    if not size:
        return np.empty(0)
    try:
        with np.errstate(all="ignore"):  # 0 / 0 is how a formula says that it is undefined
            values = np.asanyarray(function(*arrays))
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"the metric {name} raised {type(error).__name__}: {error}") from error
    if values.shape != (size,) or values.dtype.kind not in "biuf":
        raise ValueError(
            f"the metric {name} must return one real number for each {unit}, in shape {(size,)}, "
            f"but it returned {values.dtype} in shape {values.shape}"
        )
    return np.asarray(np.ma.filled(values.astype(np.float64), np.nan))  # masked means undefined
