"""Add floats without rounding, so that a sum is the same in any order and however it is cut.

Every finite double is a whole number of 2 ** -1074. A sum is held as such a number, in *digits* of
32 bits that each lie in an int64. *Places* count bits from 2 ** -1074 up.
"""

import numpy as np

from libc.math cimport isfinite, ldexp
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from scoresweep._kernels.portable cimport bit_length, bits_of, from_bits
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_top_exponent, (const double *a, Py_ssize_t b), (a, b))
    SS_TWIN(int, ss_count_steps,
        (const double *a, Py_ssize_t b, double c, double d, uint64_t *e), (a, b, c, d, e))
    """
    int _top_exponent_on "ss_top_exponent_on"(bint, const double*, Py_ssize_t)
    bint _count_steps_on "ss_count_steps_on"(
        bint, const double*, Py_ssize_t, double, double, uint64_t*
    )

cdef enum:
    DIGITS = 68  # the 2098 places of a double, and room for carries
    STRETCH = 1024  # values that each have up to 2 ** 51 steps, and so add up within an int64
    GRID_BITS = 51
    LAST_GRID_PLACE = 2044  # above it, a value added to the grid could overflow
    HEADROOM = 2  # bits, so that the next stretch is likely to fit the same grid
    FULL_BIN = 16  # values per bin, from which `_thin` saves time


def condense(const double[:, :] values):
    """Return float64 (a few, columns), whose columns have exactly the same sums.

    The result depends on those sums alone. A column with an infinity or a NaN keeps only those.

    values: in, float64 (n, columns)
    """
    cdef Py_ssize_t size = values.shape[0], column, height = 1
    room = np.empty((DIGITS, values.shape[1]))
    cdef double[:, ::1] out = room
    with nogil:
        for column in range(values.shape[1]):
            height = _condense_run(
                <const char*>&values[0, column] if size else NULL, values.strides[0], size,
                &out[0, column], column, out.shape[1], height,
            )
    return room[:height].copy()


def condense_bins(const double[::1] values, const int64_t[::1] places, Py_ssize_t bins):
    """Like `condense`, with a column for each bin.

    values: in, float64 (n,)
    places: in, int64 (n,), each value's bin
    bins: in, how many there are
    """
    if places.shape[0] != values.shape[0] or bins < 1:
        raise ValueError("the places or the bins do not fit the values")
    if values.shape[0] // FULL_BIN >= bins:
        values, places = _thin(values, places, bins)
    cdef Py_ssize_t size = values.shape[0], height = 1, start = 0, i, at
    room = np.empty((DIGITS, bins))
    cdef double[:, ::1] out = room
    cdef double[::1] gathered = np.empty(size + 1)
    cdef int64_t[::1] ends = np.zeros(bins + 1, np.int64)
    cdef uint64_t last = bins - 1
    with nogil:
        # A counting sort. Both indexes are clamped, since the places are read twice.
        for i in range(size):
            ends[min(<uint64_t>places[i], last) + 1] += 1
        for i in range(bins):
            ends[i + 1] += ends[i]
        for i in range(size):
            at = min(<uint64_t>places[i], last)
            gathered[min(ends[at], size)] = values[i]
            ends[at] += 1
        for i in range(bins):
            at = max(start, min(ends[i], size))
            height = _condense_run(
                <const char*>&gathered[start], sizeof(double), at - start, &out[0, i], i, bins,
                height,
            )
            start = at
    return room[:height].copy()


cdef tuple _thin(const double[::1] values, const int64_t[::1] places, Py_ssize_t bins):
    """Fewer values and their places, with the same sum in each bin.

    Each value is cut at two grids, so coarse that plain sums of the pieces never round. The result
    starts with each bin's two sums. What lies below the finer grid is rare, and follows as it is.
    """
    cdef Py_ssize_t size = values.shape[0], written = 2 * bins, i
    cdef int bits = GRID_BITS - bit_length(size), place
    with nogil:
        place = _top_exponent_on(avx2_in_use(), &values[0], size) + 52 - bits
    if not bits <= place <= LAST_GRID_PLACE:
        return values, places
    cdef double[::1] kept = np.empty(written + size)
    cdef int64_t[::1] kept_places = np.empty(written + size, np.int64)
    cdef double grid = _grid(place), fine_grid = _grid(place - bits), coarse, rest, fine
    cdef uint64_t last = bins - 1, at
    with nogil:
        for i in range(written):
            kept[i], kept_places[i] = 0, i // 2
        for i in range(size):
            at = min(<uint64_t>places[i], last)
            coarse = (values[i] + grid) - grid
            rest = values[i] - coarse
            fine = (rest + fine_grid) - fine_grid
            kept[2 * at] += coarse
            kept[2 * at + 1] += fine
            if rest != fine:
                kept[written], kept_places[written] = rest - fine, at
                written += 1
    return kept[:written], kept_places[:written]


cdef Py_ssize_t _condense_run(
    const char* values, Py_ssize_t stride, Py_ssize_t size,
    double* out, Py_ssize_t column, Py_ssize_t width, Py_ssize_t height,
) noexcept nogil:
    """Write one column of the result, whose top is `out`, and return the height of all so far.

    The earlier columns are filled up with zeros where this one is taller.
    """
    cdef int64_t digits[DIGITS]
    cdef double parts[DIGITS]
    cdef double stretch[STRETCH]
    cdef double unbounded = 0
    cdef Py_ssize_t start = 0, count, used = 0, i
    cdef int place = 0
    cdef bint adjacent = stride == sizeof(double) and <size_t>values % sizeof(double) == 0
    if size:
        memset(digits, 0, sizeof(digits))
    while start < size:
        count = min(STRETCH, size - start)
        for i in range(0 if adjacent else count):
            memcpy(stretch + i, values + (start + i) * stride, sizeof(double))
        unbounded += _add_stretch(
            <const double*>values + start if adjacent else stretch, count, &place, digits
        )
        start += count
        if start % (STRETCH << 16) == 0:
            _carry(digits)
    if size:
        used = _write_parts(digits, unbounded, parts)
    for i in range(height, used):
        memset(out + i * width - column, 0, column * sizeof(double))
    for i in range(max(height, used)):
        out[i * width] = parts[i] if i < used else 0
    return max(height, used)


cdef double _add_stretch(
    const double* values, Py_ssize_t count, int* likely_place, int64_t* digits
) noexcept nogil:
    """Add the finite values to the digits, and return the sum of the others.

    Each pass rounds the values to a grid, and what that cuts off to a finer one, and adds up the
    steps of both as integers. One pass is nearly always enough.
    """
    cdef double rests[STRETCH]
    cdef uint64_t steps[2]
    cdef int place = likely_place[0], fine_place
    cdef double grid, fine_grid, rest
    cdef bint fits = False
    cdef Py_ssize_t i
    if place >= GRID_BITS:
        fine_place = place - GRID_BITS
        fits = _count_steps_on(avx2_in_use(), values, count, _grid(place), _grid(fine_place), steps)
    while not fits:
        place = _top_exponent_on(avx2_in_use(), values, count) + 52 - GRID_BITS + HEADROOM
        if place > LAST_GRID_PLACE:
            return _add_singly(values, count, digits)
        place = max(place, GRID_BITS)
        if values != rests:
            likely_place[0] = place
        fine_place = place - GRID_BITS
        grid, fine_grid = _grid(place), _grid(fine_place)
        fits = _count_steps_on(avx2_in_use(), values, count, grid, fine_grid, steps)
        if fits or fine_place == 0:
            break
        _add_steps(digits, <int64_t>steps[0], place)
        _add_steps(digits, <int64_t>steps[1], fine_place)
        for i in range(count):
            rest = values[i] - ((values[i] + grid) - grid)
            rests[i] = rest - ((rest + fine_grid) - fine_grid)
        values = rests
    _add_steps(digits, <int64_t>steps[0], place)
    _add_steps(digits, <int64_t>steps[1], fine_place)
    return 0


cdef inline double _grid(int place) noexcept nogil:
    """3 * 2 ** 51 steps, the step being the bit at `place`."""
    return from_bits(<uint64_t>(place + 1) << 52 | 1ULL << GRID_BITS)


cdef double _add_singly(const double* values, Py_ssize_t count, int64_t* digits) noexcept nogil:
    cdef double unbounded = 0, value
    cdef Py_ssize_t i
    cdef int place
    for i in range(count):
        value = values[i]
        if isfinite(value):
            place = max(<int>(bits_of(value) >> 52 & 0x7FF) - 1, 0)
            _add_steps(digits, <int64_t>ldexp(value, 1074 - place), place)
        else:
            unbounded += value
    return unbounded


cdef inline int _top_exponent "ss_top_exponent"(
    const double* values, Py_ssize_t count
) noexcept nogil:
    """The largest exponent field. No value has a bit at or above that place plus 52."""
    cdef int32_t top = 0
    cdef Py_ssize_t i
    for i in range(count):
        top = max(top, <int32_t>(bits_of(values[i]) >> 32) & 0x7FFFFFFF)
    return top >> 20


cdef inline int _count_steps "ss_count_steps"(
    const double* values, Py_ssize_t count, double grid, double fine_grid, uint64_t* steps
) noexcept nogil:
    """Adding the much larger `grid` rounds a value, and the sum's bits then count its steps.

    False if a value is too large for `grid`, or has bits below those of `fine_grid`.
    """
    cdef uint64_t coarse_bits = 0, fine_bits = 0, strayed = 0, left = 0
    cdef double value, coarse, rest, fine
    cdef Py_ssize_t i
    for i in range(count):
        value = values[i]
        coarse = value + grid
        rest = value - (coarse - grid)
        fine = rest + fine_grid
        coarse_bits += bits_of(coarse)
        fine_bits += bits_of(fine)
        strayed |= bits_of(coarse) ^ bits_of(grid)
        left |= bits_of(rest) ^ bits_of(fine - fine_grid)
    steps[0] = coarse_bits - <uint64_t>count * bits_of(grid)
    steps[1] = fine_bits - <uint64_t>count * bits_of(fine_grid)
    return strayed >> 52 == 0 and left << 1 == 0


cdef inline void _add_steps(int64_t* digits, int64_t steps, int place) noexcept nogil:
    cdef int64_t scale = <int64_t>1 << place % 32
    cdef int64_t low = (steps & 0xFFFFFFFFLL) * scale, high = (steps >> 32) * scale
    digits += place // 32
    digits[0] += low & 0xFFFFFFFFLL
    digits[1] += (low >> 32) + (high & 0xFFFFFFFFLL)
    digits[2] += high >> 32


cdef void _carry(int64_t* digits) noexcept nogil:
    """Bring each digit within 2 ** 31 of 0, so that a negative sum is as short as a positive."""
    cdef int64_t carried
    cdef int i
    for i in range(DIGITS - 1):
        carried = (digits[i] + 0x80000000LL) >> 32
        digits[i] -= carried * 0x100000000LL
        digits[i + 1] += carried


cdef Py_ssize_t _write_parts(int64_t* digits, double unbounded, double* parts) noexcept nogil:
    """Write the digits that are not 0 as doubles, from the highest down, and return how many."""
    cdef Py_ssize_t used = 0
    cdef int i
    if unbounded != 0:
        parts[0] = unbounded
        return 1
    _carry(digits)
    for i in range(DIGITS - 1, -1, -1):
        if digits[i]:
            parts[used] = ldexp(<double>digits[i], 32 * i - 1074)
            used += 1
            if not isfinite(parts[0]):
                break
    return used
