"""JSON objects, as DuckDB reads them.

Each object is read whole, and the needed keys are then picked from it as text. DuckDB's own
columns would ignore the case of keys, and would guess keys and types from the first objects.
No text of the user's enters SQL: the path and the keys are bound parameters.
"""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from scoresweep._cli.formats.source import ColumnRequest, FileBlock, TableFile
from scoresweep._cli.messages import Refusal
from scoresweep._extras import load

_OBJECTS = """read_json_objects(
    $path, format = 'auto', compression = 'uncompressed', hive_partitioning = false)"""
_ONE_PER_ROW = " Each row must be one JSON object, as pandas writes with orient='records'."
_FIRST_OBJECTS, _BLOCK_ROWS, _END_BYTES = 100, 1 << 16, 1 << 16


class JsonSource(TableFile):
    def __init__(self, request: ColumnRequest) -> None:
        super().__init__(request)
        with request.open() as raw:
            # DuckDB checks no gzip checksum, reads only UTF-8, and takes a path for a pattern.
            text = request.as_utf8(raw)
            has_mark = text.read(3) == codecs.BOM_UTF8
            is_plain = not (request.compression or has_mark or request.options.encoding)
            if not (is_plain and re.fullmatch(r"[\w /.=-]+", request.file.path)):
                self.read_from_copy(text if has_mark else request.as_utf8(request.open()))
        self._path = self.request.file.path
        with self.request.open() as raw:  # nor does it miss the end of an array
            end = raw.read_at(_END_BYTES, max(raw.size() - _END_BYTES, 0)).rstrip()
            if raw.read_at(_END_BYTES, 0).lstrip().startswith(b"[") and not end.endswith(b"]"):
                raise Refusal("the JSON array is never closed, so the file may be cut off")
        self.names = self._keys(f"LIMIT {_FIRST_OBJECTS}")
        if not set(request.wanted) <= set(self.names):  # a key may first appear in any object
            self.names = self._keys("")

    def advice(self) -> str:
        return _ONE_PER_ROW

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        try:
            with self.request.workspace.connect() as connection:
                yield connection
        except (load("duckdb", "cli").Error, OSError) as error:
            raise Refusal(_cause(str(error).replace(self._path, ""))) from None

    def _keys(self, limit: str) -> list[str]:
        query = f"""SELECT DISTINCT unnest(json_keys(json)) AS key
            FROM (SELECT json FROM {_OBJECTS} {limit}) ORDER BY key"""
        with self._connection() as connection:
            return [key for (key,) in connection.execute(query, {"path": self._path}).fetchall()]

    def blocks(self, places: list[int]) -> Generator[FileBlock, None, None]:
        keys = ["/" + self.names[i].replace("~", "~0").replace("/", "~1") for i in places]
        cells = [f"cells[{i + 1}]" for i in range(len(places))]
        is_text = [f"{cell} ^@ '\"'" for cell in cells]
        picked = [
            f"if({quoted}, {cell} ->> '$', nullif({cell}::VARCHAR, 'null'))"
            for cell, quoted in zip(cells, is_text, strict=True)
        ]
        query = f"""SELECT {", ".join(picked + is_text)}
            FROM (SELECT json_extract(json, $keys) cells FROM {_OBJECTS})"""
        first, rows = 1, _FIRST_OBJECTS
        with self._connection() as connection:
            result = connection.sql(query, params={"path": self._path, "keys": keys})
            rows = min(max(self.request.block_bytes // (256 * len(places)), rows), _BLOCK_ROWS)
            for batch in result.to_arrow_reader(rows):
                columns = dict(zip(places, batch.columns, strict=False))
                if first == 1 and len(places) > 1 and _are_nested(columns.values()):
                    raise Refusal(f"its first object holds whole columns.{_ONE_PER_ROW}")
                quoted = zip(places, batch.columns[len(places) :], strict=True)
                untyped = {place for place, marks in quoted if not marks.true_count}
                progress = max(connection.query_progress(), 0) / 100
                yield FileBlock(columns, range(first, first + len(batch)), progress, untyped)
                first += len(batch)


def _are_nested(columns: Iterable[Any]) -> bool:
    return all((column[0].as_py() or "").startswith(("{", "[")) for column in columns)


def _cause(message: str) -> str:
    if "maximum_object_size" in message:
        return "a JSON object is longer than 16 MB, or never ends"
    if found := re.search(r"Malformed JSON.*? in (?:line|record/value) (\d+): ([^.\n]*)", message):
        return f"the JSON is malformed near object {found[1]}: {found[2]}"
    return f"cannot be read as JSON: {message.splitlines()[0][:200]}"
