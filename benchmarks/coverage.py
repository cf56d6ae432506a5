"""How often 95% intervals cover the truth, and how often tests of equal models raise an alarm.

python -m benchmarks.coverage [TRIALS [METHOD]]. Everything is seeded. The truth is the metric on a
sample of 4 million rows from the same population.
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
    skewed: bool = False


DESIGNS = {
    "ordinary": Design(),
    "ties": Design(tied=True),
    "skewed scores": Design(rows=300, skewed=True),
    "60 positives": Design(rows=3000, prevalence=0.02),
    "sampling weights": Design(rows=5000, prevalence=0.06, negatives_kept=0.1),
    "frequency weights": Design(tied=True, frequencies=True),
    "200 clusters": Design(cluster_size=5),
    "15 clusters": Design(rows=300, cluster_size=20),
    "5 clusters": Design(rows=300, cluster_size=60),
    "10 positives": Design(rows=500, prevalence=0.02),
    "AUC 0.98, 100 rows": Design(rows=100, separation=2.9),
}
MACRO = "roc_auc_macro"
METRICS = [
    "roc_auc",
    MACRO,
    "average_precision",
    "ks",
    "recall@fpr=0.1",
    "log_loss",
    "f1",
    "accuracy",
]


def population(design, rows, rng, classes, shifts_seed=None):
    """Two models that are equally good, and share half their noise.

    With three classes, class 1 has the design's prevalence, and the others share the rest.
    """
    clusters = np.arange(rows) // design.cluster_size
    y = (rng.random(rows) < design.prevalence).astype(np.int8)
    if classes == 3:
        y[(y == 0) & (rng.random(rows) < 0.5)] = 2
    marks = y[:, None] == (np.arange(3) if classes == 3 else 1)

    def noise(*shape, rng=rng):
        normal = rng.normal(size=(*shape, marks.shape[1]))
        # A lognormal of mean 0 and variance 1, whose skewness is 6.
        return (np.exp(normal - 0.5) - 1) / np.sqrt(np.e - 1) if design.skewed else normal

    # A cluster shifts its positives one way and its negatives the other.
    is_seeded = shifts_seed is not None and design.cluster_size > 1
    shifts = np.random.default_rng([1, shifts_seed]) if is_seeded else rng
    shared = noise(clusters[-1] + 1, rng=shifts)[clusters] * (1 - 2 * marks)
    logits = design.separation * (marks - 0.5) + (shared + noise(2, rows)) / np.sqrt(2)
    logits = logits.round() if design.tied else logits
    if classes == 2:
        return y, 1 / (1 + np.exp(-logits[..., 0])), clusters
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return y, odds / np.sort(odds).sum(axis=-1, keepdims=True), clusters


def sample(design, rng, classes):
    y, scores, clusters = population(design, design.rows, rng, classes)
    if design.frequencies:
        table = np.column_stack([y, *scores])
        _, first, counts = np.unique(table, axis=0, return_index=True, return_counts=True)
        return y[first], scores[:, first], {"sample_weight": counts, "weights_are": "frequency"}
    if design.negatives_kept < 1:
        kept = (y == 1) | (rng.random(len(y)) < design.negatives_kept)
        weights = np.where(y[kept] == 1, 1, 1 / design.negatives_kept)
        return y[kept], scores[:, kept], {"sample_weight": weights}
    return y, scores, {"clusters": clusters} if design.cluster_size > 1 else {}


@functools.cache
def true_values(design, classes, rows):
    """A row's distribution does not depend on the size of its cluster."""
    y, scores, _ = population(
        design._replace(cluster_size=1), rows, np.random.default_rng(1), classes
    )
    if classes == 3:
        return ss.evaluate(y, scores[0], metrics=MACRO)
    return ss.evaluate(
        y, scores[0], threshold=0.5, metrics=[name for name in METRICS if name != MACRO]
    )


