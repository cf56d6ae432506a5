"""Intervals of an Accumulator and of Dask equal those of the same rows in memory."""

import pickle

import numpy as np
import pytest

import scoresweep as ss
from tests.streaming.batches import KINDS, assert_same, fed, heard

pytestmark = pytest.mark.usefixtures("tiny_limits")
AREAS = ["roc_auc", "average_precision", "pr_auc", "roc_auc@fpr=0.3"]
OF_SUMS = ["brier", "ece", "calibration_ratio", "net_benefit@0.3"]
OF_TABLE = ["accuracy", "balanced_accuracy", "mcc", "kappa", "f1_macro", "recall_weighted"]
METRICS = {
    "binary": [*AREAS, *OF_SUMS, "log_loss", "precision", "f1", *OF_TABLE],
    "tied binary": AREAS,
    "binary logits": ["roc_auc", "log_loss", "recall"],
    "binary and predictions": ["roc_auc", "specificity", "mcc"],
    "pair": ["roc_auc", "brier", "f1"],
    "classes": ["log_loss", "ece@4", "accuracy@2", *OF_TABLE],
    "named classes": OF_TABLE,
    "classes and predictions": ["brier", *OF_TABLE],
    "logits": ["log_loss", "f1_macro"],
    "hard labels": OF_TABLE,
    "multilabel": ["log_loss", "f1_samples", "roc_auc_samples"],
    "multilabel with gaps": ["brier", "calibration_ratio", "precision_samples"],
}


def case(kind, frequencies):
    rows, options = KINDS[kind]
    if frequencies:
        rows = rows._replace(sample_weight=np.arange(len(rows.y_true)) % 4)
    return rows, options, {"level": 0.9, "weights_are": "frequency"}


def on_dask(function, rows, **options):
    array, dask = map(pytest.importorskip, ["dask.array", "scoresweep.dask"])
    given = {name: values for name, values in rows._asdict().items() if values is not None}
    chunked = {name: array.from_array(values, {0: 130}) for name, values in given.items()}
    return heard(getattr(dask, function), **chunked, **options)[0]


@pytest.mark.parametrize("frequencies", [False, True])
@pytest.mark.parametrize("kind", METRICS)
def test_all_the_rows(kind, frequencies, monkeypatch):
    (rows, options, asked), metrics = case(kind, frequencies), METRICS[kind]
    want = heard(ss.evaluate, **rows._asdict(), metrics=metrics, **options, **asked)[0]
    for acc in fed(rows, "8kB", **options), fed(rows, metrics=metrics, **options):
        acc = pickle.loads(pickle.dumps(acc))
        assert_same(heard(acc.evaluate, metrics, **asked)[0], want, exact=False)
    monkeypatch.setattr("scoresweep._sources.dask.ranges.LEAST_TARGET", 100)
    assert_same(on_dask("evaluate", rows, metrics=metrics, **options, **asked), want, exact=False)


@pytest.mark.parametrize("frequencies", [False, True])
@pytest.mark.parametrize("kind", ["binary", "pair", "logits", "multilabel with gaps"])
def test_each_label(kind, frequencies):
    (rows, options, asked), metrics = case(kind, frequencies), [*AREAS, *OF_SUMS, "recall", "mcc"]
    asked |= {"metrics": metrics}
    want = heard(ss.evaluate_labels, **rows._asdict(), **options, **asked)[0]
    assert_same(heard(fed(rows, "8kB", **options).evaluate_labels, **asked)[0], want, exact=False)
    assert_same(on_dask("evaluate_labels", rows, **options, **asked), want, exact=False)


@pytest.mark.parametrize(
    ("kind", "metric", "reason"),
    [
        ("binary", "ks", "it comes from the bootstrap"),
        ("binary", "ndcg@3", "a metric of the top rows has none"),
        ("classes", "roc_auc_macro", "the curves of the labels share their rows"),
        ("multilabel", "f1_macro", "the labels of one row go together"),
        ("multilabel", "ece", "the labels of one row go together"),
        ("pixels", "accuracy", "batches do not keep the items apart"),
    ],
)
def test_what_needs_the_rows_is_refused_with_the_reason(kind, metric, reason):
    rows, options = KINDS[kind]
    with pytest.raises(ValueError, match=reason):
        fed(rows, **options).evaluate(metric, level=0.95)
    with pytest.raises(ValueError, match=reason):
        on_dask("evaluate", rows, metrics=metric, level=0.95, **options)


def test_a_ratio_counts_the_batches_that_have_no_positive():
    y, score = np.arange(300) >= 280, np.linspace(0, 0.3, 300)
    acc = ss.Accumulator(metrics="calibration_ratio")
    for rows in np.split(np.arange(300), 10):
        acc.update(y[rows], score[rows])
    want = ss.evaluate(y, score, metrics="calibration_ratio", level=0.95)
    assert_same(acc.evaluate(level=0.95), want, exact=False)


def test_weights_must_be_frequencies():
    acc = fed(KINDS["binary"][0].weighed())
    with pytest.raises(ValueError, match="pass weights_are='frequency'"):
        acc.evaluate("roc_auc", level=0.95)
    with pytest.raises(ValueError, match="a frequency is a whole number"):
        acc.evaluate("roc_auc", level=0.95, weights_are="frequency")


def test_a_table_that_outgrows_the_limit_still_serves_accuracy():
    y, pred = np.random.default_rng(0).integers(0, 300, (2, 20_000))
    acc = ss.Accumulator("100kB")
    for rows in np.split(np.arange(20_000), 10):
        acc.update(y[rows], y_pred=pred[rows])
    want = ss.evaluate(y, y_pred=pred, metrics="accuracy", level=0.95)
    assert_same(acc.evaluate("accuracy", level=0.95), want)
    with pytest.raises(ValueError, match="outgrew memory_limit"):
        acc.evaluate("f1_macro", level=0.95)
