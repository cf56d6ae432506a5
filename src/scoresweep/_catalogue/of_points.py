"""The metrics of one operating point: the best threshold for a metric of counts, within a limit."""

from dataclasses import replace
from typing import Any

import numpy as np

from scoresweep._catalogue import of_counts
from scoresweep._catalogue.records import Formula, Metric, OfEachLabel, OfTable, Parameter
from scoresweep._summaries import formulas
from scoresweep._summaries.formulas import Counts, binary_counts
from scoresweep._summaries.readings import OfSweep, Tail
from scoresweep._summaries.search import Best, Goal, Limit
from scoresweep._types import Array

PREFIX_RULES = {
    "best_": "'best_' goes before any metric of predicted labels",
    "threshold:": "'threshold:' goes before a 'best_' name, or one such as 'recall@fpr=0.01'",
}


def goal_of(metric: Metric, formula: OfEachLabel | OfTable) -> Goal:
    """To raise a metric of counts or, if lower is better, its negative."""
    sign, (low, high) = 1 if metric.higher_is_better else -1, metric.bounds

    def objective(counts: Counts) -> Array:
        if isinstance(formula, OfEachLabel):
            return sign * formula.ratio(counts).value()
        return np.asarray(sign * formula.ratio(binary_counts(*counts)).value().clip(low, high))

    return Goal(objective, unit=max(-low, 0))


def best(metric: Metric, formula: Formula) -> Metric | None:
    """The record of `best_` before a metric's name, if it is a metric of counts."""
    if not isinstance(formula, (OfEachLabel, OfTable)):
        return None
    search = Best(goal_of(metric, formula), minds_negatives=isinstance(formula, OfTable))
    return Metric(
        f"best_{metric.name}",
        f"The best value that any threshold gives. {PREFIX_RULES['best_']}.",
        OfSweep((search,), None if metric.higher_is_better else lambda value, *_: np.abs(value)),
        bounds=metric.bounds,
        higher_is_better=metric.higher_is_better,
        is_optimum=True,
    )


def threshold(metric: Metric, formula: Formula) -> Metric | None:
    """The record of `threshold:` before a metric's name, if it is that of an operating point."""
    if not isinstance(formula, OfSweep) or not isinstance(search := formula.reads[0], Best):
        return None
    return Metric(
        f"threshold:{metric.name}",
        f"The threshold of an operating point. {PREFIX_RULES['threshold:']}.",
        OfSweep((replace(search, gives_threshold=True),), tail=formula.tail),
        bounds=(-np.inf, np.inf),
        higher_is_better=None,
        has_mean=False,
    )


PREFIXES = {"best_": best, "threshold:": threshold}
_RATIOS = {
    "recall": formulas.RECALL,
    "precision": formulas.PRECISION,
    "specificity": formulas.SPECIFICITY,
    "fpr": formulas.FALSE_POSITIVE_RATE,
}


def _limited(raised: str, limited: str, example: float) -> Metric:
    sign, side = (-1, "at most") if limited == "fpr" else (1, "at least")

    def formula(bound: float) -> OfSweep:
        limit = Limit(_RATIOS[limited], sign, bound)
        search = Best(Goal(lambda own: _RATIOS[raised].ratio(own).value(), (limit,)))
        tail = Tail(limited == "recall", bound if limited == "fpr" else 1 - bound)
        return OfSweep((search,), tail=None if limited == "precision" else tail)

    return Metric(
        f"{raised}@{limited}={{limit}}",
        f"The highest {raised} of the thresholds whose {limited} is {side} the given value.",
        formula,
        Parameter(0, 1, "[]", example),
        is_roc_point="precision" not in (raised, limited),
    )


def _prefixed_examples() -> list[Metric]:
    found: list[Any] = [metric for metric in of_counts.RECORDS if metric.name == "f1"]
    for derive in PREFIXES.values():
        found.append(derive(found[-1], found[-1].formula))
    return found[1:]


RECORDS = [
    _limited("recall", "fpr", 0.01),
    _limited("recall", "specificity", 0.9),
    _limited("recall", "precision", 0.9),
    _limited("precision", "recall", 0.8),
    _limited("specificity", "recall", 0.8),
    *_prefixed_examples(),
]
