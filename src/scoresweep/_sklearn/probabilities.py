"""Proper scoring rules: log loss, the Brier score, and their D2 skill scores."""

import functools
import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from scoresweep._catalogue.averaging import share
from scoresweep._data.alignment import check_drop_in
from scoresweep._data.arrays import check_matrix, check_same_rows, check_same_shape
from scoresweep._data.binary import BinaryTruth, Classes, find_classes
from scoresweep._data.indicators import Indicator, read_target
from scoresweep._data.labels import Labels
from scoresweep._data.numbers import (
    Scores,
    check_probabilities,
    first_row_off_one,
    read_numbers,
    reject_improbable,
    row_sum_tolerance,
    survey_rows,
)
from scoresweep._data.options import check_flag, check_label
from scoresweep._data.pairs import IndicatorPair
from scoresweep._data.weights import checked_weights
from scoresweep._public import public
from scoresweep._sklearn.class_order import column_numbers
from scoresweep._summaries.counting import count_classes
from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.losses import (
    Forecasts,
    brier_scores,
    log_loss_of_shares,
    log_losses,
    squared_error_of_shares,
)
from scoresweep._summaries.multilabel import count_by_label
from scoresweep._summaries.rowwise import RowTerms
from scoresweep._types import Array, ArrayLike, Label
from scoresweep._warnings import warn, warn_undefined

Loss = Callable[[Forecasts], Array]


class _Predictions(NamedTuple):
    """Probabilities, with a column for each class or one column for class 1 of two.

    With `unchecked`, the loss's own pass checks the rows, and that function names a bad one.
    """

    truth: Array | Indicator  # column numbers, or a matrix that marks the true columns
    probabilities: Array
    weights: Array | None
    codes: tuple[int, int] = (0, 1)
    unchecked: Callable[[], object] | None = None

    def total(self, loss: Loss) -> Ratio:
        try:
            block = functools.partial(self._block, loss)
            return Ratio(*RowTerms(block, self.probabilities.shape, self.weights).total())
        except RuntimeError:
            if self.unchecked:
                self.unchecked()
            raise

    def _block(self, loss: Loss, rows: slice) -> tuple[list[Array], None]:
        block = self.probabilities[rows]
        if not isinstance(self.truth, Indicator):
            return [
                loss(Forecasts(self.truth[rows], Scores("y_proba", block), codes=self.codes))
            ], None
        # Each entry of an indicator matrix is scored as a binary row.
        marks = self.truth.block(rows).reshape(-1)
        values = loss(Forecasts(marks, Scores("y_proba", block.reshape(-1, 1))))
        values = (values * marks if loss is log_losses else values).reshape(block.shape).sum(axis=1)
        return [values / 2 if loss is brier_scores and block.shape[1] == 2 else values], None

    def squared_error(self) -> Ratio:
        """Over all the classes, so that two count one error twice."""
        total, weight = self.total(brier_scores)
        return Ratio(total * (2 if self.probabilities.shape[1] <= 2 else 1), weight)

    def are_all(self, classes: Array, shares: Array) -> bool:
        """Whether every row gives exactly these probabilities to these classes."""
        width = self.probabilities.shape[1]
        if width == 1 and not isinstance(self.truth, Indicator):
            row = shares[classes == self.codes[1]].sum(keepdims=True)
        else:
            row = np.bincount(classes, shares, width)
        return all((rows == row).all() for rows in (self.probabilities[0], self.probabilities))


