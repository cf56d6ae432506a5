"""The guards of the kernels behind the intervals."""

import numpy as np
import pytest

from scoresweep._kernels import resampling, slopes
from scoresweep._summaries.tally import AREA_COUNT, AVERAGE_PRECISION, KS, ROC_AUC

POINTS, ONE, ORDER = np.arange(1.0, 4), np.ones(1), np.array([3, 6, 11])
DRAWS, OUT = np.ones((1, 3), np.uint8), np.empty((AREA_COUNT + 2, 1))


def add(order=ORDER, weights=None, ends=(3,), factors=(1, 2), rows=3):
    out = np.zeros(rows)
    slopes.add_slopes(order, weights, ends, ONE, ROC_AUC, 1, np.ones(factors), out)
    return out


@pytest.mark.parametrize(
    "call",
    [
        lambda: slopes.sum_slopes(POINTS, POINTS[:2], [3], ONE, ROC_AUC, 1),
        lambda: slopes.sum_slopes(POINTS, POINTS, [-1], ONE, ROC_AUC, 1),
        lambda: slopes.sum_slopes(POINTS, POINTS, [2, 1], np.ones(2), ROC_AUC, 1),
        lambda: slopes.sum_slopes(POINTS, POINTS, [1, 3], ONE, ROC_AUC, 1),
        lambda: slopes.sum_slopes(POINTS, POINTS, [3], ONE, KS, 1),
        lambda: slopes.sum_slopes(POINTS, POINTS, [3], ONE, ROC_AUC, np.nan),
        lambda: slopes.sum_slopes(POINTS, POINTS, [3], ONE, AVERAGE_PRECISION, 0.5),
        lambda: add(ends=[4]),
        lambda: add(weights=np.ones(2)),
        lambda: add(factors=(1, 1)),
        lambda: add(factors=(0, 2)),
        lambda: add(rows=0),
        lambda: resampling.poisson_draws(np.zeros(2, np.uint16), np.empty(3, np.uint8)),
        lambda: resampling.sweep_resamples(DRAWS, ORDER, np.ones(2), 1, OUT),
        lambda: resampling.sweep_resamples(DRAWS, ORDER, None, 1, OUT[1:]),
        lambda: resampling.sweep_resamples(DRAWS[:, :0], ORDER, None, 1, OUT),
        lambda: resampling.resampled_points(DRAWS, ORDER[:0], None),
        lambda: resampling.resampled_points(DRAWS, ORDER, np.ones(4)),
    ],
)
def test_what_does_not_fit_is_refused(call):
    with pytest.raises(ValueError, match=r"fit|no room|no slopes|too few"):
        call()


@pytest.mark.parametrize("weights", [None, np.ones(3)])
def test_a_number_out_of_range_stands_for_the_last(weights):
    wild = np.array([3, 6, -1])
    np.testing.assert_array_equal(add(wild, weights), add(ORDER, weights))
    for wanted in 1 << ROC_AUC, -1:
        resampling.sweep_resamples(DRAWS, wild, weights, wanted, OUT)
        assert OUT[[ROC_AUC, -2, -1], 0].tolist() == [0.5, 2, 1]
    tp, fp, _, sizes = resampling.resampled_points(DRAWS, wild, weights)
    assert (tp.tolist(), fp.tolist(), sizes.tolist()) == ([0, 1, 1, 2], [0, 0, 1, 1], [3])
