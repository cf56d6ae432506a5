"""Whole-table metrics, with what they return and say where they are undefined."""

import numpy as np

from scoresweep._catalogue import ratios
from scoresweep._catalogue.averaging import as_result
from scoresweep._data.weights import check_total
from scoresweep._messages import Message
from scoresweep._summaries.counts import Cells, Counts, Ratio
from scoresweep._warnings import warn, warn_undefined

KAPPA_POWERS = {None: 0, "linear": 1, "quadratic": 2}


def share(ratio: Ratio, normalize: bool = True) -> float:
    """A share of the total weight, or the weight itself."""
    if not normalize:
        return as_result(np.asarray(ratio.numerator, np.float64))
    check_total(float(np.min(np.abs(ratio.denominator))), zero=False)
    return as_result(ratio.numerator / ratio.denominator)


def balanced_accuracy(counts: Counts, adjusted: bool) -> float:
    recalls, classes = ratio = ratios.balanced_accuracy(counts)
    if np.any(classes < counts.tp.shape[-1]):
        warn(
            Message(
                "{y_pred} has classes that {y_true} lacks; they have no recall and are left out."
            )
        )
    if adjusted:
        return or_undefined(Ratio(recalls - 1, classes - 1), "Adjusted balanced accuracy")
    return or_undefined(ratio, "Balanced accuracy")


def matthews(counts: Counts) -> float:
    return as_result(ratios.matthews(counts).value(0.0).clip(-1, 1))


def kappa(table: Counts | Cells, weights: str | None, undefined: float) -> float:
    """Weights need the cells."""
    counts = table.counts() if isinstance(table, Cells) else table
    if isinstance(table, Cells) and weights:
        gaps = table.actual - table.called
        ratio = ratios.weighted_kappa(counts, gaps, table.amounts, KAPPA_POWERS[weights])
    else:
        ratio = ratios.kappa(counts)
    return or_undefined(ratio, "Cohen's kappa", undefined)


def or_undefined(ratio: Ratio, title: str, undefined: float = np.nan) -> float:
    if not np.all(ratio.denominator):
        warn_undefined(f"{title} is ill-defined with so few classes, so {undefined} is used.")
    return as_result(ratio.value(undefined))
