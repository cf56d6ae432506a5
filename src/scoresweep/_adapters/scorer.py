"""A scorer for scikit-learn, made from its public protocol alone."""

import importlib
from typing import Any, Self

import numpy as np

from scoresweep._adapters.outputs import Adapter, AdapterCall, Kind, Outputs
from scoresweep._api.whole import evaluate
from scoresweep._catalogue.metric import Record
from scoresweep._types import Array, ArrayLike

METHODS = {"predict_proba": Kind.PROBABILITIES, "decision_function": Kind.DECISIONS}


class Scorer(Adapter):
    def __init__(self, call: AdapterCall) -> None:
        super().__init__(call)
        if self._is_single:
            self._metrics[0].direction()
        self._weight_request: bool | str | None = True
        by_threshold = self._settings.threshold is not None
        self._of_labels = [m for m in self._metrics if m.of_predictions and not by_threshold]
        self._of_scores = [metric for metric in self._metrics if metric not in self._of_labels]

    def __call__(
        self, estimator: Any, X: Any, y_true: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float | dict[str, float]:
        found: dict[str, float] = {}
        multilabel = np.shape(y_true)[1:] not in ((), (1,))
        if self._of_labels:
            found |= evaluate(
                y_true,
                y_pred=estimator.predict(X),
                metrics=self._of_labels,
                pos_label=self._settings.pos_label,
                sample_weight=sample_weight,
                task="multilabel" if multilabel else None,
                zero_division=self._settings.zero_division,
            )
        if self._of_scores:
            outputs = self._outputs(estimator, X, multilabel)
            found |= outputs.evaluate(self._of_scores, y_true, sample_weight, self._settings)
        signed = {
            metric.name: -found[metric.name]
            if metric.higher_is_better is False
            else found[metric.name]
            for metric in self._metrics
        }
        return signed[self._metrics[0].name] if self._is_single else signed

    def _outputs(self, estimator: Any, X: Any, multilabel: bool) -> Outputs:
        # An estimator that is no classifier, such as an outlier detector, scores the class 1.
        classes: Any = getattr(estimator, "classes_", np.arange(2))
        method = self._method(estimator, multiclass=not multilabel and len(classes) > 2)
        scores = getattr(estimator, method)(X)
        if not multilabel:
            return Outputs(np.asarray(scores), METHODS[method], np.asarray(classes))
        if isinstance(scores, list):  # a matrix of two classes for each label
            scores = np.column_stack(list(map(_positive_column, scores, classes)))
        return Outputs(scores, METHODS[method], None)

    def _method(self, estimator: Any, multiclass: bool) -> str:
        """Decision values never saturate, so they rank best. But classes compete in a softmax."""
        methods = list(METHODS)
        neediest = next(filter(_needs_probabilities, self._of_scores), None)
        if neediest:
            methods.remove("decision_function")
        elif not multiclass and not any(metric.needs_values for metric in self._of_scores):
            methods.reverse()
        for method in methods:
            if hasattr(estimator, method):
                return method
        raise AttributeError(
            f"{(neediest or self._of_scores[0]).name} needs {' or '.join(methods)}, which "
            f"{type(estimator).__name__} lacks"
        )

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether, or under which name, metadata routing passes weights to this scorer."""
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        routing = importlib.import_module("sklearn.utils.metadata_routing")
        request = routing.MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        """A search asks this of each scorer in a dict, when routing is off."""
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"sample_weight": self._weight_request}

    def __setstate__(self, request: dict[str, Any]) -> None:
        self.set_score_request(**request)


def _needs_probabilities(metric: Record) -> bool:
    """A metric of hard labels is asked about only if a threshold makes them."""
    return metric.of_predictions or metric.needs_probabilities


def _positive_column(probabilities: Array, classes: Array) -> Array:
    """A label that was never 1 in training has no column for it."""
    return np.asarray(probabilities[:, np.asarray(classes) == 1].sum(axis=1))
