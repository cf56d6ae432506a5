"""Log loss and squared error of predicted probabilities, one value per row."""

import math
from typing import NamedTuple

import numpy as np

from scoresweep._inputs.numbers import Scores, as_block
from scoresweep._kernels import classwise
from scoresweep._types import Array


class Softmax(NamedTuple):
    """For each row of multiclass logits, what it takes to turn them into probabilities."""

    peaks: Array  # the highest logit
    shifts: Array  # minus the log of the highest probability
    leads: Array  # the log odds of the highest probability, which never saturates

    def part(self, rows: slice | Array) -> "Softmax":
        return Softmax(*(values[rows] for values in self))

    def log_probabilities(self, logits: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray((logits - self.peaks[:, None]) - self.shifts[:, None])

    def ranks(self, logits: Array) -> Array:
        """Values in the order of the probabilities: their logs, or above a half their log odds."""
        leading = (logits == self.peaks[:, None]) & (self.leads[:, None] > 0)
        return np.where(leading, self.leads[:, None], self.log_probabilities(logits))

    def log_odds(self, logits: Array) -> Array:
        logs = self.log_probabilities(logits)
        with np.errstate(divide="ignore"):
            odds = logs - np.log(-np.expm1(logs))
        return np.where(logits == self.peaks[:, None], self.leads[:, None], odds)


class Forecasts(NamedTuple):
    """A block of checked rows, small enough to stay in cache.

    `scores` has a column for each class, or one column for class 1 of two, and `truth` holds each
    row's class number. A metric reads `classes` and `probabilities`, which apply the other fields.
    """

    truth: Array
    scores: Scores
    logits: bool = False
    softmax: Softmax | None = None  # of these rows, if the logits are multiclass
    swapped: bool = False  # whether class 0 of two is taken as the positive one

    @property
    def classes(self) -> Array:
        classes = as_block(self.truth, np.int64)
        return 1 - classes if self.swapped else classes

    @property
    def numbers(self) -> Array:
        """The scores as they were given, in float64."""
        return as_block(self.scores.numbers(), np.float64)

    @property
    def probabilities(self) -> Array:
        values = self.numbers
        if self.softmax is not None:
            return np.exp(self.softmax.log_probabilities(values))
        if not self.logits:
            return 1 - values if self.swapped else values
        odds = np.exp(-np.abs(values))
        return np.asarray(np.where((values >= 0) != self.swapped, 1, odds) / (1 + odds))


def log_losses(rows: Forecasts) -> Array:
    """Probabilities are kept one epsilon from 0 and 1. Logits need no such limit."""
    classes = as_block(rows.truth, np.int64)  # swapping the classes changes nothing
    if rows.softmax is not None:
        own = np.take_along_axis(rows.scores.numbers(), classes[:, None], axis=1)
        return -rows.softmax.log_probabilities(own)[:, 0]
    if rows.logits:
        return np.asarray(np.logaddexp(0, rows.numbers[:, 0] * (1 - 2 * classes)))
    out, dtype = np.empty(len(classes)), rows.scores.values.dtype
    eps = float(np.finfo(dtype if dtype.kind == "f" else np.float64).eps)
    classwise.log_losses(classes, rows.numbers, eps, out)
    return out


def squared_errors(rows: Forecasts) -> Array:
    """Summed over all the classes, so that two classes count one error twice."""
    out = np.empty(len(rows.truth))
    classwise.squared_errors(rows.classes, rows.probabilities, out)
    return out


def brier_scores(rows: Forecasts) -> Array:
    errors = squared_errors(rows)
    return np.divide(errors, 2, out=errors) if rows.scores.values.shape[1] <= 2 else errors


def top_k_hits(rows: Forecasts, k: int) -> Array:
    """1 where the true class is among the k highest scored. Of tied classes, the later is ahead."""
    out, (size, width) = np.empty(len(rows.truth)), rows.scores.values.shape
    classwise.top_k_hits(rows.classes, rows.scores.keys(0, size), min(k, width), out)
    return out


def log_loss_of_shares(shares: Array) -> float:
    """The mean log loss of always forecasting each class's share."""
    rows = Forecasts(np.ones(len(shares), np.int64), Scores("shares", shares.reshape(-1, 1)))
    return math.fsum(shares * log_losses(rows))


def squared_error_of_shares(shares: Array) -> float:
    return math.fsum(shares * (1 - shares))
