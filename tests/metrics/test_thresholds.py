import functools

import numpy as np
import pytest
import sklearn.metrics

import scoresweep as ss
from scoresweep._sklearn import counted
from tests.metrics.catalogue import assert_same
from tests.shapes import scored

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CALLS = [
    ("accuracy_score", {"normalize": False}),
    ("balanced_accuracy_score", {"adjusted": True}),
    ("class_likelihood_ratios", {}),
    ("cohen_kappa_score", {}),
    ("cohen_kappa_score", {"weights": "quadratic", "labels": [1, 5, 0]}),
    ("confusion_matrix", {}),
    ("confusion_matrix", {"normalize": "pred", "labels": [1, 0]}),
    ("f1_score", {"average": "weighted"}),
    ("fbeta_score", {"beta": 2, "pos_label": 0}),
    ("hamming_loss", {}),
    ("jaccard_score", {"average": None, "labels": [1, 7]}),
    ("matthews_corrcoef", {}),
    ("multilabel_confusion_matrix", {}),
    ("precision_recall_fscore_support", {}),
    ("precision_score", {"average": "macro", "zero_division": np.nan}),
    ("recall_score", {"average": "micro"}),
    ("zero_one_loss", {}),
]


@pytest.mark.parametrize(("name", "params"), CALLS)
@pytest.mark.parametrize("weighted", [False, True])
def test_count_based_metrics_are_read_off_the_sweep(name, params, weighted, monkeypatch):
    y, score = scored(40, "small integers")
    options = {"sample_weight": np.arange(40) % 4 if weighted else None, "metric_params": params}
    want = sklearn.metrics.metric_at_thresholds(y, score, getattr(sklearn.metrics, name), **options)
    passes = []
    for counter in "count_labels", "count_cells":
        real = getattr(counted, counter)
        monkeypatch.setattr(counted, counter, lambda pair, f=real: passes.append(1) or f(pair))
    assert_same(ss.metric_at_thresholds(y, score, getattr(ss, name), **options), want)
    assert len(passes) == 1


@pytest.mark.parametrize("y", [[1, 1, 1], [0, 0, 0], [0, 2, 1], [-1, 1, 1]])
def test_other_truths(y):
    ours, theirs = (
        module.metric_at_thresholds(
            y, [3, 2, 1], functools.partial(module.f1_score, average="macro")
        )
        for module in (ss, sklearn.metrics)
    )
    assert_same(ours, theirs)


def test_any_callable():
    values, thresholds = ss.metric_at_thresholds([0.5, 2, 1], [3, 2, 2], lambda y, pred: y @ pred)
    assert (values.tolist(), thresholds.tolist()) == ([0.5, 3.5], [3, 2])


def test_a_tuple_with_none_in_it():
    arguments = [0, 1, 1], [3, 2, 1], ss.precision_recall_fscore_support
    values, _ = ss.metric_at_thresholds(*arguments, metric_params={"average": "binary"})
    assert values[1].tolist() == [0.5, 0.5, 0.5, None]


def test_a_wrapper_that_copies_a_metrics_name_gets_real_rows():
    @functools.wraps(ss.accuracy_score)
    def hits(y, pred):
        return ss.accuracy_score(y, pred) * len(y)

    assert ss.metric_at_thresholds([0, 1, 1], [1, 2, 3], hits)[0].tolist() == [2, 3, 2]
