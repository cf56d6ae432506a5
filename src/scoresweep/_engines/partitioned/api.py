"""The public functions of `scoresweep.dask`."""

import functools
import operator
from collections.abc import Iterable
from typing import Any

from scoresweep._docstrings import documented
from scoresweep._engines.partitioned.blocks import dask, reduce_tree, task_of, with_blocks
from scoresweep._engines.partitioned.ranges import evaluate_blocks
from scoresweep._engines.streamed.ranges import plan_ahead
from scoresweep._inputs.settings import Settings, Task
from scoresweep._objects.confusion import Confusion
from scoresweep._objects.report import Report
from scoresweep._types import ArrayLike, Label, ZeroDivision


@documented
def evaluate(
    y_true: Any,
    y_score: Any,
    *,
    metrics: str | Iterable[str] | None = None,
    threshold: float | None = None,
    pos_label: Label | None = None,
    sample_weight: Any = None,
    ignore_label: Label | None = None,
    task: Task = None,
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Report:
    """Compute binary metrics now, as `scoresweep.evaluate` would on the gathered rows.

    The input is read twice, so persist it first if it is costly to make.

    Parameters
    ----------
    y_true, y_score : Dask array or Series
        The labels and scores. Rows are matched by position, however they are partitioned.
    metrics, threshold, pos_label/optional
    sample_weight : Dask array or Series, optional
    ignore_label, task/binary, from_logits/binary, zero_division/evaluate

    Returns
    -------
    Report

    Examples
    --------
    >>> import dask.array as da
    >>> import scoresweep.dask
    >>> y, score = da.from_array([0, 1, 0, 1], 2), da.from_array([0.2, 0.3, 0.6, 0.9], 2)
    >>> scoresweep.dask.evaluate(y, score)["roc_auc"]
    0.75
    """
    settings = Settings(
        task, None, from_logits, threshold, None, pos_label, ignore_label, zero_division
    )
    settings.require_binary("evaluate on Dask")
    plan = plan_ahead(metrics, settings)
    return with_blocks(
        {"y_true": y_true, "y_score": y_score, "sample_weight": sample_weight},
        lambda blocks: evaluate_blocks(blocks, plan, settings),
    )


@documented
def confusion(
    y_true: Any,
    y_pred: Any,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: Any = None,
    ignore_label: Label | None = None,
) -> Confusion:
    """Count true against predicted labels now, in one pass.

    Parameters
    ----------
    y_true, y_pred : Dask array or Series
        The labels. Rows are matched by position, however they are partitioned.
    labels, pos_label/optional
    sample_weight : Dask array or Series, optional
    ignore_label

    Returns
    -------
    Confusion

    Examples
    --------
    >>> import dask.array as da
    >>> import scoresweep.dask
    >>> y, pred = da.from_array([0, 1, 0, 1], 2), da.from_array([0, 0, 0, 1], 2)
    >>> scoresweep.dask.confusion(y, pred).recall()
    0.5
    """
    options = {"labels": labels, "pos_label": pos_label, "ignore_label": ignore_label}

    def count(blocks: list[Any]) -> Confusion:
        tables = [dask.delayed(_count)(block, options, i) for i, block in enumerate(blocks)]
        table: Confusion = reduce_tree(_add, tables).compute()
        return table

    return with_blocks({"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight}, count)


def _count(block: tuple[Any, ...], options: dict[str, Any], partition: int) -> Confusion:
    y_true, y_pred, weights = (*block, None)[:3]
    with task_of(partition):
        return Confusion(y_true, y_pred, sample_weight=weights, **options)


def _add(*tables: Confusion) -> Confusion:
    return functools.reduce(operator.add, tables)
