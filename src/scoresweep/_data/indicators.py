"""Multilabel indicator matrices, dense or sparse."""

import math
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.arrays import check_matrix, check_not_empty, matrix_shape
from scoresweep._data.containers import is_sparse
from scoresweep._data.labels import Labels, describe, read_labels
from scoresweep._data.truth import read_ignoring
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.counts import indicators
from scoresweep._messages import Keyword, Message
from scoresweep._threads import SCAN_ROWS, map_chunks
from scoresweep._types import Array, ArrayLike, Label
from scoresweep.exceptions import InputError, OptionError

MISSING = int(indicators.MISSING)


class Indicator(NamedTuple):
    """A byte for each row and label: 0, 1 or MISSING. A sparse one is CSR, and stores no zeros."""

    name: str
    matrix: Any
    has_missing: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], self.matrix.shape[1]

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.matrix, np.ndarray)

    def block(self, rows: slice | Array) -> Array:
        """The marks of some rows, dense."""
        marks = self.matrix[rows]
        return np.ascontiguousarray(marks.toarray() if self.is_sparse else marks)

    def select(self, labels: Array) -> "Indicator":
        return self._replace(matrix=self.matrix[:, labels])


def read_target(name: str, value: ArrayLike) -> Labels | Indicator:
    """One label a row, or an indicator matrix of two or more columns."""
    if is_sparse(value):
        if value.ndim != 2 or value.shape[1] < 2:
            raise OptionError(
                Message(
                    "{} is sparse, so it must be a multilabel matrix with 2 or more columns",
                    Keyword(name),
                )
            )
        return sparse_indicator(name, value)
    labels = read_labels(name, value)
    check_not_empty(name, labels.values.size)
    if labels.values.ndim == 2 and labels.values.shape[1] > 1:
        return dense_indicator(labels)
    return labels.column()


def read_indicator(name: str, value: ArrayLike) -> Indicator:
    """An indicator matrix of one or more columns."""
    if is_sparse(value):
        check_matrix(name, value)
        return sparse_indicator(name, value)
    labels = read_labels(name, value)
    check_matrix(name, labels.values)
    check_not_empty(name, labels.values.size)
    return dense_indicator(labels)


def dense_indicator(labels: Labels, ignore_label: Label | None = None) -> Indicator:
    """From a matrix of entries, among which `ignore_label` marks the missing ones."""
    name, values, names = labels
    if names is not None:
        marks = _marks_of_any(name, names, ignore_label).take(values, mode="clip")
    elif (marks := _marks_of_zeros_and_ones(labels, ignore_label)) is None:
        labels.check_whole()
        marks = _marks_of_any(name, values, ignore_label)
    marks = np.ascontiguousarray(marks).reshape(matrix_shape(values))
    return Indicator(name, marks, ignore_label is not None and bool(marks.max() == MISSING))


def sparse_indicator(name: str, value: Any, ignored: tuple[Label, ...] = ()) -> Indicator:
    check_not_empty(name, value.shape[0])
    if 0 in ignored:
        raise InputError(
            Message(
                "{ignore_label} cannot be 0, because the sparse {} uses 0 for an absent label",
                Keyword(name),
            )
        )
    matrix = value.tocsr(copy=True)  # the next two calls work in place
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    has_zeros = matrix.nnz < math.prod(value.shape)
    entries, marker = read_ignoring(name, matrix.data, ignored)
    marks = _marks_of_any(name, entries.values, marker, has_zeros)
    matrix = type(matrix)((marks, matrix.indices, matrix.indptr), shape=matrix.shape)
    matrix.eliminate_zeros()
    return Indicator(name, matrix, bool((marks == MISSING).any()))


def _marks_of_zeros_and_ones(labels: Labels, ignore_label: Label | None) -> Any:
    """The usual case, in one pass. None if the entries are anything else."""
    ignored = None if ignore_label is None else labels.code_of(ignore_label)
    if ignored in (0, 1):
        return None
    entries = Column(labels.values)
    marks = np.empty(entries.size, np.uint8)
    fine = map_chunks(
        lambda a, b: indicators.write_marks(entries, a, b, ignored, marks), entries.size, SCAN_ROWS
    )
    return marks if all(fine) else None


def _marks_of_any(
    name: str, entries: Array, ignore_label: Label | None, has_zeros: bool = False
) -> Array:
    missing = np.zeros(entries.shape, bool) if ignore_label is None else entries == ignore_label
    distinct = np.unique(entries[~missing])
    _check_values(name, np.union1d(distinct, [0]) if has_zeros else distinct)
    return np.where(missing, np.uint8(MISSING), entries > 0)


def _check_values(name: str, distinct: Array) -> None:
    found = distinct.tolist()
    marks = [value for value in found if value != 0]
    one_mark = len(marks) == 1 and isinstance(marks[0], (int, float)) and marks[0] % 1 == 0
    if not (set(found) <= {-1, 1} or not marks or (one_mark and marks[0] > 0)):
        raise InputError(
            Message(
                "{} has several columns, so it must be a multilabel indicator matrix of 0 and 1, "
                "but it holds {}. If some entries are missing, pass their value to evaluate as "
                "{ignore_label}",
                Keyword(name),
                describe(found),
            )
        )
