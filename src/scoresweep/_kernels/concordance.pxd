from libc.stdint cimport int64_t, uint32_t, uint64_t

from scoresweep._kernels.integrals cimport Point, Sums, Totals
from scoresweep._kernels.partition cimport Bucket


cdef struct Index:
    # The rarer class's rows, spread over holes.
    int64_t* keys
    double* weights
    double* weights_before  # for each row, the weight of those placed before it
    uint32_t* starts  # for each hole, its first row
    uint64_t origin
    int shift


cdef class PairCounter:
    cdef Index index

    cdef bint add(
        self, Sums* sums, const Totals* totals, const Bucket* bucket, Point before
    ) noexcept nogil
