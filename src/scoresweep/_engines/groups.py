"""The same metrics for each group."""

from collections.abc import Iterable

import numpy as np

from scoresweep._docstrings import documented
from scoresweep._engines.areas import area_values
from scoresweep._engines.problem import Problem
from scoresweep._inputs.keys import read_keys
from scoresweep._objects.group_report import GroupReport
from scoresweep._reduce.counting import class_numbers
from scoresweep._reduce.grouping import Grouping
from scoresweep._reduce.rowwise import each_row, loss_of_rows
from scoresweep._summaries.formulas import Counts, Ratio
from scoresweep._summaries.names import LOSSES, Metric
from scoresweep._types import Array, ArrayLike, Label


@documented
def evaluate_groups(
    y_true: ArrayLike,
    y_score: ArrayLike | None = None,
    *,
    groups: ArrayLike,
    y_pred: ArrayLike | None = None,
    metrics: str | Iterable[str] | None = None,
    threshold: float | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_label: Label | None = None,
) -> GroupReport:
    """Compute many metrics for each group, such as a user, a segment or a fold.

    Parameters
    ----------
    y_true/elements, y_score/evaluate
    groups : array-like shaped like `y_true`
        Each row's key, in any order: a label, a date, or an object such as a UUID or an interval.
    y_pred/optional, metrics, threshold, labels/evaluate
    pos_label/optional, sample_weight/elements, ignore_label

    Returns
    -------
    GroupReport
        A read-only mapping from names to arrays, in the order of its sorted `groups`. Where a
        metric is undefined it is NaN, and `mean` leaves that group out.

    Examples
    --------
    >>> by = ss.evaluate_groups([0, 1, 1, 0, 1], [2, 3, 4, 5, 6], groups=["a", "a", "b", "b", "c"])
    >>> by["roc_auc"], by.mean("roc_auc")
    (array([ 1.,  0., nan]), 0.5)
    """
    problem = Problem(
        y_true, y_score, y_pred, threshold, labels, pos_label, sample_weight, ignore_label
    )
    chosen = problem.choose(metrics)
    grouping = Grouping(*read_keys("groups", groups, problem.shape, problem.kept))
    values = area_values(problem, chosen, grouping.sweep)
    sizes = grouping.total(problem.weights)
    values |= _count_values(problem, [metric for metric in chosen if metric.of_counts], grouping)
    for name in set(LOSSES).intersection(metric.name for metric in chosen):
        losses = each_row(loss_of_rows(name, *problem.forecasts), problem.forecasts[1].shape)
        weighed = losses if problem.weights is None else losses * problem.weights
        values[name] = Ratio(grouping.total(weighed), sizes).value()
    return GroupReport._of(
        groups=grouping.keys,
        threshold=threshold,
        _values={name: np.array(values[name]) for name, *_ in chosen},
        _sizes=sizes,
        _weighted=sample_weight is not None,
        _positives=_positives(problem, grouping),
    )


def _count_values(problem: Problem, metrics: list[Metric], grouping: Grouping) -> dict[str, Array]:
    if not metrics:
        return {}
    pair, table, positive, covered = [problem.counted(metric) for metric in metrics][-1]

    def derive(counts: Counts, occurs: Array) -> Array:
        marks = occurs if problem.labels is None else covered
        return np.array([metric.from_counts(counts, positive, marks) for metric in metrics])

    actual, called = (class_numbers(side, table.labels) for side in (pair.truth, pair.pred))
    values = grouping.count(actual, called, problem.weights, len(table.labels), derive)
    return {metric.name: row for metric, row in zip(metrics, values, strict=True)}


def _positives(problem: Problem, grouping: Grouping) -> Array | None:
    """The weight of each group's positives, if there is a positive class."""
    if problem.scores is not None and not problem.is_matrix:
        if grouping.positives is not None:
            return grouping.positives
        marks = problem.positives
    elif (hard := problem.hard).positive is not None:
        marks = class_numbers(hard.pair.truth, hard.table.labels) == hard.positive
    else:
        return None
    return grouping.total(marks if problem.weights is None else marks * problem.weights)
