"""Summaries of bootstrap resamples, each resample being a number of times for every unit.

A row of `draws` is one resample.
"""

import numpy as np

from libc.math cimport exp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

from scoresweep._kernels.integrals cimport (
    AREA_COUNT, Point, Sums, Totals, add_points, finish_sums, make_totals,
)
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
    STRETCH = 1024  # entries whose points are held at a time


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
    of the negatives. No curve is held, only a block of its points at a time.

    `entries` holds ranked rows (see ranked.pxd) by falling score, each numbered by its unit.
    """
    cdef Py_ssize_t size = entries.shape[0], resample
    cdef const double* amounts = _amounts(draws.shape[1], entries, weights)
    cdef double areas[<int>AREA_COUNT]
    cdef Point total
    cdef int area
    if out.shape[0] != AREA_COUNT + 2 or out.shape[1] != draws.shape[0]:
        raise ValueError("out does not fit the draws")
    cdef draw_t[::1] times = np.empty(size, np.uint8 if draw_t is uint8_t else np.float64)
    with nogil:
        for resample in range(draws.shape[0]):
            total = _gather(
                &draws[resample, 0], draws.shape[1], &entries[0], amounts, size, &times[0]
            )
            _areas(&times[0], &entries[0], amounts, size, total, wanted, areas)
            for area in range(AREA_COUNT):
                out[area, resample] = areas[area]
            out[<int>AREA_COUNT, resample] = total.tp
            out[<int>AREA_COUNT + 1, resample] = total.fp


def resampled_points(
    const draw_t[:, ::1] draws, const int64_t[::1] entries, const double[::1] weights
):
    """The sweeps of the resamples, end to end and each from its point 1 on, without the points
    that no row was drawn for: TP, FP, the number of an entry at each point, and how many points
    each sweep has. One point of zeros comes before them all.
    """
    cdef Py_ssize_t size = entries.shape[0], resample, i, at = 0, first
    cdef const double* amounts = _amounts(draws.shape[1], entries, weights)
    cdef uint64_t last_unit = draws.shape[1] - 1, entry
    cdef double amount, share, positives, negatives
    cdef int is_open  # whether a row has been drawn for the point at `at`
    cdef double[:, ::1] points = np.empty((2, size * draws.shape[0] + 2))
    cdef int64_t[::1] places = np.empty(points.shape[1], np.int64)
    cdef int64_t[::1] sizes = np.empty(draws.shape[0], np.int64)
    points[0, 0] = points[1, 0] = places[0] = 0
    at = 1
    with nogil:
        for resample in range(draws.shape[0]):
            positives, negatives, is_open, first = 0, 0, 0, at
            for i in range(size):
                entry = entries[i]
                at += is_open & begins_point(entry)
                is_open &= ~begins_point(entry)
                amount = draws[resample, min(number_of(entry), last_unit)]
                amount *= amounts[i] if amounts else 1.0
                share = amount * is_positive(entry)
                positives += share
                negatives += amount - share
                is_open |= amount > 0
                points[0, at], points[1, at], places[at] = positives, negatives, i
            at += is_open
            sizes[resample] = at - first
    return *np.asarray(points)[:, :at], np.asarray(places)[:at], np.asarray(sizes)


cdef const double* _amounts(
    Py_ssize_t units, const int64_t[::1] entries, const double[::1] weights
) except? NULL:
    if entries.shape[0] == 0 or units == 0:
        raise ValueError("there is no room for a resample")
    if weights is None:
        return NULL
    if weights.shape[0] != entries.shape[0]:
        raise ValueError("the weights do not fit the entries")
    return &weights[0]


cdef inline Point _gather(
    const draw_t* draws, uint64_t units, const int64_t* entries, const double* weights,
    Py_ssize_t size, draw_t* times,
) noexcept nogil:
    """Write how often each entry was drawn, and return the weight of each class."""
    cdef double amount, share, positives = 0, negatives = 0
    cdef uint64_t whole, rows = 0, positive_rows = 0
    cdef Py_ssize_t i
    if draw_t is uint8_t and not weights:
        for i in range(size):
            whole = <uint64_t>draws[min(number_of(entries[i]), units - 1)]
            positive_rows += whole * is_positive(entries[i])
            rows += whole
            times[i] = <draw_t>whole
        return Point(rows - positive_rows, positive_rows)
    for i in range(size):
        times[i] = draws[min(number_of(entries[i]), units - 1)]
        amount = times[i] * (weights[i] if weights else 1.0)
        share = amount * is_positive(entries[i])
        positives += share
        negatives += amount - share
    return Point(negatives, positives)


cdef inline void _areas(
    const draw_t* times, const int64_t* entries, const double* weights, Py_ssize_t size,
    Point total, int wanted, double* out,
) noexcept nogil:
    cdef double tp[STRETCH + 2]
    cdef double fp[STRETCH + 2]
    cdef Totals totals = make_totals(total.tp, total.fp, True, wanted)
    cdef Py_ssize_t start = 0, count, points, first
    cdef Sums sums
    memset(&sums, 0, sizeof(Sums))
    # Point 0 is the last that has been summed. More entries may yet join point 1.
    tp[0] = fp[0] = tp[1] = fp[1] = 0
    while start < size:
        count = min(size - start, STRETCH)
        if draw_t is uint8_t and not weights:
            points = _count(<const uint8_t*>times + start, entries + start, count, tp, fp)
        else:
            points = _weigh(
                times + start, entries + start, weights + start if weights else NULL, count, tp, fp
            )
        start += count
        points -= start < size
        first = 0  # leading points that no row was drawn for have no precision
        while first < points and tp[first + 1] + fp[first + 1] == 0:
            first += 1
        add_points(&sums, &totals, tp + first, fp + first, points - first)
        if start < size:
            tp[0], fp[0], tp[1], fp[1] = tp[points], fp[points], tp[points + 1], fp[points + 1]
    finish_sums(&sums, &totals, out)


cdef inline Py_ssize_t _weigh(
    const draw_t* times, const int64_t* entries, const double* weights, Py_ssize_t size,
    double* tp, double* fp,
) noexcept nogil:
    """Go on from point 1, and return the last. Every entry writes its point, so none branches."""
    cdef double positives = tp[1], negatives = fp[1], amount, share
    cdef Py_ssize_t point = 1, i
    for i in range(size):
        amount = times[i] * (weights[i] if weights else 1.0)
        share = amount * is_positive(entries[i])
        positives += share
        negatives += amount - share
        point += begins_point(entries[i])
        tp[point], fp[point] = positives, negatives
    return point


cdef inline Py_ssize_t _count(
    const uint8_t* times, const int64_t* entries, Py_ssize_t size, double* tp, double* fp
) noexcept nogil:
    """The same in half the time, with both counts in the halves of one integer."""
    cdef uint64_t packed[STRETCH + 1]
    cdef uint64_t counts = 0
    cdef double positives = tp[1], negatives = fp[1]
    cdef Py_ssize_t point = 0, i
    packed[0] = 0
    for i in range(size):
        counts += <uint64_t>times[i] << (32 * is_positive(entries[i]))
        point += begins_point(entries[i])
        packed[point] = counts
    for i in range(point + 1):
        tp[i + 1] = positives + <int32_t>(packed[i] >> 32)
        fp[i + 1] = negatives + <int32_t>packed[i]
    return point + 1
