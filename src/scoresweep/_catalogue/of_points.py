"""The metrics of one operating point: the best threshold for a metric of counts, within a limit."""

from scoresweep._catalogue import of_counts
from scoresweep._catalogue.metric import Family, Parameter, Record
from scoresweep._catalogue.records import OfSweep, Tail
from scoresweep._summaries import formulas
from scoresweep._summaries.search import Best, Goal, Limit

_RATIOS = {
    "recall": formulas.RECALL,
    "precision": formulas.PRECISION,
    "specificity": formulas.SPECIFICITY,
    "fpr": formulas.FALSE_POSITIVE_RATE,
}


def _limited(raised: str, limited: str, example: float) -> Family:
    sign, side = (-1, "at most") if limited == "fpr" else (1, "at least")

    def formula(bound: float) -> OfSweep:
        limit = Limit(_RATIOS[limited], sign, bound)
        search = Best(Goal(lambda own: _RATIOS[raised].ratio(own).value(), (limit,)))
        tail = Tail(limited == "recall", bound if limited == "fpr" else 1 - bound)
        return OfSweep((search,), tail=None if limited == "precision" else tail)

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
    of_counts.F1.with_prefix("best_"),
    of_counts.F1.with_prefix("best_").with_prefix("threshold:"),
]
