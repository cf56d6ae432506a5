"""Logarithms and exponentials of arrays, with the same bits on every processor, and no warnings."""

import numpy as np

from libc.math cimport fabs

from scoresweep._kernels.arrays.columns cimport BLOCK
from scoresweep._kernels.portable cimport choose
from scoresweep._kernels.sums.elementary cimport (
    log1p_of, log_of, split_exponentials, times_power, whole_grid,
)
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_apply, (int a, double *b, Py_ssize_t c), (a, b, c))
    """
    int _apply_on "ss_apply_on"(bint, int, double*, Py_ssize_t)

cdef enum:
    LOG, EXP, EXPM1, SOFTPLUS


def log(values):
    """Return log(x), as float64 of the same shape.

    values: in, real numbers of any shape
    """
    return _applied(LOG, values)


def exp(values):
    """Return exp(x), as float64 of the same shape.

    values: in, real numbers of any shape
    """
    return _applied(EXP, values)


def expm1(values):
    """Return exp(x) - 1, as float64 of the same shape.

    values: in, real numbers of any shape
    """
    return _applied(EXPM1, values)


def softplus(values):
    """Return log(1 + exp(x)), as float64 of the same shape.

    values: in, real numbers of any shape
    """
    return _applied(SOFTPLUS, values)


cdef _applied(int function, values):
    out = np.array(values, np.float64, order="C")
    cdef double[::1] flat = out.reshape(-1)
    cdef Py_ssize_t start = 0
    with nogil:
        while start < flat.shape[0]:
            _apply_on(avx2_in_use(), function, &flat[start], min(BLOCK, flat.shape[0] - start))
            start += BLOCK
    return out


cdef inline int _apply "ss_apply"(int function, double* values, Py_ssize_t count) noexcept nogil:
    cdef double rests[BLOCK]
    cdef double powers[BLOCK]
    cdef double x, half, scale, found
    cdef Py_ssize_t i
    if function == LOG:
        for i in range(count):
            values[i] = log_of(values[i])
        return 0
    for i in range(count):
        x = choose(function == SOFTPLUS, -fabs(values[i]), values[i])
        rests[i] = choose(x > -750, choose(x < 750, x, 750), -750)
    split_exponentials(rests, powers, count)
    for i in range(count):
        # In two halves, so that the result can overflow, or be subnormal.
        half = (powers[i] - whole_grid()) * 0.5 + whole_grid()
        found = times_power(1 + rests[i], half) * times_power(1, powers[i] - half + whole_grid())
        scale = times_power(1, powers[i])  # where it is used, n is small
        x = choose(fabs(values[i]) < 30, scale * rests[i] + (scale - 1), found - 1)
        found = choose(function == EXPM1, x, found)
        rests[i] = choose(values[i] == values[i], found, values[i])
    if function == SOFTPLUS:
        for i in range(count):
            rests[i] = choose(values[i] > 0, values[i], 0) + log1p_of(rests[i])
    for i in range(count):
        values[i] = rests[i]
    return 0
