"""The influence method, against derivatives, the jackknife and the bootstrap."""

import numpy as np
import pytest
from scipy import special, stats

import scoresweep as ss
from scoresweep._intervals import areas, slopes, student
from scoresweep._intervals.units import Units
from tests.shapes import scored

AREAS = ["roc_auc", "roc_auc@fpr=0.27", "gini", "average_precision", "pr_auc"]
RATIOS = ["precision", "specificity", "f2", "jaccard"]
LOSSES = ["log_loss", "brier"]


def averaged(names, *averages):
    parts = [name.partition("@") for name in names]
    return [f"{stem}_{average}{at}{rest}" for stem, at, rest in parts for average in averages]


TABLES = ["accuracy", "balanced_accuracy", "mcc", "kappa"]
OVER_LABELS = averaged([*AREAS, *RATIOS], "macro", "weighted", "micro")
SMOOTH = {
    "binary": [
        *AREAS,
        *LOSSES,
        "calibration_ratio",
        "lr_plus",
        "net_benefit@0.3",
        *RATIOS,
        *TABLES,
        "youden",
        *averaged(RATIOS, "macro", "micro"),
    ],
    "multiclass": [*OVER_LABELS, *LOSSES, *TABLES, "accuracy@2"],
    "multilabel": [*OVER_LABELS, *LOSSES, "accuracy", "hamming_loss", "f1_samples", "ks_samples"],
}


def make_rows(task, rows, seed=0):
    """The truth, two models' logits with ties, and the options that read them."""
    rng, options = np.random.default_rng(seed), {"task": task, "from_logits": True}
    if task == "multiclass":
        y = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
        marks = np.eye(3)[y]
    else:
        marks = y = (rng.random((rows, 3) if task == "multilabel" else rows) < 0.4).astype(int)
        options |= {"threshold": 0.5, "zero_division": 0}
    a, b = (1.4 * (marks - 0.5) + rng.normal(size=(2, *marks.shape))).round(1)
    return y, a, b, options


def values_of(y, score, names, weights, options):
    report = ss.evaluate(y, score, metrics=names, sample_weight=weights, **options)
    return np.array(list(report.values()))


def errors_of(report):
    return np.array([ci.stderr for ci in report.intervals.values()])


