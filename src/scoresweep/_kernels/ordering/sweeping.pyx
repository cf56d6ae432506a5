"""Sweep scattered buckets, or a few rows directly, into areas or into the points of a curve."""

import numpy as np

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.arrays.rows cimport Block, Rows
from scoresweep._kernels.curves.integrals cimport (
    AREA_COUNT, PR_STEP, ROC_AUC, Point, Sums, Totals, add_points, areas_of_points, make_totals,
    sum_count,
)
from scoresweep._kernels.intervals.ranked cimport ranked_row
from scoresweep._kernels.ordering.concordance cimport PairCounter
from scoresweep._kernels.ordering.partition cimport (
    Bucket, BucketMap, Lane, LaneView, Pages, Weighted, first_page, next_page, record_t,
)
from scoresweep._kernels.ordering.sorting cimport Sorter, pack
from scoresweep._kernels.portable cimport prefetch

cdef enum:
    RARE = 6  # negatives for each positive of a bucket


cdef class Direct:
    """The curve of rows that are few enough to be sorted in one piece.

    rows: in, Rows (n,)
    """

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
                self.points = self.sorter.make_curve(0, 0)
                self.positives = self.sorter.tp[self.points]
                self.negatives = self.sorter.fp[self.points]

    def areas(self, int wanted):
        """Return a list of AREA_COUNT areas.

        wanted: in, a mask of the areas to compute
        """
        cdef double out[<int>AREA_COUNT]
        cdef Sorter sorter = self.sorter
        areas_of_points(sorter.tp, sorter.fp, max(self.points, 0), sorter.weighted, wanted, out)
        return out

    def write_points(self, uint8_t[::1] scores, double[::1] tp, double[::1] fp):
        """Write the curve from its point 1 on.

        scores: out, uint8 (points * itemsize,), the bytes of an array of the scores' dtype
        tp, fp: out, float64 (points,)
        """
        _check_room(self.scores, self.points, scores, tp, fp)
        _write_points(self.sorter, self.points, self.scores, 0, scores, tp, fp)


