"""A quick run of the hardest cells of the simulation in benchmarks/coverage.py."""

import pytest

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
