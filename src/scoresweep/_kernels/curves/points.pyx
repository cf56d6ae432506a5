"""Pick the points that shape a curve, and take the trapezoid area under any curve."""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int64_t

from scoresweep._kernels.arrays.columns cimport BLOCK, Column


def turning_points(
    const double[::1] tp, const double[::1] fp, bint by_tp_alone, Py_ssize_t first,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Return the numbers of the points that a curve needs, int64 (kept,).

    A point stays if the steps into and out of it differ. The last always stays.

    tp, fp: in, float64 (points,)
    by_tp_alone: in, whether a point stays if either step changes TP instead
    first: in, the points up to this one always stay
    start, stop: in, the points to choose among
    """
    cdef Py_ssize_t last = tp.shape[0] - 1, kept = 0, count, i
    cdef double changes[BLOCK]
    if fp.shape[0] != last + 1 or first < 0 or not 0 <= start <= stop <= last + 1:
        raise ValueError("the range does not fit the points")
    out = np.empty(stop - start, np.int64)
    cdef int64_t[::1] points = out
    with nogil:
        while start < stop:
            if start <= first or start == last:
                count, changes[0] = 1, 1
            else:
                count = min(BLOCK, stop - start, last - start)
                _changes(&tp[start], &fp[start], count, by_tp_alone, changes)
            for i in range(count):
                points[kept] = start + i
                kept += changes[i] > 0
            start += count
    return out[:kept]


cdef inline void _changes(
    const double* tp, const double* fp, Py_ssize_t count, bint by_tp_alone, double* out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        if by_tp_alone:
            out[i] = tp[i + 1] - tp[i - 1]
        else:
            out[i] = fabs((tp[i + 1] - tp[i]) - (tp[i] - tp[i - 1]))
            out[i] += fabs((fp[i + 1] - fp[i]) - (fp[i] - fp[i - 1]))


def trapezoid(Column x not None, Column y not None, Py_ssize_t start, Py_ssize_t stop):
    """Return the signed area, whether x ever rises, and whether it ever falls.

    x, y: in, Column (points,)
    start, stop: in, the first and the last point
    """
    cdef double x_buffer[BLOCK]
    cdef double y_buffer[BLOCK]
    cdef const double* xs
    cdef const double* ys
    cdef double area = 0, part, step
    cdef bint rises = False, falls = False
    cdef Py_ssize_t count, i
    x.check_range(start, stop + 1)
    y.check_range(start, stop + 1)
    with nogil:
        while start < stop:
            count = min(BLOCK - 1, stop - start)
            xs, ys = x.reals(start, count + 1, x_buffer), y.reals(start, count + 1, y_buffer)
            part = 0
            for i in range(count):
                step = xs[i + 1] - xs[i]
                rises |= step > 0
                falls |= step < 0
                part += step * (ys[i] + ys[i + 1])
            area += part
            start += count
    return area / 2, rises, falls