cdef class Buckets:
    """The lanes of a finished scatter. Buckets are independent given the counts before them.

    rows: in, the Rows that were scattered
    lanes: in, the Lanes that they filled
    """

    cdef BucketMap map
    cdef Column scores
    cdef tuple owners
    cdef LaneView* lanes
    cdef Py_ssize_t lane_count, record_bytes
    cdef bint weighted, numbered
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
        self.numbered = self.weighted and rows.numbered

    def __dealloc__(self):
        PyMem_Free(self.lanes)

    def weigh(self, Py_ssize_t start, Py_ssize_t stop, double[:, ::1] out):
        """Write the weight of each bucket's negatives and positives.

        start, stop: in, the buckets
        out: out, float64 (size, 2), in the rows of these buckets
        """
        cdef Py_ssize_t number
        cdef Bucket bucket
        self.check(start, stop, out)
        with nogil:
            for number in range(start, stop):
                bucket = self.bucket(number)
                out[number, 0], out[number, 1] = _weight(&bucket, 0), _weight(&bucket, 1)

    def most_points(self):
        """Return how many distinct scores each bucket can hold, integers (size,)."""
        return np.array([_most_points(self.bucket(number)) for number in range(self.size)])

    def sum_areas(
        self, Py_ssize_t start, Py_ssize_t stop, const double[:, ::1] before,
        double positives, double negatives, int wanted, double[:, ::1] out,
    ):
        """Add what each bucket adds to the areas.

        start, stop: in, the buckets
        before: in, float64 (size + 1, 2), FP and TP before each bucket and after the last
        positives, negatives: in, the totals of all the buckets
        wanted: in, a mask of areas
        out: in and out, float64 (size, SUM_COUNT), in the rows of these buckets
        """
        cdef Totals totals = make_totals(positives, negatives, self.weighted, wanted)
        cdef Py_ssize_t number, points
        cdef Bucket bucket
        cdef Sums* sums
        cdef Point first
        self.check(start, stop, before[1:])
        if out.shape[0] != self.size or out.shape[1] != sum_count():
            raise ValueError("out does not fit the buckets")
        cdef Sorter sorter = self.make_sorter(start, stop)
        cdef bint only_pairs = wanted == 1 << ROC_AUC
        cdef bint only_steps = not self.weighted and wanted & ~(1 << ROC_AUC) == 1 << PR_STEP
        cdef PairCounter counter = PairCounter(sorter.capacity if only_pairs or only_steps else 0)
        with nogil:
            for number in range(start, stop):
                bucket, sums = self.bucket(number), <Sums*>&out[number, 0]
                first = _point(before, number)
                if _is_mixed(bucket):
                    if only_pairs and counter.add(sums, &totals, &bucket, first):
                        continue
                    if only_steps and _add_by_positives(
                        sums, totals, &bucket, first, counter, sorter
                    ):
                        continue
                points = _curve_of_bucket(&bucket, first, _point(before, number + 1), sorter)
                add_points(sums, &totals, sorter.tp, sorter.fp, points)

    def write_points(
        self, Py_ssize_t start, Py_ssize_t stop, const double[:, ::1] before,
        uint8_t[::1] scores, double[::1] tp, double[::1] fp,
    ):
        """Write these buckets' stretch of the curve, and return how many points it has.

        start, stop, before: in, as for `sum_areas`
        scores: out, uint8 (room * itemsize,), the bytes of an array of the scores' dtype
        tp, fp: out, float64 (room,), where the room is the sum of their `most_points`
        """
        cdef Py_ssize_t number, points, written = 0
        cdef Bucket bucket
        self.check(start, stop, before[1:])
        for number in range(start, stop):
            written += _most_points(self.bucket(number))
        _check_room(self.scores, written, scores, tp, fp)
        cdef Sorter sorter = self.make_sorter(start, stop)
        written = 0
        with nogil:
            for number in range(start, stop):
                bucket = self.bucket(number)
                points = _curve_of_bucket(
                    &bucket, _point(before, number), _point(before, number + 1), sorter
                )
                _write_points(sorter, points, self.scores, written, scores, tp, fp)
                written += points
        return written

    def write_order(self, Py_ssize_t start, Py_ssize_t stop, int64_t[::1] out):
        """Write these buckets' rows in order. They must carry their numbers (`Rows.carry_numbers`).

        start, stop: in, the buckets
        out: out, int64 (n,), ranked rows (see ranked.pxd), in these buckets' part of the whole
        """
        cdef Py_ssize_t number, at = 0, end = 0
        cdef Bucket bucket
        if not (self.numbered and 0 <= start <= stop <= self.size):
            raise ValueError("the rows have no numbers, or the range does not fit the buckets")
        for number in range(stop):
            bucket = self.bucket(number)
            end += bucket.counts[0] + bucket.counts[1]
            at = end if number < start else at
        if end > out.shape[0]:
            raise ValueError("there is no room for the rows")
        cdef Sorter sorter = self.make_sorter(start, stop)
        with nogil:
            for number in range(start, stop):
                bucket = self.bucket(number)
                if bucket.counts[0] + bucket.counts[1]:
                    _write_order(&bucket, sorter, &out[at])
                at += bucket.counts[0] + bucket.counts[1]

    cdef int check(self, Py_ssize_t start, Py_ssize_t stop, const double[:, ::1] table) except -1:
        if not 0 <= start <= stop <= self.size == table.shape[0] or table.shape[1] != 2:
            raise ValueError("the range or the table does not fit the buckets")
        return 0

    cdef Sorter make_sorter(self, Py_ssize_t start, Py_ssize_t stop):
        cdef Py_ssize_t number, largest = 1
        cdef Bucket bucket
        for number in range(start, stop):
            bucket = self.bucket(number)
            if _is_mixed(bucket):
                largest = max(largest, bucket.counts[0] + bucket.counts[1])
        return Sorter(largest, self.weighted)

    cdef Bucket bucket(self, Py_ssize_t number) noexcept nogil:
        cdef Bucket bucket
        cdef Py_ssize_t lane
        bucket.lanes, bucket.lane_count = self.lanes, self.lane_count
        bucket.record_bytes, bucket.number = self.record_bytes, number
        bucket.first_key = self.map.floors[number]
        bucket.last_key = self.map.floors[number + 1] - 1 if number + 1 < self.size else INT64_MAX
        bucket.counts[0] = bucket.counts[1] = 0
        for lane in range(self.lane_count):
            bucket.counts[0] += self.lanes[lane].counts[2 * number]
            bucket.counts[1] += self.lanes[lane].counts[2 * number + 1]
        return bucket


cdef inline bint _is_mixed(Bucket bucket) noexcept nogil:
    """False for the bucket of one much repeated key, which needs no sort."""
    return bucket.first_key < bucket.last_key


cdef inline Py_ssize_t _most_points(Bucket bucket) noexcept nogil:
    cdef uint64_t rows = bucket.counts[0] + bucket.counts[1]
    cdef uint64_t span = <uint64_t>bucket.last_key - <uint64_t>bucket.first_key
    return rows if rows <= span else span + 1


cdef double _weight(const Bucket* bucket, int positive) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    if bucket.record_bytes != sizeof(Weighted):
        return bucket.counts[positive]
    cdef Pages pages = first_page(bucket, positive)
    while pages.count:
        for i in range(pages.count):
            prefetch(pages.ahead + i * sizeof(Weighted))
            total += (<const Weighted*>pages.records)[i].weight
        next_page(&pages)
    return total


cdef inline Point _point(const double[:, ::1] before, Py_ssize_t row) noexcept nogil:
    return Point(before[row, 0], before[row, 1])


