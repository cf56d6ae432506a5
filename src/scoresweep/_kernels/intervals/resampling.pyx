"""Summaries of bootstrap resamples, each resample being a number of times for every unit.

A row of `draws` is one resample.
"""

import numpy as np

from libc.math cimport exp
from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from scoresweep._kernels.curves.integrals cimport (
    AREA_COUNT, KS, ROC_AUC, Point, Sums, Totals, add_pairs, add_points, finish_sums, make_totals,
)
from scoresweep._kernels.intervals.ranked cimport begins_point, is_positive, number_of, ranked_row
from scoresweep._kernels.portable cimport Wide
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
    MOST_PACKED = 1 << 24  # entries whose counts fit in 32 bits
    GUIDE_BITS = 8
    MOST_MEAN = 1 << 12  # beyond it, a table is slower than NumPy

LARGEST_TABLED_MEAN = MOST_MEAN

cdef uint64_t ONE_OF_CLASS[2]
ONE_OF_CLASS[:] = [1, <uint64_t>1 << 32]

cdef struct Ranked:
    const int64_t* ranked
    const double* weights  # or NULL
    Py_ssize_t size
    uint64_t last_unit


def poisson_draws(const uint16_t[::1] bits, uint8_t[::1] draws):
    """Write a Poisson(1) number for each 16 random bits, which is far quicker than NumPy's.

    bits: in, uint16 (n or more,)
    draws: out, uint8 (n,)
    """
    cdef uint16_t limits[MOST_TIMES]
    cdef double mass = exp(-1), reached = 0
    cdef Py_ssize_t size = draws.shape[0]
    cdef int times
    for times in range(MOST_TIMES):
        reached += mass
        mass /= times + 1
        limits[times] = <uint16_t>(reached * 65536 - 0.5)
    if bits.shape[0] < size:
        raise ValueError("there are too few bits")
    if size:
        with nogil:
            _count_passed_on(avx2_in_use(), &bits[0], size, limits, &draws[0])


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


cdef class PoissonTables:
    """Poisson numbers of many means, by inversion, which takes a tenth of NumPy's time.

    Each distinct mean has its cumulative chances in 32 bits, and a guide from the top bits of a
    draw to where the search among them begins. A table's last item is the largest uint32, so no
    search leaves it.

    means: in, float64 (units,), each from 0 to LARGEST_TABLED_MEAN
    """

    cdef const int64_t[::1] tables  # of the units
    cdef int64_t[::1] origins  # for each table, the place in `limits` that stands for 0
    cdef uint32_t[::1] limits
    cdef uint32_t[:, ::1] guides

    def __cinit__(self, means):
        distinct, tables = np.unique(np.array(means, np.float64).ravel(), return_inverse=True)
        if not ((distinct >= 0) & (distinct <= MOST_MEAN)).all():
            raise ValueError("a mean does not fit a table")
        # Less than one draw in 2 ** 32 lies further out.
        firsts = np.maximum(distinct - 7 * np.sqrt(distinct), 0).astype(np.int64)
        sizes = (distinct + 7 * np.sqrt(distinct)).astype(np.int64) + 8 - firsts
        starts = sizes.cumsum() - sizes
        self.tables, self.origins = tables.astype(np.int64), starts - firsts
        self.limits = np.empty(sizes.sum(), np.uint32)
        self.guides = np.empty((len(distinct), 1 << GUIDE_BITS), np.uint32)
        cdef Py_ssize_t table
        for table in range(len(distinct)):
            self.fill(table, distinct[table], starts[table], sizes[table])

    cdef void fill(self, Py_ssize_t table, double mean, Py_ssize_t start, Py_ssize_t size) noexcept:
        cdef double mass = 1, total = 0, reached = 0
        cdef Py_ssize_t at, guide
        for at in range(start, start + size):
            total += mass
            mass *= mean / (at - self.origins[table] + 1)
        mass = 1 / total
        for at in range(start, start + size):
            reached += mass
            mass *= mean / (at - self.origins[table] + 1)
            self.limits[at] = <uint32_t>(min(reached, 1.0) * UINT32_MAX)
        self.limits[start + size - 1], at = UINT32_MAX, start
        for guide in range(1 << GUIDE_BITS):
            while self.limits[at] < guide << (32 - GUIDE_BITS):
                at += 1
            self.guides[table, guide] = at

    def draw(self, const uint32_t[:, ::1] bits):
        """Return a number for each 32 random bits, float64 (resamples, units).

        bits: in, uint32 (resamples, units)
        """
        if bits.shape[1] != self.tables.shape[0]:
            raise ValueError("the bits do not fit the means")
        out = np.empty((bits.shape[0], bits.shape[1]))
        cdef double[:, ::1] draws = out
        cdef Py_ssize_t resample, unit, table, at
        cdef uint32_t chance
        with nogil:
            for resample in range(bits.shape[0]):
                for unit in range(bits.shape[1]):
                    chance, table = bits[resample, unit], self.tables[unit]
                    at = self.guides[table, chance >> (32 - GUIDE_BITS)]
                    at += chance > self.limits[at]  # the usual step, without a branch
                    while chance > self.limits[at]:
                        at += 1
                    draws[resample, unit] = at - self.origins[table]
        return out


