"""The public functions of `scoresweep.dask`."""

import operator
from collections.abc import Iterable
from typing import Any

from scoresweep._engines.partitioned.blocks import Block, given_inputs, with_blocks
from scoresweep._engines.partitioned.graph import Graph, Key
from scoresweep._engines.partitioned.ranges import evaluate_blocks
from scoresweep._engines.streamed.ranges import plan_ahead
from scoresweep._inputs.binary import BINARY_ONLY
from scoresweep._inputs.settings import Settings, Task
from scoresweep._objects.confusion import Confusion
from scoresweep._objects.report import Report
from scoresweep._types import ArrayLike, Label, ZeroDivision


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
    metrics : str or list of str, optional
        Names such as "roc_auc" or "f1_macro". By default, every headline metric that the inputs
        define.
    threshold : float, optional
        Predict the positive class where ``y_score >= threshold``.
    pos_label : label, optional
        The positive class. By default 1 or True, if the labels lie within {0, 1} or {-1, 1}.
    sample_weight : Dask array or Series, optional
    ignore_label : label, optional
        Rows with this truth, such as 255 or -100, are left out.
    task : {"binary"}, optional
        Says that truth of several columns is a mask, to be scored element by element.
    from_logits : bool, default False
        Whether the scores are logits. The losses then take their sigmoid, and a threshold is a
        probability.
    zero_division : "warn", 0, 1 or NaN
        What one label's 0 / 0 counts as within an average. NaN leaves that label out. "warn" gives
        a warning, and counts a ratio as 0, while an undefined area makes the average NaN.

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
    given = given_inputs(y_true=y_true, y_score=y_score, sample_weight=sample_weight)
    if y_score.ndim > y_true.ndim and y_score.shape[-1] > 1:
        raise ValueError(f"y_score has shape {y_score.shape}, but {BINARY_ONLY}")
    return with_blocks(
        given, {}, lambda graph, blocks: evaluate_blocks(graph, blocks, plan, settings)
    )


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
    labels : array-like, optional
        The labels to report, in order; for multilabel input, column numbers. By default, all that
        occur, sorted.
    pos_label : label, optional
        The positive class. By default 1 or True, if the labels lie within {0, 1} or {-1, 1}.
    sample_weight : Dask array or Series, optional
    ignore_label : label, optional
        Rows with this truth, such as 255 or -100, are left out.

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

    def count(graph: Graph, blocks: list[Key]) -> Confusion:
        tables = [graph.add(_count, block, **options) for block in blocks]
        table: Confusion = graph.compute([graph.join(operator.add, tables)])[0]
        return table

    given = given_inputs(y_true=y_true, y_pred=y_pred, sample_weight=sample_weight)
    if y_pred is None:
        raise TypeError("y_pred must be a Dask array or Series, not None")
    return with_blocks(given, {}, count)


def _count(block: Block, **options: Any) -> Confusion:
    with block.located():
        return Confusion(**block.inputs, **options)
