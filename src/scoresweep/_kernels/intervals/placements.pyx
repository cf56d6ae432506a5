"""Each row's *placement*: how many rows of the other class outscore it, with a tie counting half.

That is all that the slopes of ROC AUC need, and it takes neither a sort nor a random access. The
keys are scattered into streams, one for each bucket and class. Within a bucket, each key is
replaced by its placement. A replay of the scatter then reads them back in the order of the rows.

Every place follows from the private record of each row's stream, so none can leave the arrays.
The four stages run in turn, and within a stage any chunks or buckets may run side by side.
"""

import numpy as np

from libc.stdint cimport (
    INT64_MAX, INT64_MIN, UINT32_MAX, int64_t, uint16_t, uint32_t, uint64_t, uintptr_t,
)
from libc.stdlib cimport qsort
from libc.string cimport memset

from scoresweep._kernels.arrays.columns cimport BLOCK
from scoresweep._kernels.arrays.rows cimport Block, Rows
from scoresweep._kernels.ordering.partition cimport BucketMap
from scoresweep._kernels.portable cimport bit_length, prefetch

cdef enum:
    WINDOW = 3  # keys that are compared without a branch
    CROWD = 24  # a hole with more is sorted and searched

MOST_ROWS = UINT32_MAX

cdef struct Holes:
    # One class of a bucket, spread over pigeonholes of equal width.
    int64_t* keys  # with a WINDOW of padding
    uint32_t* starts  # with one more than there are holes
    uint64_t origin
    int shift


