"""Choose a threshold from a sweep."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from scoresweep._display import Printout, number
from scoresweep._objects.confusion import Confusion
from scoresweep._objects.result import Result
from scoresweep._public import public
from scoresweep._summaries.formulas import Counts, Formula, binary_counts
from scoresweep._summaries.tally import Tally
from scoresweep._threads import map_chunks
from scoresweep._types import Array

RUN_POINTS, TASK_RUNS = 512, 32
SLACK = 1e-9  # far more than a metric's rounding, so that no bound on it is too low

Objective = Callable[[Counts], Array]


@public
class OperatingPoint(Result):
    """A threshold, with what it achieves.

    Attributes
    ----------
    threshold : float or int
        ``y_score >= threshold`` gives `confusion`. It is one of the scores, or infinity if
        predicting no positives is best.
    value : float
        The metric, or the total cost.
    confusion : Confusion
    """

    threshold: Any
    value: float
    confusion: Confusion
    _objective: str

    def _printout(self) -> Printout:
        title = f"{self._objective} {number(self.value)} at score >= {self.threshold}"
        return self.confusion._printout()._replace(title=title)


class Limit(NamedTuple):
    """A floor (sign 1) or a ceiling (sign -1) on a metric of the positive class."""

    argument: str
    bound: float
    formula: Formula
    sign: int

    def signed(self, counts: Counts) -> Array:
        return self.sign * self.formula.ratio(counts.map(lambda values: values[..., 1])).value()

    def __str__(self) -> str:
        return f"{self.argument}={self.bound}"


def best_point(
    tally: Tally, name: str, objective: Objective, limits: list[Limit]
) -> tuple[int, float]:
    """The point with the highest objective within the limits, and that objective."""
    if found := _search(tally, objective, limits):
        return found
    for count, limit in enumerate(limits):
        if not _search(tally, limit.signed, limits[: count + 1]):
            reach = _search(tally, limit.signed, limits[:count])
            given = " and ".join(map(str, limits[:count]))
            best = (
                f"the best within reach is {limit.sign * reach[1]}" if reach else "it is undefined"
            )
            raise ValueError(f"no threshold meets {limit}{given and ' under '}{given}: {best}")
    raise ValueError(f"{name} is undefined at every threshold that qualifies")


def _search(tally: Tally, objective: Objective, limits: list[Limit]) -> tuple[int, float] | None:
    def values_at(tp: Array, fp: Array, slack: float = 0) -> Array:
        counts = binary_counts(tp, fp, tally.positives - tp, tally.negatives - fp)
        values = objective(counts)
        for limit in limits:
            met = limit.signed(counts) >= limit.sign * limit.bound - slack
            values = np.where(met, values, np.nan)
        return values

    # No threshold lies above an infinite score, so there point 0 is out of reach.
    first = int(len(tally.thresholds) > 0 and tally.thresholds[0] == math.inf)
    starts = _promising_runs(tally, first, values_at)

    def search(start: int, stop: int) -> tuple[float, float, int] | None:
        points = (starts[start:stop, None] + np.arange(RUN_POINTS)).reshape(-1)
        points = points[points < len(tally.tp)]
        fp = tally.fp[points]
        values = values_at(tally.tp[points], fp)
        best = np.fmax.reduce(values)
        if np.isnan(best):
            return None
        # Ties go to the fewest false positives, and then to the most true positives.
        tied = np.flatnonzero(values == best)
        chosen = int(tied[fp[tied] == fp[tied[0]]][-1])
        return float(best), -float(fp[chosen]), int(points[chosen])

    found = max(filter(None, map_chunks(search, len(starts), TASK_RUNS)), default=None)
    return found and (found[2], found[0])


def _promising_runs(tally: Tally, first: int, values_at: Callable[..., Array]) -> Array:
    """The first points of the runs that may hold the best point.

    No metric of counts gets worse when an error turns into a hit, so no point of a run beats its
    most TP paired with its fewest FP. The runs at the ends, where a metric may be 0 / 0, all stay.
    """
    starts = np.arange(first, len(tally.tp), RUN_POINTS)
    if len(starts) <= 2:
        return starts
    ends = np.minimum(starts + RUN_POINTS, len(tally.tp)) - 1
    tp, fp = tally.tp[ends], tally.fp[starts]
    reached = np.fmax.reduce(values_at(tp, tally.fp[ends]), initial=-np.inf)
    kept = values_at(tp, fp, SLACK) >= reached - SLACK * max(1, abs(reached))
    kept[[0, -1]] = True
    return np.asarray(starts[kept])
