"""Bring each group's rows together as `Segments`, a stretch of neighbouring groups at a time.

If each group's rows are adjacent, a stretch is read where it lies. Otherwise the rows are first
scattered to their stretches, which are few enough for each to keep its end in the cache. Rows that
are ignored, or that weigh nothing, are dropped.
"""

import numpy as np

from libc.stdint cimport int64_t, uint16_t, uint32_t, uintptr_t

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.arrays.places cimport place_t
from scoresweep._kernels.arrays.rows cimport Block, Rows, fetch_ahead
from scoresweep._kernels.ordering.segments cimport Segments
from scoresweep._kernels.portable cimport choose, prefetch, unlikely

cpdef enum:
    MOST_SHIFT = 15  # so that a tag fits 16 bits


def adjacent_segments(Rows rows not None, edges, Column grades):
    """Return the Segments of some adjacent groups, or None at a bad row.

    rows: in, Rows (n,)
    edges: in, integers (groups + 1,), the row at which each group starts, and the end of the last
    grades: in, Column (n,), above 0 in the positive rows; or None
    """
    copied = np.array(edges, np.int64)
    if not len(copied) or (copied[1:] < copied[:len(copied) - 1]).any():
        raise ValueError("the edges do not fit together")
    cdef const int64_t[::1] ends = copied
    cdef Py_ssize_t groups = ends.shape[0] - 1, start = ends[0], stop = ends[groups]
    _check_rows(rows, grades, start, stop)
    # Each row is written to both classes and kept in one, so each has room for all the rows.
    cdef Segments made = Segments(groups, 2 * (stop - start), rows.weighted, grades is not None)
    cdef int64_t* keys = &made.keys[0]
    cdef double* amounts = &made.amounts[0] if made.has_amounts else NULL
    cdef Py_ssize_t negative = 0, positive = stop - start, group = 0, count, end, i
    cdef Block block
    with nogil:
        made.bounds[1, :] = positive
        while start < stop:
            count, i = min(BLOCK, stop - start), 0
            if not _read(rows, grades, start, count, &block):
                break
            for end in range(0, count, 8):
                fetch_ahead(&block.ahead, end, rows.weighted)
            while i < count:
                end = min(count, ends[group + 1] - start)
                while i < end:
                    keys[negative] = keys[positive] = block.keys[i]
                    if amounts:
                        amounts[negative] = amounts[positive] = block.weights[i]
                    positive += block.positive[i] & 1
                    negative += block.positive[i] == 0
                    i += 1
                while group < groups and ends[group + 1] == start + i:
                    group += 1
                    made.bounds[0, group], made.bounds[1, group] = negative, positive
            start += count
    return made if start >= stop else None


