import functools
import math

import numpy as np
import pytest
from scipy import stats

import scoresweep as ss
from scoresweep._intervals import areas, model
from tests.published import hanley_mcneil
from tests.shapes import scored

interval = functools.partial(ss.confidence_interval, method="delong")
compare = functools.partial(ss.compare, method="delong")


def wins(y, score):
    return (1 + np.sign(score[y == 1][:, None] - score[y == 0])) / 2


def delong_variance(pairs):
    return sum(pairs.mean(axis=axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1))


def obuchowski_variance(y, pairs, clusters):
    keys, auc = np.unique(clusters), pairs.mean()
    sums, having = [], []
    for label, axis in (1, 1), (0, 0):
        of_side, components = clusters[y == label], pairs.mean(axis=axis)
        sums.append(np.array([(components[of_side == key] - auc).sum() for key in keys]))
        having.append(len(set(of_side)))
    m, n = pairs.shape
    s10, s01 = (
        k / (k - 1) / size * (s @ s) for k, size, s in zip(having, (m, n), sums, strict=True)
    )
    s11 = len(keys) / (len(keys) - 1) * (sums[0] @ sums[1])
    return s10 / m + s01 / n + 2 * s11 / (m * n)


@pytest.fixture(params=["usual", "small integers", "one dominant value", "signed zeros"])
def models(request, many_cores):
    y, first = scored(2500, request.param, prevalence=0.2)
    return y, first.astype(float), (first + np.random.default_rng(1).normal(size=len(y))).round(1)


def test_hanley_and_mcneil():
    ci = interval(*hanley_mcneil())
    assert (ci.value, ci.method) == (1321 / 1479, "delong")
    assert (round(ci.stderr, 4), round(ci.low, 5), round(ci.high, 5)) == (0.0307, 0.83295, 0.95339)


def test_one_model(models, route):
    y, score, _ = models
    ci = interval(y, score, level=0.9)
    assert ci.value == ss.roc_auc_score(y, score)
    assert ci.stderr**2 == pytest.approx(delong_variance(wins(y, score)), rel=1e-12)
    assert ci.high - ci.value == pytest.approx(stats.norm.ppf(0.95) * ci.stderr)


def test_two_models(models):
    y, a, b = models
    test, pairs = compare(y, a, b), wins(y, a) - wins(y, b)
    z = pairs.mean() / math.sqrt(delong_variance(pairs))
    assert (test.difference, test.statistic) == pytest.approx((pairs.mean(), z), rel=1e-12)
    assert test.p_value == pytest.approx(2 * stats.norm.sf(abs(z)), rel=1e-9, abs=0)


def test_clusters(models):
    y, a, b = models
    clusters = np.random.default_rng(2).integers(0, 700, len(y)).astype(str)
    ci, test = (
        interval(y, a, clusters=clusters),
        compare(y, a, b, clusters=clusters),
    )
    assert ci.stderr**2 == pytest.approx(obuchowski_variance(y, wins(y, a), clusters))
    want = obuchowski_variance(y, wins(y, a) - wins(y, b), clusters)
    assert (test.difference / test.statistic) ** 2 == pytest.approx(want)
    alone = interval(y, a, clusters=np.arange(len(y)))
    assert alone.stderr == pytest.approx(interval(y, a).stderr)


@pytest.mark.parametrize("clustered", [False, True])
def test_frequency_weights_equal_repeated_rows(models, clustered):
    times = np.random.default_rng(3).integers(0, 4, len(models[0]))
    clusters = np.arange(len(times)) // 2 if clustered else None
    repeated = [np.repeat(array, times) for array in models]
    weighted = {"sample_weight": times, "weights_are": "frequency", "clusters": clusters}
    plain = {"clusters": np.repeat(clusters, times) if clustered else None}
    for function, count in (interval, 2), (compare, 3):
        got, want = function(*models[:count], **weighted), function(*repeated[:count], **plain)
        assert (got.low, got.high) == pytest.approx((want.low, want.high), rel=1e-10)


def test_sampling_weights(models):
    y, score, _ = models
    weights = np.random.default_rng(4).uniform(0.2, 5, len(y))
    pairs, u, v = wins(y, score), weights[y == 1], weights[y == 0]
    u, v = u / u.sum(), v / v.sum()
    influences = u * (pairs @ v - u @ pairs @ v), v * (u @ pairs - u @ pairs @ v)
    want = math.sqrt(sum(len(x) / (len(x) - 1) * (x @ x) for x in influences))
    for scale in 1, 1e-200, 1e200:
        ci = interval(y, score, sample_weight=weights * scale)
        assert ci.stderr == pytest.approx(want, rel=1e-10)
    equal = interval(y, score, sample_weight=np.full(len(y), 7))
    assert equal.stderr == pytest.approx(interval(y, score).stderr)


@pytest.mark.parametrize("weights", [None, [0.1, 0.7, 0.3, 0.9]])
@pytest.mark.parametrize("sign", [1, -1])
def test_perfect_separation_warns(weights, sign):
    with pytest.warns(UserWarning, match="zero width"):
        ci = interval([0, 0, 1, 1], sign * np.arange(4), sample_weight=weights)
    assert ci.low == ci.high == (sign > 0)


def test_the_interval_is_clipped():
    assert interval([0, 0, 1, 0, 1, 1], range(6)).high == 1


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8"])
@pytest.mark.parametrize("shape", ["spread", "tied", "crowded", "extreme"])
def test_placements_are_the_midranks_of_the_other_class(shape, dtype, many_cores, monkeypatch):
    """Without weights, paired slopes come from placements. With them, they come from a sort."""
    monkeypatch.setattr(model, "TASK_ROWS", 700)
    monkeypatch.setattr(areas, "_order_by_part", None)
    rng = np.random.default_rng(0)
    y = rng.random(5000) < 0.3
    a, b = 1000 * (y + rng.normal(size=(2, 5000)))
    if shape == "tied":
        a = a.round(-2)
    elif shape == "crowded":
        a = np.where(np.arange(5000) % 50, a.round(-3) + a / 1e3, a * 1e9)
    a = a.astype(dtype)
    if shape == "extreme":
        a[:40], a[40:80] = (-(2**63), 2**63 - 1) if dtype == "i8" else (-np.inf, np.inf)
    variance = 0
    for side in y, ~y:
        first, second = (stats.rankdata(s)[side] - stats.rankdata(s[side]) for s in (a, b))
        variance += np.var((first - second) / np.count_nonzero(~side), ddof=1) / side.sum()
    for method in "delong", "influence":
        test = ss.compare(y, a, b, method=method)
        assert test.difference == ss.evaluate(y, a, metrics="roc_auc")[
            "roc_auc"
        ] - ss.roc_auc_score(y, b)
        assert test.difference / test.statistic == pytest.approx(variance**0.5, rel=1e-10)
