"""One value a row from the row's true class and its score for each class.

`classes` holds column numbers, which are clamped before use. A matrix of one column scores class
1 of two.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_negate_logs, (double *a, Py_ssize_t b), (a, b))
    """
    int _negate_logs_on "ss_negate_logs_on"(bint, double*, Py_ssize_t)


def log_losses(const int64_t[::1] classes, const double[:, ::1] rows, double eps, double[::1] out):
    cdef Py_ssize_t row, width = rows.shape[1]
    cdef double sides[2]
    _check(classes, rows.shape[0], width, out)
    with nogil:
        for row in range(rows.shape[0]):
            if width == 1:
                sides[0], sides[1] = 1 - rows[row, 0], rows[row, 0]
                out[row] = sides[classes[row] != 0]
            else:
                out[row] = rows[row, _column(classes[row], width)]
        for row in range(rows.shape[0]):
            out[row] = min(max(out[row], eps), 1 - eps)
        if rows.shape[0]:
            _negate_logs_on(avx2_in_use(), &out[0], rows.shape[0])


def squared_errors(const int64_t[::1] classes, const double[:, ::1] rows, double[::1] out):
    """The squared distance from the one-hot truth, over all classes."""
    cdef Py_ssize_t row, column, own, width = rows.shape[1]
    cdef double total, error
    cdef double one_hot[2]  # looked up, because a comparison here compiles to a branch
    one_hot[0], one_hot[1] = 0, 1
    _check(classes, rows.shape[0], width, out)
    with nogil:
        for row in range(rows.shape[0]):
            if width == 1:
                error = rows[row, 0] - one_hot[classes[row] != 0]
                out[row] = 2 * (error * error)
                continue
            own, total = classes[row], 0
            for column in range(width):
                error = rows[row, column] - one_hot[column == own]
                total += error * error
            out[row] = total


def hinge_losses(const int64_t[::1] classes, const double[:, ::1] rows, double[::1] out):
    cdef Py_ssize_t row, column, own, width = rows.shape[1]
    cdef double margin, rival
    cdef double handicap[2]
    handicap[0], handicap[1] = 0, -INFINITY
    _check(classes, rows.shape[0], width, out)
    with nogil:
        for row in range(rows.shape[0]):
            if width == 1:
                margin = <double>(2 * (classes[row] != 0) - 1) * rows[row, 0]
            else:
                own = _column(classes[row], width)
                rival = -INFINITY
                for column in range(width):
                    rival = max(rival, rows[row, column] + handicap[column == own])
                margin = rows[row, own] - rival
            out[row] = 1 - margin
        for row in range(rows.shape[0]):  # apart, so that it compiles without a branch
            out[row] = max(out[row], 0.0)


def top_k_hits(
    const int64_t[::1] classes, const int64_t[:, ::1] keys, Py_ssize_t k, double[::1] out
):
    """1 where the true class is among the k best. Of tied classes, the later ranks first."""
    cdef Py_ssize_t row, column, own, ahead, width = keys.shape[1]
    cdef int64_t key
    _check(classes, keys.shape[0], width, out)
    with nogil:
        for row in range(keys.shape[0]):
            own = _column(classes[row], width)
            key = keys[row, own]
            ahead = 0
            for column in range(width):
                ahead += (keys[row, column] < key) | ((keys[row, column] == key) & (column > own))
            out[row] = ahead < k


cdef inline int _negate_logs "ss_negate_logs"(double* values, Py_ssize_t count) noexcept nogil:
    """Replace positive, normal x by -ln x, to within 2 ulps.

    The C library's log took most of log loss's time, and its last bit varies with the processor.
    With x = m * 2 ** e and m within a factor of sqrt(2) of 1, ln m = 2 atanh((m - 1) / (m + 1)).
    """
    cdef uint64_t bits, root_half = 0x3FE6A09E667F3BCDULL
    cdef int32_t exponent
    cdef double m, s, series
    cdef Py_ssize_t i
    cdef int term
    for i in range(count):
        memcpy(&bits, values + i, 8)
        exponent = <int32_t>((bits - root_half) >> 32) >> 20
        bits -= (bits - root_half) & 0xFFF0000000000000ULL
        memcpy(&m, &bits, 8)
        s = (m - 1) / (m + 1)
        series = 0
        for term in range(10, 0, -1):
            series = (series + 2.0 / (2 * term + 1)) * (s * s)
        values[i] = -(exponent * 0.6931471805599453 + ((m - 1) - s * ((m - 1) - series)))
    return 0


cdef inline Py_ssize_t _column(uint64_t number, uint64_t width) noexcept nogil:
    return min(number, width - 1)


cdef int _check(
    const int64_t[::1] classes, Py_ssize_t rows, Py_ssize_t width, double[::1] out
) except -1:
    if not classes.shape[0] == rows == out.shape[0] or width < 1:
        raise ValueError("classes, scores and out do not fit")
    return 0
