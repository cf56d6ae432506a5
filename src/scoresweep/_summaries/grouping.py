"""Counts, sweeps and sums for each of many groups at once."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from scoresweep._data.binary import BinaryRows, BinaryTruth
from scoresweep._data.labels import Labels
from scoresweep._data.numbers import Scores, rows_in_cache
from scoresweep._data.pairs import IndicatorPair
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.counts import grouping
from scoresweep._kernels.ordering.segments import Segments
from scoresweep._limits import check_groups_times_labels
from scoresweep._summaries import multilabel
from scoresweep._summaries.counts import Counts
from scoresweep._summaries.curves import AREA_COUNT
from scoresweep._summaries.ordering import sweep_statistics
from scoresweep._summaries.rowwise import RowTerms
from scoresweep._summaries.segments import for_stretches_of_groups, gather, top_statistics
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._summaries.sums import Binned, Gaps
from scoresweep._threads import CACHED_ITEMS, SCAN_ROWS, map_chunks
from scoresweep._types import Array

LARGE_GROUP = 1 << 17  # swept on its own, by all the threads
MOST_COUNTERS = 1 << 24  # in one table of groups by labels
MOST_TABLES = 16  # that threads fill side by side

# From the counts of some groups, and marks of the labels that have any row in each, to an array
# whose last axis runs over those groups.
Derive = Callable[[Counts, Array], Array]


class Grouping:
    """Rows numbered by group."""

    def __init__(self, size: int, numbers: Array) -> None:
        self.size, self.numbers = size, numbers

    def total(self, amounts: Array | None) -> Array:
        """The sum for each group, or its number of rows."""
        totals, column = np.zeros(self.size), None if amounts is None else Column(amounts)
        numbers = Column(self.numbers)
        for start in range(0, numbers.size, 16 * SCAN_ROWS):
            stop = min(start + 16 * SCAN_ROWS, numbers.size)
            grouping.add_by_group(numbers, column, start, stop, totals)
        return totals

    def sums(self, terms: RowTerms) -> Array:
        """`terms.total()` for each group, along the last axis."""
        sums: list[Array] = []
        for term in terms.of_rows():
            if not isinstance(term, Binned):
                sums.append(self.total(term))
                continue
            groups = self.numbers.reshape(-1, *[1] * (term.places.ndim - 1))
            if isinstance(term, Gaps) and self.size * term.bins > 2 * term.places.size:
                sums.append(term.sizes(groups, self.size))
            else:
                cells = (groups.astype(np.int64) * term.bins + term.places).reshape(-1)
                table = Grouping(self.size * term.bins, cells).total(term.values.reshape(-1))
                sums += list(table.reshape(self.size, term.bins).T)
        return np.array(sums)

    def sweep(self, rows: BinaryRows, statistics: Statistics) -> CurveValues:
        segments = gather(rows, self.numbers, self.size)
        if not statistics.tops:
            return _sweep(rows, segments, statistics)
        curve_values = top_statistics(rows, segments, statistics.tops)
        if statistics.areas or statistics.folds:
            curve_values.values.update(_sweep(rows, segments, statistics._replace(tops=())).values)
        return curve_values

    def count_classes(
        self, actual: Array, called: Array, weights: Array | None, labels: int, derive: Derive
    ) -> Array:
        """Rows whose `actual` is `labels` are ignored."""
        check_groups_times_labels(self.size, labels)
        # Where a weight is zero, a second table counts the rows, to see which labels occur.
        layers = [weights] if weights is None or weights.all() else [weights, None]

        def add(rows: slice | Array, groups: Array, table: Array) -> None:
            columns = Column(groups), Column(actual[rows]), Column(called[rows])
            for amounts, margins in zip(layers, table, strict=True):
                weighed = None if amounts is None else Column(amounts[rows])
                grouping.count_by_group(*columns, weighed, margins)

        def finish(table: Array) -> Array:
            out = np.empty((4, labels, table.shape[1])).transpose(0, 2, 1)
            grouping.spread_groups(table[0], out)
            rows = table[-1]
            return derive(Counts(*out), rows[:, 0::4] + rows[:, 1::4] + rows[:, 2::4] > 0)

        return self._tabulate(len(layers), 4 * labels, SCAN_ROWS, add, finish)

    def count_indicators(self, pair: IndicatorPair, derive: Derive) -> Array:
        labels = pair.truth.shape[1]
        check_groups_times_labels(self.size, labels)

        def add(rows: slice | Array, groups: Array, table: Array) -> None:
            multilabel.add_rows(pair, rows, groups, table.reshape(-1, labels, multilabel.COUNTERS))

        def finish(table: Array) -> Array:
            counts = multilabel.counts_of(table.reshape(-1, labels, multilabel.COUNTERS))
            return derive(counts, np.ones(labels, bool))

        return self._tabulate(1, labels * multilabel.COUNTERS, rows_in_cache(labels), add, finish)

    def _tabulate(
        self,
        layers: int,
        width: int,
        step: int,
        add: Callable[[slice | Array, Array, Array], None],
        finish: Callable[[Array], Array],
    ) -> Array:
        """Fill a table of layers by groups by `width`, `step` rows at a time, and finish it.

        Each row is read once. If one table would be too large, the rows are first sorted into
        spans of groups that fit.
        """
        numbers, span = self.numbers, max(1, MOST_COUNTERS // (layers * width))

        def fill(first: int, size: int, start: int, stop: int, order: Array | None) -> Array:
            table = np.zeros((layers, size, width))
            for at in range(start, stop, step):
                rows = slice(at, min(at + step, stop))
                if order is None:
                    add(rows, numbers[rows], table)
                else:
                    add(order[rows], numbers[order[rows]].astype(np.int64) - first, table)
            return table

        def finish_all(table: Array) -> Array:
            grain = max(1, 4 * CACHED_ITEMS // width)
            parts = map_chunks(lambda a, b: finish(table[:, a:b]), table.shape[1], grain)
            return np.concatenate(parts, axis=-1)

        if self.size <= span:
            tables = min(MOST_TABLES, span // self.size, max(1, len(numbers) // (4 * self.size)))
            grain = max(step, -(-len(numbers) // tables))
            total, *others = map_chunks(
                lambda a, b: fill(0, self.size, a, b, None), len(numbers), grain
            )
            for table in others:
                total += table
            return finish_all(total)
        span = max(1, span // MOST_TABLES)
        spans = (numbers.astype(np.int64) // span).astype(np.min_scalar_type(self.size // span))
        order = np.argsort(spans, kind="stable")
        bounds = list(pairwise([0, *np.bincount(spans, minlength=-(-self.size // span)).cumsum()]))

        def count_span(first: int, last: int) -> Array:
            return finish_all(fill(first, last - first, *bounds[first // span], order))

        return np.concatenate(map_chunks(count_span, self.size, span), axis=-1)


def _sweep(rows: BinaryRows, segments: Segments, statistics: Statistics) -> CurveValues:
    source, weighted, ends = rows.for_kernel(), rows.weights is not None, segments.ends
    out = np.empty((AREA_COUNT + 2, len(ends)))  # only the wanted rows are touched
    folded = np.empty((len(statistics.folds), len(ends)))

    def scores_of(keys: Array) -> Scores:
        values = np.empty(len(keys), rows.scores.values.dtype.type)
        source.store_scores(np.ascontiguousarray(keys), values.view(np.uint8))
        return rows.scores.with_values(values)

    def sweep_small(first: int, last: int) -> None:
        if points := segments.sweep(
            first, last, LARGE_GROUP, statistics.wanted, out, bool(statistics.folds)
        ):
            scores = scores_of(points[3]).exact()
            folded[:, first:last] = statistics.of_several(*points[:3], scores, weighted)

    for_stretches_of_groups(segments, sweep_small)
    curve_values = statistics.answer(out, folded, out[-2], out[-1])
    for group in np.flatnonzero(np.diff(ends, prepend=0) > LARGE_GROUP).tolist():
        keys, signed = segments.records(group)
        signs = (signed > 0).view(np.int8) - (signed < 0).view(np.int8)
        truth = BinaryTruth(Labels("y_true", signs), 1, -1, 0)
        members = BinaryRows(truth, scores_of(keys), np.abs(signed) if weighted else None)
        curve_values.put(group, sweep_statistics(members, statistics))
    return curve_values


def sweep_each_row(rows: BinaryRows, statistics: Statistics) -> CurveValues:
    """The sweep of each row of a block of marks and scores, over that row's labels."""
    size = len(rows.scores.values)
    return Grouping(size, np.arange(size)).sweep(rows._replace(weights=None), statistics)
