"""What the truth means: its ignored rows, a matrix of 0 and 1, and the classes of score columns."""

import math
from typing import Any, NamedTuple

import numpy as np

from scoresweep._data.alignment import (
    check_aligned,
    check_column_order,
    class_names,
)
from scoresweep._data.arrays import ONE_COLUMN, first_place, flatten_like, is_missing
from scoresweep._data.binary import BinaryClasses, BinaryRows, find_binary_classes, holds
from scoresweep._data.containers import as_array, category_order
from scoresweep._data.labels import (
    Labels,
    check_label_kind,
    describe,
    label_array,
    plain,
    read_label_list,
    read_labels,
    spelling,
    with_sorted_names,
)
from scoresweep._data.numbers import read_scores, rows_in_cache
from scoresweep._data.settings import Settings
from scoresweep._data.weights import read_element_weights
from scoresweep._messages import Keyword, Local, Message
from scoresweep._types import Array, ArrayLike, Label
from scoresweep.exceptions import InputError

_PADDING = {-100, 255}  # what PyTorch's losses and masks of images mark ignored rows with


class Truth(NamedTuple):
    """One class in each row. Each element of an array of this `shape` is a row."""

    labels: Labels
    shape: tuple[int, ...]
    ignored: Label | None  # the one label that all the ignored rows have been given
    pred: Labels | None


def read_truth(
    y_true: ArrayLike,
    settings: Settings,
    score_shape: tuple[int, ...] | None = None,
    y_pred: ArrayLike | None = None,
    pred_name: str = "y_pred",
) -> Truth:
    labels, ignored = _read_with_gaps("y_true", y_true, settings.ignored)
    pred = None if y_pred is None else read_labels(pred_name, y_pred)
    if labels.values.ndim == 2 and _is_indicator(labels, ignored, score_shape, pred, settings):
        if settings.task is None:
            raise InputError(
                Message(
                    "{y_true} is a matrix of 0 and 1, so {task} must say what it is. Pass "
                    "{task='multilabel'} if a row can have several labels, {task='multiclass'} if "
                    "it is one-hot, or {task='binary'} to score each element, as in a mask"
                )
            )
        if pred is not None and pred.values.shape == labels.values.shape:
            pred = _from_one_hot(pred, y_pred, settings)
        labels = _from_one_hot(labels, y_true, settings)
        ignored = tuple(label for label in settings.ignored if label == label)
    shape = labels.values.shape
    if pred is not None:
        pred = pred.with_values(flatten_like(pred_name, pred.values, shape))
    labels, marker = _mark_ignored(labels, ignored) if ignored else (labels, None)
    return Truth(labels.flat(), shape, marker, pred)


def read_binary(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None, settings: Settings
) -> tuple[BinaryRows, BinaryClasses]:
    """One score for each element of the truth. The kernels check the rows, which may be none."""
    check_aligned({"y_true": y_true, "y_score": y_score, "sample_weight": sample_weight})
    scores = read_scores("y_score", y_score)
    given = scores.values.shape
    labels, shape, ignored, _ = read_truth(y_true, settings, given)
    weights = read_element_weights(sample_weight, shape)
    if given[:-1] == shape and given[-1] > 1:
        template = "{y_score} has shape {}, but this call takes binary scores only: {}"
        raise InputError(Message(template, Local(given), ONE_COLUMN))
    scores = scores.with_values(flatten_like("y_score", scores.values, shape))
    truth, sides = find_binary_classes(labels, settings.pos_label, ignored)
    return BinaryRows(truth, scores, weights), sides


def read_ignoring(
    name: str, value: ArrayLike, ignored: tuple[Label, ...]
) -> tuple[Labels, Label | None]:
    """Labels of any shape, and the one label that all the ignored entries have been given."""
    return _mark_ignored(*_read_with_gaps(name, value, ignored))


def _read_with_gaps(
    name: str, value: ArrayLike, ignored: tuple[Label, ...]
) -> tuple[Labels, tuple[Label, ...]]:
    """If NaN is ignored, missing values get a label that no row has, which takes NaN's place."""
    if not ignored or len(others := tuple(x for x in ignored if x == x)) == len(ignored):
        return read_labels(name, value), ignored
    array = as_array(name, value)
    if array.dtype.kind in "OT":
        array = array.astype(object, copy=False)
        gaps = np.frompyfunc(is_missing, 1, 1)(array).astype(bool)
    else:
        gaps = array != array
    if not gaps.any():
        return read_labels(name, value), others
    filled = array.copy()
    filled[gaps] = array.flat[np.argmin(gaps)] if not gaps.all() else 0
    known = read_labels(name, filled)
    if known.names is not None and known.kind != "numbers":
        filled[gaps] = known.names[-1] + ("?" if known.kind == "strings" else b"?")
    else:
        known.check_whole()
        filled[gaps] = 2 * min(math.floor(filled.min()), -1)
    return read_labels(name, filled), (*others, plain(filled.flat[np.argmax(gaps)]))


