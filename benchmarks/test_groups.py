"""Metrics by group, beside the Polars expression that people would write."""

import numpy as np
import polars as pl
import pytest

import scoresweep as ss
from benchmarks.test_features import ROWS
from tests.shapes import scored

TRUTH, SCORE = pl.col("y"), pl.col("score")
HITS = TRUTH.sum().cast(pl.Float64)
EXPRESSIONS = {
    "accuracy": TRUTH.eq(SCORE.ge(0.5).cast(pl.Int64)).mean(),
    "log_loss": -pl.when(TRUTH == 1).then(SCORE).otherwise(1 - SCORE).log().mean(),
    "roc_auc": ((SCORE.rank() * TRUTH).sum() / HITS - (HITS + 1) / 2) / (pl.len() - HITS),
    "precision@10": TRUTH.top_k_by(SCORE, 10).sum() / 10,
}
KEYS = {
    "100 groups": lambda rng: rng.integers(0, 100, ROWS),
    "10,000 groups": lambda rng: rng.integers(0, 10_000, ROWS),
    "1M groups": lambda rng: rng.integers(0, 10**6, ROWS),
    "a giant among small groups": lambda rng: rng.integers(-50_000, 50_000, ROWS).clip(0),
    "adjacent groups of 10": lambda rng: np.arange(ROWS) // 10,
    "adjacent groups of 100": lambda rng: np.arange(ROWS) // 100,
}
CASES = [
    ("accuracy", "100 groups"),
    ("accuracy", "10,000 groups"),
    ("log_loss", "100 groups"),
    *(("roc_auc", keys) for keys in KEYS),
    ("precision@10", "adjacent groups of 100"),
]


@pytest.mark.parametrize("contender", ["Polars", "scoresweep"])
@pytest.mark.parametrize(("metric", "layout"), CASES)
def test_by_group(measure, metric, layout, contender):
    (y, score), keys = scored(ROWS, prevalence=0.2), KEYS[layout](np.random.default_rng(2))
    frame = pl.DataFrame({"y": y, "score": score, "key": keys})
    threshold = 0.5 if metric == "accuracy" else None

    def ours():
        return ss.evaluate_groups(y, score, groups=keys, metrics=metric, threshold=threshold)

    def theirs():
        return frame.group_by("key").agg(value=EXPRESSIONS[metric])

    if contender == "scoresweep":
        measure(f"{metric} in {layout}", ROWS, contender, ours)
    else:
        found = measure(f"{metric} in {layout}", ROWS, contender, theirs)
        np.testing.assert_allclose(found.sort("key")["value"], ours()[metric], atol=1e-9)


@pytest.mark.parametrize("contender", ["NumPy by hand", "scoresweep"])
def test_the_best_of_a_users_metric(measure, contender):
    (y, score), keys = scored(ROWS // 10), np.random.default_rng(2).integers(0, 1000, ROWS // 10)
    gain = ss.Metric.from_counts(
        lambda tp, fp, fn, tn: 3 * tp - fp, name="gain", higher_is_better=True
    )

    def by_hand():
        order, starts = np.lexsort((-score, keys)), np.bincount(keys).cumsum()[:-1]
        return [part.cumsum().max(initial=0) for part in np.split(4 * y[order] - 1, starts)]

    def ours():
        return ss.evaluate_groups(y, score, groups=keys, metrics=gain.best())["best_gain"]

    call = ours if contender == "scoresweep" else by_hand
    measure("the best of a user's metric in 1,000 groups", len(y), contender, call, by_hand())
