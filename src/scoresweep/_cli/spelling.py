"""Labels from text: 1, 1.0 and TRUE are one class, however a file spells it."""

import re
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from scoresweep._extras import load
from scoresweep._inputs.labels import describe, label_array


def read_label(text: str, decimal: str = ".") -> int | float | str:
    """An int if it is whole, a float if it is another number, and otherwise the text."""
    if text.lower() in ("true", "false"):
        return int(text.lower() == "true")
    number = re.fullmatch(rf"([-+]?[0-9]+)(?:[{decimal}]([0-9]*))?([eE][-+]?[0-9]+)?", text)
    if not number:
        return text
    if not number[3] and not (number[2] or "").strip("0"):
        return int(number[1])
    value = float(text.replace(decimal, "."))
    return int(value) if value.is_integer() else value


class LabelReader:
    """Remembers the labels so far, to refuse one that cannot belong with them."""

    def __init__(self, decimal: str, binary: bool) -> None:
        self._decimal, self._binary = decimal, binary
        self._seen: dict[Any, None] = {}

    @property
    def _is_text(self) -> bool:
        return isinstance(next(iter(self._seen)), str)

    def read(self, column: Any, refuse: Callable[[int, str], NoReturn]) -> Any:
        coded = column.dictionary_encode()
        codes = coded.indices.to_numpy()
        labels = [read_label(text.strip(), self._decimal) for text in coded.dictionary.to_pylist()]
        for code, label in enumerate(labels):
            if label not in self._seen and (why := self._objection(label)):
                refuse(int(np.argmax(codes == code)), why)
            self._seen[label] = None
        if isinstance(labels[0], str):
            return load("pyarrow", "cli").array(labels).take(coded.indices)
        return label_array(labels)[codes]

    def _objection(self, label: int | float | str) -> str | None:
        if isinstance(label, float):
            return "which is not a class: a column of scores goes with --score"
        if not self._seen or not (self._binary or isinstance(label, str) != self._is_text):
            return None
        seen = list(self._seen)
        if isinstance(label, str) != self._is_text:
            return f"but the labels before it are {describe(seen)}: text and numbers do not mix"
        if len(seen) == 2:
            return f"a third class beside {describe(seen)}, but --score needs two"
        return None


def read_groups(columns: list[Any]) -> Any:
    """Keys as they are spelled; as integers if all are plainly so, to sort them by value."""
    keys = load("pyarrow", "cli").chunked_array(columns)
    plain = load("pyarrow.compute", "cli").match_substring_regex(keys, r"^(0|-?[1-9][0-9]{0,17})$")
    return keys.cast("int64") if plain.to_numpy().all() else keys
