"""ROC AUC on awkward distributions and on the portable path, against the usual case."""

import pytest

import scoresweep as ss
from benchmarks.contenders import numpy_auc
from scoresweep._kernels import vector
from tests.shapes import SHAPES, scored

ROWS = 10**7


@pytest.mark.parametrize("shape", [*SHAPES, "float32"])
def test_shape(measure, shape):
    y, score = scored(ROWS, "usual" if shape == "float32" else shape)
    score = score.astype("f4") if shape == "float32" else score
    want = numpy_auc(y, score)
    measure("ROC AUC by shape", ROWS, shape, lambda: ss.roc_auc_score(y, score), want)


@pytest.mark.parametrize("name", vector.available()[::-1])
@pytest.mark.parametrize("metric", [ss.roc_auc_score, ss.average_precision_score, ss.log_loss])
def test_instruction_set(measure, metric, name):
    rows, before = scored(ROWS), vector.in_use()
    want = metric(*rows)
    vector.use(name)
    try:
        measure(f"{metric.__name__} by instruction set", ROWS, name, lambda: metric(*rows), want, 0)
    finally:
        vector.use(before)
