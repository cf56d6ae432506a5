"""For each family of metrics: what the bootstrap draws, and how draws become values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scoresweep._engines.resampled.study import Study
from scoresweep._inputs.labels import Labels
from scoresweep._kernels import resampling
from scoresweep._reduce.counting import class_numbers, count_classes
from scoresweep._reduce.rowwise import each_row, loss_of_rows
from scoresweep._summaries.cells import Cells
from scoresweep._summaries.formulas import Ratio
from scoresweep._summaries.names import AREAS, LOSSES
from scoresweep._types import Array


class Plan(NamedTuple):
    units: int
    expected: Array | None  # how often each unit is drawn on average, if not once
    work: int  # items touched for one resample
    values: Callable[[Array], list[Array]]  # each model's metric for a batch of draws


def plan_for(study: Study) -> Plan:
    if study.metric.of_counts:
        return _counts(study)
    return _losses(study) if study.metric.name in LOSSES else _areas(study)


def _row_units(study: Study) -> tuple[Array, int, Array | None, Array | None]:
    """Each row's unit, how many there are, their expected draws, and the rows' weights."""
    if study.clusters is not None:
        return study.clusters.numbers.astype(np.int64), study.clusters.size, None, study.weights
    expected, weights = (None, study.weights) if study.sampled else (study.weights, None)
    return np.arange(study.rows), study.rows, expected, weights


def _areas(study: Study) -> Plan:
    units, count, expected, weights = _row_units(study)
    area = AREAS[study.metric.base]
    models = []
    for order in study.orders():
        rows, begins, positive = resampling.split_ranked(order)
        begins = _needed_points(begins, positive, study.metric.base in ("roc_auc", "ks"))
        entries = resampling.join_ranked(units[rows], begins, positive)
        models.append((entries, None if weights is None else weights[rows]))

    def values(draws: Array) -> list[Array]:
        out = np.empty((len(models), len(draws)))
        for (entries, amounts), own in zip(models, out, strict=True):
            resampling.resampled_areas(draws, entries, amounts, area, own)
        return list(out)

    return Plan(count, expected, study.rows, values)


def _needed_points(begins: Array, positive: Array, merge_positives: bool) -> Array:
    """Where a point begins, once each run of negatives (and perhaps of positives) is one step."""
    starts = np.flatnonzero(begins)
    positives = np.add.reduceat(positive, starts, dtype=np.int64)
    negative, positive = positives == 0, positives == np.diff(starts, append=len(begins))
    straight = (negative[1:] & negative[:-1]) | (positive[1:] & positive[:-1] & merge_positives)
    begins[starts[1:][straight]] = False
    return np.asarray(begins)


def _sums(draws: Array, units: Array, cells: Array, amounts: Array, size: int) -> Array:
    out = np.zeros((len(draws), size))
    resampling.resampled_sums(draws, units, cells, amounts, out)
    return out


def _losses(study: Study) -> Plan:
    units, count, expected, weights = _row_units(study)
    weights = np.ones(study.rows) if weights is None else weights
    losses = [
        weights * each_row(loss_of_rows(study.metric.name, *problem.forecasts), (study.rows,))
        for problem in study.problems
    ]
    # Neighbouring rows go to different cells, so that no add waits for the last.
    cells = np.arange(study.rows) % 4

    def values(draws: Array) -> list[Array]:
        total, *sums = (_sums(draws, units, cells, a, 4).sum(axis=1) for a in (weights, *losses))
        return [Ratio(own, total).value() for own in sums]

    return Plan(count, expected, study.rows, values)


def _counts(study: Study) -> Plan:
    """Rows that agree in truth, predictions and weight are one unit, drawn that many times over."""
    hard = [problem.counted(study.metric) for problem in study.problems]
    sizes = [len(model.table.labels) for model in hard]
    joint = np.zeros(study.rows, np.int64)
    for (pair, table, _, _), size in zip(hard, sizes, strict=True):
        for side in pair.truth, pair.pred:
            joint = joint * size + class_numbers(side, table.labels).astype(np.int64)
        cells, joint = _distinct(joint)
    # Any one row of a cell tells its labels.
    example = np.empty(len(cells), np.int64)
    example[joint] = np.arange(study.rows)
    labels = [
        [class_numbers(side, table.labels)[example].astype(np.int64) for side in pair[:2]]
        for pair, table, _, _ in hard
    ]
    units, count, expected, entry_cells, amounts = _cell_units(study, joint, len(cells))

    def values(draws: Array) -> list[Array]:
        sums = _sums(draws, units, entry_cells, amounts, len(cells))
        return [
            study.metric.from_counts(
                Cells(model.table.labels, actual, called, sums).counts(), model.positive
            )
            for model, (actual, called) in zip(hard, labels, strict=True)
        ]

    return Plan(count, expected, len(units) + 16 * max(sizes), values)


def _cell_units(
    study: Study, cells: Array, size: int
) -> tuple[Array, int, Array | None, Array, Array]:
    """Entries of (unit, cell, amount), with the number of units and their expected draws."""
    if study.clusters is not None:
        keys = study.clusters.numbers.astype(np.int64) * size + cells
        keys, amounts = count_classes(Labels("clusters", keys), study.weights)
        return keys // size, study.clusters.size, None, keys % size, amounts.astype(np.float64)
    distinct, numbers, frequencies = np.ones(1), np.zeros(1, np.int64), study.weights
    if study.weights is not None and study.sampled:
        bits, numbers = _distinct(study.weights.view(np.int64))
        distinct, frequencies = bits.view(np.float64), None
    keys, rows = count_classes(Labels("cells", numbers * size + cells), frequencies)
    expected = None if (rows == 1).all() else rows
    return np.arange(len(keys)), len(keys), expected, keys % size, distinct[keys // size]


def _distinct(codes: Array) -> tuple[Array, Array]:
    """The distinct codes, and each row's place among them."""
    labels = Labels("codes", codes)
    distinct, _ = count_classes(labels)
    return distinct, class_numbers(labels, distinct).astype(np.int64)
