"""Sorted runs of entries, in memory or on disk, and their merge."""

import bisect
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, cast

import numpy as np

from scoresweep._sources.spill.disk import SpillFile
from scoresweep._sources.spill.entries import ScoreCounts, join
from scoresweep._summaries.curves import Curves
from scoresweep._threads import thread_count

LEAST_READ_AHEAD = 1 << 14  # the entries of a range that pay for a thread


class SortedRun(NamedTuple):
    """Distinct scores in falling order, cut into pieces, which lie in `held` or in the file."""

    level: int  # how many rounds of merging made it
    size: int
    held: tuple[ScoreCounts, ...] = ()
    file: SpillFile | None = None
    start: int = 0

    @classmethod
    def write(
        cls,
        pieces: Iterator[ScoreCounts],
        level: int,
        room: int,
        find_file: Callable[[], SpillFile],
        together: int,
    ) -> "SortedRun":
        """In memory if it takes at most `room` bytes, or else written `together` at a time."""
        held: list[ScoreCounts] = []
        for piece in pieces:
            held.append(ScoreCounts(*(array.copy() for array in piece)))
            if (room := room - piece.nbytes) < 0:
                break
        else:
            return cls(level, sum(piece.size for piece in held), tuple(held))
        file, size, pieces = find_file(), 0, itertools.chain(_drain(held), pieces)
        start = file.size
        while group := list(itertools.islice(pieces, together)):
            file.append(map(_packed, group))
            size += sum(piece.size for piece in group)
        return cls(level, size, (), file, start)

    @property
    def memory(self) -> int:
        return sum(piece.nbytes for piece in self.held)

    def pieces(self) -> Iterator[ScoreCounts]:
        yield from self.held
        offset, done = self.start, 0
        while self.file and done < self.size:
            record, offset = self.file.read(offset)
            yield (piece := _unpacked(record))
            done += piece.size


def _drain(pieces: list[ScoreCounts]) -> Iterator[ScoreCounts]:
    pieces.reverse()
    while pieces:
        yield pieces.pop()


def _packed(piece: ScoreCounts) -> list[Any]:
    """Plain bytes pickle several times as fast as small arrays."""
    return [
        array if array.dtype.hasobject else (array.tobytes(), array.dtype.str) for array in piece
    ]


def _unpacked(record: list[Any]) -> ScoreCounts:
    return ScoreCounts(*(np.frombuffer(*item) if type(item) is tuple else item for item in record))


def cut(parts: Iterable[ScoreCounts], size: int) -> Iterator[ScoreCounts]:
    for entries in parts:
        yield from (entries.part(start, start + size) for start in range(0, entries.size, size))


def merge(
    runs: Sequence[SortedRun], dtype: np.dtype[np.generic], room: int, spare_pieces: int
) -> Iterator[Curves]:
    """The sweeps of consecutive ranges of scores, falling, each of up to about `room` entries."""
    ranges = _gather(runs, dtype, room, spare_pieces)
    overlaps = thread_count() > 1 and room >= LEAST_READ_AHEAD and any(run.file for run in runs)
    return map(ScoreCounts.curve, _read_ahead(ranges) if overlaps else ranges)


def _read_ahead(ranges: Iterator[ScoreCounts]) -> Iterator[ScoreCounts]:
    """Another thread gathers the next range while this one is swept."""
    found: list[ScoreCounts | BaseException | None] = []

    def fetch() -> None:
        try:
            found.append(next(ranges, None))
        except BaseException as error:
            found.append(error)

    fetch()
    while isinstance(found[0], ScoreCounts):
        entries, helper = found.pop(), threading.Thread(target=fetch)
        try:
            helper.start()
        except RuntimeError:  # the system has no thread to spare, or Python is exiting
            fetch()
        try:
            yield cast(ScoreCounts, entries)
        finally:
            if helper.ident:
                helper.join()
    if found[0] is not None:
        raise cast(BaseException, found.pop())


def _gather(
    runs: Sequence[SortedRun], dtype: np.dtype[np.generic], room: int, spare_pieces: int
) -> Iterator[ScoreCounts]:
    """The entries of each range, in no order.

    A run's unread scores lie below the last one that was read from it. So the highest such score,
    among the runs with more to come, ends a range that is complete, and its run is read next.
    It holds a piece of each run, and `spare_pieces` more. `dtype` holds every score exactly.
    """
    held: list[ScoreCounts] = []
    waiting: list[tuple[Any, Iterator[ScoreCounts], int]] = []  # by their last scores, rising

    def read(pieces: Iterator[ScoreCounts], unread: int) -> None:
        scores, positives, negatives = next(pieces)
        held.append(ScoreCounts(scores := scores.astype(dtype, copy=False), positives, negatives))
        if unread > len(scores):
            bisect.insort(waiting, (scores[-1], pieces, unread - len(scores)), key=itemgetter(0))

    for run in runs:
        if run.size:
            read(run.pieces(), run.size)
    while held or waiting:
        while waiting and len(held) < len(runs) + spare_pieces:
            read(*waiting.pop()[1:])
        floors = [last for last, _, _ in waiting[-1:]] + _floor_for(held, room)
        taken, held[:] = _split(held, max(floors)) if floors else (held[:], [])
        entries = join(taken)
        del taken
        yield entries


def _floor_for(pieces: list[ScoreCounts], room: int) -> list[Any]:
    """A score with not quite `room` entries at or above it, unless all of them fit."""
    if sum(len(piece.scores) for piece in pieces) <= room:
        return []
    stride = max(1, room // (4 * len(pieces)))
    sample = np.concatenate([piece.scores[stride - 1 :: stride] for piece in pieces])
    place = max(0, len(sample) - max(1, 3 * room // (4 * stride)))
    return [np.partition(sample, place)[place]]


def _split(pieces: list[ScoreCounts], floor: Any) -> tuple[list[ScoreCounts], list[ScoreCounts]]:
    """The entries from `floor` up, and the others."""
    above, below = [], []
    for piece in pieces:
        scores, positives, negatives = piece
        if scores[-1] >= floor:
            above.append(piece)
        elif scores[0] < floor:
            below.append(piece)
        else:
            count = len(scores) - int(scores[::-1].searchsorted(floor))
            above.append(ScoreCounts(scores[:count], positives[:count], negatives[:count]))
            below.append(ScoreCounts(scores[count:], positives[count:], negatives[count:]))
    return above, below