cdef class Stretches:
    """Rows that are scattered by stretch. Each has a key, a *tag* and perhaps an amount.

    A tag is the row's class and then its group's place in the stretch. Each chunk of the rows has
    a piece of each stretch, from `starts` to `limits`, which it has filled up to `ends`.

    rows: in, Rows (n,)
    grades: in, Column (n,), above 0 in the positive rows; or None
    size: in, how many groups there are
    shift: in, up to MOST_SHIFT; a stretch has 2 ** shift groups
    counts: in, integers (chunks, stretches), how many rows each chunk has of each stretch
    """

    cdef Rows rows
    cdef Column grades
    cdef Py_ssize_t size
    cdef int shift
    cdef bint has_amounts
    cdef int64_t[:, ::1] starts, ends, limits
    cdef int64_t[::1] keys
    cdef uint16_t[::1] tags
    cdef double[::1] amounts

    def __cinit__(self, Rows rows not None, Column grades, Py_ssize_t size, int shift, counts):
        counts = np.array(counts, np.int64, ndmin=2)
        if not (0 < size < 1LL << 32 and 0 <= shift <= MOST_SHIFT):
            raise ValueError("size or shift is out of range")
        if counts.shape[1] != ((size - 1) >> shift) + 1:
            raise ValueError("the counts do not fit the stretches")
        if counts.min() < 0 or counts.max() > rows.size or counts.sum() > rows.size:
            raise ValueError("the counts do not fit the rows")
        self.rows, self.grades = rows, grades
        self.size, self.shift, self.has_amounts = size, shift, rows.weighted or grades is not None
        limits = counts.T.cumsum().reshape(counts.T.shape).T.copy()
        self.starts, self.ends, self.limits = limits - counts, limits - counts, limits
        self.keys = np.empty(rows.size + 1, np.int64)
        self.tags = np.empty(rows.size + 1, np.uint16)
        self.amounts = np.empty(rows.size + 1 if self.has_amounts else 1)

    def scatter(self, Py_ssize_t chunk, Py_ssize_t start, const place_t[::1] groups):
        """Copy a chunk's rows. Return False at a bad one, or if they are not as they were counted.

        chunk, start: in, its number and its first row
        groups: in, unsigned (rows,), their group numbers
        """
        cdef uint32_t stretches[BLOCK]
        cdef uint16_t tags[BLOCK]
        cdef Py_ssize_t done = 0, size = groups.shape[0], count, i
        cdef uint32_t number, last = self.size - 1, place_bits = (1 << self.shift) - 1
        cdef int shift = self.shift
        cdef Block block
        _check_rows(self.rows, self.grades, start, start + size)
        if not 0 <= chunk < self.ends.shape[0]:
            raise ValueError("there is no such chunk")
        with nogil:
            while done < size:
                count = min(BLOCK, size - done)
                if not _read(self.rows, self.grades, start + done, count, &block):
                    break
                for i in range(count):
                    number = min(<uint32_t>groups[done + i], last)
                    stretches[i] = number >> shift
                    tags[i] = (block.positive[i] & 1) << shift | (number & place_bits)
                if not self.append(chunk, &block, stretches, tags, count):
                    break
                done += count
        return done == size

    cdef bint append(
        self, Py_ssize_t chunk, const Block* block, const uint32_t* stretches,
        const uint16_t* tagged, Py_ssize_t count,
    ) noexcept nogil:
        cdef int64_t* ends = &self.ends[chunk, 0]
        cdef const int64_t* limits = &self.limits[chunk, 0]
        cdef int64_t* keys = &self.keys[0]
        cdef uint16_t* tags = &self.tags[0]
        cdef double* amounts = &self.amounts[0] if self.has_amounts else NULL
        cdef bint drops = _drops(self.rows)
        cdef Py_ssize_t i
        cdef int64_t at
        for i in range(count):
            if i & 7 == 0:
                fetch_ahead(&block.ahead, i, self.rows.weighted)
            at = ends[stretches[i]]
            if unlikely(at >= limits[stretches[i]]):
                return False
            keys[at], tags[at] = block.keys[i], tagged[i]
            if amounts:
                amounts[at] = block.weights[i]
            ends[stretches[i]] = at + (not drops or block.positive[i] < 2)
            prefetch(<uintptr_t>(keys + at + 8))
            prefetch(<uintptr_t>(tags + at + 16))
        return True

    def segments(self, Py_ssize_t stretch):
        """Return a stretch's Segments, once all the chunks are scattered.

        stretch: in, its number
        """
        if not 0 <= stretch < self.ends.shape[1]:
            raise ValueError("there is no such stretch")
        cdef Py_ssize_t width = 1 << self.shift, chunk, i, at = 0, count
        cdef Py_ssize_t groups = min(width, self.size - stretch * width)
        cdef const int64_t[::1] starts = np.array(self.starts[:, stretch])
        cdef const int64_t[::1] ends = np.array(self.ends[:, stretch])
        cdef Segments made = Segments(
            groups, np.subtract(ends, starts).sum(), self.rows.weighted, self.grades is not None
        )
        cdef int64_t[::1] table = np.zeros(2 * width + 1, np.int64)
        cdef int64_t* cursors = &table[0]
        cdef const uint16_t* tags = &self.tags[0]
        cdef const int64_t* keys = &self.keys[0]
        cdef int64_t* placed = &made.keys[0]
        with nogil:
            for chunk in range(starts.shape[0]):
                for i in range(starts[chunk], ends[chunk]):
                    cursors[tags[i]] += 1
            for i in range(2 * width + 1):
                count, cursors[i] = cursors[i], at
                at += count
            for i in range(groups + 1):
                made.bounds[0, i], made.bounds[1, i] = cursors[i], cursors[width + i]
            for chunk in range(starts.shape[0]):
                for i in range(starts[chunk], ends[chunk]):
                    at = cursors[tags[i]]
                    cursors[tags[i]] = at + 1
                    placed[at] = keys[i]
                    if made.has_amounts:
                        made.amounts[at] = self.amounts[i]
        return made


cdef int _check_rows(Rows rows, Column grades, Py_ssize_t start, Py_ssize_t stop) except -1:
    if grades is not None:
        grades.check_range(start, stop)
    return rows.truth.check_range(start, stop)


cdef inline bint _drops(Rows rows) noexcept nogil:
    return rows.weighted or rows.ignores


cdef inline bint _read(
    Rows rows, Column grades, Py_ssize_t start, Py_ssize_t count, Block* block
) noexcept nogil:
    """The weights become the amounts, and the class of a dropped row becomes 2."""
    cdef double buffer[BLOCK]
    cdef const double* values
    cdef Py_ssize_t i
    cdef bint drops = _drops(rows)
    if not (rows.read_all(start, count, block) if drops else rows.read(start, count, block) >= 0):
        return False
    for i in range(count if drops else 0):
        block.positive[i] = block.positive[i] if block.weights[i] > 0 else 2
    if grades is not None:
        values = grades.reals(start, count, buffer)
        for i in range(count):
            block.weights[i] = choose(block.positive[i] == 1, values[i], 0)
    return True
