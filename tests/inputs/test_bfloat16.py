"""Thresholds and the edges of bins meet bfloat16 scores as they would in PyTorch."""

import pickle

import numpy as np
import pytest

import scoresweep as ss

torch = pytest.importorskip("torch")
SCORE = torch.tensor(np.arange(3000) % 100 / 100).bfloat16()
WIDE = SCORE.double().numpy()
Y = np.random.default_rng(0).random(3000) < np.where(np.arange(3000) // 10 % 2, 0.9, 0.1)
TREATED = (SCORE >= 0.7).numpy()
PLACES = sum((edge / 10 <= SCORE).numpy().astype(int) for edge in range(1, 10))
WANT = {
    "selection_rate": TREATED.mean(),
    "net_benefit@0.7": np.where(Y, 1, -0.7 / 0.3)[TREATED].sum() / 3000,
    "ece@10": np.abs(np.bincount(PLACES, Y - WIDE)).sum() / 3000,
}
OPTIONS = {"metrics": list(WANT), "threshold": 0.7}


def test_the_scores_lie_on_both_sides_of_their_rounding():
    widened = ss.evaluate(Y, WIDE, **OPTIONS)
    assert all(widened[name] != pytest.approx(value) for name, value in WANT.items())


def test_in_memory():
    assert dict(ss.evaluate(Y, SCORE, **OPTIONS, level=0.9)) == pytest.approx(WANT)
    by = ss.evaluate_groups(Y, SCORE, groups=np.zeros(3000), **OPTIONS)
    assert by.to_dict()[0] == pytest.approx(WANT)
    pair = torch.column_stack([1 - SCORE, SCORE])
    assert ss.evaluate(Y, pair, metrics="ece@10")["ece@10"] == pytest.approx(WANT["ece@10"])
    by = ss.evaluate_labels(Y, pair, metrics="ece@10")
    assert by["ece@10"][1] == pytest.approx(WANT["ece@10"])


@pytest.mark.parametrize("in_batches", [False, True])
def test_labels(in_batches):
    rows, options = (np.c_[Y, Y], SCORE[:, None].repeat(1, 2)), {"task": "multilabel"}
    names = ["selection_rate_macro", "net_benefit@0.7", "ece_macro@10"]
    if in_batches:
        (acc := ss.Accumulator(**options)).update(*rows)
        found = acc.evaluate(names, threshold=[0.7, 0.7])
    else:
        found = ss.evaluate(*rows, metrics=names, threshold=[0.7, 0.7], **options)
    assert list(found.values()) == pytest.approx(list(WANT.values()))


@pytest.mark.parametrize("groups", [None, np.zeros(1500)])
@pytest.mark.parametrize("options", [{}, OPTIONS])
def test_in_batches(options, groups):
    first, second = (ss.Accumulator("1MB", **options) for _ in range(2))
    first.update(Y[:1500], SCORE[:1500], groups=groups)
    second.update(Y[1500:], SCORE[1500:], groups=groups)
    first.merge(pickle.loads(pickle.dumps(second)))
    assert dict(first.evaluate(**OPTIONS)) == pytest.approx(WANT)
    if groups is not None:
        assert first.evaluate_groups(**OPTIONS).to_dict()[0] == pytest.approx(WANT)


def test_wider_scores_are_never_compared_as_bfloat16():
    acc = ss.Accumulator()
    acc.update([0], torch.tensor([0.5]).bfloat16())
    acc.update([1], np.float32([0.6995]))
    assert acc.evaluate("recall", threshold=0.7)["recall"] == 0
    assert (ss.Sweep([0], SCORE[:1]) + ss.Sweep([1], [0.6995])).at(0.7).recall() == 0


def test_a_sweep():
    sweep = pickle.loads(pickle.dumps(ss.Sweep(Y[:9], SCORE[:9]) + ss.Sweep(Y[9:], SCORE[9:])))
    assert sweep.calibration(10)["weight"].tolist() == np.bincount(PLACES).tolist()
    for threshold in [*(np.arange(-1, 102) / 100).tolist(), 0.5 + 2**-9, 1e300, -np.inf]:
        assert sweep.at(threshold).matrix[:, 1].sum() == (threshold <= SCORE).sum()
