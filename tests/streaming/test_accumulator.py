import copy
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import scoresweep as ss
from tests.shapes import SHAPES, scored
from tests.streaming.batches import KINDS, fed, open_files

pytestmark = pytest.mark.usefixtures("tiny_limits")


def assert_equal_reports(got, want, exact=True):
    assert list(got) == list(want)
    for name, value in want.items():
        rounding = 0 if exact else 1e-12
        assert got[name] == pytest.approx(value, rel=rounding, abs=0, nan_ok=True)


def feed(acc, arrays, seed=0, batches=25):
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(arrays[0]), batches))
    for batch in zip(*(np.split(array, cuts) for array in arrays), strict=True):
        acc.update(*batch)


@pytest.mark.filterwarnings("ignore:mcc")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("limit", ["40kB", "1GB"])
def test_it_equals_the_one_shot_call(shape, limit, tmp_path):
    y, score = scored(20_000, shape, prevalence=0.2)
    threshold = score[5].item()
    with ss.Accumulator(limit, tmp_path) as acc:
        feed(acc, (y, score))
        got, want = acc.evaluate(threshold=threshold), ss.evaluate(y, score, threshold=threshold)
    assert_equal_reports(got, want)


@pytest.mark.parametrize("limit", ["40kB", "1GB"])
def test_weights_dtypes_and_more_updates_after_evaluate(limit):
    y, score = scored(9000, "logits")
    weights = np.r_[np.ones(3000), np.random.default_rng(1).random(6000).round(1)]
    parts = [score[:3000].astype("f4"), score[3000:6000], (score[6000:] * 3).astype("i8")]
    with ss.Accumulator(limit) as acc:
        feed(acc, (y[:3000], parts[0]))
        assert_equal_reports(acc.evaluate(), ss.evaluate(y[:3000], parts[0]))
        feed(acc, (y[3000:6000], parts[1], weights[3000:6000]))
        feed(acc, (y[6000:], parts[2], weights[6000:]))
        want = ss.evaluate(y, np.concatenate(parts), sample_weight=weights, threshold=1)
        assert_equal_reports(acc.evaluate(threshold=1), want, exact=False)


def test_scores_that_no_one_dtype_holds():
    with ss.Accumulator() as acc:
        acc.update([0], [2.0**53])
        acc.update([1], [2**53 + 1])
        acc.update([1, 0], [2**70 + 1, 2**70])
        assert acc.evaluate("roc_auc")["roc_auc"] == 0.75


def test_masks_one_class_batches_and_later_changes():
    y, score = np.array([["cat", "?"], ["cat", "cat"]]), np.array([[3, np.nan], [4, 1]])
    with ss.Accumulator(pos_label="cat", ignore_label="?") as acc:
        acc.update(y, score)
        y[:], score[:] = "dog", 2
        acc.update([], [])
        acc.update(y, score)
        assert acc.evaluate()["roc_auc"] == 2 / 3
        with pytest.raises(ValueError, match="third class"):
            acc.update(["emu"], [1.0])


@pytest.mark.parametrize("weights", [None, np.arange(70_000) % 3 / 7])
def test_rows_that_fit_in_memory_are_never_merged(weights, monkeypatch):
    monkeypatch.setattr("scoresweep._sources.spill.store.MOST_ROWS", 10_000)
    monkeypatch.delattr("scoresweep._sources.spill.store.Store.plus_rows")
    (y, score), acc = scored(70_000), ss.Accumulator("10MB", threshold=0.4)
    feed(acc, (y, score) if weights is None else (y, score, weights))
    want = ss.evaluate(y, score, sample_weight=weights, threshold=0.4)
    assert_equal_reports(acc.evaluate(), want, exact=weights is None)


def test_ties_are_folded_instead_of_spilled(tmp_path):
    with ss.Accumulator("2MB", tmp_path) as acc:
        feed(acc, scored(500_000, "many ties"), batches=200)
        assert not open_files(tmp_path)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", ["usual", "some ties"])
def test_memory_stays_within_the_limit(weighted, shape, tmp_path):
    y, score = scored(500_000, shape)
    arrays = (y, score, score) if weighted else (y, score)

    def peak():
        with ss.Accumulator("4MB", tmp_path) as acc:
            feed(acc, arrays, batches=50)
            acc.evaluate()
            assert open_files(tmp_path)
            return tracemalloc.get_traced_memory()[1]

    peak()  # the first use imports modules, which the limit does not cover
    tracemalloc.start()
    try:
        assert peak() < 4e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("size", [10, 5000])
def test_a_rejected_batch_leaves_no_trace(size):
    y, score = scored(5000)
    with ss.Accumulator("40kB") as acc:
        feed(acc, (y, score))
        with pytest.raises(ValueError, match=f"y_score .* row {size - 1}"):
            acc.update(y[:size], np.r_[score[: size - 1], np.nan], np.full(size, 0.5))
        assert_equal_reports(acc.evaluate(), ss.evaluate(y, score))


