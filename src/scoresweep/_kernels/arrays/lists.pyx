"""Copy Python lists of plain numbers to arrays, several times faster than NumPy's general way."""

import numpy as np

cimport cython

from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.object cimport PyObject
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t, uint8_t, uintptr_t
from libc.string cimport memset

from scoresweep._kernels.portable cimport prefetch


cdef extern from "Python.h":
    # On borrowed pointers. A list is locked while they are used, and no Python code runs.
    PyObject** PySequence_Fast_ITEMS(PyObject*)
    Py_ssize_t PySequence_Fast_GET_SIZE(PyObject*)
    bint PyList_CheckExact(PyObject*)
    bint PyTuple_CheckExact(PyObject*)
    bint PyFloat_CheckExact(PyObject*)
    bint PyLong_CheckExact(PyObject*)
    long long PyLong_AsLongLongAndOverflow(PyObject*, int*)

cdef enum:
    AHEAD = 64
    RECENT = 64

cdef struct Known:
    # Labels mostly share a few objects, whose address finds their value faster than a call does.
    PyObject* item
    int64_t value


def plain_numbers(values):
    """Return a new float64, int64 or bool array, or None if `values` holds or mixes other things.

    values: in, a list or tuple of floats, of ints or of bools, or of such rows of one length
    """
    head = values[:1] if _is_listed(<PyObject*>values) else None
    if not head:
        return None
    first = head[0]
    cdef bint nested = _is_listed(<PyObject*>first)
    cdef tuple held = tuple(values) if nested else (values,)  # keeps each row alive
    shape = [len(held), len(first)] if nested else [len(values)]
    head = first[:1] if nested else head
    dtype = _DTYPES.get(type(head[0])) if head else None
    if dtype is None or 0 in shape:
        return None
    out = np.empty(shape, dtype)
    cdef uint8_t[::1] memory = out.reshape(-1).view(np.uint8)
    cdef Py_ssize_t width = shape[len(shape) - 1], itemsize = out.itemsize, row
    cdef char kind = ord(out.dtype.kind)
    cdef Known recent[RECENT]
    memset(recent, 0, sizeof(recent))
    cdef bint copied
    for row, listed in enumerate(held):
        with cython.critical_section(listed):
            copied = _copy(<PyObject*>listed, width, kind, &memory[row * width * itemsize], recent)
        if not copied:
            return None
    return out


_DTYPES = {float: np.float64, int: np.int64, bool: np.bool_}


cdef inline bint _is_listed(PyObject* value) noexcept:
    return PyList_CheckExact(value) or PyTuple_CheckExact(value)


cdef bint _copy(PyObject* listed, Py_ssize_t size, char kind, void* out, Known* recent) noexcept:
    if not _is_listed(listed) or PySequence_Fast_GET_SIZE(listed) != size:
        return False
    cdef PyObject** items = PySequence_Fast_ITEMS(listed)
    cdef PyObject* item
    cdef Known* known
    cdef Py_ssize_t i
    cdef double value
    cdef int overflow = 0
    if kind == b"f":
        for i in range(size):
            prefetch(<uintptr_t>items[min(i + AHEAD, size - 1)])
            if not PyFloat_CheckExact(items[i]):
                return False
            (<double*>out)[i] = value = PyFloat_AS_DOUBLE(<object>items[i])
            if 9007199254740992.0 <= fabs(value) < INFINITY:
                return False  # as labels, such floats are read as Python's integers
    elif kind == b"i":
        for i in range(size):
            item = items[i]
            known = recent + (<uintptr_t>item >> 5) % RECENT
            if known.item != item:
                if not PyLong_CheckExact(item):
                    return False
                known.item, known.value = item, PyLong_AsLongLongAndOverflow(item, &overflow)
                if overflow:
                    return False
            (<int64_t*>out)[i] = known.value
    else:
        for i in range(size):
            item = items[i]
            (<uint8_t*>out)[i] = item == <PyObject*>True
            if (item != <PyObject*>True) & (item != <PyObject*>False):
                return False
    return True
