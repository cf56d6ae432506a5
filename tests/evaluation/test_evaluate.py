import math

import numpy as np
import pytest

import scoresweep as ss
from scoresweep._sources.memory import source
from scoresweep.exceptions import UndefinedMetricWarning
from tests import oracles
from tests.shapes import labelled, scored, softmax

OF_LABELS = {
    "accuracy": ss.accuracy_score,
    "balanced_accuracy": ss.balanced_accuracy_score,
    "mcc": ss.matthews_corrcoef,
}


@pytest.mark.parametrize("weights", [None, np.arange(200) % 3 / 2])
@pytest.mark.parametrize("names", [(0, 1), (False, True), ("spam", "ham")])
def test_binary_scores(weights, names):
    y, score = scored(200)
    pred, weighted = score >= 0.4, {"sample_weight": weights}
    pos_label = "ham" if "ham" in names else None
    report = ss.evaluate(np.array(names)[y], score, threshold=0.4, pos_label=pos_label, **weighted)
    assert report.to_dict() == pytest.approx(
        {
            "roc_auc": ss.roc_auc_score(y, score, **weighted),
            "average_precision": ss.average_precision_score(y, score, **weighted),
            "pr_auc": ss.pr_auc_score(y, score, **weighted),
            "ks": float(oracles.ks(y, score, weights)),
            "log_loss": ss.log_loss(y, score, **weighted),
            "brier": ss.brier_score_loss(y, score, **weighted),
            **{name: metric(y, pred, **weighted) for name, metric in OF_LABELS.items()},
            **{
                name: getattr(ss, f"{name}_score")(y, pred, **weighted)
                for name in ("precision", "recall", "specificity", "f1")
            },
        },
        rel=1e-13,
    )
    assert "threshold 0.4" in str(report)
    assert report.to_pandas()["f1"] == report["f1"]


@pytest.mark.parametrize("average", ["micro", "macro", "weighted"])
def test_a_score_matrix_in_the_order_of_labels(average):
    y, matrix = softmax(200, 3)
    names, pred = np.array(["c", "a", "b"]), matrix.argmax(axis=1)
    want = {
        f"roc_auc_{average}": ss.roc_auc_score(y, matrix, multi_class="ovr", average=average),
        f"pr_auc_{average}": ss.pr_auc_score(y, matrix, average=average),
        f"jaccard_{average}": ss.jaccard_score(y, pred, average=average),
        "roc_auc": ss.roc_auc_score(y, matrix, multi_class="ovr"),
        "kappa": ss.cohen_kappa_score(y, pred),
        "log_loss": ss.log_loss(y, matrix),
        "brier": ss.brier_score_loss(y, matrix),
    }
    report = ss.evaluate(names[y], matrix, labels=names, metrics=list(want))
    assert list(report) == list(want)
    assert report.to_dict() == pytest.approx(want, rel=1e-13)


def test_the_default_is_what_the_inputs_define():
    (y, logits), (classes, matrix) = scored(50, "logits"), softmax(50, 3)
    assert list(ss.evaluate(y, logits)) == ["roc_auc", "average_precision", "pr_auc", "ks"]
    assert {"roc_auc_macro", "log_loss", "f1_macro"} <= set(ss.evaluate(classes, matrix))
    assert "log_loss" not in ss.evaluate(classes, matrix / 2, from_logits=False)
    assert {"roc_auc", "f1"} <= set(ss.evaluate(*softmax(50, 2)))
    assert "f1" in ss.evaluate(y, y_pred=logits > 0)
    assert "f1_macro" in ss.evaluate(y + 1, y_pred=y + 1)


def test_averages_of_hard_labels_follow_labels():
    y, pred = labelled(100, 4)
    for labels in None, [3, 1, 8]:
        for average in "micro", "macro", "weighted":
            name = f"specificity_{average}"
            want = ss.specificity_score(y, pred, labels=labels, average=average)
            report = ss.evaluate(y, y_pred=pred, labels=labels, metrics=name, zero_division=0)
            assert report[name] == want