def test_runs_that_do_not_overlap():
    y, score = scored(20_000)
    order = np.argsort(score)
    with ss.Accumulator("100kB") as acc:
        feed(acc, (y[order], score[order]))
        assert_equal_reports(acc.evaluate(), ss.evaluate(y, score))


def test_losses_of_much_repeated_scores_are_exact():
    y, score = scored(3000, "many ties")
    names, acc = ["log_loss", "brier", "ece"], ss.Accumulator()
    acc.update(y, score)
    for _ in range(30):  # a power of two rounds nothing
        acc.merge(acc)
    assert dict(acc.evaluate(names)) == dict(ss.evaluate(y, score, metrics=names))


@pytest.mark.parametrize("kind", ["binary", "classes"])
def test_reset_and_copies(kind):
    rows, options = KINDS[kind]
    acc = fed(rows, "8kB", **options)
    twins, want = [copy.copy(acc), copy.deepcopy(acc)], acc.evaluate()
    acc.reset()
    with pytest.raises(ValueError, match="nothing to score"):
        acc.evaluate()
    acc.update([0, 1], [0.7, 0.2])
    assert acc.evaluate("roc_auc")["roc_auc"] == 0
    assert [twin.evaluate() for twin in twins] == [want] * 2


@pytest.mark.parametrize(
    "setting",
    [
        {"task": "binary"},
        {"labels": [1, 0]},
        {"class_axis": 0},
        {"from_logits": True},
        {"metrics": ["roc_auc", "ks"]},
        {"threshold": 0.4},
        {"pos_label": 0},
        {"ignore_label": 255},
        {"zero_division": 0},
    ],
    ids=str,
)
def test_unlike_settings_do_not_merge(setting):
    usual, (name,) = {"metrics": "roc_auc", "threshold": 0.5, "zero_division": np.nan}, setting
    first, second = ss.Accumulator(**usual), ss.Accumulator("1MB", **usual | setting)
    first.update([0, 1], [0.2, 0.6])
    second.update([[[0, 1]]], [[[0.7, 0.6]]])
    before = first.state_dict(), second.state_dict()
    with pytest.raises(ValueError, match=f"cannot merge, because {name} differs"):
        first.merge(second)
    with pytest.raises(ValueError, match=f"cannot load the state, because {name} differs"):
        second.load_state_dict(before[0])
    assert (first.state_dict(), second.state_dict()) == before


def test_unlike_rows_do_not_merge():
    first, second, third = (ss.Accumulator(pos_label=1) for _ in range(3))
    first.update([0, 1], [0.2, 0.6])
    second.update([2, 1], [0.2, 0.6])
    third.update([0, 1], y_pred=[1, 1])
    before = first.state_dict()
    for other, message in (second, "third class"), (third, "these rows have y_pred"):
        with pytest.raises(ValueError, match=message):
            first.merge(other)
    with pytest.raises(TypeError, match="must be an Accumulator, not a dict"):
        first.merge(before)
    assert first.state_dict() == before


@pytest.mark.parametrize("kind", ["binary", "classes", "hard labels"])
def test_many_threads(kind):
    (rows, options), interval = KINDS[kind], sys.getswitchinterval()
    shared, left, right = (ss.Accumulator("16kB", **options) for _ in range(3))

    def work(number, batch):
        shared.update(**batch._asdict())
        (left.merge(right) if number % 2 else right.merge(left))
        if number % 10 == 0:
            copy.copy(shared).state_dict()

    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(work, range(40), rows.split(40)))
    finally:
        sys.setswitchinterval(interval)
    assert shared.evaluate() == ss.evaluate(**rows._asdict(), **options)


def test_errors(tmp_path):
    with pytest.raises(ValueError, match="memory_limit must be a size"):
        ss.Accumulator("plenty")
    with pytest.raises(NotADirectoryError, match="spill_dir"):
        ss.Accumulator(spill_dir=tmp_path / "absent")
    with pytest.raises(ValueError, match="unknown metric 'auc'"):
        ss.Accumulator(metrics="auc")
    with pytest.raises(ValueError, match="threshold must be a real number"):
        ss.Accumulator(threshold="high")
    acc = ss.Accumulator()
    with pytest.raises(ValueError, match="nothing to score"):
        acc.evaluate()
    acc.update([0, 1], [1, 2])
    with pytest.raises(ValueError, match="needs a threshold"):
        acc.evaluate(["f1"])
    with pytest.raises(ValueError, match="a probability lies in"):
        acc.evaluate(["brier"])
    acc.close()
    for use in acc.evaluate, acc.reset, acc.state_dict, lambda: acc.update([], []):
        with pytest.raises(ValueError, match="closed"):
            use()
    with pytest.raises(ValueError, match="closed"):
        ss.Accumulator().merge(acc)
