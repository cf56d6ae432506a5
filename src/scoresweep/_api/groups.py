"""The same metrics for each group."""

from typing import Any

import numpy as np

from scoresweep._api.estimates import estimate_all, optional_request, warn_of
from scoresweep._api.reports import make_group_report, run_plan
from scoresweep._catalogue.names import Metrics
from scoresweep._catalogue.plan import Plan
from scoresweep._data.keys import Keys, read_keys
from scoresweep._data.settings import Settings, Task
from scoresweep._intervals.estimate import RESAMPLES, WeightsAre
from scoresweep._intervals.model import Model
from scoresweep._intervals.units import Units, read_sampling
from scoresweep._public import public
from scoresweep._results.group_report import GroupReport
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.reading import read_problem
from scoresweep._sources.memory.source import InMemory
from scoresweep._summaries.grouping import Grouping
from scoresweep._types import Array, ArrayLike, Label, ZeroDivision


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
    """Compute many metrics per group of rows, such as a user, a segment or a fold.

    Parameters
    ----------
    groups : array-like with one key per row, or a dict or data frame of such columns
        Rows with the same key form a group. A key is a label, a date, or an object such as a UUID
        or an interval. With several columns, each combination of keys that occurs is a group.
        If the truth has several axes, as for images, there may be one key per item of the first.
    level : float in (0, 1), optional
        With a confidence level, such as 0.95, each value gets an interval in `GroupReport.low` and
        `GroupReport.high`. A group that cannot support one gets NaN, with a warning that says why.
    y_true, y_score, y_pred, metrics, threshold, labels, pos_label, sample_weight, ignore_label
        As in `evaluate`.
    task, class_axis, from_logits, zero_division, clusters, weights_are, n_resamples, rng
        As in `evaluate`.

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
    request = optional_request(level, clusters, weights_are, rng, n_resamples)
    problem = read_problem(
        y_true, y_score, y_pred, sample_weight, settings, groups=groups, clusters=clusters
    )
    plan, keys = problem.plan(metrics), read_keys("groups", groups, problem.shape, problem.kept)
    if request is None:
        return report_by_group(problem, plan, keys)
    grouping = Grouping(keys.size, keys.places)
    source = InMemory(problem, grouping)
    sampling = read_sampling(problem, weights_are, clusters)
    units = Units(problem, sampling, grouping)
    model = Model(problem, plan, source, units)
    found = run_plan(plan, model)
    estimates = estimate_all([model], [found], request)
    warn_of(estimates, request, "group")
    scored = found, "group", keys.columns, *source.group_sizes(), request.level, estimates
    shared = _share_clusters(keys, sampling.clusters, problem.kept)
    return make_group_report(problem, plan, *scored, types=keys.types, shares_clusters=shared)


def report_by_group(problem: Problem, plan: Plan, keys: Keys) -> GroupReport:
    source = InMemory(problem, Grouping(keys.size, keys.places))
    scored = run_plan(plan, source), "group", keys.columns, *source.group_sizes()
    return make_group_report(problem, plan, *scored, types=keys.types)


def _share_clusters(keys: Keys, clusters: Grouping | None, kept: Array | None) -> bool:
    """Whether some cluster has rows in two groups."""
    if clusters is None:
        return False
    rows = slice(None) if kept is None else kept
    group, cluster = keys.numbers[rows], clusters.numbers[rows].astype(np.intp)
    one_group = np.empty(clusters.size, group.dtype)
    one_group[cluster] = group
    return bool((one_group[cluster] != group).any())
