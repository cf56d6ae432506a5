"""The names, their list, and what it takes to add one."""

from pathlib import Path

import numpy as np
import pytest

import scoresweep as ss
from tests.shapes import scored, softmax

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("auroc", "roc_auc"),
        ("auc", "roc_auc'"),
        ("AP", "average_precision'"),
        ("ap_macro", "average_precision_macro"),
        ("macro_auc", "roc_auc_macro"),
        ("ROC_AUC", "roc_auc"),
        ("roc_auc_score", "roc_auc"),
        ("precison_macro", "precision_macro"),
        ("macro_f1", "f1_macro"),
        ("logloss", "log_loss"),
        ("accuracy@k", "accuracy"),
        ("roc_auc@fpr=0.1_macro", "roc_auc"),
    ],
)
def test_an_unknown_name_suggests_the_nearest(name, nearest):
    with pytest.raises(ValueError, match=f"unknown metric.*Did you mean '{nearest}.*list_metrics"):
        ss.evaluate([0, 1], [0, 1], metrics=name)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("f-1", r"beta in 'f-1' must be a number in \[0, inf\)"),
        ("roc_auc@fpr=0", r"must be a number in \(0, 1\]"),
        ("accuracy@0", "must be an integer of at least 1"),
        ("accuracy@1.5", "must be an integer of at least 1"),
        ("recall@fpr=2", r"must be a number in \[0, 1\]"),
        ("threshold:recall@precision=-1", r"must be a number in \[0, 1\]"),
        ("lift@0%", r"must be a number in \(0, 100\]"),
        ("ndcg@0", "must be an integer of at least 1"),
        ("ece@1e9", "must be an integer of at least 1 and at most 10,000"),
        ("best_roc_auc", "goes before any metric of predicted labels"),
        ("threshold:f1", "goes before a 'best_' name"),
        (ss.f1_score, "named by a string"),
    ],
)
def test_a_bad_parameter_is_told_its_range(name, message):
    with pytest.raises(ValueError, match=message):
        ss.evaluate([0, 1], [0, 1], metrics=[name])


def test_parameters_equal_the_drop_in_and_names_stay_as_written():
    (y, score), (classes, matrix) = scored(300_000), softmax(200, 6)
    assert ss.evaluate(y, score, threshold=0.5, metrics=["f.5", "f0.50", "roc_auc@fpr=2e-2"]) == {
        "f.5": ss.fbeta_score(y, score >= 0.5, beta=0.5),
        "f0.50": ss.fbeta_score(y, score >= 0.5, beta=0.5),
        "roc_auc@fpr=2e-2": ss.roc_auc_score(y, score, max_fpr=0.02),
    }
    report = ss.evaluate(classes, matrix, metrics="accuracy@3")
    assert report["accuracy@3"] == ss.top_k_accuracy_score(classes, matrix, k=3)


def test_a_sweep_seeks_the_lowest_value_of_a_loss():
    sweep = ss.Sweep(*scored(200))
    assert sweep.best("hamming_loss").threshold == sweep.best("accuracy").threshold
    point = sweep.best("fnr", max_fpr=0.1)
    assert point.value == pytest.approx(1 - sweep.best("recall", max_fpr=0.1).value)


def test_the_docs_table_is_the_catalogues():
    assert ss.list_metrics().to_markdown() in (DOCS / "metrics.md").read_text("utf-8")


def test_values_lie_in_their_ranges_and_improve_in_their_directions():
    y, matrix = softmax(300, 8)
    worse = np.roll(matrix, 1, axis=0)
    telling = {"recall@precision=0.9": "recall@precision=0.15", "hit_rate@10": "hit_rate@1"}
    for name, _, bounds, direction, _ in zip(*ss.list_metrics().values(), strict=True):
        binary, name = not name.startswith("accuracy@"), telling.get(name, name)
        good, bad = (
            ss.evaluate(y == 0, scores[:, 0], threshold=0.2, metrics=name)[name]
            if binary
            else ss.evaluate(y, scores, metrics=name)[name]
            for scores in (matrix, worse)
        )
        low, high = map(float, bounds.split(" to "))
        assert low <= min(good, bad) <= max(good, bad) <= high
        assert direction == "neither" or (good > bad) == (direction == "higher")
