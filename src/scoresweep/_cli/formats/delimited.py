"""CSV and TSV, as Arrow parses them, a stretch of whole lines at a time.

Arrow first parses a stretch on several threads, and reads its numbers itself. That result stands
if it has no error, no blank row and no row of several lines. Any other stretch is parsed again
with care, as text and with all its columns, to mend it or to name the cause.
"""

import codecs
import itertools
import re
from collections.abc import Collection, Generator
from contextlib import closing
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from scoresweep._cli.arrays import nulls, numbers, single
from scoresweep._cli.formats.layout import read_layout
from scoresweep._cli.formats.source import ColumnRequest, FileBlock, TableFile, matching
from scoresweep._cli.messages import WRONG_ENCODING, Refusal
from scoresweep._cli.spelling import MISSING_WORDS, read_label
from scoresweep._types import Array

_THREAD_BYTES = 1 << 20
_LONGEST_ROW = 1 << 26
_MOST_TITLE_LINES = 50


class DelimitedSource(TableFile):
    def __init__(self, request: ColumnRequest) -> None:
        self._request, self.decimal = request, request.options.decimal
        self._read = 1  # how many stretches have been read
        with closing(self._stretches()) as stretches:
            head = next(stretches, (b"", 1.0))[0]
        self._top = head[:_THREAD_BYTES].splitlines()[:_MOST_TITLE_LINES]
        if b"\0" in head[:4] and not request.options.encoding:
            raise Refusal(f"this is not UTF-8 text. If it is text, {WRONG_ENCODING}")
        self._check_encoding(head)
        self._layout = read_layout(head, request)
        self.names = self._layout.names
        if not self.names and head.strip() and request.options.skip:
            raise Refusal(f"there is no header below the {request.options.skip} lines of --skip")

    def advice(self, name: str) -> str:
        for skip, line in enumerate(self._top):
            cells = re.split(r'[,;|"\t]', line.decode(errors="replace"))
            if matching(cells, name) and skip != (self._request.options.skip or 0):
                return f" If line {skip + 1} is the header, pass --skip {skip}."
        return " If that is not the header, pass --skip or --delimiter."

    def _stretches(self) -> Generator[tuple[bytes, float], None, None]:
        """The text as UTF-8, cut at line ends, with the share of the file that has been read."""
        encoding, size = self._request.options.encoding or "utf-8", _THREAD_BYTES
        with self._request.open() as raw:
            stream = pa.transcoding_input_stream(self._request.decompressed(raw), encoding, "utf-8")
            rest = stream.read(3).removeprefix(codecs.BOM_UTF8)
            while text := stream.read(size):
                end = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
                if end:
                    yield b"".join([rest, memoryview(text)[:end]]), raw.tell() / raw.size()
                rest = text[end:] if end else rest + text
                if len(rest) > _LONGEST_ROW:
                    raise Refusal(f"a line is longer than {_LONGEST_ROW >> 20} MiB")
                size = self._request.block_bytes
            if rest:
                yield rest + b"\n", 1.0

    def blocks(
        self, places: list[int], numeric: Collection[int]
    ) -> Generator[FileBlock, None, None]:
        first, start, unfinished = 1, self._layout.start, b""
        with closing(self._stretches()) as stretches:
            for count, (stretch, progress) in enumerate(stretches, 1):
                self._read = count
                self._check_encoding(stretch := stretch[start:] if start else stretch)
                text, start = unfinished + self._layout.prepared(stretch), 0
                table = None if unfinished else self._parse_quickly(text, places, numeric)
                if table is not None:
                    rows: Any = range(first, first + len(table))
                    first += len(table)
                else:
                    table, unfinished = self._parse_with_care(text, places, numeric)
                    kept = ~_blank(table, places)
                    rows, first = first + np.flatnonzero(kept), first + len(table)
                    table = table if kept.all() else table.filter(kept)
                if len(table):
                    yield FileBlock({i: self._column(table, i) for i in places}, rows, progress)
        if unfinished:
            self._refuse_open_quote(unfinished)

    def _column(self, table: Any, place: int) -> Any:
        column, layout = single(table[str(place)]), self._layout
        if layout.separator != layout.delimiter and column.type == pa.string():
            return pc.replace_substring(column, layout.separator, layout.delimiter)
        return column

    def _parse(self, text: bytes, types: dict[int, Any], misfits: list[Any] | None = None) -> Any:
        """With `misfits`, rows with the wrong number of fields are put there and not refused."""
        layout, is_quick = self._layout, misfits is None

        def set_aside(row: Any) -> str:
            assert misfits is not None
            misfits.append(row)
            return "skip"

        reading = csv.ReadOptions(
            column_names=[str(place) for place in range(len(self.names))],
            use_threads=is_quick,
            block_size=_THREAD_BYTES if is_quick else len(text) + 1,
        )
        parsing = csv.ParseOptions(
            delimiter=layout.separator,
            quote_char=layout.quote or False,
            escape_char=layout.escape or False,
            newlines_in_values=self._may_span_lines(text),
            invalid_row_handler=None if is_quick else set_aside,
        )
        converting = csv.ConvertOptions(
            check_utf8=False,  # the whole stretch has been checked
            include_columns=[str(place) for place in types],
            column_types={str(place): kind for place, kind in types.items()},
            null_values=["", *MISSING_WORDS, *(self._request.options.na or [])],  # of numbers alone
            decimal_point=self.decimal,
        )
        return csv.read_csv(pa.BufferReader(text), reading, parsing, converting)

    def _may_span_lines(self, text: bytes) -> bool:
        marks = self._layout.quote, self._layout.escape
        return any(mark.encode() in text for mark in marks if mark)

    def _parse_quickly(self, text: bytes, places: list[int], numeric: Collection[int]) -> Any:
        types = {place: pa.float64() if place in numeric else pa.string() for place in places}
        if may_span := self._may_span_lines(text):
            # A quote that opens on the last line shows only by swallowing another.
            text += self._layout.separator.join("0" * len(self.names)).encode() + b"\n"
        try:
            table = self._parse(text, types)
        except pa.ArrowInvalid:
            return None
        if may_span:
            if len(table) != _count_lines(text):
                return None
            table = table.slice(0, len(table) - 1)
        return None if _blank(table, places).any() else table

    def _parse_with_care(
        self, text: bytes, places: list[int], numeric: Collection[int]
    ) -> tuple[Any, bytes]:
        """The rows as text, and the start of a last row that ends within quotes."""
        layout, width = self._layout, len(self.names)
        # This line closes any open quote, and has too many fields. So the last misfit is the line
        # itself, after the start of any unfinished row.
        end = f"\0{layout.quote or ''}{layout.separator * width}".encode()
        misfits: list[Any] = []
        table = self._parse(text + end + b"\n", dict.fromkeys(range(width), pa.string()), misfits)
        unfinished = misfits.pop().text.encode().removesuffix(end)
        for row in misfits:
            if row.text.strip(f" \t,;|{layout.separator}{layout.quote or ''}"):
                self._refuse_misfit(row, text)
        if self._request.options.quote is None and self._may_span_lines(text):
            self._check_swallowed_rows(table, text, places, numeric)
        if len(unfinished) > _LONGEST_ROW:
            self._refuse_open_quote(unfinished)
        return table, unfinished

    def _check_swallowed_rows(
        self, table: Any, text: bytes, places: list[int], numeric: Collection[int]
    ) -> None:
        """Two stray quote marks make one valid cell of the rows between them."""
        separator, width = self._layout.separator, len(self.names)
        known: dict[int, set[str]] = {}

        def fits(cell: str, place: int) -> bool:
            if not isinstance(read_label(cell.strip(), self.decimal), str):
                return True
            if place not in known and place not in numeric:
                known[place] = set(table[str(place)].unique().to_pylist())
            return cell in known.get(place, ())

        for own, column in enumerate(table.columns):
            for value in column.filter(pc.match_substring_regex(column, r"[\r\n]")).to_pylist():
                lines = re.split(r"[\r\n]+", value)
                cells = separator.join(lines).split(separator)
                if value.count(separator) >= (len(lines) - 1) * (width - 1) and (
                    separator == "\t"
                    or all(fits(cells[(i - own) % width], i) for i in places if i != own)
                ):
                    inner = max(lines[1:], key=len).partition(self._layout.quote or "\n")[0]
                    raise Refusal(
                        f"line {self._line_of(inner, text)} looks like a row, but lies between "
                        f"the quote marks of one cell. {self._quote_advice(text)}; if the cell "
                        "does span lines, pass --quote '\"'"
                    )

    def _refuse_misfit(self, row: Any, text: bytes) -> NoReturn:
        own, few = row.text.encode(), row.actual_columns < row.expected_columns
        if self._may_span_lines(own):
            advice = self._quote_advice(own)
        elif few or self._layout.delimiter != ",":
            advice = "Mend the line"
        else:
            advice = "Put quotes around a value that holds a comma"
        raise Refusal(
            f"line {self._line_of(row.text, text)} has too {'few' if few else 'many'} fields: "
            f"{row.actual_columns:,}, where the header has {row.expected_columns:,}. {advice}"
        )

    def _refuse_open_quote(self, unfinished: bytes) -> NoReturn:
        line = self._lines_read() - _count_lines(unfinished) + 1
        advice = self._quote_advice(unfinished)
        raise Refusal(f"a quote mark in the row at line {line} is never closed. {advice}")

    def _quote_advice(self, text: bytes) -> str:
        if not self._layout.escape and f"\\{self._layout.quote}".encode() in text:
            return "If a backslash escapes a quote mark in this file, pass --escape '\\'"
        return "If quote marks are plain text in this file, pass --quote none"

    def _check_encoding(self, text: bytes) -> None:
        try:
            text.isascii() or text.decode()
        except UnicodeDecodeError as error:
            line = self._lines_read() - _count_lines(text[error.start :]) + 1
            raise Refusal(f"line {line} is not UTF-8 text: {WRONG_ENCODING}") from None

    def _line_of(self, part: str, text: bytes) -> int:
        """The number of the first line that is or holds `part`, in the text last read."""
        own = part.encode()
        ends = [b"\n", b"\r"]
        whole = [(b"\n" + text).find(a + own + b) for a in ends for b in ends]
        start = min((at for at in whole if at >= 0), default=max(text.find(own), 0))
        return self._lines_read() - _count_lines(text[start:]) + 1

    def _lines_read(self) -> int:
        """Counted by reading them again, since only a message needs the number."""
        with closing(self._stretches()) as stretches:
            return sum(_count_lines(text) for text, _ in itertools.islice(stretches, self._read))


def _count_lines(text: bytes) -> int:
    lone_returns = text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0
    return text.count(b"\n") + lone_returns


def _blank(table: Any, first: list[int]) -> Array:
    """Which rows hold only spaces. The `first` columns usually settle it, numbers at no cost."""
    columns = sorted((table[str(place)] for place in first), key=lambda c: c.type == pa.string())
    blank = np.ones(len(table), bool)
    for column in itertools.chain(columns, table.columns):
        if column.type == pa.string():
            blank &= numbers(single(pc.binary_length(pc.ascii_trim_whitespace(column)))) == 0
        else:
            blank &= nulls(single(column)) if column.null_count else False
        if not blank.any():
            break
    return blank
