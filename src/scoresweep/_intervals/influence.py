"""The variance of a smooth metric, from the influence of each row or cluster.

This is the infinitesimal jackknife (Efron, 1982). Without clusters, it gives ROC AUC the variance
of DeLong, DeLong and Clarke-Pearson (1988).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from scoresweep._catalogue.metric import Record
from scoresweep._intervals.areas import of_areas
from scoresweep._intervals.estimate import Estimate, t_test
from scoresweep._intervals.evidence import Evidence
from scoresweep._intervals.limits import Spread, limits, observed_freedom, whole_freedom
from scoresweep._intervals.model import Study
from scoresweep._intervals.slopes import Slopes, of_counts, of_sums
from scoresweep._intervals.units import Powers
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array

NOISE = 1e-8  # of a value: what numerical derivatives leave of a spread that is really 0


def influence(
    study: Study, metrics: Sequence[Record], evidence: dict[str, Evidence], level: float
) -> Iterator[tuple[str, Estimate]]:
    for metric, slopes in _slopes(study, metrics, evidence):
        value, bounds = study.value(metric), metric.bounds
        spread = _spread(study, metric, slopes, evidence[metric.name])
        if study.is_paired:
            low, high, test = t_test(value, spread, bounds, level)
            yield metric.name, Estimate("influence", value, low, high, spread.stderr, test)
        else:
            low, high = limits(value, spread, bounds, level)
            yield metric.name, Estimate("influence", value, low, high, spread.stderr)


def _slopes(
    study: Study, metrics: Sequence[Record], evidence: dict[str, Evidence]
) -> Iterator[tuple[Record, Sequence[Slopes]]]:
    """Each choice with each model's slopes."""
    models, plan, alone = study.models, study.plan, not study.is_paired
    for scope, curve_values in plan.of_curves.items():
        if own := [metric for metric in curve_values if metric in metrics]:

            def of_models(start: int, stop: int) -> list[list[Slopes]]:
                with np.errstate(all="ignore"):
                    return [of_areas(own, scope, model, alone) for model in models[start:stop]]  # noqa: B023

            parts = map_chunks(of_models, len(models), max(1, CACHED_ITEMS // study.units.rows))
            found = [slopes for part in parts for slopes in part]
            yield from zip(own, zip(*found, strict=True), strict=True)
    for metric, formula in plan.of_sums:
        if metric in metrics:
            yield metric, [of_sums(formula, model, evidence[metric.name].units) for model in models]
    for metric in plan.of_counts:
        if metric in metrics:
            units = evidence[metric.name].units
            yield metric, [of_counts(metric, model, units, alone) for model in models]


def _spread(study: Study, metric: Record, slopes: Sequence[Slopes], evidence: Evidence) -> Spread:
    def of_rows(rows: slice) -> Array:
        first, *others = (own.found(rows) for own in slopes if callable(own.found))
        return first - others[0] if others else first

    found, bias = slopes[0]
    squares, fourths = study.units.powers(of_rows) if callable(found) else found
    powers = Powers(squares, fourths)
    # An area's influences have long tails only near its bounds, which the logit allows for.
    if study.models[0].scope_of(metric) is not None and not study.is_paired:
        powers = Powers(squares)
    return spread_of(study.each_value(metric), metric.bounds, powers, bias, evidence)


def spread_of(
    values: Array,
    bounds: tuple[float, float],
    powers: Powers,
    bias: Array | float,
    evidence: Evidence,
) -> Spread:
    """`values` has a row for each model. With two, the spread is that of their difference."""
    (squares, fourths), freedom = powers, evidence.freedom
    stderr, value = np.sqrt(squares), values[0] - values[1:].sum(axis=0)
    is_flat = stderr * np.sqrt(evidence.units) <= NOISE * np.abs(value)
    is_flat |= np.isin(values, bounds).all(axis=0)
    if fourths is not None:
        freedom = np.fmin(freedom, observed_freedom(squares, fourths, evidence.units))
    return Spread(np.where(is_flat, 0.0, stderr), whole_freedom(freedom), bias, evidence.trials)
