"""Metrics by name, for each group or each label."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np

from scoresweep._catalogue.metric import ANY_NUMBER, Metric, Record
from scoresweep._catalogue.names import read_metric
from scoresweep._data.options import check_choice, check_flag, check_real
from scoresweep._display import MOST_LINES, Printout, amount, counted, number, percent, with_limits
from scoresweep._extras import load
from scoresweep._intervals.groups import gap_limits, mean_of_groups
from scoresweep._public import public
from scoresweep._results.drawing import literal
from scoresweep._results.group_plot import draw_groups, worst_groups
from scoresweep._results.intervals import Interval
from scoresweep._results.report import heading, look_up
from scoresweep._results.result import Result, frozen
from scoresweep._results.table import Table
from scoresweep._results.typed_keys import TypedKeys
from scoresweep._summaries.counts import Ratio
from scoresweep._types import Array
from scoresweep._warnings import warn, warn_undefined
from scoresweep.exceptions import OptionError


class Traits(NamedTuple):
    """What a report must know of a metric. It stores them as a plain tuple."""

    bounds: tuple[float, float] = ANY_NUMBER
    higher_is_better: bool | None = None
    has_mean: bool = True

    @classmethod
    def of(cls, metric: Record) -> "Traits":
        return cls(metric.bounds, metric.higher_is_better, metric.has_mean)

    @classmethod
    def by_name(cls, name: str) -> "Traits":
        try:
            return cls.of(read_metric(name))
        except OptionError:  # a user's own
            return cls()


@public
class GroupReport(Result, Mapping[str, Array]):
    """A read-only mapping from metric names to arrays with one value per group or label.

    `evaluate_groups` and `evaluate_labels` return one. An undefined value is NaN.

    Attributes
    ----------
    groups : ndarray
        The keys of the groups, or the labels. With several columns of keys, each is a tuple. Times
        that have a zone are `datetime` objects.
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
    _keys: dict[Any, tuple[Any, ...]]  # each `TypedKeys`, by its title
    _unit: str  # "group" or "label"
    _independent: bool | None  # whether no row or cluster is in two groups; None if not known
    _values: dict[str, Array]
    _traits: dict[str, tuple[Any, ...]]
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
        if version < 2:
            keys, total = {"group": state["groups"]}, float(state["sizes"].sum())
            state = state | {"level": None, "low": {}, "high": {}}
            state |= {"keys": keys, "unit": "group", "total": total, "reading": ""}
        if version < 3:
            state = state | {
                "keys": {title: tuple(TypedKeys(keys)) for title, keys in state["keys"].items()},
                "independent": None if state["unit"] == "group" else False,
                "traits": {name: tuple(Traits.by_name(name)) for name in state["values"]},
            }
        return state

    @property
    def _key_columns(self) -> dict[Any, TypedKeys]:
        return {title: TypedKeys(*stored) for title, stored in self._keys.items()}

    @cached_property
    def groups(self) -> Array:
        """The keys of the groups, or the labels, in the order of the values."""
        first, *others = self._key_columns.values()
        keys = np.fromiter(self._keys_at(slice(None)), object) if others else first.to_numpy()
        frozen(keys)
        return keys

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

    def mean_interval(self, metric: str | Metric, level: float = 0.95) -> Interval:
        """Estimate the mean of a metric over all groups like these, such as all queries.

        The groups in which the metric is defined are the sample, and they count equally. The
        result is Student's t interval, within the metric's range. If the values are all equal, or
        too skewed for so few groups [1]_, it is widened to hold the interval on the logit or log
        scale too.

        Parameters
        ----------
        metric : str or Metric
            One of this report's metrics.
        level : float in (0, 1), default 0.95
            The confidence level.

        Returns
        -------
        Interval
            Its `n_groups` says how many groups were in the sample.

        Raises
        ------
        ValueError
            If the metric is defined in fewer than 2 groups, or the groups share rows or clusters.

        References
        ----------
        .. [1] Cochran, W. G. (1977). Sampling Techniques, 3rd edition. Wiley.
        """
        name, level = self._name_of(metric), check_real("level", level, 0, 1, "()")
        if self._independent is False:
            raise ValueError(
                "the labels share their rows, so they are no sample. For the interval of a mean "
                "over labels, pass evaluate a level and a name such as 'f1_macro'"
                if self._unit == "label"
                else "some clusters have rows in several groups, so the groups are no independent "
                "sample. Pass the clusters as the groups"
            )
        mean = mean_of_groups(self._values[name], self._bounds_of_mean(name), level)
        if mean.estimate.lack:
            raise ValueError(f"the mean of {name} has no interval: {mean.estimate.lack}")
        interval = Interval._of_mean(name, mean, level)
        if interval.low == interval.high:
            warn(f"{name} is the same in every group, so its interval has zero width.")
        return interval

    def gaps(self, reference: Any = None) -> Table:
        """Compare each group with one reference group, by every metric of the report.

        The gaps in "selection_rate" measure demographic parity, and those in "tpr" and "fpr"
        measure equalized odds.

        Parameters
        ----------
        reference : a key in `groups`, optional
            By default it is the largest group, or the label with the most positives.

        Returns
        -------
        Table
            It has a row for each group and metric, and the columns "group", "metric", "difference"
            and "ratio". Several columns of keys take the place of "group", under their own names.
            If the report has a level, "low" and "high" give each difference's interval, which is
            made from the two groups' own [1]_. Where groups share rows or clusters, it is wide
            enough for any correlation between them.

        References
        ----------
        .. [1] Zou, G. Y. and Donner, A. (2008). Construction of confidence limits about effect
           measures: a general approach. Statistics in Medicine 27(10), 1693-1702.

        Examples
        --------
        >>> y, site = [1, 0, 1, 1, 1, 0], ["a", "a", "b", "b", "b", "b"]
        >>> ss.evaluate_groups(y, y_pred=[1] * 6, groups=site, metrics="accuracy").gaps()
        Each group against b
        group  metric    difference   ratio
        a      accuracy     -0.2500  0.6667
        b      accuracy      0.0000  1.0000
        """
        place = int(self._evidence.argmax()) if reference is None else self._place_of(reference)
        values = np.column_stack(list(self._values.values()))
        title = f"Each {self._unit} against {self._names_at(np.array([place]))[0]}"
        with np.errstate(all="ignore"):
            ratios = np.where(values[place] == 0, np.nan, values / values[place])
            numbers = {"difference": values - values[place], "ratio": ratios}
            if self._level is not None:
                low, high = (np.column_stack(list(end.values())) for end in (self._low, self._high))
                independent = bool(self._independent)
                numbers["low"], numbers["high"] = gap_limits(values, low, high, place, independent)
                title += f", {percent(self._level)} intervals"
                title += "" if independent else " that allow for any correlation"
        columns = {"metric": np.tile(np.array(list(self), object), len(values))}
        columns |= {name: table.reshape(-1) for name, table in numbers.items()}
        titled = self._titled_keys(columns)
        names = list(titled) if len(titled) > 1 else ["group"]
        keys = dict(zip(names, titled.values(), strict=True))
        return Table._of(
            _title=title,
            _columns={name: key.keys.repeat(len(self)) for name, key in keys.items()} | columns,
            _key_types={name: tuple(key[1:]) for name, key in keys.items()},
        )

    def plot(self, metric: str | Metric, ax: Any = None) -> Any:
        """Draw a metric of each group, with its interval if there is one, and the worst on top.

        Of more than 20 groups it draws the worst 20, and says so. If neither direction of the
        metric is better, it draws those furthest from the median. A dotted line marks the mean.

        Parameters
        ----------
        metric : str or Metric
            One of this report's metrics.
        ax : matplotlib.axes.Axes, optional
            By default it draws a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        name = self._name_of(metric)
        values, traits = self._values[name], Traits(*self._traits[name])
        shown = worst_groups(values, self._evidence, traits.higher_is_better)
        if not len(shown):
            raise ValueError(f"{name} is undefined in every {self._unit}: there is nothing to plot")
        ends = [end[name][shown] for end in (self._low, self._high) if end]
        mean = _mean(values, None) if traits.has_mean else math.nan
        ax = draw_groups(ax, self._names_at(shown), values[shown], ends, mean)
        undefined = int(np.isnan(values).sum())
        subject = counted(len(values) - undefined, self._unit)
        if len(shown) < len(values) - undefined:
            kind = "most unusual" if traits.higher_is_better is None else "worst"
            subject = f"The {len(shown)} {kind} of {subject}"
        level = "" if self._level is None else f", with {percent(self._level)} intervals"
        ax.set_title(subject + f" ({undefined:,} more undefined)" * bool(undefined), size="medium")
        ax.set(xlabel=literal(name) + level, ylabel=literal(", ".join(map(str, self._keys))))
        return ax

    def to_dict(self) -> dict[Any, dict[str, float]]:
        """Return a dict that maps each group's key to a dict of its values."""
        rows = zip(*(values.tolist() for values in self._values.values()), strict=True)
        pairs = zip(self._keys_at(slice(None)), rows, strict=True)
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
        levels = [column.to_pandas() for column in self._key_columns.values()]
        if len(names) == 1:
            index = levels[0].set_names(names)
        else:
            index = pandas.MultiIndex.from_arrays(levels, names=names)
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
        values = self._columns(sizes)
        keys = {title: column.to_polars() for title, column in self._titled_keys(values).items()}
        return load("polars", "polars").DataFrame(keys | values)

    def to_markdown(self) -> str:
        """Return a Markdown table of all the groups, rounded as they are printed."""
        return self._printout(None).markdown()

    @property
    def _evidence(self) -> Array:
        """What makes a group large. Labels have the same rows, and differ in their positives."""
        return self._sizes if self._unit == "group" or self._positives is None else self._positives

    def _name_of(self, metric: str | Metric) -> str:
        return look_up({name: name for name in self}, metric)

    def _has_mean(self, name: str) -> bool:
        return Traits(*self._traits[name]).has_mean

    def _bounds_of_mean(self, name: str) -> tuple[float, float]:
        if not self._has_mean(name):
            raise OptionError(f"{name} is a threshold, and a mean of thresholds has no meaning")
        return Traits(*self._traits[name]).bounds

    def _titled_keys(self, others: Mapping[str, Array]) -> dict[str, TypedKeys]:
        """Under titles that none of these other columns has."""
        titled: dict[str, TypedKeys] = {}
        for title, column in self._key_columns.items():
            title = str(title)
            while title in others or title in titled:
                title += "_key"
            titled[title] = column
        return titled

    def _keys_at(self, places: Array | slice) -> list[Any]:
        first, *others = (column.take(places).to_list() for column in self._key_columns.values())
        return list(zip(first, *others, strict=True)) if others else first

    def _names_at(self, places: Array) -> list[str]:
        columns = (column.take(places).to_list() for column in self._key_columns.values())
        return [", ".join(map(str, keys)) for keys in zip(*columns, strict=True)]

    def _place_of(self, reference: Any) -> int:
        columns = list(self._key_columns.values())
        wanted = reference if len(columns) > 1 and isinstance(reference, tuple) else (reference,)
        if len(wanted) == len(columns):
            matches = np.all(list(map(TypedKeys.equals, columns, wanted)), axis=0)
            if matches.any():
                return int(matches.argmax())
        some = ", ".join(map(repr, self._keys_at(slice(5)))) + ", ..." * (len(self._sizes) > 5)
        raise OptionError(f"reference={reference!r} is not among the {self._unit}s, {some}")

    def _columns(self, sizes: bool) -> dict[str, Array]:
        check_flag("sizes", sizes)
        amounts = {"size": self._sizes, "positives": self._positives} if sizes else {}
        columns = {name: column for name, column in amounts.items() if column is not None}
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
        keys = [column.take(slice(most)).to_list() for column in self._key_columns.values()]
        amounts = {"weight" if self._weighted else "rows": self._sizes}
        if self._positives is not None:
            amounts["positives"] = self._positives
        count = len(self._sizes)
        rows = [
            [
                *(str(column[i]) for column in keys),
                *(amount(column[i]) for column in amounts.values()),
                *(self._entry(name, i) for name in self._values),
            ]
            for i in range(count)[:most]
        ]
        hidden, gap = count - len(rows), [""] * (len(keys) + len(amounts) - 1)
        means = [
            number(_mean(values, None)) if self._has_mean(name) else ""
            for name, values in self._values.items()
        ]
        if any(means):
            rows.append([f"(mean of {self._unit}s)", *gap, *means])
        undefined = [int(np.isnan(values).sum()) for values in self._values.values()]
        if any(undefined):
            rows.append(["(undefined in)", *gap, *map(amount, undefined)])
        title = heading(self._total, self._weighted, self._reading, self.threshold, self._level)
        title = f"{counted(count, 'group')}, {title}" if self._unit == "group" else title
        header = [*map(str, self._keys), *amounts, *self._values]
        notes = [f"{self._unit.title()}s not shown: {hidden:,}"] if hidden else []
        return Printout(title, header, rows, notes, left=len(keys))


def _mean(values: Array, weights: Array | None) -> float:
    defined = ~np.isnan(values)
    shares = np.ones(np.count_nonzero(defined)) if weights is None else weights[defined]
    return float(Ratio((values[defined] * shares).sum(), shares.sum()).value())
