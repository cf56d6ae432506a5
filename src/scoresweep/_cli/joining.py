"""Pair the rows of the predictions with those of a truth file, by their keys.

DuckDB joins the keys, and spills to disk what does not fit. The predictions wait in a temporary
file meanwhile, so they keep their types and their order. Columns are named by position, so no
text of the user's enters SQL.
"""

import pickle
import tempfile
from collections.abc import Generator, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoresweep._cli.arrays import characters, nulls, numbers, single
from scoresweep._cli.messages import Refusal, listed
from scoresweep._cli.rows import Field, FileRows, RowReader
from scoresweep._cli.spelling import read_label
from scoresweep._display import counted
from scoresweep._extras import load


def joined(
    predictions: Iterable[FileRows], truth: Iterable[FileRows], keys: list[Field], reader: RowReader
) -> Generator[FileRows, None, None]:
    """Each block of the predictions, with the truth file's columns added."""
    workspace = reader.workspace
    with workspace.connect() as connection, tempfile.TemporaryFile(dir=workspace.folder()) as held:
        try:
            connection.execute("SET temp_directory = ?", [workspace.folder()])
            answers, guesses = _Side(connection, "truth", keys), _Side(connection, "guess", keys)
            fields: list[Field] = []
            for rows in truth:
                if not reader.options.drop_missing:  # refuse a gap while its row is known
                    reader.complete(reader.known(rows), list(rows.gaps))
                fields = [field for field in rows.columns if field not in keys]
                answers.add(reader.complete(rows, keys), fields)
            for rows in predictions:
                guesses.add(rows := reader.complete(rows, keys), [])
                columns = {f: own for f, own in rows.columns.items() if f not in keys}
                pickle.dump(rows._replace(columns=columns), held)
            _pair(connection, guesses, answers)
            held.seek(0)
            start = 0
            while start < guesses.count:
                rows = pickle.load(held)
                stop = start + len(rows.numbers)
                query = "SELECT * FROM pairs WHERE place >= ? AND place < ? ORDER BY place"
                if stop > start:
                    found = connection.sql(query, params=[start, stop]).to_arrow_table()
                    yield _with_columns(rows, fields, found.columns[1:])
                start = stop
        except load("duckdb", "cli").Error as error:
            advice = "raise --memory-limit, or free some space in TMPDIR"
            raise Refusal(f"the join failed: {str(error).splitlines()[0]}: {advice}") from None


class _Side:
    """A table of each row's place, its keys k0, k1 ... and its other columns c0, c1 ..."""

    def __init__(self, connection: Any, table: str, keys: list[Field]) -> None:
        self._connection, self.table, self.keys = connection, table, keys
        self.key_names = ", ".join(f"k{i}" for i in range(len(keys)))
        self.count, self._exists = 0, False

    def add(self, rows: FileRows, fields: list[Field]) -> None:
        columns = {"place": np.arange(self.count, self.count + len(rows.numbers))}
        columns |= {f"k{i}": _key(rows.columns[key]) for i, key in enumerate(self.keys)}
        for i, field in enumerate(fields):
            own = rows.columns[field]
            if isinstance(own, np.ndarray):  # one type, whatever each block's own
                own = own.astype(np.float64 if field.flag == "--weight" else np.int32)
                own = pa.array(own, mask=rows.gaps.get(field))
            columns[f"c{i}"] = own
        block = self._connection.from_arrow(pa.table(columns))
        (block.insert_into if self._exists else block.create)(self.table)
        self.count, self._exists = self.count + len(rows.numbers), True


def _key(text: Any) -> Any:
    """Whole numbers in their plain spelling. pandas can write 7 as 7.0, and R 100000 as 1e+05."""
    if pc.any(pc.ends_with(text, ".0")).as_py():
        text = pc.replace_substring_regex(text, r"^(-?\d+)\.0$", r"\1")
    if ord("+") in characters(text):
        powers = pc.match_substring_regex(text, r"^-?\d(\.\d+)?e\+(0\d|1[0-5])$")
        plain = [str(read_label(key)) for key in text.filter(powers).to_pylist()]
        text = pc.replace_with_mask(text, powers, pa.array(plain, pa.string()))
    return text


def _with_columns(rows: FileRows, fields: list[Field], columns: list[Any]) -> FileRows:
    for field, column in zip(fields, map(single, columns), strict=True):
        rows.columns[field] = column if field.flag == "--by" else numbers(column)
        if column.null_count:
            rows.gaps[field] = nulls(column)
    return rows


def _pair(connection: Any, guesses: _Side, answers: _Side) -> None:
    """Make the table of pairs, unless the keys do not match one to one."""
    keys, names = guesses.key_names, {"guess": "the predictions", "truth": "the truth file"}
    on = listed([key.name for key in guesses.keys])

    def faults(table: str, rows: str, fault: str) -> list[str]:
        query = f"SELECT count(*), arg_min([{keys}], place) FROM ({rows})"
        count, first = connection.execute(query).fetchone()
        if not count:
            return []
        return [f"{counted(count, 'key')} of {names[table]} {fault}, such as {listed(first)}"]

    found = []
    for table in names:
        rows = f"SELECT {keys}, min(place) AS place FROM {table} GROUP BY ALL HAVING count(*) > 1"
        found += faults(table, rows, "repeated")
    if not found:
        connection.execute(f"""CREATE TABLE pairs AS
            SELECT guess.place, truth.* EXCLUDE (place, {keys})
            FROM guess JOIN truth USING ({keys}) ORDER BY guess.place""")
        (count,) = connection.execute("SELECT count(*) FROM pairs").fetchone()
        if count != guesses.count or count != answers.count:
            for table, other in ("guess", "truth"), ("truth", "guess"):
                rows = f"SELECT * FROM {table} ANTI JOIN {other} USING ({keys})"
                found += faults(table, rows, f"not found in {names[other]}")
    if found:
        raise Refusal(f"--on {on} must pair the rows one to one: {'; '.join(found)}")
    connection.execute("DROP TABLE guess; DROP TABLE truth")
