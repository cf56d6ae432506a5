"""Reduce a pair of indicator matrices to counts for each label, or for each row."""

from typing import Any

import numpy as np

from scoresweep._data.indicators import MISSING, Indicator
from scoresweep._data.numbers import as_block, rows_in_cache, rows_in_task
from scoresweep._data.pairs import IndicatorPair
from scoresweep._kernels.counts import indicators
from scoresweep._summaries.counts import Counts
from scoresweep._threads import map_chunks
from scoresweep._types import Array

MOST_TABLES = 64
COUNTERS = 6  # for each label: see `indicators.count_by_label`
STORED = 5  # TP, FP, FN, the missing entries and, for the first label alone, all the rows


def count_by_label(pair: IndicatorPair) -> Counts:
    weights, (rows, width) = pair.weights, pair.truth.shape
    dtype = np.float64 if weights is not None and weights.dtype.kind == "f" else np.int64
    if has_stored_entries(pair):
        stored = np.zeros((1, width, 2, STORED), dtype)
        add_stored(pair, slice(None), np.zeros(rows, np.uint8), stored)
        return stored_counts(stored[0])
    step = rows_in_task(width)

    def count(first: int, last: int) -> Array:
        table = np.zeros((1, width, COUNTERS), dtype)
        for start in range(first, last, step):
            block = slice(start, min(start + step, last))
            if weights is None:
                indicators.count_unweighted(
                    pair.truth.block(block), pair.pred.block(block), table[0]
                )
            else:
                add_rows(pair, block, np.zeros(block.stop - start, np.int64), table)
        return table

    tables = map_chunks(count, rows, max(step, rows // MOST_TABLES))
    return counts_of(sum(tables[1:], tables[0])[0])


def add_rows(pair: IndicatorPair, rows: slice | Array, groups: Array, table: Array) -> None:
    """Add a block of rows to `table[group, label]`."""
    truth, pred, weights = pair
    amounts = np.ones(len(groups)) if weights is None else weights[rows]
    blocks = truth.block(rows), pred.block(rows), as_block(amounts, table.dtype.type)
    indicators.count_by_label(*blocks, as_block(groups, np.int64), table)


def count_by_row(pair: IndicatorPair) -> Counts:
    """Unweighted: a row's weight matters only when rows are averaged."""
    rows, width = pair.truth.shape
    if has_stored_entries(pair):
        parts = _stored_parts(pair, slice(None))
        tp, fp, fn, missing = (np.diff(part.indptr).astype(np.int64) for part in parts)
        return Counts(tp, fp, fn, width - tp - fp - fn - missing)
    truth, pred, table = pair.truth, pair.pred, np.empty((rows, 4), np.int64)

    def count(start: int, stop: int) -> None:
        block = slice(start, stop)
        indicators.count_by_row(truth.block(block), pred.block(block), table[block])

    map_chunks(count, rows, rows_in_cache(width))
    return counts_of(table)


def counts_of(table: Array) -> Counts:
    return Counts(table[..., 3], table[..., 1], table[..., 2], table[..., 0])


def has_stored_entries(pair: IndicatorPair) -> bool:
    """Whether to count the entries that a sparse matrix stores, and leave TN to follow."""
    truth, pred, _ = pair
    return isinstance(pred, Indicator) and (truth.is_sparse or pred.is_sparse)


def add_stored(pair: IndicatorPair, rows: slice | Array, groups: Array, table: Array) -> None:
    """Like `add_rows`, for `stored_counts`. `table[group, label]` has the axes (2, STORED)."""
    weights = np.ones(len(groups), table.dtype) if pair.weights is None else pair.weights[rows]
    amounts = weights.astype(table.dtype), np.ones(len(groups), table.dtype)
    for layer, of_rows in enumerate(amounts):
        np.add.at(table[:, 0, layer, -1], groups, of_rows)
    for kind, part in enumerate(_stored_parts(pair, rows)):
        places = np.repeat(np.arange(len(groups)), np.diff(part.indptr))
        cells = (groups[places].astype(np.intp) * table.shape[1] + part.indices) * 2 * STORED + kind
        for layer, of_rows in enumerate(amounts):
            np.add.at(table.reshape(-1), cells + layer * STORED, of_rows[places])


def stored_counts(table: Array) -> Counts:
    """The second layer counts rows, so that rounding leaves no trace of TN where there is none."""
    (tp, fp, fn, missing, _), entries = np.moveaxis(table[..., 0, :], -1, 0), table[..., 1, :-1]
    total, rows = np.moveaxis(table[..., :1, :, -1], -1, 0)
    tn = np.where(entries.sum(axis=-1) == rows, 0, total - tp - fp - fn - missing)
    return Counts(tp, fp, fn, tn)


def _stored_parts(pair: IndicatorPair, rows: slice | Array) -> tuple[Any, Any, Any, Any]:
    """CSR matrices of the true positives, false positives, false negatives and missing entries."""
    assert isinstance(pair.pred, Indicator)
    like = type((pair.truth if pair.truth.is_sparse else pair.pred).matrix)
    marks, called = pair.truth.matrix[rows], like(pair.pred.matrix[rows] == 1)
    truth, missing = like(marks == 1), like(marks == MISSING)
    return like(truth.multiply(called)), called > truth + missing, truth > called, missing
