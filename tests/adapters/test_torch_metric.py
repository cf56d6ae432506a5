"""The metric inside the real torchmetrics, Lightning and torch.distributed."""

import io
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics as theirs

import scoresweep as ss
from scoresweep.adapters import torch_metric
from tests.adapters.test_scorer import FDR, GAP, PROFIT

torch, torchmetrics = pytest.importorskip("torch"), pytest.importorskip("torchmetrics")
RNG = np.random.default_rng(0)
Y = torch.from_numpy(RNG.integers(2, size=300))
SCORES = torch.sigmoid(Y + torch.from_numpy(RNG.normal(size=300))).round(decimals=2)
AUC = approx(theirs.roc_auc_score(Y, SCORES), rel=1e-14)


def filled(metric, start=0, stop=300):
    for batch in zip(SCORES[start:stop].split(64), Y[start:stop].split(64), strict=True):
        metric.update(*batch)
    return metric


def test_update_forward_compute_and_reset():
    metric = filled(torch_metric("roc_auc"), stop=200)
    assert isinstance(metric, torchmetrics.Metric)
    batch = metric(SCORES[200:].clone().requires_grad_(), Y[200:])
    assert batch.item() == approx(theirs.roc_auc_score(Y[200:], SCORES[200:]))
    assert metric.compute().shape == () and metric.compute().item() == AUC
    metric.reset()
    assert filled(metric, start=200).compute() == batch


@pytest.mark.parametrize(
    ("metrics", "higher"),
    [("ks", True), ("log_loss", False), (GAP, False), (["ks", "f1"], True), (["ks", "ece"], None)],
)
def test_direction(metrics, higher):
    assert torch_metric(metrics, threshold=0.5).higher_is_better is higher


def test_a_list_with_users_metrics_and_weights():
    metrics, weights = ["f1", PROFIT, PROFIT.best(), GAP], RNG.integers(1, 4, 300)
    metric = torch_metric(metrics, threshold=0.5)
    metric.update(SCORES, Y, sample_weight=weights)
    want = ss.evaluate(Y, SCORES, metrics=metrics, threshold=0.5, sample_weight=weights).to_dict()
    assert {name: value.item() for name, value in metric.compute().items()} == approx(want)


def test_classes_logits_and_the_axis_of_pytorch():
    logits = torch.from_numpy(RNG.normal(size=(4, 3, 5, 5)))
    target = torch.from_numpy(RNG.integers(3, size=(4, 5, 5)))
    want = theirs.jaccard_score(target.ravel(), logits.argmax(1).ravel(), average="macro")
    assert torch_metric("iou_macro", class_axis=1)(logits, target).item() == approx(want)
    assert torch_metric("iou_macro")(logits.argmax(1), target).item() == approx(want)


def test_a_collection_beside_their_metrics():
    names = ["roc_auc", "recall@fpr=0.1"]
    members = [*map(torch_metric, names), torchmetrics.AUROC("binary")]
    collection = filled(torchmetrics.MetricCollection(members).clone(prefix="val_"), stop=200)
    collection(SCORES[200:], Y[200:])
    found = {name: value.item() for name, value in collection.compute().items()}
    assert found["val_roc_auc"] == AUC and found["val_BinaryAUROC"] == approx(found["val_roc_auc"])
    assert found["val_recall@fpr=0_1"] == ss.evaluate(Y, SCORES, metrics=names)[names[1]]


def test_copies_are_independent_and_name_nothing_private():
    metric = filled(torch_metric("roc_auc"), stop=100)
    before, stored = metric.compute(), pickle.dumps(metric)
    assert b"scoresweep._" not in stored
    for twin in metric.clone(), pickle.loads(stored):
        assert filled(twin, start=100).compute().item() == AUC and twin.update_count == 6
    assert metric.compute() == before
    metric.merge_state(filled(torch_metric("roc_auc"), start=100))
    assert metric.compute().item() == AUC


def test_a_stored_metric():
    metric = pickle.loads((Path(__file__).parents[1] / "stored/torch-metric-1.pickle").read_bytes())
    metric.update(torch.tensor([0.6, 0.9]), torch.tensor([0, 1]))
    assert metric.compute() == {"roc_auc": 0.75, "f1": 0.5}


def test_checkpoints():
    model, resumed = (torch.nn.ModuleDict({"auc": torch_metric("roc_auc")}) for _ in range(2))
    filled(model["auc"], stop=100)
    assert not model.state_dict()
    model["auc"].persistent(True)
    torch.save(model.state_dict(), file := io.BytesIO())
    resumed.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    assert resumed["auc"].compute() == model["auc"].compute()
    assert filled(resumed["auc"], start=100).compute().item() == AUC


def test_a_batch_with_nothing_to_score_does_not_end_the_epoch():
    metric = torch_metric("roc_auc", ignore_label=-100)
    assert metric(SCORES[:2], torch.tensor([-100, -100])).isnan()
    assert filled(metric).compute().item() == AUC


@pytest.mark.parametrize(
    ("metric", "want"), [("mcc", 0), ("best_mcc", 0), (FDR.average("macro"), np.inf)], ids=str
)
def test_what_the_model_leaves_undefined_is_no_better_than_guessing(metric, want):
    with pytest.warns(ss.exceptions.UndefinedMetricWarning, match="for this model"):
        assert torch_metric(metric, threshold=0.5)(0 * SCORES, Y) == want


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and names the loopback interface")
def test_a_lightning_trainer_on_two_processes(tmp_path):
    pytest.importorskip("lightning")
    torch.save((SCORES, Y), tmp_path / "rows.pt")
    loopback = {"GLOO_SOCKET_IFNAME": "lo", "MASTER_ADDR": "127.0.0.1"}
    script = Path(__file__).with_name("two_processes.py")
    subprocess.run(
        [sys.executable, script, tmp_path], env=os.environ | loopback, check=True, timeout=300
    )
    for rank in range(2):
        found = json.loads((tmp_path / f"{rank}.json").read_text())
        assert found["logged"] == found["best"] * 2 == [AUC, AUC]  # one for each epoch
        assert found["collected"] == approx(theirs.log_loss(Y, SCORES))
        first = approx(theirs.roc_auc_score(Y[:100], SCORES[:100]))
        assert found["with an empty shard"] == [first, first, AUC]
