"""The bootstrap's source."""

import numpy as np
import pytest

from scoresweep._api.reports import run_plan
from scoresweep._data.settings import Settings
from scoresweep._intervals.bootstrap import Resampler
from scoresweep._intervals.model import Study
from scoresweep._intervals.reading import read_models


def score(case, names):
    """A resample that draws every unit once is the data itself."""
    settings, outputs = Settings(**case.all_options()), {"y_score": case.score}
    (model,) = read_models(case.y, outputs, names, settings, case.weights, "sampling", None)
    want = run_plan(model.plan, model)
    resampler = Resampler(Study([model], [want]), model.plan.metrics)
    design = resampler.design(None)
    once = np.ones(design.units) if design.expected is None else design.expected
    # One resample and a batch of them are folded in different ways.
    (single,), (batch,) = (
        resampler.values(resampler.prepare(design, 0), np.tile(once, (count, 1)))
        for count in (1, 2)
    )
    assert batch[:, 1] == pytest.approx(single[:, 0], rel=1e-12, abs=1e-15, nan_ok=True)
    # In a resample, a label with no positive leaves a mean that it would spoil in the data.
    return dict(
        zip(want, np.where(np.isnan(list(want.values())), np.nan, single[:, 0]), strict=True)
    )
