"""Binary truth with scores, and the rules for which class is the positive one.

Only as many rows are read here as it takes to meet two classes. The kernel checks the rest as it
works, and `BinaryRows.explain` finds the cause if it meets a bad one.
"""

from typing import NamedTuple, NoReturn

import numpy as np

from scoresweep._data.arrays import (
    as_column,
    changed_while_read,
    check_same_rows,
    reject,
)
from scoresweep._data.labels import (
    Labels,
    check_label_kind,
    describe,
    label_array,
    plain,
)
from scoresweep._data.numbers import Scores, read_scores
from scoresweep._data.weights import check_weights, read_weights
from scoresweep._kernels.arrays import scanning
from scoresweep._kernels.arrays.columns import NOT_WHOLE, Column
from scoresweep._kernels.arrays.rows import Rows
from scoresweep._messages import Message
from scoresweep._threads import SCAN_ROWS, map_chunks
from scoresweep._types import Array, ArrayLike, Label
from scoresweep.exceptions import InputError

_THIRD_CLASS = Message(
    "that is a third class, and this call is binary. For more classes, give evaluate one "
    "column of scores per class, or the predicted labels as {y_pred}"
)


class BinaryTruth(NamedTuple):
    """Codes as `Rows` takes them. Without `negative`, every other class is negative."""

    labels: Labels
    positive: int
    negative: int | None
    ignored: int | None = None


class BinaryRows(NamedTuple):
    truth: BinaryTruth
    scores: Scores
    weights: Array | None

    def for_kernel(self) -> Rows:
        truth = self.truth
        return Rows(truth.labels.values, self.scores.values, self.weights, *truth[1:])

    def part(self, rows: slice) -> "BinaryRows":
        truth, scores, weights = self
        return BinaryRows(
            truth._replace(labels=truth.labels.with_values(truth.labels.values[rows])),
            scores.with_values(scores.values[rows]),
            None if weights is None else weights[rows],
        )

    def swapped(self) -> "BinaryRows":
        """With the negative class as the positive one, and so the scores in reverse."""
        (labels, positive, negative, ignored), (name, values, originals) = self.truth, self.scores
        assert negative is not None
        if originals is None:
            reverse = Scores(name, -values if values.dtype.kind == "f" else ~values)
        else:
            reverse = Scores(name, len(originals) - 1 - values, -originals[::-1])
        return BinaryRows(BinaryTruth(labels, negative, positive, ignored), reverse, self.weights)

    def check(self) -> None:
        """For callers that will not sweep these rows."""
        source = self.for_kernel()
        if not all(map_chunks(source.check, source.size, SCAN_ROWS)):
            self.explain()

    def explain(self) -> NoReturn:
        """Raise the error for the bad row that a kernel met."""
        labels, _, negative, ignored = self.truth
        labels.check_whole()
        if negative is not None:
            check_binary(self.truth)
        if self.weights is not None:
            check_weights(self.weights, negative=False, all_zero=True)
        self.scores.reject_nan(True if ignored is None else ~holds(labels, ignored))
        raise changed_while_read()


class Classes(NamedTuple):
    """The first two classes met in some labels, in order. There are fewer only if no more exist."""

    source: Labels
    labels: list[Label]
    codes: list[int]
    ignored: int | None

    def with_positive(self, pos_label: Label) -> BinaryTruth:
        """`pos_label` against the one other class."""
        pos_label = plain(pos_label)
        others = [c for c, x in zip(self.codes, self.labels, strict=True) if x != pos_label]
        if len(others) == 2:
            self.check_binary()
            raise InputError(
                Message(
                    "{pos_label=}{!r} is not among the labels of {}, {}",
                    pos_label,
                    self.source.name,
                    describe(self.labels),
                )
            )
        positives = [code for code in self.codes if code not in others]
        unused = [code for code in range(2, 6) if code != self.ignored and code not in self.codes]
        return BinaryTruth(
            self.source, (positives or unused)[0], (others or unused)[-1], self.ignored
        )

    def with_greater(self) -> BinaryTruth:
        return self.with_positive(self.labels[-1])

    def has_default(self) -> bool:
        return has_default_positive(self.labels)

    def with_default(self) -> BinaryTruth:
        if not self.has_default():
            self.check_binary()
            raise needs_pos_label(self.labels)
        return self.with_positive(1)

    def check_binary(self) -> None:
        if len(self.codes) == 2:
            check_binary(self.with_greater())


