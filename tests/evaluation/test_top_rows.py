import itertools
import math
from decimal import Decimal

import numpy as np
import pytest

import scoresweep as ss
from scoresweep._summaries import grouping, segments

TREC = {
    "precision@5": "P_5",
    "recall@5": "recall_5",
    "hit_rate@5": "success_5",
    "average_precision@5": "map_cut_5",
    "ndcg": "ndcg",
    "ndcg@5": "ndcg_cut_5",
    "mrr": "recip_rank",
}


def long_table(rows, queries):
    rng = np.random.default_rng(0)
    grades = rng.choice(4, rows, p=[0.7, 0.15, 0.1, 0.05])
    return grades, rng.permutation(rows) - rows // 2, (rng.random(rows) ** 3 * queries).astype(int)


def test_ragged_groups_equal_trec_eval(monkeypatch):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    monkeypatch.setattr(segments, "STRETCH_ROWS", 300)
    grades, score, query = long_table(4000, 300)
    truth, run = {}, {}
    for row, (grade, value, key) in enumerate(zip(grades, score, query, strict=True)):
        truth.setdefault(str(key), {})[str(row)] = int(grade)
        run.setdefault(str(key), {})[str(row)] = float(value)
    measures = {"P.5", "recall.5", "success.5", "map_cut.5", "ndcg", "ndcg_cut.5", "recip_rank"}
    theirs = pytrec_eval.RelevanceEvaluator(truth, measures).evaluate(run)
    by = ss.evaluate_groups(grades, score, groups=query, metrics=list(TREC))
    assert 0 < np.count_nonzero(by.positives) < len(by.groups)
    for ours, name in TREC.items():
        want = [theirs[str(key)][name] for key in by.groups]
        assert by[ours] == pytest.approx(np.where(by.positives > 0, want, np.nan), nan_ok=True)
    alone = ss.evaluate(grades[query == 0], score[query == 0], metrics=list(TREC))
    assert alone == by.to_dict()[0]


def of_order(grades, k, missed=()):
    """`grades` are those of the retrieved rows, in order, and `missed` those of the others."""
    relevant = [rank for rank, grade in enumerate(grades, 1) if grade > 0]
    top = [rank for rank in relevant if rank <= k]
    ideal = sorted((grade for grade in [*grades, *missed] if grade > 0), reverse=True)

    def dcg(order):
        return sum(max(grade, 0) / math.log2(rank + 1) for rank, grade in enumerate(order, 1))

    return {
        f"precision@{k}": len(top) / k,
        f"recall@{k}": len(top) / len(ideal),
        f"hit_rate@{k}": len(top) > 0,
        f"average_precision@{k}": sum(i / rank for i, rank in enumerate(top, 1)) / len(ideal),
        "ndcg": dcg(grades) / dcg(ideal),
        f"ndcg@{k}": dcg(grades[:k]) / dcg(ideal[:k]),
        "mrr": 1 / relevant[0] if relevant else 0,
        f"mrr@{k}": 1 / top[0] if top else 0,
    }


def of_all_orders(grades, score, k):
    levels = sorted(set(score) - {-math.inf}, reverse=True)
    ties = [itertools.permutations(grades[score == value]) for value in levels]
    missed = grades[score == -math.inf]
    orders = [of_order(sum(parts, ()), k, missed) for parts in itertools.product(*ties)]
    return {name: np.mean([order[name] for order in orders]) for name in orders[0]}


@pytest.mark.parametrize("seed", range(30))
def test_ties_give_the_mean_over_all_their_orders(seed):
    rng = np.random.default_rng(seed)
    grades, score = rng.choice([0, 0, 0, 0.5, 1, 3], 7), rng.integers(-1, 2, 7)
    grades[rng.integers(7)], k = 2, int(rng.integers(1, 10))
    want = of_all_orders(grades, score, k)
    assert dict(ss.evaluate(grades, score, metrics=list(want))) == pytest.approx(want)
    for name, value in want.items():  # alone, each looks no deeper than it must
        assert ss.evaluate(grades, score, metrics=name)[name] == pytest.approx(value)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", np.longdouble])
