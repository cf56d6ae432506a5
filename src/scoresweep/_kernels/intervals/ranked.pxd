# A ranked row is one integer: a number (of the row, or of its unit in a resample), then a bit that
# is set if the row begins a new point of the curve, then a bit that is set if it is positive.

from libc.stdint cimport int64_t, uint64_t


cdef inline int64_t ranked_row(uint64_t number, bint begins, bint positive) noexcept nogil:
    return <int64_t>(number << 2 | <uint64_t>begins << 1 | <uint64_t>positive)


cdef inline uint64_t number_of(uint64_t ranked) noexcept nogil:
    return ranked >> 2


cdef inline int begins_point(uint64_t ranked) noexcept nogil:
    return ranked >> 1 & 1


cdef inline int is_positive(uint64_t ranked) noexcept nogil:
    return ranked & 1
