"""The needed columns of all the files, as checked batches."""

import argparse
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

import numpy as np

from scoresweep._cli.sources import MEND, WRONG_ENCODING, Source, connect, find_files
from scoresweep._cli.spelling import LabelReader
from scoresweep._extras import load
from scoresweep._types import Array


class Batch(NamedTuple):
    truth: Any
    models: list[Any]  # each model's scores, or the predicted labels
    weights: Array | None
    groups: Any


class Field(NamedTuple):
    flag: str
    name: str

    @property
    def is_number(self) -> bool:
        return self.flag in ("--score", "--weight")


def read_batches(options: argparse.Namespace, memory_limit: int) -> Generator[Batch, None, None]:
    fields = [Field("--truth", options.truth), *(Field("--score", n) for n in options.score or [])]
    others = {"--pred": options.pred, "--weight": options.weight, "--by": options.by}
    fields += [Field(flag, name) for flag, name in others.items() if name is not None]
    files, labels = find_files(options.files), LabelReader(options.decimal, bool(options.score))
    bar = load("tqdm", "cli").tqdm(
        total=len(files),
        file=sys.stderr,
        disable=None,  # unless it is a terminal
        leave=False,
        bar_format="{percentage:3.0f}% |{bar}| {desc} [{elapsed}]",
    )
    rows = 0
    with bar, connect(memory_limit) as connection:
        for done, path in enumerate(files):
            with _naming(path):
                for columns in _FileReader(Source(connection, path, options), fields, labels):
                    rows += len(columns[0])
                    bar.n = done + max(connection.query_progress(), 0) / 100
                    bar.set_description_str(f"{rows:,} rows")
                    groups = columns.pop() if options.by is not None else None
                    weights = columns.pop() if options.weight is not None else None
                    yield Batch(columns[0], columns[1:], weights, groups)
    if not rows:
        raise ValueError(f"{', '.join(options.files)}: there are no rows below the header")


@contextmanager
def _naming(path: str) -> Iterator[None]:
    """Errors name the file, and DuckDB's long ones shrink to their cause and our flag for it."""
    try:
        yield
    except (load("duckdb", "cli").Error, OSError) as error:
        raise ValueError(f"{path}: {_cause(str(error))}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _cause(message: str) -> str:
    if re.search(r"(?i)invalid unicode|is not \S+ encoded|support the encoding", message):
        return f"the text {WRONG_ENCODING}"
    if re.search(r"(?i)sniff|state machine|newline|line terminator", message):
        return f"its lines do not form a table, or do not all end alike: {MEND}"
    return " ".join(re.split(r"Possible|LINE \d|\n\n", message)[0].split())


class _FileReader:
    """Rows are counted from 1, below the header."""

    def __init__(self, source: Source, fields: list[Field], labels: LabelReader) -> None:
        self.source, self.fields, self.labels = source, fields, labels
        self.places = [source.find(field.name, field.flag) for field in fields]

    def __iter__(self) -> Iterator[list[Any]]:
        source, start, blank_rows = self.source, 0, 0
        needed = zip(self.fields, self.places, strict=True)
        columns = [source.number(i) if field.is_number else source.text(i) for field, i in needed]
        for batch in source.batches([*columns, source.blank(self.places)]):
            kept = ~batch.columns[-1].to_numpy(zero_copy_only=False)
            rows = start + np.flatnonzero(kept)
            start, blank_rows = start + len(kept), blank_rows + len(kept) - len(rows)
            if len(rows):
                batch = batch if kept.all() else batch.filter(kept)
                yield [self._check(i, column, rows) for i, column in enumerate(batch.columns[:-1])]
        source.check_set_aside()
        if blank_rows:
            self._check_blank_rows()

    def _check_blank_rows(self) -> None:
        """A row that is empty in the needed columns must be empty in all."""
        source, start = self.source, 0
        # A JSON object may hold keys that were not seen at the top of the file.
        everywhere = "false" if source.is_json else source.blank(list(range(len(source.names))))
        for batch in source.batches([f"{source.blank(self.places)} AND NOT ({everywhere})"]):
            has_data = batch.columns[0].to_numpy(zero_copy_only=False)
            if has_data.any():
                self._refuse(0, start + int(has_data.argmax()))
            start += len(has_data)

    def _check(self, index: int, column: Any, rows: Array) -> Any:
        flag = self.fields[index].flag
        if column.null_count:
            self._refuse(index, rows[column.is_null().to_numpy(zero_copy_only=False).argmax()])
        if flag == "--by":
            return column
        if not self.fields[index].is_number:
            return self.labels.read(column, lambda at, why: self._refuse(index, rows[at], why))
        values = column.to_numpy(zero_copy_only=False)
        good = ~np.isnan(values) if flag == "--score" else np.isfinite(values) & (values >= 0)
        if not good.all():
            why = None if flag == "--score" else "but a weight must be finite, and 0 or more"
            self._refuse(index, rows[good.argmin()], why)
        return values

    def _refuse(self, index: int, row: int, why: str | None = None) -> NoReturn:
        place = self.places[index]
        text, where = self.source.text_at(place, int(row)), f"data row {row + 1}"
        column = f"column {self.source.names[place]!r}"
        if text is None:
            raise ValueError(f"{column} is empty in {where}: fill it in or remove the row")
        if why is None:
            other = "," if self.source.decimal == "." else "."
            mends = self.source.is_csv and re.fullmatch(rf"[-+]?\d*[{other}]\d+([eE].*)?", text)
            why = "which is not a number" + (f": pass --decimal '{other}'" if mends else "")
        raise ValueError(f"{column} has {text!r} in {where}, {why}")
