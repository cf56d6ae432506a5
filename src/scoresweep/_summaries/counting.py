"""Reduce pairs of labels to counts: three vectors for per-label metrics, or the table's cells."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scoresweep._data.arrays import changed_while_read
from scoresweep._data.labels import Labels, label_array, plain, positions, translate
from scoresweep._data.pairs import LabelPair
from scoresweep._kernels.arrays import scanning
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.counts import counting
from scoresweep._summaries.counts import Cells, Counts, LabelCounts, fold_cells
from scoresweep._threads import SCAN_ROWS, map_chunks
from scoresweep._types import Array, Label

MOST_TABLES = 64


class _Window(NamedTuple):
    """The 2 ** bits codes from `low` on."""

    low: int
    bits: int


class _Kernel(NamedTuple):
    run: Callable[..., Array | None]
    counters: Callable[[int], int]  # the size of its table, given the window's bits

    def fits(self, window: _Window, rows: int) -> bool:
        counters = self.counters(window.bits)
        return counters <= 1 << 16 or counters <= min(rows // 2, 1 << 22)


_MARGINS = _Kernel(counting.count_margins, lambda bits: 4 << bits)
_PAIRS = _Kernel(counting.count_pairs, lambda bits: 1 << 2 * bits)


def count_labels(pair: LabelPair) -> LabelCounts:
    """TP, FP, FN and TN of every label that occurs, in memory that grows with the labels alone."""
    found = _count_in_window(_MARGINS, pair)
    if found is None:
        pair = pair.encoded()
        found = _count_surely(_MARGINS, pair, _exact_window(pair))
    low, margins, row_margins = found
    codes, tp, fp, fn, tn = counting.label_counts(margins, row_margins, low)
    return LabelCounts(_decode(pair, codes), Counts(tp, fp, fn, tn))


def count_cells(pair: LabelPair) -> Cells:
    """The cells of the contingency table that have any row."""
    found = _count_in_window(_PAIRS, pair)
    if found is None:
        pair = pair.encoded()
        found = _count_in_window(_PAIRS, pair)
    if found is None:
        return _count_sparse_cells(pair)
    low, table, row_table = found
    actual, called = row_table.nonzero()
    present = np.flatnonzero(row_table.any(axis=0) | row_table.any(axis=1))
    places = present.searchsorted(actual), present.searchsorted(called)
    return Cells(_decode(pair, present + low), *places, table[actual, called])


def count_classes(
    labels: Labels, weights: Array | None = None, ignore_label: Label | None = None
) -> tuple[Array, Array]:
    """The labels that occur, sorted, and the weight of each."""
    found = count_labels(LabelPair(labels, labels, weights, weights is not None, ignore_label))
    return found.labels, found.counts.tp


def class_numbers(labels: Labels, classes: Array, ignore_label: Label | None = None) -> Array:
    """Each row's place in `classes`, which holds every label that occurs.

    An ignored row gets the place after the last, even if its label is among the classes.
    """
    if ignore_label is not None and labels.code_of(ignore_label) is not None:
        classes = label_array([*classes.tolist(), plain(ignore_label)])
    if labels.names is None and classes.dtype.kind != "O":
        low, high = int(classes.min()), int(classes.max())
        if high - low < 1 << 16 and max(-low, high) < 2**53:
            table = np.zeros(high - low + 1, np.int64)
            table[classes.astype(np.int64) - low] = np.arange(len(classes))
            return translate(labels.values, table, low)
    labels = labels.encoded()
    assert labels.names is not None
    return translate(labels.values, positions(labels.names, classes))


def _count_in_window(kernel: _Kernel, pair: LabelPair) -> tuple[int, Array, Array] | None:
    """None if the codes are too far apart. A guess from a sample usually saves a pass."""
    rows = pair.truth.values.size
    columns = Column(pair.truth.values), Column(pair.pred.values)
    draws = min(rows // 64 + 4, 64)
    guess = _window(pair, *scanning.sampled_label_range(*columns, draws, pair.ignored))
    if not (guess and kernel.fits(guess, rows)):
        return None
    if found := _count(kernel, pair, columns, guess):
        return found
    window = _exact_window(pair)
    return _count_surely(kernel, pair, window) if window and kernel.fits(window, rows) else None


def _count_surely(
    kernel: _Kernel, pair: LabelPair, window: _Window | None
) -> tuple[int, Array, Array]:
    columns = Column(pair.truth.values), Column(pair.pred.values)
    found = _count(kernel, pair, columns, window) if window else None
    if found is None:
        raise changed_while_read()
    return found


def _exact_window(pair: LabelPair) -> _Window | None:
    (low, high), (pred_low, pred_high) = pair.truth.code_range(), pair.pred.code_range()
    return _window(pair, min(low, pred_low), max(high, pred_high))


def _window(pair: LabelPair, low: int, high: int) -> _Window | None:
    if low > high:
        return _Window(0, 1)
    if not -(2**53) <= low <= high <= 2**53:
        return None
    # A uint64 from the upper half reads negative, where it would match another array's label.
    if low < 0 and any(side.values.dtype.type is np.uint64 for side in pair[:2]):
        return None
    if 0 <= low <= high // 2 or high == 1 == low:
        low = 0  # a sample easily misses the lowest label, which is nearly always 0
    return _Window(low, (high - low).bit_length() or 1)


def _count(
    kernel: _Kernel, pair: LabelPair, columns: tuple[Column, Column], window: _Window
) -> tuple[int, Array, Array] | None:
    """The window's start, the table, and a table that is non-zero wherever there are rows."""
    table = _fill(kernel, columns, window, pair.weights, pair.ignored)
    if table is None:
        return None
    row_table = _fill(kernel, columns, window, None, pair.ignored) if pair.weights_hide else table
    return None if row_table is None else (window.low, table, row_table)


