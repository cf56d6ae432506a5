import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scoresweep as ss
from tests import oracles
from tests.shapes import labelled

LABEL_SETS = [[0, 1], [0, 1, 2, 3], [-100, 3, 255], [5, 70_000, 2**40], ["a", "b", "cc"]]


@st.composite
def labellings(draw):
    label = st.sampled_from(draw(st.sampled_from(LABEL_SETS)))
    rows = draw(st.lists(st.tuples(label, label, st.integers(0, 9)), min_size=1, max_size=30))
    y, pred, weights = map(list, zip(*rows, strict=True))
    weights[0] += 1
    return y, pred, draw(st.sampled_from([None, weights, [weight / 8 for weight in weights]]))


@given(labellings(), st.sampled_from(["micro", "macro", "weighted"]))
def test_averages_match_the_definitions(rows, average):
    y, pred, weights = rows
    for name in oracles.RATIOS:
        metric = getattr(ss, f"{name}_score")
        got = metric(y, pred, average=average, sample_weight=weights, zero_division=0)
        assert got == pytest.approx(float(oracles.averaged(name, y, pred, average, weights)))


@given(labellings())
def test_tables_match_the_definition(rows):
    y, pred, weights = rows
    tables = ss.multilabel_confusion_matrix(y, pred, sample_weight=weights)
    for label, ((tn, fp), (fn, tp)) in zip(sorted({*y, *pred}), tables.tolist(), strict=True):
        assert (tp, fp, fn, tn) == oracles.counts(y, pred, label, weights)


@pytest.mark.filterwarnings("ignore:A single label")
@given(labellings())
def test_mcc_matches_the_definition(rows):
    assert ss.matthews_corrcoef(*rows[:2]) == pytest.approx(oracles.mcc(*rows[:2]), abs=1e-15)


@pytest.mark.parametrize(
    ("classes", "dtype"), [(2, bool), (2, "i8"), (16, "u1"), (17, "f4"), (300, "i2"), (2500, "i8")]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_each_kind_of_table_over_several_chunks(classes, dtype, weighted):
    y, pred = labelled(1_100_003, classes)
    weights = np.arange(len(y)) % 3 if weighted else None
    want = np.bincount(y * classes + pred, weights, classes**2).reshape(classes, classes)
    y, pred = y.astype(dtype), pred.astype(dtype)
    np.testing.assert_array_equal(ss.confusion_matrix(y, pred, sample_weight=weights), want)
    tables = ss.multilabel_confusion_matrix(y, pred, sample_weight=weights)
    np.testing.assert_array_equal(tables[:, 1, 1], want.diagonal())
    np.testing.assert_array_equal(tables[:, 1].sum(axis=1), want.sum(axis=1))
    np.testing.assert_array_equal(tables[:, :, 1].sum(axis=1), want.sum(axis=0))


@pytest.mark.parametrize("stray", [-1, 40, 10**12])
def test_a_label_that_the_sample_misses(stray):
    y, pred = labelled(700_000, 3)
    pred[654_321] = stray
    assert ss.accuracy_score(y, pred) == np.mean(y == pred)
    assert ss.confusion_matrix(y, pred).shape == (4, 4)


def test_a_huge_weight_does_not_swallow_true_negatives():
    y, pred, weights = [1, 0, 0], [1, 0, 1], [1e20, 3.0, 1.0]
    assert ss.specificity_score(y, pred, sample_weight=weights) == 0.75


def test_the_logarithm_is_accurate(instruction_set):
    rng = np.random.default_rng(0)
    for p in np.r_[
        rng.random(300), 2 ** -rng.uniform(0, 52, 300), 1 - 2 ** -rng.uniform(1, 52, 300)
    ]:
        got = ss.log_loss([1] * 8, [p] * 8, labels=[0, 1])
        assert got == pytest.approx(-np.log(p), rel=5e-16, abs=0)


@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 1, 10**12], ["a", "b", "c"], list(range(3000))])
@pytest.mark.parametrize("weighted", [False, True])
def test_ignored_rows_bring_no_label_and_no_count(labels, weighted):
    y, pred = np.array(labels)[np.random.default_rng(0).integers(0, len(labels), (2, 9000))]
    pred = np.where(y == labels[-1], labels[-1], np.where(pred == labels[-1], labels[0], pred))
    weights, kept = np.arange(9000) % 3 if weighted else np.ones(9000, int), y != labels[-1]
    got = ss.Confusion(
        y, pred, ignore_label=labels[-1], sample_weight=weights if weighted else None
    )
    want = ss.Confusion(y[kept], pred[kept], sample_weight=weights[kept])
    np.testing.assert_equal(
        (got.labels, got.tp, got.fp, got.tn), (want.labels, want.tp, want.fp, want.tn)
    )
