"""The mean over groups as an estimate, and the paired test of two models' means."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import scoresweep as ss
from scoresweep.exceptions import UndefinedMetricWarning

GAP = ss.Metric.from_rows(lambda y, p: abs(y - p), name="gap", higher_is_better=False)


def queries(count, seed=0):
    """Grades, three models' scores, and each row's query."""
    rng = np.random.default_rng(seed)
    query = rng.permutation(np.arange(count).repeat(12))
    grade = rng.choice(4, len(query), p=[0.8, 0.1, 0.06, 0.04])
    scores = grade * np.array([[0.5], [0.6], [0.4]]) + rng.normal(size=(3, len(query)))
    return grade, 1 / (1 + np.exp(-scores)), query


def defined(*values):
    return np.array(values)[:, ~np.isnan(values).any(axis=0)]


@pytest.mark.parametrize("count", [40, 1000])
@pytest.mark.parametrize("level", [0.8, 0.99])
def test_the_interval_of_a_mean_is_students(count, level):
    grade, (score, *_), query = queries(count)
    by = ss.evaluate_groups(grade, score, groups=query, metrics="ndcg@5")
    found, (values,) = by.mean_interval("ndcg@5", level), defined(by["ndcg@5"])
    assert (found.low, found.high) == approx(
        stats.ttest_1samp(values, 0).confidence_interval(level)
    )
    assert (found.value, found.stderr) == approx((by.mean("ndcg@5"), stats.sem(values)))
    assert found.n_groups == len(values)
    assert f"mean over {len(values):,} groups" in str(found)


def of_hits(hits):
    rows = np.arange(len(hits))
    return ss.evaluate_groups(np.ones_like(hits), y_pred=hits, groups=rows, metrics="accuracy")


@pytest.mark.parametrize(("count", "share"), [(20, 0.95), (50, 0.9), (200, 0.99), (100, 0.03)])
def test_coverage_near_the_end_of_the_range(count, share):
    """Exactly, over every number of hits. Student's interval alone has 0.64 to 0.88 here."""
    found = [
        of_hits(np.arange(count) < hits).mean_interval("accuracy") for hits in range(count + 1)
    ]
    assert all(0 <= ci.low <= ci.value <= ci.high <= 1 for ci in found)
    held = [ci.low <= share <= ci.high for ci in found]
    assert stats.binom.pmf(range(count + 1), count, share) @ held >= 0.925


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("metric", ["ndcg@5", "mrr", "roc_auc", "precision", GAP])
@pytest.mark.parametrize("count", [15, 600])
def test_the_paired_test_equals_scipys(count, metric, alternative):
    grade, (a, b, _), query = queries(count)
    y = grade if metric in ("ndcg@5", "mrr") else grade > 0
    options = {"groups": query} | ({"threshold": 0.8} if metric == "precision" else {})
    each = [ss.evaluate_groups(y, s, metrics=metric, **options)[metric] for s in (a, b)]
    found = ss.compare(y, a, b, metric=metric, alternative=alternative, level=0.9, **options)
    first, second = defined(*each)
    want = stats.ttest_rel(first, second, alternative=alternative)
    assert (found.statistic, found.p_value) == approx((want.statistic, want.pvalue))
    assert (found.low, found.high) == approx(
        stats.ttest_rel(first, second).confidence_interval(0.9)
    )
    assert (found.difference, found.n_groups) == approx(((first - second).mean(), len(first)))


def test_several_models():
    grade, scores, query = queries(300)
    models, names = dict(zip("abc", scores, strict=True)), ["ndcg@5", "mrr"]
    found = ss.compare_models(grade, models, metrics=names, groups=query, baseline="b")
    for name in names:
        by = ss.evaluate_groups(grade, models["c"], groups=query, metrics=name)
        assert found.reports["c"].intervals[name].to_dict() == by.mean_interval(name).to_dict()
        tests = sorted((found.comparisons[m][name] for m in "ac"), key=lambda test: test.p_value)
        least = 2 * tests[0].p_value
        assert [test.p_adjusted for test in tests] == approx([least, max(least, tests[1].p_value)])
        alone = ss.compare(grade, models["a"], models["b"], metric=name, groups=query)
        assert found.comparisons["a"][name].p_value == alone.p_value
    assert "means over up to 300 groups" in str(found)
    assert str(found).splitlines()[-1].split() == ["groups", "paired", *[str(alone.n_groups)] * 2]


