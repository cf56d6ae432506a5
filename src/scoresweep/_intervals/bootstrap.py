"""The Poisson bootstrap: each unit is drawn a Poisson number of times.

A resample is thus a set of weights, and the rows are ordered or counted only once. Units that a
metric cannot tell apart are drawn as one, since a sum of Poisson numbers is Poisson. Both models
see the same draws. Batches are cut by the number of units and seeded by their own number, so
threads change nothing.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Plan, Scope, make_plan
from scoresweep._intervals import boundaries
from scoresweep._intervals.bootstrap_limits import FIGURES, Figures, estimate_from, summarise
from scoresweep._intervals.designs import Design, design_of, merge_alike
from scoresweep._intervals.estimate import Estimate, Request
from scoresweep._intervals.evidence import Evidence
from scoresweep._intervals.model import Model, Study
from scoresweep._intervals.predictions import ClassPairs
from scoresweep._intervals.progress import Progress
from scoresweep._intervals.resampled import (
    Drawn,
    ModelRows,
    Prepared,
    count_positives,
    step_codes,
    wins_at_corners,
)
from scoresweep._threads import map_chunks, thread_count, threads
from scoresweep._types import Array

BATCH_BYTES = 1 << 20
# What all the threads may hold together: less per row than it took to order the rows, or else as
# many batches as the GIL lets run side by side.
BYTES_PER_ROW, FEWEST_BYTES = 16, 8 * BATCH_BYTES
ROWS_A_STEP = 3  # with fewer, it is quicker to draw a byte for each row


def bootstrap(
    study: Study,
    metrics: Sequence[Record],
    evidence: dict[str, Evidence],
    request: Request,
    progress: Progress,
    work: float,
) -> Iterator[tuple[str, Estimate]]:
    """`progress` advances by `work` in all."""
    resampler, units = Resampler(study, metrics), study.units
    figures = np.full((len(metrics), FIGURES, units.parts), np.nan)
    wanted = np.array([evidence[m.name].is_enough & ~np.isnan(study.value(m)) for m in metrics])
    parts = np.flatnonzero(wanted.any(axis=0)).tolist()
    model, level = study.models[0], request.level
    unsteady = [] if study.is_paired else list(filter(boundaries.hangs_on_few_rows, metrics))
    sure = {m: np.full(model.class_units(_scope(m, model)).shape[1:], np.nan) for m in unsteady}
    weights = {m: model.class_weights(_scope(m, model)) for m in unsteady}
    for part in parts:
        design = resampler.design(units.rows_in(part, part + 1))
        prepared, share = resampler.prepare(design, part), work / len(parts) / request.n_resamples
        drawn = _resample(resampler, design, prepared, request, progress, share)
        for place in np.flatnonzero(wanted[:, part]):
            figures[place, :, part] = summarise(drawn[place], level)
        for metric in unsteady:
            sample, of_classes = Drawn(prepared[0], design.as_sampled()), weights[metric][:, part]
            sure[metric][part] = boundaries.surely_reached(metric, model, sample, of_classes, level)
    for metric, columns in zip(metrics, figures, strict=True):
        found = estimate_from(Figures(*columns), study, metric, evidence[metric.name], request)
        found = boundaries.with_unseen_tail(found, metric, study, level)
        if not study.is_paired:
            if metric.is_optimum and not metric.function:
                bias = Figures(*columns).mean - found.value
                found = boundaries.with_chance(found, metric, model, bias)
            if metric in sure:
                found = boundaries.with_sure_value(found, metric, model, sure[metric])
            if not metric.has_mean and (metric in sure or not metric.has_limit):
                found = boundaries.with_outer_thresholds(found, metric, model, level)
        yield metric.name, found


def _scope(metric: Record, model: Model) -> Scope:
    scope = model.scope_of(metric)
    assert scope is not None
    return scope


def alike_rows(metric: Record, study: Study) -> Literal["cells", "steps"] | None:
    """The rows that it cannot tell apart: those of one cell of the table, or of one step of the
    curve, where the negatives between two positives are one step.
    """
    if metric.of_predictions and not study.plan.inputs.multilabel:
        return "cells"
    is_one_curve = not study.is_paired and study.models[0].scope_of(metric) is Scope.POSITIVE
    has_steps = all(wins_at_corners(f) or not f.every_point for f in metric.statistics.folds)
    return "steps" if is_one_curve and has_steps and study.units.clusters is None else None


class Resampler:
    def __init__(self, study: Study, metrics: Sequence[Record]) -> None:
        self._study, self._metrics = study, metrics
        self._plans = [_plans(model.plan, metrics) for model in study.models]
        self._model_rows = list(map(ModelRows, study.models, self._plans))

    def design(self, rows: Array | None) -> Design:
        study, design = self._study, design_of(self._study.units, rows)
        alike = {alike_rows(metric, study) for metric in self._metrics}
        if alike == {"steps"}:
            (column,) = self._model_rows[0].columns[Scope.POSITIVE]
            is_crowded = (
                ROWS_A_STEP * count_positives(column, study.units.rows, design) > design.size
            )
            if is_crowded and design.expected is None:  # so finding the steps would be wasted
                return design
            merged = merge_alike(design, [step_codes(column, study.units.rows, design)])
            pays = design.expected is not None or ROWS_A_STEP * merged.size <= design.size
            return merged if pays else design
        if alike != {"cells"}:
            return design
        each = [model.predictions for model in study.models]
        codes = [pairs.codes(design.numbers()) for pairs in each if isinstance(pairs, ClassPairs)]
        return merge_alike(design, codes)

    def prepare(self, design: Design, part: int) -> list[Prepared]:
        return [Prepared(model_rows, design, part) for model_rows in self._model_rows]

    def values(self, prepared: list[Prepared], draws: Array) -> Array:
        """An array of models by metrics by resamples."""
        found = []
        for plans, rows in zip(self._plans, prepared, strict=True):
            outcomes = [plan.run(Drawn(rows, draws)).values for plan in plans]
            values = {name: value for outcome in outcomes for name, value in outcome.items()}
            found.append([values[metric.name] for metric in self._metrics])
        return np.array(found)


def _plans(plan: Plan, metrics: Sequence[Record]) -> list[Plan]:
    """A label of which no positive was drawn leaves a mean of areas, and does not spoil it."""
    averaged = plan.of_curves.get(Scope.EACH_LABEL, ())
    of_areas = math.nan if plan.zero_division == "warn" else plan.zero_division
    sets = (
        (tuple(metric for metric in metrics if metric in averaged), of_areas),
        (tuple(metric for metric in metrics if metric not in averaged), plan.zero_division),
    )
    return [make_plan(some, plan.inputs, zero_division) for some, zero_division in sets if some]


def _resample(
    resampler: Resampler,
    design: Design,
    prepared: list[Prepared],
    request: Request,
    progress: Progress,
    share: float,
) -> Array:
    """Each metric's value, or difference, in each resample."""
    seed, draw = request.seed.words, design.drawer()
    held = max(rows.bytes for rows in prepared)
    step = max(1, BATCH_BYTES // held)

    def batch(start: int, stop: int) -> Array:
        draws = draw(np.random.Generator(np.random.SFC64([*seed, start])), stop - start)
        with np.errstate(all="ignore"):
            parts = [
                resampler.values(prepared, draws[at : at + step])
                for at in range(0, len(draws), step)
            ]
            first, *others = np.concatenate(parts, axis=-1)
            progress.advance(share * len(draws))
            return np.asarray(first - sum(others))

    room = max(BYTES_PER_ROW * design.size, FEWEST_BYTES)
    with threads(min(thread_count(), max(2, room // (step * held)))):
        batches = map_chunks(batch, request.n_resamples, max(1, BATCH_BYTES // design.draw_bytes))
    return np.concatenate(batches, axis=-1)
