"""Count dense multilabel indicators, whose bytes are true unless zero."""

from libc.stdint cimport int64_t, uint8_t

from scoresweep._kernels.margins cimport count_t


def count_by_label(
    const uint8_t[:, ::1] truth, const uint8_t[:, ::1] pred,
    const count_t[::1] weights, count_t[:, ::1] out,
):
    """Add TN, FP, FN and TP to each label's row of `out`."""
    cdef Py_ssize_t row, label
    _check(truth, pred, out.shape[0] == truth.shape[1] and out.shape[1] == 4)
    if weights.shape[0] != truth.shape[0]:
        raise ValueError("weights does not fit the rows")
    with nogil:
        for row in range(truth.shape[0]):
            for label in range(truth.shape[1]):
                out[label, 2 * (truth[row, label] != 0) + (pred[row, label] != 0)] += weights[row]


def count_by_row(const uint8_t[:, ::1] truth, const uint8_t[:, ::1] pred, int64_t[:, ::1] out):
    """Write TN, FP, FN and TP to each row's row of `out`."""
    cdef Py_ssize_t row, label, width = truth.shape[1], actual, called, both
    cdef bint is_actual, is_called
    _check(truth, pred, out.shape[0] == truth.shape[0] and out.shape[1] == 4)
    with nogil:
        for row in range(truth.shape[0]):
            actual = called = both = 0
            for label in range(width):
                is_actual, is_called = truth[row, label] != 0, pred[row, label] != 0
                actual += is_actual
                called += is_called
                both += is_actual & is_called
            out[row, 0] = width - actual - called + both
            out[row, 1] = called - both
            out[row, 2] = actual - both
            out[row, 3] = both


cdef int _check(const uint8_t[:, ::1] truth, const uint8_t[:, ::1] pred, bint out_fits) except -1:
    if not out_fits or truth.shape[0] != pred.shape[0] or truth.shape[1] != pred.shape[1]:
        raise ValueError("truth, pred and out do not fit")
    return 0
