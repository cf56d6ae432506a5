"""Columns of labels as small codes, which stand for the same labels in every file."""

import argparse
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoresweep._cli.arrays import characters, is_number, numbers
from scoresweep._cli.messages import BadCell, listed, notify, shown
from scoresweep._cli.spelling import MISSING_WORDS, as_text, read_label
from scoresweep._data.labels import label_array
from scoresweep._types import Array

MISSING, IGNORED = -2, -1


class Vocabulary:
    """Remembers the labels so far, to refuse one that cannot belong with them.

    A label's code is its place in `labels`. In a multilabel task these are 0 and 1.
    """

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._codes: dict[Any, int] = {0: 0, 1: 1} if options.multilabel else {}

    @property
    def labels(self) -> list[Any]:
        return list(self._codes)

    def encode(self, column: Any, decimal: str, is_truth: bool) -> Array:
        distinct, places = _two_values(column) or _any_values(column)
        missing, codes = [read_label(word, decimal) for word in self._options.na or ()], []
        for place, text in enumerate(as_text(distinct, ()).to_pylist()):
            if text is None or (label := read_label(text, decimal)) in missing:
                codes.append(MISSING)
            elif label == self._options.ignore_label and is_truth:
                codes.append(IGNORED)
            elif label not in self._codes and (why := self._objection(label)):
                raise BadCell(int(np.argmax(places == place)), why)
            else:
                codes.append(self._codes.setdefault(label, len(self._codes)))
        return np.array(codes, np.int8 if len(self._codes) <= 127 else np.int32).take(places)

    def decode(self, codes: Array) -> Array:
        labels = label_array(self.labels)
        if labels.dtype.kind == "i" and (labels == labels.astype(np.int8)).all():
            labels = labels.astype(np.int8)
        return labels[codes]

    def warn_of_odd_classes(self) -> None:
        names = [*self._options.truth, *(self._options.pred or [])]
        if self._options.pred and all(name in self._codes for name in names):
            notify(f"{listed(names)} are scored as classes. Is the header repeated among the rows?")
        if self._options.na is None:
            for word in MISSING_WORDS:
                if word in self._codes:
                    notify(f"{shown(word)} is scored as a class.{_advice([word])}")

    def _objection(self, label: int | float | str) -> str | None:
        options, seen = self._options, self._codes
        if options.multilabel:
            return f"but with several --truth columns each must hold 0 or 1.{_advice([label])}"
        if isinstance(label, float) and not options.graded:
            return "which is not a class: a column of scores goes with --score"
        if seen and isinstance(label, str) != isinstance(next(iter(seen)), str):
            before = f"but the labels before it are [{listed(self.labels)}]"
            return f"{before}: text and numbers do not mix.{_advice([label, *seen])}"
        if options.score and len(seen) == 2 and not options.graded:
            advice = _advice([label, *seen]) or " For more, pass a column per class to --proba"
            return f"a third class beside [{listed(self.labels)}], but --score needs two.{advice}"
        return None


def _any_values(column: Any) -> tuple[Any, Array]:
    """The distinct values in the order in which they appear, and each row's place among them."""
    if column.type in (pa.null(), pa.float16()) or pa.types.is_nested(column.type):
        column = as_text(column, ())
    coded = column.dictionary_encode(null_encoding="encode")
    return coded.dictionary, numbers(coded.indices)


def _two_values(column: Any) -> tuple[Any, Array] | None:
    """The same with no hashing, for the usual truth: two numbers, or two single characters."""
    if column.null_count:
        return None
    if is_number(column.type):
        values = numbers(column)
    elif column.type == pa.string() and (numbers(pc.binary_length(column)) == 1).all():
        values = characters(column)
    else:
        return None
    differs = values != values[0]
    second = int(differs.argmax())
    if np.count_nonzero(values == values[second]) != np.count_nonzero(differs) or not second:
        return None
    return pa.concat_arrays([column[:1], column[second : second + 1]]), differs.view(np.uint8)


def _advice(labels: list[Any]) -> str:
    for word in MISSING_WORDS:
        if word in labels:
            return f" If {word} marks a missing value, pass --na '{word}' --drop-missing"
    return ""
