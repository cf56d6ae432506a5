from libc.stdint cimport int64_t, uint32_t, uint64_t, uintptr_t


cdef extern from "vector.h" nogil:
    bint has_avx2 "ss_has_avx2"()
    Py_ssize_t running_starts_avx2 "ss_running_starts"(
        uint32_t* holes, Py_ssize_t at, Py_ssize_t end, uint32_t* start, uint32_t most
    )
    uint64_t twice_ranks_avx2 "ss_twice_ranks"(
        const int64_t* keys, Py_ssize_t count, const int64_t* placed, const uint32_t* starts,
        uint64_t origin, int shift, uintptr_t ahead,
    )
    void weighted_ranks_avx2 "ss_weighted_ranks"(
        const char* rows, Py_ssize_t count, const int64_t* placed, const double* weights,
        const double* weights_before, const uint32_t* starts, uint64_t origin, int shift,
        uintptr_t ahead, double scale, double* out,
    )


cdef bint avx2_in_use() noexcept nogil