def test_dice_over_images():
    rng = np.random.default_rng(0)
    y = rng.random((25, 8, 8)) < 0.3
    a, b = y ^ (rng.random((2, *y.shape)) < 0.1)
    dice = [2 * (y & pred).sum((1, 2)) / (y.sum((1, 2)) + pred.sum((1, 2))) for pred in (a, b)]
    found = ss.compare(y, a, b, metric="dice", groups=np.arange(25))
    assert found.p_value == approx(stats.ttest_rel(*dice).pvalue)


def test_equal_differences_prove_no_more_than_their_signs():
    y, groups = [1, 1, 1] * 3, np.arange(3).repeat(3)
    assert ss.compare(y, y, y, metric="accuracy", groups=groups).p_value == 1
    with pytest.warns(UserWarning, match="zero width"):
        found = ss.compare(y, y, [1, 1, 0] * 3, metric="accuracy", groups=groups)
    assert found.p_value == 2 / 8


def test_refusals():
    y, score, groups = [0, 1, 1, 1], [1, 2, 3, 4], [0, 0, 1, 1]
    with pytest.raises(ValueError, match="groups or clusters, not both"):
        ss.compare(y, score, score, groups=groups, clusters=groups)
    with pytest.raises(ValueError, match="drop method='delong'"):
        ss.compare(y, score, score, groups=groups, method="delong")
    with pytest.raises(ValueError, match="defined in 1 group, and at least 2"):
        ss.compare(y, score, score, groups=groups)
    with pytest.raises(ValueError, match="defined in 1 group, and at least 2"):
        ss.evaluate_groups(y, score, groups=groups).mean_interval("roc_auc")
    with pytest.warns(UndefinedMetricWarning, match="defined in 1 group"):
        found = ss.compare_models(y, {"a": score, "b": score}, groups=groups, metrics="roc_auc")
    assert np.isnan(found.comparisons["b"]["roc_auc"].p_value)
    with pytest.raises(ValueError, match="a mean of thresholds"):
        ss.compare_models(y, {"a": score, "b": score}, groups=groups, metrics="threshold:best_f1")
    with pytest.raises(ValueError, match="labels share their rows"):
        ss.evaluate_labels(y, y_pred=y).mean_interval("f1")
    options = {"y_pred": [0, 0, 1, 0], "groups": groups, "metrics": "accuracy", "level": 0.9}
    with pytest.raises(ValueError, match="Pass the clusters as the groups"):
        ss.evaluate_groups(y, clusters=[0, 1, 0, 1], **options).mean_interval("accuracy")


def test_short_runs_and_unanswered_queries_equal_trec_eval():
    pytrec_eval, rng = pytest.importorskip("pytrec_eval"), np.random.default_rng(0)
    grade, (score, *_), query = queries(200)
    retrieved = rng.random(len(query)) < rng.choice([0, 0.2, 0.9], 200)[query]
    truth, run = {str(key): {} for key in range(200)}, {str(key): {} for key in range(200)}
    for row, key in enumerate(query):
        truth[str(key)][str(row)] = int(grade[row])
        if retrieved[row]:
            run[str(key)][str(row)] = float(score[row])
    names = {"precision@5": "P_5", "recall@5": "recall_5", "hit_rate@5": "success_5"}
    names |= {"average_precision@5": "map_cut_5", "ndcg@5": "ndcg_cut_5"}
    names |= {"ndcg": "ndcg", "mrr": "recip_rank"}
    theirs = pytrec_eval.RelevanceEvaluator(truth, set(names.values())).evaluate(run)
    score = np.where(retrieved, score, -np.inf)
    by = ss.evaluate_groups(grade, score, groups=query, metrics=list(names), zero_division=0)
    assert not by.positives.all()
    assert not all(run.values())
    for name, measure in names.items():
        want = [theirs[str(key)][measure] for key in by.groups]
        assert by[name] == approx(want)
        assert by.mean_interval(name).value == approx(np.mean(want))
