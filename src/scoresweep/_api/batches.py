"""The reports and curves of an Accumulator and of Dask, whose rows are never all in memory."""

import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from scoresweep._api.estimates import estimate_all, make_interval, warn_of
from scoresweep._api.reports import make_group_report, make_report, run_plan, warn_of_zeroed
from scoresweep._catalogue.formulas import OfCurve
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Plan, Scope, make_plan
from scoresweep._data.settings import Settings
from scoresweep._intervals.estimate import Estimate, Request, join_estimates
from scoresweep._intervals.merged import estimate_merged
from scoresweep._intervals.model import Model
from scoresweep._intervals.units import Units, read_sampling
from scoresweep._results.group_report import GroupReport
from scoresweep._results.label_curves import LabelCurves, check_has_columns
from scoresweep._results.report import Report
from scoresweep._sources.groups import GroupedRows, Part, Reader
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.source import InMemory
from scoresweep._sources.merged import MergedBatches, Question, Summarised
from scoresweep._sources.per_label import PerLabel
from scoresweep._sources.row_batches import RowBatch
from scoresweep._summaries.corners import KeepCorners
from scoresweep._types import Array


def report_of_batches(source: Summarised, request: Request | None) -> Report:
    merged, plan, intervals = source.merged, source.plan, {}
    merged.begin(plan)
    found = run_plan(plan, source)
    if request:
        warn_of(estimates := estimate_merged(source, None, found, request), request)
        intervals = {name: make_interval(name, estimates[name], request.level) for name in found}
    facts = merged.total, merged.summary.weighted, merged.describe(), merged.threshold
    return make_report(plan, found, *facts, intervals)


def label_report_of_batches(source: Summarised, request: Request | None) -> GroupReport:
    source.merged.begin(source.plan)
    labels = PerLabel(source.merged, source, source.plan)
    found, keys = run_plan(source.plan, labels), {"label": labels.labels}
    sizes, intervals = labels.sizes(), tuple[Any, ...]()
    if request:
        warn_of(estimates := estimate_merged(source, labels, found, request), request, "label")
        intervals = request.level, estimates
    return make_group_report(source.merged, source.plan, found, "label", keys, *sizes, *intervals)


class CurvesQuestion(Question):
    """It asks for the corners of the curves, as if they were the values of two metrics."""

    @classmethod
    def of(cls, settings: Settings, most_rises: int | None = None) -> "CurvesQuestion":
        return cls(settings, tuple(map(_corners(most_rises).with_average, ("macro", "micro"))))

    def plan(self, problem: Problem) -> Plan:
        check_has_columns(problem)
        assert self.metrics is not None
        can_pool = problem.ignored_columns is None
        return problem.plan(self.metrics if can_pool else self.metrics[:1])


def _corners(most_rises: int | None) -> Record:
    formula = OfCurve((KeepCorners(most_rises),))
    name = "label_curves" if most_rises is None else f"label_curves@{most_rises}"
    return Record(name, "The corners of a curve.", formula, call=(_corners, (most_rises,)))


def label_curves_of_batches(source: Summarised) -> LabelCurves:
    found = {
        scope: source.sweep(scope, statistics).values[statistics.folds[0]]
        for scope, statistics in source.plan.statistics.items()
    }
    return LabelCurves._of_corners(source.merged, found[Scope.EACH_LABEL], found.get(Scope.POOLED))


class _Scored(NamedTuple):
    """Each array runs over some groups."""

    values: dict[str, Any]
    zeroed: dict[str, str]
    sizes: Any
    positives: Any  # None without a positive class
    estimates: dict[str, Estimate]


def group_report_of_batches(
    rows: GroupedRows, whole: MergedBatches, plan: Plan, request: Request | None
) -> GroupReport:
    whole.begin(plan)
    of_span = functools.partial(_score_span, Reader.of(whole, rows.score_dtype), plan, request)
    parts = rows.score(whole, plan, of_span, functools.partial(_score_large, whole, plan, request))
    warn_of_zeroed({name: whose for part in parts for name, whose in part.zeroed.items()})
    order, (columns, types, *_) = rows.sizes.order(), rows.sizes

    def joined(arrays: Iterable[Any]) -> Array:
        return np.hstack(list(arrays))[order]

    keys = {title: column.values()[order] for title, column in zip(types, columns, strict=True)}
    found = {name: joined(part.values.pop(name) for part in parts) for name in plan.names}
    sizes, positives = joined(part.sizes for part in parts), None
    if all(part.positives is not None for part in parts):
        positives = joined(part.positives for part in parts)
    estimates = join_estimates([part.estimates for part in parts])
    if request:
        warn_of(estimates, request, "group")
    estimates = {
        name: estimate._replace(low=estimate.low[order], high=estimate.high[order])
        for name, estimate in estimates.items()
    }
    level = request and request.level
    return make_group_report(
        whole, plan, found, "group", keys, sizes, positives, level, estimates, types=types
    )


def _score_span(
    reader: Reader, plan: Plan, request: Request | None, batch: RowBatch, first: int
) -> _Scored:
    plan = make_plan(plan.given, plan.inputs._replace(variances=False), plan.zero_division)
    problem, grouping = reader.read_span(batch, plan, first)
    source = InMemory(problem, grouping)
    if request is None:
        return _Scored(*plan.run(source), *source.group_sizes(), {})
    units = Units(problem, read_sampling(problem, request.weights_are, None), grouping)
    values, zeroed = plan.run(model := Model(problem, plan, source, units))
    return _Scored(values, zeroed, *source.group_sizes(), estimate_all([model], [values], request))


def _score_large(whole: MergedBatches, plan: Plan, request: Request | None, part: Part) -> _Scored:
    source = Summarised(whole.of_group(part.summary), plan, part.sweep)
    values, zeroed = plan.run(source)
    estimates = estimate_merged(source, None, values, request) if request else {}
    positives = None if math.isnan(part.positives) else part.positives
    return _Scored(values, zeroed, part.summary.total, positives, estimates)
