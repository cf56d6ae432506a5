# A margins table has four counters per label: FN, TP, FP, and TP again, so no add needs a branch.

from libc.stdint cimport int64_t, uint64_t

ctypedef fused count_t:
    int64_t
    double


cdef inline void add_margins(
    count_t* margins, uint64_t actual, uint64_t called, count_t amount
) noexcept nogil:
    margins[4 * actual + (actual == called)] += amount
    margins[4 * called + 2 + (actual == called)] += amount


cdef inline void spread_margins(
    const count_t* margins, const int64_t* labels, Py_ssize_t size, count_t* out, Py_ssize_t stride
) noexcept nogil:
    """Write rows of TP, FP, FN and TN, `stride` apart, for labels that cover all the counts.

    TN is summed from the other labels. Taken from the total, a large weight would round it away.
    """
    cdef count_t* tp = out
    cdef count_t* fp = out + stride
    cdef count_t* fn = out + 2 * stride
    cdef count_t* tn = out + 3 * stride
    cdef count_t others = 0
    cdef Py_ssize_t i
    cdef bint any_negative = False
    for i in range(size):
        fn[i], tp[i] = margins[4 * labels[i]], margins[4 * labels[i] + 1]
        fp[i] = margins[4 * labels[i] + 2]
        any_negative |= (fn[i] < 0) | (fp[i] < 0)
        tn[i] = others
        others += fn[i]
    others = 0
    for i in range(size - 1, -1, -1):
        tn[i] = (tn[i] + others) - fp[i]
        if tn[i] < 0 and not any_negative:
            tn[i] = 0
        others += fn[i]
    others = 0
    for i in range(size):
        tn[i] += others
        others += tp[i]
    others = 0
    for i in range(size - 1, -1, -1):
        tn[i] += others
        others += tp[i]
