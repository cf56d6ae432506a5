cimport cython
from libc.stdint cimport int64_t


cdef struct Group:
    # Both arrays have the negatives first, and then the positives.
    const int64_t* keys[2]
    const double* amounts[2]  # NULL if there are none
    Py_ssize_t counts[2]


@cython.final
cdef class Segments:
    cdef int64_t[::1] keys
    cdef double[::1] amounts
    cdef int64_t[:, ::1] bounds
    cdef bint weighted, has_amounts
    cdef readonly Py_ssize_t size

    cdef Group group(self, Py_ssize_t number) noexcept nogil
