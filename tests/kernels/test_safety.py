"""Kernels check what they trust, and survive an input that changes under them."""

import contextlib
import gc
import sys
import threading
import tracemalloc
import warnings

import numpy as np
import pytest

import scoresweep as ss
from scoresweep._kernels import (
    classwise,
    counting,
    curves,
    indicators,
    integrals,
    rankings,
    rowscan,
    scanning,
)
from scoresweep._kernels.columns import Column
from scoresweep._kernels.entries import Entries, rank_logits
from scoresweep._kernels.ladders import Ladders
from scoresweep._kernels.partition import BucketMap, Lane
from scoresweep._kernels.rows import Rows
from scoresweep._kernels.sweeping import Direct
from scoresweep._kernels.tiles import Matrix, copy_columns
from tests import oracles
from tests.shapes import labelled, scored, softmax

INTS, REALS = np.zeros(4, np.int64), np.zeros(4)
ROWS = Rows(INTS, REALS, None, 1, 0, None)
GRID, MARKS = np.zeros((4, 3)), np.zeros((4, 3), np.uint8)
ENTRIES = Entries(GRID, INTS, None, None, False)
LADDERS = Ladders(ENTRIES, 0, 3, [4, 0, 0])


@pytest.mark.parametrize(
    "call",
    [
        lambda: Rows(INTS, REALS[:3], None, 1, 0, None),
        lambda: Rows(INTS, REALS, REALS[:3], 1, 0, None),
        lambda: Lane(BucketMap(INTS, 1), ROWS, 3).scatter(ROWS, 0, 4),
        lambda: Lane(BucketMap(INTS, 1), ROWS, 9).scatter(ROWS, 0, 5),
        lambda: Direct(ROWS).write_points(np.zeros(7, "u1"), REALS.copy(), REALS.copy()),
        lambda: counting.count_pairs(Column(INTS), Column(INTS[:3]), None, 0, 4, 0, 1, False),
        lambda: scanning.label_range(Column(INTS), -1, 2),
        lambda: integrals.sum_points(
            REALS, REALS[:3], 1, 1, False, 1, np.zeros(integrals.SUM_COUNT)
        ),
        lambda: curves.turning_points(REALS, REALS, False, 1, 0, 5),
        lambda: curves.trapezoid(Column(REALS), Column(REALS), 0, 4),
        lambda: classwise.hinge_losses(INTS, np.zeros((3, 3)), REALS.copy()),
        lambda: classwise.binary_squared_errors(Column(INTS), Column(REALS[:3]), (0, 1)),
        lambda: Matrix(REALS),
        lambda: copy_columns(GRID, [0, 3]),
        lambda: Entries(GRID, INTS[:3], None, None, False),
        lambda: Entries(GRID, MARKS[:, :2].copy(), None, None, False),
        lambda: Entries(GRID, INTS, REALS[:3], None, False),
        lambda: Entries(GRID, INTS, None, np.zeros((4, 3)), False),
        lambda: rank_logits(REALS.copy(), np.zeros((4, 3))),
        lambda: Ladders(ENTRIES, 1, 4, [1, 1, 1]),
        lambda: Ladders(ENTRIES, 0, 3, [1, 1]),
        lambda: Ladders(ENTRIES, 0, 3, [1, -1, 1]),
        lambda: LADDERS.count(0, 5, 8, np.zeros(LADDERS.places)),
        lambda: LADDERS.count(0, 4, 8, np.zeros(LADDERS.places - 1)),
        lambda: LADDERS.count_wrong_pairs(0, 4, 8, np.zeros((3, 2), np.int64)),
        lambda: LADDERS.sweep(np.zeros(LADDERS.places), 1, np.zeros((3, 3))),
        lambda: rowscan.survey(Matrix(GRID), 0, 5, None, None, False),
        lambda: rowscan.survey(Matrix(GRID), 0, 4, None, np.zeros(3, np.int32), False),
        lambda: rowscan.softmax(Matrix(GRID), 0, 4, np.zeros(4, np.int32), np.zeros((4, 3))),
        lambda: rowscan.own_scores(Matrix(GRID), Column(INTS[:3])),
        lambda: rowscan.classes_ahead(Matrix(GRID), Column(INTS[:3])),
        lambda: indicators.write_marks(Column(INTS), 0, 4, None, np.zeros(3, np.uint8)),
        lambda: indicators.count_unweighted(MARKS, MARKS, np.zeros((2, 4), np.int64)),
        lambda: indicators.count_by_label(MARKS, MARKS, REALS, INTS[:3], np.zeros((1, 3, 6))),
        lambda: rankings.coverages(np.zeros((4, 2), "u1"), np.zeros((4, 3), "i8"), REALS.copy()),
    ],
)
def test_lengths_that_do_not_fit_are_refused(call):
    with pytest.raises(ValueError, match=r"fit|differ|outside|room"):
        call()


def test_ladders_survive_more_positives_and_other_classes_than_they_were_told_of():
    classes = np.array([0, 0, 0, 99, -1] * 200)
    entries = Entries(np.arange(3000.0).reshape(-1, 3), classes, None, None, False)
    ladders = Ladders(entries, 0, 3, [2, 0, 5])
    counts = np.zeros(ladders.places)
    assert ladders.count(0, 1000, 64, counts)
    assert (ladders.places, counts.sum()) == (5 + 1 + 1, 3 * 600)


def test_a_failed_allocation_is_a_memory_error():
    huge = np.broadcast_to(np.arange(4096.0), (2**36, 4096))
    rows = Rows(huge, huge, None, 1, None, None)
    with pytest.raises(MemoryError):
        Lane(BucketMap(INTS, 1), rows, rows.size)
    with pytest.raises(MemoryError):
        Direct(rows)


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
        sys._clear_type_cache()  # it keeps the names of looked-up attributes
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        # Caches fill up at first. A leak would go on growing in every stretch.
        growth = np.diff([memory_after(25) for _ in range(6)])
        assert growth.min() < 25 * 64
    finally:
        tracemalloc.stop()