def split_ranked(const int64_t[::1] ranked):
    """Return the rows' numbers, int64 (n,), and two bool (n,): begins a point, and is positive.

    ranked: in, int64 (n,), ranked rows (see ranked.pxd)
    """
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
    """Return ranked rows, int64 (n,): the reverse of `split_ranked`.

    numbers: in, int64 (n,)
    begins, positive: in, uint8 (n,)
    """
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
    """Add each entry's amount, as many times as its unit was drawn, to its place of `out`.

    draws: in, uint8 or float64 (resamples, units)
    units, places: in, int64 (n,)
    amounts: in, float64 (n,)
    out: in and out, float64 (resamples, places)
    """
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
    """Write the areas of each resample. No curve is held, only a block of its points at a time.

    draws: in, uint8 or float64 (resamples, units)
    entries: in, int64 (n,), ranked rows (see ranked.pxd) by falling score, numbered by their units
    weights: in, float64 (n,) in the same order, or None
    wanted: in, a mask of areas
    out: out, float64 (AREA_COUNT + 2, resamples): the areas, the positives and the negatives
    """
    cdef Ranked rows = _read(draws.shape[1], entries, weights)
    cdef Py_ssize_t resample
    cdef double areas[<int>AREA_COUNT]
    cdef Point total
    cdef int area
    if out.shape[0] != AREA_COUNT + 2 or out.shape[1] != draws.shape[0]:
        raise ValueError("out does not fit the draws")
    with nogil:
        for resample in range(draws.shape[0]):
            total = _areas(&draws[resample, 0], rows, wanted, areas)
            for area in range(AREA_COUNT):
                out[area, resample] = areas[area]
            out[<int>AREA_COUNT, resample] = total.tp
            out[<int>AREA_COUNT + 1, resample] = total.fp


