"""Exact metrics of Dask arrays and frames. This needs the ``dask`` extra."""

import functools
import operator
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from scoresweep._api.batches import (
    CurvesQuestion,
    group_report_of_batches,
    label_curves_of_batches,
    label_report_of_batches,
    report_of_batches,
)
from scoresweep._api.estimates import optional_request
from scoresweep._catalogue.names import Metrics
from scoresweep._data.settings import Settings, Task
from scoresweep._intervals.estimate import RESAMPLES, Request, WeightsAre
from scoresweep._results.confusion import Confusion
from scoresweep._results.group_report import GroupReport
from scoresweep._results.label_curves import LabelCurves
from scoresweep._results.report import Report
from scoresweep._sources.dask.blocks import Block, find_class_axes, given_inputs, with_blocks
from scoresweep._sources.dask.first_pass import FirstPass, read_block, survey
from scoresweep._sources.dask.graph import Graph, Key
from scoresweep._sources.dask.groups import PartitionedGroups
from scoresweep._sources.dask.passes import sweep_parts
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.merged import MergedBatches, Question, Summarised
from scoresweep._sources.recipe import Recipe
from scoresweep._types import ArrayLike, Label, ZeroDivision

T = TypeVar("T")

__all__ = ["confusion", "evaluate", "evaluate_groups", "evaluate_labels", "label_curves"]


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
    ignore_label: Label | ArrayLike | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool | None = None,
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
    return report_of_batches(_answer(given, _question(settings, metrics, request)), request)


def evaluate_groups(
    y_true: Any,
    y_score: Any = None,
    *,
    groups: Any,
    y_pred: Any = None,
    metrics: Metrics | None = None,
    threshold: float | ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: Any = None,
    ignore_label: Label | ArrayLike | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool | None = None,
    zero_division: ZeroDivision = "warn",
    level: float | None = None,
    weights_are: WeightsAre = "sampling",
    rng: Any = None,
    n_resamples: int = RESAMPLES,
) -> GroupReport:
    """Score each group now, as `scoresweep.evaluate_groups` would on the gathered rows.

    The input is read several times, so persist it first if it is costly to make.

    Parameters
    ----------
    groups : Dask array, Series or DataFrame, or a dict of arrays or Series
        The key of each row, in one column or several.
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
    >>> y, score = da.from_array([0, 1, 1, 0], 2), da.from_array([0.2, 0.3, 0.6, 0.9], 2)
    >>> scoresweep.dask.evaluate_groups(y, score, groups=da.from_array([7, 8, 7, 8], 2))["roc_auc"]
    array([1., 0.])
    """
    settings = Settings(
        task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
    )
    given = given_inputs(
        y_true=y_true, y_score=y_score, y_pred=y_pred, sample_weight=sample_weight, groups=groups
    )
    if not any(name.startswith("groups") for name in given):
        raise TypeError(f"groups must be a Dask array, Series or DataFrame, not {groups!r}")
    request = optional_request(level, None, weights_are, rng, n_resamples)
    question = _question(settings, metrics, request)

    def score(graph: Graph, blocks: list[Key]) -> GroupReport:
        rows = PartitionedGroups(graph, blocks, question)
        return group_report_of_batches(rows, rows.whole, question.checked_plan(rows.whole), request)

    return _with_rows(given, settings, score)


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
    ignore_label: Label | ArrayLike | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool | None = None,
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
    return label_report_of_batches(_answer(given, question), request)


def label_curves(
    y_true: Any,
    y_score: Any,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: Any = None,
    ignore_label: Label | ArrayLike | None = None,
    task: Task = None,
    class_axis: int | None = None,
    from_logits: bool | None = None,
    zero_division: ZeroDivision = "warn",
) -> LabelCurves:
    """Make the curves of the classes or labels now, as `scoresweep.LabelCurves` would.

    The result comes to the caller, and takes about 100 bytes for each positive.

    Parameters
    ----------
    y_true, y_score, labels, pos_label, sample_weight, ignore_label, task, class_axis, from_logits
        As in `scoresweep.dask.evaluate`.
    zero_division
        As in `scoresweep.LabelCurves`.

    Returns
    -------
    LabelCurves

    Examples
    --------
    >>> import dask.array as da
    >>> import scoresweep.dask
    >>> proba = da.from_array([[0.6, 0.3, 0.1], [0.5, 0.2, 0.3], [0.1, 0.1, 0.8]], (2, 3))
    >>> scoresweep.dask.label_curves(da.from_array([0, 1, 2], 2), proba).roc_curve(1).fpr
    array([0. , 0.5, 0.5, 1. ])
    """
    settings = Settings(
        task, class_axis, from_logits, None, labels, pos_label, ignore_label, zero_division
    )
    given = given_inputs(y_true=y_true, y_score=y_score, sample_weight=sample_weight)
    question = CurvesQuestion.of(Recipe.of(settings, None).settings)
    return label_curves_of_batches(_answer(given, question))


def confusion(
    y_true: Any,
    y_pred: Any,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: Any = None,
    ignore_label: Label | ArrayLike | None = None,
    task: Literal["binary", "multiclass"] | None = None,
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
    ignore_label : label or list of labels, optional
        Rows with this truth, such as 255 or -100, are left out.
    task : {"binary", "multiclass"}, optional
        As in `scoresweep.Confusion`.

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
    options = {"labels": labels, "pos_label": pos_label, "ignore_label": ignore_label, "task": task}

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


def _with_rows(given: dict[str, Any], settings: Settings, score: Callable[..., T]) -> T:
    if not given.keys() & {"y_score", "y_pred"}:
        raise ValueError("there is nothing to score: pass y_score, y_pred or both")
    return with_blocks(given, find_class_axes(given, settings), score)


def _answer(given: dict[str, Any], question: Question) -> Summarised:
    settings = question.settings

    def score(graph: Graph, blocks: list[Key]) -> Summarised:
        surveys = [graph.add(survey, block, question=question) for block in blocks]
        (first,) = graph.compute([graph.join(FirstPass.join, surveys)])
        plan = question.checked_plan(merged := MergedBatches(first.summary, settings))
        if merged.summary.graded:
            (part,) = PartitionedGroups(graph, blocks, question).summarise(plan)
            return Summarised(merged, plan, part.sweep)
        read = functools.partial(_read_whole, settings)
        (part,) = sweep_parts(graph, blocks, read, question, plan, [first])
        return Summarised(MergedBatches(part.summary, settings), plan, part.sweep)

    return _with_rows(given, settings, score)


def _read_whole(settings: Settings, block: Block) -> list[Problem | None]:
    return [read_block(block, settings)]
