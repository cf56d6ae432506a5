"""The bootstrap, Wilson and McNemar, and what all methods share."""

import numpy as np
import pytest
from scipy import stats

import scoresweep as ss
from scoresweep._engines.resampled import bootstrap
from scoresweep._engines.resampled.study import Study
from scoresweep._inputs.settings import Settings
from scoresweep.exceptions import UndefinedMetricWarning
from tests.published import liver_scans
from tests.shapes import labelled, scored

OF_SCORES = ["roc_auc", "average_precision", "pr_auc", "ks", "log_loss", "brier"]
OF_LABELS = [
    "accuracy",
    "precision",
    "f1",
    "mcc",
    "kappa",
    "youden",
    "jaccard_macro",
    "f1_weighted",
]
Y, A = scored(300, "many ties")
B = (0.7 * A + 0.3 * np.random.default_rng(1).random(300)).round(1)
DESIGNS = {
    "plain": {},
    "sampling": {"sample_weight": np.where(Y, 1.0, 5.0)},
    "frequency": {"sample_weight": np.arange(300) % 3, "weights_are": "frequency"},
    "clusters": {
        "clusters": np.argsort(np.argsort(A)) // 4,
        "sample_weight": np.arange(300) % 3 + 1,
    },
}


def models(metric):
    return (A, B) if metric in OF_SCORES else (A > 0.5, B > 0.5)


def score_of(metric, model, weights):
    given = {"y_score" if metric in OF_SCORES else "y_pred": model}
    return ss.evaluate(Y, metrics=metric, sample_weight=weights, **given)[metric]


@pytest.mark.parametrize("metric", OF_SCORES + OF_LABELS)
@pytest.mark.parametrize(("dtype", "weighted"), [("u1", False), ("u1", True), ("f8", True)])
def test_a_resample_is_the_metric_under_those_weights(metric, dtype, weighted):
    clusters, weights = DESIGNS["clusters"].values()
    weights = weights if weighted else None
    study = Study(
        Y,
        dict(zip("ab", models(metric), strict=True)),
        metric,
        Settings(),
        weights,
        "sampling",
        clusters,
    )
    draws = np.random.default_rng(2).poisson(0.7, (5, 75)).astype(dtype)
    for model, values in zip(
        models(metric), bootstrap.design_for(study).values(draws), strict=True
    ):
        want = [
            score_of(metric, model, (weights if weighted else 1) * times[clusters])
            for times in draws
        ]
        np.testing.assert_allclose(values, want, rtol=1e-12)


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize("metric", ["average_precision", "brier", "f1"])
def test_the_spread_matches_a_loop_over_resampled_rows(metric, design):
    rng, (a, b) = np.random.default_rng(3), models(metric)
    weights, units = (
        design.get("sample_weight", np.ones(300)),
        design.get("clusters", np.arange(300)),
    )

    def resample():
        if "weights_are" in design:
            return rng.multinomial(weights.sum(), weights / weights.sum())
        count = units.max() + 1
        return weights * np.bincount(rng.integers(0, count, count), minlength=count)[units]

    loop = np.array(
        [[score_of(metric, m, w) for m in (a, b)] for w in (resample() for _ in range(500))]
    )
    options = {"metric": metric, "rng": 0, **design}
    ci, test = ss.confidence_interval(Y, a, **options), ss.compare(Y, a, b, **options)
    assert ci.stderr == pytest.approx(loop[:, 0].std(), rel=0.12)
    assert test.difference / test.statistic == pytest.approx(np.diff(loop).std(), rel=0.12)
    assert ci.low < ci.value < ci.high


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss", "mcc"])
def test_a_seed_gives_one_result_at_any_thread_count(metric, many_cores, monkeypatch):
    monkeypatch.setattr(bootstrap, "BATCH_ITEMS", 5000)

    def run(count, rng):
        with ss.threads(count):
            test = ss.compare(Y, *models(metric), metric=metric, method="bootstrap", rng=rng)
        return test.low, test.high, test.p_value

    assert run(1, 5) == run(3, np.random.default_rng(5)) != run(3, 6)


def test_the_draws_are_poisson():
    shares = np.bincount(bootstrap.poisson_draws(np.arange(2**16, dtype="u2"))) / 2**16
    np.testing.assert_allclose(shares, stats.poisson(1).pmf(range(len(shares))), atol=2**-16)


def test_the_cells_are_resampled_whatever_the_rows():
    y, pred = labelled(200_000, 3)
    study = Study(
        y, {"y_score": pred}, "f1_macro", Settings(), np.where(y, 1, 10), "sampling", None
    )
    assert bootstrap.design_for(study).units == 9


@pytest.mark.parametrize("method", ["auto", "bootstrap"])
@pytest.mark.parametrize("metric", ["roc_auc", "accuracy", "brier"])
@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_identical_models(method, metric, design):
    model = models(metric)[0]
    test = ss.compare(Y, model, model, metric=metric, method=method, n_resamples=50, **design)
    assert (test.difference, test.statistic, test.p_value) == (0, 0, 1)


def test_a_biased_metric_is_still_covered():
    trials = [labelled(1000, 100, seed) for seed in range(40)]
    found = [ss.confidence_interval(*rows, metric="f1_macro", rng=0) for rows in trials]
    assert sum(ci.low <= 0.802 <= ci.high for ci in found) >= 35


