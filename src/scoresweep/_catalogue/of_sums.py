"""The metrics that follow from sums of per-row terms."""

import math

from scoresweep._catalogue.records import SMOOTH, UNBOUNDED, Metric, OfSums, Parameter, Sees
from scoresweep._summaries import losses

RECORDS = [
    Metric(
        "log_loss",
        "The mean of -ln(p), where p is the probability given to the true class.",
        OfSums(lambda rows: [losses.log_losses(rows)]),
        bounds=UNBOUNDED,
        higher_is_better=False,
        symmetric=True,
        closed_forms=SMOOTH,
    ),
    Metric(
        "brier",
        "The mean squared error of the probabilities. Over three or more classes it can reach 2.",
        OfSums(lambda rows: [losses.brier_scores(rows)]),
        bounds=(0, 2),
        higher_is_better=False,
        symmetric=True,
        closed_forms=SMOOTH,
    ),
    Metric(
        "accuracy@{k}",
        "The share of rows whose true class is among the k with the highest scores, for any k.",
        lambda k: OfSums(lambda rows: [losses.top_k_hits(rows, k)], sees=Sees.MATRIX),
        Parameter(1, math.inf, "[)", example=5, whole=True),
        closed_forms=SMOOTH,
    ),
]
