"""Decide from the settings and the shapes what kind of problem the arguments are."""

import itertools
import math
from typing import Any

import numpy as np

from scoresweep._data.alignment import (
    UNNAMED,
    check_aligned,
    check_class_axis,
    check_column_order,
    check_same_order,
    class_names,
    names_along,
)
from scoresweep._data.arrays import ONE_COLUMN, as_matrix, check_not_empty, flatten_like
from scoresweep._data.bfloat16 import is_bfloat16
from scoresweep._data.containers import is_sparse
from scoresweep._data.indicators import Indicator, dense_indicator, sparse_indicator
from scoresweep._data.labels import (
    read_label_list,
)
from scoresweep._data.numbers import Scores, read_scores
from scoresweep._data.settings import Settings
from scoresweep._data.truth import read_ignoring, read_truth
from scoresweep._messages import Keyword, Local, Message
from scoresweep._sources.memory.multilabel import Multilabel
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.single_label import SingleLabel
from scoresweep._types import Array, ArrayLike
from scoresweep.exceptions import InputError

Shape = tuple[int, ...]


def read_problem(
    y_true: ArrayLike,
    y_score: ArrayLike | None,
    y_pred: ArrayLike | None,
    sample_weight: ArrayLike | None,
    settings: Settings,
    name: str | None = None,
    **keys: ArrayLike,
) -> Problem:
    """`keys` are other arguments with an entry for each row, whose order is checked too."""
    if y_score is None and y_pred is None:
        raise InputError(Message("there is nothing to score: pass {y_score}, {y_pred} or both"))
    settings.check()
    if settings.threshold is not None and y_pred is not None:
        raise InputError(
            Message(
                "threshold cannot go with {y_pred}, because each of them gives the predicted labels"
            )
        )
    if settings.from_logits and y_score is None:
        raise ValueError("from_logits describes scores, but only predicted labels are given")
    given = y_score, y_pred, sample_weight, *keys.values()
    if not UNNAMED.issuperset(map(type, given)):
        names = "y_score", "y_pred", "sample_weight", *keys
        check_aligned({"y_true": y_true} | dict(zip(names, given, strict=True)))
    return read_aligned(y_true, y_score, y_pred, sample_weight, settings, name)


def read_aligned(
    y_true: ArrayLike,
    y_score: ArrayLike | None,
    y_pred: ArrayLike | None,
    sample_weight: ArrayLike | None,
    settings: Settings,
    name: str | None = None,
) -> Problem:
    """Once the settings and the order of the rows are checked.

    `name` is what errors call the scores or the predictions, if not y_score and y_pred.
    """
    if is_bfloat16(y_score) and not settings.from_logits:
        settings = settings._replace(bfloat16=True)
    if settings.task == "multilabel" or (settings.task is None and is_sparse(y_true)):
        return _read_multilabel(y_true, y_score, y_pred, sample_weight, settings, name)
    scores = None if y_score is None else read_scores(name or "y_score", y_score)
    truth = read_truth(y_true, settings, scores and scores.values.shape, y_pred, name or "y_pred")
    if scores is not None:
        scores = _lay_out(scores, truth.shape, settings)
        if scores.values.ndim > 1:
            if settings.threshold is not None:
                raise ValueError(f"threshold needs one score per row: {ONE_COLUMN}")
            check_class_axis(y_true, y_score, settings.axis)
    elif settings.class_axis is not None and settings.task is None:
        raise InputError(
            Message(
                "class_axis is given, but there are no scores: pass {task='multilabel'} if that "
                "axis of {y_true} holds labels, or else leave class_axis out"
            )
        )
    return SingleLabel(settings, truth, scores, sample_weight, y_true, y_score)


def _lay_out(scores: Scores, truth: Shape, settings: Settings) -> Scores:
    """As a vector, or as a matrix with a column for each class."""
    name, shape, task = scores.name, scores.values.shape, settings.task
    if shape == truth and task != "multiclass" and settings.class_axis is None:
        return scores if len(shape) == 1 else scores.with_values(scores.values.reshape(-1))
    axis = _axis(settings, name, shape)
    rows = _without(shape, axis)
    if len(truth) == len(shape) > 1 and truth[axis] == 1 and truth != shape:
        truth = _without(truth, axis)
    if rows == truth and len(shape) > 1:
        if shape[axis] > 1:
            if task == "binary" and shape[axis] > 2:
                raise InputError(
                    Message("task='binary', but {} scores {} classes", Keyword(name), shape[axis])
                )
            return scores.with_values(as_matrix(scores.values, axis))
        if shape[axis] == 1 and task != "multiclass":
            return scores.with_values(scores.values.reshape(-1))
    elif len(shape) == 2 and len(truth) == 1 and shape[axis] > 1:
        hint = _hint(shape, truth, axis)
        raise InputError(
            Message(
                "{y_true} has {} rows, but {} has {}{}",
                Local(truth[0]),
                Keyword(name),
                Local(rows[0]),
                hint,
            )
        )
    if task == "multiclass" or (settings.class_axis is not None and shape[axis] > 1):
        advice = _hint(shape, truth, axis)
        if shape == truth and len(shape) > 1:
            advice = Message(
                ". If {y_true} is one-hot, pass its argmax. If a row can have several labels, "
                "pass {task='multilabel'}"
            )
        raise InputError(
            Message(
                "{} has shape {}, but it must have {y_true}'s shape {} and one more axis, for the "
                "classes{}",
                Keyword(name),
                Local(shape),
                Local(truth),
                advice,
            )
        )
    if hint := _hint(shape, truth, axis):
        raise _other_shape(name, shape, truth, hint)
    return scores.with_values(flatten_like(name, scores.values, truth))


