"""Each engine as a function from a case and some names to their values."""

import contextlib
import io
import json
import math
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest

import scoresweep as ss
from scoresweep._catalogue.names import read_name
from scoresweep._cli.main import main
from scoresweep._engines.resampled.designs import design_for
from scoresweep._engines.resampled.study import Study
from scoresweep._inputs.settings import Settings
from scoresweep.exceptions import UndefinedMetricWarning

STREAMED = "task", "ignore_label", "from_logits", "zero_division"


def whole(case, names):
    return ss.evaluate(
        case.y, case.score, sample_weight=case.weights, metrics=names, **case.all_options()
    )


def groups(case, names):
    """The case is one group, between the rows of another that holds the same rows in reverse."""
    rows = np.arange(len(case.y))
    both = case.part(np.column_stack([rows, rows[::-1]]).ravel())
    keys, options = np.tile([7, 3], len(rows)), both.all_options()
    by = ss.evaluate_groups(
        both.y, both.score, groups=keys, sample_weight=both.weights, metrics=names, **options
    )
    np.testing.assert_allclose(*np.array(list(by.values())).T, rtol=1e-12, atol=1e-15)
    return by.to_dict()[7]


def accumulator(case, names):
    with ss.Accumulator(**case.options(*STREAMED)) as acc:
        for rows in np.array_split(np.arange(len(case.y)), 5):
            part = case.part(rows)
            acc.update(part.y, part.score, part.weights)
        return acc.evaluate(names, threshold=case.threshold)


def partitioned(case, names):
    lazy = pytest.importorskip("dask.array").from_array
    import scoresweep.dask

    weights = None if case.weights is None else lazy(case.weights, 15)
    options = case.options(*STREAMED, "threshold")
    return scoresweep.dask.evaluate(
        lazy(case.y, 15), lazy(case.score, 15), sample_weight=weights, metrics=names, **options
    )


def _predictions(case):
    if case.task == "multiclass":
        return case.probabilities.argmax(axis=1)
    return (case.probabilities >= case.threshold).astype(int)


def resampled(case, names):
    """A resample that draws every unit once is the data itself, and so is the interval's value."""
    case, found = case.without_ignored(), {}
    for name in names:
        hard = read_name(name).of_predictions
        model, logits = (_predictions(case), False) if hard else (case.score, case.from_logits)
        settings = Settings(case.task, from_logits=logits, zero_division=case.zero_division)
        rows = np.arange(len(case.y))
        study = Study(case.y, {"y_score": model}, name, settings, case.weights, "sampling", rows)
        found[name] = design_for(study).values(np.ones((1, len(rows))))[0][0]
        if math.isnan(found[name]):
            with (
                warnings.catch_warnings(action="ignore"),
                pytest.raises(ValueError, match="undefined"),
            ):
                _ = study.value
        else:
            assert study.value == pytest.approx(found[name], rel=1e-12, abs=1e-15)
    return found


def command(case, names):
    pytest.importorskip("duckdb")
    case = case.without_ignored()
    weights = np.ones(len(case.y)) if case.weights is None else case.weights
    flags = ["--truth", "y", "--metrics", *names, "--zero-division", str(case.zero_division)]
    flags += [] if case.weights is None else ["--weight", "w"]
    if case.task == "binary":
        model, flags = case.probabilities, [*flags, "--score", "m", "--threshold", "0.5"]
    else:
        model, flags = _predictions(case), [*flags, "--pred", "m"]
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


ENGINES = {
    engine.__name__: engine
    for engine in (whole, groups, accumulator, partitioned, resampled, command)
}
