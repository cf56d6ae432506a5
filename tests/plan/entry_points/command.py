"""The command, on a CSV file."""

import contextlib
import io
import json
import math
import re
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from scoresweep._cli import messages
from scoresweep._cli.main import main
from scoresweep.exceptions import UndefinedMetricWarning
from tests.plan.user_metrics import as_path


def columns_and_flags(case):
    def named(prefix, values):
        return {f"{prefix}{i}": own for i, own in enumerate(values.reshape(len(values), -1).T)}

    truth = named("" if case.task == "multilabel" else "y", case.y)
    scores = named("" if case.task == "multiclass" else "p", case.score)
    weights = {} if case.weights is None else {"w": case.weights}
    flags = ["--truth", *truth, "--score" if case.task == "binary" else "--proba", *scores]
    flags += ["--weight", "w"] * bool(weights) + ["--from-logits"] * case.from_logits
    for name, value in case.options("threshold", "ignore_label", "zero_division").items():
        flags += [] if value is None else [f"--{name.replace('_', '-')}", str(value)]
    if case.labels is not None:
        flags += ["--labels", *map(str, case.labels)]
    return truth | scores | weights, flags


def score(case, names):
    pytest.importorskip("pyarrow")
    columns, flags = columns_and_flags(case)
    out, err = io.StringIO(), io.StringIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch.dict(messages._FLAGS, clear=True),  # so that messages keep the library's words
    ):
        path, table = Path(folder, "in.csv"), np.column_stack(list(columns.values()))
        np.savetxt(path, table, "%.17g", ",", header=",".join(columns), comments="")
        status = main([str(path), *flags, "--metrics", *map(as_path, names), "--json"])
    # A multilabel task's labels are the names of its columns, which are text.
    said = re.sub(r"'(\d)'", r"\1", err.getvalue()).splitlines()
    if status:
        raise ValueError(said[0].removeprefix("scoresweep: "))
    for line in said:
        warnings.warn(
            line.removeprefix("scoresweep: warning: "), UndefinedMetricWarning, stacklevel=1
        )
    return {name: math.nan if v is None else v for name, v in json.loads(out.getvalue()).items()}
