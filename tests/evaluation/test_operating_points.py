"""Rounding never picks an operating point, and the names agree with `Sweep.best` on every route."""

import math

import numpy as np
import pytest

import scoresweep as ss
from scoresweep._summaries import grouping, ordering, search
from tests.shapes import scored, softmax

OF_COUNTS = [
    name
    for name, needs in zip(*list(ss.list_metrics().values())[:2], strict=True)
    if needs == "predicted labels" and name != "selection_rate"
]
POINTS = {f"best_{name}": (name, {}) for name in OF_COUNTS} | {
    "recall@fpr=0.2": ("recall", {"max_fpr": 0.2}),
    "recall@fpr=0": ("recall", {"max_fpr": 0}),
    "recall@specificity=0.7": ("recall", {"min_specificity": 0.7}),
    "recall@precision=0.6": ("recall", {"min_precision": 0.6}),
    "precision@recall=0.8": ("precision", {"min_recall": 0.8}),
    "precision@recall=1": ("precision", {"min_recall": 1}),
    "fpr@recall=0.9": ("fpr", {"min_recall": 0.9}),
    "precision@fpr=0.001": ("precision", {"max_fpr": 0.001}),
    "npv@precision=0.3": ("npv", {"min_precision": 0.3}),
    "specificity@recall=0.4": ("specificity", {"min_recall": 0.4}),
}
NAMES = [prefix + name for name in POINTS for prefix in ("", "threshold:")]
pytestmark = pytest.mark.filterwarnings("ignore::scoresweep.exceptions.UndefinedMetricWarning")


def by_sweep(y, score, weights=None):
    sweep, found = ss.Sweep(y, score, sample_weight=weights), []
    for metric, limits in POINTS.values():
        try:
            point = sweep.best(metric, **limits)
            found += [point.value, point.threshold]
        except ValueError:
            found += [math.nan] * 2
    return found


def small_problems():
    """Totals of 5 and 10 put many points exactly on a limit, or level with one another."""
    rng = np.random.default_rng(0)
    for size, positives in [(15, 5), (20, 10), (15, 10)] * 6 + [(6, 0), (6, 6), (9, 1)]:
        yield rng.permutation(np.arange(size) < positives), rng.integers(0, 30, size) / 4


@pytest.mark.parametrize("weight", [0.3, 0.1, 1 / 3, 7e-201, 3e200])
def test_scaling_all_weights_or_costs_changes_nothing(weight):
    for y, score in small_problems():
        weights, want = np.full(len(y), weight), by_sweep(y, score)
        assert by_sweep(y, score, weights) == pytest.approx(want, nan_ok=True)
        found = ss.evaluate(y, score, sample_weight=weights, metrics=NAMES)
        assert list(found.values()) == pytest.approx(want, nan_ok=True)
        plain, weighted = ss.Sweep(y, score), ss.Sweep(y, score, sample_weight=weights)
        for costs in (1, 1), (1, 3), (2, 1):
            threshold = plain.cheapest(*costs).threshold
            assert plain.cheapest(*(weight * cost for cost in costs)).threshold == threshold
            assert weighted.cheapest(*costs).threshold == threshold


@pytest.mark.parametrize("decimals", [2, 12])
def test_a_limit_is_met_after_a_million_equal_weights(decimals):
    y = np.arange(1_000_000) % 2
    score = np.random.default_rng(0).permutation(500_000).repeat(2) / 500_000 + y / 4
    score = np.floor(score * 10**decimals + 1e-6)
    names = [f"threshold:specificity@recall=0.{digit}" for digit in range(1, 10)]
    plain = ss.evaluate(y, score, metrics=names)
    for weight in 0.1, 0.3, 0.7:
        assert ss.evaluate(y, score, sample_weight=np.full(len(y), weight), metrics=names) == plain


def test_two_forms_of_one_metric_break_ties_alike():
    for y, score in list(small_problems())[:-3]:
        sweep = ss.Sweep(y, score)
        assert sweep.best("balanced_accuracy").threshold == sweep.best("youden").threshold
        assert sweep.best("f1").threshold == sweep.best("jaccard").threshold


def test_with_no_positive_to_find_it_is_best_to_select_nothing():
    y, score = [0, 0, 0, 1], [0.2, 0.4, 0.6, 0.8]
    names = ["threshold:best_f1", "threshold:best_precision", "threshold:precision@fpr=0.5"]
    assert set(ss.evaluate(y[:3], score[:3], metrics=names).values()) == {math.inf}
    by = ss.evaluate_groups(y, score, groups=[1, 1, 2, 2], metrics=names)
    assert [by[name].tolist() for name in names] == [[math.inf, 0.8]] * 3
    assert ss.Sweep(y[:3], score[:3]).best("f1").threshold == math.inf


