"""Run the timed suite, then write one table and one chart. Arguments go to pytest."""

import sys
from pathlib import Path

import pytest

from benchmarks import report

OUT = Path("build/bench")

OUT.mkdir(parents=True, exist_ok=True)
timings = OUT / "timings.json"
timings.unlink(missing_ok=True)
options = [f"--benchmark-json={timings}", "--benchmark-quiet", "-q", "-W", "ignore", *sys.argv[1:]]
status = pytest.main(["benchmarks", *options])
if timings.exists() and timings.stat().st_size:
    report.write(timings, OUT)
sys.exit(status)
