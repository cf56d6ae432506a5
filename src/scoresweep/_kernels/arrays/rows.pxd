from libc.stdint cimport int64_t, uint8_t, uintptr_t

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.portable cimport prefetch, prefetch_far


cdef struct Ahead:
    # Where the scores, truth and weights of a coming block lie.
    uintptr_t starts[3]
    uintptr_t strides[3]

cdef struct Block:
    int64_t keys[BLOCK]
    double weights[BLOCK]  # or the row numbers, after `Rows.carry_numbers`
    uint8_t positive[BLOCK]
    Ahead ahead


cdef class Rows:
    cdef Column truth, scores, weights
    cdef int64_t positive, negative, ignored
    cdef bint strict, ignores, numbered
    cdef readonly Py_ssize_t size
    cdef readonly bint weighted

    cdef Py_ssize_t read(self, Py_ssize_t start, Py_ssize_t count, Block* block) noexcept nogil
    cdef bint read_all(self, Py_ssize_t start, Py_ssize_t count, Block* block) noexcept nogil
    cdef Py_ssize_t copy(
        self, Py_ssize_t start, Py_ssize_t count, Block* block, bint close_gaps
    ) noexcept nogil


cdef inline void fetch_ahead(const Ahead* ahead, Py_ssize_t row, bint weighted) noexcept nogil:
    """Called for each row of a block, this loads a coming block while the core is busy."""
    if ahead.strides[0] > 32:  # a column of a matrix, where nearly every row is a cache miss
        prefetch_far(ahead.starts[0] + ahead.strides[0] * row)
    else:
        prefetch(ahead.starts[0] + ahead.strides[0] * row)
    prefetch(ahead.starts[1] + ahead.strides[1] * row)
    if weighted:
        prefetch(ahead.starts[2] + ahead.strides[2] * row)


cdef inline bint is_packed(const Ahead* ahead, bint weighted) noexcept nogil:
    """Whether eight rows share a cache line in each array, so that one `fetch_ahead` serves all."""
    return max(ahead.strides[0], ahead.strides[1], ahead.strides[2] if weighted else 0) <= 8