class BinaryClasses(NamedTuple):
    """The positive and the negative label of rows that may arrive in batches."""

    positive: Label
    negative: Label | None = None  # not met yet

    def join(self, other: "BinaryClasses") -> "BinaryClasses":
        if self.positive != other.positive:
            raise InputError(
                Message("{pos_label} differs: {!r} and {!r}", self.positive, other.positive)
            )
        if other.negative is not None and self.negative not in (None, other.negative):
            labels = [self.positive, self.negative, other.negative]
            raise InputError(
                Message("{y_true} has a third class, and this call is binary: {}", describe(labels))
            )
        return other if self.negative is None else self

    def as_labels(self) -> tuple[Array, int]:
        """Both labels, sorted, and the positive one's place. An unmet negative gets a stand-in."""
        positive, negative = self
        if negative is None:
            stand_ins: dict[type, Label] = {str: "other", bytes: b"other"}
            negative = stand_ins.get(type(positive), type(positive)(positive == 0))
            negative = negative * 2 if negative == positive else negative
        ordered = sorted([positive, negative])
        return label_array(ordered), ordered.index(positive)


def find_binary_classes(
    labels: Labels, pos_label: Label | None, ignore_label: Label | None
) -> tuple[BinaryTruth, BinaryClasses]:
    """The rule of the API beyond the drop-in. A batch may be empty, or of one class."""
    classes = find_classes(labels, ignore_label)
    if pos_label is None and classes.labels == classes.codes == [0, 1]:  # nearly every call
        return BinaryTruth(labels, 1, 0, classes.ignored), BinaryClasses(*classes.labels[::-1])
    truth = classes.with_default() if pos_label is None else classes.with_positive(pos_label)
    positive, negative = 1 if pos_label is None else plain(pos_label), None
    for label in classes.labels:
        positive, negative = (label, negative) if label == positive else (positive, label)
    if negative is not None and pos_label is not None:
        check_label_kind("pos_label", positive, labels)
    elif negative is not None and len(classes.labels) == 1:
        positive = type(negative)(1)  # True beside False
    return truth, BinaryClasses(positive, negative)


def has_default_positive(labels: list[Label]) -> bool:
    """Whether 1, or True, is the positive class without being named."""
    return set(labels) <= {0, 1} or set(labels) <= {-1, 1}


def needs_pos_label(labels: list[Label]) -> ValueError:
    return InputError(
        Message(
            "the labels are {}, so {pos_label} must say which is the positive class",
            describe(labels),
        )
    )


def find_classes(labels: Labels, ignore_label: Label | None = None) -> Classes:
    ignored = None if ignore_label is None else labels.code_of(ignore_label)
    column = Column(labels.values)
    skipped = [] if ignored is None else [ignored]
    codes: list[int] = []
    for start in range(0, column.size, SCAN_ROWS):
        stop = min(start + SCAN_ROWS, column.size)
        while len(codes) < 2:
            code = scanning.find_other_label(column, start, stop, skipped + codes)
            if code is None:
                break
            codes.append(code)
        else:
            break
    if NOT_WHOLE in codes:
        labels.check_whole()
    found = labels.decode(np.array(codes, np.int64)).tolist()
    if len(found) == 2 and found[0] > found[1]:
        found, codes = found[::-1], codes[::-1]
    return Classes(labels, found, codes, ignored)


def one_against_rest(labels: Labels, pos_label: Label) -> BinaryTruth:
    code = labels.code_of(pos_label)
    if code is not None:
        return BinaryTruth(labels, code, None)
    labels.check_whole()
    return BinaryTruth(Labels(labels.name, np.broadcast_to(False, labels.values.shape)), 1, 0)


def check_binary(truth: BinaryTruth) -> None:
    labels = truth.labels
    labels.check_whole()
    known = [holds(labels, code) for code in truth[1:] if code is not None]
    third = ~np.logical_or.reduce(known)
    if third.any():
        values = labels.values if labels.names is None else labels.names[labels.values]
        reject(labels.name, values, third, _THIRD_CLASS)


def holds(labels: Labels, code: int) -> Array:
    """Marks of the rows with this code."""
    values = labels.values
    if values.dtype.kind == "f" or values.dtype.type is np.uint64:
        values = values.astype(np.int64)
    return np.asarray(values == code)


def read_rows(
    truth: BinaryTruth, y_score: ArrayLike | Scores, sample_weight: ArrayLike | None
) -> BinaryRows:
    scores = y_score if isinstance(y_score, Scores) else read_scores("y_score", y_score)
    if scores.values.ndim > 1:
        scores = scores.with_values(as_column(scores.name, scores.values))
    rows = len(truth.labels.values)
    check_same_rows(truth.labels.name, rows, scores.name, len(scores.values))
    return BinaryRows(truth, scores, read_weights(sample_weight, rows))
