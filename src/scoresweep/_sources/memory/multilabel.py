"""Multilabel problems: any number of true labels in each row."""

import math
from typing import Any

import numpy as np

from scoresweep._catalogue.formulas import OfSums, Takes
from scoresweep._catalogue.plan import Inputs
from scoresweep._data.alignment import check_same_order
from scoresweep._data.arrays import first_place
from scoresweep._data.containers import is_from
from scoresweep._data.indicators import MISSING, Indicator
from scoresweep._data.labels import plain
from scoresweep._data.numbers import (
    Scores,
    reject_improbable,
    rows_in_task,
    survey_rows,
    value_range,
)
from scoresweep._data.pairs import IndicatorPair, Thresholded
from scoresweep._data.settings import LOGITS_CURE, Settings, is_listed, listed_thresholds
from scoresweep._display import counted
from scoresweep._lazy import lazy
from scoresweep._messages import Keyword, Message
from scoresweep._sources.memory.problem import Problem, ScoreRange
from scoresweep._sources.memory.terms import (
    Terms,
    of_kept_rows,
    pool_labels,
    terms_of_entries,
    terms_of_sweeps,
)
from scoresweep._summaries.counts import Counts, CoveredCounts
from scoresweep._summaries.curves import Scale
from scoresweep._summaries.grouping import Derive, Grouping
from scoresweep._summaries.losses import Forecasts
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.multilabel import count_by_label, count_by_row
from scoresweep._summaries.rowwise import RowTerms
from scoresweep._threads import map_chunks
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError


class Multilabel(Problem):
    """A row is ignored if all its entries are missing. `labels` names the columns."""

    def __init__(
        self,
        settings: Settings,
        shape: tuple[int, ...],
        truth: Indicator,
        scores: Scores | None,
        pred: Indicator | None,
        sample_weight: ArrayLike | None,
        labels: Array,
    ) -> None:
        super().__init__(settings, shape, sample_weight)
        self.truth, self.scores, self.pred, self.labels = truth, scores, pred, labels
        self.has_pred = pred is not None
        self._measure(truth.shape[0], self._kept())
        self.threshold, self._cuts = self._read_threshold()
        has_predictions = pred is not None or self.threshold is not None
        scale = Scale.of(settings)
        self.inputs = Inputs(
            None if scores is None else "matrix", has_predictions, multilabel=True, scale=scale
        )
        if pred is not None and pred.has_missing:
            self._check_predicted(pred)

    def _count_marks(self, mark: int) -> Array:
        return np.asarray((self.truth.matrix == mark).sum(axis=1)).reshape(-1)

    def _kept(self) -> Array | None:
        if not self.truth.has_missing:
            return None
        kept = self._count_marks(MISSING) < len(self.labels)
        return None if kept.all() else kept

    def _check_predicted(self, pred: Indicator) -> None:
        lacking = (pred.matrix == MISSING) > (self.truth.matrix == MISSING)
        if lacking.sum():
            raise InputError(
                Message(
                    "{} has {ignore_label}{}, where the truth is known: every such entry needs a "
                    "prediction",
                    Keyword(pred.name),
                    first_place(np.asarray(Indicator(pred.name, lacking).block(slice(None)))),
                )
            )

    def _read_threshold(self) -> tuple[Any, Any]:
        """As the report shows it, and as the scores are compared with it."""
        threshold = self.settings.threshold
        if not is_listed(threshold):
            return threshold, self.settings.cut()
        assert self.scores is not None
        listed = listed_thresholds(threshold)
        if len(listed) != len(self.labels):
            raise ValueError(
                f"threshold has {len(listed)} values, but there are {len(self.labels)} labels"
            )
        if is_from("pandas", "Series", threshold):
            names = list(threshold.index)
            check_same_order("labels", "y_true", self.labels.tolist(), "threshold", names)
        cuts = [self.settings.cut_at(value) for value in listed]
        dtype = self.scores.dtype_of_numbers
        if dtype.kind == "f":
            with np.errstate(over="ignore"):  # NumPy rounds a Python number to the scores' dtype
                cuts = [dtype.type(cut) if type(cut) in (int, float) else cut for cut in cuts]
        return tuple(map(plain, listed)), np.array(cuts)

    @lazy
    def ranked(self) -> ScoreMatrix:
        truth, scores = self.truth, self.scores
        assert scores is not None
        return ScoreMatrix(truth.block(slice(None)), scores, self.weights, truth.has_missing)

    @lazy
    def _range(self) -> tuple[float, float]:
        """The lowest and the highest score of the known entries, of which none is NaN."""
        matrix = self.ranked

        def scan(start: int, stop: int) -> tuple[float, float]:
            part = matrix.part(slice(start, stop))
            return value_range(part.scores.numbers()[part.truth != MISSING])[:2]

        if matrix.ignores:
            lows, highs = np.array(map_chunks(scan, self.rows, rows_in_task(len(self.labels)))).T
        else:
            lows, highs = np.array([survey_rows(matrix.scores.numbers())[:2]]).T
        if math.isnan(low := lows.min()):
            matrix.scores.reject_nan(matrix.truth != MISSING)
        return low, highs.max()

    @lazy
    def score_range(self) -> ScoreRange:
        return ScoreRange(*self._range, self.ranked.scores.dtype_of_numbers.kind == "f")

    @lazy
    def pair(self) -> IndicatorPair:
        if self.pred is not None:
            return IndicatorPair(self.truth, self.pred, self.weights)
        _ = self._range  # names any NaN
        truth = self.truth._replace(matrix=self.ranked.truth)
        return IndicatorPair(truth, Thresholded(self.ranked.scores, self._cuts), self.weights)

    @lazy
    def counts(self) -> CoveredCounts:
        covered = np.ones(len(self.labels), bool)
        return CoveredCounts(self.labels, count_by_label(self.pair), None, covered)

    def count_groups(self, grouping: Grouping, derive: Derive) -> Array:
        _ = self.counts  # before the threads that derive ask for them
        return grouping.count_indicators(self.pair, derive)

    @lazy
    def _row_counts(self) -> Counts:
        return count_by_row(self.pair)

    def terms(self, formula: OfSums, by_label: bool = False) -> RowTerms:
        if formula.takes in (Takes.PROBABILITIES, Takes.SCORES):
            return self._terms_of_entries(formula, by_label)
        if formula.takes is Takes.CURVES:
            _ = self._range  # names any NaN
            return terms_of_sweeps(formula, self.ranked, self.kept)
        counts = self._row_counts

        def block(rows: slice) -> Terms:
            terms = formula.terms(counts.map(lambda values: values[rows]))
            return of_kept_rows(terms, self.kept, rows)

        return RowTerms(block, (self.rows,), self.weights)

    def _terms_of_entries(self, formula: OfSums, by_label: bool) -> RowTerms:
        matrix, logits, (low, high) = self.ranked, self.settings.from_logits, self._range
        if formula.takes is Takes.PROBABILITIES and not logits and not (low >= 0 and high <= 1):
            reject_improbable(
                "y_score", matrix.scores.numbers(), matrix.truth != MISSING, LOGITS_CURE
            )

        def block(rows: slice) -> Terms:
            marks, scores, *_ = matrix.part(rows)
            kept = marks != MISSING if matrix.ignores else None
            entries = Forecasts(marks, scores, bool(logits), bfloat16=self.settings.bfloat16)
            return terms_of_entries(formula, entries, kept)

        if by_label:
            return RowTerms(block, matrix.shape, self.weights, label_bins=formula.bins)
        return RowTerms(pool_labels(block), matrix.shape, self.weights, pooled=True)

    def scored_labels(self) -> Array:
        return self.labels

    def positives_of_rows(self) -> Array:
        return self._count_marks(1)

    def title(self) -> str:
        return multilabel_title(len(self.labels))


def multilabel_title(labels: int) -> str:
    return f"multilabel, {counted(labels, 'label')}"
