"""How often 95% intervals cover the truth, and how often tests of equal models raise an alarm.

python -m benchmarks.coverage [TRIALS]. Everything is seeded. The truth is the metric on a sample of
4 million rows from the same population.
"""

import functools
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np

import scoresweep as ss


class Design(NamedTuple):
    rows: int = 1000
    prevalence: float = 0.3
    separation: float = 1.2
    tied: bool = False
    negatives_kept: float = 1.0  # the rest are dropped, and those kept weigh more
    cluster_size: int = 1
    frequencies: bool = False


DESIGNS = {
    "ordinary": Design(),
    "ties": Design(tied=True),
    "60 positives": Design(rows=3000, prevalence=0.02),
    "sampling weights": Design(rows=5000, prevalence=0.06, negatives_kept=0.1),
    "frequency weights": Design(tied=True, frequencies=True),
    "200 clusters": Design(cluster_size=5),
    "15 clusters": Design(rows=300, cluster_size=20),
    "10 positives": Design(rows=500, prevalence=0.02),
    "AUC 0.98, 100 rows": Design(rows=100, separation=2.9),
}
METHODS = [
    ("roc_auc", "delong"),
    ("roc_auc", "bootstrap"),
    ("average_precision", "bootstrap"),
    ("ks", "bootstrap"),
    ("log_loss", "bootstrap"),
    ("f1", "bootstrap"),
    ("accuracy", "auto"),
]


def population(design, rows, rng):
    """Two models that are equally good, and share half their noise."""
    clusters = np.arange(rows) // design.cluster_size
    y = rng.random(rows) < design.prevalence
    # A cluster shifts its positives one way and its negatives the other.
    shared = rng.normal(size=clusters[-1] + 1)[clusters] * (2 * y - 1)
    logits = design.separation * (y - 0.5) + (shared + rng.normal(size=(2, rows))) / np.sqrt(2)
    return y, 1 / (1 + np.exp(-(logits.round() if design.tied else logits))), clusters


def sample(design, rng):
    y, scores, clusters = population(design, design.rows, rng)
    if design.frequencies:
        distinct, counts = np.unique(np.vstack([y, scores]), axis=1, return_counts=True)
        return distinct[0], distinct[1:], {"sample_weight": counts, "weights_are": "frequency"}
    if design.negatives_kept < 1:
        kept = y | (rng.random(len(y)) < design.negatives_kept)
        weights = np.where(y[kept], 1, 1 / design.negatives_kept)
        return y[kept], scores[:, kept], {"sample_weight": weights}
    return y, scores, {"clusters": clusters} if design.cluster_size > 1 else {}


@functools.cache
def true_values(design):
    y, scores, _ = population(design, 4_000_000, np.random.default_rng(1))
    return ss.evaluate(y, scores[0], threshold=0.5)


def rates(design, metric, method, trials, n_resamples=1000):
    """Coverage and false alarms, among the trials with enough of each class."""
    rng, hard = np.random.default_rng(0), metric in ("f1", "accuracy")
    truth, outcomes = true_values(design)[metric], []
    for _ in range(trials):
        y, scores, options = sample(design, rng)
        if y.sum() < 2:
            continue
        a, b = scores >= 0.5 if hard else scores
        options |= {"metric": metric, "method": method, "n_resamples": n_resamples, "rng": rng}
        with warnings.catch_warnings(action="ignore"):
            ci, test = ss.confidence_interval(y, a, **options), ss.compare(y, a, b, **options)
        outcomes.append((ci.low <= truth <= ci.high, test.p_value < 0.05))
    return np.mean(outcomes, axis=0)


def row(name, trials):
    with ss.threads(1):
        found = [100 * rates(DESIGNS[name], *pair, trials) for pair in METHODS]
    return " | ".join(f"{covered:.1f} / {alarms:.1f}" for covered, alarms in found)


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print("| design |", " | ".join(f"{metric}, {method}" for metric, method in METHODS), "|")
    print("|---" * (len(METHODS) + 1) + "|")
    with ProcessPoolExecutor() as pool:
        for name, cells in zip(
            DESIGNS, pool.map(row, DESIGNS, [trials] * len(DESIGNS)), strict=True
        ):
            print(f"| {name} | {cells} |", flush=True)
