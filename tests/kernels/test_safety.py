"""Kernels survive an input that changes under them, and leak nothing."""

import contextlib
import gc
import sys
import threading
import tracemalloc
import warnings

import numpy as np
import pytest

import scoresweep as ss
from tests import oracles
from tests.shapes import labelled, scored, softmax


def calls_on(n):
    (y, score), (actual, called), (classes, matrix) = scored(n), labelled(n), softmax(n // 4, 4)
    weights = np.ones(n)
    calls = [
        lambda: ss.roc_auc_score(y, score),
        lambda: ss.roc_auc_score(y, score, sample_weight=weights),
        lambda: ss.precision_recall_curve(y, score),
        lambda: ss.f1_score(actual, called, average="macro"),
        lambda: ss.cohen_kappa_score(actual, called, weights="linear"),
        lambda: ss.log_loss(classes, matrix),
        lambda: ss.top_k_accuracy_score(classes, matrix),
        lambda: ss.average_precision_score(classes, matrix, average="micro"),
        lambda: ss.evaluate(classes, matrix, from_logits=True),
        lambda: ss.evaluate(y, score, metrics=["best_f1", "ece", "miscalibration", "lift@10%"]),
        lambda: ss.evaluate_groups(y, score, groups=actual, metrics=["roc_auc", "ndcg@5", "brier"]),
    ]
    return calls, [y, score, weights, actual, called, classes, matrix.reshape(-1)]


def test_another_thread_changing_the_input_cannot_crash_a_call(many_cores):
    calls, arrays = calls_on(40_000)
    done = threading.Event()

    def meddle():
        rng = np.random.default_rng(0)
        while not done.is_set():
            for array in arrays:
                kept = array.copy()
                array[rng.integers(len(array)) :: 7] = rng.choice([0, 1, -5, 2**40])
                array[:] = kept[::-1]

    meddler = threading.Thread(target=meddle)
    meddler.start()
    try:
        for call in calls * 15:
            with contextlib.suppress(ValueError, RuntimeError), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                call()
    finally:
        done.set()
        meddler.join()
    y, score = arrays[:2]
    assert ss.roc_auc_score(y, score) == oracles.roc_auc_of_tally(
        *oracles.sorted_tally(y, score)[1:]
    )


@pytest.mark.parametrize("failing", [False, True])
def test_repeated_calls_leak_nothing(many_cores, failing):
    calls, arrays = calls_on(20_000)
    if failing:
        arrays[1][-1] = arrays[2][-1] = arrays[6][-1] = np.nan
        calls[3:5] = [lambda: ss.f1_score(arrays[3], arrays[4]), lambda: ss.f1_score(*arrays[:2])]

    def memory_after(rounds):
        for call in calls * rounds:
            with pytest.raises(ValueError) if failing else contextlib.nullcontext():
                call()
        # Python's cache keeps the names of looked-up attributes.
        sys._clear_internal_caches() if sys.version_info >= (3, 13) else sys._clear_type_cache()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        # Caches fill up at first. A leak would go on growing in every stretch.
        growth = np.diff([memory_after(25) for _ in range(6)])
        assert growth.min() < 25 * 64
    finally:
        tracemalloc.stop()
