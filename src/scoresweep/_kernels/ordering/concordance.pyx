"""Rank one class of a bucket against the other, without sorting them.

One class is spread over pigeonholes of equal width, about two holes per row. A row of the other
class then gets its rank from the start of its hole and a look at the four keys from there. Keys of
later holes are larger, so they do no harm.

That is all that ROC AUC needs, and it spreads the rarer class. Average precision sorts only the
positives, and spreads the negatives unless the positives are rare.
"""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcpy, memset

from scoresweep._kernels.curves.integrals cimport add_pairs
from scoresweep._kernels.ordering.partition cimport (
    LARGEST_PAGE, Pages, Weighted, first_page, next_page,
)
from scoresweep._kernels.portable cimport Wide, add_product, bit_length, prefetch
from scoresweep._kernels.vector cimport (
    avx2_in_use, count_up_to_avx2, running_starts_avx2, twice_ranks_avx2, weighted_ranks_avx2,
)

cdef enum:
    WINDOW = 4
    FULLEST_HOLE = 24  # ties or skew beyond this are left to the sort
    MOST_ROWS = 1 << 22

assert WINDOW == 4  # vector.h compares one window at a time, and knows this layout
assert sizeof(Weighted) == 16


cdef class PairCounter:
    """Room for buckets of up to `largest_bucket` rows.

    One allocation holds the index: `keys`, `weights` and `weights_before`, each with room for the
    rows and a WINDOW of padding, then `starts`, with one entry more than there are holes.

    largest_bucket: in, a number of rows
    """

    def __cinit__(self, Py_ssize_t largest_bucket):
        cdef Py_ssize_t rows = min(max(largest_bucket, 0), MOST_ROWS), room = rows + WINDOW
        self.index.keys = <int64_t*>PyMem_Malloc(24 * room + (4 << _hole_bits(rows, rows)) + 4)
        if not self.index.keys:
            raise MemoryError()
        self.index.weights = <double*>(self.index.keys + room)
        self.index.weights_before = self.index.weights + room
        self.index.starts = <uint32_t*>(self.index.weights_before + room)

    def __dealloc__(self):
        PyMem_Free(self.index.keys)

    cdef bint add(
        self, Sums* sums, const Totals* totals, const Bucket* bucket, Point before
    ) noexcept nogil:
        """Add the bucket's ROC area, given FP and TP before it. False to decline."""
        cdef int rare = bucket.counts[1] <= bucket.counts[0]
        if not _fill(&self.index, bucket, rare):
            return False
        if totals.weighted:
            return _add_weighted(sums, totals, &self.index, bucket, rare, before)
        _add_counted(sums, &self.index, bucket, rare, before.tp)
        return True

    cdef bint spread_negatives(self, const Bucket* bucket) noexcept nogil:
        """For the next two methods, of a bucket without weights. False to decline."""
        return _fill(&self.index, bucket, 0)

    cdef void add_spread(self, Sums* sums, const Bucket* bucket, Point before) noexcept nogil:
        """Add the bucket's ROC area."""
        _add_counted(sums, &self.index, bucket, 0, before.tp)

    cdef void count_negatives(
        self, const int64_t* keys, Py_ssize_t count, double before, double* out
    ) noexcept nogil:
        """For each of these keys of the bucket, write `before` plus the negatives up to it."""
        cdef Index index = self.index
        if avx2_in_use():
            count_up_to_avx2(
                keys, count, index.keys, index.starts, index.origin, index.shift, before, out
            )
        else:
            _count_up_to(keys, count, index, before, out)

    cdef bint count_by_positives(
        self, const Bucket* bucket, const int64_t* keys, Py_ssize_t count, double before,
        double* out,
    ) noexcept nogil:
        """Like `count_negatives` for the distinct, sorted keys of few positives. False to decline.

        Those are spread instead, each plus 1, so that a negative's rank is the keys below it.
        """
        cdef Py_ssize_t rows = bucket.counts[0] + bucket.counts[1], i
        if rows > MOST_ROWS or bucket.last_key >= INT64_MAX - 1:
            return False
        cdef uint64_t origin = bucket.first_key, span = <uint64_t>bucket.last_key + 1 - origin
        cdef int shift = max(0, bit_length(span) - _hole_bits(count, rows))
        cdef Py_ssize_t holes = (span >> shift) + 1
        self.index.origin, self.index.shift = origin, shift
        memset(self.index.starts, 0, 4 * (holes + 1))
        for i in range(count):
            self.index.keys[i] = keys[i] + 1
            self.index.starts[(<uint64_t>keys[i] + 1 - origin) >> shift] += 1
        for i in range(count, count + WINDOW):
            self.index.keys[i] = INT64_MAX
        if not _to_starts(self.index.starts, holes + 1):
            return False
        cdef int64_t buffer[LARGEST_PAGE]
        cdef double ranks[LARGEST_PAGE]
        cdef uint32_t* negatives = <uint32_t*>self.index.weights  # of each rank
        cdef Pages pages = first_page(bucket, 0)
        memset(negatives, 0, 4 * (count + 1))
        while pages.count:
            self.count_negatives(_keys(&pages, buffer), pages.count, 0, ranks)
            for i in range(pages.count):
                prefetch(pages.ahead + 8 * i)
                negatives[<Py_ssize_t>ranks[i]] += 1
            next_page(&pages)
        for i in range(count):
            before += negatives[i]
            out[i] = before
        return True