def _fill(
    kernel: _Kernel,
    columns: tuple[Column, Column],
    window: _Window,
    weights: Array | None,
    ignored: int | None,
) -> Array | None:
    (truth, pred), (low, bits), rows = columns, window, columns[0].size
    amounts = None if weights is None else Column(weights)
    real = weights is not None and weights.dtype.kind == "f"
    if rows <= SCAN_ROWS:
        return kernel.run(truth, pred, amounts, 0, rows, low, bits, real, ignored)
    grain = max(SCAN_ROWS, rows // MOST_TABLES, 16 * kernel.counters(bits))
    total, *others = map_chunks(
        lambda a, b: kernel.run(truth, pred, amounts, a, b, low, bits, real, ignored), rows, grain
    )
    for table in others:
        total = None if total is None or table is None else np.add(total, table, out=total)
    return total


def _decode(pair: LabelPair, codes: Array) -> Array:
    """In the truth's dtype, unless the predictions bring labels that it cannot hold."""
    truth, pred = pair.truth, pair.pred
    if truth.names is not None or truth.values.dtype == pred.values.dtype:
        return truth.decode(codes)
    with np.errstate(over="ignore"):
        labels = truth.decode(codes)
    return labels if (labels == codes).all() else codes


def _count_sparse_cells(pair: LabelPair) -> Cells:
    """For so many labels that a square table would dwarf the rows."""
    labels, ignored = pair.truth.names, pair.ignored
    assert labels is not None
    actual, called = pair.truth.values.reshape(-1), pair.pred.values.reshape(-1)
    weights = None if pair.weights is None else pair.weights.reshape(-1)

    def fold(start: int, stop: int) -> Cells:
        rows: slice | Array = slice(start, stop)
        if ignored is not None:
            rows = start + np.flatnonzero(actual[rows] != ignored)
        amounts = None if weights is None else weights[rows]
        return fold_cells(labels, actual[rows], called[rows], amounts)

    parts = map_chunks(fold, len(actual), SCAN_ROWS)
    cells = fold_cells(labels, *(np.concatenate([part[i] for part in parts]) for i in (1, 2, 3)))
    return cells if ignored is None else cells.relabel(labels[np.union1d(*cells[1:3])])
