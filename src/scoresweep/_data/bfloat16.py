"""NumPy has no bfloat16, so such scores are read as float32.

What they are compared with is rounded to bfloat16 all the same, or 0.7 would fall short of 0.7.
"""

from typing import Any

import numpy as np

from scoresweep._types import Array


def is_bfloat16(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.dtype.kind != "V":
        return False
    return "bfloat16" in str(getattr(value, "dtype", ""))


def to_bfloat16(values: float | Array) -> Array:
    """The nearest, as float32. It is the upper half of the bits, and a tie goes to the even one."""
    with np.errstate(over="ignore"):
        bits = np.asarray(values, np.float32).view(np.uint32)
    return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16, np.uint32).view(np.float32)


def rounded_threshold(threshold: Any) -> Any:
    """As for NumPy's own dtypes, only a Python number takes the dtype of the scores."""
    return float(to_bfloat16(threshold)) if type(threshold) in (int, float) else threshold
