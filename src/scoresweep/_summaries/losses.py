"""Log loss and squared error of predicted probabilities, one value per row."""

import math
from typing import NamedTuple

import numpy as np

from scoresweep._inputs.numbers import Scores, as_block
from scoresweep._kernels import classwise
from scoresweep._types import Array


class Forecasts(NamedTuple):
    """A block of checked rows, small enough to stay in cache.

    `scores` has a column for each class, or one column for class 1 of two. `truth` holds each
    row's class number.
    """

    truth: Array
    scores: Scores

    @property
    def classes(self) -> Array:
        return as_block(self.truth, np.int64)

    @property
    def probabilities(self) -> Array:
        return as_block(self.scores.numbers(), np.float64)


def log_losses(rows: Forecasts) -> Array:
    out, dtype = np.empty(len(rows.truth)), rows.scores.values.dtype
    eps = float(np.finfo(dtype if dtype.kind == "f" else np.float64).eps)
    classwise.log_losses(rows.classes, rows.probabilities, eps, out)
    return out


def squared_errors(rows: Forecasts) -> Array:
    """Summed over all the classes, so that two classes count one error twice."""
    out = np.empty(len(rows.truth))
    classwise.squared_errors(rows.classes, rows.probabilities, out)
    return out


def brier_scores(rows: Forecasts) -> Array:
    errors = squared_errors(rows)
    return np.divide(errors, 2, out=errors) if rows.scores.values.shape[1] <= 2 else errors


def log_loss_of_shares(shares: Array) -> float:
    """The mean log loss of always forecasting each class's share."""
    rows = Forecasts(np.ones(len(shares), np.int64), Scores("shares", shares.reshape(-1, 1)))
    return math.fsum(shares * log_losses(rows))


def squared_error_of_shares(shares: Array) -> float:
    return math.fsum(shares * (1 - shares))
