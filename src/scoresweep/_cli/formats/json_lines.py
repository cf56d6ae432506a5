"""JSON objects, as DuckDB reads them.

Each object is read whole, and the needed keys are then picked from it as text. DuckDB's own
columns would ignore the case of keys, and would guess keys and types from the first objects.
No text of the user's enters SQL: the path and the keys are bound parameters.
"""

import codecs
import re
from collections.abc import Collection, Generator, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from scoresweep._cli.formats.source import ColumnRequest, FileBlock, TableFile
from scoresweep._cli.messages import Refusal
from scoresweep._extras import load

_OBJECTS = """read_json_objects(
    $path, format = 'auto', compression = 'uncompressed', hive_partitioning = false)"""
_ONE_PER_ROW = " Each row must be one JSON object, as pandas writes with orient='records'."
_FIRST_OBJECTS, _BLOCK_ROWS = 100, 1 << 16


class JsonSource(TableFile):
    def __init__(self, request: ColumnRequest) -> None:
        self._request, self._path = request, _plain_file(request)
        self.names = self._keys(f"LIMIT {_FIRST_OBJECTS}")
        if not set(request.wanted) <= set(self.names):  # a key may first appear in any object
            self.names = self._keys("")

    def advice(self, name: str) -> str:
        return _ONE_PER_ROW

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        try:
            with self._request.workspace.connect() as connection:
                yield connection
        except (load("duckdb", "cli").Error, OSError) as error:
            raise Refusal(_cause(str(error).replace(self._path, ""))) from None

    def _keys(self, limit: str) -> list[str]:
        query = f"""SELECT DISTINCT unnest(json_keys(json)) AS key
            FROM (SELECT json FROM {_OBJECTS} {limit}) ORDER BY key"""
        with self._connection() as connection:
            return [key for (key,) in connection.execute(query, {"path": self._path}).fetchall()]

    def blocks(
        self, places: list[int], numeric: Collection[int]
    ) -> Generator[FileBlock, None, None]:
        keys = ["/" + self.names[i].replace("~", "~0").replace("/", "~1") for i in places]
        picked = ", ".join(f"cells[{i + 1}]" for i in range(len(places)))
        query = (
            f"SELECT {picked} FROM (SELECT json_extract_string(json, $keys) cells FROM {_OBJECTS})"
        )
        first, rows = 1, _FIRST_OBJECTS
        with self._connection() as connection:
            result = connection.sql(query, params={"path": self._path, "keys": keys})
            rows = min(max(self._request.block_bytes // (256 * len(places)), rows), _BLOCK_ROWS)
            for batch in result.to_arrow_reader(rows):
                if first == 1 and len(places) > 1 and _is_all_nested(batch[:1]):
                    raise Refusal(f"its first object holds whole columns.{_ONE_PER_ROW}")
                columns = dict(zip(places, batch.columns, strict=True))
                progress = max(connection.query_progress(), 0) / 100
                yield FileBlock(columns, range(first, first + len(batch)), progress)
                first += len(batch)


def _is_all_nested(row: Any) -> bool:
    return all((column[0].as_py() or "").startswith(("{", "[")) for column in row.columns)


def _plain_file(request: ColumnRequest) -> str:
    """DuckDB checks no gzip checksum, reads only UTF-8, and takes a path for a pattern."""
    path, encoding = request.file.path, request.options.encoding or "utf-8"
    with request.open() as raw:
        is_plain = not request.compression and raw.read(3) != codecs.BOM_UTF8
        if is_plain and encoding == "utf-8" and re.fullmatch(r"[\w /.=-]+", path):
            return path
        raw.seek(0)
        encoding = "utf-8-sig" if encoding == "utf-8" else encoding
        text = pa.transcoding_input_stream(request.decompressed(raw), encoding, "utf-8")
        return request.workspace.copy(text)


def _cause(message: str) -> str:
    if "maximum_object_size" in message:
        return "a JSON object is longer than 16 MB, or never ends"
    if found := re.search(r"Malformed JSON.*? in (?:line|record/value) (\d+): ([^.\n]*)", message):
        return f"the JSON is malformed near object {found[1]}: {found[2]}"
    return f"cannot be read as JSON: {message.splitlines()[0][:200]}"
