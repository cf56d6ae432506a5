import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from distributed import Client, LocalCluster, WorkerPlugin

import scoresweep as ss
import scoresweep.dask
from scoresweep import _threads
from scoresweep._engines.partitioned import ranges
from tests.shapes import labelled, scored
from tests.streaming.test_accumulator import assert_equal_reports

UNEVEN = ((700, 0, 1, 2299, 3000),)


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "threads_per_worker": 1,
        "scheduler_kwargs": {"dashboard": False},
    }
    options |= dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    with LocalCluster(n_workers=2, processes=True, **options) as running:
        yield running


@pytest.fixture(params=["threads", "cluster"])
def scheduler(request):
    if request.param == "threads":
        yield
    else:
        with Client(request.getfixturevalue("cluster")):
            yield


@pytest.mark.parametrize(
    "shape", ["usual", "one dominant value", "infinities", "float16", "sorted"]
)
def test_arrays_with_uneven_and_empty_chunks(scheduler, shape):
    y, score = scored(6000, shape)
    got = ss.dask.evaluate(da.from_array(y, UNEVEN), da.from_array(score, 1700), threshold=0.5)
    assert_equal_reports(got, ss.evaluate(y, score, threshold=0.5))


def test_series_of_unknown_length_with_weights(scheduler):
    y, score = scored(6000, "wide integers")
    frame = pd.DataFrame(
        {"y": np.where(y, "spam", "ham"), "s": score, "w": np.arange(6000) % 7 / 3}
    )
    lazy = dd.from_pandas(frame, npartitions=6)
    lazy, frame = (
        rows[(rows.index.to_series() > 1500) & (rows.s % 3 > 0)] for rows in (lazy, frame)
    )
    got = ss.dask.evaluate(lazy.y, lazy.s, sample_weight=lazy.w, pos_label="spam")
    want = ss.evaluate(frame.y, frame.s, sample_weight=frame.w, pos_label="spam")
    assert_equal_reports(got, want, exact=False)


def test_columns_of_a_shuffled_frame_stay_in_step(scheduler):
    y, score = scored(6000)
    lazy = dd.from_pandas(pd.DataFrame({"y": y, "s": score, "key": np.arange(6000) % 50}), 5)
    lazy = lazy.shuffle("key")
    assert ss.dask.evaluate(lazy.y, lazy.s)["roc_auc"] == ss.roc_auc_score(y, score)


def test_unknown_chunks_that_do_not_match():
    y, score = scored(6000)
    lazy_y = da.from_array(y, UNEVEN)
    lazy_y = lazy_y[lazy_y >= 0]
    for lazy_score in da.from_array(score, 1200), dd.from_pandas(pd.Series(score), 5):
        assert ss.dask.evaluate(lazy_y, lazy_score)["roc_auc"] == ss.roc_auc_score(y, score)
    assert np.isnan(lazy_y.shape[0])


def test_confusion_of_masks(scheduler):
    y, pred = (side.reshape(60, 100) for side in labelled(6000, 5))
    y[:30], weights = 255, np.arange(6000).reshape(60, 100) % 3
    lazy = [da.from_array(a, chunks) for a, chunks in [(y, 20), (pred, 35), (weights, 20)]]
    got = ss.dask.confusion(*lazy[:2], sample_weight=lazy[2], ignore_label=255)
    want = ss.Confusion(y, pred, sample_weight=weights, ignore_label=255)
    np.testing.assert_array_equal(got.matrix, want.matrix)


def test_no_task_holds_many_scores_or_many_threads(monkeypatch, many_cores):
    y, score = scored(40_000, "one dominant value")
    seen, real = [], ranges.Entries.tally

    def tally(entries):
        seen.append((entries.size, _threads.thread_count()))
        return real(entries)

    monkeypatch.setattr(ranges.Entries, "tally", tally)
    ss.dask.evaluate(da.from_array(y, 2000), da.from_array(score, 2000))
    sizes, thread_counts = zip(*seen, strict=True)
    assert max(sizes) < 1.5 * len(np.unique(score)) / 20
    assert set(thread_counts) == {1}


def test_tasks_grow_with_the_partitions_not_their_square():
    def tasks(partitions):
        keys = []
        with Callback(pretask=lambda key, *_: keys.append(key)):
            ss.dask.evaluate(*(da.from_array(a, 4800 // partitions) for a in scored(4800)))
        return len(keys)

    assert tasks(48) < 5 * tasks(12)


def test_a_worker_killed_midway(cluster, tmp_path):
    marker = str(tmp_path / "killed")

    class KillOnce(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing" and "sum_range" in str(key):
                try:
                    os.mkdir(marker)
                except FileExistsError:
                    return
                os._exit(1)

    y, score = scored(60_000)
    with Client(cluster) as client:
        client.register_plugin(KillOnce(), name="kill")
        got = ss.dask.evaluate(da.from_array(y, 5000), da.from_array(score, 5000))
        client.wait_for_workers(2, timeout=60)
    assert os.path.exists(marker)
    assert_equal_reports(got, ss.evaluate(y, score))


def test_errors():
    y, score = (
        da.from_array(np.array([0, 1, 2, 1]), 2),
        da.from_array(np.array([1, 2, 3, np.nan]), 2),
    )
    with pytest.raises(ValueError, match=r"in partition 1: y_score .* row 1"):
        ss.dask.evaluate(y % 2, score)
    with pytest.raises(ValueError, match="third class"):
        ss.dask.evaluate(y, y, pos_label=1)
    with pytest.raises(ValueError, match="y_score has 3 rows, but y_true has 4"):
        ss.dask.evaluate(y, score[:3])
    with pytest.raises(TypeError, match="y_score must be a Dask array or Dask Series"):
        ss.dask.evaluate(y, [1, 2, 3, 4])


def test_an_input_that_changes_between_the_passes():
    blocks = iter([np.array([0, 1, 1]), np.array([0, 0, 1])])
    y = da.from_delayed(dask.delayed(lambda: next(blocks))(), (3,), int)
    with pytest.raises(RuntimeError, match="different rows"):
        ss.dask.evaluate(y, da.arange(3))
