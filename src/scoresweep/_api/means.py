"""Models' means over groups, and the paired tests between them."""

import numpy as np

from scoresweep._api.estimates import warn_of
from scoresweep._api.groups import report_by_group
from scoresweep._catalogue.names import Metrics
from scoresweep._data.keys import read_keys
from scoresweep._data.settings import Settings
from scoresweep._display import counted
from scoresweep._intervals.estimate import Request
from scoresweep._intervals.groups import GroupMean, mean_of_groups, paired_groups
from scoresweep._intervals.reading import read_outputs
from scoresweep._results.group_report import GroupReport
from scoresweep._results.intervals import Interval
from scoresweep._results.report import Report
from scoresweep._types import ArrayLike
from scoresweep.exceptions import OptionError


def reports_by_group(
    y_true: ArrayLike,
    outputs: dict[str, ArrayLike],
    metrics: Metrics | None,
    settings: Settings,
    sample_weight: ArrayLike | None,
    groups: ArrayLike,
    clusters: ArrayLike | None,
) -> list[GroupReport]:
    """Each model's values in the same groups."""
    if clusters is not None:
        raise OptionError(
            "pass groups or clusters, not both: groups compares the means of a value for each "
            "group, and clusters compares the values of all the rows together"
        )
    read = read_outputs(y_true, outputs, metrics, settings, sample_weight, groups=groups)
    keys = read_keys("groups", groups, read[0][0].shape, read[0][0].kept)
    return [report_by_group(problem, plan, keys) for problem, plan in read]


def report_of_means(by: GroupReport, names: list[str], request: Request | None) -> Report:
    intervals = {}
    if request:
        level = request.level
        means = {name: mean_of_groups(by[name], by._bounds_of_mean(name), level) for name in names}
        warn_of({name: mean.estimate for name, mean in means.items()}, request)
        intervals = {name: Interval._of_mean(name, mean, level) for name, mean in means.items()}
    groups = counted(len(by.sizes), by._unit)
    if any(np.isnan(by[name]).any() for name in names):
        groups = f"up to {groups}"
    return Report._of(
        threshold=by.threshold,
        _values={name: intervals[name].value if request else by.mean(name) for name in names},
        _intervals=intervals,
        _total=by._total,
        _weighted=by._weighted,
        _reading=f"{by._reading}, means over {groups}",
    )


def difference_of_means(
    first: GroupReport, second: GroupReport, name: str, level: float
) -> GroupMean:
    return paired_groups(first[name], second[name], first._bounds_of_mean(name), level)
