"""Any split, order and merging of any kind of rows gives the one-shot result."""

import copy
import functools
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import scoresweep as ss
from tests.shapes import as_probabilities, softmax, tagged, wide
from tests.streaming.batches import KINDS, Rows, assert_same, fed, heard

pytestmark = pytest.mark.usefixtures("tiny_limits")
OF_SCORES = (
    "roc_auc average_precision_micro roc_auc_weighted@fpr=0.2 best_f1 threshold:best_f1 "
    "threshold:best_f1_micro miscalibration lift@10% roc_auc_samples ndcg_samples"
)
OF_SUMS = "log_loss brier ece normalized_entropy accuracy@2"
OF_COUNTS = "accuracy f1_macro precision_weighted recall_micro mcc jaccard_samples"


@functools.cache
def fitting(kind, names, by_label=False):
    """Those of the names that the one-shot call takes."""
    (rows, options), call = KINDS[kind], ss.evaluate_labels if by_label else ss.evaluate

    def fits(name):
        try:
            heard(call, **rows.part(slice(200))._asdict(), **options, metrics=name)
        except ValueError:
            return False
        return True

    return list(filter(fits, names.split()))


def check(acc, rows, options, names, by_label=False, exact=True):
    ours, theirs = (acc.evaluate, ss.evaluate)
    if by_label:
        ours, theirs = acc.evaluate_labels, ss.evaluate_labels
    got, said = heard(ours, names)
    want, expected = heard(theirs, **rows._asdict(), **options, metrics=names)
    assert_same(got, want, exact)
    assert said == expected


# Under these limits, the rows are read back in bands of columns, or go through sorted runs.
SPILLING = {
    "binary": "8kB",
    "tied binary": "8kB",
    "binary and predictions": "8kB",
    "pair": "16kB",
    "classes": "30kB",
    "named classes": "20kB",
    "logits": "50kB",
    "pixels": "70kB",
    "multilabel": "20kB",
    "multilabel with gaps": "40kB",
    "hard multilabel": "8kB",
}


@pytest.mark.parametrize(
    ("kind", "limit", "weighted"),
    [
        *((kind, "1GB", False) for kind in KINDS),
        *((kind, limit, False) for kind, limit in SPILLING.items()),
        ("binary logits", "16kB", True),
        ("hard labels", "1GB", True),
        ("pair", "16kB", True),
        ("pixels", "90kB", True),
        ("multilabel with gaps", "40kB", True),
    ],
)
def test_merged_shards(kind, limit, weighted):
    rows, options = KINDS[kind]
    rows, acc = rows.weighed() if weighted else rows, ss.Accumulator(limit, **options)
    for number, shard in enumerate(rows.split(4)):
        own = fed(shard, "20kB", batches=3, **options) if len(shard.y_true) else None
        own = own or ss.Accumulator(**options)
        acc.merge(pickle.loads(pickle.dumps(own)) if number % 2 else own)
    for by_label in False, True:
        names = fitting(kind, f"{OF_SCORES} {OF_SUMS} {OF_COUNTS}", by_label)
        names = [name for name in names if not (weighted and "ndcg" in name)]
        check(acc, rows, options, names, by_label, not weighted)
        if limit == "1GB":
            check(acc, rows, options, None, by_label, not weighted)


@pytest.mark.parametrize("kind", KINDS)
def test_named_metrics_that_need_no_rows(kind):
    (rows, options), names = KINDS[kind], fitting(kind, f"{OF_SUMS} {OF_COUNTS}")
    acc, half = fed(rows.part(slice(40)), metrics=names, **options), rows.part(slice(40, None))
    acc.merge(pickle.loads(pickle.dumps(fed(half, metrics=names[::-1], **options))))
    assert acc._held.kept is None
    assert list(heard(acc.evaluate)[0]) == names
    check(acc, rows, options, names)
    by_label = list(heard(acc.evaluate_labels)[0])
    assert ("log_loss" in by_label) == (
        rows.y_score is not None and kind[:5] not in "class named logit pixel"
    )
    check(acc, rows, options, by_label, by_label=True)


