"""Scores, probabilities and other arrays of real numbers."""

import functools
import math
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.arrays import (
    LARGEST_EXACT_FLOAT,
    all_rows,
    changed_while_read,
    is_missing,
    reject,
)
from scoresweep._data.bfloat16 import is_bfloat16
from scoresweep._data.containers import as_array
from scoresweep._kernels.arrays import scanning
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.arrays.tiles import Matrix
from scoresweep._kernels.sums import rowscan
from scoresweep._messages import Keyword, Message
from scoresweep._threads import CACHED_ITEMS, SCAN_ROWS, map_chunks
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError, OptionError

PROBABILITY_RULE = Keyword("a probability lies in [0, 1]")


class Scores(NamedTuple):
    """Values to rank by. NaN is left for the kernels to find."""

    name: str
    values: Array
    # For scores that no 64-bit type can hold: the distinct ones in order, `values` being ranks.
    originals: Array | None = None

    def with_values(self, values: Array) -> "Scores":
        return Scores(self.name, values, self.originals)

    def exact(self) -> Array:
        """The scores as they were given."""
        return self.values if self.originals is None else self.originals[self.values]

    def numbers(self) -> Array:
        """The scores to compute with, rounded to float64 if they must be."""
        return self.values if self.originals is None else _to_float64(self.name, self.exact())

    @property
    def dtype_of_numbers(self) -> np.dtype[np.generic]:
        return self.values.dtype if self.originals is None else np.dtype(np.float64)

    def comparable(self) -> Array:
        """Values in the scores' order that float64 holds exactly."""
        values = self.values
        is_wide = values.dtype.kind in "iu" and values.itemsize == 8 and values.size > 0
        if is_wide and max(-int(values.min()), int(values.max())) > LARGEST_EXACT_FLOAT:
            return np.unique(values, return_inverse=True)[1].reshape(values.shape)
        return values

    def keys(self, start: int, stop: int) -> Array:
        """The sort keys of some rows."""
        rows = self.values[start:stop]
        keys = scanning.score_keys(Column(rows))
        if keys is None:
            self.reject_nan()
            raise changed_while_read()
        return keys.reshape(rows.shape)

    def at_least(self, cut: Any) -> Array:
        """Marks of `score >= cut`, compared as NumPy compares them."""
        with np.errstate(over="ignore"):
            return np.asarray(self.exact() >= cut, bool)

    def last_key_from(self, cut: Any) -> int:
        """For floats, the key of the lowest score that `at_least` would mark."""
        with np.errstate(over="ignore"):
            lowest = self.with_values(np.array([cut], np.float64).astype(self.values.dtype))
        # Rounded down, that score is not marked itself, but the next key belongs to one that is.
        return int(lowest.keys(0, 1)[0]) - (not lowest.at_least(cut)[0])

    def reject_nan(self, among: Array | bool = True) -> None:
        values = all_rows(self.values)
        if np.size(among) == values.size:
            among = np.reshape(among, values.shape)
        reject(self.name, values, np.isnan(values) & among, "it cannot be ranked")


class Range(NamedTuple):
    low: float
    high: float
    total_size: float


class Survey(NamedTuple):
    low: float  # NaN if any value is
    high: float
    furthest: float  # the largest distance of a row's sum from 1

    @property
    def is_probable(self) -> bool:
        return self.low >= 0 and self.high <= 1


def read_scores(name: str, value: ArrayLike) -> Scores:
    array = _as_real(name, value)
    if _fits_kernels(array):
        return Scores(name, array)
    rounded = _to_float64(name, array)
    if ((rounded == array) | np.isnan(rounded)).all():
        return Scores(name, rounded, None)
    Scores(name, rounded).reject_nan()
    originals, ranks = np.unique(array, return_inverse=True)
    return Scores(name, ranks.reshape(array.shape), originals)


def read_numbers(name: str, value: ArrayLike) -> Array:
    """Values to compute with, in a dtype that the kernels read."""
    array = _as_real(name, value)
    return array if _fits_kernels(array) else _to_float64(name, array)


def _fits_kernels(array: Array) -> bool:
    return array.dtype.kind != "O" and array.itemsize <= 8


def _to_float64(name: str, array: Array) -> Array:
    try:
        with np.errstate(over="ignore"):
            return array.astype(np.float64)
    except OverflowError:
        raise InputError(
            Message("{} has an integer too large for a float", Keyword(name))
        ) from None


