"""How often 95% intervals cover a truth that lies at or near the end of a metric's range.

python -m benchmarks.boundaries [TRIALS]. A row has a normal feature z, and is positive with the
chance `ceiling * Phi(shift + slope * z)`. The truth is the metric of a fine grid of z.
"""

import sys
import warnings
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

import scoresweep as ss
from benchmarks.coverage import print_table


class Design(NamedTuple):
    rows: int = 500
    shift: float = -0.5
    slope: float = 1.0
    ceiling: float = 1.0
    claimed_slope: float = 1.0  # the model's score is Phi(shift + claimed_slope * z)
    cluster_size: int = 1
    negatives_kept: float = 1.0  # the rest are dropped, and those kept weigh more

    def score(self, z):
        return ndtr(self.shift + self.claimed_slope * z)


DESIGNS = {
    "calibrated": Design(),
    "calibrated, 100 rows": Design(rows=100),
    "calibrated, 10 positives": Design(shift=-2.9),
    "calibrated, sampling weights": Design(rows=2000, shift=-2.2, negatives_kept=0.1),
    "calibrated, 10 clusters": Design(rows=300, cluster_size=30),
    "overconfident": Design(claimed_slope=2),
    "no skill": Design(slope=0),
    "no skill, 100 rows": Design(rows=100, slope=0),
    "no skill, 10 clusters": Design(rows=300, slope=0, cluster_size=30),
    "precision at most 0.82": Design(slope=3, claimed_slope=3, ceiling=0.82),
    "precision at most 0.81, weak": Design(shift=1, ceiling=0.81),
}
METRICS = [
    "ece",
    "ece_macro",
    "calibration_ratio",
    "miscalibration",
    "discrimination",
    "ks",
    "best_f1",
    "recall@precision=0.8",
    "fpr@recall=0.8",
    "lr_plus",
    "net_benefit@0.3",
]
LABELS = 4  # of an average, all drawn alike


def true_value(design, metric, points=100_000):
    z = ndtri((np.arange(points) + 0.5) / points)
    chance = design.ceiling * ndtr(design.shift + design.slope * z)
    name = metric.replace("_macro", "")
    rows = np.repeat([1, 0], points), np.tile(design.score(z), 2)
    weights = np.append(chance, 1 - chance)
    return ss.evaluate(*rows, metrics=name, threshold=0.5, sample_weight=weights)[name]


def samples(design, trials, labels=()):
    """The truth, the feature and the options of all the trials, each of which is a group."""
    rng, rows = np.random.default_rng(0), trials * design.rows
    clusters = np.arange(rows) // design.cluster_size
    # A cluster has a third of the variance, of both the feature and the outcome's own noise.
    shared, alone = rng.normal(size=(2, 2, rows, *labels))
    z, noise = (shared[:, clusters] + np.sqrt(2) * alone) / np.sqrt(3)
    y = (noise < design.shift + design.slope * z) & (rng.random(z.shape) < design.ceiling)
    options = {"groups": np.arange(rows) // design.rows}
    if design.cluster_size > 1:
        options["clusters"] = clusters
    if design.negatives_kept < 1:
        positive = y.reshape(rows, -1)[:, 0]
        kept = positive | (rng.random(rows) < design.negatives_kept)
        options["sample_weight"] = np.where(positive, 1, 1 / design.negatives_kept)
        return y[kept], z[kept], {name: values[kept] for name, values in options.items()}
    return y, z, options


def misses(design, metric, trials, n_resamples=200):
    """The shares of the intervals that lie above and below the truth. NaN if that is undefined."""
    is_mean = "_macro" in metric
    y, z, options = samples(design, trials, (LABELS,) * is_mean)
    options |= {"task": "multilabel" if is_mean else None, "n_resamples": n_resamples}
    with warnings.catch_warnings(action="ignore"):
        truth = true_value(design, metric)
        by = ss.evaluate_groups(
            y, design.score(z), metrics=metric, threshold=0.5, level=0.95, **options
        )
    low, high = (ends[metric][~np.isnan(ends[metric])] for ends in (by.low, by.high))
    if np.isnan(truth) or not len(low):
        return np.full(2, np.nan)
    return np.array([np.mean(low > truth + 1e-9), np.mean(high < truth - 1e-9)])


def row(design, trials):
    covered = [100 * (1 - misses(design, metric, trials).sum()) for metric in METRICS]
    return " | ".join("" if np.isnan(share) else f"{share:.1f}" for share in covered)


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print_table("design", METRICS, DESIGNS, (row(design, trials) for design in DESIGNS.values()))
