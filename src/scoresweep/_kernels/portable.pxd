from libc.stdint cimport uint64_t, uintptr_t
from libc.string cimport memcpy


cdef extern from "portable.h" nogil:
    ctypedef struct Wide "ss_wide":
        uint64_t low
        uint64_t high

    void prefetch "ss_prefetch"(uintptr_t address)
    void prefetch_far "ss_prefetch_far"(uintptr_t address)
    bint unlikely(bint condition)  # defined by Cython
    int bit_length "ss_bit_length"(uint64_t value)
    void add_product "ss_add_product"(Wide* total, uint64_t a, uint64_t b)


cdef inline uint64_t scramble(uint64_t value) noexcept nogil:
    """Spread any change of `value` over the high bits of the result."""
    return (value ^ (value >> 32)) * 0x9E3779B97F4A7C15ULL


cdef inline Py_ssize_t sampled_row(Py_ssize_t draw, Py_ssize_t draws, Py_ssize_t n) noexcept nogil:
    """One row of the `draw`-th stretch, jittered so that no period in the data can fool it."""
    cdef Py_ssize_t stretch = n // draws
    cdef uint64_t fraction = scramble(scramble(draw + 1)) >> 40
    return draw * stretch + <Py_ssize_t>(fraction * <uint64_t>stretch >> 24)


cdef inline uint64_t bits_of(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    return bits


cdef inline double from_bits(uint64_t bits) noexcept nogil:
    cdef double value
    memcpy(&value, &bits, 8)
    return value


cdef inline double choose(bint condition, double if_true, double if_false) noexcept nogil:
    """By masks, since compilers will not vectorise a choice between floats that may trap."""
    cdef uint64_t mask = -<uint64_t>condition
    return from_bits((bits_of(if_true) & mask) | (bits_of(if_false) & ~mask))
