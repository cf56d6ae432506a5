"""Show a metric's per-row terms a block of rows, with the ignored ones left out."""

from collections.abc import Callable, Sequence

import numpy as np

from scoresweep._catalogue.formulas import OfSums
from scoresweep._summaries.grouping import sweep_each_row
from scoresweep._summaries.losses import Forecasts
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.rowwise import RowTerms
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._summaries.sums import Gaps, Term, rearrange, spread_terms, values_of
from scoresweep._types import Array

Terms = tuple[Sequence[Term], Array | None]  # as `RowTerms.block` gives them


def terms_of(formula: OfSums, rows: Forecasts, kept: Array | None) -> Terms:
    if kept is None or kept.all():
        return formula.terms(rows), None
    found = formula.terms(
        rows._replace(
            truth=rows.truth[kept],
            scores=rows.scores.with_values(rows.scores.values[kept]),
            softmax=rows.softmax and rows.softmax.part(kept),
        )
    )

    def with_gaps(values: Array) -> Array:
        whole = np.zeros(len(kept), values.dtype)
        whole[kept] = values
        return whole

    return [rearrange(with_gaps, term) for term in found], kept


def terms_of_entries(formula: OfSums, entries: Forecasts, kept: Array | None) -> Terms:
    """Take each entry of a block of marks and scores as a binary row. Terms keep that shape."""
    shape, scores = entries.truth.shape, entries.scores
    rows = entries._replace(
        truth=entries.truth.reshape(-1), scores=scores.with_values(scores.values.reshape(-1, 1))
    )
    terms, times = terms_of(formula, rows, None if kept is None else kept.reshape(-1))
    terms = [rearrange(lambda values: values.reshape(shape), term) for term in terms]
    return terms, None if times is None else times.reshape(shape)


def of_kept_rows(terms: Sequence[Term], kept: Array | None, rows: slice) -> Terms:
    """For the terms of a mean over rows, which the ignored ones have too."""
    if kept is None:
        return terms, None
    return [term * kept[rows] for term in spread_terms(terms)], kept[rows]


def terms_of_sweeps(formula: OfSums, matrix: ScoreMatrix, kept: Array | None) -> RowTerms:
    """Each row is a binary problem of its own, over its classes or labels."""

    def block(rows: slice) -> Terms:
        part = matrix.part(rows)

        def sweep(statistics: Statistics) -> CurveValues:
            # A softmax does not change the order within a row.
            needs_values = any(fold.every_point for fold in statistics.folds)
            entries = part if needs_values else part._replace(softmax=None)
            return sweep_each_row(entries.pooled(), statistics)

        return of_kept_rows(formula.terms(sweep), kept, rows)

    return RowTerms(block, matrix.shape, matrix.weights)


def pool_labels(block: Callable[[slice], Terms]) -> Callable[[slice], Terms]:
    """Add up each row's entries."""

    def pooled(rows: slice) -> Terms:
        terms, times = block(rows)
        size, width = values_of(terms[0]).shape
        counted = np.full(size, width) if times is None else times.sum(axis=1)
        if isinstance(terms[0], Gaps):  # too many to give each row a sum for each
            return terms, counted
        return [term.sum(axis=1) for term in spread_terms(terms)], counted

    return pooled
