"""Binary and multiclass problems: one true class in each row."""

import functools
from contextlib import suppress

import numpy as np

from scoresweep._catalogue.formulas import OfSums
from scoresweep._catalogue.names import Metrics
from scoresweep._catalogue.plan import Inputs, Plan, Scope
from scoresweep._data.binary import BinaryRows, holds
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
from scoresweep._display import counted
from scoresweep._lazy import lazy
from scoresweep._messages import Message
from scoresweep._sources.memory.masks import Mask
from scoresweep._sources.memory.problem import Problem, ScoreRange, describe_reading
from scoresweep._sources.memory.scores import BinaryScores, ClassScores
from scoresweep._summaries.counting import class_numbers, count_classes, count_labels
from scoresweep._summaries.counts import CoveredCounts, LabelCounts, cover
from scoresweep._summaries.curves import Scale
from scoresweep._summaries.grouping import Derive, Grouping
from scoresweep._summaries.matrices import ScoreMatrix
from scoresweep._summaries.rowwise import RowTerms
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError


class SingleLabel(Problem):
    """`scores` is a vector or a matrix, and `given` is what the caller passed for it."""

    def __init__(
        self,
        settings: Settings,
        truth: Labels,
        scores: Scores | None,
        given: ArrayLike,
        pred: Labels | None,
        sample_weight: ArrayLike | None,
        mask: Mask,
    ) -> None:
        super().__init__(settings, truth.values.shape, sample_weight)
        self.truth, self.pred, self.mask = truth.flat(), pred, mask
        self.threshold, self.has_pred = settings.threshold, pred is not None
        if settings.pos_label is not None:
            check_label_kind("pos_label", settings.pos_label, self.truth)
        self._measure(len(self.truth.values), self._kept())
        labels = settings.labels
        self.labels = None if labels is None else read_label_list(labels, self.truth.kind)
        self._scores: BinaryScores | ClassScores | None = None
        self.inputs = Inputs(None, True)
        if scores is not None and scores.values.ndim == 1:
            others = functools.partial(_other_labels, self.labels, pred)
            self._scores = BinaryScores(
                settings, self.truth, scores, self.weights, self.kept, others
            )
            predicts = pred is not None or self.threshold is not None
            self.inputs = Inputs("vector", predicts, scale=Scale.of(settings.from_logits))
        elif scores is not None:
            rows = self.truth, scores, self.weights, self.kept
            self._scores = ClassScores(settings, *rows, self.labels, given)
            is_pair = scores.values.shape[-1] == 2 and settings.task != "multiclass"
            scale = Scale.RANKS if settings.from_logits else Scale.GIVEN
            self.inputs = Inputs("pair" if is_pair else "matrix", True, scale=scale)

    def _kept(self) -> Array | None:
        if (ignore_label := self.settings.ignore_label) is None:
            return None
        check_label_kind("ignore_label", ignore_label, self.truth)
        if (ignored := self.truth.code_of(ignore_label)) is None:
            return None
        for labels in filter(None, (self.truth, self.pred)):
            labels.check_whole()
        kept = ~holds(self.truth, ignored)
        return None if kept.all() else kept

    def plan(self, metrics: Metrics | None, by_label: bool = False) -> Plan:
        plan = super().plan(metrics, by_label)
        if isinstance(self._scores, BinaryScores) and not by_label:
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
        return self.scores.ranked

    def rows_of(self, scope: Scope) -> BinaryRows:
        return self.scores.binary if scope is Scope.POSITIVE else self.ranked.pooled()

    def terms(self, formula: OfSums, by_label: bool = False) -> RowTerms:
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
    def _predictions(self) -> tuple[LabelPair, Array | None]:
        """With the classes, if the pair holds places among them instead of labels."""
        ignoring = self.kept is not None
        if self.pred is not None:
            pair = pair_up(self.truth, self.pred, self.weights, all_zero=self.settings.in_batches)
            return pair._replace(
                ignore_label=self.settings.ignore_label if ignoring else None
            ), None
        classes, (actual, called) = self.scores.classes, self.scores.predictions()
        hide = self.weights is not None and not self.weights.all()
        sides = Labels("y_true", actual), Labels("y_score", called)
        return LabelPair(*sides, self.weights, hide, len(classes) if ignoring else None), classes

    def count_as_given(self) -> LabelCounts:
        """Over the labels of `y_pred` if it is given, and else over places in `scored_labels`."""
        return count_labels(self._predictions[0])

    @lazy
    def counts(self) -> CoveredCounts:
        found, classes = self.count_as_given(), self._predictions[1]
        pos_label = self.settings.pos_label
        if classes is not None:
            found = LabelCounts(classes[found.labels.astype(np.intp)], found.counts).sorted()
            if isinstance(self.scores, BinaryScores):
                pos_label = self.scores.sides.positive
        return cover(found, self.labels, pos_label, self.settings.is_binary)

    @lazy
    def class_numbers(self) -> tuple[Array, Array]:
        """Each row's true and predicted place among the labels of `counts`."""
        (pair, classes), labels = self._predictions, self.counts.labels
        if classes is None:
            actual = class_numbers(pair.truth, labels, pair.ignore_label)
            return actual, class_numbers(pair.pred, labels)
        places = np.append(positions(classes, labels), len(labels))
        return translate(pair.truth.values, places), translate(pair.pred.values, places)

    def count_groups(self, grouping: Grouping, derive: Derive) -> Array:
        size = len(self.counts.labels)
        return grouping.count_classes(*self.class_numbers, self.weights, size, derive)

    def positives_of_rows(self) -> Array | None:
        if self.pred is None and self.inputs.scores != "vector":
            return self.scores.positives if self.scores_are_binary else None
        if self.inputs.scores == "vector":
            with suppress(ValueError):  # if no metric has read the scores, they need not fit
                return self.scores.positives
        positive = self.counts.positive
        return None if positive is None else np.asarray(self.class_numbers[0] == positive)

    def describe(self) -> str:
        if isinstance(self._scores, BinaryScores) and self._scores.graded:
            return describe_reading("graded", self.mask, self.settings.from_logits)
        if self._scores is not None and (self.pred is None or self._scores.is_read):
            binary = self.scores_are_binary
            classes = 2 if binary else len(self.scores.classes)
        else:
            binary, classes = self.counts.positive is not None, len(self.counts.labels)
        return describe_reading(task_title(binary, classes), self.mask, self.settings.from_logits)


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
