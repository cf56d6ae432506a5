"""A score matrix with its truth and weights, read as rows of facts and as sort keys."""

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t, uint64_t

from scoresweep._kernels.arrays.columns cimport BLOCK, Column, keys_of_reals
from scoresweep._kernels.arrays.tiles cimport Matrix
from scoresweep._kernels.portable cimport choose
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_rank_logits,
        (double *a, Py_ssize_t b, const double *c, const double *d, const double *e),
        (a, b, c, d, e))
    """
    int _rank_logits_on "ss_rank_logits_on"(
        bint, double*, Py_ssize_t, const double*, const double*, const double*
    )

assert sizeof(RowFacts) == FACTS * sizeof(void*) and sizeof(ptrdiff_t) <= 8


cdef class Entries:
    """A score matrix with what is known of each row.

    scores: in, any real (rows, width), or planes of such rows
    truth: in, uint8 marks (rows, width), or class numbers (rows,) with `width` for an ignored row
    weights: in, any real (rows,) that has been checked, or None
    softmax: in, float64 (3 or more, rows): peaks, shifts and leads of multiclass logits, or None
    has_missing: in, whether any mark is MISSING
    """

    def __cinit__(self, scores, truth, weights, softmax, bint has_missing):
        self.scores = Matrix(scores)
        cdef Py_ssize_t rows = self.scores.rows
        self.multilabel, self.weighted = truth.ndim == 2, weights is not None
        self.has_missing, self.from_logits = has_missing and self.multilabel, softmax is not None
        if self.multilabel:
            self.marks = truth
            fits = self.marks.shape[0] == rows and self.marks.shape[1] == self.scores.width
        else:
            self.classes = Column(truth)
            fits = self.classes.size == rows
        if self.weighted:
            self.weights = Column(weights)
            fits &= self.weights.size == rows
        if self.from_logits:
            self.softmax = softmax
            fits &= self.softmax.shape[0] >= 3 and self.softmax.shape[1] == rows
        if not fits or not rows:
            raise ValueError("the truth, the weights or the softmax does not fit the scores")

    cdef Py_ssize_t read_rows(
        self, Py_ssize_t start, Py_ssize_t stop, RowFacts facts
    ) noexcept nogil:
        """Write the facts of the rows that are not ignored, and return how many there are.

        A class is checked after it is copied, so it is always below the width.
        """
        cdef int64_t buffer[BLOCK]
        cdef double spare[BLOCK]
        cdef ptrdiff_t offsets[BLOCK]
        cdef const int64_t* classes = NULL
        cdef const double* weights = NULL
        cdef Py_ssize_t width = self.scores.width, kept = 0, count, i, part
        cdef int64_t truth
        while start < stop:
            count = min(BLOCK, stop - start)
            self.scores.find_rows(start, count, offsets)
            if not self.multilabel:
                classes = self.classes.integers(start, count, buffer)
            if self.weighted:
                weights = self.weights.reals(start, count, spare)
            for i in range(count):
                truth = classes[i] if classes else (start + i) * width
                facts.offsets[kept], facts.truth[kept] = offsets[i], truth
                if weights:
                    facts.weights[kept] = weights[i]
                for part in range(3 if self.from_logits else 0):
                    facts.softmax[part][kept] = self.softmax[part, start + i]
                kept += self.multilabel | (<uint64_t>truth < <uint64_t>width)
            start += count
        return kept

    cdef bint to_keys(
        self, const void* items, Py_ssize_t count, RowFacts facts, Py_ssize_t at, int64_t* out
    ) noexcept nogil:
        """The keys of up to BLOCK items, one from each row from `at` on; false if one is NaN."""
        cdef double values[BLOCK]
        if not self.from_logits:
            return self.scores.entries.to_keys(items, count, out)
        self.scores.entries.widen(items, count, values)
        _rank_logits_on(
            avx2_in_use(), values, count,
            facts.softmax[0] + at, facts.softmax[1] + at, facts.softmax[2] + at,
        )
        return keys_of_reals(values, count, out)


cdef RowFacts lay_out_facts(void* memory, Py_ssize_t rows) noexcept nogil:
    """`memory` is aligned, and holds FACTS doubles for each row."""
    cdef double* arrays = <double*>memory
    cdef RowFacts facts
    cdef int part
    facts.offsets, facts.truth = <ptrdiff_t*>arrays, <int64_t*>(arrays + rows)
    facts.weights = arrays + 2 * rows
    for part in range(3):
        facts.softmax[part] = arrays + (3 + part) * rows
    return facts


def rank_logits(double[::1] values, const double[:, ::1] softmax):
    """Replace one logit from each row by a value in the order of its probability.

    values: in and out, float64 (rows,)
    softmax: in, float64 (3 or more, rows): peaks, shifts and leads
    """
    if softmax.shape[0] < 3 or softmax.shape[1] != values.shape[0]:
        raise ValueError("the softmax does not fit the logits")
    if values.shape[0]:
        with nogil:
            _rank_logits_on(
                avx2_in_use(), &values[0], values.shape[0],
                &softmax[0, 0], &softmax[1, 0], &softmax[2, 0],
            )


cdef inline int _rank_logits "ss_rank_logits"(
    double* values, Py_ssize_t count, const double* peaks, const double* shifts, const double* leads
) noexcept nogil:
    """The log of a probability or, above a half, its log odds, which never saturate."""
    cdef double below, log, lead
    cdef Py_ssize_t i
    for i in range(count):
        below, lead = values[i] - peaks[i], leads[i]
        log = below - shifts[i]
        values[i] = choose((below == 0) & (lead > 0), lead, log)
    return 0
