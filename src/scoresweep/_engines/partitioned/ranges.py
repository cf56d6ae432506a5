"""Exact threshold metrics on a cluster, in two passes over the input.

The first finds the class totals and samples each partition's distinct scores. Their quantiles cut
the scores into as many ranges as there are partitions. The second sends every partition's folded
entries to their ranges by Dask's shuffle, and scores each range where it lands.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.plan import Plan
from scoresweep._engines.partitioned.blocks import dask, reduce_tree, task_of
from scoresweep._engines.streamed.entries import Entries
from scoresweep._engines.streamed.extents import Extent, Seen
from scoresweep._engines.streamed.ranges import RangeSums, Request, make_request
from scoresweep._extras import load
from scoresweep._inputs.binary import read_batch
from scoresweep._inputs.settings import Settings
from scoresweep._objects.report import Report
from scoresweep._problems.masks import Mask
from scoresweep._reduce.ordering import sweep_tally
from scoresweep._summaries.tally import Tally
from scoresweep._threads import threads
from scoresweep._types import Array

SAMPLES_A_PARTITION = 128


class Survey(NamedTuple):
    extent: Extent
    seen: Seen
    scores: list[Array]
    shares: list[Array]  # how many entries each sampled score stands for


def evaluate_blocks(blocks: list[Any], plan: Plan | None, settings: Settings) -> Report:
    reading = dask.delayed(_Reader(settings), traverse=False)
    surveys = [dask.delayed(_survey)(block, reading, i) for i, block in enumerate(blocks)]
    survey = reduce_tree(_join_surveys, surveys).compute()
    request = make_request(plan, settings, survey.extent, survey.seen)
    if request.extent.ends.dtype.kind == "O" or request.extent.ends.itemsize > 8:
        raise TypeError("y_score must have a dtype of at most 64 bits to be shuffled")
    floors = _floors(survey, len(blocks))
    shared = dask.delayed(_Shared(request, floors), traverse=False)
    frames = load("dask.dataframe", "dask").from_delayed(
        [dask.delayed(_entries_by_range)(block, shared, i) for i, block in enumerate(blocks)],
        meta=_frame(request, *np.empty((5, 0))),
        verify_meta=False,
    )
    ranges = frames.set_index("range", divisions=list(range(len(floors) + 2))).to_delayed()
    return request.report(
        dask.compute(*(dask.delayed(_sum_range)(part, shared) for part in ranges))
    )


# Dask leaves objects of these two classes unopened.


class _Reader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def sweep(self, block: tuple[Any, ...], partition: int) -> tuple[Tally, Seen]:
        (y_true, y_score, weights), settings = (*block, None)[:3], self._settings
        with task_of(partition):
            rows, sides, codes = read_batch(
                y_true, y_score, settings.pos_label, weights, settings.ignore_label
            )
            return sweep_tally(rows), Seen.of(rows, sides, Mask.of(y_true, codes, settings.task))


class _Shared:
    """What every task of the second pass needs."""

    def __init__(self, request: Request, floors: Array) -> None:
        self.reader, self.request, self.floors = _Reader(request.settings), request, floors


def _survey(block: tuple[Any, ...], reader: _Reader, partition: int) -> Survey:
    tally, seen = reader.sweep(block, partition)
    size = len(tally.thresholds)
    count = min(size, SAMPLES_A_PARTITION)
    # Partitions are often alike, so each samples at its own offset.
    offset = np.random.default_rng(partition).random()
    places = ((np.arange(count) + offset) * size / max(count, 1)).astype(np.int64)
    shares = np.full(count, size / max(count, 1))
    return Survey(Extent.of(tally), seen, [tally.thresholds.take(places, mode="clip")], [shares])


def _join_surveys(*surveys: Survey) -> Survey:
    extents, seen, scores, shares = zip(*surveys, strict=True)
    return Survey(
        functools.reduce(Extent.join, extents),
        functools.reduce(Seen.join, seen),
        [part for parts in scores for part in parts],
        [part for parts in shares for part in parts],
    )


def _floors(survey: Survey, ranges: int) -> Array:
    """The lowest score of each range but the last, falling."""
    scores = np.concatenate([part.astype(survey.extent.ends.dtype) for part in survey.scores])
    order = np.argsort(scores)
    reached = np.concatenate(survey.shares)[order].cumsum()
    places = reached.searchsorted(np.arange(1, ranges) * reached[-1] / ranges)
    return np.unique(scores[order[places]])[::-1]


def _entries_by_range(block: tuple[Any, ...], shared: _Shared, partition: int) -> Any:
    """Each range also gets one row that holds this partition's counts above the range."""
    tally, _ = shared.reader.sweep(block, partition)
    scores = tally.thresholds.astype(shared.floors.dtype, copy=False)
    starts = np.r_[0, len(scores) - scores[::-1].searchsorted(shared.floors)]
    numbers = np.arange(len(starts))
    return _frame(
        shared.request,
        np.r_[np.repeat(numbers, np.diff(starts, append=len(scores))), numbers],
        np.r_[scores, np.zeros(len(starts), scores.dtype)],
        np.r_[np.diff(tally.tp), tally.tp[starts]],
        np.r_[np.diff(tally.fp), tally.fp[starts]],
        above=np.arange(len(scores) + len(starts)) >= len(scores),
    )


def _frame(
    request: Request, ranges: Array, scores: Array, positives: Array, negatives: Array, above: Array
) -> Any:
    dtype = request.extent.ends.dtype
    amounts = np.float64 if request.extent.weighted else np.int64
    columns = {
        "range": ranges.astype(np.int32),
        "score": scores.astype(np.float32 if dtype == np.float16 else dtype, copy=False),
        "positives": positives.astype(amounts, copy=False),
        "negatives": negatives.astype(amounts, copy=False),
        "above": above.astype(bool, copy=False),
    }
    return load("pandas", "dask").DataFrame(columns, copy=False)


def _sum_range(frame: Any, shared: _Shared) -> RangeSums:
    above = frame["above"].to_numpy()
    columns = [frame[name].to_numpy() for name in ("score", "positives", "negatives")]
    before = (math.fsum(column[above]) for column in columns[1:])
    with threads(1):
        tally = Entries(*(column[~above] for column in columns)).tally()
        return shared.request.sum_range(tally, *before)
