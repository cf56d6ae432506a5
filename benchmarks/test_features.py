"""Reports, plots, intervals and the accumulator, each against its natural baseline."""

import functools
import io

import numpy as np
import pytest
import sklearn.metrics
from matplotlib.figure import Figure

import scoresweep as ss
from benchmarks.contenders import numpy_auc
from tests.shapes import scored

ROWS = 10**7


@functools.cache
def data():
    y, score = scored(ROWS)
    other = score + np.random.default_rng(1).normal(size=ROWS) / 10
    return y, score, other, numpy_auc(y, score), numpy_auc(y, other)


@pytest.mark.parametrize("metrics", ["average_precision", "average_precision roc_auc pr_auc ks"])
def test_many_areas(measure, metrics):
    y, score, *_ = data()
    want = ss.Sweep(y, score).average_precision()

    def call():
        return ss.evaluate(y, score, metrics=metrics.split())["average_precision"]

    measure("evaluate", ROWS, metrics, call, want)


@pytest.mark.parametrize("contender", ["ROC AUC", "interval", "paired test"])
def test_delong(measure, contender):
    y, score, other, auc, other_auc = data()
    call, want = {
        "ROC AUC": (lambda: ss.roc_auc_score(y, score), auc),
        "interval": (lambda: ss.confidence_interval(y, score, method="delong").value, auc),
        "paired test": (
            lambda: ss.compare(y, score, other, method="delong").difference,
            auc - other_auc,
        ),
    }[contender]
    measure("DeLong", ROWS, contender, call, want)


@pytest.mark.parametrize("contender", ["scikit-learn loop", "scoresweep"])
def test_bootstrap(measure, contender):
    rows = 100_000
    y, score = scored(rows)

    def loop():
        rng = np.random.default_rng(0)
        draws = (rng.integers(0, rows, rows) for _ in range(1000))
        return np.std([sklearn.metrics.roc_auc_score(y[i], score[i]) for i in draws])

    def ours():
        return ss.confidence_interval(y, score, method="bootstrap", n_resamples=1000, rng=0).stderr

    call, want = (
        ours if contender == "scoresweep" else loop,
        ss.confidence_interval(y, score).stderr,
    )
    measure("1,000 resamples of ROC AUC", rows, contender, call, want, rtol=0.1)


@pytest.mark.parametrize("plot", ["plot_roc", "plot_pr"])
def test_plots(measure, plot):
    y, score, *_ = data()

    def call():
        figure = Figure()
        ax = getattr(ss.Sweep(y, score), plot)(figure.subplots())
        figure.savefig(io.BytesIO())
        return len(ax.lines)

    measure("sweep, draw and save", ROWS, plot, call, 2)


def test_small_updates(measure):
    y, score = scored(256)
    with ss.Accumulator() as acc:

        def thousand():
            for _ in range(1000):
                acc.update(y, score)

        measure("1,000 updates", 256, "Accumulator", thousand)
        assert acc.evaluate("roc_auc")["roc_auc"] == numpy_auc(y, score)


@pytest.mark.parametrize("contender", ["f1_score", "decisions", "scores", "scores at a threshold"])
def test_small_report(measure, contender):
    y, score = scored(100)
    decided = (score >= 0.5).astype(np.int64)
    f1 = sklearn.metrics.f1_score(y, decided)
    call, want = {
        "f1_score": (lambda: ss.f1_score(y, decided), f1),
        "decisions": (lambda: ss.evaluate(y, y_pred=decided)["f1"], f1),
        "scores": (lambda: ss.evaluate(y, score)["roc_auc"], numpy_auc(y, score)),
        "scores at a threshold": (lambda: ss.evaluate(y, score, threshold=0.5)["f1"], f1),
    }[contender]
    measure("default evaluate", 100, contender, call, want)


@pytest.mark.parametrize("metric", ["making the sweep", "f1", "mcc", "precision_macro"])
def test_best_threshold(measure, metric):
    y, score, *_ = data()
    if metric == "making the sweep":
        measure("Sweep.best", ROWS, metric, lambda: ss.Sweep(y, score))
        return
    sweep = ss.Sweep(y, score)
    want = ss.evaluate(y, score, threshold=sweep.best(metric).threshold, metrics=metric)[metric]
    measure(
        "Sweep.best",
        ROWS,
        metric,
        lambda: sweep.best(metric).value,
        want,
    )
