"""Pick each metric's method, and run it."""

from collections.abc import Callable

import numpy as np

from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.names import examples
from scoresweep._catalogue.plan import Scope
from scoresweep._data.grades import TOP_ROWS
from scoresweep._intervals.bootstrap import bootstrap, sees_only_steps
from scoresweep._intervals.boundaries import with_rare_cells
from scoresweep._intervals.calibration import estimate_ece, plain_ece
from scoresweep._intervals.delong import delong
from scoresweep._intervals.estimate import NO_TEST, Estimate, Request
from scoresweep._intervals.evidence import Evidence, evidence_of
from scoresweep._intervals.influence import influence
from scoresweep._intervals.model import Study
from scoresweep._intervals.progress import Progress
from scoresweep._intervals.proportions import mcnemar, wilson

_CLOSED_FORMS: dict[str, Callable[[Study, Record, float], Estimate]] = {
    "delong": delong,
    "wilson": wilson,
    "mcnemar": mcnemar,
}


def estimate(study: Study, request: Request, progress: Progress) -> dict[str, Estimate]:
    """For each metric of the plan. Where the data cannot support an interval, it is NaN."""
    if any(statistics.tops for statistics in study.plan.statistics.values()):
        raise ValueError(f"{TOP_ROWS} have no intervals")
    # Only metrics that draw the same units share a run, so that no limit depends on the others.
    by_method: dict[tuple[str, object], list[Record]] = {}
    for metric in study.plan.metrics:
        method = _method_of(metric, study, request.method)
        units = metric.name if metric.function else sees_only_steps(metric, study)
        by_method.setdefault((method, method == "bootstrap" and units), []).append(metric)
    found: dict[str, Estimate] = {}
    runs = sum(method == "bootstrap" for method, _ in by_method)
    with np.errstate(all="ignore"):  # some parts are undefined
        for (method, _), metrics in by_method.items():
            if run := _CLOSED_FORMS.get(method):
                found |= {metric.name: run(study, metric, request.level) for metric in metrics}
                continue
            evidence = {metric.name: evidence_of(metric, study.models) for metric in metrics}
            eces = [metric for metric in metrics if plain_ece(metric, study.plan)]
            if method == "influence":
                others = [metric for metric in metrics if metric not in eces]
                estimates = dict(influence(study, others, evidence, request.level))
            else:
                estimates = dict(bootstrap(study, metrics, evidence, request, progress, 1 / runs))
            for metric in eces:
                name, drawn = metric.name, estimates.get(metric.name)
                estimates[name] = estimate_ece(study, metric, evidence[name], request.level, drawn)
            for metric in metrics if not study.is_paired else ():
                if metric in study.plan.of_counts:
                    widened = with_rare_cells(
                        estimates[metric.name], metric, study.models[0], request.level
                    )
                    estimates[metric.name] = widened
            found |= {name: where_enough(estimates[name], evidence[name]) for name in evidence}
    return {name: found[name] for name in study.plan.names}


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
