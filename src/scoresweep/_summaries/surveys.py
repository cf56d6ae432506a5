"""Passes over a multiclass matrix that tell what its rows hold. Ignored rows are left out."""

import math

import numpy as np

from scoresweep._data.arrays import all_rows, changed_while_read, reject
from scoresweep._data.numbers import Scores, Survey, rows_in_task, survey_rows
from scoresweep._kernels.arrays.tiles import Matrix
from scoresweep._kernels.sums import rowscan
from scoresweep._kernels.sums.transcendental import exp, log, softplus
from scoresweep._summaries.losses import Softmax
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array


def survey_scores(
    scores: Scores, kept: Array | None, only_tops: bool = False
) -> tuple[Survey, Array]:
    """With each row's highest column, the first of several."""
    tops, numbers = np.empty(math.prod(scores.values.shape[:-1]), np.int32), scores.numbers()
    survey = survey_rows(numbers, kept, tops, only_tops)
    if math.isnan(survey.low):
        scores.reject_nan(True if kept is None else kept[:, None])
        raise changed_while_read()
    if (comparable := scores.comparable()) is not numbers:
        survey_rows(comparable, kept, tops, only_tops=True)
    return survey, tops


def softmax_of(scores: Scores, kept: Array | None) -> tuple[Softmax, Array]:
    """With each row's highest column, the first of several."""
    numbers = scores.numbers()
    source = Matrix(numbers)
    table, tops = np.empty((4, source.rows)), np.empty(source.rows, np.int32)

    def fill(start: int, stop: int) -> None:
        rowscan.softmax(source, start, stop, tops[start:stop], table[:, start:stop])
        peaks, seconds, totals, squares = table[:, start:stop]
        with np.errstate(all="ignore"):
            gaps = peaks - seconds
            leads = np.where(gaps == np.inf, gaps, gaps - log(totals))
            shifts = softplus(-leads)
            table[1:, start:stop] = shifts, leads, squares * exp(-2 * (gaps + shifts))

    map_chunks(fill, source.rows, min(rows_in_task(source.width), CACHED_ITEMS))
    unbounded = ~np.isfinite(table[0])
    if (bad := unbounded if kept is None else unbounded & kept).any():
        scores.reject_nan(bad[:, None])
        values = all_rows(numbers)
        rule = "a softmax needs each row's highest logit to be finite"
        reject(scores.name, values, bad[:, None] & (values == table[0, :, None]), rule)
        raise changed_while_read()
    table[:, unbounded] = 0  # ignored rows
    return Softmax(table), tops
