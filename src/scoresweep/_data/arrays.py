"""Checks of arrays' shapes and entries, with errors that name the first bad row."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from scoresweep._messages import Keyword, Local, Message, Place
from scoresweep._types import Array
from scoresweep.exceptions import InputError

LARGEST_EXACT_FLOAT = 2**53
ONE_COLUMN = Message("pass the positive class's column, such as {y_score}[:, 1]")


def exact_common_type(*arrays: Array) -> np.dtype[np.generic]:
    """A dtype that holds every value of these arrays."""
    common: np.dtype[np.generic] = np.result_type(*{array.dtype for array in arrays})
    for array in arrays:
        may_round = common.kind == "f" and array.dtype.kind in "iu" and array.size
        if may_round and max(-int(array.min()), int(array.max())) > LARGEST_EXACT_FLOAT:
            return np.dtype(object)
    return common


def concatenate_exactly(arrays: Sequence[Array]) -> Array:
    common = exact_common_type(*arrays)
    return np.concatenate([array.astype(common, copy=False) for array in arrays])


def as_column(name: str, array: Array) -> Array:
    """A 1-D view of a vector, or of a matrix of one column."""
    if array.ndim == 1:
        return array
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    raise InputError(
        Message(
            "{} must hold one value per row, but has shape {}", Keyword(name), Local(array.shape)
        )
    )


def check_matrix(name: str, array: Any) -> None:
    if array.ndim != 2 or array.shape[1] == 0:
        raise InputError(
            Message(
                "{} must be a matrix with one column per label, but has shape {}",
                Keyword(name),
                Local(array.shape),
            )
        )


def check_not_empty(name: str, rows: int) -> None:
    if rows == 0:
        raise InputError(Message("{} is empty: there is nothing to score", Keyword(name)))


def check_same_rows(name: str, rows: int, other_name: str, other_rows: int) -> None:
    if rows != other_rows:
        raise InputError(
            Message(
                "{} has {} rows, but {} has {}",
                Keyword(name),
                Local(rows),
                Keyword(other_name),
                Local(other_rows),
            )
        )


def check_same_shape(name: str, array: Any, other_name: str, other: Any) -> None:
    if array.shape != other.shape:
        raise InputError(
            Message(
                "{} has shape {}, but {} has {}",
                Keyword(name),
                Local(array.shape),
                Keyword(other_name),
                Local(other.shape),
            )
        )


def flatten_like(name: str, array: Array, shape: tuple[int, ...]) -> Array:
    """As a vector, given the truth's shape. A single column may stand for a vector."""
    if array.shape != shape:
        if array.shape[1:] not in ((), (1,)) or shape[1:] not in ((), (1,)):
            raise InputError(
                Message(
                    "{} has shape {}, but must have shape {} to match {y_true}",
                    Keyword(name),
                    Local(array.shape),
                    Local(shape),
                )
            )
        check_same_rows(name, len(array), "y_true", shape[0])
    return array.reshape(-1)


def first_place(bad: Array) -> Place:
    """Where the first true entry is."""
    return Place(tuple(map(int, np.unravel_index(np.argmax(bad), bad.shape))))


def reject(name: str, values: Array, bad: Array, rule: str) -> None:
    """Raise for the first bad entry, if there is one."""
    if bad.any():
        value = values.flat[np.argmax(bad)]
        value = value.item() if isinstance(value, np.generic) else value
        found = f"a missing value ({_spell(value)})" if is_missing(value) else brief(value)
        raise InputError(Message("{} has {}{}: {}", Keyword(name), found, first_place(bad), rule))


def is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return (value != value) is True or (isinstance(value, np.generic) and bool(value != value))


def changed_while_read() -> RuntimeError:
    """For when a kernel met a bad value that a second look does not find."""
    return RuntimeError("an input array was changed while it was being read")


def _spell(missing: object) -> str:
    return "NaN" if isinstance(missing, (float, np.floating)) else repr(missing)


def brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"a {type(value).__name__}"


def as_matrix(array: Array, class_axis: int) -> Array:
    moved = np.moveaxis(array, class_axis, -1) if array.ndim > 2 or class_axis == 0 else array
    *sizes, width = moved.shape
    axes = list(zip(sizes, moved.strides, strict=False))
    if not _joins(axes):
        for cut in range(1, len(axes)):
            if _joins(axes[:cut]) and _joins(axes[cut:]):
                return moved.reshape(math.prod(sizes[:cut]), math.prod(sizes[cut:]), width)
    return moved.reshape(math.prod(sizes), width)


def _joins(axes: list[tuple[int, int]]) -> bool:
    """Whether axes of these sizes and strides can be viewed as one."""
    long = [(size, stride) for size, stride in axes if size != 1]
    return all(outer == size * stride for (_, outer), (size, stride) in pairwise(long))


def matrix_shape(matrix: Array) -> tuple[int, int]:
    return math.prod(matrix.shape[:-1]), matrix.shape[-1]


def take_rows(matrix: Array, rows: slice | Array) -> Array:
    """Some rows, in two dimensions."""
    if matrix.ndim == 2:
        return matrix[rows]
    height = matrix.shape[1]
    if isinstance(rows, slice):
        start, stop, _ = rows.indices(len(matrix) * height)
        plane, first = divmod(start, height)
        if start < stop and first + stop - start <= height:
            block: Array = matrix[plane, first : first + stop - start]
            return block
        rows = np.arange(start, stop)
    return matrix[np.divmod(rows, height)]


def all_rows(matrix: Array) -> Array:
    """In two dimensions, at the price of a copy: for finding the row that an error names."""
    return matrix.reshape(-1, matrix.shape[-1]) if matrix.ndim == 3 else matrix