def _read(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    sample_weight: ArrayLike | None,
    labels: ArrayLike | None,
    binary: Callable[[Classes], BinaryTruth] | None = None,
) -> _Predictions:
    """`binary` picks the positive class of a single column; by default it is the greater."""
    check_drop_in(y_true, "y_proba", y_proba, sample_weight)
    truth, given = read_target("y_true", y_true), read_numbers("y_proba", y_proba)
    if given.ndim != 1:
        check_matrix("y_proba", given)
    rows = truth.shape[0] if isinstance(truth, Indicator) else len(truth.values)
    check_same_rows("y_true", rows, "y_proba", len(given))
    matrix, weights = given.reshape(rows, -1), checked_weights(sample_weight, rows)
    if isinstance(truth, Labels) and matrix.shape[1] == 1:
        found = find_classes(truth)
        if binary or (labels is None and len(found.codes) == 2):
            _, positive, negative, _ = binary(found) if binary else found.with_greater()
            assert negative is not None

            def explain() -> None:
                check_probabilities("y_proba", given)
                if binary is None:
                    column_numbers(truth, labels, "y_proba", None, 2)
                found.check_binary()

            return _Predictions(truth.values, matrix, weights, (negative, positive), explain)
    survey = survey_rows(matrix)
    if not survey.is_probable:
        reject_improbable("y_proba", given)
    if matrix.shape[1] > 1 and survey.furthest > (tolerance := row_sum_tolerance(y_proba, matrix)):
        row = first_row_off_one(matrix, tolerance)
        warn(f"The rows of y_proba do not sum to one, the first being row {row}.")
    if isinstance(truth, Labels):
        numbers = column_numbers(truth, labels, "y_proba", y_proba, max(matrix.shape[1], 2))
        return _Predictions(numbers, matrix, weights)
    if labels is not None:
        raise ValueError("labels cannot be given when y_true is an indicator matrix")
    if binary is None and matrix.shape[1] == 1 and truth.shape[1] == 2:
        matrix = np.hstack([1 - matrix, matrix])
    check_same_shape("y_true", truth, "y_proba", matrix)
    return _Predictions(truth, matrix, weights)


def _positives(pos_label: Label | None) -> Callable[[Classes], BinaryTruth]:
    """The Brier score's rule: by default 1, or else the greater of two numbers."""
    check_label("pos_label", pos_label)

    def choose(found: Classes) -> BinaryTruth:
        if pos_label is not None:
            return found.with_positive(pos_label)
        if found.source.kind == "numbers" and not found.has_default():
            return found.with_greater()
        return found.with_default()

    return choose


def _renamed(y_proba: ArrayLike | None, y_pred: ArrayLike) -> ArrayLike:
    if isinstance(y_pred, str) and y_pred == "deprecated":
        return y_proba
    if y_proba is not None:
        raise ValueError("y_pred is the old name of y_proba: pass only y_proba")
    warn("The name y_pred is deprecated here. Pass the probabilities as y_proba.", FutureWarning)
    return y_pred


def _skill(forecasts: _Predictions, loss: Ratio, loss_of_shares: Callable[[Array], float]) -> float:
    truth, weights = forecasts.truth, forecasts.weights
    mean = share(loss)
    if isinstance(truth, Indicator):
        amounts = count_by_label(IndicatorPair(truth, truth, weights)).tp
        classes, shares = np.arange(len(amounts)), amounts / loss.denominator
    else:
        real = None if weights is None else weights.astype(np.float64, copy=False)
        classes, amounts = count_classes(Labels("y_true", truth), real)
        shares = amounts / amounts.sum()
    baseline = loss_of_shares(shares)
    if baseline == 0:
        warn_undefined("D2 is ill-defined: y_true has only one class.")
        return -math.inf if mean else math.nan
    # The two losses round differently, which must not make the baseline itself look skilful.
    return 0.0 if forecasts.are_all(classes, shares) else 1 - mean / baseline


def _is_one_row(y_true: ArrayLike, y_proba: ArrayLike) -> bool:
    lone = len(read_numbers("y_proba", y_proba)) == 1 == len(y_true)
    if lone:
        warn_undefined("D2 is ill-defined for fewer than two samples, so NaN is used.")
    return lone


@public
def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike | None = None,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    y_pred: ArrayLike = "deprecated",
) -> float:
    """Compute the log loss, or cross-entropy, of predicted probabilities.

    It is the mean of -ln(p), where p is the probability that a row gives to its true class. To keep
    the loss finite, p is clipped so that it stays one machine epsilon of its dtype away from 0 and
    1. If there are two labels, the greater one is the positive class.

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    y_proba : array-like of shape (n,) or (n, classes)
        The probability of the positive class, or one column of probabilities per class, in sorted
        order.
    normalize : bool, default True
        Pass False to get the weighted sum over the rows instead of their mean.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    labels : array-like, optional
        The class of each column, in sorted order. You need it only if `y_true` lacks a class.
    y_pred : array-like
        The deprecated name of `y_proba`.

    Returns
    -------
    float

    See Also
    --------
    brier_score_loss : A loss for probabilities that punishes confident errors less.
    d2_log_loss_score : Compares the log loss with that of a constant prediction.

    Examples
    --------
    >>> round(ss.log_loss([0, 1], [0.5, 0.5]), 6)
    0.693147
    """
    check_flag("normalize", normalize)
    forecasts = _read(y_true, _renamed(y_proba, y_pred), sample_weight, labels)
    return share(forecasts.total(log_losses), normalize)


