"""Summaries of bootstrap resamples, each resample being a number of times for every unit.

A row of `draws` is one resample. It holds those numbers themselves or, for Poisson(1), 16 random
bits a unit, which a table of quantiles turns into one.
"""

import numpy as np

from libc.math cimport exp
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint64_t

from scoresweep._kernels.areas cimport AREA_COUNT, areas_of_points

ctypedef fused draw_t:
    uint16_t
    double

cdef uint8_t POISSON[1 << 16]


cdef void _fill_poisson() noexcept:
    cdef double mass = exp(-1), reached = mass
    cdef int bits, times = 0
    for bits in range(1 << 16):
        while (bits + 0.5) / (1 << 16) > reached:
            times += 1
            mass /= times
            reached += mass
        POISSON[bits] = times


_fill_poisson()


def resampled_sums(
    const draw_t[:, ::1] draws, const int64_t[::1] units, const int64_t[::1] cells,
    const double[::1] amounts, double[:, ::1] out,
):
    """Add each entry's amount, as many times as its unit was drawn, to its cell of `out`."""
    cdef Py_ssize_t resample, i
    cdef uint64_t last_unit = draws.shape[1] - 1, last_cell = out.shape[1] - 1
    if not units.shape[0] == cells.shape[0] == amounts.shape[0] or out.shape[0] != draws.shape[0]:
        raise ValueError("the entries, draws and out do not fit")
    if draws.shape[1] == 0 or out.shape[1] == 0:
        raise ValueError("there is no room for the entries")
    with nogil:
        for resample in range(draws.shape[0]):
            for i in range(units.shape[0]):
                out[resample, min(<uint64_t>cells[i], last_cell)] += amounts[i] * _times(
                    draws[resample, min(<uint64_t>units[i], last_unit)]
                )


def resampled_areas(
    const draw_t[:, ::1] draws, const int64_t[::1] entries, const double[::1] weights,
    int area, double[::1] out,
):
    """One area for each resample, or NaN.

    `entries` runs by falling score, as `4 * unit + 2 * (begins a point) + class`.
    """
    cdef Py_ssize_t size = entries.shape[0], resample, points, first
    cdef double areas[<int>AREA_COUNT]
    if out.shape[0] != draws.shape[0] or (weights is not None and weights.shape[0] != size):
        raise ValueError("the entries, draws and out do not fit")
    if size == 0 or draws.shape[1] == 0 or not 0 <= area < AREA_COUNT:
        raise ValueError("there is nothing to resample")
    cdef const double* amounts = NULL
    if weights is not None:
        amounts = &weights[0]
    cdef double[::1] tp = np.empty(size + 1), fp = np.empty(size + 1)
    with nogil:
        for resample in range(draws.shape[0]):
            points = _sweep(
                &draws[resample, 0], draws.shape[1], &entries[0], amounts, size, &tp[0], &fp[0]
            )
            first = 0  # leading points that no row was drawn for have no precision
            while first < points and tp[first + 1] + fp[first + 1] == 0:
                first += 1
            areas_of_points(&tp[first], &fp[first], points - first, True, 1 << area, areas)
            out[resample] = areas[area]


cdef inline Py_ssize_t _sweep(
    const draw_t* draws, uint64_t units, const int64_t* entries, const double* weights,
    Py_ssize_t size, double* tp, double* fp,
) noexcept nogil:
    cdef double positives = 0, negatives = 0, amount
    cdef double sides[3]
    cdef Py_ssize_t points = 0, i
    cdef uint64_t entry
    sides[0], sides[1], sides[2] = 0, 1, 0
    tp[0] = fp[0] = 0
    for i in range(size):
        entry = entries[i]
        amount = _times(draws[min(entry >> 2, units - 1)])
        if weights:
            amount *= weights[i]
        positives += amount * sides[entry & 1]
        negatives += amount * sides[(entry & 1) + 1]
        points += entry >> 1 & 1
        tp[points], fp[points] = positives, negatives
    return points


cdef inline double _times(draw_t draw) noexcept nogil:
    if draw_t is double:
        return draw
    else:
        return POISSON[draw]
