"""The two headline metrics against every contender, from 100 rows to 100 million."""

import functools

import pytest

from benchmarks import contenders
from tests.shapes import labelled, scored

CASES = {
    "ROC AUC": (scored, contenders.numpy_auc, contenders.ROC_AUC),
    "macro F1": (labelled, contenders.numpy_f1, contenders.MACRO_F1),
}
RUNS = [(case, 10**k, name) for case in CASES for k in range(2, 9) for name in CASES[case][2]]


@functools.lru_cache(maxsize=1)
def prepared(case, rows):
    make, reference, _ = CASES[case]
    arrays = make(rows)
    return arrays, reference(*arrays)


@pytest.mark.parametrize(("case", "rows", "contender"), RUNS)
def test_scaling(measure, pytestconfig, case, rows, contender):
    if rows > pytestconfig.getoption("--most-rows") or (
        contender == "Python loop" and rows > 10**6
    ):
        pytest.skip("too many rows")
    arrays, want = prepared(case, rows)
    rtol = 1e-4 if contender == "torchmetrics" else 1e-9  # it sums in float32
    call = CASES[case][2][contender](*arrays)
    measure(case, rows, contender, call, None if contender == "read once" else want, rtol)
