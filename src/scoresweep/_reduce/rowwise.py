"""Metrics that are a weighted mean of one value a row."""

import math
from collections.abc import Callable

import numpy as np

from scoresweep._inputs.numbers import Scores, rows_in_cache
from scoresweep._summaries.formulas import Ratio
from scoresweep._summaries.losses import Forecasts, brier_scores, log_losses
from scoresweep._threads import map_chunks
from scoresweep._types import Array

# fill(start, stop, out) writes the values of those rows.
Fill = Callable[[int, int, Array], object]


def sum_rows(fill: Fill, shape: tuple[int, ...], weights: Array | None) -> Ratio:
    """The weighted sum of the values over the sum of the weights, for a matrix of this shape."""

    def sum_chunk(start: int, stop: int) -> tuple[float, float]:
        values = np.empty(stop - start)
        fill(start, stop, values)
        if weights is None:
            return values.sum(), stop - start
        part = weights[start:stop].astype(np.float64)
        values[part == 0] = 0  # a row that weighs nothing may be undefined
        return (values * part).sum(), part.sum()

    parts = map_chunks(sum_chunk, shape[0], rows_in_cache(math.prod(shape[1:])))
    return Ratio(*np.array(parts).sum(axis=0))


def each_row(fill: Fill, shape: tuple[int, ...]) -> Array:
    values = np.empty(shape[0])
    step = rows_in_cache(math.prod(shape[1:]))
    map_chunks(lambda start, stop: fill(start, stop, values[start:stop]), shape[0], step)
    return values


def loss_of_rows(name: str, truth: Array, probabilities: Array) -> Fill:
    loss = log_losses if name == "log_loss" else brier_scores

    def fill(start: int, stop: int, out: Array) -> None:
        out[:] = loss(Forecasts(truth[start:stop], Scores("y_score", probabilities[start:stop])))

    return fill
