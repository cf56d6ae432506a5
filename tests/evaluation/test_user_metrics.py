"""Users' own metrics. tests/plan takes one of each kind through every task and entry point."""

import functools
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

import scoresweep as ss
from scoresweep._summaries import columnwise, grouping, search
from tests.shapes import scored, softmax
from tests.streaming.conftest import cluster, small_targets  # noqa: F401


def earnings(tp, fp, fn, tn):
    return 9 * tp - 4 * fp


def distance(y_true, y_score):
    if y_score.ndim == 1:
        return abs(y_true - y_score)
    return 1 - y_score[np.arange(len(y_true)), y_true]


PROFIT = ss.Metric.from_counts(earnings, name="profit")
GAP = ss.Metric.from_rows(distance, name="gap", higher_is_better=False)
RECALL = ss.Metric.from_counts(lambda tp, fp, fn, tn: tp / (tp + fn), name="hits")
BRIER = ss.Metric.from_rows(lambda y, p: (y - p) ** 2, name="square", higher_is_better=False)
EACH_KIND = [PROFIT, PROFIT.average("macro"), PROFIT.best(), PROFIT.best().threshold(), GAP]

# With weights in quarters every count is exact, so brute force finds the very same values.
AWKWARD = {
    "jagged": lambda tp, fp, fn, tn: (37 * tp + 101 * fp) % 1009,
    "plateaus": lambda tp, fp, fn, tn: (tp + fp) // 8 % 5,
    "holes": lambda tp, fp, fn, tn: np.where((tp + fp) % 7 < 5, np.nan, tp - fp),
    "needle": lambda tp, fp, fn, tn: np.where(fp == (fp + tn) // 3, fn, np.nan),
    "errors": lambda tp, fp, fn, tn: fp + fn,
    "odds": lambda tp, fp, fn, tn: tp / fp,
    "nowhere": lambda tp, fp, fn, tn: tp * np.nan,
}
SEARCHES = [(name, higher) for name in AWKWARD for higher in (True, False)]
BEST = [
    ss.Metric.from_counts(AWKWARD[name], name=f"{name}{higher}", higher_is_better=higher).best()
    for name, higher in SEARCHES
]
OPTIMA = [metric for best in BEST for metric in (best, best.threshold())]
undefined_is_fine = pytest.mark.filterwarnings("ignore:.*NaN is used")


@pytest.fixture(params=["plain", "weighted"])
def weights(request):
    return lambda rows: None if request.param == "plain" else np.arange(rows) % 5 / 4


def by_brute_force(y, score, weights):
    """The values of OPTIMA. Of equal points, the fewest FP win, and then the most TP."""
    weights = np.ones(len(y)) if weights is None else weights
    cuts = np.append(np.inf, np.unique(score[weights > 0]))
    called = score >= cuts[:, None]
    tp, fp = called @ (weights * (y == 1)), called @ (weights * (y == 0))
    found = []
    for name, higher in SEARCHES:
        with np.errstate(all="ignore"):
            values = AWKWARD[name](tp, fp, tp.max() - tp, fp.max() - fp)
        winner = np.lexsort([-tp, fp, -values if higher else values])[0]
        found += [values[winner], math.nan if np.isnan(values[winner]) else cuts[winner]]
    return found


@undefined_is_fine
def test_best_on_every_route(route, many_cores, monkeypatch, weights):
    monkeypatch.setattr(search, "BLOCK_POINTS", 16)
    y, score = scored(3000)
    score, weights = score.round(3), weights(3000)
    want = by_brute_force(y, score, weights)
    together = ss.evaluate(y, score, sample_weight=weights, metrics=[*OPTIMA, "roc_auc"])
    assert_array_equal(list(together.values())[:-1], want)
    for metric, value in zip(BEST, want[::2], strict=True):  # alone, it could skip more
        alone = ss.evaluate(y, score, sample_weight=weights, metrics=metric)
        assert_array_equal(alone[metric.name], value)


@undefined_is_fine
def test_best_of_many_rows(weights):
    y, score = scored(40_000)
    score, weights = score.round(2), weights(40_000)
    found = ss.evaluate(y, score, sample_weight=weights, metrics=OPTIMA)
    assert_array_equal(list(found.values()), by_brute_force(y, score, weights))


def test_best_of_each_label(monkeypatch, weights):
    """Ladders pass over the points that add only negatives, so they must not be used here."""
    monkeypatch.setattr(columnwise, "_most_rungs", lambda entries: 10**9)
    (y, scores), weights = softmax(700, 4), weights(700)
    want = np.array([by_brute_force(y == c, scores[:, c], weights) for c in range(4)]).T
    by = ss.evaluate_labels(y, scores, sample_weight=weights, metrics=BEST)
    assert_array_equal(list(by.values()), want[::2])
    by = ss.evaluate_labels(y, scores, sample_weight=weights, metrics=OPTIMA)
    assert_array_equal(list(by.values()), want)


@pytest.mark.parametrize("large_group", [9, 10**6])
def test_best_of_each_group(monkeypatch, weights, large_group):
    monkeypatch.setattr(grouping, "LARGE_GROUP", large_group)
    (y, score), keys = scored(900), np.sqrt(np.arange(900) // 2).astype(int)
    score, weights = score.round(2), weights(900)
    by = ss.evaluate_groups(y, score, groups=keys, sample_weight=weights, metrics=OPTIMA)
    want = [
        by_brute_force(y[rows], score[rows], None if weights is None else weights[rows])
        for rows in keys == by.groups[:, None]
    ]
    assert_array_equal(list(by.values()), np.transpose(want))


@undefined_is_fine
def test_best_of_spilled_batches(weights, tiny_limits):
    y, score = scored(12_000)
    score, weights = score.round(3), weights(12_000)
    with ss.Accumulator("8kB", metrics=OPTIMA) as acc:
        for rows in np.array_split(np.arange(12_000), 9):
            acc.update(y[rows], score[rows], None if weights is None else weights[rows])
        assert_array_equal(list(acc.evaluate().values()), by_brute_force(y, score, weights))


def test_a_sweep_searches_within_limits():
    y, score = scored(3000)
    called = score >= np.append(np.inf, score)[:, None]
    tp, fp = (called & (y == 1)).sum(axis=1), (called & (y == 0)).sum(axis=1)
    jagged = AWKWARD["jagged"]
    point = ss.Sweep(y, score).best(ss.Metric.from_counts(jagged, name="jagged"), max_fpr=0.05)
    assert point.value == jagged(tp, fp, 0, 0)[fp <= 0.05 * fp.max()].max()


@undefined_is_fine
def test_lambdas_on_other_processes(cluster, small_targets, weights):  # noqa: F811
    import dask.array
    import distributed

    import scoresweep.dask

    y, score = scored(3000)
    weights = weights(3000)
    lazy = [a if a is None else dask.array.from_array(a, 700) for a in (y, score, weights)]
    # Made here, so that they travel whole: the workers need not find this module.
    metrics = [
        ss.Metric.from_counts(lambda tp, fp, fn, tn: (37 * tp + 101 * fp) % 1009, name="a").best(),
        ss.Metric.from_counts(lambda tp, fp, fn, tn: 9 * tp - 4 * fp, name="b"),
        ss.Metric.from_rows(lambda y, p: abs(y - p), name="c"),
    ]
    broken = ss.Metric.from_rows(lambda y, p: {}["cost"], name="broken")
    options = {"metrics": metrics, "threshold": 0.5}
    with distributed.Client(cluster):
        found = scoresweep.dask.evaluate(*lazy[:2], sample_weight=lazy[2], **options)
        with pytest.raises(ValueError, match="the metric broken raised KeyError"):
            scoresweep.dask.evaluate(*lazy[:2], metrics=broken)
    assert found.to_dict() == approx(
        ss.evaluate(y, score, sample_weight=weights, **options).to_dict()
    )
    assert found["best_a"] == by_brute_force(y, score, weights)[0]


@pytest.mark.parametrize(
    ("ours", "name", "method"),
    [(RECALL, "recall", "bootstrap"), (BRIER, "brier", "bootstrap"), (BRIER, "brier", "influence")],
)
def test_intervals_and_comparisons_equal_those_of_a_built_in_twin(ours, name, method):
    y, score = scored(400)
    options = {"threshold": 0.5, "method": method, "rng": 0}
    mine, twin = (ss.confidence_interval(y, score, metric=m, **options) for m in (ours, name))
    assert mine.metric == ours.name
    assert (mine.value, mine.stderr) == approx((twin.value, twin.stderr))
    assert (mine.low, mine.high) == approx((twin.low, twin.high), abs=twin.stderr / 2)
    mine, twin = (ss.compare(y, score, score**2, metric=m, **options) for m in (ours, name))
    assert (mine.difference, mine.p_value) == approx((twin.difference, twin.p_value))


def test_the_interval_of_a_total_is_for_a_sample_of_that_size():
    y, score = scored(2000)
    earned = (score >= 0.5) * np.where(y, 9, -4)
    found = ss.confidence_interval(y, score, metric=PROFIT, threshold=0.5, rng=0)
    assert found.value == earned.sum()
    assert found.stderr == approx(earned.std() * math.sqrt(2000), rel=0.1)


def test_every_kind_has_intervals_in_reports_and_between_models():
    y, score = scored(300)
    options = {"metrics": EACH_KIND, "threshold": 0.5, "level": 0.9, "rng": 0}
    report = ss.evaluate(y, score, **options)
    by = ss.evaluate_groups(y, score, groups=np.arange(300) % 2, **options)
    models = ss.compare_models(y, {"a": score, "b": score**2}, **options)
    other = ss.evaluate(y, score**2, **options)
    for name, value in report.items():
        assert report.intervals[name].low <= value <= report.intervals[name].high
        assert (by.low[name] < by.high[name]).all()
        assert models.comparisons["b"][name].difference == approx(other[name] - value)


def filled(rows, metrics=EACH_KIND):
    acc = ss.Accumulator(metrics=metrics, threshold=0.5)
    acc.update(*(array[rows] for array in scored(200)))
    return acc


def test_accumulators_merge_pickle_and_load():
    merged = pickle.loads(pickle.dumps(filled(slice(80))))
    merged.merge(filled(slice(80, None)))
    loaded = filled(slice(3))
    loaded.load_state_dict(merged.state_dict())
    want = ss.evaluate(*scored(200), metrics=EACH_KIND, threshold=0.5).to_dict()
    assert merged.evaluate().to_dict() == approx(want)
    assert loaded.evaluate().to_dict() == approx(want)


def test_a_state_holds_no_code_and_loading_it_imports_none(tmp_path):
    (tmp_path / "named.py").write_text("raise SystemExit('it was imported')")
    metric = ss.Metric.from_rows(distance, name="named:gap")
    stored = pickle.dumps(filled(slice(9), metric).state_dict())
    assert b"distance" not in stored
    script = (
        "import pickle, sys, scoresweep as ss;"
        "ss.Accumulator(threshold=0.5).load_state_dict(pickle.load(sys.stdin.buffer))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], input=stored, cwd=tmp_path, capture_output=True
    )
    assert b"cannot load the state, because metrics differs" in run.stderr


def test_a_name_alone_does_not_make_two_metrics_one():
    y, score = scored(200)
    impostor = ss.Metric.from_rows(lambda y, p: p, name="gap")
    with pytest.raises(ValueError, match="two metrics are named 'gap'"):
        ss.evaluate(y, score, metrics=[GAP, impostor])
    assert ss.evaluate(y, score, metrics=GAP)["gap"] == approx(abs(y - score).mean())
    assert ss.evaluate(y, score, metrics=impostor)["gap"] == approx(score.mean())
    with pytest.raises(ValueError, match="metrics differs"):
        filled(slice(9), "brier").merge(
            filled(slice(9), ss.Metric.from_rows(distance, name="brier"))
        )


@pytest.mark.parametrize(("kept", "name"), [(GAP, "gap"), ("brier", "brier")])
def test_an_accumulator_never_answers_with_the_sums_of_a_namesake(kept, name):
    namesake = ss.Metric.from_rows(lambda y, p: p, name=name)
    with pytest.raises(ValueError, match="needs rows that this Accumulator did not keep"):
        filled(slice(None), kept).evaluate(namesake)
    assert filled(slice(None), None).evaluate(namesake)[name] == approx(scored(200)[1].mean())


def in_batches(y, score, **options):
    acc = ss.Accumulator(**options)
    acc.update(y, score)
    return acc.evaluate()


def on_dask(y, score, **options):
    lazy = pytest.importorskip("dask.array").from_array
    import scoresweep.dask

    return scoresweep.dask.evaluate(lazy(y, 30), lazy(score, 30), **options)


ENTRY_POINTS = {
    "memory": ss.evaluate,
    "groups": functools.partial(ss.evaluate_groups, groups=np.arange(60) % 3),
    "labels": ss.evaluate_labels,
    "intervals": functools.partial(ss.evaluate, level=0.9, rng=0),
    "batches": in_batches,
    "dask": on_dask,
}
every_entry_point = pytest.mark.parametrize("evaluate", ENTRY_POINTS.values(), ids=ENTRY_POINTS)


def kinds(function):
    of_counts = ss.Metric.from_counts(function, name="mine")
    return of_counts, of_counts.best(), ss.Metric.from_rows(function, name="mine")


@every_entry_point
@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda first, *_: {}["cost"], "raised KeyError: 'cost'"),
        (lambda first: first, "raised TypeError"),
        (lambda first, *_: first.sum(), r"must return one real number .* in shape \(\)"),
        (lambda first, *_: first[:, None], r"must return .* in shape \(\d+, 1\)"),
        (lambda first, *_: first + 1j, "must return .* complex128"),
        (lambda first, *_: first.astype(str), "must return .* <U"),
        (lambda first, *_: None, "must return .* object"),
    ],
)
def test_a_faulty_function_is_named(evaluate, function, message):
    for metric in kinds(function):
        with pytest.raises(ValueError, match=f"the metric mine {message}"):
            evaluate(*scored(60), metrics=metric, threshold=0.5)


