"""Named columns of equal length."""

from collections.abc import Iterator, Mapping
from typing import Any

from scoresweep._display import Printout
from scoresweep._extras import load
from scoresweep._objects.report import look_up
from scoresweep._objects.result import Result
from scoresweep._public import public
from scoresweep._types import Array


@public
class Table(Result, Mapping[str, Array]):
    """A read-only mapping from column names to arrays of one length."""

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
        """Each column as a plain list."""
        return {name: values.tolist() for name, values in self._columns.items()}

    def to_pandas(self) -> Any:
        """The columns as a pandas DataFrame."""
        return load("pandas", "pandas").DataFrame(self._columns, copy=True)

    def to_polars(self) -> Any:
        """The columns as a Polars DataFrame."""
        return load("polars", "polars").DataFrame(self.to_dict())

    def to_markdown(self) -> str:
        """The columns as a Markdown table."""
        return self._printout().markdown()

    def _printout(self) -> Printout:
        rows = [list(map(str, row)) for row in zip(*self.to_dict().values(), strict=True)]
        return Printout(self._title, list(self._columns), rows, left=len(self._columns))
