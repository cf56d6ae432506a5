"""Summaries of bootstrap resamples, each resample being a number of times for every unit.

A row of `draws` is one resample.
"""

import numpy as np

from libc.math cimport exp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy

from scoresweep._kernels.integrals cimport AREA_COUNT, areas_of_points
from scoresweep._kernels.ranked cimport begins_point, is_positive, number_of, ranked_row
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_count_passed, (const uint16_t *a, Py_ssize_t b, const uint16_t *c, uint8_t *d),
        (a, b, c, d))
    """
    int _count_passed_on "ss_count_passed_on"(
        bint, const uint16_t*, Py_ssize_t, const uint16_t*, uint8_t*
    )

ctypedef fused draw_t:
    uint8_t
    double

cdef enum:
    MOST_TIMES = 8  # more is rarer than 16 bits can tell


def poisson_draws(const uint16_t[::1] bits):
    """A Poisson(1) number for each 16 random bits, which is far quicker than NumPy's."""
    cdef uint16_t limits[MOST_TIMES]
    cdef double mass = exp(-1), reached = 0
    cdef Py_ssize_t size = bits.shape[0]
    cdef int times
    for times in range(MOST_TIMES):
        reached += mass
        mass /= times + 1
        limits[times] = <uint16_t>(reached * 65536 - 0.5)
    out = np.empty(size, np.uint8)
    cdef uint8_t[::1] draws = out
    if size:
        with nogil:
            _count_passed_on(avx2_in_use(), &bits[0], size, limits, &draws[0])
    return out


cdef inline int _count_passed "ss_count_passed"(
    const uint16_t* bits, Py_ssize_t size, const uint16_t* given, uint8_t* out
) noexcept nogil:
    cdef uint16_t limits[MOST_TIMES]
    cdef uint16_t passed
    cdef Py_ssize_t i, limit
    memcpy(limits, given, sizeof(limits))
    for i in range(size):
        passed = 0
        for limit in range(MOST_TIMES):
            passed += bits[i] > limits[limit]
        out[i] = <uint8_t>passed
    return 0


def split_ranked(const int64_t[::1] ranked):
    """The numbers of ranked rows, marks of those that begin a point, and marks of the positives."""
    cdef Py_ssize_t size = ranked.shape[0], i
    parts = np.empty(size, np.int64), np.empty(size, np.uint8), np.empty(size, np.uint8)
    cdef int64_t[::1] numbers = parts[0]
    cdef uint8_t[::1] begins = parts[1], positive = parts[2]
    with nogil:
        for i in range(size):
            numbers[i] = number_of(ranked[i])
            begins[i], positive[i] = begins_point(ranked[i]), is_positive(ranked[i])
    return parts[0], parts[1].view(bool), parts[2].view(bool)


def join_ranked(const int64_t[::1] numbers, const uint8_t[::1] begins, const uint8_t[::1] positive):
    """The reverse of `split_ranked`."""
    cdef Py_ssize_t size = numbers.shape[0], i
    if not size == begins.shape[0] == positive.shape[0]:
        raise ValueError("the parts differ in size")
    out = np.empty(size, np.int64)
    cdef int64_t[::1] ranked = out
    with nogil:
        for i in range(size):
            ranked[i] = ranked_row(numbers[i], begins[i] != 0, positive[i] != 0)
    return out


def resampled_sums(
    const draw_t[:, ::1] draws, const int64_t[::1] units, const int64_t[::1] places,
    const double[::1] amounts, double[:, ::1] out,
):
    """Add each entry's amount, as many times as its unit was drawn, to its place of `out`."""
    cdef Py_ssize_t resample, i
    cdef uint64_t last_unit = draws.shape[1] - 1, last_place = out.shape[1] - 1, unit, place
    if not units.shape[0] == places.shape[0] == amounts.shape[0] or out.shape[0] != draws.shape[0]:
        raise ValueError("the entries, draws and out do not fit")
    if draws.shape[1] == 0 or out.shape[1] == 0:
        raise ValueError("there is no room for the entries")
    with nogil:
        for resample in range(draws.shape[0]):
            for i in range(units.shape[0]):
                unit = min(<uint64_t>units[i], last_unit)
                place = min(<uint64_t>places[i], last_place)
                out[resample, place] += amounts[i] * draws[resample, unit]


