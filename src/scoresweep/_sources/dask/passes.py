"""Answer a plan from blocks of rows, in one pass or, if it sweeps the scores, in two.

The first pass gives the counts and the sums, and decides how each sweep is made. The second counts
the columns that have few positives against shared ladders, and sends all other scores to ranges.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.binary import BinaryRows
from scoresweep._sources.dask.blocks import Block
from scoresweep._sources.dask.exchange import Pieces, exchange
from scoresweep._sources.dask.first_pass import (
    Fingerprint,
    FirstPass,
    join_optional,
    sweeps_of,
)
from scoresweep._sources.dask.graph import Graph, Key
from scoresweep._sources.dask.ranges import RangedEntries, Ranges
from scoresweep._sources.groups import Part
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.merged import Question
from scoresweep._sources.spill.ranges import RangeSweep
from scoresweep._sources.summary import Summary
from scoresweep._summaries.shared_ladders import Positives
from scoresweep._summaries.statistics import CurveValues, Statistics, stack_labels
from scoresweep._types import Array

COPIED_COLUMNS = 16
ReadParts = Callable[[Block], Iterable[Problem | None]]


def sweep_parts(
    graph: Graph,
    blocks: list[Key],
    read: ReadParts,
    question: Question,
    plan: Plan,
    firsts: Sequence[FirstPass],
) -> list[Part]:
    """The second pass, if the plan needs one. `read` gives a block's rows of each part."""
    summaries = [cast(Summary, first.summary) for first in firsts]
    found: list[dict[Scope, CurveValues]] = [{} for _ in firsts]
    if plan.of_curves:
        routes = [Routes.of(question, plan, first) for first in firsts]
        for part, (totals, parts) in enumerate(_second_pass(graph, blocks, read, routes)):
            routes[part].check_unchanged(totals.fingerprint)
            summaries[part] = totals.summary or summaries[part]
            found[part] = _finish(routes[part], totals, parts)
    return [
        Part(summary, functools.partial(_look_up, curve_values), first.positives)
        for summary, curve_values, first in zip(summaries, found, firsts, strict=True)
    ]


def _look_up(found: dict[Scope, CurveValues], scope: Scope, statistics: Statistics) -> CurveValues:
    """The source for each label asks for both classes of what the plan calls one sweep."""
    return found.get(scope) or found[Scope.POSITIVE]


def join_each(first: list[Any], second: list[Any]) -> list[Any]:
    return [one.join(other) for one, other in zip(first, second, strict=True)]


class Totals(NamedTuple):
    """What the second pass adds up over the blocks."""

    fingerprint: Fingerprint
    summary: Summary | None  # only for the default metrics, whose sums had to wait
    places: dict[Scope, Array]  # the counts on the ladders
    bounds: Array | None  # of the ranges

    def join(self, other: "Totals") -> "Totals":
        summary, places = join_optional(self.summary, other.summary), self.places | other.places
        if self.places and other.places:
            places = {scope: self.places[scope] + other.places[scope] for scope in places}
        bounds = None if self.bounds is None else self.bounds + other.bounds
        return Totals(self.fingerprint.join(other.fingerprint), summary, places, bounds)


class Ranged(NamedTuple):
    """A binary problem that goes by ranges."""

    scope: Scope
    column: int | None = None  # of `Scope.EACH_LABEL`
    swapped: bool = False  # whether the negative class of binary scores is taken as the positive