@every_entry_point
def test_a_function_may_write_to_its_arguments(evaluate):
    def careful(first, second, *_):
        return first - second

    def careless(*arrays):
        values = careful(*arrays)
        for array in arrays:
            array[...] = 7
        return values

    y, score = scored(60)
    y, score = y.astype(np.int64), score.astype(np.float64)
    before = y.copy(), score.copy()
    for pair in zip(kinds(careless), kinds(careful), strict=True):
        found, want = (
            evaluate(y, score, metrics=[metric, "f1", "roc_auc", "brier"], threshold=0.5)
            for metric in pair
        )
        assert_array_equal(list(found.values()), list(want.values()))
    assert_array_equal((y, score), before)


def test_a_batch_on_which_a_function_fails_is_not_added():
    def picky(y, p):
        assert p.max() < 1
        return p

    acc = ss.Accumulator(metrics=[ss.Metric.from_rows(picky), "accuracy"], threshold=0.5)
    acc.update([0, 1], [0.25, 0.75])
    with pytest.raises(ValueError, match="the metric picky raised AssertionError"):
        acc.update([0], [1.0])
    assert acc.evaluate() == {"picky": 0.5, "accuracy": 1}


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_row_with_no_finite_value_spoils_only_its_own_mean(bad):
    metric = ss.Metric.from_rows(lambda y, p: np.where(p > 0.8, bad, p), name="mine")
    y, score = [0, 1, 0, 1], [0.25, 0.75, 0.5, 0.9]
    by = ss.evaluate_groups(y, score, groups=[0, 0, 1, 1], metrics=metric)
    assert_allclose(by["mine"], [0.5, bad])
    assert ss.evaluate(y, score, sample_weight=[1, 1, 1, 0], metrics=metric)["mine"] == 0.5