def test_a_bootstrap_p_is_never_zero():
    assert ss.compare(Y, A, -A, method="bootstrap", n_resamples=199, rng=0).p_value == 0.01


def test_undefined_resamples_are_counted_and_left_out():
    y, score = [1, 1, *[0] * 20], [18.5, 15.5, *range(20)]
    with pytest.warns(UndefinedMetricWarning, match="of 2000 resamples"):
        ci = ss.confidence_interval(y, score, method="bootstrap", rng=0)
    assert ci.n_undefined == pytest.approx(2000 * np.exp(-2), rel=0.2)
    assert ci.low > 0.5
    assert f"undefined: {ci.n_undefined}" in str(ci)


@pytest.mark.parametrize(
    ("metric", "hits", "trials"),
    [
        ("recall", 231, 258),
        ("specificity", 54, 86),
        ("precision", 231, 263),
        ("accuracy", 285, 344),
    ],
)
def test_wilson(metric, hits, trials):
    want = stats.binomtest(hits, trials).proportion_ci(0.9, "wilson")
    frequencies = {"sample_weight": [231, 27, 32, 54], "weights_are": "frequency"}
    for rows, options in (liver_scans(), {}), (([1, 1, 0, 0], [1, 0, 1, 0]), frequencies):
        ci = ss.confidence_interval(*rows, metric=metric, level=0.9, **options)
        assert (ci.method, ci.value) == ("wilson", hits / trials)
        assert (ci.low, ci.high) == pytest.approx(tuple(want), rel=1e-12)


@pytest.mark.parametrize(
    ("only_a", "only_b", "tolerance"), [(9, 2, 1e-12), (0, 5, 1e-12), (640, 560, 0.01)]
)
def test_mcnemar(only_a, only_b, tolerance):
    counts = [only_a, only_b, 30, 7]
    a, b = (np.repeat(list(labels), counts) for labels in ("xyxz", "yxxy"))
    test = ss.compare(["x"] * len(a), a, b, metric="accuracy")
    assert (test.method, test.difference) == ("mcnemar", (only_a - only_b) / len(a))
    assert test.p_value == pytest.approx(
        stats.binomtest(only_a, only_a + only_b).pvalue, rel=tolerance
    )
    assert test.low < test.difference < test.high


def test_auto_falls_back_to_the_bootstrap():
    for design in DESIGNS["sampling"], DESIGNS["clusters"]:
        assert ss.confidence_interval(Y, A > 0.5, metric="recall", **design).method == "bootstrap"
        assert ss.confidence_interval(Y, A, **design).method == "delong"
    assert ss.compare(Y, A > 0.5, B > 0.5, metric="recall").method == "bootstrap"


@pytest.mark.parametrize(
    ("y", "score", "options", "message"),
    [
        ([0, 0, 1], [1, 2, 3], {}, "at least 2 positives, but the data has 1"),
        ([0, 1, 1], [1, 2, 3], {"method": "bootstrap"}, "at least 2 negatives"),
        ([1, 1, 1], [1, 2, 3], {}, "at least 2 negatives"),
        (Y, A, {"clusters": np.zeros(300)}, "at least 2 clusters,"),
        (Y, A, {"clusters": Y}, "at least 2 clusters with positives"),
        (Y, A, {"level": 95}, "level must be"),
        (Y, A, {"n_resamples": 0}, "n_resamples must be"),
        (Y, A, {"method": "wilson"}, "fits only accuracy"),
        (Y, A, {"method": "mcnemar"}, "method must be one of"),
        (Y, A, {"metric": "ks", "method": "delong"}, "fits only roc_auc"),
        (Y, A, {"metric": "f1"}, "predicted labels, for f1.* continuous"),
        (Y, A, {"sample_weight": A, "weights_are": "frequency"}, "frequency is a whole number"),
        (Y, A, {"weights_are": "counts"}, "weights_are must be"),
        (Y, 0 * Y, {"metric": "precision"}, "precision is undefined"),
        (Y, Y, {"metric": "recall", "method": "wilson", "clusters": Y}, "neither clusters"),
    ],
)
def test_errors(y, score, options, message):
    with pytest.raises(ValueError, match=message):
        ss.confidence_interval(y, score, **options)


def test_the_second_model_is_named():
    with pytest.raises(ValueError, match=r"y_score_b has a missing value \(NaN\) at row 0"):
        ss.compare(Y, A, B * np.nan)


@pytest.mark.filterwarnings("ignore:An average is ill-defined")
def test_a_label_that_weighs_nothing_counts_in_every_resample():
    y, a, b = [0, 0, 1, 1, 2], [0, 1, 0, 1, 2], [0, 1, 1, 1, 2]
    options = {"sample_weight": [400, 100, 100, 400, 0], "weights_are": "frequency", "rng": 0}
    ci = ss.confidence_interval(y, a, metric="f1_macro", **options)
    assert ci.value == pytest.approx(1.6 / 3)
    assert ci.low < ci.value < ci.high < ci.low + 0.04
    test = ss.compare(y, a, b, metric="f1_macro", **options)
    assert (test.low + test.high) / 2 == pytest.approx(test.difference, abs=0.002)
