"""Bring each group's rows together, and read the metrics of the top rows off them."""

from collections.abc import Callable

import numpy as np

from scoresweep._data.arrays import changed_while_read
from scoresweep._data.binary import BinaryRows
from scoresweep._data.grades import GradedRows, check_unweighted
from scoresweep._data.numbers import Scores
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.ordering.segments import Cursors, Segments
from scoresweep._kernels.ordering.toprows import find_places
from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.statistics import CurveValues
from scoresweep._summaries.top_rows import Places, Top
from scoresweep._threads import SCAN_ROWS, fill_lanes, map_chunks
from scoresweep._types import Array

TASK_ROWS = 1 << 18


def gather(rows: BinaryRows, numbers: Array, groups: int) -> Segments:
    source = rows.for_kernel()
    if source.size != len(numbers):  # each row has an entry for every label
        numbers = np.broadcast_to(numbers[:, None], (len(numbers), source.size // len(numbers)))
    column = Column(numbers)
    grades = Column(rows.grades) if isinstance(rows, GradedRows) else None
    # Each lane has a cursor for every group, so many groups get few lanes.
    grain = max(SCAN_ROWS, groups)
    lanes = fill_lanes(
        lambda _: Cursors(groups),
        lambda lane, a, b: lane.count(column, a, b),
        column.size,
        grain,
    )
    assert lanes is not None
    segments = Segments(lanes, source.weighted)

    def place(index: int, _: int) -> bool:
        lane = lanes[index]
        return all(
            segments.place(lane, source, column, start, min(start + grain, lane.stop), grades)
            for start in range(lane.start, lane.stop, grain)
        )

    if not all(map_chunks(place, len(lanes), 1)):
        rows.explain()
    if not segments.is_full():
        raise changed_while_read()
    return segments


def for_stretches_of_groups(segments: Segments, work: Callable[[int, int], None]) -> None:
    """`work(first, last)` on about equal rows, so that a giant keeps no small group waiting."""
    ends = segments.ends
    cuts = np.unique([0, *ends.searchsorted(np.arange(0, ends[-1], TASK_ROWS)), len(ends)])
    map_chunks(lambda task, _: work(*cuts[task : task + 2].tolist()), len(cuts) - 1, 1)


def top_statistics(rows: BinaryRows, segments: Segments, tops: tuple[Top, ...]) -> CurveValues:
    check_unweighted(rows.weights)
    records, ends = np.asarray(segments.memory), segments.ends
    last_key = _last_retrieved_key(rows.scores)
    curve_values = CurveValues(
        {top: np.empty(len(ends)) for top in tops}, *np.empty((2, len(ends)))
    )

    def read(first: int, last: int) -> None:
        start = ends[first - 1] if first else 0
        for ideal in {top.ideal for top in tops}:
            wanted = [top for top in tops if top.ideal == ideal]
            depth = min(max(1 if top.only_first else top.depth for top in wanted), len(records))
            table, (sizes, relevant, others) = find_places(
                records[start:], ends[first:last] - start, int(depth), ideal, last_key
            )
            curve_values.positives[first:last] = relevant
            curve_values.negatives[first:last] = others
            places, groups = Places(*table.T), np.repeat(np.arange(last - first), sizes)
            for top in wanted:
                terms = np.where(places.rank <= top.depth, top.term(places), 0)
                sums = np.bincount(groups, terms, last - first)
                divisors = relevant if top.per_relevant else relevant > 0
                curve_values.values[top][first:last] = Ratio(sums, divisors).value()

    for_stretches_of_groups(segments, read)
    return curve_values


def _last_retrieved_key(scores: Scores) -> int:
    """The key just before that of minus infinity, or the last of all if no score can be that."""
    if scores.originals is not None and scores.originals[0] == -np.inf:
        lowest = np.zeros(1, scores.values.dtype)
    elif scores.values.dtype.kind == "f":
        lowest = np.full(1, -np.inf, scores.values.dtype)
    else:
        return np.iinfo(np.int64).max
    return int(scores.with_values(lowest).keys(0, 1)[0]) - 1