def test_the_warning_allows_that_the_function_gave_nan():
    with pytest.warns(UserWarning, match="mine: ill-defined.*your function gave NaN"):
        ss.evaluate([0, 1], [0, 1], metrics=ss.Metric.from_rows(np.divide, name="mine"))


def test_a_metric_finds_its_value_in_a_report():
    y, score = [0, 1, 0, 1], [0.25, 0.5, 0.5, 1]
    by = ss.evaluate_groups(y, score, groups=[0, 0, 1, 1], metrics=GAP)
    assert by[GAP].tolist() == [0.375, 0.25]
    assert by.mean(GAP) == ss.evaluate(y, score, metrics=GAP)[GAP] == 0.3125


def test_a_masked_value_is_undefined():
    metric = ss.Metric.from_counts(lambda tp, fp, fn, tn: np.ma.divide(tp, fp), name="odds")
    by = ss.evaluate_groups([1, 0, 1], y_pred=[1, 1, 1], groups=[0, 0, 1], metrics=metric)
    assert_array_equal(by["odds"], [1, math.nan])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ss.Metric.from_counts("f1"), "function must be callable"),
        (lambda: ss.Metric.from_rows(functools.partial(distance)), "name must be the text"),
        (lambda: ss.Metric.from_rows(distance, higher_is_better="no"), "higher_is_better"),
        (lambda: PROFIT.average("mean"), "average must be"),
        (lambda: GAP.average("macro"), "gap_macro has no meaning"),
        (GAP.best, "best_gap has no meaning"),
        (PROFIT.threshold, "threshold:profit has no meaning"),
        (ss.Metric.from_counts(earnings, higher_is_better=None).best, "neither higher nor lower"),
        (lambda: ss.evaluate([0, 1], [0, 1], metrics=earnings), "Metric.from_counts"),
    ],
)
def test_mistakes(make, message):
    with pytest.raises(ValueError, match=message):
        make()
