from libc.stdint cimport int64_t, uint8_t, uint32_t


cdef class Sorter:
    cdef void* memory
    cdef int64_t* packed
    cdef int64_t* spare
    cdef double* weights
    cdef double* spare_weights
    cdef uint32_t* holes
    cdef uint32_t* crowded
    cdef Py_ssize_t capacity, lower, upper, lower_points
    cdef bint weighted
    # The result of `make_curve`. Point 0 holds the counts before these rows.
    cdef double* tp
    cdef double* fp

    cdef void clear(self) noexcept nogil
    cdef void add(
        self, const int64_t* keys, const uint8_t* positive, const double* weights, Py_ssize_t count
    ) noexcept nogil
    cdef void sort(self) noexcept nogil
    cdef Py_ssize_t make_curve(self, double tp_before, double fp_before) noexcept nogil
    cdef const int64_t* distinct_keys(self, Py_ssize_t points) noexcept nogil


cdef inline int64_t pack(int64_t key, bint positive) noexcept nogil:
    """Trade the key's sign for the class. Keys of one sign keep their order."""
    return <int64_t>(((<unsigned long long>key << 1) | positive) ^ 0x8000000000000000ULL)
