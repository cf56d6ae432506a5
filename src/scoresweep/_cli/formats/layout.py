"""The delimiter, the header and the first row of a delimited file."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from scoresweep._cli.formats.source import ColumnRequest, matching
from scoresweep._cli.messages import notify
from scoresweep._extras import load

_SAMPLE_ROWS, _SAMPLE_BYTES = 50, 1 << 20


class Layout(NamedTuple):
    delimiter: str
    quote: str | None
    escape: str | None
    names: list[str]
    start: int  # how many bytes come before the first row

    @property
    def separator(self) -> str:
        """What the parsers split at. They take one ASCII character, so any other is replaced."""
        return self.delimiter if len(self.delimiter.encode()) == 1 else "\x1f"

    def prepared(self, text: bytes) -> bytes:
        """The parsers would also take a quote after a space for part of the value."""
        separator = self.separator.encode()
        if self.separator != self.delimiter:
            text = text.replace(self.delimiter.encode(), separator)
        if self.quote and separator != b" " and (quote := self.quote.encode()) in text:
            spaces = re.escape(separator) + b" +(?=" + re.escape(quote) + b")"
            return re.sub(spaces, lambda _: separator, text) if b" " + quote in text else text
        return text


def read_layout(head: bytes, request: ColumnRequest) -> Layout:
    """What the flags and the suffix say or, if that lacks a column, what DuckDB detects."""
    options = request.options
    delimiter = options.delimiter or ("\t" if request.file.suffix in (".tsv", ".tab") else ",")
    plain = Layout(delimiter, '"' if options.quote is None else options.quote or None, None, [], 0)
    plain = plain._replace(escape=options.escape if options.escape != plain.quote else None)

    def found(layout: Layout) -> int:
        return sum(bool(matching(layout.names, name)) for name in request.wanted)

    layouts = [_below(head, plain, options.skip or 0)]
    is_settled = options.delimiter is not None and options.skip is not None
    if found(layouts[0]) < len(request.wanted) and layouts[0].names and not is_settled:
        for delimiter, skip in _detected(head, request):
            skips = [0, skip] if options.skip is None else [options.skip]
            layouts += [_below(head, plain._replace(delimiter=delimiter), n) for n in skips]
    layout = max(layouts, key=lambda layout: (found(layout), len(layout.names)))
    if _has_row_names(head[layout.start :], layout, request):
        return layout._replace(names=["", *layout.names])
    return layout


def _detected(head: bytes, request: ColumnRequest) -> list[tuple[str, int]]:
    """The delimiter and the number of title lines, if DuckDB's sniffer finds them."""
    lines = head[:_SAMPLE_BYTES].splitlines()[request.options.skip :]
    sample = b"\n".join(lines[: min(_SAMPLE_ROWS, len(lines) - (len(head) > _SAMPLE_BYTES))])
    values = {"path": request.workspace.copy(io.BytesIO(sample))}
    if request.options.delimiter:
        values["delim"] = request.options.delimiter
    query = f"""SELECT Delimiter, SkipRows FROM sniff_csv($path, header = false, comment = '',
        all_varchar = true{", delim = $delim" * ("delim" in values)}, ignore_errors = %s)"""
    guesses = []
    with request.workspace.connect() as connection:
        for lenient in "false", "true":  # a bad row should not hide the header
            with suppress(load("duckdb", "cli").Error):
                guesses += connection.execute(query % lenient, values).fetchall()
    return guesses


def _below(head: bytes, layout: Layout, skip: int) -> Layout:
    """With the first row that is not blank, after `skip` lines, as its header."""
    lines = io.StringIO(head.decode(), newline="")
    for _ in itertools.islice(lines, skip):
        pass
    names = next((row for row in _rows(lines, layout) if "".join(row).strip()), [])
    return layout._replace(names=names, start=len(head.decode()[: lines.tell()].encode()))


def _rows(lines: io.StringIO, layout: Layout) -> Iterator[list[str]]:
    with suppress(csv.Error):  # a huge cell, which the parser of the rows will deal with
        yield from csv.reader(
            (layout.prepared(line.encode()).decode() for line in lines),
            delimiter=layout.separator,
            quotechar=layout.quote,
            escapechar=layout.escape,
            quoting=csv.QUOTE_MINIMAL if layout.quote else csv.QUOTE_NONE,
        )


def _has_row_names(body: bytes, layout: Layout, request: ColumnRequest) -> bool:
    """R's write.table begins each row with a distinct name, for which the header has no field."""
    lines = io.StringIO(body[:_SAMPLE_BYTES].decode(errors="ignore"), newline="")
    rows = [row for row in itertools.islice(_rows(lines, layout), _SAMPLE_ROWS) if row]
    rows = rows[:-1] if len(body) > _SAMPLE_BYTES else rows
    if {len(row) for row in rows} != {len(layout.names) + 1}:
        return False
    if len({row[0] for row in rows}) < len(rows) or not any(row[-1].strip() for row in rows):
        return False
    if body.startswith(b'"'):
        return True
    if layout.delimiter == ",":  # decimal commas would look the same
        return False
    notify(
        f"{request.file.name}: the header is one field short, so the first field of each row is "
        "taken for its name, as R writes it"
    )
    return True
