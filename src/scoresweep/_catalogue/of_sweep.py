"""The metrics of the threshold sweep."""

from scoresweep._catalogue import roc
from scoresweep._catalogue.metric import SIGNED, SMOOTH, Family, Parameter, Record
from scoresweep._catalogue.records import OfSweep, Smooth
from scoresweep._summaries.tally import KS, PR_METHODS, ROC_AUC

RECORDS: list[Record | Family] = [
    Record(
        "roc_auc",
        "The chance that a positive outscores a negative, with a tie counting half.",
        OfSweep.of_area(ROC_AUC),
        symmetric=True,
        closed_forms=(*SMOOTH, "delong"),
    ),
    Family.of(
        "roc_auc@fpr={limit}",
        "The ROC area up to the given false positive rate, rescaled so that guessing scores 0.5.",
        roc.roc_area,
        Parameter(0, 1, "(]", example=0.1),
        closed_forms=SMOOTH,
    ),
    Record(
        "gini",
        "Twice the ROC AUC, minus 1.",
        OfSweep((ROC_AUC,), lambda auc, positives, negatives: 2 * auc - 1, Smooth(ROC_AUC, 1, 2)),
        bounds=SIGNED,
        symmetric=True,
        closed_forms=SMOOTH,
    ),
    Record(
        "eer",
        "Equal error rate: the false positive rate where it equals the false negative rate.",
        roc.EQUAL_ERROR_RATE,
        higher_is_better=False,
        symmetric=True,
    ),
    Record(
        "ks",
        "Kolmogorov-Smirnov: the largest gap between the true and the false positive rate.",
        OfSweep((KS,)),
        is_optimum=True,
        symmetric=True,
    ),
    Record(
        "average_precision",
        "The mean, over the positives, of the precision at each one's score.",
        OfSweep.of_area(PR_METHODS["step"]),
        closed_forms=SMOOTH,
    ),
    Record(
        "pr_auc",
        "The area under the precision-recall curve, with straight lines between its points.",
        OfSweep.of_area(PR_METHODS["trapezoid"]),
        closed_forms=SMOOTH,
    ),
]
