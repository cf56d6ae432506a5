"""Metrics that are a weighted mean of one value a row."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from scoresweep._inputs.numbers import rows_in_cache, rows_in_task
from scoresweep._kernels.columns import Column
from scoresweep._kernels.grouping import add_by_group
from scoresweep._summaries.formulas import Ratio
from scoresweep._summaries.terms import Binned, Term, spread_terms, values_of
from scoresweep._threads import map_chunks
from scoresweep._types import Array

# fill(start, stop, out) writes the values of those rows.
Fill = Callable[[int, int, Array], object]


class RowTerms(NamedTuple):
    """The terms of a metric for each row of a matrix of this shape, made a block at a time.

    `block(rows)` gives an array for each term, and how many times each row counts in a mean: None
    for once, and 0 if it is ignored. Each array may have a second axis, for the labels. A
    `Binned` term stands for one term for each bin.
    """

    block: Callable[[slice], tuple[Sequence[Term], Array | None]]
    shape: tuple[int, ...]
    weights: Array | None

    def total(self) -> Array:
        """The weighted sum of each term, and then the total weight."""

        def sum_chunk(start: int, stop: int) -> Array:
            terms, times = self._weighed(slice(start, stop))
            sums = [_sum_term(term) for term in terms]
            weight = stop - start if times is None else np.add.reduce(times)
            return np.concatenate([*sums, np.broadcast_to(weight, sums[0][:1].shape)])

        parts = map_chunks(sum_chunk, self.shape[0], self._step)
        return np.sum(parts, axis=0) if len(parts) > 1 else parts[0]

    def each(self) -> Array:
        """What each row, along the last axis, adds to `total`."""
        return np.array(spread_terms(self.of_rows()))

    def of_rows(self) -> list[Term]:
        """Like `each`, with binned terms left as they are."""
        rows, (samples, _) = self.shape[0], self.block(slice(1))
        out: list[Term] = [
            Binned(np.empty(rows, np.int32), np.empty(rows), term.bins)
            if isinstance(term, Binned)
            else np.empty(rows)
            for term in [*samples, None]
        ]

        def fill(start: int, stop: int) -> None:
            terms, times = self._weighed(slice(start, stop))
            for whole, part in zip(out, [*terms, 1 if times is None else times], strict=True):
                if isinstance(whole, Binned):
                    whole.places[start:stop], whole.values[start:stop], _ = cast(Binned, part)
                else:
                    whole[start:stop] = part

        map_chunks(fill, rows, self._step)
        return out

    @property
    def _step(self) -> int:
        """Rows that stay in cache, but enough long ones to pay for a block's Python calls."""
        width = math.prod(self.shape[1:])
        return max(rows_in_cache(width), min(rows_in_task(width), 1 << 14))

    def _weighed(self, rows: slice) -> tuple[Sequence[Term], Array | None]:
        terms, times = self.block(rows)
        if self.weights is None:
            return terms, times
        weights = self.weights[rows].astype(np.float64)
        weights = weights.reshape(-1, *[1] * (values_of(terms[0]).ndim - 1))

        def weigh(term: Term) -> Term:
            values = values_of(term)
            if not weights.all():  # a row that weighs nothing may be undefined
                values = np.where(weights == 0, 0, values)
            values = values * weights
            return term._replace(values=values) if isinstance(term, Binned) else values

        return list(map(weigh, terms)), weights if times is None else times * weights


def _sum_term(term: Term) -> Array:
    """With a first axis for the bins."""
    if not isinstance(term, Binned):
        return np.asarray(np.add.reduce(term, keepdims=True, dtype=np.float64))
    places, values, bins = term
    labels = math.prod(values.shape[1:])
    if labels > 1:
        places = places.astype(np.int64) * labels + np.arange(labels)
    sums = np.zeros(bins * labels)
    add_by_group(Column(places), Column(values), 0, values.size, sums)
    return sums.reshape(bins, *values.shape[1:])


def sum_rows(fill: Fill, shape: tuple[int, ...], weights: Array | None) -> Ratio:
    """The weighted sum of the values over the sum of the weights, for a matrix of this shape."""

    def block(rows: slice) -> tuple[list[Array], None]:
        values = np.empty(rows.stop - rows.start)
        fill(rows.start, rows.stop, values)
        return [values], None

    return Ratio(*RowTerms(block, shape, weights).total())


def each_row(fill: Fill, shape: tuple[int, ...]) -> Array:
    values = np.empty(shape[0])
    step = rows_in_cache(math.prod(shape[1:]))
    map_chunks(lambda start, stop: fill(start, stop, values[start:stop]), shape[0], step)
    return values
