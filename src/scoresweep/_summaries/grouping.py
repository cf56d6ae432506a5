"""Counts, sweeps and sums for each of many groups at once."""

import math
from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import Any, TypeVar, cast

import numpy as np

from scoresweep._data.binary import BinaryRows
from scoresweep._data.numbering import Adjacent, RowNumbers, for_each_row, unsigned
from scoresweep._data.numbers import Scores, rows_in_cache
from scoresweep._data.pairs import IndicatorPair
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.counts import grouping
from scoresweep._kernels.ordering.segments import Segments
from scoresweep._lazy import lazy
from scoresweep._limits import check_groups_times_labels
from scoresweep._summaries import multilabel
from scoresweep._summaries.counts import Counts, binary_counts
from scoresweep._summaries.curves import AREA_COUNT
from scoresweep._summaries.matrices import marked
from scoresweep._summaries.ordering import sweep_statistics
from scoresweep._summaries.rowwise import RowTerms
from scoresweep._summaries.segments import Groups, map_segments, top_reader
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._summaries.sums import Binned, Gaps
from scoresweep._threads import CACHED_ITEMS, SCAN_ROWS, map_chunks
from scoresweep._types import Array

T = TypeVar("T")
LARGE_GROUP = 1 << 17  # swept on its own, by all the threads
MOST_COUNTERS = 1 << 24  # in one table of groups by labels
MOST_TABLES = 16  # that threads fill side by side

# From the counts of some groups, and marks of the labels that have any row in each, to an array
# whose last axis runs over those groups.
Derive = Callable[[Counts, Array], Array]


