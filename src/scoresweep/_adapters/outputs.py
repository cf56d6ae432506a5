"""Score what a model puts out, in as few passes as its metrics allow."""

import functools
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from scoresweep._adapters.undefined import comparable_values
from scoresweep._catalogue.metric import Metric, Record
from scoresweep._catalogue.names import Metrics, read_metrics
from scoresweep._data.labels import read_labels
from scoresweep._data.options import check_threshold
from scoresweep._data.settings import Settings, is_listed, listed_thresholds
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.memory.reading import read_problem
from scoresweep._sources.memory.source import InMemory
from scoresweep._summaries.counts import positive_label
from scoresweep._summaries.matrices import match_classes
from scoresweep._types import Array, ArrayLike


class AdapterCall(NamedTuple):
    """The call that made an adapter. A pickle holds only that, and so names nothing private."""

    maker: Callable[..., Any]
    metrics: str | Metric | list[str | Metric]
    options: dict[str, Any]

    @classmethod
    def of(
        cls, maker: Callable[..., Any], metrics: Metrics, options: dict[str, Any]
    ) -> "AdapterCall":
        given = [metric if metric.function else metric.name for metric in read_metrics(metrics)]
        return cls(maker, given[0] if isinstance(metrics, (str, Metric)) else [*given], options)

    def reduced(self) -> tuple[Any, ...]:
        return functools.partial(self.maker, **self.options), (self.metrics,)


class Adapter:
    def __init__(self, call: AdapterCall) -> None:
        """Mistakes are raised here, since scikit-learn turns a scorer's errors into NaN."""
        self._call, self._settings = call, Settings(**call.options)
        self._settings.check()
        if (threshold := self._settings.threshold) is not None:
            for value in listed_thresholds(threshold) if is_listed(threshold) else [threshold]:
                check_threshold(value)
        self._metrics = read_metrics(call.metrics)
        self._is_single = not isinstance(call.metrics, list)

    @property
    def __name__(self) -> str:
        return ", ".join(metric.name for metric in self._metrics)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call.reduced()

    def __repr__(self) -> str:
        maker, metrics, options = self._call
        defaults = maker.__kwdefaults__ or {}
        shown = {name: repr(value) for name, value in options.items()}
        given = [f", {name}={text}" for name, text in shown.items() if text != repr(defaults[name])]
        return f"{maker.__name__}({metrics!r}{''.join(given)})"


class Kind(Enum):
    PROBABILITIES = "probabilities"
    LOGITS = "log odds, or a softmax's input"
    DECISIONS = "any numbers, of which only the order means something"
    CLASSES = "the predicted classes, in place of scores"


class Outputs(NamedTuple):
    """A model's scores: a column for each of the `classes`, or a vector for the last of two.

    Without `classes`, the columns are the labels of a multilabel task.
    """

    scores: Array
    kind: Kind
    classes: Array | None

    def evaluate(
        self,
        metrics: list[Record],
        y_true: ArrayLike,
        weights: ArrayLike | None,
        settings: Settings,
    ) -> dict[str, float]:
        layouts: dict[_Layout, list[Record]] = {}
        for metric in metrics:
            layouts.setdefault(self._layout(metric), []).append(metric)
        found: dict[str, float] = {}
        shared = Settings(from_logits=settings.from_logits, zero_division=settings.zero_division)
        for layout, alike in layouts.items():
            truth, scores, options = layout(self, alike, y_true, settings)
            y_score, y_pred = (None, scores) if self.kind is Kind.CLASSES else (scores, None)
            problem = read_problem(truth, y_score, y_pred, weights, shared._replace(**options))
            found |= _values_of(problem, alike)
        return found

    def _layout(self, metric: Record) -> "_Layout":
        if self.kind is Kind.CLASSES:
            return _as_predictions
        if self.classes is None:
            return _as_labels
        ranks_classes = metric.ranks_classes
        averages_scores = metric.averaging and not metric.of_predictions
        if len(self.classes) == 2 and not (ranks_classes or averages_scores):
            return _as_vector
        by_column = self.kind is Kind.DECISIONS and metric.can_average
        return _as_columns if by_column else _as_classes

    @property
    def matrix(self) -> Array:
        if self.scores.ndim == 2:
            return self.scores
        if self.kind is Kind.PROBABILITIES:
            return np.column_stack([1 - self.scores, self.scores])
        halves = self.scores / 2  # whose softmax is the sigmoid of the whole
        return np.column_stack([-halves, halves])

    def vector(self, column: int) -> Array:
        """The scores of one class of two."""
        if self.scores.ndim == 1 and column == 1:
            return self.scores
        chosen, other = self.matrix[:, column], self.matrix[:, 1 - column]
        return chosen if self.kind is Kind.PROBABILITIES else chosen - other


def _values_of(problem: Problem, metrics: list[Record]) -> dict[str, float]:
    return comparable_values(problem.plan(metrics), lambda _: InMemory(problem))


# Each layout presents the outputs in one way: as truth, outputs and the options that read them.
_Presented = tuple[ArrayLike, Array, dict[str, Any]]
_Layout = Callable[[Outputs, list[Record], ArrayLike, Settings], _Presented]


def _as_predictions(
    outputs: Outputs, _: list[Record], y_true: ArrayLike, settings: Settings
) -> _Presented:
    task = "multilabel" if outputs.classes is None else None
    return y_true, outputs.scores, {"task": task, "pos_label": settings.pos_label}


def _as_labels(
    outputs: Outputs, _: list[Record], y_true: ArrayLike, settings: Settings
) -> _Presented:
    return y_true, outputs.scores, {"task": "multilabel", "threshold": settings.threshold}


def _as_vector(
    outputs: Outputs, metrics: list[Record], y_true: ArrayLike, settings: Settings
) -> _Presented:
    classes = outputs.classes
    assert classes is not None
    positive = settings.pos_label
    if positive is None and all(metric.symmetric for metric in metrics):
        positive = classes[1]
    positive = positive_label(classes, positive)
    scores = outputs.vector(classes.tolist().index(positive))
    return y_true, scores, {"pos_label": positive, "threshold": settings.threshold}


def _as_classes(
    outputs: Outputs, metrics: list[Record], y_true: ArrayLike, settings: Settings
) -> _Presented:
    if settings.threshold is not None and any(metric.of_predictions for metric in metrics):
        raise ValueError("threshold needs a binary or a multilabel model, but this is multiclass")
    return y_true, outputs.matrix, {"task": "multiclass", "labels": outputs.classes}


def _as_columns(
    outputs: Outputs, _: list[Record], y_true: ArrayLike, settings: Settings
) -> _Presented:
    """Each class against the rest, for scores that are not meant to sum to one."""
    classes, numbers = match_classes(read_labels("y_true", y_true).column(), outputs.classes)
    return numbers[:, None] == np.arange(len(classes)), outputs.matrix, {"task": "multilabel"}
