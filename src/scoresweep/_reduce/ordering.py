"""Order binary rows by score, and reduce them to areas or to a Tally.

There are three routes. Few rows are sorted in one piece. Few distinct scores are counted in a hash
table. Everything else is scattered into buckets, each then sorted in cache.
"""

import numpy as np

from scoresweep._inputs.binary import BinaryRows
from scoresweep._inputs.weights import check_total
from scoresweep._kernels.partition import BucketMap, Lane
from scoresweep._kernels.rows import Rows
from scoresweep._kernels.sweeping import Buckets, Direct
from scoresweep._kernels.ties import TieTable
from scoresweep._summaries.readings import Reads, Swept
from scoresweep._summaries.tally import SUM_COUNT, Areas, Tally, finish_areas
from scoresweep._threads import fill_lanes, map_chunks, share_lanes
from scoresweep._types import Array

DIRECT_ROWS = 1 << 13
SAMPLES_A_BUCKET = 8
MOST_BUCKETS = 4096
TASK_ROWS = 1 << 18
TIE_TABLE_BITS = 17
MOST_DISTINCT_SHARE = 0.5  # of the sample, for the hash table to be worth trying


def sweep_areas(rows: BinaryRows, wanted: int) -> Areas:
    """The wanted areas, without ever holding the curve."""
    ordered = _order(rows)
    if isinstance(ordered, Direct):
        return Areas(ordered.areas(wanted), ordered.positives, ordered.negatives)
    return ordered.areas(wanted)


def read_sweep(rows: BinaryRows, reads: Reads) -> Swept:
    if reads.folds:
        return sweep_tally(rows).read(reads)
    areas, positives, negatives = sweep_areas(rows, reads.wanted)
    return reads.answer(areas, (), positives, negatives)


def sweep_tally(rows: BinaryRows) -> Tally:
    ordered = _order(rows)
    if isinstance(ordered, Direct):
        tally = _empty_tally(rows, ordered.points)
        ordered.write_points(tally.thresholds.view(np.uint8), tally.tp[1:], tally.fp[1:])
    else:
        tally = ordered if isinstance(ordered, Tally) else ordered.tally()
    originals = rows.scores.originals
    return tally if originals is None else tally._replace(thresholds=originals[tally.thresholds])


def row_order(rows: BinaryRows, numbers: Array) -> Array:
    """Every row by falling score, as ranked rows (see `_kernels/ranked.pxd`).

    `numbers` is 1.0, 2.0 and so on, and rides through the sort in place of the weights.
    """
    rows = rows._replace(weights=numbers)
    source = rows.for_kernel()
    buckets, grain = _scatter(rows, source, _sample(source))
    order = np.empty(source.size, np.int64)
    map_chunks(lambda start, stop: buckets.write_order(start, stop, order), buckets.size, grain)
    return order


def _order(rows: BinaryRows) -> "Direct | Tally | Partition":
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


def _sample(source: Rows) -> Array:
    keys = np.empty(SAMPLES_A_BUCKET * _bucket_count(source.size), np.int64)
    return np.sort(keys[: source.sample(keys)])


def _bucket_count(rows: int) -> int:
    """More buckets slow the scatter and larger ones the sort: the square root balances them."""
    return min(int(rows**0.5) // 6 + 1, MOST_BUCKETS)


def _count_ties(rows: BinaryRows, source: Rows, sample: Array) -> Tally | None:
    # Weights are left out because their sums would depend on how the threads share the rows.
    distinct = int(np.count_nonzero(sample[1:] != sample[:-1])) + 1
    if source.weighted or distinct > MOST_DISTINCT_SHARE * len(sample):
        return None
    bits = min(distinct.bit_length() + 6, TIE_TABLE_BITS)
    tables = share_lanes(
        lambda _: TieTable(bits), lambda t, a, b: t.add(source, a, b), source.size, TASK_ROWS
    )
    if tables is None:
        return None
    entries = np.concatenate([table.used() for table in tables])
    entries = entries[np.argsort(entries[:, 0])]
    last = np.ones(len(entries), bool)
    last[:-1] = entries[1:, 0] != entries[:-1, 0]
    tally = _empty_tally(rows, int(np.count_nonzero(last)))
    source.store_scores(entries[last, 0], tally.thresholds.view(np.uint8))
    tally.fp[1:], tally.tp[1:] = entries[:, 1:].cumsum(axis=0)[last].T
    return tally


def _empty_tally(rows: BinaryRows, points: int) -> Tally:
    thresholds = np.empty(points, rows.scores.values.dtype.type)
    tally = Tally(thresholds, np.empty(points + 1), np.empty(points + 1), rows.weights is not None)
    tally.tp[0] = tally.fp[0] = 0
    return tally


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

    def areas(self, wanted: int) -> Areas:
        totals = self.positives, self.negatives
        sums = np.zeros((self.buckets.size, SUM_COUNT))
        map_chunks(
            lambda a, b: self.buckets.sum_areas(a, b, self.before, *totals, wanted, sums),
            self.buckets.size,
            self.grain,
        )
        return finish_areas(sums, *totals, self.rows.weights is not None)

    def tally(self) -> Tally:
        """Each task writes where it would without ties. The gaps that ties leave close after."""
        places = [0, *np.cumsum(self.buckets.most_points()).tolist()]
        tally = _empty_tally(self.rows, places[-1])
        columns = tally.thresholds, tally.tp[1:], tally.fp[1:]

        def write(start: int, stop: int) -> tuple[int, int]:
            scores, tp, fp = (column[places[start] : places[stop]] for column in columns)
            room = scores.view(np.uint8), tp, fp
            return places[start], self.buckets.write_points(start, stop, self.before, *room)

        runs = map_chunks(write, self.buckets.size, self.grain)
        points = sum(count for _, count in runs)
        if points == places[-1]:
            return tally
        map_chunks(lambda index, _: _close_gaps(columns[index], runs), len(columns), 1)
        sizes = points, points + 1, points + 1
        thresholds, tp, fp = map(_front, tally[:3], sizes)
        return Tally(thresholds, tp, fp, tally.weighted)


def _close_gaps(column: Array, runs: list[tuple[int, int]]) -> None:
    end = 0
    for start, count in runs:
        column[end : end + count] = column[start : start + count]
        end += count


def _front(array: Array, size: int) -> Array:
    """Copied if a view would keep much unused memory alive."""
    return array[:size] if 2 * size > len(array) else array[:size].copy()
