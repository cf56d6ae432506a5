from libc.stdint cimport int64_t


cdef extern from "vector.h" nogil:
    bint has_avx2 "ss_has_avx2"()
    Py_ssize_t moves_avx2 "ss_moves_avx2"(const int64_t* packed, Py_ssize_t count, int64_t* moves)


cdef bint avx2_in_use() noexcept nogil
