"""Single passes that tell what an array holds."""

import numpy as np

from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t

from scoresweep._kernels.arrays.columns cimport BLOCK, Column, widen_range
from scoresweep._kernels.portable cimport sampled_row
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_scan_reals, (const double *a, Py_ssize_t b, double *c), (a, b, c))
    """
    int _scan_reals_on "ss_scan_reals_on"(bint, const double*, Py_ssize_t, double*)


def label_range(Column labels not None, Py_ssize_t start, Py_ssize_t stop):
    """Return the lowest and the highest label.

    labels: in, Column (n,)
    start, stop: in, the rows
    """
    cdef int64_t buffer[BLOCK]
    cdef int64_t ends[2]
    cdef Py_ssize_t count
    labels.check_range(start, stop)
    ends[0], ends[1] = INT64_MAX, INT64_MIN
    with nogil:
        while start < stop:
            count = min(BLOCK, stop - start)
            labels.fetch(start + 2 * BLOCK)
            widen_range(labels.integers(start, count, buffer), count, ends)
            start += count
    return ends[0], ends[1]


def sampled_label_range(Column truth not None, Column pred not None, Py_ssize_t draws, ignored):
    """Return the lowest and the highest label among a few rows from all over.

    truth, pred: in, Column (n,)
    draws: in, how many rows to look at
    ignored: in, the truth of the rows to skip, or None
    """
    cdef int64_t low = INT64_MAX, high = INT64_MIN, buffer, actual, called
    cdef Py_ssize_t size = min(truth.size, pred.size), draw, row
    draws = min(draws, size)
    for draw in range(draws):
        row = sampled_row(draw, draws, size)
        actual = truth.integers(row, 1, &buffer)[0]
        called = pred.integers(row, 1, &buffer)[0]
        if ignored is None or actual != ignored:
            low = min(low, actual, called)
            high = max(high, actual, called)
    return low, high


def find_other_label(Column labels not None, Py_ssize_t start, Py_ssize_t stop, list known):
    """Return the first label that is not known, or None.

    labels: in, Column (n,)
    start, stop: in, the rows
    known: in, list of at most two labels
    """
    cdef int64_t buffer[BLOCK]
    cdef const int64_t* values
    cdef int64_t label = 0, first = 0, second = 0
    cdef Py_ssize_t count = 8, i  # the answer is usually in the first few rows
    cdef bint found = False, any_will_do = not known
    if known:
        first, second = known[0], known[len(known) - 1]
    labels.check_range(start, stop)
    with nogil:
        while start < stop and not found:
            count = min(2 * count, BLOCK, stop - start)
            values = labels.integers(start, count, buffer)
            for i in range(count):
                label = values[i]
                if any_will_do | ((label != first) & (label != second)):
                    found = True
                    break
            start += count
    return label if found else None


def real_range(Column column not None, Py_ssize_t start, Py_ssize_t stop):
    """Return the lowest value, the highest and the sum of their sizes; all NaN if one is.

    column: in, Column (n,)
    start, stop: in, the rows
    """
    cdef double buffer[BLOCK]
    cdef double found[3]
    cdef Py_ssize_t count
    column.check_range(start, stop)
    found[0], found[1], found[2] = INFINITY, -INFINITY, 0
    with nogil:
        while start < stop:
            count = min(BLOCK, stop - start)
            column.fetch(start + 2 * BLOCK)
            _scan_reals_on(avx2_in_use(), column.reals(start, count, buffer), count, found)
            start += count
    if found[2] != found[2]:
        found[0] = found[1] = NAN
    return found[0], found[1], found[2]


cdef inline int _scan_reals "ss_scan_reals"(
    const double* values, Py_ssize_t count, double* found
) noexcept nogil:
    """Fold the block in half again and again, which vectorises and leaves no order to chance."""
    cdef double lows[BLOCK]
    cdef double highs[BLOCK]
    cdef double sizes[BLOCK]
    cdef Py_ssize_t half = count // 2, i
    cdef double first, second
    if count % 2:
        first = values[count - 1]
        found[0], found[1] = min(found[0], first), max(found[1], first)
        found[2] += fabs(first)
    for i in range(half):
        first, second = values[i], values[half + i]
        lows[i], highs[i] = min(first, second), max(first, second)
        sizes[i] = fabs(first) + fabs(second)
    count = half
    while count > 1:
        half = count // 2
        count -= half
        for i in range(half):
            lows[i], highs[i] = min(lows[i], lows[count + i]), max(highs[i], highs[count + i])
            sizes[i] += sizes[count + i]
    if count:
        found[0], found[1] = min(found[0], lows[0]), max(found[1], highs[0])
        found[2] += sizes[0]
    return 0


def score_keys(Column scores not None):
    """Return the keys, int64 (n,), or None if a score is NaN.

    scores: in, Column (n,)
    """
    out = np.empty(scores.size, np.int64)
    cdef int64_t[::1] keys = out
    cdef Py_ssize_t start = 0
    cdef bint fine = True
    with nogil:
        while start < scores.size:
            fine &= scores.keys(start, min(BLOCK, scores.size - start), &keys[start])
            start += BLOCK
    return out if fine else None
