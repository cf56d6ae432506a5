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

from scoresweep._summaries.formulas import Counts, Formula
from scoresweep._summaries.points import Run, Sweeps
from scoresweep._summaries.readings import Reducer
from scoresweep._threads import map_chunks
from scoresweep._types import Array

# As shares of a value. Counts are exact, so only a formula rounds. Sums of weights round too.
COUNT_ROUNDING, WEIGHT_ROUNDING = 2.0**-50, 1e-10
STRETCH_POINTS, TASK_STRETCHES = 512, 32
BOUND_SLACK = 1e-9  # more than any rounding, so that no bound on a metric is too low


def rounding(weighted: bool) -> float:
    return WEIGHT_ROUNDING if weighted else COUNT_ROUNDING


class Limit(NamedTuple):
    """A floor (sign 1) or a ceiling (sign -1) on a metric of the positive class."""

    formula: Formula
    sign: int
    bound: float

    def signed(self, counts: Counts) -> Array:
        return self.sign * self.formula.ratio(counts).value()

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

    def best_point(self, run: Run) -> tuple[int, float] | None:
        """Of a whole sweep, with the objective there."""
        values, fp, points = self.candidates(run)
        if not len(values):
            return None
        (place,) = self.choose(values, fp, np.zeros(1, int), run.weighted)
        return int(points[place]), float(values[place])

    def candidates(self, run: Run) -> Candidates:
        """The few points of a run that could win, whatever the other runs hold."""
        starts, slack = self._promising_stretches(run), rounding(run.weighted)

        def search(start: int, stop: int) -> Candidates:
            points = (
                starts[start:stop, None] + np.arange(min(STRETCH_POINTS, len(run.tp)))
            ).ravel()
            points = points[points <= run.size]
            fp = run.fp[points]
            values = self.values(run.tp[points], fp, run.positives, run.negatives, slack)
            return self._thin(Candidates(values, fp, points), run.weighted)

        found = map_chunks(search, len(starts), TASK_STRETCHES)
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

    def _promising_stretches(self, run: Run) -> Array:
        """The first points of the stretches that may hold the best point."""
        starts = np.arange(0 if _offers_point_zero(run) else 1, run.size + 1, STRETCH_POINTS)
        if len(starts) <= 2:
            return starts
        ends = np.minimum(starts + STRETCH_POINTS - 1, run.size)
        kept = self.is_promising(run, starts, ends)
        kept[[0, -1]] = True
        return np.asarray(starts[kept])

    def is_promising(self, run: Run, starts: Array, ends: Array) -> Array:
        """Whether the best point may lie between each start and its end.

        If the objective is monotone, no point of a stretch beats its most TP paired with its fewest
        FP. That says nothing of the two ends of a sweep, where 0 / 0 may lie.
        """
        if not self.is_monotone:
            return np.ones(len(starts), bool)
        tp, totals = run.tp[ends], (run.positives, run.negatives)
        reached = np.fmax.reduce(self.values(tp, run.fp[ends], *totals, 0), initial=-np.inf)
        bounds = self.values(tp, run.fp[starts], *totals, BOUND_SLACK)
        return np.asarray(bounds >= reached - BOUND_SLACK * max(self.unit, abs(reached)))


def _offers_point_zero(run: Run) -> bool:
    """Any other first point is of the run before. No threshold lies above an infinite score."""
    if run.tp[0] + run.fp[0] > 0 or not run.size:
        return False
    return run.scores is None or bool(run.meaning.values(run.scores[:1])[0] < math.inf)


@dataclass(frozen=True, eq=False)
class Best(Reducer):
    """The objective at the best point or, with `gives_threshold`, that point's score."""

    goal: Goal
    gives_threshold: bool = False
    minds_negatives: bool = False  # whether a point that adds only negatives can win

    @property
    def every_point(self) -> bool:
        return self.gives_threshold or self.minds_negatives

    def needs(self, outline: Run) -> Array:
        tp, fp = outline[:2]
        needed = (tp[:-1] + fp[:-1] == 0) | ((tp[1:] == tp[-1]) & (fp[1:] == fp[-1]))
        inner = np.flatnonzero(~needed)
        needed[inner] = self.goal.is_promising(outline, inner, inner + 1)
        return np.asarray(needed)

    def of_run(self, run: Run) -> tuple[Array, Array, Array, bool]:
        values, fp, points = self.goal.candidates(run)
        return values, fp, self._give(values, run, points - 1), run.weighted

    def combine(self, parts: Sequence[Any]) -> float:
        if not any(len(part[0]) for part in parts):
            return math.nan
        *columns, weighted = zip(*parts, strict=True)
        values, fp, given = map(np.concatenate, columns)
        return float(given[self.goal.choose(values, fp, np.zeros(1, int), any(weighted))[0]])

    def of_sweeps(self, sweeps: Sweeps) -> Array:
        firsts, sizes = sweeps.starts, sweeps.sizes + 1
        tp, fp = (np.insert(counts, firsts, 0) for counts in sweeps[:2])  # each one's point 0
        starts = firsts + np.arange(len(firsts))
        positives, negatives = (np.repeat(total, sizes) for total in sweeps.totals)
        values = self.goal.values(tp, fp, positives, negatives, rounding(sweeps.weighted))
        if sweeps.scores is not None:
            values[starts[sweeps.meaning.values(sweeps.scores[firsts]) == math.inf]] = math.nan
        places = self.goal.choose(values, fp, starts, sweeps.weighted)
        steps = np.where(places > starts, places - starts - 1 + firsts, -1)
        return np.where(places < 0, math.nan, self._give(values[places], sweeps, steps))

    def _give(self, values: Array, source: Run | Sweeps, steps: Array) -> Array:
        """`steps` lead to the points, and are -1 for point 0."""
        if not self.gives_threshold:
            return values
        assert source.scores is not None
        return np.where(steps < 0, math.inf, source.meaning.thresholds(source.scores[steps]))
