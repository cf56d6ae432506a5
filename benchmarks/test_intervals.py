"""Reports with intervals, each against the same report without, and the bootstrap's memory."""

import numpy as np
import pytest

import scoresweep as ss
from benchmarks.test_features import ROWS, data
from scoresweep import _threads
from tests.shapes import scored

LEVELS = {"without intervals": None, "with intervals": 0.95}


@pytest.mark.parametrize("contender", LEVELS)
def test_report(measure, contender):
    y, score, _, auc, _ = data()
    metrics = ["roc_auc", "average_precision", "log_loss", "brier", "f1", "mcc"]

    def call():
        report = ss.evaluate(y, score, threshold=0.5, metrics=metrics, level=LEVELS[contender])
        narrow = [ci.low < ci.value < ci.high < ci.low + 0.1 for ci in report.intervals.values()]
        return report["roc_auc"], sum(narrow)

    measure("six smooth metrics", ROWS, contender, call, (auc, 6 if LEVELS[contender] else 0))


@pytest.mark.parametrize("contender", LEVELS)
def test_groups(measure, contender):
    y, score, *_ = data()
    keys, level = np.random.default_rng(2).integers(0, ROWS // 100, ROWS), LEVELS[contender]
    first = ss.confidence_interval(y[keys == 0], score[keys == 0])

    def call():
        by = ss.evaluate_groups(y, score, groups=keys, metrics="roc_auc", level=level)
        return (by.low if level else by)["roc_auc"][0]

    case = f"ROC AUC in {ROWS // 100:,} groups"
    measure(case, ROWS, contender, call, first.low if level else first.value)


@pytest.mark.parametrize("contender", LEVELS)
@pytest.mark.parametrize("metrics", ["calibration_ratio", "ece", "recall@fpr=0.01 best_f1"])
def test_segments(measure, metrics, contender):
    (y, score), level = scored(ROWS // 10, prevalence=0.02), LEVELS[contender]
    options = {
        "groups": np.random.default_rng(2).integers(0, 32, len(y)),
        "metrics": metrics.split(),
    }
    by = measure(
        f"{metrics} in 32 groups",
        len(y),
        contender,
        lambda: ss.evaluate_groups(y, score, level=level, **options),
    )
    assert (
        all((by.low[name] < by.high[name]).all() for name in by) if level else len(by.sizes) == 32
    )


@pytest.mark.parametrize("threads", [2, 16])
def test_bootstrap_memory(measure, threads, monkeypatch):
    """The threads are started whatever the cores, so only the memory means anything."""
    y, score, _, auc, _ = data()
    monkeypatch.setattr(_threads, "usable_cores", lambda: threads)

    def call():
        return ss.confidence_interval(y, score, method="bootstrap", n_resamples=48, rng=0).value

    measure("memory of 48 resamples of ROC AUC", ROWS, f"{threads} threads", call, auc)
