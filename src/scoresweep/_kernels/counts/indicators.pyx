"""Read multilabel indicators into marks, and count them.

A mark is one byte: 0 for false, 1 for true, or MISSING. It is clamped before it indexes a table.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memset

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.counts.margins cimport count_t
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_mark, (const int64_t *a, Py_ssize_t b, int64_t c, uint8_t *d), (a, b, c, d))
    """
    bint _mark_on "ss_mark_on"(bint, const int64_t*, Py_ssize_t, int64_t, uint8_t*)

cpdef enum:
    MISSING = 2


def write_marks(
    Column entries not None, Py_ssize_t start, Py_ssize_t stop, ignored, uint8_t[::1] out
):
    """Write the entries' marks. Return False if one is not 0, 1 or `ignored`.

    entries: in, Column (n,)
    start, stop: in, the entries
    ignored: in, the value that becomes MISSING, or None
    out: out, uint8 (n,), from `start` to `stop`
    """
    cdef int64_t buffer[BLOCK]
    cdef int64_t code = 0 if ignored is None else ignored
    cdef const int64_t* values
    cdef Py_ssize_t count
    entries.check_range(start, stop)
    if out.shape[0] != entries.size or (ignored is not None and code in (0, 1)):
        raise ValueError("out or ignored does not fit the entries")
    with nogil:
        while start < stop:
            count = min(BLOCK, stop - start)
            values = entries.integers(start, count, buffer)
            if not _mark_on(avx2_in_use(), values, count, code, &out[start]):
                break
            start += count
    return start >= stop


cdef inline int _mark "ss_mark"(
    const int64_t* values, Py_ssize_t count, int64_t ignored, uint8_t* out
) noexcept nogil:
    """`ignored` is 0 if there is none."""
    cdef uint64_t seen = 0, value
    cdef Py_ssize_t i
    cdef bint known = True
    for i in range(count):
        value = values[i]
        seen |= value
        out[i] = <uint8_t>value
    if seen <= 1:
        return True
    for i in range(count):
        value = values[i]
        known &= (value <= 1) | (value == <uint64_t>ignored)
        out[i] = <uint8_t>min(value, <uint64_t>MISSING)
    return known


def count_by_label(
    const uint8_t[:, ::1] truth, const uint8_t[:, ::1] pred, const count_t[::1] weights,
    const int64_t[::1] groups, count_t[:, :, ::1] out,
):
    """Add each row's weight to the counts of its group.

    truth, pred: in, uint8 marks (rows, labels)
    weights: in, int64 or float64 (rows,)
    groups: in, int64 (rows,)
    out: in and out, like `weights` (groups, labels, 6): TN, FP, FN, TP, and two for missing truth
    """
    cdef Py_ssize_t row, label, width = truth.shape[1]
    cdef count_t* counters
    cdef count_t weight
    cdef uint8_t mark
    _check(truth, pred, out.shape[0] > 0 and out.shape[1] == width > 0 and out.shape[2] == 6)
    if not weights.shape[0] == groups.shape[0] == truth.shape[0]:
        raise ValueError("weights or groups does not fit the rows")
    with nogil:
        for row in range(truth.shape[0]):
            counters = &out[min(<uint64_t>groups[row], <uint64_t>out.shape[0] - 1), 0, 0]
            weight = weights[row]
            for label in range(width):
                mark = min(truth[row, label], <uint8_t>MISSING)
                counters[6 * label + 2 * mark + (pred[row, label] & 1)] += weight


def count_unweighted(const uint8_t[:, ::1] truth, const uint8_t[:, ::1] pred, int64_t[:, ::1] out):
    """Add to each label's counts, by sums of bytes, which compilers turn into vector code.

    truth, pred: in, uint8 marks (rows, labels)
    out: in and out, int64 (labels, 4 or more): TN, FP, FN and TP
    """
    cdef uint8_t sums[4][BLOCK]
    cdef const uint8_t* marks
    cdef const uint8_t* calls
    cdef uint8_t actual, called, known
    cdef Py_ssize_t rows = truth.shape[0], width = truth.shape[1], start = 0, first, count, row, i
    _check(truth, pred, out.shape[0] == width and out.shape[1] >= 4)
    with nogil:
        while start < rows:
            first = 0
            while first < width:
                count = min(BLOCK, width - first)
                memset(sums, 0, sizeof(sums))
                for row in range(start, min(start + 255, rows)):
                    marks, calls = &truth[row, first], &pred[row, first]
                    for i in range(count):
                        known, actual = marks[i] < <uint8_t>MISSING, marks[i] == 1
                        called = calls[i] & known
                        sums[0][i] += known
                        sums[1][i] += called
                        sums[2][i] += actual
                        sums[3][i] += actual & called
                for i in range(count):
                    _spread(sums[0][i], sums[1][i], sums[2][i], sums[3][i], &out[first + i, 0])
                first += count
            start += 255


cdef inline void _spread(
    int64_t known, int64_t called, int64_t actual, int64_t both, int64_t* out
) noexcept nogil:
    out[0] += known - actual - called + both
    out[1] += called - both
    out[2] += actual - both
    out[3] += both


def count_by_row(const uint8_t[:, ::1] truth, const uint8_t[:, ::1] pred, int64_t[:, ::1] out):
    """Write each row's counts over its labels.

    truth, pred: in, uint8 marks (rows, labels)
    out: out, int64 (rows, 4): TN, FP, FN and TP
    """
    cdef Py_ssize_t row, label, width = truth.shape[1], present, actual, called, both
    cdef uint8_t is_present, is_actual, is_called
    _check(truth, pred, out.shape[0] == truth.shape[0] and out.shape[1] == 4)
    with nogil:
        for row in range(truth.shape[0]):
            present = actual = called = both = 0
            for label in range(width):
                is_present, is_actual = truth[row, label] < MISSING, truth[row, label] == 1
                is_called = pred[row, label] & is_present
                present += is_present
                actual += is_actual
                called += is_called
                both += is_actual & is_called
            memset(&out[row, 0], 0, 4 * sizeof(int64_t))
            _spread(present, called, actual, both, &out[row, 0])


cdef int _check(const uint8_t[:, ::1] truth, const uint8_t[:, ::1] pred, bint out_fits) except -1:
    if not out_fits or truth.shape[0] != pred.shape[0] or truth.shape[1] != pred.shape[1]:
        raise ValueError("truth, pred and out do not fit")
    return 0
