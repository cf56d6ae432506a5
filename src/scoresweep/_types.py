"""Names for the types that recur in annotations."""

from typing import Any, Literal, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
# Lists, NumPy arrays, and the containers of libraries that we must not import to name them.
ArrayLike: TypeAlias = Any
Label: TypeAlias = Any
NamedAverage: TypeAlias = Literal["binary", "micro", "macro", "weighted", "samples"]
Average: TypeAlias = NamedAverage | None
ZeroDivision: TypeAlias = Literal["warn"] | float
