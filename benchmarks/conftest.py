import time

import numpy as np
import pytest

from benchmarks.memory import extra_peak

SLOW_SECONDS = 3


def pytest_addoption(parser):
    parser.addoption("--most-rows", type=float, default=1e8, help="skip larger cases")


def assert_close(got, want, rtol):
    if isinstance(want, tuple):
        for ours, theirs in zip(got, want, strict=True):
            assert_close(ours, theirs, rtol)
    else:
        np.testing.assert_allclose(got, want, rtol=rtol, atol=0)


@pytest.fixture
def measure(benchmark):
    """Check a call's result, then time it. The first contender of a case is its baseline."""

    def measure(case, rows, contender, call, want=None, rtol=1e-9):
        def checked():
            with extra_peak() as peak:
                start = time.perf_counter()
                result = call()
                seconds = time.perf_counter() - start
            if want is not None:
                assert_close(result, want, rtol)
            return result, seconds, peak

        benchmark.group = f"{case}, {rows:,} rows"
        result, seconds, peak = checked()
        rounds = 1 if seconds > SLOW_SECONDS else min(max(3, int(1 / seconds)), 2000)
        benchmark.extra_info.update(
            case=case, rows=rows, contender=contender, peak=peak.bytes, first=seconds
        )
        # A very slow call has just been timed, and once is enough.
        benchmark.extra_info["timed"] = timed = seconds < 4 * SLOW_SECONDS
        benchmark.pedantic(call if timed else lambda: None, rounds=rounds)
        return result

    return measure
