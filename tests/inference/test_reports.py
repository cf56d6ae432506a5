"""Intervals in reports, by group and by label; several models; and the band of a ROC curve."""

import io
import re

import numpy as np
import pytest
from scipy import stats

import scoresweep as ss
from scoresweep._api.models import holm
from scoresweep._intervals import methods, progress
from scoresweep._intervals.roc_band import roc_band
from scoresweep.exceptions import UndefinedMetricWarning
from tests.inference.test_influence import designs, make_rows
from tests.shapes import scored

NAMES = {
    "binary": ["roc_auc", "average_precision", "ks", "brier", "ece", "recall", "mcc", "f1_macro"],
    "multiclass": [
        "roc_auc_weighted",
        "pr_auc_micro",
        "ks_macro",
        "ece_weighted",
        "kappa_quadratic",
        "log_loss",
        "accuracy",
        "f1_macro",
    ],
    "multilabel": [
        "roc_auc@fpr=0.3",
        "ks_micro",
        "ece",
        "brier",
        "hamming_loss",
        "f1_macro",
        "f1_samples",
    ],
}
Y, A = scored(300)
B = A + np.random.default_rng(1).normal(size=300) / 5
pytestmark = pytest.mark.filterwarnings("ignore:.*resamples, which are left out")


def limits_of(report):
    return np.array([[ci.low, ci.high] for ci in report.intervals.values()])


def limits_at(by, place):
    return np.array([[by.low[name][place], by.high[name][place]] for name in by])


def among(sampling, rows):
    return {key: given if key == "weights_are" else given[rows] for key, given in sampling.items()}


@pytest.mark.parametrize("task", NAMES)
def test_a_report_has_each_metrics_own_interval(task):
    y, a, _, options = make_rows(task, 90)
    options |= {"level": 0.9, "rng": 3, **designs(90)["clusters"]}
    report = ss.evaluate(y, a, metrics=NAMES[task], **options)
    for name in report:
        alone = ss.confidence_interval(y, a, metric=name, **options)
        ci = report.intervals[name]
        assert (ci.low, ci.high) == pytest.approx((alone.low, alone.high), rel=1e-9)
        assert (ci.metric, ci.method, ci.level) == (name, alone.method, 0.9)
        assert alone.low < report[name] == alone.value < alone.high


@pytest.mark.parametrize("design", designs(1))
@pytest.mark.parametrize("task", NAMES)
def test_a_group_has_the_intervals_of_its_rows(task, design):
    (y, a, _, options), sampling = make_rows(task, 120), designs(120)[design]
    y[5], groups = 9, np.arange(120) % 2
    options |= {"metrics": NAMES[task], "level": 0.9, "rng": 3}
    by = ss.evaluate_groups(y, a, groups=groups, ignore_label=9, **options, **sampling)
    rows = (groups == 1) & (np.arange(120) != 5)
    alone = ss.evaluate(y[rows], a[rows], **options, **among(sampling, rows))
    np.testing.assert_allclose(limits_at(by, 1), limits_of(alone), rtol=1e-7)


@pytest.mark.parametrize("design", designs(1))
@pytest.mark.parametrize("task", NAMES)
def test_many_groups_are_counted_a_few_at_a_time(task, design, monkeypatch):
    y, a, _, options = make_rows(task, 200)
    y[5], names = 9, ["brier", "hamming_loss", "f1_macro", "precision_weighted"]
    options |= {"groups": np.arange(200) % 5, "ignore_label": 9, "zero_division": 0, "level": 0.9}
    want = ss.evaluate_groups(y, a, metrics=names, **options, **designs(200)[design])
    spans, of_span = [], methods._of_span
    monkeypatch.setattr(methods, "SPAN_COUNTS", 7)
    monkeypatch.setattr(methods, "_of_span", lambda *given: spans.append(given) or of_span(*given))
    found = ss.evaluate_groups(y, a, metrics=names, **options, **designs(200)[design])
    assert len(spans) > 1
    np.testing.assert_allclose(limits_at(found, slice(None)), limits_at(want, slice(None)), 1e-9)


