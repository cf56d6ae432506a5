"""Order binary rows by score, and read areas and folds off them or make their `Curves`.

There are three routes. Few rows are sorted in one piece. Few distinct scores are counted in a hash
table. Everything else is scattered into buckets, each then sorted in cache.
"""

from typing import Any, cast

import numpy as np

from scoresweep._data.binary import BinaryRows
from scoresweep._data.numbering import Adjacent
from scoresweep._data.weights import check_total
from scoresweep._kernels.arrays.rows import Rows
from scoresweep._kernels.curves.integrals import twice_discordant
from scoresweep._kernels.ordering.partition import BucketMap, Lane
from scoresweep._kernels.ordering.sweeping import Buckets, Direct
from scoresweep._kernels.ordering.ties import TieTable
from scoresweep._summaries.curves import (
    NO_THRESHOLDS,
    ROC_AUC,
    SUM_COUNT,
    Curves,
    Steps,
    finish_areas,
    scale_of,
    scaled,
)
from scoresweep._summaries.segments import map_segments, top_reader
from scoresweep._summaries.statistics import CurveValues, Fold, Statistics
from scoresweep._threads import fill_lanes, map_chunks, share_lanes
from scoresweep._types import Array

DIRECT_ROWS = 1 << 13
SAMPLES_A_BUCKET = 8
MOST_BUCKETS = 4096
TASK_ROWS = 1 << 18
TIE_TABLE_BITS = 17
WEIGHTED_TIE_TABLES = 16
MOST_SORTED_TWICE = 0.5  # of the buckets: once for the areas, and again for the folds
MOST_DISTINCT_SHARE = 0.5  # of the sample, for the hash table to be worth trying


def sweep_statistics(rows: BinaryRows, statistics: Statistics) -> CurveValues:
    """The areas and folds, from one ordering. Many distinct scores are never held as a curve."""
    if statistics.tops:
        return _with_tops(rows, statistics)
    if statistics.folds and rows.scores.originals is not None:
        return statistics.of_curve(sweep_curve(rows))
    ordered = _order(rows)
    if isinstance(ordered, Curves):
        return statistics.of_curve(ordered)
    if isinstance(ordered, Partition):
        return ordered.statistics(statistics)
    if statistics.folds:
        return statistics.of_curve(_direct_curve(rows, ordered))
    return statistics.answer(
        ordered.areas(statistics.wanted), (), ordered.positives, ordered.negatives
    )


def _with_tops(rows: BinaryRows, statistics: Statistics) -> CurveValues:
    """Only the top rows are put in order for these."""
    read, whole = top_reader(rows, statistics.tops), Adjacent.of_size(rows.scores.values.size, 1)
    ((values, counts),) = map_segments(rows, whole, 1, lambda held, _: (read(held), held.counts()))
    negatives, positives = counts[:, 0].astype(np.float64)
    curve_values = CurveValues(
        {top: found[0] for top, found in values.items()}, positives, negatives
    )
    if statistics.areas or statistics.folds:
        curve_values.values.update(sweep_statistics(rows, statistics._replace(tops=())).values)
    return curve_values


def sweep_curve(rows: BinaryRows) -> Curves:
    ordered = _order(rows)
    if isinstance(ordered, Direct):
        curve = _direct_curve(rows, ordered)
    else:
        curve = ordered if isinstance(ordered, Curves) else ordered.curve()
    originals = rows.scores.originals
    return curve if originals is None else curve._replace(thresholds=originals[curve.thresholds])


def row_order(rows: BinaryRows) -> Array:
    """The rows by falling score, whatever they weigh, as in `_kernels/intervals/ranked.pxd`.

    Ignored rows are left out, and leave as many items unwritten at the end.
    """
    source = rows.for_kernel()
    source.carry_numbers()
    buckets, grain = _scatter(rows, source, _sample(source))
    order = np.empty(source.size, np.int64)
    map_chunks(lambda start, stop: buckets.write_order(start, stop, order), buckets.size, grain)
    return order


def _order(rows: BinaryRows) -> "Direct | Curves | Partition":
    source = rows.for_kernel()
    if source.size <= DIRECT_ROWS:
        return _sort_directly(rows, source)
    sample = _sample(source)
    return _count_ties(rows, source, sample) or Partition(rows, source, sample)


def _sort_directly(rows: BinaryRows, source: Rows) -> Direct:
    direct = Direct(source)
    if direct.points < 0:
        rows.explain()
    check_total(direct.positives + direct.negatives, zero=True)
    return direct


def _direct_curve(rows: BinaryRows, direct: Direct) -> Curves:
    curve = _empty_curve(rows, direct.points)
    direct.write_points(curve.thresholds.view(np.uint8), curve.tp[1:], curve.fp[1:])
    return curve


