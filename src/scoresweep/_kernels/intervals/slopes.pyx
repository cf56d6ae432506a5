"""How fast an area changes with the weight of a row: the row's *slope*.

The rows of one class at one point of a curve share a slope. Curves lie end to end, each from its
point 1 on, and `ends` says where each stops. Each curve gives one `SlopeSums`. A curve on
which the area is undefined has slopes of 0.

One negative near the top changes a precision by more than its derivative says. So on the PR curve,
a negative's slope is that of leaving out a whole row, whose weight `negative` gives for each curve.
"""

import numpy as np

from libc.stdint cimport int64_t, uint64_t, uintptr_t

from scoresweep._kernels.curves.integrals cimport PR_STEP, PR_TRAPEZOID, ROC_AUC
from scoresweep._kernels.portable cimport prefetch_far
from scoresweep._kernels.intervals.ranked cimport begins_point, is_positive, number_of

cdef enum:
    LOOK_AHEAD = 32

cdef struct SlopeSums:
    # Each pair is of the negatives and then the positives.
    double squares[2]  # the sum of weight times slope ** 2
    double bias[2]  # how much the area overstates, if a row of that class weighs 1

cdef struct Curve:
    double* tp
    double* fp
    Py_ssize_t size
    double negative
    bint overwrite  # with the slopes of the positives and of the negatives


def sum_slopes(
    const double[::1] tp, const double[::1] fp, ends, const double[:] negative, int area,
    double max_fpr,
):
    """Return each curve's `SlopeSums`, float64 (curves, 2, 2).

    tp, fp: in, float64 (points,)
    ends: in, integers (curves,), counted in points
    negative: in, float64 (curves,), the weight of one negative row
    area: in, ROC_AUC, PR_STEP or PR_TRAPEZOID
    max_fpr: in, where ROC_AUC stops; 1 for the others
    """
    cdef const int64_t[::1] stops = _checked(ends, min(tp.shape[0], fp.shape[0]), negative.shape[0])
    _check_area(area, max_fpr)
    cdef double[:, :, ::1] sums = np.zeros((stops.shape[0], 2, 2))
    cdef Py_ssize_t number, start = 0
    cdef Curve curve = Curve(NULL, NULL, 0, 0, False)
    with nogil:
        for number in range(stops.shape[0]):
            if stops[number] > start:
                curve.tp, curve.fp = <double*>&tp[start], <double*>&fp[start]
                curve.size, curve.negative = stops[number] - start, negative[number]
                _slopes(curve, area, max_fpr, <SlopeSums*>&sums[number, 0, 0])
            start = stops[number]
    return np.asarray(sums)


def add_slopes(
    const int64_t[::1] order, const double[::1] weights, ends, const double[:] negative, int area,
    double max_fpr, const double[:, ::1] factors, double[::1] out,
):
    """Add each row's slope, times a factor, to `out`. Return what `sum_slopes` does.

    order: in, int64 (n,), ranked rows (see ranked.pxd), curve after curve
    weights: in, float64 (rows,) by row number, or None
    ends: in, integers (curves,), counted in items of `order`
    negative, area, max_fpr: in, as for `sum_slopes`
    factors: in, float64 (curves, 2), for the negatives and the positives
    out: in and out, float64 (rows,) by row number
    """
    cdef const int64_t[::1] stops = _checked(ends, order.shape[0], negative.shape[0])
    _check_area(area, max_fpr)
    if factors.shape[0] != stops.shape[0] or factors.shape[1] != 2:
        raise ValueError("the factors do not fit the curves")
    if out.shape[0] == 0 or (weights is not None and weights.shape[0] != out.shape[0]):
        raise ValueError("the weights and out do not fit")
    cdef double[:, :, ::1] sums = np.zeros((stops.shape[0], 2, 2))
    cdef double[:, ::1] points = np.empty((2, _longest(stops)))
    cdef Curve curve = Curve(&points[1, 0], &points[0, 0], 0, 0, True)
    cdef const double* amounts = NULL
    cdef uint64_t last = out.shape[0] - 1
    cdef Py_ssize_t number, start = 0, size
    if weights is not None:
        amounts = &weights[0]
    with nogil:
        for number in range(stops.shape[0]):
            size = stops[number] - start
            if size:
                curve.size = _make_curve(&order[start], size, amounts, last, curve)
                curve.negative = negative[number]
                if _slopes(curve, area, max_fpr, <SlopeSums*>&sums[number, 0, 0]):
                    _hand_out(&order[start], size, curve, &factors[number, 0], last, &out[0])
            start = stops[number]
    return np.asarray(sums)


