"""All that an accumulator has swept so far: runs, of which as many as fit stay in memory."""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakSet

from scoresweep._engines.streamed.extents import NO_ROWS, Extent
from scoresweep._engines.streamed.runs import Run, cut, merge
from scoresweep._summaries.tally import Tally

BYTES_A_ROW = 128  # at the peak of sweeping or merging, with the runs in memory; twice with weights
MOST_ROWS = 1 << 22
MOST_RUNS = 256


class Budget(NamedTuple):
    rows: int  # swept at a time
    fan_in: int  # runs of one level that are merged into one of the next
    run_bytes: int
    folder: str | None

    @classmethod
    def of(cls, memory_limit: int, folder: str | None) -> "Budget":
        rows = min(max(memory_limit // BYTES_A_ROW, 64), MOST_ROWS)
        return cls(rows, min(max(rows // 8192, 8), MOST_RUNS), memory_limit // 8, folder)

    def rows_for(self, weighted: bool) -> int:
        return self.rows // 2 if weighted else self.rows


class Store(NamedTuple):
    """Immutable, so that a step which fails leaves the last store as it was."""

    budget: Budget
    written: WeakSet[Run]  # by this store and those before and after it
    runs: tuple[Run, ...] = ()
    extent: Extent = NO_ROWS

    def plus(self, tally: Tally, rows: int) -> "Store":
        """With the sweep of so many rows added."""
        extent = self.extent.join(Extent.of(tally))
        if not len(tally.thresholds):
            return self
        runs = [*self.runs, self._write(iter([tally]), 0, list(self.runs))]
        # Where ties abound, folding each run into the last keeps everything in memory.
        tied = 2 * runs[-1].size <= rows
        if tied and len(runs) > 1 and runs[-2].memory and runs[-2].size <= rows:
            runs = self._merge_last(runs, 2, runs[-2].level)
        fan_in = self.budget.fan_in
        while len(runs) >= fan_in and runs[-fan_in].level == runs[-1].level:
            runs = self._merge_last(runs, fan_in, runs[-1].level + 1)
        return self._replace(runs=tuple(runs), extent=extent)

    def ranges(self) -> Iterator[Tally]:
        return self._merge(list(self.runs))

    def _merge(self, runs: list[Run]) -> Iterator[Tally]:
        return merge(runs, self.budget.rows_for(self.extent.weighted) // 2)

    def _merge_last(self, runs: list[Run], count: int, level: int) -> list[Run]:
        kept = runs[:-count]
        return [*kept, self._write(self._merge(runs[-count:]), level, kept)]

    def _write(self, tallies: Iterator[Tally], level: int, beside: list[Run]) -> Run:
        rows, fan_in, run_bytes, folder = self.budget
        room = run_bytes - sum(run.memory for run in beside)
        run = Run.write(cut(tallies, rows // (2 * fan_in)), level, room, folder)
        self.written.add(run)
        return run

    def delete_other_runs(self) -> None:
        """Those of a failed step, which its traceback would keep alive."""
        for run in set(self.written).difference(self.runs):
            run.delete()
