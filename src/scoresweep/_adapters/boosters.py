"""Evaluation metrics for LightGBM and XGBoost, which number the classes from 0."""

import math
import re
from typing import Any

import numpy as np

from scoresweep._adapters.callers import (
    arguments_of_caller,
    lightgbm_outputs,
    xgboost_maximizes,
    xgboost_outputs,
)
from scoresweep._adapters.outputs import Adapter, AdapterCall, Kind, Outputs
from scoresweep._api.groups import evaluate_groups
from scoresweep._catalogue.averaging import mean_with_stand_in
from scoresweep._catalogue.metric import Record
from scoresweep._data.numbers import reject_improbable
from scoresweep._types import Array

ABOVE_HALF = np.nextafter(0.5, 1)  # both libraries call a probability of exactly a half negative
MARGINS_CURE = "If they are logits, pass from_logits=True"
# LightGBM blends results of one name. Its average_precision has the same value as ours.
LIGHTGBM_NAMES = re.compile(
    r"(ndcg|map)@\d+|auc(_mu)?|(binary|multi)_(logloss|error)|cross_entropy(_lambda)?|l1|l2|r2|rmse"
    r"|mape|huber|fair|quantile|poisson|tweedie|gamma(_deviance)?|kullback_leibler"
)
# Those that XGBoost would take for gains, and those of its own losses.
XGBOOST_NAMES = re.compile(r"(auc|pre|map|ndcg).*|m?logloss|m?error|rmsl?e|mae|mphe")


class _BoosterMetric(Adapter):
    def _score(
        self, y_true: Any, scores: Any, weights: Any, sizes: Any, kind: Kind
    ) -> dict[str, float]:
        """`sizes` are those of the query groups, if there are any."""
        y_true, scores = np.asarray(y_true), np.asarray(scores)
        is_ranking = sizes is not None and kind is not Kind.CLASSES
        by_query = [metric for metric in self._metrics if metric.takes_grades and is_ranking]
        pooled = [metric for metric in self._metrics if metric not in by_query]
        found = self._of_queries(by_query, y_true, scores, weights, sizes) if by_query else {}
        found |= self._of_rows(pooled, y_true, scores, weights, kind) if pooled else {}
        if undefined := [name for name, value in found.items() if math.isnan(value)]:
            raise ValueError(
                f"the evaluation rows lack a class, so {undefined[0]} is undefined in every round "
                "and cannot choose one. Evaluate on other rows, or pass zero_division"
            )
        return found

    def _of_rows(
        self, metrics: list[Record], y_true: Array, scores: Array, weights: Any, kind: Kind
    ) -> dict[str, float]:
        settings, classes = self._settings, np.arange(scores.shape[1] if scores.ndim == 2 else 2)
        multilabel = scores.ndim == 2 and y_true.size == scores.size
        is_cut = len(classes) == 2 or multilabel
        if kind is Kind.CLASSES:
            _check_classes(metrics, settings.threshold)
        elif scores.ndim == 1 and y_true.max(initial=0) > 1:
            raise ValueError(
                f"{metrics[0].name} needs truth of 0 and 1 beside one score per row, but the truth "
                f"holds {y_true.max():g}. Grades need query groups, and a metric such as ndcg@10"
            )
        elif settings.from_logits is not None:
            kind = Kind.LOGITS if settings.from_logits else Kind.PROBABILITIES
        elif kind is Kind.DECISIONS:
            _check_margins(metrics, is_cut)
        if kind is not Kind.CLASSES and is_cut and any(metric.of_predictions for metric in metrics):
            if kind is Kind.PROBABILITIES and not 0 <= scores.min() <= scores.max() <= 1:
                reject_improbable("the model's output", scores, True, f". {MARGINS_CURE}")
            if settings.threshold is None:
                settings = settings._replace(threshold=ABOVE_HALF)
        outputs = Outputs(scores, kind, None if multilabel else classes)
        truth = y_true.reshape(scores.shape) if multilabel else y_true
        return outputs.evaluate(metrics, truth, weights, settings)

    def _of_queries(
        self, metrics: list[Record], grades: Array, scores: Array, weights: Any, sizes: Any
    ) -> dict[str, float]:
        """A query weighs the mean of its rows. One with no relevant row is left out."""
        queries = np.repeat(np.arange(len(sizes)), sizes)
        zero_division = self._settings.zero_division
        by = evaluate_groups(
            grades, scores, groups=queries, metrics=metrics, zero_division=zero_division
        )
        if weights is not None:
            weights = np.bincount(queries, weights)[by.groups] / by.sizes
        return {
            metric.name: float(mean_with_stand_in(by[metric.name], weights, None, math.nan))
            for metric in metrics
        }


