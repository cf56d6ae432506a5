"""The needed columns of a set of files, converted and checked cell by cell."""

import argparse
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from scoresweep._cli.arrays import nulls
from scoresweep._cli.files import File
from scoresweep._cli.formats.opening import open_source
from scoresweep._cli.formats.source import FileBlock, TableFile, find, matching
from scoresweep._cli.labels import IGNORED, MISSING, Vocabulary
from scoresweep._cli.messages import BadCell, Refusal, listed, naming, shown
from scoresweep._cli.scores import read_lists, read_numbers
from scoresweep._cli.spelling import as_text, unwrapped
from scoresweep._cli.workspace import Workspace
from scoresweep._extras import load
from scoresweep._threads import thread_count
from scoresweep._types import Array


class Field(NamedTuple):
    """A column, and the flag that names it."""

    flag: str
    name: str


class FileRows(NamedTuple):
    """Labels are codes, keys are Arrow text, and the rest are NumPy numbers."""

    file: str
    numbers: range | Array  # of the rows in the file
    columns: dict[Field, Any]
    gaps: dict[Field, Array]  # which rows have no value, for the fields that lack any

    def only(self, kept: Array) -> "FileRows":
        columns = {
            field: own[kept] if isinstance(own, np.ndarray) else own.filter(kept)
            for field, own in self.columns.items()
        }
        gaps = {field: own[kept] for field, own in self.gaps.items() if own[kept].any()}
        return FileRows(self.file, np.asarray(self.numbers)[kept], columns, gaps)


class RowReader:
    """`dropped` counts the incomplete rows that were left out."""

    def __init__(self, options: argparse.Namespace, workspace: Workspace) -> None:
        self.options, self.workspace, self.vocabulary = options, workspace, Vocabulary(options)
        self.dropped = 0
        pa.set_cpu_count(thread_count())

    def names(self, file: File, fields: list[Field]) -> list[str]:
        """The columns of a file, with those that its folders' names give."""
        with naming(file.name, pa.ArrowException):
            own = self._open(file, fields).names
        return own and [*own, *file.partitions]

    def _open(self, file: File, fields: list[Field]) -> TableFile:
        return open_source(file, [field.name for field in fields], self.options, self.workspace)

    def read(self, files: list[File], fields: list[Field]) -> Generator[FileRows, None, None]:
        count, has_header = 0, False
        with closing(_Progress(len(files))) as progress:
            for done, file in enumerate(files):
                with naming(file.name, pa.ArrowException):
                    source = self._open(file, fields)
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
        places = {field: find(source.names, field.name, field.flag) for field in fields}
        constants = {f: _partition(file, source, f) for f in fields if places[f] is None}
        needed = sorted({place for place in places.values() if place is not None}) or [0]
        numeric = set(needed) - {places[f] for f in fields if not self._is_number(f)}
        numeric &= set(places.values())
        for block in _read_ahead(source.blocks(needed, numeric)):
            rows = FileRows(file.name, block.rows, {}, {})
            for field, place in places.items():
                if place is None:
                    column = pa.repeat(pa.scalar(constants[field], pa.string()), len(block.rows))
                else:
                    column = unwrapped(block.columns[place])
                try:
                    rows.columns[field], gaps = self._convert(field, column, source.decimal)
                except BadCell as bad:
                    raise Refusal(_placed(bad, field, column, block)) from None
                if gaps is not None:
                    rows.gaps[field] = gaps
            yield rows, block.progress

    def _is_number(self, field: Field) -> bool:
        has_lists = self.options.has_lists
        return field.flag == "--weight" or (field.flag in ("--score", "--proba") and not has_lists)

    def _convert(self, field: Field, column: Any, decimal: str) -> tuple[Any, Array | None]:
        missing = self.options.na or []
        if field.flag in ("--truth", "--pred"):
            codes = self.vocabulary.encode(column, decimal, field.flag == "--truth")
            return codes, codes == MISSING if codes.min() == MISSING else None
        if field.flag in ("--by", "--on"):
            keys = as_text(column, missing)
            return keys, nulls(keys) if keys.null_count else None
        if not self._is_number(field):
            return read_lists(column, missing)
        if pa.types.is_nested(column.type) and field.flag == "--score":
            raise BadCell(None, "holds lists or vectors, which go with --proba")
        values, gaps = read_numbers(column, decimal, missing)
        if field.flag == "--weight":
            good = np.isfinite(values) & (values >= 0) | (False if gaps is None else gaps)
            if not good.all():
                raise BadCell(int(good.argmin()), "but a weight must be finite, and 0 or more")
        return values, gaps

    def known(self, rows: FileRows) -> FileRows:
        """Without the rows whose truth is ignored, which need no other value."""
        if self.options.ignore_label is None:
            return rows
        ignored = [own == IGNORED for field, own in rows.columns.items() if field.flag == "--truth"]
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


def _partition(file: File, source: TableFile, field: Field) -> str | None:
    """The value that a folder's name gives to a column that the file lacks."""
    keys = list(file.partitions)
    if places := matching(keys, field.name):
        return file.partitions[keys[places[-1]]]
    raise Refusal(
        f"{field.flag} {shown(field.name)} is not a column. "
        f"The columns are {listed([*source.names, *keys])}.{source.advice(field.name)}"
    )


def _placed(bad: BadCell, field: Field, column: Any, block: FileBlock) -> str:
    if bad.index is None:
        return f"column {shown(field.name)} {bad.why}"
    cell = column.slice(bad.index, 1)
    cell = cell if pa.types.is_nested(cell.type) else cell.cast(pa.string())
    value, where = cell[0].as_py(), f"data row {block.rows[bad.index]}"
    why = "which repeats the header" if matching([str(value)], field.name) else bad.why
    return f"column {shown(field.name)} has {shown(value)} in {where}, {why}"


def _read_ahead(blocks: Generator[FileBlock, None, None]) -> Iterator[FileBlock]:
    """Read each block while the one before it is being scored."""
    with closing(blocks):
        if thread_count() == 1:
            yield from blocks
            return
        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(next, blocks, None)
            while (block := coming.result()) is not None:
                coming = thread.submit(next, blocks, None)
                yield block


class _Progress:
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
