"""Weights that are added in another order must leave no residue where 0 / 0 is due."""

import dask.array as da
import numpy as np
import pytest

import scoresweep as ss
import scoresweep.dask

NAMES = ["best_npv", "best_mcc", "threshold:best_npv", "threshold:best_mcc"]


def in_batches(y, score, weights, names):
    first, second = (ss.Accumulator("8kB") for _ in range(2))
    for acc, rows in (first, slice(0, None, 2)), (second, slice(1, None, 2)):
        acc.update(y[rows], score[rows], weights[rows])
    first.merge(second)
    return first.evaluate(names), first.evaluate_labels(names)


def on_dask(y, score, weights, names):
    y, score, weights = (da.from_array(column, 70) for column in (y, score, weights))
    calls = ss.dask.evaluate, ss.dask.evaluate_labels
    return [call(y, score, sample_weight=weights, metrics=names) for call in calls]


@pytest.mark.parametrize(("score_with", "seeds"), [(in_batches, range(20)), (on_dask, [9, 13, 17])])
def test_the_best_point_is_that_of_one_call(score_with, seeds, tiny_limits, monkeypatch):
    monkeypatch.setattr("scoresweep._sources.dask.ranges.LEAST_TARGET", 50)
    for seed in seeds:
        rng = np.random.default_rng(seed)
        y, score, weights = rng.random(200) < 0.3, rng.random(200), rng.random(200)
        y[score.argmin()] = True  # so that no real point has an NPV of 1
        calls = ss.evaluate, ss.evaluate_labels
        for found, call in zip(score_with(y, score, weights, NAMES), calls, strict=True):
            for name, want in call(y, score, sample_weight=weights, metrics=NAMES).items():
                np.testing.assert_allclose(found[name], want, rtol=1e-9, err_msg=f"{name} {seed}")
