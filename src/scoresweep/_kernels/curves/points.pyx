"""Pick the points that shape a curve, and take the trapezoid area under any curve."""

from libc.math cimport fabs
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from scoresweep._kernels.arrays.columns cimport BLOCK, Column

ctypedef fused score_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


def keep_turning_points(
    double[::1] tp, double[::1] fp, score_t[::1] scores, bint by_tp_alone, Py_ssize_t first,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Move the points that a curve needs to the front of a stretch, and return their range.

    A point stays if the steps into and out of it differ. The last always stays. The two ends of
    the stretch keep their values, so that other threads may work on its neighbours.

    tp, fp: in and out, float64 (points,)
    scores: in and out, unsigned (points - 1,), the bits of the threshold of each point from 1 on
    by_tp_alone: in, whether a point stays if either step changes TP instead
    first: in, the points up to this one always stay
    start, stop: in, the stretch
    """
    cdef Py_ssize_t last = tp.shape[0] - 1, at = start + 1, end = at, count, i
    cdef double changes[2][BLOCK]
    cdef double* now = changes[0]
    cdef double* later = changes[1]
    if fp.shape[0] != last + 1 or scores.shape[0] != last or first < 0:
        raise ValueError("the arrays do not fit the points")
    if not 0 <= start < stop <= last + 1:
        raise ValueError("the range does not fit the points")
    with nogil:
        _find_changes(&tp[0], &fp[0], start, 1, first, last, by_tp_alone, now)
        start += not now[0] > 0
        _find_changes(&tp[0], &fp[0], at, min(BLOCK, stop - at), first, last, by_tp_alone, now)
        while at < stop:
            # The next block's changes are found before any point of this one moves.
            count = min(BLOCK, stop - at)
            _find_changes(
                &tp[0], &fp[0], at + count, min(BLOCK, stop - at - count), first, last,
                by_tp_alone, later,
            )
            for i in range(count):
                tp[end], fp[end], scores[end - 1] = tp[at + i], fp[at + i], scores[at + i - 1]
                end += now[i] > 0
            at, now, later = at + count, later, now
    return start, end


cdef void _find_changes(
    const double* tp, const double* fp, Py_ssize_t start, Py_ssize_t count, Py_ssize_t first,
    Py_ssize_t last, bint by_tp_alone, double* out,
) noexcept nogil:
    """Above 0 for each of these points that stays."""
    cdef Py_ssize_t head = min(max(first + 1 - start, 0), count), i
    cdef Py_ssize_t inner = max(min(count, last - start), head)
    for i in range(head):
        out[i] = 1
    _changes(tp + start + head, fp + start + head, inner - head, by_tp_alone, out + head)
    for i in range(inner, count):
        out[i] = 1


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
