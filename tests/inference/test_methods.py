"""The bootstrap, Wilson and McNemar, and what all methods share."""

import numpy as np
import pytest
from scipy import special, stats

import scoresweep as ss
from scoresweep._catalogue.plan import Scope
from scoresweep._data.settings import Settings
from scoresweep._intervals import bootstrap, resampled
from scoresweep._intervals.designs import design_of
from scoresweep._intervals.model import Study
from scoresweep._intervals.reading import read_models
from scoresweep._kernels.intervals import resampling
from scoresweep.exceptions import UndefinedMetricWarning
from tests.published import liver_scans
from tests.shapes import labelled, scored

OF_SCORES = ["roc_auc", "average_precision", "pr_auc", "ks", "log_loss", "brier"]
OF_POINTS = ["eer", "recall@fpr=0.13", "threshold:best_f1", "lift@10%", "ece", "miscalibration"]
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


def resampler_of(y, outputs, names, weights=None, clusters=None, **options):
    read = read_models(y, outputs, names, Settings(**options), weights, "sampling", clusters)
    return bootstrap.Resampler(Study(read, []), read[0].plan.metrics)


@pytest.mark.parametrize(("dtype", "weighted"), [("u1", False), ("u1", True), ("f8", True)])
@pytest.mark.parametrize(
    "names", [["roc_auc"], ["pr_auc"], OF_POINTS, OF_LABELS, OF_SCORES + OF_LABELS]
)
def test_a_resample_is_the_metric_under_those_weights(names, dtype, weighted):
    """There are enough rows for the kernel to take them in several stretches."""
    y, score = scored(2500)
    clusters, weights = np.arange(2500) % 75, np.arange(2500) % 3 + 1 if weighted else None
    outputs = {"distinct": score, "tied": score.round(1)}
    resampler = resampler_of(y, outputs, names, weights, clusters, threshold=0.5)
    draws = np.random.default_rng(2).poisson(0.7, (3, 75)).astype(dtype)
    found = resampler.values(resampler.prepare(resampler.design(None), 0), draws)
    for model, values in zip(outputs.values(), found, strict=True):
        for times, drawn in zip(draws[:, clusters], values.T, strict=True):
            given = {"threshold": 0.5, "sample_weight": times * (weights if weighted else 1)}
            want = ss.evaluate(y, model, metrics=names, **given)
            np.testing.assert_allclose(drawn, list(want.values()), rtol=1e-11)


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
    options = {"metric": metric, "method": "bootstrap", "rng": 0, **design}
    ci, test = ss.confidence_interval(Y, a, **options), ss.compare(Y, a, b, **options)
    assert ci.stderr == pytest.approx(loop[:, 0].std(), rel=0.12)
    assert test.difference / test.statistic == pytest.approx(np.diff(loop).std(), rel=0.12)
    assert ci.low < ci.value < ci.high


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss", "mcc"])
def test_a_seed_gives_one_result_at_any_thread_count(metric, many_cores, monkeypatch):
    monkeypatch.setattr(bootstrap, "BATCH_BYTES", 5000)

    def run(count, rng):
        with ss.threads(count):
            test = ss.compare(Y, *models(metric), metric=metric, method="bootstrap", rng=rng)
        return test.low, test.high, test.p_value

    assert run(1, 5) == run(3, np.random.default_rng(5)) != run(3, 6)


def test_the_draws_are_poisson():
    resampling.poisson_draws(np.arange(2**16, dtype="u2"), draws := np.empty(2**16, "u1"))
    shares = np.bincount(draws) / 2**16
    np.testing.assert_allclose(shares, stats.poisson(1).pmf(range(len(shares))), atol=2**-16)


