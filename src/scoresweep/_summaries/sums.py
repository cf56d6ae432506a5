"""The summary of per-row terms: sums that never round, and so do not depend on any cut."""

import functools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from scoresweep._kernels.sums.summing import condense, condense_bins
from scoresweep._summaries.variances import Moments
from scoresweep._types import Array


class Binned(NamedTuple):
    """`bins` terms in one: a row's term is its value for its own bin, and 0 for the others."""

    places: Array
    values: Array
    bins: int


class Gaps(Binned):
    """Bins of which a metric needs only the total size of their sums."""

    def sizes(self, owners: Array, count: int) -> Array:
        """That total for each of some groups or labels, with no table of them by the bins."""
        codes = (owners.astype(np.int64) * self.bins + self.places).reshape(-1)
        cells, places = np.unique(codes, return_inverse=True)
        sums = np.bincount(places, self.values.reshape(-1))
        return np.bincount(cells // self.bins, np.abs(sums), count)


Term: TypeAlias = Array | Binned


def values_of(term: Term) -> Array:
    return term.values if isinstance(term, Binned) else term


def rearrange(function: Callable[..., Array], *terms: Term) -> Term:
    """Apply a function that only moves items about, or adds zeros, to terms of one kind."""
    binned = [term for term in terms if isinstance(term, Binned)]
    if not binned:
        return function(*terms)
    places, values, bins = zip(*binned, strict=True)
    return type(binned[0])(function(*places), function(*values), bins[0])


def spread_terms(terms: Iterable[Term]) -> list[Array]:
    """With a plain term for each bin."""
    plain = []
    for term in terms:
        if isinstance(term, Binned):
            plain += [np.where(term.places == place, term.values, 0) for place in range(term.bins)]
        else:
            plain.append(term)
    return plain


_LOW_BITS = np.int64((1 << 27) - 1)
_HALF_A_COUNT = float(1 << 26)


class Sums(NamedTuple):
    """Each part has the axes (floats, terms, *labels). Its few floats add up to exactly each sum.

    A part with one label stands for all of them.
    """

    parts: tuple[Array, ...]
    moments: Moments | None = None  # for the interval of a mean

    @classmethod
    def join(cls, many: Iterable["Sums"]) -> "Sums":
        parts, moments = zip(*many, strict=True)
        joined = (
            None if any(m is None for m in moments) else functools.reduce(Moments.join, moments)
        )
        return cls(tuple(map(_joined, zip(*parts, strict=True))), joined)

    def rounded(self) -> Array:
        """The nearest float to each sum, with the terms of all the parts along the first axis."""
        labels = max(part.shape[2:] for part in self.parts)
        sums: list[float] = []
        for part in self.parts:
            columns = _widened(part, labels).reshape(len(part), -1).T
            sums += map(_rounded_sum, columns.tolist())
        return np.array(sums).reshape(-1, *labels)


def exact_sum(values: Array) -> Array:
    """A part of `Sums` for one term: the sum along the first axis."""
    return _condensed(values[:, None])


def exact_bin_sums(values: Array, places: Array, bins: int) -> Array:
    """Like `exact_sum`, with a term for each bin."""
    labels = math.prod(values.shape[1:])
    places = places.astype(np.int64, order="C")
    if labels > 1:
        places = places * labels + np.arange(labels)
    flat = np.ascontiguousarray(values, np.float64).reshape(-1)
    return condense_bins(flat, places.reshape(-1), bins * labels).reshape(
        -1, bins, *values.shape[1:]
    )


def exact_products(values: Array, counts: Array) -> list[Array]:
    """Arrays that add up to exactly `values * counts`, for whole counts below 2 ** 52.

    Both factors are cut in two, so that no product has more bits than a float64 holds.
    """
    values = np.where(counts == 0, 0, values).astype(np.float64, copy=False)
    most = counts.max(initial=0)
    if most <= 2:
        return [values * counts]
    high = (values.view(np.int64) & ~_LOW_BITS).view(np.float64)
    low = np.subtract(values, high, out=np.zeros_like(values), where=np.isfinite(values))
    if most < _HALF_A_COUNT:
        return [high * counts, low * counts]
    few = counts % _HALF_A_COUNT
    pairs = ((half, times) for half in (high, low) for times in (few, counts - few))
    return [np.where(times == 0, 0, half) * times for half, times in pairs]


def _rounded_sum(floats: list[float]) -> float:
    """`math.fsum` raises for infinities of both signs, which a user's function may give."""
    return math.fsum(floats) if all(map(math.isfinite, floats)) else sum(floats)


def _joined(parts: tuple[Array, ...]) -> Array:
    labels = max(part.shape[2:] for part in parts)
    return _condensed(np.concatenate([_widened(part, labels) for part in parts]))


def _widened(part: Array, labels: tuple[int, ...]) -> Array:
    return part if part.shape[2:] == labels else np.broadcast_to(part, part.shape[:2] + labels)


def _condensed(values: Array) -> Array:
    shape = values.shape[1:]
    floats = condense(np.asarray(values, np.float64).reshape(len(values), math.prod(shape)))
    return floats.reshape(len(floats), *shape)
