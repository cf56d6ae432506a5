"""The metrics that can be asked for by name, and how each follows from its summary."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from scoresweep._summaries import formulas
from scoresweep._summaries.averaging import mean_of_defined
from scoresweep._summaries.formulas import Counts, Ratio
from scoresweep._summaries.tally import AVERAGE_PRECISION, KS, PR_METHODS, ROC_AUC
from scoresweep._types import Array
from scoresweep.exceptions import OptionError

AREAS = {
    "roc_auc": ROC_AUC,
    "average_precision": AVERAGE_PRECISION,
    "pr_auc": PR_METHODS["trapezoid"],
    "ks": KS,
}
LOSSES = ("log_loss", "brier")
PER_LABEL = {
    "precision": formulas.PRECISION,
    "recall": formulas.RECALL,
    "specificity": formulas.SPECIFICITY,
    "f1": formulas.F1,
    "jaccard": formulas.JACCARD,
}
WHOLE_TABLE: dict[str, Callable[[Counts], Ratio]] = {
    "accuracy": formulas.accuracy,
    "balanced_accuracy": formulas.balanced_accuracy,
    "mcc": formulas.matthews,
    "kappa": formulas.kappa,
    "youden": formulas.youden,
}
_AVERAGES = ("micro", "macro", "weighted")

HEADLINE_BINARY = (
    "accuracy",
    "balanced_accuracy",
    "precision",
    "recall",
    "specificity",
    "f1",
    "mcc",
)
HEADLINE_MULTICLASS = (*HEADLINE_BINARY[:2], "precision_macro", "recall_macro", "f1_macro", "mcc")


class Metric(NamedTuple):
    name: str
    base: str
    average: str | None

    @property
    def of_counts(self) -> bool:
        return self.base not in AREAS and self.base not in LOSSES

    @property
    def is_binary(self) -> bool:
        """Whether a metric of counts needs a positive class."""
        return self.base == "youden" or (self.base in PER_LABEL and self.average is None)

    @property
    def bounds(self) -> tuple[float, float]:
        least = -1.0 if self.base in ("mcc", "kappa", "youden") else 0.0
        return least, np.inf if self.base == "log_loss" else 1.0

    def from_counts(
        self, counts: Counts, positive: int | None = 1, covered: Array | None = None
    ) -> Array:
        """The value for each table, or NaN.

        An average is over the labels that `covered` marks, by default those with any weight. Within
        it, a label's 0 / 0 counts as 0, as it does by default in the drop-in.
        """
        if self.base in WHOLE_TABLE:
            return WHOLE_TABLE[self.base](counts).value().clip(*self.bounds)
        ratio = PER_LABEL[self.base].ratio
        if self.average is None:
            assert positive is not None
            return ratio(counts.map(lambda values: values[..., positive])).value()
        covered = (
            counts.occurs if covered is None else covered & counts.occurs.any(-1, keepdims=True)
        )
        if self.average == "micro":
            return ratio(counts.map(lambda values: values * covered).pooled()).value()[..., 0]
        values = np.where(covered, ratio(counts).value(0.0), np.nan)
        return mean_of_defined(values, counts.support if self.average == "weighted" else None)


def read_metric(name: object) -> Metric:
    if isinstance(name, str):
        base, _, average = name.rpartition("_")
        if average in _AVERAGES and (base in AREAS or base in PER_LABEL):
            return Metric(name, base, average)
        if any(name in family for family in (AREAS, LOSSES, PER_LABEL, WHOLE_TABLE)):
            return Metric(name, name, None)
    raise OptionError(
        f"unknown metric {name!r}. The known ones are {', '.join([*LOSSES, *WHOLE_TABLE])}, and "
        f"these, which may end in _micro, _macro or _weighted: {', '.join([*AREAS, *PER_LABEL])}"
    )


def read_metrics(names: str | Iterable[str]) -> list[Metric]:
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    metrics = list(dict.fromkeys(map(read_metric, listed)))
    if not metrics:
        raise ValueError("metrics is empty: name at least one")
    return metrics


def wanted_areas(metrics: Iterable[Metric]) -> int:
    return sum({1 << AREAS[metric.base] for metric in metrics if metric.base in AREAS})


def check_inputs(metrics: Iterable[Metric], scores: bool, matrix: bool, hard_labels: bool) -> None:
    """Raise for a metric that needs an input which is not there."""
    for metric in metrics:
        if metric.of_counts and not hard_labels:
            raise ValueError(
                f"{metric.name} scores hard labels: it needs a threshold or predictions"
            )
        if not metric.of_counts and not scores:
            raise ValueError(f"{metric.name} needs y_score")
        if metric.base in AREAS and metric.average and not matrix:
            raise ValueError(
                f"{metric.name} needs a matrix of scores with one true label a row. For binary "
                f"scores use {metric.base}, and for multilabel ones the drop-in functions"
            )


def are_probabilities(dtype: np.dtype[np.generic], low: float, high: float) -> bool:
    """Whether the losses count among the headline metrics of such scores."""
    return dtype.kind == "f" and low >= 0 and high <= 1
