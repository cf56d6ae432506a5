"""The record that declares a metric, and the kinds of formula that it can hold.

The formula's kind says what the metric needs: counts, the sweep (`OfSweep`), or sums over rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scoresweep._summaries.formulas import Counts, Ratio
from scoresweep._summaries.readings import OfSweep
from scoresweep._summaries.terms import Term
from scoresweep._types import Array


class OfEachLabel(NamedTuple):
    """A ratio of one label's counts. It is the positive class's, unless the name has an average."""

    ratio: Callable[[Counts], Ratio]


class OfTable(NamedTuple):
    """A ratio of all the labels' counts together."""

    ratio: Callable[[Counts], Ratio]
    binary: bool = False


class Sees(Enum):
    """What a per-row term is given for a block of rows."""

    PROBABILITIES = "Forecasts, checked to be probabilities; each multilabel entry is a row"
    MATRIX = "Forecasts of any multiclass scores"
    COUNTS = "the Counts of each multilabel row, over its labels"
    SWEEPS = "a function that gives the Swept of each multilabel row for some Reads"


def _mean(total: Array, weight: Array) -> Array:
    return Ratio(total, weight).value()


class OfSums(NamedTuple):
    """`finish(*the weighted sum of each term, the total weight)`, by default one term's mean."""

    terms: Callable[[Any], Sequence[Term]]
    finish: Callable[..., Array] = _mean
    sees: Sees = Sees.PROBABILITIES


Formula: TypeAlias = OfEachLabel | OfTable | OfSweep | OfSums


class Parameter(NamedTuple):
    """The number that takes the place of the braces in a name."""

    low: float
    high: float
    brackets: str  # which ends are allowed, such as "(]"
    example: float
    whole: bool = False


@dataclass(frozen=True, eq=False)
class Metric:
    """If the name holds a `{parameter}`, `formula` is a function from its value to the formula."""

    name: str
    definition: str
    formula: Formula | Callable[[Any], Formula]
    parameter: Parameter | None = None
    bounds: tuple[float, float] = (0, 1)
    higher_is_better: bool | None = True  # None if neither direction is
    aliases: tuple[str, ...] = ()
    multilabel: Formula | None = None  # if a multilabel task needs a formula of its own
    closed_forms: tuple[str, ...] = ()  # the methods for an interval, beside the bootstrap
    has_mean: bool = True  # whether a mean over labels makes sense
    symmetric: bool = False  # whether a metric of scores is the same for either positive class
    is_optimum: bool = False  # whether it is the best of all thresholds, which a sample flatters
    is_roc_point: bool = False  # whether it is one rate of the ROC curve, at a given other rate


SIGNED, UNBOUNDED = (-1, 1), (0, np.inf)
SMOOTH = ("influence",)  # for a formula that has a slope everywhere
