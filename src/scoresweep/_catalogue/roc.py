"""Formulas of the ROC curve that the kernels' areas do not give."""

from typing import Any

import numpy as np

from scoresweep._catalogue.records import OfSweep, Smooth
from scoresweep._summaries.points import Steps
from scoresweep._summaries.readings import Fold
from scoresweep._summaries.tally import ROC_AUC
from scoresweep._types import Array


def roc_area(max_fpr: float) -> OfSweep:
    """The ROC area up to `max_fpr`, rescaled after McClish (1989) so that chance is 0.5.

    It is measured above the curve, so that a perfect ranking gives exactly 1. Without weights only
    the one step that crosses the limit rounds, so every cut of the sweep gives the same bits.
    """
    if max_fpr == 1:
        return OfSweep.of_area(ROC_AUC)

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
    return OfSweep(folds, finish, Smooth(ROC_AUC, max_fpr, 1 / (max_fpr * (2 - max_fpr))))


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


EQUAL_ERROR_RATE = OfSweep(
    (Fold(_equal_error_rate, np.maximum, is_past=_passes_equal_errors),),
    lambda rate, positives, negatives: np.where((positives > 0) & (negatives > 0), rate, np.nan),
)
