"""On Dask, with the scores cut at other rows than the truth, and between their columns."""

import pytest

from tests.plan.entry_points import accumulator

OUT_OF_REACH = accumulator.OUT_OF_REACH
TAKES_LABELS = HOLDS_ROWS = True


def score(case, names):
    lazy = pytest.importorskip("dask.array").from_array
    import scoresweep.dask

    y, score = lazy(case.y, 15), lazy(case.score, (30, 4)[: case.score.ndim])
    weights = None if case.weights is None else lazy(case.weights, 15)
    return scoresweep.dask.evaluate(
        y, score, sample_weight=weights, metrics=names, **case.all_options()
    )
