"""Where each group's relevant rows rank, which are its positives. The lowest key ranks first.

If only a few ranks are wanted of a small group, its relevant rows are taken best first, and the
rows ahead of each are counted. Otherwise the rows up to a bound on the key are sorted.
"""

import numpy as np

from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint8_t

from scoresweep._kernels.arrays.columns cimport BLOCK
from scoresweep._kernels.ordering.segments cimport Group, Segments
from scoresweep._kernels.ordering.sorting cimport Sorter
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int64_t, ss_lowest_from, (const int64_t *a, Py_ssize_t b, int64_t c), (a, b, c))
    SS_TWIN(int, ss_count_around, (const int64_t *a, Py_ssize_t b, int64_t c, int64_t *d),
        (a, b, c, d))
    """
    int64_t _lowest_from_on "ss_lowest_from_on"(bint, const int64_t*, Py_ssize_t, int64_t)
    int _count_around_on "ss_count_around_on"(bint, const int64_t*, Py_ssize_t, int64_t, int64_t*)

cdef enum:
    SMALL_GROUP = 4096  # stays in the first cache, and gets room for all its rows
    FEW_RANKS = 24

cdef struct Place:
    # The fields of `Places` in _summaries/top_rows.py.
    double rank, relevant, grade, hits, first

cdef struct Walk:
    # Down one group's ranking.
    Place* out
    Py_ssize_t depth
    double hits  # the relevant rows so far
    double none_yet  # the chance that there has been none


def find_places(Segments segments not None, Py_ssize_t depth, bint ideal, int64_t last_key):
    """Find the places that a relevant row can take up to rank `depth`, and any that the first can.

    Return them group after group, float64 (places, 5) with the fields of `Place`, and each group's
    number of them, int64 (groups,).

    segments: in, Segments without weights
    depth: in, 1 or more
    ideal: in, whether the rows rank by grade instead of by key
    last_key: in, a row with a higher key was not retrieved, and has a place only if `ideal`
    """
    if depth < 1 or segments.weighted:
        raise ValueError("the depth or the segments do not fit")
    cdef const int64_t[::1] ideal_keys = _keys_of_grades(segments) if ideal else None
    cdef const int64_t* by_grade = &ideal_keys[0] if ideal else NULL
    cdef int64_t[::1] bounds = np.empty(segments.size, np.int64)
    cdef int64_t[::1] sizes = np.zeros(segments.size, np.int64)
    cdef Py_ssize_t largest = 0, room = 0, size, i
    cdef Group group
    cdef Walk walk
    last_key = INT64_MAX if ideal else last_key
    with nogil:
        for i in range(segments.size):
            group = _group(segments, i, by_grade)
            size = group.counts[0] + group.counts[1]
            if not _is_scanned(&group, depth):
                bounds[i] = min(_bound(&group, depth), last_key)
                size = size if size <= SMALL_GROUP else _count_within(&group, bounds[i])
                largest = max(largest, size)
            room += size
    cdef Sorter sorter = Sorter(largest, True)
    cdef double[:, ::1] places = np.empty((room + 1, sizeof(Place) // sizeof(double)))
    cdef Place* out = <Place*>&places[0, 0]
    with nogil:
        for i in range(segments.size):
            group, walk = _group(segments, i, by_grade), Walk(out, depth, 0, 1)
            if _is_scanned(&group, depth):
                _walk_by_scans(&walk, &group, last_key)
            else:
                _sort(&group, bounds[i], sorter)
                _walk_sorted(&walk, sorter)
            sizes[i], out = walk.out - out, walk.out
    return np.asarray(places)[:out - <Place*>&places[0, 0]], np.asarray(sizes)


cdef _keys_of_grades(Segments segments):
    """For the positives of all the groups. The bits of positive floats are in their order."""
    first, last = segments.bounds[1, 0], segments.bounds[1, segments.size]
    keys = np.zeros(last - first + 1, np.int64)
    if segments.has_amounts:
        np.invert(segments.amounts.base[first:last].view(np.int64), keys[:last - first])
    return keys


cdef inline Group _group(
    Segments segments, Py_ssize_t number, const int64_t* by_grade
) noexcept nogil:
    cdef Group group = segments.group(number)
    if by_grade:
        group.keys[1] = by_grade + (segments.bounds[1, number] - segments.bounds[1, 0])
        group.counts[0] = 0
    return group


cdef inline bint _is_scanned(const Group* group, Py_ssize_t depth) noexcept nogil:
    """Each scan finds at least one relevant row and one rank."""
    if group.counts[0] + group.counts[1] > SMALL_GROUP:
        return group.counts[1] == 0
    return min(depth, group.counts[1]) <= FEW_RANKS


cdef inline bint _is_wanted(const Walk* walk, Py_ssize_t ahead) noexcept nogil:
    return ahead < walk.depth or walk.none_yet > 0


cdef inline void _add_tie(
    Walk* walk, Py_ssize_t ahead, Py_ssize_t tied, double relevant, double grades
) noexcept nogil:
    """Write the places of some tied rows, which are never more than the rows."""
    # Beside one relevant row, `partners` is the chance that another of its tie is relevant too.
    cdef double share = 1, partners = 0, grade = grades
    cdef Py_ssize_t i
    if tied > 1:
        share, partners, grade = relevant / tied, (relevant - 1) / (tied - 1), grades / tied
    for i in range(tied):
        if not _is_wanted(walk, ahead + i):
            break
        walk.out[0] = Place(ahead + i + 1, share, grade, share * (walk.hits + 1 + i * partners), 0)
        if walk.none_yet > 0:
            walk.out.first = walk.none_yet * (relevant / (tied - i))
            walk.none_yet *= (tied - i - relevant) / (tied - i)
        walk.out += 1
    walk.hits += relevant


cdef inline void _walk_by_scans(Walk* walk, const Group* group, int64_t last_key) noexcept nogil:
    cdef const int64_t* keys = group.keys[1]
    cdef Py_ssize_t size = group.counts[1], ahead, i
    cdef int64_t others[2]
    cdef int64_t relevant[2]
    cdef int64_t key = INT64_MIN
    cdef double grades
    cdef bint avx2 = avx2_in_use()
    while walk.hits < size:
        key = _lowest_from_on(avx2, keys, size, key + (walk.hits > 0))
        _count_around_on(avx2, group.keys[0], group.counts[0], key, others)
        ahead = <Py_ssize_t>walk.hits + others[0]
        if key > last_key or not _is_wanted(walk, ahead):
            return
        _count_around_on(avx2, keys, size, key, relevant)
        grades = 0 if group.amounts[1] else relevant[1]
        for i in range(size if group.amounts[1] else 0):
            grades += group.amounts[1][i] * (keys[i] == key)
        _add_tie(walk, ahead, others[1] + relevant[1], relevant[1], grades)


cdef inline int64_t _lowest_from "ss_lowest_from"(
    const int64_t* keys, Py_ssize_t count, int64_t floor
) noexcept nogil:
    """The lowest key that is at least `floor`, or else the largest of all."""
    cdef int64_t lowest = INT64_MAX
    cdef Py_ssize_t i
    for i in range(count):
        lowest = min(lowest, keys[i] if keys[i] >= floor else INT64_MAX)
    return lowest


cdef inline int _count_around "ss_count_around"(
    const int64_t* keys, Py_ssize_t count, int64_t key, int64_t* out
) noexcept nogil:
    """Write how many keys are below this one, and how many equal it."""
    cdef int64_t below = 0, equal = 0
    cdef Py_ssize_t i
    for i in range(count):
        below += keys[i] < key
        equal += keys[i] == key
    out[0], out[1] = below, equal
    return 0


cdef int64_t _bound(const Group* group, Py_ssize_t depth) noexcept nogil:
    """A key with `depth` rows and a relevant one within it, or else with all the rows.

    Each of `depth` stripes of the larger class has a row within the highest of their lowest keys.
    """
    cdef int side = group.counts[1] > group.counts[0]
    cdef Py_ssize_t height = group.counts[side] // depth, stripe
    cdef bint avx2 = avx2_in_use()
    if not height:
        return INT64_MAX
    cdef int64_t bound = _lowest_from_on(avx2, group.keys[1], group.counts[1], INT64_MIN)
    for stripe in range(depth):
        bound = max(
            bound, _lowest_from_on(avx2, group.keys[side] + stripe * height, height, INT64_MIN)
        )
    return bound


cdef Py_ssize_t _count_within(const Group* group, int64_t bound) noexcept nogil:
    cdef int64_t counts[2]
    cdef Py_ssize_t within = 0
    cdef int side
    for side in range(2):
        _count_around_on(avx2_in_use(), group.keys[side], group.counts[side], bound, counts)
        within += counts[0] + counts[1]
    return within


cdef void _sort(const Group* group, int64_t bound, Sorter sorter) noexcept nogil:
    """The rows within the bound, each with its grade."""
    cdef int64_t keys[BLOCK]
    cdef double grades[BLOCK]
    cdef uint8_t marks[BLOCK]
    cdef Py_ssize_t kept = 0, i
    cdef int side
    sorter.clear()
    for side in range(2):
        for i in range(group.counts[side]):
            keys[kept], marks[kept] = group.keys[side][i], side
            grades[kept] = group.amounts[1][i] if side and group.amounts[1] else side
            kept += keys[kept] <= bound
            if kept == BLOCK:
                sorter.add(keys, marks, grades, kept)
                kept = 0
    sorter.add(keys, marks, grades, kept)
    sorter.sort()


cdef void _walk_sorted(Walk* walk, Sorter sorter) noexcept nogil:
    cdef Py_ssize_t size = sorter.lower + sorter.upper, start = 0, end, last
    cdef double relevant, grades
    while start < size and _is_wanted(walk, start):
        end, last, relevant, grades = start, sorter.lower if start < sorter.lower else size, 0, 0
        while end < last and sorter.packed[end] | 1 == sorter.packed[start] | 1:
            relevant += sorter.packed[end] & 1
            grades += sorter.weights[end]
            end += 1
        if relevant:
            _add_tie(walk, start, end - start, relevant, grades)
        start = end