def _axis(settings: Settings, name: str, shape: Shape) -> int:
    axis = settings.axis
    if not -len(shape) <= axis < len(shape):
        raise InputError(
            Message(
                "class_axis={} is not an axis of {}, which has shape {}",
                axis,
                Keyword(name),
                Local(shape),
            )
        )
    return axis % len(shape)


def _without(shape: Shape, axis: int) -> Shape:
    return shape[:axis] + shape[axis + 1 :]


def _hint(shape: Shape, truth: Shape, axis: int) -> str:
    fits = [
        other for other in range(len(shape)) if other != axis and _without(shape, other) == truth
    ]
    return f". If axis {fits[0]} holds the classes, pass class_axis={fits[0]}" if fits else ""


def _read_multilabel(
    y_true: Any,
    y_score: Any,
    y_pred: Any,
    sample_weight: ArrayLike | None,
    settings: Settings,
    name: str | None = None,
) -> Multilabel:
    settings._replace(task="multilabel").check()
    truth, shape = _read_indicator("y_true", y_true, settings)
    axis, scores, pred = _axis(settings, "y_true", shape), None, None
    if y_score is not None:
        scores = read_scores(name or "y_score", y_score)
        _check_shape(scores.name, scores.values.shape, shape)
        scores = scores.with_values(as_matrix(scores.values, axis))
    if y_pred is not None:
        pred, pred_shape = _read_indicator(name or "y_pred", y_pred, settings)
        _check_shape(pred.name, pred_shape, shape)
    given = {"y_true": y_true, "y_score": y_score, "y_pred": y_pred}
    labels = _name_columns(settings.labels, given, axis, shape[axis])
    return Multilabel(settings, _without(shape, axis), truth, scores, pred, sample_weight, labels)


def _read_indicator(name: str, value: Any, settings: Settings) -> tuple[Indicator, Shape]:
    """With the shape that it was given in."""
    ignored = settings.ignored
    labels, marker = (None, None) if is_sparse(value) else read_ignoring(name, value, ignored)
    shape = value.shape if labels is None else labels.values.shape
    if len(shape) < 2:
        raise InputError(
            Message(
                "{task='multilabel'} needs {} to be a matrix of 0 and 1, with one column per "
                "label, but it has shape {}",
                Keyword(name),
                Local(shape),
            )
        )
    axis = _axis(settings, name, shape)
    check_not_empty(name, math.prod(shape))
    if labels is None:
        return sparse_indicator(name, value if axis else value.T, ignored), shape
    return dense_indicator(labels.with_values(as_matrix(labels.values, axis)), marker), shape


def _check_shape(name: str, shape: Shape, truth: Shape) -> None:
    if shape != truth:
        hint = ". If it lists each label's predict_proba, pass np.stack(proba, axis=1)[:, :, 1]"
        raise _other_shape(name, shape, truth, hint if shape == (*truth[::-1], 2) else "")


def _other_shape(name: str, shape: Shape, truth: Shape, hint: str) -> InputError:
    template = "{} has shape {}, but {y_true} has {}{}"
    return InputError(Message(template, Keyword(name), Local(shape), Local(truth), hint))


def _name_columns(labels: ArrayLike | None, given: dict[str, Any], axis: int, width: int) -> Array:
    if labels is not None:
        listed = read_label_list(labels, None)
        if len(listed) != width:
            raise ValueError(f"labels must name each of the {width} columns, but has {len(listed)}")
        for name, value in given.items():
            check_column_order(name, class_names(value, axis), listed)
        return listed
    named = [(name, names) for name, value in given.items() if (names := names_along(value, axis))]
    for first, second in itertools.combinations(named, 2):
        check_same_order("columns", *first, *second)
    names = named[0][1] if named else []
    if len(set(names)) == width and len({type(name) for name in names}) == 1:
        return np.array(names) if type(names[0]) is int else np.fromiter(names, object)
    return np.arange(width)
