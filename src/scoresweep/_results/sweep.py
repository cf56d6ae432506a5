"""The threshold sweep as an object: sort once, then read off any area, curve or threshold."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from scoresweep._catalogue import ratios, values
from scoresweep._catalogue.areas import roc_area
from scoresweep._catalogue.metric import Metric
from scoresweep._catalogue.names import read_metric
from scoresweep._catalogue.plan import (
    HEADLINE_OF_SCORES,
    Inputs,
    make_plan,
)
from scoresweep._data.bfloat16 import is_bfloat16
from scoresweep._data.binary import BinaryClasses
from scoresweep._data.labels import plain
from scoresweep._data.options import check_choice, check_real, check_threshold
from scoresweep._data.settings import Settings
from scoresweep._data.truth import read_binary
from scoresweep._data.weights import check_total
from scoresweep._display import Printout, amount, number
from scoresweep._public import public
from scoresweep._results import sweep_plots, sweep_tables
from scoresweep._results.addends import Addends, OnFirstRead
from scoresweep._results.confusion import Confusion
from scoresweep._results.drawing import ModelLine
from scoresweep._results.operating import OperatingPoint, best_point
from scoresweep._results.result import Result
from scoresweep._results.table import Table
from scoresweep._summaries import curve_shapes
from scoresweep._summaries.counts import Counts, CoveredCounts, binary_counts
from scoresweep._summaries.curves import (
    KS,
    PR_METHODS,
    ROC_AUC,
    Curves,
    Meaning,
    PrCurve,
    RocCurve,
    Scale,
    scale_of,
)
from scoresweep._summaries.ordering import sweep_curve
from scoresweep._summaries.search import Goal, Limit
from scoresweep._summaries.statistics import Statistics
from scoresweep._types import Array, ArrayLike, Label


@public
class Sweep(Result):
    """Binary scores, sorted once, from which you can read any curve, area or threshold.

    A sweep keeps the number of true and false positives at every distinct score. ``a + b`` and
    ``sum(sweeps)`` give the sweep of all their rows. A sweep may be empty or hold only one class,
    so you can make one per batch.

    Parameters
    ----------
    y_true : array-like of any shape
        The true labels. Each element counts as a row.
    y_score : array-like, shaped like `y_true`
        The scores, which are higher where a positive is more likely. Only their order matters.
    task : "binary", optional
        A matrix of 0 and 1 needs it, to show that it is a mask and not multilabel truth.
    pos_label, sample_weight, ignore_label
        As in `evaluate`.

    See Also
    --------
    evaluate : Needs less memory if you want only numbers, and takes multiclass input too.
    Accumulator : Scores more batches than fit in memory.

    Examples
    --------
    >>> sweep = ss.Sweep([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9])
    >>> sweep.roc_auc(), sweep.at(0.5).recall(), sweep.best("f1").threshold
    (0.75, 0.5, 0.3)
    """

    _points: OnFirstRead[tuple[Array, Array, Array, bool]] = OnFirstRead(
        lambda self: self._addends.merged()[:4]
    )
    _classes: tuple[Label, Label | None]
    _bfloat16: bool

    def __init__(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        pos_label: Label | None = None,
        sample_weight: ArrayLike | None = None,
        ignore_label: Label | ArrayLike | None = None,
        task: Literal["binary"] | None = None,
    ) -> None:
        check_choice("task", task, ("binary", None))
        settings = Settings(task, pos_label=pos_label, ignore_label=ignore_label)
        settings.check()
        rows, sides = read_binary(y_true, y_score, sample_weight, settings)
        self._set(
            _points=sweep_curve(rows)[:4], _classes=tuple(sides), _bfloat16=is_bfloat16(y_score)
        )

    @property
    def _curve(self) -> Curves:
        scale = Scale.BFLOAT16 if self._bfloat16 else Scale.GIVEN
        return Curves(*self._points, meaning=Meaning(scale))

    @staticmethod
    def _migrate(version: int, state: dict[str, Any]) -> dict[str, Any]:
        return {"bfloat16": False} | state

    def _area(self, area: int) -> float:
        return self._curve.areas(1 << area).values[area]

    def roc_auc(self, max_fpr: float | None = None) -> float:
        """Compute the area under the ROC curve.

        If there are no positives or no negatives, the result is NaN and comes with a warning.

        Parameters
        ----------
        max_fpr : float in (0, 1], optional
            Take the area only up to this false positive rate. It is then rescaled, so that guessing
            still scores 0.5 and a perfect ranking 1.

        Returns
        -------
        float
        """
        limit = 1 if max_fpr is None else check_real("max_fpr", max_fpr, 0, 1, "(]")
        formula = roc_area(limit)
        value = float(formula.value(Statistics.of(formula.statistics).of_curve(self._curve)))
        return _or_else(value, math.nan, curve_shapes.warn_one_class)

    def average_precision(self) -> float:
        """Compute the mean of the precision at each positive row's score.

        If there are no positives, the result is 0 and comes with a warning.
        """
        return self.pr_auc("step")

    def pr_auc(self, method: Literal["trapezoid", "step", "interpolated"] = "trapezoid") -> float:
        """Compute the area under the precision-recall curve.

        If there are no positives, the result is 0 and comes with a warning.

        Parameters
        ----------
        method : {"trapezoid", "step", "interpolated"}
            What to assume about the precision between two thresholds. `pr_auc_score` explains the
            choices.

        Returns
        -------
        float
        """
        check_choice("method", method, PR_METHODS)
        return _or_else(self._area(PR_METHODS[method]), 0.0, curve_shapes.warn_no_positives)

    def ks(self) -> float:
        """Compute the Kolmogorov-Smirnov (KS) distance between the scores of the two classes.

        It is the largest gap between the true and the false positive rate, in either direction.
        """
        return _or_else(self._area(KS), math.nan, curve_shapes.warn_one_class)

    def roc_curve(self, max_points: int | None = None) -> "RocCurve":
        """Compute the ROC curve, which has one point per distinct score.

        Parameters
        ----------
        max_points : int, optional
            Return at most this many of the curve's points. They include both ends, and are evenly
            spaced along the curve.

        Returns
        -------
        named tuple of `fpr`, `tpr` and `thresholds`
            The points run from the highest threshold to the lowest. The first is (0, 0), at a
            threshold of infinity.
        """
        shape = curve_shapes.roc_curve(self._curve, curve_shapes.all_points(self._curve))
        return curve_shapes.thinned(shape, max_points)

    def pr_curve(self, max_points: int | None = None) -> "PrCurve":
        """Compute the precision-recall curve, which has one point per distinct score.

        Parameters
        ----------
        max_points : int, optional
            Return at most this many of the curve's points. They include both ends, and are evenly
            spaced along the curve.

        Returns
        -------
        named tuple of `precision`, `recall` and `thresholds`
            The points run from the lowest threshold to the highest. The last one, precision 1 at
            recall 0, has no threshold.
        """
        return curve_shapes.thinned(curve_shapes.pr_curve(self._curve), max_points)

    def at(self, threshold: float) -> Confusion:
        """Make the table of counts that a threshold gives.

        Parameters
        ----------
        threshold : float
            A row is predicted positive if ``y_score >= threshold``.

        Returns
        -------
        Confusion
        """
        check_threshold(threshold)
        return self._confusion(self._curve.point_at(threshold))

    def best(
        self,
        metric: str | Metric = "f1",
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        min_specificity: float | None = None,
    ) -> OperatingPoint:
        """Find the threshold at which a metric is best.

        The best value is the highest, or the lowest for a metric of errors such as "fnr". If
        several thresholds have values that differ only by rounding, the one with the fewest false
        positives wins, and then the one with the most true positives.

        Parameters
        ----------
        metric : str or Metric, default "f1"
            Any metric of predicted labels, such as "recall", "mcc" or "youden".
        min_precision, min_recall, max_fpr, min_specificity : float in [0, 1], optional
            Limits that the threshold must meet. A limit that is missed only by rounding counts as
            met.

        Returns
        -------
        OperatingPoint
            It holds the `threshold`, the metric's `value` and the table of counts, `confusion`.

        Raises
        ------
        ValueError
            If no threshold meets the limits. The message gives the best value within reach.
        """
        chosen = read_metric(metric)
        if not chosen.of_predictions:
            raise ValueError(
                f"metric must depend on the threshold, as 'f1' does, but {chosen.name!r} does not"
            )
        make_plan((chosen,), Inputs("vector", True))  # refuses what binary rows cannot give
        goal, direction = chosen.goal(), 1 if chosen.higher_is_better else -1

        def mean_of_classes(counts: Counts) -> Array:
            both = binary_counts(*counts)
            table = CoveredCounts(np.arange(2), both, 1, both.occurs)
            return np.asarray(direction * values.of_counts(chosen, table).value)

        limits = {
            name: Limit(formula.ratio, sign, check_real(name, bound, 0, 1))
            for name, bound, formula, sign in [
                ("max_fpr", max_fpr, ratios.FALSE_POSITIVE_RATE, -1),
                ("min_specificity", min_specificity, ratios.SPECIFICITY, 1),
                ("min_recall", min_recall, ratios.RECALL, 1),
                ("min_precision", min_precision, ratios.PRECISION, 1),
            ]
            if bound is not None
        }
        goal = goal._replace(objective=mean_of_classes) if chosen.averaging else goal
        point, value = best_point(self._curve, chosen.name, goal, limits)
        return self._point(chosen.name, point, direction * value)

    def cheapest(self, fp_cost: float = 1, fn_cost: float = 1) -> OperatingPoint:
        """Find the threshold with the lowest total cost of errors.

        If several thresholds cost the same, the rule of `Sweep.best` picks one.

        Parameters
        ----------
        fp_cost, fn_cost : float, default 1
            The cost of one false positive and of one false negative. Neither may be negative.

        Returns
        -------
        OperatingPoint
            Its `value` is ``fp_cost * FP + fn_cost * FN``.
        """
        fp_cost = check_real("fp_cost", fp_cost, 0, math.inf, "[)")
        fn_cost = check_real("fn_cost", fn_cost, 0, math.inf, "[)")
        scale = scale_of(max(fp_cost, fn_cost), 0)  # keeps a huge or a tiny cost in range
        goal = Goal(lambda counts: -(fp_cost * scale) * counts.fp - (fn_cost * scale) * counts.fn)
        point, saving = best_point(self._curve, "cost", goal, {})
        return self._point("cost", point, abs(saving) / float(scale))

    def _point(self, objective: str, point: int, value: float) -> OperatingPoint:
        threshold = plain(self._curve.thresholds[point - 1]) if point else math.inf
        return OperatingPoint._of(
            threshold=threshold, value=value, confusion=self._confusion(point), _objective=objective
        )

    def _confusion(self, point: int) -> Confusion:
        sides = BinaryClasses(*self._classes)
        cells = self._curve.cells(point, *sides.as_labels())
        return Confusion._from_cells(cells, None, sides.positive)

    def table(self, quantiles: int | None = None, *, thresholds: ArrayLike | None = None) -> Table:
        """Make a table of the counts and the main metrics at some thresholds.

        By default the thresholds are the deciles of the scores.

        Parameters
        ----------
        quantiles : int, optional
            The number of lines in the table. Line i has the highest threshold that selects at least
            i / quantiles of the weight. Tied scores stay together, so a line can select more than
            that, or repeat another line.
        thresholds : list of float, optional
            The thresholds to use instead of quantiles, in any order.

        Returns
        -------
        Table
            Its columns are threshold, tp, fp, fn, tn, precision, recall, fpr, f1 and lift, for the
            predictions ``y_score >= threshold``. An undefined metric is NaN.
        """
        if thresholds is None:
            return sweep_tables.quantile_table(self._curve, 10 if quantiles is None else quantiles)
        if quantiles is not None:
            raise ValueError("pass either quantiles or thresholds, not both")
        return sweep_tables.threshold_table(self._curve, thresholds)

    def calibration(self, bins: int | None = None, *, quantiles: int | None = None) -> Table:
        """Compare the mean score with the observed share of positives, in blocks of scores.

        Parameters
        ----------
        bins : int, optional
            Cut the range from 0 to 1 into this many equal bins, as the metric "ece" does, and leave
            out the empty ones. By default the blocks come from isotonic regression, which pools
            adjacent scores until the observed share never falls as the score rises.
        quantiles : int, optional
            Instead of `bins`, cut the rows into this many blocks of equal weight, which suits rare
            events. Tied scores stay together, so there may be fewer blocks.

        Returns
        -------
        Table
            Its columns are predicted, observed and weight. The lowest scores come first.

        References
        ----------
        T. Dimitriadis, T. Gneiting and A. I. Jordan (2021). Stable reliability diagrams for
        probabilistic classifiers. Proceedings of the National Academy of Sciences 118(8).
        """
        return sweep_tables.calibration_table(self._curve, bins, quantiles)

    def plot_roc(
        self,
        ax: Any = None,
        *,
        label: str | None = None,
        band: float | None = None,
        mark: OperatingPoint | float | None = None,
        **line_style: Any,
    ) -> Any:
        """Draw the ROC curve, and the line that guessing would give.

        This needs the ``plot`` extra.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default a new figure is made.
        label : str, optional
            The model's name in the legend.
        band : float in (0, 1), optional
            Shade a pointwise confidence band of this level, such as 0.95, and show the area's
            interval in the legend. The sweep must have no weights.
        mark : OperatingPoint or float, optional
            An operating point or a threshold. The plot marks what this sweep achieves at that
            threshold.
        **line_style
            Other keywords go to Matplotlib, such as ``color="black"`` or ``linestyle="--"``.

        Returns
        -------
        matplotlib.axes.Axes
            Pass these axes to another sweep's plot to compare two models.

        References
        ----------
        G. Y. Zou and A. Donner (2008). Construction of confidence limits about effect measures: a
        general approach. Statistics in Medicine 27(10), 1693-1702.
        """
        return sweep_plots.plot_roc(
            self._curve,
            self._area(ROC_AUC),
            ModelLine(ax, label, line_style),
            _threshold_of(mark),
            band,
        )

    def plot_pr(
        self,
        ax: Any = None,
        *,
        label: str | None = None,
        mark: OperatingPoint | float | None = None,
        **line_style: Any,
    ) -> Any:
        """Draw the precision-recall curve, and the line that guessing would give.

        This needs the ``plot`` extra.

        Parameters
        ----------
        ax, label, mark
            As in `Sweep.plot_roc`.
        **line_style
            Other keywords go to Matplotlib.

        Returns
        -------
        matplotlib.axes.Axes
            Pass these axes to another sweep's plot to compare two models.
        """
        return sweep_plots.plot_pr(
            self._curve,
            self._area(PR_METHODS["step"]),
            ModelLine(ax, label, line_style),
            _threshold_of(mark),
        )

    def plot_gain(
        self,
        ax: Any = None,
        *,
        label: str | None = None,
        mark: OperatingPoint | float | None = None,
        **line_style: Any,
    ) -> Any:
        """Draw the share of the positives that are found against the share of rows that are taken.

        The rows are taken from the highest score down. This needs the ``plot`` extra.

        Parameters
        ----------
        ax, label, mark
            As in `Sweep.plot_roc`.
        **line_style
            Other keywords go to Matplotlib.

        Returns
        -------
        matplotlib.axes.Axes
            Pass these axes to another sweep's plot to compare two models.
        """
        return sweep_plots.plot_gain(
            self._curve, ModelLine(ax, label, line_style), _threshold_of(mark)
        )

    def plot_calibration(
        self,
        ax: Any = None,
        *,
        label: str | None = None,
        bins: int | None = None,
        quantiles: int | None = None,
        mark: OperatingPoint | float | None = None,
        **line_style: Any,
    ) -> Any:
        """Draw the observed share of positives against the predicted probability.

        This needs the ``plot`` extra.

        Parameters
        ----------
        bins, quantiles : int, optional
            Draw one point for each block of `Sweep.calibration`. With `quantiles`, the axes end
            just past the points. By default the plot shows the isotonic fit.
        ax, label, mark
            As in `Sweep.plot_roc`.
        **line_style
            Other keywords go to Matplotlib.

        Returns
        -------
        matplotlib.axes.Axes
            Pass these axes to another sweep's plot to compare two models.
        """
        return sweep_plots.plot_calibration(
            self._curve, ModelLine(ax, label, line_style), _threshold_of(mark), bins, quantiles
        )

    def plot_decision_curve(
        self,
        ax: Any = None,
        *,
        label: str | None = None,
        mark: OperatingPoint | float | None = None,
        **line_style: Any,
    ) -> Any:
        """Draw the net benefit against the threshold, beside that of treating all rows or none.

        The height at t is the metric "net_benefit@t", so the scores must be probabilities. The
        model is worth using at the thresholds where it lies above both other lines. This needs the
        ``plot`` extra.

        Parameters
        ----------
        ax, label, mark
            As in `Sweep.plot_roc`.
        **line_style
            Other keywords go to Matplotlib.

        Returns
        -------
        matplotlib.axes.Axes
            Pass these axes to another sweep's plot to compare two models.
        """
        return sweep_plots.plot_decision_curve(
            self._curve, ModelLine(ax, label, line_style), _threshold_of(mark)
        )

    def plot_thresholds(
        self,
        ax: Any = None,
        *,
        label: str | None = None,
        mark: OperatingPoint | float | None = None,
        **line_style: Any,
    ) -> Any:
        """Draw the precision, the recall and the F1 score against the threshold.

        This needs the ``plot`` extra.

        Parameters
        ----------
        ax, label, mark
            As in `Sweep.plot_roc`.
        **line_style
            Other keywords go to Matplotlib.

        Returns
        -------
        matplotlib.axes.Axes
            Pass these axes to another sweep's plot to compare two models.
        """
        return sweep_plots.plot_thresholds(
            self._curve, ModelLine(ax, label, line_style), _threshold_of(mark)
        )

    @OnFirstRead
    def _addends(self) -> Addends[Curves]:
        return Addends((self._curve,), self._curve.positives + self._curve.negatives)

    def __add__(self, other: "Sweep") -> "Sweep":
        if not isinstance(other, Sweep):
            return NotImplemented
        sides = BinaryClasses(*self._classes).join(BinaryClasses(*other._classes))
        check_total(self._addends.total + other._addends.total, zero=True)
        addends, bfloat16 = self._addends.plus(other._addends), self._bfloat16 and other._bfloat16
        return self._of(_addends=addends, _classes=tuple(sides), _bfloat16=bfloat16)

    def __reduce__(self) -> tuple[Any, ...]:
        self._set(_points=self._points)
        return super().__reduce__()

    def __radd__(self, other: int) -> "Sweep":
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def _printout(self) -> Printout:
        curve = self._curve
        found = {name: sweep_tables.value_of(curve, name) for name in HEADLINE_OF_SCORES.split()}
        title = (
            f"Sweep of {amount(curve.positives)} positives ({self._classes[0]!r}) and "
            f"{amount(curve.negatives)} negatives, at {len(curve.thresholds):,} thresholds"
        )
        return Printout(title, [], [[name, number(value)] for name, value in found.items()])


def _threshold_of(mark: Any) -> Any:
    if isinstance(mark, OperatingPoint):
        return mark.threshold
    if mark is not None:
        check_threshold(mark, "mark, unless it is an OperatingPoint,")
    return mark


def _or_else(value: float, stand_in: float, warn: Callable[[], None]) -> float:
    if math.isnan(value):
        warn()
        return stand_in
    return value
