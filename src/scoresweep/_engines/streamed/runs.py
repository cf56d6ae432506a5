"""Sorted runs of entries, in memory or on disk, and their merge."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from scoresweep._engines.streamed.disk import Spool
from scoresweep._engines.streamed.entries import Entries, join
from scoresweep._summaries.tally import Tally


class Run(NamedTuple):
    """Distinct scores in falling order, cut into pieces, which lie in `held` or in the spool."""

    level: int  # how many rounds of merging made it
    size: int
    held: tuple[Entries, ...] = ()
    spool: Spool | None = None
    start: int = 0

    @classmethod
    def write(
        cls, pieces: Iterator[Entries], level: int, room: int, find_spool: Callable[[], Spool]
    ) -> "Run":
        """In memory if it takes at most `room` bytes."""
        held: list[Entries] = []
        for piece in pieces:
            held.append(Entries(*(array.copy() for array in piece)))
            if (room := room - piece.nbytes) < 0:
                break
        else:
            return cls(level, sum(piece.size for piece in held), tuple(held))
        spool, size = find_spool(), 0
        start = spool.size
        for piece in itertools.chain(_drain(held), pieces):
            spool.append(_packed(piece))
            size += piece.size
        return cls(level, size, (), spool, start)

    @property
    def memory(self) -> int:
        return sum(piece.nbytes for piece in self.held)

    def pieces(self) -> Iterator[Entries]:
        yield from self.held
        offset, done = self.start, 0
        while self.spool and done < self.size:
            record, offset = self.spool.read(offset)
            yield (piece := _unpacked(record))
            done += piece.size


def _drain(pieces: list[Entries]) -> Iterator[Entries]:
    pieces.reverse()
    while pieces:
        yield pieces.pop()


def _packed(piece: Entries) -> list[Any]:
    """Plain bytes pickle several times as fast as small arrays."""
    return [own if own.dtype.hasobject else (own.tobytes(), own.dtype.str) for own in piece]


def _unpacked(record: list[Any]) -> Entries:
    return Entries(*(np.frombuffer(*own) if type(own) is tuple else own for own in record))


def cut(parts: Iterable[Entries], size: int) -> Iterator[Entries]:
    for entries in parts:
        yield from (entries.part(start, start + size) for start in range(0, entries.size, size))


def merge(
    runs: list[Run], dtype: np.dtype[np.generic], room: int, spare_pieces: int
) -> Iterator[Tally]:
    """The sweeps of consecutive ranges of scores, falling, each of up to about `room` entries.

    A run's unread scores lie below the last one that was read from it. So the highest such score,
    among the runs with more to come, ends a range that is complete, and its run is read next.
    It holds a piece of each run, and `spare_pieces` more. `dtype` holds every score exactly.
    """
    held: list[Entries] = []
    waiting: list[tuple[Any, Iterator[Entries], int]] = []  # by their last scores, rising

    def read(pieces: Iterator[Entries], unread: int) -> None:
        scores, positives, negatives = next(pieces)
        held.append(Entries(scores := scores.astype(dtype, copy=False), positives, negatives))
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
        entries = [join(taken)]
        del taken
        yield entries.pop().tally()  # so that nothing else is kept while the range is used


def _floor_for(pieces: list[Entries], room: int) -> list[Any]:
    """A score with not quite `room` entries at or above it, unless all of them fit."""
    if sum(len(piece.scores) for piece in pieces) <= room:
        return []
    stride = max(1, room // (4 * len(pieces)))
    sample = np.concatenate([piece.scores[stride - 1 :: stride] for piece in pieces])
    place = max(0, len(sample) - max(1, 3 * room // (4 * stride)))
    return [np.partition(sample, place)[place]]


def _split(pieces: list[Entries], floor: Any) -> tuple[list[Entries], list[Entries]]:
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
            above.append(Entries(scores[:count], positives[:count], negatives[:count]))
            below.append(Entries(scores[count:], positives[count:], negatives[count:]))
    return above, below
