"""What a metric takes from a curve, in a form that any cut of the curve can supply.

A *statistic* is the number of one of the kernels' areas, a `Reducer` such as a `Fold`, or a `Top`.
"""

import bisect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scoresweep._summaries.curves import NO_THRESHOLDS, Curves, Meaning, Scale, Steps
from scoresweep._summaries.top_rows import Top
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array


class Reducer(ABC):
    """One number from the points of a curve, which may come in stretches of any length."""

    max_fpr: float | None = None  # see `Fold`
    empty = math.nan  # for a sweep of no rows
    needs_probabilities = False

    @property
    def every_point(self) -> bool:
        """Whether it needs the scores, or the single steps of a run of negatives."""
        return False

    def needs(self, outline: Curves) -> Array:
        """Which steps of an outline hide points that it must see. It may be shown others too.

        An outline is a whole sweep with most of its points left out.
        """
        return np.ones(outline.size, bool)

    @abstractmethod
    def of_stretch(self, stretch: Curves) -> Any:
        """A part, for `combine`."""

    @abstractmethod
    def combine(self, parts: Sequence[Any]) -> float:
        """From the parts of all the stretches, in order."""

    @abstractmethod
    def of_several(self, curves: Curves) -> Array: ...


@dataclass(frozen=True, eq=False)
class Fold(Reducer):
    """A term for each step, and how terms join: `np.add` or `np.maximum`, starting from 0.

    A fold with `max_fpr` promises that it needs single steps only where the curve crosses that FPR.
    The steps before may then come as one, and those after need not come at all. A fold with
    `is_past` promises that it needs only the first step of which that is true, or else the last.
    """

    term: Callable[[Steps], Array]
    join: np.ufunc = np.add
    max_fpr: float | None = None
    is_past: Callable[[Steps], Array] | None = None
    empty = 0.0

    def needs(self, outline: Curves) -> Array:
        if self.is_past is None:
            return super().needs(outline)
        steps = outline.steps(0, outline.size)
        # A step of no weight may hold no point at all.
        moves = np.flatnonzero((steps.tp > steps.tp_before) | (steps.fp > steps.fp_before))
        past = moves[self.is_past(steps)[moves]]
        return np.isin(np.arange(outline.size), past[:1] if len(past) else moves[-1:])

    def of_stretch(self, stretch: Curves) -> float:
        first, last = 0, stretch.size
        if self.max_fpr is not None:
            last = min(
                last, int(stretch.fp.searchsorted(self.max_fpr * stretch.negatives, "right"))
            )
        if (is_past := self.is_past) and last > CACHED_ITEMS // 64:
            if not is_past(stretch.steps(last - 1, last))[0]:
                first = last - 1
            elif not is_past(stretch.steps(0, 1))[0]:
                first = bisect.bisect(
                    range(last), 0, key=lambda i: is_past(stretch.steps(i, i + 1))[0]
                )
            last = first + 1

        def of_block(start: int, stop: int) -> float:
            return self.of_steps(stretch.steps(first + start, first + stop))

        return self.combine(map_chunks(of_block, last - first, CACHED_ITEMS // 4))

    def of_steps(self, steps: Steps) -> float:
        return self.combine(self._terms(steps))

    def combine(self, parts: Sequence[float] | Array) -> float:
        return float(self.join.reduce(parts, initial=0.0))

    def of_several(self, curves: Curves) -> Array:
        terms = self._terms(curves.steps())
        return np.asarray(self.join(self.join.reduceat(terms, curves.starts), 0.0))

    def _terms(self, steps: Steps) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.term(steps)


Statistic: TypeAlias = int | Reducer | Top


class CurveValues(NamedTuple):
    """The value of each statistic, and the weights of the classes. Each may be an array."""

    values: dict[Statistic, Any]
    positives: Any
    negatives: Any

    def put(self, place: int, other: "CurveValues") -> None:
        """Write one sweep into these arrays of many."""
        self.positives[place], self.negatives[place] = other.positives, other.negatives
        for statistic, value in other.values.items():
            self.values[statistic][place] = value


class Statistics(NamedTuple):
    """What some metrics take from a curve, sorted by how it is found."""

    areas: tuple[int, ...]
    folds: tuple[Reducer, ...]
    wanted: int  # the areas, as the kernels' mask
    tops: tuple[Top, ...] = ()  # which in memory take the rows themselves
    meaning: Meaning = Meaning()

    @classmethod
    def of(cls, statistics: Iterable[Statistic], scale: Scale = Scale.GIVEN) -> "Statistics":
        distinct = dict.fromkeys(statistics)
        areas = tuple(statistic for statistic in distinct if isinstance(statistic, int))
        folds = tuple(statistic for statistic in distinct if isinstance(statistic, Reducer))
        tops = tuple(statistic for statistic in distinct if isinstance(statistic, Top))
        return cls(areas, folds, sum(1 << area for area in areas), tops, Meaning(scale))

    @property
    def every_point(self) -> bool:
        """Whether ladders, which keep no scores and merge negatives, cannot serve these."""
        return bool(self.tops) or any(fold.every_point for fold in self.folds)

    @property
    def _reducers(self) -> tuple[Reducer | Top, ...]:
        return *self.folds, *self.tops

    def swapped(self) -> "Statistics":
        """For the rows of `BinaryRows.swapped`."""
        return self._replace(meaning=self.meaning._replace(reverse=True))

    def answer(self, areas: Any, folded: Any, positives: Any, negatives: Any) -> CurveValues:
        values: dict[Statistic, Any] = {area: areas[area] for area in self.areas}
        if self.folds or self.tops:
            values.update(zip(self._reducers, folded, strict=True))
        return CurveValues(values, positives, negatives)

    def of_curve(self, curve: Curves) -> CurveValues:
        areas = curve.areas(self.wanted).values if self.areas else []
        return self.answer(areas, self.join([self.parts(curve)]), curve.positives, curve.negatives)

    def parts(self, stretch: Curves) -> list[Any]:
        """What the folds find in one stretch of a curve, for `join`."""
        stretch = stretch._replace(meaning=self.meaning)
        return [fold.of_stretch(stretch) for fold in self._reducers]

    def join(self, parts: Sequence[Sequence[Any]]) -> list[float]:
        """The folds of a whole curve, from the parts of its stretches in order."""
        return [fold.combine([part[i] for part in parts]) for i, fold in enumerate(self._reducers)]

    def of_several(
        self,
        tp: Array,
        fp: Array,
        sizes: Array,
        scores: Array = NO_THRESHOLDS,
        weighted: bool = True,
    ) -> Array:
        """Fold many whole sweeps, given their points from 1 on, in turn, and how many each has."""
        out, filled = np.empty((len(self.folds), len(sizes))), sizes > 0
        if not self.folds:
            return out
        tp, fp = np.append(0.0, tp), np.append(0.0, fp)
        curves = Curves(scores, tp, fp, weighted, None, sizes[filled], self.meaning)
        for row, fold in zip(out, self.folds, strict=True):
            row[:] = fold.empty
            if curves.size:
                row[filled] = fold.of_several(curves)
        return out


def stack_labels(curves: Sequence[CurveValues]) -> CurveValues:
    """The sweeps of several labels, along a new last axis."""

    def stack(parts: list[Any]) -> Array:
        return np.ascontiguousarray(np.moveaxis(np.array(parts), 0, -1))

    values = {
        statistic: stack([curve_values.values[statistic] for curve_values in curves])
        for statistic in curves[0].values
    }
    return CurveValues(
        values, *(stack([curve_values[side] for curve_values in curves]) for side in (1, 2))
    )
