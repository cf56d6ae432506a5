"""Keys that sort rows into groups or clusters."""

import datetime
import math
import sys
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any, NamedTuple, cast

import numpy as np

from scoresweep._data.arrays import concatenate_exactly, flatten_like, is_missing, reject
from scoresweep._data.containers import (
    arrow_behind,
    as_array,
    frame_columns,
    is_arrow_column,
    is_frame,
    is_from,
)
from scoresweep._data.labels import (
    Labels,
    kind_of,
    native_encoding,
    read_labels,
    translate,
    with_sorted_names,
)
from scoresweep._data.numbering import RowNumbers, for_each_row, number_compactly, number_rows
from scoresweep._kernels.arrays import encoding
from scoresweep._messages import Keyword, Local, Message
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError, OptionError

_NEEDED = "every row needs a key"
_NAMED = ("pandas", "Series"), ("pandas", "Index"), ("polars", "Series"), ("xarray", "DataArray")


class Encoded(NamedTuple):
    """A column as its distinct values in order, and each row's place among them."""

    distinct: Array
    places: Array

    def take(self, rows: slice | Array) -> "Encoded":
        places = self.places[rows]
        if len(self.distinct) <= len(places) or not len(places):
            return Encoded(self.distinct, places)
        used, places = number_rows(Labels("places", places), None)
        return Encoded(self.distinct[used], places)

    def values(self) -> Array:
        return self.distinct[self.places]


class KeyType(NamedTuple):
    """What NumPy cannot hold of a column's type."""

    zone: str | None = None  # of times, which are held in UTC
    categories: Array | None = None  # empty if they are just the keys that occur
    ordered: bool = False

    def join(self, other: "KeyType") -> "KeyType":
        """For a column that came in parts. Categories that differ have no one order."""
        if (self.zone is None) != (other.zone is None):
            raise InputError(Message("{groups} has times both with a time zone and without one"))
        zone, first, second = self.zone, self.categories, other.categories
        zone = zone if zone == other.zone else "UTC"
        if first is None or second is None:
            return KeyType(zone)
        if not np.array_equal(first, second):
            return KeyType(zone, np.empty(0))
        return KeyType(zone, first, self.ordered and other.ordered)


class KeyIndex(NamedTuple):
    """The combinations of keys that occur, in order.

    `levels` has each column's distinct keys. `pairs[i]` has the combinations of the columns up to
    i + 1: the number of the earlier columns' one, times the last column's levels, plus its level.
    """

    levels: tuple[Array, ...]
    pairs: tuple[Array, ...]

    @classmethod
    def of(cls, columns: Sequence[Encoded], kept: Array | None = None) -> tuple["KeyIndex", Array]:
        """With each row's place."""
        numbers, pairs = columns[0].places, []
        for distinct, places in columns[1:]:
            found, numbers = number_rows(Labels("groups", _paired(numbers, distinct, places)), kept)
            pairs.append(found)
        return cls(tuple(column.distinct for column in columns), tuple(pairs)), numbers

    @property
    def size(self) -> int:
        return len(self.pairs[-1] if self.pairs else self.levels[0])

    def columns(self) -> list[Encoded]:
        """With a row for each combination."""
        numbers, later = np.arange(self.size), []
        for pairs, levels in zip(self.pairs[::-1], self.levels[:0:-1], strict=True):
            numbers, places = np.divmod(pairs[numbers], len(levels))
            later.append(Encoded(levels, places))
        return [Encoded(self.levels[0], numbers), *later[::-1]]

    def find(self, columns: Sequence[Encoded]) -> Array:
        """Each row's place, in an index whose levels are sorted by value."""
        numbers, *later = (
            translate(column.places, _look_up(column.distinct.astype(levels.dtype), levels))
            for column, levels in zip(columns, self.levels, strict=True)
        )
        for pairs, levels, places in zip(self.pairs, self.levels[1:], later, strict=True):
            numbers = _look_up(_paired(numbers, levels, places), pairs)
        return numbers


def _paired(earlier: Array, levels: Array, places: Array) -> Array:
    return earlier.astype(np.int64) * len(levels) + places.astype(np.int64)


def _look_up(keys: Array, among: Array) -> Array:
    places = among.searchsorted(keys).clip(max=len(among) - 1)
    if (among[places] != keys).any():
        raise RuntimeError("the input gave different rows when it was read a second time")
    return places


class Keys(NamedTuple):
    """The distinct keys in order, with an array for each named column, and each row's place."""

    columns: dict[Any, Array]
    places: RowNumbers
    types: dict[Any, KeyType]

    @property
    def numbers(self) -> Array:
        return for_each_row(self.places)

    @property
    def size(self) -> int:
        return len(next(iter(self.columns.values())))


def read_keys(name: str, value: ArrayLike, shape: tuple[int, ...], kept: Array | None) -> Keys:
    """Only the `kept` rows make groups. The others get some group's number, and must be skipped."""
    (first, *others), types = _read_columns(name, value, shape, kept)
    if not others:
        return Keys(dict.fromkeys(types, first[0]), first[1], types)
    index, numbers = KeyIndex.of([_encoded(*column) for column in (first, *others)], kept)
    return Keys(dict(zip(types, map(Encoded.values, index.columns()), strict=True)), numbers, types)