def sweep_resamples(
    const draw_t[:, ::1] draws, const int64_t[::1] entries, const double[::1] weights,
    int wanted, double[:, ::1] out,
):
    """For each resample, write a column of `out`: the areas, then the weight of the positives and
    of the negatives. Return TP and FP at the last resample's points, from point 0 on.

    `entries` holds ranked rows (see ranked.pxd) by falling score, each numbered by its unit.
    """
    cdef Py_ssize_t size = entries.shape[0], resample, points = 0, first = 0
    cdef double areas[<int>AREA_COUNT]
    cdef int area
    if weights is not None and weights.shape[0] != size:
        raise ValueError("the weights do not fit the entries")
    if out.shape[0] != AREA_COUNT + 2 or out.shape[1] != draws.shape[0]:
        raise ValueError("out does not fit the draws")
    if size == 0 or draws.shape[0] == 0 or draws.shape[1] == 0:
        raise ValueError("there is no room for a resample")
    cdef const double* amounts = NULL
    if weights is not None:
        amounts = &weights[0]
    cdef double[::1] tp = np.empty(size + 1), fp = np.empty(size + 1)
    with nogil:
        for resample in range(draws.shape[0]):
            points = _sweep(
                &draws[resample, 0], draws.shape[1], &entries[0], amounts, size, &tp[0], &fp[0]
            )
            first = 0  # leading points that no row was drawn for have no precision
            while first < points and tp[first + 1] + fp[first + 1] == 0:
                first += 1
            areas_of_points(&tp[first], &fp[first], points - first, True, wanted, areas)
            for area in range(AREA_COUNT):
                out[area, resample] = areas[area]
            out[<int>AREA_COUNT, resample] = tp[points]
            out[<int>AREA_COUNT + 1, resample] = fp[points]
    return np.asarray(tp)[first:points + 1], np.asarray(fp)[first:points + 1]


cdef inline Py_ssize_t _sweep(
    const draw_t* draws, uint64_t units, const int64_t* entries, const double* weights,
    Py_ssize_t size, double* tp, double* fp,
) noexcept nogil:
    """Every entry writes the current point, so there is no branch."""
    cdef double positives = 0, negatives = 0, amount, share
    cdef Py_ssize_t points = 0, i
    cdef uint64_t entry
    tp[0] = fp[0] = 0
    if draw_t is uint8_t and not weights and size < 1 << 27:
        return _sweep_whole(<const uint8_t*>draws, units, entries, size, tp, fp)
    for i in range(size):
        entry = entries[i]
        amount = draws[min(number_of(entry), units - 1)] * (weights[i] if weights else 1.0)
        share = amount * is_positive(entry)
        positives += share
        negatives += amount - share
        points += begins_point(entry)
        tp[points], fp[points] = positives, negatives
    return points


cdef inline Py_ssize_t _sweep_whole(
    const uint8_t* draws, uint64_t units, const int64_t* entries, Py_ssize_t size,
    double* tp, double* fp,
) noexcept nogil:
    """The same in half the time, with both counts in the halves of one integer."""
    cdef uint64_t counts = 0, entry
    cdef Py_ssize_t points = 0, i
    for i in range(size):
        entry = entries[i]
        counts += <uint64_t>draws[min(number_of(entry), units - 1)] << (32 * is_positive(entry))
        points += begins_point(entry)
        memcpy(tp + points, &counts, 8)
    for i in range(points + 1):
        memcpy(&counts, tp + i, 8)
        tp[i], fp[i] = <int32_t>(counts >> 32), <int32_t>counts
    return points