@public
def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    labels: ArrayLike | None = None,
    scale_by_half: bool | Literal["auto"] = "auto",
) -> float:
    """Compute the Brier score, which is the mean squared error of predicted probabilities.

    The target is 1 for a row's true class and 0 for the others. A row's error is summed over all
    the classes.

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    y_proba : array-like of shape (n,) or (n, classes)
        The probability of the positive class, or one column of probabilities per class, in sorted
        order.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    pos_label : label, optional
        The class that a single column of probabilities stands for. By default it is 1 or True if
        the labels lie within {0, 1} or {-1, 1}, and otherwise the greater of two numbers.
    labels : array-like, optional
        The class of each column, in sorted order. You need it only if `y_true` lacks a class.
    scale_by_half : bool or "auto"
        Whether to halve the result, so that it lies between 0 and 1. "auto" halves it for two
        classes only.

    Returns
    -------
    float

    See Also
    --------
    log_loss : A loss for probabilities that punishes confident errors more.
    Sweep.calibration : Shows where the probabilities are too high or too low.

    References
    ----------
    G. W. Brier (1950). Verification of forecasts expressed in terms of probability. Monthly Weather
    Review 78(1), 1-3.

    Examples
    --------
    >>> ss.brier_score_loss([0, 1], [0.5, 1.0])
    0.125
    """
    automatic = isinstance(scale_by_half, str) and scale_by_half == "auto"
    if not automatic:
        check_flag("scale_by_half", scale_by_half)
    forecasts = _read(y_true, y_proba, sample_weight, labels, _positives(pos_label))
    if automatic:
        return share(forecasts.total(brier_scores))
    return share(forecasts.squared_error()) / (2 if scale_by_half else 1)


@public
def d2_log_loss_score(
    y_true: ArrayLike,
    y_proba: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    y_pred: ArrayLike = "deprecated",
) -> float:
    """Compute the share of the log loss that a model saves over a constant prediction.

    The constant prediction gives each class its share of the rows as its probability.

    Parameters
    ----------
    y_true, y_proba, sample_weight, labels, y_pred
        As in `log_loss`.

    Returns
    -------
    float
        It is 1 for a perfect model and 0 for one that is no better than the shares of the classes.
        It has no lower limit.

    See Also
    --------
    log_loss : The loss itself.

    Examples
    --------
    >>> round(ss.d2_log_loss_score([0, 1], [0.25, 0.75]), 3)
    0.585
    """
    y_proba = _renamed(y_proba, y_pred)
    if _is_one_row(y_true, y_proba):
        return math.nan
    forecasts = _read(y_true, y_proba, sample_weight, labels)
    return _skill(forecasts, forecasts.total(log_losses), log_loss_of_shares)


@public
def d2_brier_score(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    labels: ArrayLike | None = None,
) -> float:
    """Compute the share of the Brier score that a model saves over a constant prediction.

    The constant prediction gives each class its share of the rows as its probability.

    Parameters
    ----------
    y_true, y_proba, sample_weight, pos_label, labels
        As in `brier_score_loss`.

    Returns
    -------
    float
        It is 1 for a perfect model and 0 for one that is no better than the shares of the classes.
        It has no lower limit.

    See Also
    --------
    brier_score_loss : The loss itself.

    Examples
    --------
    >>> ss.d2_brier_score([0, 1], [0.25, 0.75])
    0.75
    """
    if _is_one_row(y_true, y_proba):
        return math.nan
    forecasts = _read(y_true, y_proba, sample_weight, labels, _positives(pos_label))
    return _skill(forecasts, forecasts.squared_error(), squared_error_of_shares)
