"""Sweep scattered buckets, or a few rows directly, into areas or into the points of a curve."""

import numpy as np

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from scoresweep._kernels.areas cimport (
    AREA_COUNT, SUM_COUNT, Sums, Totals, add_points, finish, make_totals,
)
from scoresweep._kernels.columns cimport BLOCK, Column
from scoresweep._kernels.partition cimport (
    BucketMap, Lane, LaneView, Pages, Weighted, first_page, next_page, record_t,
)
from scoresweep._kernels.rows cimport Block, Rows
from scoresweep._kernels.sorting cimport Sorter, pack


cdef class Direct:
    """The sweep of rows that are few enough to be sorted in one piece."""

    cdef Sorter sorter
    cdef Column scores
    cdef readonly Py_ssize_t points  # -1 after a bad row
    cdef readonly double positives, negatives

    def __cinit__(self, Rows rows not None):
        cdef Block block
        cdef Py_ssize_t start = 0, kept = 0
        self.sorter = Sorter(rows.size, rows.weighted)
        self.scores = rows.scores
        self.points = -1
        with nogil:
            while start < rows.size and kept >= 0:
                kept = rows.read(start, min(BLOCK, rows.size - start), &block)
                self.sorter.add(
                    block.keys, block.positive, &block.weights[0] if rows.weighted else NULL, kept
                )
                start += BLOCK
            if kept >= 0:
                self.points = self.sorter.tally(0, 0)
                self.positives = self.sorter.tp[self.points]
                self.negatives = self.sorter.fp[self.points]

    def areas(self, int wanted):
        cdef Totals totals = make_totals(
            self.positives, self.negatives, self.sorter.weighted, wanted
        )
        cdef double out[<int>AREA_COUNT]
        cdef Sums sums
        memset(&sums, 0, sizeof(Sums))
        add_points(&sums, &totals, self.sorter.tp, self.sorter.fp, self.points)
        finish(&sums, &totals, out)
        return out

    def write_points(self, uint8_t[::1] scores, double[::1] tp, double[::1] fp):
        """Write each distinct score, as bytes, with its TP and FP."""
        _check_room(self.scores, self.points, scores, tp, fp)
        _write_points(self.sorter, self.points, self.scores, 0, scores, tp, fp)