cdef inline int _hole_bits(Py_ssize_t placed, Py_ssize_t rows) noexcept nogil:
    return bit_length(max(placed + placed // 2, rows // 8, 1))


cdef inline const int64_t* _keys(const Pages* pages, int64_t* buffer) noexcept nogil:
    """A page's keys, every second one being a weight if there are weights."""
    cdef Py_ssize_t i
    if pages.bucket.record_bytes >= 8:
        return <const int64_t*>pages.records
    for i in range(pages.count):
        buffer[i] = (<const int32_t*>pages.records)[i]
    return buffer


cdef bint _fill(Index* index, const Bucket* bucket, int spread) noexcept nogil:
    if bucket.counts[0] + bucket.counts[1] > MOST_ROWS or bucket.last_key == INT64_MAX:
        return False
    cdef Py_ssize_t placed = bucket.counts[spread], i
    cdef Py_ssize_t step = 2 if bucket.record_bytes == sizeof(Weighted) else 1
    cdef uint64_t origin = bucket.first_key, span = <uint64_t>bucket.last_key - origin
    cdef int bits = _hole_bits(placed, placed + bucket.counts[1 - spread])
    cdef int shift = max(0, bit_length(span) - bits)
    cdef Py_ssize_t holes = (span >> shift) + 1
    cdef int64_t buffer[LARGEST_PAGE]
    cdef const int64_t* keys
    cdef int64_t* placed_keys = index.keys
    cdef double* weights = index.weights
    cdef uint32_t* hole
    cdef uint32_t place
    index.origin, index.shift = origin, shift

    # Counted one slot up, so that placing leaves each hole's start in its own slot.
    cdef uint32_t* ends = index.starts + 1
    memset(index.starts, 0, 4 * (holes + 1))
    cdef Pages pages = first_page(bucket, spread)
    while pages.count:
        keys = _keys(&pages, buffer)
        for i in range(pages.count):
            prefetch(pages.ahead + 8 * step * i)
            ends[(<uint64_t>keys[step * i] - origin) >> shift] += 1
        next_page(&pages)
    if not _to_starts(ends, holes):
        return False
    pages = first_page(bucket, spread)
    while pages.count:
        keys = _keys(&pages, buffer)
        for i in range(pages.count):
            hole = ends + ((<uint64_t>keys[step * i] - origin) >> shift)
            place = hole[0]
            hole[0] = place + 1
            placed_keys[place] = keys[step * i]
            if step == 2:
                weights[place] = (<const Weighted*>keys)[i].weight
        next_page(&pages)
    for i in range(placed, placed + WINDOW):
        placed_keys[i], weights[i] = INT64_MAX, 0
    return True


cdef inline bint _to_starts(uint32_t* holes, Py_ssize_t count) noexcept nogil:
    """Replace counts by the sum of those before; false if one is too large."""
    cdef uint32_t start = 0, size
    cdef Py_ssize_t done = 0, i
    if avx2_in_use():
        done = running_starts_avx2(holes, 0, count, &start, FULLEST_HOLE)
    for i in range(done, count):
        size = holes[i]
        if size > FULLEST_HOLE:
            return False
        holes[i] = start
        start += size
    return True


cdef void _add_counted(
    Sums* sums, const Index* index, const Bucket* bucket, int spread, double tp_before
) noexcept nogil:
    cdef int64_t buffer[LARGEST_PAGE]
    cdef const int64_t* keys
    cdef uint64_t total = 0
    cdef Pages pages = first_page(bucket, 1 - spread)
    while pages.count and bucket.counts[spread]:
        keys = _keys(&pages, buffer)
        if avx2_in_use():
            total += twice_ranks_avx2(
                keys, pages.count, index.keys, index.starts, index.origin, index.shift, pages.ahead
            )
        else:
            total += _twice_ranks(keys, pages.count, index[0], pages.ahead)
        next_page(&pages)
    cdef uint64_t all_pairs = 2 * bucket.counts[0] * bucket.counts[1]
    cdef Wide pairs = Wide(total if spread else all_pairs - total, 0)
    add_product(&pairs, bucket.counts[0], 2 * <uint64_t>tp_before)
    add_pairs(sums, pairs)


cdef inline uint64_t _twice_ranks(
    const int64_t* keys, Py_ssize_t count, Index index, uintptr_t ahead
) noexcept nogil:
    """For each key, twice the placed keys below it plus those equal to it, summed."""
    cdef const uint32_t* hole
    cdef uint64_t total = 0, at
    cdef Py_ssize_t i, j
    cdef int64_t key
    for i in range(count):
        prefetch(ahead + 8 * i)
        key = keys[i]
        hole = index.starts + ((<uint64_t>key - index.origin) >> index.shift)
        at = hole[0]
        total += 2 * at
        while True:
            for j in range(WINDOW):
                total += (index.keys[at + j] < key) + (index.keys[at + j] <= key)
            at += WINDOW
            if at >= hole[1]:
                break
    return total


cdef inline void _count_up_to(
    const int64_t* keys, Py_ssize_t count, Index index, double before, double* out
) noexcept nogil:
    cdef const uint32_t* hole
    cdef Py_ssize_t i, j, at, reached
    for i in range(count):
        hole = index.starts + ((<uint64_t>keys[i] - index.origin) >> index.shift)
        reached = at = hole[0]
        while True:
            for j in range(WINDOW):
                reached += index.keys[at + j] <= keys[i]
            at += WINDOW
            if at >= hole[1]:
                break
        out[i] = before + reached


cdef bint _add_weighted(
    Sums* sums, const Totals* totals, Index* index, const Bucket* bucket, int spread,
    Point before,
) noexcept nogil:
    cdef double scales[2]
    cdef double partials[WINDOW + 2]
    cdef double placed = 0
    cdef Py_ssize_t i
    scales[0], scales[1] = totals.fp_scale, totals.tp_scale
    for i in range(bucket.counts[spread] + 1):
        index.weights[i] *= scales[spread]
        index.weights_before[i] = placed
        placed += index.weights[i]

    memset(partials, 0, sizeof(partials))
    cdef Pages pages = first_page(bucket, 1 - spread)
    while pages.count:
        if avx2_in_use():
            weighted_ranks_avx2(
                pages.records, pages.count, index.keys, index.weights, index.weights_before,
                index.starts, index.origin, index.shift, pages.ahead, scales[1 - spread], partials,
            )
        else:
            _weighted_ranks(&pages, index[0], scales[1 - spread], partials)
        next_page(&pages)

    cdef double ranked = partials[WINDOW + 1], all_pairs = 2 * placed * ranked
    cdef double in_window = (partials[0] + partials[1]) + (partials[2] + partials[3])
    cdef double ahead = 2 * partials[WINDOW] + in_window
    cdef double behind = all_pairs - ahead
    if behind < all_pairs / 1024:
        return False  # the difference has lost digits, and a perfect ranking must be exactly 1
    cdef double negatives = ranked if spread else placed
    cdef double positives = placed if spread else ranked
    sums.concordant += (ahead if spread else behind) + 2 * negatives * (before.tp * scales[1])
    sums.discordant += (behind if spread else ahead) + 2 * positives * (before.fp * scales[0])
    return True


cdef inline void _weighted_ranks(
    const Pages* pages, Index index, double scale, double* out
) noexcept nogil:
    """Add to `out` the pair weights from each place of the window, those from before the window,
    and the weight of these rows.
    """
    cdef const Weighted* rows = <const Weighted*>pages.records
    cdef const uint32_t* hole
    cdef double partials[WINDOW + 2]
    cdef double weight
    cdef Py_ssize_t i, j, at
    cdef int64_t key
    cdef int times
    memcpy(partials, out, sizeof(partials))
    for i in range(pages.count):
        prefetch(pages.ahead + 16 * i)
        key, weight = rows[i].key, rows[i].weight * scale
        hole = index.starts + ((<uint64_t>key - index.origin) >> index.shift)
        at = hole[0]
        partials[WINDOW] += weight * index.weights_before[at]
        partials[WINDOW + 1] += weight
        while True:
            for j in range(WINDOW):
                times = (index.keys[at + j] < key) + (index.keys[at + j] <= key)
                partials[j] += weight * (index.weights[at + j] * times)
            at += WINDOW
            if at >= hole[1]:
                break
    memcpy(out, partials, sizeof(partials))
