"""Metrics by name, for each group or each label."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal

import numpy as np

from scoresweep._catalogue.metric import Metric
from scoresweep._data.options import check_choice, check_flag
from scoresweep._display import MOST_LINES, Printout, amount, counted, number, with_limits
from scoresweep._extras import load
from scoresweep._public import public
from scoresweep._results.report import heading, look_up
from scoresweep._results.result import Result, frozen
from scoresweep._summaries.counts import Ratio
from scoresweep._types import Array
from scoresweep._warnings import warn_undefined


@public
class GroupReport(Result, Mapping[str, Array]):
    """A read-only mapping from metric names to arrays with one value per group or label.

    `evaluate_groups` and `evaluate_labels` return one. An undefined value is NaN.

    Attributes
    ----------
    groups : ndarray
        The keys of the groups, or the labels. With several columns of keys, each is a tuple.
    sizes : ndarray
        The number of rows scored in each group, or their weight.
    positives : ndarray or None
        The number or the weight of each group's positives. It is None for the groups of a
        multiclass task, which has no positive class.
    threshold : float, tuple of float or None
        The threshold that turned the scores into predicted labels. It is a tuple if each label had
        its own.
    low, high : mapping from str to ndarray
        The ends of each group's confidence interval. They are NaN for a group that cannot support
        one. Both mappings are empty unless the call had a `level`.
    """

    threshold: Any
    _keys: dict[Any, Array]  # a named column, or several
    _unit: str  # "group" or "label"
    _values: dict[str, Array]
    _level: float | None
    _low: dict[str, Array]
    _high: dict[str, Array]
    _sizes: Array
    _positives: Array | None
    _total: float
    _weighted: bool
    _reading: str

    @staticmethod
    def _migrate(version: int, state: dict[str, Any]) -> dict[str, Any]:
        if version > 1:
            return state
        keys, total = {"group": state["groups"]}, float(state["sizes"].sum())
        state = state | {"level": None, "low": {}, "high": {}}
        return state | {"keys": keys, "unit": "group", "total": total, "reading": ""}

    @cached_property
    def groups(self) -> Array:
        """The keys of the groups, or the labels, in the order of the values."""
        first, *others = self._keys.values()
        if not others:
            return first
        tuples = np.fromiter(zip(*map(_as_objects, self._keys.values()), strict=True), object)
        frozen(tuples)
        return tuples

    @property
    def sizes(self) -> Array:
        """The number of rows scored in each group, or their weight."""
        return self._sizes

    @property
    def positives(self) -> Array | None:
        """The number or the weight of each group's positives, if there is a positive class."""
        return self._positives

    @property
    def low(self) -> Mapping[str, Array]:
        """The lower end of each group's confidence interval, if the call had a `level`."""
        return MappingProxyType(self._low)

    @property
    def high(self) -> Mapping[str, Array]:
        """The upper end of each group's confidence interval, if the call had a `level`."""
        return MappingProxyType(self._high)

    def __getitem__(self, name: str | Metric) -> Array:
        return look_up(self._values, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    __eq__ = object.__eq__  # a Mapping's would ask arrays for a single truth value
    __hash__ = object.__hash__

    def mean(
        self, metric: str | Metric, weights: Literal["uniform", "rows", "positives"] = "uniform"
    ) -> float:
        """Compute the mean of a metric over the groups in which it is defined.

        Parameters
        ----------
        metric : str or Metric
            One of this report's metrics.
        weights : {"uniform", "rows", "positives"}
            Whether the groups count equally, by their number of rows, or by their number of
            positives. If the rows have weights, those are added up instead.

        Returns
        -------
        float
            If no group counts, the result is NaN and comes with a warning.
        """
        choices = {"uniform": None, "rows": self._sizes, "positives": self._positives}
        check_choice("weights", weights, choices)
        if weights == "positives" and self._positives is None:
            raise ValueError("weights='positives' needs a binary problem with a positive class")
        mean = _mean(self[metric], choices[weights])
        if math.isnan(mean):
            warn_undefined(f"{metric} is ill-defined in every group that counts, so NaN is used.")
        return mean

    def to_dict(self) -> dict[Any, dict[str, float]]:
        """Return a dict that maps each group's key to a dict of its values."""
        rows = zip(*(values.tolist() for values in self._values.values()), strict=True)
        pairs = zip(_as_objects(self.groups), rows, strict=True)
        return {group: dict(zip(self._values, row, strict=True)) for group, row in pairs}

    def to_pandas(self, sizes: bool = False) -> Any:
        """Return a pandas DataFrame with one row per group and one column per metric.

        With intervals, each metric is followed by two more columns, such as "f1_low" and "f1_high".

        Parameters
        ----------
        sizes : bool, default False
            Pass True to begin with the column "size", and with "positives" if the task has them.

        Returns
        -------
        pandas.DataFrame
            Its index holds the groups, with one level per column of keys.
        """
        pandas, names = load("pandas", "pandas"), list(self._keys)
        if len(names) == 1:
            index = pandas.Index(self.groups, name=names[0])
        else:
            index = pandas.MultiIndex.from_arrays(list(self._keys.values()), names=names)
        return pandas.DataFrame(self._columns(sizes), index, copy=True)

    def to_polars(self, sizes: bool = False) -> Any:
        """Return a Polars DataFrame with one row per group, whose first columns are the keys.

        The other columns are those of `GroupReport.to_pandas`.

        Parameters
        ----------
        sizes : bool, default False
            Pass True to add the column "size" after the keys, and "positives" if the task has them.

        Returns
        -------
        polars.DataFrame
            A column of keys gets the suffix "_key" if another column has its name.
        """
        polars = load("polars", "polars")
        values = self._columns(sizes)
        keys = [(f"{name}_key" if name in values else name, c) for name, c in self._keys.items()]
        columns = [*keys, *values.items()]
        return polars.DataFrame([polars.Series(str(name), _for_polars(c)) for name, c in columns])

    def to_markdown(self) -> str:
        """Return a Markdown table of all the groups, rounded as they are printed."""
        return self._printout(None).markdown()

    def _columns(self, sizes: bool) -> dict[str, Array]:
        check_flag("sizes", sizes)
        amounts = {"size": self._sizes, "positives": self._positives} if sizes else {}
        columns = {name: own for name, own in amounts.items() if own is not None}
        for name, values in self._values.items():
            columns[name] = values
            if self._level is not None:
                columns |= {f"{name}_low": self._low[name], f"{name}_high": self._high[name]}
        return columns

    def _entry(self, name: str, group: int) -> str:
        value = self._values[name][group]
        if self._level is None:
            return number(value)
        return with_limits(value, self._low[name][group], self._high[name][group])

    def _printout(self, most: int | None = MOST_LINES) -> Printout:
        keys, columns, count = self._keys.values(), self._values.values(), len(self._sizes)
        amounts = {"weight" if self._weighted else "rows": self._sizes}
        if self._positives is not None:
            amounts["positives"] = self._positives
        rows = [
            [
                *(str(own[i]) for own in keys),
                *(amount(own[i]) for own in amounts.values()),
                *(self._entry(name, i) for name in self._values),
            ]
            for i in range(count)[:most]
        ]
        hidden, gap = count - len(rows), [""] * (len(keys) + len(amounts) - 1)
        rows.append(["(mean)", *gap, *(number(_mean(values, None)) for values in columns)])
        undefined = [int(np.isnan(values).sum()) for values in columns]
        if any(undefined):
            rows.append(["(undefined in)", *gap, *map(amount, undefined)])
        title = heading(self._total, self._weighted, self._reading, self.threshold, self._level)
        title = f"{counted(count, 'group')}, {title}" if self._unit == "group" else title
        header = [*map(str, self._keys), *amounts, *self._values]
        notes = [f"{self._unit.title()}s not shown: {hidden:,}"] if hidden else []
        return Printout(title, header, rows, notes, left=len(keys))


def _as_objects(keys: Array) -> list[Any]:
    """As Python objects, nanosecond times would be bare integers."""
    return list(keys if keys.dtype.kind in "Mm" else keys.tolist())


def _for_polars(values: Array) -> Any:
    """Polars has no type for most objects, nor for times in whole seconds and the like."""
    if values.dtype.kind in "Mm" and np.datetime_data(values.dtype)[0] not in ("ms", "us", "ns"):
        return values.tolist()
    return values.tolist() if values.dtype.kind == "O" else values


def _mean(values: Array, weights: Array | None) -> float:
    defined = ~np.isnan(values)
    shares = np.ones(np.count_nonzero(defined)) if weights is None else weights[defined]
    return float(Ratio((values[defined] * shares).sum(), shares.sum()).value())
