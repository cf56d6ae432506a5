import _thread
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import scoresweep as ss
from scoresweep import _threads
from scoresweep._kernels import vector
from tests.shapes import labelled, scored, softmax


def results():
    (y, score), (actual, called) = scored(60_000, "some ties"), labelled(1_200_000)
    weights = np.random.default_rng(1).random(len(actual))
    some = weights[: len(y)]
    found = [
        ss.roc_auc_score(y, score),
        ss.roc_auc_score(y, score, sample_weight=some),
        ss.roc_auc_score(y, score.round(1), sample_weight=some),
        ss.average_precision_score(y, score),
        ss.pr_auc_score(y, score, method="interpolated", sample_weight=some),
        *ss.roc_curve(y, score, sample_weight=some),
        ss.confusion_matrix(actual, called, sample_weight=weights),
        ss.f1_score(actual, called, average=None, sample_weight=weights),
        ss.log_loss(*softmax(len(y)), sample_weight=some),
    ]
    return [np.asarray(value).tobytes() for value in found]


def test_results_are_the_same_at_any_thread_count_and_instruction_set(many_cores):
    before, want = vector.in_use(), results()
    try:
        for count, name in zip([1, 2, 3, 5], vector.available() * 4, strict=False):
            vector.use(name)
            with ss.threads(count):
                assert results() == want
    finally:
        vector.use(before)


def test_limits(many_cores, monkeypatch):
    assert _threads.thread_count() == 7
    monkeypatch.setenv("OMP_NUM_THREADS", "4,2")
    assert _threads.thread_count() == 4
    monkeypatch.setenv("SCORESWEEP_NUM_THREADS", "3")
    assert _threads.thread_count() == 3
    with ss.threads(100):
        assert _threads.thread_count() == 7
    with ss.threads(1):
        assert set(_threads.map_chunks(lambda *_: threading.get_ident(), 50, 1)) == {
            threading.get_ident()
        }
    monkeypatch.setenv("SCORESWEEP_NUM_THREADS", "many")
    with pytest.raises(ValueError, match="SCORESWEEP_NUM_THREADS"):
        _threads.thread_count()


@pytest.mark.parametrize(("n", "error"), [(0, ValueError), (1.5, TypeError)])
def test_a_bad_limit(n, error):
    with pytest.raises(error, match="n must be"):
        ss.threads(n)


def test_work_really_runs_side_by_side(many_cores):
    barrier = threading.Barrier(3, timeout=30)
    assert sorted(_threads.map_chunks(lambda *_: barrier.wait(), 3, 1)) == [0, 1, 2]


@pytest.fixture
def ctrl_c():
    """A job that a shell starts in the background would ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_the_remaining_chunks(many_cores, ctrl_c):
    done, threads_before = [], threading.active_count()

    def work(start, stop):
        if start == 20:
            _thread.interrupt_main()
        done.append(np.ones(100_000).sum())

    with pytest.raises(KeyboardInterrupt):
        _threads.map_chunks(work, 10**6, 1)
    assert len(done) < 10**5
    assert threading.active_count() == threads_before


def test_many_callers_at_once(many_cores):
    problems = [scored(30_000, seed=seed) for seed in range(12)]
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda rows: ss.roc_auc_score(*rows), problems))
    assert found == [ss.roc_auc_score(*rows) for rows in problems]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_fork():
    rows = scored(600_000)
    want = ss.roc_auc_score(*rows)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(ss.roc_auc_score, rows).get(60) == want


def test_the_portable_path_can_be_forced():
    command = [sys.executable, "-c", "import scoresweep; scoresweep.show_config()"]
    env = {**os.environ, "SCORESWEEP_SIMD": "portable", "SCORESWEEP_NUM_THREADS": "1"}
    shown = subprocess.check_output(command, env=env, text=True)
    assert "instruction set  portable" in shown
    assert "threads          1 of" in shown


def test_a_stalled_thread_leaves_its_rows_to_the_other(many_cores):
    done = threading.Event()

    def add(lane, start, stop):
        if start == 0:
            assert done.wait(60)
        lane.extend(range(start, stop))
        if len(lane) == 60:
            done.set()
        return True

    with ss.threads(2):
        short, long = sorted(_threads.share_lanes(lambda _: [], add, 80, 10), key=len)
    assert sorted(short + long) == list(range(80))
    assert len(long) == 60
