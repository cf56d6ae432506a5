"""On Dask, with the scores cut at other rows than the truth, and between their columns."""

import pytest


def score(case, metrics, groups=None, **options):
    lazy = pytest.importorskip("dask.array").from_array
    import scoresweep.dask

    y, score = lazy(case.y, 15), lazy(case.score, (30, 4)[: case.score.ndim])
    weights = None if case.weights is None else lazy(case.weights, 15)
    options |= {"sample_weight": weights, "metrics": metrics, **case.all_options()}
    if groups is None:
        return scoresweep.dask.evaluate(y, score, **options)
    return scoresweep.dask.evaluate_groups(y, score, groups=lazy(groups, 30), **options)
