"""Every count-based metric, as a function of per-label counts.

Labels run along the last axis. Leading axes (thresholds, groups, resamples) are carried through.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoresweep._summaries.counts import Counts, Ratio
from scoresweep._types import Array


class LabelRatio(NamedTuple):
    """A per-label metric, with the words for a warning that it is undefined."""

    title: str
    lacking: str
    ratio: Callable[[Counts], Ratio]


PRECISION = LabelRatio("Precision", "predicted", lambda c: Ratio(c.tp, c.predicted))
RECALL = LabelRatio("Recall", "true", lambda c: Ratio(c.tp, c.support))
SPECIFICITY = LabelRatio("Specificity", "negative", lambda c: Ratio(c.tn, c.tn + c.fp))
JACCARD = LabelRatio("Jaccard", "true or predicted", lambda c: Ratio(c.tp, c.predicted + c.fn))
FALSE_POSITIVE_RATE = LabelRatio("FPR", "negative", lambda c: Ratio(c.fp, c.tn + c.fp))
NEGATIVE_PREDICTIVE_VALUE = LabelRatio(
    "NPV", "negative predicted", lambda c: Ratio(c.tn, c.tn + c.fn)
)
MISS_RATE = LabelRatio("Miss rate", "true", lambda c: Ratio(c.fn, c.support))


def selection_rate(counts: Counts) -> Ratio:
    return Ratio(counts.predicted, counts.predicted + (counts.fn + counts.tn))


def positive_likelihood_ratio(counts: Counts) -> Ratio:
    return Ratio(RECALL.ratio(counts).value(), FALSE_POSITIVE_RATE.ratio(counts).value())


def negative_likelihood_ratio(counts: Counts) -> Ratio:
    return Ratio(MISS_RATE.ratio(counts).value(), SPECIFICITY.ratio(counts).value())


def f_measure(precision_weight: float, recall_weight: float) -> LabelRatio:
    """The weighted harmonic mean of precision and recall, defined even if one of them is not."""

    def ratio(counts: Counts) -> Ratio:
        if precision_weight == recall_weight:  # F1 stays in integers, which is quicker
            hits = counts.tp + counts.tp
            return Ratio(hits, hits + (counts.fp + counts.fn))
        hits = (precision_weight + recall_weight) * counts.tp
        return Ratio(hits, hits + (precision_weight * counts.fp + recall_weight * counts.fn))

    return LabelRatio("F-score", "true or predicted", ratio)


def f_beta(beta: float) -> LabelRatio:
    if beta == math.inf:
        return f_measure(0.0, 1.0)
    # Dividing both weights by a power of two rounds nothing, and keeps a large beta in range.
    scale = 2.0 ** -max(math.frexp(beta)[1], 0)
    return f_measure(scale * scale, (beta * scale) ** 2)


F1 = f_beta(1.0)


@dataclass(frozen=True)
class OfTotals:
    """A metric of the whole table: `finish(*the sum of each term over the labels)`.

    In this form, the effect of every label's counts takes only linear time to find.
    """

    terms: Callable[[Counts], tuple[Array, ...]]
    finish: Callable[..., Ratio] = Ratio
    has_products: bool = False  # which huge or tiny weights would take out of range

    def __call__(self, counts: Counts) -> Ratio:
        terms = self.terms(_near_one(counts) if self.has_products else counts)
        return self.finish(*[np.add.reduce(term, -1) for term in terms])


def _covariances(c: Counts) -> tuple[Array, Array]:
    """Of the truth with the predictions, and with itself. Label by label, nothing cancels when one
    class dwarfs the others.
    """
    return c.tp * c.tn - c.fp * c.fn, c.support * (c.fp + c.tn)


accuracy = OfTotals(lambda c: (c.tp, c.support))
error_rate = OfTotals(lambda c: (c.fn, c.support))
# The share of a multilabel matrix's entries that are wrong.
entry_error_rate = OfTotals(
    Counts.real, lambda tp, fp, fn, tn: Ratio(fp + fn, (fp + fn) + (tp + tn))
)
# The mean recall of the labels that occur in the truth.
balanced_accuracy = OfTotals(lambda c: (RECALL.ratio(c).value(0.0), c.support != 0))
# TPR - FPR of two labels, over one divisor so that equal values round alike.
youden = OfTotals(_covariances, has_products=True)
matthews = OfTotals(
    lambda c: (*_covariances(c), c.predicted * (c.fn + c.tn)),
    lambda shared, true, predicted: Ratio(shared, np.sqrt(abs(true * predicted))),
    has_products=True,
)
kappa = OfTotals(
    lambda c: (c.fn, c.support, c.support * (c.fn + c.tn)),
    lambda wrong, total, by_chance: _beyond_chance(wrong * total, by_chance),
    has_products=True,
)


def weighted_kappa(counts: Counts, gaps: Array, amounts: Array, power: int) -> Ratio:
    """Kappa where labels `gaps` apart, with these `amounts` of rows, cost gap ** power (1 or 2)."""
    scale = _scale(counts)
    truth, pred, amounts = counts.support * scale, counts.predicted * scale, amounts * scale
    total = truth.sum(axis=-1, keepdims=True)
    # The sum over all pairs of labels, without the square table.
    if power == 1:
        truth_to, pred_to = (side.cumsum(axis=-1)[..., :-1] for side in (truth, pred))
        truth_past, pred_past = (side[..., ::-1].cumsum(-1)[..., -2::-1] for side in (truth, pred))
        by_chance = (truth_to * pred_past + truth_past * pred_to).sum(axis=-1)
    else:
        by_chance = _squared_gaps_by_chance(truth, pred, total)
    return _beyond_chance((np.abs(gaps) ** power * amounts * total).sum(axis=-1), by_chance)


def quadratic_kappa(squared_gaps: Array, *sums: Array) -> Array:
    """From the weight of each true class, then of each predicted class, and then of all rows."""
    *margins, total = sums
    shares = Ratio(np.stack(margins, axis=-1), np.stack([total] * len(margins), axis=-1)).value()
    truth, pred = np.split(shares, 2, axis=-1)
    observed = Ratio(squared_gaps, total).value()
    return _beyond_chance(observed, _squared_gaps_by_chance(truth, pred, 1)).value().clip(-1, 1)


def _squared_gaps_by_chance(truth: Array, pred: Array, total: Array | float) -> Array:
    offsets = np.arange(truth.shape[-1]) - truth.argmax(axis=-1, keepdims=True)
    spread = ((truth + pred) * offsets**2 * total).sum(axis=-1)
    return np.asarray(spread - 2 * (truth * offsets).sum(axis=-1) * (pred * offsets).sum(axis=-1))


def _beyond_chance(disagreement: Array, by_chance: Array) -> Ratio:
    return Ratio(by_chance - disagreement, by_chance)


def _scale(counts: Counts) -> Array:
    """A power of two that keeps products of huge or tiny weights in range."""
    _, bits = np.frexp(counts.support.sum(axis=-1, keepdims=True, dtype=np.float64))
    scale: Array = np.ldexp(1.0, -np.maximum(bits, -1000))
    return scale


def _near_one(counts: Counts) -> Counts:
    if counts.tp.dtype.kind != "f":  # products of 64-bit counts are always in range
        return counts.real()
    scale = _scale(counts)
    return counts.map(lambda values: values * scale)
