"""Inputs are paired by position. Refuse those whose own names would pair them otherwise."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from scoresweep._data.containers import column_names, is_arrow_column, is_frame, is_from
from scoresweep._data.labels import describe, spelling
from scoresweep._messages import Keyword, Message
from scoresweep._types import Array
from scoresweep.exceptions import InputError

UNNAMED = frozenset([np.ndarray, list, type(None)])  # the usual types, which need no closer look
_KEYS = "groups", "clusters"  # whose columns are not those of the other inputs
_CURES = {
    "index labels": "align the two, as with .loc or .reindex",
    "axes": "transpose it to match",
}


def check_aligned(inputs: Mapping[str, Any], trusts_fresh_index: bool = False) -> None:
    """The truth comes first. A mapping among the values stands for each of its columns.

    With `trusts_fresh_index`, the numbers 0 to n - 1 say nothing on any input but the truth.
    """
    named = [
        (name, column)
        for name, value in inputs.items()
        if type(value) not in UNNAMED
        for column in (value.values() if isinstance(value, Mapping) else [value])
    ]
    if len(named) < 2:
        return
    seen: dict[str, list[tuple[str, Any]]] = {}
    for name, value in named:
        for what, names in _names_of(value).items():
            if what == "columns" and name in _KEYS:
                continue
            if trusts_fresh_index and name != next(iter(inputs)) and _is_fresh(names):
                continue
            for earlier_name, earlier in seen.setdefault(what, []):
                check_same_order(what, earlier_name, earlier, name, names)
            seen[what].append((name, names))


def check_drop_in(
    y_true: Any, name: str, output: Any, sample_weight: Any, truth_name: str = "y_true"
) -> None:
    """Code for scikit-learn often wraps fresh predictions in a Series, beside shuffled truth."""
    if type(output) not in UNNAMED or type(sample_weight) not in UNNAMED:
        check_aligned({truth_name: y_true, name: output, "sample_weight": sample_weight}, True)


def check_same_order(what: str, first_name: str, first: Any, name: str, names: Any) -> None:
    """`first` and `names` are two lists, or two pandas indexes."""
    if what == "axes" and len(first) != len(names):  # scores have one more than the truth
        shared = (set(first) & set(names)) - {None}
        first, names = ([axis for axis in axes if axis in shared] for axes in (first, names))
    if is_reordered(first, names):
        raise InputError(
            Message(
                "{} shares {} with {}, but has them in other places: {}. To pair by position, "
                "pass plain arrays",
                Keyword(name),
                what,
                Keyword(first_name),
                _CURES.get(what, "reorder them to match"),
            )
        )


def is_reordered(first: Any, second: Any) -> bool:
    """Whether one name stands in different places. A missing name says nothing.

    Nor do the numbers 0 to n - 1, unless the other side has just those numbers too.
    """
    if first is second or len(first) != len(second):
        return False
    if isinstance(first, list):
        if first == second or _is_fresh(first) or _is_fresh(second):
            return first != second and set(first) == set(second)
        shared = (set(first) & set(second)) - {None}
        return any(a != b and {a, b} & shared for a, b in zip(first, second, strict=True))
    layouts = {(is_from("pandas", "MultiIndex", index), index.nlevels) for index in (first, second)}
    if len(layouts) > 1 or first.equals(second):
        return False
    for fresh, other in (first, second), (second, first):
        if _is_fresh(fresh):
            is_within = other.dtype.kind in "iuf" and not other.hasnans
            is_within = is_within and other.min() == 0 and other.max() == len(other) - 1
            return bool(is_within and other.is_unique and (other != fresh).any())
    codes, distinct = first.append(second).factorize()
    left, right = codes.reshape(2, -1)
    occurs = np.zeros((2, len(distinct) + 1), bool)  # the last place is that of a missing name
    occurs[0, left] = occurs[1, right] = True
    is_shared = np.append(occurs[0, :-1] & occurs[1, :-1], False)
    return bool(((left != right) & (is_shared[left] | is_shared[right])).any())


def _is_fresh(names: Any) -> bool:
    """Whether they are the numbers 0 to n - 1 in order, which a container gives by default."""
    if isinstance(names, list):
        return names == list(range(len(names)))
    if is_from("pandas", "RangeIndex", names):
        return bool(names.start == 0 and names.step == 1)
    is_whole = isinstance(names.dtype, np.dtype) and names.dtype.kind in "iu" and len(names) > 0
    return is_whole and names[0] == 0 and np.array_equal(names, np.arange(len(names)))


def check_class_axis(y_true: Any, y_score: Any, class_axis: int) -> None:
    """Among named axes, that of the classes is the one which the truth lacks."""
    truth, scores = (_names_of(value).get("axes", []) for value in (y_true, y_score))
    if None in scores or scores == [f"dim_{axis}" for axis in range(len(scores))]:
        return
    extra = [axis for axis, name in enumerate(scores) if name not in truth]
    all_named = len(extra) == 1 and len(scores) == len(truth) + 1 > 1
    if all_named and extra[0] != class_axis % len(scores):
        raise InputError(
            Message(
                "{y_true} lacks the axis {!r} of {y_score}, but the classes are read along {!r}: "
                "pass class_axis={}",
                scores[extra[0]],
                scores[class_axis],
                extra[0],
            )
        )


def check_column_order(
    name: str,
    names: list[Any] | None,
    classes: Array,
    present: Array | None = None,
    cure: str = "reorder them, or list their classes in labels",
) -> bool:
    """Whether the columns are named for the classes, or at least for those that are `present`.

    Raise if they are, but in another order.
    """
    if names is None or len(names) != len(classes):
        return False
    for key in str, spelling:
        expected = list(map(key, classes.tolist()))
        needed = set(expected if present is None else map(key, present.tolist()))
        for stems in _stems(list(map(str, names))):
            if not needed <= set(found := list(map(key, stems))):
                continue
            if all(a == b or not {a, b} & needed for a, b in zip(found, expected, strict=True)):
                return True
            raise InputError(
                Message(
                    "{} has the columns {}, but they are read as the classes {}: {}",
                    Keyword(name),
                    describe(names),
                    describe(classes),
                    cure,
                )
            )
    return False


def _stems(names: list[str]) -> Iterator[list[str]]:
    """The names without any part of what they all begin with, and with or without their ending."""
    prefix, suffix = shared_length(names), shared_length([name[::-1] for name in names])
    cuts = [(start, 0) for start in range(prefix + 1)] + [(prefix, suffix)]
    for start, end in cuts + [(0, end) for end in range(1, suffix + 1)]:
        yield [name[start : len(name) - end] for name in names]


def shared_length(names: list[str]) -> int:
    letters = zip(min(names), max(names), strict=False)
    return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], letters)))


def class_names(value: Any, axis: int = -1) -> list[Any] | None:
    """`names_along`, but None for the names that pandas and Polars give by default."""
    if type(value) in UNNAMED or (names := names_along(value, axis)) is None:
        return None
    by_default = _is_fresh(names) or names == [f"column_{i}" for i in range(len(names))]
    return None if by_default else names


def names_along(value: Any, axis: int) -> list[Any] | None:
    """The names of a frame's or a struct's columns, or the coordinates of an xarray axis."""
    if is_from("xarray", "DataArray", value):
        index = value.indexes.get(value.dims[axis])
        return None if index is None else list(index)
    if axis in (0, -2) and is_from("pandas", "DataFrame", value):
        return list(value.index)
    return _names_of(value).get("columns") if axis in (1, -1) else None


def _names_of(value: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if type(value) in UNNAMED:
        return found
    if is_from("xarray", "DataArray", value):
        found = {f"{axis!r} coordinates": index for axis, index in value.indexes.items()}
        return found | {"axes": list(value.dims)}
    if is_from("torch", "Tensor", value):
        return {"axes": list(getattr(value, "names", ()))}
    if is_from("pandas", "Series", value) or is_from("pandas", "DataFrame", value):
        axes = value.axes
        found = {"index labels": axes[0], "axes": [axis.name for axis in axes]}
        found |= {f"{axis.name!r} coordinates": axis for axis in axes if axis.name is not None}
    if is_frame(value):
        found["columns"] = column_names(value)
    elif is_from("polars", "Struct", getattr(value, "dtype", None)):
        found["columns"] = value.struct.fields
    elif is_arrow_column(value) and is_from("pyarrow", "StructType", value.type):
        found["columns"] = [field.name for field in value.type]
    return found
