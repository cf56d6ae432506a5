from libc.stdint cimport int64_t, uint8_t

from scoresweep._kernels.columns cimport BLOCK, Column


cdef struct Block:
    int64_t keys[BLOCK]
    double weights[BLOCK]
    uint8_t positive[BLOCK]


cdef class Rows:
    cdef Column truth, scores, weights
    cdef int64_t positive, negative, ignored
    cdef bint strict, ignores
    cdef readonly Py_ssize_t size
    cdef readonly bint weighted

    cdef Py_ssize_t read(self, Py_ssize_t start, Py_ssize_t count, Block* block) noexcept nogil
