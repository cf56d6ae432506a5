"""Run nogil kernels on Python threads that live for one call.

Nothing outlives a call, so `fork` and concurrent callers are safe. Work is cut by data size and
returned in order, so no result depends on the number of threads. Chunks are short, and the calling
thread works too, so Ctrl-C is answered between two chunks.
"""

import operator
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from scoresweep._cores import usable_cores
from scoresweep._public import public

T = TypeVar("T")

SCAN_ROWS = 1 << 19  # a chunk for kernels that cost about a nanosecond a row
CACHED_ITEMS = 1 << 16  # a chunk that is read several times, and so should stay in cache

_limit: ContextVar[int | None] = ContextVar("scoresweep_threads", default=None)


@public
def threads(n: int) -> AbstractContextManager[None]:
    """Limit the threads that scoresweep uses within a ``with`` block.

    The limit holds for the calling thread or task alone, and overrides ``SCORESWEEP_NUM_THREADS``
    and ``OMP_NUM_THREADS``. Results are the same to the bit under any limit.

    Parameters
    ----------
    n : int
        The most threads to use. No more are started than the process has cores.

    Returns
    -------
    context manager

    Examples
    --------
    >>> with ss.threads(1):
    ...     ss.roc_auc_score([0, 1, 1], [0.2, 0.1, 0.9])
    0.5
    """
    if not hasattr(n, "__index__"):
        raise TypeError(f"n must be a whole number of threads, not {n!r}")
    if n < 1:
        raise ValueError(f"n must be at least 1 thread, not {n}")
    return _limited(operator.index(n))


@contextmanager
def _limited(n: int) -> Iterator[None]:
    token = _limit.set(n)
    try:
        yield
    finally:
        _limit.reset(token)


def thread_count() -> int:
    cores = usable_cores()
    return min(cores, _limit.get() or _limit_from_environment() or cores)


def _limit_from_environment() -> int | None:
    if ours := os.environ.get("SCORESWEEP_NUM_THREADS", "").strip():
        if not ours.isdecimal() or int(ours) < 1:
            raise ValueError(f"SCORESWEEP_NUM_THREADS must be a positive integer, not {ours!r}")
        return int(ours)
    # OpenMP allows a list, one entry a nesting level. The variable is not ours to reject.
    openmp = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(openmp) if openmp.isdecimal() else None


def map_chunks(work: Callable[[int, int], T], size: int, grain: int) -> list[T]:
    """`work(start, stop)` for each stretch of `grain` items; once if there are none."""
    if size <= grain:
        return [work(0, size)]
    starts = range(0, size, grain)
    return _run(lambda i, _: work(starts[i], min(starts[i] + grain, size)), len(starts))


def fill_lanes(
    new_lane: Callable[[int], T], add: Callable[[T, int, int], bool], size: int, grain: int
) -> list[T] | None:
    """Give each thread one lane and consecutive chunks to `add` to it; None if any `add` fails."""
    count = max(1, min(thread_count(), size // grain))
    refused: list[int] = []

    def fill(index: int, errors: list[BaseException]) -> T:
        first, last = size * index // count, size * (index + 1) // count
        lane = new_lane(last - first)
        for start in range(first, last, grain):
            if errors or refused or not add(lane, start, min(start + grain, last)):
                refused.append(start)
                break
        return lane

    lanes = _run(fill, count)
    return None if refused else lanes


def share_lanes(
    new_lane: Callable[[int], T], add: Callable[[T, int, int], bool], size: int, grain: int
) -> list[T] | None:
    """`fill_lanes` for when the order of rows does not matter, so a slow core can take fewer."""
    count = max(1, min(thread_count(), size // grain))
    starts = range(0, size, grain)
    most = -(-3 * len(starts) // (2 * count))  # chunks a lane: its share, and half as many again
    pending, claim = iter(starts), threading.Lock()
    refused: list[int] = []

    def fill(_: int, errors: list[BaseException]) -> T:
        lane = new_lane(min(most * grain, size))
        for _ in range(most):
            with claim:
                start = next(pending, None)
            if start is None:
                break
            if errors or refused or not add(lane, start, min(start + grain, size)):
                refused.append(start)
                break
        return lane

    lanes = _run(fill, count)
    return None if refused else lanes


def try_to_start(helper: threading.Thread) -> bool:
    """Python 3.12 starts no thread in an exit handler, and a process may be at its limit."""
    try:
        helper.start()
    except RuntimeError:
        return False
    return True


def _run(task: Callable[[int, list[BaseException]], T], count: int) -> list[T]:
    """Run numbered tasks. Each is shown the errors so far, so that a long one can give up."""
    results: list[Any] = [None] * count
    errors: list[BaseException] = []
    pending = iter(range(count))
    claim = threading.Lock()
    helpers: list[threading.Thread] = []

    def work() -> None:
        token = _limit.set(1)  # the cores are taken: a task that splits its work runs it in turn
        try:
            while not errors:
                with claim:
                    index = next(pending, None)
                if index is None:
                    break
                results[index] = task(index, errors)
        except BaseException as error:
            errors.append(error)
        finally:
            _limit.reset(token)

    try:
        for _ in range(min(thread_count(), count) - 1):
            helpers.append(threading.Thread(target=work))
            if not try_to_start(helpers[-1]):
                helpers.pop()
                break
        work()
        for helper in helpers:
            helper.join()
        if errors:
            raise errors[0]
    except BaseException as error:
        errors.append(error)
        for helper in helpers:
            if helper.is_alive():
                helper.join()
        errors.clear()  # an error refers to this frame, and a cycle would hold the arrays
        raise
    return results
