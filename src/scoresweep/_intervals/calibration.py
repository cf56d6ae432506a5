"""The interval of the expected calibration error, which noise alone lifts above 0.

The ECE adds up the size of each bin's gap. A gap that is truly 0 has a size all the same, which
neither a slope nor a resample shows. So that bias comes from each bin's own variance.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.calibration import calibration_error
from scoresweep._catalogue.formulas import OfSums
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._intervals.averages import shares_of_sweeps
from scoresweep._intervals.designs import distinct_codes
from scoresweep._intervals.estimate import Estimate, biased_test
from scoresweep._intervals.evidence import Evidence
from scoresweep._intervals.limits import Spread, bessel, holding, whole_freedom
from scoresweep._intervals.model import Model, Study
from scoresweep._intervals.student import normal_quantile, t_quantile
from scoresweep._intervals.units import Units
from scoresweep._summaries.counts import Ratio
from scoresweep._summaries.grouping import Grouping
from scoresweep._summaries.sums import Binned
from scoresweep._types import Array


class Noise(NamedTuple):
    """Each array runs over the parts."""

    bias: Array
    variance: Array  # if the bins are independent


def noise_of_bins(
    gaps: Array, squares: Array, cells: Array, bins: int, total: Array, row_weight: Array | float
) -> Noise:
    """From the sums of the errors and of their squares by unit, in cells of bins by parts.

    A square less its variance is an unbiased estimate of the true square. Divided by the gap or by
    its standard error, whichever is larger, it does not overstate the true size on average.
    """
    # With rare positives, a bin that has too few would vary more if the model were right.
    places, parts = np.divmod(cells, len(total))
    slant = 1 - 2 * (places + (gaps > 0)) / bins
    variances = (
        squares + np.maximum(-gaps * slant, 0) * np.broadcast_to(row_weight, len(total))[parts]
    )
    sizes = Ratio(gaps**2 - variances, np.maximum(np.abs(gaps), np.sqrt(variances))).value(0.0)
    per_weight = Ratio(np.ones_like(total), total).value(0.0)
    bias, variance = (np.bincount(parts, x, len(total)) for x in (np.abs(gaps) - sizes, variances))
    return Noise(bias * per_weight, variance * per_weight**2)


def plain_ece(metric: Record, plan: Plan) -> OfSums | None:
    """The formula of an ECE without its average, or None for any other metric."""
    if metric.averaging == "samples":  # a plain mean over the rows
        return None
    formula = plan.given[plan.metrics.index(metric)].formula
    is_ece = isinstance(formula, OfSums) and formula.finish is calibration_error
    return formula if is_ece and isinstance(formula, OfSums) else None


def estimate_ece(
    study: Study, metric: Record, evidence: Evidence, level: float, drawn: Estimate | None = None
) -> Estimate:
    """The standard error is that of the influences or, if it is given, of the bootstrap."""
    units, value = study.units, study.value(metric)
    has_entries = study.plan.inputs.multilabel or metric.averaging
    by_row = drawn is None and bool(study.is_paired or has_entries or units.clusters is not None)
    noises, slopes = zip(*(_of_model(metric, model, by_row) for model in study.models), strict=True)
    variance = np.zeros(units.parts) if drawn is None else drawn.stderr**2
    if by_row:
        squares, _ = units.powers((slopes[0] - sum(slopes[1:])).__getitem__)
        variance = squares * bessel(evidence.units) ** 2
    if study.is_paired:
        spread = Spread(np.sqrt(variance), whole_freedom(evidence.units - 1), 0.0, evidence.trials)
        low, high, test = biased_test(
            value, spread, metric.bounds, level, noises[0].bias, noises[1].bias
        )
        found = Estimate("influence", value, low, high, spread.stderr, test)
    else:
        ((bias, apart),) = noises
        found = ece_limits(value, Noise(bias, np.maximum(apart, variance)), evidence.units, level)
    return found if drawn is None else found._replace(method=drawn.method, lack=drawn.lack)


def ece_limits(value: Array, noise: Noise, units: Array, level: float) -> Estimate:
    stderr = np.sqrt(noise.variance)
    reach = t_quantile(level, whole_freedom(units - 1)) * stderr
    # As in Wilson's interval, for errors that are too rare to have been seen.
    unseen = normal_quantile(level) ** 2 / (2 * units)
    ends = value - noise.bias - reach, value + unseen + np.hypot(reach, unseen)
    return Estimate("influence", value, *holding(value, *ends, (0, 1)), stderr)


def _of_model(metric: Record, model: Model, by_row: bool) -> tuple[Noise, Array]:
    """With each row's slope, if it is wanted."""
    units, scope = model.units, model.scope_of(metric) or Scope.POSITIVE
    bias, variance, slopes = (
        np.zeros(units.parts),
        np.zeros(units.parts),
        np.zeros(units.rows * by_row),
    )
    is_mean = scope is Scope.EACH_LABEL
    shares = shares_of_sweeps(metric, scope, model) if is_mean else None
    columns = (
        model.columns(scope) if is_mean and metric.averaging == "weighted" and by_row else None
    )
    for label, (errors, times) in enumerate(_errors(metric, model, is_mean)):
        share = np.ones(units.parts) if shares is None else shares.of_value[:, label]
        cells = errors.places.astype(np.int64) * units.parts
        if units.groups is not None:
            cells += units.groups.numbers[:, None].astype(np.int64, copy=False)
        if errors.bins * units.parts > cells.size:  # then most of them are empty
            listed, places = np.unique(cells, return_inverse=True)
            cells = places.reshape(cells.shape)
        else:
            listed = np.arange(errors.bins * units.parts)
        gaps, squares = _sum_bins(errors, cells, len(listed), units)
        total = units.total(units.weigh(times))
        noise = noise_of_bins(gaps, squares, listed, errors.bins, total, units.mean_weight(times))
        bias += share * noise.bias
        variance += share**2 * noise.variance
        if by_row:
            per_weight = Ratio(share, total).value(0.0)
            sizes = np.bincount(parts := listed % units.parts, np.abs(gaps), units.parts)
            ece = sizes * Ratio(per_weight, total).value(0.0)
            signs = (np.sign(gaps) * per_weight[parts])[cells]
            slopes += (signs * errors.values).sum(axis=1) - times * units.of_rows(ece, slice(None))
        if columns is not None and shares is not None:
            of_support = units.of_rows(shares.of_support[:, label], slice(None))
            slopes += of_support * model.times(next(columns))[1]
    return Noise(bias, variance), slopes


