"""Arrow arrays as NumPy arrays.

Arrow's own `to_numpy` imports pandas if it is installed, which takes as long as reading millions
of rows.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoresweep._types import Array


def single(column: Any) -> Any:
    """One array, from a column that may come in chunks."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_())


def numbers(column: Any) -> Array:
    """A view of an array of numbers or booleans. In the place of a null stands any value."""
    if column.type == pa.bool_():
        return numbers(column.cast(pa.uint8())).view(bool)
    types, size = pa.types, column.type.byte_width
    kind = "f" if types.is_floating(column.type) else "iu"[types.is_unsigned_integer(column.type)]
    if not len(column):
        return np.empty(0, f"{kind}{size}")
    return np.frombuffer(column.buffers()[1], f"{kind}{size}", len(column), column.offset * size)


def _offsets(text: Any) -> Array:
    return np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)


def lengths(text: Any) -> Array:
    """Of the cells of a string array, in bytes."""
    return np.diff(_offsets(text))


def characters(text: Any) -> Array:
    """The bytes of all the cells of a string array, end to end."""
    ends = _offsets(text)
    return np.frombuffer(text.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]]


def trimmed(text: Any) -> Any:
    """Without spaces around the cells. Most columns hold only visible ASCII, and need no copy."""
    is_bare = characters(text).view(np.int8).min(initial=127) > ord(" ")
    return text if is_bare else pc.utf8_trim_whitespace(text)


def nulls(column: Any) -> Array:
    return numbers(column.is_null())