def test_named_metrics_with_rows():
    rows, _ = KINDS["classes"]
    acc = fed(rows, metrics=["roc_auc_macro", "f1_macro", "f1_micro", "accuracy@2", "log_loss"])
    assert list(acc.evaluate_labels()) == ["roc_auc", "f1", "log_loss"]
    check(acc, rows, {}, ["brier", "ks", "log_loss"])
    acc = fed(rows, metrics=["calibration_ratio", "f1"])  # which have a meaning only for one class
    assert_same(
        acc.evaluate_labels(), ss.evaluate_labels(*rows[:2], metrics=["calibration_ratio", "f1"])
    )


def test_what_was_not_kept_is_refused():
    rows, _ = KINDS["classes"]
    acc = fed(rows, metrics=["accuracy", "log_loss"])
    for name in "roc_auc", "brier":
        with pytest.raises(ValueError, match=f"{name} needs rows that .* did not keep"):
            acc.evaluate(name)
    with pytest.raises(ValueError, match="log_loss for each label needs rows"):
        acc.evaluate_labels("log_loss")
    acc = fed(KINDS["binary"][0], metrics="f1", threshold=0.5)
    assert acc.evaluate(threshold=0.5) == acc.evaluate()
    with pytest.raises(ValueError, match="f1 at another threshold needs rows"):
        acc.evaluate(threshold=0.4)


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ("f1", "needs a threshold"),
        ("accuracy@2", "multiclass only"),
    ],
)
def test_a_named_metric_that_cannot_be_scored_fails_at_the_first_batch(metrics, message):
    with pytest.raises(ValueError, match=message):
        ss.Accumulator(metrics=metrics).update([0, 1], [0.2, 0.7])


def test_accuracy_and_log_loss_of_many_classes_hold_no_scores():
    y, logits = wide(16, 50_000, y=np.arange(16) * 3001)
    acc = ss.Accumulator(metrics=["accuracy", "log_loss"], from_logits=True)
    tracemalloc.start()
    for _ in range(3):
        acc.update(y, logits)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < logits.nbytes
    want = ss.evaluate(
        y, logits, labels=range(50_000), from_logits=True, metrics=list(acc.evaluate())
    )
    assert dict(acc.evaluate()) == pytest.approx(dict(want), rel=1e-15)


@pytest.mark.parametrize("kind", ["binary", "multilabel"])
def test_another_threshold(kind):
    (rows, options), names = KINDS[kind], fitting(kind, f"roc_auc {OF_COUNTS}")
    acc, other = fed(rows, metrics=names, **options), options | {"threshold": 0.7}
    assert_same(
        heard(acc.evaluate, threshold=0.7)[0],
        heard(ss.evaluate, *rows[:2], metrics=names, **other)[0],
    )
    check(acc, rows, options, names)


@pytest.mark.parametrize("limit", ["1GB", "200kB", "20kB"])
def test_a_matrix_whose_dtype_changes_and_that_gains_weights(limit):
    y, score = softmax(900, 4)
    parts = [score[:300].astype("f2"), score[300:600].astype(">f4"), score[600:]]
    weights = np.r_[np.ones(600), np.arange(300) % 3]
    acc = ss.Accumulator(limit)
    acc.update(y[:300], parts[0])
    acc.update(y[600:], parts[2], weights[600:])
    acc.update(y[300:600], parts[1])
    names = ["roc_auc", "average_precision_micro", "f1_macro", "brier"]
    want = heard(ss.evaluate, y, np.concatenate(parts), sample_weight=weights, metrics=names)[0]
    assert_same(acc.evaluate(names), want, exact=False)


