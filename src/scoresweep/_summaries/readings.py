"""What a metric reads off a sweep, in a form that any cut of the sweep can supply.

A *read* is the number of one of the kernels' areas, or a `Fold` written in NumPy.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scoresweep._types import Array


class Steps(NamedTuple):
    """Steps from one point of a sweep to the next, with the weights of the whole sweep's classes.

    All are scaled by one power of two, which rounds nothing and keeps their products in range.
    A run of negatives may arrive as one step.
    """

    tp_before: Array
    fp_before: Array
    tp: Array
    fp: Array
    positives: Any
    negatives: Any
    known_pairs: Any = None  # `twice_discordant`, for a step that is not a straight line

    @property
    def twice_discordant(self) -> Array:
        """Twice the pairs in which a negative outscores one of the step's positives."""
        if self.known_pairs is not None:
            return np.asarray(self.known_pairs)
        return np.asarray((self.tp - self.tp_before) * (self.fp_before + self.fp))


class Fold(NamedTuple):
    """A term for each step, and how terms join: `np.add` or `np.maximum`, starting from 0.

    A fold with `max_fpr` promises that it needs single steps only where the curve crosses that FPR.
    The steps before may then come as one, and those after need not come at all.
    """

    term: Callable[[Steps], Array]
    join: np.ufunc = np.add
    max_fpr: float | None = None


Read: TypeAlias = int | Fold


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


class OfSweep(NamedTuple):
    """A metric of the sweep: `finish(*values of the reads, positives, negatives)`, scaled as in
    `Steps`. With no `finish`, it is its one read.
    """

    reads: tuple[Read, ...]
    finish: Callable[..., Any] | None = None

    def value(self, swept: Swept) -> Any:
        if self.finish is None:
            return swept.values[self.reads[0]]
        values = [swept.values[read] for read in self.reads]
        scale = scale_of(swept.positives, swept.negatives)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.finish(*values, swept.positives * scale, swept.negatives * scale)


class Reads(NamedTuple):
    """Reads in the order in which engines supply them: all the areas, then these folds."""

    areas: tuple[int, ...]
    folds: tuple[Fold, ...]
    wanted: int  # the areas, as the kernels' mask

    @classmethod
    def of(cls, reads: Iterable[Read]) -> "Reads":
        distinct = dict.fromkeys(reads)
        areas = tuple(read for read in distinct if isinstance(read, int))
        folds = tuple(read for read in distinct if isinstance(read, Fold))
        return cls(areas, folds, sum(1 << area for area in areas))

    def answer(self, areas: Any, folded: Any, positives: Any, negatives: Any) -> Swept:
        values: dict[Read, Any] = {area: areas[area] for area in self.areas}
        if self.folds:
            values.update(zip(self.folds, folded, strict=True))
        return Swept(values, positives, negatives)

    def fold_points(self, tp: Array, fp: Array, positives: float, negatives: float) -> list[float]:
        """Fold the steps between these points, which are part of a sweep with such totals."""
        return self.fold_steps(Steps(tp[:-1], fp[:-1], tp[1:], fp[1:], positives, negatives))

    def fold_steps(self, steps: Steps) -> list[float]:
        """Only their `known_pairs` are scaled already."""
        pairs = zip(self.folds, self._terms(steps), strict=True)
        return [fold.join.reduce(own, initial=0.0) for fold, own in pairs]

    def fold_sweeps(self, tp: Array, fp: Array, sizes: Array) -> Array:
        """Fold many whole sweeps, given their points from 1 on, in turn, and how many each has."""
        out, filled = np.zeros((len(self.folds), len(sizes))), sizes > 0
        ends = sizes.cumsum()[filled]
        starts = ends - sizes[filled]
        before = [np.roll(counts, 1) for counts in (tp, fp)]
        before[0][starts] = before[1][starts] = 0
        totals = [np.repeat(counts[ends - 1], sizes[filled]) for counts in (tp, fp)]
        terms = self._terms(Steps(before[0], before[1], tp, fp, totals[0], totals[1]))
        for row, fold, own in zip(out, self.folds, terms, strict=True):
            row[filled] = fold.join(fold.join.reduceat(own, starts), 0.0)
        return out

    def join(self, parts: Sequence[Sequence[float]]) -> list[float]:
        """The folds of a whole sweep, from those of its parts."""
        return [fold.join.reduce([part[i] for part in parts]) for i, fold in enumerate(self.folds)]

    def _terms(self, steps: Steps) -> list[Array]:
        if not self.folds:
            return []
        scale = scale_of(steps.positives, steps.negatives)
        scaled = Steps._make([*(counts * scale for counts in steps[:-1]), steps.known_pairs])
        with np.errstate(divide="ignore", invalid="ignore"):
            return [fold.term(scaled) for fold in self.folds]


def stack_sweeps(sweeps: Sequence[Swept]) -> Swept:
    """The sweeps of several labels, along a new last axis."""

    def stack(parts: list[Any]) -> Array:
        return np.ascontiguousarray(np.moveaxis(np.array(parts), 0, -1))

    values = {read: stack([swept.values[read] for swept in sweeps]) for read in sweeps[0].values}
    return Swept(values, *(stack([swept[side] for swept in sweeps]) for side in (1, 2)))


def scale_of(positives: Any, negatives: Any) -> Any:
    return np.ldexp(1.0, -np.maximum(np.frexp(positives + negatives)[1], -1000))
