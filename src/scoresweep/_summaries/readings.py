"""What a metric reads off a sweep, in a form that any cut of the sweep can supply.

A *read* is the number of one of the kernels' areas, a `Reducer` such as a `Fold`, or a `Top`.
"""

import bisect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scoresweep._data.grades import TOP_ROWS
from scoresweep._summaries.points import Meaning, Run, Scale, Steps, Sweeps
from scoresweep._summaries.top_rows import Top
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array


class Reducer(ABC):
    """One number from the points of a sweep, which may come in runs of any length."""

    max_fpr: float | None = None  # see `Fold`
    empty = math.nan  # for a sweep of no rows
    needs_probabilities = False

    @property
    def every_point(self) -> bool:
        """Whether it needs the scores, or the single steps of a run of negatives."""
        return False

    def needs(self, outline: Run) -> Array:
        """Which steps of an outline hide points that it must see. It may be shown others too.

        An outline is a whole sweep with most of its points left out.
        """
        return np.ones(outline.size, bool)

    @abstractmethod
    def of_run(self, run: Run) -> Any:
        """A part, for `combine`."""

    @abstractmethod
    def combine(self, parts: Sequence[Any]) -> float:
        """From the parts of all the runs, in order."""

    @abstractmethod
    def of_sweeps(self, sweeps: Sweeps) -> Array: ...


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

    def needs(self, outline: Run) -> Array:
        if self.is_past is None:
            return super().needs(outline)
        steps = outline.steps(0, outline.size)
        # A step of no weight may hold no point at all.
        moves = np.flatnonzero((steps.tp > steps.tp_before) | (steps.fp > steps.fp_before))
        past = moves[self.is_past(steps)[moves]]
        return np.isin(np.arange(outline.size), past[:1] if len(past) else moves[-1:])

    def of_run(self, run: Run) -> float:
        first, last = 0, run.size
        if self.max_fpr is not None:
            last = min(last, int(run.fp.searchsorted(self.max_fpr * run.negatives, "right")))
        if (is_past := self.is_past) and last > CACHED_ITEMS // 64:
            if not is_past(run.steps(last - 1, last))[0]:
                first = last - 1
            elif not is_past(run.steps(0, 1))[0]:
                first = bisect.bisect(range(last), 0, key=lambda i: is_past(run.steps(i, i + 1))[0])
            last = first + 1

        def of_block(start: int, stop: int) -> float:
            return self.of_steps(run.steps(first + start, first + stop))

        return self.combine(map_chunks(of_block, last - first, CACHED_ITEMS // 4))

    def of_steps(self, steps: Steps) -> float:
        return self.combine(self._terms(steps))

    def combine(self, parts: Sequence[float] | Array) -> float:
        return float(self.join.reduce(parts, initial=0.0))

    def of_sweeps(self, sweeps: Sweeps) -> Array:
        terms = self._terms(sweeps.steps())
        return np.asarray(self.join(self.join.reduceat(terms, sweeps.starts), 0.0))

    def _terms(self, steps: Steps) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.term(steps)


Read: TypeAlias = int | Reducer | Top


class Swept(NamedTuple):
    """The value of each read, and the weights of the classes. Each may be an array."""

    values: dict[Read, Any]
    positives: Any
    negatives: Any

    def put(self, place: int, own: "Swept") -> None:
        """Write one sweep into these arrays of many."""
        self.positives[place], self.negatives[place] = own.positives, own.negatives
        for read, value in own.values.items():
            self.values[read][place] = value


class Reads(NamedTuple):
    """Reads in the order in which sources supply them: all the areas, then these folds."""

    areas: tuple[int, ...]
    folds: tuple[Reducer, ...]
    wanted: int  # the areas, as the kernels' mask
    tops: tuple[Top, ...] = ()  # which take the rows themselves
    meaning: Meaning = Meaning()

    @classmethod
    def of(cls, reads: Iterable[Read], scale: Scale = Scale.GIVEN) -> "Reads":
        distinct = dict.fromkeys(reads)
        areas = tuple(read for read in distinct if isinstance(read, int))
        folds = tuple(read for read in distinct if isinstance(read, Reducer))
        tops = tuple(read for read in distinct if isinstance(read, Top))
        return cls(areas, folds, sum(1 << area for area in areas), tops, Meaning(scale))

    @property
    def every_point(self) -> bool:
        """Whether ladders, which keep no scores and merge negatives, cannot serve these."""
        return bool(self.tops) or any(fold.every_point for fold in self.folds)

    def swapped(self) -> "Reads":
        """For the rows of `BinaryRows.swapped`."""
        return self._replace(meaning=self.meaning._replace(reverse=True))

    def check_without_rows(self) -> None:
        if self.tops:
            raise ValueError(
                f"{TOP_ROWS} need all the rows at once: use evaluate, evaluate_groups or "
                "evaluate_labels, with no interval"
            )

    def answer(self, areas: Any, folded: Any, positives: Any, negatives: Any) -> Swept:
        self.check_without_rows()
        values: dict[Read, Any] = {area: areas[area] for area in self.areas}
        if self.folds:
            values.update(zip(self.folds, folded, strict=True))
        return Swept(values, positives, negatives)

    def fold_points(
        self,
        tp: Array,
        fp: Array,
        positives: float,
        negatives: float,
        scores: Array | None = None,
        weighted: bool = True,
    ) -> list[Any]:
        """The parts for `join` of a run of points, from a sweep with such totals."""
        run = Run(tp, fp, positives, negatives, scores, weighted, self.meaning)
        return [fold.of_run(run) for fold in self.folds]

    def join(self, parts: Sequence[Sequence[Any]]) -> list[float]:
        """The folds of a whole sweep, from the parts of its runs in order."""
        return [fold.combine([part[i] for part in parts]) for i, fold in enumerate(self.folds)]

    def fold_sweeps(
        self, tp: Array, fp: Array, sizes: Array, scores: Array | None = None, weighted: bool = True
    ) -> Array:
        """Fold many whole sweeps, given their points from 1 on, in turn, and how many each has."""
        out, filled = np.empty((len(self.folds), len(sizes))), sizes > 0
        sweeps = Sweeps(tp, fp, sizes[filled], scores, weighted, self.meaning)
        for row, fold in zip(out, self.folds, strict=True):
            row[:] = fold.empty
            if len(tp):
                row[filled] = fold.of_sweeps(sweeps)
        return out


def stack_sweeps(sweeps: Sequence[Swept]) -> Swept:
    """The sweeps of several labels, along a new last axis."""

    def stack(parts: list[Any]) -> Array:
        return np.ascontiguousarray(np.moveaxis(np.array(parts), 0, -1))

    values = {read: stack([swept.values[read] for swept in sweeps]) for read in sweeps[0].values}
    return Swept(values, *(stack([swept[side] for swept in sweeps]) for side in (1, 2)))
