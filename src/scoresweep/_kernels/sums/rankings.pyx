"""One value a row from the ranking of that row's labels by key."""

from libc.stdint cimport INT64_MIN, int64_t, uint8_t

from scoresweep._kernels.curves.integrals cimport AREA_COUNT, areas_of_points
from scoresweep._kernels.ordering.sorting cimport Sorter


def row_areas(const uint8_t[:, ::1] truth, const int64_t[:, ::1] keys, int area, double[::1] out):
    """Write one area for each row, or NaN where it is undefined.

    truth: in, uint8 (rows, labels) of 0 and 1
    keys: in, int64 (rows, labels)
    area: in, which one, such as ROC_AUC
    out: out, float64 (rows,)
    """
    cdef double areas[<int>AREA_COUNT]
    cdef Sorter sorter = _sorter(truth.shape[0], truth.shape[1], keys, out, False)
    cdef Py_ssize_t row, points
    if not 0 <= area < AREA_COUNT:
        raise ValueError("there is no such area")
    with nogil:
        for row in range(keys.shape[0]):
            points = _curve_of_row(sorter, &keys[row, 0], &truth[row, 0])
            areas_of_points(sorter.tp, sorter.fp, points, False, 1 << area, areas)
            out[row] = areas[area]


def misordered_shares(const uint8_t[:, ::1] truth, const int64_t[:, ::1] keys, double[::1] out):
    """Write the share of (true, false) label pairs in which the true one is not strictly ahead.

    truth, keys: in, as for `row_areas`
    out: out, float64 (rows,)
    """
    cdef Sorter sorter = _sorter(truth.shape[0], truth.shape[1], keys, out, False)
    cdef Py_ssize_t row, points, i
    cdef double wrong
    with nogil:
        for row in range(keys.shape[0]):
            points = _curve_of_row(sorter, &keys[row, 0], &truth[row, 0])
            wrong = 0
            for i in range(points):
                wrong += (sorter.tp[i + 1] - sorter.tp[i]) * sorter.fp[i + 1]
            out[row] = wrong / (sorter.tp[points] * sorter.fp[points]) if wrong else 0


def coverages(const uint8_t[:, ::1] truth, const int64_t[:, ::1] keys, double[::1] out):
    """Write how many labels rank at or above the last true one.

    truth, keys: in, as for `row_areas`
    out: out, float64 (rows,)
    """
    cdef Py_ssize_t row, label, covered
    cdef int64_t last, is_true, any_true
    _check(truth.shape[0], truth.shape[1], keys, out)
    with nogil:
        for row in range(keys.shape[0]):
            last, any_true, covered = INT64_MIN, 0, 0
            for label in range(keys.shape[1]):
                is_true = -<int64_t>(truth[row, label] != 0)
                last = max(last, (keys[row, label] & is_true) | (INT64_MIN & ~is_true))
                any_true |= is_true
            for label in range(keys.shape[1]):
                covered += keys[row, label] <= last
            out[row] = covered & any_true


def discounted_gains(
    const double[:, ::1] gains, const int64_t[:, ::1] keys, const double[::1] discounts,
    bint share_ties, double[::1] out,
):
    """Write each row's sum of gain times the discount of its rank.

    gains: in, float64 (rows, labels)
    keys: in, int64 (rows, labels)
    discounts: in, float64 (labels,), by rank
    share_ties: in, whether tied labels share their gains, instead of keeping their order
    out: out, float64 (rows,)
    """
    cdef Sorter sorter = _sorter(gains.shape[0], gains.shape[1], keys, out, True)
    cdef Py_ssize_t row, rank, first, width = keys.shape[1]
    cdef double total, gain, discount
    if discounts.shape[0] != width:
        raise ValueError("discounts does not fit the labels")
    with nogil:
        for row in range(keys.shape[0]):
            sorter.clear()
            sorter.add(&keys[row, 0], NULL, &gains[row, 0], width)
            sorter.sort()
            total, rank = 0, 0
            while rank < width:
                first, gain, discount = rank, sorter.weights[rank], discounts[rank]
                rank += 1
                while (
                    share_ties and rank < width and rank != sorter.lower
                    and sorter.packed[rank] == sorter.packed[first]
                ):
                    gain += sorter.weights[rank]
                    discount += discounts[rank]
                    rank += 1
                total += gain * discount if rank == first + 1 else gain / (rank - first) * discount
            out[row] = total


cdef inline Py_ssize_t _curve_of_row(
    Sorter sorter, const int64_t* keys, const uint8_t* truth
) noexcept nogil:
    sorter.clear()
    sorter.add(keys, truth, NULL, sorter.capacity)
    return sorter.make_curve(0, 0)


cdef int _check(
    Py_ssize_t rows, Py_ssize_t width, const int64_t[:, ::1] keys, double[::1] out
) except -1:
    if not rows == keys.shape[0] == out.shape[0] or not 0 < width == keys.shape[1]:
        raise ValueError("truth, keys and out do not fit")
    return 0


cdef Sorter _sorter(
    Py_ssize_t rows, Py_ssize_t width, const int64_t[:, ::1] keys, double[::1] out, bint weighted
):
    _check(rows, width, keys, out)
    return Sorter(width, weighted)
