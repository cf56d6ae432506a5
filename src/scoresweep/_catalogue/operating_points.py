"""The metrics of one operating point: the best threshold within a limit, or the net benefit."""

import math
from typing import cast

import numpy as np

from scoresweep._catalogue import counts
from scoresweep._catalogue.formulas import OfCurve, OfEachLabel, OfSums, Tail
from scoresweep._catalogue.metric import SMOOTH, Family, Parameter, Record
from scoresweep._messages import Message
from scoresweep._summaries.losses import Forecasts
from scoresweep._summaries.search import Best, Goal, Limit
from scoresweep._types import Array
from scoresweep.exceptions import InputError

RATES = {name: rate for rate in counts.RATES for name in (rate.name, *rate.aliases)}
_OF_POSITIVES, _OF_NEGATIVES = {"recall", "fnr"}, {"specificity", "fpr"}


def limited_rate(name: str, limit_name: str, example: float = 0.5) -> Family:
    """The best of one rate, within a limit on another. The selection rate counts as a cost."""
    rate, limited = RATES[name], RATES[limit_name]
    names, roc_rates = {rate.name, limited.name}, _OF_POSITIVES | _OF_NEGATIVES
    ratio, limited_ratio = (cast(OfEachLabel, each.formula).ratio for each in (rate, limited))
    sign, limit_sign = (1 if each.higher_is_better else -1 for each in (rate, limited))

    def formula(bound: float) -> OfCurve:
        goal = Goal(
            lambda table: sign * ratio(table).value(),
            (Limit(limited_ratio, limit_sign, bound),),
            is_monotone=rate.is_monotone and limited.is_monotone,
        )
        # The first negative may be the first point at which the precision is defined.
        search = Best(goal, minds_negatives="precision" in names and not names & _OF_POSITIVES)
        tail = Tail(limited.name in _OF_POSITIVES, 1 - bound if limit_sign > 0 else bound)
        return OfCurve(
            (search,),
            None if sign > 0 else lambda value, *_: 0 - value,
            tail=tail if limited.name in roc_rates else None,
        )

    return Family.of(
        f"{name}@{limit_name}={{limit}}",
        f"The {'highest' if sign > 0 else 'lowest'} {name} of the thresholds whose {limit_name} "
        f"is at {'least' if limit_sign > 0 else 'most'} the given value.",
        formula,
        Parameter(0, 1, "[]", example),
        higher_is_better=sign > 0,
        is_roc_point=names <= roc_rates,
    )


def net_benefit(tp: float | Array, fp: float | Array, threshold: float | Array) -> Array:
    """Summed over the rows. The threshold's odds are what one false positive costs."""
    return np.asarray(tp - fp * (threshold / (1 - threshold)))


def _net_benefit_at(threshold: float) -> OfSums:
    def terms(rows: Forecasts) -> list[Array]:
        if not (pair := rows.of_positive()):
            raise InputError(
                Message("net_benefit is binary, so for each class's own use {evaluate_labels}")
            )
        positive, treated = pair[0] != 0, pair[1] >= rows.rounded(threshold)
        return [net_benefit(treated & positive, treated & ~positive, threshold)]

    return OfSums(terms, term_bounds=(-threshold / (1 - threshold), 1))


RECORDS: list[Record | Family] = [
    limited_rate("recall", "fpr", 0.01),
    limited_rate("recall", "precision", 0.9),
    limited_rate("precision", "recall", 0.8),
    limited_rate("fpr", "recall", 0.95),
    limited_rate("sensitivity", "specificity", 0.9),
    counts.F1.with_prefix("best_"),
    counts.F1.with_prefix("best_").with_prefix("threshold:"),
    Family.of(
        "net_benefit@{t}",
        "(TP - FP t / (1 - t)) / all, if the rows with a probability of at least t are treated.",
        _net_benefit_at,
        Parameter(0, 1, "[)", example=0.2),
        bounds=(-math.inf, 1),
        closed_forms=SMOOTH,
    ),
]