cdef object _checked(ends, Py_ssize_t size, Py_ssize_t curves):
    """A copy of `ends`, which no other thread can change."""
    copied = np.array(ends, np.int64)
    cdef const int64_t[::1] stops = copied
    cdef Py_ssize_t i
    if stops.shape[0] != curves:
        raise ValueError("the weights of negatives do not fit the curves")
    for i in range(curves):
        if not (stops[i - 1] if i else 0) <= stops[i] <= size:
            raise ValueError("the ends do not fit the curves")
    return copied


cdef Py_ssize_t _longest(const int64_t[::1] stops) noexcept:
    cdef Py_ssize_t longest = 1, i
    for i in range(stops.shape[0]):
        longest = max(longest, stops[i] - (stops[i - 1] if i else 0))
    return longest


cdef int _check_area(int area, double max_fpr) except -1:
    is_pr = PR_STEP <= area <= PR_TRAPEZOID
    if not ((area == ROC_AUC and 0 < max_fpr <= 1) or (is_pr and max_fpr == 1)):
        raise ValueError("this area has no slopes")
    return 0


cdef Py_ssize_t _make_curve(
    const int64_t* order, Py_ssize_t size, const double* weights, uint64_t last, Curve curve
) noexcept nogil:
    cdef double tp = 0, fp = 0, weight = 1, share
    cdef Py_ssize_t point = 0, i
    for i in range(size):
        if weights:
            prefetch_far(<uintptr_t>(weights + _row(order[min(i + LOOK_AHEAD, size - 1)], last)))
            weight = weights[_row(order[i], last)]
        share = weight * is_positive(order[i])
        tp += share
        fp += weight - share
        point += begins_point(order[i]) & (i > 0)
        curve.tp[point], curve.fp[point] = tp, fp
    return point + 1


cdef void _hand_out(
    const int64_t* order, Py_ssize_t size, Curve curve, const double* factors, uint64_t last,
    double* out,
) noexcept nogil:
    cdef Py_ssize_t point = 0, i
    cdef int side
    cdef double* slopes[2]
    slopes[0], slopes[1] = curve.fp, curve.tp
    for i in range(size):
        prefetch_far(<uintptr_t>(out + _row(order[min(i + LOOK_AHEAD, size - 1)], last)))
        point += begins_point(order[i]) & (i > 0)
        side = is_positive(order[i])
        out[_row(order[i], last)] += factors[side] * slopes[side][point]


cdef inline uint64_t _row(int64_t entry, uint64_t last) noexcept nogil:
    return min(number_of(entry), last)


cdef bint _slopes(Curve curve, int area, double max_fpr, SlopeSums* sums) noexcept nogil:
    """False if the area is undefined."""
    if curve.tp[curve.size - 1] == 0 or (area == ROC_AUC and curve.fp[curve.size - 1] == 0):
        return False
    if area == ROC_AUC:
        sums[0] = _roc_slopes(curve, max_fpr, sums[0])
    else:
        sums[0] = _pr_slopes(curve, 1 if area == PR_STEP else 0.5, sums[0])
    return True


cdef inline void _note(
    Curve curve, Py_ssize_t point, double added_tp, double added_fp, double of_positives,
    double of_negatives, SlopeSums* sums,
) noexcept nogil:
    if curve.overwrite:
        curve.tp[point], curve.fp[point] = of_positives, of_negatives
    sums.squares[0] += added_fp * (of_negatives * of_negatives)
    sums.squares[1] += added_tp * (of_positives * of_positives)


