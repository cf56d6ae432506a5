"""Names for the types that recur in annotations."""

from typing import Any, Literal, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
# Lists, NumPy arrays, and the containers of libraries that we must not import to name them.
ArrayLike: TypeAlias = Any
Label: TypeAlias = Any
Average: TypeAlias = Literal["binary", "micro", "macro", "weighted", "samples"] | None
ZeroDivision: TypeAlias = Literal["warn"] | float
