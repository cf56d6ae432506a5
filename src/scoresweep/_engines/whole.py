"""Many metrics from one ordering and one count."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from scoresweep._docstrings import documented
from scoresweep._engines.areas import area_values
from scoresweep._engines.problem import Problem
from scoresweep._inputs.binary import BinaryRows
from scoresweep._objects.report import Report, make_report
from scoresweep._reduce.ordering import sweep_areas
from scoresweep._reduce.rowwise import loss_of_rows, sum_rows
from scoresweep._summaries.names import LOSSES, Metric
from scoresweep._summaries.whole_table import share
from scoresweep._types import Array, ArrayLike, Label


@documented
def evaluate(
    y_true: ArrayLike,
    y_score: ArrayLike | None = None,
    *,
    y_pred: ArrayLike | None = None,
    metrics: str | Iterable[str] | None = None,
    threshold: float | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_label: Label | None = None,
) -> Report:
    """Compute many metrics at once.

    Metrics of hard labels need `y_pred`, a `threshold`, or a matrix of scores, whose highest
    column is then the prediction.

    Parameters
    ----------
    y_true/elements, y_score/evaluate, y_pred/optional, metrics, threshold, labels/evaluate
    pos_label/optional, sample_weight/elements, ignore_label

    Returns
    -------
    Report
        A read-only mapping from names to values, with `to_dict` and `to_pandas`. An undefined
        metric is NaN and comes with a warning.

    Examples
    --------
    >>> ss.evaluate([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9], threshold=0.5, metrics=["roc_auc", "f1"])
    4 rows, threshold 0.5
    roc_auc  0.7500
    f1       0.5000
    """
    problem = Problem(
        y_true, y_score, y_pred, threshold, labels, pos_label, sample_weight, ignore_label
    )
    values = metric_values(problem, problem.choose(metrics))
    return make_report(values, problem.total, sample_weight is not None, threshold)


def metric_values(problem: Problem, chosen: list[Metric]) -> dict[str, float]:
    values: dict[str, Any] = area_values(problem, chosen, _sweep)
    for metric in chosen:
        if metric.of_counts:
            _, table, positive, covered = problem.counted(metric)
            values[metric.name] = metric.from_counts(table.counts, positive, covered)
        elif metric.name in LOSSES:
            fill = loss_of_rows(metric.name, *problem.forecasts)
            values[metric.name] = share(sum_rows(fill, problem.forecasts[1].shape, problem.weights))
    return {name: float(values[name]) for name, *_ in chosen}


def _sweep(rows: BinaryRows, wanted: int) -> tuple[Array, Array]:
    values, positives, _ = sweep_areas(rows, wanted)
    return np.array(values), np.array(positives)
