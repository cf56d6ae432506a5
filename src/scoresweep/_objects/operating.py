"""Choose a threshold from a sweep."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from scoresweep._display import Printout, number
from scoresweep._objects.confusion import Confusion
from scoresweep._objects.result import Result
from scoresweep._public import public
from scoresweep._summaries.formulas import Counts, Formula
from scoresweep._summaries.tally import Tally
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array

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
    # No threshold lies above an infinite score, so there point 0 is out of reach.
    first = int(len(tally.thresholds) > 0 and tally.thresholds[0] == math.inf)

    def search(start: int, stop: int) -> tuple[float, float, int] | None:
        points = slice(first + start, first + stop)
        counts = tally.counts(points)
        values = objective(counts)
        for limit in limits:
            values = np.where(limit.signed(counts) >= limit.sign * limit.bound, values, np.nan)
        best = np.fmax.reduce(values)
        if np.isnan(best):
            return None
        # Ties go to the fewest false positives, and then to the most true positives.
        tied, fp = np.flatnonzero(values == best), tally.fp[points]
        chosen = int(tied[fp[tied] == fp[tied[0]]][-1])
        return float(best), -float(fp[chosen]), first + start + chosen

    found = max(filter(None, map_chunks(search, len(tally.tp) - first, CACHED_ITEMS)), default=None)
    return found and (found[2], found[0])
