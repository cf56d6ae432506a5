"""A quick run of the simulation in benchmarks/coverage.py."""

import pytest

from benchmarks.coverage import DESIGNS, rates


@pytest.mark.parametrize(
    ("design", "metric", "method"),
    [
        ("ties", "roc_auc", "delong"),
        ("60 positives", "roc_auc", "delong"),
        ("sampling weights", "roc_auc", "delong"),
        ("200 clusters", "roc_auc", "delong"),
        ("ordinary", "accuracy", "auto"),
        ("ordinary", "average_precision", "bootstrap"),
        ("200 clusters", "f1", "bootstrap"),
    ],
)
def test_intervals_cover_and_tests_keep_their_level(design, metric, method):
    coverage, false_alarms = rates(DESIGNS[design], metric, method, trials=500, n_resamples=400)
    # Three standard errors of 500 trials on each side of 95% and 5%.
    assert 0.92 <= coverage <= 0.98
    assert 0.02 <= false_alarms <= 0.08
