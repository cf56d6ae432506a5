"""Read an array of any real dtype and layout, a block at a time, as labels, reals or sort keys.

A *key* is an int64 that is smaller the higher the score is, and equal only for equal scores.
Keys of dtypes of up to four bytes fit an int32.
"""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport fabs
from libc.stdint cimport (
    INT64_MIN, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t,
)
from libc.string cimport memcpy

from scoresweep._kernels.portable cimport prefetch
from scoresweep._kernels.vector cimport avx2_in_use


cdef extern from "vector.h" nogil:
    """
    SS_TWIN(int, ss_float_keys, (const void *a, Py_ssize_t b, Py_ssize_t c, int64_t *d),
        (a, b, c, d))
    SS_TWIN(int, ss_widen_floats, (const void *a, Py_ssize_t b, Py_ssize_t c, double *d),
        (a, b, c, d))
    SS_TWIN(int, ss_widen_labels, (const void *a, char b, Py_ssize_t c, Py_ssize_t d, int64_t *e),
        (a, b, c, d, e))
    SS_TWIN(int, ss_clamp, (const int64_t *a, Py_ssize_t b, uint64_t c, uint64_t d, int64_t *e),
        (a, b, c, d, e))
    SS_TWIN(int, ss_range, (const int64_t *a, Py_ssize_t b, int64_t *c), (a, b, c))
    """
    int _range_on "ss_range_on"(bint, const int64_t*, Py_ssize_t, int64_t*)
    int _widen_labels_on "ss_widen_labels_on"(
        bint, const void*, char, Py_ssize_t, Py_ssize_t, int64_t*
    )
    int _clamp_on "ss_clamp_on"(bint, const int64_t*, Py_ssize_t, uint64_t, uint64_t, int64_t*)
    int _widen_floats_on "ss_widen_floats_on"(bint, const void*, Py_ssize_t, Py_ssize_t, double*)
    bint _any_float_keys_on "ss_float_keys_on"(bint, const void*, Py_ssize_t, Py_ssize_t, int64_t*)

NOT_WHOLE = INT64_MIN  # what a fraction, NaN or huge float reads as when taken for a label

ctypedef fused unsigned_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

ctypedef fused float_bits_t:
    int16_t
    int32_t
    int64_t

ctypedef fused number_t:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float

ctypedef fused wide_t:
    int64_t
    double


