"""A quick run of the hardest cells of the simulation in benchmarks/coverage.py."""

import numpy as np
import pytest

import scoresweep as ss
from benchmarks import boundaries
from benchmarks.coverage import DESIGNS, GAP_DESIGNS, gap_rates, rates


@pytest.mark.parametrize(
    ("design", "metric", "method"),
    [
        ("200 clusters", "roc_auc", "delong"),
        ("10 positives", "roc_auc", "auto"),
        ("5 clusters", "log_loss", "auto"),
        ("AUC 0.98, 100 rows", "ks", "auto"),
        ("skewed scores", "recall@fpr=0.1", "auto"),
    ],
)
def test_intervals_cover_and_tests_keep_their_level(design, metric, method):
    coverage, false_alarms = rates(DESIGNS[design], metric, 300, method, 100, 200_000)
    # About three standard errors of 300 trials on each side of 95% and 5%.
    assert 0.915 <= coverage <= 0.99
    assert 0.01 <= false_alarms <= 0.085


def test_gaps_cover_for_a_small_group_beside_a_large_one():
    designs = GAP_DESIGNS["a weak small group"]
    coverage = gap_rates(designs, ["tpr", "roc_auc"], 300, population_rows=200_000)
    assert ((coverage >= 0.915) & (coverage <= 0.99)).all()


@pytest.mark.parametrize(
    ("design", "metric"),
    [
        ("calibrated", "ece"),
        ("calibrated, 100 rows", "ece@200"),
        ("calibrated, 100 rows", "ece_macro"),
        ("calibrated, 10 clusters", "ece"),
        ("calibrated, 10 positives", "calibration_ratio"),
        ("calibrated, 10 positives", "kappa"),
        ("calibrated, 10 positives", "lr_minus"),
        ("calibrated, 10 positives", "net_benefit@0.3"),
        ("calibrated, 100 rows", "miscalibration"),
        ("calibrated, 100 rows", "best_precision"),
        ("calibrated, sampling weights", "mcc"),
        ("calibrated, sampling weights", "recall@precision=0.8"),
        ("no skill, 100 rows", "ks"),
        ("no skill, 100 rows", "threshold:best_f1"),
    ],
)
def test_intervals_cover_at_a_boundary(design, metric):
    assert boundaries.misses(boundaries.DESIGNS[design], metric, 200, 60).sum() <= 0.075


@pytest.mark.parametrize(
    ("metric", "width"),
    [("ece", 0.04), ("miscalibration", 0.01), ("ks", 0.07), ("recall@precision=0.8", 0.2)],
)
def test_away_from_a_boundary_no_end_is_open(metric, width):
    design = boundaries.DESIGNS["overconfident"]._replace(rows=10_000)
    y, z, _ = boundaries.samples(design, 1)
    ci = ss.confidence_interval(y, design.score(z), metric=metric, n_resamples=100)
    assert 0 < ci.high - width < ci.low < boundaries.true_value(design, metric) < ci.high


def test_a_class_that_is_never_predicted_may_have_any_precision():
    y, pred = np.repeat([0, 1, 2], [500, 495, 5]), np.repeat([0, 1], 500)
    ci = ss.confidence_interval(y, pred, metric="precision_macro", zero_division=0)
    assert ci.value == pytest.approx(1.99 / 3)
    assert 0.5 < ci.low < 0.99 < ci.high


def test_two_models_that_found_nothing_may_still_differ():
    y = np.arange(500) < 5
    test = ss.compare(y, np.arange(500) == 9, np.arange(500) == 10, metric="f1")
    assert test.low < -0.3 < 0.3 < test.high
    assert test.p_value == 1
