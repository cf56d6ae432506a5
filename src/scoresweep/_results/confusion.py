"""The contingency table as an object: count once, then read off any count-based metric."""

import math
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np

from scoresweep._catalogue import ratios
from scoresweep._catalogue.averaging import averaged_labels, score
from scoresweep._catalogue.names import read_metric
from scoresweep._catalogue.ratios import LabelRatio
from scoresweep._catalogue.values import of_counts
from scoresweep._data.alignment import check_aligned
from scoresweep._data.labels import check_label_kind, label_array, plain, read_label_list, union
from scoresweep._data.numbers import read_numbers
from scoresweep._data.options import check_choice, check_label, check_real, check_zero_division
from scoresweep._data.pairs import pair_up
from scoresweep._data.settings import Settings
from scoresweep._data.truth import read_truth
from scoresweep._data.weights import check_countable, read_element_weights
from scoresweep._display import MOST_LINES, Printout, amount
from scoresweep._limits import check_dense_labels
from scoresweep._public import public
from scoresweep._results.addends import Addends, OnFirstRead
from scoresweep._results.drawing import draw_matrix
from scoresweep._results.result import Result, frozen
from scoresweep._summaries.counting import count_cells
from scoresweep._summaries.counts import (
    NORMALIZATIONS,
    Cells,
    Counts,
    CoveredCounts,
    LabelCounts,
    check_twins,
    positive_label,
    too_many_classes,
)
from scoresweep._types import Array, ArrayLike, Average, Label, NamedAverage, ZeroDivision
from scoresweep._warnings import warn_undefined
from scoresweep.exceptions import OptionError