cdef class Column:
    """An array of one to three dimensions, taken row after row.

    The layout is captured once, so it cannot change under a kernel. The values can: `items`,
    `integers` and `reals` may return the caller's own memory.

    array: in, bool, integer or float of up to 8 bytes, in any byte order and layout
    """

    def __cinit__(self, array):
        dtype = array.dtype
        PyObject_GetBuffer(array, &self.view, PyBUF_STRIDES)
        self.kind = ord(dtype.kind)
        self.swapped = not dtype.isnative
        self.itemsize = self.view.itemsize
        if self.view.ndim not in (1, 2, 3) or not _is_readable(self.kind, self.itemsize):
            raise TypeError(f"cannot read a {self.view.ndim}-D array of {dtype}")
        self.size = self.view.len // self.itemsize
        self.width = self.view.shape[self.view.ndim - 1]
        self.stride = self.view.strides[self.view.ndim - 1]
        self.row_stride = self.view.strides[max(self.view.ndim - 2, 0)]
        self.height = self.view.shape[max(self.view.ndim - 2, 0)]
        if self.view.ndim == 3 and self.view.shape[0] > 1:
            self.plane_stride = self.view.strides[0]
        elif self.width == 1:
            self.width, self.stride = self.size, self.row_stride
        elif self.row_stride == self.width * self.stride:
            self.width = self.size
        self.in_place = (
            self.width == self.size
            and self.stride == self.itemsize
            and <uintptr_t>self.view.buf % self.itemsize == 0
            and not self.swapped
        )

    def __dealloc__(self):
        PyBuffer_Release(&self.view)

    cdef int check_range(self, Py_ssize_t start, Py_ssize_t stop) except -1:
        if not 0 <= start <= stop <= self.size:
            raise ValueError(f"rows {start} to {stop} are outside an array of {self.size}")
        return 0

    cdef const void* items(self, Py_ssize_t start, Py_ssize_t count, void* buffer) noexcept nogil:
        """Up to BLOCK items in their own dtype: adjacent, aligned and in native byte order."""
        cdef const char* data = <const char*>self.view.buf
        if self.in_place:
            return data + start * self.itemsize
        if self.itemsize == 8:
            _gather(self, data, start, count, <uint64_t*>buffer)
        elif self.itemsize == 4:
            _gather(self, data, start, count, <uint32_t*>buffer)
        elif self.itemsize == 2:
            _gather(self, data, start, count, <uint16_t*>buffer)
        else:
            _gather(self, data, start, count, <uint8_t*>buffer)
        return buffer

    cdef const int64_t* integers(
        self, Py_ssize_t start, Py_ssize_t count, int64_t* buffer
    ) noexcept nogil:
        """Up to BLOCK labels. A uint64 keeps its bits, so the upper half of them read negative."""
        cdef double spare[BLOCK]
        cdef const double* values
        cdef double value
        cdef int64_t whole
        cdef Py_ssize_t i
        if self.kind == b"f":
            values = self.reals(start, count, spare)
            for i in range(count):
                value = values[i]
                whole = <int64_t>(value if fabs(value) < 9223372036854775808.0 else 0.5)
                buffer[i] = whole if <double>whole == value else INT64_MIN
        elif self.itemsize == 8:
            return <const int64_t*>self.items(start, count, buffer)
        else:
            _widen_labels_on(
                avx2_in_use(), self.items(start, count, spare), self.kind, self.itemsize, count,
                buffer,
            )
        return buffer

    cdef void fetch(self, Py_ssize_t start) noexcept nogil:
        """Load a coming block, which may lie past the end, while the core is busy with this one."""
        cdef uintptr_t first = <uintptr_t>self.view.buf + start * self.itemsize
        cdef Py_ssize_t line
        for line in range(0, BLOCK * self.itemsize if self.in_place else 0, 64):
            prefetch(first + line)

    cdef void places(
        self, Py_ssize_t start, Py_ssize_t count, uint64_t low, uint64_t last, int64_t* out
    ) noexcept nogil:
        """Copy up to BLOCK labels less `low`. One outside 0 to `last` becomes `last`."""
        cdef int64_t spare[BLOCK]
        _clamp_on(avx2_in_use(), self.integers(start, count, spare), count, low, last, out)

    cdef const double* reals(
        self, Py_ssize_t start, Py_ssize_t count, double* buffer
    ) noexcept nogil:
        cdef double spare[BLOCK]
        if self.kind == b"f" and self.itemsize == 8:
            return <const double*>self.items(start, count, buffer)
        self.widen(self.items(start, count, spare), count, buffer)
        return buffer

    cdef bint keys(self, Py_ssize_t start, Py_ssize_t count, int64_t* out) noexcept nogil:
        """Write the keys of up to BLOCK scores; false if one of them is NaN."""
        cdef int64_t spare[BLOCK]
        return self.to_keys(self.items(start, count, spare), count, out)

    cdef void widen(self, const void* items, Py_ssize_t count, double* out) noexcept nogil:
        """From any number of items, laid out as `items` gives them."""
        if self.kind == b"f":
            _widen_floats_on(avx2_in_use(), items, self.itemsize, count, out)
        else:
            _widen_integers(items, self.kind, self.itemsize, count, out)

    cdef bint to_keys(self, const void* items, Py_ssize_t count, int64_t* out) noexcept nogil:
        """From any number of items, laid out as `items` gives them; false if one is NaN."""
        cdef uint64_t middle = _middle(self)
        cdef Py_ssize_t i
        if self.kind == b"f":
            return _any_float_keys_on(avx2_in_use(), items, self.itemsize, count, out)
        _widen_integers(items, self.kind, self.itemsize, count, out)
        for i in range(count):
            out[i] = <int64_t>~(<uint64_t>out[i] - middle)
        return True

    cdef bint is_nan(self, int64_t key) noexcept nogil:
        cdef int64_t infinity = _infinity_bits(self.itemsize)
        return self.kind == b"f" and not -infinity <= ~key <= infinity

    cdef void store_scores(self, const int64_t* keys, Py_ssize_t count, char* out) noexcept nogil:
        """Turn keys back into scores of this column's dtype."""
        if self.itemsize == 8:
            _store_scores(self, keys, count, <uint64_t*>out)
        elif self.itemsize == 4:
            _store_scores(self, keys, count, <uint32_t*>out)
        elif self.itemsize == 2:
            _store_scores(self, keys, count, <uint16_t*>out)
        else:
            _store_scores(self, keys, count, <uint8_t*>out)


