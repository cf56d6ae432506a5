"""Sorted runs of entries, in memory or in temporary files, and their merge."""

import itertools
import os
import pickle
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from scoresweep._engines.streamed.entries import Entries, join
from scoresweep._inputs.arrays import concatenate_exactly, exact_common_type
from scoresweep._summaries.tally import Tally
from scoresweep._types import Array


class Run:
    """Distinct scores in falling order, cut into pieces. It never changes once it is written.

    Its file lasts as long as the object, or until `delete` or the interpreter's exit.
    """

    def __init__(self, level: int) -> None:
        self.level = level  # how many rounds of merging made it
        self.size = self.memory = 0
        self._pieces: list[Entries] = []
        self._path: str | None = None
        self._remove: weakref.finalize[[str, int], Run] | None = None

    @classmethod
    def write(cls, pieces: Iterator[Entries], level: int, room: int, folder: str | None) -> "Run":
        """In memory if it takes at most `room` bytes."""
        run = cls(level)
        for piece in pieces:
            run._pieces.append(Entries(*(array.copy() for array in piece)))
            run.size, run.memory = run.size + piece.size, run.memory + piece.nbytes
            if run.memory > room:
                run._spill(pieces, folder)
        return run

    def _spill(self, rest: Iterator[Entries], folder: str | None) -> None:
        import tempfile  # slow to import

        held, self._pieces, self.size, self.memory = self._pieces, [], 0, 0
        try:
            handle, self._path = tempfile.mkstemp(".run", "scoresweep-", folder)
            self._remove = weakref.finalize(self, _remove, self._path, os.getpid())
            with open(handle, "wb") as file:
                for piece in itertools.chain(_drain(held), rest):
                    pickle.dump(tuple(piece), file, protocol=5)
                    self.size += piece.size
        except BaseException:
            self.delete()
            raise

    def delete(self) -> None:
        if self._remove:
            self._remove()

    def __iter__(self) -> Iterator[Entries]:
        if self._path is None:
            yield from self._pieces
            return
        # Opened for each piece, since a merge reads more runs than a process may have files open.
        offset = done = 0
        while done < self.size:
            with open(self._path, "rb") as file:
                file.seek(offset)
                piece, offset = Entries(*pickle.load(file)), file.tell()
            done += piece.size
            yield piece


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's files alone
        with suppress(FileNotFoundError):
            os.remove(path)


def _drain(pieces: list[Entries]) -> Iterator[Entries]:
    pieces.reverse()
    while pieces:
        yield pieces.pop()


def cut(tallies: Iterable[Tally], size: int) -> Iterator[Entries]:
    for entries in map(Entries.of, tallies):
        yield from (entries.part(start, start + size) for start in range(0, entries.size, size))


class _Reader:
    def __init__(self, run: Run) -> None:
        self._pieces, self.unread = iter(run), run.size
        self.held: list[Entries] = []

    def fill(self, share: int) -> Array:
        """Hold at least `share` entries if there are that many. Return the last score held."""
        size = sum(piece.size for piece in self.held)
        while self.unread and size < share:
            self.held.append(piece := next(self._pieces))
            self.unread, size = self.unread - piece.size, size + piece.size
        return self.held[-1].scores[-1:]

    def take(self, floor: Array | None) -> Iterator[Entries]:
        """The held entries from `floor` up."""
        while self.held:
            piece = self.held[0]
            count = piece.size if floor is None else _count_at_least(piece.scores, floor)
            if count < piece.size:
                self.held[0] = piece.part(count, None)
                yield from [piece.part(0, count)] if count else []
                return
            yield self.held.pop(0)


def merge(runs: list[Run], room: int) -> Iterator[Tally]:
    """The sweeps of consecutive ranges of scores, falling, holding about `room` entries at a time.

    A run's unread scores lie below the last one it holds. So the highest such score, among the
    runs with more to come, ends a range that is complete.
    """
    readers = [_Reader(run) for run in runs if run.size]
    while readers:
        lasts = [reader.fill(max(1, room // len(readers))) for reader in readers]
        lasts = [last for last, reader in zip(lasts, readers, strict=True) if reader.unread]
        floor = concatenate_exactly(lasts).max(keepdims=True) if lasts else None
        yield join([piece for reader in readers for piece in reader.take(floor)]).tally()
        readers = [reader for reader in readers if reader.unread or reader.held]


def _count_at_least(falling: Array, floor: Array) -> int:
    if falling.dtype != floor.dtype:
        common = exact_common_type(falling, floor)
        falling, floor = falling.astype(common), floor.astype(common)
    if falling[-1] >= floor[0]:
        return len(falling)
    return int(np.count_nonzero(falling >= floor)) if falling[0] >= floor[0] else 0
