"""The slopes of the areas under the ROC and PR curves, and of their averages over labels."""

from collections.abc import Sequence

import numpy as np

from scoresweep._catalogue.formulas import OfCurve, Smooth
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.plan import Scope
from scoresweep._data.binary import BinaryRows
from scoresweep._intervals.averages import shares_of_sweeps
from scoresweep._intervals.limits import bessel
from scoresweep._intervals.model import Model, rank
from scoresweep._intervals.slopes import Slopes
from scoresweep._intervals.units import Powers, Units
from scoresweep._kernels.intervals.placements import MOST_ROWS
from scoresweep._kernels.intervals.resampling import join_ranked, split_ranked
from scoresweep._kernels.intervals.slopes import add_slopes, sum_slopes
from scoresweep._kernels.ordering.segments import Segments
from scoresweep._summaries.curves import AREA_COUNT, ROC_AUC
from scoresweep._summaries.matrices import COLUMN_TASK_ROWS
from scoresweep._summaries.ordering import sweep_curve
from scoresweep._summaries.segments import Groups
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array

SQUARES, BIAS = range(2)  # in the kernels' sums
MOST_TASKS = 8  # each has a slope for every row


def of_areas(metrics: Sequence[Record], scope: Scope, model: Model, alone: bool) -> list[Slopes]:
    """The rows are ordered once for all the metrics."""
    areas = [smooth_of(metric) for metric in metrics]
    factors = bessel(model.class_units(scope))
    if not (alone and model.units.are_alike and scope is Scope.POSITIVE):
        return of_each_row(metrics, scope, model, factors)
    (rows,) = model.columns(scope)
    found = []
    for area, sums in zip(areas, _sum_slopes(rows, model.units, areas), strict=True):
        variance = (sums[:, SQUARES] * (area.scale * factors[..., 0].T) ** 2).sum(axis=1)
        found.append(Slopes(Powers(variance), area.scale * sums[:, BIAS].sum(axis=1)))
    return found


def smooth_of(metric: Record) -> Smooth:
    assert isinstance(metric.formula, OfCurve) and metric.formula.smooth
    return metric.formula.smooth


def _sum_slopes(rows: BinaryRows, units: Units, areas: list[Smooth]) -> Array:
    """Alike rows that tie share a slope, so the points of the sweeps suffice."""
    groups, negative = units.groups, units.mean_weight(None)
    if groups is None:
        tp, fp = sweep_curve(rows)[1:3]
        ends = np.array([len(tp) - 1])

        def sum_areas(start: int, stop: int) -> list[Array]:
            return [
                sum_slopes(tp[1:], fp[1:], ends, negative, *area[:2]) for area in areas[start:stop]
            ]

        return np.concatenate(map_chunks(sum_areas, len(areas), max(1, CACHED_ITEMS // len(tp))))
    sums = np.empty((len(areas), groups.size, 2, 2))

    def sum_groups(segments: Segments, chosen: Groups) -> None:
        totals = np.empty((AREA_COUNT + 2, segments.size))
        points = segments.sweep(rows.scores.values.size, 0, totals, True)
        assert points is not None
        tp, fp, sizes, _ = points
        for out, area in zip(sums, areas, strict=True):
            out[chosen] = sum_slopes(tp, fp, sizes.cumsum(), negative[chosen], *area[:2])

    groups.map_segments(rows, sum_groups)
    return sums


def of_each_row(
    metrics: Sequence[Record], scope: Scope, model: Model, factors: Array
) -> list[Slopes]:
    """`factors` are for the negatives and the positives, by parts by columns."""
    units, width = model.units, factors.shape[-1]
    if _takes_placements(metrics, scope, units):
        return [_of_placements(model, smooth_of(m).scale * factors.ravel()) for m in metrics]
    shares = [shares_of_sweeps(metric, scope, model) for metric in metrics]

    def add_columns(start: int, stop: int) -> tuple[Array, Array]:
        slopes, biases = np.zeros((len(metrics), units.rows)), np.zeros((len(metrics), units.parts))
        for column, rows in enumerate(model.columns(scope, start, stop), start):
            (order, ends), times = _order_by_part(rows, units), model.times(rows)
            weights = np.column_stack(list(map(units.mean_weight, times)))
            for metric, share, out, bias in zip(metrics, shares, slopes, biases, strict=True):
                area, max_fpr, scale = smooth_of(metric)
                scales = scale * share.of_value[:, column]
                by_class = np.ascontiguousarray((factors[..., column] * scales).T)
                sums = add_slopes(
                    order, units.weights, ends, weights[:, 0], area, max_fpr, by_class, out
                )
                bias += scales * (sums[:, BIAS] * weights).sum(axis=1)
                if metric.averaging == "weighted":
                    out += units.of_rows(share.of_support[:, column], slice(None)) * times[1]
        return slopes, biases

    grain = max(-(-width // MOST_TASKS), CACHED_ITEMS // units.rows)
    (slopes, biases), *others = map_chunks(
        add_columns, width, width if units.rows > COLUMN_TASK_ROWS else grain
    )
    for more_slopes, more_biases in others:
        slopes += more_slopes
        biases += more_biases
    return [Slopes(row.__getitem__, bias) for row, bias in zip(slopes, biases, strict=True)]


def place_ahead(models: Sequence[Model]) -> None:
    """Before the models are solved, this lets their placements give their values too."""

    def place(number: int, _: int) -> None:
        model = models[number]
        if _takes_placements(
            model.plan.metrics, model.scope_of(model.plan.metrics[0]), model.units
        ):
            model.hold(Scope.POSITIVE, model.placed.curve_values)

    map_chunks(place, len(models), 1)


def _takes_placements(metrics: Sequence[Record], scope: Scope | None, units: Units) -> bool:
    is_plain = units.groups is None and units.weights is None and units.rows <= MOST_ROWS
    are_whole = all(metric.smooth and metric.smooth[:2] == (ROC_AUC, 1) for metric in metrics)
    return scope is Scope.POSITIVE and is_plain and are_whole


def _of_placements(model: Model, factors: Array) -> Slopes:
    """A row's slope is the share of its pairs that are in order, less the mean of that share."""
    placements, chunks, (values, positives, negatives) = model.placed
    auc, slopes = values[ROC_AUC], np.empty(model.units.rows)
    lines = np.array([[-auc * positives, 1], [(1 - auc) * negatives, -1]]) * factors[:, None]
    lines /= positives * negatives
    map_chunks(lambda chunk, _: placements.replay(chunk, lines, slopes), chunks, 1)
    return Slopes(slopes.__getitem__)


def _order_by_part(rows: BinaryRows, units: Units) -> tuple[Array, Array]:
    """Ranked rows, part after part, and where each part ends."""
    order, width = rank(rows, units.rows)
    if units.groups is None and width == 1:
        return order, np.array([len(order)])
    entries, begins, positive = split_ranked(order)
    numbers = entries // width
    if units.groups is None:
        return join_ranked(numbers, begins, positive), np.array([len(order)])
    groups = units.groups.numbers[numbers].astype(np.min_scalar_type(units.parts))
    places = np.argsort(groups, kind="stable")
    begins = np.diff(begins.cumsum()[places], prepend=0) != 0
    ends = np.bincount(groups.astype(np.intp), minlength=units.parts).cumsum()
    return join_ranked(numbers[places], begins, positive[places]), ends
