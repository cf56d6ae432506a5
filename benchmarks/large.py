"""Runs too large to repeat. Each prints one line: python -m benchmarks.large NAME."""

import os
import signal
import sys
import threading
import time

import numpy as np

import scoresweep as ss
from benchmarks.memory import resident

BATCH = 1 << 19


def accumulate(rows):
    """Distinct scores whose AUC is known: the positives are the ranks that 4 divides."""
    step, busy = 387_420_489, 0.0  # a power of 3, so its multiples visit every rank
    with ss.Accumulator("256MB") as acc:
        for start in range(0, rows, BATCH):
            ranks = np.arange(start, min(start + BATCH, rows)) * step % rows
            y, score = ranks % 4 == 0, np.sqrt(ranks / rows)
            began = time.perf_counter()
            acc.update(y, score)
            busy += time.perf_counter() - began
        began = time.perf_counter()
        report = acc.evaluate(["roc_auc", "average_precision", "pr_auc", "ks"])
        busy += time.perf_counter() - began
    assert report["roc_auc"] == (rows // 4 - 1) / (rows // 2)
    peak = resident("VmHWM") / 1e6
    print(f"{rows:,} rows: {rows / busy / 1e6:.1f}M rows a second, whole process {peak:.0f} MB")


def accumulate_matrix(rows, classes=1000, batch=250):
    """A few columns are also kept whole, to check their values once the peak has been read."""
    rng, watched, busy = np.random.default_rng(0), [0, classes // 2, classes - 1], 0.0
    y, columns = rng.integers(classes, size=rows, dtype="i2"), np.empty((rows, 3), "f4")
    with ss.Accumulator("256MB", metrics=["roc_auc", "average_precision", "f1"]) as acc:
        for start in range(0, rows, batch):
            truth, score = y[start : start + batch], rng.random((batch, classes), "f4")
            score[np.arange(batch), truth] += 0.3
            score /= score.sum(axis=1, keepdims=True)
            columns[start : start + batch] = score[:, watched]
            began = time.perf_counter()
            acc.update(truth, score)
            busy += time.perf_counter() - began
        began = time.perf_counter()
        by = acc.evaluate_labels()
        ended = time.perf_counter() - began
    peak = resident("VmHWM") / 1e6
    for number, column in zip(watched, columns.T, strict=True):
        want = ss.evaluate(y == number, column, metrics=["roc_auc", "average_precision"])
        assert {name: by[name][number] for name in want} == dict(want)
    print(
        f"{rows:,} x {classes:,} scores: {busy:.1f} s to update, {ended:.1f} s to evaluate, "
        f"whole process {peak:.0f} MB"
    )


def beyond_32_bits():
    """One-byte inputs, with one cell and one score that each hold more than 2 ** 31 rows."""
    rows, few = 2**31 + 10**6, 1000
    y, score = np.ones(rows, np.uint8), np.ones(rows, np.uint8)
    y[-few:], score[-few // 4 :] = 0, 0
    began = time.perf_counter()
    assert ss.roc_auc_score(y, score) == 0.25 + 0.75 / 2
    assert ss.confusion_matrix(y, score).tolist() == [[250, 750], [0, rows - few]]
    assert ss.accuracy_score(y.view(bool), score.view(bool), normalize=False) == rows - 750
    assert ss.confusion_matrix_at_thresholds(y, score)[3].tolist() == [rows - few] * 2
    print(f"{rows:,} rows: four exact results in {time.perf_counter() - began:.1f} s")


def interrupt():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    rng = np.random.default_rng(0)
    y, score, delays = rng.random(10**8) < 0.5, rng.random(10**8), []

    def press(sent):
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    for metric in ss.roc_auc_score, ss.roc_curve, ss.log_loss:
        for wait in np.linspace(0.02, 1.2, 6):
            sent = []
            threading.Timer(wait, press, [sent]).start()
            try:
                while True:
                    metric(y, score)
            except KeyboardInterrupt:
                delays.append(time.perf_counter() - sent[0])
    print(f"Ctrl-C on 100M rows: answered within {max(delays) * 1e3:.0f} ms, {len(delays)} tries")


RUNS = {
    "200M": lambda: accumulate(200_000_000),
    "1B": lambda: accumulate(1_000_000_000),
    "2Mx1000": lambda: accumulate_matrix(2_000_000),
    "2G": beyond_32_bits,
    "interrupt": interrupt,
}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in RUNS:
        sys.exit(f"name one of: {', '.join(RUNS)}")
    RUNS[sys.argv[1]]()
