"""Answer a plan from blocks of rows, in one pass or, if it sweeps the scores, in two.

The first pass gives the counts and the sums, and decides how each sweep is made. The second counts
the columns that have few positives against shared ladders, and sends all other scores to ranges.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.binary import BinaryRows
from scoresweep._sources.dask.blocks import Block, find_class_axes, with_blocks
from scoresweep._sources.dask.exchange import Records, concatenate, exchange
from scoresweep._sources.dask.first_pass import (
    Fingerprint,
    FirstPass,
    ScoreSketch,
    read_block,
    survey,
    sweeps_of,
)
from scoresweep._sources.dask.graph import Graph, Key, dask
from scoresweep._sources.dask.ranges import Ranges
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.merged import MergedBatches, Question, Summarised
from scoresweep._sources.spill.ranges import RangeSweep
from scoresweep._sources.summary import Summary
from scoresweep._summaries.shared_ladders import Positives
from scoresweep._summaries.statistics import CurveValues, Statistics, stack_labels
from scoresweep._types import Array

COPIED_COLUMNS = 16


def answer(given: dict[str, Any], question: Question) -> Summarised:
    def compute(graph: Graph, blocks: list[Key]) -> Summarised:
        surveys = [graph.add(survey, block, question=question) for block in blocks]
        ((summary, sketch),) = graph.compute([graph.join(FirstPass.join, surveys)])
        merged = MergedBatches(summary, question.settings)
        plan = question.checked_plan(merged)
        curve_values: dict[Scope, CurveValues] = {}
        if plan.of_curves:
            routes = Routes.of(question, merged, plan, sketch)
            totals, curve_values = _second_pass(graph, blocks, routes)
            routes.check_unchanged(sketch.fingerprint, totals.fingerprint)
            merged = MergedBatches(totals.summary or summary, question.settings)
        # The source for each label asks for both classes of what the plan calls one sweep.
        return Summarised(
            merged,
            plan,
            lambda scope, statistics: curve_values.get(scope) or curve_values[Scope.POSITIVE],
        )

    if not given.keys() & {"y_score", "y_pred"}:
        raise ValueError("there is nothing to score: pass y_score, y_pred or both")
    return with_blocks(given, find_class_axes(given, question.settings), compute)


class Totals(NamedTuple):
    """What the second pass adds up over the blocks."""

    fingerprint: Fingerprint
    summary: Summary | None  # only for the default metrics, whose sums had to wait
    places: dict[Scope, Array]  # the counts on the ladders
    bounds: Array | None  # of the ranges

    def join(self, other: "Totals") -> "Totals":
        first, second = self.summary, other.summary
        summary = first.join(second) if first and second else first or second
        places = self.places | other.places
        places |= {
            scope: own + other.places[scope] for scope, own in self.places.items() if other.places
        }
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

    @classmethod
    def of(
        cls, question: Question, merged: MergedBatches, plan: Plan, sketch: ScoreSketch
    ) -> "Routes":
        scopes = dict(
            zip(sweeps_of(merged.schema, plan, question.by_label), plan.statistics, strict=True)
        )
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

        def sample_of(own: Ranged) -> tuple[Array, Array]:
            column: Any = slice(None) if own.column is None else own.column
            if own.scope is Scope.POSITIVE and merged.schema.scores == "pair":
                column = merged.schema.positive_column(question.settings)
            values = scores[:, column].ravel()
            if own.swapped:
                values = -values if values.dtype.kind == "f" else ~values
            return values, shares[:, column].ravel()

        weighted = merged.summary.weighted
        ranges = Ranges.of(map(sample_of, ranged), sketch.sample, weighted) if ranged else None
        positives = sketch.positives.by_column() if sketch.positives and laddered else None
        return cls(question, plan, scopes, laddered, positives, ranged, ranges)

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
            own = [ranged for ranged in self.ranged if ranged.scope is scope]
            if scope is Scope.EACH_LABEL:
                matrix, columns = problem.ranked.narrowed(), np.array([each.column for each in own])
                for start in range(0, len(columns), COPIED_COLUMNS):
                    yield from matrix.columns(columns[start : start + COPIED_COLUMNS])
                continue
            for ranged in own:
                rows = problem.rows_of(scope)
                yield rows.swapped() if ranged.swapped else rows

    def check_unchanged(self, first: Fingerprint, second: Fingerprint) -> None:
        """Only ladders need the very same scores again."""
        if first[:2] != second[:2] or (self.laddered and first != second):
            raise RuntimeError("the input gave different rows when it was read a second time")


def _second_pass(
    graph: Graph, blocks: list[Key], routes: Routes
) -> tuple[Totals, dict[Scope, CurveValues]]:
    shared, sweeps = graph.share(routes), []
    found = [graph.add(_count_and_split, block, shared) for block in blocks]
    total = graph.join(Totals.join, [graph.add(_totals, own) for own in found])
    if ranges := routes.ranges:
        starts = range(0, len(found), ranges.senders)
        parts = [graph.add(_records, *found[start : start + ranges.senders]) for start in starts]
        bounds = graph.add(_bounds, total)
        landed = exchange(graph, parts, ranges.dtypes, int(ranges.targets[-1]) + 1, ranges.weighted)
        sweeps = [
            graph.add(_sum_ranges, own, bounds, shared, target=i) for i, own in enumerate(landed)
        ]
    # The positives make the graph large, and the first pass has warned of the caller's own part.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        totals, *curve_values = graph.compute([total, *sweeps])
    return totals, _finish(routes, totals, [part for parts in curve_values for part in parts])


def _count_and_split(block: Block, routes: Routes) -> tuple[Totals, Records | None]:
    question, positives, ranges = routes.question, routes.positives, routes.ranges
    records, bounds = ranges.nothing() if ranges else (None, None)
    fingerprint, summary, places = Fingerprint(0), None, {}
    with block.located():
        problem = read_block(block, question.settings)
        if problem and question.metrics is None:
            summary = Summary.of(problem, [routes.plan])
        if problem and (problem.kept is None or problem.kept.any()):
            is_vector = problem.inputs.scores == "vector"
            fingerprint = Fingerprint.of(
                problem, None if is_vector else Positives.of(problem.ranked)
            )
            for scope in routes.laddered:
                assert positives is not None
                places[scope] = positives.count_places(
                    problem.ranked, scope is Scope.POOLED, routes.masked
                )
            if ranges:
                records, bounds = ranges.split(routes.ranged_rows(problem))
    return Totals(fingerprint, summary, places, bounds), records


def _totals(found: tuple[Totals, Records]) -> Totals:
    return found[0]


def _records(*found: tuple[Totals, Records]) -> Records:
    return concatenate(*(records for _, records in found))


def _bounds(totals: Totals) -> Array | None:
    return totals.bounds


def _sum_ranges(records: Records, bounds: Array, routes: Routes, target: int) -> list[RangeSweep]:
    assert routes.ranges is not None
    return routes.ranges.sweep(target, records, bounds, routes.ranged_statistics)


def _finish(routes: Routes, totals: Totals, parts: list[RangeSweep]) -> dict[Scope, CurveValues]:
    by_ranges: dict[Scope, list[CurveValues]] = {}
    if routes.ranges and totals.bounds is not None:
        merged = routes.ranges.join(parts, totals.bounds, routes.ranged_statistics)
        for ranged, own in zip(routes.ranged, merged, strict=True):
            by_ranges.setdefault(ranged.scope, []).append(own)
    curve_values = {
        scope: stack_labels(own) if scope is Scope.EACH_LABEL or len(own) > 1 else own[0]
        for scope, own in by_ranges.items()
    }
    for scope in routes.laddered:
        assert routes.positives is not None
        pooled = scope is Scope.POOLED
        own = routes.positives.statistics(
            totals.places[scope], routes.statistics(scope), pooled, routes.masked
        )
        curve_values[scope] = (
            _interleave(routes.positives.kept, own, curve_values[scope])
            if scope in curve_values
            else own
        )
    return curve_values


def _interleave(marks: Array, marked: CurveValues, others: CurveValues) -> CurveValues:
    def merge(own: Array, its: Array) -> Array:
        merged = np.empty(len(marks))
        merged[marks], merged[~marks] = own, its
        return merged

    values = {
        statistic: merge(own, others.values[statistic]) for statistic, own in marked.values.items()
    }
    return CurveValues(
        values, merge(marked.positives, others.positives), merge(marked.negatives, others.negatives)
    )
