"""One epoch of a validation loop, beside torchmetrics."""

import numpy as np
import pytest

import scoresweep as ss
from tests.shapes import as_probabilities, wide

ROWS, CLASSES, BATCH = 50_000, 1000, 256
NAMES = ["roc_auc_macro", "average_precision_macro", "f1_macro"]


def with_torchmetrics(batches):
    torchmetrics = pytest.importorskip("torchmetrics")
    kinds = torchmetrics.AUROC, torchmetrics.AveragePrecision, torchmetrics.F1Score
    options = {"task": "multiclass", "num_classes": CLASSES, "average": "macro"}
    metrics = torchmetrics.MetricCollection(
        {name: kind(**options) for name, kind in zip(NAMES, kinds, strict=True)}
    )
    for y, score in batches:
        metrics.update(score, y)
    return metrics.compute()


def with_accumulator(batches):
    with ss.Accumulator(metrics=NAMES) as acc:
        for y, score in batches:
            acc.update(y, score)
        return acc.evaluate()


CONTENDERS = {"torchmetrics": (with_torchmetrics, 1e-5), "scoresweep": (with_accumulator, 0)}


@pytest.mark.parametrize("contender", CONTENDERS)
def test_an_epoch(measure, pytestconfig, contender):
    torch, (run, rounding) = pytest.importorskip("torch"), CONTENDERS[contender]
    rows = int(min(ROWS, pytestconfig.getoption("most_rows")))
    y, score = as_probabilities(*wide(rows, CLASSES))
    want = list(ss.evaluate(y, score, metrics=NAMES).values())
    batches = list(zip(*(torch.from_numpy(own).split(BATCH) for own in (y, score)), strict=True))

    def epoch():
        found = run(batches)
        return np.array([float(found[name]) for name in NAMES])

    measure("an epoch of 1,000 classes in batches of 256", rows, contender, epoch, want, rounding)
