"""Columns of numbers, or of lists of numbers, from whatever type a file gives them.

Each function returns the values, and which rows have none.
"""

import json
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoresweep._cli.arrays import is_number, nulls, numbers, single
from scoresweep._cli.messages import BadCell, Refusal, shown
from scoresweep._cli.spelling import MISSING_WORDS, as_text, unwrapped
from scoresweep._threads import map_chunks
from scoresweep._types import Array

_SPARK_VECTOR = pa.struct(
    {
        "type": pa.int8(),  # 0 if sparse, 1 if dense
        "size": pa.int32(),
        "indices": pa.list_(pa.int32()),
        "values": pa.list_(pa.float64()),
    }
)


# It is shown the scores that were read from text, beside that text.
Witness = Callable[[Any, Array], None] | None
_CAST_ROWS = 1 << 16


def read_numbers(
    column: Any, decimal: str, missing: Collection[str], witness: Witness
) -> tuple[Array, Array | None]:
    """Numbers keep their type, and text becomes float64. So do decimals, unless they are whole."""
    if pa.types.is_decimal(column.type):
        decimal = "."
        with suppress(pa.ArrowInvalid):
            column = column if column.type.scale else column.cast(pa.int64())
    if not is_number(column.type):
        column = _from_text(as_text(column, missing), decimal, witness)
    values = numbers(column)
    gaps = nulls(column) if column.null_count else None
    if values.dtype.kind == "f" and np.isnan(values).any():
        gaps = np.isnan(values) if gaps is None else gaps | np.isnan(values)
    # A missing value may be spelled as a number, such as -999.
    for word in missing:
        if re.fullmatch(r"-?\d+(\.\d+)?", word) and (found := values == float(word)).any():
            gaps = found if gaps is None else gaps | found
    return values, gaps


def _from_text(text: Any, decimal: str, witness: Witness) -> Any:
    spelled = text
    if decimal == ",":  # a point then becomes something that is refused
        spelled = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    try:
        floats = _to_floats(spelled)
    except pa.ArrowInvalid:  # few blocks have these words, so only now are they looked for
        spelled = as_text(spelled, MISSING_WORDS)
        try:
            floats = _to_floats(spelled)
        except pa.ArrowInvalid:
            _refuse_word(text, _first_failure(spelled, _to_floats), decimal)
    if witness:
        witness(spelled, numbers(floats))
    return floats


def _to_floats(text: Any) -> Any:
    parts = map_chunks(lambda a, b: text[a:b].cast(pa.float64()), len(text), _CAST_ROWS)
    return single(pa.chunked_array(parts))


def _refuse_word(text: Any, index: int, decimal: str) -> NoReturn:
    cell, other = text[index].as_py(), "," if decimal == "." else "."
    advice = ". If it marks a missing value, see --na and --drop-missing"
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{decimal}]\d*)?", cell):
        advice = (
            f". If '{other}' separates thousands, save the file without it. Only if it is the "
            f"decimal mark, pass --decimal '{other}'"
        )
    elif re.fullmatch(rf"[-+]?\d*[{other}]\d+([eE][-+]?\d+)?", cell):
        advice = f": pass --decimal '{other}'"
    elif cell[0] in "[{":
        advice = ": a column of lists goes with --proba"
    raise BadCell(index, f"which is not a number{advice}")


def refuse_thousands(name: str, text: Any) -> None:
    """If every point in a column of weights could separate thousands."""
    dotted = text.filter(pc.match_substring(text, "."))
    if pc.all(pc.match_substring_regex(dotted, r"^\s*[1-9]\d{0,2}\.\d{3}\s*$")).as_py():
        raise Refusal(
            f"column {shown(name)} has {shown(dotted[0].as_py())}. If '.' separates thousands, "
            "save the file without it. If it is the decimal mark, pass --decimal '.'"
        )


def _first_failure(column: Any, convert: Callable[[Any], Any]) -> int:
    """Found by halving, since Arrow's error does not say where it arose."""
    start, stop = 0, len(column)
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            convert(column[start:middle])
            start = middle
        except (ValueError, TypeError, OverflowError):
            stop = middle
    return start


