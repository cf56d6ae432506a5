"""Sweep binary problems whose rows lie in many blocks, by sending each score to its range.

A sample of the scores cuts each problem into ranges, and neighbouring ranges share a target of the
exchange. Each block folds its rows by score and sends them on. A range is swept where it lands,
knowing only the weight above it.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scoresweep._data.arrays import exact_common_type
from scoresweep._data.binary import BinaryRows
from scoresweep._sources.spill.entries import ScoreCounts, join
from scoresweep._sources.spill.extents import Extent
from scoresweep._sources.spill.ranges import RangeSweep, join_sweeps
from scoresweep._summaries.ordering import sweep_curve
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._types import Array

SAMPLES_A_TARGET = 1024
LEAST_TARGET, MOST_TARGET = 1 << 18, 1 << 22  # in entries; fewer do not pay for a target's tasks
PIECES_A_LEAST_TARGET = 256  # so a sender's piece for a target has a thousand entries or more
WIDE_SCORES = "y_score must fit one dtype of at most 64 bits to be shuffled"


class Sample(NamedTuple):
    """For each block: a few scores of each column, the entries each stands for, and its size."""

    scores: list[Array]
    shares: list[Array]
    entries: list[int]

    @classmethod
    def of(
        cls, scores_at: Callable[[Array, Array], Array], rows: int, width: int, seed: int
    ) -> "Sample":
        wanted = SAMPLES_A_TARGET * math.ceil(rows * width / MOST_TARGET)
        size = min(rows, math.ceil(wanted / width))
        # One row from each stretch, so that sorted scores are covered evenly.
        places = np.arange(size)[:, None] + np.random.default_rng(seed).random((size, width))
        chosen = (places * (rows / size)).astype(np.int64).clip(max=rows - 1)
        found = scores_at(chosen.ravel(), np.tile(np.arange(width), size))
        scores = np.sort(found.reshape(size, width), axis=0)
        # A repeated score is folded into one entry, and an ignored row's may be NaN.
        counts = scores == scores
        counts[1:] &= scores[1:] != scores[:-1]
        return cls([scores], [counts * np.float32(rows / size)], [rows * width])

    def join(self, other: "Sample") -> "Sample":
        return Sample(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))  # type: ignore[operator]

    @property
    def target_size(self) -> float:
        folded = np.mean([shares.sum(dtype=np.float64) for shares in self.shares])
        for_pieces = math.sqrt(folded * len(self.shares) * LEAST_TARGET / PIECES_A_LEAST_TARGET)
        return min(max(float(folded), for_pieces, LEAST_TARGET), MOST_TARGET)

    def joined(self) -> tuple[Array, Array]:
        """As two matrices, the scores in the dtype of all the blocks."""
        dtype = np.result_type(*{scores.dtype for scores in self.scores})
        return np.concatenate(self.scores, dtype=dtype), np.concatenate(self.shares)


class RangedEntries(NamedTuple):
    """Entries in the order of their ranges."""

    ranges: Array
    entries: ScoreCounts

    @classmethod
    def join(cls, parts: Sequence["RangedEntries"]) -> "RangedEntries":
        """Within a range, the entries keep the order of the parts."""
        if len(parts) == 1:
            return parts[0]
        ranges, entries = (
            np.concatenate([p.ranges for p in parts]),
            join([p.entries for p in parts]),
        )
        if (ranges[1:] >= ranges[:-1]).all():
            return cls(ranges, entries)
        order = np.argsort(ranges, kind="stable")
        return cls(ranges[order], ScoreCounts(*(column[order] for column in entries)))

    def cut(self, firsts: Array) -> Iterator["RangedEntries"]:
        """A part from each of these ranges up to the next. The last goes on to the end."""
        starts = self.ranges.searchsorted(firsts.astype(self.ranges.dtype)).tolist()
        for start, stop in itertools.pairwise([*starts, len(self.ranges)]):
            yield RangedEntries(self.ranges[start:stop], self.entries.part(start, stop))


class Ranges(NamedTuple):
    """The ranges of some problems, numbered in turn and by falling score."""

    floors: list[Array]  # for each problem, the lowest score of each range but the last
    firsts: Array  # the number of each problem's first range, and then how many there are
    targets: Array  # of each range
    weighted: bool
    nbytes: float  # about how much all the entries take
    senders: int  # how many neighbouring blocks are small enough to send as one

    @classmethod
    def of(cls, samples: Iterable[tuple[Array, Array]], whole: Sample, weighted: bool) -> "Ranges":
        """From each problem's part of the `whole` sample: its scores and their shares."""
        size, largest, floors, loads = whole.target_size, max(whole.entries), [], []
        for scores, shares in samples:
            order = np.flatnonzero(shares > 0)
            order = order[np.argsort(scores[order])]
            reached, total = shares[order].cumsum(dtype=np.float64), shares.sum(dtype=np.float64)
            count = max(1, math.ceil(total / size - 1e-6))
            places = reached.searchsorted(np.arange(1, count) * total / count)
            floors.append(np.unique(scores[order[places]])[::-1])
            loads += [total / (len(floors[-1]) + 1)] * (len(floors[-1]) + 1)
        firsts = np.cumsum([0, *(len(of_problem) + 1 for of_problem in floors)])
        nbytes = sum(loads) * (25 if weighted else 11)
        return cls(
            floors, firsts, _pack(loads, size), weighted, nbytes, max(1, int(size // largest))
        )

    def split(self, problems: Iterable[BinaryRows]) -> tuple[RangedEntries, Array]:
        """One block's entries, and for each range the TP and FP above it and in all."""
        parts, bounds, narrow = [], [], np.min_scalar_type(len(self.targets))
        for rows, floors, first in zip(problems, self.floors, self.firsts[:-1], strict=True):
            curve = sweep_curve(rows)
            if exact_common_type(curve.thresholds, floors) != floors.dtype:
                raise TypeError(WIDE_SCORES)
            scores = curve.thresholds.astype(floors.dtype, copy=False)
            edges = np.r_[0, len(scores) - scores[::-1].searchsorted(floors), len(scores)]
            numbers = np.arange(first, first + len(edges) - 1, dtype=narrow).repeat(np.diff(edges))
            parts.append(RangedEntries(numbers, ScoreCounts.of(curve)._replace(scores=scores)))
            above = np.column_stack([curve.tp[edges[:-1]], curve.fp[edges[:-1]]])
            totals = np.broadcast_to([curve.positives, curve.negatives], above.shape)
            bounds.append(np.hstack([above, totals]))
        return RangedEntries.join(parts), np.concatenate(bounds)

    def pieces(self, blocks: Sequence[RangedEntries]) -> dict[int, RangedEntries]:
        """The entries of some neighbouring blocks, by target."""
        firsts = self.targets.searchsorted(np.arange(self.targets[-1] + 1))
        parts = RangedEntries.join(blocks).cut(firsts) if blocks else ()
        return {target: part for target, part in enumerate(parts) if len(part.ranges)}

    def sweep(
        self,
        target: int,
        pieces: Sequence[RangedEntries],
        bounds: Array,
        statistics: Sequence[Statistics],
    ) -> list[RangeSweep]:
        """The ranges of one target. `bounds` is the blocks' sum."""
        numbers, found = np.arange(*self.targets.searchsorted([target, target + 1])), []
        none = ScoreCounts(self.floors[0][:0], np.empty(0, np.uint8), np.empty(0, np.uint8))
        landed = RangedEntries.join(pieces or [RangedEntries(numbers[:0], none)])
        for number, (_, entries) in zip(numbers, landed.cut(numbers), strict=True):
            following = int(self.firsts.searchsorted(number, "right"))
            is_last = number + 1 == self.firsts[following]
            before = bounds[number, :2].tolist()
            after = (bounds[number, 2:] if is_last else bounds[number + 1, :2]).tolist()
            curve, extent = entries.curve(), self._extent(bounds[number])
            found.append(RangeSweep.of(curve, before, extent, statistics[following - 1], after))
        return found

    def join(
        self, parts: Sequence[RangeSweep], bounds: Array, statistics: Sequence[Statistics]
    ) -> list[CurveValues]:
        """Each problem's sweep, from those of all the ranges."""
        return [
            join_sweeps(parts[first:last], self._extent(bounds[first]), asked)
            for first, last, asked in zip(
                self.firsts[:-1], self.firsts[1:], statistics, strict=True
            )
        ]

    def _extent(self, bounds: Array) -> Extent:
        return Extent(float(bounds[2]), float(bounds[3]), np.empty(0), self.weighted)


def _pack(loads: list[float], size: float) -> Array:
    """A target for each range, in order. A new one begins when the last has no room."""
    targets, target, filled = [], 0, 0.0
    for load in loads:
        if filled and filled + load > size:
            target, filled = target + 1, 0.0
        targets.append(target)
        filled += load
    return np.array(targets, np.int32)