cdef class Placements:
    """The stages that give each row its placement, a chunk of rows at a time.

    rows: in, Rows (n,), none of them weighted or ignored
    buckets: in, BucketMap
    grain: in, the rows of a chunk
    """

    cdef Rows rows
    cdef BucketMap buckets
    cdef Py_ssize_t grain
    cdef uint16_t[::1] streams  # of the rows
    cdef int64_t[::1] items  # stream after stream: keys, and then twice the placements
    cdef int64_t[:, ::1] counts  # chunks by streams
    cdef const int64_t[:, ::1] starts  # in `items`, with a last row for the ends of the streams

    def __cinit__(self, Rows rows not None, BucketMap buckets not None, Py_ssize_t grain):
        if rows.weighted or not 0 < rows.size <= UINT32_MAX or grain < 1:
            raise ValueError("the rows or the grain do not fit")
        self.rows, self.buckets, self.grain = rows, buckets, grain
        self.streams, self.items = np.zeros(rows.size, np.uint16), np.empty(rows.size, np.int64)
        self.counts = np.zeros(((rows.size - 1) // grain + 1, 2 * buckets.size), np.int64)
        self.starts = None

    def count(self, Py_ssize_t chunk):
        """Find the streams of a chunk's rows. Return False if one is bad or ignored.

        chunk: in, its number
        """
        cdef Block block
        cdef Py_ssize_t start = self.first_row(chunk, False), size, i
        cdef Py_ssize_t stop = min(start + self.grain, self.rows.size)
        cdef int64_t* counts = &self.counts[chunk, 0]
        memset(counts, 0, self.counts.shape[1] * sizeof(int64_t))
        with nogil:
            while start < stop:
                size = min(BLOCK, stop - start)
                if self.rows.read(start, size, &block) != size:
                    break
                self.buckets.find(&block, size, &self.streams[start])
                for i in range(start, start + size):
                    counts[self.streams[i]] += 1
                start += size
        return start == stop

    def lay_out(self):
        """Give each chunk its places, once all are counted. Return the negatives and positives."""
        within = np.vstack([np.zeros_like(self.counts[0]), np.cumsum(self.counts, axis=0)])
        sizes = within[len(within) - 1]
        if sizes.sum() != self.rows.size:
            raise ValueError("the counts do not fit the rows")
        self.starts = within + (sizes.cumsum() - sizes)
        return sizes.reshape(-1, 2).sum(axis=0).tolist()

    def scatter(self, Py_ssize_t chunk):
        """Put a chunk's keys into their streams. Return False if a row is bad or ignored.

        chunk: in, its number
        """
        cdef Block block
        cdef Py_ssize_t start = self.first_row(chunk, True), size, i, at
        cdef Py_ssize_t stop = min(start + self.grain, self.rows.size)
        cdef int64_t[::1] cursors = np.array(self.starts[chunk])
        cdef int64_t* items = &self.items[0]
        cdef const uint16_t* streams = &self.streams[0]
        with nogil:
            while start < stop:
                size = min(BLOCK, stop - start)
                if self.rows.read(start, size, &block) != size:
                    break
                for i in range(size):
                    at = cursors[streams[start + i]]
                    cursors[streams[start + i]], items[at] = at + 1, block.keys[i]
                    prefetch(<uintptr_t>(items + at) + 64)
                start += size
        return start == stop

    def place(self, Py_ssize_t first, Py_ssize_t last):
        """Replace these buckets' keys by twice their placements. Return the negatives' sum.

        first, last: in, the buckets
        """
        if self.starts is None or not 0 <= first < last <= self.buckets.size:
            raise ValueError("the range does not fit the buckets")
        cdef const int64_t[::1] begins = self.starts[0]
        sizes = np.subtract(self.starts[len(self.starts) - 1], begins).reshape(-1, 2)
        cdef const int64_t[:, ::1] rows = sizes, before = sizes.cumsum(axis=0) - sizes
        cdef Py_ssize_t most = sizes[first:last].max(), bucket, i
        cdef uint64_t total = 0
        cdef int64_t[:, ::1] keys = np.empty((2, most + WINDOW), np.int64)
        cdef uint32_t[:, ::1] starts = np.empty((2, (1 << _hole_bits(most)) + 1), np.uint32)
        cdef Holes holes[2]
        cdef int64_t* items
        cdef int side
        with nogil:
            for bucket in range(first, last):
                items = &self.items[0] + begins[2 * bucket]
                for side in range(2):
                    holes[side].keys, holes[side].starts = &keys[side, 0], &starts[side, 0]
                _place(items, &rows[bucket, 0], &before[bucket, 0], holes)
                for i in range(rows[bucket, 0]):
                    total += items[i]
        return total

    def replay(self, Py_ssize_t chunk, const double[:, ::1] lines, double[::1] out):
        """Write a linear function of the placement of each row of a chunk.

        chunk: in, its number
        lines: in, float64 (2, 2), the intercept and the slope for the negatives and the positives
        out: out, float64 (n,), in the chunk's rows
        """
        cdef Py_ssize_t start = self.first_row(chunk, True), i, at, stream
        if out.shape[0] != self.rows.size or lines.shape[0] != 2 or lines.shape[1] != 2:
            raise ValueError("the lines or out do not fit the rows")
        cdef int64_t[::1] cursors = np.array(self.starts[chunk])
        cdef const int64_t* items = &self.items[0]
        with nogil:
            for i in range(start, min(start + self.grain, self.rows.size)):
                stream = self.streams[i]
                at = cursors[stream]
                cursors[stream] = at + 1
                prefetch(<uintptr_t>(items + at) + 64)
                out[i] = lines[stream & 1, 0] + lines[stream & 1, 1] * (0.5 * items[at])

    cdef Py_ssize_t first_row(self, Py_ssize_t chunk, bint laid_out) except -1:
        if not 0 <= chunk < self.counts.shape[0] or laid_out == (self.starts is None):
            raise ValueError("the chunk does not fit the rows or the stage")
        return chunk * self.grain


cdef inline int _hole_bits(Py_ssize_t rows) noexcept nogil:
    return bit_length(2 * rows + 1)


cdef void _place(
    int64_t* items, const int64_t* rows, const int64_t* before, Holes* holes
) noexcept nogil:
    """`rows` and `before` count the negatives and the positives, in the bucket and before it."""
    cdef int64_t low = INT64_MAX, high = INT64_MIN
    cdef Py_ssize_t i
    for i in range(rows[0] + rows[1]):
        low, high = min(low, items[i]), max(high, items[i])
    if low <= high:
        _spread(items, rows[0], low, high, &holes[0])
        _spread(items + rows[0], rows[1], low, high, &holes[1])
        _rank(items, rows[0], holes[1], rows[1], before[1])
        _rank(items + rows[0], rows[1], holes[0], rows[0], before[0])


cdef void _spread(
    const int64_t* keys, Py_ssize_t size, uint64_t low, uint64_t high, Holes* holes
) noexcept nogil:
    cdef int shift = max(0, bit_length(high - low) - _hole_bits(size))
    cdef Py_ssize_t count = ((high - low) >> shift) + 1, i
    cdef uint32_t* ends = holes.starts + 1  # so that placing leaves each start in its own slot
    cdef uint32_t* hole
    cdef uint32_t start = 0, held, fullest = 0
    holes.origin, holes.shift = low, shift
    memset(holes.starts, 0, (count + 1) * sizeof(uint32_t))
    for i in range(size):
        ends[(<uint64_t>keys[i] - low) >> shift] += 1
    for i in range(count):
        held, ends[i] = ends[i], start
        start, fullest = start + held, max(fullest, held)
    for i in range(size):
        hole = ends + ((<uint64_t>keys[i] - low) >> shift)
        holes.keys[hole[0]] = keys[i]
        hole[0] += 1
    for i in range(size, size + WINDOW):
        holes.keys[i] = INT64_MAX
    for i in range(count if fullest > CROWD else 0):
        if ends[i] - holes.starts[i] > CROWD:
            _sort(holes.keys + holes.starts[i], ends[i] - holes.starts[i])


cdef void _sort(int64_t* keys, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(1, size):
        if keys[i] < keys[i - 1]:  # ties, which crowd the most, are in order already
            qsort(keys, size, sizeof(int64_t), _compare)
            return


cdef int _compare(const void* first, const void* second) noexcept nogil:
    cdef int64_t a = (<const int64_t*>first)[0], b = (<const int64_t*>second)[0]
    return (a > b) - (a < b)


cdef void _rank(
    int64_t* keys, Py_ssize_t size, Holes holes, int64_t placed, int64_t before
) noexcept nogil:
    """Keys of later holes are larger, so a window may reach into them."""
    cdef const uint32_t* hole
    cdef const int64_t* near
    cdef int64_t key, below, up_to
    cdef Py_ssize_t i, j
    for i in range(size):
        key = keys[i]
        hole = holes.starts + ((<uint64_t>key - holes.origin) >> holes.shift)
        near, below, up_to = holes.keys + hole[0], 0, 0
        if hole[1] - hole[0] <= WINDOW:
            for j in range(WINDOW):
                below += near[j] < key
                up_to += near[j] <= key
        elif hole[1] - hole[0] <= CROWD:
            for j in range(hole[1] - hole[0]):
                below += near[j] < key
                up_to += near[j] <= key
        else:
            below = _search(near, hole[1] - hole[0], key, False)
            up_to = _search(near, hole[1] - hole[0], key, True)
        # The largest key of all ties with the padding.
        keys[i] = 2 * before + hole[0] + below + min(hole[0] + up_to, placed)


cdef inline int64_t _search(
    const int64_t* keys, Py_ssize_t size, int64_t key, bint with_ties
) noexcept nogil:
    """How many of these sorted keys lie below the key."""
    cdef Py_ssize_t low = 0, middle
    while low < size:
        middle = (low + size) // 2
        if keys[middle] < key or (with_ties and keys[middle] == key):
            low = middle + 1
        else:
            size = middle
    return low