@pytest.mark.parametrize("k", [1, 3, 9])
def test_minus_infinity_is_not_retrieved_and_a_negative_grade_is_not_relevant(dtype, k):
    rng = np.random.default_rng(k)
    grades = rng.choice([-2, -1, 0, 0.5, 1, 3], (40, 5))
    score = rng.choice([-np.inf, -np.inf, np.finfo(dtype).min, 0, np.inf], (40, 5)).astype(dtype)
    grades[:, 0], score[0] = 2, -np.inf
    query = np.arange(200) // 5
    for truth in grades, grades > 0:
        want = [of_all_orders(*pair, k) for pair in zip(truth * 1.0, score, strict=True)]
        for name in want[0]:
            by = ss.evaluate_groups(truth.ravel(), score.ravel(), groups=query, metrics=name)
            assert by[name] == pytest.approx([values[name] for values in want])
    name, options = f"ndcg_samples@{k}", {"task": "multilabel"}
    found = ss.evaluate(grades > 0, score, metrics=name, **options)[name]
    assert found == pytest.approx(np.mean([values[f"ndcg@{k}"] for values in want]))


@pytest.mark.parametrize("retrieved", [0, 5, 4500])
def test_a_long_ranking_with_rows_that_were_not_retrieved(retrieved):
    grades = np.random.default_rng(0).integers(-1, 3, 9000)
    score = np.where(np.arange(9000) < retrieved, -np.arange(9000.0), -np.inf)
    want = of_order(grades[:retrieved], 10, grades[retrieved:])
    assert dict(ss.evaluate(grades, score, metrics=list(want))) == pytest.approx(
        {k: float(v) for k, v in want.items()}
    )


@pytest.mark.parametrize(
    ("lowest", "want"),
    [(Decimal("-Infinity"), 0), (Decimal("-0.1"), 0.5), (-(2**63), 0.5), (-(10**30) - 1, 0.5)],
)
def test_no_other_lowest_score_is_taken_for_minus_infinity(lowest, want):
    highest = Decimal("0.1") if isinstance(lowest, Decimal) else 1
    assert ss.evaluate([0, 1], [highest, lowest], metrics="mrr")["mrr"] == want


def test_ignored_rows_take_no_rank_and_other_metrics_share_the_call(monkeypatch):
    monkeypatch.setattr(grouping, "LARGE_GROUP", 50)
    grades, score, query = long_table(600, 9)
    kept = np.arange(600) % 5 > 0
    for truth, names in (grades, ["ndcg@5", "mrr"]), (grades > 0, ["mrr", "roc_auc", "best_f1"]):
        options = {"metrics": names, "ignore_label": -100}
        found = ss.evaluate_groups(np.where(kept, truth, -100), score, groups=query, **options)
        for name in names:
            want = ss.evaluate_groups(truth[kept], score[kept], groups=query[kept], metrics=name)
            assert found[name].tolist() == want[name].tolist()


@pytest.mark.parametrize(
    ("truth", "options"),
    [([-1, 1, -1], {}), ([0.0, 1.0, 0.0], {}), (list("aba"), {"pos_label": "b"}), ([0, 7, 0], {})],
)
def test_every_way_to_mark_the_relevant_rows(truth, options):
    assert ss.evaluate(truth, [3, 2, 1], metrics="mrr", **options)["mrr"] == 0.5


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        ([0, -math.inf, 2], {}, "row 1.*a grade must be a finite number"),
        ([0, 1, math.nan], {}, "row 2.*a grade must be"),
        ([0, 1, 2], {"metrics": ["mrr", "roc_auc"]}, "holds grades.*roc_auc needs two classes"),
        ([0, 1, 2], {"sample_weight": [1, 1, 1]}, "take no sample_weight"),
        ([0, 1, 1], {"sample_weight": [1, 1, 1]}, "take no sample_weight"),
    ],
)
def test_bad_truth_and_weights(truth, options, message):
    with pytest.raises(ValueError, match=message):
        ss.evaluate(truth, [3, 2, 1], **{"metrics": "mrr"} | options)