def _as_real(name: str, value: ArrayLike) -> Array:
    array = as_array(name, value)
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind != "O":
        raise OptionError(Message("{} must hold real numbers, not {}", Keyword(name), array.dtype))
    items = [item.item() if isinstance(item, np.generic) else item for item in array.flat]
    kinds = set(map(type, items))
    if not all(issubclass(kind, Number) and not issubclass(kind, complex) for kind in kinds):
        bad = [is_missing(x) or isinstance(x, complex) or not isinstance(x, Number) for x in items]
        reject(name, array, np.reshape(bad, array.shape), "it must hold real numbers")
    whole = kinds <= {int, bool} and all(-(2**63) <= item < 2**63 for item in items)
    return np.array(items, np.int64 if whole else object).reshape(array.shape)


def value_range(values: Array, kept: Array | None = None) -> Range:
    """Of all the values, or of those in a vector that `kept` marks. All NaN if any value is."""

    def scan_kept(start: int, stop: int) -> tuple[float, float, float]:
        assert kept is not None
        part = Column(values[start:stop][kept[start:stop]])
        return scanning.real_range(part, 0, part.size)

    column = Column(values)
    scan = functools.partial(scanning.real_range, column) if kept is None else scan_kept
    parts = map_chunks(scan, column.size, SCAN_ROWS if kept is None else CACHED_ITEMS)
    lows, highs, totals = zip(*parts, strict=True)
    total = sum(totals)
    return Range(total, total, total) if math.isnan(total) else Range(min(lows), max(highs), total)


def check_finite(name: str, values: Array) -> Range:
    found = value_range(values)
    if not math.isfinite(found.total_size):
        reject(name, values, ~np.isfinite(values), "it must be finite")
    return found


def check_probabilities(name: str, values: Array) -> None:
    found = value_range(values)
    if not (found.low >= 0 and found.high <= 1):
        reject_improbable(name, values)


def reject_improbable(name: str, values: Array, among: Array | bool = True, cure: str = "") -> None:
    values = all_rows(values)
    reject(
        name,
        values,
        ~((values >= 0) & (values <= 1)) & among,
        Message("{}{}", PROBABILITY_RULE, cure),
    )


def rounding_of(value: ArrayLike, array: Array) -> float:
    """The machine epsilon of the type that `value` had before it became `array`."""
    if value is not array and is_bfloat16(value):
        return 2.0**-7
    return float(np.finfo(array.dtype if array.dtype.kind == "f" else np.float64).eps)


def survey_rows(
    matrix: Array, kept: Array | None = None, tops: Array | None = None, only_tops: bool = False
) -> Survey:
    """Of the rows that `kept` marks. `tops`, of int32, gets every row's highest column.

    With `only_tops`, all that the result tells is whether a score is NaN.
    """
    source = Matrix(matrix)

    def survey(start: int, stop: int) -> tuple[float, float, float]:
        marks = None if kept is None else kept[start:stop].view(np.uint8)
        return rowscan.survey(
            source, start, stop, marks, None if tops is None else tops[start:stop], only_tops
        )

    lows, highs, furthest = zip(
        *map_chunks(survey, source.rows, rows_in_task(source.width)), strict=True
    )
    return Survey(math.nan if any(map(math.isnan, lows)) else min(lows), max(highs), max(furthest))


def first_row_off_one(matrix: Array, tolerance: float, kept: Array | None = None) -> int:
    """The first row whose sum is further than `tolerance` from 1, once a survey has met one."""
    with np.errstate(all="ignore"):
        fine = np.abs(matrix.sum(axis=-1, dtype=np.float64).reshape(-1) - 1) <= tolerance
    return int(np.argmin(fine if kept is None else fine | ~kept))


def row_sum_tolerance(given: ArrayLike, matrix: Array) -> float:
    """How far from 1 a row of probabilities may sum, given what its dtype can round."""
    return 1e-8 + math.sqrt(rounding_of(given, matrix))


def rows_in_cache(width: int) -> int:
    return max(1, CACHED_ITEMS // width)


def rows_in_task(width: int) -> int:
    """For a pass that reads each entry once, and so needs no cache."""
    return max(1, 2 * SCAN_ROWS // width)


def block_of(array: Array, start: int, stop: int, dtype: type) -> Array:
    return as_block(array[start:stop], dtype)


def as_block(rows: Array, dtype: type) -> Array:
    """Laid out as a typed memoryview needs them."""
    block: Array = np.ascontiguousarray(rows, dtype)
    return block if block.flags.aligned else block.copy()