def _sample(source: Rows) -> Array:
    keys = np.empty(SAMPLES_A_BUCKET * _bucket_count(source.size), np.int64)
    return np.sort(keys[: source.sample(keys)])


def _bucket_count(rows: int) -> int:
    """More buckets slow the scatter and larger ones the sort: the square root balances them."""
    return min(int(rows**0.5) // 8 + 1, MOST_BUCKETS)


def _count_ties(rows: BinaryRows, source: Rows, sample: Array) -> Curves | None:
    distinct = int(np.count_nonzero(sample[1:] != sample[:-1])) + 1
    if distinct > MOST_DISTINCT_SHARE * len(sample):
        return None
    tables = _fill_tie_tables(source, min(distinct.bit_length() + 6, TIE_TABLE_BITS))
    if tables is None:
        return None
    keys, amounts = map(np.concatenate, zip(*(table.used() for table in tables), strict=True))
    order = np.argsort(keys, kind="stable")
    keys, first = keys[order], np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    curve = _empty_curve(rows, int(np.count_nonzero(first)))
    source.store_scores(keys[first], curve.thresholds.view(np.uint8))
    with np.errstate(over="ignore"):
        totals = np.add.reduceat(amounts[order], np.flatnonzero(first))
        curve.fp[1:], curve.tp[1:] = totals.cumsum(axis=0).T
    check_total(curve.positives + curve.negatives, zero=True)
    return curve


def _fill_tie_tables(source: Rows, bits: int) -> list[TieTable] | None:
    if not source.weighted:
        return share_lanes(
            lambda _: TieTable(bits), lambda t, a, b: t.add(source, a, b), source.size, TASK_ROWS
        )
    # Sums of weights round, so each table takes a stretch of rows that no thread count changes.
    refused: list[int] = []

    def fill(first: int, last: int) -> TieTable:
        table = TieTable(bits)
        for start in range(first, last, TASK_ROWS):
            if refused or not table.add(source, start, min(start + TASK_ROWS, last)):
                refused.append(start)
                break
        return table

    tables = map_chunks(fill, source.size, max(TASK_ROWS, -(-source.size // WEIGHTED_TIE_TABLES)))
    return None if refused else tables


def _empty_curve(rows: BinaryRows, points: int) -> Curves:
    thresholds = np.empty(points, rows.scores.values.dtype.type)
    curve = Curves(thresholds, np.empty(points + 1), np.empty(points + 1), rows.weights is not None)
    curve.tp[0] = curve.fp[0] = 0
    return curve


def _scatter(rows: BinaryRows, source: Rows, sample: Array) -> tuple[Buckets, int]:
    """The buckets, and how many of them make a task."""
    bucket_map = BucketMap(sample, _bucket_count(source.size))
    # Sums of weights round, so they must meet the rows in order.
    lanes = (fill_lanes if source.weighted else share_lanes)(
        lambda capacity: Lane(bucket_map, source, capacity),
        lambda lane, start, stop: lane.scatter(source, start, stop),
        source.size,
        TASK_ROWS,
    )
    if lanes is None:
        rows.explain()
    return Buckets(source, lanes), max(1, bucket_map.size * TASK_ROWS // source.size)


class Partition:
    """Rows scattered into buckets, with the FP and TP before each bucket."""

    def __init__(self, rows: BinaryRows, source: Rows, sample: Array) -> None:
        buckets, self.grain = _scatter(rows, source, sample)
        self.rows, self.buckets = rows, buckets
        self.before = np.zeros((buckets.size + 1, 2))
        grain = self.grain if source.weighted else buckets.size
        map_chunks(lambda a, b: buckets.weigh(a, b, self.before[1:]), buckets.size, grain)
        with np.errstate(over="ignore"):
            self.before.cumsum(axis=0, out=self.before)
        self.negatives, self.positives = self.before[-1].tolist()
        check_total(self.positives + self.negatives, zero=True)

    def statistics(self, statistics: Statistics) -> CurveValues:
        """Points are written out only for the buckets that some fold needs."""
        totals, weighted = (self.positives, self.negatives), self.rows.weights is not None
        limited = tuple(fold for fold in statistics.folds if fold.max_fpr is not None)
        others = statistics._replace(
            folds=tuple(fold for fold in statistics.folds if fold not in limited)
        )
        needed = self._needed_by(others)
        if len(needed) > MOST_SORTED_TWICE * self.buckets.size:
            sums, parts = self._fold(others, np.arange(self.buckets.size))
        else:
            sums = self._sums(statistics.wanted, self.buckets.size) if statistics.areas else None
            _, parts = self._fold(others._replace(wanted=0), needed)
        folded = dict(zip(others.folds, others.join(parts), strict=True))
        if limited:
            folded.update(zip(limited, self._fold_to_limits(Statistics.of(limited)), strict=True))
        areas = [] if sums is None else finish_areas(sums, *totals, weighted).values
        return statistics.answer(areas, [folded[fold] for fold in statistics.folds], *totals)

    def _needed_by(self, statistics: Statistics) -> Array:
        """The numbers of the buckets, as far as the counts between them tell."""
        if not statistics.folds:
            return np.empty(0, np.intp)
        (fp, tp), weighted = self.before.T, self.rows.weights is not None
        outline = Curves(NO_THRESHOLDS, tp, fp, weighted, meaning=statistics.meaning)
        return np.flatnonzero(np.any([fold.needs(outline) for fold in statistics.folds], axis=0))

    def _sums(self, wanted: int, buckets: int) -> Array:
        """The areas' sums over the first so many buckets."""
        totals, sums = (self.positives, self.negatives), np.zeros((self.buckets.size, SUM_COUNT))
        map_chunks(
            lambda a, b: self.buckets.sum_areas(a, b, self.before, *totals, wanted, sums),
            buckets,
            self.grain,
        )
        return sums

    def _fold(self, statistics: Statistics, numbers: Array) -> tuple[Array | None, list[Any]]:
        """The areas' sums and the folds' parts, of these buckets."""
        if not len(numbers):
            return None, []
        totals, room = (self.positives, self.negatives), self.buckets.most_points()
        tasks = [
            adjacent[start : start + self.grain]
            for adjacent in np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
            for start in range(0, len(adjacent), self.grain)
        ]

        def fold(task: int, _: int) -> tuple[Array, list[Any]]:
            start, stop = tasks[task][0], tasks[task][-1] + 1
            scores, tp, fp, weighted = _empty_curve(self.rows, room[start:stop].sum())[:4]
            fp[0], tp[0] = self.before[start]
            columns = scores.view(np.uint8), tp[1:], fp[1:]
            end = self.buckets.write_points(start, stop, self.before, *columns)
            curve = Curves(scores[:end], tp[: end + 1], fp[: end + 1], weighted, totals)
            return curve.area_sums(statistics.wanted), statistics.parts(curve)

        sums, parts = zip(*map_chunks(fold, len(tasks), 1), strict=True)
        return np.concatenate(sums), list(parts)

    def _fold_to_limits(self, statistics: Statistics) -> list[float]:
        """Only the buckets where the curve crosses a fold's `max_fpr` are sorted."""
        folds = cast(tuple[Fold, ...], statistics.folds)
        limits = [cast(float, fold.max_fpr) * self.negatives for fold in folds]
        first, last = self.before[:, 0].searchsorted([min(limits), max(limits)], "right")
        first, last = min(first - 1, self.buckets.size), min(last, self.buckets.size)
        step, (_, parts) = self._one_step_to(first), self._fold(statistics, np.arange(first, last))
        return statistics.join([[fold.of_steps(step) for fold in folds], *parts])

    def _one_step_to(self, bucket: int) -> Steps:
        """All the buckets before this one, whose pairs are counted without a sort."""
        (fp, tp), totals = self.before[bucket], (self.positives, self.negatives)
        sums, weighted = self._sums(1 << ROC_AUC, bucket), self.rows.weights is not None
        pairs = twice_discordant(sums, tp, fp, *totals, weighted, scale_of(*totals))
        start, end = np.zeros(1), np.array([[tp], [fp]])
        return scaled(Steps(start, start, end[0], end[1], *totals, known_pairs=pairs))

    def curve(self) -> Curves:
        """Each task writes where it would without ties. The gaps that ties leave close after."""
        places = [0, *np.cumsum(self.buckets.most_points()).tolist()]
        curve = _empty_curve(self.rows, places[-1])
        columns = curve.thresholds, curve.tp[1:], curve.fp[1:]

        def write(start: int, stop: int) -> tuple[int, int]:
            scores, tp, fp = (column[places[start] : places[stop]] for column in columns)
            room = scores.view(np.uint8), tp, fp
            return places[start], self.buckets.write_points(start, stop, self.before, *room)

        runs = map_chunks(write, self.buckets.size, self.grain)
        points = sum(count for _, count in runs)
        if points == places[-1]:
            return curve
        map_chunks(lambda index, _: _close_gaps(columns[index], runs), len(columns), 1)
        sizes = points, points + 1, points + 1
        thresholds, tp, fp = map(_front, curve[:3], sizes)
        return Curves(thresholds, tp, fp, curve.weighted)


def _close_gaps(column: Array, runs: list[tuple[int, int]]) -> None:
    end = 0
    for start, count in runs:
        column[end : end + count] = column[start : start + count]
        end += count


def _front(array: Array, size: int) -> Array:
    """Copied if a view would keep much unused memory alive."""
    return array[:size] if 2 * size > len(array) else array[:size].copy()
