"""Metrics that are a weighted mean of one value a row."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scoresweep._inputs.numbers import rows_in_cache, rows_in_task
from scoresweep._summaries.formulas import Ratio
from scoresweep._threads import map_chunks
from scoresweep._types import Array

# fill(start, stop, out) writes the values of those rows.
Fill = Callable[[int, int, Array], object]


class RowTerms(NamedTuple):
    """The terms of a metric for each row of a matrix of this shape, made a block at a time.

    `block(rows)` gives an array for each term, and how many times each row counts in a mean: None
    for once, and 0 if it is ignored. Each array may have a second axis, for the labels.
    """

    block: Callable[[slice], tuple[Sequence[Array], Array | None]]
    shape: tuple[int, ...]
    weights: Array | None

    def total(self) -> Array:
        """The weighted sum of each term, and then the total weight."""

        def sum_chunk(start: int, stop: int) -> Array:
            terms, times = self._weighed(slice(start, stop))
            sums = np.empty((len(terms) + 1, *terms[0].shape[1:]))
            for place, term in enumerate(terms):
                sums[place] = np.add.reduce(term)
            sums[-1] = stop - start if times is None else np.add.reduce(times)
            return sums

        parts = map_chunks(sum_chunk, self.shape[0], self._step)
        return np.sum(parts, axis=0) if len(parts) > 1 else parts[0]

    def each(self) -> Array:
        """What each row, along the last axis, adds to `total`."""
        out = np.empty((len(self.block(slice(1))[0]) + 1, self.shape[0]))

        def fill(start: int, stop: int) -> None:
            terms, times = self._weighed(slice(start, stop))
            out[:-1, start:stop], out[-1, start:stop] = terms, 1 if times is None else times

        map_chunks(fill, self.shape[0], self._step)
        return out

    @property
    def _step(self) -> int:
        """Rows that stay in cache, but enough long ones to pay for a block's Python calls."""
        width = math.prod(self.shape[1:])
        return max(rows_in_cache(width), min(rows_in_task(width), 1 << 14))

    def _weighed(self, rows: slice) -> tuple[Sequence[Array], Array | None]:
        terms, times = self.block(rows)
        if self.weights is None:
            return terms, times
        weights = self.weights[rows].astype(np.float64).reshape(-1, *[1] * (terms[0].ndim - 1))
        if not weights.all():  # a row that weighs nothing may be undefined
            terms = [np.where(weights == 0, 0, term) for term in terms]
        return [term * weights for term in terms], weights if times is None else times * weights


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
