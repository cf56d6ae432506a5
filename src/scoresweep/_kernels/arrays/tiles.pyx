"""Read a matrix of any layout a tile at a time, with each column's items adjacent."""

import numpy as np

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy

from scoresweep._kernels.arrays.columns cimport BLOCK, Column, swap_bytes
from scoresweep._kernels.portable cimport prefetch_far
from scoresweep._kernels.vector cimport avx2_in_use, turn_eight_rows_avx2

ctypedef fused item_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

cdef enum:
    ROWS_AHEAD = 16


cdef class Matrix:
    """A matrix whose layout is read once.

    array: in, any real (rows, width), or (planes, height, width) whose planes' rows follow in turn
    """

    def __cinit__(self, array):
        self.entries = Column(array)
        cdef Py_buffer* view = &self.entries.view
        cdef int last = view.ndim - 1
        if last < 1 or view.shape[last] < 1:
            raise ValueError("the array does not fit a matrix")
        self.width, self.column_stride = view.shape[last], view.strides[last]
        self.height, self.row_stride = view.shape[last - 1], view.strides[last - 1]
        self.rows, self.plane_stride = self.entries.size // self.width, view.strides[0]

    cdef int check_rows(self, Py_ssize_t start, Py_ssize_t stop) except -1:
        if not 0 <= start <= stop <= self.rows:
            raise ValueError(f"rows {start} to {stop} are outside a matrix of {self.rows}")
        return 0

    cdef void find_rows(self, Py_ssize_t start, Py_ssize_t count, ptrdiff_t* out) noexcept nogil:
        """Write how many bytes each of these rows lies from the first."""
        cdef Py_ssize_t plane, row, run, i
        while count > 0:
            plane, row = start // self.height, start % self.height
            run = min(count, self.height - row)
            for i in range(run):
                out[i] = plane * self.plane_stride + (row + i) * self.row_stride
            start, count, out = start + run, count - run, out + run

    cdef void load(
        self, const ptrdiff_t* offsets, Py_ssize_t count, Py_ssize_t first, Py_ssize_t columns,
        char* tile, Py_ssize_t pitch,
    ) noexcept nogil:
        """Copy some columns of the rows at `offsets` to `tile`, where they lie `pitch` bytes apart.

        The items keep their dtype, in native byte order.
        """
        cdef const char* data = <const char*>self.entries.view.buf + first * self.column_stride
        cdef bint turns = columns > 1 and llabs(self.column_stride) <= llabs(self.row_stride)
        _load_any(
            self.entries, data, offsets, count, self.column_stride, columns, turns, tile, pitch
        )

    cdef Py_ssize_t load_rows(
        self, Py_ssize_t start, Py_ssize_t count, ptrdiff_t* offsets, char* out
    ) noexcept nogil:
        """Copy up to `count` whole rows to `out`, one after another, and return how many.

        This is `load` with rows and columns exchanged. `offsets` is room for one for each column.
        """
        cdef Py_ssize_t column
        self.find_rows(start, 1, offsets)
        cdef const char* data = <const char*>self.entries.view.buf + offsets[0]
        count = min(count, self.height - start % self.height)
        for column in range(self.width):
            offsets[column] = column * self.column_stride
        _load_any(
            self.entries, data, offsets, self.width, self.row_stride, count,
            llabs(self.row_stride) < llabs(self.column_stride),
            out, self.width * self.entries.itemsize,
        )
        return count


def copy_columns(array, numbers):
    """Return some columns as an array (k, rows) of the same dtype. Adjacent ones are read together.

    array: in, as for `Matrix`
    numbers: in, integers (k,), the columns
    """
    cdef Matrix matrix = Matrix(array)
    cdef const int64_t[::1] columns = np.array(numbers, np.int64)
    cdef Py_ssize_t size = columns.shape[0], itemsize = matrix.entries.itemsize
    cdef Py_ssize_t pitch = matrix.rows * itemsize, start = 0, count, first, last
    cdef ptrdiff_t offsets[BLOCK]
    if size and not 0 <= np.min(columns) <= np.max(columns) < matrix.width:
        raise ValueError("a column lies outside the matrix")
    out = np.empty((size, matrix.rows), array.dtype.newbyteorder("="))
    cdef uint8_t[:, ::1] memory = out.view(np.uint8)
    with nogil:
        while start < matrix.rows:
            count, first = min(BLOCK, matrix.rows - start), 0
            matrix.find_rows(start, count, offsets)
            while first < size:
                last = first + 1
                while last < size and columns[last] == columns[last - 1] + 1:
                    last += 1
                matrix.load(
                    offsets, count, columns[first], last - first,
                    <char*>&memory[first, start * itemsize], pitch,
                )
                first = last
            start += count
    return out


cdef void _load_any(
    Column entries, const char* data, const ptrdiff_t* offsets, Py_ssize_t count, Py_ssize_t stride,
    Py_ssize_t columns, bint turns, char* tile, Py_ssize_t pitch,
) noexcept nogil:
    """`turns` says that the items lie closer together along `stride` than along `offsets`."""
    cdef Py_ssize_t itemsize = entries.itemsize, column
    if itemsize == 8:
        _load(data, offsets, count, stride, columns, turns, <uint64_t*>tile, pitch)
    elif itemsize == 4:
        _load(data, offsets, count, stride, columns, turns, <uint32_t*>tile, pitch)
    elif itemsize == 2:
        _load(data, offsets, count, stride, columns, turns, <uint16_t*>tile, pitch)
    else:
        _load(data, offsets, count, stride, columns, turns, <uint8_t*>tile, pitch)
    for column in range(columns if entries.swapped else 0):
        swap_bytes(tile + column * pitch, count, itemsize)


cdef inline void _load(
    const char* data, const ptrdiff_t* offsets, Py_ssize_t count, Py_ssize_t stride,
    Py_ssize_t columns, bint turns, item_t* tile, Py_ssize_t pitch,
) noexcept nogil:
    cdef Py_ssize_t row = 0, turned = 0, run, i, byte
    if not turns:
        _copy(data, offsets, count, stride, columns, tile, pitch)
        return
    if item_t is uint32_t and stride == 4 and avx2_in_use():
        turned = columns & ~3
    while row < count:
        run = min(8, count - row)
        # The rows lie too far apart for the processor to see a stream in them.
        for i in range(row + ROWS_AHEAD, min(row + ROWS_AHEAD + 8, count)):
            byte = 0
            while byte < columns * stride + 63:
                prefetch_far(<uintptr_t>data + offsets[i] + min(byte, columns * stride - 1))
                byte += max(64, stride)
        if run == 8 and turned:
            turn_eight_rows_avx2(data, offsets + row, turned, <char*>(tile + row), pitch)
            if turned < columns:
                _copy(
                    data + turned * stride, offsets + row, 8, stride, columns - turned,
                    <item_t*>(<char*>(tile + row) + turned * pitch), pitch,
                )
        elif run == 8:  # a constant, so that the loop is unrolled
            _copy(data, offsets + row, 8, stride, columns, tile + row, pitch)
        else:
            _copy(data, offsets + row, run, stride, columns, tile + row, pitch)
        row += run


cdef inline void _copy(
    const char* data, const ptrdiff_t* offsets, Py_ssize_t count, Py_ssize_t stride,
    Py_ssize_t columns, item_t* tile, Py_ssize_t pitch,
) noexcept nogil:
    cdef Py_ssize_t column, i
    cdef item_t* out
    for column in range(columns):
        out = <item_t*>(<char*>tile + column * pitch)
        for i in range(count):
            memcpy(out + i, data + column * stride + offsets[i], sizeof(item_t))
