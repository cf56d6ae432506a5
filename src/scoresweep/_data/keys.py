"""Keys that sort rows into groups or clusters."""

import sys
from collections.abc import Mapping
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.arrays import flatten_like, is_missing, reject
from scoresweep._data.containers import (
    arrow_behind,
    as_array,
    frame_columns,
    is_arrow_column,
    is_frame,
    is_from,
)
from scoresweep._data.labels import Labels, own_encoding, read_labels, translate, with_sorted_names
from scoresweep._kernels.arrays import encoding
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.counts import grouping
from scoresweep._messages import Keyword, Local, Message
from scoresweep._threads import SCAN_ROWS, map_chunks
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError

_NEEDED = "every row needs a key"


class Keys(NamedTuple):
    """The distinct keys in order, with an array for each named column, and each row's place."""

    columns: dict[Any, Array]
    numbers: Array

    @property
    def size(self) -> int:
        return len(next(iter(self.columns.values())))


def read_keys(name: str, value: ArrayLike, shape: tuple[int, ...], kept: Array | None) -> Keys:
    """Only the `kept` rows make groups. The others get some group's number, and must be skipped."""
    (title, column), *others = _columns(name, value, shape)
    distinct, numbers = _read_column(f"{name}[{title!r}]" if others else name, column, shape, kept)
    columns = {title: distinct}
    for title, column in others:
        distinct, places = _read_column(f"{name}[{title!r}]", column, shape, kept)
        joint = numbers.astype(np.int64) * len(distinct) + places.astype(np.int64)
        pairs, numbers = _number(Labels(name, joint), kept)
        earlier, own = np.divmod(pairs, len(distinct))
        columns = {title: keys[earlier] for title, keys in columns.items()} | {title: distinct[own]}
    return Keys(columns, numbers)


def _columns(name: str, value: Any, shape: tuple[int, ...]) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        if not value:
            raise InputError(
                Message("{} is empty: give it at least one column of keys", Keyword(name))
            )
        return list(value.items())
    if not is_frame(value) or (tuple(value.shape) == shape and shape[1] > 1) or not value.shape[1]:
        return [("group", value)]
    columns = frame_columns(value)
    if len(dict(columns)) < len(columns):
        raise InputError(Message("{} has two columns of the same name: rename one", Keyword(name)))
    return columns if len(columns) > 1 else [("group", columns[0][1])]


def _read_column(
    name: str, value: ArrayLike, shape: tuple[int, ...], kept: Array | None
) -> tuple[Array, Array]:
    def number(labels: Labels) -> tuple[Array, Array]:
        if len(shape) == 1 and labels.values.shape[1:] not in ((), (1,)):
            raise InputError(
                Message(
                    "{} has shape {}: pass one key per row, or several columns as a dict or a "
                    "data frame",
                    Keyword(name),
                    Local(labels.values.shape),
                )
            )
        return _number(labels.with_values(flatten_like(name, labels.values, shape)), kept)

    if ordered := _ordered_categories(value):
        codes, categories = ordered
        reject(name, np.broadcast_to(np.array(None), codes.shape), codes < 0, _NEEDED)
        return number(Labels(name, codes, as_array(name, categories)))
    if type(value) is not np.ndarray and (found := own_encoding(value)):
        return number(_sort_objects(name, *found))
    # pandas gives objects for times with a zone, unless it is asked for UTC.
    zoned = is_from("pandas", "DatetimeTZDtype", getattr(value, "dtype", None))
    array = np.asarray(value, value.dtype.base) if zoned else as_array(name, value)
    if array.dtype.kind in "Mm":
        reject(name, array, np.isnat(array), _NEEDED)
        dates = array.astype(array.dtype.newbyteorder("="), copy=False)
        keys, numbers = number(Labels(name, dates.view(np.int64)))
        return keys.view(dates.dtype), numbers
    if array.dtype.kind == "O" and array.size and not _is_label(array.flat[0]):
        return number(_sort_objects(name, *_encode_objects(name, array)))
    return number(read_labels(name, array))


def _ordered_categories(value: Any) -> tuple[Array, Any] | None:
    """Each row's place among the categories, or -1 if it has none, and the categories."""
    dtype: Any = getattr(value, "dtype", None)
    if is_from("pandas", "CategoricalDtype", dtype) and dtype.ordered:
        column = value.data if is_from("xarray", "DataArray", value) else value
        return getattr(column, "array", column).codes, dtype.categories
    if is_from("polars", "Enum", dtype):
        codes = value.to_physical().cast(sys.modules["polars"].Int64).fill_null(-1)
        return codes.to_numpy(), dtype.categories
    column = value if is_arrow_column(value) else arrow_behind(value)
    if column is not None and getattr(column.type, "ordered", False):
        column = column.combine_chunks() if hasattr(column, "chunks") else column
        if not column.dictionary.null_count:
            return np.asarray(column.indices.cast("int64").fill_null(-1)), column.dictionary
    return None


def _is_label(key: Any) -> bool:
    """Other objects, such as dates, UUIDs and intervals, can be keys but not class labels."""
    is_time = isinstance(key, (np.datetime64, np.timedelta64))
    return isinstance(key, (str, bytes, Number, np.generic)) and not is_time


def _encode_objects(name: str, array: Array) -> tuple[Array, list[Any]]:
    known: dict[Any, int] = {}
    codes = np.empty(array.size, np.int32)
    try:
        encoding.encode_objects(array.reshape(-1).tolist(), known, codes)
    except TypeError as error:
        raise TypeError(
            Message("{} must hold keys that can be hashed: {}", Keyword(name), error)
        ) from None
    return codes.reshape(array.shape), list(known)


def _sort_objects(name: str, codes: Array, found: list[Any]) -> Labels:
    if all(map(_is_label, found)):
        return with_sorted_names(name, codes, found)
    objects, missing = np.fromiter(found, object), np.array([is_missing(key) for key in found])
    if missing.any():
        reject(name, objects[codes], missing[codes], _NEEDED)
    try:
        order = sorted(range(len(found)), key=found.__getitem__)
    except TypeError as error:
        raise TypeError(
            Message("{} must hold keys that can be sorted: {}", Keyword(name), error)
        ) from None
    return Labels(name, translate(codes, np.argsort(order)), objects[order])


def _number(labels: Labels, kept: Array | None) -> tuple[Array, Array]:
    low, high = labels.code_range()
    if high - low > max(2 * len(labels.values), 1000) or max(-low, high) > 2**53:
        labels = labels.encoded()
        low, high = labels.code_range()
    codes, seen = labels.values, np.zeros(high - low + 1, np.uint8)

    def mark(start: int, stop: int) -> None:
        column = Column(codes[start:stop] if kept is None else codes[start:stop][kept[start:stop]])
        grouping.mark_seen(column, 0, column.size, low, seen)

    map_chunks(mark, len(codes), SCAN_ROWS)
    places = np.maximum(seen.cumsum(dtype=np.int64) - 1, 0)
    return labels.decode(np.flatnonzero(seen) + low), translate(codes, places, low)