cdef bint keys_of_reals(const double* values, Py_ssize_t count, int64_t* out) noexcept nogil:
    return _any_float_keys_on(avx2_in_use(), values, 8, count, out)


cdef void widen_range(const int64_t* values, Py_ssize_t count, int64_t* ends) noexcept nogil:
    """Move the lowest and the highest value so far, in `ends`, to cover these too."""
    _range_on(avx2_in_use(), values, count, ends)


cdef inline int _range "ss_range"(
    const int64_t* values, Py_ssize_t count, int64_t* ends
) noexcept nogil:
    cdef int64_t low = ends[0], high = ends[1]
    cdef Py_ssize_t i
    for i in range(count):
        low, high = min(low, values[i]), max(high, values[i])
    ends[0], ends[1] = low, high
    return 0


cdef void swap_bytes(void* items, Py_ssize_t count, Py_ssize_t itemsize) noexcept nogil:
    cdef uint8_t* item
    cdef Py_ssize_t i, byte
    for i in range(count):
        item = <uint8_t*>items + i * itemsize
        for byte in range(itemsize // 2):
            item[byte], item[itemsize - 1 - byte] = item[itemsize - 1 - byte], item[byte]


cdef inline bint _is_readable(char kind, Py_ssize_t itemsize) noexcept:
    if kind == b"b":
        return itemsize == 1
    if kind == b"f":
        return itemsize in (2, 4, 8)
    return kind in b"iu" and itemsize in (1, 2, 4, 8)


cdef inline void _gather(
    Column column, const char* data, Py_ssize_t start, Py_ssize_t count, unsigned_t* out
) noexcept nogil:
    cdef Py_ssize_t width = column.width, stride = column.stride
    cdef Py_ssize_t row = start // width, place = start % width, done = 0, run, i
    cdef const char* source
    if row >= column.height:
        data += row // column.height * column.plane_stride
        row %= column.height
    while done < count:
        run = min(count - done, width - place)
        source = data + row * column.row_stride + place * stride
        for i in range(run):
            memcpy(out + done + i, source + i * stride, sizeof(unsigned_t))
        done += run
        row += 1
        place = 0
        if row == column.height and done < count:
            data += column.plane_stride
            row = 0
    if column.swapped:
        swap_bytes(out, count, sizeof(unsigned_t))


cdef inline void _widen(const number_t* items, Py_ssize_t count, wide_t* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = <wide_t>items[i]


cdef inline int _clamp "ss_clamp"(
    const int64_t* labels, Py_ssize_t count, uint64_t low, uint64_t last, int64_t* out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = min(<uint64_t>labels[i] - low, last)
    return 0


cdef inline int _widen_labels "ss_widen_labels"(
    const void* items, char kind, Py_ssize_t itemsize, Py_ssize_t count, int64_t* out
) noexcept nogil:
    _widen_integers(items, kind, itemsize, count, out)
    return 0


cdef inline void _widen_integers(
    const void* items, char kind, Py_ssize_t itemsize, Py_ssize_t count, wide_t* out
) noexcept nogil:
    cdef Py_ssize_t i
    if kind == b"b":
        for i in range(count):
            out[i] = (<const uint8_t*>items)[i] != 0
    elif kind == b"i":
        if itemsize == 8:
            _widen(<const int64_t*>items, count, out)
        elif itemsize == 4:
            _widen(<const int32_t*>items, count, out)
        elif itemsize == 2:
            _widen(<const int16_t*>items, count, out)
        else:
            _widen(<const int8_t*>items, count, out)
    elif itemsize == 8:
        _widen(<const uint64_t*>items, count, out)
    elif itemsize == 4:
        _widen(<const uint32_t*>items, count, out)
    elif itemsize == 2:
        _widen(<const uint16_t*>items, count, out)
    else:
        _widen(<const uint8_t*>items, count, out)


cdef inline int _widen_floats "ss_widen_floats"(
    const void* items, Py_ssize_t itemsize, Py_ssize_t count, double* out
) noexcept nogil:
    cdef Py_ssize_t i
    if itemsize == 8:
        memcpy(out, items, 8 * count)
    elif itemsize == 4:
        _widen(<const float*>items, count, out)
    else:
        for i in range(count):
            out[i] = _from_half((<const uint16_t*>items)[i])
    return 0


cdef inline float _from_half(uint32_t half) noexcept nogil:
    """With no branch. A subnormal gets a leading 1, which is then taken away as a float."""
    cdef uint32_t exponent = half & 0x7C00, subnormal = -<uint32_t>(exponent == 0)
    cdef uint32_t bits = ((half & 0x7FFF) << 13) + (112 << 23) + (subnormal & (1 << 23))
    cdef uint32_t lead_bits = subnormal & (113 << 23)
    cdef float size, lead
    bits += -<uint32_t>(exponent == 0x7C00) & (112 << 23)
    memcpy(&size, &bits, 4)
    memcpy(&lead, &lead_bits, 4)
    size -= lead
    memcpy(&bits, &size, 4)
    bits |= (half & 0x8000) << 16
    memcpy(&size, &bits, 4)
    return size


cdef inline int64_t _infinity_bits(Py_ssize_t itemsize) noexcept nogil:
    return 0x7FF0000000000000LL if itemsize == 8 else 0x7F800000 if itemsize == 4 else 0x7C00


cdef inline uint64_t _middle(Column column) noexcept nogil:
    """What to take from an unsigned value so that it fits the signed type of its size."""
    return <uint64_t>1 << (8 * column.itemsize - 1) if column.kind == b"u" else 0


cdef inline int _any_float_keys "ss_float_keys"(
    const void* items, Py_ssize_t itemsize, Py_ssize_t count, int64_t* out
) noexcept nogil:
    if itemsize == 8:
        return _float_keys(<const int64_t*>items, count, out)
    if itemsize == 4:
        return _float_keys(<const int32_t*>items, count, out)
    return _float_keys(<const int16_t*>items, count, out)


cdef inline bint _float_keys(
    const float_bits_t* items, Py_ssize_t count, int64_t* out
) noexcept nogil:
    # Sign and magnitude become two's complement, which also folds -0.0 into 0.0.
    cdef float_bits_t infinity = <float_bits_t>_infinity_bits(sizeof(float_bits_t))
    cdef float_bits_t mask = <float_bits_t>((<uint64_t>1 << (8 * sizeof(float_bits_t) - 1)) - 1)
    cdef float_bits_t bits, magnitude, sign, beyond = 0
    cdef Py_ssize_t i
    for i in range(count):
        bits = items[i]
        magnitude = bits & mask
        sign = bits >> (8 * sizeof(float_bits_t) - 1)
        beyond |= infinity - magnitude
        out[i] = <float_bits_t>~((magnitude ^ sign) - sign)
    return beyond >= 0


cdef inline void _store_scores(
    Column column, const int64_t* keys, Py_ssize_t count, unsigned_t* out
) noexcept nogil:
    cdef uint64_t sign_bit = <uint64_t>1 << (8 * sizeof(unsigned_t) - 1)
    cdef uint64_t middle = _middle(column), value, sign
    cdef Py_ssize_t i
    if column.kind == b"f":
        for i in range(count):
            value = ~<uint64_t>keys[i]
            sign = -(value >> 63)
            out[i] = <unsigned_t>(((value ^ sign) - sign) | (sign & sign_bit))
    else:
        for i in range(count):
            out[i] = <unsigned_t>(~<uint64_t>keys[i] + middle)
