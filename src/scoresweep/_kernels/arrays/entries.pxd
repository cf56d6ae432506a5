from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t, uint8_t

from scoresweep._kernels.arrays.columns cimport Column
from scoresweep._kernels.arrays.tiles cimport Matrix


cdef struct RowFacts:
    # Arrays with an item for each of some rows that are not ignored.
    ptrdiff_t* offsets  # from the first row of the scores, in bytes
    int64_t* truth  # the row's class or, in a multilabel matrix, where its marks begin
    double* weights
    double* softmax[3]  # peaks, shifts and leads


cdef class Entries:
    cdef Matrix scores
    cdef Column classes, weights
    cdef const uint8_t[:, ::1] marks
    cdef const double[:, ::1] softmax
    cdef bint multilabel, has_missing, from_logits
    cdef readonly bint weighted

    cdef Py_ssize_t read_rows(
        self, Py_ssize_t start, Py_ssize_t stop, RowFacts facts
    ) noexcept nogil
    cdef bint to_keys(
        self, const void* items, Py_ssize_t count, RowFacts facts, Py_ssize_t at, int64_t* out
    ) noexcept nogil


cdef RowFacts lay_out_facts(void* memory, Py_ssize_t rows) noexcept nogil

cdef enum:
    FACTS = 6  # the arrays of a RowFacts, whose items take up to eight bytes
