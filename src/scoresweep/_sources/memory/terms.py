"""Show a metric's per-row terms a block of rows, with the ignored ones left out."""

from collections.abc import Callable, Sequence

import numpy as np

from scoresweep._catalogue.formulas import OfSums
from scoresweep._summaries.losses import Forecasts
from scoresweep._summaries.sums import Term, rearrange, spread_terms, values_of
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


def pool_labels(block: Callable[[slice], Terms]) -> Callable[[slice], Terms]:
    """Add up each row's entries."""

    def pooled(rows: slice) -> Terms:
        terms, times = block(rows)
        size, width = values_of(terms[0]).shape
        counted = np.full(size, width) if times is None else times.sum(axis=1)
        return [term.sum(axis=1) for term in spread_terms(terms)], counted

    return pooled