cdef inline SlopeSums _roc_slopes(Curve curve, double max_fpr, SlopeSums sums) noexcept nogil:
    """A positive earns the part of the FPR range that lies after it, and a negative costs the
    positives that lie after it within that range. The rows of a tie lie evenly along their step.
    """
    cdef double per_positive = 1 / curve.tp[curve.size - 1]
    cdef double per_negative = 1 / curve.fp[curve.size - 1]
    cdef double limit = max_fpr * curve.fp[curve.size - 1]
    cdef double area = 0, tp_before = 0, fp_before = 0, tp, fp, earned, lost
    cdef double inside = 0, reached  # the share of the step across the limit, and TP at the limit
    cdef Py_ssize_t across = 0, i
    while across < curve.size and curve.fp[across] <= limit:
        area += (curve.fp[across] - fp_before) * (curve.tp[across] + tp_before)
        tp_before, fp_before = curve.tp[across], curve.fp[across]
        across += 1
    reached = tp_before
    if across < curve.size:
        inside = (limit - fp_before) / (curve.fp[across] - fp_before)
        reached += inside * (curve.tp[across] - tp_before)
        area += (limit - fp_before) * (reached + tp_before)
    area *= 0.5 * per_positive * per_negative
    cdef double mean_lost = max_fpr * reached * per_positive - area
    tp_before = fp_before = 0
    for i in range(curve.size):
        tp, fp, earned, lost = curve.tp[i], curve.fp[i], 0, 0
        if i < across:
            earned, lost = limit - 0.5 * (fp_before + fp), reached - 0.5 * (tp_before + tp)
        elif i == across:
            earned, lost = 0.5 * inside * (limit - fp_before), 0.5 * inside * (reached - tp_before)
        _note(
            curve, i, tp - tp_before, fp - fp_before, (earned * per_negative - area) * per_positive,
            (mean_lost - lost * per_positive) * per_negative, &sums,
        )
        tp_before, fp_before = tp, fp
    return sums


cdef inline SlopeSums _pr_slopes(Curve curve, double after, SlopeSums sums) noexcept nogil:
    """A step counts the precision at its end by the share `after`, and that at its start by the
    rest. A row changes the precision at its own point and at all later ones, so go backwards.
    """
    cdef double per_positive = 1 / curve.tp[curve.size - 1], before = 1 - after
    cdef double area = 0, tp_before = 0, fp_before, precision_before = 1, precision, tp, fp
    cdef double added, added_next = 0, per_row, gain, pull, raised = 0, lowered = 0, wrong
    cdef Py_ssize_t i
    for i in range(curve.size):
        tp = curve.tp[i]
        precision = tp * _per_row(tp, curve.fp[i]) + (tp + curve.fp[i] == 0)
        area += (tp - tp_before) * (after * precision + before * precision_before)
        tp_before, precision_before = tp, precision
    area *= per_positive
    tp, fp = curve.tp[curve.size - 1], curve.fp[curve.size - 1]
    per_row = _per_row(tp, fp)
    for i in range(curve.size - 1, -1, -1):
        tp_before, fp_before = (curve.tp[i - 1], curve.fp[i - 1]) if i else (0.0, 0.0)
        added, precision = tp - tp_before, tp * per_row
        gain = after * added + before * added_next
        pull = gain * per_row
        raised += pull * (1 - precision)
        lowered += gain * precision * _per_row(tp, max(fp - curve.negative, 0.0))
        # Half the second derivatives. Mostly, a positive counts itself in its own precision.
        wrong = (1 - precision) * per_positive
        sums.bias[0] += wrong * pull * precision
        sums.bias[1] += wrong * (after * added * per_row - pull * (precision + tp * per_positive))
        per_row = _per_row(tp_before, fp_before)
        precision_before = tp_before * per_row + (per_row == 0)
        _note(
            curve, i, added, fp - fp_before,
            (after * precision + before * precision_before - area + raised) * per_positive,
            -lowered * per_positive, &sums,
        )
        tp, fp, added_next = tp_before, fp_before, added
    return sums


cdef inline double _per_row(double tp, double fp) noexcept nogil:
    """0 at a point that only weightless rows have reached."""
    return 1 / (tp + fp) if tp + fp > 0 else 0