def _mark_ignored(labels: Labels, ignored: tuple[Label, ...]) -> tuple[Labels, Label | None]:
    """The kernels skip one label, so the rows of several are given the same, in a copy."""
    for label in ignored:
        check_label_kind("ignore_label", label, labels)
    if len(ignored) < 2:
        return labels, ignored[0] if ignored else None
    labels.check_whole()
    values, marker, stand_in = labels.values, None, None
    for label in ignored:
        if (code := labels.code_of(label)) is None or not (rows := holds(labels, code)).any():
            continue
        if marker is None:
            marker, stand_in = label, values.flat[np.argmax(rows)]
        else:
            values = np.where(rows, values.dtype.type(stand_in), values)
    return labels.with_values(values), marker


def _is_indicator(
    truth: Labels,
    ignored: tuple[Label, ...],
    score_shape: tuple[int, ...] | None,
    pred: Labels | None,
    settings: Settings,
) -> bool:
    """Whether a truth of two axes may have a column for each class or label."""
    shape, axis = truth.values.shape, settings.axis % 2
    if settings.task == "binary" or shape[axis] < 2 or not shape[1 - axis]:
        return False
    if score_shape is not None:
        return score_shape == shape and _holds_marks(truth, ignored)
    if (
        settings.labels is not None
        and 2 < len(read_label_list(settings.labels, None)) != shape[axis]
    ):
        return False
    assert pred is not None
    if pred.values.shape != shape:
        is_vector = pred.values.shape == (shape[1 - axis],)
        return settings.task == "multiclass" and is_vector and _holds_marks(truth, ignored)
    return _holds_marks(truth, ignored) and _holds_marks(pred, ignored)


def _holds_marks(labels: Labels, ignored: tuple[Label, ...]) -> bool:
    """Whether all the entries that count are 0 or 1, or all are -1 or 1."""
    if labels.kind != "numbers":
        return False
    values = labels.values if labels.names is None else labels.names[None]
    step = rows_in_cache(values.shape[1])
    blocks = [values[start : start + step] for start in range(0, len(values), step)]
    skipped = [label for label in ignored if not isinstance(label, (str, bytes))]
    return any(
        all(np.isin(block, [absent, 1, *skipped]).all() for block in blocks) for absent in (0, -1)
    )


def _from_one_hot(matrix: Labels, given: Any, settings: Settings) -> Labels:
    name, axis = matrix.name, settings.axis % 2
    marks = holds(matrix, code) if (code := matrix.code_of(1)) is not None else matrix.values < 0
    if (bad := np.count_nonzero(marks, axis=axis) != 1).any():
        raise InputError(
            Message(
                "{} is not one-hot{}, as {task='multiclass'} needs of a matrix of 0 and 1. If a "
                "row can have several labels or none, pass {task='multilabel'}. If each element "
                "is a row's class, flatten the arrays",
                Keyword(name),
                first_place(bad),
            )
        )
    columns, width = marks.argmax(axis=axis), marks.shape[axis]
    labels = settings.labels
    classes = np.arange(width) if labels is None else read_label_list(labels, None)
    if len(classes) != width:
        raise ValueError(f"labels must name each of the {width} columns, but has {len(classes)}")
    check_column_order(name, class_names(given, axis), classes)
    if classes.dtype.kind == "O":
        return with_sorted_names(name, columns, classes.tolist())
    return Labels(name, classes[columns])


def infer_columns(present: Array, width: int, ignored: tuple[Label, ...]) -> Array:
    """The class of each of `width` columns, from those in the truth. There may be too few."""
    found = set(present.tolist())
    if present.dtype.kind in "iuf" or (present.dtype.kind == "b" and width == 2):
        others = {label for label in found if not 0 <= label < width}
        if not others:
            return present if len(found) == width else np.arange(width)
        if others <= _PADDING:
            raise InputError(
                Message(
                    "{y_true} has {}, beside {} columns of scores. If such rows are to be left "
                    "out, pass {ignore_label}. If not, list the class of each column in {labels}",
                    describe(sorted(others)),
                    width,
                )
            )
    with_ignored = found.union(label for label in ignored if label == label)
    return label_array(sorted(with_ignored)) if len(with_ignored) == width else present


def check_one_order(y_true: Any, classes: Array) -> None:
    """Unnamed columns follow the sorted classes, unless those have another natural order."""
    listed = classes.tolist()
    if (categories := category_order(y_true)) is not None:
        shared, cause = set(listed) & set(categories), "ordered categories"
        ordered, listed = ([x for x in labels if x in shared] for labels in (categories, listed))
    elif classes.dtype.kind == "O" and not any(isinstance(spelling(x), str) for x in listed):
        ordered, cause = sorted(listed, key=spelling), "numbers"
    else:
        return
    if ordered != listed:
        raise InputError(
            Message(
                "the classes of {y_true} are {} when sorted, but {} as {}: pass {labels} to say "
                "which class each column of {y_score} stands for",
                describe(listed),
                describe(ordered),
                cause,
            )
        )
