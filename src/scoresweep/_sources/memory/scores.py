"""The scores of a single-label problem: one for each row, or one for each row and class."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scoresweep._catalogue.formulas import OfSums, Takes
from scoresweep._catalogue.metric import Record
from scoresweep._data.alignment import check_column_order, class_names
from scoresweep._data.binary import (
    BinaryClasses,
    BinaryRows,
    find_binary_classes,
    has_default_positive,
)
from scoresweep._data.grades import GradedRows, read_graded
from scoresweep._data.indicators import MISSING
from scoresweep._data.labels import Labels
from scoresweep._data.numbers import (
    Scores,
    Survey,
    first_row_off_one,
    reject_improbable,
    row_sum_tolerance,
    value_range,
)
from scoresweep._data.settings import LOGITS_CURE, Settings
from scoresweep._data.truth import check_one_order, infer_columns
from scoresweep._lazy import lazy
from scoresweep._messages import Message
from scoresweep._sources.memory.problem import ScoreRange
from scoresweep._sources.memory.terms import Terms, terms_of, terms_of_entries, terms_of_sweeps
from scoresweep._summaries.counting import class_numbers, count_classes
from scoresweep._summaries.counts import positive_label
from scoresweep._summaries.grouping import Grouping
from scoresweep._summaries.losses import Forecasts, Softmax
from scoresweep._summaries.matrices import ScoreMatrix, check_columns, match_classes
from scoresweep._summaries.rowwise import RowTerms
from scoresweep._summaries.sums import rearrange
from scoresweep._summaries.surveys import softmax_of, survey_scores
from scoresweep._threads import CACHED_ITEMS, map_chunks
from scoresweep._types import Array, ArrayLike, Label
from scoresweep.exceptions import InputError

# Probabilities that were rounded for a file, or computed in a narrower dtype, miss 1 by a little.
ROW_SUM_TOLERANCE = 0.01


class ScoredRows(NamedTuple):
    truth: Labels
    ignored: Label | None  # the label of the rows that `kept` does not mark
    scores: Scores
    weights: Array | None
    kept: Array | None


class BinaryScores:
    has_positive = True

    def __init__(
        self, settings: Settings, rows: ScoredRows, other_labels: Callable[[], Array | None]
    ) -> None:
        """`other_labels` may name the negative class, if no row of the truth has it."""
        self._truth, self._ignored, self.given, self._weights, self._kept = rows
        self._settings, self._cut = settings, settings.cut()
        self._other_labels = other_labels
        self.graded: GradedRows | None = None

    def read_grades(self, metrics: tuple[Record, ...]) -> None:
        """Some metrics take grades, so read the truth as those, unless it is plainly binary."""
        if self._settings.pos_label is not None:
            return
        rows = read_graded(self._truth, self.given, self._weights, self._kept)
        if rows and (others := [metric.name for metric in metrics if not metric.takes_grades]):
            raise InputError(
                Message(
                    "{y_true} holds grades. {} takes those, but {} needs two classes: score it in "
                    "a call of its own, with {y_true} > 0",
                    next(metric.name for metric in metrics if metric.takes_grades),
                    others[0],
                )
            )
        self.graded = rows

    @property
    def is_read(self) -> bool:
        """Whether any metric has used the scores. If none has, the truth need not be binary."""
        return "_read" in self.__dict__

    @lazy
    def _read(self) -> tuple[BinaryRows, BinaryClasses]:
        truth, sides = find_binary_classes(self._truth, self._settings.pos_label, self._ignored)
        return BinaryRows(truth, self.given, self._weights), sides

    @property
    def binary(self) -> BinaryRows:
        return self.graded or self._read[0]

    @property
    def sides(self) -> BinaryClasses:
        return self._read[1]

    @lazy
    def classes(self) -> Array:
        return binary_classes(self.sides, self._other_labels)

    @lazy
    def _marks(self) -> tuple[Array, Array]:
        """One pass checks the rows, and marks the positives and any that the threshold calls so."""
        rows, cut = self.binary, self._cut
        source = rows.for_kernel()
        positives, called = np.empty(source.size, bool), np.empty(source.size, bool)

        def mark(start: int, stop: int) -> bool:
            is_good = source.check(start, stop, positives.view(np.uint8))
            if cut is not None and is_good:
                called[start:stop] = rows.scores.with_values(
                    rows.scores.values[start:stop]
                ).at_least(cut)
            return is_good

        if not all(map_chunks(mark, source.size, CACHED_ITEMS)):
            rows.explain()
        return positives, called

    @property
    def positives(self) -> Array:
        return self._marks[0]

    @lazy
    def _range(self) -> tuple[float, float]:
        return value_range(self.given.numbers(), self._kept)[:2]

    @property
    def score_range(self) -> ScoreRange:
        if math.isnan(self._range[0]):
            self.binary.explain()
        return ScoreRange(*self._range, self.given.dtype_of_numbers.kind == "f")

    def cells_of_groups(self, grouping: Grouping) -> Array | None:
        """`Grouping.count_at_threshold`, or None where the rows' own marks must be counted."""
        is_plain = self.given.values.dtype.kind == "f" and isinstance(
            self._cut, (float, np.float32)
        )
        if not is_plain or (self._weights is not None and not self._weights.all()):
            return None
        return grouping.count_at_threshold(self.binary, self._cut)

    def predictions(self) -> tuple[Array, Array]:
        """Each row's true and predicted place among `classes`."""
        actual, called = (marks.view(np.uint8) for marks in self._marks)
        return actual if self._kept is None else np.where(self._kept, actual, np.uint8(2)), called

    def terms(self, formula: OfSums, by_label: bool) -> RowTerms:
        truth, scores, kept = self.positives, self.given, self._kept
        logits = bool(self._settings.from_logits)
        is_checked = formula.takes is Takes.PROBABILITIES and not logits
        if is_checked and not (self._range[0] >= 0 and self._range[1] <= 1):
            reject_improbable(
                scores.name, scores.numbers(), True if kept is None else kept, LOGITS_CURE
            )

        def block(rows: slice, swapped: bool = False) -> Terms:
            column = scores.with_values(scores.values[rows, None])
            forecasts = Forecasts(
                truth[rows], column, logits, swapped=swapped, bfloat16=self._settings.bfloat16
            )
            return terms_of(formula, forecasts, None if kept is None else kept[rows])

        def both_classes(rows: slice) -> Terms:
            (negative, times), (positive, _) = block(rows, swapped=True), block(rows)
            pairs = zip(negative, positive, strict=True)
            terms = [rearrange(lambda *both: np.column_stack(both), *pair) for pair in pairs]
            return terms, None if times is None else times[:, None]

        return RowTerms(both_classes if by_label else block, truth.shape, self._weights)


