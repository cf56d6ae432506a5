import os
from contextlib import nullcontext

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import partd
import pytest
from dask.callbacks import Callback
from distributed import Client, WorkerPlugin
from pyarrow.fs import LocalFileSystem

import scoresweep as ss
import scoresweep.dask
from scoresweep import _threads
from scoresweep._sources.dask import exchange, ranges
from scoresweep._sources.dask import first_pass as surveys
from tests.shapes import labelled, scored
from tests.streaming.test_accumulator import assert_equal_reports
from tests.streaming.test_dask_tasks import AREAS, assert_same, logits_of

by_ranges = pytest.mark.usefixtures("small_targets")
UNEVEN = ((700, 0, 1, 2299, 3000),)


@by_ranges
@pytest.mark.parametrize(
    ("scheduler", "shape"),
    [
        *(("threads", own) for own in ("usual", "one dominant value", "infinities", "sorted")),
        *((own, "float16") for own in ("threads", "cluster")),
    ],
    indirect=["scheduler"],
)
def test_arrays_with_uneven_and_empty_chunks(scheduler, shape):
    y, score = scored(6000, shape)
    got = ss.dask.evaluate(da.from_array(y, UNEVEN), da.from_array(score, 1700), threshold=0.5)
    assert_equal_reports(got, ss.evaluate(y, score, threshold=0.5))


@by_ranges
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


def table(rows=3000):
    y, score = scored(rows)
    ids = np.random.default_rng(0).permutation(rows)
    return pd.DataFrame({"y": y, "s": score, "key": ids % 50, "id": ids, "unused": 0})


SHUFFLED = {
    "set_index": lambda rows: rows.set_index("key"),
    "shuffle": lambda rows: rows.shuffle("key"),
    "sort_values": lambda rows: rows.sort_values("key"),
    "merge": lambda rows: rows.drop(columns="s").merge(rows[["id", "s"]], on="id"),
    "groupby": lambda rows: rows.groupby("id").max(split_out=3),
}


def scores_of(rows):
    """A function that the optimiser cannot see into needs all the columns, and `y` only one."""
    return rows.map_partitions(lambda part: part.s, meta=("s", "f8"))


# A cluster has one kind of shuffle for joins and one for all else.
every_shuffle = pytest.mark.parametrize(
    ("scheduler", "how"),
    [*(("threads", how) for how in SHUFFLED), ("cluster", "shuffle"), ("cluster", "merge")],
    indirect=["scheduler"],
)


@every_shuffle
def test_columns_of_a_shuffled_frame_stay_paired(scheduler, how):
    whole = table()
    lazy, want = SHUFFLED[how](dd.from_pandas(whole, 3)), ss.roc_auc_score(whole.y, whole.s)
    assert ss.dask.evaluate(lazy.y, scores_of(lazy), metrics="roc_auc")["roc_auc"] == want
    got = ss.dask.confusion(lazy.y, lazy.s > 0.5)
    np.testing.assert_array_equal(got.matrix, ss.confusion_matrix(whole.y, whole.s > 0.5))


@every_shuffle
def test_separate_shuffles_are_refused_until_persisted(scheduler, how):
    whole = table()
    lazy = SHUFFLED[how](dd.from_pandas(whole, 3))
    with pytest.raises(ValueError, match=r"y_true and y_score do not .* same shuffle.*persist"):
        ss.dask.evaluate(lazy.y.to_dask_array(), scores_of(lazy).to_dask_array())
    lazy = lazy.persist()
    got = ss.dask.evaluate(lazy.y.to_dask_array(), scores_of(lazy), metrics="roc_auc")
    assert got["roc_auc"] == ss.roc_auc_score(whole.y, whole.s)


@pytest.mark.parametrize("method", ["disk", "tasks"])
def test_shuffled_rows_do_not_match_rows_that_were_not(method):
    lazy = dd.from_pandas(table(), 4)
    with pytest.raises(ValueError, match="y_score and y_true do not"):
        ss.dask.evaluate(lazy.y, lazy.shuffle("key", shuffle_method=method).s)


