"""Groups in an Accumulator and on Dask equal those of the same rows in memory."""

import copy
import datetime
import pickle
import tracemalloc
import uuid

import numpy as np
import pytest

import scoresweep as ss
from tests.streaming.batches import KINDS, Rows, assert_same, heard

pytestmark = pytest.mark.usefixtures("tiny_limits")
TOPS = ["ndcg@10", "ndcg", "mrr", "precision@5", "recall@20", "average_precision@9", "hit_rate@2"]


def skewed(shape):
    """One group has most of the rows, two are of middling size, and the rest are tiny."""
    rng = np.random.default_rng(4)
    kind = rng.random(shape)
    tiny = rng.integers(-20, 20, shape)
    return np.select([kind < 0.6, kind < 0.7, kind < 0.8], [3, -50, 4], tiny)


def keys_for(rows, options):
    return skewed(rows.y_true.shape[:1] if "task" in options else rows.y_true.shape)


def fed(rows, keys, limit="1GB", **options):
    """In two accumulators, which are pickled and merged. Later batches bring new keys."""
    halves = [ss.Accumulator(limit, **options) for _ in range(2)]
    for number, chosen in enumerate(np.array_split(np.arange(len(rows.y_true)), 7)):
        part = {k: v[chosen] for k, v in keys.items()} if isinstance(keys, dict) else keys[chosen]
        halves[number % 2].update(**rows.part(chosen)._asdict(), groups=part)
    halves[0].merge(pickle.loads(pickle.dumps(halves[1])))
    return copy.copy(halves[0])


def on_dask(rows, keys=None, **options):
    array, dask = map(pytest.importorskip, ["dask.array", "scoresweep.dask"])
    given = {name: values for name, values in rows._asdict().items() if values is not None}
    given |= {} if keys is None else {"groups": keys}
    chunked = {name: array.from_array(values, {0: 130}) for name, values in given.items()}
    return heard(dask.evaluate if keys is None else dask.evaluate_groups, **chunked, **options)[0]


@pytest.fixture
def small_spans(monkeypatch):
    pytest.importorskip("dask")
    monkeypatch.setattr("scoresweep._sources.dask.groups.SPAN_BYTES", 20_000)
    monkeypatch.setattr("scoresweep._sources.dask.groups.LARGEST_GROUP", 3_500)
    monkeypatch.setattr("scoresweep._sources.dask.groups.FEW_GROUPS", 2)
    monkeypatch.setattr("scoresweep._sources.dask.ranges.LEAST_TARGET", 200)


def assert_same_groups(got, want):
    assert_same(got, want, exact=False)
    assert got.groups.tolist() == want.groups.tolist()
    np.testing.assert_allclose(got.sizes, want.sizes)
    assert (got.positives is None) == (want.positives is None)
    if want.positives is not None:
        np.testing.assert_allclose(got.positives, want.positives)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_input(kind, weighted, small_spans):
    rows, options = KINDS[kind]
    rows, keys = rows.weighed() if weighted else rows, keys_for(rows, options)
    want = heard(ss.evaluate_groups, **rows._asdict(), groups=keys, **options)[0]
    whole = heard(ss.evaluate, **rows._asdict(), **options)[0]
    for limit in "1GB", "30kB":
        acc = fed(rows, keys, limit, **options)
        assert_same_groups(heard(acc.evaluate_groups)[0], want)
    assert_same(heard(acc.evaluate)[0], whole, exact=False)
    by_label = heard(ss.evaluate_labels, **rows._asdict(), **options)[0]
    assert_same(heard(acc.evaluate_labels)[0], by_label, exact=False)
    assert_same_groups(on_dask(rows, keys, **options), want)


@pytest.mark.parametrize("grades", [(0, 1), (-1, 0, 1, 3), (0, 0.5, 2)])
def test_the_top_rows_of_groups_of_any_size(grades, small_spans, scheduler):
    rng = np.random.default_rng(0)
    rows = Rows(rng.choice(grades, 400), rng.choice([-np.inf, *range(30)], 400))
    keys = skewed(400)
    want = heard(ss.evaluate_groups, *rows[:2], groups=keys, metrics=TOPS)[0]
    assert_same_groups(heard(fed(rows, keys, "30kB").evaluate_groups, TOPS)[0], want)
    assert_same_groups(on_dask(rows, keys, metrics=TOPS), want)
    whole, acc = ss.evaluate(*rows[:2], metrics=TOPS), ss.Accumulator("30kB", metrics=TOPS)
    acc.update(*rows[:2])
    for found in acc.evaluate(), fed(rows, keys).evaluate(TOPS), on_dask(rows, metrics=TOPS):
        assert_same(found, whole, exact=False)


def test_grades_serve_only_the_top_rows():
    acc = fed(Rows(np.arange(70) % 3, np.arange(70.0)), skewed(70))
    with pytest.raises(ValueError, match="more than two values, but roc_auc needs two classes"):
        acc.evaluate_groups()


