"""Each row's placement: the weight of the other class that is wrongly ordered against it."""

from libc.stdint cimport int64_t, uint64_t, uintptr_t

from scoresweep._kernels.portable cimport prefetch_far
from scoresweep._kernels.ranked cimport begins_point, is_positive, number_of

cdef enum:
    LOOK_AHEAD = 64


def write_placements(
    const int64_t[::1] order, const double[::1] weights, Py_ssize_t start, Py_ssize_t stop,
    double[::1] left, double[::1] out,
):
    """Place the ties of `order` that begin from `start` to `stop`. Return where the next begins.

    `left` holds the negative weight passed so far and the positive weight still to come. Half of a
    tie counts as wrongly ordered.
    """
    cdef Py_ssize_t size = order.shape[0], end, i
    cdef uint64_t last = size - 1
    cdef bint weighted = weights is not None
    cdef double placements[2]
    cdef double weight, tied_positives, tied
    if out.shape[0] != size or (weighted and weights.shape[0] != size) or left.shape[0] != 2:
        raise ValueError("order, weights and out do not fit")
    if not 0 <= start <= stop <= size:
        raise ValueError("the range does not fit the order")
    cdef double passed = left[0], to_come = left[1]
    with nogil:
        while start < stop:
            end, tied_positives, tied = start, 0, 0
            while end == start or (end < size and not begins_point(order[end])):
                i = _row(order[min(end + LOOK_AHEAD, size - 1)], last)
                prefetch_far(<uintptr_t>&out[i])
                weight = 1
                if weighted:
                    prefetch_far(<uintptr_t>&weights[i])
                    weight = weights[_row(order[end], last)]
                tied_positives += weight * <double>is_positive(order[end])
                tied += weight
                end += 1
            placements[0] = to_come - tied_positives / 2
            placements[1] = passed + (tied - tied_positives) / 2
            for i in range(start, end):
                out[_row(order[i], last)] = placements[is_positive(order[i])]
            passed += tied - tied_positives
            to_come -= tied_positives
            start = end
    left[0], left[1] = passed, to_come
    return start


cdef inline uint64_t _row(int64_t entry, uint64_t last) noexcept nogil:
    return min(number_of(entry), last)