def test_columns_that_were_persisted_in_different_orders(scheduler):
    lazy = dd.from_pandas(table(), 2)
    y, score = lazy.y.persist(), lazy.s.map_partitions(lambda part: part.iloc[::-1]).persist()
    with pytest.raises(ValueError, match=r"y_score shares index labels with y_true.*one by one"):
        ss.dask.evaluate(y, score)


def test_slices_of_one_shuffled_array_stay_paired(scheduler):
    whole = table()
    both = dd.from_pandas(whole, 4).shuffle("key")[["y", "s"]].astype(float).to_dask_array()
    got = ss.dask.evaluate(both[:, 0], both[:, 1], metrics="roc_auc")
    assert got["roc_auc"] == ss.roc_auc_score(whole.y, whole.s)


def test_a_unique_index_settles_the_order_of_two_frames():
    whole = table()
    first, second = (
        dd.from_pandas(whole, 4),
        dd.from_pandas(whole.sample(frac=1, random_state=0, ignore_index=True), 3),
    )
    got = ss.dask.evaluate(first.set_index("id").y, second.set_index("id").s, metrics="roc_auc")
    assert got["roc_auc"] == ss.roc_auc_score(whole.y, whole.s)
    with pytest.raises(ValueError, match="its index does not settle"):
        ss.dask.evaluate(first.set_index("key").y, second.set_index("key").s)


def test_a_default_index_is_not_taken_for_ids():
    whole = table()
    lazy, want = dd.from_pandas(whole, 4), ss.evaluate(whole.y, whole.s)
    with pytest.raises(ValueError, match="y_score and y_true do not come from the same shuffle"):
        ss.dask.evaluate(lazy.y, lazy.set_index("id").s)
    by_id = dd.from_pandas(whole.set_index("id"), 3)
    assert_equal_reports(ss.dask.evaluate(by_id.y, lazy.set_index("id").s), want)


REINDEXED = {
    "whole partitions swapped": (np.arange(3000), np.roll(np.arange(3000), 1000), True),
    "each lost another row": (np.delete(range(3001), 5), np.delete(range(3001), 2990), True),
    "ids in another order": (np.arange(3000).astype(str), np.arange(3000)[::-1].astype(str), True),
    "a split beside a count": (np.arange(6000)[::-2], np.arange(3000), False),
    "a count in each partition": (np.arange(3000) * 2, np.arange(3000) % 1000, False),
    "two counts": (np.arange(3000), np.arange(3000) % 1000, False),
    "nothing in common": (np.arange(3000) + 1, np.arange(3000) + 5000, False),
}


@pytest.mark.parametrize(("first", "second", "refused"), REINDEXED.values(), ids=REINDEXED)
def test_indexes_are_compared_across_partitions(first, second, refused):
    whole = table()
    y, score = (
        dd.from_map(lambda at, rows=rows: rows.iloc[at : at + 1000], [0, 1000, 2000])
        for rows in (whole.y.set_axis(first), whole.s.set_axis(second))
    )
    with pytest.raises(ValueError, match="in other places") if refused else nullcontext():
        assert_equal_reports(ss.dask.evaluate(y, score), ss.evaluate(whole.y, whole.s))


def test_steps_that_keep_the_order_are_no_shuffle():
    whole, order = table(), np.random.default_rng(0).permutation(3000)
    y, score = da.from_array(whole.y.to_numpy(), 700), da.from_array(whole.s.to_numpy(), 500)
    lazy = dd.from_pandas(whole, 4)
    for pair in [
        (y[order], score[order]),
        (y, score.rechunk(-1).rechunk(400)),
        (y, lazy.s / 2 ** lazy.y.max()),
        (y, lazy.repartition(npartitions=1).repartition(npartitions=5).s),
        (lazy.y, lazy.repartition(npartitions=7).s.rolling(1).max()),
    ]:
        found = ss.dask.evaluate(*pair, metrics="roc_auc")
        assert found["roc_auc"] == ss.roc_auc_score(whole.y, whole.s)


