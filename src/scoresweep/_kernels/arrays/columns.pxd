from libc.stdint cimport int64_t, uint64_t


cdef enum:
    BLOCK = 256  # items converted at a time: a few such blocks stay in the first-level cache


cdef class Column:
    cdef Py_buffer view
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t width, height, stride, row_stride, plane_stride, itemsize
    cdef char kind
    cdef bint swapped, in_place

    cdef int check_range(self, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef const void* items(self, Py_ssize_t start, Py_ssize_t count, void* buffer) noexcept nogil
    cdef const int64_t* integers(
        self, Py_ssize_t start, Py_ssize_t count, int64_t* buffer
    ) noexcept nogil
    cdef void fetch(self, Py_ssize_t start) noexcept nogil
    cdef void places(
        self, Py_ssize_t start, Py_ssize_t count, uint64_t low, uint64_t last, int64_t* out
    ) noexcept nogil
    cdef const double* reals(
        self, Py_ssize_t start, Py_ssize_t count, double* buffer
    ) noexcept nogil
    cdef bint keys(self, Py_ssize_t start, Py_ssize_t count, int64_t* out) noexcept nogil
    cdef void widen(self, const void* items, Py_ssize_t count, double* out) noexcept nogil
    cdef bint to_keys(self, const void* items, Py_ssize_t count, int64_t* out) noexcept nogil
    cdef bint is_nan(self, int64_t key) noexcept nogil
    cdef void store_scores(self, const int64_t* keys, Py_ssize_t count, char* out) noexcept nogil


cdef bint keys_of_reals(const double* values, Py_ssize_t count, int64_t* out) noexcept nogil
cdef void swap_bytes(void* items, Py_ssize_t count, Py_ssize_t itemsize) noexcept nogil
cdef void widen_range(const int64_t* values, Py_ssize_t count, int64_t* ends) noexcept nogil
