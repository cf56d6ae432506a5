"""Choose the instruction set at run time."""

cdef bint _avx2 = has_avx2()


cdef bint avx2_in_use() noexcept nogil:
    return _avx2


def available():
    """The instruction sets that this processor and build can use."""
    return ("portable", "avx2") if has_avx2() else ("portable",)


def in_use():
    return "avx2" if _avx2 else "portable"


def use(name):
    """Switch every kernel to an instruction set.

    name: in, one of `available()`
    """
    global _avx2
    if name not in available():
        raise ValueError(f"SCORESWEEP_SIMD must be one of {available()} here, not {name!r}")
    _avx2 = name == "avx2"
