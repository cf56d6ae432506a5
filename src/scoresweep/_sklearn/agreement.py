"""Metrics of the whole table: accuracy and its kin, MCC, kappa and likelihood ratios."""

import math
from typing import Any, Literal

import numpy as np

from scoresweep._catalogue import ratios
from scoresweep._catalogue.averaging import as_result, share
from scoresweep._data.containers import category_order
from scoresweep._data.labels import describe
from scoresweep._data.options import check_choice, check_flag, check_real
from scoresweep._data.pairs import IndicatorPair
from scoresweep._public import public
from scoresweep._sklearn.counted import count, count_single, restrict, tabulate
from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.multilabel import count_by_label, count_by_row
from scoresweep._summaries.rowwise import sum_rows
from scoresweep._types import Array, ArrayLike
from scoresweep._warnings import warn, warn_undefined
from scoresweep.exceptions import OptionError

_KAPPA_POWERS = {None: 0, "linear": 1, "quadratic": 2}


def _share_of_rows(pair: IndicatorPair, right: bool, normalize: bool) -> float:
    """Of the multilabel rows that are wholly right, or else of the others."""
    counts = count_by_row(pair)
    marks = (counts.fp + counts.fn == 0) == right
    total = sum_rows(lambda a, b, out: np.copyto(out, marks[a:b]), marks.shape, pair.weights)
    return share(total, normalize)


def _or_undefined(ratio: Ratio, title: str, undefined: float = math.nan) -> float:
    if not np.all(ratio.denominator):
        warn_undefined(f"{title} is ill-defined with so few classes, so {undefined} is used.")
    return as_result(ratio.value(undefined))


@public
def accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the share of rows that are predicted correctly.

    A multilabel row is correct only if all its labels are.

    Parameters
    ----------
    y_true : array-like of shape (n,) or indicator matrix of shape (n, labels)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    normalize : bool, default True
        Pass False to get the weighted sum over the rows instead of their mean.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.

    Returns
    -------
    float

    See Also
    --------
    balanced_accuracy_score : Gives a rare class as much weight as a common one.
    zero_one_loss : The share of rows that are wrong.

    Examples
    --------
    >>> ss.accuracy_score([0, 1, 2, 2], [0, 1, 2, 1])
    0.75
    """
    check_flag("normalize", normalize)
    counted = count(y_true, y_pred, sample_weight)
    if isinstance(counted, IndicatorPair):
        return _share_of_rows(counted, True, normalize)
    return share(ratios.accuracy(counted.counts), normalize)


@public
def zero_one_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the share of rows that are predicted wrongly, which is 1 minus the accuracy.

    Parameters
    ----------
    y_true, y_pred, normalize, sample_weight
        As in `accuracy_score`.

    Returns
    -------
    float

    See Also
    --------
    accuracy_score : The share of rows that are correct.
    hamming_loss : Gives credit for a multilabel row that is partly correct.

    Examples
    --------
    >>> ss.zero_one_loss([0, 1, 2, 2], [0, 1, 2, 1])
    0.25
    """
    check_flag("normalize", normalize)
    counted = count(y_true, y_pred, sample_weight)
    if isinstance(counted, IndicatorPair):
        return _share_of_rows(counted, False, normalize)
    return share(ratios.error_rate(counted.counts), normalize)


@public
def hamming_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the share of labels that are predicted wrongly.

    For multilabel input, every entry of the matrix counts on its own, so a row that is partly
    correct gets some credit.

    Parameters
    ----------
    y_true, y_pred, sample_weight
        As in `accuracy_score`.

    Returns
    -------
    float

    See Also
    --------
    zero_one_loss : Counts a multilabel row as wrong if any of its labels is.

    Examples
    --------
    >>> ss.hamming_loss([[1, 0], [0, 1]], [[1, 1], [0, 1]])
    0.25
    """
    counted = count(y_true, y_pred, sample_weight)
    if isinstance(counted, IndicatorPair):
        return share(ratios.entry_error_rate(count_by_label(counted)))
    return share(ratios.error_rate(counted.counts))


@public
def balanced_accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    adjusted: bool = False,
) -> float:
    """Compute the mean recall of the classes that occur in `y_true`.

    A rare class counts as much as a common one.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    adjusted : bool, default False
        Pass True to rescale the result, so that guessing scores 0 and a perfect model 1.

    Returns
    -------
    float

    See Also
    --------
    accuracy_score : Gives every row the same weight.
    recall_score : The recall of each class.

    Examples
    --------
    >>> ss.balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    check_flag("adjusted", adjusted)
    counts = count_single(y_true, y_pred, sample_weight)
    recalls, classes = ratio = ratios.balanced_accuracy(counts)
    if np.any(classes < counts.tp.shape[-1]):
        warn("y_pred has classes that y_true lacks; they have no recall and are left out.")
    if adjusted:
        return _or_undefined(Ratio(recalls - 1, classes - 1), "Adjusted balanced accuracy")
    return _or_undefined(ratio, "Balanced accuracy")