@pytest.mark.parametrize("mean", [0, 1, 2.5, 50, resampling.LARGEST_TABLED_MEAN])
def test_the_tabled_draws_are_poisson(mean):
    bits = np.linspace(0, 2**32 - 1, 20_001).astype("u4")
    draws = resampling.PoissonTables([3, mean]).draw(np.column_stack([bits, bits]))[:, 1]
    want = stats.poisson(mean).ppf(bits[1:-1] / 2**32)
    np.testing.assert_array_equal(draws[1:-1], want)
    assert 0 <= draws[0] <= draws[1] <= draws[-2] <= draws[-1]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    "names",
    [
        ["ks", "eer", "lift@10%", "discrimination"],
        ["best_mcc", "threshold:best_f1", "recall@fpr=0.1"],
        ["best_f1", "recall@fpr=0.1", "recall@precision=0.005", "precision@recall=0.9", "best_npv"],
    ],
)
def test_a_run_of_negatives_is_drawn_as_one(names, direction, weighted):
    """Its draw stands for those of its rows together, however they are shared out."""
    rng, y = np.random.default_rng(0), np.arange(3000) % 40 == 0
    score = special.expit(direction * (3 * y + rng.normal(size=3000)).round(3))
    weights = np.where(y, 1.0, 3.0) if weighted else None
    resampler = resampler_of(y, {"y_score": score}, names, weights)
    design = resampler.design(None)
    assert design.units < 200
    assert design.expected.sum() == 3000
    codes = resampled.step_codes(
        resampler._model_rows[0].columns[Scope.POSITIVE][0], 3000, design_of(resampler._study.units)
    )
    times = rng.poisson(1, (5, 3000))
    draws = np.array([[row[codes == codes[unit]].sum() for unit in design.rows] for row in times])
    (found,) = resampler.values(resampler.prepare(design, 0), draws.astype(float))
    for row, values in zip(times, found.T, strict=True):
        want = ss.evaluate(
            y, score, metrics=names, sample_weight=row * (weights if weighted else 1)
        )
        np.testing.assert_allclose(values, list(want.values()), rtol=1e-11)


@pytest.mark.parametrize("metric", ["f1_macro", "kappa_quadratic"])
def test_the_cells_are_resampled_whatever_the_rows(metric):
    y, pred = labelled(200_000, 3)
    resampler = resampler_of(y, {"y_score": pred}, [metric], np.where(y, 1, 10))
    assert resampler.design(None).units == 9


@pytest.mark.parametrize("method", ["auto", "bootstrap"])
@pytest.mark.parametrize("metric", ["roc_auc", "accuracy", "brier"])
@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_identical_models(method, metric, design):
    model = models(metric)[0]
    test = ss.compare(Y, model, model, metric=metric, method=method, n_resamples=50, **design)
    assert (test.difference, test.statistic, test.p_value) == (0, 0, 1)


@pytest.mark.parametrize("method", ["influence", "bootstrap"])
def test_a_biased_metric_is_still_covered(method):
    trials = [labelled(1000, 100, seed) for seed in range(40)]
    found = [
        ss.confidence_interval(*rows, metric="f1_macro", method=method, n_resamples=200, rng=0)
        for rows in trials
    ]
    assert sum(ci.low <= 0.802 <= ci.high for ci in found) >= 35


def test_a_bootstrap_p_is_never_zero():
    assert ss.compare(Y, A, -A, method="bootstrap", n_resamples=199, rng=0).p_value == 0.01


def test_undefined_resamples_are_counted_and_left_out():
    y, score = [1, 1, *[0] * 20], [18.5, 15.5, *range(20)]
    with pytest.warns(UndefinedMetricWarning, match="of 2000 resamples"):
        ci = ss.confidence_interval(y, score, method="bootstrap", rng=0)
    assert ci.n_undefined == pytest.approx(2000 * np.exp(-2), rel=0.2)
    assert ci.low < ci.value < ci.high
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


