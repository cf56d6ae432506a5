"""The ROC and PR curves of many classes or labels, and their averages."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from scoresweep._catalogue.averaging import mean_over_labels, mean_with_stand_in
from scoresweep._data.labels import describe, plain
from scoresweep._data.options import check_choice
from scoresweep._data.settings import Settings, Task, is_listed
from scoresweep._display import Printout, counted, number
from scoresweep._messages import Message
from scoresweep._public import public
from scoresweep._results import label_plots
from scoresweep._results.result import Result
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.reading import read_problem
from scoresweep._summaries import curve_shapes
from scoresweep._summaries.corners import (
    Corners,
    corners_of_columns,
    corners_of_entries,
    end_to_end,
)
from scoresweep._summaries.curves import (
    AVERAGE_PRECISION,
    ROC_AUC,
    Curves,
    Meaning,
    PrCurve,
    RocCurve,
    Scale,
)
from scoresweep._summaries.mean_curves import Rises, mean_pr_curve, mean_roc_curve
from scoresweep._types import Array, ArrayLike, Label, ZeroDivision
from scoresweep._warnings import warn_undefined
from scoresweep.exceptions import InputError

Average: TypeAlias = Literal["micro", "macro", "weighted"]
AVERAGES = "micro", "macro", "weighted"
_NAMES = {ROC_AUC: "roc_auc", AVERAGE_PRECISION: "average_precision"}


class _Several(NamedTuple):
    """The corners of some curves, end to end and without their origins."""

    thresholds: Array
    tp: Array
    fp: Array
    sizes: Array

    @classmethod
    def of(cls, curves: Sequence[Corners]) -> "_Several":
        whole, sizes = end_to_end(curves), np.array([len(curve.tp) for curve in curves], np.int64)
        return cls(whole.thresholds, whole.tp, whole.fp, sizes)

    def curves(self, places: Iterable[int]) -> Iterable[Curves]:
        ends = self.sizes.cumsum()
        for place in places:
            points = slice(ends[place] - self.sizes[place], ends[place])
            tp, fp = np.append(0.0, self.tp[points]), np.append(0.0, self.fp[points])
            yield Curves(self.thresholds[points], tp, fp, True)

    def totals(self) -> tuple[Array, Array]:
        """The positives and the negatives of each."""
        totals, is_filled = np.zeros((2, len(self.sizes))), self.sizes > 0
        last = self.sizes.cumsum()[is_filled] - 1
        totals[:, is_filled] = self.tp[last], self.fp[last]
        return totals[0], totals[1]

    def is_defined(self, area: int) -> Array:
        positives, negatives = self.totals()
        return np.asarray((positives > 0) & ((negatives > 0) | (area != ROC_AUC)))

    def areas(self, area: int) -> Array:
        curves = self.curves(range(len(self.sizes)))
        return np.array([curve.areas(1 << area).values[area] for curve in curves])


@public
class LabelCurves(Result):
    """The exact ROC and PR curves of each class or label, and their averages.

    Each label is scored against the rest. Only the corners of its curve are kept, so the memory
    follows the number of positives. The area under an averaged curve is the metric of that name,
    such as "roc_auc_macro".

    Parameters
    ----------
    y_true, y_score, labels, pos_label, sample_weight, ignore_label, task, class_axis, from_logits
        As in `evaluate`. The scores must have a column for each class or label.
    zero_division : "warn", 0, 1 or NaN, default "warn"
        What an average makes of a label that has no curve, because it has no positive or, for ROC,
        no negative. By default the average is then NaN, with a warning. NaN leaves the label out,
        and 0 or 1 gives it a curve of that area.

    Attributes
    ----------
    labels : ndarray
        The classes or labels, in the order of the columns.

    See Also
    --------
    Sweep : The curves of binary scores.
    Accumulator.label_curves : The same, from batches.

    Examples
    --------
    >>> proba = [[0.7, 0.2, 0.1], [0.3, 0.3, 0.4], [0.1, 0.4, 0.5], [0.2, 0.5, 0.3]]
    >>> curves = ss.LabelCurves(["ant", "bee", "cat", "bee"], proba)
    >>> curves.roc_curve("bee").thresholds
    array([inf, 0.5, 0.4, 0.3, 0.2])
    >>> fpr, tpr, _ = curves.roc_curve(average="macro")
    >>> round(ss.auc(fpr, tpr), 4)
    0.9167
    """

    labels: Array
    _each: tuple[Array, Array, Array, Array]
    _pooled: tuple[Array, Array, Array, Array] | None  # batches may be unable to pool the entries
    _scale: str
    _zero_division: ZeroDivision

    def __init__(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        labels: ArrayLike | None = None,
        pos_label: Label | None = None,
        sample_weight: ArrayLike | None = None,
        ignore_label: Label | ArrayLike | None = None,
        task: Task = None,
        class_axis: int | None = None,
        from_logits: bool | None = None,
        zero_division: ZeroDivision = "warn",
    ) -> None:
        settings = Settings(
            task, class_axis, from_logits, None, labels, pos_label, ignore_label, zero_division
        )
        problem = read_problem(y_true, y_score, None, sample_weight, settings)
        check_has_columns(problem)
        matrix = problem.ranked
        self._keep(problem, corners_of_columns(matrix), corners_of_entries(matrix))

    @classmethod
    def _of_corners(
        cls, problem: Problem, each: Sequence[Corners], pooled: Corners | None
    ) -> "LabelCurves":
        curves = cls._of()
        curves._keep(problem, each, pooled)
        return curves

    def _keep(self, problem: Problem, each: Sequence[Corners], pooled: Corners | None) -> None:
        ignored = problem.ignored_columns
        shown = np.arange(len(each)) if ignored is None else np.flatnonzero(~ignored)
        self._set(
            labels=problem.scored_labels()[shown],
            _each=tuple(_Several.of([each[place] for place in shown.tolist()])),
            _pooled=pooled and tuple(_Several.of([pooled])),
            _scale=problem.inputs.scale.name,
            _zero_division=plain(problem.settings.zero_division),
        )

    def roc_curve(
        self,
        label: Label | None = None,
        *,
        average: Average | None = None,
        max_points: int | None = None,
    ) -> RocCurve:
        """Compute the ROC curve of one label, or an average of them all.

        Parameters
        ----------
        label : label, optional
            Pass either this or `average`.
        average : {"micro", "macro", "weighted"}, optional
            "micro" pools all the entries. The others are the mean true positive rate at each false
            positive rate, with both ends of each upright step. Their thresholds are NaN.
        max_points : int, optional
            As in `Sweep.roc_curve`.

        Returns
        -------
        named tuple of `fpr`, `tpr` and `thresholds`
            As from `Sweep.roc_curve`. With ``from_logits=True``, thresholds are probabilities.
        """
        if isinstance(found := self._find(ROC_AUC, label, average), Curves):
            shape = curve_shapes.roc_curve(found, curve_shapes.all_points(found))
            shape = curve_shapes.thinned(shape, max_points)
            shape.thresholds[1:] = self._thresholds(shape.thresholds[1:])
            return shape
        shape = mean_roc_curve(found) if found else RocCurve(*np.full((3, 2), math.nan))
        return curve_shapes.thinned(shape, max_points)

    def pr_curve(
        self,
        label: Label | None = None,
        *,
        average: Average | None = None,
        max_points: int | None = None,
    ) -> PrCurve:
        """Compute the precision-recall curve of one label, or an average of them all.

        Parameters
        ----------
        label, max_points
            As in `LabelCurves.roc_curve`.
        average : {"micro", "macro", "weighted"}, optional
            "micro" pools all the entries. The others are the mean precision at each recall, which
            holds as a step down to the next point's recall. Their thresholds are NaN.

        Returns
        -------
        named tuple of `precision`, `recall` and `thresholds`
            As from `Sweep.pr_curve`. With ``from_logits=True``, thresholds are probabilities.
        """
        if isinstance(found := self._find(AVERAGE_PRECISION, label, average), Curves):
            shape = curve_shapes.thinned(curve_shapes.pr_curve(found), max_points)
            return shape._replace(thresholds=self._thresholds(shape.thresholds))
        undefined = PrCurve(*(np.full(size, math.nan) for size in (2, 2, 1)))
        return curve_shapes.thinned(mean_pr_curve(found) if found else undefined, max_points)

    def plot_roc(
        self,
        ax: Any = None,
        *,
        labels: ArrayLike | None = None,
        averages: Average | Sequence[Average] = ("micro", "macro"),
    ) -> Any:
        """Draw the averaged ROC curves in bold, over the thin ones of the labels.

        The legend names up to ten labels. Of more, it names the three with the least area. A label
        that has no curve is left out. This needs the ``plot`` extra.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default a new figure is made.
        labels : list of labels, optional
            The labels to draw, by default all. The averages are of all the labels in any case.
        averages : list of {"micro", "macro", "weighted"}, default ("micro", "macro")

        Returns
        -------
        matplotlib.axes.Axes
        """
        return label_plots.plot_roc(ax, *self._drawn(ROC_AUC, labels, averages))

    def plot_pr(
        self,
        ax: Any = None,
        *,
        labels: ArrayLike | None = None,
        averages: Average | Sequence[Average] = ("micro", "macro"),
    ) -> Any:
        """Draw the averaged precision-recall curves in bold, over the thin ones of the labels.

        Guessing is drawn at the share of positives among all the entries. This needs the ``plot``
        extra.

        Parameters
        ----------
        ax, labels, averages
            As in `LabelCurves.plot_roc`.

        Returns
        -------
        matplotlib.axes.Axes
        """
        positives, negatives = map(np.sum, _Several(*self._each).totals())
        drawn = self._drawn(AVERAGE_PRECISION, labels, averages)
        return label_plots.plot_pr(ax, *drawn, positives / (positives + negatives))

    def _places(self, labels: Iterable[Any]) -> list[int]:
        places = {label: place for place, label in enumerate(self.labels.tolist())}
        wanted = list(map(plain, labels))
        for label in wanted:
            if isinstance(label, list) or label not in places:
                cure = f". For the average, pass average={label!r}" if label in AVERAGES else ""
                raise ValueError(
                    f"{label!r} is not among the labels, {describe(self.labels)}{cure}"
                )
        return [places[label] for label in wanted]

    def _thresholds(self, scores: Array) -> Array:
        scale = Scale[self._scale]
        return scores if scale.is_given else Meaning(scale).thresholds(scores)

    def _parts_of(self, average: str) -> _Several:
        check_choice("average", average, AVERAGES)
        if average != "micro":
            return _Several(*self._each)
        if self._pooled is None:
            raise ValueError(
                "the micro curve cannot leave out the column of ignore_label in batches: use the "
                "macro or the weighted average"
            )
        return _Several(*self._pooled)

    def _find(self, area: int, label: Label | None, average: str | None) -> Curves | Rises | None:
        """One curve, the parts of a mean, or None for a mean that is undefined."""
        if (label is None) == (average is None):
            raise ValueError("pass either a label, or an average such as average='macro'")
        if average is None:
            return next(iter(_Several(*self._each).curves(self._places([label]))))
        parts, zero_division = self._parts_of(average), self._zero_division
        (positives, negatives), is_defined = parts.totals(), parts.is_defined(area)
        if average == "micro" and is_defined[0]:
            return next(iter(parts.curves([0])))
        among = positives + negatives > 0  # or it has no known entry
        if zero_division != "warn" and math.isnan(zero_division):
            among &= is_defined
        weights = positives * among if average == "weighted" and positives[among].any() else among
        lacking = (weights > 0) & ~is_defined
        if zero_division in (0, 1) or (weights.any() and not lacking.any()):
            shares = weights / (weights.sum() or 1)
            rises = Rises.of(parts.tp, parts.fp, parts.sizes, shares * is_defined)
            stand_in = shares[lacking].sum() if weights.any() else 1
            return rises.with_stand_in(stand_in, float(zero_division == 1))
        whose = "the entries" if average == "micro" else describe(self.labels[~is_defined])
        cure = Message(" To leave such labels out, pass {zero_division=np.nan}.")
        warn_undefined(
            Message(
                "The curve of {}_{} is undefined, so NaN is used: there is no {} for {}.{}",
                _NAMES[area],
                average,
                "positive or no negative" if area == ROC_AUC else "positive",
                whose,
                cure if is_defined.any() else "",
            )
        )
        return None

    def _mean_area(self, area: int, average: str) -> float:
        parts, zero_division = self._parts_of(average), self._zero_division
        (positives, negatives), areas = parts.totals(), parts.areas(area)
        weights, among = positives if average == "weighted" else None, positives + negatives > 0
        if zero_division == "warn":
            return float(mean_over_labels(areas, weights, among))
        return float(mean_with_stand_in(areas, weights, among, zero_division))

    def _drawn(
        self, area: int, labels: Any, averages: Any
    ) -> tuple[list[label_plots.NamedCurve], list[label_plots.NamedCurve]]:
        """The labels' curves, and the averages."""
        parts, curve_of = (
            _Several(*self._each),
            self.roc_curve if area == ROC_AUC else self.pr_curve,
        )
        places = list(range(len(self.labels)))
        if labels is not None:
            places = self._places(labels if is_listed(labels) else [labels])
        each, most = [], label_plots.points_for_each(len(places))
        for place, curve in zip(places, parts.curves(places), strict=True):
            if not math.isnan(value := curve.areas(1 << area).values[area]):
                shape: Any = (
                    curve_shapes.roc_curve(curve, curve_shapes.all_points(curve))
                    if area == ROC_AUC
                    else curve_shapes.pr_curve(curve)
                )
                thin = curve_shapes.thinned(shape, most)
                each.append(label_plots.NamedCurve(str(plain(self.labels[place])), thin, value))
        return each, [
            label_plots.NamedCurve(
                average,
                curve_of(average=average, max_points=label_plots.points_for_each(1)),
                self._mean_area(area, average),
            )
            for average in (averages if is_listed(averages) else [averages])
        ]

    def _printout(self) -> Printout:
        rows = [
            [average, *(number(self._mean_area(area, average)) for area in _NAMES)]
            for average in AVERAGES[self._pooled is None :]
        ]
        title = f"Curves of {counted(len(self.labels), 'label')}"
        return Printout(title, ["average", *_NAMES.values()], rows)


def check_has_columns(problem: Problem) -> None:
    if problem.inputs.scores in (None, "vector"):
        raise InputError(
            Message(
                "the curves of labels need {y_score} with a column for each. For binary scores use "
                "Sweep; for a matrix of true labels, pass {task='multilabel'}"
            )
        )
