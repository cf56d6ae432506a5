"""Sweep a score matrix: each column against the rest, all its entries together, or class by class.

A column takes one of two routes, which without weights give the same bits. Most are counted against
a ladder of their positives (`_kernels/ladders.pyx`), a band of adjacent columns at a time. One with
too many positives for that is ordered as any binary problem is.
"""

from collections.abc import Iterator
from typing import NamedTuple, NoReturn

import numpy as np

from scoresweep._data.arrays import changed_while_read
from scoresweep._data.indicators import MISSING, Indicator
from scoresweep._data.labels import Labels
from scoresweep._data.numbers import rows_in_cache, survey_rows
from scoresweep._data.pairs import IndicatorPair
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.arrays.entries import Entries
from scoresweep._kernels.arrays.scanning import score_keys
from scoresweep._kernels.ordering.ladders import Ladders
from scoresweep._kernels.ordering.merging import twice_wrong_pairs
from scoresweep._limits import check_dense_labels
from scoresweep._summaries.counting import count_classes
from scoresweep._summaries.curves import AREA_COUNT
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.multilabel import count_by_label
from scoresweep._summaries.ordering import sweep_statistics
from scoresweep._summaries.search import Best
from scoresweep._summaries.statistics import CurveValues, Statistics, stack_labels
from scoresweep._threads import map_chunks, thread_count
from scoresweep._types import Array

FEW_RUNGS, CACHED_RUNGS, MOST_RUNGS = 1 << 11, 1 << 15, 1 << 18
BAND_BYTES = 256  # of each row: a few cache lines
BAND_ENTRIES = 1 << 18  # the least that pays for a task
BAND_POSITIVES = 1 << 18
TILE_ROWS, MOST_TILE_ROWS = 1024, 1 << 15
TASK_ENTRIES = 1 << 23  # between two chances to answer Ctrl-C
POOLED_TASKS = 8


class Band(NamedTuple):
    first: int
    last: int
    tile_rows: int


def sweep_columns(matrix: ScoreMatrix, statistics: Statistics) -> CurveValues:
    if not ladders_serve(matrix, statistics):
        numbers = np.arange(matrix.shape[1])
        return stack_labels(
            matrix.map_columns(numbers, lambda column: sweep_statistics(column, statistics))
        )
    positives, entries, (rows, width) = positives_of(matrix), entries_of(matrix), matrix.shape
    out, folded = np.empty((AREA_COUNT + 2, width)), np.empty((len(statistics.folds), width))
    most = _most_rungs(rows)
    bands = list(cut_bands(matrix, positives, most))

    def sweep_band(index: int, _: int) -> None:
        first, last, _ = bands[index]
        ladders = Ladders(entries, first, last, positives[first:last])
        counts = count_band(matrix, ladders, bands[index])
        out[:, first:last], folded[:, first:last] = finish(
            ladders, counts, statistics, last - first, matrix.weights is not None
        )

    if bands:
        map_chunks(sweep_band, len(bands), 1)
    curve_values = statistics.answer(out, folded, out[-2], out[-1])
    crowded = np.flatnonzero(positives > most)
    found = matrix.map_columns(crowded, lambda column: sweep_statistics(column, statistics))
    for number, values in zip(crowded.tolist(), found, strict=True):
        curve_values.put(number, values)
    return curve_values


def count_band(matrix: ScoreMatrix, ladders: Ladders, band: Band) -> Array:
    """The weight of the entries at each place on a band's ladders."""
    counts = np.zeros(ladders.places)
    for start, stop in stretches(0, matrix.shape[0], band.last - band.first, band.tile_rows):
        if not ladders.count(start, stop, band.tile_rows, counts):
            explain(matrix)
    return counts


