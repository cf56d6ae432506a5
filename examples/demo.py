"""Score ten million predictions, and show how long each metric takes."""

import time

import numpy as np

import scoresweep as ss

rng = np.random.default_rng(0)
y = rng.random(10_000_000) < 0.3
score = 1 / (1 + np.exp(1.5 - 2 * y - rng.normal(size=len(y))))
pred = score >= 0.5

ss.show_config()
print(f"\n{len(y):,} generated predictions")
for metric, second in [
    (ss.roc_auc_score, score),
    (ss.average_precision_score, score),
    (ss.pr_auc_score, score),
    (ss.log_loss, score),
    (ss.accuracy_score, pred),
    (ss.f1_score, pred),
]:
    start = time.perf_counter()
    value = metric(y, second)
    print(f"{metric.__name__:25}{value:.6f}{(time.perf_counter() - start) * 1e3:8.1f} ms")
