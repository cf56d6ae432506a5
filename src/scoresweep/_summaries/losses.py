"""Log loss and squared error of predicted probabilities."""

import math
from typing import NamedTuple

import numpy as np

from scoresweep._inputs.indicators import Indicator
from scoresweep._inputs.numbers import block_of, first_row_off_one, rounding_of
from scoresweep._kernels import classwise
from scoresweep._summaries.formulas import Ratio
from scoresweep._summaries.rowwise import Fill, sum_rows
from scoresweep._types import Array, ArrayLike
from scoresweep._warnings import warn


class Forecasts(NamedTuple):
    """Checked probabilities, a column a class or one column for class 1 of two, and the truth."""

    truth: Array | Indicator  # column numbers, or a matrix that marks the true columns
    probabilities: Array
    weights: Array | None

    def total(self, fill: Fill) -> Ratio:
        return sum_rows(fill, self.probabilities.shape, self.weights)

    def losses(self, name: str) -> Fill:
        """The loss of each row for "log_loss" or "brier", the latter halved for two classes."""
        if name == "log_loss":
            return self.log_losses

        def halved(start: int, stop: int, out: Array) -> None:
            self.squared_errors(start, stop, out)
            out /= 2

        return halved if self.probabilities.shape[1] <= 2 else self.squared_errors

    def log_losses(self, start: int, stop: int, out: Array) -> None:
        dtype = self.probabilities.dtype
        eps = float(np.finfo(dtype if dtype.kind == "f" else np.float64).eps)
        classes, rows, values = self._blocks(start, stop, out)
        classwise.log_losses(classes, rows, eps, values)
        if values is not out:
            (values * classes).reshape(len(out), -1).sum(axis=1, out=out)

    def squared_errors(self, start: int, stop: int, out: Array) -> None:
        classes, rows, values = self._blocks(start, stop, out)
        classwise.squared_errors(classes, rows, values)
        if values is not out:
            (values / 2).reshape(len(out), -1).sum(axis=1, out=out)

    def _blocks(self, start: int, stop: int, out: Array) -> tuple[Array, Array, Array]:
        """Each entry of an indicator matrix goes to the kernels as a binary row."""
        rows = block_of(self.probabilities, start, stop, np.float64)
        if isinstance(self.truth, Indicator):
            marks = self.truth.block(start, stop).reshape(-1).astype(np.int64)
            return marks, rows.reshape(-1, 1), np.empty(len(marks))
        return block_of(self.truth, start, stop, np.int64), rows, out


def row_off_one(given: ArrayLike, matrix: Array) -> int | None:
    """The first row whose sum is not 1, within what the dtype of `given` can round."""
    return first_row_off_one(matrix, 1e-8 + math.sqrt(rounding_of(given, matrix)))


def warn_unless_rows_add_to_one(name: str, given: ArrayLike, matrix: Array) -> None:
    if (row := row_off_one(given, matrix)) is not None:
        warn(f"The rows of {name} do not sum to one, the first being row {row}.")


def log_loss_of_shares(shares: Array) -> float:
    """The mean log loss of always forecasting each class's share."""
    losses = np.empty(len(shares))
    forecasts = Forecasts(np.ones(len(shares), np.int64), shares.reshape(-1, 1), None)
    forecasts.log_losses(0, len(shares), losses)
    return math.fsum(shares * losses)


def squared_error_of_shares(shares: Array) -> float:
    return math.fsum(shares * (1 - shares))
