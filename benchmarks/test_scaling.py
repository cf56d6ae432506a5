"""The headline metrics against every contender, from few rows to very many."""

import functools

import pytest

from benchmarks import contenders
from tests.shapes import as_probabilities, labelled, scored, wide

POWERS = [10**k for k in range(2, 9)]
CASES = {
    "ROC AUC": (scored, contenders.numpy_auc, contenders.ROC_AUC, POWERS),
    "macro ROC AUC of 1,000 classes": (
        lambda rows: as_probabilities(*wide(rows, 1000)),
        contenders.numpy_macro_auc,
        contenders.MACRO_ROC_AUC,
        [2000, 10_000, 50_000],
    ),
    "macro F1": (labelled, contenders.numpy_f1, contenders.MACRO_F1, POWERS),
}
RUNS = [
    (case, rows, name)
    for case, (_, _, names, sizes) in CASES.items()
    for rows in sizes
    for name in names
]


@functools.lru_cache(maxsize=1)
def prepared(case, rows):
    make, reference, *_ = CASES[case]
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
