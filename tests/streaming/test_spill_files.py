"""The accumulator's files: how long they last, and what happens when the disk fails."""

import errno
import os
import signal
import subprocess
import sys
import threading
import zlib
from contextlib import nullcontext

import numpy as np
import pytest

import scoresweep as ss
from tests.shapes import scored, softmax
from tests.streaming.batches import Rows, assert_same, fed, open_files

pytestmark = pytest.mark.usefixtures("tiny_limits")
ROWS = {"vector": Rows(*scored(4000)), "matrix": Rows(*softmax(1000, 4))}
LIMIT = "40kB"
each_kind = pytest.mark.parametrize("rows", ROWS.values(), ids=ROWS)


def whole(rows):
    return ss.evaluate(*rows[:2])


@each_kind
@pytest.mark.parametrize("end", [ss.Accumulator.close, ss.Accumulator.reset, None])
def test_they_have_no_name_and_go_with_their_rows(rows, end, tmp_path):
    held = [fed(rows, LIMIT, tmp_path)]
    held[0].evaluate_labels("roc_auc")
    assert 1 <= len(open_files(tmp_path)) <= 2
    assert not list(tmp_path.iterdir())
    end(held[0]) if end else held.clear()
    assert not open_files(tmp_path)


def test_merged_runs_give_their_space_back(tmp_path):
    y, score = scored(30_000)
    with ss.Accumulator(LIMIT, tmp_path) as acc:
        for batch in zip(np.split(y, 30), np.split(score, 30), strict=True):
            acc.update(*batch)
        assert sum(path.stat().st_size for path in open_files(tmp_path)) < 16 * len(y)