def designs(rows):
    rng = np.random.default_rng(1)
    counts = rng.integers(0, 4, rows)
    return {
        "plain": {},
        "sampling": {"sample_weight": rng.uniform(0.3, 3, rows) * (counts > 0)},
        "frequency": {"sample_weight": counts, "weights_are": "frequency"},
        "clusters": {"clusters": np.arange(rows) // 3, "sample_weight": counts + 0.5},
    }


@pytest.mark.parametrize("design", designs(1))
@pytest.mark.parametrize("task", SMOOTH)
def test_the_variance_is_that_of_the_derivatives(task, design, monkeypatch):
    for module in areas, slopes:
        monkeypatch.setattr(module, "bessel", np.ones_like)
    monkeypatch.setattr(Units, "mean_weight", lambda units, _: np.zeros(units.parts))
    (y, a, b, options), names, sampling = make_rows(task, 36), SMOOTH[task], designs(36)[design]
    y[5], options["ignore_label"] = 9, 9
    if task == "multilabel":
        y[7, 1] = 9
    weights, units = (
        sampling.get("sample_weight", np.ones(36)),
        sampling.get("clusters", np.arange(36)),
    )

    def influences(score):
        found = []
        for unit in range(units.max() + 1):
            above, below = (
                values_of(y, score, names, weights * (1 + step * (units == unit)), options)
                for step in (1e-5, -1e-5)
            )
            found.append((above - below) / 2e-5)
        # A frequency stands for that many units, each of which has its share of the influence.
        return np.array(found) / np.sqrt(
            np.maximum(weights, 1)[:, None] if design == "frequency" else 1
        )

    first, second = influences(a), influences(b)
    for name, of_a, other in zip(names, first.T, second.T, strict=True):
        given = {"metric": name, "method": "influence", **options, **sampling}
        ci, test = ss.confidence_interval(y, a, **given), ss.compare(y, a, b, **given)
        assert ci.stderr == pytest.approx(np.linalg.norm(of_a), rel=1e-5), name
        want = test.difference / np.linalg.norm(of_a - other)
        assert test.statistic == pytest.approx(want, rel=1e-5, abs=1e-9), name


@pytest.mark.parametrize("task", SMOOTH)
def test_the_jackknife_and_the_bootstrap_agree(task):
    (y, a, _, options), names, clusters = make_rows(task, 900), SMOOTH[task], np.arange(900) % 60
    left_out = np.array([values_of(y, a, names, clusters != key, options) for key in range(60)])
    report = ss.evaluate(y, a, metrics=names, level=0.95, clusters=clusters, **options)
    assert {ci.method for ci in report.intervals.values()} == {"influence"}
    np.testing.assert_allclose(errors_of(report), left_out.std(axis=0) * 59**0.5, rtol=0.04)
    for name in names[::3]:
        given = {"metric": name, "n_resamples": 3000, "rng": 0, **options}
        formula, drawn = (
            ss.confidence_interval(y, a, method=method, **given)
            for method in ("influence", "bootstrap")
        )
        assert formula.stderr == pytest.approx(drawn.stderr, rel=0.08), name


@pytest.mark.parametrize("name", ["average_precision_macro", "f1_macro", "f1_weighted"])
def test_the_bias_of_a_mean_over_small_classes_is_the_jackknifes(name):
    rng = np.random.default_rng(2)
    y = rng.integers(0, 12, 240)
    score, options = 2.5 * np.eye(12)[y] + rng.normal(size=(240, 12)), {"from_logits": True}
    left_out = [values_of(y, score, name, np.arange(240) != row, options) for row in range(240)]
    ci = ss.confidence_interval(y, score, metric=name, level=1e-6, **options)
    # So narrow an interval reaches only from the value to the value less twice its bias.
    bias = (2 * ci.value - ci.low - ci.high) / 2
    assert bias == pytest.approx(239 * (np.mean(left_out) - ci.value), rel=0.35)


def test_roc_auc_has_delongs_variance_and_a_logit_interval():
    y, a = scored(3000, "many ties")
    b = a + np.random.default_rng(0).normal(size=3000) / 9
    ci, delong = ss.confidence_interval(y, a), ss.confidence_interval(y, a, method="delong")
    assert (ci.method, ci.stderr) == ("influence", pytest.approx(delong.stderr, rel=1e-10))
    reach = 1.96 * ci.stderr / (ci.value * (1 - ci.value))
    logits = special.logit([ci.low, ci.high]) - special.logit(ci.value)
    assert logits == pytest.approx([-reach, reach], rel=0.01)
    test, delong = ss.compare(y, a, b), ss.compare(y, a, b, method="delong")
    assert test.statistic == pytest.approx(delong.statistic, rel=1e-10)


def test_few_clusters_get_students_test():
    y, a, b, _ = make_rows("binary", 100)
    losses = [np.logaddexp(0, (1 - 2 * y) * score).reshape(5, 20).mean(axis=1) for score in (a, b)]
    options = {"metric": "log_loss", "from_logits": True, "clusters": np.arange(100) // 20}
    for alternative in "two-sided", "greater", "less":
        test = ss.compare(y, a, b, alternative=alternative, **options)
        assert test.p_value == pytest.approx(
            stats.ttest_rel(*losses, alternative=alternative).pvalue
        )
    assert (test.low, test.high) == pytest.approx(stats.ttest_rel(*losses).confidence_interval())


@pytest.mark.parametrize("freedom", [1, 2, 4, 9, 60, 199, 200, 1000, 1e9])
def test_students_distribution(freedom):
    for level in 0.01, 0.9, 0.95, 0.999999:
        want = stats.t.isf((1 - level) / 2, freedom)
        assert student.t_quantile(level, np.array([freedom])) == pytest.approx(want, rel=1e-7)
    for t in -4, -0.3, 0, 1e-9, 1, 2.99, 3, 6:
        assert student.t_tail(t, freedom) == pytest.approx(stats.t.sf(t, freedom), rel=1e-6)
    assert student.t_tail(25, freedom) == pytest.approx(stats.t.sf(25, freedom), rel=0.01, abs=0)
