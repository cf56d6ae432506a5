"""Number labels in order of first appearance, by hashing."""

from cpython.object cimport PyObject
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint64_t, uintptr_t
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcmp, memcpy, memset

from scoresweep._kernels.portable cimport scramble

cdef enum:
    RECENT_BITS = 10


def encode_objects(list labels not None, dict known not None, int32_t[::1] codes):
    """Write each label's code, adding new labels to `known`.

    labels: in, list of n hashable objects
    known: in and out, dict from label to code
    codes: out, int32 (n,)
    """
    # Rows mostly share a few objects, which their address finds faster than the dict does.
    cdef PyObject* recent[1 << RECENT_BITS]
    cdef int32_t recent_codes[1 << RECENT_BITS]
    cdef tuple held = tuple(labels)  # keeps every address in `recent` alive
    cdef Py_ssize_t row, slot
    if codes.shape[0] != len(held):
        raise ValueError("codes does not fit the labels")
    memset(recent, 0, sizeof(recent))
    for row, label in enumerate(held):
        slot = scramble(<uintptr_t><PyObject*>label) >> (64 - RECENT_BITS)
        if recent[slot] != <PyObject*>label:
            recent[slot] = <PyObject*>label
            recent_codes[slot] = known.setdefault(label, len(known))
        codes[row] = recent_codes[slot]


cdef class ByteEncoder:
    """Codes for labels of `width` bytes each: numbers and fixed-width strings.

    width: in, 1 or more
    """

    cdef Py_ssize_t width, size
    cdef int bits
    cdef uint8_t* labels
    cdef int32_t* slots  # a code, or -1; at most half are in use

    def __cinit__(self, Py_ssize_t width):
        if width < 1:
            raise ValueError("width must be positive")
        self.width = width
        self.bits = 7
        if not self.grow():
            raise MemoryError()

    def __dealloc__(self):
        free(self.labels)
        free(self.slots)

    def encode(self, const uint8_t[:, ::1] labels, int32_t[::1] codes):
        """Write each label's code. A new label gets the next one.

        labels: in, uint8 (n, width)
        codes: out, int32 (n,)
        """
        cdef Py_ssize_t row = 0
        cdef int32_t* slot
        if labels.shape[0] != codes.shape[0] or labels.shape[1] != self.width:
            raise ValueError("labels and codes do not fit")
        with nogil:
            while row < codes.shape[0]:
                if self.size == <Py_ssize_t>1 << (self.bits - 1) and not self.grow():
                    break
                slot = self.find(&labels[row, 0])
                if slot[0] < 0:
                    memcpy(self.labels + self.size * self.width, &labels[row, 0], self.width)
                    slot[0] = <int32_t>self.size
                    self.size += 1
                codes[row] = slot[0]
                row += 1
        if row < codes.shape[0]:
            raise MemoryError("too many distinct labels")

    def distinct(self):
        """Return the labels as one `bytes`, in order of their codes."""
        return self.labels[:self.size * self.width]

    cdef inline int32_t* find(self, const uint8_t* label) noexcept nogil:
        cdef uint64_t mask = (<uint64_t>1 << self.bits) - 1
        cdef uint64_t slot = _hash(label, self.width) >> (64 - self.bits)
        while self.slots[slot] >= 0 and not _same(
            label, self.labels + self.slots[slot] * self.width, self.width
        ):
            slot = (slot + 1) & mask
        return self.slots + slot

    cdef bint grow(self) noexcept nogil:
        cdef Py_ssize_t room = <Py_ssize_t>1 << self.bits, code
        if room > INT32_MAX:
            return False
        cdef void* labels = realloc(self.labels, room * self.width)
        if not labels:
            return False
        self.labels = <uint8_t*>labels
        cdef void* slots = malloc(2 * room * sizeof(int32_t))
        if not slots:
            return False
        free(self.slots)
        self.slots = <int32_t*>memset(slots, 255, 2 * room * sizeof(int32_t))
        self.bits += 1
        for code in range(self.size):
            self.find(self.labels + code * self.width)[0] = <int32_t>code
        return True


cdef inline bint _same(const uint8_t* a, const uint8_t* b, Py_ssize_t width) noexcept nogil:
    return (memcmp(a, b, 8) if width == 8 else memcmp(a, b, width)) == 0  # 8 is inlined


cdef inline uint64_t _hash(const uint8_t* label, Py_ssize_t width) noexcept nogil:
    cdef uint64_t result = 0, word
    cdef Py_ssize_t i
    for i in range(width // 8):
        memcpy(&word, label + 8 * i, 8)
        result = scramble(result ^ word)
    word = 0
    for i in range(width - width % 8, width):
        word = word << 8 | label[i]
    return scramble(result ^ word)
