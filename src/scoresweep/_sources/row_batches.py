"""Checked rows with their keys, in a form that can be cut, joined, stored and read again."""

import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scoresweep._data.arrays import all_rows, concatenate_exactly
from scoresweep._data.containers import is_sparse
from scoresweep._data.keys import Encoded, KeyType, join_encoded, read_key_columns
from scoresweep._data.labels import Labels
from scoresweep._messages import Message
from scoresweep._sources.memory.multilabel import Multilabel
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.single_label import SingleLabel
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError

Rows: TypeAlias = Any  # an array, an `Encoded` column or a sparse matrix, or None
KeyTypes: TypeAlias = dict[Any, KeyType]
OBJECT_BYTES, BATCH_BYTES = 72, 1024  # what Python itself takes for a key, and for a batch


class RowBatch(NamedTuple):
    """Rows that are not ignored. Multilabel truth and predictions are marks."""

    truth: Rows
    scores: Rows
    pred: Rows
    weights: Rows
    keys: tuple[Rows, ...] = ()

    @classmethod
    def of(cls, problem: Problem, groups: ArrayLike | None) -> tuple["RowBatch", KeyTypes]:
        """Of a problem whose scores have been checked. It may share the caller's arrays."""
        if isinstance(problem, Multilabel):
            truth, pred = (marks and marks.matrix for marks in (problem.truth, problem.pred))
            scores = problem.scores
        else:
            assert isinstance(problem, SingleLabel)
            truth, pred = (labels and _encoded(labels) for labels in (problem.truth, problem.pred))
            scores = problem.scores.given if problem.inputs.scores else None
        columns, types = list[Encoded](), KeyTypes()
        if groups is not None:
            columns, types = read_key_columns("groups", groups, problem.shape, problem.kept)
        values = None if scores is None else all_rows(scores.exact())
        batch = cls(truth, values, pred, problem.weights, tuple(columns))
        return batch if problem.kept is None else batch.take(problem.kept), types

    @property
    def size(self) -> int:
        truth = self.truth
        return int((truth.places if isinstance(truth, Encoded) else truth).shape[0])

    @property
    def nbytes(self) -> int:
        return BATCH_BYTES + sum(map(_nbytes, (*self[:4], *self.keys)))

    def take(self, rows: slice | Array) -> "RowBatch":
        keys = tuple(_take(column, rows) for column in self.keys)
        return RowBatch._make([*(_take(column, rows) for column in self[:4]), keys])

    def extremes(self) -> "RowBatch":
        """Rows that stand for all: the size of whole scores decides which dtype holds them."""
        if (scores := self.scores) is None or scores.dtype.kind not in "iu":
            return self.take(np.zeros(1, np.intp))
        return self.take(np.unravel_index([scores.argmin(), scores.argmax()], scores.shape)[0])

    def cut(self, most_bytes: int) -> Iterator["RowBatch"]:
        step = max(1, self.size * most_bytes // self.nbytes)
        if step >= self.size:
            return iter([self])
        return (self.take(slice(start, start + step)) for start in range(0, self.size, step))

    def split(self, parts: Array) -> Iterator[tuple[int, "RowBatch"]]:
        """The rows of each part that has any, given each row's part."""
        if not (parts != parts[0]).any():
            yield int(parts[0]), self
            return
        order = np.argsort(parts.astype(np.min_scalar_type(int(parts.max()))), kind="stable")
        edges = [0, *np.bincount(parts).cumsum().tolist()]
        for part, (start, stop) in enumerate(itertools.pairwise(edges)):
            if start < stop:
                yield part, self.take(order[start:stop])


def join_batches(batches: Sequence[RowBatch]) -> RowBatch:
    """As a copy. Beside rows with weights, those without weigh 1."""
    truth, scores, pred, weights, keys = zip(*batches, strict=True)
    if any(column is not None for column in weights):
        pairs = zip(batches, weights, strict=True)
        weights = tuple(np.ones(batch.size, bool) if w is None else w for batch, w in pairs)
    return RowBatch(
        _join("y_true", truth),
        _join("y_score", scores),
        _join("y_pred", pred),
        _join("sample_weight", weights),
        tuple(_join("groups", column) for column in zip(*keys, strict=True)),
    )


def regrouped(batches: Iterable[RowBatch], most_bytes: int) -> Iterator[RowBatch]:
    """With neighbours joined while they are small."""
    waiting, size = list[RowBatch](), 0
    for batch in batches:
        if waiting and size + batch.nbytes > most_bytes:
            yield _drained(waiting)
            size = 0
        waiting.append(batch)
        size += batch.nbytes
    if waiting:
        yield _drained(waiting)


def _drained(batches: list[RowBatch]) -> RowBatch:
    joined = join_batches(batches) if batches[1:] else batches[0]
    batches.clear()
    return joined


def join_types(first: KeyTypes, second: KeyTypes) -> KeyTypes:
    """A single column keeps its first title."""
    if len(first) != len(second) or (len(first) > 1 and list(first) != list(second)):
        raise InputError(
            Message(
                "{groups} has the columns {} in some batches, and {} in others",
                list(first),
                list(second),
            )
        )
    pairs = zip(first.items(), second.values(), strict=True)
    return {title: kind.join(other) for (title, kind), other in pairs}


def _encoded(labels: Labels) -> Rows:
    return labels.values if labels.names is None else Encoded(labels.names, labels.values)


def _take(column: Rows, rows: slice | Array) -> Rows:
    if column is None:
        return None
    return column.take(rows) if isinstance(column, Encoded) else column[rows]


def _nbytes(column: Rows) -> int:
    if column is None:
        return 0
    if isinstance(column, np.ndarray):
        return int(column.nbytes + column.dtype.hasobject * OBJECT_BYTES * column.size)
    parts = column if isinstance(column, Encoded) else (column.data, column.indices, column.indptr)
    return sum(map(_nbytes, parts))


def _join(name: str, columns: Sequence[Rows]) -> Rows:
    if columns[0] is None:
        return None
    if any(map(is_sparse, columns)):
        sparse = sys.modules["scipy.sparse"]
        return sparse.vstack([sparse.csr_array(column) for column in columns], "csr")
    if not any(isinstance(column, Encoded) for column in columns):
        return concatenate_exactly(columns)
    return join_encoded(
        name,
        [
            column if isinstance(column, Encoded) else Encoded(*np.unique_inverse(column))
            for column in columns
        ],
    )
