"""Intervals from summaries, as of batches whose rows are gone.

They equal those of the same rows in memory.
"""

from typing import Any

import numpy as np

from scoresweep._catalogue.formulas import OfSums
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Plan, Scope, Source, make_plan
from scoresweep._data.labels import positions
from scoresweep._intervals.calibration import ece_limits, noise_of_bins, plain_ece
from scoresweep._intervals.estimate import Estimate, Request
from scoresweep._intervals.evidence import Evidence, evidence_of_classes, evidence_of_rows
from scoresweep._intervals.influence import estimate_of
from scoresweep._intervals.limits import bessel
from scoresweep._intervals.methods import estimate, where_enough
from scoresweep._intervals.model import Model, Study
from scoresweep._intervals.predictions import ClassPairs, CountedRows
from scoresweep._intervals.progress import Progress
from scoresweep._intervals.units import Powers, Sampling, Units
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.merged import Summarised
from scoresweep._sources.per_label import PerLabel
from scoresweep._summaries.counts import CoveredCounts, binary_counts
from scoresweep._summaries.grouping import Grouping
from scoresweep._types import Array


def estimate_merged(
    batches: Summarised, labels: PerLabel | None, values: dict[str, Any], request: Request
) -> dict[str, Estimate]:
    """Of all the rows or, with `labels`, of each label."""
    plan, source = batches.plan, labels or batches
    found = {}
    if plan.of_counts and labels:
        found = estimate_label_counts(batches.merged, labels, plan, values, request)
    elif plan.of_counts:
        needs_cells = any("wilson" not in m.closed_forms or m.averaging for m in plan.of_counts)
        merged = batches.merged
        _, actual, called, amounts = merged.cells(needs_cells)
        pairs = ClassPairs(actual, called, len(merged.counts.labels))
        rows = CountedRows(merged.settings, merged.counts, pairs, len(amounts), amounts)
        found = _of_cells(rows, None, batches, plan, values, request)
    with np.errstate(all="ignore"):  # some labels are undefined
        for metric in plan.of_curves.get(Scope.POSITIVE, ()):
            spread = _of_area(metric, plan, source)
            found[metric.name] = _limits(metric, values, *spread, request.level)
        for metric, formula in plan.of_sums:
            found[metric.name] = _of_sums(metric, formula, batches, labels, values, request.level)
    return {name: found[name] for name in plan.names}


def _of_area(metric: Record, plan: Plan, source: Source) -> tuple[Powers, Any, Evidence]:
    found, positives, negatives = source.sweep(Scope.POSITIVE, plan.statistics[Scope.POSITIVE])
    assert metric.smooth is not None
    variance, *bias = (np.reshape(found[statistic], -1) for statistic in metric.smooth.variances)
    classes = np.reshape([negatives, positives], (2, -1, 1))
    evidence = evidence_of_classes(np.ones(classes.shape[1:]), classes, classes.sum(axis=(0, 2)))
    return Powers(variance * metric.smooth.scale**2), sum(bias), evidence


def _of_sums(
    metric: Record,
    formula: OfSums,
    batches: Summarised,
    labels: PerLabel | None,
    values: dict[str, Any],
    level: float,
) -> Estimate:
    moments, sums, merged = batches.moments(formula), batches.sums(formula), batches.merged
    columns = [0] if labels is None else positions(labels.labels, merged.scored_labels())

    def by_part(arrays: Any) -> Array:
        return np.reshape(arrays, (len(arrays), -1))[:, columns]

    rows = by_part(sums)[-1] if labels else np.array([merged.total], np.float64)
    if plain_ece(metric, batches.plan):
        gaps, squares = by_part(sums[:-1]).ravel(), by_part(moments.second[-1]).ravel()
        noise = noise_of_bins(gaps, squares, np.arange(len(gaps)), len(sums) - 1, rows, 1.0)
        found = ece_limits(np.reshape(values[metric.name], -1), noise, rows, level)
        return where_enough(found, evidence_of_rows(rows))
    (squares, fourths), factor = by_part(moments.powers(formula.finish(*sums))), bessel(rows) ** 2
    powers = Powers(squares * factor, fourths * factor**2)
    return _limits(metric, values, powers, 0.0, evidence_of_rows(rows), level)


def _limits(
    metric: Record,
    values: dict[str, Any],
    powers: Powers,
    bias: Any,
    evidence: Evidence,
    level: float,
) -> Estimate:
    value = np.reshape(values[metric.name], -1).astype(np.float64)
    return where_enough(estimate_of(metric, value[None], powers, bias, evidence, level), evidence)


def estimate_label_counts(
    problem: Problem, labels: PerLabel, plan: Plan, values: dict[str, Any], request: Request
) -> dict[str, Estimate]:
    """If the rows are alike, each label's four cells are all that its metrics of counts need."""
    counts, size = labels.label_counts(), len(labels.labels)
    table = CoveredCounts(np.arange(2), binary_counts(*counts), 1, np.ones(2, bool))
    actual, called = np.tile([[1, 0, 1, 0], [1, 1, 0, 0]], size)
    amounts, groups = np.column_stack(counts).ravel(), Grouping(size, np.arange(size).repeat(4))
    rows = CountedRows(problem.settings, table, ClassPairs(actual, called, 2), 4 * size, amounts)
    return _of_cells(rows, groups, labels, plan, values, request)


def _of_cells(
    rows: CountedRows,
    groups: Grouping | None,
    source: Source,
    plan: Plan,
    values: dict[str, Any],
    request: Request,
) -> dict[str, Estimate]:
    """Each cell is one row, whose weight is its number of equal rows."""
    of_counts = make_plan(tuple(plan.of_counts), plan.inputs, plan.zero_division)
    model = Model(rows, of_counts, source, Units(rows, Sampling(True, None), groups))
    with Progress(1) as progress:
        return estimate(Study([model], [values]), request, progress)
