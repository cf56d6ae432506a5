"""Search a sweep for the point at which a metric of counts is best, within limits.

Values that differ only by rounding are equal, and a limit that is met but for rounding is met.
Of equal points the one with the fewest false positives wins, and then the one with the most true
positives.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scoresweep._summaries.counts import Counts, Ratio
from scoresweep._summaries.curves import Curves
from scoresweep._summaries.statistics import Reducer
from scoresweep._threads import map_chunks
from scoresweep._types import Array

# As shares of a value. Counts are exact, so only a formula rounds. Sums of weights round too.
COUNT_ROUNDING, WEIGHT_ROUNDING = 2.0**-50, 1e-10
BLOCK_POINTS, TASK_BLOCKS = 512, 32
BOUND_SLACK = 1e-9  # more than any rounding, so that no bound on a metric is too low


def rounding(weighted: bool) -> float:
    return WEIGHT_ROUNDING if weighted else COUNT_ROUNDING


class Limit(NamedTuple):
    """A floor (sign 1) or a ceiling (sign -1) on a metric of the positive class."""

    ratio: Callable[[Counts], Ratio]
    sign: int
    bound: float

    def signed(self, counts: Counts) -> Array:
        return self.sign * self.ratio(counts).value()

    def is_met(self, counts: Counts, slack: float) -> Array:
        return self.signed(counts) >= (self.sign - slack) * self.bound


class Candidates(NamedTuple):
    """Points in the order of their sweep."""

    values: Array
    fp: Array
    points: Array


class Goal(NamedTuple):
    """To raise `objective`, which takes the counts of the positive class."""

    objective: Callable[[Counts], Array]
    limits: tuple[Limit, ...] = ()
    unit: float = 0  # for a difference of terms of this size, which rounds as much as they do
    is_monotone: bool = True  # whether it never falls when an error turns into a hit

    def values(self, tp: Array, fp: Array, positives: Any, negatives: Any, slack: float) -> Array:
        """NaN where the objective is undefined, or a limit is not met."""
        counts = Counts(tp, fp, np.maximum(positives - tp, 0), np.maximum(negatives - fp, 0))
        values = self.objective(counts)
        for limit in self.limits:
            values = np.where(limit.is_met(counts, slack), values, np.nan)
        return values

    def selects_none(self, positives: Any, negatives: Any) -> Array:
        """Whether there is no positive to find, and only a 0 / 0 keeps point 0 from winning."""
        none = np.zeros(np.shape(positives) or 1)
        return np.asarray(
            (positives == 0) & np.isnan(self.values(none, none, none, negatives + none, 0))
        )

    def lowest_equal(self, best: Any, weighted: bool) -> Any:
        size = np.where(np.isinf(best), 0, np.abs(best))
        return best - rounding(weighted) * np.maximum(size, self.unit)

    def choose(self, values: Array, fp: Array, starts: Array, weighted: bool) -> Array:
        """For each sweep's points, which begin at `starts`, the place of the winner, or -1."""
        sizes = np.diff(starts, append=len(values))
        lowest = self.lowest_equal(np.fmax.reduceat(values, starts), weighted)
        fp = np.where(values >= np.repeat(lowest, sizes), fp, np.nan)
        wins = fp == np.repeat(np.fmin.reduceat(fp, starts), sizes)
        return np.maximum.reduceat(np.where(wins, np.arange(len(fp)), -1), starts)

    def best_point(self, stretch: Curves) -> tuple[int, float] | None:
        """Of a whole sweep, with the objective there."""
        values, fp, points = self.candidates(stretch)
        if not len(values):
            return None
        (place,) = self.choose(values, fp, np.zeros(1, int), stretch.weighted)
        is_none = self.selects_none(stretch.positives, stretch.negatives)[0]
        return 0 if is_none else int(points[place]), float(values[place])

    def candidates(self, stretch: Curves) -> Candidates:
        """The few points of a stretch that could win, whatever the others hold."""
        starts, slack = self._promising_blocks(stretch), rounding(stretch.weighted)

        def search(start: int, stop: int) -> Candidates:
            points = (
                starts[start:stop, None] + np.arange(min(BLOCK_POINTS, len(stretch.tp)))
            ).ravel()
            points = points[points <= stretch.size]
            fp = stretch.fp[points]
            values = self.values(
                stretch.tp[points], fp, stretch.positives, stretch.negatives, slack
            )
            return self._thin(Candidates(values, fp, points), stretch.weighted)

        found = map_chunks(search, len(starts), TASK_BLOCKS)
        return Candidates(*map(np.concatenate, zip(*found, strict=True)))

    def _thin(self, found: Candidates, weighted: bool) -> Candidates:
        """Keep a point if it is near the best, the last with its FP, and above all before it."""
        values, fp, _ = found
        kept = np.flatnonzero(
            values >= self.lowest_equal(np.fmax.reduce(values, initial=-np.inf), weighted)
        )
        if len(kept) > 1:
            kept = kept[np.append(np.diff(fp[kept]) != 0, True)]
            kept = kept[
                np.append(True, values[kept[1:]] > np.maximum.accumulate(values[kept[:-1]]))
            ]
        return Candidates(*(column[kept] for column in found))

    def _promising_blocks(self, stretch: Curves) -> Array:
        """The first points of the blocks that may hold the best point."""
        starts = np.arange(0 if _offers_point_zero(stretch) else 1, stretch.size + 1, BLOCK_POINTS)
        if len(starts) <= 2:
            return starts
        ends = np.minimum(starts + BLOCK_POINTS - 1, stretch.size)
        kept = self.is_promising(stretch, starts, ends)
        kept[[0, -1]] = True
        return np.asarray(starts[kept])

    def is_promising(self, stretch: Curves, starts: Array, ends: Array) -> Array:
        """Whether the best point may lie between each start and its end.

        If the objective is monotone, no point of a block beats its most TP paired with its fewest
        FP. That says nothing of the two ends of a sweep, where 0 / 0 may lie.
        """
        if not self.is_monotone:
            return np.ones(len(starts), bool)
        tp, totals = stretch.tp[ends], (stretch.positives, stretch.negatives)
        reached = np.fmax.reduce(self.values(tp, stretch.fp[ends], *totals, 0), initial=-np.inf)
        bounds = self.values(tp, stretch.fp[starts], *totals, BOUND_SLACK)
        return np.asarray(bounds >= reached - BOUND_SLACK * max(self.unit, abs(reached)))


