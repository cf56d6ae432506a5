"""The command beside a script that reads the file with Polars and calls the library.

Both run as programs, so both times include starting Python and importing.
"""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tests.shapes import scored

ROWS = 10_000_000
SCRIPT = """
import json, sys
import polars as pl
import scoresweep as ss
read = pl.read_csv if sys.argv[1].endswith(".csv") else pl.read_parquet
frame = read(sys.argv[1], columns=["y", "p"])
print(json.dumps(ss.evaluate(frame["y"], frame["p"]).to_dict()))
"""
# Runs the command, then writes the most memory that the process held.
WATCHED = """
import sys
from benchmarks.memory import resident
from scoresweep._cli.main import main
assert not main(sys.argv[1:])
print(resident("VmHWM"))
"""
COLUMNS = ["--truth", "y", "--score", "p", "--json"]


@pytest.fixture(scope="module")
def rows(request):
    return int(min(ROWS, request.config.getoption("--most-rows")))


@pytest.fixture(scope="module", params=["CSV", "Parquet"])
def file(request, rows, tmp_path_factory):
    y, score = scored(rows)
    frame = pl.DataFrame({"id": np.arange(rows), "y": y, "p": score})
    path = tmp_path_factory.mktemp("command") / f"rows.{request.param.lower()}"
    (frame.write_csv if request.param == "CSV" else frame.write_parquet)(path)
    yield request.param, path
    path.unlink()


def output(*arguments):
    return subprocess.check_output([sys.executable, *arguments], text=True).splitlines()


def values(*arguments):
    return list(json.loads(output(*arguments)[0]).values())


def test_speed_of_polars_and_the_library(measure, file, rows):
    kind, path = file
    measure(
        f"scoring a {kind} file", rows, "Polars and evaluate", lambda: values("-c", SCRIPT, path)
    )


def test_speed_of_the_command(measure, file, rows):
    kind, path = file
    want, command = values("-c", SCRIPT, path), ["-m", "scoresweep", path, *COLUMNS]
    measure(f"scoring a {kind} file", rows, "the command", lambda: values(*command), want)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("megabytes", [100, 1000])
def test_memory_of_the_command(file, megabytes, tmp_path):
    """Beyond what a run on two rows takes, which is Python and the libraries."""
    kind, path = file
    tiny = tmp_path / path.name
    frame = pl.DataFrame({"y": [0, 1], "p": [0.2, 0.7]})
    (frame.write_csv if kind == "CSV" else frame.write_parquet)(tiny)
    base, peak = (
        int(output("-c", WATCHED, own, *COLUMNS, "--memory-limit", f"{megabytes}MB")[1])
        for own in (tiny, path)
    )
    print(f"\n{kind}, limit {megabytes} MB: {(peak - base) / 1e6:.0f} MB above {base / 1e6:.0f} MB")
    assert peak - base <= megabytes * 1e6
