"""The metrics of one operating point: the best threshold for a metric of counts, within a limit."""

from scoresweep._catalogue import counts, ratios
from scoresweep._catalogue.formulas import OfCurve, Tail
from scoresweep._catalogue.metric import Family, Parameter, Record
from scoresweep._summaries.search import Best, Goal, Limit

_RATIOS = {
    "recall": ratios.RECALL,
    "precision": ratios.PRECISION,
    "specificity": ratios.SPECIFICITY,
    "fpr": ratios.FALSE_POSITIVE_RATE,
}


def _limited(raised: str, limited: str, example: float) -> Family:
    sign, side = (-1, "at most") if limited == "fpr" else (1, "at least")

    def formula(bound: float) -> OfCurve:
        limit = Limit(_RATIOS[limited].ratio, sign, bound)
        search = Best(Goal(lambda own: _RATIOS[raised].ratio(own).value(), (limit,)))
        tail = Tail(limited == "recall", bound if limited == "fpr" else 1 - bound)
        return OfCurve((search,), tail=None if limited == "precision" else tail)

    return Family.of(
        f"{raised}@{limited}={{limit}}",
        f"The highest {raised} of the thresholds whose {limited} is {side} the given value.",
        formula,
        Parameter(0, 1, "[]", example),
        is_roc_point="precision" not in (raised, limited),
    )


RECORDS: list[Record | Family] = [
    _limited("recall", "fpr", 0.01),
    _limited("recall", "specificity", 0.9),
    _limited("recall", "precision", 0.9),
    _limited("precision", "recall", 0.8),
    _limited("specificity", "recall", 0.8),
    counts.F1.with_prefix("best_"),
    counts.F1.with_prefix("best_").with_prefix("threshold:"),
]
