"""A simulation of larger machines, and ten times the size on each axis that has a limit."""

import functools
import time

import numpy as np
import pytest

import scoresweep as ss
from benchmarks.memory import extra_peak
from scoresweep import _threads
from tests.shapes import as_probabilities, labelled, scored, tagged, wide

ROWS, CORES = 10**7, [2, 16, 64, 192]
MEMORY_NOISE = 20e6  # the allocator's own slack, below which a rise means nothing


@functools.cache
def inputs():
    rng = np.random.default_rng(3)
    binary, matrix = scored(ROWS), as_probabilities(*wide(50_000, 1000))
    weights, keys = rng.random(ROWS), rng.integers(100_000, size=ROWS)
    tied, labels, tags = (binary[0], binary[1].round(4)), labelled(ROWS, 300), tagged(20_000, 527)
    few = binary[0][:100_000], binary[1][:100_000]
    return {
        "ROC AUC": lambda: ss.roc_auc_score(*binary),
        "weighted average precision": lambda: ss.average_precision_score(
            *binary, sample_weight=weights
        ),
        "ROC AUC of ties": lambda: ss.roc_auc_score(*tied),
        "ROC curve": lambda: ss.roc_curve(*binary),
        "operating points": lambda: ss.evaluate(
            *binary, metrics=["best_f1", "miscalibration", "ece"]
        ),
        "confusion matrix": lambda: ss.confusion_matrix(*labels),
        "multiclass report": lambda: ss.evaluate(*matrix),
        "multilabel report": lambda: ss.evaluate(*tags, task="multilabel", threshold=0.5),
        "groups": lambda: ss.evaluate_groups(
            *binary, groups=keys, threshold=0.5, metrics=["roc_auc", "f1", "mrr"]
        ),
        "bootstrap": lambda: ss.confidence_interval(*few, metric="ks", rng=0),
    }


CALLS = [
    "ROC AUC",
    "weighted average precision",
    "ROC AUC of ties",
    "ROC curve",
    "operating points",
    "confusion matrix",
    "multiclass report",
    "multilabel report",
    "groups",
    "bootstrap",
]


def cost(call):
    """The least CPU time of three calls, and the most extra memory."""
    seconds, peaks = [], []
    for _ in range(3):
        with extra_peak() as peak:
            start = time.process_time()
            call()
            seconds.append(time.process_time() - start)
        peaks.append(peak.bytes or 0)
    return min(seconds), max(peaks)


@pytest.mark.parametrize("name", CALLS)
def test_simulated_cores(name, monkeypatch, capsys):
    """The package is told that it has so many cores, and its threads share the real ones.

    That shows the work and the memory that more threads add, but not their speed.
    """
    costs = []
    for cores in CORES:
        monkeypatch.setattr(_threads, "usable_cores", lambda cores=cores: cores)
        costs.append(cost(inputs()[name]))
    with capsys.disabled():
        shown = (
            f"{n} cores {s * 1e3:,.0f} ms {b / 1e6:,.0f} MB"
            for n, (s, b) in zip(CORES, costs, strict=True)
        )
        print(f"\n{name}, simulated:", *shown, sep=" | ")
    (seconds, memory), *others = costs
    assert max(own for own, _ in others) <= 2 * seconds
    assert max(own for _, own in others) <= 2 * max(memory, MEMORY_NOISE)


def dense_table(cells):
    labels = int(cells**0.5)
    return functools.partial(ss.confusion_matrix, *labelled(cells // 4, labels))


def counts_by_group(groups, labels):
    y, pred = labelled(200_000, labels)
    keys = np.arange(len(y)) % groups
    return lambda: ss.evaluate_groups(
        y, y_pred=pred, groups=keys, metrics="f1_macro", zero_division=0
    )


def resamples(count):
    rows = scored(1000)
    return lambda: ss.confidence_interval(*rows, metric="ks", n_resamples=count, rng=0)


def rows_of_a_table(method, count):
    sweep = ss.Sweep(*scored(10**6))
    return functools.partial(method, sweep, count)


AXES = {
    "cells of a dense table": (dense_table, 10**6),
    "groups, of 500 labels": (lambda size: counts_by_group(size, 500), 5000),
    "labels, in 5,000 groups": (lambda size: counts_by_group(5000, size), 500),
    "resamples": (resamples, 10_000),
    "bins of a calibration": (functools.partial(rows_of_a_table, ss.Sweep.calibration), 1000),
    "quantiles of a table": (functools.partial(rows_of_a_table, ss.Sweep.table), 100_000),
}


@pytest.mark.parametrize("times", [1, 10])
@pytest.mark.parametrize("axis", AXES)
def test_ten_times_the_size(measure, axis, times):
    make, size = AXES[axis]
    measure(f"growth with {axis}", size, f"{size * times:,}", make(size * times))