def resampled_points(
    const draw_t[:, ::1] draws, const int64_t[::1] entries, const double[::1] weights,
    bint only_corners,
):
    """Return the resamples' curves, without the points that no row was drawn for.

    They lie end to end, each from its point 1 on, after one point of zeros: TP and FP, float64
    (points,), an entry at each point, int64 (points,), and their sizes, int64 (resamples,).

    draws, entries, weights: in, as for `sweep_resamples`
    only_corners: in, whether to leave out the inner points that add no positive
    """
    cdef Ranked rows = _read(draws.shape[1], entries, weights)
    cdef Py_ssize_t resample, i, at = 1, first
    cdef const draw_t* drawn
    cdef Point sum
    cdef int begins, is_drawn
    cdef int is_open  # whether the point at `at` is to be kept
    cdef double[::1] tp = np.empty(rows.size * draws.shape[0] + 2), fp = np.empty(len(tp))
    cdef int64_t[::1] places = np.empty(len(tp), np.int64)
    cdef int64_t[::1] sizes = np.empty(draws.shape[0], np.int64)
    tp[0] = fp[0] = places[0] = 0
    with nogil:
        for resample in range(draws.shape[0]):
            drawn, sum, is_open, first = &draws[resample, 0], Point(0, 0), 0, at
            for i in range(rows.size):
                begins, is_drawn = begins_point(rows.ranked[i]), _times(drawn, rows, i) > 0
                at += is_open & begins
                is_open = is_open & ~begins | is_drawn & (
                    is_positive(rows.ranked[i]) | (at == first) | (not only_corners)
                )
                _add(drawn, rows, i, &sum)
                tp[at], fp[at], places[at] = sum.tp, sum.fp, i
            at += is_open | ((at > first) & (sum.fp > fp[at - 1]))
            sizes[resample] = at - first
    return np.asarray(tp)[:at], np.asarray(fp)[:at], np.asarray(places)[:at], np.asarray(sizes)


cdef Ranked _read(Py_ssize_t units, const int64_t[::1] ranked, const double[::1] weights) except *:
    if ranked.shape[0] == 0 or units == 0:
        raise ValueError("there is no room for a resample")
    if weights is None:
        return Ranked(&ranked[0], NULL, ranked.shape[0], units - 1)
    if weights.shape[0] != ranked.shape[0]:
        raise ValueError("the weights do not fit the entries")
    return Ranked(&ranked[0], &weights[0], ranked.shape[0], units - 1)


cdef inline Point _areas(const draw_t* draws, Ranked rows, int wanted, double* out) noexcept nogil:
    """Write one resample's areas, and return the weight of each class."""
    cdef double tp[STRETCH + 2]
    cdef double fp[STRETCH + 2]
    cdef bint is_whole = draw_t is uint8_t and not rows.weights
    if is_whole and wanted == 1 << ROC_AUC and rows.size <= MOST_PACKED:
        return _only_pairs(<const uint8_t*>draws, rows, out)
    # Only KS needs the totals beforehand. The others need a bound, to scale their sums by.
    cdef Point total = Point(255.0 * rows.size, 255.0 * rows.size)
    if wanted & 1 << KS or not is_whole:
        total = _totals(draws, rows)
    cdef Totals totals = make_totals(total.tp, total.fp, True, wanted)
    cdef Py_ssize_t start = 0, stop, points = 0, first
    cdef Sums sums
    memset(&sums, 0, sizeof(Sums))
    # Point 0 is the last that has been summed. More entries may yet join point 1.
    tp[0] = fp[0] = tp[1] = fp[1] = 0
    while start < rows.size:
        stop = min(start + STRETCH, rows.size)
        if is_whole:
            points = _count(<const uint8_t*>draws, rows, start, stop, tp, fp)
        else:
            points = _weigh(draws, rows, start, stop, tp, fp)
        start = stop
        points -= start < rows.size
        first = 0  # leading points that no row was drawn for have no precision
        while first < points and tp[first + 1] + fp[first + 1] == 0:
            first += 1
        add_points(&sums, &totals, tp + first, fp + first, points - first)
        if start < rows.size:
            tp[0], fp[0], tp[1], fp[1] = tp[points], fp[points], tp[points + 1], fp[points + 1]
    totals.positives, totals.negatives = tp[points], fp[points]
    finish_sums(&sums, &totals, out)
    return Point(fp[points], tp[points])


cdef inline draw_t _times(const draw_t* draws, Ranked rows, Py_ssize_t i) noexcept nogil:
    return draws[min(number_of(rows.ranked[i]), rows.last_unit)]


