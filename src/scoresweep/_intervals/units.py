"""The *units* of a sample: the rows or clusters that were drawn independently of each other.

Results are for one or more *parts*: all the rows, or each group. They are arrays over the parts.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scoresweep._data.arrays import reject
from scoresweep._data.keys import read_keys
from scoresweep._lazy import lazy
from scoresweep._messages import Message
from scoresweep._sources.memory.problem import Problem
from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.grouping import Grouping
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError

MOST_FREQUENCY = 2.0**62
OfRows = Callable[[slice], Array]  # a value for each of these rows


class Powers(NamedTuple):
    """The sums of the squares and of the fourth powers of the units' influences."""

    squares: Array
    fourths: Array | None = None


class Sampling(NamedTuple):
    """How the rows were drawn."""

    are_frequencies: bool  # whether a weight is a number of identical rows
    clusters: Grouping | None


def read_sampling(problem: Problem, weights_are: str, clusters: ArrayLike | None) -> Sampling:
    weights, are_frequencies = problem.weights, weights_are == "frequency"
    if weights is not None and are_frequencies:
        if weights.dtype.kind == "f":
            fractions = weights != np.floor(weights)
            reject("sample_weight", weights, fractions, "a frequency is a whole number")
        if problem.total > MOST_FREQUENCY:
            raise InputError(
                Message(
                    "{sample_weight} adds up to {:.3g}, which is more rows than can be counted. "
                    "If the weights are not numbers of rows, pass weights_are='sampling'",
                    problem.total,
                )
            )
    items, per_item = problem.shape[0], problem.rows // problem.shape[0]
    if clusters is None:
        if per_item == 1:
            return Sampling(are_frequencies, None)
        # The pixels of one image, or the words of one sentence, are not independent.
        problem.independent_items, clusters = items, np.arange(items)
    keys = read_keys("clusters", clusters, problem.shape, problem.kept)
    return Sampling(are_frequencies, Grouping(keys.size, keys.numbers))


class Units:
    """`weights` is None if each row counts once, and is 0 for an ignored row.

    Sampling weights are multiplied by each part's `scale`, which keeps their powers in range.
    A cluster that has rows in several groups is a unit of each.
    """

    def __init__(
        self, problem: Problem, sampling: Sampling, groups: Grouping | None = None
    ) -> None:
        self.rows, self.groups, self.clusters = problem.rows, groups, sampling.clusters
        self.parts = 1 if groups is None else groups.size
        self.sampled = problem.weights is not None and not sampling.are_frequencies
        self.weights: Array | None = None
        self.scale = np.ones(self.parts)
        if problem.weights is not None or problem.kept is not None:
            given, kept = (
                1 if factor is None else factor for factor in (problem.weights, problem.kept)
            )
            self.weights = np.multiply(given, kept, dtype=np.float64)
        if self.weights is not None and self.sampled:
            self.scale = np.ldexp(1.0, -np.maximum(np.frexp(self.total(self.weights))[1], -1000))
            self.weights *= self.of_rows(self.scale, slice(None))
        self._cluster_groups: Grouping | None = None
        if self.clusters is not None and groups is not None:
            joint = groups.numbers.astype(np.int64) * self.clusters.size
            joint += self.clusters.numbers.astype(np.int64)
            pairs = read_keys("clusters", joint, joint.shape, None)
            self._cluster_groups = Grouping(
                groups.size, pairs.columns["group"] // self.clusters.size
            )
            self.clusters = Grouping(pairs.size, pairs.numbers)

    @property
    def are_alike(self) -> bool:
        """Whether each unit is a row that weighs 1, so that the summaries count the units."""
        return self.clusters is None and not self.sampled

    def called(self, rows: str) -> str:
        """The name of the units that have such rows."""
        if self.clusters is None:
            return rows
        return "clusters" if rows == "rows" else f"clusters with {rows}"

    def rows_in(self, first: int, last: int) -> Array | None:
        """The numbers of the rows of these parts. None stands for all."""
        if self.groups is None:
            return None
        order, bounds = self._by_part
        return order[bounds[first] : bounds[last]]

    @lazy
    def _by_part(self) -> tuple[Array, Array]:
        assert self.groups is not None
        numbers = self.groups.numbers.astype(np.min_scalar_type(self.parts))  # for a radix sort
        bounds = np.append(0, self.groups.total(None).cumsum()).astype(np.int64)
        return np.argsort(numbers, kind="stable"), bounds

    def of_rows(self, values: Array, rows: slice) -> Array:
        """For each of these rows, its part's value, from the last axis."""
        return values if self.groups is None else values.take(self.groups.numbers[rows], axis=-1)

    def total(self, amounts: Array) -> Array:
        """Each part's sum over its rows."""
        return _total(amounts, self.groups)

    def weigh(self, amounts: Array, rows: slice = slice(None)) -> Array:
        """A row that weighs nothing may be undefined."""
        if self.weights is None:
            return amounts
        return np.where(self.weights[rows] == 0, 0.0, amounts) * self.weights[rows]

    @lazy
    def count(self) -> Array:
        if self.are_alike and self.weights is None:
            return np.array([float(self.rows)]) if self.groups is None else self.groups.total(None)
        return self.count_among(np.ones(self.rows, bool))

    def count_among(self, times: Array) -> Array:
        """How many units stand behind the rows, each taken so many times.

        Where units differ in weight, it is the number of equal ones that would say as much (Kish,
        1965).
        """
        if self.are_alike:
            return self.total(self.weigh(times > 0))
        amounts, groups = self.weigh(times), self.groups
        if self.clusters is not None:
            amounts, groups = self.clusters.total(amounts), self._cluster_groups
        squares = _total(np.square(amounts, dtype=np.float64), groups)
        return Ratio(_total(amounts, groups) ** 2, squares).value(0.0)

    def mean_weight(self, times: Array | None) -> Array:
        """What a row weighs, on a mean that goes by weight and takes each row so many times."""
        if not self.sampled:
            return np.ones(self.parts)
        amounts = self.weigh(np.ones(self.rows) if times is None else times)
        return Ratio(self.total(self.weigh(amounts)), self.total(amounts)).value(0.0)

    def powers(self, slopes: OfRows) -> Powers:
        """A row's influence is its slope times its weight, and a cluster's is that of its rows."""

        def row_powers(rows: slice) -> tuple[Array, Array]:
            of_rows = slopes(rows)
            if self.sampled or self.weights is None:
                squares = np.square(self.weigh(of_rows, rows))
                return squares, np.square(squares)
            squares = np.square(of_rows)
            return self.weigh(squares, rows), self.weigh(np.square(squares), rows)

        if self.clusters is not None:
            influences = np.empty(self.rows)

            def fill(start: int, stop: int) -> None:
                rows = slice(start, stop)
                influences[rows] = self.weigh(slopes(rows), rows)

            map_chunks(fill, self.rows, CACHED_ITEMS)
            squares = np.square(self.clusters.total(influences))
            return Powers(*(_total(power, self._cluster_groups) for power in (squares, squares**2)))

        def sum_block(start: int, stop: int) -> list[Array]:
            rows = slice(start, stop)
            groups = self.groups and Grouping(self.parts, self.groups.numbers[rows])
            return [_total(power, groups) for power in row_powers(rows)]

        # With many groups, a block must be long enough to pay for its table.
        blocks = map_chunks(sum_block, self.rows, max(CACHED_ITEMS, 8 * self.parts))
        return Powers(*np.sum(blocks, axis=0))


def _total(amounts: Array, groups: Grouping | None) -> Array:
    return amounts.sum(keepdims=True, dtype=np.float64) if groups is None else groups.total(amounts)
