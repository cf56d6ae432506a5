import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scoresweep as ss
from scoresweep._summaries import search
from scoresweep.exceptions import UndefinedMetricWarning
from tests import oracles
from tests.kernels.test_ordering import small_problems
from tests.shapes import scored


@given(small_problems())
def test_ks_and_the_table_at_each_threshold(problem):
    y, score, weights = problem
    sweep = ss.Sweep(y, score, sample_weight=weights)
    assert sweep.ks() == pytest.approx(float(oracles.ks(*problem)), abs=1e-14)
    for threshold in [*score[:5].tolist(), 0.1, -1e30, math.inf]:
        with np.errstate(over="ignore"):
            want = ss.Confusion(y, score >= threshold, sample_weight=weights)
        np.testing.assert_allclose(sweep.at(threshold).matrix, want.matrix, atol=1e-13)


@pytest.mark.parametrize("shape", ["usual", "some ties", "many ties"])
def test_areas_equal_the_drop_in_to_the_bit(shape):
    rows = scored(300_000, shape, prevalence=0.1)
    sweep = ss.Sweep(*rows)
    assert sweep.roc_auc() == ss.roc_auc_score(*rows)
    assert sweep.roc_auc(0.2) == ss.roc_auc_score(*rows, max_fpr=0.2)
    assert sweep.average_precision() == ss.average_precision_score(*rows)
    assert sweep.pr_auc("interpolated") == ss.pr_auc_score(*rows, method="interpolated")
    np.testing.assert_array_equal(sweep.roc_curve(), ss.roc_curve(*rows, drop_intermediate=False))


@given(small_problems(), st.lists(st.integers(0, 40), max_size=4))
def test_any_split_and_merge_equals_the_whole(problem, cuts):
    y, score, _ = problem
    parts = zip(np.split(y, sorted(cuts)), np.split(score, sorted(cuts)), strict=True)
    merged, whole = sum(ss.Sweep(*part) for part in parts), ss.Sweep(y, score)
    for got, want in zip(merged.pr_curve(), whole.pr_curve(), strict=True):
        np.testing.assert_array_equal(got, want, strict=True)
    assert merged.roc_auc() == whole.roc_auc()


def test_merging_dtypes_rounds_nothing():
    merged = ss.Sweep([1], np.array([2**53 + 1])) + ss.Sweep([0], np.array([2.0**53]))
    assert merged.roc_auc() == 1


def test_pair_counts_beyond_64_bits():
    sweep = ss.Sweep([0, 1, 0, 1, 1], [1, 2, 3, 3, 5])
    for _ in range(45):
        sweep += sweep
    assert sweep.roc_auc() == 0.75


def brute_force(y, score, value, allowed=lambda table: True):
    tables = {t: ss.Confusion(y, score >= t) for t in [math.inf, *score.tolist()]}
    ranked = [(value(c), -c.fp[1], c.tp[1], t) for t, c in tables.items() if allowed(c)]
    return max(entry for entry in ranked if not math.isnan(entry[0]))


def precision(table):
    return table.precision(zero_division=math.nan)


def youden(table):
    (tn, fp), (fn, tp) = table.matrix.tolist()
    return (tp * tn - fp * fn) / ((tp + fn) * (tn + fp))


@pytest.mark.parametrize("seed", range(12))
def test_operating_points(seed, monkeypatch):
    monkeypatch.setattr(search, "BLOCK_POINTS", 2)
    monkeypatch.setattr(search, "TASK_BLOCKS", 2)
    y, score = scored(30, "usual", seed=seed)
    score = score.round(1 + seed % 2).astype("f4")
    score[np.argmax(y)] = 2
    sweep, recall = ss.Sweep(y, score), ss.Confusion.recall
    for point, value, *allowed in [
        (sweep.best("f1"), ss.Confusion.fscore),
        (sweep.best("accuracy"), ss.Confusion.accuracy),
        (sweep.best("youden"), youden),
        (sweep.best("recall", min_precision=0.8), recall, lambda c: precision(c) >= 0.8),
        (sweep.best("recall", max_fpr=0.2), recall, lambda c: c.fp[1] / (y == 0).sum() <= 0.2),
        (sweep.best("precision", min_recall=0.3), precision, lambda c: c.recall() >= 0.3),
        (sweep.cheapest(fp_cost=1, fn_cost=3), lambda c: -c.fp[1] - 3 * c.fn[1]),
    ]:
        best, _, _, threshold = brute_force(y, score, value, *allowed)
        assert (point.value, point.threshold) == (abs(best), threshold)
        want = ss.confusion_matrix(y, score >= point.threshold)
        np.testing.assert_array_equal(point.confusion.matrix, want)


