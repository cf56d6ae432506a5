"""Sample weights."""

import math

from scoresweep._inputs.arrays import as_column, check_same_rows, reject
from scoresweep._inputs.numbers import Range, check_finite, read_numbers
from scoresweep._types import Array, ArrayLike

NAME = "sample_weight"


def read_weights(sample_weight: ArrayLike | None, rows: int) -> Array | None:
    """One weight a row. The values are not checked yet."""
    if sample_weight is None:
        return None
    weights = as_column(NAME, read_numbers(NAME, sample_weight))
    check_same_rows(NAME, len(weights), "y_true", rows)
    return weights


def check_weights(weights: Array, *, negative: bool = True, all_zero: bool = False) -> Range:
    """`negative` and `all_zero` say what is allowed."""
    found = check_finite(NAME, weights)
    if found.low < 0 and not negative:
        reject(NAME, weights, weights < 0, "this metric needs weights of 0 or more")
    check_total(found.total_size, zero=all_zero)
    return found


def check_total(total: float, *, zero: bool) -> None:
    if not math.isfinite(2 * total):
        raise ValueError(f"{NAME} adds up to more than a float64 holds: scale it down")
    if total == 0 and not zero:
        raise ValueError(f"{NAME} adds up to zero: there is nothing to score")


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> Array | None:
    weights = read_weights(sample_weight, rows)
    if weights is not None:
        check_weights(weights)
    return weights


def check_countable(weights: Array, *, negative: bool = True, all_zero: bool = False) -> Range:
    """Like `check_weights`, for weights that are summed as int64 if they are integers."""
    found = check_weights(weights, negative=negative, all_zero=all_zero)
    if weights.dtype.kind != "f" and found.total_size >= 2.0**62 * (1 - 1e-9):
        raise ValueError(f"{NAME} adds up to more than int64 counts allow: pass it as floats")
    return found
