"""Sample weights."""

import math

from scoresweep._data.arrays import as_column, check_same_rows, flatten_like, reject
from scoresweep._data.numbers import Range, check_finite, read_numbers
from scoresweep._messages import Keyword, Message
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError

NAME = "sample_weight"


def read_weights(sample_weight: ArrayLike | None, rows: int) -> Array | None:
    """One weight a row. The values are not checked yet."""
    if sample_weight is None:
        return None
    weights = as_column(NAME, read_numbers(NAME, sample_weight))
    check_same_rows(NAME, len(weights), "y_true", rows)
    return weights


def read_element_weights(sample_weight: ArrayLike | None, shape: tuple[int, ...]) -> Array | None:
    """One weight for each element of a truth of this shape, as a vector."""
    if sample_weight is None:
        return None
    return flatten_like(NAME, read_numbers(NAME, sample_weight), shape)


def check_weights(
    weights: Array, *, negative: bool = True, all_zero: bool = False, name: str = NAME
) -> Range:
    """`negative` and `all_zero` say what is allowed."""
    found = check_finite(name, weights)
    if found.low < 0 and not negative:
        reject(name, weights, weights < 0, "this call needs values of 0 or more")
    check_total(found.total_size, zero=all_zero, name=name)
    return found


def check_total(total: float, *, zero: bool, name: str = NAME) -> None:
    if not math.isfinite(2 * total):
        raise InputError(
            Message("{} adds up to more than a float64 holds: scale it down", Keyword(name))
        )
    if total == 0 and not zero:
        raise InputError(Message("{} adds up to zero: there is nothing to score", Keyword(name)))


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> Array | None:
    weights = read_weights(sample_weight, rows)
    if weights is not None:
        check_weights(weights)
    return weights


def check_countable(
    weights: Array, *, negative: bool = True, all_zero: bool = False, name: str = NAME
) -> Range:
    """Like `check_weights`, for weights that are summed as int64 if they are integers."""
    found = check_weights(weights, negative=negative, all_zero=all_zero, name=name)
    # F1 doubles a count, and the total here was rounded.
    if weights.dtype.kind != "f" and found.total_size >= 2.0**62 * (1 - 1e-9):
        raise InputError(
            Message("{} adds up to more than int64 counts allow: pass it as floats", Keyword(name))
        )
    return found
