"""Exact threshold metrics on a cluster, in two passes over the input.

The first finds the class totals and samples each partition's distinct scores. Their quantiles cut
the scores into ranges. The second sends every partition's folded entries to their ranges, and
scores each range where it lands.
"""

import operator
from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.plan import Plan
from scoresweep._engines.partitioned.blocks import Block
from scoresweep._engines.partitioned.exchange import Records, exchange
from scoresweep._engines.partitioned.graph import Graph, Key
from scoresweep._engines.streamed.entries import Entries
from scoresweep._engines.streamed.extents import Extent, Seen
from scoresweep._engines.streamed.ranges import RangeSums, Request, make_request
from scoresweep._inputs.binary import read_batch
from scoresweep._inputs.settings import Settings
from scoresweep._objects.report import Report
from scoresweep._problems.masks import Mask
from scoresweep._reduce.ordering import sweep_tally
from scoresweep._summaries.tally import Tally
from scoresweep._types import Array

SAMPLES_A_PARTITION = 128
LEAST_RANGE = 1 << 18  # the entries that pay for a range's tasks


class Survey(NamedTuple):
    extent: Extent
    seen: Seen
    scores: list[Array]
    shares: list[Array]  # how many entries each sampled score stands for


def evaluate_blocks(
    graph: Graph, blocks: list[Key], plan: Plan | None, settings: Settings
) -> Report:
    surveys = [graph.add(_survey, block, settings=settings) for block in blocks]
    (survey,) = graph.compute([graph.join(_join_surveys, surveys)])
    request = make_request(plan, settings, survey.extent, survey.seen)
    if request.extent.ends.dtype.kind == "O" or request.extent.ends.itemsize > 8:
        raise TypeError("y_score must have a dtype of at most 64 bits to be shuffled")
    entries = round(sum(shares.sum() for shares in survey.shares))
    floors = _floors(survey, min(len(blocks), -(-entries // LEAST_RANGE)))
    shared, cuts = graph.share(request), graph.share(floors)
    split = [graph.add(_split, block, shared, cuts) for block in blocks]
    above = graph.join(operator.add, [graph.add(_counts_above, own) for own in split])
    parts = [graph.add(_records, own) for own in split]
    ranges = exchange(graph, parts, _dtypes(request), len(floors) + 1, request.extent.weighted)
    sums = [graph.add(_sum_range, own, shared, above, number=i) for i, own in enumerate(ranges)]
    return request.report(graph.compute(sums))


def _sweep(block: Block, settings: Settings) -> tuple[Tally, Seen]:
    y_true, y_score, weights = map(block.inputs.get, ("y_true", "y_score", "sample_weight"))
    with block.located():
        rows, sides, codes = read_batch(
            y_true, y_score, settings.pos_label, weights, settings.ignore_label
        )
        return sweep_tally(rows), Seen.of(rows, sides, Mask.of(y_true, codes, settings.task))


def _survey(block: Block, settings: Settings) -> Survey:
    tally, seen = _sweep(block, settings)
    size = len(tally.thresholds)
    count = min(size, SAMPLES_A_PARTITION)
    # Partitions are often alike, so each samples at its own offset.
    offset = np.random.default_rng(block.number).random()
    places = ((np.arange(count) + offset) * size / max(count, 1)).astype(np.int64)
    shares = np.full(count, size / max(count, 1))
    return Survey(Extent.of(tally), seen, [tally.thresholds.take(places, mode="clip")], [shares])


def _join_surveys(a: Survey, b: Survey) -> Survey:
    return Survey(
        a.extent.join(b.extent), a.seen.join(b.seen), a.scores + b.scores, a.shares + b.shares
    )


def _floors(survey: Survey, ranges: int) -> Array:
    """The lowest score of each range but the last, falling."""
    scores = np.concatenate([part.astype(survey.extent.ends.dtype) for part in survey.scores])
    order = np.argsort(scores)
    reached = np.concatenate(survey.shares)[order].cumsum()
    places = reached.searchsorted(np.arange(1, ranges) * reached[-1] / ranges)
    return np.unique(scores[order[places]])[::-1]


def _dtypes(request: Request) -> dict[str, Any]:
    dtype = request.extent.ends.dtype
    amounts = np.float64 if request.extent.weighted else np.int64
    score = np.float32 if dtype == np.float16 else dtype
    return {"target": np.int32, "score": score, "positives": amounts, "negatives": amounts}


def _split(block: Block, request: Request, floors: Array) -> tuple[Records, Array]:
    """The partition's entries, and its TP and FP above each range."""
    tally, _ = _sweep(block, request.settings)
    scores = tally.thresholds.astype(floors.dtype, copy=False)
    starts = np.r_[0, len(scores) - scores[::-1].searchsorted(floors)]
    targets = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(scores)))
    columns = targets, scores, np.diff(tally.tp), np.diff(tally.fp)
    typed = zip(_dtypes(request).items(), columns, strict=True)
    records = {name: column.astype(dtype, copy=False) for (name, dtype), column in typed}
    return records, np.column_stack([tally.tp[starts], tally.fp[starts]])


def _records(split: tuple[Records, Array]) -> Records:
    return split[0]


def _counts_above(split: tuple[Records, Array]) -> Array:
    return split[1]


def _sum_range(records: Records, request: Request, above: Array, number: int) -> RangeSums:
    tally = Entries(records["score"], records["positives"], records["negatives"]).tally()
    return request.sum_range(tally, *above[number])
