"""Count pairs of labels in one pass that also checks them.

Labels are expected in a window of 2 ** bits integers from `low`. They are masked into it, so a
stray label cannot write outside the table, and the functions return false if they met one. Rows
whose truth is `ignored` are skipped, whatever their prediction.
"""

import numpy as np

from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memset

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.counts.margins cimport add_margins, count_t, spread_margins

cdef enum:
    SMALL_BITS = 4  # up to here, a pair table is small enough to keep in several copies
    FEW_ROWS = 2048  # too few to pay for clearing those copies
    COPIES = 4  # neighbouring rows go to different copies, so that no add waits for the last


def count_pairs(
    Column truth not None, Column pred not None, Column weights,
    Py_ssize_t start, Py_ssize_t stop, int64_t low, int bits, bint real, ignored=None,
):
    """Return a table (2 ** bits, 2 ** bits) of truth by prediction, or None at a stray label.

    truth, pred: in, Column (n,)
    weights: in, Column (n,), or None
    start, stop: in, the rows
    low, bits: in, the window of labels
    real: in, whether to count in float64 instead of int64
    ignored: in, the truth of the rows to skip, or None
    """
    if not 1 <= bits <= 15:
        raise ValueError("bits is out of range")
    table = np.zeros((1 << bits, 1 << bits), np.float64 if real else np.int64)
    cdef void* counters = _memory(table)
    inside = _fill(truth, pred, weights, start, stop, low, bits, real, ignored, True, counters)
    return table if inside else None


def count_margins(
    Column truth not None, Column pred not None, Column weights,
    Py_ssize_t start, Py_ssize_t stop, int64_t low, int bits, bint real, ignored=None,
):
    """Return a table (2 ** bits, 4) of FN, TP, FP and TP again, or None at a stray label.

    truth, pred, weights, start, stop, low, bits, real, ignored: in, as for `count_pairs`
    """
    cdef int64_t pairs[1 << 2 * SMALL_BITS]
    cdef int actual, called
    if not 1 <= bits <= 40:
        raise ValueError("bits is out of range")
    table = np.zeros((<int64_t>1 << bits, 4), np.float64 if real else np.int64)
    cdef void* counters = _memory(table)
    if real or bits > SMALL_BITS or stop - start < FEW_ROWS:
        inside = _fill(truth, pred, weights, start, stop, low, bits, real, ignored, False, counters)
        return table if inside else None
    # Counting pairs takes one add a row instead of two.
    memset(pairs, 0, sizeof(pairs))
    if not _fill(truth, pred, weights, start, stop, low, bits, real, ignored, True, pairs):
        return None
    for actual in range(1 << bits):
        for called in range(1 << bits):
            add_margins(<int64_t*>counters, actual, called, pairs[actual << bits | called])
    return table


