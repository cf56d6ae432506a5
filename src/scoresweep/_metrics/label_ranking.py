"""Metrics of how each row ranks its own labels or items."""

import math
from collections.abc import Callable

import numpy as np

from scoresweep._inputs.arrays import check_matrix, check_not_empty, check_same_shape, reject
from scoresweep._inputs.indicators import read_indicator
from scoresweep._inputs.numbers import Scores, block_of, check_finite, read_numbers, read_scores
from scoresweep._inputs.options import check_count, check_flag, check_real
from scoresweep._inputs.weights import checked_weights
from scoresweep._kernels import rankings
from scoresweep._kernels.transcendental import log
from scoresweep._reduce.rowwise import sum_rows
from scoresweep._summaries.formulas import Ratio
from scoresweep._summaries.tally import AVERAGE_PRECISION
from scoresweep._summaries.whole_table import share
from scoresweep._types import Array, ArrayLike


def _check_width(shape: tuple[int, ...], least: int) -> None:
    if shape[1] < least:
        raise ValueError(f"y_true needs at least {least} columns to rank, but has shape {shape}")


def _mean_over_rows(
    kernel: Callable[[Array, Array, Array], object],
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    least_labels: int = 2,
) -> float:
    truth, scores = read_indicator("y_true", y_true), read_scores("y_score", y_score)
    check_same_shape("y_true", truth, "y_score", scores.values)
    _check_width(truth.shape, least_labels)
    weights = checked_weights(sample_weight, truth.shape[0])

    def fill(start: int, stop: int, out: Array) -> None:
        kernel(truth.block(slice(start, stop)), scores.keys(start, stop), out)

    return share(sum_rows(fill, truth.shape, weights))


def coverage_error(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """How far down its ranking the mean row must go to take in all its true labels.

    Tied labels all get the last of their ranks. A row with no true label counts as 0.

    Parameters
    ----------
    y_true : indicator matrix of shape (n, labels), dense or sparse
        1 where a label applies to a row.
    y_score : array-like, shaped like `y_true`
        Real numbers, higher meaning more likely positive. Only their order matters.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.

    Returns
    -------
    float

    Examples
    --------
    >>> ss.coverage_error([[1, 0, 0], [0, 1, 1]], [[9, 5, 1], [9, 5, 1]])
    2.0
    """
    return _mean_over_rows(rankings.coverages, y_true, y_score, sample_weight)


def label_ranking_loss(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The mean share of a row's (true, false) label pairs that are tied or the wrong way round.

    Parameters
    ----------
    y_true : indicator matrix of shape (n, labels), dense or sparse
        1 where a label applies to a row.
    y_score : array-like, shaped like `y_true`
        Real numbers, higher meaning more likely positive. Only their order matters.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.

    Returns
    -------
    float

    Examples
    --------
    >>> ss.label_ranking_loss([[1, 0, 0], [0, 1, 1]], [[9, 5, 1], [9, 5, 1]])
    0.5
    """
    return _mean_over_rows(rankings.misordered_shares, y_true, y_score, sample_weight)


def label_ranking_average_precision_score(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The mean of each row's average precision. A row with no true label counts as 1.

    Parameters
    ----------
    y_true : indicator matrix of shape (n, labels), dense or sparse
        1 where a label applies to a row.
    y_score : array-like, shaped like `y_true`
        Real numbers, higher meaning more likely positive. Only their order matters.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.

    Returns
    -------
    float

    Examples
    --------
    >>> ss.label_ranking_average_precision_score([[1, 0], [0, 1]], [[9, 5], [9, 5]])
    0.75
    """

    def precisions(truth: Array, keys: Array, out: Array) -> None:
        rankings.row_areas(truth, keys, AVERAGE_PRECISION, out)
        out[np.isnan(out)] = 1

    return _mean_over_rows(precisions, y_true, y_score, sample_weight, least_labels=1)


class _Queries:
    """Checked gains and scores, with the discount of each rank."""

    def __init__(self, y_true: ArrayLike, y_score: ArrayLike, k: int | None, base: float) -> None:
        self.gains, self.scores = read_numbers("y_true", y_true), read_scores("y_score", y_score)
        check_matrix("y_true", self.gains)
        check_not_empty("y_true", len(self.gains))
        _check_width(self.gains.shape, 2)
        check_same_shape("y_true", self.gains, "y_score", self.scores.values)
        self.lowest_gain = check_finite("y_true", self.gains).low
        self.discounts = log(base) / log(np.arange(self.gains.shape[1]) + 2)
        if k is not None:
            self.discounts[check_count("k", k, 1) :] = 0

    def dcg(self, by: Scores, share_ties: bool, start: int, stop: int, out: Array) -> None:
        # The sort is stable, so reversed columns put the later of two tied items first.
        gains = block_of(self.gains[:, ::-1], start, stop, np.float64)
        keys = np.ascontiguousarray(by.keys(start, stop)[:, ::-1])
        rankings.discounted_gains(gains, keys, self.discounts, share_ties, out)


def dcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> float:
    """Discounted cumulative gain: the mean over queries of the sum of gain / log(rank + 1).

    Parameters
    ----------
    y_true : array-like of shape (n, items)
        The relevance of each item to each query.
    y_score : array-like, shaped like `y_true`
        Real numbers, higher meaning more likely positive. Only their order matters.
    k : int, optional
        Count only the k highest-ranked items.
    log_base : float, default 2
        The base of the logarithm.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.
    ignore_ties : bool, default False
        If true, tied items do not share their gains: the later column ranks first.

    Returns
    -------
    float

    Examples
    --------
    >>> ss.dcg_score([[3, 0, 2]], [[9, 5, 1]])
    4.0
    """
    check_flag("ignore_ties", ignore_ties)
    queries = _Queries(y_true, y_score, k, check_real("log_base", log_base, 0, math.inf, "()"))
    weights = checked_weights(sample_weight, len(queries.gains))

    def fill(start: int, stop: int, out: Array) -> None:
        queries.dcg(queries.scores, not ignore_ties, start, stop, out)

    return share(sum_rows(fill, queries.gains.shape, weights))


def ndcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> float:
    """The mean over queries of DCG as a share of the best possible; 0 if nothing is relevant.

    Parameters
    ----------
    y_true : array-like of shape (n, items)
        The relevance of each item to each query.
    y_score : array-like, shaped like `y_true`
        Real numbers, higher meaning more likely positive. Only their order matters.
    k : int, optional
        Count only the k highest-ranked items.
    sample_weight : array-like of shape (n,), optional
        How much each row counts.
    ignore_ties : bool, default False
        If true, tied items do not share their gains: the later column ranks first.

    Returns
    -------
    float in [0, 1]

    Examples
    --------
    >>> ss.ndcg_score([[0, 0, 2]], [[9, 5, 1]])
    0.5
    """
    check_flag("ignore_ties", ignore_ties)
    queries = _Queries(y_true, y_score, k, 2)
    if queries.lowest_gain < 0:
        reject("y_true", queries.gains, queries.gains < 0, "NDCG needs gains of 0 or more")
    weights = checked_weights(sample_weight, len(queries.gains))

    def fill(start: int, stop: int, out: Array) -> None:
        best = np.empty_like(out)
        queries.dcg(Scores("y_true", queries.gains), False, start, stop, best)
        queries.dcg(queries.scores, not ignore_ties, start, stop, out)
        np.minimum(Ratio(out, best).value(0.0), 1, out=out)

    return share(sum_rows(fill, queries.gains.shape, weights))