def read_key_columns(
    name: str, value: ArrayLike, shape: tuple[int, ...], kept: Array | None
) -> tuple[list[Encoded], dict[Any, KeyType]]:
    """Each column on its own, and their types by title."""
    columns, types = _read_columns(name, value, shape, kept)
    return [_encoded(*column) for column in columns], types


def _encoded(distinct: Array, places: RowNumbers) -> Encoded:
    return Encoded(distinct, for_each_row(places))


def _read_columns(
    name: str, value: ArrayLike, shape: tuple[int, ...], kept: Array | None
) -> tuple[list[tuple[Array, RowNumbers]], dict[Any, KeyType]]:
    given = _columns(name, value, shape)
    columns = [
        _read_column(f"{name}[{title!r}]" if given[1:] else name, column, shape, kept)
        for title, column in given
    ]
    return columns, {title: _type_of(name, column) for title, column in given}


def join_encoded(name: str, parts: Sequence[Encoded]) -> Encoded:
    """The rows of one after the other, with the distinct values sorted."""
    if len(kinds := dict.fromkeys(_kind(part.distinct) for part in parts)) > 1:
        raise OptionError(
            Message(
                "{} holds {} in some batches, and {} in others", Keyword(name), *list(kinds)[:2]
            )
        )
    every = concatenate_exactly([part.distinct for part in parts])
    distinct, places = _read_column(name, every, every.shape, None)
    tables = np.split(for_each_row(places), np.cumsum([len(part.distinct) for part in parts])[:-1])
    pieces = [translate(part.places, table) for part, table in zip(parts, tables, strict=True)]
    return Encoded(
        distinct, np.concatenate(pieces, dtype=np.min_scalar_type(len(distinct)), casting="unsafe")
    )


def _kind(distinct: Array) -> str:
    if distinct.dtype.kind in "Mm":
        return "times" if distinct.dtype.kind == "M" else "durations"
    return kind_of(distinct) if _is_label(distinct[0]) else f"{type(distinct[0]).__name__} objects"


def _type_of(name: str, column: Any) -> KeyType:
    dtype = getattr(column, "dtype", None)
    if ordered := _ordered_categories(column):
        return KeyType(None, as_array(name, ordered[1]), True)
    if is_from("pandas", "CategoricalDtype", dtype):
        return KeyType(None, as_array(name, cast(Any, dtype).categories))
    dtype = getattr(dtype, "pyarrow_dtype", getattr(column, "type", dtype))
    if is_from("polars", "Categorical", dtype) or is_from("pyarrow", "DictionaryType", dtype):
        return KeyType(None, np.empty(0))
    return KeyType(_zone_of(dtype))


def _zone_of(dtype: Any) -> str | None:
    """By its name or, if it has none, as an offset such as "+01:00"."""
    zone = getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None)
    if zone is None or isinstance(zone, str):
        return zone
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    offset = zone.utcoffset(None)
    return datetime.timezone(offset).tzname(None).removeprefix("UTC") if offset else "UTC"


def _columns(name: str, value: Any, shape: tuple[int, ...]) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        if not value:
            raise InputError(
                Message("{} is empty: give it at least one column of keys", Keyword(name))
            )
        return list(value.items())
    if not is_frame(value) or (tuple(value.shape) == shape and shape[1] > 1) or not value.shape[1]:
        title = value.name if any(is_from(*kind, value) for kind in _NAMED) else None
        return [("group" if title is None or title == "" else title, value)]
    columns = frame_columns(value)
    if len(dict(columns)) < len(columns):
        raise InputError(Message("{} has two columns of the same name: rename one", Keyword(name)))
    return columns


def _read_column(
    name: str, value: ArrayLike, shape: tuple[int, ...], kept: Array | None
) -> tuple[Array, RowNumbers]:
    def number(labels: Labels) -> tuple[Array, RowNumbers]:
        if len(shape) == 1 and labels.values.shape[1:] not in ((), (1,)):
            raise InputError(
                Message(
                    "{} has shape {}: pass one key per row, or several columns as a dict or a "
                    "data frame",
                    Keyword(name),
                    Local(labels.values.shape),
                )
            )
        if labels.values.shape == shape[:1] and (per_item := math.prod(shape[1:])) > 1:
            distinct, places = number_rows(labels, None)  # a key for each image, or each sentence
            return number_compactly(Labels(name, places.repeat(per_item), distinct), kept)
        return number_compactly(labels.with_values(flatten_like(name, labels.values, shape)), kept)

    if ordered := _ordered_categories(value):
        codes, categories = ordered
        reject(name, np.broadcast_to(np.array(None), codes.shape), codes < 0, _NEEDED)
        return number(Labels(name, codes, as_array(name, categories)))
    if type(value) is not np.ndarray and (found := native_encoding(value)):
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
