"""Binary and multiclass problems: one true class in each row."""

import functools
from contextlib import suppress

import numpy as np

from scoresweep._catalogue.formulas import OfSums, Takes
from scoresweep._catalogue.names import Metrics
from scoresweep._catalogue.plan import Inputs, Plan, Scope
from scoresweep._data.binary import BinaryRows, holds
from scoresweep._data.containers import category_order
from scoresweep._data.indicators import MISSING
from scoresweep._data.labels import (
    Labels,
    check_label_kind,
    describe,
    positions,
    read_label_list,
    translate,
)
from scoresweep._data.numbers import Scores
from scoresweep._data.pairs import LabelPair, pair_up
from scoresweep._data.settings import Settings
from scoresweep._data.truth import Truth
from scoresweep._display import counted
from scoresweep._lazy import lazy
from scoresweep._messages import Message
from scoresweep._sources.memory.problem import Mask, Problem, ScoreRange
from scoresweep._sources.memory.scores import BinaryScores, ClassScores, ScoredRows
from scoresweep._summaries.counting import class_numbers, count_classes, count_labels
from scoresweep._summaries.counts import CoveredCounts, LabelCounts, binary_counts
from scoresweep._summaries.curves import Scale
from scoresweep._summaries.grouping import Derive, Grouping, derive_of_cells
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.rowwise import RowTerms
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError


