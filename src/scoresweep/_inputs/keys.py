"""Keys that sort rows into groups or clusters."""

import numpy as np

from scoresweep._inputs.arrays import as_array, reject
from scoresweep._inputs.labels import Labels, read_labels_like, translate
from scoresweep._kernels import grouping
from scoresweep._kernels.columns import Column
from scoresweep._threads import SCAN_ROWS, map_chunks
from scoresweep._types import Array, ArrayLike


def read_keys(
    name: str, value: ArrayLike, shape: tuple[int, ...], kept: Array | slice
) -> tuple[Array, Array]:
    """The distinct keys of the `kept` rows, sorted, and each such row's place among them."""
    dates = _as_dates(name, value)
    labels = read_labels_like(name, value if dates is None else dates.view(np.int64), shape)
    keys, numbers = _number(labels, kept)
    return keys if dates is None else keys.view(dates.dtype), numbers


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
