"""The bootstrap's engines."""

import math
import warnings

import numpy as np
import pytest

from scoresweep._catalogue.names import read_name
from scoresweep._engines.resampled.designs import design_for
from scoresweep._engines.resampled.study import Study
from scoresweep._inputs.settings import Settings
from tests.plan.patterns import OF_SCORES

OUT_OF_REACH = {
    "multiclass": {OF_SCORES: "binary scores only"},
    "multilabel": {".*": "one class in each row"},
}
TAKES_LABELS = False


def score(case, names):
    """A resample that draws every unit once is the data itself, and so is the interval's value."""
    case, found = case.without_ignored(), {}
    for name in names:
        hard = read_name(name).of_predictions
        model, logits = (case.predictions(), False) if hard else (case.score, case.from_logits)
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
