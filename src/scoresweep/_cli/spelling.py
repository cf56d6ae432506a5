"""Labels and keys from text: 1, 1.0 and TRUE are one class, however a file spells it."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoresweep._cli.arrays import nulls, numbers, single
from scoresweep._cli.messages import BadCell
from scoresweep._data.containers import plain_arrow

# How R, pandas, databases and spreadsheets write a missing value.
MISSING_WORDS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N")


def read_label(text: str, decimal: str = ".") -> int | float | str:
    """An int if it is whole, a float if it is another number, and otherwise the text."""
    if text.lower() in ("true", "false"):
        return int(text.lower() == "true")
    number = re.fullmatch(rf"([-+]?[0-9]{{1,99}})(?:[{decimal}]([0-9]*))?([eE][-+]?[0-9]+)?", text)
    if not number:
        return text
    if not number[3] and not (number[2] or "").strip("0"):
        return int(number[1])
    value = float(text.replace(decimal, "."))
    return int(value) if value.is_integer() else value


def unwrapped(column: Any) -> Any:
    """Without a dictionary, a view or an extension type around its values."""
    return single(plain_arrow(column))


def as_text(column: Any, missing: Collection[str]) -> Any:
    """Each value as trimmed text. It is null if that is empty, or among the `missing`."""
    kind = column.type
    if pa.types.is_nested(kind):
        raise BadCell(None, "holds lists or records, where one value per row is needed")
    if pa.types.is_floating(kind):  # Arrow would write 1.0 as 1, and NaN as text
        values = numbers(column)
        column = pa.array(values.astype(str), mask=nulls(column) | np.isnan(values))
    text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        text = pc.replace_substring_regex(text, r"(?:\.0+|(\.\d*[1-9])0*)(Z|[-+]\d+)?$", r"\1\2")
    if not missing and numbers(pc.binary_length(text)).all():
        return text
    return pc.if_else(pc.is_in(text, pa.array(["", *missing])), None, text)


def read_groups(columns: list[Any]) -> Any:
    """Keys as they are spelled; as integers if all are plainly so, to sort them by value."""
    keys = pa.chunked_array(columns)
    plain = pc.match_substring_regex(keys.unique(), r"^(0|-?[1-9][0-9]{0,17})$")
    return keys.cast("int64") if numbers(plain).all() else keys
