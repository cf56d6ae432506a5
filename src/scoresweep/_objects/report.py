"""Metrics by name."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from scoresweep._display import Printout, amount, number
from scoresweep._extras import load
from scoresweep._objects.result import Result
from scoresweep._public import public
from scoresweep._warnings import warn_undefined

T = TypeVar("T")


@public
class Report(Result, Mapping[str, float]):
    """A read-only mapping from metric names to values. An undefined metric is NaN.

    Attributes
    ----------
    threshold : float or None
        The threshold behind the metrics of hard labels.
    """

    threshold: Any
    _values: dict[str, float]
    _total: float
    _weighted: bool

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

    def _printout(self) -> Printout:
        rows = [[name, number(value)] for name, value in self._values.items()]
        return Printout(heading(self._total, self._weighted, self.threshold), [], rows)


def make_report(values: Mapping[str, Any], total: float, weighted: bool, threshold: Any) -> Report:
    floats = {name: float(value) for name, value in values.items()}
    if undefined := [name for name, value in floats.items() if math.isnan(value)]:
        warn_undefined(
            f"{', '.join(undefined)}: ill-defined, because the truth or the predictions lack a "
            "class, so NaN is used."
        )
    return Report._of(threshold=threshold, _values=floats, _total=float(total), _weighted=weighted)


def heading(total: float, weighted: bool, threshold: Any) -> str:
    size = f"total weight {amount(total)}" if weighted else f"{amount(total)} rows"
    return size + ("" if threshold is None else f", threshold {threshold}")


def look_up(values: Mapping[str, T], name: str) -> T:
    if name not in values:
        raise KeyError(f"{name!r} is not in this report, which has {', '.join(values)}")
    return values[name]
