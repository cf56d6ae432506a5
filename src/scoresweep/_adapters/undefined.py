"""Values by which a model may be chosen. No score beats NaN, so none may be the model's doing."""

import math

from scoresweep._api.reports import make_report, warn_of_zeroed
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.names import read_metric
from scoresweep._catalogue.plan import make_plan
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.source import InMemory
from scoresweep._warnings import warn_undefined


def comparable_values(problem: Problem, metrics: list[Record]) -> dict[str, float]:
    """As in a report, except that what the model leaves undefined is no better than guessing."""
    plan, source = problem.plan(metrics), InMemory(problem)
    values, zeroed = plan.run(source)

    def value_with(metric: Record, stand_in: float) -> float:
        outcome = make_plan((metric,), plan.inputs, stand_in).run(source)
        return float(outcome.values[metric.name])

    def may_be_due_to_model(metric: Record) -> bool:
        if metric.search is None:
            return metric.of_predictions or metric.function is not None
        area = read_metric("roc_auc").with_average(metric.averaging)
        outcome = make_plan((area,), plan.inputs, plan.zero_division).run(source)
        return not math.isnan(outcome.values[area.name])  # which only the truth can cause

    for metric in metrics:
        is_undefined = metric.name in zeroed or math.isnan(values[metric.name])
        if is_undefined and metric.higher_is_better is not None and may_be_due_to_model(metric):
            stand_in = _no_better_than_guessing(metric)
            if metric.name in zeroed and stand_in == 0:
                continue
            value = value_with(metric, stand_in)
            values[metric.name] = stand_in if math.isnan(value) else value
            zeroed.pop(metric.name, None)
            if plan.zero_division == "warn":
                warn_undefined(
                    f"{metric.name} is ill-defined for this model, so {stand_in} stands for what "
                    "is undefined. Pass zero_division to choose the value and silence this warning."
                )
    warn_of_zeroed(zeroed)
    return make_report(plan, values, problem.total, False, "", None).to_dict()


def _no_better_than_guessing(metric: Record) -> float:
    if metric.function is not None:  # whose scale we cannot know
        return -math.inf if metric.higher_is_better else math.inf
    return 0.0 if metric.higher_is_better else 1.0
