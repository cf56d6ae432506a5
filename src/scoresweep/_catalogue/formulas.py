"""The kinds of formula. Each is a function of one summary, and says what input it `takes`."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scoresweep._summaries.counts import Counts, Ratio
from scoresweep._summaries.curves import ROC_AUC, scale_of
from scoresweep._summaries.statistics import CurveValues, Statistic
from scoresweep._summaries.sums import Term
from scoresweep._summaries.variances import AreaVariance
from scoresweep._types import Array


class Takes(Enum):
    """What a formula takes. For a formula of sums, it is what the terms get of a block of rows."""

    COUNTS = "predicted labels; the Counts of each multilabel row, over its labels"
    RANKS = "predicted labels; the Ranks of each row's two classes"
    CURVES = "the order of the scores; a function that sweeps the labels of each multilabel row"
    PROBABILITIES = "Forecasts, checked to be probabilities; each multilabel entry is a row"
    SCORES = "the same, but of any scores"
    MATRIX = "Forecasts of any multiclass scores"


class Smooth(NamedTuple):
    """A metric that is a constant plus `scale` times one of the kernels' areas, up to `max_fpr`."""

    area: int
    max_fpr: float = 1.0
    scale: float = 1.0

    @property
    def variances(self) -> list[AreaVariance]:
        """The statistics of the area's variance and, if it has one, of its bias."""
        wanted = [False] if self.area == ROC_AUC else [False, True]
        return [AreaVariance(self.area, self.max_fpr, gives_bias) for gives_bias in wanted]


class Tail(NamedTuple):
    """A threshold leaves this share of one class on its wrong side."""

    of_positives: bool
    share: float


class OfCurve(NamedTuple):
    """`finish(*values of the statistics, positives, negatives)`, scaled as in `Steps`.

    With no `finish`, the metric is its one statistic.
    """

    statistics: tuple[Statistic, ...]
    finish: Callable[..., Any] | None = None
    smooth: Smooth | None = None  # for the influence of rows on it
    share: float = 1.0  # of the rows, if it looks only at the highest
    tail: Tail | None = None  # if that sets its threshold
    takes: Takes = Takes.CURVES

    @classmethod
    def of_area(cls, area: int) -> "OfCurve":
        return cls((area,), smooth=Smooth(area))

    def value(self, curve_values: CurveValues) -> Any:
        if self.finish is None:
            return curve_values.values[self.statistics[0]]
        values = [curve_values.values[statistic] for statistic in self.statistics]
        scale = scale_of(curve_values.positives, curve_values.negatives)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.finish(
                *values, curve_values.positives * scale, curve_values.negatives * scale
            )


class OfEachLabel(NamedTuple):
    """A ratio of one label's counts. It is the positive class's, unless the name has an average."""

    ratio: Callable[[Counts], Ratio]
    takes: Takes = Takes.COUNTS


class OfTable(NamedTuple):
    """A ratio of all the labels' counts together."""

    ratio: Callable[[Counts], Ratio]
    binary: bool = False
    takes: Takes = Takes.COUNTS


def _mean(total: Array, weight: Array) -> Array:
    return Ratio(total, weight).value()


class OfSums(NamedTuple):
    """`finish(*the weighted sum of each term, the total weight)`, by default one term's mean."""

    terms: Callable[[Any], Sequence[Term]]
    finish: Callable[..., Array] = _mean
    takes: Takes = Takes.PROBABILITIES
    bins: int = 0  # if its one term is `Gaps`
    averaged: OfCurve | None = None  # the same of one label's curve, if the name takes an average
    term_bounds: tuple[float, float] | None = None  # if rare rows reach them, and most are at 0


Formula: TypeAlias = OfEachLabel | OfTable | OfCurve | OfSums
