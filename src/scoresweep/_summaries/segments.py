"""Bring each group's rows together, and read the metrics of their top rows."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from scoresweep._data.binary import BinaryRows
from scoresweep._data.grades import GradedRows, check_unweighted
from scoresweep._data.numbering import Adjacent, RowNumbers, unsigned
from scoresweep._data.numbers import Scores
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.counts.grouping import add_by_group
from scoresweep._kernels.ordering import gathering
from scoresweep._kernels.ordering.segments import Segments
from scoresweep._kernels.ordering.toprows import find_places
from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.top_rows import Places, Top
from scoresweep._threads import SCAN_ROWS, map_chunks
from scoresweep._types import Array

T = TypeVar("T")
Groups = slice | Array  # the numbers of some groups
STRETCH_ROWS = 1 << 16  # whose keys stay in cache
ADJACENT_ROWS = 1 << 18  # which are read in order, so that a longer stretch only spares calls
MOST_STRETCHES = 1024  # whose ends stay in cache while rows are scattered to them
MOST_CHUNKS = 64


def map_segments(
    rows: BinaryRows, numbers: RowNumbers, groups: int, work: Callable[[Segments, Groups], T]
) -> list[T]:
    """`work` gets the rows of some groups, and which those are. Each group comes once.

    `Adjacent` numbers must all differ. The rows may have several entries each, one for each label.
    """
    source, grades = (
        rows.for_kernel(),
        Column(rows.grades) if isinstance(rows, GradedRows) else None,
    )
    if isinstance(numbers, Adjacent):
        edges, order = numbers
        edges = edges if edges[-1] == source.size else edges * (source.size // edges[-1])
        cuts = np.unique([*edges.searchsorted(np.arange(0, source.size, ADJACENT_ROWS)), groups])
        is_sorted = bool((order[1:] > order[:-1]).all())

        def read(task: int, _: int) -> T:
            first, last = cuts[task : task + 2]
            segments = gathering.adjacent_segments(source, edges[first : last + 1], grades)
            if segments is None:
                rows.explain()
            return work(segments, slice(first, last) if is_sorted else order[first:last])

        return map_chunks(read, len(cuts) - 1, 1)
    width = source.size // len(numbers)
    numbers = unsigned(numbers if width == 1 else numbers.repeat(width))
    wanted = min(-(-source.size // STRETCH_ROWS), MOST_STRETCHES)
    shift = min((groups // wanted).bit_length(), gathering.MOST_SHIFT)
    grain = max(SCAN_ROWS, -(-source.size // MOST_CHUNKS))

    def count(start: int, stop: int) -> Array:
        counts = np.zeros((((groups - 1) >> shift) + 1, 1))
        add_by_group(numbers[start:stop] >> shift, None, None, counts)
        return counts[:, 0]

    def scatter(start: int, stop: int) -> bool:
        return stretches.scatter(start // grain, start, numbers[start:stop])

    counts = map_chunks(count, source.size, grain)
    stretches = gathering.Stretches(source, grades, groups, shift, counts)
    if not all(map_chunks(scatter, source.size, grain)):
        rows.explain()
    return map_chunks(
        lambda first, last: work(stretches.segments(first >> shift), slice(first, last)),
        groups,
        1 << shift,
    )


def top_reader(rows: BinaryRows, tops: tuple[Top, ...]) -> Callable[[Segments], dict[Top, Array]]:
    """A function that gives each of these statistics for each group of some segments."""
    check_unweighted(rows.weights)
    last_key = _last_retrieved_key(rows.scores)

    def read(segments: Segments) -> dict[Top, Array]:
        relevant, found = segments.counts()[1], {}
        for ideal in {top.ideal for top in tops}:
            wanted = [top for top in tops if top.ideal == ideal]
            depth = max(1 if top.only_first else top.depth for top in wanted)
            table, sizes = find_places(
                segments, int(min(depth, rows.scores.values.size)), ideal, last_key
            )
            places, groups = Places(*table.T), np.repeat(np.arange(segments.size), sizes)
            for top in wanted:
                terms = np.where(places.rank <= top.depth, top.term(places), 0)
                sums = np.bincount(groups, terms, segments.size)
                found[top] = Ratio(sums, relevant if top.per_relevant else relevant > 0).value()
        return found

    return read


def _last_retrieved_key(scores: Scores) -> int:
    """The key just before that of minus infinity, or the last of all if no score can be that."""
    if scores.originals is not None and scores.originals[0] == -np.inf:
        lowest = np.zeros(1, scores.values.dtype)
    elif scores.values.dtype.kind == "f":
        lowest = np.full(1, -np.inf, scores.values.dtype)
    else:
        return np.iinfo(np.int64).max
    return int(scores.with_values(lowest).keys(0, 1)[0]) - 1