@pytest.mark.parametrize("design", ["plain", "clusters"])
@pytest.mark.parametrize("task", NAMES)
def test_a_label_has_the_intervals_of_its_binary_problem(task, design):
    (y, a, _, options), sampling = make_rows(task, 90), designs(90)[design]
    a = a + np.random.default_rng(0).normal(size=a.shape) / 1000  # so that no softmax ties
    given = {"metrics": [*NAMES["binary"][:-1], "threshold:best_f1"], "level": 0.9, "rng": 3}
    known = np.arange(90) != 5
    y[(5, 0) if task == "multilabel" else 5] = 9
    by = ss.evaluate_labels(y, a, ignore_label=9, **options, **given, **sampling)
    if task == "multiclass":
        truth, called = y == 0, a.argmax(axis=1) == 0
        probabilities = np.exp(a[:, 0]) / np.exp(a).sum(axis=1)
    else:
        truth, logits = (y[:, 0], a[:, 0]) if task == "multilabel" else (y == 0, -a)
        probabilities, called = 1 / (1 + np.exp(-logits)), logits > 0
    alone = ss.evaluate(
        truth[known], probabilities[known], y_pred=called[known], **given, **among(sampling, known)
    )
    np.testing.assert_allclose(limits_at(by, 0), limits_of(alone), rtol=1e-7)


@pytest.mark.parametrize("design", ["plain", "frequency"])
@pytest.mark.parametrize("task", NAMES)
def test_the_counts_of_labels_need_no_pass_for_each(task, design, monkeypatch):
    (y, a, _, options), names = make_rows(task, 90), ["recall", "f1", "mcc"]
    y[5], options = 9, options | designs(90)[design] | {"level": 0.9, "ignore_label": 9}
    want = ss.evaluate_labels(y, a, metrics=[*names, "brier"], **options)
    monkeypatch.setattr("scoresweep._api.labels.LabelModels", None)
    found = ss.evaluate_labels(y, a, metrics=names, **options)
    np.testing.assert_allclose(limits_at(found, slice(None)), limits_at(want, slice(None))[:3])


@pytest.mark.parametrize("metric", ["roc_auc", "ks", "brier", "f1"])
def test_a_group_that_cannot_support_an_interval_gets_nan(metric):
    y, score = [*Y, 1, *[0] * (metric in ("roc_auc", "ks"))], [*A, 0.9, 0.2]
    groups = np.arange(len(y)) >= 300
    with pytest.warns(UndefinedMetricWarning, match=f"{metric} in 1 group: .* at least 2 .* has 1"):
        by = ss.evaluate_groups(
            y, score[: len(y)], groups=groups, metrics=metric, threshold=0.5, level=0.95
        )
    assert by.low[metric][0] < by[metric][0] < by.high[metric][0]
    assert np.isnan([by[metric][1], by.low[metric][1], by.high[metric][1]]).tolist() == [0, 1, 1]
    assert "[undefined]" in str(by)


def test_a_report_warns_where_a_single_interval_refuses():
    with pytest.warns(UndefinedMetricWarning, match="no interval for roc_auc, ks: .* 2 positives"):
        report = ss.evaluate(
            [0, 0, 1], [0.1, 0.5, 0.3], metrics=["roc_auc", "ks", "brier"], level=0.9
        )
    assert np.isnan(limits_of(report)).any(axis=1).tolist() == [True, True, False]
    with pytest.raises(ValueError, match="at least 2 rows, but the data has 1"):
        ss.compare([1], [0.9], [0.8], metric="log_loss")
    with pytest.raises(ValueError, match="needs a level"):
        ss.evaluate(Y, A, clusters=np.arange(300))


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "ks", "f1", "mcc"])
def test_a_perfect_model_on_few_rows_is_not_certain(metric):
    y = np.arange(40) % 4 == 0
    ci = ss.confidence_interval(y, y + np.arange(40) / 100, metric=metric, threshold=0.5, rng=0)
    assert (ci.value, ci.high) == (1, 1)
    assert 0.6 < ci.low < 0.8


def test_a_top_share_is_no_surer_than_its_rows():
    y = np.arange(1000) < 500
    ci = ss.confidence_interval(y, -np.arange(1000), metric="precision@1%", rng=0)
    assert (ci.low, ci.high) == pytest.approx(stats.binomtest(10, 10).proportion_ci(0.95, "wilson"))


def test_an_interval_reaches_a_bound_that_many_resamples_reach():
    """One positive ranks last. It is missing from over a third of the resamples."""
    y = np.r_[np.ones(99), np.zeros(200), 1]
    ci = ss.confidence_interval(y, -np.arange(300), metric="recall@precision=0.9", rng=0)
    assert (ci.value, ci.high) == (0.99, 1)


