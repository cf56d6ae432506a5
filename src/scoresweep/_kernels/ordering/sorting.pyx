"""Sort rows that fit in cache, and sweep them into cumulative TP and FP at each distinct key.

The sort is stable. A counting pass spreads the keys over about as many pigeonholes as there are
keys. Nearly every hole then holds at most four, so each key finds its place by comparing itself
with three neighbours on each side, with no branch. A fuller hole is first sorted the same way. Each
level narrows the range of keys at least 16-fold, so the recursion is at most 16 deep.
"""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport (
    INT32_MAX, INT64_MAX, INT64_MIN, int32_t, int64_t, uint8_t, uint32_t, uint64_t,
)
from libc.string cimport memcpy, memset

from scoresweep._kernels.arrays.columns cimport BLOCK, widen_range
from scoresweep._kernels.portable cimport bit_length
from scoresweep._kernels.vector cimport avx2_in_use, running_starts_avx2


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_moves, (const int64_t *a, Py_ssize_t b, int64_t *c), (a, b, c))
    SS_TWIN(int, ss_to_points, (const int64_t *a, Py_ssize_t b, double *c, double *d), (a, b, c, d))
    """
    int _to_points_on "ss_to_points_on"(bint, const int64_t*, Py_ssize_t, double*, double*)
    int _moves_on "ss_moves_on"(bint, const int64_t*, Py_ssize_t, int64_t*)

cdef enum:
    REACH = 3  # neighbours compared on each side
    FEW = 12  # so few keys are ranked against each other directly
    MOST_HOLE_BITS = 16


cdef class Sorter:
    """Room to sort `capacity` rows. Callers must add no more than that between two `clear`s.

    A row is packed into one integer at the cost of the key's sign, so the `lower` (negative) and
    `upper` keys are collected and sorted apart. After `sort`, the lower come first in `packed`.

    One allocation holds every array. All but `holes` have `room` entries:

    - `packed` and `spare`, the rows and their scratch space, each begin REACH entries in;
    - `tp` and `fp`, which need one entry more than there are rows;
    - `weights` and `spare_weights`, only if weighted;
    - `holes`, the 32-bit counters of one counting pass;
    - `crowded`, a stack of the 32-bit start and size of each hole that is still to be sorted.

    capacity: in, a number of rows
    weighted: in, whether each carries a weight
    """

    def __cinit__(self, Py_ssize_t capacity, bint weighted):
        if not 0 <= capacity < INT32_MAX:
            raise MemoryError(f"cannot sort {capacity} rows in one piece")
        cdef Py_ssize_t room = capacity + 2 * REACH + 2  # `_settle` reaches past both ends
        cdef Py_ssize_t hole_room = (1 << _hole_bits(capacity)) + 2
        cdef Py_ssize_t size = 8 * room * (6 if weighted else 4) + 4 * (hole_room + room)
        self.memory = PyMem_Malloc(size)
        if not self.memory:
            raise MemoryError()
        self.capacity = capacity
        self.weighted = weighted
        self.packed = <int64_t*>self.memory + REACH
        self.spare = self.packed + room
        self.tp = <double*>self.memory + 2 * room
        self.fp = self.tp + room
        if weighted:
            self.weights = self.fp + room
            self.spare_weights = self.weights + room
        self.holes = <uint32_t*>((self.spare_weights if weighted else self.fp) + room)
        self.crowded = self.holes + hole_room
        assert <char*>(self.crowded + room) == <char*>self.memory + size

    def __dealloc__(self):
        PyMem_Free(self.memory)

    cdef void clear(self) noexcept nogil:
        self.lower = self.upper = 0

    cdef void add(
        self, const int64_t* keys, const uint8_t* positive, const double* weights, Py_ssize_t count
    ) noexcept nogil:
        cdef Py_ssize_t i, lower = self.lower, upper = self.upper
        cdef int64_t* packed = self.packed
        cdef int64_t* spare = self.spare
        cdef int64_t key
        for i in range(count):
            key = keys[i]
            packed[lower] = spare[upper] = pack(key, positive != NULL and positive[i] != 0)
            if weights:
                self.weights[lower] = self.spare_weights[upper] = weights[i]
            lower += key < 0
            upper += key >= 0
        self.lower, self.upper = lower, upper

    cdef void sort(self) noexcept nogil:
        cdef Span rows = Span(self.packed, self.weights)
        cdef Span spare = Span(self.spare, self.spare_weights)
        _copy(spare, _skip(rows, self.lower), self.upper)
        _sort(rows, spare, self.lower, self.holes, self.crowded)
        _sort(_skip(rows, self.lower), spare, self.upper, self.holes, self.crowded)

    cdef Py_ssize_t make_curve(self, double tp_before, double fp_before) noexcept nogil:
        """Sort, fill `tp` and `fp`, and return the number of distinct keys."""
        cdef Py_ssize_t rows = self.lower + self.upper, points
        cdef double sums[2]
        self.sort()
        self.tp[0], self.fp[0] = tp_before, fp_before
        if self.weighted:
            sums[0] = sums[1] = 0
            self.lower_points = _sweep_weights(self, 0, self.lower, 0, sums)
            return _sweep_weights(self, self.lower, rows, self.lower_points, sums)
        self.lower_points = _sweep_counts(self, 0, self.lower, 0)
        points = _sweep_counts(self, self.lower, rows, self.lower_points)
        _to_points_on(avx2_in_use(), self.spare, points, self.tp, self.fp)
        return points

    cdef const int64_t* distinct_keys(self, Py_ssize_t points) noexcept nogil:
        """After `make_curve`, the key that leads to each point from 1 on."""
        cdef const int64_t* packed = self.packed
        cdef int64_t* keys = self.spare
        cdef Py_ssize_t i, lower_points = self.lower_points
        for i in range(lower_points):
            keys[i] = _unpack(packed[i]) | INT64_MIN
        for i in range(lower_points, points):
            keys[i] = _unpack(packed[i])
        return keys


cdef struct Span:
    int64_t* packed
    double* weights  # NULL without weights


cdef inline Span _skip(Span span, Py_ssize_t count) noexcept nogil:
    span.packed += count
    if span.weights:
        span.weights += count
    return span


cdef inline void _copy(Span source, Span target, Py_ssize_t count) noexcept nogil:
    memcpy(target.packed, source.packed, 8 * count)
    if source.weights:
        memcpy(target.weights, source.weights, 8 * count)


cdef inline void _move(Span source, Py_ssize_t i, Span target, Py_ssize_t place) noexcept nogil:
    target.packed[place] = source.packed[i]
    if source.weights:
        target.weights[place] = source.weights[i]


cdef inline int _hole_bits(Py_ssize_t count) noexcept nogil:
    return min(bit_length(count + count // 2), MOST_HOLE_BITS)


cdef void _sort(
    Span rows, Span spare, Py_ssize_t count, uint32_t* holes, uint32_t* crowded
) noexcept nogil:
    """Sort `rows` by key, ignoring the class bit."""
    cdef int64_t bounds[2]
    cdef Py_ssize_t i, hole_count, listed
    cdef uint32_t start, size
    cdef uint32_t* hole
    bounds[0], bounds[1] = INT64_MAX, INT64_MIN
    widen_range(rows.packed, count, bounds)
    if bounds[0] | 1 >= bounds[1]:
        return
    if count <= FEW:
        _rank_few(rows, spare, count)
        return
    cdef uint64_t origin = <uint64_t>(bounds[0] & ~1LL), span = <uint64_t>bounds[1] - origin
    cdef int shift = max(1, bit_length(span) - _hole_bits(count))
    hole_count = (span >> shift) + 1

    memset(holes, 0, 4 * hole_count)
    for i in range(count):
        holes[(<uint64_t>rows.packed[i] - origin) >> shift] += 1
    listed = _to_starts(holes, hole_count, crowded)
    for i in range(count):
        hole = holes + ((<uint64_t>rows.packed[i] - origin) >> shift)
        start = hole[0]
        hole[0] = start + 1
        _move(rows, i, spare, start)

    # Listed holes never overlap, so the list stays shorter than the rows at any depth.
    while listed:
        listed -= 2
        start, size = crowded[listed], crowded[listed + 1]
        _sort(_skip(spare, start), _skip(rows, start), size, holes, crowded + listed)
    _settle(spare, rows, count)


cdef inline Py_ssize_t _to_starts(
    uint32_t* holes, Py_ssize_t count, uint32_t* crowded
) noexcept nogil:
    """Replace counts by the sum of those before, and list the start and size of crowded holes."""
    cdef Py_ssize_t at = 0, stop, listed = 0
    cdef uint32_t start = 0, carried, size
    cdef bint avx2 = avx2_in_use()
    while at < count:
        if avx2:
            carried = start
            at = running_starts_avx2(holes, at, count, &carried, REACH + 1)
            start = carried
        stop = min(at + 8, count) if avx2 else count
        while at < stop:
            size = holes[at]
            holes[at] = start
            if size > REACH + 1:
                crowded[listed], crowded[listed + 1] = start, size
                listed += 2
            start += size
            at += 1
    return listed


cdef inline void _rank_few(Span rows, Span spare, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, j, place
    cdef int64_t top, bottom
    _copy(rows, spare, count)
    for i in range(count):
        top, bottom = spare.packed[i] | 1, spare.packed[i] & ~1LL
        place = 0
        for j in range(count):
            place += (spare.packed[j] < bottom) | ((j < i) & (spare.packed[j] <= top))
        _move(spare, i, rows, place)


cdef void _settle(Span nearly, Span rows, Py_ssize_t count) noexcept nogil:
    """Finish sorting rows whose only disorder is between neighbours within REACH."""
    cdef int64_t moves[BLOCK]
    cdef int64_t before[REACH]
    cdef int64_t after[REACH]
    cdef Py_ssize_t start = 0, size, i, gap
    for gap in range(REACH):
        before[gap], nearly.packed[-1 - gap] = nearly.packed[-1 - gap], INT64_MIN
        after[gap], nearly.packed[count + gap] = nearly.packed[count + gap], INT64_MAX
    while start < count:
        size = min(BLOCK, count - start)
        _moves_on(avx2_in_use(), nearly.packed + start, size, moves)
        for i in range(start, start + size):
            _move(nearly, i, rows, i + moves[i - start])
        start += size
    for gap in range(REACH):
        nearly.packed[-1 - gap], nearly.packed[count + gap] = before[gap], after[gap]


cdef inline int _moves "ss_moves"(
    const int64_t* packed, Py_ssize_t count, int64_t* moves
) noexcept nogil:
    """How far each row must move: up past smaller neighbours, down past larger ones."""
    cdef Py_ssize_t i, gap
    cdef int64_t move
    for i in range(count):
        move = 0
        for gap in range(1, REACH + 1):
            move += <int64_t>(packed[i + gap] < packed[i] & ~1LL)
            move -= <int64_t>(packed[i - gap] > packed[i] | 1)
        moves[i] = move
    return 0


cdef inline int64_t _unpack(int64_t packed) noexcept nogil:
    return <int64_t>((<uint64_t>packed ^ 0x8000000000000000ULL) >> 1)


# In both sweeps every row writes the current point, and a new key moves on to the next, so there
# is no branch. The distinct rows collect at the front of `packed`.

cdef inline Py_ssize_t _sweep_counts(
    Sorter sorter, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t points
) noexcept nogil:
    """Leave in `spare` the positives (high half) and the rows (low half) up to each point."""
    cdef int64_t* packed = sorter.packed
    cdef uint64_t* ends = <uint64_t*>sorter.spare
    cdef uint64_t counts = ends[points - 1] if points else 0
    cdef int64_t row, previous = 0  # even, so unlike any row with its class bit set
    cdef Py_ssize_t i
    for i in range(start, stop):
        row = packed[i]
        points += (row | 1) != previous
        previous = row | 1
        counts += (<uint64_t>(row & 1) << 32) + 1
        packed[points - 1] = row
        ends[points - 1] = counts
    return points


cdef inline int _to_points "ss_to_points"(
    const int64_t* ends, Py_ssize_t points, double* tp, double* fp
) noexcept nogil:
    cdef double tp_before = tp[0], fp_before = fp[0]
    cdef int32_t positives
    cdef Py_ssize_t i
    for i in range(points):
        positives = <int32_t>(<uint64_t>ends[i] >> 32)
        tp[i + 1] = tp_before + positives
        fp[i + 1] = fp_before + (<int32_t>ends[i] - positives)
    return 0


cdef inline Py_ssize_t _sweep_weights(
    Sorter sorter, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t points, double* sums
) noexcept nogil:
    # Summed from zero: added one by one to the counts before, small weights would be lost.
    cdef int64_t* packed = sorter.packed
    cdef const double* weights = sorter.weights
    cdef double* tp = sorter.tp
    cdef double* fp = sorter.fp
    cdef double positives = sums[0], negatives = sums[1], tp_before = tp[0], fp_before = fp[0]
    cdef double share
    cdef int64_t row, previous = 0
    cdef Py_ssize_t i
    for i in range(start, stop):
        row = packed[i]
        points += (row | 1) != previous
        previous = row | 1
        share = weights[i] * <double>(row & 1)
        positives += share
        negatives += weights[i] - share
        packed[points - 1] = row
        tp[points] = tp_before + positives
        fp[points] = fp_before + negatives
    sums[0], sums[1] = positives, negatives
    return points