def _check_classes(metrics: list[Record], threshold: Any) -> None:
    for metric in metrics:
        if threshold is not None or not metric.of_predictions:
            raise ValueError(
                f"{metric.name if threshold is None else 'threshold'} needs scores, but this "
                "objective puts out classes. Use multi:softprob or binary:logistic"
            )


def _check_margins(metrics: list[Record], is_cut: bool) -> None:
    """Margins are in order from row to row or, in a multiclass task, only within each row."""
    for metric in metrics:
        if is_cut:
            needs_more = metric.of_predictions or metric.needs_values
        else:
            needs_more = not (metric.of_predictions or metric.ranks_classes)
        if needs_more:
            raise ValueError(
                f"{metric.name} needs probabilities, but this objective puts out raw margins. "
                f"{MARGINS_CURE}, and if they are probabilities already, from_logits=False"
            )


def _distinct(name: str, taken: re.Pattern[str]) -> str:
    return f"scoresweep_{name}" if taken.fullmatch(name) else name


class LightgbmMetric(_BoosterMetric):
    def __init__(self, call: AdapterCall) -> None:
        super().__init__(call)
        self._directions = {metric.name: metric.direction() for metric in self._metrics}

    # LightGBM's scikit-learn classes count the parameters to decide what to pass.
    def __call__(self, first: Any, second: Any, weights: Any = None, sizes: Any = None) -> Any:
        """Either ``(scores, dataset)`` or ``(y_true, scores, weights, sizes)``."""
        rows = first, second, weights, sizes
        if hasattr(second, "get_label"):
            rows = second.get_label(), first, second.get_weight(), second.get_group()
        found = self._score(*rows, lightgbm_outputs())
        results = [
            (_distinct(name, LIGHTGBM_NAMES), found[name], higher)
            for name, higher in self._directions.items()
        ]
        return results[0] if self._is_single else results


class XgboostMetric(_BoosterMetric):
    """Always a loss, which is what XGBoost takes a custom metric for."""

    def __init__(self, call: AdapterCall) -> None:
        super().__init__(call)
        name = re.sub(r"[\s:]", "_", self._metrics[0].name)  # XGBoost splits its log at these
        is_negated = self._metrics[0].higher_is_better
        self._name = f"neg_{name}" if is_negated else _distinct(name, XGBOOST_NAMES)

    @property
    def __name__(self) -> str:
        """The checks are here, since XGBRanker reads only the name on its caller's thread."""
        if arguments_of_caller("xgboost", "XGBRanker.score"):
            raise ValueError(
                f"XGBRanker.score would return {self._name}, a loss, and a search would keep the "
                "worst model. Give the search a scoring, or use one of XGBoost's own metrics"
            )
        if xgboost_maximizes(self._name):
            raise ValueError(f"{self._name} is a loss: leave out maximize=True")
        return self._name

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        """Either ``(scores, matrix)`` or ``(y_true, scores, sample_weight)``."""
        if not hasattr(second, "get_label"):
            return self._loss(first, second, sample_weight, None)
        weights, sizes = second.get_weight(), np.diff(second.get_uint_info("group_ptr"))
        if len(weights) and len(sizes):  # XGBoost then holds one weight for each query
            weights = np.repeat(weights, sizes)
        known = (array if len(array) else None for array in (weights, sizes))
        return self.__name__, self._loss(second.get_label(), first, *known)

    def _loss(self, y_true: Any, scores: Any, weights: Any, sizes: Any) -> float:
        metric, kind = self._metrics[0], xgboost_outputs()
        higher_is_better = metric.direction()
        if arguments_of_caller("xgboost", "ltr_metric_decorator.<locals>.inner.<locals>.task"):
            # XGBRanker passes one query at a time, and its mean can leave none out.
            if metric.takes_grades and not np.any(y_true > 0):
                return -float(self._settings.zero_division == 1)
            sizes, kind = [len(scores)], Kind.DECISIONS
        value = self._score(y_true, scores, weights, sizes, kind)[metric.name]
        return -value if higher_is_better else value
