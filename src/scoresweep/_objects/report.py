"""Metrics by name."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from scoresweep._display import Printout, amount, counted, number
from scoresweep._extras import load
from scoresweep._objects.result import Result
from scoresweep._public import public

T = TypeVar("T")


@public
class Report(Result, Mapping[str, float]):
    """A read-only mapping from metric names to values. An undefined metric is NaN.

    Its printed heading says how the input was read.

    Attributes
    ----------
    threshold : float, tuple of float or None
        The threshold behind the metrics of hard labels, or one for each label.
    """

    threshold: Any
    _values: dict[str, float]
    _total: float
    _weighted: bool
    _reading: str

    @staticmethod
    def _migrate(version: int, state: dict[str, Any]) -> dict[str, Any]:
        return state | {"reading": ""} if version == 1 else state

    def __getitem__(self, name: str) -> float:
        return look_up(self._values, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def to_dict(self) -> dict[str, float]:
        """The values as a plain dict."""
        return dict(self._values)

    def to_pandas(self) -> Any:
        """The values as a pandas Series, indexed by metric."""
        return load("pandas", "pandas").Series(self._values, name="value").rename_axis("metric")

    def to_polars(self) -> Any:
        """A Polars DataFrame with the columns "metric" and "value"."""
        columns = {"metric": list(self._values), "value": list(self._values.values())}
        return load("polars", "polars").DataFrame(columns)

    def to_markdown(self) -> str:
        """A Markdown table of the values, rounded as they are printed."""
        return self._printout()._replace(header=["metric", "value"]).markdown()

    def _printout(self) -> Printout:
        rows = [[name, number(value)] for name, value in self._values.items()]
        return Printout(
            heading(self._total, self._weighted, self._reading, self.threshold), [], rows
        )


def heading(total: float, weighted: bool, reading: str, threshold: Any) -> str:
    parts = [f"total weight {amount(total)}" if weighted else counted(total, "row"), reading]
    if threshold is not None:
        listed = isinstance(threshold, tuple)
        parts.append("a threshold for each label" if listed else f"threshold {threshold}")
    return ", ".join(filter(None, parts))


def look_up(values: Mapping[str, T], name: str) -> T:
    if name not in values:
        raise KeyError(f"{name!r} is not in this result, which has {', '.join(values)}")
    return values[name]
