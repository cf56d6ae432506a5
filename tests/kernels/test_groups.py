"""Each way of gathering groups and of ranking them agrees with one call for each group."""

import numpy as np
import pytest

import scoresweep as ss
from scoresweep._kernels.ordering import gathering
from scoresweep._summaries import segments

pytestmark = pytest.mark.filterwarnings("ignore::scoresweep.exceptions.UndefinedMetricWarning")
RNG = np.random.default_rng(0)
# All the pairs of the first are compared, the later get an index, and the last outgrows the scans.
SIZES = np.r_[RNG.integers(1, 40, 60), 130, 700, 4500]
ROWS = SIZES.sum()
SCORES = {
    "probabilities": RNG.random(ROWS),
    "logits": RNG.normal(size=ROWS),
    "ties": RNG.integers(-3, 4, ROWS).astype(np.float32),
    "the ends of int64": RNG.choice([-(2**63), 2**63 - 1, 0, 5], ROWS),
    "infinities": np.where(RNG.random(ROWS) < 0.2, -np.inf, RNG.normal(size=ROWS)),
}
KEYS = {
    "sorted": lambda keys: keys,
    "adjacent": lambda keys: (keys * 37 % 101 - 50) * 10**12,
    "shuffled": lambda keys: RNG.permutation(keys) * 3 + 1,
    "in two pieces": lambda keys: np.roll(keys, 100),
}


@pytest.fixture(params=KEYS)
def keys(request, monkeypatch):
    """It also confirms which way the groups were gathered."""
    taken = set()
    for name in "adjacent_segments", "Stretches":
        real = getattr(gathering, name)
        monkeypatch.setattr(gathering, name, lambda *a, n=name, f=real: taken.add(n) or f(*a))
    monkeypatch.setattr(segments, "STRETCH_ROWS", 500)
    monkeypatch.setattr(segments, "ADJACENT_ROWS", 500)
    monkeypatch.setattr(segments, "SCAN_ROWS", 1000)
    yield KEYS[request.param](np.repeat(np.arange(len(SIZES)), SIZES))
    assert ("Stretches" in taken) == (request.param not in ("sorted", "adjacent"))


def count_pairs(y, score):
    positives, negatives = score[y == 1, None], score[y == 0]
    twice = (positives > negatives).sum() + (positives >= negatives).sum()
    return (
        twice / (2 * positives.size * negatives.size) if positives.size * negatives.size else np.nan
    )


@pytest.mark.parametrize("score", SCORES.values(), ids=SCORES)
def test_the_roc_area_counts_the_pairs(score, keys, instruction_set):
    y = np.random.default_rng(1).choice([0, 0, 1, 9], ROWS)
    by = ss.evaluate_groups(y, score, groups=keys, metrics="roc_auc", ignore_label=9)
    np.testing.assert_array_equal(by.groups, np.unique(keys[y != 9]))
    want = [count_pairs(y[keys == key], score[keys == key]) for key in by.groups]
    np.testing.assert_array_equal(by["roc_auc"], want)


@pytest.mark.parametrize("score", SCORES.values(), ids=SCORES)
def test_scans_find_the_places_that_a_sort_finds(score, keys, instruction_set):
    """The whole ranking of a group with many relevant rows is sorted."""
    grades, names = np.random.default_rng(1).integers(-1, 3, ROWS), ["ndcg@5", "recall@5", "mrr"]
    scanned = ss.evaluate_groups(grades, score, groups=keys, metrics=names)
    deeper = ss.evaluate_groups(grades, score, groups=keys, metrics=[*names, "ndcg"])
    for name in names:
        np.testing.assert_array_equal(scanned[name], deeper[name])


def test_counts_sums_and_weights(keys):
    rng, score = np.random.default_rng(1), SCORES["probabilities"]
    y, weights = rng.integers(0, 2, ROWS), rng.integers(0, 4, ROWS) / 4
    options = {"metrics": ["roc_auc", "best_f1", "mcc", "f1_macro", "brier"], "threshold": 0.4}
    by = ss.evaluate_groups(y, score, groups=keys, sample_weight=weights, **options)
    for place, key in enumerate(by.groups):
        if weights[rows := keys == key].any():
            want = ss.evaluate(y[rows], score[rows], sample_weight=weights[rows], **options)
            found = [by[name][place] for name in want]
            np.testing.assert_allclose(found, list(want.values()), rtol=1e-12)


@pytest.mark.parametrize("stray", [-1, 7, 300, 70_000, 2**62])
def test_a_key_that_the_sample_missed(stray):
    keys = np.arange(50_000) % 7
    keys[12_345] = stray
    by = ss.evaluate_groups(keys % 2, y_pred=keys % 2, groups=keys, metrics="accuracy")
    np.testing.assert_array_equal([by.groups, by.sizes], np.unique_counts(keys))


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ">f4"])
@pytest.mark.parametrize("threshold", [0.7, np.float64(0.7), 0.0, -1e-60, 1e300, -np.inf, np.inf])
def test_one_pass_compares_with_the_threshold_as_numpy_does(dtype, threshold, monkeypatch):
    near = np.array([0.7, 0, -0.0, 6e4, -np.inf, np.inf], dtype)
    score = np.r_[near, np.nextafter(near, near[4]), np.nextafter(near, near[5])].astype(dtype)
    monkeypatch.delattr("scoresweep._summaries.grouping.Grouping.count_classes")
    by = ss.evaluate_groups(
        np.array(["a", "b"] * 9),
        score,
        groups=np.arange(18),
        metrics="selection_rate",
        threshold=threshold,
        pos_label="a",
    )
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(by["selection_rate"], score >= threshold)
    np.testing.assert_array_equal(by.positives, [1, 0] * 9)
