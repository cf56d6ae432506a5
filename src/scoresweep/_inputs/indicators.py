"""Multilabel indicator matrices, dense or sparse."""

from typing import Any, NamedTuple

import numpy as np

from scoresweep._inputs.arrays import check_matrix, check_not_empty
from scoresweep._inputs.containers import is_sparse
from scoresweep._inputs.labels import Labels, describe, read_labels
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import OptionError


class Indicator(NamedTuple):
    """A dense array in which positive entries are true, or a CSR matrix that stores only those."""

    name: str
    matrix: Any

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], self.matrix.shape[1]

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.matrix, np.ndarray)

    def block(self, start: int, stop: int) -> Array:
        """Some rows as bytes."""
        if not self.is_sparse:
            return np.ascontiguousarray(self.matrix[start:stop] > 0).view(np.uint8)
        ends = self.matrix.indptr[start : stop + 1]
        block = np.zeros((stop - start, self.shape[1]), np.uint8)
        rows = np.repeat(np.arange(stop - start), np.diff(ends))
        block[rows, self.matrix.indices[ends[0] : ends[-1]]] = 1
        return block

    def select(self, labels: Array) -> "Indicator":
        return Indicator(self.name, self.matrix[:, labels])


def read_target(name: str, value: ArrayLike) -> Labels | Indicator:
    """One label a row, or an indicator matrix of two or more columns."""
    if type(value) is not np.ndarray and is_sparse(value):
        if value.ndim != 2 or value.shape[1] < 2:
            raise OptionError(f"{name} is sparse, so it must be multilabel: 2 or more columns")
        return _from_sparse(name, value)
    labels = read_labels(name, value)
    check_not_empty(name, labels.values.size)
    if labels.values.ndim == 2 and labels.values.shape[1] > 1:
        return _from_dense(labels)
    return labels.column()


def read_indicator(name: str, value: ArrayLike) -> Indicator:
    """An indicator matrix of one or more columns."""
    if is_sparse(value):
        check_matrix(name, value)
        return _from_sparse(name, value)
    labels = read_labels(name, value)
    check_matrix(name, labels.values)
    check_not_empty(name, labels.values.size)
    return _from_dense(labels)


def _from_dense(labels: Labels) -> Indicator:
    if labels.names is not None:
        _check_values(labels.name, labels.names)
        return Indicator(labels.name, (labels.names > 0)[labels.values])
    if labels.values.dtype.kind != "b":
        low, high = labels.code_range()
        if low < 0 or high > 1:
            _check_values(labels.name, np.unique(labels.values))
    return Indicator(labels.name, labels.values)


def _from_sparse(name: str, value: Any) -> Indicator:
    check_not_empty(name, value.shape[0])
    matrix = value.tocsr(copy=True)  # the next two calls work in place
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not (matrix.data == 1).all():
        _check_values(
            name, np.union1d(matrix.data, [0] if matrix.nnz < np.prod(value.shape) else [])
        )
    return Indicator(name, matrix > 0)


def _check_values(name: str, distinct: Array) -> None:
    found = distinct.tolist()
    marks = [value for value in found if value != 0]
    one_mark = len(marks) == 1 and isinstance(marks[0], (int, float)) and marks[0] % 1 == 0
    if not (set(found) <= {-1, 1} or not marks or (one_mark and marks[0] > 0)):
        raise ValueError(
            f"{name} has several columns, so it must be a multilabel indicator matrix of 0 and 1, "
            f"but it holds {describe(found)}"
        )