def test_a_limit_that_is_truly_missed_is_missed():
    sweep = ss.Sweep([1, 1, 1, 1, 0, 1], [6, 5, 4, 3, 2, 1])
    assert sweep.best("precision", min_recall=0.8).threshold == 3
    assert sweep.best("precision", min_recall=0.8 + 1e-14).threshold == 1


@pytest.mark.parametrize("shape", ["usual", "reversed", "infinite"])
def test_names_equal_the_sweep_on_every_route(route, monkeypatch, many_cores, shape):
    monkeypatch.setattr(search, "BLOCK_POINTS", 16)
    y, score = scored(3000)
    score = -score.round(3) if shape == "reversed" else score.round(3)
    if shape == "infinite":
        score[np.argmin(y)] = np.inf
    found = ss.evaluate(y, score, metrics=NAMES)
    np.testing.assert_array_equal(list(found.values()), by_sweep(y, score))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", ["usual", "reversed", "untrained", "separated", "saturated"])
def test_buckets_that_are_left_unsorted_hide_no_answer(monkeypatch, shape, weighted):
    monkeypatch.setattr(ordering, "MOST_SORTED_TWICE", 1)
    y, score = scored(40_000)
    score = {
        "usual": score,
        "reversed": -score,
        "untrained": np.roll(score, 1),
        "separated": score + y,
        "saturated": np.where(score > 0.8, np.inf, score.clip(0.2)),
    }[shape]
    # Whole weights add up exactly, and those of 0 empty whole buckets at both ends and inside.
    rank = score.argsort().argsort()
    weights = (rank % 3) * (rank // 8000 % 2) if weighted else None
    names = [*NAMES, "precision@0.001%", "lift@10%", "recall@50%", "recall@100%", "eer"]
    options = {"sample_weight": weights}
    found = [ss.evaluate(y, score, metrics=name, **options)[name] for name in names]
    monkeypatch.setattr(ordering, "DIRECT_ROWS", len(y))
    want = ss.evaluate(y, score, metrics=names, **options)
    np.testing.assert_array_equal(found, [want[name] for name in names])


def test_names_equal_the_sweep_in_each_group_and_label(monkeypatch):
    monkeypatch.setattr(grouping, "LARGE_GROUP", 16)
    problems = list(small_problems())
    problems[0][1][np.argmin(problems[0][0])] = np.inf
    keys = np.repeat(np.arange(len(problems)), [len(y) for y, _ in problems])
    by = ss.evaluate_groups(
        *map(np.concatenate, zip(*problems, strict=True)), groups=keys, metrics=NAMES
    )
    np.testing.assert_array_equal(
        np.array(list(by.values())).T, [by_sweep(*own) for own in problems]
    )

    classes, matrix = softmax(200, 5)
    marks = np.eye(5, dtype=int)[classes]
    for scores in matrix, -matrix, np.where(matrix == matrix[marks == 0].max(), np.inf, matrix):
        want = np.array([by_sweep(marks[:, label], scores[:, label]) for label in range(5)])
        for name, values in zip(NAMES, want.T, strict=True):
            by = ss.evaluate_labels(marks, scores, task="multilabel", metrics=name)
            np.testing.assert_array_equal(by[name], values)


def test_a_threshold_from_logits_is_a_probability_that_gives_its_point():
    rng = np.random.default_rng(0)
    for _ in range(60):
        y, logits = rng.permutation(np.arange(12) % 2), rng.normal(size=12) * 3
        value, threshold = ss.evaluate(
            y, logits, from_logits=True, metrics=["best_f1", "threshold:best_f1"]
        ).values()
        assert (
            ss.evaluate(y, logits, from_logits=True, threshold=threshold, metrics="f1")["f1"]
            == value
        )


def test_a_threshold_is_a_score_even_if_no_float_holds_it():
    y, score = [0, 1, 1], [2**70, 2**71, 2**71 + 1]
    for call, options in (ss.evaluate, {}), (ss.evaluate_groups, {"groups": [1, 1, 1]}):
        assert (
            call(y, score, metrics="threshold:best_f1", **options)["threshold:best_f1"] == 2.0**71
        )


@pytest.mark.filterwarnings("error")
def test_a_limit_out_of_reach_is_named_as_the_cause():
    with pytest.warns(UserWarning, match="no threshold meets the limit"):
        assert math.isnan(*ss.evaluate([1, 0], [1, 2], metrics="recall@precision=0.9").values())


@pytest.mark.parametrize("name", ["precision@7.5%", "recall@100%", "lift@33%", "eer"])
def test_a_share_is_found_in_a_long_sweep_as_in_a_short_one(name):
    y, score = scored(100_000)
    by = ss.evaluate_groups(y, score, groups=np.zeros(100_000), metrics=name)
    assert ss.evaluate(y, score, metrics=name)[name] == by[name][0]
