"""The reports of an Accumulator and of Dask, whose rows are never all in memory."""

from typing import Any

from scoresweep._api.estimates import make_interval, warn_of
from scoresweep._api.reports import make_group_report, make_report, run_plan, solve
from scoresweep._intervals.estimate import Request
from scoresweep._intervals.merged import estimate_merged
from scoresweep._results.group_report import GroupReport
from scoresweep._results.report import Report
from scoresweep._sources.merged import Summarised
from scoresweep._sources.per_label import PerLabel


def report_of_batches(source: Summarised, request: Request | None) -> Report:
    merged, plan, intervals = source.merged, source.plan, {}
    merged.begin(plan)
    found = solve(merged, plan, source)
    if request:
        warn_of(estimates := estimate_merged(source, None, found, request), request)
        intervals = {name: make_interval(name, estimates[name], request.level) for name in found}
    facts = merged.total, merged.summary.weighted, merged.describe(), merged.threshold
    return make_report(plan, found, *facts, intervals)


def label_report_of_batches(source: Summarised, request: Request | None) -> GroupReport:
    source.merged.begin(source.plan)
    labels = PerLabel(source.merged, source, source.plan)
    source.merged.mask.warn_if_two_classes("The labels are", labels.labels)
    found, keys = run_plan(source.plan, labels), {"label": labels.labels}
    sizes, intervals = labels.sizes(), tuple[Any, ...]()
    if request:
        warn_of(estimates := estimate_merged(source, labels, found, request), request, "label")
        intervals = request.level, estimates
    return make_group_report(source.merged, found, "label", keys, *sizes, *intervals)
