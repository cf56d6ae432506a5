"""Both summaries, for each of many groups at once."""

from collections.abc import Callable

import numpy as np

from scoresweep._inputs.arrays import changed_while_read
from scoresweep._inputs.binary import BinaryRows
from scoresweep._inputs.numbers import Scores
from scoresweep._kernels import grouping, integrals
from scoresweep._kernels.columns import Column
from scoresweep._kernels.segments import Cursors, Segments
from scoresweep._reduce.matrices import marked
from scoresweep._reduce.ordering import sweep_areas
from scoresweep._summaries.formulas import Counts
from scoresweep._threads import CACHED_ITEMS, SCAN_ROWS, fill_lanes, map_chunks, thread_count
from scoresweep._types import Array

LARGE_GROUP = 1 << 17  # swept on its own, by all the threads
MOST_COUNTERS = 1 << 22  # groups x labels in one table


class Grouping:
    """Rows numbered by group."""

    def __init__(self, keys: Array, numbers: Array) -> None:
        self.keys, self.numbers, self.size = keys, numbers, len(keys)
        self.positives: Array | None = None  # of the last sweep
        self._rows: Array | None = None

    def total(self, amounts: Array | None) -> Array:
        """The sum for each group, or its number of rows."""
        if amounts is None and self._rows is not None:
            return self._rows
        totals, column = np.zeros(self.size), None if amounts is None else Column(amounts)
        numbers = Column(self.numbers)
        for start in range(0, numbers.size, 16 * SCAN_ROWS):
            stop = min(start + 16 * SCAN_ROWS, numbers.size)
            grouping.add_by_group(numbers, column, start, stop, totals)
        return totals

    def sweep(self, rows: BinaryRows, wanted: int) -> tuple[Array, Array]:
        """The areas of each group, along the second axis, and the weight of its positives."""
        segments = self._gather(rows)
        out = np.empty(
            (int(integrals.AREA_COUNT) + 1, self.size)
        )  # only the wanted rows are touched
        ends = segments.ends
        sizes = np.diff(ends, prepend=0)
        if rows.scores.values.ndim == 1:
            self._rows = sizes.astype(np.float64)
        # Tasks of about equal rows, so that a giant does not keep the small groups waiting.
        cuts = np.unique([0, *ends.searchsorted(np.arange(0, ends[-1], 1 << 18)), self.size])
        map_chunks(
            lambda i, _: segments.sweep(cuts[i], cuts[i + 1], LARGE_GROUP, wanted, out),
            len(cuts) - 1,
            1,
        )
        for group in np.flatnonzero(sizes > LARGE_GROUP).tolist():
            keys, signed = segments.records(group)
            weights = None if rows.weights is None else np.abs(signed)
            own = BinaryRows(marked(signed > 0), Scores("y_score", ~keys), weights)
            out[:-1, group], out[-1, group], _ = sweep_areas(own, wanted)
        self.positives = out[-1].copy()
        return out[:-1], self.positives

    def _gather(self, rows: BinaryRows) -> Segments:
        shape = rows.scores.values.shape
        numbers = self.numbers if len(shape) == 1 else np.broadcast_to(self.numbers[:, None], shape)
        source, column = rows._replace(weights=None).for_kernel(), Column(numbers)
        weights = None if rows.weights is None else Column(rows.weights)
        # Each lane has a cursor for every group, so many groups get few lanes.
        grain = max(SCAN_ROWS, self.size)
        lanes = fill_lanes(
            lambda _: Cursors(self.size),
            lambda lane, a, b: lane.count(column, a, b),
            column.size,
            grain,
        )
        assert lanes is not None
        segments = Segments(lanes, weights is not None)

        def place(index: int, _: int) -> bool:
            lane = lanes[index]
            return all(
                segments.place(lane, source, column, weights, start, min(start + grain, lane.stop))
                for start in range(lane.start, lane.stop, grain)
            )

        if not all(map_chunks(place, len(lanes), 1)):
            rows.explain()
        if not segments.is_full():
            raise changed_while_read()
        return segments

    def count(
        self,
        actual: Array,
        called: Array,
        weights: Array | None,
        labels: int,
        derive: Callable[[Counts, Array], Array],
    ) -> Array:
        """`derive(counts, marks of the labels with any row)`, joined along its last axis."""
        columns = Column(self.numbers), Column(actual), Column(called)
        amounts = None if weights is None else Column(weights)
        hidden = weights is not None and not weights.all()
        step = max(1, CACHED_ITEMS // labels)

        def count(first: int, last: int) -> Array:
            # Each task reads every row, so that a group's weights are added in row order.
            margins = np.zeros((last - first, 4 * labels))
            grouping.count_by_group(*columns, amounts, first, margins)
            rows = margins
            if hidden:
                rows = np.zeros_like(margins)
                grouping.count_by_group(*columns, None, first, rows)
            parts = []
            for start in range(0, last - first, step):
                out = np.empty((4, labels, len(margins[start : start + step]))).transpose(0, 2, 1)
                grouping.spread_groups(margins[start : start + step], out)
                own = rows[start : start + step]
                parts.append(derive(Counts(*out), own[:, 0::4] + own[:, 1::4] + own[:, 2::4] > 0))
            return np.concatenate(parts, axis=-1)

        grain = min(max(1, MOST_COUNTERS // labels), max(step, -(-self.size // thread_count())))
        return np.concatenate(map_chunks(count, self.size, grain), axis=-1)
