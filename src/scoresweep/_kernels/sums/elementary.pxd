# The logarithm and the exponential, to within about 2 ulps. Those of the C library and of NumPy are
# not used, because their last bit varies with the processor, and the former do not vectorise.

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t, uint64_t

from scoresweep._kernels.arrays.columns cimport BLOCK
from scoresweep._kernels.portable cimport bits_of, choose, from_bits


cdef inline double log_of_normal(double x, int32_t doublings) noexcept nogil:
    """ln(x / 2 ** doublings), for a finite x of at least 2 ** -1022.

    With x = m * 2 ** e and m within a factor of sqrt(2) of 1, ln m = 2 atanh((m - 1) / (m + 1)).
    """
    cdef uint64_t bits = bits_of(x), root_half = 0x3FE6A09E667F3BCDULL
    cdef int32_t exponent = (<int32_t>((bits - root_half) >> 32) >> 20) - doublings
    cdef double m = from_bits(bits - ((bits - root_half) & 0xFFF0000000000000ULL))
    cdef double s = (m - 1) / (m + 1), series = 0
    cdef int term
    for term in range(10, 0, -1):
        series = (series + 2.0 / (2 * term + 1)) * (s * s)
    return exponent * 0.6931471805599453 + ((m - 1) - s * ((m - 1) - series))


cdef inline double log_of(double x) noexcept nogil:
    cdef bint is_tiny = x < 1e-300
    cdef double found = log_of_normal(x * choose(is_tiny, 18446744073709551616.0, 1), 64 * is_tiny)
    return choose(x > 0, choose(x < INFINITY, found, x), choose(x == 0, -INFINITY, NAN))


cdef inline double log1p_of(double x) noexcept nogil:
    """The second term puts back what rounding took from 1 + x."""
    cdef double total = 1 + x
    return log_of(total) + choose((total > 0) & (total < INFINITY), (x - (total - 1)) / total, 0)


cdef inline double whole_grid() noexcept nogil:
    """Adding this rounds a number to a whole one, which the last bits of the sum then hold."""
    return 6755399441055744.0


cdef inline void split_exponentials(
    double* values, double* powers, Py_ssize_t count
) noexcept nogil:
    """Write each of up to BLOCK values as n ln 2 + r. Replace it by exp(r) - 1, and set its power
    to n + `whole_grid()`. Short loops let the steps of many values overlap.
    """
    cdef double tails[BLOCK]
    cdef double x, n, r, r2
    cdef Py_ssize_t i
    for i in range(count):
        x = values[i]
        powers[i] = x * 1.4426950408889634 + whole_grid()
        n = powers[i] - whole_grid()
        values[i] = (x - n * 0.6931471803691238) - n * 1.9082149292705877e-10
    for i in range(count):
        r = values[i]
        r2 = r * r
        tails[i] = (
            (1 / 720.0 + r * (1 / 5040.0)) + r2 * (1 / 40320.0 + r * (1 / 362880.0))
            + r2 * r2 * (
                (1 / 3628800.0 + r * (1 / 39916800.0))
                + r2 * (1 / 479001600.0 + r * (1 / 6227020800.0))
            )
        )
    for i in range(count):
        r = values[i]
        r2 = r * r
        x = (1 / 2.0 + r * (1 / 6.0)) + r2 * ((1 / 24.0 + r * (1 / 120.0)) + r2 * tails[i])
        values[i] = r + r2 * x


cdef inline double times_power(double x, double power) noexcept nogil:
    """x * 2 ** n, for a power as above. The result must be a normal number."""
    return from_bits(bits_of(x) + (bits_of(power) << 52))
