from libc.stdint cimport int64_t, uint32_t, uint64_t

from scoresweep._kernels.curves.integrals cimport Point, Sums, Totals
from scoresweep._kernels.ordering.partition cimport Bucket


cdef struct Index:
    # One class's rows, spread over holes.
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
    cdef bint spread_negatives(self, const Bucket* bucket) noexcept nogil
    cdef void add_spread(self, Sums* sums, const Bucket* bucket, Point before) noexcept nogil
    cdef bint count_by_positives(
        self, const Bucket* bucket, const int64_t* keys, Py_ssize_t count, double before,
        double* out,
    ) noexcept nogil
    cdef void count_negatives(
        self, const int64_t* keys, Py_ssize_t count, double before, double* out
    ) noexcept nogil
