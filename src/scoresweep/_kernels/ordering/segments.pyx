"""Bring each group's rows together, then sweep all the groups in one loop."""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int64_t, uint64_t, uintptr_t
from libc.string cimport memcpy

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.arrays.places cimport check_places, read_places
from scoresweep._kernels.arrays.rows cimport Block, Rows
from scoresweep._kernels.curves.integrals cimport AREA_COUNT, areas_of_points
from scoresweep._kernels.ordering.partition cimport Weighted
from scoresweep._kernels.ordering.sorting cimport Sorter
from scoresweep._kernels.portable cimport choose, prefetch_far


cdef class Cursors:
    """One thread's rows of each group: first how many there are, then where the next one goes.

    groups: in, how many there are
    """

    cdef int64_t[::1] cursors
    cdef readonly Py_ssize_t start, stop

    def __cinit__(self, Py_ssize_t groups):
        self.cursors = np.zeros(groups, np.int64)

    def count(self, Column groups not None, Py_ssize_t start, Py_ssize_t stop):
        """Count these rows, which follow those counted so far. Return True.

        groups: in, Column (n,) of group numbers
        start, stop: in, the rows
        """
        cdef int64_t places[BLOCK]
        cdef Py_ssize_t count, i
        check_places(groups, start, stop, self.cursors.shape[0])
        self.start, self.stop = self.start if self.stop else start, stop
        cdef int64_t* cursors = &self.cursors[0]
        with nogil:
            while start < stop:
                count = read_places(groups, start, stop, 0, self.cursors.shape[0], places)
                for i in range(count):
                    cursors[places[i]] += 1
                start += count
        return True


