"""Rows are paired by position. Warn where the inputs' own labels would pair them otherwise."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scoresweep._inputs.containers import column_names, is_frame, is_from
from scoresweep._warnings import warn

_UNLABELLED = (np.ndarray, list, type(None))


def warn_if_misaligned(**inputs: Any) -> None:
    """A mapping stands for each of its columns."""
    labelled = [
        (name, column)
        for name, value in inputs.items()
        if type(value) not in _UNLABELLED
        for column in (value.values() if isinstance(value, Mapping) else [value])
    ]
    if len(labelled) < 2:
        return
    firsts: dict[Any, tuple[str, Any]] = {}
    for name, value in labelled:
        for what, labels in _labels_of(value).items():
            first_name, first = firsts.setdefault(what, (name, labels))
            if what == "axes":  # a score matrix has one more than the truth
                first, labels = [x for x in first if x in labels], [x for x in labels if x in first]
            warn_if_reordered(what, first_name, first, name, labels)


def warn_if_reordered(what: str, first_name: str, first: Any, name: str, labels: Any) -> None:
    if first is not labels and len(first) == len(labels) and _is_reordered(first, labels):
        verb = "transpose" if what == "axes" else "reorder"
        warn(
            f"{name} has the same {what} as {first_name}, but in another order, and inputs are "
            f"paired by position: {verb} {name} to match, or pass plain arrays if this is meant."
        )


def _labels_of(value: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if is_from("xarray", "DataArray", value):
        found = {f"{axis!r} coordinates": index for axis, index in value.indexes.items()}
        return found | {"axes": list(value.dims)}
    if is_from("torch", "Tensor", value):
        return {"axes": [name for name in getattr(value, "names", ()) if name is not None]}
    if is_from("pandas", "Series", value) or is_from("pandas", "DataFrame", value):
        found["index labels"] = value.index
        found["axes"] = [axis.name for axis in value.axes if axis.name is not None]
    if is_frame(value):
        found["columns"] = column_names(value)
    return found


def _is_reordered(first: Any, second: Any) -> bool:
    if isinstance(first, list):
        return first != list(second) and set(first) == set(second)
    if first.nlevels != second.nlevels or first.equals(second):
        return False
    # A sample of the rows beside a fresh index is usual, and its ends tell it apart at little cost.
    whole = first.dtype.kind == second.dtype.kind == "i"
    if whole and (first.min(), first.max()) != (second.min(), second.max()):
        return False
    return bool(first.isin(second).all() and second.isin(first).all())
