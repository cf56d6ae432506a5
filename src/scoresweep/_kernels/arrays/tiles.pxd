from libc.stddef cimport ptrdiff_t

from scoresweep._kernels.arrays.columns cimport Column


cdef class Matrix:
    cdef Column entries
    cdef readonly Py_ssize_t rows, width
    cdef Py_ssize_t height, plane_stride, row_stride, column_stride

    cdef int check_rows(self, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef void find_rows(self, Py_ssize_t start, Py_ssize_t count, ptrdiff_t* out) noexcept nogil
    cdef Py_ssize_t load_rows(
        self, Py_ssize_t start, Py_ssize_t count, ptrdiff_t* offsets, char* out
    ) noexcept nogil
    cdef void load(
        self, const ptrdiff_t* offsets, Py_ssize_t count, Py_ssize_t first, Py_ssize_t columns,
        char* tile, Py_ssize_t pitch,
    ) noexcept nogil
