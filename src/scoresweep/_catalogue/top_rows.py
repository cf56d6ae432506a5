"""The metrics of the highest scores: of a share of the weight, or of a number of rows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from scoresweep._catalogue.formulas import OfCurve
from scoresweep._catalogue.metric import UNBOUNDED, Family, Parameter, Record
from scoresweep._kernels.sums.transcendental import log
from scoresweep._summaries.curves import Steps
from scoresweep._summaries.statistics import Fold
from scoresweep._summaries.top_rows import Places, Top
from scoresweep._types import Array


def hits(places: Places) -> Array:
    return places.relevant


def precisions(places: Places) -> Array:
    return np.asarray(places.hits / places.rank)


def discounted_grades(places: Places) -> Array:
    return np.asarray(places.grade / (log(places.rank + 1) / log(2)))


def first_hit(places: Places) -> Array:
    return places.first


def reciprocal_rank(places: Places) -> Array:
    return np.asarray(places.first / places.rank)


def _of_share(percent: float, finish: Callable[[Any, Any], Any]) -> OfCurve:
    """`finish(the precision within the top share, the precision of all the rows)`."""

    def cut(steps: Steps) -> Any:
        return (steps.positives + steps.negatives) * (percent / 100)

    def is_past(steps: Steps) -> Array:
        return np.asarray(steps.tp + steps.fp >= cut(steps))

    def precision(steps: Steps) -> Array:
        """It rises from step to step, up to the last that begins within the share."""
        gained, inside = (
            steps.tp - steps.tp_before,
            cut(steps) - (steps.tp_before + steps.fp_before),
        )
        part = np.minimum(gained, inside * (gained / (gained + (steps.fp - steps.fp_before))))
        return np.where(inside > 0, (steps.tp_before + np.nan_to_num(part)) / cut(steps), 0)

    def value(found: Any, positives: Any, negatives: Any) -> Any:
        base = np.divide(positives, positives + negatives)
        return finish(np.where(np.isnan(base), base, np.minimum(found, 1)), base)

    return OfCurve((Fold(precision, np.maximum, is_past=is_past),), value, share=percent / 100)


def _percent(example: float) -> Parameter:
    return Parameter(0, 100, "(]", example)


def _ndcg(depth: float) -> OfCurve:
    sums = (Top(discounted_grades, depth, ideal=ideal) for ideal in (False, True))
    return OfCurve(tuple(sums), lambda found, ideal, *_: np.minimum(found / ideal, 1))


def _mrr(depth: float) -> OfCurve:
    return OfCurve((Top(reciprocal_rank, depth, only_first=True),))


def _at_most_one(value: Any, *totals: Any) -> Any:
    """The chances within a tie may round to a sum above 1."""
    return np.minimum(value, 1)


_ROWS = Parameter(1, math.inf, "[)", example=10, whole=True)

RECORDS: list[Record | Family] = [
    Family.of(
        "precision@{percent}%",
        "The precision if that share of the rows, from the highest score down, is selected.",
        lambda percent: _of_share(percent, lambda precision, base: precision),
        _percent(1),
    ),
    Family.of(
        "recall@{percent}%",
        "The recall if that share of the rows, from the highest score down, is selected.",
        lambda percent: _of_share(
            percent, lambda precision, base: np.minimum(precision / base * (percent / 100), 1)
        ),
        _percent(1),
    ),
    Family.of(
        "lift@{percent}%",
        "The precision within that top share, divided by the share of positives in all the rows.",
        lambda percent: _of_share(percent, np.divide),
        _percent(10),
        bounds=UNBOUNDED,
    ),
    Family.of(
        "precision@{k}",
        "The number of relevant rows among the top k, divided by k.",
        lambda k: OfCurve((Top(hits, k),), lambda found, *_: np.minimum(found / k, 1)),
        _ROWS,
    ),
    Family.of(
        "recall@{k}",
        "The share of the relevant rows that are among the top k.",
        lambda k: OfCurve((Top(hits, k, per_relevant=True),), _at_most_one),
        _ROWS,
    ),
    Family.of(
        "hit_rate@{k}",
        "1 if a relevant row is among the top k, and otherwise 0.",
        lambda k: OfCurve((Top(first_hit, k, only_first=True),), _at_most_one),
        _ROWS,
    ),
    Family.of(
        "average_precision@{k}",
        "The sum of the precision at each relevant row of the top k, divided by the number of "
        "relevant rows.",
        lambda k: OfCurve((Top(precisions, k, per_relevant=True),), _at_most_one),
        _ROWS,
    ),
    Record(
        "ndcg",
        "The sum of each row's grade / log2(1 + rank), as a share of that sum for the best order.",
        _ndcg(math.inf),
    ),
    Family.of("ndcg@{k}", "NDCG with both sums cut off after the top k rows.", _ndcg, _ROWS),
    Record(
        "mrr",
        "The reciprocal rank: 1 divided by the rank of the first relevant row.",
        _mrr(math.inf),
    ),
    Family.of(
        "mrr@{k}", "The reciprocal rank, or 0 if no relevant row is among the top k.", _mrr, _ROWS
    ),
]
