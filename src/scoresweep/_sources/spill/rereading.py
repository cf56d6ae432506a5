"""Sort while the disk is full: slowly, by reading all the rows for each range of scores."""

import functools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from scoresweep._data.binary import BinaryRows
from scoresweep._sources.spill.entries import ScoreCounts, join
from scoresweep._sources.spill.extents import NO_ROWS, Extent
from scoresweep._summaries.curves import Curves
from scoresweep._summaries.ordering import sweep_curve

ReadParts = Callable[[], Iterable[BinaryRows]]
ReadRanges = Callable[[], Iterable[Curves]]  # the sweep of each range of scores, falling


def reread_ranges(read: ReadParts, room: int) -> tuple[ReadRanges, Extent]:
    """Each range has up to `room` distinct scores."""
    extent = functools.reduce(Extent.join, map(Extent.of, map(sweep_curve, read())), NO_ROWS)
    return functools.partial(_ranges, read, room), extent


def _ranges(read: ReadParts, room: int) -> Iterator[Curves]:
    ceiling = None
    while True:
        highest: list[ScoreCounts] = []
        for rows in read():
            entries = ScoreCounts.of(sweep_curve(rows))
            first = 0 if ceiling is None else int(np.count_nonzero(entries.scores >= ceiling))
            if first < entries.size:
                joined = join([*highest, entries.part(first, first + room)])
                highest = [ScoreCounts.of(joined.curve()).part(0, room)]
        if not highest or not highest[0].size:
            return
        ceiling = highest[0].scores[-1]
        yield highest[0].curve()
