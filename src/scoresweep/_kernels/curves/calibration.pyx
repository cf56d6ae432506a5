"""Bins of equal width, and the convex hull of a curve, whose slopes are the isotonic fit."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint64_t

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.portable cimport bits_of
from scoresweep._kernels.sums.elementary cimport whole_grid

cdef enum:
    MOST_BINS = 1 << 30


def bin_errors(Column truth not None, Column probabilities not None, lower_edges):
    """Return each row's bin, int32 (n,), and its truth less its probability, float64 (n,).

    truth: in, Column (n,) of 0 and 1
    probabilities: in, Column (n,); what lies outside [0, 1] gets some bin too
    lower_edges: in, float64 (bins,); edge b is b / bins, rounded as the probabilities were
    """
    cdef double buffers[2][BLOCK]
    cdef const double* actual
    cdef const double* values
    cdef Py_ssize_t size = probabilities.size, start = 0, count
    cdef const double[::1] edges = np.append(lower_edges, [np.nan, np.nan])
    cdef Py_ssize_t bins = edges.shape[0] - 2
    if truth.size != size or not 1 <= bins <= MOST_BINS:
        raise ValueError("the truth or the bins do not fit the probabilities")
    out = np.empty(size, np.int32), np.empty(size)
    cdef int32_t[::1] places = out[0]
    cdef double[::1] errors = out[1]
    with nogil:
        while start < size:
            count = min(BLOCK, size - start)
            actual = truth.reals(start, count, buffers[0])
            values = probabilities.reals(start, count, buffers[1])
            _bin_block(actual, values, count, &edges[0], bins, &places[start], &errors[start])
            start += count
    return out


cdef inline void _bin_block(
    const double* actual, const double* values, Py_ssize_t count, const double* edges,
    uint64_t bins, int32_t* places, double* errors,
) noexcept nogil:
    """Find the nearest edge, and then the side of it. No value passes the NaNs after the edges."""
    cdef double value, grid = whole_grid(), scale = bins
    cdef uint64_t edge
    cdef Py_ssize_t i
    for i in range(count):
        value = values[i]
        errors[i] = actual[i] - value
        edge = min(<uint64_t>bits_of(value * scale + grid) - <uint64_t>bits_of(grid), bins)
        while value >= edges[edge + 1]:  # in a narrow dtype, several edges round to one
            edge += 1
        places[i] = <int32_t>min(edge - (value < edges[edge]), bins - 1)


def hull_points(const double[::1] tp, const double[::1] fp, sizes, const double[::1] scales):
    """Find the corners of each curve's upper hull, which always include its ends.

    Return their numbers, int64 (corners,), and how many each curve has, int64 (curves,).

    tp, fp: in, float64 (points,), the curves end to end
    sizes: in, integers (curves,), the points of each
    scales: in, float64 (curves,), factors that keep the product of two counts in range
    """
    cdef const int64_t[::1] counts = np.array(sizes, np.int64)
    cdef Py_ssize_t curves = counts.shape[0], start = 0, written = 0, curve
    cdef bint in_range = not curves or 1 <= np.min(counts) <= np.max(counts) <= len(tp)
    if curves != scales.shape[0] or not in_range:
        raise ValueError("the sizes do not fit the scales or the points")
    if not tp.shape[0] == fp.shape[0] == np.sum(counts):
        raise ValueError("the sizes do not fit the points")
    out = np.empty(tp.shape[0], np.int64), np.empty(curves, np.int64)
    cdef int64_t[::1] corners = out[0], found = out[1]
    with nogil:
        for curve in range(curves):
            found[curve] = _hull(
                &tp[0], &fp[0], start, start + counts[curve] - 1, scales[curve], &corners[written]
            )
            start, written = start + counts[curve], written + found[curve]
    return out[0][:written].copy(), out[1]


cdef Py_ssize_t _hull(
    const double* tp, const double* fp, Py_ssize_t first, Py_ssize_t last, double scale,
    int64_t* stack,
) noexcept nogil:
    """Andrew's monotone chain, over the points where the curve can turn to the right."""
    cdef int64_t turns[BLOCK + 1]
    cdef Py_ssize_t top = 0, at = first + 1, end, count, i
    stack[0] = first
    while at <= last:
        end, count = min(at + BLOCK, last), 0
        for i in range(at, end):
            turns[count] = i
            count += (tp[i] > tp[i - 1]) & (fp[i + 1] > fp[i]) | _is_still(tp, fp, i)
        if end == last:
            turns[count] = last
            count, end = count + 1, last + 1
        for i in range(count):
            while top and not _turns_right(tp, fp, stack[top - 1], stack[top], turns[i], scale):
                top -= 1
            top += 1
            stack[top] = turns[i]
        at = end
    return top + 1


cdef inline bint _is_still(const double* tp, const double* fp, Py_ssize_t i) noexcept nogil:
    """A weight too small for the sums makes a step of nothing, which could hide a turn."""
    return (tp[i] == tp[i - 1]) & (fp[i] == fp[i - 1])


cdef inline bint _turns_right(
    const double* tp, const double* fp, Py_ssize_t a, Py_ssize_t b, Py_ssize_t c, double scale
) noexcept nogil:
    return (
        (tp[b] - tp[a]) * scale * ((fp[c] - fp[b]) * scale)
        > (fp[b] - fp[a]) * scale * ((tp[c] - tp[b]) * scale)
    )
