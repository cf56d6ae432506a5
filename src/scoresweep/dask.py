"""Exact metrics of Dask arrays and frames. This needs the ``dask`` extra."""

import operator
from typing import Any

from scoresweep._api.batches import label_report_of_batches, report_of_batches
from scoresweep._api.estimates import optional_request
from scoresweep._catalogue.names import Metrics
from scoresweep._data.settings import Settings, Task
from scoresweep._intervals.estimate import RESAMPLES, Request, WeightsAre
from scoresweep._results.confusion import Confusion
from scoresweep._results.group_report import GroupReport
from scoresweep._results.report import Report
from scoresweep._sources.dask.blocks import Block, given_inputs, with_blocks
from scoresweep._sources.dask.graph import Graph, Key
from scoresweep._sources.dask.passes import answer
from scoresweep._sources.merged import Question
from scoresweep._sources.recipe import Recipe
from scoresweep._types import ArrayLike, Label, ZeroDivision

__all__ = ["confusion", "evaluate", "evaluate_labels"]


def evaluate(
    y_true: Any,
    y_score: Any = None,
    *,
    y_pred: Any = None,
    metrics: Metrics | None = None,
    threshold: float | ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: Any = None,
    ignore_label: Label | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
    level: float | None = None,
    weights_are: WeightsAre = "sampling",
    rng: Any = None,
    n_resamples: int = RESAMPLES,
) -> Report:
    """Compute metrics now, as `scoresweep.evaluate` would on the gathered rows.

    The input may be read twice, so persist it first if it is costly to make.

    Parameters
    ----------
    y_true, y_score, y_pred, sample_weight : Dask array, Series or DataFrame
        As in `scoresweep.evaluate`. Rows are matched by position, however the inputs are
        partitioned.
    labels : array-like, optional
        The class of each column of `y_score`, and the classes that averages cover; by default 0 to
        K - 1 for K columns. In a multilabel task, a name for each column.
    metrics, threshold, pos_label, ignore_label, task, class_axis, from_logits, zero_division
        As in `scoresweep.evaluate`.
    level, weights_are, rng, n_resamples
        As in `Accumulator.evaluate`.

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
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    given = given_inputs(y_true=y_true, y_score=y_score, y_pred=y_pred, sample_weight=sample_weight)
    request = optional_request(level, None, weights_are, rng, n_resamples)
    return report_of_batches(answer(given, _question(settings, metrics, request)), request)


def evaluate_labels(
    y_true: Any,
    y_score: Any = None,
    *,
    y_pred: Any = None,
    metrics: Metrics | None = None,
    threshold: float | ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: Any = None,
    ignore_label: Label | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
    level: float | None = None,
    weights_are: WeightsAre = "sampling",
    rng: Any = None,
    n_resamples: int = RESAMPLES,
) -> GroupReport:
    """Score each label against the rest now, as `scoresweep.evaluate_labels` would.

    The names take no average.

    Parameters
    ----------
    y_true, y_score, y_pred, sample_weight, metrics, threshold, labels, pos_label, ignore_label
        As in `scoresweep.dask.evaluate`.
    task, class_axis, from_logits, zero_division, level, weights_are, rng, n_resamples
        As in `scoresweep.dask.evaluate`.

    Returns
    -------
    GroupReport

    Examples
    --------
    >>> import dask.array as da
    >>> import scoresweep.dask
    >>> y, pred = da.from_array([0, 1, 2, 2], 2), da.from_array([0, 2, 2, 2], 2)
    >>> scoresweep.dask.evaluate_labels(y, y_pred=pred, metrics="recall")["recall"]
    array([1., 0., 1.])
    """
    settings = Settings(
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    given = given_inputs(y_true=y_true, y_score=y_score, y_pred=y_pred, sample_weight=sample_weight)
    request = optional_request(level, None, weights_are, rng, n_resamples)
    question = _question(settings, metrics, request)._replace(by_label=True)
    return label_report_of_batches(answer(given, question), request)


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
        The labels to show and to average over, in order. By default, all that occur, sorted.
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


def _question(settings: Settings, metrics: Metrics | None, request: Request | None) -> Question:
    return Question(*Recipe.of(settings, metrics), weights_are=request and request.weights_are)