def _errors(metric: Record, model: Model, each_label: bool) -> Iterator[tuple[Binned, Array]]:
    """The errors as rows by entries, and how many known entries each row has."""
    formula, rows = plain_ece(metric, model.plan), model.units.rows
    assert formula is not None
    by_label = bool(model.plan.inputs.multilabel or metric.averaging)
    (errors,), known = model.problem.terms(formula, by_label).block(slice(0, rows))
    assert isinstance(errors, Binned)
    places, values = errors.places.reshape(rows, -1), errors.values.reshape(rows, -1)
    known = np.broadcast_to(True if known is None else known.reshape(rows, -1), values.shape)
    width = values.shape[1]
    for some in [slice(at, at + 1) for at in range(width)] if each_label else [slice(None)]:
        yield Binned(places[:, some], values[:, some], errors.bins), known[:, some].sum(axis=1)


def _sum_bins(errors: Binned, cells: Array, size: int, units: Units) -> tuple[Array, Array]:
    """The weighted errors, and the squares of each unit's sum of them, in each of the cells."""
    weighed = units.weigh(errors.values.T).T.ravel()
    gaps = Grouping(size, cells := cells.ravel()).total(weighed)
    if units.are_alike and units.weights is not None:  # a row stands for so many units
        weighed = (errors.values * np.sqrt(units.weights)[:, None]).ravel()
    if units.clusters is not None or errors.values.shape[1] > 1:
        numbers = np.arange(units.rows) if units.clusters is None else units.clusters.numbers
        codes = numbers[:, None].astype(np.int64) * errors.bins + errors.places
        alike = distinct_codes(codes.ravel())
        weighed, of_entries, cells = alike.total(weighed), cells, np.empty(alike.size, np.int64)
        cells[alike.numbers] = of_entries
    squares = Grouping(size, cells).total(weighed**2)
    return gaps, squares
