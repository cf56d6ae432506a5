"""Metrics by name."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, TypeVar

from scoresweep._catalogue.metric import Metric
from scoresweep._display import Printout, amount, counted, number, percent
from scoresweep._extras import load
from scoresweep._public import public
from scoresweep._results.intervals import Interval
from scoresweep._results.result import Result

T = TypeVar("T")


@public
class Report(Result, Mapping[str, float]):
    """A read-only mapping from metric names to values, which `evaluate` returns.

    An undefined metric is NaN. When you print a report, its heading says how the input was read.

    Attributes
    ----------
    threshold : float, tuple of float or None
        The threshold that turned the scores into predicted labels. It is a tuple if each label had
        its own.
    intervals : mapping from str to Interval
        Each metric's confidence interval. It is empty unless the call had a `level`.
    """

    threshold: Any
    _values: dict[str, float]
    _intervals: dict[str, Interval]
    _total: float
    _weighted: bool
    _reading: str

    @staticmethod
    def _migrate(version: int, state: dict[str, Any]) -> dict[str, Any]:
        return state | {"reading": "", "intervals": {}} if version == 1 else state

    @property
    def intervals(self) -> Mapping[str, Interval]:
        """Each metric's confidence interval, if the call had a `level`."""
        return MappingProxyType(self._intervals)

    def __getitem__(self, name: str | Metric) -> float:
        return look_up(self._values, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def to_dict(self) -> dict[str, float]:
        """Return the values as a plain dict."""
        return dict(self._values)

    def to_pandas(self) -> Any:
        """Return the values as a pandas Series, indexed by metric.

        A report with intervals gives a DataFrame instead, whose columns are "value", "low", "high"
        and "method".
        """
        frame = load("pandas", "pandas").DataFrame(self._columns()).set_index("metric")
        return frame if self._intervals else frame["value"]

    def to_polars(self) -> Any:
        """Return a Polars DataFrame with the columns "metric" and "value".

        A report with intervals adds the columns "low", "high" and "method".
        """
        return load("polars", "polars").DataFrame(self._columns())

    def to_markdown(self) -> str:
        """Return a Markdown table of the values, rounded as they are printed."""
        return self._printout()._replace(header=list(self._columns())).markdown()

    def _columns(self) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {"metric": list(self), "value": list(self.values())}
        for field in ("low", "high", "method") if self._intervals else ():
            columns[field] = [getattr(interval, field) for interval in self._intervals.values()]
        return columns

    def _heading(self) -> str:
        level = next((interval.level for interval in self._intervals.values()), None)
        return heading(self._total, self._weighted, self._reading, self.threshold, level)

    def _printout(self) -> Printout:
        columns = self._columns()
        rows = [
            [entry if isinstance(entry, str) else number(entry) for entry in row]
            for row in zip(*columns.values(), strict=True)
        ]
        return Printout(self._heading(), list(columns) if self._intervals else [], rows)


def side_by_side(reports: Mapping[Any, Report]) -> Printout:
    """With a column for each model, if there are several."""
    first, *others = reports.values()
    if not others:
        return first._printout()
    metrics = dict.fromkeys(metric for report in reports.values() for metric in report)
    rows = [
        [metric, *(number(r[metric]) if metric in r else "-" for r in reports.values())]
        for metric in metrics
    ]
    return Printout(first._heading(), ["", *map(str, reports)], rows)


def heading(
    total: float, weighted: bool, reading: str, threshold: Any, level: float | None = None
) -> str:
    parts = [f"total weight {amount(total)}" if weighted else counted(total, "row"), reading]
    if threshold is not None:
        listed = isinstance(threshold, tuple)
        parts.append("a threshold for each label" if listed else f"threshold {threshold}")
    if level is not None:
        parts.append(f"{percent(level)} intervals")
    return ", ".join(filter(None, parts))


def look_up(values: Mapping[str, T], name: str | Metric) -> T:
    name = name.name if isinstance(name, Metric) else name
    if name not in values:
        raise KeyError(f"{name!r} is not in this result, which has {', '.join(values)}")
    return values[name]
