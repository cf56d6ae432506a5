"""Sort rows that fit in cache, and sweep them into cumulative TP and FP at each distinct key.

The sort is stable. A counting pass spreads the keys over about as many cells as there are keys.
Nearly every cell then holds at most four, so each key finds its place by comparing itself with
three neighbours on each side, with no branch. A fuller cell is first sorted the same way. Each
level narrows the range of keys at least 16-fold, so the recursion is at most 16 deep.
"""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport INT64_MAX, INT64_MIN, UINT32_MAX, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from scoresweep._kernels.columns cimport BLOCK
from scoresweep._kernels.portable cimport bit_length
from scoresweep._kernels.vector cimport avx2_in_use, moves_avx2

cdef enum:
    REACH = 3  # neighbours compared on each side
    FEW = 12  # so few keys are ranked against each other directly
    MOST_CELL_BITS = 16


cdef class Sorter:
    """Room to sort `capacity` rows. Callers must add no more than that between two `clear`s.

    A row is packed into one integer at the cost of the key's sign, so the `lower` (negative) and
    `upper` keys are collected and sorted apart. After `sort`, the lower come first in `packed`.
    """

    def __cinit__(self, Py_ssize_t capacity, bint weighted):
        if not 0 <= capacity < UINT32_MAX:
            raise MemoryError(f"cannot sort {capacity} rows in one piece")
        cdef Py_ssize_t room = capacity + 2 * REACH + 2  # `_settle` reaches past both ends
        cdef Py_ssize_t cell_room = (1 << _cell_bits(capacity)) + 2
        self.memory = PyMem_Malloc(8 * room * (6 if weighted else 4) + 4 * (cell_room + room))
        if not self.memory:
            raise MemoryError()
        self.capacity = capacity
        self.weighted = weighted
        self.packed = <int64_t*>self.memory + REACH
        self.spare = self.packed + room
        self.keys = self.spare
        self.tp = <double*>self.memory + 2 * room
        self.fp = self.tp + room
        self.cells = <uint32_t*>(self.fp + room * (3 if weighted else 1))
        self.crowded = self.cells + cell_room
        if weighted:
            self.weights = self.fp + room
            self.spare_weights = self.weights + room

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
        _sort(rows, spare, self.lower, self.cells, self.crowded)
        _sort(_skip(rows, self.lower), spare, self.upper, self.cells, self.crowded)

    cdef Py_ssize_t tally(self, double tp_before, double fp_before) noexcept nogil:
        """Sort, fill `keys`, `tp` and `fp`, and return the number of distinct keys."""
        cdef Py_ssize_t points, i
        self.sort()
        if not self.weighted:
            self.tp[0], self.fp[0] = tp_before, fp_before
            points = _sweep_counts(self, 0, self.lower, INT64_MIN, 0)
            return _sweep_counts(self, self.lower, self.lower + self.upper, 0, points)
        # Small weights would be rounded away if added one by one to the large counts before.
        self.tp[0] = self.fp[0] = 0
        points = _sweep_weights(self, 0, self.lower, INT64_MIN, 0)
        points = _sweep_weights(self, self.lower, self.lower + self.upper, 0, points)
        for i in range(points + 1):
            self.tp[i] += tp_before
            self.fp[i] += fp_before
        return points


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


