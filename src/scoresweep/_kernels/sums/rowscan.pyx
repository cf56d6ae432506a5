"""Passes along the rows of a score matrix: its survey, its softmax, and the true class's standing.

Adjacent rows of float32 or float64 are read in place. Any others are copied first, and other dtypes
are widened to float64. A row is summed in PARTS running sums, so its layout never changes a result.
"""

import numpy as np

from libc.math cimport INFINITY, NAN, fabs
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t, uintptr_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy

from scoresweep._kernels.arrays.columns cimport BLOCK, Column
from scoresweep._kernels.arrays.places cimport read_places
from scoresweep._kernels.arrays.tiles cimport Matrix
from scoresweep._kernels.portable cimport (
    Wide, add_product, bits_of, choose, from_bits, prefetch_far,
)
from scoresweep._kernels.sums.elementary cimport split_exponentials, times_power
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_scan_rows, (void *a, const void *b, Py_ssize_t c, Py_ssize_t d, Py_ssize_t e),
        (a, b, c, d, e))
    SS_TWIN(int, ss_survey_columns,
        (void *a, const char *b, Py_ssize_t c, Py_ssize_t d, Py_ssize_t e, Py_ssize_t f),
        (a, b, c, d, e, f))
    """
    int _scan_rows_on "ss_scan_rows_on"(
        bint, void*, const void*, Py_ssize_t, Py_ssize_t, Py_ssize_t
    )
    int _survey_columns_on "ss_survey_columns_on"(
        bint, void*, const char*, Py_ssize_t, Py_ssize_t, Py_ssize_t, Py_ssize_t
    )

ctypedef fused real_t:
    float
    double

cdef enum:
    PARTS = 16
    RUN = 400  # rows that are surveyed side by side, where their items lie column by column
    COPIED_ITEMS = 2048
    TURNED_ITEMS = 1 << 16
    BYTES_AHEAD = 4096

cdef enum Goal:
    SURVEY
    TOPS  # a survey that need only find the highest columns, and any NaN
    SHORT_SURVEY  # of short, adjacent rows, all of them kept, with no highest columns wanted
    SOFTMAX
    RANKS  # of tied classes, the earlier is ahead
    RANKS_LATER_FIRST
    SQUARED_ERRORS

cdef struct Scan:
    Goal goal
    Py_ssize_t width
    # These have an item for each row, counted from the first of the call. Any may be NULL.
    const uint8_t* kept
    const int64_t* classes  # clamped below the width
    int32_t* tops
    double* out[4]
    double* scratch  # one row
    # Of the kept rows so far. `low` is NaN once one of them has had a NaN.
    double low, high, furthest


def survey(
    Matrix matrix not None, Py_ssize_t start, Py_ssize_t stop, kept, int32_t[::1] tops,
    bint only_tops,
):
    """Return the lowest score, the highest, and how far from 1 the furthest row sums.

    Only the kept rows count. The lowest is NaN if any of their scores is.

    matrix: in, Matrix (rows, width)
    start, stop: in, the rows
    kept: in, uint8 (stop - start,), or None for all
    tops: out, int32 (stop - start,), each row's highest column, the first of several; or None
    only_tops: in, whether the result need only tell if a score is NaN
    """
    cdef const uint8_t[::1] marks = kept
    cdef Scan scan = _new_scan(TOPS if only_tops else SURVEY, matrix, start, stop)
    if stop > start:
        if marks is not None:
            scan.kept = &marks[_check(marks.shape[0], start, stop)]
        if tops is not None:
            scan.tops = &tops[_check(tops.shape[0], start, stop)]
        is_short = matrix.width < 2 * PARTS and _is_real(matrix.entries)
        if is_short and matrix.entries.in_place and not (scan.kept or scan.tops):
            scan.goal = SHORT_SURVEY
            _run(&scan, matrix, start, stop, None)
        elif is_short or _lies_by_column(matrix):
            _run_by_column(&scan, matrix, start, stop)
        else:
            _run(&scan, matrix, start, stop, None)
    return scan.low, scan.high, scan.furthest


def softmax(
    Matrix matrix not None, Py_ssize_t start, Py_ssize_t stop, int32_t[::1] tops, double[:, :] out
):
    """Write what each row's softmax follows from. The sums do not depend on the logits' order.

    The four parts are the highest logit, which is NaN if any is, the second highest, and with
    e = exp(logit - the second), the sums of e and of e squared over all the logits but the highest.

    matrix: in, Matrix (rows, width) of logits
    start, stop: in, the rows
    tops: out, int32 (stop - start,), each row's highest column
    out: out, float64 (4, stop - start), the four parts
    """
    cdef Scan scan = _new_scan(SOFTMAX, matrix, start, stop)
    cdef int part
    if out.shape[0] != 4 or (out.shape[1] > 1 and out.strides[1] != sizeof(double)):
        raise ValueError("out does not fit the softmax")
    if stop > start:
        scan.tops = &tops[_check(tops.shape[0], start, stop)]
        for part in range(4):
            scan.out[part] = &out[part, _check(out.shape[1], start, stop)]
        _run(&scan, matrix, start, stop, None)


def classes_ahead(Matrix matrix not None, Column classes not None, bint later_first=False):
    """Return how many classes outrank each row's true one, float64 (rows,), or NaN if a score is.

    matrix: in, Matrix (rows, width)
    classes: in, Column (rows,) of column numbers, which are clamped
    later_first: in, whether the later of two tied classes is ahead, and not the earlier
    """
    return _of_each_row(RANKS_LATER_FIRST if later_first else RANKS, matrix, classes)


def squared_errors(Matrix matrix not None, Column classes not None):
    """Return each row's squared distance from its one-hot truth, float64 (rows,).

    matrix, classes: in, as for `classes_ahead`
    """
    return _of_each_row(SQUARED_ERRORS, matrix, classes)


def scores_of_classes(Matrix matrix not None, Column classes not None):
    """Return each row's score for the class given, float64 (rows,).

    matrix, classes: in, as for `classes_ahead`
    """
    cdef ptrdiff_t offsets[BLOCK]
    cdef int64_t columns[BLOCK]
    cdef int64_t items[BLOCK]
    cdef Py_ssize_t start = 0, count, i
    classes.check_range(0, matrix.rows)
    out = np.empty(matrix.rows)
    cdef double[::1] values = out
    with nogil:
        while start < matrix.rows:
            count = read_places(classes, start, matrix.rows, 0, matrix.width, columns)
            matrix.find_rows(start, count, offsets)
            for i in range(count):
                offsets[i] += columns[i] * matrix.column_stride
            matrix.load(offsets, count, 0, 1, <char*>items, 0)
            matrix.entries.widen(items, count, &values[start])
            start += count
    return out


cdef _of_each_row(Goal goal, Matrix matrix, Column classes):
    cdef Scan scan = _new_scan(goal, matrix, 0, matrix.rows)
    classes.check_range(0, matrix.rows)
    out = np.empty(matrix.rows)
    cdef double[::1] values = out
    if matrix.rows:
        scan.out[0] = &values[0]
        _run(&scan, matrix, 0, matrix.rows, classes)
    return out


cdef Scan _new_scan(Goal goal, Matrix matrix, Py_ssize_t start, Py_ssize_t stop) except *:
    matrix.check_rows(start, stop)
    if matrix.width >= INT32_MAX:
        raise ValueError("there is no room for so many columns")
    cdef Scan scan
    scan.goal, scan.width = goal, matrix.width
    scan.kept, scan.classes, scan.tops = NULL, NULL, NULL
    scan.low, scan.high, scan.furthest = INFINITY, -INFINITY, 0
    return scan


cdef Py_ssize_t _check(Py_ssize_t size, Py_ssize_t start, Py_ssize_t stop) except -1:
    """0, if an array has an item for each of these rows."""
    if size != stop - start:
        raise ValueError("an array does not fit the rows")
    return 0


cdef inline bint _is_real(Column entries) noexcept nogil:
    return entries.kind == b"f" and entries.itemsize >= 4


cdef bint _lies_by_column(Matrix matrix) noexcept:
    cdef Py_ssize_t itemsize = matrix.entries.itemsize
    cdef uintptr_t addresses = <uintptr_t>matrix.entries.view.buf
    addresses |= <uintptr_t>(matrix.column_stride | matrix.plane_stride)
    return (
        _is_real(matrix.entries) and not matrix.entries.swapped and addresses % itemsize == 0
        and matrix.row_stride == itemsize and matrix.height >= PARTS
    )


cdef int _run(
    Scan* scan, Matrix matrix, Py_ssize_t start, Py_ssize_t stop, Column classes
) except -1:
    cdef Column entries = matrix.entries
    cdef bint is_real = _is_real(entries)
    cdef bint adjacent = entries.in_place, widens = not is_real
    cdef Py_ssize_t width = matrix.width, at = start, count
    # Rows that are turned from columns come many at a time, so that whole cache lines are used.
    cdef bint turns = llabs(matrix.row_stride) < llabs(matrix.column_stride)
    cdef Py_ssize_t room = TURNED_ITEMS if turns else COPIED_ITEMS
    cdef Py_ssize_t step = BLOCK if adjacent and is_real else max(1, min(BLOCK, room // width))
    # One allocation: a row of scratch, the columns' offsets, the copied rows and the widened ones.
    cdef double[::1] memory = np.empty(width * (2 + (0 if adjacent and is_real else 2 * step)))
    cdef double* copied = &memory[0] + 2 * width
    cdef double* widened = copied + step * width if widens else NULL
    cdef const void* items
    cdef int64_t columns[BLOCK]
    scan.scratch = &memory[0]
    with nogil:
        while at < stop:
            count, items = min(step, stop - at), copied
            if adjacent:
                items = entries.items(at * width, 0, NULL)
            else:
                count = matrix.load_rows(at, count, <ptrdiff_t*>(&memory[0] + width), <char*>copied)
            if widens:
                entries.widen(items, count * width, widened)
                items = widened
            if classes is not None:
                read_places(classes, at, at + count, 0, width, columns)
                scan.classes = columns
            _scan_rows_on(
                avx2_in_use(), scan, items, 8 if widens else entries.itemsize, at - start, count
            )
            at += count
    return 0


cdef int _run_by_column(Scan* scan, Matrix matrix, Py_ssize_t start, Py_ssize_t stop) except -1:
    """Rows that are too short to vectorise are first turned into a tile of columns."""
    cdef bint turns = not _lies_by_column(matrix)
    cdef double[::1] tile = np.empty(RUN * matrix.width if turns else 1)
    cdef Py_ssize_t at = start, itemsize = matrix.entries.itemsize, count
    cdef Py_ssize_t stride = RUN * itemsize if turns else matrix.column_stride
    cdef ptrdiff_t offsets[RUN]
    cdef const char* data = <const char*>&tile[0]
    with nogil:
        while at < stop:
            count = min(RUN, stop - at, RUN if turns else matrix.height - at % matrix.height)
            matrix.find_rows(at, count if turns else 1, offsets)
            if turns:
                matrix.load(offsets, count, 0, matrix.width, <char*>&tile[0], stride)
            else:
                data = <const char*>matrix.entries.view.buf + offsets[0]
            _survey_columns_on(avx2_in_use(), scan, data, itemsize, stride, at - start, count)
            at += count
    return 0


cdef inline int _scan_rows "ss_scan_rows"(
    void* scan, const void* items, Py_ssize_t itemsize, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    if itemsize == 4:
        _scan(<Scan*>scan, <const float*>items, first, count)
    else:
        _scan(<Scan*>scan, <const double*>items, first, count)
    return 0


cdef inline void _scan(
    Scan* scan, const real_t* values, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t width = scan.width, row
    cdef double low, high, total
    if scan.goal == SHORT_SURVEY:
        _survey_short_rows(scan, values, count)
        return
    for row in range(first, first + count):
        if scan.goal == SURVEY or scan.goal == TOPS:
            _bounds(values, width, &low, &high)
            total = _sum(values, width, False, True)
            if scan.tops:
                scan.tops[row] = _first_at(values, width, <real_t>high)
            if not scan.kept or scan.kept[row]:
                _note_row(scan, low, high, total)
        elif scan.goal == SOFTMAX:
            _softmax(scan, values, row)
        elif scan.goal == RANKS or scan.goal == RANKS_LATER_FIRST:
            scan.out[0][row] = _ahead(values, width, scan.classes[row - first], scan.goal == RANKS)
        else:
            _widen(values, width, scan.scratch)
            scan.scratch[scan.classes[row - first]] -= 1
            scan.out[0][row] = _sum(scan.scratch, width, True, False)
        values += width


cdef inline void _survey_short_rows(
    Scan* scan, const real_t* values, Py_ssize_t count
) noexcept nogil:
    """The bounds are taken of all the rows as one. A row adds up in order, as in `_survey_run`."""
    cdef double totals[BLOCK]
    cdef double low, high
    cdef Py_ssize_t width = scan.width, row, column
    _bounds(values, count * width, &low, &high)
    for row in range(count):
        totals[row] = 0
        for column in range(width):
            totals[row] += values[row * width + column]
        prefetch_far(<uintptr_t>(values + (count + row) * width))
    for row in range(count):
        _note_row(scan, low, high, totals[row])


cdef inline void _note_row(Scan* scan, double low, double high, double total) noexcept nogil:
    if scan.low == scan.low:
        scan.low = min(low, scan.low) if low == low and high == high else NAN
    scan.high = max(scan.high, high)
    scan.furthest = max(scan.furthest, fabs(total - 1) if total == total else INFINITY)


cdef inline void _bounds(
    const real_t* values, Py_ssize_t count, double* low, double* high
) noexcept nogil:
    """One of the two is NaN if any value is. Compilers vectorise this for integers alone, so it
    compares the values' bits, with those of the negative ones turned around.
    """
    cdef int32_t bits, lowest = INT32_MAX, highest = ~INT32_MAX
    cdef int64_t wide, wide_lowest = 0x7FFFFFFFFFFFFFFFLL, wide_highest = ~0x7FFFFFFFFFFFFFFFLL
    cdef float narrow
    cdef Py_ssize_t i
    if real_t is float:
        for i in range(count):
            memcpy(&bits, values + i, 4)
            bits = _turned(bits)
            lowest, highest = min(lowest, bits), max(highest, bits)
        lowest, highest = _turned(lowest), _turned(highest)
        memcpy(&narrow, &lowest, 4)
        low[0] = narrow
        memcpy(&narrow, &highest, 4)
        high[0] = narrow
    else:
        for i in range(count):
            wide = _turned_wide(bits_of(values[i]))
            wide_lowest, wide_highest = min(wide_lowest, wide), max(wide_highest, wide)
        low[0] = from_bits(_turned_wide(wide_lowest))
        high[0] = from_bits(_turned_wide(wide_highest))


cdef inline int32_t _turned(int32_t bits) noexcept nogil:
    return bits ^ ((bits >> 31) & INT32_MAX)


cdef inline int64_t _turned_wide(int64_t bits) noexcept nogil:
    return bits ^ <int64_t>(<uint64_t>(bits >> 63) >> 1)


cdef inline int32_t _first_at(const real_t* values, int32_t count, real_t value) noexcept nogil:
    cdef int32_t first = count - 1, i
    for i in range(count):
        first = min(first, i | (-<int32_t>(values[i] != value) & INT32_MAX))
    return first


cdef inline double _sum(
    const real_t* values, Py_ssize_t count, bint squares, bint fetches
) noexcept nogil:
    cdef double parts[PARTS]
    cdef double value, total = 0
    cdef Py_ssize_t whole = count - count % PARTS, i = 0, part
    if whole:
        for part in range(PARTS):
            parts[part] = 0
        while i < whole:
            if fetches:
                _fetch(values + i)
            for part in range(PARTS):
                value = values[i + part]
                parts[part] += value * value if squares else value
            i += PARTS
        for part in range(PARTS // 4):
            total += (parts[part] + parts[part + 4]) + (parts[part + 8] + parts[part + 12])
    for i in range(whole, count):
        value = values[i]
        total += value * value if squares else value
    return total


cdef inline void _fetch(const real_t* values) noexcept nogil:
    """Load the PARTS items that lie a little way on, while the core is busy with these."""
    prefetch_far(<uintptr_t>values + BYTES_AHEAD)
    if real_t is double:
        prefetch_far(<uintptr_t>values + BYTES_AHEAD + 64)


cdef inline void _widen(const real_t* values, Py_ssize_t count, double* out) noexcept nogil:
    cdef Py_ssize_t whole = count - count % PARTS, i = 0, part
    cdef double parts[PARTS]
    while i < whole:
        _fetch(values + i)
        for part in range(PARTS):
            parts[part] = values[i + part]
        for part in range(PARTS):
            out[i + part] = parts[part]
        i += PARTS
    for i in range(whole, count):
        out[i] = values[i]


cdef inline double _ahead(
    const real_t* values, int32_t count, int32_t actual, bint earlier_first
) noexcept nogil:
    cdef real_t score = values[actual]
    cdef int32_t ahead = 0, numbers = 0, start = 0, stop, i
    cdef int32_t first = 0 if earlier_first else actual + 1  # the columns that win a tie
    cdef int32_t last = actual if earlier_first else count
    while start < count:
        stop = start + min(8 * PARTS, count - start)
        for i in range(8):
            _fetch(values + min(start + i * PARTS, count))
        for i in range(start, stop):
            ahead += (values[i] > score) | ((values[i] == score) & (i >= first) & (i < last))
            numbers += values[i] == values[i]
        start = stop
    return ahead if numbers == count else NAN


cdef inline void _softmax(Scan* scan, const real_t* values, Py_ssize_t row) noexcept nogil:
    """Each term is rounded to a grid of 2 ** -51, and added as an integer number of grid steps."""
    cdef double* logits = scan.scratch
    cdef Py_ssize_t width = scan.width, start = 0, count, i
    cdef double low, peak, second, term
    cdef Wide total = Wide(0, 0), squares = Wide(0, 0)
    cdef uint64_t steps, squared_steps
    _bounds(values, width, &low, &peak)
    cdef int32_t top = _first_at(values, width, <real_t>peak)
    scan.tops[row], scan.out[0][row] = top, peak if low == low else NAN
    _widen(values, width, logits)
    logits[top] = -INFINITY
    _bounds(values, top, &low, &second)
    _bounds(values + top + 1, width - top - 1, &low, &term)
    second = max(second if top else -INFINITY, term if top + 1 < width else -INFINITY)
    while start < width:
        count, steps, squared_steps = min(BLOCK, width - start), 0, 0
        _exponentials(logits + start, count, second)
        for i in range(start, start + count):
            steps += bits_of(logits[i] + 3.0)
            squared_steps += bits_of(logits[i] * logits[i] + 3.0)
        add_product(&total, steps - count * bits_of(3.0), 1)
        add_product(&squares, squared_steps - count * bits_of(3.0), 1)
        start += count
    scan.out[1][row] = second
    scan.out[2][row] = total.high * 8192.0 + total.low / 2251799813685248.0
    scan.out[3][row] = squares.high * 8192.0 + squares.low / 2251799813685248.0


cdef inline void _exponentials(double* values, Py_ssize_t count, double peak) noexcept nogil:
    """Replace up to BLOCK values, of which none is above `peak`, by exp(value - peak)."""
    cdef double powers[BLOCK]
    cdef Py_ssize_t i
    for i in range(count):
        values[i] = choose(values[i] - peak > -100, values[i] - peak, -100)
    split_exponentials(values, powers, count)
    for i in range(count):
        values[i] = times_power(1 + values[i], powers[i])


cdef inline int _survey_columns "ss_survey_columns"(
    void* scan, const char* data, Py_ssize_t itemsize, Py_ssize_t stride, Py_ssize_t first,
    Py_ssize_t count,
) noexcept nogil:
    if itemsize == 4:
        _survey_run(<Scan*>scan, <const float*>data, stride, first, count)
    else:
        _survey_run(<Scan*>scan, <const double*>data, stride, first, count)
    return 0


cdef inline void _survey_run(
    Scan* scan, const real_t* data, Py_ssize_t stride, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    """Survey up to RUN rows, whose items are adjacent within each column."""
    cdef real_t lows[RUN]
    cdef real_t highs[RUN]
    cdef double totals[RUN]
    cdef int32_t tops[RUN]  # INT32_MAX once a row has had a NaN
    cdef const real_t* values
    cdef real_t value, high
    cdef int32_t column, marked, any_nan = 0
    cdef Py_ssize_t size = count * sizeof(real_t), i
    cdef uintptr_t ahead
    for i in range(count):
        lows[i], highs[i], totals[i], tops[i] = INFINITY, -INFINITY, 0, 0
    for column in range(scan.width):
        values = <const real_t*>(<const char*>data + column * stride)
        # Fetch the column after next, which past the last one belongs to the next run.
        ahead = <uintptr_t>values + 2 * stride
        if column + 2 >= scan.width:
            ahead += size - scan.width * stride
        for i in range(0, size + 64, 64):
            prefetch_far(ahead + i)
        for i in range(count):
            value, high = values[i], highs[i]
            marked = (column & -<int32_t>(value > high)) | (INT32_MAX & -<int32_t>(value != value))
            tops[i], highs[i] = max(tops[i], marked), max(high, value)
        for i in range(count if scan.goal == SURVEY else 0):
            lows[i] = min(lows[i], values[i])
            totals[i] += values[i]
    for i in range(count):
        any_nan |= tops[i] == INT32_MAX
    for i in range(count if any_nan or scan.goal == SURVEY else 0):
        if not scan.kept or scan.kept[first + i]:
            _note_row(scan, NAN if tops[i] == INT32_MAX else lows[i], highs[i], totals[i])
    for i in range(count if scan.tops else 0):
        scan.tops[first + i] = min(tops[i], <int32_t>scan.width - 1)
