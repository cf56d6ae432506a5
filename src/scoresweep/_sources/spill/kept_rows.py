"""Whole rows in bounded memory, as groups and grades need them."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from scoresweep._sources.groups import GroupSizes, Spans
from scoresweep._sources.row_batches import KeyTypes, RowBatch, join_batches, join_types, regrouped
from scoresweep._sources.spill.disk import Disk, SpillFile

LARGEST_BLOCK = 1 << 25
MOST_WAITING = 256  # batches, beyond which they are joined even if they are small
FAN_OUT = 64  # stretches of spans that the rows are sent to at a time, so that no piece is tiny

ReadAgain = Callable[[], Iterable[RowBatch]]


class RowContents(NamedTuple):
    """A batch, or all the rows as they are saved or handed to another accumulator."""

    types: KeyTypes
    batches: Iterable[RowBatch]


class KeptRows(NamedTuple):
    """Immutable. A quarter of the limit is for blocks, and the later ones go to a file."""

    limit: int
    disk: Disk
    types: KeyTypes | None = None
    like: RowBatch | None = None  # a few rows, in dtypes that hold all the rows exactly
    blocks: tuple[RowBatch | tuple[SpillFile, int], ...] = ()
    block_bytes: int = 0  # of those in memory
    waiting: tuple[RowBatch, ...] = ()
    waiting_bytes: int = 0

    @property
    def _block_size(self) -> int:
        return min(self.limit // 16, LARGEST_BLOCK)

    @property
    def score_dtype(self) -> Any:
        return None if self.like is None or self.like.scores is None else self.like.scores.dtype

    def takes(self, rows: RowContents) -> bool:
        return False

    def needs_emptying(self, rows: RowContents) -> bool:
        return False

    def emptied(self) -> "KeptRows":
        if not self.waiting:
            return self
        block = join_batches(self.waiting) if self.waiting[1:] else self.waiting[0]
        kept, held = self._replace(waiting=(), waiting_bytes=0), self.block_bytes + block.nbytes
        if held <= self.limit // 4:
            return kept._replace(blocks=(*self.blocks, block), block_bytes=held)
        file = self.disk.file(0)
        return kept._replace(blocks=(*self.blocks, (file, *file.append([block]))))  # type: ignore[arg-type]

    def plus(self, rows: RowContents) -> "KeptRows":
        types = rows.types if self.types is None else join_types(self.types, rows.types)
        kept = self._replace(types=types)
        for batch in rows.batches:
            for part in batch.cut(self._block_size):
                kept = kept._plus_copy(join_batches([part]))
        return kept

    def _plus_copy(self, batch: RowBatch) -> "KeptRows":
        # Joining refuses keys and labels of mixed types.
        like = join_batches([*filter(None, [self.like]), batch.extremes()]).extremes()
        kept, size = self, batch.nbytes
        if len(self.waiting) >= MOST_WAITING or self.waiting_bytes + size > self._block_size:
            kept = self.emptied()
        waiting, size = (*kept.waiting, batch), kept.waiting_bytes + size
        return kept._replace(like=like, waiting=waiting, waiting_bytes=size)

    def settled(self) -> "KeptRows":
        return self

    def contents(self) -> RowContents:
        return RowContents(self.types or {}, self.batches())

    def batches(self) -> Iterator[RowBatch]:
        for block in self.blocks:
            yield block if isinstance(block, RowBatch) else block[0].read(block[1])[0]
        yield from regrouped(self.waiting, self._block_size)

    def group_sizes(self) -> GroupSizes:
        """The later keys are joined once they outnumber the earlier, so the cost stays linear."""
        parts, later = list[GroupSizes](), 0
        for batch in self.batches():
            parts.append(GroupSizes.of(batch, self.types or {}))
            if (later := later + len(parts[-1].rows)) > 2 * len(parts[0].rows):
                parts, later = [GroupSizes.join(*parts)], 0
        return GroupSizes.join(*parts)

    def deliver(self, spans: Spans) -> Iterator[ReadAgain]:
        """The numbered rows of each span in turn."""
        return self._deliver(lambda: map(spans.numbered, self.batches()), spans, spans.edges)

    def _deliver(self, rows: ReadAgain, spans: Spans, edges: Any) -> Iterator[ReadAgain]:
        if (count := len(edges) - 1) == 1:
            yield rows
            return
        cuts = np.linspace(0, count, min(count, FAN_OUT) + 1).astype(int)
        try:
            readers = self._send_to_disk(rows, spans, edges[cuts])
        except OSError:  # it is full, so each stretch picks its rows from them all
            readers = [
                functools.partial(_pick, rows, spans, edges[cuts], i) for i in range(len(cuts) - 1)
            ]
        for (first, last), pieces in zip(itertools.pairwise(cuts), readers, strict=True):

            def read(pieces: ReadAgain = pieces) -> Iterator[RowBatch]:
                return regrouped(pieces(), self._block_size)

            yield from self._deliver(read, spans, edges[first : last + 1])

    def _send_to_disk(self, rows: ReadAgain, spans: Spans, edges: Any) -> list[ReadAgain]:
        file, offsets = SpillFile(self.disk), [list[int]() for _ in edges[1:]]
        for batch in rows():
            stretches, pieces = zip(*spans.split(batch, edges), strict=True)
            for stretch, offset in zip(stretches, file.append(pieces), strict=True):
                offsets[stretch].append(offset)
            del batch, pieces  # before the next batch is read
        return [functools.partial(_read_records, file, found) for found in offsets]


def _read_records(file: SpillFile, offsets: list[int]) -> Iterator[RowBatch]:
    return (file.read(offset)[0] for offset in offsets)


def _pick(rows: ReadAgain, spans: Spans, edges: Any, stretch: int) -> Iterator[RowBatch]:
    for batch in rows():
        yield from (piece for found, piece in spans.split(batch, edges) if found == stretch)
