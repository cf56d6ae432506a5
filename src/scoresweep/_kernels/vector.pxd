from libc.stddef cimport ptrdiff_t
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
    int64_t pair_balance_avx2 "ss_pair_balance"(
        const int64_t* first, Py_ssize_t firsts, const int64_t* second, Py_ssize_t seconds
    )
    Py_ssize_t keep_up_to_avx2 "ss_keep_up_to"(int64_t* keys, Py_ssize_t count, int64_t last)
    Py_ssize_t keep_floats_avx2 "ss_keep_floats"(float* values, Py_ssize_t count, float lowest)
    Py_ssize_t place_in_windows_avx2 "ss_place_in_windows"(
        const int64_t* rungs, const int64_t* keys, Py_ssize_t i, Py_ssize_t count, uint64_t* places
    )
    void turn_eight_rows_avx2 "ss_turn_eight_rows"(
        const char* data, const ptrdiff_t* offsets, Py_ssize_t columns, char* out, Py_ssize_t pitch
    )
    void count_up_to_avx2 "ss_count_up_to"(
        const int64_t*, Py_ssize_t, const int64_t*, const uint32_t*, uint64_t, int, double, double*
    )
    void weighted_ranks_avx2 "ss_weighted_ranks"(
        const char* rows, Py_ssize_t count, const int64_t* placed, const double* weights,
        const double* weights_before, const uint32_t* starts, uint64_t origin, int shift,
        uintptr_t ahead, double scale, double* out,
    )


cdef bint avx2_in_use() noexcept nogil