class Routes(NamedTuple):
    """How each sweep of a plan is made. Every task of the second pass gets this."""

    question: Question
    plan: Plan
    scopes: dict[Scope, Scope]  # for each that is swept, the plan's own name for it
    laddered: list[Scope]
    positives: Positives | None
    ranged: list[Ranged]
    ranges: Ranges | None
    fingerprint: Fingerprint  # of the first pass

    @classmethod
    def of(cls, question: Question, plan: Plan, first: FirstPass) -> "Routes":
        summary, sketch, _ = first
        assert summary is not None and sketch is not None
        needed = sweeps_of(summary.schema, plan, question.by_label)
        scopes = dict(zip(needed, plan.statistics, strict=True))
        (scores, shares), laddered, ranged = sketch.sample.joined(), [], []
        for scope in scopes:
            kept = np.zeros(scores.shape[1], bool)
            if sketch.positives and scope in sketch.laddered:
                kept = sketch.positives.kept
            if kept.any() if scope is Scope.EACH_LABEL else kept.all():
                laddered.append(scope)
            if scope is Scope.EACH_LABEL:
                ranged += [Ranged(scope, column) for column in np.flatnonzero(~kept).tolist()]
            elif scope not in laddered:
                ranged += [Ranged(scope, swapped=True)] * question.by_label + [Ranged(scope)]

        def sample_of(problem: Ranged) -> tuple[Array, Array]:
            column: Any = slice(None) if problem.column is None else problem.column
            if problem.scope is Scope.POSITIVE and summary.schema.scores == "pair":
                column = summary.schema.positive_column(question.settings)
            values = scores[:, column].ravel()
            if problem.swapped:
                values = -values if values.dtype.kind == "f" else ~values
            return values, shares[:, column].ravel()

        weighted = summary.weighted
        ranges = Ranges.of(map(sample_of, ranged), sketch.sample, weighted) if ranged else None
        positives = sketch.positives.by_column() if sketch.positives and laddered else None
        return cls(question, plan, scopes, laddered, positives, ranged, ranges, sketch.fingerprint)

    def statistics(self, scope: Scope) -> Statistics:
        return self.plan.statistics[self.scopes[scope]]

    @property
    def ranged_statistics(self) -> list[Statistics]:
        return [
            self.statistics(scope).swapped() if swapped else self.statistics(scope)
            for scope, _, swapped in self.ranged
        ]

    @property
    def masked(self) -> bool:
        """Whether any block may have missing entries."""
        settings = self.question.settings
        return settings.task == "multilabel" and settings.ignore_label is not None

    def ranged_rows(self, problem: Problem) -> Iterator[BinaryRows]:
        for scope in self.scopes:
            wanted = [ranged for ranged in self.ranged if ranged.scope is scope]
            if scope is Scope.EACH_LABEL:
                matrix = problem.ranked.narrowed()
                columns = np.array([ranged.column for ranged in wanted])
                for start in range(0, len(columns), COPIED_COLUMNS):
                    yield from matrix.columns(columns[start : start + COPIED_COLUMNS])
                continue
            for ranged in wanted:
                rows = problem.rows_of(scope)
                yield rows.swapped() if ranged.swapped else rows

    def check_unchanged(self, second: Fingerprint) -> None:
        """Only ladders need the very same scores again."""
        if self.fingerprint[:2] != second[:2] or (self.laddered and self.fingerprint != second):
            raise RuntimeError("the input gave different rows when it was read a second time")


