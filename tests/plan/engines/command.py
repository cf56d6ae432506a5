"""The command, on a CSV file."""

import contextlib
import io
import json
import math
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest

from scoresweep._cli.main import main
from scoresweep.exceptions import UndefinedMetricWarning
from tests.plan.patterns import OF_SCORES

OUT_OF_REACH = {"multiclass": {OF_SCORES: "needs --score"}}
TAKES_LABELS = False
TASKS = ["binary", "multiclass"]  # no flag asks for a multilabel task


def score(case, names):
    pytest.importorskip("duckdb")
    case = case.without_ignored()
    weights = np.ones(len(case.y)) if case.weights is None else case.weights
    flags = ["--truth", "y", "--metrics", *names, "--zero-division", str(case.zero_division)]
    flags += [] if case.weights is None else ["--weight", "w"]
    if case.task == "binary":
        model, flags = case.probabilities, [*flags, "--score", "m", "--threshold", "0.5"]
    else:
        model, flags = case.predictions(), [*flags, "--pred", "m"]
    lines = [f"{y},{m!r},{w}" for y, m, w in zip(case.y, model.tolist(), weights, strict=True)]
    out, err = io.StringIO(), io.StringIO()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "in.csv")).write_text("\n".join(["y,m,w", *lines]))
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = main([str(path), *flags, "--json"])
    said = err.getvalue().replace("--zero-division nan", "zero_division=np.nan")
    said = said.replace("--zero-division ", "zero_division=").splitlines()
    if status:
        raise ValueError(said[0].removeprefix("scoresweep: "))
    for line in said:
        warnings.warn(
            line.removeprefix("scoresweep: warning: "), UndefinedMetricWarning, stacklevel=1
        )
    return {name: math.nan if v is None else v for name, v in json.loads(out.getvalue()).items()}
