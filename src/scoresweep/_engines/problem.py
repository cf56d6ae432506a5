"""The checked inputs of `evaluate` and `evaluate_groups`, and the metrics that they define."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from scoresweep._inputs.arrays import ONE_COLUMN, check_not_empty, check_same_rows, flatten_like
from scoresweep._inputs.binary import (
    BinaryRows,
    Sides,
    find_classes,
    find_sides,
    has_default_positive,
    holds,
)
from scoresweep._inputs.containers import is_from
from scoresweep._inputs.labels import (
    Labels,
    check_label_kind,
    describe,
    label_array,
    positions,
    read_label_list,
    read_labels,
    read_labels_like,
    union,
)
from scoresweep._inputs.numbers import (
    Scores,
    check_probabilities,
    read_scores,
    row_off_one,
    value_range,
    warn_unless_rows_add_to_one,
)
from scoresweep._inputs.options import check_threshold
from scoresweep._inputs.pairs import LabelPair, pair_up
from scoresweep._inputs.weights import check_countable, read_element_weights
from scoresweep._reduce.counting import count_labels
from scoresweep._reduce.matrices import ScoreMatrix, check_columns, match_classes
from scoresweep._summaries import names
from scoresweep._summaries.cells import LabelCounts, positive_label
from scoresweep._summaries.names import Metric
from scoresweep._types import Array, ArrayLike, Label
from scoresweep._warnings import warn


class HardLabels(NamedTuple):
    """Predicted labels, with their counts over every label that a metric may need."""

    pair: LabelPair
    table: LabelCounts
    positive: int | None
    covered: Array  # marks the labels that averages are over


class Problem:
    """Rows are flat, and those of `ignore_label` are gone: `kept` marks the others."""

    def __init__(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike | None,
        y_pred: ArrayLike | None,
        threshold: Any,
        labels: ArrayLike | None,
        pos_label: Label | None,
        sample_weight: ArrayLike | None,
        ignore_label: Label | None,
        name: str | None = None,
    ) -> None:
        """`name` is what errors call the scores or predictions, if not y_score and y_pred."""
        if y_score is None and y_pred is None:
            raise ValueError("there is nothing to score: pass y_score, y_pred or both")
        self.threshold, self.pos_label, self._given_scores = threshold, pos_label, y_score
        truth = read_labels("y_true", y_true)
        self.shape = truth.values.shape
        self.truth = truth.flat()
        _warn_if_indicators(y_true, truth)
        self.scores = None if y_score is None else self._flat_scores(name or "y_score", y_score)
        self.pred = (
            None if y_pred is None else read_labels_like(name or "y_pred", y_pred, self.shape)
        )
        self.weights = read_element_weights(sample_weight, self.shape)
        self.is_matrix = self.scores is not None and self.scores.values.ndim == 2
        if threshold is not None:
            check_threshold(threshold)
            if self.pred is not None:
                raise ValueError("threshold makes the predictions, so it cannot go with y_pred")
            if self.is_matrix:
                raise ValueError(f"threshold needs one score a row: {ONE_COLUMN}")
        if pos_label is not None:
            check_label_kind("pos_label", pos_label, self.truth)
        if self.weights is not None:
            check_countable(self.weights, negative=False)
        self.kept: Array | slice = slice(None)
        if ignore_label is not None:
            self._drop(ignore_label)
        check_not_empty("y_true", len(self.truth.values))
        self.labels = None if labels is None else read_label_list(labels, self.truth.kind)
        self.total: float = len(self.truth.values)
        if self.weights is not None:
            self.total = check_countable(self.weights).total_size

    def _flat_scores(self, name: str, y_score: ArrayLike) -> Scores:
        scores = read_scores(name, y_score)
        shape = scores.values.shape
        if self.shape[1:] in ((), (1,)) and len(shape) == 2 and shape[1] > 1:
            check_same_rows("y_true", self.shape[0], name, shape[0])
            return scores
        return scores.with_values(flatten_like(name, scores.values, self.shape))

    def _drop(self, ignore_label: Label) -> None:
        classes = find_classes(self.truth, ignore_label)
        if classes.ignored is None:
            return
        # Checked first, while an error can still name the row as the caller counts it.
        self.truth.check_whole()
        self.kept = kept = ~holds(self.truth, classes.ignored)
        if self.scores is not None:
            self.scores.reject_nan(kept[:, None] if self.is_matrix else kept)
            if not self.is_matrix:
                classes.check_binary()
            self.scores = self.scores.with_values(self.scores.values[kept])
        if self.pred is not None:
            self.pred.check_whole()
            self.pred = self.pred.with_values(self.pred.values[kept])
        self.truth = self.truth.with_values(self.truth.values[kept])
        self.weights = None if self.weights is None else self.weights[kept]

    @cached_property
    def binary(self) -> tuple[BinaryRows, Sides]:
        """One score a row, or the positive class's column of two."""
        assert self.scores is not None
        if self.is_matrix:
            matrix, classes = self.matrix
            positive = positive_label(classes, self.pos_label)
            return matrix.column(classes.tolist().index(positive)), Sides(positive)
        truth, sides = find_sides(self.truth, self.pos_label, None)
        return BinaryRows(truth, self.scores, self.weights), sides

    @cached_property
    def matrix(self) -> tuple[ScoreMatrix, Array]:
        """With the class of each column."""
        assert self.scores is not None
        classes, numbers = match_classes(self.truth, self.labels)
        check_columns("y_score", self.scores.values.shape[1], classes, self.labels is not None)
        _check_column_names(self._given_scores, classes)
        return ScoreMatrix(numbers, self.scores, self.weights), classes

    def is_one_sweep(self, metric: Metric) -> bool:
        """Whether an area is that of `binary`. For more classes, a bare name is the macro mean."""
        return not self.is_matrix or (metric.average is None and len(self.matrix[1]) == 2)

    @cached_property
    def positives(self) -> Array:
        """Marks of the positive rows of `binary`, once every row has been checked."""
        rows, _ = self.binary
        rows.check()
        return holds(rows.truth.labels, rows.truth.positive)

    @cached_property
    def forecasts(self) -> tuple[Array, Array]:
        assert self.scores is not None
        truth = self.matrix[0].truth if self.is_matrix else self.positives
        values = self.scores.numbers()
        check_probabilities(self.scores.name, values)
        if self.is_matrix:
            warn_unless_rows_add_to_one("y_score", self._given_scores, values)
        return truth, values.reshape(len(values), -1)

    @cached_property
    def hard(self) -> HardLabels:
        pair, pos_label = self._predictions()
        found = count_labels(pair)
        labels = found.labels if self.labels is None else union(found.labels, self.labels)
        positive = None
        if len(labels) > 2 and pos_label is not None and positions([pos_label], labels)[0] < 0:
            raise ValueError(f"pos_label={pos_label!r} is not among the labels, {describe(labels)}")
        if len(labels) <= 2 and (pos_label is not None or has_default_positive(labels.tolist())):
            pos_label = positive_label(labels, pos_label)
            labels = union(labels, label_array([pos_label]))
            positive = labels.tolist().index(pos_label)
        covered = positions(labels, found.labels if self.labels is None else self.labels) >= 0
        return HardLabels(pair, LabelCounts(labels, found.select(labels)), positive, covered)

    def _predictions(self) -> tuple[LabelPair, Label | None]:
        if self.pred is not None:
            return pair_up(self.truth, self.pred, self.weights), self.pos_label
        assert self.scores is not None
        if self.is_matrix:
            matrix, classes = self.matrix
            self.scores.reject_nan()
            actual, called = matrix.truth, self.scores.values.argmax(axis=1)
            pos_label = self.pos_label
        else:
            pos_label = self.binary[1].positive
            classes, place = self.binary[1].as_labels()
            classes = classes if place else classes[::-1]
            actual, called = self.positives.view(np.int8), self._above_threshold().view(np.int8)
        ordered = np.sort(classes)
        truth, pred = (
            Labels("y_true", codes, classes).recoded(ordered) for codes in (actual, called)
        )
        return LabelPair(truth, pred, self.weights, self.weights is not None), pos_label

    def _above_threshold(self) -> Array:
        assert self.scores is not None
        with np.errstate(over="ignore"):
            return np.asarray(self.scores.exact() >= self.threshold, bool)

    def counted(self, metric: Metric) -> HardLabels:
        """The hard labels, after checking that they define this metric."""
        hard = self.hard
        if metric.is_binary and hard.positive is None:
            if len(labels := hard.table.labels) > 2:
                advice = f": use {metric.name}_macro" if metric.base in names.PER_LABEL else ""
                raise ValueError(
                    f"{metric.name} is binary, but there are {len(labels)} classes, "
                    f"{describe(labels)}{advice}"
                )
            positive_label(labels, self.pos_label)
        return hard

    def choose(self, metrics: str | Iterable[str] | None) -> list[Metric]:
        has_labels = self.pred is not None or self.is_matrix or self.threshold is not None
        chosen = names.read_metrics(self._headline(has_labels) if metrics is None else metrics)
        names.check_inputs(chosen, self.scores is not None, self.is_matrix, has_labels)
        return chosen

    def _headline(self, has_labels: bool) -> list[str]:
        chosen: list[str] = []
        if self.scores is not None:
            classes = self.matrix[1].tolist() if self.is_matrix else [0, 1]
            named = self.pos_label is not None or has_default_positive(classes)
            binary = len(classes) == 2 and named
            chosen += names.AREAS if binary else ["roc_auc_macro", "average_precision_macro"]
            chosen += names.LOSSES if self._are_probabilities(self.scores) else []
        if has_labels:
            binary = self.hard.positive is not None
            chosen += names.HEADLINE_BINARY if binary else names.HEADLINE_MULTICLASS
        return chosen

    def _are_probabilities(self, scores: Scores) -> bool:
        values = scores.numbers()
        if not names.are_probabilities(values.dtype, *value_range(values)[:2]):
            return False
        return not self.is_matrix or row_off_one(self._given_scores, values) is None


def _warn_if_indicators(y_true: ArrayLike, truth: Labels) -> None:
    """A mask and an indicator matrix look alike, unless it is a data frame or one-hot."""
    values = truth.values
    if values.ndim != 2 or min(values.shape) < 2:
        return
    if _is_frame(y_true) or all(
        (np.count_nonzero(rows, axis=1) == 1).all() for rows in (values[:2], values)
    ):
        warn(
            "y_true looks one-hot or multilabel, but is scored element by element, as a mask is. "
            "Pass one label a row, or use the drop-in functions; if this is meant, flatten it."
        )


def _check_column_names(y_score: Any, classes: Array) -> None:
    if not _is_frame(y_score):
        return
    columns, expected = [str(name) for name in y_score.columns], list(map(str, classes.tolist()))
    unnamed = list(map(str, range(len(columns))))
    if columns not in (expected, unnamed) and set(columns) == set(expected):
        raise ValueError(
            f"y_score has the columns {describe(columns)}, but they stand for {describe(classes)} "
            "in turn: reorder them, or list their classes in labels"
        )


def _is_frame(value: object) -> bool:
    return is_from("pandas", "DataFrame", value) or is_from("polars", "DataFrame", value)