def _second_pass(
    graph: Graph, blocks: list[Key], read: ReadParts, routes: list[Routes]
) -> Iterator[tuple[Totals, list[RangeSweep]]]:
    """The parts share one exchange, in which each has a stretch of the targets."""
    each_ranges = [part.ranges for part in routes if part.ranges]
    sizes = [int(part.ranges.targets[-1]) + 1 if part.ranges else 0 for part in routes]
    firsts, sweeps = np.cumsum([0, *sizes]).tolist(), []
    targets = [(part, target) for part, size in enumerate(sizes) for target in range(size)]
    shared = graph.share((read, routes, firsts))
    found = [graph.add(_count_and_split, block, shared) for block in blocks]
    total = graph.join(join_each, [graph.add(_totals, key) for key in found])
    if each_ranges:
        step = max(1, each_ranges[0].senders // len(each_ranges))
        starts = range(0, len(found), step)
        sent = [graph.add(_cut_pieces, shared, *found[at : at + step]) for at in starts]
        landed = exchange(graph, sent, len(targets), sum(ranges.nbytes for ranges in each_ranges))
        bounds = graph.add(_bounds, total)
        sweeps = [
            graph.add(_sum_ranges, pieces, bounds, shared, part=part, target=target)
            for pieces, (part, target) in zip(landed, targets, strict=True)
        ]
    totals, *of_targets = graph.compute([total, *sweeps], quietly=True)
    for part, (first, last) in enumerate(itertools.pairwise(firsts)):
        yield totals[part], [sweep for target in of_targets[first:last] for sweep in target]


Shared = tuple[ReadParts, list[Routes], list[int]]
Found = list[tuple[Totals, RangedEntries | None]]  # for each part


def _count_and_split(block: Block, shared: Shared) -> Found:
    read, each_routes, _ = shared
    with block.located():
        return list(map(_count_and_split_part, read(block), each_routes))


def _count_and_split_part(
    problem: Problem | None, routes: Routes
) -> tuple[Totals, RangedEntries | None]:
    positives, ranges = routes.positives, routes.ranges
    fingerprint, summary, places = Fingerprint(0), None, {}
    entries, bounds = None, np.zeros((len(ranges.targets), 4)) if ranges else None
    if problem and routes.question.metrics is None:
        summary = Summary.of(problem, [routes.plan])
    if problem and (problem.kept is None or problem.kept.any()):
        is_vector = problem.inputs.scores == "vector"
        fingerprint = Fingerprint.of(problem, None if is_vector else Positives.of(problem.ranked))
        for scope in routes.laddered:
            assert positives is not None
            pooled = scope is Scope.POOLED
            places[scope] = positives.count_places(problem.ranked, pooled, routes.masked)
        if ranges:
            entries, bounds = ranges.split(routes.ranged_rows(problem))
    return Totals(fingerprint, summary, places, bounds), entries


def _totals(found: Found) -> list[Totals]:
    return [totals for totals, _ in found]


def _cut_pieces(shared: Shared, *blocks: Found) -> Pieces:
    (_, each_routes, firsts), pieces = shared, Pieces()
    for part, routes in enumerate(each_routes):
        if routes.ranges:
            sent = [entries for block in blocks if (entries := block[part][1]) is not None]
            pieces |= {firsts[part] + at: piece for at, piece in routes.ranges.pieces(sent).items()}
    return pieces


def _bounds(totals: list[Totals]) -> list[Any]:
    return [part.bounds for part in totals]


def _sum_ranges(
    pieces: list[RangedEntries], bounds: list[Array], shared: Shared, part: int, target: int
) -> list[RangeSweep]:
    routes = shared[1][part]
    assert routes.ranges is not None
    return routes.ranges.sweep(target, pieces, bounds[part], routes.ranged_statistics)


def _finish(routes: Routes, totals: Totals, parts: list[RangeSweep]) -> dict[Scope, CurveValues]:
    by_ranges: dict[Scope, list[CurveValues]] = {}
    if routes.ranges and totals.bounds is not None:
        merged = routes.ranges.join(parts, totals.bounds, routes.ranged_statistics)
        for ranged, found in zip(routes.ranged, merged, strict=True):
            by_ranges.setdefault(ranged.scope, []).append(found)
    curve_values = {
        scope: stack_labels(found) if scope is Scope.EACH_LABEL or len(found) > 1 else found[0]
        for scope, found in by_ranges.items()
    }
    for scope in routes.laddered:
        assert routes.positives is not None
        pooled = scope is Scope.POOLED
        found = routes.positives.statistics(
            totals.places[scope], routes.statistics(scope), pooled, routes.masked
        )
        curve_values[scope] = (
            _interleave(routes.positives.kept, found, curve_values[scope])
            if scope in curve_values
            else found
        )
    return curve_values


def _interleave(marks: Array, marked: CurveValues, others: CurveValues) -> CurveValues:
    def merge(first: Array, second: Array) -> Array:
        merged = np.empty(len(marks))
        merged[marks], merged[~marks] = first, second
        return merged

    values = {
        statistic: merge(found, others.values[statistic])
        for statistic, found in marked.values.items()
    }
    return CurveValues(
        values, merge(marked.positives, others.positives), merge(marked.negatives, others.negatives)
    )
