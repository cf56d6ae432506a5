"""Sums and label counts for each group, with the rows left where they are."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint64_t

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.arrays.places cimport (
    check_amounts, check_places, place_t, read_amounts, read_places,
)
from scoresweep._kernels.arrays.rows cimport Block, Rows, fetch_ahead
from scoresweep._kernels.counts.margins cimport add_margins, spread_margins
from scoresweep._kernels.portable cimport unlikely
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_find_cells,
        (const int64_t *a, const uint8_t *b, Py_ssize_t c, int64_t d, uint8_t *e), (a, b, c, d, e))
    """
    int _find_cells_on "ss_find_cells_on"(
        bint, const int64_t*, const uint8_t*, Py_ssize_t, int64_t, uint8_t*
    )


def number_labels(
    Column labels not None, Py_ssize_t start, Py_ssize_t stop, int64_t low, uint8_t[::1] seen,
    place_t[::1] out,
):
    """Write each label's place in a window, and mark the places that occur.

    labels: in, Column (n,)
    start, stop: in, the rows
    low: in, the label of `seen[0]`
    seen: in and out, uint8 (window + 1,), whose last item stands for all the labels outside
    out: out, unsigned (n,), wide enough for those places
    """
    cdef int64_t places[BLOCK]
    cdef Py_ssize_t count, i
    check_places(labels, start, stop, seen.shape[0])
    if out.shape[0] != labels.size:
        raise ValueError("out does not fit the labels")
    cdef uint8_t* marks = &seen[0]
    cdef place_t* numbers
    with nogil:
        while start < stop:
            count = read_places(labels, start, stop, low, seen.shape[0], places)
            labels.fetch(start + 2 * BLOCK)
            numbers = &out[start]
            for i in range(count):
                numbers[i] = <place_t>places[i]
            for i in range(count):
                if unlikely(not marks[places[i]]):  # a write would take the line from other threads
                    marks[places[i]] = 1
            start += count


def add_by_group(
    const place_t[::1] groups, const uint8_t[::1] cells, Column amounts, double[:, ::1] totals
):
    """Add each row's amount to a cell of its group. A row with no such cell or group is skipped.

    groups: in, unsigned (n,), group numbers
    cells: in, uint8 (n,), or None for the first
    amounts: in, Column (n,), or None for ones
    totals: in and out, float64 (groups, cells)
    """
    cdef double buffer[BLOCK]
    cdef const double* values
    cdef Py_ssize_t start = 0, stop = groups.shape[0], count, i
    cdef uint64_t size = totals.shape[0], width = totals.shape[1], group, cell
    cdef bint has_cells = cells is not None
    if not size * width or (has_cells and cells.shape[0] != stop):
        raise ValueError("the cells or the totals do not fit")
    check_amounts(amounts, 0, stop, buffer)
    cdef double* table = &totals[0, 0]
    with nogil:
        while start < stop:
            count = min(BLOCK, stop - start)
            values = read_amounts(amounts, start, count, buffer)
            for i in range(count):
                group, cell = groups[start + i], cells[start + i] if has_cells else 0
                if not unlikely(group >= size or cell >= width):
                    table[group * width + cell] += values[i]
            start += count


def count_at_threshold(
    Rows rows not None, Py_ssize_t start, const place_t[::1] groups, int64_t last_key,
    double[:, ::1] totals,
):
    """Add each row's weight to its group's TN, FP, FN or TP. Return False at a bad row.

    rows: in, Rows (n,)
    start, groups: in, the first row, and unsigned (k,), the group numbers of the rows from there
    last_key: in, the highest key that is predicted positive
    totals: in and out, float64 (groups, 4)
    """
    cdef uint8_t cells[BLOCK]
    cdef Py_ssize_t done = 0, size = groups.shape[0], count, i
    cdef uint64_t group, known = totals.shape[0]
    cdef Block block
    rows.truth.check_range(start, start + size)
    if not known or totals.shape[1] != 4:
        raise ValueError("the totals do not fit")
    cdef double* table = &totals[0, 0]
    with nogil:
        while done < size:
            count = min(BLOCK, size - done)
            if not rows.read_all(start + done, count, &block):
                break
            _find_cells_on(avx2_in_use(), block.keys, block.positive, count, last_key, cells)
            for i in range(count):
                if i & 7 == 0:
                    fetch_ahead(&block.ahead, i, False)
                group = groups[done + i]
                if not unlikely(group >= known):
                    table[4 * group + cells[i]] += block.weights[i]
            done += count
    return done == size


cdef inline int _find_cells "ss_find_cells"(
    const int64_t* keys, const uint8_t* positive, Py_ssize_t count, int64_t last_key, uint8_t* out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = 2 * (positive[i] & 1) + (keys[i] <= last_key)
    return 0


def count_by_group(
    Column groups not None, Column truth not None, Column pred not None, Column amounts,
    double[:, ::1] margins,
):
    """Add each row to its group's margins (see margins.pxd).

    groups: in, Column (n,) of group numbers
    truth, pred: in, Column (n,) of label numbers; a truth past the last label is ignored
    amounts: in, Column (n,), or None for ones
    margins: in and out, float64 (groups, 4 * labels)
    """
    cdef int64_t numbers[BLOCK]
    cdef int64_t actual[BLOCK]
    cdef int64_t called[BLOCK]
    cdef double buffer[BLOCK]
    cdef const double* values
    cdef Py_ssize_t labels = margins.shape[1] // 4, start = 0, stop = groups.size, count, i
    check_places(groups, 0, stop, margins.shape[0])
    check_places(truth, 0, stop, labels)
    check_places(pred, 0, stop, labels)
    check_amounts(amounts, 0, stop, buffer)
    with nogil:
        while start < stop:
            count = read_places(groups, start, stop, 0, margins.shape[0], numbers)
            read_places(truth, start, stop, 0, labels + 1, actual)
            read_places(pred, start, stop, 0, labels, called)
            values = read_amounts(amounts, start, count, buffer)
            for i in range(count):
                if actual[i] < labels:
                    add_margins(&margins[numbers[i], 0], actual[i], called[i], values[i])
            start += count


def spread_groups(const double[:, ::1] margins, double[:, :, :] out):
    """Turn margins into counts.

    margins: in, float64 (groups, 4 * labels)
    out: out, float64 (4, groups, labels): TP, FP, FN and TN
    """
    cdef Py_ssize_t size = out.shape[2], group, part, label
    if not (size and out.shape[0] == 4 and out.shape[1] == margins.shape[0]):
        raise ValueError("out does not fit the groups")
    if 4 * size != margins.shape[1]:
        raise ValueError("out does not fit the margins")
    cdef int64_t[::1] labels = np.arange(size, dtype=np.int64)
    cdef double[:, ::1] counts = np.empty((4, size))
    with nogil:
        for group in range(margins.shape[0]):
            spread_margins(&margins[group, 0], &labels[0], size, &counts[0, 0], size)
            for part in range(4):
                for label in range(size):
                    out[part, group, label] = counts[part, label]
