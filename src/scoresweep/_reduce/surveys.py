"""Passes over a multiclass matrix that tell what its rows hold. Ignored rows are left out."""

import math
from typing import NamedTuple

import numpy as np

from scoresweep._inputs.arrays import reject
from scoresweep._inputs.matrices import all_rows
from scoresweep._inputs.numbers import rows_in_cache
from scoresweep._reduce.matrices import ScoreMatrix
from scoresweep._summaries.losses import Softmax
from scoresweep._threads import map_chunks
from scoresweep._types import Array


class Survey(NamedTuple):
    low: float
    high: float
    furthest: float  # the largest distance of a row's sum from 1
    tops: Array  # each row's highest column, the first of several


def survey_rows(matrix: ScoreMatrix) -> Survey:
    rows, width = matrix.shape
    tops = np.empty(rows, np.min_scalar_type(width))

    def survey(start: int, stop: int) -> tuple[float, float, float]:
        part = matrix.part(slice(start, stop))
        tops[start:stop], block = part.scores.values.argmax(axis=1), part.scores.numbers()
        block = block[part.truth != width] if matrix.ignores else block
        if not len(block):
            return math.inf, -math.inf, 0
        with np.errstate(all="ignore"):
            off = np.abs(block.sum(axis=1, dtype=np.float64) - 1).max()
        return block.min(), block.max(), off if off == off else math.inf

    parts = np.array(map_chunks(survey, rows, rows_in_cache(width)), np.float64)
    if np.isnan(parts).any():
        matrix.scores.reject_nan((matrix.truth != width)[:, None])
    return Survey(parts[:, 0].min(), parts[:, 1].max(), parts[:, 2].max(), tops)


def softmax_of(matrix: ScoreMatrix) -> Softmax:
    rows, width = matrix.shape
    found = Softmax(*np.empty((3, rows)))

    def fill(start: int, stop: int) -> None:
        block = np.sort(matrix.part(slice(start, stop)).scores.numbers().astype(np.float64), axis=1)
        peaks, seconds = block[:, -1], block[:, -2]
        with np.errstate(all="ignore"):
            leads = peaks - seconds - np.log(np.exp(block[:, :-1] - seconds[:, None]).sum(axis=1))
            leads[seconds == -np.inf] = np.inf
            found.shifts[start:stop] = np.logaddexp(0, -leads)
        found.peaks[start:stop], found.leads[start:stop] = peaks, leads

    map_chunks(fill, rows, rows_in_cache(width))
    unbounded = ~np.isfinite(found.peaks)
    if unbounded.any():
        values = all_rows(matrix.scores.numbers())
        bad = (unbounded & (matrix.truth != width))[:, None] & (values == found.peaks[:, None])
        reject(matrix.scores.name, values, bad, "a softmax needs each row's highest logit finite")
        for array in found:
            array[unbounded] = 0  # ignored rows
    return found
