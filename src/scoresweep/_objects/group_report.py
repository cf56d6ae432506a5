"""Metrics by name, for each group."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import numpy as np

from scoresweep._display import MOST_LINES, Printout, amount, number
from scoresweep._extras import load
from scoresweep._inputs.options import check_choice
from scoresweep._objects.report import heading, look_up
from scoresweep._objects.result import Result
from scoresweep._public import public
from scoresweep._summaries.formulas import Ratio
from scoresweep._types import Array
from scoresweep._warnings import warn_undefined


@public
class GroupReport(Result, Mapping[str, Array]):
    """A read-only mapping from metric names to a value for each group, NaN where undefined.

    Attributes
    ----------
    groups : ndarray
        The keys, sorted.
    threshold : float or None
        The threshold behind the metrics of hard labels.
    """

    groups: Array
    threshold: Any
    _values: dict[str, Array]
    _sizes: Array
    _weighted: bool
    _positives: Array | None

    def __getitem__(self, name: str) -> Array:
        return look_up(self._values, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    __eq__ = object.__eq__  # a Mapping's would ask arrays for a single truth value
    __hash__ = object.__hash__

    def mean(
        self, metric: str, weights: Literal["uniform", "rows", "positives"] = "uniform"
    ) -> float:
        """The mean over the groups in which a metric is defined.

        Parameters
        ----------
        metric : str
        weights : {"uniform", "rows", "positives"}
            Count each group once, or by its rows or positive rows (their weight, if weighted).

        Returns
        -------
        float
            NaN, with a warning, if no group counts.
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
        """For each group, a dict of its values."""
        rows = zip(*(values.tolist() for values in self._values.values()), strict=True)
        # As Python objects, nanosecond times would be bare integers.
        keys = list(self.groups) if self.groups.dtype.kind in "Mm" else self.groups.tolist()
        pairs = zip(keys, rows, strict=True)
        return {group: dict(zip(self._values, row, strict=True)) for group, row in pairs}

    def to_pandas(self) -> Any:
        """A pandas DataFrame with a row for each group and a column for each metric."""
        pandas = load("pandas", "pandas")
        return pandas.DataFrame(self._values, pandas.Index(self.groups, name="group"), copy=True)

    def _printout(self, most: int | None = MOST_LINES) -> Printout:
        columns = self._values.values()
        rows = [
            [str(group), amount(self._sizes[i]), *(number(values[i]) for values in columns)]
            for i, group in enumerate(self.groups[:most])
        ]
        hidden = len(self.groups) - len(rows)
        rows.append(["(mean)", "", *(number(_mean(values, None)) for values in columns)])
        undefined = [int(np.isnan(values).sum()) for values in columns]
        if any(undefined):
            rows.append(["(undefined in)", "", *map(amount, undefined)])
        total = heading(self._sizes.sum(), self._weighted, self.threshold)
        header = ["group", "weight" if self._weighted else "rows", *self._values]
        notes = [f"Groups not shown: {hidden:,}"] if hidden else []
        return Printout(f"{len(self.groups):,} groups, {total}", header, rows, notes)


def _mean(values: Array, weights: Array | None) -> float:
    defined = ~np.isnan(values)
    shares = np.ones(np.count_nonzero(defined)) if weights is None else weights[defined]
    return float(Ratio((values[defined] * shares).sum(), shares.sum()).value())