@pytest.mark.parametrize("limit", ["1GB", 100])
def test_a_matrix_that_no_one_dtype_holds(limit):
    acc = ss.Accumulator(limit, task="multilabel")
    acc.update([[0, 1]], [[2.0**53, 1.5]])
    acc.update([[1, 0]], [[2**53 + 1, 1]])
    acc.update([[1, 0], [0, 1]], [[2**70 + 1, 2], [2**70, 3]])
    assert (
        pickle.loads(pickle.dumps(acc)).evaluate_labels("roc_auc")["roc_auc"].tolist() == [0.75] * 2
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_a_spilled_matrix_with_few_positives_is_pooled_without_a_sort(task, weighted, monkeypatch):
    y, score = wide(300, 200) if task == "multiclass" else tagged(300, 200, 0.005)
    y[7], score[7], score[9, 3:] = 255, np.nan, score[9, 2]
    if task == "multilabel":
        y[250, :9] = 255
    rows, options = Rows(y, score), {"task": task, "ignore_label": 255, "from_logits": True}
    options["labels"], rows = range(200), rows.weighed() if weighted else rows
    acc = fed(rows, "200kB", **options)
    monkeypatch.delattr("scoresweep._sources.spill.bands.sweep_in_parts")
    names = ["roc_auc_micro", "average_precision_micro", "best_f1_micro"]
    check(acc, rows, options, names, exact=not weighted)


def test_batches_that_are_ignored_weightless_or_lack_classes():
    y, score = softmax(60, 4)
    y, weights = np.r_[np.full(5, 9), np.sort(y[5:])], np.r_[np.ones(50), np.zeros(10)]
    for metrics in None, ["f1_macro", "log_loss"]:
        acc = ss.Accumulator(ignore_label=9, metrics=metrics)
        for start in range(0, 60, 5):
            acc.update(*Rows(y, score, weights).part(slice(start, start + 5))[:3])
            if not start:
                with pytest.raises(ValueError, match="y_true is empty"):
                    acc.evaluate()
        check(acc, Rows(y, score, weights), {"ignore_label": 9}, metrics, exact=False)
    acc = ss.Accumulator()
    acc.update([0, 1], y_pred=[0, 2], sample_weight=[0, 0])
    with pytest.raises(ValueError, match="adds up to zero"):
        acc.evaluate()
    acc.update([0, 1], y_pred=[0, 1])
    check(acc, Rows([0, 1] * 2, None, [0, 0, 1, 1], [0, 2, 0, 1]), {}, None)


def test_without_labels_the_columns_are_numbered():
    acc, score = ss.Accumulator(), [[0.5, 0.3, 0.2], [0.1, 0.2, 0.7]]
    acc.update([0, 2], score)
    check(acc, Rows([0, 2], score), {"labels": [0, 1, 2]}, None)
    for y in [1, 3], ["a", "b"]:
        with pytest.raises(ValueError, match=r"y_true has .* the classes 0 to 2"):
            acc.update(y, score)


def test_rows_that_do_not_sum_to_one_are_named_once_at_the_end():
    y, score = softmax(30, 3)
    score[17:] *= 0.5
    acc = ss.Accumulator()
    for start in range(0, 30, 10):
        acc.update(y[start : start + 10], score[start : start + 10])
    for names in None, "log_loss", "roc_auc":
        with pytest.raises(ValueError, match="being row 17"):
            acc.evaluate(names)
    check(acc, Rows(y, score), {}, ["accuracy"])
    acc.update([0], [[2.0, 0, 0]])
    with pytest.raises(ValueError, match=r"spans 0\.0 to 2\.0: a probability lies in"):
        acc.evaluate("brier")


def test_sparse_truth_and_named_columns():
    y, score = tagged(40, 3, 0.4)
    acc = ss.Accumulator(threshold=0.2)
    for rows in slice(25), slice(25, None):
        acc.update(scipy.sparse.csr_array(y[rows]), pd.DataFrame(score[rows], columns=list("abc")))
    options = {"task": "multilabel", "threshold": 0.2, "labels": list("abc")}
    check(acc, Rows(y, score), options, None, by_label=True)
    with pytest.raises(ValueError, match=r"\['c', 'b'\] from column 1 on, but .* \['b', 'c'\]"):
        acc.update(scipy.sparse.csr_array(y), pd.DataFrame(score, columns=list("acb")))


GOOD = [0, 1, 2], [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.4, 0.3, 0.3]]