@pytest.mark.parametrize("rows", [1, 4, 10, 17, 30, 45, 60, 100, 400])
def test_wilson_covers_every_share(rows):
    """The worst shares lie just outside a limit."""
    hits = np.arange(rows + 1)
    groups, pred = hits.repeat(rows), (np.arange(rows) < hits[:, None]).ravel()
    by = ss.evaluate_groups(pred | True, y_pred=pred, groups=groups, metrics="recall", level=0.95)
    low, high = by.low["recall"], by.high["recall"]
    shares = np.append(low[1:] - 1e-9, high[:-1] + 1e-9)[:, None]
    chances = stats.binom.pmf(hits, rows, shares) * ((low <= shares) & (shares <= high))
    assert chances.sum(axis=1).min() > 0.925
    want = stats.binomtest(1, rows).proportion_ci(0.95, "wilsoncc")
    assert low[1] == pytest.approx(want.low)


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


@pytest.mark.parametrize(
    ("metric", "design", "methods"),
    [
        ("recall", "plain", ["wilson", "mcnemar"]),
        ("specificity", "frequency", ["wilson", "mcnemar"]),
        ("precision", "plain", ["wilson", "influence"]),
        ("recall", "sampling", ["influence"] * 2),
        ("accuracy", "clusters", ["influence"] * 2),
        ("roc_auc", "plain", ["influence"] * 2),
        ("ks", "plain", ["bootstrap"] * 2),
        ("ece", "clusters", ["influence"] * 2),
    ],
)
def test_auto_takes_the_first_method_that_fits(metric, design, methods):
    options = {"metric": metric, "threshold": 0.5, "n_resamples": 20, **DESIGNS[design]}
    found = ss.confidence_interval(Y, A, **options), ss.compare(Y, A, B, **options)
    assert [result.method for result in found] == methods


@pytest.mark.parametrize(("metric", "among"), [("sensitivity", 1), ("specificity", 0)])
@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_mcnemar_within_a_class(metric, among, alternative):
    right_a, right_b = ((score[among == Y] > 0.5) == among for score in (A, B))
    only_a, only_b = int((right_a > right_b).sum()), int((right_b > right_a).sum())
    test = ss.compare(Y, A > 0.5, B > 0.5, metric=metric, alternative=alternative)
    want = stats.binomtest(only_a, only_a + only_b, alternative=alternative).pvalue
    assert (test.difference, test.p_value) == pytest.approx((right_a.mean() - right_b.mean(), want))


@pytest.mark.parametrize("method", ["influence", "delong", "bootstrap"])
def test_one_sided_tests(method):
    worse = A + np.random.default_rng(0).normal(size=300) / 12
    both, greater, less = (
        ss.compare(Y, A, worse, method=method, alternative=side, rng=0)
        for side in ("two-sided", "greater", "less")
    )
    assert both.difference > 0
    assert (2 * greater.p_value, 1 - less.p_value) == pytest.approx(
        (both.p_value, greater.p_value), abs=0.01
    )
    assert "looks for a difference above 0" in str(greater)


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
        (Y, A, {"metric": "ks", "method": "influence"}, "fits only roc_auc, .*, not ks"),
        (Y, A, {"metric": "ndcg"}, "top rows, .* have no intervals"),
        (Y, A, {"rng": -1}, "rng must be"),
        (Y, A, {"sample_weight": [1e160] * 300, "weights_are": "frequency"}, "sample_weight adds"),
        (Y, A, {"metric": "brier", "sample_weight": [1e6] + [1] * 299}, "most of the weight"),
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


def test_a_label_that_weighs_nothing_is_left_out_of_every_resample():
    y, a, b = [0, 0, 1, 1, 2], [0, 1, 0, 1, 2], [0, 1, 1, 1, 2]
    options = {"sample_weight": [400, 100, 100, 400, 0], "weights_are": "frequency", "rng": 0}
    options["method"] = "bootstrap"
    ci = ss.confidence_interval(y, a, metric="f1_macro", **options)
    assert ci.value == pytest.approx(0.8)
    assert ci.low < ci.value < ci.high < ci.low + 0.06
    test = ss.compare(y, a, b, metric="f1_macro", **options)
    assert (test.low + test.high) / 2 == pytest.approx(test.difference, abs=0.002)
