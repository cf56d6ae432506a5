"""Where each group's relevant rows rank. Only the rows up to a bound on the key are sorted.

`records` holds the groups in turn, as `Segments` lays them out: a row's key, then the bits of its
grade if it is relevant, of a negative number if it is not, and of a zero if it is ignored. The
lowest key ranks first.
"""

import numpy as np

from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint64_t

from scoresweep._kernels.arrays.columns cimport BLOCK
from scoresweep._kernels.arrays.rows cimport Block
from scoresweep._kernels.ordering.sorting cimport Sorter
from scoresweep._kernels.portable cimport from_bits


cdef enum:
    SMALL_GROUP = 4096  # gets room for all its rows, which spares counting them

cdef struct Record:
    int64_t key
    int64_t grade

cdef struct Group:
    int64_t places, relevant, others  # how many it has of each
    int64_t bound

cdef struct Place:
    # The fields of `Places` in _summaries/top_rows.py.
    double rank, relevant, grade, hits, first


def find_places(
    const int64_t[:, ::1] records, ends, Py_ssize_t depth, bint ideal, int64_t last_key
):
    """Find the places that a relevant row can take up to rank `depth`, and any that the first can.

    Return them group after group, float64 (places, 5) with the fields of `Place`, and each group's
    number of places, of relevant rows and of other rows, int64 (3, groups).

    records: in, int64 (n + 1, 2), which must not change meanwhile
    ends: in, integers (groups,), where each group's records stop
    depth: in, 1 or more
    ideal: in, whether all the rows rank by grade instead of by key
    last_key: in, a row with a higher key was not retrieved, and has a place only if `ideal`
    """
    bounds = np.r_[0, ends].astype(np.int64)
    if records.shape[1] != 2 or depth < 1 or (np.diff(bounds) < 0).any():
        raise ValueError("the records, ends and depth do not fit")
    if bounds[len(bounds) - 1] >= records.shape[0]:
        raise ValueError("a group lies outside the records")
    cdef const int64_t[::1] starts = bounds
    cdef const Record* rows = <const Record*>&records[0, 0]
    cdef Py_ssize_t size = starts.shape[0] - 1, largest = 0, written = 0, i
    cdef int64_t[:, ::1] table = np.zeros((size + 1, sizeof(Group) // sizeof(int64_t)), np.int64)
    cdef Group* groups = <Group*>&table[0, 0]
    with nogil:
        for i in range(size):
            _survey(rows + starts[i], starts[i + 1] - starts[i], depth, ideal, last_key, groups + i)
            largest, written = max(largest, groups[i].places), written + groups[i].places
    cdef Sorter sorter = Sorter(largest, True)
    cdef double[:, ::1] places = np.empty((written + 1, sizeof(Place) // sizeof(double)))
    written = 0
    with nogil:
        for i in range(size):
            if groups[i].places:
                _sort(rows + starts[i], starts[i + 1] - starts[i], groups[i].bound, ideal, sorter)
                groups[i].places = _write_places(sorter, depth, <Place*>&places[written, 0])
                written += groups[i].places
    return np.asarray(places)[:written], np.asarray(table)[:size, :3].T


cdef inline int64_t _key(Record row, bint ideal) noexcept nogil:
    """The bits of positive floats are in their order. The other rows' ideal keys are -1 or more."""
    return ~row.grade if ideal else row.key


cdef inline bint _is_kept(Record row) noexcept nogil:
    return <uint64_t>row.grade << 1 != 0


cdef void _survey(
    const Record* rows, Py_ssize_t size, Py_ssize_t depth, bint ideal, int64_t last_key,
    Group* group,
) noexcept nogil:
    """Find a bound with `depth` kept rows and a relevant one within it, or else with all the rows
    that were retrieved. Set `places` to no fewer than there are.

    Each stripe of the rows has one row within the highest of the stripes' lowest keys.
    """
    cdef int64_t relevant = 0, kept = 0, first = INT64_MAX, bound = INT64_MAX, lowest, is_relevant
    cdef Py_ssize_t stripes, height, stripe, i
    for i in range(size):
        is_relevant = rows[i].grade > 0
        relevant, kept = relevant + is_relevant, kept + _is_kept(rows[i])
        if not ideal:  # with no branch on the class, which nothing would predict
            first = min(first, (rows[i].key & -is_relevant) | (INT64_MAX & (is_relevant - 1)))
    group.relevant, group.others = relevant, kept - relevant
    if not relevant:
        return
    if depth < kept:
        stripes, bound = depth + size - kept, INT64_MIN
        height = size // stripes
        for stripe in range(stripes):
            lowest = INT64_MAX
            for i in range(stripe * height, (stripe + 1) * height):
                lowest = min(lowest, _key(rows[i], ideal))
            bound = max(bound, lowest)
    group.bound = min(bound, -2) if ideal else min(max(bound, first), last_key)
    group.places = size
    for i in range(size if size > SMALL_GROUP else 0):
        group.places -= _key(rows[i], ideal) > group.bound


cdef void _sort(
    const Record* rows, Py_ssize_t size, int64_t bound, bint ideal, Sorter sorter
) noexcept nogil:
    cdef Block block
    cdef Py_ssize_t count, kept, i
    cdef Record row
    sorter.clear()
    while size:
        count, kept = min(size, BLOCK), 0
        for i in range(count):
            row = rows[i]
            block.keys[kept], block.weights[kept] = _key(row, ideal), from_bits(row.grade)
            kept += (_key(row, ideal) <= bound) & (ideal or _is_kept(row))
        sorter.add(block.keys, NULL, block.weights, kept)
        rows, size = rows + count, size - count
    sorter.sort()


cdef Py_ssize_t _write_places(Sorter sorter, Py_ssize_t depth, Place* out) noexcept nogil:
    """Walk the sorted rows tie by tie. There are never more places than rows."""
    cdef Py_ssize_t size = sorter.lower + sorter.upper, start = 0, written = 0, end, last, i
    cdef double hits = 0, none_yet = 1, tied, relevant, grades, share, partners
    while start < size and (start < depth or none_yet > 0):
        end, last, relevant, grades = start, sorter.lower if start < sorter.lower else size, 0, 0
        while end < last and sorter.packed[end] == sorter.packed[start]:
            relevant += sorter.weights[end] > 0
            grades += sorter.weights[end] * (sorter.weights[end] > 0)
            end += 1
        tied = end - start
        # Beside one relevant row, `partners` is the chance that another of its tie is relevant too.
        share, partners = relevant / tied, (relevant - 1) / max(tied - 1, 1)
        for i in range(end - start if relevant else 0):
            if start + i >= depth and none_yet == 0:
                break
            out[written] = Place(
                start + i + 1, share, grades / tied, share * (hits + 1 + i * partners), 0
            )
            if none_yet > 0:
                out[written].first = none_yet * (relevant / (tied - i))
                none_yet *= (tied - i - relevant) / (tied - i)
            written += 1
        start, hits = end, hits + relevant
    return written
