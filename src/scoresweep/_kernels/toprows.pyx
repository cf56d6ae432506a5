"""Where each group's relevant rows rank. Only they are sorted, and the rest are counted past them.

`records` holds the groups in turn, as `Segments` lays them out: a row's key, then the bits of its
grade if it is relevant, of a negative number if it is not, and of 0 if it is ignored. A *rung* is a
distinct key of a relevant row.
"""

import numpy as np

from libc.stdint cimport int64_t

from scoresweep._kernels.columns cimport BLOCK
from scoresweep._kernels.partition cimport Weighted
from scoresweep._kernels.portable cimport bits_of
from scoresweep._kernels.rows cimport Block
from scoresweep._kernels.sorting cimport Sorter


cdef struct Rung:
    int64_t ahead  # rows between the rung before and this one
    int64_t tied  # rows with this key
    int64_t relevant  # of those

cdef struct Place:
    # The fields of `Places` in _summaries/top_rows.py.
    double rank, relevant, grade, hits, first


def find_places(const int64_t[:, ::1] records, ends, Py_ssize_t depth, bint ideal):
    """The places up to rank `depth` that a relevant row can take, and all those of the first rung.

    Return them as rows, group after group, and a table of each group's number of places, of
    relevant rows and of other rows. With `ideal`, rows rank by grade. `records` must not change.
    """
    bounds = np.r_[0, ends].astype(np.int64)
    if records.shape[1] != 2 or depth < 1 or (np.diff(bounds) < 0).any():
        raise ValueError("the records, ends and depth do not fit")
    if bounds[len(bounds) - 1] >= records.shape[0]:
        raise ValueError("a group lies outside the records")
    cdef const int64_t[::1] starts = bounds
    cdef const Weighted* rows = <const Weighted*>&records[0, 0]
    cdef Py_ssize_t groups = starts.shape[0] - 1, group, most = 0, written = 0, size, rungs, i
    cdef int64_t[:, ::1] counts = np.empty((3, groups), np.int64)
    cdef int64_t relevant, others
    with nogil:
        for group in range(groups):
            relevant = others = 0
            for i in range(starts[group], starts[group + 1]):
                relevant += rows[i].weight > 0
                others += rows[i].weight < 0
            counts[1, group], counts[2, group], most = relevant, others, max(most, relevant)
    cdef Sorter sorter = Sorter(most, True)
    cdef int64_t[:, ::1] ladder = np.empty((min(most, depth) + 1, 3), np.int64)
    cdef double[:, ::1] places = np.empty((starts[groups] + 1, sizeof(Place) // sizeof(double)))
    cdef Rung* counted = <Rung*>&ladder[0, 0]
    with nogil:
        for group in range(groups):
            counts[0, group], size = 0, starts[group + 1] - starts[group]
            if counts[1, group]:
                rungs = _sort_relevant(rows + starts[group], size, ideal, sorter)
                _count(
                    rows + starts[group], size, ideal, sorter.distinct_keys(rungs),
                    min(rungs, depth), counted,
                )
                counts[0, group] = _write_places(
                    counted, min(rungs, depth), sorter.tp, depth, <Place*>&places[written, 0]
                )
                written += counts[0, group]
    return np.asarray(places)[:written], np.asarray(counts)


cdef inline int64_t _key(const Weighted* row, bint ideal) noexcept nogil:
    """The lowest key ranks first. The bits of positive floats are in their order."""
    return -<int64_t>bits_of(max(row.weight, 0.0) + 0.0) if ideal else row.key


cdef Py_ssize_t _sort_relevant(
    const Weighted* rows, Py_ssize_t size, bint ideal, Sorter sorter
) noexcept nogil:
    """Return the number of rungs, and leave the running sum of their grades in `sorter.tp`."""
    cdef Block block
    cdef Py_ssize_t count, kept, i
    sorter.clear()
    while size:
        count, kept = min(size, BLOCK), 0
        for i in range(count):
            block.keys[kept], block.weights[kept] = _key(rows + i, ideal), rows[i].weight
            block.positive[kept] = 1
            kept += rows[i].weight > 0
        sorter.add(block.keys, block.positive, block.weights, kept)
        rows, size = rows + count, size - count
    return sorter.tally(0, 0)


cdef void _count(
    const Weighted* rows, Py_ssize_t size, bint ideal, const int64_t* keys, Py_ssize_t rungs,
    Rung* out,
) noexcept nogil:
    """Count the rows at and ahead of the first so many rungs."""
    cdef Py_ssize_t near[BLOCK]
    cdef Py_ssize_t count, kept, at, left, half, i
    cdef int64_t key, last = keys[rungs - 1]
    cdef bint tied
    for i in range(rungs):
        out[i] = Rung(0, 0, 0)
    while size:
        count, kept = min(size, BLOCK), 0
        for i in range(count):
            near[kept] = i
            kept += (_key(rows + i, ideal) <= last) & (rows[i].weight != 0)
        for i in range(kept):
            key, at, left = _key(rows + near[i], ideal), 0, rungs
            while left > 1:
                half = left // 2
                at += half & -<Py_ssize_t>(keys[at + half - 1] < key)
                left -= half
            tied = keys[at] == key
            out[at].ahead += not tied
            out[at].tied += tied
            out[at].relevant += rows[near[i]].weight > 0
        rows, size = rows + count, size - count


cdef Py_ssize_t _write_places(
    const Rung* ladder, Py_ssize_t rungs, const double* grades, Py_ssize_t depth, Place* out
) noexcept nogil:
    """Each place stands for a row of the group, so there are never more places than rows."""
    cdef Py_ssize_t rank = 0, written = 0, rung, i
    cdef double hits = 0, none_yet = 1, tied, relevant, partners
    for rung in range(rungs):
        tied, relevant = ladder[rung].tied, ladder[rung].relevant
        # Beside one relevant row, the chance that another row of its tie is relevant too.
        partners = (relevant - 1) / max(tied - 1, 1)
        rank += ladder[rung].ahead
        for i in range(ladder[rung].tied):
            if rank >= depth and none_yet == 0:
                return written
            rank += 1
            out[written] = Place(
                rank, relevant / tied, (grades[rung + 1] - grades[rung]) / tied,
                relevant / tied * (hits + 1 + i * partners), none_yet * (relevant / (tied - i)),
            )
            none_yet *= max(tied - i - relevant, 0) / (tied - i)
            written += 1
        hits += relevant
    return written
