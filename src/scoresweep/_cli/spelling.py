"""One rule for classes, groups and join keys: numbers if every cell is plainly one, else text."""

import functools
import re
import unicodedata
import uuid
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoresweep._cli.arrays import characters, lengths, nulls, numbers, single, trimmed
from scoresweep._cli.messages import BadCell, Reread
from scoresweep._data.containers import plain_arrow

# How R, pandas, databases and spreadsheets write a missing value.
MISSING_WORDS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N")
BOOLEANS = {"false": "0", "true": "1"}
_INTEGER = r"^(0|-?[1-9][0-9]{0,17})$"  # in its one spelling, and within int64

# The decimal mark of cells that may be numbers. It is None if the format types them as text.
Mark = str | None


@functools.lru_cache(maxsize=1 << 14)
def plain_number(text: str, mark: Mark) -> str | None:
    """The one spelling of the number or the boolean that a cell plainly is, if it is one.

    Typed text counts only if it is an integer in that spelling, so no two such cells ever merge.
    """
    if mark is None:
        return text if re.fullmatch(_INTEGER, text) else None
    if not re.fullmatch(rf"[-+]?(0|[1-9][0-9]*)([{mark}][0-9]*)?([eE][-+]?[0-9]{{1,3}})?", text):
        return BOOLEANS.get(text.lower())
    digits = format(Decimal(text.replace(mark, ".")) or Decimal(0), "f")  # with no minus zero
    return digits.rstrip("0").removesuffix(".") if "." in digits else digits


def booleans_like(word: str) -> list[str]:
    """False and true, in the case of this word."""
    case = str.upper if word.isupper() else str.lower if word.islower() else str.title
    return list(map(case, BOOLEANS))


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def unwrapped(column: Any) -> Any:
    """Without a dictionary, a view or an extension type around its values."""
    plain = single(plain_arrow(column))
    if column.type != pa.uuid():
        return plain
    return pa.array([raw and str(uuid.UUID(bytes=raw)) for raw in plain.to_pylist()], pa.string())


def as_text(column: Any, missing: Collection[str]) -> Any:
    """Each value as trimmed text. It is null if that is empty, or among the `missing`."""
    kind = column.type
    if pa.types.is_nested(kind):
        raise BadCell(None, "holds lists or records, where one value per row is needed")
    text = trimmed(column.cast(pa.string()))
    if pa.types.is_floating(kind) and np.isnan(numbers(column)).any():
        missing = [*missing, "nan", "-nan"]
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        text = pc.replace_substring_regex(text, r"(?:\.0+|(\.\d*[1-9])0*)(Z|[-+]\d+)?$", r"\1\2")
    if not missing and lengths(text).all():
        return text
    return pc.if_else(pc.is_in(text, pa.array(["", *missing])), None, text)


def distinct_cells(column: Any, missing: Collection[str]) -> tuple[Any, Any]:
    """As composed text in the order in which they appear, and each row's place among them."""
    if column.type in (pa.null(), pa.float16()) or pa.types.is_nested(column.type):
        column = as_text(column, ())
    coded = column.dictionary_encode(null_encoding="encode")
    text = as_text(coded.dictionary, missing)
    if characters(text).max(initial=0) > 127:
        text = pa.array([cell and composed(cell) for cell in text.to_pylist()], pa.string())
    return text, coded.indices


class Spelling:
    """How a column is read, in all the files. It holds numbers until a cell shows otherwise."""

    def __init__(self) -> None:
        self.is_text = False
        self._used: object = None  # the state in which this reading has given out values

    def restart(self) -> None:
        self._used = None

    def settle(self, *state: object) -> None:
        """Call this before giving out values, since those given in another state are void."""
        if self._used not in (None, now := (self.is_text, *state)):
            raise Reread
        self._used = now


class KeySpelling(Spelling):
    """Of a --by or an --on column. Integers are int64, to sort by value. Other keys are text."""

    def __init__(self, missing: Collection[str]) -> None:
        super().__init__()
        self._missing, self._are_integers = missing, True
        self._booleans: list[str] = []  # how 0 and 1 are shown, if the column has booleans

    def read(self, column: Any, mark: Mark) -> Any:
        keys, places = distinct_cells(column, self._missing)
        keys = keys if self.is_text else self._as_numbers(keys, mark)
        is_integer = self._are_integers and not (self.is_text or self._booleans)
        self.settle(is_integer, bool(self._booleans))
        return (keys.cast(pa.int64()) if is_integer else keys).take(places)

    def _as_numbers(self, text: Any, mark: Mark) -> Any:
        keys = text
        if mark and ord(mark) in characters(text):  # the usual case needs no loop in Python
            keys = pc.replace_substring_regex(text, rf"^(-?[1-9][0-9]*)[{mark}]0$", r"\1")
        is_odd = ~(numbers(pc.match_substring_regex(keys, _INTEGER)) | nulls(keys))
        if is_odd.any():
            cells = keys.filter(is_odd).to_pylist()
            plain = pa.array([plain_number(cell, mark) for cell in cells], pa.string())
            if plain.null_count:
                self.is_text = True
                return text
            self._are_integers &= not pc.match_substring_regex(plain, _INTEGER).false_count
            keys = pc.replace_with_mask(keys, is_odd, plain)
            if word := next((cell for cell in cells if cell.lower() in BOOLEANS), None):
                self._booleans = self._booleans or booleans_like(word)
        for digit, word in enumerate(self._booleans):
            keys = pc.replace_substring_regex(keys, f"^{digit}$", word)
        return keys
