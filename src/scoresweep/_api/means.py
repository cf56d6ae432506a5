"""Several models' means over groups, and the paired tests between them."""

from scoresweep._api.estimates import warn_of
from scoresweep._api.groups import report_by_group
from scoresweep._api.reports import make_report
from scoresweep._catalogue.names import Metrics
from scoresweep._data.keys import read_keys
from scoresweep._data.settings import Settings
from scoresweep._display import counted
from scoresweep._intervals.estimate import Request
from scoresweep._intervals.groups import GroupMean, mean_of_groups, paired_groups
from scoresweep._intervals.reading import read_outputs
from scoresweep._results.intervals import Interval
from scoresweep._results.report import Report
from scoresweep._types import ArrayLike
from scoresweep.exceptions import OptionError


class ModelsByGroup:
    """Each model's values in the same groups. A model is known by its place among the outputs."""

    def __init__(
        self,
        y_true: ArrayLike,
        outputs: dict[str, ArrayLike],
        metrics: Metrics | None,
        settings: Settings,
        sample_weight: ArrayLike | None,
        groups: ArrayLike,
        clusters: ArrayLike | None,
    ) -> None:
        if clusters is not None:
            raise OptionError(
                "pass groups or clusters, not both: groups compares the means of a value for each "
                "group, and clusters compares the values of all the rows together"
            )
        self._read = read_outputs(y_true, outputs, metrics, settings, sample_weight, groups=groups)
        first, plan = self._read[0]
        keys = read_keys("groups", groups, first.shape, first.kept)
        self._reports = [report_by_group(problem, plan, keys) for problem, plan in self._read]
        self._bounds = {metric.name: metric.bounds for metric in plan.metrics}

    def __len__(self) -> int:
        return len(self._reports)

    def differences(self, model: int, baseline: int, level: float) -> dict[str, GroupMean]:
        first, second = self._reports[model], self._reports[baseline]
        return {
            name: paired_groups(first[name], second[name], self._bounds[name], level)
            for name in first
        }

    def report(self, model: int, request: Request) -> Report:
        (problem, plan), by, level = self._read[model], self._reports[model], request.level
        means = {name: mean_of_groups(by[name], self._bounds[name], level) for name in by}
        warn_of({name: mean.estimate for name, mean in means.items()}, request)
        intervals = {name: Interval._of_mean(name, mean, level) for name, mean in means.items()}
        values = {name: interval.value for name, interval in intervals.items()}
        groups = counted(len(by.sizes), "group")
        reading, weighted = (
            f"{problem.describe()}, means over {groups}",
            problem.weights is not None,
        )
        return make_report(
            plan, values, problem.total, weighted, reading, problem.threshold, intervals
        )