@pytest.mark.parametrize("metrics", [None, ["accuracy", "log_loss"], ["accuracy"]])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (Rows([0, 1], [[0.5, 0.5, 0], [np.nan, 0, 0]]), "y_score .* row 1"),
        (Rows([0, 1.5], GOOD[1][:2]), "y_true has 1.5 at row 1"),
        (Rows(*GOOD, [1, -1, 1]), "sample_weight has -1 at row 1"),
        (Rows([], GOOD[1]), "y_true has 0 rows"),
        (Rows([0, 1], [[0.5, 0.5], [0.2, 0.8]]), "for 2 classes, but the earlier .* for 3 classes"),
        (Rows([0, 1], [0.5, 0.5]), "one score in each row, but the earlier"),
        (Rows([0, 1], y_pred=[0, 1]), "have y_pred, but the earlier ones have y_score"),
        (Rows([0, 1]), "pass y_score, y_pred or both"),
    ],
)
def test_a_rejected_batch_leaves_no_trace(bad, message, metrics):
    acc = ss.Accumulator(metrics=metrics, zero_division=0)
    acc.update(*GOOD)
    with pytest.raises(ValueError, match=message):
        acc.update(**bad._asdict())
    check(acc, Rows(*GOOD), {"zero_division": 0}, metrics)


def test_a_rejected_first_batch_fixes_nothing():
    acc = ss.Accumulator(task="binary")
    with pytest.raises(ValueError, match="y_score"):
        acc.update([0, 1], [np.nan, 1])
    acc.update([0, 1], y_pred=[0, 1])
    with pytest.raises(ValueError, match="task='binary', but there are 3 classes"):
        acc.update([0, 1], y_pred=[0, 2])
    assert acc.evaluate("f1")["f1"] == 1


@pytest.mark.parametrize(
    ("make", "options", "names"),
    [
        (lambda: as_probabilities(*wide(10_000, 120)), {}, ["roc_auc", "ks_micro", "brier"]),
        (lambda: wide(120_000, 3), {"from_logits": True}, ["ks", "log_loss"]),
        (lambda: tagged(16_000, 25, 0.3), {"task": "multilabel"}, ["ks", "roc_auc_micro"]),
    ],
)
def test_memory_stays_within_the_limit(make, options, names):
    y, score = make()
    tracemalloc.start()
    with ss.Accumulator("4MB", **options) as acc:
        for batch in zip(np.array_split(y, 40), np.array_split(score, 40), strict=True):
            acc.update(*batch)
        got = acc.evaluate(names)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6
    assert got == ss.evaluate(y, score, metrics=names, **options)


@pytest.mark.parametrize("weighted", [False, True])
def test_sparse_labels_are_never_made_dense(weighted, monkeypatch):
    sparse, rng = pytest.importorskip("scipy.sparse"), np.random.default_rng(0)
    y = rng.choice([0, 1, 255], (300, 9), p=[0.7, 0.2, 0.1])
    y[:, 0] = 1
    pred = np.where(y == 255, rng.choice([1, 255], y.shape), rng.random(y.shape) < 0.3)
    groups, weights = rng.integers(0, 7, 300), rng.random(300) if weighted else np.ones(300, int)
    names = ["f1_macro", "specificity_macro", "npv_micro", "accuracy", "jaccard_samples"]
    options = {"task": "multilabel", "ignore_label": 255, "zero_division": np.nan}
    given = {"metrics": names, "sample_weight": weights} | options
    want = ss.evaluate(y, y_pred=pred, **given)
    by_group = ss.evaluate_groups(y, y_pred=pred, groups=groups, **given)
    y, pred = sparse.csr_array(y), sparse.csr_array(pred)
    monkeypatch.setattr(sparse.csr_array, "toarray", None)
    found = ss.evaluate_groups(y, y_pred=pred, groups=groups, **given)
    assert_same(found, by_group, exact=not weighted)
    acc = ss.Accumulator("10kB", **options)
    for rows in np.array_split(np.arange(300), 5):
        acc.update(y[rows], y_pred=pred[rows], sample_weight=weights[rows])
    assert_same(copy.copy(acc).evaluate(names), want, exact=not weighted)