def parquet_files(whole, folder):
    """Each in a directory of its own, so that their order is ours to choose."""
    folders = [str(folder / f"part{number}") for number in range(4)]
    for number, own in enumerate(folders):
        os.mkdir(own)
        whole[500 * number :][:500].to_parquet(f"{own}/rows.parquet")
    return folders


def test_files_that_are_not_read_in_the_order_of_their_names(tmp_path):
    whole = table(2000)
    lazy = dd.read_parquet(parquet_files(whole, tmp_path)[::-1], filesystem=LocalFileSystem())
    want = ss.roc_auc_score(whole.y, whole.s)
    assert ss.dask.evaluate(lazy.y, scores_of(lazy), metrics="roc_auc")["roc_auc"] == want
    for score in da.from_array(whole.s.to_numpy()), dd.read_parquet(tmp_path).s:
        with pytest.raises(ValueError, match="files of y_true in the order in which their dir"):
            ss.dask.evaluate(lazy.y, score)


@pytest.mark.parametrize("filesystem", [LocalFileSystem(), "fsspec"], ids=["arrow", "fsspec"])
def test_parquet_files_that_the_optimiser_would_fuse(tmp_path, filesystem):
    whole = table(2000)
    folders = parquet_files(whole, tmp_path)
    lazy = dd.read_parquet(tmp_path if filesystem == "fsspec" else folders, filesystem=filesystem)
    assert lazy.y.optimize().npartitions < lazy.npartitions
    for y, score in [
        (lazy.y, da.from_array(whole.s.to_numpy(), 500)),
        (lazy.y, scores_of(lazy)),
        (lazy.y, lazy.s.to_dask_array()),
        (lazy.y.to_dask_array(), lazy.s),
    ]:
        got = ss.dask.evaluate(y, score, metrics="roc_auc")
        assert got["roc_auc"] == ss.roc_auc_score(whole.y, whole.s)


def test_parquet_files_that_are_cut_again_by_size(tmp_path):
    whole = table(1000)
    dd.from_pandas(whole, 8).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path).repartition(partition_size="3kB")
    got = ss.dask.confusion(lazy.y, lazy.s > 0.5)
    np.testing.assert_array_equal(got.matrix, ss.confusion_matrix(whole.y, whole.s > 0.5))


def test_columns_of_one_frame_are_read_once_and_alone():
    whole, read = table(), []

    def read_part(start, columns=None):
        read.append(columns)
        return whole[start : start + 1000][columns or whole.columns]

    lazy = dd.from_map(read_part, [0, 1000, 2000], meta=whole[:0])
    ss.dask.confusion(lazy.y, lazy.s > 0.5)
    assert read == [["y", "s"]] * 3


@pytest.mark.parametrize("direct", [64, 2], ids=["direct", "relayed"])
def test_weighted_results_repeat_to_the_bit(direct, monkeypatch):
    monkeypatch.setattr(exchange, "MOST_HELD_BYTES", 0)
    monkeypatch.setattr(exchange, "MOST_DIRECT_TARGETS", direct)
    monkeypatch.setattr(ranges, "LEAST_TARGET", 100)
    y, score = scored(3000)
    columns = y, score.round(2), np.random.default_rng(0).lognormal(0, 3, 3000)
    y, score, weights = (da.from_array(column, 500) for column in columns)
    found = []
    for scheduler in "sync", "threads", "threads":
        with dask.config.set(scheduler=scheduler, num_workers=4):
            found.append(ss.dask.evaluate(y, score, sample_weight=weights))
    assert found[0].to_dict() == found[1].to_dict() == found[2].to_dict()
    assert_equal_reports(found[0], ss.evaluate(*columns[:2], sample_weight=columns[2]), exact=False)


