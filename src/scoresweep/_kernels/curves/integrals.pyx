"""Areas under the ROC and PR curves, and KS, from cumulative TP and FP.

Any stretch of thresholds can be summed alone, given the class totals. Without weights, no sum here
rounds, so the result is the same to the bit however the thresholds were cut into stretches.
"""

from libc.math cimport NAN, fabs, frexp, ldexp
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from scoresweep._kernels.arrays.columns cimport BLOCK
from scoresweep._kernels.portable cimport Wide, add_product, bits_of, from_bits
from scoresweep._kernels.sums.elementary cimport log1p_of
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_add_steps,
        (void *a, const void *b, const double *c, const double *d, Py_ssize_t e), (a, b, c, d, e))
    """
    int _add_steps_on "ss_add_steps_on"(
        bint, Sums*, const Totals*, const double*, const double*, Py_ssize_t
    )

cdef enum:
    # `Sums.precision` follows these three positions, which are consecutive.
    ANY_PR = 1 << PR_STEP | 1 << PR_TRAPEZOID | 1 << PR_INTERPOLATED

cdef double COARSE_GRID = 3.0

SUM_COUNT = sum_count()
assert SUM_COUNT * sizeof(double) == sizeof(Sums)
assert PR_STEP + 1 == PR_TRAPEZOID == PR_INTERPOLATED - 1


def sum_points(
    const double[::1] tp, const double[::1] fp,
    double positives, double negatives, bint weighted, int wanted, double[::1] out,
):
    """Write what the steps between these points add to each area.

    tp, fp: in, float64 (points,), a stretch of a curve
    positives, negatives: in, the totals of the whole curve
    weighted: in, whether the counts are sums of weights
    wanted: in, a mask of areas
    out: out, float64 (SUM_COUNT,)
    """
    cdef Totals totals = make_totals(positives, negatives, weighted, wanted)
    if tp.shape[0] != fp.shape[0] or tp.shape[0] == 0 or out.shape[0] != sum_count():
        raise ValueError("tp, fp and out do not fit")
    with nogil:
        memset(&out[0], 0, sizeof(Sums))
        add_points(<Sums*>&out[0], &totals, &tp[0], &fp[0], tp.shape[0] - 1)


def sum_squared_errors(
    const double[::1] tp, const double[::1] fp, const double[::1] probabilities, double scale
):
    """Return the scaled squared errors of some steps, as two floats that add without rounding.

    tp, fp: in, float64 (steps + 1,)
    probabilities: in, float64 (steps,)
    scale: in, a factor that brings the whole curve's weight below 1
    """
    cdef double terms[BLOCK]
    cdef double p, fine_grid = ldexp(3, -20)
    cdef Split total = Split(0, 0)
    cdef Py_ssize_t size = probabilities.shape[0], start = 0, count, at, i
    if not tp.shape[0] == fp.shape[0] == size + 1:
        raise ValueError("tp, fp and probabilities do not fit")
    with nogil:
        while start < size:
            count = min(BLOCK, size - start)
            for i in range(count):
                at, p = start + i, probabilities[start + i]
                terms[i] = (tp[at + 1] - tp[at]) * scale * ((1 - p) * (1 - p))
                terms[i] += (fp[at + 1] - fp[at]) * scale * (p * p)
            _add_terms(&total, terms, count, fine_grid)
            start += count
    return total.high, total.low


def twice_discordant(
    const double[:, ::1] stretches, double tp, double fp, double positives, double negatives,
    bint weighted, double scale,
):
    """Return twice the pairs in which a negative outscores a positive, times `scale` squared.

    stretches: in, float64 (k, SUM_COUNT), the ROC sums of the curve up to a point
    tp, fp: in, that point
    positives, negatives, weighted: in, as for `sum_points`
    scale: in, a factor for each count
    """
    cdef Totals totals = make_totals(positives, negatives, weighted, 0)
    cdef Sums total = _join(stretches)
    if weighted:
        return total.discordant * (scale / totals.tp_scale) * (scale / totals.fp_scale)
    pairs = 2 * <object><int64_t>tp * <object><int64_t>fp - _pair_count(total.pairs)
    return float(pairs) * scale * scale


def finish_areas(
    const double[:, ::1] stretches, double positives, double negatives, bint weighted
):
    """Return a list of AREA_COUNT areas. One that is undefined is NaN.

    stretches: in, float64 (k, SUM_COUNT), the sums of the whole curve, in order
    positives, negatives, weighted: in, as for `sum_points`
    """
    cdef Totals totals = make_totals(positives, negatives, weighted, -1)
    cdef Sums total = _join(stretches)
    cdef double out[<int>AREA_COUNT]
    finish_sums(&total, &totals, out)
    return out


cdef Sums _join(const double[:, ::1] stretches) except *:
    cdef Sums total
    cdef double* fields = <double*>&total
    cdef double gap = 0
    cdef Py_ssize_t stretch, field
    if stretches.shape[1] != sum_count():
        raise ValueError("stretches has the wrong width")
    memset(&total, 0, sizeof(Sums))
    for stretch in range(stretches.shape[0]):
        gap = max(gap, (<const Sums*>&stretches[stretch, 0]).gap)
        for field in range(sum_count()):
            fields[field] += stretches[stretch, field]
    total.gap = gap
    return total


cdef Totals make_totals(
    double positives, double negatives, bint weighted, int wanted
) noexcept nogil:
    # Scaling by powers of two rounds nothing, and keeps products of huge or tiny weights in range.
    cdef int tp_bits, fp_bits
    frexp(positives, &tp_bits)
    frexp(negatives, &fp_bits)
    return Totals(
        positives, negatives, ldexp(1, -max(tp_bits, -1000)), ldexp(1, -max(fp_bits, -1000)),
        ldexp(3, -52 if weighted else max(tp_bits, 1) - 52), weighted, wanted,
    )


cdef void add_points(
    Sums* sums, const Totals* totals, const double* tp, const double* fp, Py_ssize_t steps
) noexcept nogil:
    """Add the steps from point 0 to point `steps`."""
    cdef Py_ssize_t count
    while steps > 0:
        count = min(steps, BLOCK)
        _add_steps_on(avx2_in_use(), sums, totals, tp, fp, count)
        tp += count
        fp += count
        steps -= count


cdef inline int _add_steps "ss_add_steps"(
    void* untyped_sums, const void* untyped_totals, const double* tp, const double* fp,
    Py_ssize_t count,
) noexcept nogil:
    cdef Sums* sums = <Sums*>untyped_sums
    cdef const Totals* totals = <const Totals*>untyped_totals
    if totals.wanted & 1 << ROC_AUC:
        if totals.weighted:
            _add_weighted_roc(sums, totals, tp, fp, count)
        else:
            _add_counted_roc(sums, tp, fp, count)
    if totals.wanted & ANY_PR:
        _add_pr(sums, totals, tp, fp, count)
    if totals.wanted & 1 << KS:
        _add_gap(sums, totals, tp, fp, count)
    if totals.wanted & 1 << POSITIVE_SPREAD:
        _add_squared_placements(sums, totals, tp, fp, count)
    return 0


cdef void areas_of_points(
    const double* tp, const double* fp, Py_ssize_t steps, bint weighted, int wanted, double* out
) noexcept nogil:
    """The areas of a whole curve."""
    cdef Totals totals = make_totals(tp[steps], fp[steps], weighted, wanted)
    cdef Sums sums
    memset(&sums, 0, sizeof(Sums))
    add_points(&sums, &totals, tp, fp, steps)
    finish_sums(&sums, &totals, out)


cdef void add_pairs(Sums* sums, Wide pairs) noexcept nogil:
    cdef uint64_t low = <uint64_t>sums.pairs[0] + <uint32_t>pairs.low
    cdef uint64_t middle = <uint64_t>sums.pairs[1] + (pairs.low >> 32) + (low >> 32)
    sums.pairs[0] = <uint32_t>low
    sums.pairs[1] = <uint32_t>middle
    sums.pairs[2] += <double>(pairs.high + (middle >> 32))


cdef void finish_sums(const Sums* sums, const Totals* totals, double* out) noexcept nogil:
    cdef double positives = totals.positives * totals.tp_scale
    cdef double recall = sums.recall.high + sums.recall.low if totals.weighted else positives
    cdef double negatives = totals.negatives * totals.fp_scale, auc, mean_square
    cdef int i
    for i in range(AREA_COUNT):
        out[i] = NAN
    if positives == 0:
        return
    for i in range(3):
        if totals.wanted & 1 << (PR_STEP + i):
            out[PR_STEP + i] = min(1.0, (sums.precision[i].high + sums.precision[i].low) / recall)
    if negatives == 0:
        return
    out[<int>KS] = sums.gap / (positives * negatives)
    if totals.weighted:
        # Unlike the product of the totals, this divisor makes a perfect ranking exactly 1.
        auc = sums.concordant / (sums.concordant + sums.discordant)
    else:
        auc = _share_of_pairs(sums.pairs, totals.positives, totals.negatives)
    out[<int>ROC_AUC] = auc
    for i in range(2 if totals.wanted & 1 << POSITIVE_SPREAD else 0):
        mean_square = sums.squared_placements[i].high + sums.squared_placements[i].low
        mean_square /= negatives if i else positives
        out[POSITIVE_SPREAD + i] = max(0.0, mean_square - (1 - auc) * (1 - auc))


cdef double _share_of_pairs(
    const double* digits, double positives, double negatives
) noexcept nogil:
    """The exact fraction, rounded once."""
    if 2 * positives * negatives < 9007199254740992.0:
        return (digits[0] + digits[1] * 4294967296.0) / (2 * positives * negatives)
    return _divide_integers(digits, positives, negatives)


cdef double _divide_integers(
    const double* digits, double positives, double negatives
) noexcept with gil:
    # A function of its own, or its caller would take the GIL on every call.
    return _pair_count(digits) / (2 * <object><int64_t>positives * <object><int64_t>negatives)


cdef object _pair_count(const double* digits):
    return int(digits[0]) + (int(digits[1]) << 32) + (int(digits[2]) << 64)


cdef inline void _add_counted_roc(
    Sums* sums, const double* tp, const double* fp, Py_ssize_t count
) noexcept nogil:
    cdef Wide pairs = Wide(0, 0)
    cdef Py_ssize_t i
    for i in range(count):
        add_product(&pairs, <int64_t>(fp[i + 1] - fp[i]), <int64_t>(tp[i + 1] + tp[i]))
    add_pairs(sums, pairs)


cdef inline void _add_weighted_roc(
    Sums* sums, const Totals* totals, const double* tp, const double* fp, Py_ssize_t count
) noexcept nogil:
    cdef double concordant[BLOCK]
    cdef double discordant[BLOCK]
    cdef double tp_scale = totals.tp_scale, fp_scale = totals.fp_scale
    cdef Py_ssize_t i
    for i in range(count):
        concordant[i] = (fp[i + 1] - fp[i]) * fp_scale * ((tp[i + 1] + tp[i]) * tp_scale)
        discordant[i] = (tp[i + 1] - tp[i]) * tp_scale * ((fp[i + 1] + fp[i]) * fp_scale)
    sums.concordant += _sum(concordant, count)
    sums.discordant += _sum(discordant, count)


cdef inline double _sum(double* terms, Py_ssize_t count) noexcept nogil:
    """Pairwise and in place, which vectorises without leaving the order to the compiler."""
    cdef Py_ssize_t half, i
    while count > 1:
        half = count // 2
        count -= half
        for i in range(half):
            terms[i] += terms[count + i]
    return terms[0] if count > 0 else 0


cdef inline void _add_gap(
    Sums* sums, const Totals* totals, const double* tp, const double* fp, Py_ssize_t count
) noexcept nogil:
    cdef double tp_scale = totals.tp_scale, positives = totals.positives * tp_scale
    cdef double fp_scale = totals.fp_scale, negatives = totals.negatives * fp_scale
    cdef double gap
    cdef int64_t widest = bits_of(sums.gap)  # compilers vectorise a maximum of integers alone
    cdef Py_ssize_t i
    for i in range(1, count + 1):
        gap = fabs(tp[i] * tp_scale * negatives - fp[i] * fp_scale * positives)
        widest = max(widest, <int64_t>bits_of(gap))
    sums.gap = from_bits(widest)


cdef inline void _add_pr(
    Sums* sums, const Totals* totals, const double* tp, const double* fp, Py_ssize_t count
) noexcept nogil:
    """Each area is the sum of (gain in recall) x (that method's precision over the step)."""
    cdef double precision[BLOCK + 1]
    cdef double gain[BLOCK]
    cdef double terms[BLOCK]
    cdef double scale = totals.tp_scale
    cdef Py_ssize_t i
    precision[0] = tp[0] / (tp[0] + fp[0]) if tp[0] + fp[0] > 0 else 1
    for i in range(count):
        precision[i + 1] = tp[i + 1] / (tp[i + 1] + fp[i + 1])
        gain[i] = (tp[i + 1] - tp[i]) * scale
    if totals.weighted:
        _add_terms(&sums.recall, gain, count, totals.fine_grid)
    if totals.wanted & 1 << PR_STEP:
        for i in range(count):
            terms[i] = gain[i] * precision[i + 1]
        _add_terms(&sums.precision[0], terms, count, totals.fine_grid)
    if totals.wanted & 1 << PR_TRAPEZOID:
        for i in range(count):
            terms[i] = gain[i] * (0.5 * (precision[i] + precision[i + 1]))
        _add_terms(&sums.precision[1], terms, count, totals.fine_grid)
    if totals.wanted & 1 << PR_INTERPOLATED:
        for i in range(count):
            terms[i] = gain[i] * _mean_precision(tp + i, fp + i, precision[i]) if gain[i] else 0
        _add_terms(&sums.precision[2], terms, count, totals.fine_grid)


cdef inline void _add_squared_placements(
    Sums* sums, const Totals* totals, const double* tp, const double* fp, Py_ssize_t count
) noexcept nogil:
    """A row's placement is the share of the other class that is wrongly ordered against it."""
    cdef double of_positives[BLOCK]
    cdef double of_negatives[BLOCK]
    cdef double share
    cdef Totals copied = totals[0]
    cdef Py_ssize_t i
    for i in range(count):
        share = (fp[i] + fp[i + 1]) / (2 * copied.negatives)
        of_positives[i] = (tp[i + 1] - tp[i]) * copied.tp_scale * (share * share)
        share = (2 * copied.positives - (tp[i] + tp[i + 1])) / (2 * copied.positives)
        of_negatives[i] = (fp[i + 1] - fp[i]) * copied.fp_scale * (share * share)
    _add_terms(&sums.squared_placements[0], of_positives, count, copied.fine_grid)
    _add_terms(&sums.squared_placements[1], of_negatives, count, copied.fine_grid)


cdef inline double _mean_precision(
    const double* tp, const double* fp, double precision_before
) noexcept nogil:
    """The mean of TP / (TP + FP) while both grow linearly from point 0 to point 1."""
    cdef double added = (tp[1] - tp[0]) + (fp[1] - fp[0]), before = tp[0] + fp[0]
    cdef double added_precision = (tp[1] - tp[0]) / added, growth = added / before
    if not growth < 1e300:
        return added_precision
    if growth == 0:
        return precision_before
    return added_precision + (precision_before - added_precision) * (log1p_of(growth) / growth)


cdef inline void _add_terms(
    Split* total, const double* terms, Py_ssize_t count, double fine_grid
) noexcept nogil:
    """Add terms whose grand total is at most 1, with a result that is the same in any order.

    Adding a much larger number rounds a term to a grid, and the sum's bits then count grid steps,
    which add as integers. What the coarse grid cuts off goes on a fine one.
    """
    cdef uint64_t high = 0, low = 0
    cdef double coarse
    cdef Py_ssize_t i
    for i in range(count):
        coarse = terms[i] + COARSE_GRID
        high += bits_of(coarse)
        low += bits_of((terms[i] - (coarse - COARSE_GRID)) + fine_grid)
    total.high += _grid_steps(high, count, COARSE_GRID)
    total.low += _grid_steps(low, count, fine_grid)


cdef inline double _grid_steps(uint64_t bits, Py_ssize_t count, double grid) noexcept nogil:
    # A grid is 3 * 2 ** e, where floats are 2 ** (e - 51) apart.
    cdef int64_t steps = <int64_t>(bits - <uint64_t>count * bits_of(grid))
    return <double>steps * (grid / 3 / 2251799813685248.0)
