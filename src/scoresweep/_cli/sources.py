"""One file as DuckDB reads it.

No text of the user's enters SQL: paths and options are bound parameters, and columns are renamed
by position to c0, c1 and so on.
"""

import argparse
import glob
import os
from collections.abc import Iterator
from typing import Any

from scoresweep._extras import load

BATCH_ROWS = 1 << 17
_NUMERIC = ("BOOLEAN", "FLOAT", "DOUBLE", "TINYINT", "SMALLINT", "INTEGER", "BIGINT")


def find_files(patterns: list[str]) -> list[str]:
    files = []
    for pattern in patterns:
        matches = (
            [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        )
        if not (found := [path for path in matches if os.path.isfile(path)]):
            raise ValueError(f"no file matches {pattern!r}")
        files += found
    return files


def connect(memory_limit: int) -> Any:
    config = {
        "autoinstall_known_extensions": False,
        "memory_limit": f"{max(memory_limit, 2**28)}B",
        "temp_directory": "",
    }
    connection = load("duckdb", "cli").connect(config=config)
    connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    return connection


class Source:
    """`names` are the columns as the file spells them."""

    def __init__(self, connection: Any, path: str, options: argparse.Namespace) -> None:
        self.connection, self.path, self.decimal = connection, path, options.decimal
        self._values: dict[str, Any] = {"path": glob.escape(os.path.abspath(path))}
        self._header_rows = 0
        suffix = os.path.splitext(path.lower().removesuffix(".gz"))[1]
        self.is_csv = suffix not in (".parquet", ".pq", ".jsonl", ".ndjson", ".json")
        if os.path.getsize(path) == 0:
            raise ValueError("the file is empty")
        if self.is_csv:
            self._open_csv(options)
        elif suffix in (".parquet", ".pq"):
            self._reader = "read_parquet($path)"
            self.names, self._types = self._describe()
        else:
            self._reader = "read_json($path)"
            self.names, _ = self._describe()
            # As text, so that no type guessed from the first rows can round later ones.
            self._reader = "read_json($path, columns = $columns)"
            self._values["columns"] = dict.fromkeys(self.names, "VARCHAR")
            self._types = ["VARCHAR"] * len(self.names)

    def _open_csv(self, options: argparse.Namespace) -> None:
        given = {"delim": options.delimiter, "encoding": options.encoding, "skip": options.skip}
        given = {name: value for name, value in given.items() if value is not None}
        self._values |= given
        passed = "".join(f", {name} = ${name}" for name in given)
        # The header is read as a row, because DuckDB would rename a repeated column.
        self._reader = f"read_csv($path, header = false, all_varchar = true, comment = ''{passed})"
        self.names, self._types = self._describe()
        rows = self._run(f"SELECT * FROM {self._reader} LIMIT 100").fetchall()
        for row in rows:
            self._header_rows += 1
            self.names = [cell or "" for cell in row]
            if any(name.strip() for name in self.names):
                break

    def _describe(self) -> tuple[list[str], list[str]]:
        columns = self._run(f"DESCRIBE SELECT * FROM {self._reader}").fetchall()
        return [column[0] for column in columns], [column[1] for column in columns]

    def _run(self, query: str, connection: Any = None) -> Any:
        return (connection or self.connection).sql(query, params=self._values)

    def find(self, name: str, flag: str) -> int:
        """By its exact name or, failing that, ignoring case and spaces around it."""
        for fold in str, lambda text: text.strip().casefold():
            places = [i for i, own in enumerate(self.names) if fold(own) == fold(name)]
            if len(places) > 1:
                raise ValueError(f"{flag} {name!r} matches {len(places)} columns: rename one")
            if places:
                return places[0]
        advice = " If that is not the header, pass --skip or --delimiter." if self.is_csv else ""
        listed = ", ".join(map(repr, self.names))
        raise ValueError(f"{flag} {name!r} is not a column. The columns are {listed}.{advice}")

    def text(self, column: int) -> str:
        """SQL for a column's trimmed text, NULL where there is none."""
        return f"nullif(trim(CAST(c{column} AS VARCHAR)), '')"

    def number(self, column: int) -> str:
        """SQL for a column's numbers, NULL where there is none."""
        if self._types[column].removeprefix("U") in _NUMERIC:
            return f"c{column}"
        if self.is_csv and self.decimal == ",":
            # Swapped, so that a point is refused.
            return f"TRY_CAST(translate({self.text(column)}, ',.', '.,') AS DOUBLE)"
        return f"coalesce(TRY_CAST(c{column} AS DOUBLE), TRY_CAST({self.text(column)} AS DOUBLE))"

    def blank(self, columns: list[int]) -> str:
        """SQL for whether all these are empty. CASE stops at the first one that is not."""
        filled = " ".join(f"WHEN {self.text(column)} IS NOT NULL THEN false" for column in columns)
        return f"CASE {filled} ELSE true END"

    def _select(self, expressions: list[str], skip: int = 0) -> str:
        aliases = ", ".join(f"c{i}" for i in range(len(self.names)))
        offset = self._header_rows + skip
        rows = f"SELECT {', '.join(expressions)} FROM {self._reader} AS t({aliases})"
        return f"{rows} OFFSET {offset}" if offset else rows

    def batches(self, expressions: list[str]) -> Iterator[Any]:
        yield from self._run(self._select(expressions)).to_arrow_reader(BATCH_ROWS)

    def cell(self, column: int, row: int) -> str | None:
        query = f"SELECT * FROM ({self._select([self.text(column)], row)}) LIMIT 1"
        with self.connection.cursor() as own:  # the main connection is busy with the batches
            text: str | None = self._run(query, own).fetchall()[0][0]
        return text
