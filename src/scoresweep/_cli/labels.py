"""Columns of labels as small codes, which stand for the same labels in every file."""

import argparse
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from scoresweep._cli.arrays import characters, is_number, lengths, numbers
from scoresweep._cli.messages import BadCell, Refusal, listed, shown
from scoresweep._cli.spelling import (
    BOOLEANS,
    MISSING_WORDS,
    Mark,
    Spelling,
    booleans_like,
    composed,
    distinct_cells,
    plain_number,
)
from scoresweep._data.labels import label_array
from scoresweep._types import Array

MISSING, IGNORED = -2, -1
_MOST_FRACTIONS = 20_000  # in one block, beyond which they are surely scores
_NO_CLASS = "which is not a class: a column of scores goes with --score"

Label = int | float | str


class Vocabulary(Spelling):
    """The classes of the truth, the predictions and the flags, which are all of one kind.

    A label's code is its place in `labels`. In a multilabel task these are 0 and 1.
    """

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__()
        self._options = options
        self._positive = None if options.pos_label is None else composed(options.pos_label)
        self._listed = list(map(composed, options.labels or ()))
        self._named = {*self._listed, *filter(None, [self._positive])}
        self._left_out = dict.fromkeys(map(composed, options.ignore_label or ()), IGNORED)
        self._left_out |= dict.fromkeys(map(composed, options.na or ()), MISSING)
        self._fraction: str | None = None  # the first, while no cell shows that labels are text
        self._has_words = False
        if not options.multilabel:
            self.admit(self._named - set(self._left_out), options.decimal)
        self.restart()

    def restart(self) -> None:
        super().restart()
        self._codes: dict[Label, int] = {0: 0, 1: 1} if self._options.multilabel else {}

    def admit(self, cells: Iterable[str], mark: Mark) -> None:
        """A predicted fraction is a class only among words, such as 250.1 beside V45.1."""
        if self._has_words:
            return
        found = {cell: plain_number(cell, mark) for cell in cells}
        self._has_words = None in found.values()
        fractions = (
            cell for cell, number in found.items() if self._options.pred and "." in str(number)
        )
        self._fraction = None if self._has_words else self._fraction or next(fractions, None)
        self.is_text = self._has_words or self._fraction is not None
        if len(found) > _MOST_FRACTIONS:
            self.refuse_fractions()

    def refuse_fractions(self) -> None:
        if self._fraction is not None:
            raise Refusal(f"the labels include {shown(self._fraction)}, {_NO_CLASS}")

    @property
    def labels(self) -> list[Label]:
        return list(self._codes)

    def column_classes(self, width: int | None) -> list[Label] | None:
        """Those that the flags list, or else the places in a list of scores of this width."""
        if self._options.multilabel:
            return list(self._options.labels)
        texts = self._listed or map(str, range(width or 0))
        return [self._label(text, self._options.decimal) for text in texts] or None

    @property
    def pos_label(self) -> Label | None:
        if self._positive is not None:
            return self._label(self._positive, self._options.decimal)
        words = list(map(str, self._codes))
        if self.is_text and words and all(word.lower() in BOOLEANS for word in words):
            return booleans_like(words[0])[1]
        return None

    def encode(self, column: Any, mark: Mark, is_truth: bool) -> Array:
        if self._options.multilabel:
            mark = mark or "."
        column, rows = _two_values(column)
        distinct, indices = distinct_cells(column, ())
        cells, places = distinct.to_pylist(), numbers(indices)
        places = places if rows is None else rows
        if not self._options.multilabel:
            self.admit((c for c in cells if not self._code_if_left_out(c, mark, is_truth)), mark)
        self.settle()
        codes = []
        for place, cell in enumerate(cells):
            if not (code := self._code_if_left_out(cell, mark, is_truth)):
                label = self._label(cell, mark)
                if label not in self._codes and (why := self._objection(label, mark)):
                    raise BadCell(int(np.argmax(places == place)), why)
                code = self._codes.setdefault(label, len(self._codes))
            codes.append(code)
        return _taken(np.array(codes, np.int8 if len(self._codes) <= 127 else np.int32), places)

    def decode(self, codes: Array) -> Array:
        labels = label_array(self.labels)
        if labels.dtype.kind == "i" and (labels == labels.astype(np.int8)).all():
            labels = labels.astype(np.int8)
        return _taken(labels, codes)

    def header_code(self, name: str) -> int | None:
        """The code of a class that is a column's name, unless a flag says that it is a class."""
        name = composed(name)
        return None if name in self._named else self._codes.get(name)

    def relevant_codes(self) -> list[int]:
        if (positive := self.pos_label) is not None:
            return [code for label, code in self._codes.items() if label == positive]
        return [code for label, code in self._codes.items() if isinstance(label, str) or label > 0]

    def irrelevant_code(self) -> int:
        """For an item that has no judgment."""
        positive, relevant = self.pos_label, self.relevant_codes()
        others = (code for code in self._codes.values() if code not in relevant)
        made_up = f"not {positive}" if self.is_text else int(positive == 0)
        code = next(others, None)
        return self._codes.setdefault(made_up, len(self._codes)) if code is None else code

    def _label(self, cell: str, mark: Mark) -> Label:
        if self.is_text or (number := plain_number(cell, mark)) is None:
            return cell
        return float(number) if "." in number else int(number)

    def _code_if_left_out(self, cell: str | None, mark: Mark, is_truth: bool) -> int | None:
        if cell is None:
            return MISSING
        for text, code in self._left_out.items():
            is_same = text == cell or self._label(text, ".") == self._label(cell, mark)
            if is_same and (is_truth or code == MISSING):
                return code
        return None

    def _objection(self, label: Label, mark: Mark) -> str | None:
        options = self._options
        is_declared = label in self._named or label in self._left_out or "" in self._left_out
        if label in MISSING_WORDS and mark and (options.multilabel or not is_declared):
            return (
                f"which may be a class or a missing value. If it is missing, pass --na '{label}' "
                "--drop-missing; if it is a class, pass --na ''"
            )
        if options.multilabel:
            return "but with several --truth columns each must hold 0 or 1"
        if isinstance(label, float) and not options.graded:
            return _NO_CLASS
        if options.score and len(self._codes) == 2 and (self.is_text or not options.graded):
            return (
                f"a third class beside [{listed(self.labels)}], but --score needs two. For more, "
                "pass a column per class to --proba"
            )
        return None


def _taken(table: Array, places: Array) -> Array:
    """For the usual two classes, arithmetic is several times quicker than a look-up."""
    if len(table) == 2 and table.dtype == np.int8 and places.min() >= 0:
        return np.asarray(table[0] ^ places.astype(np.int8) * (table[0] ^ table[1]))
    return table.take(places)


def _two_values(column: Any) -> tuple[Any, Array | None]:
    """The usual truth needs no hashing: its two numbers or characters, and each row's place."""
    if column.null_count:
        return column, None
    if is_number(column.type):
        values = numbers(column)
    elif column.type == pa.string() and (lengths(column) == 1).all():
        values = characters(column)
    else:
        return column, None
    differs = values != values[0]
    second = int(differs.argmax())
    if np.count_nonzero(values == values[second]) != np.count_nonzero(differs) or not second:
        return column, None
    return pa.concat_arrays([column[:1], column[second : second + 1]]), differs.view(np.uint8)
