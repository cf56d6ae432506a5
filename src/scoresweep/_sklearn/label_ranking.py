"""Metrics of how each row ranks its own labels or items."""

import math
from collections.abc import Callable

import numpy as np

from scoresweep._catalogue.averaging import share
from scoresweep._data.alignment import check_drop_in
from scoresweep._data.arrays import check_matrix, check_not_empty, check_same_shape, reject
from scoresweep._data.indicators import read_indicator
from scoresweep._data.numbers import Scores, block_of, check_finite, read_numbers, read_scores
from scoresweep._data.options import check_count, check_flag, check_real
from scoresweep._data.weights import checked_weights
from scoresweep._kernels.sums import rankings
from scoresweep._kernels.sums.transcendental import log
from scoresweep._public import public
from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.curves import AVERAGE_PRECISION
from scoresweep._summaries.rowwise import sum_rows
from scoresweep._types import Array, ArrayLike


def _check_width(shape: tuple[int, ...], least: int) -> None:
    if shape[1] < least:
        raise ValueError(
            f"y_true must have at least {least} columns to rank, but has shape {shape}"
        )


def _mean_over_rows(
    kernel: Callable[[Array, Array, Array], object],
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    least_labels: int = 2,
) -> float:
    check_drop_in(y_true, "y_score", y_score, sample_weight)
    truth, scores = read_indicator("y_true", y_true), read_scores("y_score", y_score)
    check_same_shape("y_true", truth, "y_score", scores.values)
    _check_width(truth.shape, least_labels)
    weights = checked_weights(sample_weight, truth.shape[0])

    def fill(start: int, stop: int, out: Array) -> None:
        kernel(truth.block(slice(start, stop)), scores.keys(start, stop), out)

    return share(sum_rows(fill, truth.shape, weights))


@public
def coverage_error(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute how far down its ranking of labels a row must go to cover all its true labels.

    The result is the mean over the rows. Tied labels all get the last of their ranks. A row with no
    true label counts as 0.

    Parameters
    ----------
    y_true : indicator matrix of shape (n, labels), dense or sparse
        It holds 1 where a label applies to a row, and 0 elsewhere.
    y_score : array-like, shaped like `y_true`
        The scores, which are higher where a positive is more likely. Only their order matters.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.

    Returns
    -------
    float

    See Also
    --------
    label_ranking_loss : The share of pairs of labels that are in the wrong order.

    Examples
    --------
    >>> ss.coverage_error([[1, 0, 0], [0, 1, 1]], [[9, 5, 1], [9, 5, 1]])
    2.0
    """
    return _mean_over_rows(rankings.coverages, y_true, y_score, sample_weight)


@public
def label_ranking_loss(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the share of a row's pairs of labels that are in the wrong order.

    Each pair has one label that applies to the row and one that does not. It is in the wrong order
    unless the first has the higher score, so a tie is wrong too. The result is the mean over the
    rows.

    Parameters
    ----------
    y_true, y_score, sample_weight
        As in `coverage_error`.

    Returns
    -------
    float

    See Also
    --------
    coverage_error : The rank of a row's lowest true label.
    label_ranking_average_precision_score : The average precision within a row.

    Examples
    --------
    >>> ss.label_ranking_loss([[1, 0, 0], [0, 1, 1]], [[9, 5, 1], [9, 5, 1]])
    0.5
    """
    return _mean_over_rows(rankings.misordered_shares, y_true, y_score, sample_weight)


@public
def label_ranking_average_precision_score(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the average precision of each row's ranking of its labels, and take the mean.

    A row with no true label counts as 1.

    Parameters
    ----------
    y_true, y_score, sample_weight
        As in `coverage_error`.

    Returns
    -------
    float

    See Also
    --------
    average_precision_score : Ranks the rows for each label instead.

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


@public
def dcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> float:
    """Compute the discounted cumulative gain (DCG) of a ranking.

    Each row is a query, whose items are ranked by their scores. Its DCG is the sum of gain /
    log(rank + 1) over the items. The result is the mean over the queries.

    Parameters
    ----------
    y_true : array-like of shape (n, items)
        The gain of each item, which is its relevance to the query of that row.
    y_score : array-like, shaped like `y_true`
        The scores, which are higher where a positive is more likely. Only their order matters.
    k : int, optional
        Count only the k highest-ranked items.
    log_base : float, default 2
        The base of the logarithm.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    ignore_ties : bool, default False
        By default, items with equal scores share their gains equally. Pass True to rank the later
        column first instead.

    Returns
    -------
    float

    See Also
    --------
    ndcg_score : The DCG as a share of the best possible one.

    References
    ----------
    K. Järvelin and J. Kekäläinen (2002). Cumulated gain-based evaluation of IR techniques. ACM
    Transactions on Information Systems 20(4), 422-446.

    Examples
    --------
    >>> ss.dcg_score([[3, 0, 2]], [[9, 5, 1]])
    4.0
    """
    check_flag("ignore_ties", ignore_ties)
    check_drop_in(y_true, "y_score", y_score, sample_weight)
    queries = _Queries(y_true, y_score, k, check_real("log_base", log_base, 0, math.inf, "()"))
    weights = checked_weights(sample_weight, len(queries.gains))

    def fill(start: int, stop: int, out: Array) -> None:
        queries.dcg(queries.scores, not ignore_ties, start, stop, out)

    return share(sum_rows(fill, queries.gains.shape, weights))


@public
def ndcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> float:
    """Compute the normalized discounted cumulative gain (NDCG) of a ranking.

    Each row is a query. Its NDCG is its `dcg_score` as a share of that of the best order, or 0 if
    no item is relevant. The result is the mean over the queries.

    Parameters
    ----------
    y_true, y_score, k, sample_weight, ignore_ties
        As in `dcg_score`.

    Returns
    -------
    float in [0, 1]

    See Also
    --------
    evaluate_groups : With "ndcg", scores queries that have different numbers of items.

    References
    ----------
    K. Järvelin and J. Kekäläinen (2002). Cumulated gain-based evaluation of IR techniques. ACM
    Transactions on Information Systems 20(4), 422-446.

    Examples
    --------
    >>> ss.ndcg_score([[0, 0, 2]], [[9, 5, 1]])
    0.5
    """
    check_flag("ignore_ties", ignore_ties)
    check_drop_in(y_true, "y_score", y_score, sample_weight)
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
