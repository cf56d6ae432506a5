"""Named columns of equal length."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from scoresweep._display import MOST_LINES, Printout, amount, counted, number
from scoresweep._extras import load
from scoresweep._public import public
from scoresweep._results.report import look_up
from scoresweep._results.result import Result
from scoresweep._results.typed_keys import TypedKeys
from scoresweep._types import Array

_AMOUNTS = {"tp", "fp", "fn", "tn", "weight"}


@public
class Table(Result, Mapping[str, Array]):
    """A read-only mapping from column names to arrays of equal length.

    `Sweep.table`, `Sweep.calibration`, `GroupReport.gaps` and `list_metrics` return one.
    """

    _title: str
    _columns: dict[str, Array]
    _key_types: dict[str, tuple[Any, ...]] = {}  # noqa: RUF012  # of the columns of group keys

    @staticmethod
    def _migrate(version: int, state: dict[str, Any]) -> dict[str, Any]:
        return {"key_types": {}} | state

    def __getitem__(self, name: str) -> Array:
        return self._column(name).to_numpy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    __eq__ = object.__eq__  # a Mapping's would ask arrays for a single truth value
    __hash__ = object.__hash__

    def to_dict(self) -> dict[str, list[Any]]:
        """Return a dict that holds each column as a plain list."""
        return {name: self._column(name).to_list() for name in self}

    def to_pandas(self) -> Any:
        """Return the columns as a pandas DataFrame."""
        keys = {name: self._column(name).to_pandas() for name in self._key_types}
        return load("pandas", "pandas").DataFrame(self._columns | keys, copy=True)

    def to_polars(self) -> Any:
        """Return the columns as a Polars DataFrame."""
        return load("polars", "polars").DataFrame(
            {name: self._column(name).to_polars() for name in self}
        )

    def to_markdown(self) -> str:
        """Return the columns as a Markdown table."""
        return self._printout(None).markdown()

    def _column(self, name: str) -> TypedKeys:
        return TypedKeys(look_up(self._columns, name), *self._key_types.get(name, ()))

    def _holds_text(self, name: str) -> bool:
        return name in self._key_types or self._columns[name].dtype.kind in "UO"

    def _texts(self, name: str, rows: slice) -> list[str]:
        """A threshold is shown in full, since a rounded one could select other rows."""
        column = self._column(name).take(rows)
        if name == "threshold" or self._holds_text(name):
            return list(map(str, column.to_numpy()))
        return list(map(amount if name in _AMOUNTS else number, column.to_list()))

    def _printout(self, most: int | None = MOST_LINES) -> Printout:
        size = len(next(iter(self._columns.values())))
        left = len(list(itertools.takewhile(self._holds_text, self)))
        shown = slice(None if left == len(self) else most)
        rows = list(zip(*(self._texts(name, shown) for name in self), strict=True))
        notes = [f"... and {counted(size - len(rows), 'more row')}"] * (size > len(rows))
        return Printout(self._title, list(self), rows, notes, left)