@public
class Confusion(Result):
    r"""A confusion matrix, from which you can read the metrics of predicted labels.

    It counts how many rows have each pair of true and predicted label. ``a + b`` and
    ``sum(tables)`` give the table of all their rows, and match the labels by value. A table may be
    empty or lack some classes, so you can make one per batch.

    Parameters
    ----------
    y_true : array-like of any shape
        The true labels. Each element counts as a row.
    y_pred : array-like, shaped like `y_true`
        The predicted labels.
    labels : array-like, optional
        The labels to show and to average over, in the order that you want. Rows with other labels
        are not dropped, and their errors still count. The default is every label that occurs, in
        sorted order.
    task : {"binary", "multiclass"}, optional
        A matrix of 0 and 1 needs it: "binary" if it is a mask, or "multiclass" if it is one-hot.
    pos_label, sample_weight, ignore_label
        As in `evaluate`.

    Attributes
    ----------
    labels : ndarray
        The labels, in the order of the other attributes.
    matrix : ndarray of shape (labels, labels)
        It has one row per true label and one column per predicted label.
    tp, fp, fn, tn : ndarray of shape (labels,)
        The true positives, false positives, false negatives and true negatives, with each label in
        turn as the positive class.

    See Also
    --------
    confusion_matrix : The same counts as a plain array.
    Sweep.at : The table that a threshold gives.

    Examples
    --------
    >>> table = ss.Confusion(["ham", "ham", "spam"], ["ham", "spam", "spam"], pos_label="spam")
    >>> table
    Confusion, total 3
    true \ predicted  ham  spam
    ham                 1     1
    spam                0     1
    >>> table.precision(), table.recall()
    (0.5, 1.0)
    """

    # The cells are over every label that occurs or is listed.
    _cells: OnFirstRead[tuple[Array, Array, Array, Array]] = OnFirstRead(
        lambda self: tuple(self._addends.merged())
    )
    _listed: Array | None
    _pos_label: Label | None
    _ignored: tuple[Label, ...]

    def __init__(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        labels: ArrayLike | None = None,
        pos_label: Label | None = None,
        sample_weight: ArrayLike | None = None,
        ignore_label: Label | ArrayLike | None = None,
        task: Literal["binary", "multiclass"] | None = None,
    ) -> None:
        check_choice("task", task, ("binary", "multiclass", None))
        settings = Settings(task, labels=labels, pos_label=pos_label, ignore_label=ignore_label)
        settings.check()
        if y_pred is None:
            raise OptionError("y_pred must be an array with one entry per row, not None")
        check_aligned({"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight})
        truth, shape, marker, pred = read_truth(y_true, settings, None, y_pred)
        assert pred is not None
        if pos_label is not None:
            check_label_kind("pos_label", pos_label, truth)
        weights = read_element_weights(sample_weight, shape)
        pair = pair_up(truth, pred, weights, negative=False, all_zero=True)
        cells, listed = count_cells(pair._replace(ignore_label=marker)), None
        if labels is not None:
            listed = read_label_list(labels, truth.kind if len(cells.labels) else None)
            cells = cells.relabel(union(cells.labels, listed))
        check_twins(cells.labels, cells.counts, listed)
        if task == "binary" and len(cells.labels) > 2:
            raise too_many_classes(cells.labels)
        ignored = tuple(label for label in settings.ignored if label == label)
        self._set(
            _cells=tuple(cells), _listed=listed, _pos_label=plain(pos_label), _ignored=ignored
        )

    @classmethod
    def _from_cells(cls, cells: Cells, listed: Array | None, pos_label: Label) -> "Confusion":
        return cls._of(_cells=tuple(cells), _listed=listed, _pos_label=pos_label, _ignored=())

    @staticmethod
    def _migrate(version: int, state: dict[str, Any]) -> dict[str, Any]:
        return {"ignored": ()} | state

    @classmethod
    def from_counts(cls, *, tp: float, fp: float, fn: float, tn: float) -> "Confusion":
        """Make a binary table from its four counts. Its labels are 0 and 1.

        Parameters
        ----------
        tp, fp, fn, tn : int or float
            The true positives, false positives, false negatives and true negatives. None of them
            may be negative.

        Returns
        -------
        Confusion

        Examples
        --------
        >>> ss.Confusion.from_counts(tp=3, fp=1, fn=0, tn=6).precision()
        0.75
        """
        for name, count in {"tp": tp, "fp": fp, "fn": fn, "tn": tn}.items():
            check_real(name, count, 0, math.inf, "[)")
        return cls.from_matrix([[tn, fp], [fn, tp]])

    @classmethod
    def from_matrix(
        cls, matrix: ArrayLike, labels: ArrayLike | None = None, *, pos_label: Label | None = None
    ) -> "Confusion":
        """Make a table from a square matrix of counts.

        Parameters
        ----------
        matrix : array-like of shape (labels, labels)
            It has one row per true label and one column per predicted label.
        labels : array-like, optional
            The label of each row and column. The default is 0, 1, 2 and so on.
        pos_label : label, optional
            The positive class. You can leave it out if the labels lie within {0, 1} or {-1, 1}, and
            it is then 1 or True.

        Returns
        -------
        Confusion
        """
        check_label("pos_label", pos_label)
        values = read_numbers("matrix", matrix)
        if values.ndim != 2 or values.shape[0] != values.shape[1]:
            raise ValueError(f"matrix must be square, but has shape {values.shape}")
        check_countable(values, negative=False, all_zero=True, name="matrix")
        listed = None if labels is None else read_label_list(labels, None)
        names = np.arange(len(values)) if listed is None else listed
        if len(names) != len(values):
            raise ValueError(f"labels has {len(names)} entries, but matrix has {len(values)} rows")
        values = values.astype(np.float64 if values.dtype.kind == "f" else np.int64)
        actual, called = values.nonzero()
        cells = Cells(names, actual, called, values[actual, called])
        return cls._from_cells(cells.relabel(np.sort(names)), listed, plain(pos_label))

    @cached_property
    def _all(self) -> LabelCounts:
        cells = Cells(*self._cells)
        return LabelCounts(cells.labels, frozen(cells.counts()))

    @cached_property
    def _shown(self) -> Counts:
        shown: Counts = (
            self._all.counts if self.labels is self._all.labels else self._all.select(self.labels)
        )
        frozen(shown)
        return shown

    @property
    def labels(self) -> Array:
        """The labels, in the order of the other attributes."""
        labels = self._cells[0] if self._listed is None else self._listed
        if self._ignored:
            labels = frozen(labels[~Settings(ignore_label=self._ignored).is_ignored(labels)])
        return labels

    @property
    def matrix(self) -> Array:
        """The counts, with one row per true label and one column per predicted label.

        The table stores only the cells that have rows, so this array is built each time that you
        ask for it.
        """
        matrix = Cells(*self._cells).relabel(self.labels).matrix()
        frozen(matrix)
        return matrix

    @property
    def tp(self) -> Array:
        """The true positives of each label."""
        return self._shown.tp

    @property
    def fp(self) -> Array:
        """The false positives of each label."""
        return self._shown.fp

    @property
    def fn(self) -> Array:
        """The false negatives of each label."""
        return self._shown.fn

    @property
    def tn(self) -> Array:
        """The true negatives of each label."""
        return self._shown.tn

    def _of_whole(self, name: str) -> float:
        """As in a report, but with no warning."""
        labels, counts = self._all
        table = CoveredCounts(labels, counts, None, np.ones(len(labels), bool))
        return float(of_counts(read_metric(name), table).value)

    def _or_warn(self, name: str) -> float:
        if math.isnan(value := self._of_whole(name)):
            warn_undefined(f"{name} is ill-defined with so few classes, so NaN is used.")
        return value

    def accuracy(self) -> float:
        """Compute the share of rows that are predicted correctly.

        If the table is empty, the result is NaN and comes with a warning.
        """
        return self._or_warn("accuracy")

    def balanced_accuracy(self) -> float:
        """Compute the mean recall of the classes that occur in the truth."""
        return self._or_warn("balanced_accuracy")

    def mcc(self) -> float:
        """Compute Matthews' correlation coefficient of the true and the predicted labels.

        If the truth or the predictions hold only one class, the result is 0.
        """
        return 0.0 if math.isnan(value := self._of_whole("mcc")) else value

    def kappa(self) -> float:
        """Compute Cohen's kappa, which is the agreement beyond chance.

        If only one label occurs, the result is NaN and comes with a warning.
        """
        return self._or_warn("kappa")

    def _score(
        self, formula: LabelRatio, average: Average, zero_division: ZeroDivision
    ) -> float | Array:
        check_choice("average", average, ("binary", "micro", "macro", "weighted", None))
        check_zero_division(zero_division)
        counts = self._shown
        if average == "binary":
            counts = self._all.select([positive_label(self._all.labels, self._pos_label)])
        elif average in ("macro", "weighted") and counts.occurs.any():
            averaged = averaged_labels(counts, np.ones(len(counts.tp), bool), zero_division)
            counts = counts.map(lambda values: values[averaged])
        return score(formula, counts, average, zero_division)

    @overload
    def precision(
        self, average: NamedAverage = ..., zero_division: ZeroDivision = ...
    ) -> float: ...
    @overload
    def precision(self, average: None, zero_division: ZeroDivision = ...) -> Array: ...
    def precision(
        self, average: Average = "binary", zero_division: ZeroDivision = "warn"
    ) -> float | Array:
        """Compute the share of the predicted positives that are positive: TP / (TP + FP).

        Parameters
        ----------
        average : {"binary", "micro", "macro", "weighted"} or None
            "binary" scores only the positive class. "micro" adds up the counts of all the labels
            first. "macro" is the mean over the labels, and "weighted" weighs each label by its
            number of true rows. None gives one value per label.
        zero_division : "warn", 0, 1 or NaN
            The value to use where the ratio is 0 / 0. "warn" uses 0 and gives a warning. With NaN,
            such a label is left out of the average. So is a label that is neither true nor
            predicted, unless this is 0 or 1.

        Returns
        -------
        float, or ndarray of shape (labels,) if `average` is None
        """
        return self._score(ratios.PRECISION, average, zero_division)

    @overload
    def recall(self, average: NamedAverage = ..., zero_division: ZeroDivision = ...) -> float: ...
    @overload
    def recall(self, average: None, zero_division: ZeroDivision = ...) -> Array: ...
    def recall(
        self, average: Average = "binary", zero_division: ZeroDivision = "warn"
    ) -> float | Array:
        """Compute the share of the positives that are predicted positive: TP / (TP + FN).

        Parameters
        ----------
        average, zero_division
            As in `Confusion.precision`.

        Returns
        -------
        float, or ndarray of shape (labels,) if `average` is None
        """
        return self._score(ratios.RECALL, average, zero_division)

    @overload
    def specificity(
        self, average: NamedAverage = ..., zero_division: ZeroDivision = ...
    ) -> float: ...
    @overload
    def specificity(self, average: None, zero_division: ZeroDivision = ...) -> Array: ...
    def specificity(
        self, average: Average = "binary", zero_division: ZeroDivision = "warn"
    ) -> float | Array:
        """Compute the share of the negatives that are predicted negative: TN / (TN + FP).

        Parameters
        ----------
        average, zero_division
            As in `Confusion.precision`.

        Returns
        -------
        float, or ndarray of shape (labels,) if `average` is None
        """
        return self._score(ratios.SPECIFICITY, average, zero_division)

    @overload
    def npv(self, average: NamedAverage = ..., zero_division: ZeroDivision = ...) -> float: ...
    @overload
    def npv(self, average: None, zero_division: ZeroDivision = ...) -> Array: ...
    def npv(
        self, average: Average = "binary", zero_division: ZeroDivision = "warn"
    ) -> float | Array:
        """Compute the share of the predicted negatives that are negative: TN / (TN + FN).

        This is the negative predictive value.

        Parameters
        ----------
        average, zero_division
            As in `Confusion.precision`.

        Returns
        -------
        float, or ndarray of shape (labels,) if `average` is None
        """
        return self._score(ratios.NEGATIVE_PREDICTIVE_VALUE, average, zero_division)

    @overload
    def jaccard(self, average: NamedAverage = ..., zero_division: ZeroDivision = ...) -> float: ...
    @overload
    def jaccard(self, average: None, zero_division: ZeroDivision = ...) -> Array: ...
    def jaccard(
        self, average: Average = "binary", zero_division: ZeroDivision = "warn"
    ) -> float | Array:
        """Compute the Jaccard index, or intersection over union: TP / (TP + FP + FN).

        Parameters
        ----------
        average, zero_division
            As in `Confusion.precision`.

        Returns
        -------
        float, or ndarray of shape (labels,) if `average` is None
        """
        return self._score(ratios.JACCARD, average, zero_division)

    @overload
    def fscore(
        self,
        beta: float | None = ...,
        average: NamedAverage = ...,
        zero_division: ZeroDivision = ...,
        *,
        alpha: float | None = ...,
    ) -> float: ...
    @overload
    def fscore(
        self,
        beta: float | None,
        average: None,
        zero_division: ZeroDivision = ...,
        *,
        alpha: float | None = ...,
    ) -> Array: ...
    @overload
    def fscore(
        self,
        beta: float | None = ...,
        *,
        average: None,
        zero_division: ZeroDivision = ...,
        alpha: float | None = ...,
    ) -> Array: ...
    def fscore(
        self,
        beta: float | None = None,
        average: Average = "binary",
        zero_division: ZeroDivision = "warn",
        *,
        alpha: float | None = None,
    ) -> float | Array:
        """Compute the F-score, a weighted harmonic mean of precision and recall. The default is F1.

        Parameters
        ----------
        beta : float in [0, inf], optional
            Recall matters `beta` times as much as precision.
        alpha : float in [0, 1], optional
            Another way to give the weights, in place of `beta`. With precision P and recall R, the
            score is 1 / (alpha / P + (1 - alpha) / R).
        average, zero_division
            As in `Confusion.precision`.

        Returns
        -------
        float, or ndarray of shape (labels,) if `average` is None
        """
        if alpha is None:
            formula = ratios.f_beta(1.0 if beta is None else check_real("beta", beta, 0, math.inf))
        elif beta is None:
            alpha = check_real("alpha", alpha, 0, 1)
            formula = ratios.f_measure(alpha, 1 - alpha)
        else:
            raise ValueError("beta and alpha are two ways to give the same weights: pass only one")
        return self._score(formula, average, zero_division)

    def plot(
        self,
        ax: Any = None,
        *,
        normalize: Literal["true", "pred", "all"] | None = None,
        **image_style: Any,
    ) -> Any:
        """Draw the table as a heat map. This needs the ``plot`` extra.

        Above 500 labels, each square shows the largest of several adjacent cells.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default a new figure is made.
        normalize : {"true", "pred", "all"}, optional
            Show each cell as a share of its true label, of its predicted label or of all the rows.
        **image_style
            Other keywords go to Matplotlib's `imshow`, such as ``cmap="Greys"``.

        Returns
        -------
        matplotlib.axes.Axes
        """
        check_choice("normalize", normalize, NORMALIZATIONS)
        labels = self.labels
        if not len(labels):
            raise ValueError("the table is empty: there is nothing to plot")
        check_dense_labels(len(labels), "If not, pick some to plot with labels=")
        cells = Cells(*self._cells).relabel(labels)
        return draw_matrix(
            ax, *(cells.shares(normalize) if normalize else cells), normalize, image_style
        )

    @OnFirstRead
    def _addends(self) -> Addends[Cells]:
        cells = Cells(*self._cells)
        return Addends((cells,), cells.amounts.sum().item())

    def __add__(self, other: "Confusion") -> "Confusion":
        if not isinstance(other, Confusion):
            return NotImplemented
        positives = {self._pos_label, other._pos_label} - {None}
        if len(positives) > 1:
            raise ValueError(f"pos_label differs: {self._pos_label!r} and {other._pos_label!r}")
        addends, listed = _add_cells(self._addends, other._addends), None
        if self._listed is not None or other._listed is not None:
            first, second = (other, self) if self._listed is None else (self, other)
            listed = label_array(
                list(dict.fromkeys(first.labels.tolist() + second.labels.tolist()))
            )
        # A class that only one table ignores has true rows in the other, which must be shown.
        ignored = tuple(label for label in self._ignored if label in other._ignored)
        positive = next(iter(positives), None)
        return self._of(_addends=addends, _listed=listed, _pos_label=positive, _ignored=ignored)

    def __reduce__(self) -> tuple[Any, ...]:
        self._set(_cells=self._cells)
        return super().__reduce__()

    def __radd__(self, other: int) -> "Confusion":
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def _printout(self) -> Printout:
        cells, shown = Cells(*self._cells), self.labels[:MOST_LINES]
        names = [str(label) for label in shown.tolist()]
        lines = zip(names, cells.relabel(shown).matrix().tolist(), strict=True)
        hidden = len(cells.labels) - len(shown)
        return Printout(
            f"Confusion, total {amount(cells.amounts.sum())}",
            ["true \\ predicted", *names],
            [[name, *map(amount, counts)] for name, counts in lines],
            [f"Labels not shown: {hidden:,}"] if hidden else [],
        )


def _add_cells(first: Addends[Cells], second: Addends[Cells]) -> Addends[Cells]:
    """Raises now whatever merging the cells would raise later."""
    # A few labels show their kind, and are as many as the message names.
    union(first.parts[0].labels[:11], second.parts[0].labels[:11])
    check_countable(np.array([first.total, second.total]), all_zero=True)
    if type(first.total) is not type(second.total):
        first, second = _as_floats(first), _as_floats(second)
    return first.plus(second)


def _as_floats(addends: Addends[Cells]) -> Addends[Cells]:
    """Beside floats, integers have no limit of their own to meet."""
    parts = (
        part._replace(amounts=part.amounts.astype(float, copy=False)) for part in addends.parts
    )
    return Addends(tuple(parts), float(addends.total))
