"""Pick each metric's method, and run it."""

from collections.abc import Callable

import numpy as np

from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.names import examples
from scoresweep._catalogue.plan import Scope, make_plan
from scoresweep._data.grades import TOP_ROWS
from scoresweep._intervals.bootstrap import alike_rows, bootstrap
from scoresweep._intervals.boundaries import with_rare_cells
from scoresweep._intervals.calibration import estimate_ece, plain_ece
from scoresweep._intervals.delong import delong
from scoresweep._intervals.designs import distinct_codes
from scoresweep._intervals.estimate import NO_TEST, Estimate, Request, join_estimates
from scoresweep._intervals.evidence import Evidence, evidence_of
from scoresweep._intervals.influence import influence
from scoresweep._intervals.model import Model, Study
from scoresweep._intervals.predictions import CountedRows
from scoresweep._intervals.progress import Progress
from scoresweep._intervals.proportions import mcnemar, wilson
from scoresweep._intervals.units import Sampling, Units
from scoresweep._sources.memory.source import InMemory
from scoresweep._summaries.grouping import Grouping

SPAN_COUNTS = 1 << 15  # of groups by labels, each of which takes some 50 floats on the way
_CLOSED_FORMS: dict[str, Callable[[Study, Record, float], Estimate]] = {
    "delong": delong,
    "wilson": wilson,
    "mcnemar": mcnemar,
}


def estimate(
    study: Study, request: Request, progress: Progress, work: float = 1
) -> dict[str, Estimate]:
    """For each metric of the plan. Where the data cannot support an interval, it is NaN.

    `progress` advances by `work` in all.
    """
    plan, model, found = study.plan, study.models[0], {}
    if any(statistics.tops for statistics in plan.statistics.values()):
        raise ValueError(f"{TOP_ROWS} have no intervals")
    parts = study.units.parts
    span = max(1, SPAN_COUNTS // len(model.problem.counts.labels)) if plan.of_counts else parts
    if parts > span:
        work /= 2
        found = join_estimates(
            [
                estimate(
                    _of_span(study, first, min(first + span, parts)),
                    request,
                    progress,
                    work * span / parts,
                )
                for first in range(0, parts, span)
            ]
        )
    # Only metrics that draw the same units share a run, so that no limit depends on the others.
    by_method: dict[tuple[str, object], list[Record]] = {}
    for metric in plan.metrics:
        if metric.name not in found:
            method = _method_of(metric, study, request.method)
            units = metric.name if metric.function else alike_rows(metric, study)
            by_method.setdefault((method, method == "bootstrap" and units), []).append(metric)
    work /= max(1, sum(method == "bootstrap" for method, _ in by_method))
    with np.errstate(all="ignore"):  # some parts are undefined
        for (method, _), metrics in by_method.items():
            if run := _CLOSED_FORMS.get(method):
                found |= {metric.name: run(study, metric, request.level) for metric in metrics}
            else:
                found |= _from_units(method, study, metrics, request, progress, work)
    return {name: found[name] for name in plan.names}


def _from_units(
    method: str,
    study: Study,
    metrics: list[Record],
    request: Request,
    progress: Progress,
    work: float,
) -> dict[str, Estimate]:
    """By the influences or by the bootstrap."""
    evidence, level = {m.name: evidence_of(m, study.models) for m in metrics}, request.level
    if method == "influence":
        others = [metric for metric in metrics if not plain_ece(metric, study.plan)]
        found = dict(influence(study, others, evidence, level))
    else:
        found = dict(bootstrap(study, metrics, evidence, request, progress, work))
    for metric in metrics:
        name = metric.name
        if plain_ece(metric, study.plan):
            found[name] = estimate_ece(study, metric, evidence[name], level, found.get(name))
        elif metric in study.plan.of_counts and not study.is_paired:
            found[name] = with_rare_cells(found[name], metric, study.models[0], level)
    return {name: where_enough(found[name], evidence[name]) for name in evidence}


def _of_span(study: Study, first: int, last: int) -> Study:
    """The metrics of counts, in these groups."""
    (model,), units, plan = study.models, study.units, study.plan
    problem, rows = model.problem, units.rows_in(first, last)
    assert rows is not None and units.groups is not None
    weights = None if problem.weights is None else problem.weights[rows]
    some = CountedRows(
        problem.settings, problem.counts, model.predictions.take(rows), len(rows), weights
    )
    some.kept = None if problem.kept is None else problem.kept[rows]
    groups = Grouping(last - first, units.groups.numbers[rows].astype(np.int64) - first)
    clusters = units.clusters and distinct_codes(units.clusters.numbers[rows].astype(np.int64))
    of_counts = make_plan(tuple(plan.of_counts), plan.inputs, plan.zero_division)
    some_units = Units(some, Sampling(not units.sampled, clusters), groups)
    values = {name: study.values[0][name][first:last] for name in of_counts.names}
    return Study([Model(some, of_counts, InMemory(some, groups), some_units)], [values])


def where_enough(found: Estimate, evidence: Evidence) -> Estimate:
    defined, lack = ~np.isnan(found.value), found.lack
    infinite = np.isinf(found.value) & (found.method == "influence")
    if (kept := defined & ~infinite & evidence.is_enough).all():
        return found
    if (lacking := np.flatnonzero(defined & ~kept)).size:
        lack = evidence.lack(int(lacking[0])) or "it is infinite"
    elif len(kept) == 1:
        lack = evidence.lack(0)
    low, high, stderr = np.where(kept, [found.low, found.high, found.stderr], np.nan)
    return found._replace(low=low, high=high, stderr=stderr, test=NO_TEST, lack=lack)


def _method_of(metric: Record, study: Study, method: str) -> str:
    if method == "auto":
        offered = "mcnemar" if study.is_paired else "wilson", "influence", "bootstrap"
        return next(other for other in offered if not _misfit(other, metric, study))
    if reason := _misfit(method, metric, study):
        raise ValueError(f"method={method!r} {reason}: use method='auto'")
    return method


def _misfit(method: str, metric: Record, study: Study) -> str | None:
    if method == "bootstrap" or (method == "influence" and metric.averaging == "samples"):
        return None  # a mean over rows is smooth, whatever it is a mean of
    if method not in metric.closed_forms or (metric.averaging and method != "influence"):
        fitting = [other.name for other in examples() if method in other.closed_forms]
        return f"fits only {', '.join(fitting)}, not {metric.name}"
    if method == "influence":
        return None
    if study.plan.inputs.multilabel or metric in study.plan.of_curves.get(Scope.EACH_LABEL, ()):
        return f"does not fit {metric.name} of several labels"
    if method != "delong" and not study.units.are_alike:
        return "takes neither clusters nor sampling weights"
    return None
