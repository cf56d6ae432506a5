"""The metrics of predicted labels."""

import math

import numpy as np

from scoresweep._catalogue import ratios
from scoresweep._catalogue.formulas import OfEachLabel, OfSums, OfTable, Takes
from scoresweep._catalogue.metric import SIGNED, SMOOTH, UNBOUNDED, Family, Parameter, Record
from scoresweep._summaries.ordinal import Ranks
from scoresweep._summaries.sums import Binned, Term

_SHARE = (*SMOOTH, "wilson")
_SHARE_OF_TRUTH = (*_SHARE, "mcnemar")  # two models have the same rows in the denominator


def _gaps_and_classes(rows: Ranks) -> list[Term]:
    actual, called, size = rows
    ones = np.ones(len(actual))
    return [ones * (actual - called) ** 2, Binned(actual, ones, size), Binned(called, ones, size)]


F1 = Record(
    "f1",
    "The harmonic mean of precision and recall.",
    OfEachLabel(ratios.F1.ratio),
    aliases=("dice",),
    closed_forms=SMOOTH,
)
RATES = [
    Record(
        "precision",
        "TP / (TP + FP): the share of predicted positives that are right.",
        OfEachLabel(ratios.PRECISION.ratio),
        aliases=("ppv",),
        closed_forms=_SHARE,
    ),
    Record(
        "recall",
        "TP / (TP + FN): the share of positives that are found.",
        OfEachLabel(ratios.RECALL.ratio),
        aliases=("sensitivity", "tpr"),
        closed_forms=_SHARE_OF_TRUTH,
    ),
    Record(
        "specificity",
        "TN / (TN + FP): the share of negatives that are predicted negative.",
        OfEachLabel(ratios.SPECIFICITY.ratio),
        closed_forms=_SHARE_OF_TRUTH,
    ),
    Record(
        "npv",
        "TN / (TN + FN): the share of predicted negatives that are right.",
        OfEachLabel(ratios.NEGATIVE_PREDICTIVE_VALUE.ratio),
        closed_forms=_SHARE,
    ),
    Record(
        "fpr",
        "FP / (FP + TN): the share of negatives that are predicted positive.",
        OfEachLabel(ratios.FALSE_POSITIVE_RATE.ratio),
        higher_is_better=False,
        closed_forms=_SHARE_OF_TRUTH,
    ),
    Record(
        "fnr",
        "FN / (FN + TP): the share of positives that are missed.",
        OfEachLabel(ratios.MISS_RATE.ratio),
        higher_is_better=False,
        closed_forms=_SHARE_OF_TRUTH,
    ),
    Record(
        "selection_rate",
        "(TP + FP) / all: the share of rows that are predicted positive.",
        OfEachLabel(ratios.selection_rate),
        higher_is_better=None,
        closed_forms=_SHARE_OF_TRUTH,
        is_monotone=False,
    ),
]
RECORDS: list[Record | Family] = [
    Record(
        "accuracy",
        "The share of rows that are right. A multilabel row is right if all its labels are.",
        OfTable(ratios.accuracy),
        multilabel=OfSums(lambda row: [row.fp + row.fn == 0], takes=Takes.COUNTS),
        closed_forms=_SHARE_OF_TRUTH,
    ),
    Record(
        "hamming_loss",
        "The share of labels that are wrong, over all the entries of a multilabel matrix.",
        OfTable(ratios.error_rate),
        higher_is_better=False,
        multilabel=OfTable(ratios.entry_error_rate),
        closed_forms=_SHARE_OF_TRUTH,
    ),
    Record(
        "balanced_accuracy",
        "The mean recall of the classes that occur in the truth.",
        OfTable(ratios.balanced_accuracy),
        closed_forms=SMOOTH,
    ),
    Record(
        "mcc",
        "Matthews' correlation between the true and the predicted labels.",
        OfTable(ratios.matthews),
        bounds=SIGNED,
        closed_forms=SMOOTH,
    ),
    Record(
        "kappa",
        "Cohen's kappa: how far the true and the predicted labels agree beyond chance.",
        OfTable(ratios.kappa),
        bounds=SIGNED,
        closed_forms=SMOOTH,
    ),
    Record(
        "kappa_quadratic",
        "Kappa for ordered classes, in which an error costs the square of the steps it is off by.",
        OfSums(_gaps_and_classes, ratios.quadratic_kappa, Takes.RANKS),
        bounds=SIGNED,
        two_classes=OfTable(ratios.kappa),
    ),
    Record(
        "youden",
        "Youden's J: the true positive rate minus the false positive rate.",
        OfTable(ratios.youden, binary=True),
        bounds=SIGNED,
        closed_forms=SMOOTH,
    ),
    *RATES,
    Record(
        "lr_plus",
        "The positive likelihood ratio: the true positive rate divided by the false positive rate.",
        OfEachLabel(ratios.positive_likelihood_ratio),
        bounds=UNBOUNDED,
        closed_forms=SMOOTH,
        takes_average=False,
        is_monotone=False,
    ),
    Record(
        "lr_minus",
        "The negative likelihood ratio: the false negative rate divided by the specificity.",
        OfEachLabel(ratios.negative_likelihood_ratio),
        bounds=UNBOUNDED,
        higher_is_better=False,
        closed_forms=SMOOTH,
        takes_average=False,
        is_monotone=False,
    ),
    F1,
    Family.of(
        "f{beta}",
        "The F-score in which recall matters beta times as much as precision, for any beta.",
        lambda beta: OfEachLabel(ratios.f_beta(beta).ratio),
        Parameter(0, math.inf, "[)", example=2),
        closed_forms=SMOOTH,
    ),
    Record(
        "jaccard",
        "TP / (TP + FP + FN): intersection over union.",
        OfEachLabel(ratios.JACCARD.ratio),
        aliases=("iou",),
        closed_forms=SMOOTH,
    ),
]