cdef class Buckets:
    """The lanes of a finished scatter. Buckets are independent given the counts before them."""

    cdef BucketMap map
    cdef Column scores
    cdef tuple owners
    cdef LaneView* lanes
    cdef Py_ssize_t lane_count, record_bytes
    cdef bint weighted
    cdef readonly Py_ssize_t size

    def __cinit__(self, Rows rows not None, lanes):
        cdef Lane lane
        cdef Py_ssize_t i
        self.owners = tuple(lanes)
        self.lane_count = len(self.owners)
        self.scores = rows.scores
        self.lanes = <LaneView*>PyMem_Malloc(self.lane_count * sizeof(LaneView))
        if not self.lanes:
            raise MemoryError()
        if not self.lane_count:
            raise ValueError("there are no lanes")
        for i in range(self.lane_count):
            lane = <Lane?>self.owners[i]
            if i and (lane.buckets is not self.map or lane.record_bytes != self.record_bytes):
                raise ValueError("the lanes differ")
            self.map, self.record_bytes, self.lanes[i] = lane.buckets, lane.record_bytes, lane.view
        self.size = self.map.size
        self.weighted = self.record_bytes == sizeof(Weighted)

    def __dealloc__(self):
        PyMem_Free(self.lanes)

    def weigh(self, Py_ssize_t start, Py_ssize_t stop, double[:, ::1] out):
        """Write the negative and positive weight of each of these buckets to its row of `out`."""
        cdef Py_ssize_t stream
        self.check(start, stop, out)
        with nogil:
            for stream in range(2 * start, 2 * stop):
                out[stream // 2, stream % 2] = self.weight(stream)

    def most_points(self):
        """For each bucket, how many distinct scores it can hold."""
        cdef int64_t[::1] out = np.empty(self.size, np.int64)
        cdef Py_ssize_t bucket
        for bucket in range(self.size):
            out[bucket] = min(self.rows_in(bucket), self.keys_in(bucket))
        return np.asarray(out)

    def sum_areas(
        self, Py_ssize_t start, Py_ssize_t stop, const double[:, ::1] before,
        double positives, double negatives, int wanted, double[:, ::1] out,
    ):
        """Add each of these buckets' sums to its row of `out`.

        Row b of `before` holds FP and TP before bucket b, and there is one row more at the end.
        """
        cdef Totals totals = make_totals(positives, negatives, self.weighted, wanted)
        cdef Py_ssize_t bucket, points
        self.check(start, stop, before[1:])
        if out.shape[0] != self.size or out.shape[1] != SUM_COUNT:
            raise ValueError("out does not fit the buckets")
        cdef Sorter sorter = self.make_sorter(start, stop)
        with nogil:
            for bucket in range(start, stop):
                points = self.tally(bucket, &before[bucket, 0], sorter)
                add_points(<Sums*>&out[bucket, 0], &totals, sorter.tp, sorter.fp, points)

    def write_points(
        self, Py_ssize_t start, Py_ssize_t stop, const double[:, ::1] before,
        uint8_t[::1] scores, double[::1] tp, double[::1] fp,
    ):
        """Write these buckets' distinct scores, as bytes, with TP and FP. Return how many."""
        cdef Py_ssize_t bucket, points, written = 0
        self.check(start, stop, before[1:])
        for bucket in range(start, stop):
            written += min(self.rows_in(bucket), self.keys_in(bucket))
        _check_room(self.scores, written, scores, tp, fp)
        cdef Sorter sorter = self.make_sorter(start, stop)
        written = 0
        with nogil:
            for bucket in range(start, stop):
                points = self.tally(bucket, &before[bucket, 0], sorter)
                _write_points(sorter, points, self.scores, written, scores, tp, fp)
                written += points
        return written

    cdef int check(self, Py_ssize_t start, Py_ssize_t stop, const double[:, ::1] table) except -1:
        if not 0 <= start <= stop <= self.size == table.shape[0] or table.shape[1] != 2:
            raise ValueError("the range or the table does not fit the buckets")
        return 0

    cdef Sorter make_sorter(self, Py_ssize_t start, Py_ssize_t stop):
        cdef Py_ssize_t bucket, largest = 1
        for bucket in range(start, stop):
            if self.keys_in(bucket) > 1:
                largest = max(largest, self.rows_in(bucket))
        return Sorter(largest, self.weighted)

    cdef Py_ssize_t count(self, Py_ssize_t stream) noexcept nogil:
        cdef Py_ssize_t lane, total = 0
        for lane in range(self.lane_count):
            total += self.lanes[lane].counts[stream]
        return total

    cdef Py_ssize_t rows_in(self, Py_ssize_t bucket) noexcept nogil:
        return self.count(2 * bucket) + self.count(2 * bucket + 1)

    cdef int64_t last_key(self, Py_ssize_t bucket) noexcept nogil:
        return self.map.floors[bucket + 1] - 1 if bucket + 1 < self.size else INT64_MAX

    cdef int64_t keys_in(self, Py_ssize_t bucket) noexcept nogil:
        cdef uint64_t span = <uint64_t>self.last_key(bucket) - <uint64_t>self.map.floors[bucket]
        return <int64_t>min(span, <uint64_t>INT64_MAX - 1) + 1

    cdef double weight(self, Py_ssize_t stream) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t lane, i
        cdef Pages pages
        if not self.weighted:
            return self.count(stream)
        for lane in range(self.lane_count):
            pages = first_page(&self.lanes[lane], stream)
            while pages.count:
                for i in range(pages.count):
                    total += (<const Weighted*>pages.records)[i].weight
                next_page(&pages)
        return total

    cdef Py_ssize_t tally(
        self, Py_ssize_t bucket, const double* before, Sorter sorter
    ) noexcept nogil:
        """Leave the bucket's points in `sorter`, and return how many there are."""
        cdef double fp_after = before[2], tp_after = before[3]
        cdef Py_ssize_t points
        if self.rows_in(bucket) == 0:
            return 0
        if self.keys_in(bucket) == 1:
            sorter.keys[0] = self.map.floors[bucket]
            sorter.fp[0], sorter.tp[0] = before[0], before[1]
            sorter.fp[1], sorter.tp[1] = fp_after, tp_after
            return 1
        self.load(bucket, sorter)
        points = sorter.tally(before[1], before[0])
        if self.weighted:
            # `before` summed the same weights in another order. Meet it without stepping back.
            _end_at(sorter.tp, points, tp_after)
            _end_at(sorter.fp, points, fp_after)
        return points

    cdef void load(self, Py_ssize_t bucket, Sorter sorter) noexcept nogil:
        cdef int sign = -1 if self.last_key(bucket) < 0 else self.map.floors[bucket] >= 0
        cdef Py_ssize_t lane
        cdef uint8_t positive
        cdef Pages pages
        sorter.clear()
        for positive in range(2):
            for lane in range(self.lane_count):
                pages = first_page(&self.lanes[lane], 2 * bucket + positive)
                while pages.count:
                    if self.record_bytes == 4:
                        _load(<const int32_t*>pages.records, pages.count, positive, sign, sorter)
                    elif self.record_bytes == 8:
                        _load(<const int64_t*>pages.records, pages.count, positive, sign, sorter)
                    else:
                        _load(<const Weighted*>pages.records, pages.count, positive, sign, sorter)
                    next_page(&pages)


cdef inline void _load(
    const record_t* records, Py_ssize_t count, uint8_t positive, int sign, Sorter sorter
) noexcept nogil:
    """Add a page to the sorter: in one copy if its keys are known to be of one `sign`."""
    cdef int64_t* packed = sorter.packed + sorter.lower if sign < 0 else sorter.spare + sorter.upper
    cdef double* weights
    cdef int64_t key
    cdef Py_ssize_t i
    if sign == 0:
        for i in range(count):
            if record_t is Weighted:
                sorter.add(&records[i].key, &positive, &records[i].weight, 1)
            else:
                key = records[i]
                sorter.add(&key, &positive, NULL, 1)
        return
    if record_t is Weighted:
        weights = sorter.weights + sorter.lower if sign < 0 else sorter.spare_weights + sorter.upper
        for i in range(count):
            packed[i] = pack(records[i].key, positive)
            weights[i] = records[i].weight
    else:
        for i in range(count):
            packed[i] = pack(records[i], positive)
    if sign < 0:
        sorter.lower += count
    else:
        sorter.upper += count


cdef inline void _end_at(double* counts, Py_ssize_t last, double end) noexcept nogil:
    cdef double reached = min(counts[last], end)
    cdef Py_ssize_t point = last
    while point > 0 and counts[point] >= reached:
        counts[point] = end
        point -= 1


cdef int _check_room(
    Column column, Py_ssize_t points, uint8_t[::1] scores, double[::1] tp, double[::1] fp
) except -1:
    if not 0 <= points <= min(scores.shape[0] // column.itemsize, tp.shape[0], fp.shape[0]):
        raise ValueError("there is no room for the points")
    return 0


cdef inline void _write_points(
    Sorter sorter, Py_ssize_t points, Column column, Py_ssize_t at,
    uint8_t[::1] scores, double[::1] tp, double[::1] fp,
) noexcept nogil:
    if points:
        column.store_scores(sorter.keys, points, <char*>&scores[at * column.itemsize])
        memcpy(&tp[at], sorter.tp + 1, points * sizeof(double))
        memcpy(&fp[at], sorter.fp + 1, points * sizeof(double))
