"""Metrics that are a weighted mean of one value a row."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from scoresweep._data.numbers import rows_in_cache, rows_in_task
from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.sums import (
    Binned,
    Gaps,
    Sums,
    Term,
    exact_bin_sums,
    exact_products,
    exact_sum,
    rearrange,
    values_of,
)
from scoresweep._summaries.variances import Moments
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
    repeats: bool = False  # whether each weight is a number of equal rows, so nothing may round
    pooled: bool = False  # whether a row adds up its entries, which a `Binned` term keeps apart
    label_bins: int = 0  # of each label's `Gaps`, which should not outnumber a block's rows

    def total(self) -> Array:
        """The weighted sum of each term, and then the total weight."""
        if self.shape[0] < self.label_bins:
            rows = slice(self.shape[0])
            (gaps,), times = self._weighed(rows, *self.block(rows))
            assert isinstance(gaps, Gaps)
            weights = np.broadcast_to(1 if times is None else times, gaps.values.shape).sum(axis=0)
            return np.array([gaps.sizes(np.arange(len(weights)), len(weights)), weights])
        return self.sums().rounded()

    def sums(self, mean: Callable[..., Array] | None = None) -> Sums:
        """`total` before it is rounded, so that the sums of other rows can join it.

        With the metric's formula as `mean`, the sums get the moments that its interval needs.
        """
        weigh = self._repeated if self.repeats and self.weights is not None else self._weighed

        def sum_chunk(start: int, stop: int) -> Sums:
            rows, moments = slice(start, stop), None
            terms, times = self.block(rows)
            if mean is not None:
                repeats = None if self.weights is None else self.weights[rows]
                moments = _moments(mean, terms, times, repeats)
            terms, times = weigh(rows, terms, times)
            if times is None:
                times = np.full((1,) * values_of(terms[0]).ndim, stop - start)
            if self.pooled:
                terms = [rearrange(np.ravel, term) for term in terms]
            return Sums(tuple(map(_sum_term, [*terms, times])), moments)

        parts = map_chunks(sum_chunk, self.shape[0], self.step)
        return Sums.join(parts) if len(parts) > 1 else parts[0]

    def of_rows(self) -> list[Term]:
        """What each row adds to `total`, with binned terms left as they are."""
        rows, (samples, _) = self.shape[0], self.block(slice(1))
        out: list[Term] = [
            rearrange(lambda first: np.empty((rows, *first.shape[1:]), first.dtype), term)
            if isinstance(term, Binned)
            else np.empty(rows)
            for term in [*samples, None]
        ]

        def fill(start: int, stop: int) -> None:
            terms, times = self.weighed(slice(start, stop))
            for whole, part in zip(out, [*terms, 1 if times is None else times], strict=True):
                if isinstance(whole, Binned):
                    whole.places[start:stop], whole.values[start:stop], _ = cast(Binned, part)
                else:
                    whole[start:stop] = part

        map_chunks(fill, rows, self.step)
        return out

    def weighed(self, rows: slice) -> tuple[Sequence[Term], Array | None]:
        """`block`, times the weights."""
        return self._weighed(rows, *self.block(rows))

    @property
    def step(self) -> int:
        """Rows that stay in cache, but enough long ones to pay for a block's Python calls."""
        width = math.prod(self.shape[1:])
        if self.pooled:
            return rows_in_cache(width)
        return max(rows_in_cache(width), min(rows_in_task(width), 1 << 14), 2 * self.label_bins)

    def _weighed(
        self, rows: slice, terms: Sequence[Term], times: Array | None
    ) -> tuple[Sequence[Term], Array | None]:
        if self.weights is None:
            return terms, times
        weights = self.weights[rows].astype(np.float64)

        def weigh(term: Term) -> Term:
            values = values_of(term)
            if not weights.all():  # a row that weighs nothing may be undefined
                values = np.where(_beside(weights, values) == 0, 0, values)
            values = values * _beside(weights, values)
            return term._replace(values=values) if isinstance(term, Binned) else values

        each = _beside(weights, values_of(terms[0]) if times is None else times)
        return list(map(weigh, terms)), each if times is None else times * each

    def _repeated(
        self, rows: slice, terms: Sequence[Term], times: Array | None
    ) -> tuple[Sequence[Term], Array | None]:
        """Like `_weighed`, but a row may become several, whose terms add up to its exact share."""
        assert self.weights is not None
        counts = self.weights[rows].astype(np.float64)
        counts = counts.reshape(-1, *[1] * (values_of(terms[0]).ndim - 1))

        def repeat(term: Term) -> Term:
            products = exact_products(values_of(term), counts)
            if not isinstance(term, Binned):
                return np.concatenate(products)
            places = np.concatenate([term.places] * len(products))
            return Binned(places, np.concatenate(products), term.bins)

        return list(map(repeat, terms)), counts if times is None else times * counts


def _beside(weights: Array, values: Array) -> Array:
    return weights.reshape(-1, *[1] * (values.ndim - 1))


def quotient(top: Array, bottom: Array, weight: Array) -> Array:
    """The formula of a metric that is one term's sum over another's."""
    return Ratio(top, bottom).value()


def _moments(
    mean: Callable[..., Array], terms: Sequence[Term], times: Array | None, repeats: Array | None
) -> Moments:
    if isinstance(terms[0], Binned):
        return Moments.of_bins(*terms[0], repeats)
    plain = list(map(values_of, terms))
    if mean is quotient:
        return Moments.of_quotient(plain[0], plain[1], repeats)
    values = plain[0] * 1.0
    if len(plain) > 1 or times is not None:
        values = mean(*plain, np.ones(values.shape) * (1 if times is None else times))
    return Moments.of(values, times, repeats)


def _sum_term(term: Term) -> Array:
    if isinstance(term, Binned):
        return exact_bin_sums(term.values, term.places, term.bins)
    return exact_sum(term)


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