@pytest.mark.parametrize(
    ("metric", "scarce", "end", "limit"),
    [
        ("recall@fpr=0.05", "negatives", "low", 0),
        ("recall@specificity=0.95", "negatives", "low", 0),
        ("precision@recall=0.95", "positives", "low", 0),
        ("threshold:recall@fpr=0.05", "negatives", "high", np.inf),
        ("threshold:specificity@recall=0.95", "positives", "low", -np.inf),
    ],
)
@pytest.mark.parametrize("weight", [None, 1000])
def test_a_threshold_beyond_the_sample_leaves_an_end_open(metric, scarce, end, limit, weight):
    """0.95 ** 71 is above 0.025, and 0.95 ** 72 is below."""
    groups = np.repeat([0, 1], [171, 172])
    y = np.r_[np.arange(171) < 100, np.arange(172) < 100] == (scarce == "negatives")
    score, weights = 2 * y + np.sin(np.arange(343)) * 1.2, weight and np.full(343, weight)
    with pytest.warns(UserWarning, match=f"open in some groups: it takes at least 72 {scarce}"):
        by = ss.evaluate_groups(
            y, score, groups=groups, metrics=metric, sample_weight=weights, level=0.95, rng=0
        )
    assert (getattr(by, end)[metric] == limit).tolist() == [True, False]


def test_a_threshold_beyond_the_sample_cannot_tell_two_models_apart():
    with pytest.warns(UserWarning, match="left open: it takes at least 368 negatives"):
        test = ss.compare(Y, A, -A, metric="recall@fpr=0.01", n_resamples=50)
    assert test.low < 0 < test.difference < test.high
    assert test.p_value == 1


def test_only_the_scarce_labels_open_an_average():
    y = np.arange(400)[:, None] < [20, 200, 200, 200]
    with pytest.warns(UserWarning, match="at least 72 positives"):
        ci = ss.confidence_interval(
            y, y * 1.0, metric="specificity_macro@recall=0.95", task="multilabel", rng=0
        )
    assert 0.7 < ci.low < 0.75


def test_two_rows_that_agree_are_no_proof():
    with pytest.warns(UserWarning, match="zero width"):
        assert ss.compare([1, 1], [0.9] * 2, [0.8] * 2, metric="log_loss").p_value == 0.5


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_sampling_weights_of_any_scale(scale):
    y, a, _, options = make_rows("binary", 120)
    weights, groups = designs(120)["sampling"]["sample_weight"], np.arange(120) % 2
    options |= {"groups": groups, "metrics": NAMES["binary"], "level": 0.9, "rng": 0}
    want, got = (
        ss.evaluate_groups(y, a, sample_weight=weights * factor, **options)
        for factor in (1, np.where(groups, scale, 1))
    )
    np.testing.assert_allclose(limits_at(got, 1), limits_at(want, 1), rtol=1e-7)


def test_several_models():
    models = {"b": B, "a": A, "c": A + np.random.default_rng(2).normal(size=300) / 9}
    options = {"threshold": 0.5, "rng": 0, "n_resamples": 200}
    found = ss.compare_models(
        Y, models, metrics=["roc_auc", "ks", "recall"], baseline="a", **options
    )
    assert (list(found.reports), list(found.comparisons)) == (["b", "a", "c"], ["b", "c"])
    for metric in found.reports["a"]:
        tests = [ss.compare(Y, models[name], A, metric=metric, **options) for name in "bc"]
        adjusted = holm(np.array([test.p_value for test in tests]))
        for name, test, p_adjusted in zip("bc", tests, adjusted, strict=True):
            want = test.to_dict() | {"p_adjusted": p_adjusted}
            assert found.comparisons[name][metric].to_dict() == want
        alone = ss.confidence_interval(Y, B, metric=metric, **options)
        assert found.reports["b"].intervals[metric].to_dict() == alone.to_dict()
    rows = [line.partition("  ")[0] for line in str(found).splitlines()[1:]]
    assert rows == ["model", "b", "a", "c", "b less a", "", "c less a", ""]
    frame = found.to_pandas()
    assert frame.loc["c", "ks"].to_dict() == found.to_dict()["c"]["ks"]
    assert frame.loc["a"].p_value.isna().all()
    assert found.to_markdown().splitlines()[1] == "| --- | --: | --: | --: |"


def test_holm():
    found = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005, 0.6]))
    np.testing.assert_allclose(found, [0.04, 0.09, np.nan, 0.09, 0.025, 0.6])


