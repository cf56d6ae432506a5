"""Rows that come in parts: an epoch beside torchmetrics, sums of results, and Dask."""

import dask.array as da
import numpy as np
import pytest

import scoresweep as ss
import scoresweep.dask
from tests.shapes import as_probabilities, labelled, scored, wide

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


@pytest.mark.parametrize("contender", ["one call", "Accumulator"])
def test_batches_that_fit_in_memory(measure, contender):
    y, score = scored(10**7)

    def in_batches():
        acc = ss.Accumulator(metrics="roc_auc")
        for batch in zip(np.split(y, 100), np.split(score, 100), strict=True):
            acc.update(*batch)
        return acc.evaluate()["roc_auc"]

    call = in_batches if contender == "Accumulator" else lambda: ss.roc_auc_score(y, score)
    measure("ROC AUC of 100 batches", len(y), contender, call, ss.roc_auc_score(y, score), rtol=0)


@pytest.mark.parametrize("rows", [50_000, 500_000])
def test_a_spilled_matrix(measure, rows):
    """Ten times the rows should take about ten times as long, though a column no longer fits."""
    y, score = as_probabilities(*wide(rows, 100))

    def spilled():
        with ss.Accumulator("16MB", metrics="roc_auc_macro") as acc:
            for batch in zip(np.split(y, 50), np.split(score, 50), strict=True):
                acc.update(*batch)
            return acc.evaluate()["roc_auc_macro"]

    want = ss.evaluate(y, score, metrics="roc_auc_macro")["roc_auc_macro"]
    measure("100 classes within 16 MB", rows, "scoresweep", spilled, want, rtol=0)


ADDED = {
    "Sweep": (ss.Sweep, scored, ss.Sweep.roc_auc),
    # With so many classes, the occupied cells grow in step with the rows.
    "Confusion": (ss.Confusion, lambda rows: labelled(rows, 10_000), ss.Confusion.accuracy),
}


@pytest.mark.parametrize("parts", [100, 1000])
@pytest.mark.parametrize("kind", ADDED)
def test_adding(measure, kind, parts):
    """Ten times the parts should take little more than ten times as long."""
    (result, make, read), rows = ADDED[kind], 1000 * parts
    arrays = make(rows)
    results = list(map(result, *(np.split(own, parts) for own in arrays)))
    case, want = f"sum of one {kind} per 1,000 rows", read(result(*arrays))
    measure(case, rows, "scoresweep", lambda: read(sum(results)), want, rtol=0)


@pytest.mark.parametrize(("partitions", "size"), [(30, 1000), (300, 1000), (10, 10**6)])
@pytest.mark.parametrize("contender", ["gathered first", "scoresweep"])
def test_dask(measure, contender, partitions, size):
    """On the default scheduler. Ten times the partitions should take about ten times as long."""
    y, score = scored(partitions * size)
    lazy = da.from_array(y, size), da.from_array(score, size)

    def auc():
        if contender == "scoresweep":
            return scoresweep.dask.evaluate(*lazy, metrics="roc_auc")["roc_auc"]
        return ss.roc_auc_score(*da.compute(*lazy))

    case = f"ROC AUC of {partitions} Dask partitions"
    measure(case, len(y), contender, auc, ss.roc_auc_score(y, score), rtol=0)
