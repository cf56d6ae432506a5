"""Rows are paired by position. Warn where the inputs' own labels would pair them otherwise."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scoresweep._data.containers import column_names, is_arrow_column, is_frame, is_from
from scoresweep._data.labels import describe
from scoresweep._types import Array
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
    if first is not labels and len(first) == len(labels) and is_reordered(first, labels):
        verb = "transpose" if what == "axes" else "reorder"
        warn(
            f"{name} has the same {what} as {first_name}, but in another order. Inputs are paired "
            f"by position, so {verb} {name} to match, or pass plain arrays if you mean this order."
        )


def warn_if_classes_elsewhere(y_true: Any, y_score: Any, class_axis: int) -> None:
    """Among named axes, that of the classes is the one which the truth lacks."""
    truth, scores = (_labels_of(value).get("axes", []) for value in (y_true, y_score))
    extra = [axis for axis, name in enumerate(scores) if name not in truth]
    all_named = len(extra) == 1 and len(scores) == y_score.ndim == len(truth) + 1 > 1
    if all_named and extra[0] != class_axis % len(scores):
        warn(
            f"y_true lacks the axis {scores[extra[0]]!r} of y_score, but the classes are read "
            f"along {scores[class_axis]!r}: pass class_axis={extra[0]}."
        )


def check_column_order(name: str, value: Any, axis: int, classes: Array) -> None:
    """Raise if the columns are named for these classes, but in another order."""
    if (names := names_along(value, axis)) is None:
        return
    columns, expected = list(map(str, names)), list(map(str, classes.tolist()))
    unnamed = list(map(str, range(len(columns))))
    if columns not in (expected, unnamed) and set(columns) == set(expected):
        raise ValueError(
            f"{name} has the columns {describe(columns)}, but they are read as the classes "
            f"{describe(classes)}: reorder them, or list their classes in labels"
        )


def names_along(value: Any, axis: int) -> list[Any] | None:
    """The names of a frame's or a struct's columns, or the coordinates of an xarray axis."""
    if is_from("xarray", "DataArray", value):
        index = value.indexes.get(value.dims[axis])
        return None if index is None else list(index)
    return _labels_of(value).get("columns") if axis in (1, -1) else None


def _labels_of(value: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if type(value) in _UNLABELLED:
        return found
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
    elif is_from("polars", "Struct", getattr(value, "dtype", None)):
        found["columns"] = value.struct.fields
    elif is_arrow_column(value) and is_from("pyarrow", "StructType", value.type):
        found["columns"] = [field.name for field in value.type]
    return found


def is_reordered(first: Any, second: Any) -> bool:
    if isinstance(first, list):
        return first != list(second) and set(first) == set(second)
    layouts = [(is_from("pandas", "MultiIndex", own), own.nlevels) for own in (first, second)]
    if layouts[0] != layouts[1] or first.equals(second):
        return False
    # A sample of the rows beside a fresh index is usual, and its ends tell it apart at little cost.
    whole = all(
        isinstance(own.dtype, np.dtype) and own.dtype.kind == "i" for own in (first, second)
    )
    if whole and (first.min(), first.max()) != (second.min(), second.max()):
        return False
    return bool(first.isin(second).all() and second.isin(first).all())
