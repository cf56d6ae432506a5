"""The guards of the kernels behind the intervals."""

import numpy as np
import pytest

from scoresweep._catalogue.plan import Scope
from scoresweep._data.settings import Settings
from scoresweep._kernels.intervals import placements, resampling, slopes
from scoresweep._kernels.ordering.partition import BucketMap
from scoresweep._sources.memory.reading import read_problem
from scoresweep._summaries.curves import AREA_COUNT, AVERAGE_PRECISION, KS, ROC_AUC

POINTS, ONE, ORDER = np.arange(1.0, 4), np.ones(1), np.array([3, 6, 11])
DRAWS, OUT = np.ones((1, 3), np.uint8), np.empty((AREA_COUNT + 2, 1))
MARKS = np.ones(3, np.uint8)


def sums(draws=DRAWS, units=ORDER, places=ORDER, shape=(1, 3)):
    resampling.resampled_sums(draws, units, places, POINTS, out := np.zeros(shape))
    return out.tolist()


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
        lambda: resampling.PoissonTables([np.nan]),
        lambda: resampling.PoissonTables([-1]),
        lambda: resampling.PoissonTables([resampling.LARGEST_TABLED_MEAN + 1]),
        lambda: resampling.PoissonTables([1, 2]).draw(np.zeros((1, 3), np.uint32)),
        lambda: resampling.join_ranked(ORDER, MARKS[:2], MARKS),
        lambda: resampling.join_ranked(ORDER, MARKS, MARKS[:2]),
        lambda: sums(units=ORDER[:2]),
        lambda: sums(places=ORDER[:2]),
        lambda: sums(shape=(2, 3)),
        lambda: sums(shape=(1, 0)),
        lambda: sums(draws=DRAWS[:, :0]),
        lambda: resampling.sweep_resamples(np.ones((2, 3)), ORDER, None, 1, OUT),
        lambda: resampling.sweep_resamples(DRAWS, ORDER, np.ones(2), 1, OUT),
        lambda: resampling.sweep_resamples(DRAWS, ORDER, None, 1, OUT[1:]),
        lambda: resampling.sweep_resamples(DRAWS[:, :0], ORDER, None, 1, OUT),
        lambda: resampling.resampled_points(DRAWS, ORDER[:0], None, False),
        lambda: resampling.resampled_points(DRAWS, ORDER, np.ones(4), False),
    ],
)
def test_what_does_not_fit_is_refused(call):
    with pytest.raises(ValueError, match=r"fit|no room|no slopes|too few|differ in size"):
        call()


@pytest.mark.parametrize("weights", [None, np.ones(3)])
def test_a_number_out_of_range_stands_for_the_last(weights):
    wild = np.array([3, 6, -1])
    np.testing.assert_array_equal(add(wild, weights), add(ORDER, weights))
    for wanted in 1 << ROC_AUC, -1:
        resampling.sweep_resamples(DRAWS, wild, weights, wanted, OUT)
        assert OUT[[ROC_AUC, -2, -1], 0].tolist() == [0.5, 2, 1]
    tp, fp, _, sizes = resampling.resampled_points(DRAWS, wild, weights, False)
    assert (tp.tolist(), fp.tolist(), sizes.tolist()) == ([0, 1, 1, 2], [0, 0, 1, 1], [3])


def test_a_unit_or_place_out_of_range_stands_for_the_last():
    wild = np.array([0, -1, 2**62])
    assert sums(np.array([[1.0, 0, 10]]), wild, wild) == [[1, 0, 50]]


@pytest.mark.parametrize("ranked", [ORDER, ORDER[:0], np.array([-1, -(2**63), 2**63 - 1])])
def test_any_ranked_rows_split_and_join(ranked):
    np.testing.assert_array_equal(resampling.join_ranked(*resampling.split_ranked(ranked)), ranked)


def test_placements_refuse_a_stage_out_of_turn():
    rows = read_problem([0, 1, 0], [1.0, 2, 3], None, None, Settings()).rows_of(Scope.POSITIVE)
    buckets, lines = BucketMap(ORDER, 1), np.array([[0.0, 1], [0, 1]])
    found, out = placements.Placements(rows.for_kernel(), buckets, 2), np.empty(3)

    def refused(*calls):
        for call in calls:
            with pytest.raises(ValueError, match="fit"):
                call()

    refused(
        lambda: placements.Placements(rows._replace(weights=POINTS).for_kernel(), buckets, 2),
        lambda: found.count(2),
        lambda: found.scatter(0),
        lambda: found.place(0, 1),
        lambda: found.replay(0, lines, out),
    )
    assert found.count(0)
    refused(found.lay_out)
    assert found.count(1)
    found.lay_out()
    refused(lambda: found.count(0), lambda: found.place(0, 2), lambda: found.replay(0, lines, ONE))
    assert found.scatter(0)
    assert found.scatter(1)
    found.place(0, 1)
    for chunk in range(2):
        found.replay(chunk, lines, out)
    assert out.tolist() == [1, 1, 0]
