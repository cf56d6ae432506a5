"""The same metrics for each group."""

from typing import Any

from scoresweep._api.estimates import estimate_all, optional_request, warn_of
from scoresweep._api.reports import make_group_report, solve
from scoresweep._catalogue.names import Metrics
from scoresweep._data.keys import read_keys
from scoresweep._data.settings import Settings, Task
from scoresweep._intervals.estimate import WeightsAre
from scoresweep._intervals.model import Model
from scoresweep._intervals.units import Units, read_sampling
from scoresweep._public import public
from scoresweep._results.group_report import GroupReport
from scoresweep._sources.memory.reading import read_problem
from scoresweep._sources.memory.source import InMemory
from scoresweep._summaries.grouping import Grouping
from scoresweep._types import ArrayLike, Label, ZeroDivision


@public
def evaluate_groups(
    y_true: ArrayLike,
    y_score: ArrayLike | None = None,
    *,
    groups: ArrayLike,
    y_pred: ArrayLike | None = None,
    metrics: Metrics | None = None,
    threshold: float | ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_label: Label | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
    level: float | None = None,
    clusters: ArrayLike | None = None,
    weights_are: WeightsAre = "sampling",
    rng: Any = None,
) -> GroupReport:
    """Compute many metrics per group of rows, such as a user, a segment or a fold.

    Parameters
    ----------
    y_true : array-like
        The true class of each row, in an array of any shape. For a multilabel task, pass a dense or
        sparse matrix of 0 and 1 with one column per label.
    y_score : array-like, optional
        The model's scores, which are higher for a more likely class. Binary and multilabel scores
        have the shape of `y_true`. Multiclass scores have one more axis, with one score per class.
    groups : array-like with one key per row, or a dict or data frame of such columns
        Rows with the same key form a group. A key is a label, a date, or an object such as a UUID
        or an interval. With several columns, each combination of keys that occurs is a group.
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
        The default is every class that occurs, in sorted order. In a multilabel task, `labels`
        gives the columns their names.
    pos_label : label, optional
        The positive class. You can leave it out if the labels lie within {0, 1} or {-1, 1}, and it
        is then 1 or True.
    sample_weight : array-like with one entry per row, optional
        The weight of each row, which must not be negative. By default every row counts once.
    ignore_label : label, optional
        Rows that have this true label, such as 255 or -100, are left out. In a multilabel task it
        marks single entries as missing, and it may be NaN.
    task : {"binary", "multiclass", "multilabel"}, optional
        By default the shapes decide. Scores with one more axis than `y_true` are multiclass. Scores
        of the same shape are binary, and each element counts as a row. So multilabel input needs
        "multilabel", unless `y_true` is sparse.
    class_axis : int, optional
        The axis of the classes or labels, which is the last by default. Pass 1 for scores of shape
        (N, C, H, W).
    from_logits : bool, default False
        Whether the scores are logits. They then go through a softmax if they are multiclass, and
        otherwise through a sigmoid, and `threshold` is a probability.
    zero_division : "warn", 0, 1 or NaN
        The value that a label contributes to an average if its own value is 0 / 0. NaN leaves that
        label out. "warn" gives a warning, and uses 0 for a ratio such as precision, but makes the
        average of an area such as ROC AUC NaN.
    level : float in (0, 1), optional
        With a confidence level, such as 0.95, each value gets an interval in `GroupReport.low` and
        `GroupReport.high`. A group that cannot support one gets NaN, with a warning that says why.
    clusters : array-like with one key per row, optional
        If some rows are not independent, give them the same key, such as a patient's id. Only the
        intervals use it.
    weights_are : {"sampling", "frequency"}
        What the weights mean, which only the intervals need to know. "sampling" weights make up for
        unequal sampling, and their scale does not matter. A "frequency" weight is a whole number of
        identical rows.
    rng : int or numpy.random.Generator, optional
        The seed of the bootstrap, for the metrics whose interval has no formula.

    Returns
    -------
    GroupReport
        A read-only mapping from names to arrays. Groups are sorted by key, and ordered categories
        keep their order. Where a metric is undefined it is NaN, and `mean` leaves that group out.

    See Also
    --------
    evaluate : The same metrics of all the rows together.

    Examples
    --------
    >>> by = ss.evaluate_groups([0, 1, 1, 0, 1], [2, 3, 4, 5, 6], groups=["a", "a", "b", "b", "c"])
    >>> by["roc_auc"], by.mean("roc_auc")
    (array([ 1.,  0., nan]), 0.5)
    """
    settings = Settings(
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    request = optional_request(level, clusters, weights_are, rng)
    problem = read_problem(
        y_true, y_score, y_pred, sample_weight, settings, groups=groups, clusters=clusters
    )
    plan, keys = problem.plan(metrics), read_keys("groups", groups, problem.shape, problem.kept)
    grouping = Grouping(keys.size, keys.numbers)
    source = InMemory(problem, grouping)
    if request is None:
        found = solve(problem, plan, source)
        return make_group_report(problem, found, "group", keys.columns, *source.group_sizes())
    units = Units(problem, read_sampling(problem, weights_are, clusters), grouping)
    model = Model(problem, plan, source, units)
    found = solve(problem, plan, model)
    estimates = estimate_all([model], [found], request)
    warn_of(estimates, request, "group")
    return make_group_report(
        problem, found, "group", keys.columns, *source.group_sizes(), request.level, estimates
    )
