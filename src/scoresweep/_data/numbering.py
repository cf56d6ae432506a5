"""Number the distinct codes of a column in rising order, and give each row its number."""

from typing import NamedTuple, TypeAlias

import numpy as np

from scoresweep._data.arrays import LARGEST_EXACT_FLOAT, changed_while_read
from scoresweep._data.labels import Labels, translate
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.counts import grouping
from scoresweep._threads import SCAN_ROWS, map_chunks
from scoresweep._types import Array

SAMPLED_ROWS = 1024
FEW_ROWS = 4096  # too few to pay for a sample


class Adjacent(NamedTuple):
    """Numbers that repeat, as ids do in a log. The rows from one edge to the next share one."""

    edges: Array
    numbers: Array

    @classmethod
    def of_size(cls, rows: int, groups: int) -> "Adjacent":
        """Groups of so many rows each."""
        return cls(np.arange(groups + 1) * rows, np.arange(groups))

    @classmethod
    def of(cls, codes: Array) -> "Adjacent | None":
        """None unless a sample shows that most rows repeat the code before them."""
        if codes.dtype.kind == "f" or codes.ndim > 1 or len(codes) < FEW_ROWS:
            return None
        rows = _sampled_rows(len(codes) - 1)
        if np.mean(codes[rows] == codes[rows + 1]) < 0.6:
            return None

        def find_starts(start: int, stop: int) -> tuple[Array, Array]:
            starts = np.flatnonzero(codes[start:stop] != codes[start + 1 : stop + 1]) + (start + 1)
            return starts, codes[starts]

        starts, firsts = zip(*map_chunks(find_starts, len(codes) - 1, SCAN_ROWS // 2), strict=True)
        return cls(
            np.concatenate([[0], *starts, [len(codes)]]), np.concatenate([codes[:1], *firsts])
        )


RowNumbers: TypeAlias = Array | Adjacent


def for_each_row(numbers: RowNumbers) -> Array:
    if isinstance(numbers, Adjacent):
        return numbers.numbers.repeat(np.diff(numbers.edges))
    return numbers


def unsigned(numbers: Array) -> Array:
    """As the kernels take them."""
    native = np.ascontiguousarray(numbers, numbers.dtype.newbyteorder("="))
    return native.view(f"u{native.itemsize}")


def number_compactly(labels: Labels, kept: Array | None) -> tuple[Array, RowNumbers]:
    """`number_rows`, with one number for all the adjacent rows that share it, if that pays."""
    if (adjacent := Adjacent.of(labels.values)) is None:
        return number_rows(labels, kept)
    edges, codes = adjacent
    if kept is not None:  # rows that are all ignored join their neighbours
        has_rows = np.logical_or.reduceat(kept, edges[:-1])
        if not has_rows.any():
            return number_rows(labels, kept)
        edges, codes = np.r_[0, edges[:-1][has_rows][1:], edges[-1]], codes[has_rows]
    if codes.dtype.kind == "i" and (codes[1:] > codes[:-1]).all():  # as in a sorted table
        return labels.decode(codes.astype(np.int64, copy=False)), Adjacent(
            edges, np.arange(len(codes), dtype=np.min_scalar_type(len(codes)))
        )
    distinct, numbers = number_rows(labels.with_values(codes), None)
    return distinct, Adjacent(edges, numbers)


def number_rows(labels: Labels, kept: Array | None) -> tuple[Array, Array]:
    """The distinct labels of the `kept` rows, in order, and each row's place among them."""
    rows, found = labels.values.size, None
    if labels.names is None and labels.values.dtype.kind == "i" and rows >= FEW_ROWS:
        found = _number_within(labels, kept, *_guess_range(labels.values))
    found = found or _number_within(labels, kept, *labels.code_range())
    if found is None:
        labels = labels.encoded()
        found = _number_within(labels, kept, *labels.code_range())
    if found is None:
        raise changed_while_read()
    return found


def _sampled_rows(rows: int) -> Array:
    """By the golden ratio, which no period in the data can fool."""
    return (np.arange(SAMPLED_ROWS) * 0.6180339887498949 % 1 * rows).astype(np.intp)


def _guess_range(codes: Array) -> tuple[int, int]:
    """A guess that holds spares a pass. A wide range has ends that a sample would miss."""
    sample = codes.flat[_sampled_rows(codes.size)]
    low, high = int(sample.min()), int(sample.max())
    margin = (high - low) // 64
    return (max(low - margin, 0) if low >= 0 else low - margin), high + 2 * margin


def _number_within(
    labels: Labels, kept: Array | None, low: int, high: int
) -> tuple[Array, Array] | None:
    """None if the range is too wide for a table, or if some code lies outside it."""
    column, size = Column(labels.values), high - low + 1
    is_wide = size > max(2 * column.size, 1000) or max(-low, high) > LARGEST_EXACT_FLOAT
    if is_wide and labels.names is None:
        return None
    places = np.empty(column.size, np.min_scalar_type(size))
    seen = np.zeros(size + 1, np.uint8)
    map_chunks(
        lambda start, stop: grouping.number_labels(column, start, stop, low, seen, places),
        column.size,
        SCAN_ROWS,
    )
    if seen[-1]:
        return None
    if kept is not None:
        seen[:] = 0
        seen[places[kept.reshape(-1)]] = 1
    used = np.flatnonzero(seen.view(bool))
    if kept is not None or (len(used) and used[-1] >= len(used)):
        places = translate(places, np.maximum(seen.cumsum(dtype=np.int64) - 1, 0))
    return labels.decode(used + low), places.reshape(labels.values.shape)
