"""Reduce a pair of indicator matrices to counts for each label, or for each row."""

from typing import Any

import numpy as np

from scoresweep._data.indicators import Indicator
from scoresweep._data.numbers import as_block, rows_in_cache, rows_in_task
from scoresweep._data.pairs import IndicatorPair
from scoresweep._kernels.counts import indicators
from scoresweep._summaries.counts import Counts
from scoresweep._threads import map_chunks
from scoresweep._types import Array

MOST_TABLES = 64
COUNTERS = 6  # for each label: see `indicators.count_by_label`


def count_by_label(pair: IndicatorPair) -> Counts:
    weights, (rows, width) = pair.weights, pair.truth.shape
    dtype = np.float64 if weights is not None and weights.dtype.kind == "f" else np.int64
    if _is_sparse(pair):
        return _sparse_by_label(
            pair, np.ones(rows, dtype) if weights is None else weights.astype(dtype)
        )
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
    if _is_sparse(pair):
        tp, fp, fn = (np.diff(part.indptr).astype(np.int64) for part in _sparse_parts(pair))
        return Counts(tp, fp, fn, width - tp - fp - fn)
    truth, pred, table = pair.truth, pair.pred, np.empty((rows, 4), np.int64)

    def count(start: int, stop: int) -> None:
        block = slice(start, stop)
        indicators.count_by_row(truth.block(block), pred.block(block), table[block])

    map_chunks(count, rows, rows_in_cache(width))
    return counts_of(table)


def counts_of(table: Array) -> Counts:
    return Counts(table[..., 3], table[..., 1], table[..., 2], table[..., 0])


def _is_sparse(pair: IndicatorPair) -> bool:
    """Whether to count the stored entries alone."""
    truth, pred, _ = pair
    stored = isinstance(pred, Indicator) and not truth.has_missing
    return stored and (truth.is_sparse or pred.is_sparse)


def _sparse_by_label(pair: IndicatorPair, weights: Array) -> Counts:
    parts = _sparse_parts(pair)
    tp, fp, fn = (part.T @ weights for part in parts)
    # Rounding must not leave a trace of TN for a label that has no such row.
    others = sum(np.bincount(part.indices, minlength=len(tp)) for part in parts)
    return Counts(tp, fp, fn, np.where(others == len(weights), 0, weights.sum() - tp - fp - fn))


def _sparse_parts(pair: IndicatorPair) -> tuple[Any, Any, Any]:
    """CSR matrices of the true positives, false positives and false negatives."""
    assert isinstance(pair.pred, Indicator)
    like = type((pair.truth if pair.truth.is_sparse else pair.pred).matrix)
    truth, pred = (like(side.matrix > 0) for side in (pair.truth, pair.pred))
    return truth.multiply(pred), pred > truth, truth > pred
