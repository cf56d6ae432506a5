"""On Dask."""

import pytest

STREAMED = "task", "ignore_label", "from_logits", "zero_division"
OUT_OF_REACH = {task: {".*": "binary scores only"} for task in ("multiclass", "multilabel")}
TAKES_LABELS = True


def score(case, names):
    lazy = pytest.importorskip("dask.array").from_array
    import scoresweep.dask

    weights = None if case.weights is None else lazy(case.weights, 15)
    options = case.options(*STREAMED, "threshold")
    return scoresweep.dask.evaluate(
        lazy(case.y, 15), lazy(case.score, 15), sample_weight=weights, metrics=names, **options
    )