cdef inline void _add(const draw_t* draws, Ranked rows, Py_ssize_t i, Point* sum) noexcept nogil:
    cdef double amount = _times(draws, rows, i) * (rows.weights[i] if rows.weights else 1.0)
    cdef double share = amount * is_positive(rows.ranked[i])
    sum.tp += share
    sum.fp += amount - share


cdef inline Point _totals(const draw_t* draws, Ranked rows) noexcept nogil:
    cdef Point total = Point(0, 0)
    cdef uint64_t times, drawn = 0, positives = 0
    cdef Py_ssize_t i
    if draw_t is uint8_t and not rows.weights:
        for i in range(rows.size):
            times = <uint64_t>_times(draws, rows, i)
            positives += times * is_positive(rows.ranked[i])
            drawn += times
        return Point(drawn - positives, positives)
    for i in range(rows.size):
        _add(draws, rows, i, &total)
    return total


cdef inline Py_ssize_t _weigh(
    const draw_t* draws, Ranked rows, Py_ssize_t start, Py_ssize_t stop, double* tp, double* fp
) noexcept nogil:
    """Go on from point 1, and return the last. Every entry writes its point, so none branches."""
    cdef Point sum = Point(fp[1], tp[1])
    cdef Py_ssize_t point = 1, i
    for i in range(start, stop):
        _add(draws, rows, i, &sum)
        point += begins_point(rows.ranked[i])
        tp[point], fp[point] = sum.tp, sum.fp
    return point


cdef inline Py_ssize_t _count(
    const uint8_t* draws, Ranked rows, Py_ssize_t start, Py_ssize_t stop, double* tp, double* fp
) noexcept nogil:
    """The same in half the time."""
    cdef uint64_t packed[STRETCH + 1]
    cdef double positives = tp[1], negatives = fp[1]
    cdef Py_ssize_t i
    packed[0] = 0
    cdef Py_ssize_t last = _pack(draws, rows, start, stop, packed)
    for i in range(last + 1):
        tp[i + 1] = positives + <int32_t>(packed[i] >> 32)
        fp[i + 1] = negatives + <int32_t>packed[i]
    return last + 1


cdef inline Py_ssize_t _pack(
    const uint8_t* draws, Ranked rows, Py_ssize_t start, Py_ssize_t stop, uint64_t* packed
) noexcept nogil:
    """Go on from point 0, and return the last. A point's high half is TP, and its low half FP."""
    cdef uint64_t counts = packed[0], entry
    cdef Py_ssize_t point = 0, i
    for i in range(start, stop):
        entry = rows.ranked[i]
        counts += _times(draws, rows, i) * ONE_OF_CLASS[is_positive(entry)]
        point += begins_point(entry)
        packed[point] = counts
    return point


cdef inline Point _only_pairs(const uint8_t* draws, Ranked rows, double* out) noexcept nogil:
    """`_areas` for ROC AUC alone, whose pairs can be counted off the packed points."""
    cdef uint64_t packed[STRETCH + 1]
    cdef uint64_t before = 0, pairs = 0
    cdef Py_ssize_t start = 0, stop, last, i
    cdef Sums sums
    packed[0] = 0
    while start < rows.size:
        stop = min(start + STRETCH, rows.size)
        last = _pack(draws, rows, start, stop, packed)
        for i in range(last + (stop == rows.size)):  # more entries may yet join the last
            pairs += <uint32_t>(packed[i] - before) * ((packed[i] >> 32) + (before >> 32))
            before = packed[i]
        packed[0], start = packed[last], stop
    cdef Totals totals = make_totals(before >> 32, <uint32_t>before, False, 1 << ROC_AUC)
    memset(&sums, 0, sizeof(Sums))
    add_pairs(&sums, Wide(low=pairs, high=0))
    finish_sums(&sums, &totals, out)
    return Point(totals.negatives, totals.positives)
