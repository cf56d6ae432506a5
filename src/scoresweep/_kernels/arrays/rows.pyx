"""Check binary rows and turn them into (key, class, weight), a block at a time."""

from libc.math cimport INFINITY
from libc.stdint cimport INT64_MIN, int64_t, uint8_t, uintptr_t
from libc.string cimport memcpy

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.portable cimport sampled_row
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_classify, (const int64_t *a, Py_ssize_t b, int64_t c, int64_t d, uint8_t *e),
        (a, b, c, d, e))
    SS_TWIN(int, ss_copy_weights, (const double *a, Py_ssize_t b, double *c), (a, b, c))
    """
    bint _classify_on "ss_classify_on"(bint, const int64_t*, Py_ssize_t, int64_t, int64_t, uint8_t*)
    bint _copy_weights_on "ss_copy_weights_on"(bint, const double*, Py_ssize_t, double*)


cdef class Rows:
    """Binary rows. Those that are ignored, or whose weight is zero, are dropped.

    truth: in, whole numbers (n,)
    scores: in, any real (n,)
    weights: in, any real (n,), or None
    positive: in, the truth of a positive row
    negative: in, the truth of every other row, or None if any will do
    ignored: in, the truth of an ignored row, or None
    """

    def __cinit__(self, truth, scores, weights, int64_t positive, negative, ignored):
        self.truth = Column(truth)
        self.scores = Column(scores)
        self.size = self.truth.size
        self.weighted = weights is not None
        self.weights = Column(weights) if self.weighted else None
        if self.scores.size != self.size or (self.weighted and self.weights.size != self.size):
            raise ValueError("truth, scores and weights differ in size")
        self.positive = positive
        self.strict = negative is not None
        self.negative = negative if self.strict else 0
        self.ignores = ignored is not None
        self.ignored = ignored if self.ignores else 0

    def carry_numbers(self):
        """From now on each row carries its number, counted from 1, where a weight would be.

        The number then follows the row through the weighted scatter and sort.
        """
        self.numbered = self.weighted = True

    cdef Py_ssize_t read(self, Py_ssize_t start, Py_ssize_t count, Block* block) noexcept nogil:
        """Copy up to BLOCK rows into `block`. Return how many are kept, or -1 at a bad row."""
        return self.copy(start, count, block, True)

    cdef bint read_all(self, Py_ssize_t start, Py_ssize_t count, Block* block) noexcept nogil:
        """Like `read`, but every row gets a weight, and a dropped one stays with a weight of 0."""
        cdef Py_ssize_t i
        for i in range(0 if self.weighted else count):
            block.weights[i] = 1
        return self.copy(start, count, block, False) >= 0

    cdef Py_ssize_t copy(
        self, Py_ssize_t start, Py_ssize_t count, Block* block, bint close_gaps
    ) noexcept nogil:
        cdef int64_t buffer[BLOCK]
        cdef const int64_t* truth = self.truth.integers(start, count, buffer)
        cdef double spare[BLOCK]
        cdef const double* weights
        cdef int i
        cdef bint scores_fine = self.scores.keys(start, count, block.keys)
        cdef bint plain = _classify_on(
            avx2_in_use(), truth, count, self.positive, self.negative, block.positive
        )
        if not self.strict:
            plain = not self.ignores and self.truth.kind != b"f"
        plain &= scores_fine
        if self.numbered:
            for i in range(<int>count):
                block.weights[i] = <double>(start + 1) + i
        elif self.weighted:
            weights = self.weights.reals(start, count, spare)
            plain &= _copy_weights_on(avx2_in_use(), weights, count, block.weights)
        _point_ahead(block, 0, self.scores, start + 2 * BLOCK)
        _point_ahead(block, 1, self.truth, start + 2 * BLOCK)
        if self.numbered:  # there is nothing to fetch
            block.ahead.starts[2], block.ahead.strides[2] = block.ahead.starts[0], 0
        elif self.weighted:
            _point_ahead(block, 2, self.weights, start + 2 * BLOCK)
        return count if plain else _sift(self, truth, count, block, close_gaps)

    def sample(self, int64_t[::1] keys):
        """Take keys from rows all over the input, and return how many there are.

        keys: out, int64 (draws,), filled from the front
        """
        cdef Py_ssize_t draws = min(keys.shape[0], self.size), kept = 0, draw
        cdef Block block
        with nogil:
            for draw in range(draws):
                if self.read(sampled_row(draw, draws, self.size), 1, &block) == 1:
                    keys[kept] = block.keys[0]
                    kept += 1
        return kept

    def check(self, Py_ssize_t start, Py_ssize_t stop, uint8_t[::1] positive=None):
        """Return whether these rows are all good.

        start, stop: in, the rows
        positive: out, uint8 (n,), in which the positive ones are marked, dropped or not; or None
        """
        cdef Py_ssize_t count, i
        cdef Block block
        self.truth.check_range(start, stop)
        if positive is not None and positive.shape[0] != self.size:
            raise ValueError("positive does not fit the rows")
        with nogil:
            while start < stop:
                count = min(BLOCK, stop - start)
                if self.copy(start, count, &block, False) < 0:
                    break
                for i in range(0, count, 8):
                    fetch_ahead(&block.ahead, i, self.weighted)
                if positive is not None:
                    memcpy(&positive[start], block.positive, count)
                start += count
        return start >= stop

    def collect(
        self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t at,
        uint8_t[::1] scores, uint8_t[::1] positive, double[::1] weights,
    ):
        """Copy the kept rows. Return where they end, or -1 at a bad row.

        start, stop: in, the rows
        at: in, where to write the first
        scores: out, uint8 (room * itemsize,), the bytes of an array of the scores' dtype
        positive: out, uint8 (room,)
        weights: out, float64 (room,), or None
        """
        cdef Py_ssize_t itemsize = self.scores.itemsize, kept, i
        cdef Py_ssize_t room = min(scores.shape[0] // itemsize, positive.shape[0])
        cdef bint has_weights = weights is not None
        cdef Block block
        self.truth.check_range(start, stop)
        if not 0 <= at <= (min(room, weights.shape[0]) if has_weights else room) - (stop - start):
            raise ValueError("there is no room for the rows")
        with nogil:
            while start < stop:
                kept = self.read(start, min(BLOCK, stop - start), &block)
                if kept < 0:
                    break
                self.scores.store_scores(block.keys, kept, <char*>&scores[at * itemsize])
                memcpy(&positive[at], block.positive, kept)
                for i in range(kept if has_weights else 0):
                    weights[at + i] = block.weights[i] if self.weighted else 1
                at += kept
                start += BLOCK
        return at if start >= stop else -1

    def store_scores(self, const int64_t[::1] keys, uint8_t[::1] out):
        """Turn keys back into scores.

        keys: in, int64 (k,)
        out: out, uint8 (k * itemsize,), the bytes of an array of the scores' dtype
        """
        if out.shape[0] != keys.shape[0] * self.scores.itemsize:
            raise ValueError("out does not fit the keys")
        if keys.shape[0]:
            self.scores.store_scores(&keys[0], keys.shape[0], <char*>&out[0])


cdef inline void _point_ahead(Block* block, int place, Column column, uintptr_t row) noexcept nogil:
    block.ahead.strides[place] = column.stride
    block.ahead.starts[place] = <uintptr_t>column.view.buf + row * block.ahead.strides[place]


cdef inline int _classify "ss_classify"(
    const int64_t* truth, Py_ssize_t count, int64_t positive, int64_t negative, uint8_t* is_positive
) noexcept nogil:
    """Mark the positives. True if all the others are negatives."""
    cdef int64_t label, known = 0
    cdef Py_ssize_t i
    for i in range(count):
        label = truth[i]
        is_positive[i] = label == positive
        known += (label == positive) | (label == negative)
    return known == count


cdef inline int _copy_weights "ss_copy_weights"(
    const double* weights, Py_ssize_t count, double* out
) noexcept nogil:
    """True if all are positive and finite."""
    cdef int64_t fine = 0
    cdef Py_ssize_t i
    cdef double weight
    for i in range(count):
        out[i] = weight = weights[i]
        fine += (weight > 0) & (weight < INFINITY)
    return fine == count


cdef Py_ssize_t _sift(
    Rows rows, const int64_t* truth, Py_ssize_t count, Block* block, bint close_gaps
) noexcept nogil:
    """Drop the rows that are ignored or weigh nothing, and check those that stay."""
    cdef bint float_truth = rows.truth.kind == b"f", bad = False, keep, wrong
    cdef Py_ssize_t i, kept = 0
    cdef int64_t label
    cdef double weight
    for i in range(count):
        label = truth[i]
        weight = block.weights[i] if rows.weighted else 1
        keep = not (rows.ignores & (label == rows.ignored))
        wrong = rows.strict & (label != rows.positive) & (label != rows.negative)
        wrong |= (float_truth & (label == INT64_MIN)) | rows.scores.is_nan(block.keys[i])
        bad |= (keep & wrong) | (not (weight >= 0) & (weight < INFINITY))
        block.keys[kept] = block.keys[i]
        block.positive[kept] = block.positive[i]
        block.weights[kept] = weight * keep
        kept += (keep & (weight > 0)) | (not close_gaps)
    return -1 if bad else kept
