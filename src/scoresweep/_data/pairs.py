"""Truth with predicted labels."""

from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.alignment import check_drop_in
from scoresweep._data.arrays import check_same_rows, check_same_shape, take_rows
from scoresweep._data.indicators import Indicator, read_target
from scoresweep._data.labels import Labels, check_same_kind, union
from scoresweep._data.numbers import Scores
from scoresweep._data.weights import check_countable, read_weights
from scoresweep._messages import Keyword, Message
from scoresweep._types import Array, ArrayLike, Label
from scoresweep.exceptions import InputError


class LabelPair(NamedTuple):
    """Two label vectors whose codes mean the same, and checked weights."""

    truth: Labels
    pred: Labels
    weights: Array | None = None
    # Whether weights can hide a label, so that rows must be counted to see which ones occur.
    weights_hide: bool = False
    ignore_label: Label | None = None  # rows with this truth are skipped

    @property
    def ignored(self) -> int | None:
        return None if self.ignore_label is None else self.truth.code_of(self.ignore_label)

    def encoded(self) -> "LabelPair":
        truth, pred = self.truth.encoded(), self.pred.encoded()
        assert truth.names is not None and pred.names is not None
        names = union(truth.names, pred.names)
        return self._replace(truth=truth.recoded(names), pred=pred.recoded(names))


class Thresholded(NamedTuple):
    """The multilabel predictions `scores >= cuts`, which are made a block at a time."""

    scores: Scores
    cuts: Any
    is_sparse: bool = False

    def block(self, rows: slice | Array) -> Array:
        scores = self.scores.with_values(take_rows(self.scores.values, rows))
        return np.ascontiguousarray(scores.at_least(self.cuts)).view(np.uint8)


class IndicatorPair(NamedTuple):
    truth: Indicator
    pred: Indicator | Thresholded
    weights: Array | None


def read_pair(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> LabelPair | IndicatorPair:
    if sample_weight is None and _is_plain(y_true) and _is_plain(y_pred, len(y_true)):
        return LabelPair(Labels("y_true", y_true), Labels("y_pred", y_pred))
    check_drop_in(y_true, "y_pred", y_pred, sample_weight)
    truth, pred = read_target("y_true", y_true), read_target("y_pred", y_pred)
    if isinstance(truth, Labels) and isinstance(pred, Labels):
        return pair_up(truth, pred, read_weights(sample_weight, len(truth.values)))
    if isinstance(truth, Labels) or isinstance(pred, Labels):
        matrix, vector = (pred, truth) if isinstance(truth, Labels) else (truth, pred)
        raise InputError(
            Message(
                "{} is a multilabel indicator matrix, but {} has one label per row",
                Keyword(matrix.name),
                Keyword(vector.name),
            )
        )
    check_same_shape("y_true", truth, "y_pred", pred)
    weights = read_weights(sample_weight, truth.shape[0])
    if weights is not None:
        check_countable(weights)
    return IndicatorPair(truth, pred, weights)


def _is_plain(value: ArrayLike, rows: int | None = None) -> bool:
    """Integer vectors need no reading, which would be a fifth of a small call."""
    if type(value) is not np.ndarray or value.ndim != 1 or value.dtype.kind not in "iub":
        return False
    return len(value) > 0 if rows is None else len(value) == rows


def read_label_pair(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike | None,
    names: tuple[str, str] = ("y_true", "y_pred"),
) -> LabelPair:
    """For metrics that have no multilabel form."""
    check_drop_in(y_true, names[1], y_pred, sample_weight, names[0])
    truth, pred = read_single_labels(names[0], y_true), read_single_labels(names[1], y_pred)
    return pair_up(truth, pred, read_weights(sample_weight, len(truth.values)))


def read_single_labels(name: str, value: ArrayLike) -> Labels:
    target = read_target(name, value)
    if isinstance(target, Indicator):
        raise InputError(
            Message(
                "{} is a multilabel matrix, but this metric needs one label per row", Keyword(name)
            )
        )
    return target


def pair_up(
    truth: Labels,
    pred: Labels,
    weights: Array | None,
    *,
    negative: bool = True,
    all_zero: bool = False,
) -> LabelPair:
    """`negative` and `all_zero` say which weights are allowed."""
    check_same_rows(truth.name, len(truth.values), pred.name, len(pred.values))
    hide = False
    if weights is not None:
        hide = check_countable(weights, negative=negative, all_zero=all_zero).low <= 0
    pair = LabelPair(truth, pred, weights, hide)
    if truth.names is None and pred.names is None:
        return pair
    check_same_kind(truth, pred)
    return pair.encoded()