def binary_classes(sides: BinaryClasses, other_labels: Callable[[], Array | None]) -> Array:
    """The negative and the positive label. `other_labels` may name a negative that no row has."""
    if sides.negative is None and (listed := other_labels()) is not None:
        others = [label for label in listed.tolist() if label != sides.positive]
        sides = BinaryClasses(sides.positive, others[0]) if len(others) == 1 else sides
    labels, place = sides.as_labels()
    return labels if place else labels[::-1]


class ClassScores:
    def __init__(
        self,
        settings: Settings,
        rows: ScoredRows,
        labels: Array | None,
        y_true: ArrayLike,
        y_score: ArrayLike,
    ) -> None:
        self._truth, self._ignored, self.given, self._weights, self._kept = rows
        self._settings, self._labels, self._y_true, self._y_score = (
            settings,
            labels,
            y_true,
            y_score,
        )
        self.names = class_names(y_score, settings.axis)

    @property
    def is_read(self) -> bool:
        return "_read" in self.__dict__

    @lazy
    def _read(self) -> tuple[ScoreMatrix, Array]:
        truth, ignored, labels = self._truth, self._ignored, self._labels
        name, width, present = self.given.name, self.given.values.shape[-1], None
        if labels is not None:
            classes, numbers = match_classes(truth, labels, ignored)
        elif self._settings.in_batches:
            rule = Message(
                "without {labels}, the columns of {y_score} are the classes 0 to {}. To leave "
                "such rows out, pass {ignore_label}",
                width - 1,
            )
            classes, numbers = match_classes(truth, np.arange(width), ignored, rule)
        else:
            present = count_classes(truth, None, ignored)[0]
            classes = infer_columns(present, width, self._settings.ignored)
            numbers = class_numbers(truth, classes, ignored)
        check_columns(name, width, classes, labels is not None)
        if not check_column_order(name, self.names, classes, present) and labels is None:
            check_one_order(self._y_true, classes)
        return ScoreMatrix(numbers, self.given, self._weights, ignored is not None), classes

    @property
    def classes(self) -> Array:
        """The class of each column."""
        return self._read[1]

    @property
    def has_positive(self) -> bool:
        settings, classes = self._settings, self.classes
        if settings.is_binary is not None or len(classes) != 2:
            return bool(settings.is_binary)
        return settings.pos_label is not None or has_default_positive(classes.tolist())

    @lazy
    def _positive_column(self) -> int:
        return list(self.classes.tolist()).index(
            positive_label(self.classes, self._settings.pos_label)
        )

    @property
    def positives(self) -> Array:
        return np.asarray(self._read[0].truth == self._positive_column)

    @property
    def binary(self) -> BinaryRows:
        return self.ranked.column(self._positive_column)

    @lazy
    def _scan(self) -> tuple[Survey | Softmax, Array]:
        """One pass checks the rows, and finds each one's highest column."""
        scan = softmax_of if self._settings.from_logits else survey_scores
        return scan(self.given, self._kept)

    @lazy
    def score_range(self) -> ScoreRange:
        found = self._scan[0]
        if isinstance(found, Softmax):
            return ScoreRange(-math.inf, math.inf, True)
        off_row = None
        tolerance = ROW_SUM_TOLERANCE + row_sum_tolerance(self._y_score, self.given.values)
        if found.furthest > tolerance:
            off_row = first_row_off_one(self.given.numbers(), tolerance, self._kept)
        return ScoreRange(found.low, found.high, self.given.dtype_of_numbers.kind == "f", off_row)

    @lazy
    def ranked(self) -> ScoreMatrix:
        matrix, (found, _) = self._read[0], self._scan
        if isinstance(found, Softmax):
            logits = Scores(self.given.name, self.given.numbers())
            return matrix._replace(scores=logits, softmax=found)
        self._check_row_sums(as_probabilities=False)
        return matrix

    def _check_row_sums(self, as_probabilities: bool) -> None:
        if not self._settings.in_batches:
            self.score_range.check_row_sums(self._settings.from_logits, as_probabilities)

    def predictions(self) -> tuple[Array, Array]:
        matrix = self._read[0]
        if "_scan" not in self.__dict__:  # no metric has needed the rows' sums or their softmax
            return matrix.truth, survey_scores(self.given, self._kept, only_tops=True)[1]
        return matrix.truth, self._scan[1]

    def terms(self, formula: OfSums, by_label: bool) -> RowTerms:
        matrix, (found, _), kept = self._read[0], self._scan, self._kept
        if formula.takes is Takes.PROBABILITIES:
            if isinstance(found, Survey) and not found.is_probable:
                among = True if kept is None else kept[:, None]
                reject_improbable("y_score", self.given.numbers(), among, LOGITS_CURE)
            self._check_row_sums(as_probabilities=True)
        if formula.takes is not Takes.MATRIX and isinstance(found, Softmax):
            matrix = self.ranked
        if formula.takes is Takes.CURVES:
            return terms_of_sweeps(formula, matrix, kept)
        positive = self._positive_column if self.has_positive else None

        def block(rows: slice) -> Terms:
            truth, scores, _, _, softmax = matrix.part(rows)
            forecasts = Forecasts(
                truth,
                scores,
                softmax is not None,
                softmax,
                positive=positive,
                bfloat16=self._settings.bfloat16,
            )
            return terms_of(formula, forecasts, None if kept is None else kept[rows])

        def each_class(rows: slice) -> Terms:
            part = matrix.part(rows)
            marks, scores, softmax = part.marks(), part.scores, part.softmax
            if softmax is not None:
                with np.errstate(invalid="ignore"):  # in ignored rows
                    scores = Scores(scores.name, softmax.log_odds(scores.numbers()))
            entries = Forecasts(
                marks, scores, softmax is not None, bfloat16=self._settings.bfloat16
            )
            return terms_of_entries(formula, entries, None if kept is None else marks != MISSING)

        if by_label:
            return RowTerms(each_class, matrix.shape, self._weights, label_bins=formula.bins)
        return RowTerms(block, matrix.shape, self._weights)
