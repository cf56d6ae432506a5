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
WRONG_ENCODING = "is in another encoding: pass --encoding latin-1 or utf-16, or save it as UTF-8"
MEND = "mend the file, or pass --skip or --delimiter"
_PATH = "$path, hive_partitioning = false"  # or a folder named y=1 would replace the column y
# The header is read as a row, since DuckDB would rename a repeated column. Quotes are fixed, since
# a guess can swallow rows between two apostrophes. Lines that do not fit are set aside, not lost.
_CSV = """header = false, all_varchar = true, comment = '', quote = '"', escape = '"',
    store_rejects = true"""


def find_files(patterns: list[str]) -> list[str]:
    """Each file once, however many patterns match it."""
    files: dict[str, str] = {}
    for pattern in patterns:
        matches = (
            [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        )
        if not (found := [path for path in matches if os.path.isfile(path)]):
            advice = ": name files or a pattern, not a folder or a pipe" if matches else ""
            raise ValueError(f"no file matches {pattern!r}{advice}")
        files |= {os.path.realpath(path): path for path in found}
    return list(files.values())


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
        self.is_json = suffix in (".jsonl", ".ndjson", ".json")
        self.is_csv = not self.is_json and suffix not in (".parquet", ".pq")
        if os.path.getsize(path) == 0:
            raise ValueError("the file is empty")
        if self.is_csv:
            self._open_csv(options)
        elif not self.is_json:
            self._reader = f"read_parquet({_PATH})"
            _, self._types = self._describe()
            # DuckDB would rename columns that differ only in case.
            self.names: list[str] = load("pyarrow.parquet", "cli").read_schema(path).names
        else:
            self._reader = f"read_json({_PATH})"
            self.names, _ = self._describe()
            # As text, so that no type guessed from the first rows can round later ones.
            self._reader = f"read_json({_PATH}, columns = $columns)"
            self._values["columns"] = dict.fromkeys(self.names, "VARCHAR")
            self._types = ["VARCHAR"] * len(self.names)

    def _open_csv(self, options: argparse.Namespace) -> None:
        given = {"delim": options.delimiter, "encoding": options.encoding, "skip": options.skip}
        given = {name: value for name, value in given.items() if value is not None}
        self._values |= given
        passed = "".join(f", {name} = ${name}" for name in given)
        self._reader = f"read_csv({_PATH}, {_CSV}{passed})"
        self.names, self._types = self._describe()
        rows = self._run(f"SELECT * FROM {self._reader} LIMIT 100").fetchall()
        for row in rows:
            self._header_rows += 1
            self.names = [field or "" for field in row]
            if any(name.strip() for name in self.names):
                break

    def check_set_aside(self) -> None:
        """Raise if a line that did not fit the table held anything but separators."""
        if not self.is_csv:
            return
        query = r"""SELECT line, error_type FROM reject_errors
            WHERE regexp_matches(csv_line, '[^\s,;|"]') ORDER BY line LIMIT 1"""
        for line, kind in self.connection.sql(query).fetchall():
            if "ENCODING" in kind or "UNICODE" in kind:
                raise ValueError(f"line {line} {WRONG_ENCODING}")
            causes = {"MISSING COLUMNS": "too few fields", "TOO MANY COLUMNS": "too many fields"}
            raise ValueError(
                f"line {line} has {causes.get(kind, 'a stray quote or line end')}: {MEND}"
            )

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
        self.check_set_aside()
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

    def text_at(self, column: int, row: int) -> str | None:
        query = f"SELECT * FROM ({self._select([self.text(column)], row)}) LIMIT 1"
        with self.connection.cursor() as own:  # the main connection is busy with the batches
            text: str | None = self._run(query, own).fetchall()[0][0]
        return text