@pytest.mark.parametrize(
    ("kind", "metrics"),
    [
        ("binary", ["roc_auc", "average_precision", "log_loss", "recall", "mcc"]),
        ("hard labels", ["accuracy", "f1_macro", "kappa"]),
        ("logits", ["brier", "balanced_accuracy"]),
    ],
)
def test_intervals(kind, metrics, small_spans):
    (rows, options), keys, asked = KINDS[kind], skewed(400), {"metrics": metrics, "level": 0.9}
    want = heard(ss.evaluate_groups, **rows._asdict(), groups=keys, **options, **asked)[0]
    assert_same_groups(heard(fed(rows, keys, "30kB", **options).evaluate_groups, **asked)[0], want)
    assert_same_groups(on_dask(rows, keys, **options, **asked), want)


def test_a_group_of_one_class_has_the_classes_of_all():
    y, keys = np.repeat([-1, 1, 1], 150), np.repeat([0, 0, 1], 150)
    rows, asked = Rows(y, np.arange(450) % 7), {"threshold": 3, "metrics": ["recall", "f1_macro"]}
    want = heard(ss.evaluate_groups, *rows[:2], groups=keys, **asked)[0]
    for limit in "30kB", "100kB":
        assert_same_groups(heard(fed(rows, keys, limit).evaluate_groups, **asked)[0], want)


def test_keys_of_every_type():
    pandas, (rows, _), numbers = pytest.importorskip("pandas"), KINDS["binary"], skewed(400) + 50
    for keys in [
        np.array([f"user {number}" for number in numbers]),
        numbers * 2**55,
        numbers.astype("M8[D]"),
        np.array([uuid.UUID(int=number) for number in numbers.tolist()]),
        np.array([datetime.date.fromordinal(number + 1) for number in numbers]),
        np.array([pandas.Interval(number, 99) for number in numbers.tolist()]),
        pandas.Categorical(numbers, range(99, -1, -1), ordered=True),
        {"shop": numbers % 3 == 0, "day": numbers.astype(str), "hour": numbers % 5},
    ]:
        want = heard(ss.evaluate_groups, *rows[:2], groups=keys, metrics="roc_auc")[0]
        assert_same_groups(heard(fed(rows, keys, "30kB").evaluate_groups, "roc_auc")[0], want)


def test_columns_of_a_dask_frame(scheduler, small_spans):
    pandas, frames = map(pytest.importorskip, ["pandas", "dask.dataframe"])
    (y, score, *_), keys = KINDS["binary"][0], skewed(400)
    table = pandas.DataFrame({"y": y, "score": score, "shop": keys.astype(str), "late": keys > 3})
    frame, dask = frames.from_pandas(table, 5), pytest.importorskip("scoresweep.dask")
    for columns in "shop", ["late", "shop"]:
        want = heard(ss.evaluate_groups, y, score, groups=table[columns])[0]
        got = heard(dask.evaluate_groups, frame.y, frame.score, groups=frame[columns])[0]
        assert_same_groups(got, want)


def test_sparse_rows_stay_sparse():
    sparse, (rows, options) = pytest.importorskip("scipy.sparse"), KINDS["hard multilabel"]
    rows, keys = Rows(sparse.csr_array(rows.y_true), y_pred=rows.y_pred), skewed(400)
    acc = ss.Accumulator("30kB", **options)
    acc.update(**rows._asdict(), groups=keys)
    assert '"sparse"' in acc.state_dict()["description"]
    want = heard(ss.evaluate_groups, **rows._asdict(), groups=keys, **options)[0]
    assert_same_groups(heard(pickle.loads(pickle.dumps(acc)).evaluate_groups)[0], want)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ({"groups": None}, "these rows have no groups, but the earlier ones have them"),
        ({"groups": ["a", "b"]}, "groups holds numbers in some batches, and strings in others"),
        ({"groups": {"a": [1, 2], "b": [1, 2]}}, "groups has the columns"),
        ({"groups": [1, None]}, "groups has a missing value"),
        ({"groups": [1]}, "groups has 1 rows"),
        ({"y_score": [0.1, np.nan]}, "y_score has a missing value"),
    ],
)
def test_a_bad_batch_changes_nothing(batch, message):
    acc, good = ss.Accumulator(), {"y_true": [0, 1], "y_score": [0.2, 0.7], "groups": [5, 5]}
    acc.update(**good)
    with pytest.raises(ValueError, match=message):
        acc.update(**good | batch)
    assert acc.evaluate_groups("roc_auc").sizes.tolist() == [2]


def test_groups_must_have_been_given():
    acc = ss.Accumulator()
    acc.update([0, 1], [0.2, 0.7])
    with pytest.raises(ValueError, match="pass groups to each update"):
        acc.evaluate_groups()


def test_the_limit_holds_beside_a_giant_group():
    rng, acc = np.random.default_rng(0), ss.Accumulator("4MB")
    tracemalloc.start()
    for _ in range(100):
        keys = rng.integers(0, 1000, 10_000) * (rng.random(10_000) < 0.5)
        acc.update(rng.random(10_000) < 0.3, rng.random(10_000), groups=keys)
    assert acc.evaluate_groups("roc_auc").sizes.sum() == 10**6
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6


def test_a_large_group_may_lack_one_of_two_classes_that_are_spelled_alike():
    given = {"y_true": ["1", "1.0"] * 4000, "y_pred": ["1.0", "1"] * 4000}
    groups, acc = ["a", "b"] * 4000, ss.Accumulator("100kB")
    acc.update(**given, groups=groups)
    want = ss.evaluate_groups(**given, groups=groups, metrics="accuracy")
    assert_same(acc.evaluate_groups("accuracy"), want)
