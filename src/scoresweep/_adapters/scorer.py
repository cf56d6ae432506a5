"""A scorer for scikit-learn, made from its public protocol alone."""

import importlib
from typing import Any, Self

import numpy as np

from scoresweep._adapters.outputs import Adapter, AdapterCall, Kind, Outputs
from scoresweep._catalogue.metric import Record
from scoresweep._data.numbers import reject_improbable
from scoresweep._types import Array, ArrayLike

METHODS = {"predict_proba": Kind.PROBABILITIES, "decision_function": Kind.DECISIONS}


class Scorer(Adapter):
    def __init__(self, call: AdapterCall) -> None:
        super().__init__(call)
        if self._is_single:
            self._metrics[0].direction()
        # A model of one class against the rest may give rows that do not add up to 1.
        self._settings = self._settings._replace(from_logits=False)
        self._weight_request: bool | str | None = True
        by_threshold = self._settings.threshold is not None
        self._of_labels = [m for m in self._metrics if m.of_predictions and not by_threshold]
        self._of_scores = [metric for metric in self._metrics if metric not in self._of_labels]

    def __call__(
        self, estimator: Any, X: Any, y_true: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float | dict[str, float]:
        found: dict[str, float] = {}
        multilabel = np.shape(y_true)[1:] not in ((), (1,))
        # An estimator that is no classifier, such as an outlier detector, scores the class 1.
        classes = getattr(estimator, "classes_", np.arange(2))
        if self._of_labels:
            outputs = Outputs(estimator.predict(X), Kind.CLASSES, None if multilabel else classes)
            found |= outputs.evaluate(self._of_labels, y_true, sample_weight, self._settings)
        if self._of_scores:
            outputs = self._outputs(estimator, X, classes, multilabel)
            found |= outputs.evaluate(self._of_scores, y_true, sample_weight, self._settings)
        signed = {
            metric.name: -found[metric.name]
            if metric.higher_is_better is False
            else found[metric.name]
            for metric in self._metrics
        }
        return signed[self._metrics[0].name] if self._is_single else signed

    def _outputs(self, estimator: Any, X: Any, classes: Any, multilabel: bool) -> Outputs:
        method = self._method(estimator, multiclass=not multilabel and len(classes) > 2)
        scores = getattr(estimator, method)(X)
        if multilabel and isinstance(scores, list):  # a matrix of two classes for each label
            scores = np.column_stack(list(map(_positive_column, scores, classes)))
        scores = np.asarray(scores)
        # Under a custom objective, LightGBM's predict_proba gives raw margins.
        needs_scale = scores.ndim == 2 or any(map(_needs_probabilities, self._of_scores))
        if method == "predict_proba" and needs_scale and not 0 <= scores.min() <= scores.max() <= 1:
            reject_improbable("the output of predict_proba", scores)
        return Outputs(scores, METHODS[method], None if multilabel else np.asarray(classes))

    def _method(self, estimator: Any, multiclass: bool) -> str:
        """Decision values never saturate, so they rank best. But classes compete in a softmax."""
        methods = list(METHODS)
        neediest = next(filter(_needs_probabilities, self._of_scores), None)
        if neediest:
            methods.remove("decision_function")
        elif not multiclass and not any(metric.needs_values for metric in self._of_scores):
            methods.reverse()
        for method in methods:
            if not hasattr(estimator, method):
                continue
            if method == "decision_function" and multiclass and _is_one_vs_one(estimator):
                raise ValueError(
                    f"{self._of_scores[0].name} needs a score for each class, but this model "
                    "gives one for each pair of classes. Set decision_function_shape='ovr'"
                )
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


def _is_one_vs_one(estimator: Any) -> bool:
    """Three classes have three pairs, so the shape of the decision values does not tell."""
    if hasattr(estimator, "steps"):
        return _is_one_vs_one(estimator.steps[-1][1])
    for wrapped in "best_estimator_", "final_estimator_", "estimator_":
        if hasattr(estimator, wrapped):
            return _is_one_vs_one(getattr(estimator, wrapped))
    return getattr(estimator, "decision_function_shape", None) == "ovo"


def _positive_column(probabilities: Array, classes: Array) -> Array:
    """A label that was never 1 in training has no column for it."""
    return np.asarray(probabilities[:, np.asarray(classes) == 1].sum(axis=1))
