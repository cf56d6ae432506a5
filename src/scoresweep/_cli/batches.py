"""All the input as batches of what the library takes: truth, model outputs, weights and groups."""

import argparse
from collections.abc import Generator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from scoresweep._cli.arrays import is_number, numbers
from scoresweep._cli.files import find_files
from scoresweep._cli.formats.source import Header
from scoresweep._cli.joining import joined
from scoresweep._cli.messages import Refusal, listed, shown
from scoresweep._cli.rows import Field, FileRows, RowReader
from scoresweep._cli.workspace import Workspace
from scoresweep._data.arrays import concatenate_exactly, exact_common_type
from scoresweep._types import Array


class Batch(NamedTuple):
    truth: Array
    models: dict[str, Array]  # each model's scores or predicted labels
    weights: Array | None
    groups: dict[str, Any]

    @property
    def size(self) -> int:
        """The bytes that it holds."""
        arrays = [self.truth, *self.models.values(), self.weights, *self.groups.values()]
        return sum(array.nbytes for array in arrays if array is not None)


class Input:
    """After `batches`, `rows`, `ignored` and `dropped` are counts of rows.

    `improbable` says where the first score outside [0, 1] lies, which the library cannot know.
    """

    def __init__(self, options: argparse.Namespace, workspace: Workspace) -> None:
        self._options, self._reader = options, RowReader(options, workspace)
        self.truth_files = find_files([options.truth_file], workspace) if options.truth_file else []
        files = find_files(options.files, workspace)
        # The truth file may lie in the folder of the predictions.
        paths = {file.path for file in self.truth_files}
        self.files = [file for file in files if file.path not in paths] or files
        self.rows = self.ignored = 0
        self.improbable: str | None = None
        self._width: int | None = None  # of a matrix of scores

    @property
    def dropped(self) -> int:
        return self._reader.dropped

    @property
    def labels(self) -> list[Any] | None:
        """What the library's `labels` should be, once a batch has been read."""
        return self._reader.vocabulary.column_classes(self._width)

    @property
    def pos_label(self) -> Any:
        return self._reader.vocabulary.pos_label

    def _fields(self, *flags: str) -> list[Field]:
        """A column that makes groups and also pairs rows is read once, as a key."""
        named = [(flag, getattr(self._options, flag[2:])) for flag in flags]
        return [
            Field("--on" if flag == "--by" and name in self._options.on else flag, name)
            for flag, names in named
            for name in ([names] if isinstance(names, str) else names or [])
        ]

    def _all_rows(self) -> Generator[FileRows, None, None]:
        truth, keys = self._fields("--truth"), self._fields("--on")
        outputs = self._fields("--score", "--proba", "--pred")
        others = [field for field in self._fields("--weight", "--by") if field not in keys]
        read = self._reader.read
        if not self.truth_files:
            yield from read(self.files, truth + outputs + others)
            return
        headers = (self._reader.names(file, keys + truth + others) for file in self.truth_files)
        header = Header(next(filter(None, headers), []))
        theirs = [field for field in others if header.places(field.name)]
        ours = [field for field in others if field not in theirs]
        with (
            closing(read(self.truth_files, keys + truth + theirs)) as answers,
            closing(read(self.files, keys + outputs + ours)) as predictions,
        ):
            yield from joined(predictions, answers, keys, self._reader)

    def batches(self) -> Generator[Batch, None, None]:
        """From the first row. If this raises `Reread`, the batches so far are void."""
        self.rows = self.ignored = 0
        self._reader.restart()
        with closing(self._all_rows()) as blocks:
            for rows in blocks:
                known = self._reader.known(rows)
                self.ignored += len(rows.numbers) - len(known.numbers)
                rows = self._reader.complete(known, list(known.gaps))
                if len(rows.numbers):
                    self.rows += len(rows.numbers)
                    yield self._batch(rows)
        if not self.rows:
            counts = f"{self.dropped:,} are incomplete, and {self.ignored:,} are ignored"
            raise Refusal(f"no rows are left to score: {counts}")
        self._reader.vocabulary.refuse_fractions()
        self._reader.rounding.refuse_ties()

    def _batch(self, rows: FileRows) -> Batch:
        options, decode = self._options, self._reader.vocabulary.decode
        truth = [rows.columns[field] for field in self._fields("--truth")]
        outputs = {f.name: rows.columns[f] for f in self._fields("--score", "--proba", "--pred")}
        if not (options.pred or options.from_logits or self.improbable):
            self.improbable = _first_improbable(outputs, rows)
        if options.multilabel or options.proba:
            columns = list(outputs.values())
            matrix = columns[0] if options.has_lists else _side_by_side(columns)
            self._check_width(matrix.shape[1], rows)
            outputs = {"model": matrix}
        elif options.pred:
            outputs = {name: decode(codes) for name, codes in outputs.items()}
        if options.proba and not options.multilabel:
            self._check_classes(truth[0], rows)
        keys = {field.name: rows.columns[field] for field in self._fields("--by")}
        return Batch(
            _side_by_side(truth).astype(np.int8) if options.multilabel else decode(truth[0]),
            outputs,
            None if options.weight is None else rows.columns[Field("--weight", options.weight)],
            {name: numbers(key) if is_number(key.type) else key for name, key in keys.items()},
        )

    def _check_width(self, width: int, rows: FileRows) -> None:
        self._width = self._width or len(self._options.labels or ()) or width
        if width != self._width:
            raise Refusal(
                f"{rows.file}: the list in data row {rows.numbers[0]} has {width} items, "
                f"but there are {self._width} labels"
            )

    def _check_classes(self, codes: Array, rows: FileRows) -> None:
        classes, labels = self.labels or [], self._reader.vocabulary.labels
        known = set(classes)
        is_stranger = np.array([label not in known for label in labels])
        if is_stranger.any() and (strangers := is_stranger[codes]).any():
            index = int(strangers.argmax())
            raise Refusal(
                f"{rows.file}: data row {rows.numbers[index]} has the true label "
                f"{shown(labels[codes[index]])}, but the classes of --proba are "
                f"[{listed(classes)}]. Give the class of each column, in order, to --labels"
            )


def _first_improbable(scores: dict[str, Array], rows: FileRows) -> str | None:
    for name, values in scores.items():
        if values.min() < 0 or values.max() > 1:
            place = np.unravel_index(np.argmax((values < 0) | (values > 1)), values.shape)
            row = rows.numbers[place[0]]
            return f"{rows.file}: column {shown(name)} has {values[place]} in data row {row}"
    return None


def _side_by_side(columns: list[Array]) -> Array:
    return np.array(columns, exact_common_type(*columns)).T


def _joined_keys(parts: list[Any]) -> Any:
    return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else pa.chunked_array(parts)


def gathered(batches: list[Batch]) -> Batch:
    """One batch of all these rows. The list is emptied."""
    first, weights = batches[0], [batch.weights for batch in batches]
    whole = Batch(
        concatenate_exactly([batch.truth for batch in batches]),
        {name: concatenate_exactly([b.models[name] for b in batches]) for name in first.models},
        None if first.weights is None else concatenate_exactly(weights),  # type: ignore[arg-type]
        {name: _joined_keys([batch.groups[name] for batch in batches]) for name in first.groups},
    )
    batches.clear()
    return whole