def label_counts(margins, row_margins, int64_t low):
    """Return the labels that have any row, and their TP, FP, FN and TN: five arrays (k,).

    margins: in, int64 or float64 (window, 4), from `count_margins`
    row_margins: in, the same or its unweighted twin, which tells the labels that have a row
    low: in, the first label of the window
    """
    cdef Column table = Column(margins), presence
    presence = table if row_margins is margins else Column(row_margins)
    cdef const int64_t* rows = <const int64_t*>presence.view.buf
    cdef Py_ssize_t label, size = 0
    if table.size != presence.size or not (_is_table(table) and _is_table(presence)):
        raise ValueError("the tables do not fit")
    labels = np.empty(table.size // 4, np.int64)
    cdef int64_t* present = <int64_t*>_memory(labels)
    for label in range(table.size // 4):
        present[size] = label
        size += (rows[4 * label] | rows[4 * label + 1] | rows[4 * label + 2]) != 0
    counts = np.empty((4, size), np.float64 if table.kind == b"f" else np.int64)
    cdef void* out = _memory(counts)
    if table.kind == b"f":
        spread_margins(<const double*>table.view.buf, present, size, <double*>out, size)
    else:
        spread_margins(<const int64_t*>table.view.buf, present, size, <int64_t*>out, size)
    for label in range(size):
        present[label] += low
    return labels[:size], counts[0], counts[1], counts[2], counts[3]


def cell_counts(
    const int64_t[::1] actual, const int64_t[::1] called, const count_t[:, :] amounts,
    count_t[:, :, :] out,
):
    """Write the counts of each label, for several confusion matrices over the same cells.

    actual, called: in, int64 (cells,), each cell's true and predicted label number
    amounts: in, int64 or float64 (tables, cells)
    out: out, of the same dtype (4, tables, labels): TP, FP, FN and TN
    """
    cdef Py_ssize_t size = out.shape[2], table, cell, label, part
    if not actual.shape[0] == called.shape[0] == amounts.shape[1]:
        raise ValueError("the cells do not fit the amounts")
    if out.shape[0] != 4 or out.shape[1] != amounts.shape[0]:
        raise ValueError("out does not fit the amounts")
    if size == 0:
        return
    cdef int64_t[::1] labels = np.arange(size, dtype=np.int64)
    scratch = np.empty(8 * size, np.int64)
    cdef count_t* margins = <count_t*>_memory(scratch)
    cdef count_t* counts = margins + 4 * size
    cdef uint64_t last = size - 1
    with nogil:
        for table in range(amounts.shape[0]):
            memset(margins, 0, 4 * size * sizeof(count_t))
            for cell in range(actual.shape[0]):
                add_margins(
                    margins, min(<uint64_t>actual[cell], last), min(<uint64_t>called[cell], last),
                    amounts[table, cell],
                )
            spread_margins(margins, &labels[0], size, counts, size)
            for part in range(4):
                for label in range(size):
                    out[part, table, label] = counts[part * size + label]


cdef inline void* _memory(array) except? NULL:
    """The memory of an array that was made here."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef void* counters = view.buf
    PyBuffer_Release(&view)
    return counters


cdef inline bint _is_table(Column table) noexcept:
    return table.in_place and table.itemsize == 8


cdef bint _fill(
    Column truth, Column pred, Column weights, Py_ssize_t start, Py_ssize_t stop,
    int64_t low, int bits, bint real, ignored, bint pairs, void* counters,
) except -1:
    cdef bint bools = truth.kind == pred.kind and truth.itemsize == pred.itemsize == 1 and low == 0
    cdef bint plain = pairs and weights is None and ignored is None
    cdef int64_t code = 0 if ignored is None else ignored
    cdef const int64_t* skip = NULL if ignored is None else &code
    truth.check_range(start, stop)
    pred.check_range(start, stop)
    if weights is not None:
        weights.check_range(start, stop)
    with nogil:
        if real:
            return _count(
                truth, pred, weights, start, stop, low, bits, skip, pairs, <double*>counters
            )
        if plain and bools and (bits == 1 or truth.kind == b"b"):
            return _count_bools(truth, pred, start, stop, bits, <int64_t*>counters)
        if plain and bits <= SMALL_BITS:
            return _count_small(truth, pred, start, stop, low, bits, <int64_t*>counters)
        return _count(truth, pred, weights, start, stop, low, bits, skip, pairs, <int64_t*>counters)


cdef bint _count(
    Column truth, Column pred, Column weights, Py_ssize_t start, Py_ssize_t stop,
    uint64_t low, int bits, const int64_t* ignored, bint pairs, count_t* table,
) noexcept nogil:
    cdef int64_t truth_buffer[BLOCK]
    cdef int64_t pred_buffer[BLOCK]
    cdef count_t weight_buffer[BLOCK]
    cdef const int64_t* truths
    cdef const int64_t* preds
    cdef const count_t* amounts = weight_buffer
    cdef uint64_t mask = (<uint64_t>1 << bits) - 1, seen = 0, actual, called
    cdef Py_ssize_t count, kept, i
    cdef int64_t label
    for i in range(BLOCK):
        weight_buffer[i] = 1
    while start < stop and seen <= mask:
        count = min(BLOCK, stop - start)
        truths = truth.integers(start, count, truth_buffer)
        preds = pred.integers(start, count, pred_buffer)
        if weights is not None:
            if count_t is double:
                amounts = weights.reals(start, count, weight_buffer)
            else:
                amounts = weights.integers(start, count, weight_buffer)
        kept = 0 if ignored else count
        if ignored:
            for i in range(count):
                label = truths[i]
                truth_buffer[kept], pred_buffer[kept] = label, preds[i]
                weight_buffer[kept] = amounts[i]
                kept += label != ignored[0]
            truths, preds, amounts = truth_buffer, pred_buffer, weight_buffer
        for i in range(kept):
            actual, called = <uint64_t>truths[i] - low, <uint64_t>preds[i] - low
            seen |= actual | called
            if pairs:
                table[(actual & mask) << bits | (called & mask)] += amounts[i]
            else:
                add_margins(table, actual & mask, called & mask, amounts[i])
        start += count
    return seen <= mask


cdef bint _count_small(
    Column truth, Column pred, Py_ssize_t start, Py_ssize_t stop,
    uint64_t low, int bits, int64_t* table,
) noexcept nogil:
    cdef int64_t truth_buffer[BLOCK]
    cdef int64_t pred_buffer[BLOCK]
    cdef int64_t copies[COPIES << 2 * SMALL_BITS]
    cdef const int64_t* truths
    cdef const int64_t* preds
    cdef uint64_t width = 1 << bits, seen = 0, actual, called
    cdef Py_ssize_t count, i, copy
    memset(copies, 0, sizeof(copies))
    while start < stop and seen < width:
        count = min(BLOCK, stop - start)
        truths = truth.integers(start, count, truth_buffer)
        preds = pred.integers(start, count, pred_buffer)
        for i in range(count):
            actual, called = <uint64_t>truths[i] - low, <uint64_t>preds[i] - low
            seen |= actual | called
            copies[COPIES * <uint8_t>((actual << SMALL_BITS) + called) + (i & (COPIES - 1))] += 1
        start += count
    for actual in range(width):
        for called in range(width):
            for copy in range(COPIES):
                table[actual << bits | called] += copies[
                    COPIES * ((actual << SMALL_BITS) + called) + copy
                ]
    return seen < width


cdef bint _count_bools(
    Column truth, Column pred, Py_ssize_t start, Py_ssize_t stop, int bits, int64_t* table
) noexcept nogil:
    """Three sums of bytes, which compilers turn into vector code, give the whole table."""
    cdef uint8_t truth_buffer[BLOCK]
    cdef uint8_t pred_buffer[BLOCK]
    cdef const uint8_t* truths
    cdef const uint8_t* preds
    cdef uint8_t actual, called, only_actual, only_called, both, seen = 0
    cdef Py_ssize_t count, i
    while start < stop:
        count = min(240, stop - start)  # whole vectors, and few enough for a byte to count
        truths = <const uint8_t*>truth.items(start, count, truth_buffer)
        preds = <const uint8_t*>pred.items(start, count, pred_buffer)
        for i in range(0 if truth.kind == b"b" else count):
            seen |= truths[i] | preds[i]
        only_actual = only_called = both = 0
        for i in range(count):
            actual, called = truths[i] != 0, preds[i] != 0
            only_actual += actual & ~called
            only_called += called & ~actual
            both += actual & called
        table[0] += count - only_actual - only_called - both
        table[1] += only_called
        table[1 << bits] += only_actual
        table[(1 << bits) + 1] += both
        start += count
    return seen <= 1
