"""Ranking, calibration and operating points, against what people use for them today."""

import functools

import numpy as np
import polars as pl
import pytest
from sklearn.isotonic import IsotonicRegression

import scoresweep as ss
from benchmarks.contenders import on_tensors
from tests.shapes import scored

ROWS, QUERIES, DEPTH = 10**7, 100_000, 10
TEN = [
    "roc_auc",
    "average_precision",
    "ks",
    "eer",
    "roc_auc@fpr=0.1",
    "best_f1",
    "threshold:best_mcc",
    "recall@fpr=0.01",
    "precision@recall=0.8",
    "lift@10%",
]


@functools.cache
def data():
    return scored(ROWS)


@functools.cache
def rankers():
    rng = np.random.default_rng(2)
    (y, score), query = data(), rng.integers(QUERIES, size=ROWS)
    grade = y * rng.integers(1, 4, ROWS)
    frame = pl.DataFrame({"grade": grade, "score": score, "query": query})
    names = [f"ndcg@{DEPTH}", "mrr", f"recall@{DEPTH}"]

    def dcg(grades):
        top = grades.head(DEPTH)
        return (top / (pl.int_range(top.len()) + 2).log(2)).sum()

    def polars():
        ideal = pl.col("grade").sort(descending=True)
        ranked = pl.col("grade").sort_by("score", descending=True)
        by = frame.group_by("query").agg(
            ndcg=dcg(ranked) / dcg(ideal),
            mrr=1 / ((ranked > 0).arg_max() + 1),
            recall=(ranked.head(DEPTH) > 0).sum() / (pl.col("grade") > 0).sum(),
        )
        return by.drop("query").drop_nans().mean().row(0)

    def ours():
        by = ss.evaluate_groups(grade, score, groups=query, metrics=names)
        return tuple(by.mean(name) for name in names)

    return {"Polars": polars, "scoresweep": ours}


@pytest.mark.parametrize("contender", ["Polars", "scoresweep"])
def test_ranking(measure, contender):
    calls = rankers()
    want = calls["scoresweep"]() if contender == "Polars" else None
    measure("NDCG@10, MRR and recall@10 in 100,000 groups", ROWS, contender, calls[contender], want)


def named(name):
    return lambda: ss.evaluate(*data(), metrics=name)[name]


def test_isotonic_regression(measure):
    y, score = data()
    fit = measure(
        "miscalibration", ROWS, "scikit-learn", lambda: IsotonicRegression().fit(score, y)
    )
    want = np.mean((score - y) ** 2) - np.mean((fit.predict(score) - y) ** 2)
    assert named("miscalibration")() == pytest.approx(want, rel=1e-6)


def test_calibration_error_of_torchmetrics(measure):
    call = on_tensors("binary_calibration_error", n_bins=15)(*data())
    measure("ece", ROWS, "torchmetrics", call, named("ece")(), rtol=1e-4)


@pytest.mark.parametrize("name", ["miscalibration", "ece"])
def test_calibration(measure, name):
    measure(name, ROWS, "scoresweep", named(name))


@pytest.mark.parametrize("names", [["average_precision"], TEN], ids=["one", "ten"])
def test_ten_metrics_of_one_sweep(measure, names):
    contender = "all ten" if len(names) > 1 else "average precision alone"
    measure(
        "ten metrics of the sweep", ROWS, contender, lambda: ss.evaluate(*data(), metrics=names)
    )