def test_predicting_nothing_can_be_cheapest_unless_a_score_is_infinite():
    assert ss.Sweep([0, 1], [5, 4]).cheapest(fp_cost=9).threshold == math.inf
    assert ss.Sweep([0, 1], [math.inf, 4]).cheapest(fp_cost=9).threshold == 4


def test_a_limit_out_of_reach_gives_the_best_within_it():
    sweep = ss.Sweep([0, 1, 1, 0], [4, 3, 2, 1])
    with pytest.raises(ValueError, match=r"min_precision=0\.9: the best within reach is 0\.666"):
        sweep.best("recall", min_precision=0.9)
    with pytest.raises(ValueError, match=r"min_recall=0\.5 under max_fpr=0\.1: .* is 0\.0"):
        sweep.best("f1", min_recall=0.5, max_fpr=0.1)
    with pytest.raises(ValueError, match="must depend on the threshold"):
        sweep.best("roc_auc")


@pytest.mark.parametrize("shape", ["usual", "one dominant value"])
@pytest.mark.parametrize("most", [2, 3, 4, 101, 400])
def test_thinning_keeps_true_points_the_ends_and_the_shape(shape, most):
    sweep = ss.Sweep(*scored(20_000, shape, prevalence=0.1))
    for curve, x, y in (sweep.roc_curve, 0, 1), (sweep.pr_curve, 1, 0):
        full, thin = curve(), curve(most)
        assert len(thin[0]) <= most
        assert set(zip(*thin, strict=False)) <= set(zip(*full, strict=False))
        np.testing.assert_array_equal(
            np.array(thin[:2])[:, [0, -1]], np.array(full[:2])[:, [0, -1]]
        )
        assert ss.auc(thin[x], thin[y]) == pytest.approx(ss.auc(full[x], full[y]), abs=1 / most)


def test_masks_and_ignored_labels(route):
    y, score = (side.reshape(4, 50, 50) for side in scored(10_000))
    y[0], score[0, 0] = 255, np.nan
    sweep = ss.Sweep(y, score, ignore_label=255, sample_weight=np.ones(y.shape))
    assert sweep.roc_auc() == pytest.approx(ss.roc_auc_score(y[1:].ravel(), score[1:].ravel()))


def test_batches_of_one_class():
    spam, ham = (ss.Sweep([name], [s], pos_label="spam") for name, s in [("spam", 2), ("ham", 1)])
    with pytest.warns(UndefinedMetricWarning, match="Only one class"):
        assert math.isnan(spam.roc_auc())
    assert spam.at(0).recall() == 1
    both = spam + ss.Sweep([], [], pos_label="spam") + ham
    assert (both.roc_auc(), both.at(0).labels.tolist()) == (1, ["ham", "spam"])
    with pytest.raises(ValueError, match="third class"):
        both + ss.Sweep(["eggs"], [0], pos_label="spam")
    with pytest.raises(ValueError, match=r"\['ham'\], so pos_label"):
        ss.Sweep(["ham"], [0])


OF_COUNTS = [
    name
    for name, needs, _, direction, _ in zip(*ss.list_metrics().values(), strict=True)
    if "labels" in needs and direction != "neither"
]
OF_COUNTS += ["precision_macro", "npv_weighted", "f1_macro", "iou_micro"]


@pytest.mark.parametrize("metric", OF_COUNTS)
def test_runs_that_are_passed_over_hold_no_better_point(metric, monkeypatch):
    """This holds every metric of counts to the promise that the search relies on."""
    sweeps = [
        ss.Sweep(*scored(300, shape, share, 3))
        for shape in ("usual", "sorted")
        for share in (0.1, 0.9)
    ]
    y, score = scored(300)
    sweeps += [ss.Sweep(1 - y, score), ss.Sweep(y, y + score / 2)]

    def points():
        limits = [{}, {"min_recall": 0.4}, {"max_fpr": 0.3}]
        found = [sweep.best(metric, **limit) for sweep in sweeps for limit in limits]
        return [(point.threshold, point.value) for point in found]

    want = points()
    monkeypatch.setattr(search, "BLOCK_POINTS", 5)
    assert points() == want
