"""The Poisson bootstrap: each unit is drawn a Poisson number of times.

A resample is thus a set of weights, and the rows are ordered or counted only once. All the metrics
and both models see the same draws. Batches are cut by the number of units and seeded by their own
number, so threads change nothing.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Plan, Scope, make_plan
from scoresweep._intervals.designs import Design, Drawn, ModelRows, Prepared, design_of, merge_alike
from scoresweep._intervals.estimate import Estimate, Request
from scoresweep._intervals.evidence import Evidence
from scoresweep._intervals.model import Study
from scoresweep._intervals.predictions import ClassPairs
from scoresweep._intervals.progress import Progress
from scoresweep._intervals.resamples import FIGURES, Figures, estimate_from, summarise
from scoresweep._intervals.tails import open_unseen_end
from scoresweep._kernels.intervals.resampling import poisson_draws
from scoresweep._threads import map_chunks, thread_count, threads
from scoresweep._types import Array

BATCH_BYTES = 1 << 20
DRAWN_AT_ONCE = 1 << 17  # their random bits stay in the cache
# What all the threads may hold together: less per row than it took to order the rows, or else as
# many batches as the GIL lets run side by side.
BYTES_PER_ROW, FEWEST_BYTES = 16, 8 * BATCH_BYTES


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
    wanted = np.array(
        [evidence[own.name].is_enough & ~np.isnan(study.value(own)) for own in metrics]
    )
    parts = np.flatnonzero(wanted.any(axis=0)).tolist()
    if units.groups is not None:
        order, ends = (
            np.argsort(units.groups.numbers, kind="stable"),
            units.groups.total(None).cumsum(),
        )
        bounds = [0, *ends.astype(np.int64).tolist()]
    for part in parts:
        rows = None if units.groups is None else order[bounds[part] : bounds[part + 1]]
        design = resampler.design(rows)
        share = work / len(parts) / request.n_resamples
        drawn = _resample(resampler, design, part, request, progress, share)
        for place in np.flatnonzero(wanted[:, part]):
            figures[place, :, part] = summarise(drawn[place], request.level)
    for metric, own in zip(metrics, figures, strict=True):
        found = estimate_from(Figures(*own), study, metric, evidence[metric.name], request)
        if not study.is_paired:
            found = open_unseen_end(found, metric, study.models[0], request.level)
        yield metric.name, found


class Resampler:
    def __init__(self, study: Study, metrics: Sequence[Record]) -> None:
        self._study, self._names = study, [metric.name for metric in metrics]
        self._plans = [_plans(model.plan, metrics) for model in study.models]
        self._model_rows = list(map(ModelRows, study.models, self._plans))

    def design(self, rows: Array | None) -> Design:
        design = design_of(self._study.units, rows)
        if any(model_rows.statistics or model_rows.terms for model_rows in self._model_rows):
            return design
        each = [model.predictions for model in self._study.models]
        classes = [own for own in each if isinstance(own, ClassPairs)]
        return merge_alike(design, classes) if classes else design

    def prepare(self, design: Design, part: int) -> list[Prepared]:
        return [Prepared(model_rows, design, part) for model_rows in self._model_rows]

    def values(self, prepared: list[Prepared], draws: Array) -> Array:
        """An array of models by choices by resamples."""
        found = []
        for plans, own in zip(self._plans, prepared, strict=True):
            outcomes = [plan.run(Drawn(own, draws)).values for plan in plans]
            values = {name: value for outcome in outcomes for name, value in outcome.items()}
            found.append([values[name] for name in self._names])
        return np.array(found)


def _plans(plan: Plan, metrics: Sequence[Record]) -> list[Plan]:
    """A label of which no positive was drawn leaves a mean of areas, and does not spoil it."""
    averaged = plan.of_curves.get(Scope.EACH_LABEL, ())
    of_areas = math.nan if plan.zero_division == "warn" else plan.zero_division
    sets = (
        (tuple(metric for metric in metrics if metric in averaged), of_areas),
        (tuple(metric for metric in metrics if metric not in averaged), plan.zero_division),
    )
    return [make_plan(own, plan.inputs, zero_division) for own, zero_division in sets if own]


def _resample(
    resampler: Resampler,
    design: Design,
    part: int,
    request: Request,
    progress: Progress,
    share: float,
) -> Array:
    """Each choice's value, or difference, in each resample."""
    prepared, seed = resampler.prepare(design, part), request.seed.words
    held = max(own.bytes for own in prepared)
    step = max(1, BATCH_BYTES // held)

    def batch(start: int, stop: int) -> Array:
        draws = _draw(design, stop - start, [*seed, start])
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


def _draw(design: Design, resamples: int, seed: list[int]) -> Array:
    generator = np.random.Generator(np.random.SFC64(seed))  # NumPy's quickest
    shape = resamples, design.units
    if design.expected is not None:
        return generator.poisson(design.expected, shape).astype(np.float64)
    draws = np.empty(math.prod(shape), np.uint8)
    for start in range(0, len(draws), DRAWN_AT_ONCE):
        own = draws[start : start + DRAWN_AT_ONCE]
        poisson_draws(generator.bit_generator.random_raw(len(own) // 4 + 1).view(np.uint16), own)
    return draws.reshape(shape)
