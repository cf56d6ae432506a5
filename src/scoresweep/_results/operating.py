"""Choose a threshold from a sweep."""

from typing import Any

from scoresweep._display import Printout, number
from scoresweep._public import public
from scoresweep._results.confusion import Confusion
from scoresweep._results.result import Result
from scoresweep._summaries.curves import Curves
from scoresweep._summaries.search import Goal, Limit


@public
class OperatingPoint(Result):
    """A threshold, together with the counts and the value that it achieves.

    `Sweep.best` and `Sweep.cheapest` return one.

    Attributes
    ----------
    threshold : float or int
        A row is predicted positive if ``y_score >= threshold``. The threshold is one of the scores,
        or infinity if it is best to predict no positives.
    value : float
        The value of the metric at this threshold, or the total cost of its errors.
    confusion : Confusion
        The table of counts at this threshold.
    """

    threshold: Any
    value: float
    confusion: Confusion
    _objective: str

    def _printout(self) -> Printout:
        title = f"{self._objective} {number(self.value)} at score >= {self.threshold}"
        return self.confusion._printout()._replace(title=title)


def best_point(curve: Curves, name: str, goal: Goal, limits: dict[str, Limit]) -> tuple[int, float]:
    """The best point within the limits, which are keyed by their arguments, and its objective."""

    def search(goal: Goal, count: int) -> tuple[int, float] | None:
        return goal._replace(limits=tuple(limits.values())[:count]).best_point(curve)

    if found := search(goal, len(limits)):
        return found
    stated = [f"{argument}={limit.bound}" for argument, limit in limits.items()]
    for count, limit in enumerate(limits.values()):
        if not search(Goal(limit.signed), count + 1):
            reach, given = search(Goal(limit.signed), count), " and ".join(stated[:count])
            best = (
                f"the best within reach is {limit.sign * reach[1]}" if reach else "it is undefined"
            )
            under = f" under {given}" if given else ""
            raise ValueError(f"no threshold meets {stated[count]}{under}: {best}")
    raise ValueError(f"{name} is undefined at every threshold that meets the limits")
