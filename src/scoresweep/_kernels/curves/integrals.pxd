from scoresweep._kernels.portable cimport Wide


cpdef enum:
    # Positions in a finished result. A mask of `1 << position` says which are wanted.
    ROC_AUC, PR_STEP, PR_TRAPEZOID, PR_INTERPOLATED, KS,
    # The variance of the positives' placements among the negatives, and the reverse. They are
    # asked for together, by the first, and need ROC_AUC.
    POSITIVE_SPREAD, NEGATIVE_SPREAD,
    AREA_COUNT

cdef struct Point:
    double fp
    double tp

cdef struct Split:
    double high
    double low

cdef struct Sums:
    # What a stretch of a curve adds to each area. Stretches add up, and `gap` is their maximum.
    # Python holds one as a row of SUM_COUNT doubles, so every field must be made of doubles.
    double gap
    double concordant
    double discordant
    double pairs[3]  # twice the unweighted ROC area, in 32-bit digits that add without rounding
    Split recall
    Split precision[3]
    Split squared_placements[2]

cdef struct Totals:
    double positives
    double negatives
    double tp_scale
    double fp_scale
    double fine_grid
    bint weighted
    int wanted


cdef inline Py_ssize_t sum_count() noexcept nogil:
    return sizeof(Sums) // sizeof(double)


cdef Totals make_totals(
    double positives, double negatives, bint weighted, int wanted
) noexcept nogil
cdef void add_points(
    Sums* sums, const Totals* totals, const double* tp, const double* fp, Py_ssize_t steps
) noexcept nogil
cdef void areas_of_points(
    const double* tp, const double* fp, Py_ssize_t steps, bint weighted, int wanted, double* out
) noexcept nogil
cdef void add_pairs(Sums* sums, Wide pairs) noexcept nogil
cdef void finish_sums(const Sums* sums, const Totals* totals, double* out) noexcept nogil
