"""Count rows by score in a hash table, for inputs with few distinct scores."""

cimport cython
import numpy as np

from libc.stdint cimport int64_t, uint16_t, uint64_t

from scoresweep._kernels.arrays.columns cimport BLOCK
from scoresweep._kernels.arrays.rows cimport Ahead, Block, Rows, fetch_ahead, is_packed
from scoresweep._kernels.portable cimport scramble, unlikely

cdef enum:
    MOST_PROBES = 32

cdef struct Entry:
    int64_t key
    double amounts[2]


@cython.final
cdef class TieTable:
    """Entries of a key and the weights of its negatives and positives, in 2 ** bits slots.

    Slots are sparse, so that keys seldom collide, and entries dense, so that they stay in cache.

    bits: in, from 2 to 17
    """

    cdef uint16_t[::1] slots  # an entry's number, or 0
    cdef int64_t[:, ::1] entries
    cdef int bits
    cdef Py_ssize_t size

    def __cinit__(self, int bits):
        if not 2 <= bits <= 17:
            raise ValueError("bits is out of range")
        self.bits = bits
        self.slots = np.zeros((1 << bits) + MOST_PROBES, np.uint16)
        # Empty slots lead to entry 0, which is that of key 0 and needs no slot.
        self.entries = np.zeros(((1 << (bits - 2)) + 1, 3), np.int64)
        self.size = 1

    def add(self, Rows rows not None, Py_ssize_t start, Py_ssize_t stop):
        """Count these rows. Return False at a bad row, or if there are too many scores.

        rows: in, Rows (n,)
        start, stop: in, the rows
        """
        cdef Block block
        cdef Py_ssize_t kept
        rows.truth.check_range(start, stop)
        with nogil:
            while start < stop:
                kept = rows.read(start, min(BLOCK, stop - start), &block)
                if kept < 0 or not (
                    self.count(&block, kept, True) if rows.weighted
                    else self.count(&block, kept, False)
                ):
                    break
                start += BLOCK
        return start >= stop

    def used(self):
        """Return the keys, int64 (k,) in no order, and their two weights, float64 (k, 2)."""
        entries = np.asarray(self.entries)[:self.size]
        entries = entries[(entries[:, 1] | entries[:, 2]) != 0]
        return entries[:, 0], entries[:, 1:].view(np.float64)

    cdef inline bint count(
        self, const Block* block, Py_ssize_t count, bint weighted
    ) noexcept nogil:
        cdef uint16_t* slots = &self.slots[0]
        cdef Entry* entries = <Entry*>&self.entries[0, 0]
        cdef uint16_t numbers[BLOCK]
        cdef Entry* entry
        cdef int shift = 64 - self.bits
        cdef Ahead ahead = block.ahead
        cdef Py_ssize_t step = 8 if is_packed(&ahead, weighted) else 1, start = 0, i
        cdef int64_t key
        while start < count:
            fetch_ahead(&ahead, start, weighted)
            for i in range(start, min(start + step, count)):
                numbers[i] = slots[scramble(<uint64_t>block.keys[i]) >> shift]
            start += step
        for i in range(count):
            key, entry = block.keys[i], entries + numbers[i]
            if unlikely(entry.key != key):
                entry = self.probe(slots + (scramble(<uint64_t>key) >> shift), key)
                if not entry:
                    return False
            entry.amounts[block.positive[i]] += block.weights[i] if weighted else 1
        return True

    cdef Entry* probe(self, uint16_t* slot, int64_t key) noexcept nogil:
        cdef Entry* entries = <Entry*>&self.entries[0, 0]
        cdef int step
        for step in range(MOST_PROBES):
            if entries[slot[step]].key == key:
                return entries + slot[step]
            if not slot[step]:
                if self.size == self.entries.shape[0]:
                    break
                slot[step], entries[self.size].key = <uint16_t>self.size, key
                self.size += 1
                return entries + slot[step]
        return NULL
