"""Each label as a binary problem of its own."""

from typing import Any

from scoresweep._api.estimates import estimate_labels, optional_request, warn_of
from scoresweep._api.reports import make_group_report, run_plan
from scoresweep._catalogue.names import Metrics
from scoresweep._data.settings import Settings, Task
from scoresweep._intervals.estimate import RESAMPLES, WeightsAre
from scoresweep._intervals.labels import LabelModels
from scoresweep._intervals.merged import estimate_label_counts
from scoresweep._intervals.units import Units, read_sampling
from scoresweep._public import public
from scoresweep._results.group_report import GroupReport
from scoresweep._sources.memory.reading import read_problem
from scoresweep._sources.memory.source import InMemory
from scoresweep._sources.per_label import PerLabel
from scoresweep._types import ArrayLike, Label, ZeroDivision


@public
def evaluate_labels(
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
) -> GroupReport:
    """Compute binary metrics per class or label, scoring each one against the rest.

    Name the metrics without an average, so "f1" and not "f1_macro".

    Parameters
    ----------
    level : float in (0, 1), optional
        With a confidence level, such as 0.95, each value gets an interval in `GroupReport.low` and
        `GroupReport.high`. A label that cannot support one gets NaN, with a warning that says why.
    y_true, y_score, y_pred, metrics, threshold, labels, pos_label, sample_weight, ignore_label
        As in `evaluate`.
    task, class_axis, from_logits, zero_division, clusters, weights_are, n_resamples, rng
        As in `evaluate`.

    Returns
    -------
    GroupReport
        A read-only mapping from names to arrays, whose `groups` are the labels. Where a metric is
        undefined it is NaN, and `mean` leaves that label out.

    See Also
    --------
    evaluate : The averages of these values over the labels.

    Examples
    --------
    >>> ss.evaluate_labels(["a", "b", "c", "c"], y_pred=["a", "c", "c", "c"], metrics="recall")
    4 rows, multiclass, 3 classes
    label             rows  positives  recall
    a                    4          1  1.0000
    b                    4          1  0.0000
    c                    4          2  1.0000
    (mean of labels)                   0.6667
    """
    settings = Settings(
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    request = optional_request(level, clusters, weights_are, rng, n_resamples)
    problem = read_problem(y_true, y_score, y_pred, sample_weight, settings, clusters=clusters)
    plan = problem.plan(metrics, by_label=True)
    source = PerLabel(problem, InMemory(problem), plan)
    found, keys = run_plan(plan, source), {"label": source.labels}
    sizes, positives = source.sizes()
    if request is None:
        return make_group_report(problem, plan, found, "label", keys, sizes, positives)
    sampling = read_sampling(problem, weights_are, clusters)
    if plan.of_curves or plan.of_sums or not Units(problem, sampling).are_alike:
        models = LabelModels(problem, plan, source.labels, sampling)
        estimates = estimate_labels(models, found, sizes, request)
    else:
        estimates = estimate_label_counts(problem, source, plan, found, request)
    warn_of(estimates, request, "label")
    return make_group_report(
        problem, plan, found, "label", keys, sizes, positives, request.level, estimates
    )
