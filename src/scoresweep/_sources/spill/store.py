"""Binary rows that have been swept: runs, of which as many as fit stay in memory."""

import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scoresweep._data.binary import BinaryRows
from scoresweep._sources.spill.disk import Disk
from scoresweep._sources.spill.entries import ScoreCounts
from scoresweep._sources.spill.extents import NO_ROWS, Extent
from scoresweep._sources.spill.runs import SortedRun, cut, merge
from scoresweep._summaries.curves import Curves
from scoresweep._summaries.ordering import sweep_curve

# At the peak of merging, with the runs in memory and the next range read ahead. Twice with weights.
BYTES_A_ROW = 112
MOST_ROWS = 1 << 22
MOST_RUNS = 512
# A limit beyond what merging needs lets more rows wait, so that they may never be merged at all.
BYTES_A_WAITING_ROW, MOST_WAITING = 40, 1 << 27


class Budget(NamedTuple):
    rows: int  # swept at a time
    fan_in: int  # runs of one level that are merged into one of the next
    run_bytes: int
    waiting: int  # the rows of a buffer

    @classmethod
    def of(cls, memory_limit: int) -> "Budget":
        rows = min(max(memory_limit // BYTES_A_ROW, 64), MOST_ROWS)
        spare = max(memory_limit - rows * BYTES_A_ROW, 0)
        waiting = min(rows + spare // BYTES_A_WAITING_ROW, MOST_WAITING)
        return cls(rows, min(max(rows // 4096, 8), MOST_RUNS), memory_limit // 8, waiting)

    def rows_for(self, weighted: bool) -> int:
        return self.rows // 2 if weighted else self.rows

    def waiting_for(self, weighted: bool) -> int:
        return self.waiting // 2 if weighted else self.waiting

    def piece_for(self, weighted: bool) -> int:
        return self.rows_for(weighted) // self.fan_in


class Store(NamedTuple):
    """Immutable, so that a step which fails leaves the last store as it was."""

    budget: Budget
    disk: Disk
    runs: tuple[SortedRun, ...] = ()
    extent: Extent = NO_ROWS

    def plus_rows(self, rows: BinaryRows) -> "Store":
        """The rows must have been checked, or an error would count from the start of a part."""
        store, step = self, self.budget.rows_for(rows.weights is not None)
        for start in range(0, len(rows.scores.values), step):
            store = store._plus_part(rows.part(slice(start, start + step)))
        return store

    def with_rows_in_memory(self, rows: BinaryRows) -> "Store":
        """`plus_rows` for a store that is only read, and whose disk is full."""
        unbounded = self.budget._replace(run_bytes=sys.maxsize)
        held = Store(unbounded, self.disk).plus_rows(rows)
        return self._replace(runs=self.runs + held.runs, extent=self.extent.join(held.extent))

    def _plus_part(self, rows: BinaryRows) -> "Store":
        curve, size = sweep_curve(rows), len(rows.scores.values)
        extent, entries = Extent.of(curve), ScoreCounts.of(curve)
        del curve
        store = self.plus_runs([[entries]], extent)
        # Where ties abound, folding each run into the last keeps everything in memory.
        if 0 < 2 * entries.size <= size and len(store.runs) > len(self.runs) > 0:
            before = store.runs[-2]
            if before.held and before.size <= size:
                return store._merge_last(2, before.level)
        return store

    def plus_runs(self, runs: Iterable[Iterable[ScoreCounts]], extent: Extent) -> "Store":
        """Each run is distinct scores in falling order, and `extent` is that of them all."""
        if not len(extent.ends):
            return self
        store, fan_in = self._replace(extent=self.extent.join(extent)), self.budget.fan_in
        for parts in runs:
            store = store._plus_run(parts, 0)._without_scraps()
            while len(store.runs) >= fan_in and store.runs[-fan_in].level == store.runs[-1].level:
                level = store.runs[-1].level
                store = store._merge_last(fan_in, level + 1)
                self.disk.retire(level)
        return store

    def _without_scraps(self) -> "Store":
        """Join short runs of like length, which many merges or checkpoints would pile up."""
        store, piece = self, self.budget.piece_for(self.extent.weighted)
        while len(store.runs) > 1:
            before, last = store.runs[-2:]
            if not (before.held and last.held and before.size <= 2 * last.size <= 2 * piece):
                break
            store = store._merge_last(2, before.level)
        return store

    def ranges(self) -> Iterator[Curves]:
        """The sweep of each range of scores, falling."""
        return self._merge(self.runs)

    def _merge(self, runs: tuple[SortedRun, ...]) -> Iterator[Curves]:
        room = self.budget.rows_for(self.extent.weighted) // 2
        return merge(runs, self.extent.ends.dtype, room, self.budget.fan_in // 2)

    def _merge_last(self, count: int, level: int) -> "Store":
        parts = map(ScoreCounts.of, self._merge(self.runs[-count:]))
        return self._replace(runs=self.runs[:-count])._plus_run(parts, level)

    def _plus_run(self, parts: Iterable[ScoreCounts], level: int) -> "Store":
        room = self.budget.run_bytes - sum(run.memory for run in self.runs)
        pieces = cut(parts, self.budget.piece_for(self.extent.weighted))
        run = SortedRun.write(
            pieces, level, room, lambda: self.disk.file(level), self.budget.fan_in // 8
        )
        return self._replace(runs=(*self.runs, run))
