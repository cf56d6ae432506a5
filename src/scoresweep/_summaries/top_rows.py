"""The metrics of the top rows of a ranking. Where scores tie, each is a mean over their orders."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scoresweep._summaries.curves import Curves
from scoresweep._threads import CACHED_ITEMS
from scoresweep._types import Array


class Places(NamedTuple):
    """The places of a ranking that a relevant row can take. Each field but the first is a mean."""

    rank: Array  # from 1
    relevant: Array  # 1 if the row here is relevant
    grade: Array
    hits: Array  # if the row here is relevant, how many are up to and with it
    first: Array  # 1 if the row here is the first relevant one


class Top(NamedTuple):
    """The sum of a term over the places up to rank `depth`.

    In memory a kernel finds the places, and sorts only the top rows. Beyond memory they follow
    from the curve, a stretch at a time, as for a `Reducer`.
    """

    term: Callable[[Places], Array]
    depth: float
    only_first: bool = False  # whether the term is 0 after the first relevant row
    per_relevant: bool = False  # whether the sum is divided by the number of relevant rows
    ideal: bool = False  # whether the rows are ranked by their grades instead
    of_gains: bool = False  # whether the curve's FP counts all the rows, and its TP adds the grades

    def of_stretch(self, stretch: Curves) -> tuple[float, float]:
        """The sum over its places, and the relevant rows of the whole curve."""
        return 0.0 if self.ideal else self._sum(stretch), stretch.positives

    def combine(self, parts: Sequence[tuple[float, float]]) -> float:
        total, relevant = math.fsum(part[0] for part in parts), parts[0][1]
        if self.ideal:
            total = self._sum(Curves(np.ones(1), np.array([0, relevant]), np.zeros(2), False))
        return total / (relevant if self.per_relevant else 1) if relevant else math.nan

    def _sum(self, stretch: Curves) -> float:
        return math.fsum(self.term(places).sum() for places in self._places(stretch))

    def _places(self, stretch: Curves) -> Iterator[Places]:
        ranks = stretch.fp if self.of_gains else stretch.tp + stretch.fp
        ranks = ranks[: ranks.searchsorted(self.depth) + 1]
        tied, gained = np.diff(ranks), np.diff(stretch.tp[: len(ranks)])
        is_retrieved = stretch.thresholds[: len(tied)] > -math.inf
        steps = np.flatnonzero((gained > 0) & is_retrieved)
        steps = steps[stretch.tp[steps] == 0] if self.only_first else steps
        sizes = np.minimum(tied[steps], self.depth - ranks[steps])
        ends, none_yet = sizes.cumsum(), 1.0
        for start in range(0, int(sizes.sum()), CACHED_ITEMS // 8):
            places = np.arange(start, min(start + CACHED_ITEMS // 8, ends[-1]))
            ties = ends.searchsorted(places, "right")
            within, step = places - (ends - sizes)[ties], steps[ties]
            size, relevant, first = tied[step], gained[step], np.zeros(len(places))
            if self.only_first:
                chances = np.minimum(relevant / (size - within), 1)
                survivals = np.append(none_yet, 1 - chances).cumprod()
                first, none_yet = survivals[:-1] * chances, survivals[-1]
            # Beside one relevant row, the chance that another of its tie is relevant too.
            share, partners = relevant / size, (relevant - 1) / np.maximum(size - 1, 1)
            hits = share * (stretch.tp[step] + 1 + within * partners)
            yield Places(ranks[step] + within + 1, share, share, hits, first)
