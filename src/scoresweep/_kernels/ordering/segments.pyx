"""Hold the rows of some groups, few enough to stay in cache, and sweep them all in one loop."""

import numpy as np

cimport cython
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint8_t
from libc.string cimport memcpy, memset

from scoresweep._kernels.arrays.columns cimport BLOCK, widen_range
from scoresweep._kernels.curves.integrals cimport (
    AREA_COUNT, ROC_AUC, Point, Sums, Totals, areas_of_points, finish_sums, make_totals,
)
from scoresweep._kernels.ordering.concordance cimport PairCounter
from scoresweep._kernels.ordering.partition cimport Bucket, LaneView
from scoresweep._kernels.ordering.sorting cimport Sorter
from scoresweep._kernels.vector cimport avx2_in_use, pair_balance_avx2

cdef enum:
    PADDING = 8  # keys past the last, which `ss_pair_balance` reads but does not count
    PAIRS_A_ROW = 24  # up to which comparing them all is faster than an index


@cython.final
cdef class Segments:
    """The keys of each group's negatives and of its positives, in row order.

    Class c of group g lies from `bounds[c, g]` up to `bounds[c, g + 1]`. Beside each key there may
    be an *amount*: the row's weight or, given grades, a positive row's grade. The groups begin
    empty, and only `gathering.pyx` fills them.

    size: in, how many groups there are
    room: in, how many keys there may be
    weighted: in, whether the amounts are weights
    graded: in, whether they are grades
    """

    def __cinit__(self, Py_ssize_t size, Py_ssize_t room, bint weighted, bint graded):
        if size < 0 or room < 0:
            raise ValueError("a size is negative")
        self.size, self.weighted, self.has_amounts = size, weighted, weighted or graded
        self.keys = np.empty(room + PADDING, np.int64)
        self.amounts = np.empty(room + 1 if self.has_amounts else 1)
        self.bounds = np.zeros((2, size + 1), np.int64)

    cdef Group group(self, Py_ssize_t number) noexcept nogil:
        cdef Group group
        cdef Py_ssize_t start
        cdef int side
        for side in range(2):
            start = self.bounds[side, number]
            group.keys[side] = &self.keys[start]
            group.amounts[side] = &self.amounts[start] if self.has_amounts else NULL
            group.counts[side] = self.bounds[side, number + 1] - start
        return group

    def counts(self):
        """Return each group's number of negatives and of positives, int64 (2, size)."""
        bounds = self.bounds.base
        return bounds[:, 1:] - bounds[:, :self.size]

    def members(self, Py_ssize_t number):
        """Return a group's keys, int64 (k,), and weights, float64 (k,) or None; negatives first.

        number: in, the group
        """
        bounds = np.asarray(self.bounds)[:, [number, number + 1]]
        keys = np.concatenate([self.keys.base[start:stop] for start, stop in bounds])
        if not self.weighted:
            return keys, None
        return keys, np.concatenate([self.amounts.base[start:stop] for start, stop in bounds])

    def sweep(self, Py_ssize_t most, int wanted, double[:, :] out, bint keep_points):
        """Write the areas of the groups. With `keep_points`, return their curves end to end.

        They are TP and FP, float64 (points,), the points of each group, int64 (size,), and the
        points' keys, int64 (points,).

        most: in, a group with more rows than this is skipped, and has no points
        wanted: in, a mask of areas
        out: out, float64 (AREA_COUNT + 2, size): the wanted areas, the positives, the negatives
        keep_points: in, whether to return the curves
        """
        cdef Py_ssize_t number, size, points, largest = 0, rows = 0, written = 0
        cdef double areas[<int>AREA_COUNT]
        cdef Group group
        cdef int area
        if out.shape[0] != AREA_COUNT + 2 or out.shape[1] != self.size:
            raise ValueError("out does not fit the areas or the groups")
        with nogil:
            for number in range(self.size):
                group = self.group(number)
                size = group.counts[0] + group.counts[1]
                if size <= most:
                    largest, rows = max(largest, size), rows + size
        cdef bint only_pairs = wanted == 1 << ROC_AUC and not (self.weighted or keep_points)
        cdef Sorter sorter = Sorter(largest, self.weighted)
        cdef PairCounter counter = PairCounter(largest if only_pairs else 0)
        cdef double[:, ::1] kept = np.empty((2, rows + 1 if keep_points else 0))
        cdef int64_t[::1] keys = np.empty(kept.shape[1], np.int64)
        cdef int64_t[::1] counts = np.zeros(self.size if keep_points else 0, np.int64)
        with nogil:
            for number in range(self.size):
                group = self.group(number)
                if group.counts[0] + group.counts[1] > most:
                    continue
                if only_pairs and _count_pairs(&group, counter, sorter, areas):
                    out[<int>ROC_AUC, number] = areas[<int>ROC_AUC]
                    out[<int>AREA_COUNT, number] = group.counts[1]
                    out[<int>AREA_COUNT + 1, number] = group.counts[0]
                    continue
                points = _curve_of_group(&group, sorter)
                areas_of_points(sorter.tp, sorter.fp, points, self.weighted, wanted, areas)
                for area in range(AREA_COUNT):
                    if wanted >> area & 1:
                        out[area, number] = areas[area]
                out[<int>AREA_COUNT, number] = sorter.tp[points]
                out[<int>AREA_COUNT + 1, number] = sorter.fp[points]
                if keep_points:
                    memcpy(&kept[0, written], sorter.tp + 1, points * sizeof(double))
                    memcpy(&kept[1, written], sorter.fp + 1, points * sizeof(double))
                    memcpy(&keys[written], sorter.distinct_keys(points), points * sizeof(int64_t))
                    counts[number] = points
                    written += points
        if keep_points:
            return *np.asarray(kept)[:, :written], np.asarray(counts), np.asarray(keys)[:written]


