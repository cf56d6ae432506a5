"""An ordinary mistake is refused before it takes the machine, and weights stay exact as stated."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import scoresweep as ss
from scoresweep import _limits

IDS = np.arange(100_000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ss.confusion_matrix(IDS, IDS), "100,000 labels.*ids"),
        (lambda: ss.confusion_matrix(IDS % 2, IDS, normalize="true"), "100,000 labels.*ids"),
        (lambda: ss.Confusion(IDS, IDS).matrix, "100,000 labels.*ids"),
        (lambda: ss.Confusion(IDS, IDS).plot(), "100,000 labels.*ids"),
        (lambda: ss.evaluate_groups(IDS, y_pred=IDS, groups=IDS), "groups times.*ids"),
        (lambda: ss.evaluate_groups(IDS, y_pred=IDS, groups=IDS, level=0.9), "groups times.*ids"),
        (
            lambda: ss.confidence_interval(IDS % 2, IDS, metric="ks", n_resamples=10**9),
            "n_resamples.*at most 10,000,000",
        ),
    ],
)
def test_a_mistake_is_refused_with_little_memory(call, message):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            call()
        assert tracemalloc.get_traced_memory()[1] < 1e8
    finally:
        tracemalloc.stop()


def test_metrics_of_each_label_need_no_dense_table():
    assert ss.f1_score(IDS, IDS, average="macro") == ss.Confusion(IDS, IDS).kappa() == 1


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[1] / "docs/limits.md").read_text("utf-8")
    limits = [value for value in vars(_limits).values() if isinstance(value, int)]
    assert len(limits) == 6
    assert [limit for limit in limits if f" {limit:,} " not in page] == []


def test_the_largest_weights_that_count_exactly():
    big = 2**62 - 2**40
    assert ss.confusion_matrix([0, 0, 1], [0, 0, 1], sample_weight=[big, 1, 1])[0, 0] == big + 1
    with pytest.raises(ValueError, match="sample_weight adds up to more than int64"):
        ss.confusion_matrix([0, 1], [0, 1], sample_weight=[2**61, 2**61])
    weights = [2**53 - 3, 1, 1]
    assert ss.Sweep([1, 1, 0], [3, 2, 1], sample_weight=weights).at(2).tp[1] == 2**53 - 2
    by = ss.evaluate_groups([1, 1, 0], y_pred=[1, 0, 0], groups=[0, 0, 0], sample_weight=weights)
    assert by.sizes[0] == 2**53 - 1


@pytest.mark.parametrize("limit", [0, 512, "99kB"])
def test_a_memory_limit_too_small_to_work(limit):
    with pytest.raises(ValueError, match=r"memory_limit is [\d,]+ bytes.*100kB.*'512MB'"):
        ss.Accumulator(limit)
