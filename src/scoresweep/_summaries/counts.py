"""The summary of predicted labels: the contingency table, as per-label counts and as cells.

Labels run along the last axis. Leading axes (thresholds, groups, resamples) are carried through.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from scoresweep._data.binary import has_default_positive, needs_pos_label
from scoresweep._data.labels import (
    describe,
    kind_of,
    label_array,
    plain,
    positions,
    spelling,
    union,
)
from scoresweep._data.weights import check_countable
from scoresweep._kernels.counts import counting
from scoresweep._limits import check_dense_labels
from scoresweep._messages import Keyword, Message
from scoresweep._types import Array, Label
from scoresweep.exceptions import InputError


class Counts(NamedTuple):
    """Each label taken as the positive class against all others."""

    tp: Array
    fp: Array
    fn: Array
    tn: Array

    @property
    def support(self) -> Array:
        support: Array = self.tp + self.fn
        return support

    @property
    def predicted(self) -> Array:
        predicted: Array = self.tp + self.fp
        return predicted

    @property
    def occurs(self) -> Array:
        return np.asarray(self.support + self.fp != 0)

    def map(self, function: Callable[[Array], Array]) -> "Counts":
        return Counts(*map(function, self))

    def real(self) -> "Counts":
        return self.map(lambda counts: counts.astype(np.float64, copy=False))

    def pooled(self) -> "Counts":
        """All labels as one. Float64, since TN adds up to many times the total."""
        return self.map(lambda counts: counts.sum(axis=-1, keepdims=True, dtype=np.float64))


def binary_counts(tp: Array, fp: Array, fn: Array, tn: Array) -> Counts:
    """The counts of the negative and the positive class, from those of the positive."""
    sides = (tn, tp), (fn, fp), (fp, fn), (tp, tn)
    # Labels are laid out slowest, because NumPy sums slowly along a short, adjacent axis.
    return Counts(*(np.moveaxis(np.array(side), 0, -1) for side in sides))


class Ratio(NamedTuple):
    """A metric that is undefined where its denominator is zero."""

    numerator: Array
    denominator: Array

    def value(self, undefined: float = math.nan) -> Array:
        if not getattr(self.denominator, "ndim", 0):  # one table, where a ufunc is most of the cost
            top, bottom = float(self.numerator), float(self.denominator)
            return cast(Array, np.float64(top / bottom if bottom else undefined))
        out = np.empty(self.denominator.shape)
        out.fill(undefined)
        np.divide(self.numerator, self.denominator, out=out, where=self.denominator != 0)
        return out


NORMALIZATIONS = "true", "pred", "all", None


class LabelCounts(NamedTuple):
    labels: Array
    counts: Counts

    def select(self, labels: Array | Sequence[Label]) -> Counts:
        """The counts of these labels. For one that never occurs, every row is a true negative."""
        places = positions(labels, self.labels)
        counts = self.counts
        if places.min(initial=0) < 0:
            total = counts.support.sum(axis=-1, keepdims=True)
            absent = Counts(0 * total, 0 * total, 0 * total, total)
            counts = Counts(*(np.concatenate(two, -1) for two in zip(counts, absent, strict=True)))
        return counts.map(lambda values: values[..., places])

    def sorted(self) -> "LabelCounts":
        if len(self.labels) == 2 and self.labels[0] < self.labels[1]:
            return self
        order = np.argsort(self.labels)
        return LabelCounts(self.labels[order], self.counts.map(lambda values: values[..., order]))

    def positive(self, pos_label: Label) -> Counts:
        """The counts of the positive class of a binary table."""
        check_positive(self.labels, pos_label)
        return self.select([pos_label])


def check_positive(labels: Array, pos_label: Label) -> None:
    if len(labels) > 2:
        raise ValueError(
            f"average='binary' does not fit the {len(labels)} classes {describe(labels)}: "
            "choose the micro, macro or weighted average"
        )
    if pos_label is None or (len(labels) == 2 and pos_label not in labels.tolist()):
        raise InputError(
            Message("{pos_label=}{!r} is not among the labels, {}", pos_label, describe(labels))
        )


def positive_label(labels: Array, pos_label: Label | None) -> Label:
    """The positive class by the rule of the API beyond the drop-in."""
    if pos_label is None and len(labels) <= 2 and not has_default_positive(labels.tolist()):
        raise needs_pos_label(labels.tolist())
    positive = 1 if pos_label is None else plain(pos_label)
    check_positive(labels, positive)
    return positive


class CoveredCounts(NamedTuple):
    """Counts that know which label is the positive one, and which labels an average covers.

    `counts` and `covered` may have a leading axis: many tables over the same labels.
    """

    labels: Array
    counts: Counts
    positive: int | None
    covered: Array


def cover(
    found: LabelCounts, listed: Array | None, pos_label: Label | None, binary: bool | None
) -> CoveredCounts:
    """From the counts of the labels that any row has, even a row that weighs nothing.

    Averages cover those labels, or else the `listed` ones. `binary` says whether there must be a
    positive class, must not be, or may be (None).
    """
    labels, positive = found.labels if listed is None else union(found.labels, listed), None
    if len(labels) > 2:
        if binary:
            raise too_many_classes(labels)
        if pos_label is not None and positions([pos_label], labels)[0] < 0:
            raise InputError(
                Message("{pos_label=}{!r} is not among the labels, {}", pos_label, describe(labels))
            )
    elif binary or (
        binary is None and (pos_label is not None or has_default_positive(labels.tolist()))
    ):
        pos_label = positive_label(labels, pos_label)
        if pos_label not in labels.tolist():
            labels = union(labels, label_array([pos_label]))
        positive = labels.tolist().index(pos_label)
    if labels is found.labels:
        return CoveredCounts(labels, found.counts, positive, np.ones(len(labels), bool))
    covered = positions(labels, found.labels if listed is None else listed) >= 0
    return CoveredCounts(labels, found.select(labels), positive, covered)


def too_many_classes(labels: Array) -> ValueError:
    return ValueError(f"task='binary', but there are {len(labels)} classes, {describe(labels)}")


def check_twins(labels: Array, count: Callable[[], Counts], listed: Array | None) -> None:
    """Refuse one class that the truth and the predictions write in two ways. `labels` is sorted."""
    is_signed = len(labels) <= 3 and labels.tolist() in ([-1, 0], [-1, 0, 1])
    if not is_signed and kind_of(labels) == "numbers":
        return
    counts, exempt = count(), set() if listed is None else set(listed.tolist())
    true, predicted = (labels[side != 0].tolist() for side in (counts.support, counts.predicted))
    if is_signed and ({-1, 0} <= set(true) or {-1, 0} <= set(predicted)):
        return
    key: Callable[[Label], Label] = (lambda label: max(label, 0)) if is_signed else spelling
    sides = (true, predicted, "y_true", "y_pred"), (predicted, true, "y_pred", "y_true")
    for side, other, name, other_name in sides:
        lonely = sorted(set(side) - set(other))
        twins = {key(label): label for label in other} if lonely else {}
        for label in lonely:
            if (twin := twins.get(key(label))) is not None and not {label, twin} <= exempt:
                raise InputError(
                    Message(
                        "{} has {!r} where {} has {!r}. If they are one class, write them alike. "
                        "If they are two, list both in {labels}",
                        Keyword(name),
                        label,
                        Keyword(other_name),
                        twin,
                    )
                )


class Cells(NamedTuple):
    """Cell i holds `amounts[i]` of truth `labels[actual[i]]` called `labels[called[i]]`.

    No cell stands twice. One whose rows all weigh nothing is kept, so that its labels are too.
    `amounts` may have a leading axis: many tables over the same cells.
    """

    labels: Array
    actual: Array
    called: Array
    amounts: Array

    @property
    def size(self) -> int:
        return len(self.labels) + len(self.actual)

    def matrix(self) -> Array:
        size = len(self.labels)
        check_dense_labels(
            size, Message("If not, pick some with labels=, or score each with {evaluate_labels}")
        )
        matrix = np.zeros((*self.amounts.shape[:-1], size, size), self.amounts.dtype)
        matrix[..., self.actual, self.called] = self.amounts
        return matrix

    def counts(self) -> Counts:
        tables = np.atleast_2d(self.amounts)
        # Labels are laid out slowest, because NumPy sums slowly along a short, adjacent axis.
        out = np.empty((4, len(self.labels), len(tables)), tables.dtype).transpose(0, 2, 1)
        counting.cell_counts(self.actual, self.called, tables, out)
        return Counts(*(out if self.amounts.ndim == 2 else out[:, 0]))

    def shares(self, normalize: str) -> "Cells":
        """Each amount as a share of its "true" label's, its "pred" label's or "all"."""
        counts = self.counts()
        totals = {
            "true": counts.support[..., self.actual],
            "pred": counts.predicted[..., self.called],
            "all": np.broadcast_to(self.amounts.sum(axis=-1, keepdims=True), self.amounts.shape),
        }[normalize]
        return self._replace(amounts=Ratio(self.amounts, totals).value(0.0))

    def keep(self, kept: Array) -> "Cells":
        return Cells(self.labels, self.actual[kept], self.called[kept], self.amounts[..., kept])

    def merge(self, other: "Cells") -> "Cells":
        labels = union(self.labels, other.labels)
        parts = self.relabel(labels), other.relabel(labels)
        actual, called, amounts = (np.concatenate([part[i] for part in parts]) for i in (1, 2, 3))
        check_countable(amounts, all_zero=True)
        return fold_cells(labels, actual, called, amounts)

    def relabel(self, labels: Array) -> "Cells":
        """The table over these labels, in their order. Cells of other labels are dropped."""
        places = positions(self.labels, labels)
        cells = Cells(labels, places[self.actual], places[self.called], self.amounts)
        return cells.keep((cells.actual >= 0) & (cells.called >= 0))


def binary_cells(labels: Array, positive: int, tp: Array, fp: Array, fn: Array, tn: Array) -> Cells:
    """The table of two labels, of which `labels[positive]` is the positive one."""
    actual, called = (np.array(side) ^ (1 - positive) for side in ([1, 0, 1, 0], [1, 1, 0, 0]))
    return Cells(labels, actual, called, np.array([tp, fp, fn, tn]).T)


def fold_cells(labels: Array, actual: Array, called: Array, amounts: Array | None) -> Cells:
    """Add up the entries that name the same cell. Without `amounts`, each counts once."""
    size = max(len(labels), 1)
    numbers = actual.astype(np.int64) * size + called
    if amounts is None:
        cells, totals = np.unique(numbers, return_counts=True)
    else:
        cells, places = np.unique(numbers, return_inverse=True)
        totals = np.zeros(len(cells), np.float64 if amounts.dtype.kind == "f" else np.int64)
        np.add.at(totals, places, amounts.astype(totals.dtype, copy=False))
    return Cells(labels, cells // size, cells % size, totals)
