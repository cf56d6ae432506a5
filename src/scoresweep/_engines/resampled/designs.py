"""What the bootstrap draws for each kind of summary, and the engines that summarise the draws."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.plan import Engine, Scope
from scoresweep._catalogue.records import OfSums
from scoresweep._engines.counted import Counted
from scoresweep._engines.resampled.study import Study
from scoresweep._inputs.labels import Labels
from scoresweep._kernels import resampling
from scoresweep._reduce.counting import class_numbers, count_classes
from scoresweep._summaries.cells import Cells, CoveredCounts
from scoresweep._summaries.formulas import Counts
from scoresweep._summaries.readings import Reads, Swept
from scoresweep._summaries.tally import AREA_COUNT, KS, ROC_AUC
from scoresweep._types import Array


class Design(NamedTuple):
    study: Study
    units: int
    expected: Array | None  # how often each unit is drawn on average, if not once
    work: int  # items touched for one resample
    engines: Callable[[Array], list[Engine]]  # each model's, for a batch of draws

    def values(self, draws: Array) -> list[Array]:
        """Each model's metric in each resample."""
        plan, name = self.study.plan, self.study.choice.name
        return [plan.run(engine).values[name] for engine in self.engines(draws)]


class _DrawnSweeps(Engine):
    def __init__(self, draws: Array, entries: Array, weights: Array | None, scores: Array) -> None:
        self._draws, self._rows, self._scores = draws, (entries, weights), scores

    def sweep(self, scope: Scope, reads: Reads) -> Swept:
        draws = self._draws
        out, folded = (
            np.empty((AREA_COUNT + 2, len(draws))),
            np.empty((len(reads.folds), len(draws))),
        )
        if not reads.folds:
            resampling.sweep_resamples(draws, *self._rows, reads.wanted, out)
        for i in range(len(draws) if reads.folds else 0):
            own = np.empty((len(out), 1))
            tp, fp = resampling.sweep_resamples(draws[i : i + 1], *self._rows, reads.wanted, own)
            drawn = np.r_[True, (np.diff(tp) > 0) | (np.diff(fp) > 0)]
            out[:, i] = own[:, 0]
            scores = self._scores[len(self._scores) - len(tp) + 1 :][drawn[1:]]
            run = reads.fold_points(tp[drawn], fp[drawn], tp[-1], fp[-1], scores)
            folded[:, i] = reads.join([run])
        return reads.answer(out, folded, out[-2], out[-1])


class _DrawnSums(Engine):
    def __init__(self, sums: Array) -> None:
        self._sums = sums

    def sums(self, formula: OfSums) -> Array:
        return self._sums


def design_for(study: Study) -> Design:
    if study.plan.counted:
        return _counts(study)
    return _row_sums(study) if study.plan.summed else _sweeps(study)


def _row_units(study: Study) -> tuple[Array, int, Array | None, Array | None]:
    """Each row's unit, how many there are, their expected draws, and the rows' weights."""
    if study.clusters is not None:
        return study.clusters.numbers.astype(np.int64), study.clusters.size, None, study.weights
    expected, weights = (None, study.weights) if study.sampled else (study.weights, None)
    return np.arange(study.rows), study.rows, expected, weights


def _sweeps(study: Study) -> Design:
    units, count, expected, weights = _row_units(study)
    reads, models = study.plan.reads[Scope.POSITIVE], []
    reads.check_without_rows()
    for problem, order in zip(study.problems, study.orders(), strict=True):
        rows, begins, positive = resampling.split_ranked(order)
        if not reads.every_point:
            straight = not reads.folds and set(reads.areas) <= {ROC_AUC, KS}
            begins = _needed_points(begins, positive, straight)
        entries = resampling.join_ranked(units[rows], begins, positive)
        scores = problem.rows_of(Scope.POSITIVE).scores.exact()[rows[begins]]
        models.append((entries, None if weights is None else weights[rows], scores))

    def engines(draws: Array) -> list[Engine]:
        return [_DrawnSweeps(draws, *model) for model in models]

    return Design(study, count, expected, study.rows, engines)


def _needed_points(begins: Array, positive: Array, merge_positives: bool) -> Array:
    """Where a point begins, once each run of negatives (and perhaps of positives) is one step."""
    starts = np.flatnonzero(begins)
    positives = np.add.reduceat(positive, starts, dtype=np.int64)
    negative, positive = positives == 0, positives == np.diff(starts, append=len(begins))
    straight = (negative[1:] & negative[:-1]) | (positive[1:] & positive[:-1] & merge_positives)
    begins[starts[1:][straight]] = False
    return np.asarray(begins)


def _sums(draws: Array, units: Array, places: Array, amounts: Array, size: int) -> Array:
    out = np.zeros((len(draws), size))
    resampling.resampled_sums(draws, units, places, amounts, out)
    return out


def _row_sums(study: Study) -> Design:
    units, count, expected, weights = _row_units(study)
    ((_, formula),) = study.plan.summed
    models = [problem.terms(formula)._replace(weights=weights).each() for problem in study.problems]
    # Neighbouring rows go to different places, so that no add waits for the last.
    places = np.arange(study.rows) % 4

    def engines(draws: Array) -> list[Engine]:
        def total(amounts: Array) -> Array:
            return np.asarray(_sums(draws, units, places, amounts, 4).sum(axis=1))

        weight = total(models[0][-1])
        return [_DrawnSums(np.array([*map(total, terms[:-1]), weight])) for terms in models]

    return Design(study, count, expected, study.rows, engines)


def _counts(study: Study) -> Design:
    """Rows that agree in truth, predictions and weight are one unit, drawn that many times over."""
    tables = [problem.counts for problem in study.problems]
    joint = np.zeros(study.rows, np.int64)
    for problem, table in zip(study.problems, tables, strict=True):
        for side in problem.class_numbers:
            joint = joint * len(table.labels) + side.astype(np.int64)
        cells, joint = _distinct(joint)
    # Any one row of a cell tells its labels.
    example = np.empty(len(cells), np.int64)
    example[joint] = np.arange(study.rows)
    sides = [
        [side[example].astype(np.int64) for side in problem.class_numbers]
        for problem in study.problems
    ]
    units, count, expected, entry_cells, amounts = _cell_units(study, joint, len(cells))

    def engines(draws: Array) -> list[Engine]:
        sums = _sums(draws, units, entry_cells, amounts, len(cells))
        return [
            Counted(_resampled(table, Cells(table.labels, actual, called, sums).counts()))
            for table, (actual, called) in zip(tables, sides, strict=True)
        ]

    work = len(units) + 16 * max(len(table.labels) for table in tables)
    return Design(study, count, expected, work, engines)


def _resampled(table: CoveredCounts, counts: Counts) -> CoveredCounts:
    """A label that was not drawn leaves the averages. One that weighs nothing stays in them."""
    covered = table.covered & (counts.occurs | ~table.counts.occurs)
    return table._replace(counts=counts, covered=covered)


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