def test_models_get_the_metrics_that_all_of_them_have():
    found = ss.compare_models(Y, {"probabilities": A, "margins": 9 * B}, n_resamples=20)
    assert list(found.reports["probabilities"]) == ["roc_auc", "average_precision", "pr_auc", "ks"]


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([A, B], {}, "must be a dict"),
        ({"a": A}, {}, "at least 2 models"),
        ({"a": A, "b": B}, {"baseline": "c"}, "'c' is not among the models"),
        ({"a": A, "b": B}, {"alternative": "bigger"}, "alternative must be"),
        ({"a": A, "b": B * np.nan}, {"metrics": "roc_auc"}, r"models\['b'\] has a missing value"),
    ],
)
def test_errors_of_several_models(models, options, message):
    with pytest.raises(ValueError, match=message):
        ss.compare_models(Y, models, **options)


def test_formats_and_exports():
    y, pred = [1] * 50, [1] * 40 + [0] * 10
    report = ss.evaluate(y, y_pred=pred, metrics="recall", level=0.95)
    ci = report.intervals["recall"]
    assert (f"{ci:.2f}", f"{ci:.0%}", f"{ci}") == ("0.80 [0.67, 0.89]", "80% [67%, 89%]", str(ci))
    want = {"value": 0.8, "low": ci.low, "high": ci.high, "method": "wilson"}
    assert report.to_pandas().loc["recall"].to_dict() == want
    assert report.to_markdown().endswith("| recall | 0.8000 | 0.6696 | 0.8950 | wilson |")
    by = ss.evaluate_groups(y, y_pred=pred, groups=y, metrics="recall", level=0.95)
    assert by.to_pandas().loc[1].to_dict() == {
        "recall": 0.8,
        "recall_low": ci.low,
        "recall_high": ci.high,
    }


@pytest.mark.parametrize(("rows", "text"), [(20, "= 1.907e-06"), (9000, "< 1e-300")])
def test_a_tiny_p_value_is_not_printed_as_zero(rows, text):
    test = ss.compare([1] * rows, [1] * rows, [0] * rows, metric="accuracy")
    assert f"{test:.1f}".endswith(f", p {text}")
    assert str(test).endswith(text.replace("= ", "").replace(" ", ""))


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_long_bootstrap_shows_progress_on_a_terminal(is_terminal, monkeypatch):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: is_terminal})()
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setattr(progress, "PAUSE", 0)
    ss.evaluate_groups(Y, A, groups=np.arange(300) % 2, metrics="ks", level=0.9)
    assert re.findall(r"\d+%", screen.getvalue()) == ["50%", "100%"] * is_terminal
    assert screen.getvalue().endswith(" \r") == is_terminal


def test_the_band_covers_the_true_curve():
    rng, y, covered = np.random.default_rng(0), np.arange(300) < 60, []
    for _ in range(300):
        score = 1.2 * y + rng.normal(size=300)
        band = roc_band(ss.Sweep(y, score)._curve, 0.95)
        truth = stats.norm.cdf(1.2 + stats.norm.ppf(band.fpr))
        covered.append((band.low <= truth) & (truth <= band.high))
    inner = np.mean(covered, axis=0)[band.fpr.searchsorted([0.02, 0.1, 0.3, 0.6])]
    assert inner == pytest.approx([0.955] * 4, abs=0.03)
    ci = ss.confidence_interval(y, score)
    assert (band.auc_low, band.auc_high) == pytest.approx((ci.low, ci.high), rel=1e-12)
    with pytest.raises(ValueError, match="without sample_weight"):
        roc_band(ss.Sweep(y, score, sample_weight=y + 1)._curve, 0.95)
    with pytest.raises(ValueError, match="has 1 and 2"):
        roc_band(ss.Sweep([0, 1, 0], [1, 2, 3])._curve, 0.95)


@pytest.mark.parametrize("entry", [ss.evaluate, ss.evaluate_groups, ss.evaluate_labels])
def test_the_limits_follow_from_the_seed_and_the_resamples_alone(entry):
    given = {"groups": np.arange(300) % 2} if entry is ss.evaluate_groups else {}

    def table(**options):
        return entry(Y, A, metrics="ks", level=0.9, **given, **options).to_markdown()

    assert table() == table(n_resamples=2000)
    assert table(rng=1) != table() != table(n_resamples=50)
    with pytest.raises(ValueError, match="n_resamples must be"):
        table(n_resamples=1)
