import tracemalloc

import numpy as np
import pytest

import scoresweep as ss
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.curves import calibration, integrals
from tests.shapes import scored, softmax


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("decimals", [2, 12])
def test_the_isotonic_fit_and_the_parts_of_the_brier_score(route, weighted, decimals):
    isotonic = pytest.importorskip("sklearn.isotonic")
    y, score = scored(3000)
    score, weights = (
        score.round(decimals),
        np.random.default_rng(1).random(3000) if weighted else None,
    )
    fit = isotonic.IsotonicRegression().fit_transform(score, y, sample_weight=weights)

    def mean(values):
        return np.average(values, weights=weights)

    names = ["brier", "miscalibration", "discrimination"]
    brier, miscalibration, discrimination = ss.evaluate(
        y, score, sample_weight=weights, metrics=names
    ).values()
    uncertainty = mean(y) * (1 - mean(y))
    assert miscalibration == pytest.approx(brier - mean((fit - y) ** 2), rel=1e-10)
    assert brier == pytest.approx(miscalibration - discrimination + uncertainty, rel=1e-12)

    table = ss.Sweep(y, score, sample_weight=weights).calibration()
    levels, blocks = np.unique(fit.round(12), return_inverse=True)
    assert table["observed"] == pytest.approx(levels, abs=1e-11)
    assert table["weight"] == pytest.approx(np.bincount(blocks, weights))
    sums = np.bincount(blocks, score if weights is None else score * weights)
    assert table["predicted"] == pytest.approx(sums / table["weight"])


@pytest.mark.parametrize("bins", [1, 3, 10, 15, 49, 10_000])
def test_an_edge_belongs_to_the_bin_above_and_1_to_the_last(bins):
    edges = np.arange(bins + 1) / bins
    score = np.r_[edges, np.nextafter(edges[1:], 0)]
    y, places = np.arange(len(score)) % 3 == 0, np.r_[np.arange(bins), bins - 1, np.arange(bins)]
    want = np.abs(np.bincount(places, y - score)).sum() / len(y)
    assert ss.evaluate(y, score, metrics=f"ece@{bins}")[f"ece@{bins}"] == pytest.approx(want)
    table = ss.Sweep(y, score).calibration(bins)
    assert table["weight"].tolist() == np.bincount(places).tolist()
    assert np.abs(table["observed"] - table["predicted"]) @ table["weight"] == pytest.approx(
        want * len(y)
    )