cdef Py_ssize_t _curve_of_bucket(
    const Bucket* bucket, Point before, Point after, Sorter sorter
) noexcept nogil:
    """Leave the bucket's points in `sorter`, and return how many there are."""
    cdef Py_ssize_t points
    if bucket.counts[0] + bucket.counts[1] == 0:
        return 0
    if not _is_mixed(bucket[0]):
        sorter.packed[0], sorter.lower_points = pack(bucket.first_key, 0), bucket.first_key < 0
        sorter.fp[0], sorter.tp[0] = before.fp, before.tp
        sorter.fp[1], sorter.tp[1] = after.fp, after.tp
        return 1
    _load_bucket(bucket, sorter, 0)
    points = sorter.make_curve(before.tp, before.fp)
    if sorter.weighted:
        # `before` summed the same weights in another order. Meet it without stepping back.
        _end_at(sorter.tp, points, after.tp)
        _end_at(sorter.fp, points, after.fp)
    return points


cdef bint _add_by_positives(
    Sums* sums, Totals totals, const Bucket* bucket, Point before, PairCounter counter,
    Sorter sorter,
) noexcept nogil:
    """Average precision, and ROC AUC if wanted, with no sort of the negatives. False to decline."""
    cdef bint are_rare = RARE * bucket.counts[1] < bucket.counts[0]
    cdef bint has_pairs = totals.wanted & 1 << ROC_AUC
    if not (are_rare or counter.spread_negatives(bucket)):
        return False
    _load_bucket(bucket, sorter, 1)
    cdef Py_ssize_t points = sorter.make_curve(before.tp, before.fp)
    cdef const int64_t* keys = sorter.distinct_keys(points)
    if are_rare:
        if points and not counter.count_by_positives(
            bucket, keys, points, before.fp, sorter.fp + 1
        ):
            return False
        if has_pairs and not counter.add(sums, &totals, bucket, before):
            return False
    else:
        counter.count_negatives(keys, points, before.fp, sorter.fp + 1)
        if has_pairs:
            counter.add_spread(sums, bucket, before)
    totals.wanted = 1 << PR_STEP
    add_points(sums, &totals, sorter.tp, sorter.fp, points)
    return True


cdef void _write_order(const Bucket* bucket, Sorter sorter, int64_t* out) noexcept nogil:
    cdef Py_ssize_t at = 0, i
    cdef int64_t row, previous = 0
    cdef int positive
    cdef bint begins
    cdef Pages pages
    if _is_mixed(bucket[0]):
        _load_bucket(bucket, sorter, 0)
        sorter.sort()
        for i in range(sorter.lower + sorter.upper):
            row = sorter.packed[i]
            begins = ((row | 1) != previous) | (i == sorter.lower)
            out[i] = ranked_row(<int64_t>sorter.weights[i] - 1, begins, row & 1)
            previous = row | 1
        return
    for positive in range(2):
        pages = first_page(bucket, positive)
        while pages.count:
            for i in range(pages.count):
                row = <int64_t>(<Weighted*>pages.records)[i].weight - 1
                out[at + i] = ranked_row(row, at + i == 0, positive)
            at += pages.count
            next_page(&pages)


cdef void _load_bucket(const Bucket* bucket, Sorter sorter, int first_class) noexcept nogil:
    cdef int sign = -1 if bucket.last_key < 0 else bucket.first_key >= 0
    cdef uint8_t positive
    cdef Pages pages
    sorter.clear()
    for positive in range(first_class, 2):
        pages = first_page(bucket, positive)
        while pages.count:
            if bucket.record_bytes == 4:
                _load(<const int32_t*>pages.records, &pages, positive, sign, sorter)
            elif bucket.record_bytes == 8:
                _load(<const int64_t*>pages.records, &pages, positive, sign, sorter)
            else:
                _load(<const Weighted*>pages.records, &pages, positive, sign, sorter)
            next_page(&pages)


cdef inline void _load(
    const record_t* records, const Pages* pages, uint8_t positive, int sign, Sorter sorter
) noexcept nogil:
    """Add a page to the sorter: in one copy if its keys are known to be of one `sign`."""
    cdef int64_t* packed = sorter.packed + sorter.lower if sign < 0 else sorter.spare + sorter.upper
    cdef Py_ssize_t count = pages.count, i
    cdef double* weights
    cdef int64_t key
    if sign == 0:
        for i in range(count):
            if record_t is Weighted:
                sorter.add(&records[i].key, &positive, &records[i].weight, 1)
            else:
                key = records[i]
                sorter.add(&key, &positive, NULL, 1)
        return
    for i in range(0, count * <Py_ssize_t>sizeof(record_t), 64):
        prefetch(pages.ahead + i)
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
        keys = sorter.distinct_keys(points)
        column.store_scores(keys, points, <char*>&scores[at * column.itemsize])
        memcpy(&tp[at], sorter.tp + 1, points * sizeof(double))
        memcpy(&fp[at], sorter.fp + 1, points * sizeof(double))
