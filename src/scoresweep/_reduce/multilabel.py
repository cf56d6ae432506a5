"""Reduce a pair of indicator matrices to counts for each label, or for each row."""

from typing import Any

import numpy as np

from scoresweep._inputs.indicators import Indicator
from scoresweep._inputs.numbers import block_of, rows_in_cache
from scoresweep._inputs.pairs import IndicatorPair
from scoresweep._kernels import indicators
from scoresweep._summaries.formulas import Counts
from scoresweep._threads import map_chunks
from scoresweep._types import Array

MOST_TABLES = 64


def count_by_label(pair: IndicatorPair) -> Counts:
    truth, pred, weights = pair
    rows, width = truth.shape
    dtype = np.float64 if weights is not None and weights.dtype.kind == "f" else np.int64
    amounts = np.broadcast_to(np.int64(1), rows) if weights is None else weights
    if truth.is_sparse or pred.is_sparse:
        return _sparse_by_label(pair, amounts.astype(dtype))
    step = rows_in_cache(width)

    def count(first: int, last: int) -> Array:
        table = np.zeros((width, 4), dtype)
        for start in range(first, last, step):
            stop = min(start + step, last)
            blocks = truth.block(start, stop), pred.block(start, stop)
            indicators.count_by_label(*blocks, block_of(amounts, start, stop, dtype), table)
        return table

    tables = map_chunks(count, rows, max(step, rows // MOST_TABLES))
    return _from_table(sum(tables[1:], tables[0]))


def count_by_row(pair: IndicatorPair) -> Counts:
    """Unweighted: a row's weight matters only when rows are averaged."""
    truth, pred, _ = pair
    rows, width = truth.shape
    if truth.is_sparse or pred.is_sparse:
        tp, fp, fn = (np.diff(part.indptr).astype(np.int64) for part in _sparse_parts(pair))
        return Counts(tp, fp, fn, width - tp - fp - fn)
    table = np.empty((rows, 4), np.int64)
    map_chunks(
        lambda a, b: indicators.count_by_row(truth.block(a, b), pred.block(a, b), table[a:b]),
        rows,
        rows_in_cache(width),
    )
    return _from_table(table)


def _from_table(table: Array) -> Counts:
    tn, fp, fn, tp = table.T
    return Counts(tp, fp, fn, tn)


def _sparse_by_label(pair: IndicatorPair, weights: Array) -> Counts:
    parts = _sparse_parts(pair)
    tp, fp, fn = (part.T @ weights for part in parts)
    # Rounding must not leave a trace of TN for a label that has no such row.
    others = sum(np.bincount(part.indices, minlength=len(tp)) for part in parts)
    return Counts(tp, fp, fn, np.where(others == len(weights), 0, weights.sum() - tp - fp - fn))


def _sparse_parts(pair: IndicatorPair) -> tuple[Any, Any, Any]:
    """CSR matrices of the true positives, false positives and false negatives."""
    like = type((pair.truth if pair.truth.is_sparse else pair.pred).matrix)

    def as_csr(indicator: Indicator) -> Any:
        return like(indicator.matrix if indicator.is_sparse else indicator.matrix > 0)

    truth, pred = as_csr(pair.truth), as_csr(pair.pred)
    return truth.multiply(pred), pred > truth, truth > pred
