"""The areas under the ROC and PR curves, and other metrics of a whole curve."""

from typing import Any

import numpy as np

from scoresweep._catalogue.formulas import OfCurve, Smooth
from scoresweep._catalogue.metric import SIGNED, SMOOTH, Family, Parameter, Record
from scoresweep._summaries.curves import KS, PR_METHODS, ROC_AUC, Steps
from scoresweep._summaries.statistics import Fold
from scoresweep._types import Array


def roc_area(max_fpr: float) -> OfCurve:
    """The ROC area up to `max_fpr`, rescaled after McClish (1989) so that chance is 0.5.

    It is measured above the curve, so that a perfect ranking gives exactly 1. Without weights only
    the one step that crosses the limit rounds, so every cut of the sweep gives the same bits.
    """
    if max_fpr == 1:
        return OfCurve.of_area(ROC_AUC)

    def within(steps: Steps) -> Array:
        return np.where(steps.fp <= max_fpr * steps.negatives, steps.twice_discordant, 0)

    def reached(steps: Steps) -> Array:
        return np.where(steps.fp <= max_fpr * steps.negatives, steps.tp, 0)

    def across(steps: Steps) -> Array:
        limit = max_fpr * steps.negatives
        inside = limit - steps.fp_before
        gained = (steps.tp - steps.tp_before) * (inside / (steps.fp - steps.fp_before))
        return np.where((inside >= 0) & (steps.fp > limit), gained * (inside / limit), 0)

    def finish(within: Any, reached: Any, across: Any, positives: Any, negatives: Any) -> Any:
        missed = np.divide(within, max_fpr * negatives) + (2 * (positives - reached) - across)
        return np.clip(1 - missed / (2 * positives) / (2 - max_fpr), 0, 1)

    joins = {within: np.add, reached: np.maximum, across: np.add}
    folds = tuple(Fold(term, join, max_fpr) for term, join in joins.items())
    return OfCurve(folds, finish, Smooth(ROC_AUC, max_fpr, 1 / (max_fpr * (2 - max_fpr))))


def _passes_equal_errors(steps: Steps) -> Array:
    return np.asarray(steps.fp * steps.positives >= (steps.positives - steps.tp) * steps.negatives)


def _equal_error_rate(steps: Steps) -> Array:
    """On the one step that crosses FPR = FNR, the rate at the crossing, as a single fraction."""
    tp_before, fp_before, tp, fp, positives, negatives, _ = steps
    is_short = fp_before * positives < (positives - tp_before) * negatives
    crosses = is_short & _passes_equal_errors(steps)
    rise, run = tp - tp_before, fp - fp_before
    rate = (fp_before * rise + (positives - tp_before) * run) / (rise * negatives + run * positives)
    return np.where(crosses, rate, 0)


EQUAL_ERROR_RATE = OfCurve(
    (Fold(_equal_error_rate, np.maximum, is_past=_passes_equal_errors),),
    lambda rate, positives, negatives: np.where((positives > 0) & (negatives > 0), rate, np.nan),
)


RECORDS: list[Record | Family] = [
    Record(
        "roc_auc",
        "The chance that a positive outscores a negative, with a tie counting half.",
        OfCurve.of_area(ROC_AUC),
        symmetric=True,
        closed_forms=(*SMOOTH, "delong"),
    ),
    Family.of(
        "roc_auc@fpr={limit}",
        "The ROC area up to the given false positive rate, rescaled so that guessing scores 0.5.",
        roc_area,
        Parameter(0, 1, "(]", example=0.1),
        closed_forms=SMOOTH,
    ),
    Record(
        "gini",
        "Twice the ROC AUC, minus 1.",
        OfCurve((ROC_AUC,), lambda auc, positives, negatives: 2 * auc - 1, Smooth(ROC_AUC, 1, 2)),
        bounds=SIGNED,
        symmetric=True,
        closed_forms=SMOOTH,
    ),
    Record(
        "eer",
        "Equal error rate: the false positive rate where it equals the false negative rate.",
        EQUAL_ERROR_RATE,
        higher_is_better=False,
        symmetric=True,
    ),
    Record(
        "ks",
        "Kolmogorov-Smirnov: the largest gap between the true and the false positive rate.",
        OfCurve((KS,)),
        is_optimum=True,
        symmetric=True,
    ),
    Record(
        "average_precision",
        "The mean, over the positives, of the precision at each one's score.",
        OfCurve.of_area(PR_METHODS["step"]),
        closed_forms=SMOOTH,
    ),
    Record(
        "pr_auc",
        "The area under the precision-recall curve, with straight lines between its points.",
        OfCurve.of_area(PR_METHODS["trapezoid"]),
        closed_forms=SMOOTH,
    ),
]
