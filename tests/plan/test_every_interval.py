"""With a level, batches and Dask equal memory for counts, sums and binary areas, or refuse."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.plan import definitions
from tests.plan.cases import TASKS, make_case
from tests.plan.entry_points import SOURCES
from tests.plan.patterns import RATIO, SUFFIX, any_of
from tests.plan.test_every_name import scorable
from tests.plan.user_metrics import as_metrics

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

COUNTS = f"{RATIO}({SUFFIX})?|{any_of(definitions.OF_TABLE.keys() - {'kappa_quadratic'})}"
MEANS = any_of(definitions.OF_ROWS)
AREAS = any_of(["roc_auc", "roc_auc@fpr=0.1", "gini", "average_precision", "pr_auc"])
FROM_A_SUMMARY = {
    "binary": f"{COUNTS}|{MEANS}|{AREAS}|ece(@20)?|calibration_ratio",
    "multiclass": f"{COUNTS}|{MEANS}|ece(@20)?|.*_samples(@.*)?",
    # The labels of a row go together, so only a mean over rows will do.
    "multilabel": f"accuracy|{MEANS}|calibration_ratio|.*_samples(@.*)?",
}
LEVEL = {"level": 0.9, "rng": 0, "weights_are": "frequency"}
GROUPINGS = {"all rows": None, "groups": 2}

every_task = pytest.mark.parametrize("task", TASKS)
every_source = pytest.mark.parametrize("source", ["batches", "dask"])
every_grouping = pytest.mark.parametrize("grouping", GROUPINGS.values(), ids=GROUPINGS)


def options(case, groups):
    return LEVEL if groups is None else LEVEL | {"groups": np.arange(len(case.y)) % groups}


def limits(report, name):
    if hasattr(report, "groups"):
        return report[name], report.low[name], report.high[name]
    return report[name], report.intervals[name].low, report.intervals[name].high


@pytest.mark.parametrize("twist", ["ties", "logits", "ignored"])
@every_task
@every_grouping
@every_source
def test_limits_equal_those_in_memory(source, grouping, task, twist):
    case = make_case(task, twist)
    if weighted := case.weights is not None:
        case = case._replace(weights=case.weights * 8)  # whole numbers
    names = [n for n in scorable("memory", task, weighted) if re.fullmatch(FROM_A_SUMMARY[task], n)]
    found, want = (
        SOURCES[name](case, as_metrics(names), **options(case, grouping))
        for name in (source, "memory")
    )
    assert np.isfinite(limits(want, "gap")).all()
    for name in names:
        assert_allclose(limits(found, name), limits(want, name), 1e-9, 1e-12, err_msg=name)


@every_task
@every_grouping
@every_source
def test_the_rest_are_refused_with_a_reason(source, grouping, task):
    names = [n for n in scorable("memory", task) if not re.fullmatch(FROM_A_SUMMARY[task], n)]
    assert "best_profit" in names
    case = make_case(task, "plain")
    for name in names[:: 5 if source == "dask" else 1]:
        with pytest.raises(ValueError, match=f"{re.escape(name)} needs all the rows .*, because"):
            SOURCES[source](case, as_metrics([name]), **options(case, grouping))
