"""Values by which a model may be chosen. No score beats NaN, so none may be the model's doing."""

import math
from collections.abc import Callable

import numpy as np

from scoresweep._api.reports import make_report, warn_of_zeroed
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Plan, Source
from scoresweep._warnings import warn_undefined


def comparable_values(plan: Plan, source_for: Callable[[Plan], Source]) -> dict[str, float]:
    """As in a report, except that what the model leaves undefined is no better than guessing."""
    source = source_for(plan)
    values, zeroed = plan.run(source)
    for metric in plan.given:
        is_undefined = metric.name in zeroed or math.isnan(values[metric.name])
        if is_undefined and metric.higher_is_better is not None and _may_vary(metric, plan, source):
            stand_in = _no_better_than_guessing(metric)
            if metric.name in zeroed and stand_in == 0:
                continue
            filled = Plan((metric,), plan.inputs, stand_in)  # so an average keeps its other labels
            value = filled.run(source_for(filled)).values[metric.name]
            values[metric.name] = stand_in if math.isnan(value) else value
            zeroed.pop(metric.name, None)
            if plan.zero_division == "warn":
                warn_undefined(
                    f"{metric.name} is ill-defined for this model, so {stand_in} stands for what "
                    "is undefined. Pass zero_division to choose the value and silence this warning."
                )
    warn_of_zeroed(zeroed)
    return make_report(plan, values, 0, False, "", None).to_dict()


def _may_vary(metric: Record, plan: Plan, source: Source) -> bool:
    """Whether another model might define it. A curve whose truth lacks a class fails them all."""
    for scope, metrics in plan.of_curves.items():
        if metric in metrics:
            found = source.sweep(scope, plan.statistics[scope])
            return not np.any((found.positives == 0) != (found.negatives == 0))
    return metric.of_predictions or metric.search is not None or metric.function is not None


def _no_better_than_guessing(metric: Record) -> float:
    if metric.function is not None:  # whose scale we cannot know
        return -math.inf if metric.higher_is_better else math.inf
    return 0.0 if metric.higher_is_better else 1.0
