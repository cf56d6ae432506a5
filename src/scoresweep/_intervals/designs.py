"""What the bootstrap draws."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scoresweep._data.labels import Labels
from scoresweep._intervals.units import Units
from scoresweep._kernels.intervals import resampling
from scoresweep._summaries.counting import class_numbers, count_classes
from scoresweep._summaries.grouping import Grouping
from scoresweep._types import Array

DRAWN_AT_ONCE = 1 << 17  # their random bits stay in the cache
Draw = Callable[[np.random.Generator, int], Array]  # so many resamples by the units


class Design(NamedTuple):
    """Some rows, all of which weigh something, and the units that they are drawn in."""

    rows: Array | slice
    size: int  # the number of rows
    weights: Array | None  # of the rows, each time they are drawn
    clusters: Grouping | None  # without them, each row is a unit
    expected: Array | None  # how often each unit is drawn on average, if not once

    @property
    def units(self) -> int:
        return self.size if self.clusters is None else self.clusters.size

    @property
    def draw_bytes(self) -> int:
        """Of one resample: a byte per unit, or a float."""
        return self.units * (1 if self.expected is None else 8)

    def units_of(self, places: Array) -> Array:
        """Of the rows at these places among `rows`."""
        return places if self.clusters is None else self.clusters.numbers[places]

    def numbers(self) -> Array:
        return np.arange(self.size) if isinstance(self.rows, slice) else self.rows

    def as_sampled(self) -> Array:
        """The draws that give the sample itself."""
        return np.ones((1, self.units), np.uint8) if self.expected is None else self.expected[None]

    def drawer(self) -> Draw:
        if (means := self.expected) is None:
            return functools.partial(_draw_about_once, self.units)
        is_large = means > resampling.LARGEST_TABLED_MEAN
        tables = resampling.PoissonTables(np.where(is_large, 0, means))

        def draw(generator: np.random.Generator, resamples: int) -> Array:
            bits = _random_bits(generator, resamples * len(means), np.uint32)
            draws = tables.draw(bits.reshape(resamples, -1))
            draws[:, is_large] = generator.poisson(means[is_large], (resamples, is_large.sum()))
            return draws

        return draw


def _draw_about_once(units: int, generator: np.random.Generator, resamples: int) -> Array:
    draws = np.empty(resamples * units, np.uint8)
    for start in range(0, len(draws), DRAWN_AT_ONCE):
        some = draws[start : start + DRAWN_AT_ONCE]
        resampling.poisson_draws(_random_bits(generator, len(some), np.uint16), some)
    return draws.reshape(resamples, units)


def _random_bits(generator: np.random.Generator, count: int, dtype: type) -> Array:
    words = count * np.dtype(dtype).itemsize // 8 + 1
    return generator.bit_generator.random_raw(words).view(dtype)[:count]


def design_of(units: Units, rows: Array | None = None) -> Design:
    """For these rows, or for all."""
    weights = units.weights
    if weights is not None and not (weights if rows is None else weights[rows]).all():
        rows = np.flatnonzero(weights) if rows is None else rows[weights[rows] > 0]
    chosen, size = (slice(None), units.rows) if rows is None else (rows, len(rows))
    weights = None if weights is None or (weights[chosen] == 1).all() else weights[chosen]
    if units.clusters is not None:
        return Design(chosen, size, weights, distinct_codes(units.clusters.numbers[chosen]), None)
    if units.sampled:
        return Design(chosen, size, weights, None, None)
    return Design(chosen, size, None, None, weights)


def merge_alike(design: Design, codes: Sequence[Array]) -> Design:
    """One row stands for all that agree in their codes, and in their cluster or their weight."""
    rows, weights, clusters = design.numbers(), design.weights, design.clusters
    keys = list(codes)
    if clusters is not None:
        keys.append(clusters.numbers)
    elif weights is not None:
        keys.append(weights.view(np.int64))
    alike, *others = map(distinct_codes, keys)
    for other in others:
        alike = distinct_codes(alike.numbers * other.size + other.numbers)
    examples = np.empty(alike.size, np.int64)
    examples[alike.numbers] = np.arange(len(rows))
    if clusters is not None:
        clusters = Grouping(clusters.size, clusters.numbers[examples])
        return Design(rows[examples], alike.size, alike.total(weights), clusters, None)
    expected = alike.total(design.expected)
    weights = None if weights is None else weights[examples]
    return Design(
        rows[examples], alike.size, weights, None, None if (expected == 1).all() else expected
    )


def distinct_codes(codes: Array) -> Grouping:
    labels = Labels("codes", codes)
    distinct, _ = count_classes(labels)
    return Grouping(len(distinct), class_numbers(labels, distinct).astype(np.int64))