SCRIPT = """
import atexit, sys, numpy as np, scoresweep as ss
atexit.register(lambda: print(acc.evaluate("roc_auc")))
acc = ss.Accumulator("100kB", sys.argv[1])
acc.update(np.arange(5000) % 2, np.arange(5000.0))
print("spilled", flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("killed", [False, True])
def test_they_last_through_exit_handlers_and_never_longer(killed, tmp_path):
    command = [sys.executable, "-W", "error", "-c", SCRIPT, tmp_path]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert process.stdout.readline() == "spilled\n"
        assert open_files(tmp_path, process.pid)
        if killed:
            process.kill()
        out, errors = process.communicate()
    assert ("5,000 rows" in out, errors) == (not killed, "")
    assert not list(tmp_path.iterdir())


@each_kind
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_has_a_copy_of_its_own(rows):
    first, second = rows.part(slice(0, None, 2)), rows.part(slice(1, None, 2))
    acc, (wait, go) = fed(first, LIMIT), os.pipe()
    if not (child := os.fork()):
        fine = False
        try:
            os.read(wait, 1)
            acc.update(*first[:2])
            fine = acc.evaluate("roc_auc") == ss.evaluate(*first[:2], metrics="roc_auc")
            acc.close()
        finally:
            os._exit(not fine)
    acc.update(*second[:2])
    os.write(go, b"!")
    status = os.waitpid(child, 0)[1]
    os.close(wait), os.close(go)
    assert (status, acc.evaluate()) == (0, whole(rows))


@each_kind
def test_a_system_without_positional_reads(rows, monkeypatch):
    for name in "pread", "pwrite":
        monkeypatch.delattr(os, name, raising=False)
    assert fed(rows, LIMIT).evaluate() == whole(rows)


def fill_disk(patch, room):
    """It takes so many bytes more, with a short write before the error, as a real one does."""
    real, left = os.pwrite, [room]

    def write(handle, data, offset):
        if not left[0]:
            raise OSError(errno.ENOSPC, "No space left on device")
        written = real(handle, data[: left[0]], offset)
        left[0] -= written
        return written

    patch.setattr(os, "pwrite", write)


@each_kind
@pytest.mark.parametrize("room", [0, 700, 12_000])
@pytest.mark.parametrize("step", ["update", "merge", "load_state_dict"])
def test_a_full_disk_loses_nothing(rows, room, step, tmp_path, monkeypatch):
    first, second = rows.part(slice(0, None, 3)), rows.part(np.arange(len(rows.y_true)) % 3 > 0)
    acc, other = fed(first, LIMIT, tmp_path), fed(rows if step == "load_state_dict" else second)
    given = {"update": second[:2], "merge": [other], "load_state_dict": [other.state_dict()]}[step]
    files = len(open_files(tmp_path))
    with (
        monkeypatch.context() as patch,
        pytest.raises(OSError, match=r"No space.*are kept") as held,
    ):
        fill_disk(patch, room)
        getattr(acc, step)(*given)
    assert held.value.errno == errno.ENOSPC
    assert len(open_files(tmp_path)) <= max(files, 1)
    assert acc.evaluate() == whole(first)
    getattr(acc, step)(*given)
    assert acc.evaluate() == whole(rows)


@each_kind
@pytest.mark.parametrize("weighted", [False, True])
def test_the_rows_that_were_kept_come_out_of_a_full_disk(rows, weighted, monkeypatch):
    rows = rows.weighed() if weighted else rows
    acc, roomy, loaded = fed(rows, LIMIT, batches=60), ss.Accumulator(), ss.Accumulator()
    options = {"sample_weight": rows.sample_weight}
    want, names = ss.evaluate(*rows[:2], **options), ["roc_auc", "best_f1"]
    fill_disk(monkeypatch, 0)
    roomy.merge(acc)
    loaded.load_state_dict(acc.state_dict())
    for source in acc, roomy, loaded:
        assert_same(source.evaluate(), want, exact=not weighted)
    want = ss.evaluate_labels(*rows[:2], metrics=names, **options)
    assert_same(acc.evaluate_labels(names), want, exact=not weighted)


def test_groups_come_out_of_a_full_disk(monkeypatch):
    (y, score), groups, acc = scored(2000), np.arange(2000) % 100, ss.Accumulator("100kB")
    acc.update(y, score, groups=groups)
    fill_disk(monkeypatch, 0)
    assert_same(acc.evaluate_groups(), ss.evaluate_groups(y, score, groups=groups))


def flip(file, place):
    file.seek(place)
    byte = file.read(1)[0]
    file.seek(place)
    file.write(bytes([byte ^ 16]))


DAMAGE = {
    "a length": lambda file, size: flip(file, 6),
    "a score": lambda file, size: flip(file, size // 2),
    "cut short": lambda file, size: file.truncate(size - 1),
    "zeroed": lambda file, size: file.write(bytes(size)),
}


@each_kind
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_an_error_that_owns_the_loss(rows, damage, tmp_path, monkeypatch):
    acc, other = fed(rows, LIMIT, tmp_path), fed(rows)
    state = acc.state_dict()
    path = max(open_files(tmp_path), key=lambda path: path.stat().st_size)
    with path.open("r+b") as file:
        DAMAGE[damage](file, path.stat().st_size)
    for use in acc.evaluate, acc.state_dict, lambda: other.merge(acc):
        with pytest.raises(OSError, match=r"is damaged: .* are lost") as caught:
            use()
        assert "kept" not in str(caught.value)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space") as caught:
        fill_disk(patch, 0)
        acc.merge(other)
    assert "kept" not in str(caught.value)
    acc.load_state_dict(state)
    assert acc.evaluate() == other.evaluate() == whole(rows)


def test_a_file_that_cannot_be_read(monkeypatch):
    acc = fed(ROWS["vector"], LIMIT)

    def read(*args):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "pread", read, raising=False)
    with pytest.raises(OSError, match=r"is damaged: Input/output error.* are lost"):
        acc.evaluate()


@pytest.mark.parametrize("threads", ["read ahead", "cannot start", "meet damage"])
def test_ranges_that_another_thread_reads(threads, monkeypatch):
    """Python 3.12 starts no thread in an exit handler."""
    rows, asked, start = Rows(*scored(300_000)), [], threading.Thread.start
    acc, want = fed(rows, "4MB"), ss.evaluate(*rows[:2], metrics="ks")

    def watch(thread):
        asked.append(thread)
        if threads == "cannot start":
            raise RuntimeError("can't create new thread at interpreter shutdown")
        if threads == "meet damage" and len(asked) > 5:
            monkeypatch.setattr(zlib, "crc32", lambda *args: -1)
        start(thread)

    acc.evaluate("ks")
    monkeypatch.setattr("scoresweep._threads.usable_cores", lambda: 2)
    monkeypatch.setattr(threading.Thread, "start", watch)
    with ss.threads(2), pytest.raises(OSError) if threads == "meet damage" else nullcontext():
        assert acc.evaluate("ks") == want
    assert len(asked) > 5
    assert not any(thread.is_alive() for thread in asked)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_beside_a_busy_thread():
    inside, leave = threading.Event(), threading.Event()

    def slow(y_true, y_score):
        inside.set()
        leave.wait(30)
        return y_score

    acc = ss.Accumulator()
    acc.update([1, 1], [0.2, 0.9])
    metric = ss.Metric.from_rows(slow, higher_is_better=True)
    (thread := threading.Thread(target=acc.evaluate, args=[metric])).start()
    assert inside.wait(30)
    if not (child := os.fork()):
        fine = False
        try:
            signal.alarm(20)
            acc.update([0], [0.5])
            fine = acc.evaluate("roc_auc")["roc_auc"] == 0.5
        finally:
            os._exit(not fine)
    leave.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