def rates(design, metric, trials, method="auto", n_resamples=300, population_rows=4_000_000):
    """Coverage and false alarms, among the trials with at least two positives."""
    rng, classes = np.random.default_rng(0), 3 if metric == MACRO else 2
    truth, outcomes = true_values(design, classes, population_rows)[metric], []
    for trial in range(trials):
        y, (a, b), options = sample(design, rng, classes)
        if np.count_nonzero(y == 1) < 2:
            continue
        options |= {"metric": metric, "method": method, "n_resamples": n_resamples, "rng": trial}
        options |= {"threshold": 0.5} if classes == 2 else {}
        with warnings.catch_warnings(action="ignore"):
            ci, test = ss.confidence_interval(y, a, **options), ss.compare(y, a, b, **options)
        outcomes.append((ci.low <= truth <= ci.high, test.p_value < 0.05))
    return np.mean(outcomes, axis=0)


# The design of a group of 60 rows, and of its reference of 600.
GAP_DESIGNS = {
    "equal groups": (Design(60), Design(600)),
    "a weak small group": (Design(60, separation=0.4), Design(600)),
    "a strong small group": (Design(60, separation=2.9), Design(600)),
    "6 positives": (Design(60, prevalence=0.1), Design(600)),
    "30 shared clusters": (Design(60, cluster_size=2), Design(600, cluster_size=20)),
}
GAP_METRICS = ["selection_rate", "tpr", "fpr", "precision", "f1", "roc_auc", "ks", "log_loss"]


def gap_rates(designs, metrics, trials, n_resamples=300, population_rows=4_000_000):
    """For each metric, the coverage of the gap between two groups, where it has an interval."""
    rng, options = np.random.default_rng(0), {"threshold": 0.5, "metrics": metrics}
    truths, held = [], []
    for design in designs:
        y, scores, _ = population(design._replace(cluster_size=1), population_rows, rng, 2)
        truths.append(np.array(list(ss.evaluate(y, scores[0], **options).values())))
    truth, sizes = truths[0] - truths[1], [design.rows for design in designs]
    options |= {"groups": np.repeat([0, 1], sizes), "level": 0.95, "n_resamples": n_resamples}
    for trial in range(trials):
        # From one seed, a cluster shifts both its groups' rows by the same amount.
        parts = [population(design, design.rows, rng, 2, shifts_seed=trial) for design in designs]
        y, (score, _), clusters = (
            np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)
        )
        options["clusters"] = clusters if designs[0].cluster_size > 1 else None
        with warnings.catch_warnings(action="ignore"):
            gaps = ss.evaluate_groups(y, score, rng=trial, **options).gaps()
        low, high = gaps["low"][: len(metrics)], gaps["high"][: len(metrics)]
        held.append(np.where(np.isnan(low), np.nan, (low <= truth) & (truth <= high)))
    return np.nanmean(held, axis=0)


def gap_row(name, trials):
    with ss.threads(1):
        found = gap_rates(GAP_DESIGNS[name], GAP_METRICS, trials)
    return " | ".join(f"{100 * covered:.1f}" for covered in found)


def row(name, trials, method):
    with ss.threads(1):
        found = [100 * rates(DESIGNS[name], metric, trials, method) for metric in METRICS]
    return " | ".join(f"{covered:.1f} / {alarms:.1f}" for covered, alarms in found)


def print_table(subject, metrics, names, rows):
    print(f"\n| {subject} |", " | ".join(f"`{metric}`" for metric in metrics), "|")
    print("|---" * (len(metrics) + 1) + "|")
    for name, cells in zip(names, rows, strict=True):
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    trials, method = [*sys.argv[1:], *["2000", "auto"][len(sys.argv) - 1 :]]
    with ProcessPoolExecutor() as pool:
        rows = pool.map(functools.partial(row, trials=int(trials), method=method), DESIGNS)
        print_table("design", METRICS, DESIGNS, rows)
        rows = pool.map(functools.partial(gap_row, trials=int(trials)), GAP_DESIGNS)
        print_table("gap between groups", GAP_METRICS, GAP_DESIGNS, rows)
