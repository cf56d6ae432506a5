"""CSV and TSV. Arrow parses each stretch of whole lines into columns of text."""

import codecs
import re
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from scoresweep._cli.arrays import lengths, single, trimmed
from scoresweep._cli.formats.source import ColumnRequest, FileBlock, Header, TableFile, in_order
from scoresweep._cli.messages import WRONG_ENCODING, Refusal
from scoresweep._cli.spelling import plain_number
from scoresweep._threads import thread_count
from scoresweep._types import Array

_LINE = re.compile(rb"[^\r\n]*(\r\n?|\n)")
_LONGEST_ROW = 1 << 26
_TOP_LINES, _MOST_THREADS = 50, 16


class _Stretch(NamedTuple):
    text: bytes  # whole lines of UTF-8
    end: int  # how many bytes of the file's text have been read with it
    progress: float


class _Parsed(NamedTuple):
    stretch: _Stretch
    table: Any
    misfits: list[Any]  # the rows with too few or too many fields
    unfinished: bytes  # the start of a last row that ends within quotes
    spans_lines: bool  # whether some cell may
    blank: Array  # which rows are


class DelimitedSource(TableFile):
    def __init__(self, request: ColumnRequest) -> None:
        super().__init__(request)
        options = request.options
        self._quote = '"' if options.quote is None else options.quote
        self._escape = options.escape if options.escape != self._quote else None
        self._threads, self._advice = min(thread_count(), _MOST_THREADS), ""
        top: dict[int, bytes] = {}
        self._start = 0  # of the first line of `top`, and then of the rows
        with closing(self._stretches()) as stretches:
            lines = (m[0] for s in stretches for m in _LINE.finditer(self._checked(s)))
            for number, line in enumerate(lines, 1):
                if top or (number > (options.skip or 0) and line.strip(b' \t\r\n,;|"')):
                    top[number] = line
                else:
                    self._start += len(line)
                if len(top) == _TOP_LINES:
                    break
        if top:
            self._read_header(top)
        elif options.skip:
            raise Refusal(f"there is no header below the {options.skip} lines of --skip")

    def _read_header(self, top: dict[int, bytes]) -> None:
        """It is the first line that names a wanted column, and its delimiter sets them apart."""
        options, first = self.request.options, min(top)
        if b"\0" in top[first][:4] and not options.encoding:
            raise Refusal(f"this is not UTF-8 text. If it is text, {WRONG_ENCODING}")

        def fit(line: int, delimiter: str) -> tuple[int, int]:
            cells = top[line].decode().split(delimiter)
            header = Header([cell.strip().strip(self._quote) for cell in cells])
            return sum(bool(header.places(name)) for name in self.request.wanted), len(cells)

        marks = [options.delimiter] if options.delimiter else [",", "\t", ";", "|"]
        line = next((line for line in top if any(fit(line, mark)[0] for mark in marks)), first)
        self._delimiter = max(marks, key=partial(fit, line))
        self.may_group_digits = self._delimiter == ";" and not options.has_decimal
        self._advice = " If that is not the header, pass --skip or --delimiter."
        fields = [fit(above, self._delimiter)[1] for above in range(first, line)]
        if fit(line, self._delimiter)[1] in fields:  # they may be rows, and no title
            self._advice = f" If line {line} is the header, pass --skip {line - 1}."
            line = first
        # Arrow splits at one ASCII character, so any other delimiter is replaced.
        self._separator = self._delimiter if len(self._delimiter.encode()) == 1 else "\x1f"
        text = b""
        self._start += sum(len(top[above]) for above in range(first, line))
        for last in range(line, max(top) + 1):
            text += self._prepared(top[last])
            self._start += len(top[last])
            with suppress(pa.ArrowInvalid):  # a name in quotes goes on in the next line
                self.names = [""] * options.row_names + self._read_csv(text).column_names
                return
        self._refuse_open_quote(text, line)

    def advice(self) -> str:
        return self._advice

    def _stretches(self, start: int = 0) -> Generator[_Stretch, None, None]:
        """The text from the byte `start` on."""
        size, done = self.request.block_bytes // self._threads, 0
        with self.request.open() as raw:
            stream = self.request.as_utf8(raw)
            rest = stream.read(3).removeprefix(codecs.BOM_UTF8)
            while more := stream.read(size) or b"\n" * bool(rest):
                end = more.rfind(b"\n") + 1 or more.rfind(b"\r", 0, -1) + 1
                if end:
                    text = b"".join([rest, memoryview(more)[:end]])[max(start - done, 0) :]
                    done += len(rest) + end
                    yield _Stretch(text, done, raw.tell() / raw.size())
                rest = more[end:] if end else rest + more
                if len(rest) > _LONGEST_ROW:
                    line = self._line_of(_Stretch(b"", done, 0), 0)
                    raise Refusal(f"line {line} is longer than {_LONGEST_ROW >> 20} MiB")

    def _line_of(self, stretch: _Stretch, place: int) -> int:
        """Counted by reading the lines again, since only a message needs the number."""
        line = 1 - _count_lines(stretch.text[place:])
        with closing(self._stretches()) as stretches:
            for earlier in stretches if stretch.end else ():
                line += _count_lines(earlier.text)
                if earlier.end == stretch.end:
                    break
        return line

    def _checked(self, stretch: _Stretch) -> bytes:
        try:
            stretch.text.isascii() or stretch.text.decode()
            return stretch.text
        except UnicodeDecodeError as error:
            line = self._line_of(stretch, error.start)
            raise Refusal(f"line {line} is not UTF-8 text: {WRONG_ENCODING}") from None

    def blocks(self, places: list[int]) -> Generator[FileBlock, None, None]:
        """Each stretch is parsed ahead as if a row began there, and again if none does."""
        first, unfinished, stretches = 1, b"", self._stretches(self._start)
        jobs = (partial(self._parse, stretch, places) for stretch in stretches)
        with closing(stretches), closing(in_order(jobs, self._threads)) as ahead:
            for parsed in ahead:
                if unfinished:
                    longer = parsed.stretch._replace(text=unfinished + parsed.stretch.text)
                    parsed = self._parse(longer, places)
                stretch, table, misfits, unfinished, spans_lines, blank = parsed
                for row in misfits:
                    if row.text.strip(f" \t,;|{self._separator}{self._quote}"):
                        self._refuse_misfit(row, parsed)
                if spans_lines:
                    self._check_swallowed_rows(stretch, table, places)
                if len(unfinished) > _LONGEST_ROW:
                    break
                rows: Any = range(first, first := first + len(table))
                if blank.any():
                    table, rows = table.filter(~blank), np.asarray(rows)[~blank]
                if len(table):
                    columns = {place: self._column(table, place) for place in places}
                    decimal = self.request.options.decimal
                    yield FileBlock(columns, rows, stretch.progress, columns.keys(), decimal)
        if unfinished:
            self._refuse_open_quote(unfinished, self._line_of(stretch._replace(text=unfinished), 0))

    def _prepared(self, text: bytes) -> bytes:
        """Arrow would take a quote mark after a space for part of the value."""
        separator, quote = self._separator.encode(), self._quote.encode()
        if self._separator != self._delimiter:
            text = text.replace(self._delimiter.encode(), separator)
        if quote and separator != b" " and quote in text and b" " + quote in text:
            spaces = b"%b +(?=%b)" % (re.escape(separator), re.escape(quote))
            return re.sub(spaces, lambda _: separator, text)
        return text

    def _column(self, table: Any, place: int) -> Any:
        column = single(table[str(place)])
        if self._separator == self._delimiter:
            return column
        return pc.replace_substring(column, self._separator, self._delimiter)

    def _read_csv(
        self, text: bytes, may_span: bool = True, places: Iterable[int] = (), on_misfit: Any = None
    ) -> Any:
        """Once the header is known, columns are named for their places."""
        wanted = dict.fromkeys(map(str, places), pa.string())
        names = list(map(str, range(len(self.names))))
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(
                delimiter=self._separator,
                quote_char=self._quote or False,
                escape_char=self._escape or False,
                newlines_in_values=may_span,
                invalid_row_handler=on_misfit,
            ),
            csv.ConvertOptions(check_utf8=False, include_columns=list(wanted), column_types=wanted),
        )

    def _may_span_lines(self, text: bytes) -> bool:
        return any(mark.encode() in text for mark in (self._quote, self._escape) if mark)

    def _parse(self, stretch: _Stretch, places: Iterable[int]) -> _Parsed:
        misfits: list[Any] = []

        def set_aside(row: Any) -> str:
            misfits.append(row)
            return "skip"

        width, text, unfinished = len(self.names), self._checked(stretch), b""
        if (may_span := self._may_span_lines(text)) or self._separator != self._delimiter:
            text = self._prepared(text)
        if may_span:
            # This line closes any open quote, and has too many fields. So it is the last misfit,
            # together with the start of any unfinished row.
            end = f"\0{self._quote}{self._separator * width}".encode()
            table = self._read_csv(text + end + b"\n", may_span, places, set_aside)
            unfinished = misfits.pop().text.encode().removesuffix(end)
        else:
            table = self._read_csv(text or b"\n", may_span, places, set_aside)
        # Only all of its cells tell whether a row is blank, or has swallowed others.
        is_guessed = may_span and self.request.options.quote is None
        spans_lines, blank = is_guessed and len(table) != _count_lines(text), _blank(table)
        if table.num_columns < width and (spans_lines or blank.any()):
            return self._parse(stretch, range(width))
        return _Parsed(stretch, table, misfits, unfinished, spans_lines, blank)

    def _check_swallowed_rows(self, stretch: _Stretch, table: Any, places: list[int]) -> None:
        """Two stray quote marks make one valid cell of the rows between them."""
        separator, width = self._separator, len(self.names)
        known: dict[int, set[str]] = {}

        def fits(cell: str, place: int) -> bool:
            if place not in known:
                known[place] = set(table[str(place)].unique().to_pylist())
            is_number = plain_number(cell.strip(), self.request.options.decimal) is not None
            return is_number or cell in known[place]

        for place, column in enumerate(table.columns):
            for value in column.filter(pc.match_substring_regex(column, r"[\r\n]")).to_pylist():
                lines = re.split(r"[\r\n]+", value)
                cells = separator.join(lines).split(separator)
                if value.count(separator) >= (len(lines) - 1) * (width - 1) and (
                    separator == "\t"
                    or all(fits(cells[(i - place) % width], i) for i in places if i != place)
                ):
                    inner = max(lines[1:], key=len).partition(self._quote)[0]
                    line = self._line_of(stretch, _find_line(stretch.text, inner))
                    raise Refusal(
                        f"line {line} looks like a row, but lies between the "
                        f"quote marks of one cell. {self._quote_advice(stretch.text)}; if the "
                        "cell does span lines, pass --quote '\"'"
                    )

    def _refuse_misfit(self, row: Any, parsed: _Parsed) -> NoReturn:
        text, extra = row.text.encode(), row.actual_columns - row.expected_columns
        may_be_named = extra == 1 and not len(parsed.table)
        if self._may_span_lines(text) and (b"\\" in text or not may_be_named):
            advice = self._quote_advice(text)
        elif extra > 0 and self._delimiter == ",":
            advice = "Put quotes around a value that holds a comma"
        else:
            advice = "Mend the line"
        if may_be_named:
            advice += ". If each row begins with its name, as R writes it, pass --row-names"
        line = self._line_of(parsed.stretch, _find_line(parsed.stretch.text, row.text))
        raise Refusal(
            f"line {line} has too {'many' if extra > 0 else 'few'} "
            f"fields: {row.actual_columns:,}, where the header has {row.expected_columns:,}. "
            + advice
        )

    def _refuse_open_quote(self, text: bytes, line: int) -> NoReturn:
        advice = self._quote_advice(text)
        raise Refusal(f"a quote mark in the row at line {line} is never closed. {advice}")

    def _quote_advice(self, text: bytes) -> str:
        if not self._escape and f"\\{self._quote}".encode() in text:
            return "If a backslash escapes a quote mark in this file, pass --escape '\\'"
        return "If quote marks are plain text in this file, pass --quote none"


def _find_line(text: bytes, part: str) -> int:
    """The place of the first line that is `part`, or else of the first that holds it."""
    whole = re.search(rb"(?<![^\r\n])%b[\r\n]" % re.escape(part.encode()), text)
    return whole.start() if whole else max(text.find(part.encode()), 0)


def _count_lines(text: bytes) -> int:
    lone_returns = text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0
    return text.count(b"\n") + lone_returns


def _blank(table: Any) -> Array:
    """Which rows hold only spaces."""
    blank = np.ones(len(table), bool)
    for column in table.itercolumns():
        if blank.any():
            blank &= lengths(trimmed(single(column))) == 0
    return blank
