"""Pair the rows of the predictions with those of a truth file, by their keys.

DuckDB joins the keys, and spills to disk what does not fit. The predictions wait in a temporary
file meanwhile, so they keep their types and their order. Columns are named by position, so no
text of the user's enters SQL.
"""

import pickle
import tempfile
from collections.abc import Generator, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from scoresweep._cli.arrays import nulls, numbers, single
from scoresweep._cli.labels import MISSING
from scoresweep._cli.messages import Refusal, listed, notify, shown
from scoresweep._cli.rows import Field, FileRows, RowReader
from scoresweep._display import counted
from scoresweep._extras import load

_SIDES = {"guess": "the predictions", "truth": "the truth file"}
_BLOCK_ROWS = 1 << 16


def joined(
    predictions: Iterable[FileRows], truth: Iterable[FileRows], keys: list[Field], reader: RowReader
) -> Generator[FileRows, None, None]:
    """Each block of the predictions, with the truth file's columns added."""
    with reader.workspace.connect(spills=True) as connection, tempfile.TemporaryFile() as waiting:
        try:
            join = _Join(connection, keys, reader)
            for rows in truth:
                if not reader.options.drop_missing:  # refuse a gap while its row is known
                    reader.complete(reader.known(rows), list(rows.gaps))
                join.add("truth", reader.complete(rows, keys))
            for rows in predictions:
                if len((rows := reader.complete(rows, keys)).numbers):
                    pickle.dump(join.add("guess", rows), waiting)
            join.pair()
            waiting.seek(0)
            start = 0
            while start < join.counts["guess"]:
                rows = pickle.load(waiting)
                yield join.with_truth(rows, start)
                start += len(rows.numbers)
            yield from join.unretrieved()
        except load("duckdb", "cli").Error as error:
            advice = "raise --memory-limit, or free some space in TMPDIR"
            raise Refusal(f"the join failed: {str(error).splitlines()[0]}: {advice}") from None


