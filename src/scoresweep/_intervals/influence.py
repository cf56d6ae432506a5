"""The variance of a smooth metric, from the influence of each row or cluster.

This is the infinitesimal jackknife (Efron, 1982). Without clusters, it gives ROC AUC the variance
of DeLong, DeLong and Clarke-Pearson (1988).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from scoresweep._catalogue.formulas import OfSums
from scoresweep._catalogue.metric import Record
from scoresweep._intervals.areas import of_areas
from scoresweep._intervals.boundaries import unseen_difference
from scoresweep._intervals.estimate import Estimate, biased_test
from scoresweep._intervals.evidence import Evidence
from scoresweep._intervals.limits import Spread, holding, limits, observed_freedom, whole_freedom
from scoresweep._intervals.model import Study
from scoresweep._intervals.slopes import Slopes, of_counts, of_sums
from scoresweep._intervals.student import normal_quantile
from scoresweep._intervals.units import Powers
from scoresweep._summaries.counts import Ratio
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array

NOISE = 1e-8  # of a value: what numerical derivatives leave of a spread that is really 0


def influence(
    study: Study, metrics: Sequence[Record], evidence: dict[str, Evidence], level: float
) -> Iterator[tuple[str, Estimate]]:
    for metric, slopes in _slopes(study, metrics, evidence):
        found = _powers(study, metric, slopes), slopes[0].bias, evidence[metric.name]
        unseen = unseen_difference(study, metric, level) if study.is_paired else None
        yield metric.name, estimate_of(metric, study.each_value(metric), *found, level, unseen)


def _slopes(
    study: Study, metrics: Sequence[Record], evidence: dict[str, Evidence]
) -> Iterator[tuple[Record, Sequence[Slopes]]]:
    """Each metric with each model's slopes."""
    models, plan, alone = study.models, study.plan, not study.is_paired
    for scope, curve_values in plan.of_curves.items():
        if areas := [metric for metric in curve_values if metric in metrics]:

            def of_models(start: int, stop: int) -> list[list[Slopes]]:
                with np.errstate(all="ignore"):
                    return [of_areas(areas, scope, model, alone) for model in models[start:stop]]  # noqa: B023

            parts = map_chunks(of_models, len(models), max(1, CACHED_ITEMS // study.units.rows))
            found = [slopes for part in parts for slopes in part]
            yield from zip(areas, zip(*found, strict=True), strict=True)
    for metric, formula in plan.of_sums:
        if metric in metrics:
            yield metric, [of_sums(formula, model, evidence[metric.name].units) for model in models]
    for metric in plan.of_counts:
        if metric in metrics:
            units = evidence[metric.name].units
            yield metric, [of_counts(metric, model, units, alone) for model in models]


def _powers(study: Study, metric: Record, slopes: Sequence[Slopes]) -> Powers:
    def of_rows(rows: slice) -> Array:
        first, *others = (each.found(rows) for each in slopes if callable(each.found))
        return first - others[0] if others else first

    powers = study.units.powers(of_rows) if callable(slopes[0].found) else slopes[0].found
    # An area's influences have long tails only near its bounds, which the logit allows for.
    return (
        Powers(powers.squares)
        if metric.smooth and metric.averaging != "samples" and not study.is_paired
        else powers
    )


def estimate_of(
    metric: Record,
    values: Array,
    powers: Powers,
    bias: Array | float,
    evidence: Evidence,
    level: float,
    unseen: tuple[Array, Array] | None = None,
) -> Estimate:
    """`values` has a row for each model. Two come with their `unseen_difference`."""
    (squares, fourths), freedom, bounds = powers, evidence.freedom, metric.bounds
    if metric.smooth:  # a partial area stops short of 0
        bounds = 1 - metric.smooth.scale * metric.smooth.max_fpr, 1
    stderr, value = np.sqrt(squares), values[0] - values[1:].sum(axis=0)
    is_flat = stderr * np.sqrt(evidence.units) <= NOISE * np.abs(value)
    is_flat |= np.isin(values, bounds).all(axis=0)
    if fourths is not None:
        freedom = np.fmin(freedom, observed_freedom(squares, fourths, evidence.units))
    stderr = np.where(is_flat, 0.0, stderr)
    spread = Spread(stderr, whole_freedom(freedom), bias, evidence.trials)
    if unseen:
        low, high, test = biased_test(value, spread, bounds, level, *unseen)
        return Estimate("influence", value, low, high, stderr, test)
    low, high = limits(value, spread, bounds, level)
    if isinstance(metric.formula, OfSums) and (ends := metric.formula.term_bounds):
        # As many more units as an empty count may hide, each with a typical influence or a row's.
        assert fourths is not None
        typical = np.sqrt(Ratio(fourths, squares).value(0.0))
        below, above = (
            np.maximum(abs(end - value) / evidence.trials, typical) * normal_quantile(level) ** 2
            for end in ends
        )
        wider = value - np.hypot(value - low, below), value + np.hypot(high - value, above)
        low, high = holding(value, *wider, ends)
    return Estimate("influence", value, low, high, stderr)
