"""Log loss and squared error of predicted probabilities, one value per row."""

import math
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.arrays import changed_while_read
from scoresweep._data.bfloat16 import to_bfloat16
from scoresweep._data.numbers import Scores, as_block
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.arrays.entries import rank_logits
from scoresweep._kernels.arrays.tiles import Matrix
from scoresweep._kernels.sums import classwise, rowscan
from scoresweep._kernels.sums.transcendental import exp, expm1, log, softplus
from scoresweep._types import Array

_EPSILONS = {size: float(np.finfo(f"f{size}").eps) for size in (2, 4, 8)}


def rounded_to(dtype: np.dtype[Any], bfloat16: bool, cuts: float | Array) -> Array:
    """As NumPy rounds a Python float that it compares with such scores. The result is float64."""
    cuts = to_bfloat16(cuts) if bfloat16 else cuts
    return np.asarray(cuts, dtype if dtype.kind == "f" else np.float64).astype(np.float64)


class Softmax(NamedTuple):
    """What it takes to turn rows of multiclass logits into probabilities: the rows of `table`."""

    table: Array

    @property
    def peaks(self) -> Array:
        """A column of the highest logits."""
        return self.table[0, :, None]

    @property
    def shifts(self) -> Array:
        """A column of minus the log of the highest probability."""
        return self.table[1, :, None]

    @property
    def leads(self) -> Array:
        """A column of the log odds of the highest probability, which never saturate."""
        return self.table[2, :, None]

    @property
    def other_squares(self) -> Array:
        """A column of the sum of the squares of all the other probabilities."""
        return self.table[3, :, None]

    def part(self, rows: slice | Array) -> "Softmax":
        return Softmax(self.table[:, rows])

    def log_probabilities(self, logits: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray((logits - self.peaks) - self.shifts)

    def ranks(self, logits: Array) -> Array:
        """For one logit from each row, a value in the order of its probability."""
        values = logits.astype(np.float64, order="C").reshape(-1)
        rank_logits(values, np.ascontiguousarray(self.table))
        return values

    def log_odds(self, logits: Array) -> Array:
        logs = self.log_probabilities(logits)
        odds = logs - log(-expm1(logs))
        return np.where(logits == self.peaks, self.leads, odds)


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
    codes: tuple[int, int] = (0, 1)  # how `truth` spells two classes, for the two losses alone
    positive: int | None = None  # the positive class's column, in a matrix that has one
    bfloat16: bool = False  # whether the scores were, before they were read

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
            return exp(self.softmax.log_probabilities(values))
        if not self.logits:
            return 1 - values if self.swapped else values
        odds = exp(-np.abs(values))
        return np.asarray(np.where((values >= 0) != self.swapped, 1, odds) / (1 + odds))

    def rounded(self, cuts: float | Array) -> Array:
        """Thresholds or the edges of bins, as `probabilities` are to be compared with them."""
        dtype = np.dtype(float) if self.logits else self.scores.dtype_of_numbers
        return rounded_to(dtype, self.bfloat16, cuts)

    def of_positive(self) -> tuple[Array, Array] | None:
        """Marks of the positive class and its probabilities, if there is such a class."""
        if self.positive is not None:
            return self.truth == self.positive, self.probabilities[:, self.positive]
        if self.scores.values.shape[1] > 1:
            return None
        return self.classes if self.swapped else self.truth, self.probabilities[:, 0]

    def of_top_class(self) -> tuple[Array, Array]:
        """Marks of the rows whose highest score is right, and that class's probabilities."""
        numbers = self.scores.numbers()
        tops = numbers.argmax(axis=-1).reshape(-1)
        if self.softmax is not None:
            return self.truth == tops, exp(-self.softmax.shifts[:, 0])
        return self.truth == tops, rowscan.scores_of_classes(Matrix(numbers), Column(tops))


def log_losses(rows: Forecasts) -> Array:
    """Probabilities are kept one epsilon from 0 and 1. Logits need no such limit.

    Swapping two classes changes neither this loss nor the next.
    """
    truth, values = Column(rows.truth), rows.scores.numbers()
    eps = _EPSILONS[values.itemsize if values.dtype.kind == "f" else 8]
    if values.shape[1] > 1:
        of_truth = rowscan.scores_of_classes(Matrix(values), truth)
        if rows.softmax is not None:
            return -rows.softmax.log_probabilities(of_truth[:, None])[:, 0]
        classwise.negate_logs(of_truth, eps)
        return of_truth
    if rows.logits:
        return np.asarray(softplus(np.where(rows.truth, -1.0, 1.0) * values[:, 0]))
    return _checked(classwise.binary_log_losses(truth, Column(values), rows.codes, eps))


def brier_scores(rows: Forecasts) -> Array:
    """The squared error over all the classes, but halved for two, whose errors are the same."""
    truth, values = Column(rows.truth), rows.scores.numbers()
    if values.shape[1] == 1:
        column = Column(rows._replace(swapped=False).probabilities if rows.logits else values)
        return _checked(classwise.binary_squared_errors(truth, column, rows.codes))
    if rows.softmax is None:
        errors = rowscan.squared_errors(Matrix(values), truth)
    else:
        errors = _squared_errors_of_logits(
            rows.softmax, rowscan.scores_of_classes(Matrix(values), truth)
        )
    return errors / 2 if values.shape[1] == 2 else errors


def _squared_errors_of_logits(softmax: Softmax, of_truth: Array) -> Array:
    """The highest probability is kept apart, so that nothing cancels when it is near 1."""
    of_truth, top = of_truth[:, None], exp(-softmax.shifts)
    if_top = np.square(expm1(-softmax.shifts))
    if_other = 1 - 2 * exp(softmax.log_probabilities(of_truth)) + np.square(top)
    errors = np.where(of_truth == softmax.peaks, if_top, if_other) + softmax.other_squares
    return np.asarray(errors[:, 0])


def _checked(losses: Array | None) -> Array:
    if losses is None:
        raise changed_while_read()
    return losses


def top_k_hits(rows: Forecasts, k: int) -> Array:
    """1 where the true class is among the k highest scored, and NaN for a row that has a NaN."""
    ahead = rowscan.classes_ahead(Matrix(rows.scores.comparable()), Column(rows.truth))
    return np.where(np.isnan(ahead), ahead, ahead < min(k, rows.scores.values.shape[1]))


def log_loss_of_shares(shares: Array) -> float:
    """The mean log loss of always forecasting each class's share."""
    column = shares.clip(0, 1).reshape(-1, 1)  # negative weights can put a share outside
    rows = Forecasts(np.ones(len(shares), np.int64), Scores("shares", column))
    return math.fsum(shares * log_losses(rows))


def squared_error_of_shares(shares: Array) -> float:
    return math.fsum(shares * (1 - shares))
