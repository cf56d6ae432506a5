import functools
import math

import numpy as np
import pytest

import scoresweep as ss
from scoresweep.exceptions import UndefinedMetricWarning
from tests.published import hanley_mcneil, liver_scans


def test_accuracy_flatters_calling_everyone_healthy():
    ill = np.arange(40_000) == 0
    nobody = np.zeros(40_000, bool)
    assert ss.accuracy_score(ill, nobody) == 39_999 / 40_000
    assert ss.recall_score(ill, nobody) == 0
    with pytest.warns(UndefinedMetricWarning, match="Precision is ill-defined"):
        assert ss.precision_score(ill, nobody) == 0
    assert math.isnan(ss.precision_score(ill, nobody, zero_division=np.nan))
    assert ss.recall_score(ill, ~nobody) == 1


def test_f1():
    y, pred = [1] * 5 + [0] * 3, [1, 1, 1, 0, 0, 1, 1, 1]
    assert ss.precision_recall_fscore_support(y, pred, average="binary")[:3] == (0.5, 0.6, 6 / 11)
    assert ss.f1_score(y, y) == 1


def test_f1_tends_to_zero_with_precision_at_full_recall():
    values = [ss.f1_score([1, 0], [1, 1], sample_weight=[1, 10.0**k]) for k in (1, 10, 300)]
    assert values == pytest.approx([2 / 12, 2e-10, 2e-300], rel=1e-9, abs=0)
    assert ss.f1_score([0, 0], [1, 1], zero_division=1) == 0


@pytest.mark.parametrize(("score", "auc"), [([1, 2, 3, 4], 1), ([7] * 4, 0.5), ([4, 3, 2, 1], 0)])
def test_roc_auc(score, auc):
    assert ss.roc_auc_score([0, 0, 1, 1], score) == auc


def test_a_constant_score_flatters_the_trapezoid():
    y, score = [1] + [0] * 9, [0.5] * 10
    precision, recall, _ = ss.precision_recall_curve(y, score)
    assert ss.pr_auc_score(y, score) == ss.auc(recall, precision) == 0.55
    assert ss.pr_auc_score(y, score, method="step") == 0.1
    assert ss.pr_auc_score(y, score, method="interpolated") == 0.1


def test_hanley_and_mcneil():
    assert ss.roc_auc_score(*hanley_mcneil()) == 1321 / 1479


def test_altman_and_bland():
    y, pred = liver_scans()
    assert ss.confusion_matrix(y, pred).tolist() == [[54, 32], [27, 231]]
    assert ss.recall_score(y, pred) == 231 / 258
    assert ss.specificity_score(y, pred) == 54 / 86
    assert ss.precision_score(y, pred) == 231 / 263


def test_each_family_has_its_own_positive_label():
    y, score = [1, 2, 2], [0.1, 0.8, 0.9]
    assert ss.roc_auc_score(y, score) == 1
    assert ss.average_precision_score(y, score) == 1 / 3
    assert ss.brier_score_loss(y, score) == pytest.approx(0.02)
    assert ss.recall_score(y, [2, 2, 2]) == 0
    with pytest.raises(ValueError, match=r"labels are \[1, 2\], so pos_label"):
        ss.roc_curve(y, score)


@pytest.mark.parametrize("skill", [ss.d2_brier_score, ss.d2_log_loss_score])
@pytest.mark.parametrize("classes", [2, 5])
def test_predicting_the_shares_has_no_skill_at_all(skill, classes):
    rng = np.random.default_rng(0)
    for _ in range(20):
        y, weights = rng.permutation(23) % classes, rng.integers(1, 9, 23)
        shares = np.tile(np.bincount(y, weights) / weights.sum(), (23, 1))
        marks = np.eye(classes, dtype=int)[y]
        cases = [(y, shares), (marks, shares), *[(y + 3, shares[:, 1])] * (classes == 2)]
        for truth, proba in cases:
            assert skill(truth, proba, sample_weight=weights) == 0
        shares[-1] = marks[-1]
        assert skill(y, shares, sample_weight=weights) > 0


def test_a_report_never_shows_a_class_under_the_name_of_another():
    report = functools.partial(ss.classification_report, [0, 2, 2], [0, 2, 0], labels=[0, 2])
    with pytest.raises(ValueError, match="3 entries, but there are 2 labels"):
        report(target_names=["ant", "bee", "cat"])
    assert report(target_names=["ant", "cat"], output_dict=True)["cat"]["recall"] == 0.5
