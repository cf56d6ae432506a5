"""Count rows by score in a hash table, for inputs with few distinct scores."""

import numpy as np

from libc.stdint cimport int64_t, uint64_t

from scoresweep._kernels.columns cimport BLOCK
from scoresweep._kernels.portable cimport scramble
from scoresweep._kernels.rows cimport Ahead, Block, Rows, fetch_ahead

cdef enum:
    MOST_PROBES = 32

cdef struct Slot:
    int64_t key
    int64_t counts[2]


cdef class TieTable:
    """2 ** bits slots of (key, negatives, positives)."""

    cdef int64_t[:, ::1] slots
    cdef int bits
    cdef Py_ssize_t room

    def __cinit__(self, int bits):
        if not 2 <= bits <= 24:
            raise ValueError("bits is out of range")
        self.bits = bits
        self.room = 1 << (bits - 2)
        self.slots = np.zeros(((1 << bits) + MOST_PROBES, 3), np.int64)

    def add(self, Rows rows not None, Py_ssize_t start, Py_ssize_t stop):
        """Count these rows. False at a bad row, or if there are too many scores."""
        cdef Block block
        cdef Py_ssize_t kept
        rows.truth.check_range(start, stop)
        with nogil:
            while start < stop:
                kept = rows.read(start, min(BLOCK, stop - start), &block)
                if kept < 0 or not self.count(&block, kept):
                    break
                start += BLOCK
        return start >= stop

    def used(self):
        """The slots in use, in no order."""
        slots = np.asarray(self.slots)
        return slots[(slots[:, 1] | slots[:, 2]) != 0]

    cdef inline bint count(self, const Block* block, Py_ssize_t count) noexcept nogil:
        cdef Slot* slots = <Slot*>&self.slots[0, 0]
        cdef Slot* slot
        cdef Ahead ahead = block.ahead
        cdef int shift = 64 - self.bits
        cdef Py_ssize_t i
        cdef int64_t key
        for i in range(count):
            fetch_ahead(&ahead, i, False)
            key = block.keys[i]
            slot = slots + (scramble(<uint64_t>key) >> shift)
            # An empty slot looks like key 0, which is harmless: counting there claims it.
            if slot.key != key:
                slot = self.probe(slot, key)
                if not slot:
                    return False
            slot.counts[block.positive[i]] += 1
        return True

    cdef Slot* probe(self, Slot* slot, int64_t key) noexcept nogil:
        cdef int step
        for step in range(MOST_PROBES):
            if slot[step].key == key:
                return slot + step
            if not slot[step].counts[0] | slot[step].counts[1]:
                slot[step].key = key
                self.room -= 1
                return slot + step if self.room >= 0 else NULL
        return NULL