cdef inline int _cell_bits(Py_ssize_t count) noexcept nogil:
    return min(bit_length(count + count // 2), MOST_CELL_BITS)


cdef void _sort(
    Span rows, Span spare, Py_ssize_t count, uint32_t* cells, uint32_t* crowded
) noexcept nogil:
    """Sort `rows` by key, ignoring the class bit."""
    cdef int64_t low = INT64_MAX, high = INT64_MIN
    cdef Py_ssize_t i, cell_count, listed = 0
    cdef uint32_t start = 0, size
    cdef uint64_t span, origin
    cdef int shift
    for i in range(count):
        low = min(low, rows.packed[i])
        high = max(high, rows.packed[i])
    if low | 1 >= high:
        return
    if count <= FEW:
        _rank_few(rows, spare, count)
        return
    origin = <uint64_t>(low & ~1LL)
    span = <uint64_t>high - origin
    shift = max(1, bit_length(span) - _cell_bits(count))
    cell_count = (span >> shift) + 1

    memset(cells, 0, 4 * cell_count)
    for i in range(count):
        cells[(<uint64_t>rows.packed[i] - origin) >> shift] += 1
    for i in range(cell_count):
        size = cells[i]
        cells[i] = start
        if size > REACH + 1:
            crowded[listed], crowded[listed + 1] = start, size
            listed += 2
        start += size
    for i in range(count):
        cell_count = (<uint64_t>rows.packed[i] - origin) >> shift
        start = cells[cell_count]
        cells[cell_count] = start + 1
        _move(rows, i, spare, start)

    # Listed cells never overlap, so the list stays shorter than the rows at any depth.
    while listed:
        listed -= 2
        start, size = crowded[listed], crowded[listed + 1]
        _sort(_skip(spare, start), _skip(rows, start), size, cells, crowded + listed)
    _settle(spare, rows, count)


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
    cdef const int64_t* packed
    cdef Py_ssize_t start = 0, size, i, gap
    cdef int64_t move
    for gap in range(REACH):
        before[gap], nearly.packed[-1 - gap] = nearly.packed[-1 - gap], INT64_MIN
        after[gap], nearly.packed[count + gap] = nearly.packed[count + gap], INT64_MAX
    while start < count:
        size = min(BLOCK, count - start)
        packed = nearly.packed + start
        for i in range(moves_avx2(packed, size, moves) if avx2_in_use() else 0, size):
            move = 0
            for gap in range(1, REACH + 1):
                move += (packed[i + gap] < packed[i] & ~1LL) - (packed[i - gap] > packed[i] | 1)
            moves[i] = move
        for i in range(start, start + size):
            _move(nearly, i, rows, i + moves[i - start])
        start += size
    for gap in range(REACH):
        nearly.packed[-1 - gap], nearly.packed[count + gap] = before[gap], after[gap]


cdef inline int64_t _unpack(int64_t packed, int64_t sign) noexcept nogil:
    return <int64_t>((<uint64_t>packed ^ 0x8000000000000000ULL) >> 1) | sign


cdef inline Py_ssize_t _sweep_counts(
    Sorter sorter, Py_ssize_t start, Py_ssize_t stop, int64_t sign, Py_ssize_t points
) noexcept nogil:
    """Every row writes the current point, and a new key moves on to the next: no branch."""
    cdef const int64_t* packed = sorter.packed
    cdef int64_t* keys = sorter.keys
    cdef double* tp = sorter.tp
    cdef double* fp = sorter.fp
    cdef int64_t positives = <int64_t>tp[points], negatives = <int64_t>fp[points]
    cdef int64_t row, previous = 0  # even, so unlike any row with its class bit set
    cdef Py_ssize_t i
    for i in range(start, stop):
        row = packed[i]
        points += (row | 1) != previous
        previous = row | 1
        positives += row & 1
        negatives += 1 - (row & 1)
        keys[points - 1] = _unpack(row, sign)
        tp[points] = <double>positives
        fp[points] = <double>negatives
    return points


cdef inline Py_ssize_t _sweep_weights(
    Sorter sorter, Py_ssize_t start, Py_ssize_t stop, int64_t sign, Py_ssize_t points
) noexcept nogil:
    cdef double positives = sorter.tp[points], negatives = sorter.fp[points], weight, share
    cdef int64_t row, previous = 0
    cdef Py_ssize_t i
    for i in range(start, stop):
        row, weight = sorter.packed[i], sorter.weights[i]
        points += (row | 1) != previous
        previous = row | 1
        share = weight * <double>(row & 1)
        positives += share
        negatives += weight - share
        sorter.keys[points - 1] = _unpack(row, sign)
        sorter.tp[points] = positives
        sorter.fp[points] = negatives
    return points