def _offers_point_zero(stretch: Curves) -> bool:
    """Any other first point is of the stretch before. No threshold lies above an infinite score."""
    if stretch.tp[0] + stretch.fp[0] > 0 or not stretch.size:
        return False
    return not len(stretch.thresholds) or bool(
        stretch.meaning.values(stretch.thresholds[:1])[0] < math.inf
    )


@dataclass(frozen=True, eq=False)
class Best(Reducer):
    """The objective at the best point or, with `gives_threshold`, that point's score."""

    goal: Goal
    gives_threshold: bool = False
    minds_negatives: bool = False  # whether a point that adds only negatives can win

    @property
    def every_point(self) -> bool:
        return self.gives_threshold or self.minds_negatives

    def needs(self, outline: Curves) -> Array:
        tp, fp = outline.tp, outline.fp
        needed = (tp[:-1] + fp[:-1] == 0) | ((tp[1:] == tp[-1]) & (fp[1:] == fp[-1]))
        inner = np.flatnonzero(~needed)
        needed[inner] = self.goal.is_promising(outline, inner, inner + 1)
        return np.asarray(needed)

    def of_stretch(self, stretch: Curves) -> tuple[Array, Array, Array, bool]:
        values, fp, points = self.goal.candidates(stretch)
        return values, fp, self._give(values, stretch, points - 1), stretch.weighted

    def combine(self, parts: Sequence[Any]) -> float:
        if not any(len(part[0]) for part in parts):
            return math.nan
        *columns, weighted = zip(*parts, strict=True)
        values, fp, given = map(np.concatenate, columns)
        return float(given[self.goal.choose(values, fp, np.zeros(1, int), any(weighted))[0]])

    def of_several(self, curves: Curves) -> Array:
        firsts, (tp, fp, sizes) = curves.starts, curves.with_origins()
        starts = firsts + np.arange(len(firsts))
        positives, negatives = (
            np.repeat(total, sizes) for total in (curves.positives, curves.negatives)
        )
        values = self.goal.values(tp, fp, positives, negatives, rounding(curves.weighted))
        if len(curves.thresholds):
            values[starts[curves.meaning.values(curves.thresholds[firsts]) == math.inf]] = math.nan
        places = self.goal.choose(values, fp, starts, curves.weighted)
        steps = np.where(places > starts, places - starts - 1 + firsts, -1)
        return np.where(places < 0, math.nan, self._give(values[places], curves, steps))

    def _give(self, values: Array, source: Curves, steps: Array) -> Array:
        """`steps` lead to the points, and are -1 for point 0."""
        if not self.gives_threshold:
            return values
        is_none = (steps < 0) | self.goal.selects_none(source.positives, source.negatives)
        return np.where(is_none, math.inf, source.meaning.thresholds(source.thresholds[steps]))