def sweep_pooled(matrix: ScoreMatrix, statistics: Statistics) -> CurveValues:
    positives, (rows, width) = pooled_rungs(matrix, statistics), matrix.shape
    if positives is None:
        return sweep_statistics(matrix.pooled(), statistics)
    ladder = Ladders(entries_of(matrix), 0, width, [positives])

    def count(first: int, last: int) -> Array:
        counts = np.zeros(ladder.places)
        for start, stop in stretches(first, last, width, TILE_ROWS):
            if not ladder.count(start, stop, TILE_ROWS, counts):
                explain(matrix)
        return counts

    grain = max(-(-rows // POOLED_TASKS), (BAND_ENTRIES + 8 * ladder.places) // width)
    total, *others = map_chunks(count, rows, max(grain, 1))
    for counts in others:
        total += counts
    out, folded = finish(ladder, total, statistics, 1, matrix.weights is not None)
    return statistics.answer(out[:, 0], folded[:, 0], *out[-2:, 0])


def pooled_rungs(matrix: ScoreMatrix, statistics: Statistics) -> int | None:
    """How many positives `sweep_pooled` puts on its ladder; None if it orders all the entries."""
    positives, (rows, width) = int(positives_of(matrix).sum()), matrix.shape
    # Logits always get a ladder, since buckets would copy them.
    crowded = positives > _most_rungs(rows * width) and matrix.softmax is None
    return None if crowded or not ladders_serve(matrix, statistics) else positives


def ladders_serve(matrix: ScoreMatrix, statistics: Statistics) -> bool:
    """They keep no scores, so they cannot tell that an infinite one puts point 0 out of reach."""
    if statistics.every_point:
        return False
    searches = any(isinstance(fold, Best) for fold in statistics.folds)
    if not searches or not statistics.meaning.scale.is_given:
        return True
    return survey_rows(matrix.scores.numbers()).high < np.inf


def pairwise_roc_auc(matrix: ScoreMatrix) -> tuple[Array, Array]:
    """After Hand and Till (2001): the AUC of each pair of classes that occur, and its rows."""
    check_dense_labels(matrix.shape[1], "If not, use multi_class='ovr'")
    sizes = positives_of(matrix)
    count = _wrong_by_sorting if sizes.mean() > CACHED_RUNGS else _wrong_by_ladders
    wrong = count(matrix, sizes)
    a, b = np.nonzero(np.triu(np.outer(sizes > 0, sizes > 0), 1))
    twice = 2 * sizes[a] * sizes[b]
    areas = ((twice - wrong[a, b]) / twice + (twice - wrong[b, a]) / twice) / 2
    return areas, sizes[a] + sizes[b]


def _wrong_by_ladders(matrix: ScoreMatrix, sizes: Array) -> Array:
    """At [a, b], twice the pairs in which column a ranks a row of class b above one of class a."""
    entries, (rows, width) = entries_of(matrix), matrix.shape
    bands, wrong = list(cut_bands(matrix, sizes, rows)), np.zeros((width, width), np.int64)

    def count_band(index: int, _: int) -> None:
        first, last, tile_rows = bands[index]
        ladders = Ladders(entries, first, last, sizes[first:last])
        for start, stop in stretches(0, rows, last - first, tile_rows):
            if not ladders.count_wrong_pairs(start, stop, tile_rows, wrong[first:last]):
                explain(matrix)

    map_chunks(count_band, len(bands), 1)
    return wrong


def _wrong_by_sorting(matrix: ScoreMatrix, sizes: Array) -> Array:
    """The same for classes whose ladders would not stay in cache. It holds a key for each entry."""
    width, values, truth = matrix.shape[1], matrix.scores.values, matrix.narrowed().truth
    step = rows_in_cache(width) // 4 + 1
    by_class, ends = np.argsort(truth, kind="stable"), np.r_[0, sizes.cumsum()]

    def sort_class(number: int, _: int) -> Array:
        members = by_class[ends[number] : ends[number + 1]]
        keys = np.empty((width, len(members)), np.int64)
        for start in range(0, len(members), step):
            block = values.take(members[start : start + step], axis=0)
            if (found := score_keys(Column(block))) is None:
                explain(matrix)
            keys[:, start : start + step] = found.reshape(block.shape).T
        keys.sort()
        return keys

    keys = map_chunks(sort_class, width, 1)

    def count_column(number: int, _: int) -> list[int]:
        return [
            0 if theirs is keys[number] else twice_wrong_pairs(keys[number][number], theirs[number])
            for theirs in keys
        ]

    return np.array(map_chunks(count_column, width, 1), np.int64)


def _most_rungs(entries: int) -> int:
    """A ladder pays where positives are few, and one that leaves the cache where they are rare."""
    return max(FEW_RUNGS, min(entries // 8, CACHED_RUNGS), min(entries // 64, MOST_RUNGS))


def entries_of(matrix: ScoreMatrix) -> Entries:
    truth, scores, weights, ignores, softmax = matrix
    return Entries(scores.values, truth, weights, softmax and softmax.table, ignores)


def positives_of(matrix: ScoreMatrix) -> Array:
    """How many each column has, whatever they weigh."""
    if matrix.truth.ndim == 2:
        marks = Indicator("y_true", matrix.truth)
        return np.array(count_by_label(IndicatorPair(marks, marks, None)).tp)
    (classes, rows), width = count_classes(Labels("y_true", matrix.truth)), matrix.shape[1]
    sizes = np.zeros(width + 1, np.int64)  # the last counts the ignored rows
    sizes[classes.astype(np.int64).clip(0, width)] = rows
    return sizes[:-1]


def cut_bands(matrix: ScoreMatrix, positives: Array, most_rungs: int) -> Iterator[Band]:
    """Cut the columns that get a ladder into bands, with at least one for each thread."""
    (rows, width), itemsize = matrix.shape, matrix.scores.values.itemsize
    # Sums of weights round, so their cut must not depend on the threads.
    threads = thread_count() if matrix.weights is None else 4
    threads = min(threads, max(4, width * itemsize // 64))  # narrower ones would share cache lines
    widest = max(min(BAND_BYTES // itemsize, -(-width // threads)), BAND_ENTRIES // rows, 1)
    reached, first = np.r_[0, positives.cumsum()], 0
    stops = np.r_[np.flatnonzero(positives > most_rungs), width]
    while first < width:
        stop = int(stops[stops.searchsorted(first)])
        full = int(reached.searchsorted(reached[first] + BAND_POSITIVES, "right")) - 1
        last = min(first + widest, stop, max(full, first + 1))
        if last > first:
            # A tile is tall enough to pay for bringing each ladder back into the cache.
            rungs = int(reached[last] - reached[first]) // (last - first)
            yield Band(first, last, min(TILE_ROWS * (1 + rungs // 256), MOST_TILE_ROWS))
        first = max(last, first + 1)


def stretches(start: int, stop: int, columns: int, tile_rows: int) -> Iterator[tuple[int, int]]:
    step = max(1, TASK_ENTRIES // columns)
    step -= step % tile_rows if step > tile_rows else 0
    return ((at, min(at + step, stop)) for at in range(start, stop, step))


def finish(
    ladders: Ladders, counts: Array, statistics: Statistics, size: int, weighted: bool
) -> tuple[Array, Array]:
    out = np.empty((AREA_COUNT + 2, size))
    points = ladders.sweep(counts, statistics.wanted, out)
    return out, statistics.of_several(*points, weighted=weighted)


def explain(matrix: ScoreMatrix) -> NoReturn:
    truth = matrix.truth
    matrix.scores.reject_nan(
        truth != MISSING if truth.ndim == 2 else truth[:, None] != matrix.shape[1]
    )
    raise changed_while_read()