class SingleLabel(Problem):
    """`scores` is a vector or a matrix. `y_true` and `y_score` are as the caller passed them."""

    def __init__(
        self,
        settings: Settings,
        truth: Truth,
        scores: Scores | None,
        sample_weight: ArrayLike | None,
        y_true: ArrayLike,
        y_score: ArrayLike,
    ) -> None:
        super().__init__(settings, truth.shape, sample_weight)
        self.truth, self.pred, self.mask = truth.labels, truth.pred, Mask.of(truth.shape)
        self.threshold, self.has_pred = settings.threshold, truth.pred is not None
        if settings.pos_label is not None:
            check_label_kind("pos_label", settings.pos_label, self.truth)
        self._measure(len(self.truth.values), None if truth.ignored is None else _kept(truth))
        self._ignored = None if self.kept is None else truth.ignored
        labels = settings.labels
        if type(y_true) is not np.ndarray:
            self.categories = category_order(y_true)
        self.labels = None if labels is None else read_label_list(labels, self.truth.kind)
        self._scores: BinaryScores | ClassScores | None = None
        if scores is None:
            self.inputs = Inputs(None, True)
            return
        rows = ScoredRows(self.truth, self._ignored, scores, self.weights, self.kept)
        if scores.values.ndim == 1:
            others = functools.partial(_other_labels, self.labels, self.pred)
            self._scores = BinaryScores(settings, rows, others)
            predicts = self.has_pred or self.threshold is not None
            self.inputs = Inputs("vector", predicts, scale=Scale.of(settings))
        else:
            self._scores = ClassScores(settings, rows, self.labels, y_true, y_score)
            self.column_names = self._scores.names and list(map(str, self._scores.names))
            is_pair = scores.values.shape[-1] == 2 and settings.task != "multiclass"
            scale = Scale.RANKS if settings.from_logits else Scale.of(settings)
            self.inputs = Inputs("pair" if is_pair else "matrix", True, scale=scale)

    def plan(self, metrics: Metrics | None, by_label: bool = False) -> Plan:
        plan = super().plan(metrics, by_label)
        if plan.has_tops and isinstance(self._scores, BinaryScores) and not by_label:
            self._scores.read_grades(plan.metrics)
        return plan

    @property
    def scores(self) -> BinaryScores | ClassScores:
        assert self._scores is not None
        return self._scores

    @property
    def scores_are_binary(self) -> bool:
        return self._scores is not None and self._scores.has_positive

    @property
    def predictions_are_binary(self) -> bool:
        if isinstance(self._scores, ClassScores) and self.settings.from_logits:
            _ = self.ranked  # the default metrics need its softmax, which finds the predictions too
        return self.counts.positive is not None

    @lazy
    def score_range(self) -> ScoreRange:
        return self.scores.score_range

    @lazy
    def ranked(self) -> ScoreMatrix:
        assert isinstance(self.scores, ClassScores)
        matrix = self.scores.ranked
        if self.ignored_columns is None or self.settings.in_batches:
            return matrix
        marks = matrix.marks()
        marks[:, self.ignored_columns] = MISSING
        return matrix._replace(truth=marks, ignores=True)

    def rows_of(self, scope: Scope) -> BinaryRows:
        return self.scores.binary if scope is Scope.POSITIVE else self.ranked.pooled()

    def terms(self, formula: OfSums, by_label: bool = False) -> RowTerms:
        if formula.takes is Takes.RANKS:
            return self.rank_terms(formula, *self.class_numbers, self.weights, self.kept)
        return self.scores.terms(formula, by_label)

    def scored_labels(self) -> Array:
        return self.scores.classes

    def each_label(self, scored: bool) -> Array:
        if not scored and self.pred is not None:
            return self.counts.labels if self.labels is None else self.labels
        classes = self.scores.classes
        return (
            classes if isinstance(self.scores, ClassScores) else binary_labels(classes, self.labels)
        )

    @lazy
    def predictions(self) -> tuple[LabelPair, Array | None]:
        """With the classes, if the pair holds places among them instead of labels."""
        ignoring = self.kept is not None
        if self.pred is not None:
            pair = pair_up(self.truth, self.pred, self.weights, all_zero=self.settings.in_batches)
            return pair._replace(ignore_label=self._ignored), None
        classes, (actual, called) = self.scores.classes, self.scores.predictions()
        hide = self.weights is not None and not self.weights.all()
        sides = Labels("y_true", actual), Labels("y_score", called)
        return LabelPair(*sides, self.weights, hide, len(classes) if ignoring else None), classes

    def count_as_given(self) -> LabelCounts:
        """Over the labels of `y_pred` if it is given, and else over places in `scored_labels`."""
        return count_labels(self.predictions[0])

    @lazy
    def counts(self) -> CoveredCounts:
        return self._covered(self.count_as_given(), self.predictions[1])

    def _covered(self, found: LabelCounts, classes: Array | None) -> CoveredCounts:
        pos_label, listed = self.settings.pos_label, self.labels
        if classes is not None:
            found = LabelCounts(classes[found.labels.astype(np.intp)], found.counts).sorted()
            if isinstance(self.scores, BinaryScores):
                pos_label = self.scores.sides.positive
            elif listed is None and len(found.labels) < len(classes):
                listed = classes
        return self.cover(found, listed, pos_label)

    @lazy
    def class_numbers(self) -> tuple[Array, Array]:
        """Each row's true and predicted place among the labels of `counts`."""
        (pair, classes), labels = self.predictions, self.counts.labels
        if classes is None:
            actual = class_numbers(pair.truth, labels, pair.ignore_label)
            return actual, class_numbers(pair.pred, labels)
        places = np.append(positions(classes, labels), len(labels))
        return translate(pair.truth.values, places), translate(pair.pred.values, places)

    def count_groups(self, grouping: Grouping, derive: Derive) -> Array:
        scores = self._scores
        if isinstance(scores, BinaryScores) and self.pred is None:
            cells = scores.cells_of_groups(grouping)
            if cells is not None and self._has_both_classes(cells.sum(axis=0)):
                return derive_of_cells(cells[None, :, :: 1 if self.counts.positive else -1], derive)
        size = len(self.counts.labels)
        return grouping.count_classes(*self.class_numbers, self.weights, size, derive)

    def _has_both_classes(self, cells: Array) -> bool:
        """And no others. These are TN, FP, FN and TP of all the rows, and spare counting those."""
        tn, fp, fn, tp = cells if self.weights is not None else cells.astype(np.int64)
        if not (tp + fp + fn and tn + fp + fn):
            return False
        if "counts" not in self.__dict__:
            found = LabelCounts(np.arange(2), binary_counts(tp, fp, fn, tn))
            self.counts = self._covered(found, self.scores.classes)
        return len(self.counts.labels) == 2 and self.counts.positive is not None

    def positives_of_rows(self) -> Array | None:
        if self.pred is None and self.inputs.scores != "vector":
            return self.scores.positives if self.scores_are_binary else None
        if self.inputs.scores == "vector":
            with suppress(ValueError):  # if no metric has read the scores, they need not fit
                return self.scores.positives
        positive = self.counts.positive
        return None if positive is None else np.asarray(self.class_numbers[0] == positive)

    def title(self) -> str:
        if isinstance(self._scores, BinaryScores) and self._scores.graded:
            return "graded"
        if self._scores is None or (self.pred is not None and not self._scores.is_read):
            return task_title(self.counts.positive is not None, len(self.counts.labels))
        return "binary" if self.scores_are_binary else task_title(False, len(self.scores.classes))


def _kept(truth: Truth) -> Array | None:
    """Marks of the rows that are not ignored, or None if that is all of them."""
    if (code := truth.labels.code_of(truth.ignored)) is None:
        return None
    for labels in filter(None, (truth.labels, truth.pred)):
        labels.check_whole()
    kept = ~holds(truth.labels, code)
    return None if kept.all() else kept


def _other_labels(listed: Array | None, pred: Labels | None) -> Array | None:
    return count_classes(pred)[0] if listed is None and pred is not None else listed


def binary_labels(classes: Array, listed: Array | None) -> Array:
    """Those of two classes that are scored one by one."""
    if listed is not None and positions(listed, classes).min() < 0:
        raise InputError(
            Message(
                "labels is {}, but {y_score} scores the classes {}",
                describe(listed),
                describe(classes),
            )
        )
    return np.sort(classes) if listed is None else listed


def task_title(binary: bool, classes: int) -> str:
    return "binary" if binary else f"multiclass, {counted(classes, 'class')}"