cdef Py_ssize_t _curve_of_group(const Group* group, Sorter sorter) noexcept nogil:
    cdef uint8_t marks[BLOCK]
    cdef Py_ssize_t start = 0, count
    cdef const double* weights = group.amounts[0] if sorter.weighted else NULL
    sorter.clear()
    sorter.add(group.keys[0], NULL, weights, group.counts[0])
    memset(marks, 1, BLOCK)
    while start < group.counts[1]:
        count = min(group.counts[1] - start, BLOCK)
        weights = group.amounts[1] + start if sorter.weighted else NULL
        sorter.add(group.keys[1] + start, marks, weights, count)
        start += count
    return sorter.make_curve(0, 0)


cdef inline bint _count_pairs(
    const Group* group, PairCounter counter, Sorter scratch, double* areas
) noexcept nogil:
    """Write the ROC area with no sort. False to decline."""
    cdef Py_ssize_t negatives = group.counts[0], positives = group.counts[1]
    cdef int64_t pairs = negatives * positives, balance
    if pairs > PAIRS_A_ROW * (negatives + positives):
        return _count_by_index(group, counter, scratch, areas)
    if avx2_in_use():
        balance = pair_balance_avx2(group.keys[1], positives, group.keys[0], negatives)
    else:
        balance = _pair_balance(group.keys[1], positives, group.keys[0], negatives)
    areas[<int>ROC_AUC] = (pairs + balance) / <double>(2 * pairs)  # NaN without pairs
    return True


cdef int64_t _pair_balance(
    const int64_t* first, Py_ssize_t firsts, const int64_t* second, Py_ssize_t seconds
) noexcept nogil:
    """The pairs in which the first key is the smaller, less those in which it is the larger."""
    cdef int64_t balance = 0
    cdef Py_ssize_t i, j
    for i in range(firsts):
        for j in range(seconds):
            balance += <int64_t>(first[i] < second[j]) - (first[i] > second[j])
    return balance


cdef bint _count_by_index(
    const Group* group, PairCounter counter, Sorter scratch, double* areas
) noexcept nogil:
    """Keys of both signs, as logits have, leave most holes empty. So they make two buckets."""
    cdef Totals totals = make_totals(group.counts[1], group.counts[0], False, 1 << ROC_AUC)
    cdef Group halves[2]
    cdef int64_t ends[2]
    cdef Sums sums
    cdef int side
    memset(&sums, 0, sizeof(Sums))
    _find_ends(group, ends)
    if ends[0] >= 0 or ends[1] < 0:
        if not _add_bucket(&sums, &totals, group, ends, Point(0, 0), counter):
            return False
    else:
        scratch.clear()
        for side in range(2):
            halves[0].keys[side] = scratch.packed + scratch.lower
            halves[1].keys[side] = scratch.spare + scratch.upper
            scratch.add(group.keys[side], NULL, NULL, group.counts[side])
            halves[0].counts[side] = scratch.packed + scratch.lower - halves[0].keys[side]
            halves[1].counts[side] = group.counts[side] - halves[0].counts[side]
        for side in range(2):
            _find_ends(halves + side, ends)
            if not _add_bucket(
                &sums, &totals, halves + side, ends,
                Point(side * halves[0].counts[0], side * halves[0].counts[1]), counter,
            ):
                return False
    finish_sums(&sums, &totals, areas)
    return True


cdef bint _add_bucket(
    Sums* sums, const Totals* totals, const Group* rows, const int64_t* ends, Point before,
    PairCounter counter,
) noexcept nogil:
    """As a bucket of one lane, in which each class is one page."""
    cdef LaneView lane
    cdef Bucket bucket
    lane.pool, lane.counts, lane.links = <char*>rows.keys[0], <Py_ssize_t*>rows.counts, NULL
    lane.page_size = max(rows.counts[0], rows.counts[1])
    lane.page_bytes = <char*>rows.keys[1] - lane.pool
    bucket.lanes, bucket.lane_count, bucket.record_bytes, bucket.number = &lane, 1, 8, 0
    bucket.counts[0], bucket.counts[1] = rows.counts[0], rows.counts[1]
    bucket.first_key, bucket.last_key = ends[0], ends[1]
    return counter.add(sums, totals, &bucket, before)


cdef inline void _find_ends(const Group* group, int64_t* ends) noexcept nogil:
    cdef int side
    ends[0], ends[1] = INT64_MAX, INT64_MIN
    for side in range(2):
        widen_range(group.keys[side], group.counts[side], ends)
