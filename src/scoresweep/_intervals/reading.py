"""Read several models' outputs for the same rows."""

import math

import numpy as np

from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.names import Metrics, read_metrics
from scoresweep._catalogue.plan import Plan, shared_metrics
from scoresweep._data.alignment import check_aligned
from scoresweep._data.containers import as_array, shape_of
from scoresweep._data.settings import Settings
from scoresweep._intervals.model import Model
from scoresweep._intervals.units import Units, read_sampling
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.reading import read_aligned
from scoresweep._sources.memory.source import InMemory
from scoresweep._types import ArrayLike


def read_models(
    y_true: ArrayLike,
    outputs: dict[str, ArrayLike],
    metrics: Metrics | None,
    settings: Settings,
    sample_weight: ArrayLike | None,
    weights_are: str,
    clusters: ArrayLike | None,
) -> list[Model]:
    read = read_outputs(y_true, outputs, metrics, settings, sample_weight, clusters=clusters)
    first = read[0][0]
    units = Units(first, read_sampling(first, weights_are, clusters))
    for problem, _ in read[1:]:
        problem.independent_items = first.independent_items
    return [Model(problem, plan, InMemory(problem), units) for problem, plan in read]


def read_outputs(
    y_true: ArrayLike,
    outputs: dict[str, ArrayLike],
    metrics: Metrics | None,
    settings: Settings,
    sample_weight: ArrayLike | None,
    **keys: ArrayLike | None,
) -> list[tuple[Problem, Plan]]:
    """`outputs` maps what errors call each model to its scores or its predicted labels.

    Without `metrics`, the models get the headline metrics that all of them have.
    """
    chosen = None if metrics is None else read_metrics(metrics)
    settings.check()
    check_aligned({"y_true": y_true, **outputs, "sample_weight": sample_weight, **keys})
    problems = [
        _read(y_true, title, output, chosen, settings, sample_weight)
        for title, output in outputs.items()
    ]
    chosen = chosen or shared_metrics([problem.plan(None) for problem in problems])
    return [(problem, problem.plan(chosen)) for problem in problems]


def _read(
    y_true: ArrayLike,
    title: str,
    output: ArrayLike,
    chosen: tuple[Record, ...] | None,
    settings: Settings,
    sample_weight: ArrayLike | None,
) -> Problem:
    """The output is of labels if the metrics need only those, and nothing else can make them."""
    if output is None:
        raise TypeError(f"{title} must be an array with an entry for each row, not None")
    are_hard = chosen is not None and all(metric.of_predictions for metric in chosen)
    if (
        not are_hard
        or settings.threshold is not None
        or _has_class_axis(y_true, title, output, settings)
    ):
        return read_aligned(y_true, output, None, sample_weight, settings, title)
    assert chosen is not None
    if settings.from_logits:
        raise ValueError(
            f"from_logits describes scores, but {chosen[0].name} takes predicted labels, unless "
            "there is a threshold"
        )
    role = f"{title} (the predicted labels, for {chosen[0].name})"
    return read_aligned(y_true, None, output, sample_weight, settings, role)


def _has_class_axis(y_true: ArrayLike, title: str, output: ArrayLike, settings: Settings) -> bool:
    if len(shape := shape_of(title, output)) < 2:
        return False
    truth = shape_of("y_true", y_true)
    if settings.task == "multiclass" and shape == truth:
        values = as_array(title, output)  # fractions are scores, beside one-hot truth
        return values.dtype.kind == "f" and bool((values != np.floor(values)).any())
    return math.prod(shape) > math.prod(truth)