class _Join:
    """Each side is a table of its rows' places and keys k0, k1 ... The truth adds c0, c1 ..."""

    def __init__(self, connection: Any, keys: list[Field], reader: RowReader) -> None:
        self._connection, self._keys, self._reader = connection, keys, reader
        self._key_names = ", ".join(f"k{i}" for i in range(len(keys)))
        self._fields: dict[str, list[Field]] = {}  # of each side, besides the keys
        self.counts = dict.fromkeys(_SIDES, 0)
        self._unretrieved: str | None = None  # a query for the relevant items with no score

    def add(self, side: str, rows: FileRows) -> FileRows:
        """Returns the rows without the keys, except those that also make groups."""
        start, fields = self.counts[side], [f for f in rows.columns if f not in self._keys]
        columns = {"place": np.arange(start, start + len(rows.numbers))}
        columns |= {f"k{i}": rows.columns[key] for i, key in enumerate(self._keys)}
        for i, field in enumerate(fields if side == "truth" else []):
            values = rows.columns[field]
            if field.flag == "--weight":  # one type, whatever that of each block
                values = pa.array(values.astype(np.float64), mask=rows.gaps.get(field))
            columns[f"c{i}"] = values.astype(np.int32) if field.flag == "--truth" else values
        self._connection.register("block", pa.table(columns))
        verb = f"INSERT INTO {side}" if side in self._fields else f"CREATE TEMP TABLE {side} AS"
        self._connection.execute(f"{verb} SELECT * FROM block")
        self._fields[side], self.counts[side] = fields, start + len(rows.numbers)
        kept = [*fields, *(key for key in self._keys if key.name in self._reader.options.by)]
        return rows._replace(columns={field: rows.columns[field] for field in kept})

    def pair(self) -> None:
        """Make the table of pairs. Only for a ranking may a key be on one side alone."""
        if not self.counts["guess"]:
            return
        keys = self._key_names
        repeated = f"SELECT {keys}, min(place) AS place FROM %s GROUP BY ALL HAVING count(*) > 1"
        self._refuse({side: (repeated % side, "repeated") for side in _SIDES})
        self._connection.execute(f"""CREATE TEMP TABLE pairs AS
            SELECT guess.place, truth.* EXCLUDE (place, {keys})
            FROM guess LEFT JOIN truth USING ({keys}) ORDER BY guess.place""")
        matched = self._count("SELECT * FROM pairs WHERE c0 IS NOT NULL")
        if {matched} == set(self.counts.values()):
            return
        alone = {
            side: (f"FROM {side} ANTI JOIN {other} USING ({keys})", f"not found in {_SIDES[other]}")
            for side, other in zip(_SIDES, reversed(_SIDES), strict=True)
        }
        if not (self._reader.options.is_ranking and matched):
            self._refuse(alone)
        relevant = ", ".join(map(str, self._reader.vocabulary.relevant_codes())) or "NULL"
        self._unretrieved = f"{alone['truth'][0]} WHERE c0 IN ({relevant}) ORDER BY place"
        unjudged, unretrieved = self.counts["guess"] - matched, self._count(self._unretrieved)
        for side, lacking in ("truth", unjudged), ("guess", unretrieved):
            if lacking and (groups := [f for f in self._fields[side] if f.flag == "--by"]):
                raise Refusal(
                    f"--by {shown(groups[0].name)} comes from {_SIDES[side]}, so it is unknown "
                    f"for {counted(lacking, 'item')} of the other side: add it to --on"
                )
        notify(
            f"{counted(unjudged, 'item')} with no judgment counted as not relevant, and "
            f"{counted(unretrieved, 'relevant item')} with no score as not retrieved"
        )

    def with_truth(self, rows: FileRows, start: int) -> FileRows:
        query = "SELECT * FROM pairs WHERE place >= ? AND place < ? ORDER BY place"
        found = self._connection.sql(query, params=[start, start + len(rows.numbers)])
        return self._with_columns(rows, self._fields["truth"], found.to_arrow_table().columns[1:])

    def unretrieved(self) -> Iterator[FileRows]:
        """To the library, an item that scores minus infinity was not retrieved."""
        if self._unretrieved is None:
            return
        for batch in self._connection.sql(self._unretrieved).to_arrow_reader(_BLOCK_ROWS):
            places, *columns = batch.columns
            scores = dict.fromkeys(self._fields["guess"], np.full(len(batch), -np.inf))
            rows = FileRows(_SIDES["truth"], numbers(places) + 1, scores, {})
            yield self._with_columns(rows, self._keys + self._fields["truth"], columns)

    def _with_columns(self, rows: FileRows, fields: list[Field], columns: list[Any]) -> FileRows:
        for field, column in zip(fields, map(single, columns), strict=True):
            if field.flag == "--truth" and column.null_count:
                column = column.fill_null(self._reader.vocabulary.irrelevant_code())
            rows.columns[field] = column if field.flag in ("--by", "--on") else numbers(column)
            gaps = rows.columns[field] == MISSING if field.flag == "--truth" else nulls(column)
            if gaps.any():
                rows.gaps[field] = gaps
        return rows

    def _count(self, query: str) -> int:
        return int(self._connection.execute(f"SELECT count(*) FROM ({query})").fetchall()[0][0])

    def _refuse(self, faults: dict[str, tuple[str, str]]) -> None:
        """If any side has rows in its query, which comes with what is wrong with their keys."""
        found, first_key = [], f"arg_min([{self._key_names.replace(',', '::TEXT,')}::TEXT], place)"
        for side, (query, fault) in faults.items():
            if count := self._count(query):
                [(key,)] = self._connection.execute(f"SELECT {first_key} FROM ({query})").fetchall()
                keys = counted(count, "key")
                found.append(f"{keys} of {_SIDES[side]} {fault}, such as {listed(key)}")
        if found:
            on = listed([key.name for key in self._keys])
            raise Refusal(f"--on {on} must pair the rows one to one: {'; '.join(found)}")
