"""The threshold sweep as an object: sort once, then read off any area, curve or threshold."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from scoresweep._catalogue import values
from scoresweep._catalogue.names import read_name
from scoresweep._catalogue.of_points import goal_of
from scoresweep._catalogue.plan import Engine, Inputs, Scope, default_names, make_plan
from scoresweep._catalogue.records import OfEachLabel, OfTable
from scoresweep._display import Printout, amount, number
from scoresweep._inputs.binary import Sides, read_batch
from scoresweep._inputs.labels import plain
from scoresweep._inputs.options import check_choice, check_count, check_real, check_threshold
from scoresweep._inputs.weights import check_total
from scoresweep._objects import sweep_plots, sweep_tables
from scoresweep._objects.addends import Addends, OnFirstRead
from scoresweep._objects.confusion import Confusion
from scoresweep._objects.operating import OperatingPoint, best_point
from scoresweep._objects.result import Result
from scoresweep._objects.table import Table
from scoresweep._plotting.lines import Line
from scoresweep._public import public
from scoresweep._reduce.ordering import sweep_tally
from scoresweep._summaries import curves, formulas
from scoresweep._summaries.cells import CoveredCounts
from scoresweep._summaries.curves import PrCurve, RocCurve
from scoresweep._summaries.formulas import Counts
from scoresweep._summaries.points import scale_of
from scoresweep._summaries.readings import Reads, Swept
from scoresweep._summaries.roc import roc_area
from scoresweep._summaries.search import Goal, Limit
from scoresweep._summaries.tally import KS, PR_METHODS, ROC_AUC, Tally
from scoresweep._types import Array, ArrayLike, Label


@public
class Sweep(Result):
    """The true and false positives at every distinct score of a binary problem.

    ``a + b`` and ``sum(sweeps)`` give the sweep of all their rows. A batch may be empty or of one
    class.

    Parameters
    ----------
    y_true : array-like of any shape
        The true labels. Each element counts as a row.
    y_score : array-like, shaped like `y_true`
        Real numbers, higher meaning more likely positive. Only their order matters.
    pos_label : label, optional
        The positive class. By default 1 or True, if the labels lie within {0, 1} or {-1, 1}.
    sample_weight : array-like shaped like `y_true`, optional
        How much each row counts; 0 or more.
    ignore_label : label, optional
        Rows with this truth, such as 255 or -100, are left out.

    Examples
    --------
    >>> sweep = ss.Sweep([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9])
    >>> sweep.roc_auc(), sweep.at(0.5).recall(), sweep.best("f1").threshold
    (0.75, 0.5, 0.3)
    """

    _points: OnFirstRead[tuple[Array, Array, Array, bool]] = OnFirstRead(
        lambda self: tuple(self._addends.merged())
    )
    _classes: tuple[Label, Label | None]

    def __init__(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        pos_label: Label | None = None,
        sample_weight: ArrayLike | None = None,
        ignore_label: Label | None = None,
    ) -> None:
        rows, sides, _ = read_batch(y_true, y_score, pos_label, sample_weight, ignore_label)
        self._set(_points=tuple(sweep_tally(rows)), _classes=tuple(sides))

    @property
    def _tally(self) -> Tally:
        return Tally(*self._points)

    def _area(self, area: int) -> float:
        return self._tally.areas(1 << area).values[area]

    def roc_auc(self, max_fpr: float | None = None) -> float:
        """The area under the ROC curve; NaN, with a warning, if a class is absent.

        Parameters
        ----------
        max_fpr : float in (0, 1], optional
            Take the area only up to this false positive rate, rescaled so that chance is 0.5.

        Returns
        -------
        float
        """
        limit = 1 if max_fpr is None else check_real("max_fpr", max_fpr, 0, 1, "(]")
        formula = roc_area(limit)
        value = float(formula.value(self._tally.read(Reads.of(formula.reads))))
        return _or_else(value, math.nan, curves.warn_one_class)

    def average_precision(self) -> float:
        """The mean precision at the positives' scores; 0, with a warning, if there are none."""
        return self.pr_auc("step")

    def pr_auc(self, method: Literal["trapezoid", "step", "interpolated"] = "trapezoid") -> float:
        """The area under the PR curve; 0, with a warning, if there are no positives.

        Parameters
        ----------
        method : {"trapezoid", "step", "interpolated"}
            How precision runs between two thresholds: see `pr_auc_score`.

        Returns
        -------
        float
        """
        check_choice("method", method, PR_METHODS)
        return _or_else(self._area(PR_METHODS[method]), 0.0, curves.warn_no_positives)

    def ks(self) -> float:
        """The Kolmogorov-Smirnov distance between the classes: the largest of abs(TPR - FPR)."""
        return _or_else(self._area(KS), math.nan, curves.warn_one_class)

    def roc_curve(self, max_points: int | None = None) -> "RocCurve":
        """The ROC curve, with a point for each distinct score.

        Parameters
        ----------
        max_points : int, optional
            Thin the curve to at most this many of its own points, keeping its ends and its shape.

        Returns
        -------
        named tuple of `fpr`, `tpr` and `thresholds`
            By falling threshold, from (0, 0) at a threshold of infinity.
        """
        curve = curves.roc_curve(self._tally, curves.all_points(self._tally))
        if max_points is None:
            return curve
        kept = curves.spaced_points(*curve[:2], check_count("max_points", max_points, 2))
        return RocCurve(*(array[kept] for array in curve))

    def pr_curve(self, max_points: int | None = None) -> "PrCurve":
        """The precision-recall curve, with a point for each distinct score.

        Parameters
        ----------
        max_points : int, optional
            Thin the curve to at most this many of its own points, keeping its ends and its shape.

        Returns
        -------
        named tuple of `precision`, `recall` and `thresholds`
            By rising threshold. The last point, precision 1 at recall 0, has no threshold.
        """
        curve = curves.pr_curve(self._tally)
        if max_points is None:
            return curve
        kept = curves.spaced_points(*curve[:2], check_count("max_points", max_points, 2))
        return PrCurve(curve.precision[kept], curve.recall[kept], curve.thresholds[kept[:-1]])

    def at(self, threshold: float) -> Confusion:
        """The table of the predictions ``y_score >= threshold``.

        Parameters
        ----------
        threshold : float

        Returns
        -------
        Confusion
        """
        check_threshold(threshold)
        return self._confusion(self._tally.point_at(threshold))

    def best(
        self,
        metric: str = "f1",
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        min_specificity: float | None = None,
    ) -> OperatingPoint:
        """The threshold at which a metric is best: highest or, for one such as "fnr", lowest.

        Of thresholds whose values are equal but for rounding, the one with the fewest false
        positives wins, and then the one with the most true positives.

        Parameters
        ----------
        metric : str, default "f1"
            Any count-based metric that `evaluate` knows, such as "recall", "mcc" or "youden".
        min_precision, min_recall, max_fpr, min_specificity : float in [0, 1], optional
            Limits that the threshold must meet. One that is met but for rounding is met.

        Returns
        -------
        OperatingPoint
            With `threshold`, `value` and `confusion`.

        Raises
        ------
        ValueError
            If no threshold meets the limits. The message gives the best value within reach.
        """
        if not read_name(metric).of_predictions:
            raise ValueError(f"metric must depend on the threshold, which {metric!r} does not")
        (chosen,) = make_plan((metric,), Inputs("vector", True)).choices
        assert isinstance(chosen.formula, (OfEachLabel, OfTable))
        goal, direction = (
            goal_of(chosen.metric, chosen.formula),
            1 if chosen.metric.higher_is_better else -1,
        )

        def mean_of_classes(counts: Counts) -> Array:
            both = formulas.binary_counts(*counts)
            table = CoveredCounts(np.arange(2), both, 1, both.occurs)
            return np.asarray(direction * values.of_counts(chosen, table).value)

        limits = {
            name: Limit(formula, sign, check_real(name, bound, 0, 1))
            for name, bound, formula, sign in [
                ("max_fpr", max_fpr, formulas.FALSE_POSITIVE_RATE, -1),
                ("min_specificity", min_specificity, formulas.SPECIFICITY, 1),
                ("min_recall", min_recall, formulas.RECALL, 1),
                ("min_precision", min_precision, formulas.PRECISION, 1),
            ]
            if bound is not None
        }
        goal = goal._replace(objective=mean_of_classes) if chosen.average else goal
        point, value = best_point(self._tally, metric, goal, limits)
        return self._point(metric, point, direction * value)

    def cheapest(self, fp_cost: float = 1, fn_cost: float = 1) -> OperatingPoint:
        """The threshold with the lowest total cost of errors. Ties break as in `best`.

        Parameters
        ----------
        fp_cost, fn_cost : float, default 1
            The cost of a false positive and of a false negative; 0 or more.

        Returns
        -------
        OperatingPoint
            Its `value` is ``fp_cost * FP + fn_cost * FN``.
        """
        fp_cost = check_real("fp_cost", fp_cost, 0, math.inf, "[)")
        fn_cost = check_real("fn_cost", fn_cost, 0, math.inf, "[)")
        scale = scale_of(max(fp_cost, fn_cost), 0)  # keeps a huge or a tiny cost in range
        goal = Goal(lambda counts: -(fp_cost * scale) * counts.fp - (fn_cost * scale) * counts.fn)
        point, saving = best_point(self._tally, "cost", goal, {})
        return self._point("cost", point, abs(saving) / float(scale))

    def _point(self, objective: str, point: int, value: float) -> OperatingPoint:
        threshold = plain(self._tally.thresholds[point - 1]) if point else math.inf
        return OperatingPoint._of(
            threshold=threshold, value=value, confusion=self._confusion(point), _objective=objective
        )

    def _confusion(self, point: int) -> Confusion:
        sides = Sides(*self._classes)
        cells = self._tally.cells(point, *sides.as_labels())
        return Confusion._from_cells(cells, None, sides.positive)

    def table(self, quantiles: int | None = None, *, thresholds: ArrayLike | None = None) -> Table:
        """The counts and the main metrics at some thresholds, by default those of the deciles.

        Parameters
        ----------
        quantiles : int, optional
            The number of rows. Row i has the highest threshold that selects at least i / quantiles
            of the weight. Tied scores stay together, so a row can select more, or repeat another.
        thresholds : list of float, optional
            Your own thresholds instead, in any order.

        Returns
        -------
        Table
            With the columns threshold, tp, fp, fn, tn, precision, recall, fpr, f1 and lift, each
            for ``y_score >= threshold``. An undefined metric is NaN.
        """
        if thresholds is None:
            return sweep_tables.quantile_table(self._tally, 10 if quantiles is None else quantiles)
        if quantiles is not None:
            raise ValueError("pass quantiles or thresholds, not both")
        return sweep_tables.threshold_table(self._tally, thresholds)

    def calibration(self, bins: int | None = None) -> Table:
        """The observed share of positives beside the mean score, in blocks of adjacent scores.

        Parameters
        ----------
        bins : int, optional
            Cut [0, 1] into this many equal bins, as "ece" does, and leave out the empty ones. By
            default the blocks are those of isotonic regression, which needs no choice of bins.

        Returns
        -------
        Table
            With the columns predicted, observed and weight, by rising score.

        References
        ----------
        T. Dimitriadis, T. Gneiting and A. I. Jordan (2021). Stable reliability diagrams for
        probabilistic classifiers. Proceedings of the National Academy of Sciences 118(8).
        """
        return sweep_tables.calibration_table(self._tally, bins)

    def plot_roc(
        self,
        ax: Any = None,
        *,
        label: str | None = None,
        band: float | None = None,
        mark: OperatingPoint | float | None = None,
        **line_style: Any,
    ) -> Any:
        """Draw the ROC curve and the chance line. This needs the ``plot`` extra.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.
        label : str, optional
            The model's name in the legend.
        band : float in (0, 1), optional
            Shade a pointwise confidence band of this level, such as 0.95, and show the area's
            interval in the legend. The sweep must have no weights.
        mark : OperatingPoint or float, optional
            Mark what this sweep achieves at that threshold.
        **line_style
            Passed on to Matplotlib, such as ``color="black"`` or ``linestyle="--"``.

        Returns
        -------
        matplotlib.axes.Axes
            Pass it to another sweep's plot to compare models.

        References
        ----------
        G. Y. Zou and A. Donner (2008). Construction of confidence limits about effect measures: a
        general approach. Statistics in Medicine 27(10), 1693-1702.
        """
        return sweep_plots.plot_roc(
            self._tally, self._area(ROC_AUC), Line(ax, label, line_style), _threshold_of(mark), band
        )

    def plot_pr(
        self,
        ax: Any = None,
        *,
        label: str | None = None,
        mark: OperatingPoint | float | None = None,
        **line_style: Any,
    ) -> Any:
        """Draw the PR curve and the chance line. This needs the ``plot`` extra.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.
        label : str, optional
            The model's name in the legend.
        mark : OperatingPoint or float, optional
            Mark what this sweep achieves at that threshold.
        **line_style
            Passed on to Matplotlib, such as ``color="black"`` or ``linestyle="--"``.

        Returns
        -------
        matplotlib.axes.Axes
            Pass it to another sweep's plot to compare models.
        """
        return sweep_plots.plot_pr(
            self._tally,
            self._area(PR_METHODS["step"]),
            Line(ax, label, line_style),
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
        """Draw the share of positives found by the share of rows. This needs the ``plot`` extra.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.
        label : str, optional
            The model's name in the legend.
        mark : OperatingPoint or float, optional
            Mark what this sweep achieves at that threshold.
        **line_style
            Passed on to Matplotlib, such as ``color="black"`` or ``linestyle="--"``.

        Returns
        -------
        matplotlib.axes.Axes
            Pass it to another sweep's plot to compare models.
        """
        return sweep_plots.plot_gain(self._tally, Line(ax, label, line_style), _threshold_of(mark))

    def plot_calibration(
        self,
        ax: Any = None,
        *,
        label: str | None = None,
        bins: int | None = None,
        mark: OperatingPoint | float | None = None,
        **line_style: Any,
    ) -> Any:
        """Draw the observed rate against the predicted one. This needs the ``plot`` extra.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.
        label : str, optional
            The model's name in the legend.
        bins : int, optional
            Draw a point for each of this many equal bins. By default, the isotonic fit.
        mark : OperatingPoint or float, optional
            Mark what this sweep achieves at that threshold.
        **line_style
            Passed on to Matplotlib, such as ``color="black"`` or ``linestyle="--"``.

        Returns
        -------
        matplotlib.axes.Axes
            Pass it to another sweep's plot to compare models.
        """
        return sweep_plots.plot_calibration(
            self._tally, Line(ax, label, line_style), _threshold_of(mark), bins
        )

    def plot_thresholds(
        self,
        ax: Any = None,
        *,
        label: str | None = None,
        mark: OperatingPoint | float | None = None,
        **line_style: Any,
    ) -> Any:
        """Draw precision, recall and F1 against the threshold. This needs the ``plot`` extra.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.
        label : str, optional
            The model's name in the legend.
        mark : OperatingPoint or float, optional
            Mark what this sweep achieves at that threshold.
        **line_style
            Passed on to Matplotlib, such as ``color="black"`` or ``linestyle="--"``.

        Returns
        -------
        matplotlib.axes.Axes
            Pass it to another sweep's plot to compare models.
        """
        return sweep_plots.plot_thresholds(
            self._tally, Line(ax, label, line_style), _threshold_of(mark)
        )

    @OnFirstRead
    def _addends(self) -> Addends[Tally]:
        return Addends((self._tally,), self._tally.positives + self._tally.negatives)

    def __add__(self, other: "Sweep") -> "Sweep":
        if not isinstance(other, Sweep):
            return NotImplemented
        sides = Sides(*self._classes).join(Sides(*other._classes))
        check_total(self._addends.total + other._addends.total, zero=True)
        return self._of(_addends=self._addends.plus(other._addends), _classes=tuple(sides))

    def __reduce__(self) -> tuple[Any, ...]:
        self._set(_points=self._points)
        return super().__reduce__()

    def __radd__(self, other: int) -> "Sweep":
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def _printout(self) -> Printout:
        tally = self._tally
        inputs = Inputs("vector", False)
        names = default_names(inputs)
        found = make_plan(names, inputs).run(_OneSweep(tally)).values
        title = (
            f"Sweep of {amount(tally.positives)} positives ({self._classes[0]!r}) and "
            f"{amount(tally.negatives)} negatives, at {len(tally.thresholds):,} thresholds"
        )
        return Printout(title, [], [[name, number(value)] for name, value in found.items()])


class _OneSweep(Engine):
    def __init__(self, tally: Tally) -> None:
        self._tally = tally

    def sweep(self, scope: Scope, reads: Reads) -> Swept:
        return self._tally.read(reads)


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
