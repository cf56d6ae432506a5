"""Keys that sort rows into groups or clusters."""

import math
from collections.abc import Iterable
from numbers import Number
from typing import Any

import numpy as np

from scoresweep._inputs.arrays import flatten_like, is_missing, reject
from scoresweep._inputs.containers import as_array
from scoresweep._inputs.labels import Labels, read_labels_like, translate
from scoresweep._kernels import encoding, grouping
from scoresweep._kernels.columns import Column
from scoresweep._threads import SCAN_ROWS, map_chunks
from scoresweep._types import Array, ArrayLike


def read_keys(
    name: str, value: ArrayLike, shape: tuple[int, ...], kept: Array | slice
) -> tuple[Array, Array]:
    """The distinct keys of the `kept` rows, sorted, and each such row's place among them."""
    if len(shape) == 1 and math.prod(getattr(value, "shape", ())[1:]) > 1:
        raise ValueError(
            f"{name} must hold one key a row, but has several columns: join them into one, "
            "as pandas' groupby(...).ngroup() does"
        )
    dates = _as_dates(name, value)
    if dates is None and _holds_other_objects(value):
        labels = _rank_objects(name, flatten_like(name, as_array(name, value), shape))
    else:
        labels = read_labels_like(name, value if dates is None else dates.view(np.int64), shape)
    keys, numbers = _number(labels, kept)
    return keys if dates is None else keys.view(dates.dtype), numbers


def _holds_other_objects(value: ArrayLike) -> bool:
    """Such as Python dates, UUIDs or the intervals of `pandas.cut`: keys, but not labels."""
    if not isinstance(value, (list, tuple)) and len(getattr(value, "shape", "1")) != 1:
        return False
    first = next(iter(value), None) if isinstance(value, Iterable) else None
    if first is None or type(first).__module__.startswith(("pyarrow", "torch")):
        return False
    return not isinstance(first, (str, bytes, Number, np.generic, list, tuple, np.ndarray))


def _rank_objects(name: str, values: Array) -> Labels:
    known: dict[Any, int] = {}
    codes = np.empty(len(values), np.int32)
    try:
        encoding.encode_objects(values.tolist(), known, codes)
        missing = np.array([is_missing(key) for key in known])
        reject(name, values, missing[codes], "every row needs a key")
        order = sorted(known)
    except TypeError as error:
        raise TypeError(f"{name} must hold keys that can be hashed and sorted: {error}") from None
    places = np.argsort([known[key] for key in order])
    return Labels(name, translate(codes, places), np.fromiter(order, object))


def _as_dates(name: str, value: ArrayLike) -> Array | None:
    dtype = getattr(value, "dtype", getattr(value, "type", None))
    if not str(dtype).lower().startswith(("date", "timestamp", "timedelta", "duration")):
        return None
    # pandas gives objects for times with a zone, unless it is asked for UTC.
    utc = getattr(dtype, "base", None) if hasattr(dtype, "tz") else None
    dates = as_array(name, value) if utc is None else np.asarray(value, utc)
    if dates.dtype.kind == "O":
        dates = dates.astype("datetime64")
    reject(name, dates, np.isnat(dates), "every row needs a key")
    return dates


def _number(labels: Labels, kept: Array | slice) -> tuple[Array, Array]:
    low, high = labels.code_range()
    if high - low > max(2 * len(labels.values), 1000) or max(-low, high) > 2**53:
        labels = labels.encoded()
        low, high = labels.code_range()
    codes = labels.values[kept]
    column, seen = Column(codes), np.zeros(high - low + 1, np.uint8)
    map_chunks(lambda a, b: grouping.mark_seen(column, a, b, low, seen), len(codes), SCAN_ROWS)
    present = np.flatnonzero(seen)
    places = np.maximum(seen.cumsum(dtype=np.int64) - 1, 0)
    return labels.decode(present + low), translate(codes, places, low)