@public
def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute Matthews' correlation coefficient (MCC) of the true and the predicted labels.

    It is 1 for a perfect model and about 0 for guessing. If the truth or the predictions hold only
    one class, the result is 0.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true labels. They may be bools, integers, whole floats, strings or bytes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.

    Returns
    -------
    float in [-1, 1]

    See Also
    --------
    cohen_kappa_score : Another measure of agreement that corrects for chance.

    References
    ----------
    J. Gorodkin (2004). Comparing two K-category assignments by a K-category correlation
    coefficient. Computational Biology and Chemistry 28, 367-374.

    Examples
    --------
    >>> ss.matthews_corrcoef([1, 1, 1, 0, 0, 0], [1, 1, 0, 1, 0, 0])
    0.3333333333333333
    """
    ratio = ratios.matthews(count_single(y_true, y_pred, sample_weight))
    return as_result(ratio.value(0.0).clip(-1, 1))


@public
def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Compute Cohen's kappa, which says how far two sets of labels agree beyond chance.

    It is 1 if they always agree, and 0 if they agree only as often as chance would have it.

    Parameters
    ----------
    y1, y2 : array-like of shape (n,)
        The two sets of labels for the same rows.
    labels : array-like, optional
        The labels in their natural order. Rows with any other label are left out. The default is
        the order of ordered categories, and otherwise the sorted labels.
    weights : {"linear", "quadratic"}, optional
        For ordered labels. With "linear", a disagreement costs the distance between the places of
        its two labels, and with "quadratic" the square of that. By default every disagreement costs
        the same.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    replace_undefined_by : float in [-1, 1] or NaN
        The value that is returned, with a warning, if no disagreement is possible.

    Returns
    -------
    float

    See Also
    --------
    matthews_corrcoef : The correlation of two sets of labels.

    References
    ----------
    J. Cohen (1960). A coefficient of agreement for nominal scales. Educational and Psychological
    Measurement 20(1), 37-46.

    Examples
    --------
    >>> ss.cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    check_choice("weights", weights, _KAPPA_POWERS)
    undefined = check_real("replace_undefined_by", replace_undefined_by, -1, 1, nan=True)
    if labels is None and weights is None:
        ratio = ratios.kappa(count_single(y1, y2, sample_weight, ("y1", "y2")))
        return _or_undefined(ratio, "Cohen's kappa", undefined)
    cells = tabulate(y1, y2, sample_weight, ("y1", "y2"))
    labels = _in_category_order(cells.labels, y1, y2) if labels is None else labels
    cells = restrict(cells, labels, "y1")
    if weights is None:
        ratio = ratios.kappa(cells.counts())
    else:
        gaps = cells.actual - cells.called
        ratio = ratios.weighted_kappa(cells.counts(), gaps, cells.amounts, _KAPPA_POWERS[weights])
    return _or_undefined(ratio, "Cohen's kappa", undefined)


def _in_category_order(labels: Array, *columns: ArrayLike) -> list[Any] | None:
    """The labels that occur, if a column has ordered categories."""
    orders = [order for column in columns if (order := category_order(column)) is not None]
    if not orders:
        return None
    found = set(labels.tolist())
    orders = [[label for label in order if label in found] for order in orders]
    whole = max(orders, key=len)
    if len(whole) < len(found) or any(o != [x for x in whole if x in o] for o in orders):
        raise ValueError(
            f"the ordered categories of y1 and y2 give {describe(labels)} no single order: pass "
            "it as labels"
        )
    return whole


@public
def class_likelihood_ratios(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float | dict[str, float] = math.nan,
) -> tuple[float, float]:
    """Compute the likelihood ratios LR+ and LR- of a binary test.

    A positive prediction multiplies the odds that a row is positive by LR+, and a negative
    prediction multiplies them by LR-.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true labels, of two classes.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    labels : array-like, optional
        The negative and the positive label, in that order. By default the greater label is the
        positive one.
    sample_weight : array-like of shape (n,), optional
        The weight of each row. By default every row counts once.
    replace_undefined_by : NaN, 1.0 or dict
        The value to use for LR+ if there is no false positive, and for LR- if there is no true
        negative. To choose them separately, pass a dict with the keys "LR+" (1 or more) and "LR-"
        (from 0 to 1).

    Returns
    -------
    positive, negative : float
        LR+ is recall / (1 - specificity), and LR- is (1 - recall) / specificity.

    See Also
    --------
    recall_score : The share of positives that are found.
    specificity_score : The share of negatives that are predicted negative.

    Examples
    --------
    >>> ss.class_likelihood_ratios([1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0])
    (2.0, 0.6666666666666666)
    """
    positive_stand_in, negative_stand_in = _stand_ins(replace_undefined_by)
    cells = tabulate(y_true, y_pred, sample_weight)
    if len(cells.labels) <= 2:
        cells = restrict(cells, labels)
    if len(cells.labels) != 2:
        raise ValueError(f"likelihood ratios need two labels, not {describe(cells.labels)}")
    counts = cells.counts().map(lambda values: values[..., 1])
    if not np.all(counts.support):
        warn_undefined("Likelihood ratios are ill-defined: y_true has no positive samples.")

    def value(title: str, ratio: Ratio, divisor: str, stand_in: float) -> float:
        ratio = Ratio(ratio.numerator, np.nan_to_num(ratio.denominator))  # 0 without negatives
        if not np.all(ratio.denominator):
            warn_undefined(f"{title} is ill-defined: {divisor} is 0, so {stand_in} is used.")
        return as_result(ratio.value(stand_in))

    return (
        value("LR+", ratios.positive_likelihood_ratio(counts), "FPR", positive_stand_in),
        value("LR-", ratios.negative_likelihood_ratio(counts), "specificity", negative_stand_in),
    )


def _stand_ins(given: float | dict[str, float]) -> tuple[float, float]:
    name = "replace_undefined_by"
    if not isinstance(given, dict):
        both = check_real(name, given, 1, 1, nan=True)
        return both, both
    if not {"LR+", "LR-"} <= given.keys():
        raise OptionError(f"{name} must have the keys 'LR+' and 'LR-', not {list(given)}")
    return (
        check_real(f"{name}['LR+']", given["LR+"], 1, math.inf, nan=True),
        check_real(f"{name}['LR-']", given["LR-"], 0, 1, nan=True),
    )
