"""Named columns of equal length."""

from collections.abc import Iterator, Mapping
from typing import Any

from scoresweep._display import MOST_LINES, Printout, amount, counted, number
from scoresweep._extras import load
from scoresweep._public import public
from scoresweep._results.report import look_up
from scoresweep._results.result import Result
from scoresweep._types import Array

_AMOUNTS = {"tp", "fp", "fn", "tn", "weight"}


@public
class Table(Result, Mapping[str, Array]):
    """A read-only mapping from column names to arrays of equal length.

    `Sweep.table`, `Sweep.calibration` and `list_metrics` return one.
    """

    _title: str
    _columns: dict[str, Array]

    def __getitem__(self, name: str) -> Array:
        return look_up(self._columns, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    __eq__ = object.__eq__  # a Mapping's would ask arrays for a single truth value
    __hash__ = object.__hash__

    def to_dict(self) -> dict[str, list[Any]]:
        """Return a dict that holds each column as a plain list."""
        return {name: values.tolist() for name, values in self._columns.items()}

    def to_pandas(self) -> Any:
        """Return the columns as a pandas DataFrame."""
        return load("pandas", "pandas").DataFrame(self._columns, copy=True)

    def to_polars(self) -> Any:
        """Return the columns as a Polars DataFrame."""
        return load("polars", "polars").DataFrame(self.to_dict())

    def to_markdown(self) -> str:
        """Return the columns as a Markdown table."""
        return self._printout(None).markdown()

    def _printout(self, most: int | None = MOST_LINES) -> Printout:
        columns, size = self._columns, len(next(iter(self._columns.values())))
        is_text = all(values.dtype.kind in "UO" for values in columns.values())
        shown = slice(None if is_text else most)
        texts = [_texts(name, values[shown]) for name, values in columns.items()]
        rows = list(zip(*texts, strict=True))
        notes = [f"... and {counted(size - len(rows), 'more row')}"] * (size > len(rows))
        return Printout(self._title, list(columns), rows, notes, len(columns) if is_text else 0)


def _texts(name: str, values: Array) -> list[str]:
    """A threshold is shown in full, since a rounded one could select other rows."""
    if name == "threshold" or values.dtype.kind in "UO":
        return list(map(str, values))
    return list(map(amount if name in _AMOUNTS else number, values.tolist()))
