"""Run a plan on a source, with the warnings that every source gives alike."""

import math
from typing import Any

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope, Source
from scoresweep._data.keys import KeyType
from scoresweep._intervals.estimate import Estimate
from scoresweep._messages import Message
from scoresweep._results.group_report import GroupReport, Traits
from scoresweep._results.intervals import Interval
from scoresweep._results.report import Report
from scoresweep._results.typed_keys import TypedKeys
from scoresweep._sources.memory.problem import Problem
from scoresweep._types import Array
from scoresweep._warnings import warn_undefined


def run_plan(plan: Plan, source: Source) -> dict[str, Any]:
    values, zeroed = plan.run(source)
    warn_of_zeroed(zeroed)
    return values


def warn_of_zeroed(zeroed: dict[str, str]) -> None:
    if zeroed:
        causes = "; ".join(f"{name} is 0 / 0 for {whose}" for name, whose in zeroed.items())
        warn_undefined(
            Message(
                "An average is ill-defined: {}, which counts as 0. Pass {zero_division=0} to get "
                "the same value without this warning, or {zero_division=np.nan} to leave those "
                "out.",
                causes,
            )
        )


def make_report(
    plan: Plan,
    found: dict[str, Any],
    total: float,
    weighted: bool,
    reading: str,
    threshold: Any,
    intervals: dict[str, Interval] | None = None,
) -> Report:
    values = {name: float(value) for name, value in found.items()}
    if undefined := [name for name, value in values.items() if math.isnan(value)]:
        spoiled = {metric.name for metric in plan.of_curves.get(Scope.EACH_LABEL, ())}
        spoiled |= {metric.name for metric in plan.metrics if metric.averaging == "samples"}
        cure = Message(" Pass {zero_division=np.nan} to average only the values that are defined.")
        metrics = [metric for metric in plan.metrics if metric.name in undefined]
        causes = ["the truth or the predictions lack a class"]
        if any(metric.has_limit for metric in metrics):
            causes.append("no threshold meets the limit")
        if any(metric.function is not None for metric in metrics):
            causes.append("your function gave NaN")
        warn_undefined(
            f"{', '.join(undefined)}: ill-defined, because {', or '.join(causes)}, so NaN is used."
            + (cure if plan.zero_division == "warn" and spoiled.intersection(undefined) else "")
        )
    facts = {"_total": float(total), "_weighted": weighted, "_reading": reading}
    return Report._of(threshold=threshold, _values=values, _intervals=intervals or {}, **facts)


def make_group_report(
    problem: Problem,
    plan: Plan,
    found: dict[str, Any],
    unit: str,
    keys: dict[Any, Array],
    sizes: Array,
    positives: Array | None,
    level: float | None = None,
    estimates: dict[str, Estimate] | None = None,
    *,
    types: dict[Any, KeyType] | None = None,
    shares_clusters: bool = False,
) -> GroupReport:
    def counted(amounts: Array) -> Array:
        return np.array(amounts, np.int64 if problem.weights is None else np.float64)

    return GroupReport._of(
        threshold=problem.threshold,
        _keys={
            title: TypedKeys.stored(column, types[title] if types else KeyType())
            for title, column in keys.items()
        },
        _independent=unit == "group" and not shares_clusters,
        _traits={metric.name: tuple(Traits.of(metric)) for metric in plan.metrics},
        _unit=unit,
        _values={name: np.where(sizes > 0, values, np.nan) for name, values in found.items()},
        _level=level,
        _low={name: np.array(found.low) for name, found in (estimates or {}).items()},
        _high={name: np.array(found.high) for name, found in (estimates or {}).items()},
        _sizes=counted(sizes),
        _positives=None if positives is None else counted(positives),
        _total=float(problem.total),
        _weighted=problem.weights is not None,
        _reading=problem.describe(),
    )
