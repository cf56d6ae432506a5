"""The needed columns of a set of files, converted and checked cell by cell."""

import argparse
import itertools
import sys
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from scoresweep._cli.arrays import nulls
from scoresweep._cli.files import File
from scoresweep._cli.formats.opening import open_source
from scoresweep._cli.formats.source import FileBlock, Header, TableFile, in_order
from scoresweep._cli.labels import IGNORED, MISSING, Vocabulary
from scoresweep._cli.messages import BadCell, Refusal, listed, naming, shown
from scoresweep._cli.rounding import RoundingCheck
from scoresweep._cli.scores import read_lists, read_numbers, refuse_thousands
from scoresweep._cli.spelling import KeySpelling, Mark, composed, unwrapped
from scoresweep._cli.workspace import Workspace
from scoresweep._extras import load
from scoresweep._threads import thread_count
from scoresweep._types import Array

_TEXT_TYPES = pa.string(), pa.large_string(), pa.binary(), pa.large_binary()


class Field(NamedTuple):
    """A column, and the flag that names it."""

    flag: str
    name: str


class FileRows(NamedTuple):
    """Labels are codes, keys are Arrow arrays, and the rest are NumPy numbers."""

    file: str
    numbers: range | Array  # of the rows in the file
    columns: dict[Field, Any]
    gaps: dict[Field, Array]  # which rows have no value, for the fields that lack any

    def only(self, kept: Array) -> "FileRows":
        columns = {
            field: values[kept] if isinstance(values, np.ndarray) else values.filter(kept)
            for field, values in self.columns.items()
        }
        gaps = {field: marks[kept] for field, marks in self.gaps.items() if marks[kept].any()}
        return FileRows(self.file, np.asarray(self.numbers)[kept], columns, gaps)


