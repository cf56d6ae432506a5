import errno
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import scoresweep as ss
from tests.shapes import SHAPES, scored

LOSSES = ("log_loss", "brier")


def assert_equal_reports(got, want, exact=True):
    assert list(got) == list(want)
    for name, value in want.items():
        rounding = 0 if exact and name not in LOSSES else 1e-12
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
    assert not list(tmp_path.iterdir())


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


def test_ties_are_folded_instead_of_spilled(tmp_path):
    with ss.Accumulator("2MB", tmp_path) as acc:
        feed(acc, scored(500_000, "many ties"), batches=200)
        assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", ["usual", "some ties"])
def test_memory_stays_within_the_limit(weighted, shape, tmp_path):
    y, score = scored(2_000_000, shape)
    arrays = (y, score, score) if weighted else (y, score)
    tracemalloc.start()
    with ss.Accumulator("8MB", tmp_path) as acc:
        feed(acc, arrays, batches=100)
        acc.evaluate()
        assert list(tmp_path.iterdir())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6


@pytest.mark.parametrize("size", [10, 5000])
def test_a_rejected_batch_leaves_no_trace(size):
    y, score = scored(5000)
    with ss.Accumulator("40kB") as acc:
        feed(acc, (y, score))
        with pytest.raises(ValueError, match=f"y_score .* row {size - 1}"):
            acc.update(y[:size], np.r_[score[: size - 1], np.nan], np.full(size, 0.5))
        assert_equal_reports(acc.evaluate(), ss.evaluate(y, score))


def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    y, score = scored(8000)
    real, calls = pickle.dump, []

    def dump(*args, **options):
        calls.append(1)
        if len(calls) > 30:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*args, **options)

    with ss.Accumulator("40kB", tmp_path) as acc:
        acc.update(y[:4000], score[:4000])
        before = set(tmp_path.iterdir())
        with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*are kept"):
            patch.setattr(pickle, "dump", dump)
            acc.update(y[4000:], score[4000:])
        assert set(tmp_path.iterdir()) == before
        assert_equal_reports(acc.evaluate(), ss.evaluate(y[:4000], score[:4000]))
        acc.update(y[4000:], score[4000:])
        assert_equal_reports(acc.evaluate(), ss.evaluate(y, score))


def test_files_go_on_error_and_at_exit(tmp_path):
    with pytest.raises(KeyError), ss.Accumulator("40kB", tmp_path) as acc:
        acc.update(*scored(5000))
        raise KeyError
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="closed"):
        acc.update([1], [1])
    script = (
        "import os, sys, scoresweep; acc = scoresweep.Accumulator('40kB', sys.argv[1]);"
        "acc.update([0, 1] * 2500, range(5000)); print(len(os.listdir(sys.argv[1])))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script, tmp_path])) > 0
    assert not list(tmp_path.iterdir())


def test_errors(tmp_path):
    with pytest.raises(ValueError, match="memory_limit must be a size"):
        ss.Accumulator("plenty")
    with pytest.raises(NotADirectoryError, match="spill_dir"):
        ss.Accumulator(spill_dir=tmp_path / "absent")
    acc = ss.Accumulator()
    with pytest.raises(ValueError, match="nothing to score"):
        acc.evaluate()
    acc.update([0, 1], [1, 2])
    with pytest.raises(ValueError, match="needs a threshold"):
        acc.evaluate(["f1"])
    with pytest.raises(ValueError, match="a probability lies in"):
        acc.evaluate(["brier"])
