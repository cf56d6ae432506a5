"""A column of group keys, given back with the time zone or the categories that it came with."""

import contextlib
from collections.abc import Sized
from datetime import UTC, datetime, timezone, tzinfo
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.keys import KeyType
from scoresweep._extras import load
from scoresweep._types import Array


class TypedKeys(NamedTuple):
    """A result stores it as a plain tuple. The last three fields are those of a `KeyType`."""

    keys: Array
    zone: str | None = None
    categories: Array | None = None
    ordered: bool = False

    @classmethod
    def stored(cls, keys: Array, kind: KeyType) -> tuple[Any, ...]:
        """With copies of the arrays, since a result freezes them."""
        categories = None if kind.categories is None else kind.categories.copy()
        return keys.copy(), kind.zone, categories, kind.ordered

    def take(self, places: Array | slice) -> "TypedKeys":
        return self._replace(keys=self.keys[places])

    def equals(self, key: Any) -> Array:
        """Marks of the places that hold this key."""
        if self.keys.dtype.kind not in "Mm":
            wanted = np.fromiter([key], object) if isinstance(key, Sized) else key
            return np.asarray(self.keys == (key if isinstance(key, (str, bytes)) else wanted))
        if (getattr(key, "tzinfo", None) is None) == (self.zone is None):
            if hasattr(key, "to_numpy"):  # pandas, with its nanoseconds
                key = key.to_numpy()
            elif self.zone is not None:
                key = key.astimezone(UTC).replace(tzinfo=None)
            with contextlib.suppress(TypeError, ValueError):
                return np.asarray(self.keys == np.array([key], self.keys.dtype.kind + "8"))
        return np.zeros(len(self.keys), bool)

    def to_numpy(self) -> Array:
        """NumPy's times have no zone, so times that have one are objects."""
        if self.zone is None:
            return self.keys
        times = self.keys.astype("M8[us]")
        if (times != self.keys).any():  # only pandas has objects that hold nanoseconds
            return np.asarray(self.to_pandas(), object)
        zone = _time_zone(self.zone)
        return np.fromiter((_local(time, zone) for time in times.tolist()), object)

    def to_list(self) -> list[Any]:
        """As Python objects, NumPy's nanosecond times would be bare integers."""
        keys = self.to_numpy()
        return list(keys if keys.dtype.kind in "Mm" else keys.tolist())

    def to_pandas(self) -> Any:
        pandas = load("pandas", "pandas")
        index = pandas.Index(self.keys, tupleize_cols=False).infer_objects()
        if self.zone is not None:
            return index.tz_localize("UTC").tz_convert(self.zone)
        if self.categories is None:
            return index
        listed = self.categories.tolist() if self.categories.dtype.kind == "O" else self.categories
        return pandas.CategoricalIndex(index, listed if len(listed) else None, self.ordered)

    def to_polars(self) -> Any:
        """Polars has no type for most objects, nor for times in whole seconds and the like."""
        polars, keys = load("polars", "polars"), self.keys
        coarse = keys.dtype.kind in "Mm" and np.datetime_data(keys.dtype)[0] not in (
            "ms",
            "us",
            "ns",
        )
        series = polars.Series(keys.tolist() if coarse or keys.dtype.kind == "O" else keys)
        if self.zone is not None:  # Polars knows zones by name, and none by an offset
            zone = "UTC" if self.zone[0] in "+-" else self.zone
            return series.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
        if self.categories is None or series.dtype != polars.String:
            return series
        return series.cast(
            polars.Enum(self.categories.tolist()) if self.ordered else polars.Categorical
        )


def _time_zone(name: str) -> tzinfo | None:
    from zoneinfo import ZoneInfo  # slow to import

    if name == "UTC":
        return UTC
    return datetime.strptime(name, "%z").tzinfo if name[0] in "+-" else ZoneInfo(name)


def _local(time: datetime, zone: tzinfo | None) -> datetime:
    """When the clocks go back, a time's second occurrence would equal its first in one zone."""
    local = time.replace(tzinfo=UTC).astimezone(zone)
    return local.astimezone(timezone(local.replace(tzinfo=None) - time)) if local.fold else local
