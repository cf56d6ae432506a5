"""The metrics that follow from sums of per-row terms."""

import math

from scoresweep._catalogue.formulas import OfSums, Takes
from scoresweep._catalogue.metric import SMOOTH, UNBOUNDED, Family, Parameter, Record
from scoresweep._summaries import losses

RECORDS: list[Record | Family] = [
    Record(
        "log_loss",
        "The mean of -ln(p), where p is the probability given to the true class.",
        OfSums(lambda rows: [losses.log_losses(rows)]),
        bounds=UNBOUNDED,
        higher_is_better=False,
        symmetric=True,
        closed_forms=SMOOTH,
    ),
    Record(
        "brier",
        "The mean squared error of the probabilities. Over three or more classes it can reach 2.",
        OfSums(lambda rows: [losses.brier_scores(rows)]),
        bounds=(0, 2),
        higher_is_better=False,
        symmetric=True,
        closed_forms=SMOOTH,
    ),
    Family.of(
        "accuracy@{k}",
        "The share of rows whose true class is among the k with the highest scores, for any k.",
        lambda k: OfSums(lambda rows: [losses.top_k_hits(rows, k)], takes=Takes.MATRIX),
        Parameter(1, math.inf, "[)", example=5, whole=True),
        closed_forms=SMOOTH,
    ),
]