def test_a_small_job_needs_no_shuffle(monkeypatch, scheduler):
    monkeypatch.setattr(ranges, "LEAST_TARGET", 100)
    monkeypatch.delattr(exchange, "_send")
    y, score = scored(3000)
    got = ss.dask.evaluate(da.from_array(y, 500), da.from_array(score, 500))
    assert_equal_reports(got, ss.evaluate(y, score))


def test_the_local_shuffle_writes_far_fewer_pieces_than_the_square(monkeypatch):
    monkeypatch.setattr(exchange, "MOST_HELD_BYTES", 0)
    monkeypatch.setattr(exchange, "MOST_DIRECT_TARGETS", 2)
    monkeypatch.setattr(ranges, "LEAST_TARGET", 100)
    pieces, append = [], partd.Encode.append
    monkeypatch.setattr(
        partd.Encode,
        "append",
        lambda store, data, **how: pieces.extend(data) or append(store, data, **how),
    )
    y, score = scored(5000)
    got = ss.dask.evaluate(da.from_array(y, 200), da.from_array(score, 200))
    assert_equal_reports(got, ss.evaluate(y, score))
    assert 25 < len(pieces) <= 2 * 25 * 5


@by_ranges
def test_the_local_processes_scheduler():
    whole = table()
    lazy = dd.from_pandas(whole, 3).shuffle("key")
    with dask.config.set(
        scheduler="processes", num_workers=1, **{"multiprocessing.context": "fork"}
    ):
        assert_equal_reports(
            ss.dask.evaluate(lazy.y, scores_of(lazy)), ss.evaluate(whole.y, whole.s)
        )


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
    monkeypatch.setattr(ranges, "LEAST_TARGET", 1)
    y, score = scored(40_000, "one dominant value")
    seen, real = [], ranges.ScoreCounts.curve

    def curve(entries):
        seen.append((entries.size, _threads.thread_count()))
        return real(entries)

    monkeypatch.setattr(ranges.ScoreCounts, "curve", curve)
    ss.dask.evaluate(da.from_array(y, 2000), da.from_array(score, 2000))
    sizes, thread_counts = zip(*seen, strict=True)
    assert max(sizes) < 1.5 * len(np.unique(score)) / 20
    assert set(thread_counts) == {1}


@by_ranges
def test_tasks_grow_with_the_partitions_not_their_square(monkeypatch):
    monkeypatch.setattr(exchange, "MOST_HELD_BYTES", 0)

    def tasks(partitions):
        keys = []
        with Callback(pretask=lambda key, *_: keys.append(key)):
            ss.dask.evaluate(*(da.from_array(a, 4800 // partitions) for a in scored(4800)))
        return len(keys)

    assert tasks(48) < 5 * tasks(12)


@by_ranges
def test_both_routes_of_a_score_matrix(scheduler, monkeypatch):
    monkeypatch.setattr(surveys, "MOST_POSITIVES", 350)
    y, logits = logits_of("multiclass")
    names = [*AREAS[:3], "log_loss", "f1_macro", "accuracy@2"]
    assert_same("evaluate", y, logits, metrics=names, from_logits=True)
    assert_same("evaluate_labels", y, logits, metrics=["ks", "miscalibration"], from_logits=True)


@by_ranges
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

    y, score = scored(6000)
    with Client(cluster) as client:
        client.register_plugin(KillOnce(), name="kill")
        got = ss.dask.evaluate(da.from_array(y, 1500), da.from_array(score, 1500))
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
    with pytest.raises(TypeError, match="y_score must be a Dask array, Series or DataFrame"):
        ss.dask.evaluate(y, [1, 2, 3, 4])


def test_an_input_that_changes_between_the_passes():
    blocks = iter([np.array([0, 1, 1]), np.array([0, 0, 1])])
    y = da.from_delayed(dask.delayed(lambda: next(blocks))(), (3,), int)
    with pytest.raises(RuntimeError, match="different rows"):
        ss.dask.evaluate(y, da.arange(3))