def read_lists(
    column: Any, missing: Collection[str], witness: Witness
) -> tuple[Array, Array | None]:
    """A matrix, from lists or Spark ML vectors, either of which may be written as text."""
    if not pa.types.is_nested(column.type):
        column = _parse_lists(as_text(column, [*missing, *MISSING_WORDS]))
    rows = np.flatnonzero(~nulls(column))
    if not len(rows):
        return np.zeros((len(column), 0)), np.ones(len(column), bool)
    try:
        filled = column.drop_null()
        is_vector = pa.types.is_struct(column.type)
        matrix, gaps = _of_vectors(filled) if is_vector else _of_lists(filled, witness)
    except BadCell as bad:
        raise BadCell(None if bad.index is None else int(rows[bad.index]), bad.why) from None
    if len(rows) == len(column):
        return matrix, gaps if gaps.any() else None
    whole, all_gaps = np.zeros((len(column), matrix.shape[1]), matrix.dtype), nulls(column).copy()
    whole[rows], all_gaps[rows] = matrix, gaps
    return whole, all_gaps


def _parse_lists(text: Any) -> Any:
    if pc.all(pc.starts_with(text, "{")).as_py():

        def convert(part: Any) -> Any:
            return pa.array([cell and json.loads(cell) for cell in part.to_pylist()], _SPARK_VECTOR)

        try:
            return convert(text)
        except (ValueError, TypeError, OverflowError):
            raise BadCell(_first_failure(text, convert), "which is not a Spark vector") from None
    is_list = pc.match_substring_regex(text, r"(?s)^\[.*\]$").fill_null(True)
    if not (good := numbers(is_list)).all():
        why = "which is not a list: pass a column per class, or one column of scores to --score"
        raise BadCell(int(good.argmin()), why)
    # Python and JSON put commas between the items, and NumPy only spaces.
    return pc.split_pattern_regex(pc.utf8_trim(text, "[] \n"), r"\s*,\s*|\s+")


def _of_lists(column: Any, witness: Witness) -> tuple[Array, Array]:
    if pa.types.is_map(column.type) or not hasattr(column, "value_lengths"):
        raise BadCell(None, "does not hold lists of numbers")
    width = _common_width(numbers(pc.list_value_length(column)))
    try:
        values, gaps = read_numbers(unwrapped(column.flatten()), ".", (), witness)
    except BadCell as bad:
        index = None if bad.index is None else bad.index // width
        raise BadCell(
            index, "which is not a list of numbers" if index is not None else bad.why
        ) from None
    rows = np.zeros(len(column), bool) if gaps is None else gaps.reshape(-1, width).any(axis=1)
    return values.reshape(-1, width), np.asarray(rows)


def _of_vectors(column: Any) -> tuple[Array, Array]:
    parts = dict(zip((field.name for field in column.type), column.flatten(), strict=True))
    if set(parts) != {field.name for field in _SPARK_VECTOR}:
        raise BadCell(None, "holds records that are not Spark ML vectors")
    sparse = numbers(parts["type"].fill_null(1)) == 0
    counts = numbers(pc.list_value_length(parts["values"]).fill_null(0))
    width = _common_width(np.where(sparse, numbers(parts["size"].fill_null(0)), counts))
    indices = parts["indices"].filter(sparse)
    agree = numbers(pc.list_value_length(indices).fill_null(0)) == counts[sparse]
    if not agree.all():
        raise BadCell(int(np.flatnonzero(sparse)[agree.argmin()]), "whose indices miss some values")
    rows = np.repeat(np.arange(len(column)), counts)
    places = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    places[sparse[rows]] = numbers(indices.flatten().fill_null(-1))
    if (outside := (places < 0) | (places >= width)).any():
        raise BadCell(int(rows[outside.argmax()]), "which has an index outside its size")
    values = numbers(parts["values"].flatten().fill_null(np.nan))
    matrix = np.zeros((len(column), width), values.dtype)
    matrix[rows, places] = values
    return matrix, np.asarray(np.isnan(matrix).any(axis=1))


def _common_width(lengths: Array) -> int:
    if lengths[0] < 2:
        raise BadCell(0, "but a list needs a number for each of at least two classes")
    if (differs := lengths != lengths[0]).any():
        raise BadCell(int(differs.argmax()), f"but the lists before it have {lengths[0]} items")
    return int(lengths[0])