class Grouping:
    """Rows numbered by group."""

    def __init__(self, size: int, numbers: RowNumbers) -> None:
        self.size, self._given = size, numbers

    @lazy
    def numbers(self) -> Array:
        return for_each_row(self._given)

    @lazy
    def _adjacent(self) -> Adjacent | None:
        """If each group's rows are together."""
        found = self._given if isinstance(self._given, Adjacent) else Adjacent.of(self._given)
        if found is None or len(found.numbers) != self.size:
            return None
        if (found.numbers[1:] > found.numbers[:-1]).all():
            return found
        occurs = np.zeros(self.size, bool)
        occurs[found.numbers] = True
        return found if occurs.all() else None

    def map_segments(self, rows: BinaryRows, work: Callable[[Segments, Groups], T]) -> list[T]:
        return map_segments(rows, self._adjacent or self.numbers, self.size, work)

    def total(self, amounts: Array | None) -> Array:
        """The sum for each group, or its number of rows."""
        return self.table(None, 1, amounts)[:, 0]

    def table(self, cells: Array | None, width: int, amounts: Array | None) -> Array:
        """`total` with a column for each cell, which is one byte. Later cells are left out."""

        def add(rows: slice, table: Array) -> None:
            _add(self.numbers[rows], _part(cells, rows), _part(amounts, rows), table)

        return self._fill((self.size, width), SCAN_ROWS, add)

    def _fill(
        self, shape: tuple[int, ...], step: int, add: Callable[[slice, Array], None]
    ) -> Array:
        """Add `step` rows at a time to a table. The threads do not change how the sums round."""
        rows = len(self.numbers)
        tables = min(MOST_TABLES, MOST_COUNTERS // math.prod(shape), rows // (4 * self.size))

        def fill(start: int, stop: int) -> Array:
            table = np.zeros(shape)
            for at in range(start, stop, step):
                add(slice(at, min(at + step, stop)), table)
            return table

        total, *others = map_chunks(fill, rows, max(step, -(-rows // max(tables, 1))))
        for table in others:
            total += table
        return total

    def sums(self, terms: RowTerms) -> Array:
        """`terms.total()` for each group, along the last axis."""
        samples, _ = terms.block(slice(1))
        if any(isinstance(term, Binned) for term in samples):
            return self._binned_sums(terms)

        def add(rows: slice, tables: Array) -> None:
            values, times = terms.weighed(rows)
            for table, amounts in zip(tables, [*values, times], strict=True):
                _add(self.numbers[rows], None, cast(Array | None, amounts), table)

        return self._fill((len(samples) + 1, self.size, 1), terms.step, add)[..., 0]

    def _binned_sums(self, terms: RowTerms) -> Array:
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
        source, weighted = rows.for_kernel(), rows.weights is not None
        read_tops = top_reader(rows, statistics.tops) if statistics.tops else None
        others = statistics._replace(tops=())
        out = np.empty((AREA_COUNT + 2, self.size))  # only the wanted rows are touched
        folded = np.empty((len(statistics.folds) + len(statistics.tops), self.size))
        curve_values = statistics.answer(out, folded, out[-2], out[-1])

        def scores_of(keys: Array) -> Scores:
            values = np.empty(len(keys), rows.scores.values.dtype.type)
            source.store_scores(np.ascontiguousarray(keys), values.view(np.uint8))
            return rows.scores.with_values(values)

        def sweep_small(segments: Segments, groups: Groups) -> list[tuple[int, BinaryRows]]:
            """The large groups are left for all the threads."""
            counts = segments.counts()
            for top, values in (read_tops(segments) if read_tops else {}).items():
                curve_values.values[top][groups] = values
            if not (others.areas or others.folds):
                out[-1, groups], out[-2, groups] = counts
                return []
            areas = out[:, groups]
            if points := segments.sweep(LARGE_GROUP, others.wanted, areas, bool(others.folds)):
                scores = scores_of(points[3]).exact()
                folded[: len(others.folds), groups] = others.of_several(
                    *points[:3], scores, weighted
                )
            if not isinstance(groups, slice):
                out[:, groups] = areas
            large = []
            for number in np.flatnonzero(counts[0] + counts[1] > LARGE_GROUP).tolist():
                keys, weights = segments.members(number)
                truth = marked(np.repeat([False, True], counts[:, number]))
                group = groups.start + number if isinstance(groups, slice) else groups[number]
                large.append((group, BinaryRows(truth, scores_of(keys), weights)))
            return large

        for group, members in chain.from_iterable(self.map_segments(rows, sweep_small)):
            curve_values.put(group, sweep_statistics(members, others))
        return curve_values

    def count_classes(
        self, actual: Array, called: Array, weights: Array | None, labels: int, derive: Derive
    ) -> Array:
        """Rows whose `actual` is `labels` are ignored."""
        check_groups_times_labels(self.size, labels)
        # Where a weight is zero, a second table counts the rows, to see which labels occur.
        layers = [weights] if weights is None or weights.all() else [weights, None]

        if labels == 2:
            return self._count_two_classes(actual, called, layers, derive)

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

    def _count_two_classes(
        self, actual: Array, called: Array, layers: Sequence[Array | None], derive: Derive
    ) -> Array:
        """Their table has fewer cells than their margins, and takes one add a row."""

        def add(rows: slice, table: Array) -> None:
            # An ignored row's cell lies past the table.
            cells = 2 * actual[rows].astype(np.uint8) + called[rows].astype(np.uint8)
            for amounts, layer in zip(layers, table, strict=True):
                _add(self.numbers[rows], cells, _part(amounts, rows), layer)

        return derive_of_cells(
            self._fill((len(layers), self.size, 4), 4 * CACHED_ITEMS, add), derive
        )

    def count_at_threshold(self, rows: BinaryRows, cut: Any) -> Array:
        """Each group's TN, FP, FN and TP, in one pass over the rows, whose scores are floats."""
        source, last_key = rows.for_kernel(), rows.scores.last_key_from(cut)

        def add(part: slice, table: Array) -> None:
            numbers = unsigned(self.numbers[part])
            if not grouping.count_at_threshold(source, part.start, numbers, last_key, table):
                rows.explain()

        return self._fill((self.size, 4), SCAN_ROWS, add)

    def count_indicators(self, pair: IndicatorPair, derive: Derive) -> Array:
        labels = pair.truth.shape[1]
        check_groups_times_labels(self.size, labels)

        if multilabel.has_stored_entries(pair):
            add_rows, counts_of, step = (
                multilabel.add_stored,
                multilabel.stored_counts,
                CACHED_ITEMS,
            )
            shape: tuple[int, ...] = labels, 2, multilabel.STORED
        else:
            add_rows, counts_of = multilabel.add_rows, multilabel.counts_of
            shape, step = (labels, multilabel.COUNTERS), rows_in_cache(labels)

        def add(rows: slice | Array, groups: Array, table: Array) -> None:
            add_rows(pair, rows, groups, table.reshape(-1, *shape))

        def finish(table: Array) -> Array:
            return derive(counts_of(table.reshape(-1, *shape)), np.ones(labels, bool))

        return self._tabulate(1, math.prod(shape), step, add, finish)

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

        def finish_all(table: Array) -> Array:
            grain = max(1, 4 * CACHED_ITEMS // width)
            parts = map_chunks(lambda a, b: finish(table[:, a:b]), table.shape[1], grain)
            return np.concatenate(parts, axis=-1)

        if self.size <= span:
            shape = layers, self.size, width
            return finish_all(
                self._fill(shape, step, lambda rows, to: add(rows, numbers[rows], to))
            )
        span = max(1, span // MOST_TABLES)
        spans = (numbers.astype(np.int64) // span).astype(np.min_scalar_type(self.size // span))
        order = np.argsort(spans, kind="stable")
        bounds = list(pairwise([0, *np.bincount(spans, minlength=-(-self.size // span)).cumsum()]))

        def count_span(first: int, last: int) -> Array:
            table, (start, stop) = np.zeros((layers, last - first, width)), bounds[first // span]
            for at in range(start, stop, step):
                rows = order[at : min(at + step, stop)]
                add(rows, numbers[rows].astype(np.int64) - first, table)
            return finish_all(table)

        return np.concatenate(map_chunks(count_span, self.size, span), axis=-1)


def derive_of_cells(table: Array, derive: Derive) -> Array:
    """From layers of each group's TN, FP, FN and TP. The last shows which of two classes occur."""

    def finish(first: int, last: int) -> Array:
        tn, fp, fn, tp = table[0, first:last].T
        both_negative, *errors, both_positive = table[-1, first:last].T > 0
        occurs = np.column_stack([both_negative, both_positive]) | np.any(errors, axis=0)[:, None]
        return derive(binary_counts(tp, fp, fn, tn), occurs)

    return np.concatenate(map_chunks(finish, table.shape[1], CACHED_ITEMS // 2), axis=-1)


def _part(values: Array | None, rows: slice | Array) -> Array | None:
    return None if values is None else values[rows]


def _add(groups: Array, cells: Array | None, amounts: Array | None, table: Array) -> None:
    marks = None if cells is None else unsigned(cells)
    grouping.add_by_group(
        unsigned(groups), marks, None if amounts is None else Column(amounts), table
    )


def sweep_each_row(rows: BinaryRows, statistics: Statistics) -> CurveValues:
    """The sweep of each row of a block of marks and scores, over that row's labels."""
    size = len(rows.scores.values)
    return Grouping(size, Adjacent.of_size(1, size)).sweep(rows._replace(weights=None), statistics)
