"""One loss for each row, from its true class and its scores."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.portable cimport choose
from scoresweep._kernels.sums.elementary cimport log_of_normal
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_negate_logs, (double *a, Py_ssize_t b, double c), (a, b, c))
    SS_TWIN(int, ss_binary_losses,
        (const int64_t *a, const double *b, Py_ssize_t c, int64_t d, int64_t e, double f,
            double *g),
        (a, b, c, d, e, f, g))
    """
    int _negate_logs_on "ss_negate_logs_on"(bint, double*, Py_ssize_t, double)
    bint _binary_losses_on "ss_binary_losses_on"(
        bint, const int64_t*, const double*, Py_ssize_t, int64_t, int64_t, double, double*
    )


def binary_log_losses(Column truth not None, Column probabilities not None, codes, double eps):
    """Return each row's log loss, float64 (n,), or None at a bad row.

    truth: in, Column (n,)
    probabilities: in, Column (n,), of the positive class
    codes: in, the truth of a negative and of a positive row
    eps: in, how far a probability is kept from 0 and 1
    """
    if not 0 < eps < 1:
        raise ValueError("eps does not fit a probability")
    return _of_two_classes(truth, probabilities, codes[0], codes[1], eps)


def binary_squared_errors(Column truth not None, Column probabilities not None, codes):
    """Return each row's squared error for the positive class, float64 (n,), or None at a bad row.

    truth, probabilities, codes: in, as for `binary_log_losses`
    """
    return _of_two_classes(truth, probabilities, codes[0], codes[1], 0)


def negate_logs(double[::1] values, double eps):
    """Replace each probability by minus its log.

    values: in and out, float64 (n,)
    eps: in, how far a probability is kept from 0 and 1
    """
    if values.shape[0]:
        with nogil:
            _negate_logs_on(avx2_in_use(), &values[0], values.shape[0], eps)


cdef _of_two_classes(
    Column truth, Column probabilities, int64_t negative, int64_t positive, double eps
):
    cdef int64_t classes[BLOCK]
    cdef double buffer[BLOCK]
    cdef Py_ssize_t start = 0, count
    cdef bint fine = True
    probabilities.check_range(0, truth.size)
    out = np.empty(truth.size)
    cdef double[::1] losses = out
    with nogil:
        while start < truth.size and fine:
            count = min(BLOCK, truth.size - start)
            fine = _binary_losses_on(
                avx2_in_use(), truth.integers(start, count, classes),
                probabilities.reals(start, count, buffer), count, negative, positive, eps,
                &losses[start],
            )
            start += count
    return out if fine else None


cdef inline int _binary_losses "ss_binary_losses"(
    const int64_t* truth, const double* probabilities, Py_ssize_t count, int64_t negative,
    int64_t positive, double eps, double* out,
) noexcept nogil:
    """Log losses or, if `eps` is 0, squared errors. True if every row is good."""
    cdef int64_t good = 0, label
    cdef double p, error
    cdef Py_ssize_t i
    for i in range(count):
        label, p = truth[i], probabilities[i]
        good += ((label == positive) | (label == negative)) & (p >= 0) & (p <= 1)
        error = choose(label == positive, 1, 0) - p
        out[i] = choose(eps > 0, choose(label == positive, p, 1 - p), error * error)
    if eps > 0:
        _negate_logs(out, count, eps)
    return good == count


def hinge_losses(const int64_t[::1] classes, const double[:, ::1] rows, double[::1] out):
    """Write each row's hinge loss.

    classes: in, int64 (n,), column numbers, which are clamped
    rows: in, float64 (n, width); a single column scores class 1 of two
    out: out, float64 (n,)
    """
    cdef Py_ssize_t row, column, actual, width = rows.shape[1]
    cdef double margin, rival
    cdef double handicap[2]
    handicap[0], handicap[1] = 0, -INFINITY
    _check(classes, rows.shape[0], width, out)
    with nogil:
        for row in range(rows.shape[0]):
            if width == 1:
                margin = <double>(2 * (classes[row] != 0) - 1) * rows[row, 0]
            else:
                actual = _column(classes[row], width)
                rival = -INFINITY
                for column in range(width):
                    rival = max(rival, rows[row, column] + handicap[column == actual])
                margin = rows[row, actual] - rival
            out[row] = 1 - margin
        for row in range(rows.shape[0]):  # apart, so that it compiles without a branch
            out[row] = max(out[row], 0.0)


cdef inline int _negate_logs "ss_negate_logs"(
    double* values, Py_ssize_t count, double eps
) noexcept nogil:
    """Clip each x, and replace it by -ln x."""
    cdef double x
    cdef Py_ssize_t i
    for i in range(count):
        x = choose(values[i] > eps, values[i], eps)
        values[i] = -log_of_normal(choose(x < 1 - eps, x, 1 - eps), 0)
    return 0


cdef inline Py_ssize_t _column(uint64_t number, uint64_t width) noexcept nogil:
    return min(number, width - 1)


cdef int _check(
    const int64_t[::1] classes, Py_ssize_t rows, Py_ssize_t width, double[::1] out
) except -1:
    if not classes.shape[0] == rows == out.shape[0] or width < 1:
        raise ValueError("classes, scores and out do not fit")
    return 0
