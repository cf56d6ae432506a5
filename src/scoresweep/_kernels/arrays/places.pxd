# Reading numbers that index a table. They may lie in the caller's own array, so each is clamped.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from scoresweep._kernels.arrays.columns cimport BLOCK, Column

ctypedef fused place_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef inline int check_places(
    Column column, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t places
) except -1:
    if places < 1:
        raise ValueError("the table has no room")
    return column.check_range(start, stop)


cdef inline Py_ssize_t read_places(
    Column column, Py_ssize_t start, Py_ssize_t stop, uint64_t low, uint64_t places, int64_t* out
) noexcept nogil:
    """Copy a block of numbers, less `low` and clamped below `places`. Return how many."""
    cdef Py_ssize_t count = min(BLOCK, stop - start)
    column.places(start, count, low, places - 1, out)
    return count


cdef inline int check_amounts(
    Column amounts, Py_ssize_t start, Py_ssize_t stop, double* buffer
) except -1:
    """Without amounts, fill the buffer with ones for `read_amounts` to return."""
    cdef Py_ssize_t i
    for i in range(BLOCK):
        buffer[i] = 1
    return 0 if amounts is None else amounts.check_range(start, stop)


cdef inline const double* read_amounts(
    Column amounts, Py_ssize_t start, Py_ssize_t count, double* buffer
) noexcept nogil:
    if amounts is None:
        return buffer
    return amounts.reals(start, count, buffer)
