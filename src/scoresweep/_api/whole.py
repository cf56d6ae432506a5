"""Many metrics of all the rows together."""

from typing import Any

from scoresweep._api.estimates import estimate_all, make_interval, optional_request, warn_of
from scoresweep._api.reports import make_report, run_plan
from scoresweep._catalogue.names import Metrics
from scoresweep._catalogue.plan import Plan
from scoresweep._data.settings import Settings, Task
from scoresweep._intervals.estimate import RESAMPLES, Request, WeightsAre
from scoresweep._intervals.model import Model
from scoresweep._intervals.units import Units, read_sampling
from scoresweep._public import public
from scoresweep._results.intervals import Interval
from scoresweep._results.report import Report
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.reading import read_problem
from scoresweep._sources.memory.source import InMemory
from scoresweep._types import ArrayLike, Label, ZeroDivision


@public
def evaluate(
    y_true: ArrayLike,
    y_score: ArrayLike | None = None,
    *,
    y_pred: ArrayLike | None = None,
    metrics: Metrics | None = None,
    threshold: float | ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_label: Label | ArrayLike | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool | None = None,
    zero_division: ZeroDivision = "warn",
    level: float | None = None,
    clusters: ArrayLike | None = None,
    weights_are: WeightsAre = "sampling",
    n_resamples: int = RESAMPLES,
    rng: Any = None,
) -> Report:
    """Compute many metrics at once, for a binary, multiclass or multilabel task.

    Metrics such as F1 need predicted labels. Pass them as `y_pred`, or pass scores and a
    `threshold`. For multiclass scores, the class with the highest score is the prediction.

    Parameters
    ----------
    y_true : array-like
        The true class of each row, in an array of any shape. For a multilabel task, pass a dense or
        sparse matrix of 0 and 1 with one column per label.
    y_score : array-like, optional
        The model's scores, which are higher for a more likely class. Binary and multilabel scores
        have the shape of `y_true`. Multiclass scores have one more axis, with one score per class.
    y_pred : array-like shaped like `y_true`, optional
        The predicted classes, or the predicted multilabel matrix.
    metrics : str, Metric or list of them, optional
        The names of the metrics, such as "roc_auc" or "f1_macro". `list_metrics` lists them all. By
        default you get the usual metrics for your inputs.
    threshold : float or list of float, optional
        A row is predicted positive if ``y_score >= threshold``. A multilabel task may have one
        threshold per label.
    labels : array-like, optional
        The class of each column of `y_score`. These are also the classes that an average covers.
        The default is every class that occurs, in sorted order, or 0 to K - 1 for such numbers
        beside K columns. In a multilabel task, `labels` gives the columns their names.
    pos_label : label, optional
        The positive class. You can leave it out if the labels lie within {0, 1} or {-1, 1}, and it
        is then 1 or True.
    sample_weight : array-like with one entry per row, optional
        The weight of each row, which must not be negative. By default every row counts once.
    ignore_label : label or list of labels, optional
        Rows that have this true label, such as 255, -100 or NaN, are left out, and it is in no
        average. In a multilabel task it marks single entries as missing.
    task : {"binary", "multiclass", "multilabel"}, optional
        By default the shapes decide. Scores with one more axis than `y_true` are multiclass. Scores
        of the same shape are binary, and each element counts as a row. A dense matrix of 0 and 1
        needs a task: "multilabel", "multiclass" if it is one-hot, or "binary" if it is a mask.
    class_axis : int, optional
        The axis of the classes or labels, which is the last by default. Pass 1 for scores of shape
        (N, C, H, W).
    from_logits : bool, optional
        Whether the scores are logits. They then go through a softmax if they are multiclass, and
        otherwise through a sigmoid, and `threshold` is a probability. By default each row of
        multiclass scores must add up to 1. False lets their columns be ranked as they stand.
    zero_division : "warn", 0, 1 or NaN
        0 or 1 stands for any undefined value. NaN leaves a label out of an average if its value is
        undefined. "warn" gives a warning, and counts such a label as 0 for a ratio such as
        precision, but makes the average of an area such as ROC AUC NaN.
    level : float in (0, 1), optional
        With a confidence level, such as 0.95, each metric gets an interval in `Report.intervals`.
        If the data cannot support an interval, its ends are NaN and a warning gives the reason.
    clusters : array-like with one key per row, optional
        If some rows are not independent, give them the same key, such as a patient's id. Only the
        intervals use it. If the truth has several axes, as for images, there may be one key per
        item of the first axis, and by default each item has its own.
    weights_are : {"sampling", "frequency"}
        What the weights mean, which only the intervals need to know. "sampling" weights make up for
        unequal sampling, and their scale does not matter. A "frequency" weight is a whole number of
        identical rows.
    n_resamples : int, default 2000
        How many resamples the bootstrap draws, for the metrics whose interval has no formula.
    rng : int or numpy.random.Generator, optional
        The seed of the bootstrap. Without one, the same data gets the same limits each time.

    Returns
    -------
    Report
        A read-only mapping from names to values. An undefined metric is NaN and comes with a
        warning.

    See Also
    --------
    evaluate_groups : The same metrics per group of rows.
    evaluate_labels : The metrics of each label against the rest.
    confidence_interval : The interval of one metric, with a choice of methods.
    list_metrics : The names that `metrics` takes.

    Examples
    --------
    >>> ss.evaluate([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9], threshold=0.5, metrics=["roc_auc", "f1"])
    4 rows, binary, threshold 0.5
    roc_auc  0.7500
    f1       0.5000
    """
    settings = Settings(
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    request = optional_request(level, clusters, weights_are, rng, n_resamples)
    problem = read_problem(y_true, y_score, y_pred, sample_weight, settings, clusters=clusters)
    plan = problem.plan(metrics)
    if request is None:
        return _report(problem, plan, run_plan(plan, InMemory(problem)), {})
    units = Units(problem, read_sampling(problem, weights_are, clusters))
    return report_with_intervals(Model(problem, plan, InMemory(problem), units), request)


def report_with_intervals(model: Model, request: Request) -> Report:
    found = run_plan(model.plan, model)
    estimates = estimate_all([model], [found], request)
    warn_of(estimates, request)
    intervals = {
        name: make_interval(name, estimate, request.level) for name, estimate in estimates.items()
    }
    return _report(model.problem, model.plan, found, intervals)


def _report(
    problem: Problem, plan: Plan, found: dict[str, Any], intervals: dict[str, Interval]
) -> Report:
    facts = problem.total, problem.weights is not None, problem.describe(), problem.threshold
    return make_report(plan, found, *facts, intervals)
