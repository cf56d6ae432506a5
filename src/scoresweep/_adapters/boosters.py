"""Evaluation metrics for LightGBM and XGBoost, which number the classes from 0."""

import re
from typing import Any

import numpy as np

from scoresweep._adapters.outputs import Adapter, AdapterCall, Kind, Outputs
from scoresweep._api.groups import evaluate_groups
from scoresweep._api.whole import evaluate
from scoresweep._catalogue.averaging import mean_with_stand_in
from scoresweep._catalogue.metric import Record
from scoresweep._data.numbers import reject_improbable
from scoresweep._types import Array

ABOVE_HALF = np.nextafter(0.5, 1)  # both libraries call a probability of exactly a half negative


class _BoosterMetric(Adapter):
    def _score(self, y_true: Any, scores: Any, weights: Any, sizes: Any) -> dict[str, float]:
        """`sizes` are those of the query groups, if there are any."""
        y_true, scores = np.asarray(y_true), np.asarray(scores)
        by_query = [metric for metric in self._metrics if metric.takes_grades and sizes is not None]
        pooled = [metric for metric in self._metrics if metric not in by_query]
        found = self._of_queries(by_query, y_true, scores, weights, sizes) if by_query else {}
        return found | (self._of_rows(pooled, y_true, scores, weights) if pooled else {})

    def _of_rows(
        self, metrics: list[Record], y_true: Array, scores: Array, weights: Any
    ) -> dict[str, float]:
        settings, classes = self._settings, np.arange(scores.shape[1] if scores.ndim == 2 else 2)
        multilabel = scores.ndim == 2 and y_true.size == scores.size
        of_predictions = [metric.of_predictions for metric in metrics]
        if (len(classes) == 2 or multilabel) and any(of_predictions):
            if y_true.max(initial=0) > 1 and all(of_predictions):
                return self._of_classes(metrics, y_true, scores, weights)
            if not settings.from_logits and not 0 <= scores.min() <= scores.max() <= 1:
                cure = ". For the raw margins of a custom objective, pass from_logits=True"
                reject_improbable("the model's output", scores, True, cure)
            if settings.threshold is None:
                settings = settings._replace(threshold=ABOVE_HALF)
        kind = Kind.LOGITS if settings.from_logits else Kind.PROBABILITIES
        outputs = Outputs(scores, kind, None if multilabel else classes)
        truth = y_true.reshape(scores.shape) if multilabel else y_true
        return outputs.evaluate(metrics, truth, weights, settings)

    def _of_classes(
        self, metrics: list[Record], y_true: Array, y_pred: Array, weights: Any
    ) -> dict[str, float]:
        """XGBoost's "multi:softmax" puts out classes instead of scores."""
        return evaluate(
            y_true,
            y_pred=y_pred,
            metrics=metrics,
            sample_weight=weights,
            zero_division=self._settings.zero_division,
        ).to_dict()

    def _of_queries(
        self, metrics: list[Record], grades: Array, scores: Array, weights: Any, sizes: Any
    ) -> dict[str, float]:
        """A query weighs the mean of its rows. One with no relevant row is left out."""
        queries = np.repeat(np.arange(len(sizes)), sizes)
        names = [metric.name for metric in metrics]
        by = evaluate_groups(grades, scores, groups=queries, metrics=metrics)
        if weights is not None:
            weights = np.bincount(queries, weights)[by.groups] / by.sizes
        every = np.ones(len(by.groups), bool)
        return {name: float(mean_with_stand_in(by[name], weights, every, np.nan)) for name in names}


class LightgbmMetric(_BoosterMetric):
    def __init__(self, call: AdapterCall) -> None:
        super().__init__(call)
        self._directions = {metric.name: metric.direction() for metric in self._metrics}

    # LightGBM's scikit-learn classes count the parameters to decide what to pass.
    def __call__(self, first: Any, second: Any, weights: Any = None, sizes: Any = None) -> Any:
        """Either ``(scores, dataset)`` or ``(y_true, scores, weights, sizes)``."""
        if hasattr(second, "get_label"):
            found = self._score(second.get_label(), first, second.get_weight(), second.get_group())
        else:
            found = self._score(first, second, weights, sizes)
        results = [(name, found[name], higher) for name, higher in self._directions.items()]
        return results[0] if self._is_single else results


class XgboostMetric(_BoosterMetric):
    def __init__(self, call: AdapterCall) -> None:
        super().__init__(call)
        self.__name__ = xgboost_name(self._metrics[0].name)

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        """Either ``(scores, matrix)`` or ``(y_true, scores, sample_weight)``."""
        name = self._metrics[0].name
        if not hasattr(second, "get_label"):
            return self._score(first, second, sample_weight, None)[name]
        weights, sizes = second.get_weight(), np.diff(second.get_uint_info("group_ptr"))
        if len(weights) and len(sizes):  # XGBoost then holds one weight for each query
            weights = np.repeat(weights, sizes)
        known = (array if len(array) else None for array in (weights, sizes))
        return self.__name__, self._score(second.get_label(), first, *known)[name]


def xgboost_name(name: str) -> str:
    """XGBoost writes each result as text, and splits it again at spaces and colons."""
    return re.sub(r"[\s:]", "_", name)