def test_a_label_that_weighs_nothing_is_left_out():
    report = ss.evaluate([0, 1, 2], y_pred=[0, 1, 1], sample_weight=[1, 1, 0], metrics="f1_macro")
    assert report["f1_macro"] == 1


def test_all_areas_come_from_one_ordering(monkeypatch):
    calls, real = [], source.sweep_statistics
    monkeypatch.setattr(source, "sweep_statistics", lambda *args: calls.append(1) or real(*args))
    assert len(ss.evaluate(*scored(50), threshold=0.5)) == 13
    assert len(calls) == 1


def test_masks_with_an_ignored_label():
    y, score = (side.reshape(5, 4, 3) for side in scored(60))
    y[0], score[0, 0] = 255, np.nan
    want = ss.evaluate(y[1:].ravel(), score[1:].ravel(), threshold=0.5)
    assert ss.evaluate(y, score, threshold=0.5, ignore_label=255) == want
    score[2, 0, 0] = np.nan
    with pytest.raises(ValueError, match="row 24"):
        ss.evaluate(y, score, ignore_label=255)


def test_weights_are_not_printed_as_rows():
    rows, weights = ([0, 1], [1, 2]), {"sample_weight": [3, 4]}
    assert str(ss.evaluate(*rows)).startswith("2 rows")
    assert str(ss.evaluate(*rows, **weights)).startswith("total weight 7")
    assert "rows" not in str(ss.evaluate_groups(*rows, groups=[1, 1], **weights))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_columns_named_for_the_classes_in_another_order(library):
    frame = pytest.importorskip(library).DataFrame({"b": [0.1, 0.8], "a": [0.9, 0.2]})
    with pytest.raises(ValueError, match="reorder them"):
        ss.evaluate(["a", "b"], frame)
    assert ss.evaluate(["a", "b"], frame, labels=["b", "a"])["accuracy"] == 1


def test_an_ignored_string_label():
    report = ss.evaluate(["?", "n", "y"], [9, 1, 2], pos_label="y", ignore_label="?", threshold=2)
    assert report["roc_auc"] == report["f1"] == 1


def test_undefined_is_nan_with_a_warning():
    with pytest.warns(UndefinedMetricWarning, match="roc_auc, precision"):
        report = ss.evaluate(
            [1, 1], [1, 2], threshold=5, metrics=["roc_auc", "precision", "recall"]
        )
    assert math.isnan(report["roc_auc"])
    assert report["recall"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "pass y_score, y_pred or both"),
        ({"y_score": [1, 2, 3], "metrics": ["auroc"]}, "unknown metric 'auroc'.*roc_auc"),
        ({"y_score": [1, 2, 3], "metrics": []}, "metrics is empty"),
        ({"y_score": [1, 2, 3], "metrics": "f1"}, "needs a threshold"),
        ({"y_score": [1, 2, 3], "metrics": "roc_auc_macro"}, "needs a matrix"),
        ({"y_score": [1, 2, 3], "metrics": "brier"}, "2 at row 1: a probability"),
        ({"y_score": [1, 2, 3], "threshold": math.nan}, "threshold must be"),
        ({"y_score": [1, math.nan, 3], "threshold": 1, "metrics": "f1"}, "row 1"),
        ({"y_score": [1, 2, 3], "y_pred": [0, 1, 1], "threshold": 1}, "cannot go with y_pred"),
        ({"y_score": np.eye(3), "labels": [0, 1]}, "scores 3 classes, but labels has 2"),
        ({"y_pred": [0, 1, 1], "metrics": "ks"}, "needs y_score"),
        ({"y_score": np.eye(3, 2), "threshold": 0.5}, r"such as y_score\[:, 1\]"),
        ({"y_pred": [0, 1, 2], "metrics": "f1"}, "3 classes.*use f1_macro"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        ss.evaluate([0, 1, 1], **options)
