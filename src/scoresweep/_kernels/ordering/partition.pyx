"""Scatter rows into buckets of adjacent scores, each small enough to be sorted in cache.

Each bucket has two streams, negatives (2 * bucket) and positives (2 * bucket + 1). A stream is a
chain of pages that grows on demand, so the input is read once and no count taken from it is
trusted. Each thread fills a lane of its own. If each takes consecutive rows, the lanes of a stream,
in turn, hold its records in row order however many threads there are.
"""

import numpy as np

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport INT64_MAX, INT64_MIN, int32_t, int64_t, uint16_t, uint64_t, uintptr_t

from scoresweep._kernels.arrays.columns cimport BLOCK
from scoresweep._kernels.arrays.rows cimport Ahead, Block, Rows, fetch_ahead, is_packed
from scoresweep._kernels.portable cimport bit_length, prefetch, unlikely
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_slots,
        (const int64_t *a, Py_ssize_t b, const void *c, uint64_t *d), (a, b, c, d))
    """
    int _slots_on "ss_slots_on"(bint, const int64_t*, Py_ssize_t, const void*, uint64_t*)

cdef enum:
    CACHE_LINE = 64
    MOST_BUCKETS = 8192  # before ties double them; a stream's number must fit 16 bits
    SLOT_BITS_A_BUCKET = 4


cdef class BucketMap:
    """Bucket b holds the keys from floors[b] up to floors[b + 1], cut at a sample's quantiles.

    A table of equal slots gives each key a first guess, and `steps` rounds of binary search mend
    it. Floors move onto slot edges where that keeps buckets even, so well-spread scores need no
    search at all, and skewed ones a few rounds. A much repeated key gets a bucket to itself.

    sorted_sample: in, int64 (k,), keys
    wanted: in, about how many buckets to make
    """

    def __cinit__(self, const int64_t[::1] sorted_sample, Py_ssize_t wanted):
        cdef Py_ssize_t n = sorted_sample.shape[0]
        wanted = max(1, min(wanted, n // 2, MOST_BUCKETS))
        self.ruler = fit_ruler(
            &sorted_sample[0] if n else NULL, n, n // wanted // 2,
            bit_length(wanted) + SLOT_BITS_A_BUCKET,
        )
        # The padding lets the search step past the last floor.
        self.floors = np.full(8 * wanted + 8, INT64_MAX, np.int64)
        self.slots = np.empty(_slot(self.ruler, self.ruler.high) + 1, np.uint16)
        _place_floors(self, sorted_sample, wanted)
        _fill_slots(self)

    cdef void find(self, const Block* block, Py_ssize_t count, uint16_t* streams) noexcept nogil:
        cdef const uint16_t* slots = &self.slots[0]
        cdef const int64_t* floors = &self.floors[0]
        cdef uint64_t found[BLOCK]
        cdef uint64_t last = self.size - 1
        cdef Py_ssize_t i, reach
        cdef int step
        find_slots(&self.ruler, block.keys, count, found)
        if not self.steps:
            for i in range(count):
                streams[i] = 2 * slots[found[i]] + block.positive[i]
            return
        for i in range(count):
            found[i] = slots[found[i]]
        for step in range(self.steps - 1, -1, -1):
            reach = 1 << step
            for i in range(count):
                found[i] += reach & -<Py_ssize_t>(block.keys[i] >= floors[found[i] + reach])
        for i in range(count):  # the largest key of all also matches the padding
            streams[i] = 2 * min(found[i], last) + block.positive[i]


cdef Ruler fit_ruler(
    const int64_t* sample, Py_ssize_t n, Py_ssize_t tail, int slot_bits
) noexcept nogil:
    """At most 2 ** slot_bits slots over these sorted keys, less `tail` of them at each end.

    Scores of both signs, such as logits, leave most keys between them unused: those are skipped.
    """
    cdef Py_ssize_t i
    cdef Ruler ruler
    ruler.low = sample[tail] if n else 0
    ruler.high = max(ruler.low, sample[n - 1 - tail]) if n else 0
    ruler.gap_low = ruler.gap_high = ruler.high
    cdef uint64_t widest = _distance(ruler.low, ruler.high) // 4
    for i in range(tail + 1, n - tail):
        if (
            ruler.low <= sample[i - 1] < sample[i] <= ruler.high
            and _distance(sample[i - 1], sample[i]) > widest
        ):
            ruler.gap_low, ruler.gap_high = sample[i - 1], sample[i]
            widest = _distance(ruler.gap_low, ruler.gap_high)
    ruler.shift = 0
    cdef int span_bits = bit_length(_slot(ruler, ruler.high))
    ruler.shift = max(0, span_bits - slot_bits)
    return ruler


cdef void find_slots(
    const Ruler* ruler, const int64_t* keys, Py_ssize_t count, uint64_t* out
) noexcept nogil:
    _slots_on(avx2_in_use(), keys, count, ruler, out)


cdef inline uint64_t _distance(int64_t low, int64_t high) noexcept nogil:
    return <uint64_t>high - <uint64_t>low


cdef inline uint64_t _slot(Ruler ruler, int64_t key) noexcept nogil:
    cdef uint64_t along = _distance(ruler.low, min(max(key, ruler.low), ruler.gap_low))
    if ruler.gap_high < ruler.high:
        along += _distance(ruler.gap_high, min(max(key, ruler.gap_high), ruler.high))
    return along >> ruler.shift


cdef inline int64_t _first_key(Ruler ruler, uint64_t slot) noexcept:
    cdef int64_t key = <int64_t>(<uint64_t>ruler.low + (slot << ruler.shift))
    if key <= ruler.gap_low:
        return key
    return <int64_t>(<uint64_t>key + _distance(ruler.gap_low, ruler.gap_high))


cdef inline int _slots "ss_slots"(
    const int64_t* keys, Py_ssize_t count, const void* shared, uint64_t* out
) noexcept nogil:
    cdef Ruler ruler = (<const Ruler*>shared)[0]
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = _slot(ruler, keys[i])
    return 0


cdef inline void _add_floor(BucketMap buckets, int64_t floor) noexcept:
    if floor > buckets.floors[buckets.size - 1]:
        buckets.floors[buckets.size] = floor
        buckets.size += 1


cdef void _place_floors(BucketMap buckets, const int64_t[::1] sample, Py_ssize_t wanted) noexcept:
    cdef Py_ssize_t n = sample.shape[0], half = n // wanted // 2, bucket, at
    cdef int64_t key, edge
    buckets.floors[0] = INT64_MIN
    buckets.size = 1
    for bucket in range(1, wanted):
        at = bucket * n // wanted
        key = sample[at]
        if key == sample[at - half] or key == sample[at + half]:
            _add_floor(buckets, key)
            _add_floor(buckets, key + (key < INT64_MAX))
        else:
            edge = _first_key(buckets.ruler, _slot(buckets.ruler, key))
            _add_floor(buckets, edge if edge > sample[max(0, at - 6 * half)] else key)


cdef void _fill_slots(BucketMap buckets) noexcept:
    cdef Py_ssize_t slot, last_slot = buckets.slots.shape[0] - 1, first = 0, last = 0, spread = 0
    cdef int64_t edge
    for slot in range(last_slot):
        edge = _first_key(buckets.ruler, slot + 1)
        while last + 1 < buckets.size and buckets.floors[last + 1] < edge:
            last += 1
        buckets.slots[slot] = first
        spread = max(spread, last - first)
        last += last + 1 < buckets.size and buckets.floors[last + 1] == edge
        first = last
    buckets.slots[last_slot] = first
    buckets.steps = bit_length(max(spread, buckets.size - 1 - first))


cdef class Lane:
    """One thread's pages.

    buckets: in, BucketMap
    rows: in, Rows, which decide the size of a record
    capacity: in, how many rows there is room for
    """

    def __cinit__(self, BucketMap buckets not None, Rows rows not None, Py_ssize_t capacity):
        cdef Py_ssize_t stream, stream_count = 2 * buckets.size, page_count
        cdef unsigned char[::1] pool
        if capacity < 0:
            raise ValueError("capacity is negative")
        self.buckets = buckets
        self.rows_left = capacity
        self.record_bytes = _record_bytes(rows)
        # Every stream ends in a part-filled page: keep that waste under an eighth.
        self.view.page_size = min(max(capacity // stream_count // 128, 1) * 16, LARGEST_PAGE - 16)
        # An odd number of cache lines a page keeps the streams from competing for cache sets.
        self.view.page_size |= CACHE_LINE // self.record_bytes
        self.view.page_bytes = self.view.page_size * self.record_bytes
        page_count = stream_count + capacity // self.view.page_size
        # NumPy asks the system for huge pages, which the scatter needs.
        self.memory = np.empty(page_count * self.view.page_bytes + CACHE_LINE, np.uint8)
        pool = self.memory
        self.view.pool = <char*>&pool[0] + -<uintptr_t>&pool[0] % CACHE_LINE
        self.view.links = <Py_ssize_t*>PyMem_Calloc(page_count, sizeof(Py_ssize_t))
        self.view.counts = <Py_ssize_t*>PyMem_Calloc(stream_count, sizeof(Py_ssize_t))
        self.streams = <Stream*>PyMem_Calloc(stream_count, sizeof(Stream))
        if not (self.view.links and self.view.counts and self.streams):
            raise MemoryError()
        for stream in range(stream_count):
            _open_page(self, stream)

    def __dealloc__(self):
        PyMem_Free(self.view.links)
        PyMem_Free(self.view.counts)
        PyMem_Free(self.streams)

    def scatter(self, Rows rows not None, Py_ssize_t start, Py_ssize_t stop):
        """Add these rows to their streams. Return False at a bad one.

        rows: in, Rows (n,)
        start, stop: in, the rows
        """
        cdef Block block
        cdef uint16_t streams[BLOCK]
        cdef Py_ssize_t kept = 0
        rows.truth.check_range(start, stop)
        if stop - start > self.rows_left or _record_bytes(rows) != self.record_bytes:
            raise ValueError("these rows do not fit the lane")
        self.rows_left -= stop - start
        with nogil:
            _count_open_pages(self, -1)
            while start < stop:
                kept = rows.read(start, min(BLOCK, stop - start), &block)
                if kept < 0:
                    break
                self.buckets.find(&block, kept, streams)
                if self.record_bytes == 4:
                    _append(self, &block, streams, kept, <int32_t*>NULL)
                elif self.record_bytes == 8:
                    _append(self, &block, streams, kept, <int64_t*>NULL)
                else:
                    _append(self, &block, streams, kept, <Weighted*>NULL)
                start += BLOCK
            _count_open_pages(self, 1)
        return kept >= 0


cdef inline Py_ssize_t _record_bytes(Rows rows) noexcept:
    return sizeof(Weighted) if rows.weighted else 8 if rows.scores.itemsize == 8 else 4


cdef inline void _open_page(Lane lane, Py_ssize_t stream) noexcept nogil:
    lane.streams[stream].next = lane.view.pool + lane.pages_used * lane.view.page_bytes
    lane.streams[stream].end = lane.streams[stream].next + lane.view.page_bytes
    lane.pages_used += 1


cdef void _turn_page(Lane lane, Py_ssize_t stream) noexcept nogil:
    cdef Py_ssize_t full = (lane.streams[stream].end - lane.view.pool) // lane.view.page_bytes - 1
    lane.view.links[full] = lane.pages_used
    lane.view.counts[stream] += lane.view.page_size
    _open_page(lane, stream)
    prefetch(<uintptr_t>lane.streams[stream].next)


cdef void _count_open_pages(Lane lane, int sign) noexcept nogil:
    """While scattering, `counts` covers full pages only: take the open ones out, or put them in."""
    cdef Py_ssize_t stream, free_bytes
    cdef int record_bits = bit_length(lane.record_bytes) - 1
    for stream in range(2 * lane.buckets.size):
        free_bytes = lane.streams[stream].end - lane.streams[stream].next
        lane.view.counts[stream] += sign * (lane.view.page_size - (free_bytes >> record_bits))


cdef inline void _append(
    Lane lane, const Block* block, const uint16_t* numbers, Py_ssize_t count, record_t* record
) noexcept nogil:
    cdef Stream* streams = lane.streams
    cdef Ahead ahead = block.ahead
    cdef Py_ssize_t eights = count - count % 8 if is_packed(&ahead, record_t is Weighted) else 0
    cdef Py_ssize_t i = 0, j
    while i < eights:
        fetch_ahead(&ahead, i, record_t is Weighted)
        for j in range(8):
            _append_row(lane, streams, block, numbers[i + j], i + j, record)
        i += 8
    for i in range(eights, count):
        fetch_ahead(&ahead, i, record_t is Weighted)
        _append_row(lane, streams, block, numbers[i], i, record)


cdef inline void _append_row(
    Lane lane, Stream* streams, const Block* block, Py_ssize_t number, Py_ssize_t row,
    record_t* record,
) noexcept nogil:
    cdef Stream* stream = streams + number
    record = <record_t*>stream.next
    if record_t is Weighted:
        record.key = block.keys[row]
        record.weight = block.weights[row]
    else:
        record[0] = <record_t>block.keys[row]
    prefetch(<uintptr_t>(record + 1))  # no further, or each stream would hold two cache lines
    stream.next = <char*>(record + 1)
    if unlikely(<char*>(record + 1) == stream.end):
        _turn_page(lane, number)