@pytest.mark.parametrize("bins", [10, 49, 10_000])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_an_edge_is_compared_as_a_threshold_is(dtype, bins):
    edges = np.arange(0, bins, bins // 50 + 1) / bins
    score = np.r_[edges.astype(dtype), np.nextafter(edges[1:].astype(dtype), 0)]
    y, name = np.arange(len(score)) < len(edges), f"ece@{bins}"
    places = sum((score >= edge / bins).astype(int) for edge in range(1, bins))
    want = np.abs(np.bincount(places, y - score.astype(float))).sum() / len(y)
    acc, tags = ss.Accumulator(), {"task": "multilabel", "metrics": [name, f"ece_macro@{bins}"]}
    acc.update(y, score)
    found = [
        ss.evaluate(y, score, metrics=name)[name],
        acc.evaluate(name)[name],
        *ss.evaluate(np.c_[y, y], np.c_[score, score], **tags).values(),
        *ss.evaluate_groups(y, score, groups=0 * y, metrics=name)[name],
    ]
    assert found == pytest.approx([want] * 5, rel=1e-12)
    weights = ss.Sweep(y, score).calibration(bins)["weight"]
    assert weights.tolist() == np.unique(places, return_counts=True)[1].tolist()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_net_benefit_treats_a_row_at_its_threshold(dtype):
    found = ss.evaluate([1, 1, 0, 0], dtype([0.7, 0.6, 0.9, 0.1]), metrics="net_benefit@0.7")
    assert found["net_benefit@0.7"] == pytest.approx((1 - 7 / 3) / 4)


@pytest.mark.parametrize("tenths", range(1, 10))
def test_a_calibrated_model_has_an_error_of_exactly_0(tenths):
    y, score = np.arange(30) < 3 * tenths, np.full(30, tenths / 10)
    names = ["ece", "ece_macro", "miscalibration"]
    found = ss.evaluate(np.c_[y, y], np.c_[score, score], task="multilabel", metrics=names)
    assert list(found.values()) == [0, 0, 0]


@pytest.mark.parametrize("weighted", [False, True])
def test_memory_does_not_grow_with_the_bins(weighted):
    rng, name = np.random.default_rng(0), "ece@10000"
    y, score, groups = rng.random((600, 50)) < 0.3, rng.random((600, 50)), np.arange(600) // 2
    weights = 1 + rng.random(600) if weighted else np.ones(600)
    options = {"task": "multilabel", "sample_weight": weights if weighted else None}
    tracemalloc.start()
    found = [
        ss.evaluate(y, score, metrics=name, **options)[name],
        ss.evaluate_groups(y, score, groups=groups, metrics=name, level=0.9, **options)[name][-1],
        ss.evaluate_labels(y, score, metrics=name, **options)[name][-1],
    ]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 12e6  # a table of these groups by the bins would take 24 MB
    weights = np.broadcast_to(weights[:, None], y.shape)
    for value, part in zip(found, [np.s_[:], np.s_[-2:], np.s_[:, -1]], strict=True):
        gaps = np.bincount((score[part] * 1e4).astype(int).flat, (weights * (y - score))[part].flat)
        assert value == pytest.approx(np.abs(gaps).sum() / weights[part].sum())


def test_two_columns_are_scored_by_their_positive_one_unless_they_are_multiclass():
    y, pair = softmax(500, 2)
    names = ["ece", "calibration_ratio", "normalized_entropy", "miscalibration"]
    for positive in 0, 1:
        found = ss.evaluate(y, pair, metrics=names, pos_label=positive)
        assert dict(found) == pytest.approx(
            dict(ss.evaluate(y == positive, pair[:, positive], metrics=names))
        )
    top = ss.evaluate(pair.argmax(axis=1) == y, pair.max(axis=1), metrics="ece")
    assert ss.evaluate(y, pair, metrics="ece", task="multiclass")["ece"] == pytest.approx(
        top["ece"]
    )


@pytest.mark.parametrize(
    "name", ["ece", "miscalibration", "calibration_ratio", "normalized_entropy"]
)
def test_scores_must_be_probabilities(name):
    for options in {}, {"groups": [1, 1, 2]}:
        call = ss.evaluate_groups if options else ss.evaluate
        with pytest.raises(ValueError, match=r"y_score.*1\.5.*from_logits"):
            call([0, 1, 1], [0.2, 0.4, 1.5], metrics=name, **options)


def test_weights_too_small_for_the_sums_hide_no_corner():
    y, score = [1, 1, 0, 0, 1, 0], [0.9, 0.8, 0.7, 0.6, 0.5, 0.4]
    found = ss.evaluate(
        y, score, sample_weight=[1, 1e-30, 1e-30, 1, 1, 1], metrics="discrimination"
    )
    assert found["discrimination"] == pytest.approx(1 / 8)


@pytest.mark.parametrize(
    "call",
    [
        lambda v: calibration.bin_errors(Column(v), Column(v[:3]), v),
        lambda v: calibration.bin_errors(Column(v), Column(v), v[:0]),
        lambda v: calibration.hull_points(v, v[:3], [4], v[:1]),
        lambda v: calibration.hull_points(v, v, [5, -1], v[:2]),
        lambda v: calibration.hull_points(v, v, [2, 2], v[:1]),
        lambda v: calibration.hull_points(v, v, [2, 1], v[:2]),
        lambda v: integrals.sum_squared_errors(v, v, v, 1),
    ],
)
def test_kernels_refuse_lengths_that_do_not_fit(call):
    with pytest.raises(ValueError, match="fit"):
        call(np.ones(4))


def test_no_probability_falls_outside_the_bins():
    values = Column(np.array([np.nan, -np.inf, -1, -1e-9, 2, 1e300, np.inf]))
    assert set(calibration.bin_errors(values, values, np.arange(7) / 7)[0].tolist()) <= set(
        range(7)
    )
