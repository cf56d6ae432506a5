"""From the arguments of a count-based metric to the counts that it scores."""

from typing import NamedTuple

import numpy as np

from scoresweep._data.arrays import reject
from scoresweep._data.indicators import Indicator
from scoresweep._data.labels import describe, kind_of, plain, positions, read_label_list
from scoresweep._data.options import check_choice, check_label
from scoresweep._data.pairs import IndicatorPair, read_label_pair, read_pair
from scoresweep._summaries.counting import count_cells, count_labels
from scoresweep._summaries.counts import Cells, Counts, LabelCounts
from scoresweep._summaries.multilabel import count_by_label, count_by_row
from scoresweep._types import Array, ArrayLike, Average, Label
from scoresweep._warnings import warn

AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)

# `metric_at_thresholds` passes Cells, a table for each threshold, in place of `y_true`. The metric
# then returns an array with a value for each.


def count(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> LabelCounts | IndicatorPair:
    """Multilabel input is counted later, by label or by row."""
    if isinstance(y_true, Cells):
        return LabelCounts(y_true.labels, y_true.counts())
    pair = read_pair(y_true, y_pred, sample_weight)
    return pair if isinstance(pair, IndicatorPair) else count_labels(pair)


def count_single(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike | None,
    names: tuple[str, str] = ("y_true", "y_pred"),
) -> Counts:
    """For metrics of the whole table, which have no multilabel form."""
    if isinstance(y_true, Cells):
        return y_true.counts()
    labels, counts = count_labels(read_label_pair(y_true, y_pred, sample_weight, names))
    warn_if_one_label(labels)
    return counts


def tabulate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike | None,
    names: tuple[str, str] = ("y_true", "y_pred"),
) -> Cells:
    if isinstance(y_true, Cells):
        return y_true
    return count_cells(read_label_pair(y_true, y_pred, sample_weight, names))


def restrict(cells: Cells, labels: ArrayLike | None, truth_name: str = "y_true") -> Cells:
    if labels is not None:
        listed = read_label_list(labels, kind_of(cells.labels))
        if (positions(cells.labels, listed)[cells.actual] < 0).all():
            raise ValueError(f"none of labels, {describe(listed)}, occurs in {truth_name}")
        cells = cells.relabel(listed)
    warn_if_one_label(cells.labels)
    return cells


def warn_if_one_label(labels: Array) -> None:
    if len(labels) == 1:
        warn(f"A single label was found, {describe(labels)}, so the table is 1 x 1.")


class Selection(NamedTuple):
    """The counts to average: of labels or, for the "samples" average, of weighted rows."""

    labels: Array | None
    counts: Counts
    row_weights: Array | None = None


def select(
    counted: LabelCounts | IndicatorPair, labels: ArrayLike | None, by_row: bool
) -> Selection:
    if isinstance(counted, IndicatorPair):
        return _select_columns(counted, labels, by_row)
    if by_row:
        raise ValueError("samplewise counts and average='samples' need multilabel input")
    if labels is None:
        return Selection(*counted)
    listed = read_label_list(labels, kind_of(counted.labels))
    return Selection(listed, counted.select(listed))


def _select_columns(pair: IndicatorPair, labels: ArrayLike | None, by_row: bool) -> Selection:
    width = pair.truth.shape[1]
    columns = np.arange(width)
    if labels is not None:
        columns = read_label_list(labels, "numbers")
        outside = (columns < 0) | (columns >= width)
        reject("labels", columns, outside, f"multilabel columns are numbered 0 to {width - 1}")
        columns = columns.astype(np.intp)
        assert isinstance(pair.pred, Indicator)
        pair = IndicatorPair(pair.truth.select(columns), pair.pred.select(columns), pair.weights)
    if by_row:
        counts, weights = count_by_row(pair), pair.weights
        if weights is not None:  # as in scikit-learn, a row that weighs nothing is undefined
            counts = counts.map(lambda values: values * (weights != 0))
        return Selection(columns, counts, weights)
    return Selection(columns, count_by_label(pair))


def select_for_average(
    counted: LabelCounts | IndicatorPair,
    labels: ArrayLike | None,
    pos_label: Label,
    average: Average,
) -> Selection:
    check_choice("average", average, AVERAGES)
    check_label("pos_label", pos_label)
    if average != "binary":
        if pos_label not in (None, 1):
            warn(
                f"pos_label={pos_label!r} is ignored for average={average!r}. To score one "
                "class, pass it in labels."
            )
        return select(counted, labels, average == "samples")
    if isinstance(counted, IndicatorPair):
        raise ValueError("average='binary' does not fit multilabel input: choose another average")
    return Selection(None, counted.positive(plain(pos_label)))


def in_sklearn_dtype(
    counts: Counts, counted: LabelCounts | IndicatorPair, sample_weight: ArrayLike | None
) -> Counts:
    """scikit-learn's per-label counts are floats with any weights, and when no row is right."""
    no_hits = isinstance(counted, LabelCounts) and not counted.counts.tp.any()
    return counts.real() if no_hits or sample_weight is not None else counts