class RowReader:
    """`dropped` counts the incomplete rows that were left out."""

    def __init__(self, options: argparse.Namespace, workspace: Workspace) -> None:
        self.options, self.workspace, self.vocabulary = options, workspace, Vocabulary(options)
        missing = list(map(composed, options.na or ()))
        self._keys: dict[str, KeySpelling] = defaultdict(lambda: KeySpelling(missing))
        self.rounding, self.dropped = RoundingCheck(workspace), 0
        pa.set_cpu_count(thread_count())

    def restart(self) -> None:
        """Forget the rows so far, but not what they showed about the columns."""
        self.dropped = 0
        for spelling in self.vocabulary, *self._keys.values():
            spelling.restart()

    def names(self, file: File, fields: list[Field]) -> list[str]:
        """The columns of a file, with those that its folders' names give."""
        with naming(file.name, pa.ArrowException), self._open(file, fields) as source:
            return source.names and [*source.names, *file.partitions]

    def _open(self, file: File, fields: list[Field]) -> TableFile:
        return open_source(file, [field.name for field in fields], self.options, self.workspace)

    def read(self, files: list[File], fields: list[Field]) -> Generator[FileRows, None, None]:
        count, has_header = 0, False
        with closing(_FilesBar(len(files))) as progress:
            for done, file in enumerate(files):
                with naming(file.name, pa.ArrowException), self._open(file, fields) as source:
                    has_header |= bool(source.names)
                    for rows, share in self._read_file(file, source, fields):
                        count += len(rows.numbers)
                        progress.show(done + share, count)
                        yield rows
        if not count:
            others = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
            cause = "there are no rows" if has_header else "the file is empty"
            raise Refusal(f"{files[0].name}{others}: {cause}")

    def _read_file(
        self, file: File, source: TableFile, fields: list[Field]
    ) -> Iterator[tuple[FileRows, float]]:
        if not source.names:
            return
        header = Header(source.names)
        places = {field: _place(header, field) for field in fields}
        constants = {f: _partition(file, source, f) for f in fields if places[f] is None}
        needed = sorted({place for place in places.values() if place is not None}) or [0]
        blocks = source.enter_context(closing(source.blocks(needed)))
        # Each block is read while the one before it is being scored.
        ahead = in_order(itertools.repeat(partial(next, blocks, None)), 1)
        for block in itertools.takewhile(bool, source.enter_context(closing(ahead))):
            assert block is not None
            columns, marks = {}, dict[Field, Mark]()
            for field, place in places.items():
                if place is None:
                    column = pa.repeat(pa.scalar(constants[field], pa.string()), len(block.rows))
                else:
                    column = unwrapped(block.columns[place])
                if field.flag == "--weight" and source.may_group_digits:
                    refuse_thousands(field.name, column)
                columns[field] = column
                if place in block.untyped:
                    marks[field] = block.decimal
                else:
                    marks[field] = None if place is not None and column.type in _TEXT_TYPES else "."
            rows = self._rows(file, block, columns, marks)
            names = {
                field: source.names[place]
                for field, place in places.items()
                if field.flag in ("--truth", "--pred") and place is not None and marks[field]
            }
            self._refuse_repeated_header(rows, names)
            yield rows, block.progress

    def _rows(
        self, file: File, block: FileBlock, columns: dict[Field, Any], marks: dict[Field, Mark]
    ) -> FileRows:
        rows, count = FileRows(file.name, block.rows, {}, {}), len(block.rows)
        for fields in self._sets(columns, marks):
            first = fields[0]
            cells = pa.concat_arrays([columns[f] for f in fields]) if fields[1:] else columns[first]
            try:
                values, gaps = self._convert(first, cells, marks[first])
            except BadCell as bad:
                place, index = (0, None) if bad.index is None else divmod(bad.index, count)
                field = fields[place]
                raise Refusal(_placed(bad.why, index, field, columns[field], block)) from None
            for place, field in enumerate(fields):
                part = slice(place * count, (place + 1) * count)
                rows.columns[field] = values[part]
                if gaps is not None:
                    rows.gaps[field] = gaps[part]
        return rows

    def _sets(self, columns: dict[Field, Any], marks: dict[Field, Mark]) -> list[list[Field]]:
        """The like columns of a matrix of scores, which may be thousands, are converted as one."""
        sets, has_matrix = defaultdict(list), self.options.proba or self.options.multilabel
        for field, column in columns.items():
            is_shared = has_matrix and field.flag in ("--score", "--proba")
            sets[(column.type, marks[field]) if is_shared else field].append(field)
        return list(sets.values())

    def _refuse_repeated_header(self, rows: FileRows, names: dict[Field, str]) -> None:
        """Beside scores it is refused as no number, but among predicted labels it would pass."""
        codes = {field: self.vocabulary.header_code(name) for field, name in names.items()}
        if self.options.pred and codes and None not in codes.values():
            found = np.all([rows.columns[field] == code for field, code in codes.items()], axis=0)
            if found.any():
                raise Refusal(
                    f"data row {rows.numbers[found.argmax()]} repeats the header. Delete it or, "
                    "if these are classes, list all the classes in --labels"
                )

    def _convert(self, field: Field, column: Any, mark: Mark) -> tuple[Any, Array | None]:
        options, missing = self.options, self.options.na or []
        if field.flag in ("--truth", "--pred"):
            codes = self.vocabulary.encode(column, mark, field.flag == "--truth")
            return codes, codes == MISSING if codes.min() == MISSING else None
        if field.flag in ("--by", "--on"):
            keys = self._keys[field.name].read(column, mark)
            return keys, nulls(keys) if keys.null_count else None
        model = field.flag if options.proba or options.multilabel else field.name
        witness = None if field.flag == "--weight" else partial(self.rounding.see, model)
        if options.has_lists and field.flag != "--weight":
            return read_lists(column, missing, witness)
        if pa.types.is_nested(column.type) and field.flag == "--score":
            raise BadCell(None, "holds lists or vectors, which go with --proba")
        values, gaps = read_numbers(column, mark or ".", missing, witness)
        if field.flag == "--weight":
            good = np.isfinite(values) & (values >= 0) | (False if gaps is None else gaps)
            if not good.all():
                raise BadCell(int(good.argmin()), "but a weight must be finite, and 0 or more")
        return values, gaps

    def known(self, rows: FileRows) -> FileRows:
        """Without the rows whose truth is ignored, which need no other value."""
        if self.options.ignore_label is None:
            return rows
        ignored = [codes == IGNORED for f, codes in rows.columns.items() if f.flag == "--truth"]
        outputs = [f for f in rows.columns if f.flag in ("--score", "--proba", "--pred")]
        if self.options.multilabel and not self.options.has_lists:  # nor does a single entry
            for field, excused in zip(outputs, ignored, strict=False):
                if field in rows.gaps:
                    rows.columns[field] = np.where(rows.gaps[field], 0, rows.columns[field])
                    rows.gaps[field] = rows.gaps[field] & ~excused
        unknown = np.all(ignored, axis=0)
        return rows.only(~unknown) if unknown.any() else rows

    def complete(self, rows: FileRows, fields: list[Field]) -> FileRows:
        """Without the rows that lack one of these fields, which only --drop-missing allows."""
        gaps = {f: rows.gaps[f] for f in fields if f in rows.gaps and rows.gaps[f].any()}
        if not gaps:
            return rows
        if not self.options.drop_missing:
            field = min(gaps, key=lambda field: int(gaps[field].argmax()))
            raise Refusal(
                f"{rows.file}: column {shown(field.name)} is empty, NA or NaN in data row "
                f"{rows.numbers[int(gaps[field].argmax())]}: fill it in, or pass --drop-missing"
            )
        incomplete = np.any(list(gaps.values()), axis=0)
        self.dropped += int(incomplete.sum())
        return rows.only(~incomplete)


def _place(header: Header, field: Field) -> int | None:
    places = header.places(field.name)
    if len(places) > 1:
        raise Refusal(f"{field.flag} {shown(field.name)} matches {len(places)} columns: rename one")
    return places[0] if places else None


def _partition(file: File, source: TableFile, field: Field) -> str | None:
    """The value that a folder's name gives to a column that the file lacks."""
    keys = list(file.partitions)
    if places := Header(keys).places(field.name):
        return file.partitions[keys[places[-1]]]
    raise Refusal(
        f"{field.flag} {shown(field.name)} is not a column. "
        f"The columns are {listed([*source.names, *keys])}.{source.advice()}"
    )


def _placed(why: str, index: int | None, field: Field, column: Any, block: FileBlock) -> str:
    if index is None:
        return f"column {shown(field.name)} {why}"
    cell = column.slice(index, 1)
    value = (cell if pa.types.is_nested(cell.type) else cell.cast(pa.string()))[0].as_py()
    why = "which repeats the header" if Header([str(value)]).places(field.name) else why
    return f"column {shown(field.name)} has {shown(value)} in data row {block.rows[index]}, {why}"


class _FilesBar:
    """A bar, if standard error is a terminal."""

    def __init__(self, files: int) -> None:
        self._bar = None
        if sys.stderr.isatty():
            layout = "{percentage:3.0f}% |{bar}| {desc} [{elapsed}]"
            self._bar = load("tqdm", "cli").tqdm(total=files, leave=False, bar_format=layout)

    def show(self, files: float, rows: int) -> None:
        if self._bar is not None:
            self._bar.n = files
            self._bar.set_description_str(f"{rows:,} rows")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
