import _thread
import copy
import multiprocessing
import os
import signal
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import scoresweep as ss
from scoresweep import _cores, _threads
from scoresweep._kernels import vector
from scoresweep._kernels.arrays.lists import plain_numbers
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


@pytest.mark.parametrize("allowed", [0, 2])
def test_the_caller_does_the_work_if_no_thread_can_start(many_cores, monkeypatch, allowed):
    want, start, refused = results(), threading.Thread.start, []

    def start_few(thread):
        if threading.active_count() - before >= allowed:
            refused.append(thread)
            raise RuntimeError("can't start new thread")
        start(thread)

    before = threading.active_count()
    monkeypatch.setattr(threading.Thread, "start", start_few)
    assert results() == want
    assert refused or allowed


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "max 100000\n"}, np.inf),
        ("0::/a/b", {"a/b/cpu.max": "800000 100000", "a/cpu.max": "20000 100000"}, 1),
        ("0::/not/mounted/here", {"cpu.max": "300000 100000"}, 3),
        *(
            (
                f"5:memory:/x\n4:{listed}:/x",
                {f"{mount}/cpu.cfs_quota_us": "400\n", f"{mount}/cpu.cfs_period_us": "100\n"},
                4,
            )
            for listed in ("cpu,cpuacct", "cpuacct,cpu")
            for mount in ("cpu,cpuacct", "cpu")
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, np.inf),
        (None, {}, np.inf),
    ],
)
def test_a_containers_quota(tmp_path, groups, files, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _cores.quota(tmp_path) == cores


@pytest.mark.parametrize(("quota", "cores"), [(3, 3), (np.inf, 12)])
def test_the_default_is_the_lower_of_pythons_count_and_the_quota(monkeypatch, quota, cores):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 12, raising=False)
    monkeypatch.setattr(_cores, "quota", lambda: quota)
    assert _cores.usable_cores() == cores


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_no_kernel_turns_the_gil_back_on():
    script = "import sys, scoresweep as ss; ss.evaluate; sys.exit(sys._is_gil_enabled())"
    assert subprocess.run([sys.executable, "-W", "error", "-c", script]).returncode == 0


def test_many_threads_share_results():
    (y, score), (actual, called) = scored(4000), labelled(4000)
    parts = np.array_split(np.arange(4000), 8)

    def make():
        return (
            sum(ss.Sweep(y[rows], score[rows]) for rows in parts),
            sum(ss.Confusion(actual[rows], called[rows]) for rows in parts),
            ss.evaluate_groups(y, score, groups=actual),
        )

    def read(sweep, table, by):
        sums = (sweep + sweep).roc_auc(), (table + table).mcc()
        return sums, sweep.best().threshold, table.matrix.tolist(), by.to_dict(), repr(by)

    want, barrier = read(*make()), threading.Barrier(8, timeout=60)
    with ThreadPoolExecutor(8) as pool:
        for _ in range(10):
            found = pool.map(lambda shared: (barrier.wait(), read(*shared))[1], [make()] * 8)
            assert list(found) == [want] * 8


def test_many_threads_share_one_accumulator():
    y, score = scored(20_000)
    with ss.Accumulator("100kB") as acc, ThreadPoolExecutor(8) as pool:

        def update(rows):
            acc.update(y[rows], score[rows])
            return rows[0] % 2000 or acc.evaluate("roc_auc")

        list(pool.map(update, np.array_split(np.arange(len(y)), 100)))
        assert acc.evaluate() == ss.evaluate(y, score)


def test_a_list_that_another_thread_changes_cannot_crash_a_call():
    flat, nested, done = [0.5] * 5000, [[1, 2] for _ in range(2000)], threading.Event()

    def meddle():
        while not done.is_set():
            for listed in flat, nested, nested[0]:
                kept = [copy.copy(item) for item in listed]
                listed.clear()
                listed.extend(kept)

    with ThreadPoolExecutor(1) as pool:
        meddling = pool.submit(meddle)
        try:
            found = [plain_numbers(listed) for listed in [flat, nested] * 300]
        finally:
            done.set()
        meddling.result()
    assert all(set(array.ravel()) <= {0.5, 1, 2} for array in found if array is not None)
