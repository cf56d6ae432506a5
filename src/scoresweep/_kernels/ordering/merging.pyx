"""Count the wrongly ordered pairs of two classes by merging their sorted keys.

Each step of a merge waits for the one before. So the positives are cut into stretches, and the
merges of the stretches take their steps in turn. No branch depends on a key.
"""

import numpy as np

from libc.stdint cimport int64_t, uint64_t

cdef enum:
    STRETCHES = 4

cdef struct Merge:
    # The next positive and the next other row. Each step moves on exactly one of them.
    Py_ssize_t positive, other

cdef struct Found:
    uint64_t pairs
    bint ties


def twice_wrong_pairs(const int64_t[::1] positives, const int64_t[::1] others):
    """Return twice the pairs in which the other key is the lower, plus the tied pairs.

    positives: in, int64 (p,), sorted keys
    others: in, int64 (n,), sorted keys
    """
    cdef Py_ssize_t ends[STRETCHES + 1]
    cdef Py_ssize_t firsts[STRETCHES]
    cdef Py_ssize_t size = positives.shape[0], other_size = others.shape[0]
    cdef Found before, up_to
    if not (size and other_size):
        return 0
    # The stretches get about as many steps each, as judged at a few of the positives.
    marks = np.arange(0, size, size // 256 + 1)
    passed = np.searchsorted(others, np.asarray(positives)[marks])
    steps = marks + passed
    cuts = np.searchsorted(steps, np.linspace(steps[0], steps.max(), STRETCHES, endpoint=False))
    cuts = np.sort(cuts.clip(0, len(marks) - 1))  # in order even if the keys are not
    ends, firsts = [*marks[cuts], size], passed[cuts].tolist()
    with nogil:
        before = up_to = _merge(&positives[0], ends, &others[0], firsts, other_size, False)
        if before.ties:
            up_to = _merge(&positives[0], ends, &others[0], firsts, other_size, True)
    return <object>before.pairs + <object>up_to.pairs


cdef inline Found _merge(
    const int64_t* positives, const Py_ssize_t* ends, const int64_t* others,
    const Py_ssize_t* firsts, Py_ssize_t other_size, bint with_ties,
) noexcept nogil:
    """For each positive, the others before it, summed."""
    cdef Merge merges[STRETCHES]
    cdef Found found = Found(0, False)
    cdef Py_ssize_t steps = 1, k
    for k in range(STRETCHES):
        merges[k] = Merge(ends[k], firsts[k])
    while steps:
        steps = other_size  # as many as no merge can overrun in
        for k in range(STRETCHES):
            steps = min(steps, ends[k + 1] - merges[k].positive, other_size - merges[k].other)
        for _ in range(steps):
            for k in range(STRETCHES):
                _step(&merges[k], positives, others, with_ties, &found)
    for k in range(STRETCHES):
        while merges[k].positive < ends[k + 1] and merges[k].other < other_size:
            _step(&merges[k], positives, others, with_ties, &found)
        found.pairs += <uint64_t>(ends[k + 1] - merges[k].positive) * merges[k].other
    return found


cdef inline void _step(
    Merge* merge, const int64_t* positives, const int64_t* others, bint with_ties, Found* found
) noexcept nogil:
    cdef int64_t key = positives[merge.positive], other = others[merge.other]
    cdef int64_t passed = other <= key if with_ties else other < key
    found.ties |= other == key
    found.pairs += merge.other & (passed - 1)
    merge.positive += 1 - passed
    merge.other += passed