cdef class Segments:
    """Records group after group, in row order.

    A record is a key and an *amount*: the row's weight, with a minus sign if the row is negative,
    or 0 if it is dropped. Given grades, a positive row's amount is its grade. One spare record at
    the end takes any row whose group changed after the rows were counted.

    lanes: in and out, list of Cursors in row order, whose counts become places
    weighted: in, whether the rows have weights
    """

    cdef int64_t[::1] limits
    cdef readonly int64_t[:, ::1] memory
    cdef Cursors last_lane
    cdef Py_ssize_t size
    cdef bint weighted
    cdef readonly object ends

    def __cinit__(self, list lanes not None, bint weighted):
        cdef Cursors lane
        cdef Py_ssize_t group
        cdef int64_t count
        self.last_lane = <Cursors?>lanes[len(lanes) - 1] if lanes else Cursors(0)
        self.weighted = weighted
        sizes = sum([np.asarray((<Cursors?>each).cursors) for each in lanes])
        self.limits = np.cumsum(sizes)
        self.ends = np.array(self.limits)
        cdef int64_t[::1] starts = self.ends - sizes
        for lane in lanes:
            if lane.cursors.shape[0] != starts.shape[0]:
                raise ValueError("the lanes differ")
            for group in range(starts.shape[0]):
                count, lane.cursors[group] = lane.cursors[group], starts[group]
                starts[group] += count
        self.size = self.limits[self.limits.shape[0] - 1] if self.limits.shape[0] else 0
        self.memory = np.empty((self.size + 1, 2), np.int64)

    def place(
        self, Cursors lane not None, Rows rows not None, Column groups not None,
        Py_ssize_t start, Py_ssize_t stop, Column grades=None,
    ):
        """Copy these rows to their groups. Return False at a bad one.

        lane: in and out, the Cursors that counted them
        rows: in, Rows (n,)
        groups: in, Column (n,) of group numbers
        start, stop: in, the rows
        grades: in, Column (n,), above 0 in the positive rows; or None
        """
        cdef Weighted* records = <Weighted*>&self.memory[0, 0]
        cdef int64_t places[BLOCK]
        cdef uint64_t cursor, spare = self.size
        cdef Py_ssize_t count, i
        cdef Block block
        check_places(groups, start, stop, lane.cursors.shape[0])
        rows.truth.check_range(start, stop)
        if grades is not None:
            grades.check_range(start, stop)
        cdef int64_t* cursors = &lane.cursors[0]
        with nogil:
            while start < stop:
                count = read_places(groups, start, stop, 0, lane.cursors.shape[0], places)
                for i in range(count):
                    cursor = cursors[places[i]]
                    cursors[places[i]] = cursor + 1
                    places[i] = min(cursor, spare)
                    prefetch_far(<uintptr_t>(records + places[i]))
                if not rows.read_all(start, count, &block):
                    break
                if grades is not None:
                    _take_grades(grades, start, count, &block)
                for i in range(count):
                    records[places[i]].key = block.keys[i]
                    records[places[i]].weight = block.weights[i] * (2 * block.positive[i] - 1)
                start += count
        return start >= stop

    def is_full(self):
        """Whether each group ended where it was counted to."""
        return np.array_equal(self.last_lane.cursors, self.limits)

    def records(self, Py_ssize_t group):
        """Return views of a group's keys, int64 (size,), and amounts, float64 (size,).

        group: in, its number
        """
        records = np.asarray(self.memory)[self.ends[group - 1] if group else 0:self.ends[group]]
        return records[:, 0], records[:, 1].view(np.float64)

    def sweep(
        self, Py_ssize_t first, Py_ssize_t last, Py_ssize_t most, int wanted, double[:, ::1] out,
        bint keep_points,
    ):
        """Write the areas of these groups. With `keep_points`, return their curves end to end.

        They are TP and FP, float64 (points,), the points of each group, int64 (last - first,), and
        the points' keys, int64 (points,).

        first, last: in, the groups
        most: in, a group with more rows than this is skipped, and has no points
        wanted: in, a mask of areas
        out: out, float64 (AREA_COUNT + 2, groups): the wanted areas, the positives, the negatives
        keep_points: in, whether to return the curves
        """
        cdef const Weighted* records = <const Weighted*>&self.memory[0, 0]
        cdef Py_ssize_t group, start, size, points, largest = 0, rows = 0, written = 0
        cdef double areas[<int>AREA_COUNT]
        cdef int area
        if not 0 <= first <= last <= self.limits.shape[0] == out.shape[1]:
            raise ValueError("the range or out does not fit the groups")
        if out.shape[0] != AREA_COUNT + 2:
            raise ValueError("out does not fit the areas")
        for group in range(first, last):
            size = self.limits[group] - (self.limits[group - 1] if group else 0)
            if size <= most:
                largest, rows = max(largest, size), rows + size
        cdef Sorter sorter = Sorter(largest, self.weighted)
        cdef double[:, ::1] kept = np.empty((2, rows + 1 if keep_points else 0))
        cdef int64_t[::1] keys = np.empty(kept.shape[1], np.int64)
        cdef int64_t[::1] counts = np.zeros(last - first if keep_points else 0, np.int64)
        with nogil:
            for group in range(first, last):
                start = self.limits[group - 1] if group else 0
                size = self.limits[group] - start
                if size > most:
                    continue
                points = _curve_of_group(records + start, size, sorter)
                areas_of_points(sorter.tp, sorter.fp, points, self.weighted, wanted, areas)
                for area in range(AREA_COUNT):
                    if wanted >> area & 1:
                        out[area, group] = areas[area]
                out[<int>AREA_COUNT, group] = sorter.tp[points]
                out[<int>AREA_COUNT + 1, group] = sorter.fp[points]
                if keep_points:
                    memcpy(&kept[0, written], sorter.tp + 1, points * sizeof(double))
                    memcpy(&kept[1, written], sorter.fp + 1, points * sizeof(double))
                    memcpy(&keys[written], sorter.distinct_keys(points), points * sizeof(int64_t))
                    counts[group - first] = points
                    written += points
        if keep_points:
            return *np.asarray(kept)[:, :written], np.asarray(counts), np.asarray(keys)[:written]


cdef void _take_grades(
    Column grades, Py_ssize_t start, Py_ssize_t count, Block* block
) noexcept nogil:
    cdef double buffer[BLOCK]
    cdef const double* values = grades.reals(start, count, buffer)
    cdef Py_ssize_t i
    for i in range(count):
        block.weights[i] = choose(block.positive[i], values[i], block.weights[i])


cdef Py_ssize_t _curve_of_group(
    const Weighted* records, Py_ssize_t size, Sorter sorter
) noexcept nogil:
    cdef Block block
    cdef Py_ssize_t count, kept, i
    sorter.clear()
    while size:
        count, kept = min(size, BLOCK), 0
        for i in range(count):
            block.keys[kept] = records[i].key
            block.positive[kept] = records[i].weight > 0
            block.weights[kept] = fabs(records[i].weight)
            kept += block.weights[kept] > 0
        sorter.add(block.keys, block.positive, &block.weights[0] if sorter.weighted else NULL, kept)
        records += count
        size -= count
    return sorter.make_curve(0, 0)
