"""Turn a list of names into requests to a source, and its answers into values."""

import functools
from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from scoresweep._catalogue import values
from scoresweep._catalogue.formulas import OfCurve, OfEachLabel, OfSums, OfTable, Takes
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.names import read_metric
from scoresweep._data.labels import describe
from scoresweep._lazy import lazy
from scoresweep._messages import Message
from scoresweep._summaries.counts import CoveredCounts
from scoresweep._summaries.curves import Scale
from scoresweep._summaries.statistics import CurveValues, Statistics
from scoresweep._types import Array, ZeroDivision
from scoresweep.exceptions import InputError

HEADLINE_OF_SCORES = "roc_auc average_precision pr_auc ks"


class Inputs(NamedTuple):
    """What there is to score. A "pair" is a matrix of two classes, one of which is positive."""

    scores: Literal["vector", "pair", "matrix"] | None
    predictions: bool
    multilabel: bool = False
    by_label: bool = False  # each label is a binary problem of its own
    scale: Scale = Scale.GIVEN
    variances: bool = False  # whether the summaries must also serve intervals, with the rows gone
    gains: bool = False  # whether the rows are a view of grades, for the tops that add them up


class Scope(Enum):
    """Which rows a sweep is of."""

    POSITIVE = "the positive class against the negative"
    EACH_LABEL = "each label against the rest, along a last axis"
    POOLED = "all the entries of the matrix together"

    __hash__ = object.__hash__  # an Enum's own is written in Python, which small calls notice


class Source(Protocol):
    """What supplies summaries. Each may have an axis for labels, groups or resamples."""

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        """`derive` of the counts. Many tables may come in parts, joined along the last axis."""

    def sweep(self, scope: Scope, statistics: Statistics) -> CurveValues:
        """Binary scores have two labels: the negative and the positive class."""

    def sums(self, formula: OfSums, by_label: bool = False) -> Array:
        """The weighted sum of each of the formula's terms, and then the total weight."""


class Outcome(NamedTuple):
    values: dict[str, Any]  # NaN where undefined
    zeroed: dict[str, str]  # for an average that counted a 0 / 0 as 0, whose it was


class Plan:
    """Make one with `make_plan`. It never changes, so threads and calls can share it."""

    def __init__(
        self, metrics: tuple[Record, ...], inputs: Inputs, zero_division: ZeroDivision
    ) -> None:
        self.given, self.inputs, self.zero_division = metrics, inputs, zero_division
        self.metrics = tuple(_fit(metric, inputs) for metric in metrics)
        self.names = tuple(metric.name for metric in metrics)
        self.of_counts: list[Record] = []
        self.of_curves: dict[Scope, list[Record]] = {}
        self.of_sums: list[tuple[Record, OfSums]] = []
        for metric in self.metrics:
            if metric.averaging == "samples":
                self.of_sums.append(
                    (metric, values.as_row_sums(metric, zero_division, inputs.scale))
                )
            elif isinstance(metric.formula, OfSums):
                self.of_sums.append((metric, metric.formula))
            elif isinstance(metric.formula, OfCurve):
                self.of_curves.setdefault(_scope(metric, inputs), []).append(metric)
            else:
                self.of_counts.append(metric)
        self.statistics = {
            scope: _statistics(metrics_of_scope, inputs)
            for scope, metrics_of_scope in self.of_curves.items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers make the plan anew, since formulas do not pickle."""
        return make_plan, (self.given, self.inputs, self.zero_division)

    @lazy
    def has_tops(self) -> bool:
        """Whether any of its metrics is of the top rows."""
        return any(statistics.tops for statistics in self.statistics.values())

    @property
    def takes_grades(self) -> bool:
        return all(metric.takes_grades for metric in self.metrics)

    @property
    def of_cells(self) -> list[Record]:
        """Sums that batches take from their contingency table, once all the classes are known."""
        return [metric for metric, formula in self.of_sums if formula.takes is Takes.RANKS]

    @property
    def needs_cells(self) -> bool:
        return bool(self.of_cells or (self.inputs.variances and self.of_counts))

    def with_variances(self) -> "Plan":
        return make_plan(self.given, self.inputs._replace(variances=True), self.zero_division)

    def needs_rows_for_interval(self, metric: Record) -> str | None:
        """Why its interval follows from no summary, if so."""
        formula = dict(self.of_sums).get(metric)
        if metric in self.of_counts or (formula and formula.averaged):  # which has a sum per bin
            return "the labels of one row go together" if self.inputs.multilabel else None
        if formula and ("influence" in metric.closed_forms or metric.averaging == "samples"):
            return None
        if metric.takes_grades:
            return "a metric of the top rows has none"
        if "influence" not in metric.closed_forms:
            return "it comes from the bootstrap"
        is_binary = metric in self.of_curves.get(Scope.POSITIVE, ())
        return None if is_binary else "the curves of the labels share their rows"

    def run(self, source: Source) -> Outcome:
        outcome = Outcome(dict.fromkeys(self.names), {})
        for scope, statistics in self.statistics.items():
            self._finish_sweep(scope, source.sweep(scope, statistics), outcome)
        for metric, formula in self.of_sums:
            sums = source.sums(formula)
            outcome.values[metric.name] = formula.finish(*sums)
            counts_as_zero = self.zero_division == "warn" and isinstance(
                metric.formula, OfEachLabel
            )
            if counts_as_zero and sums[-2].any():
                outcome.zeroed[metric.name] = "some rows"
        if self.of_counts:
            self._count(source, outcome)
        for metric in self.metrics if self.zero_division in (0, 1) else ():
            if metric.has_mean:  # which a threshold has not
                value = outcome.values[metric.name]
                outcome.values[metric.name] = values.filled(value, self.zero_division)
        return outcome

    def _finish_sweep(self, scope: Scope, curve_values: CurveValues, outcome: Outcome) -> None:
        for metric in self.of_curves[scope]:
            assert isinstance(metric.formula, OfCurve)
            if scope is Scope.EACH_LABEL:
                value = values.of_each_sweep(metric, curve_values, self.zero_division)
            else:
                value = metric.formula.value(curve_values)
            outcome.values[metric.name] = value

    def _count(self, source: Source, outcome: Outcome) -> None:
        zeroed: dict[str, list[tuple[Array, Array]]] = {}

        def derive(table: CoveredCounts) -> Array:
            found = [
                values.of_counts(metric, table, self.zero_division) for metric in self.of_counts
            ]
            for metric, (_, marks) in zip(self.of_counts, found, strict=True):
                if marks is not False and marks.any():
                    anywhere = marks.reshape(-1, len(table.labels)).any(axis=0)
                    zeroed.setdefault(metric.name, []).append((table.labels, anywhere))
            return np.array([value for value, _ in found])

        for metric, value in zip(self.of_counts, source.counts(derive), strict=True):
            outcome.values[metric.name] = value
            if parts := zeroed.get(metric.name):
                labels = parts[0][0][np.any([marks for _, marks in parts], axis=0)]
                outcome.zeroed[metric.name] = f"the labels {describe(labels)}"


_cached_plan = functools.lru_cache(maxsize=256)(Plan)


def make_plan(
    metrics: tuple[Record, ...], inputs: Inputs, zero_division: ZeroDivision = "warn"
) -> Plan:
    """A plan with a user's function is not kept, since that may hold on to any amount of data."""
    for metric in metrics:
        if metric.function is not None:
            return Plan(metrics, inputs, zero_division)
    return _cached_plan(metrics, inputs, zero_division)


@functools.cache
def default_metrics(
    inputs: Inputs,
    *,
    scores_binary: bool = True,
    probabilities: bool = False,
    predictions_binary: bool = True,
) -> tuple[Record, ...]:
    """The headline metrics. `*_binary` says whether that input has a positive class."""
    names = ""
    if inputs.scores:
        names += HEADLINE_OF_SCORES if scores_binary else "roc_auc_macro average_precision_macro"
        names += " log_loss brier" if probabilities else ""
    if inputs.predictions and predictions_binary:
        names += " accuracy balanced_accuracy precision recall specificity f1 mcc"
    elif inputs.predictions and inputs.multilabel:
        names += " accuracy hamming_loss precision_macro recall_macro f1_macro f1_micro"
    elif inputs.predictions:
        names += " accuracy balanced_accuracy precision_macro recall_macro f1_macro mcc"
    return tuple(map(read_metric, names.split()))


def shared_metrics(plans: list[Plan]) -> tuple[Record, ...]:
    """Of several models, whose headline metrics differ if only some give probabilities."""
    return tuple(metric for metric in plans[0].given if all(metric in p.given for p in plans))


def _fit(metric: Record, inputs: Inputs) -> Record:
    """The choice with its formula for these inputs. Raise if it has no meaning for them."""
    if metric.averaging and isinstance(metric.formula, OfSums) and metric.formula.averaged:
        metric = replace(metric, formula=metric.formula.averaged)
    if metric.two_classes and (inputs.by_label or inputs.multilabel):
        metric = replace(metric, formula=metric.two_classes)
    if reason := _misfit(metric, inputs):
        raise InputError(Message("{} {}", metric.name, reason))
    if inputs.multilabel and metric.multilabel:
        return replace(metric, formula=metric.multilabel)
    return metric


def _misfit(metric: Record, inputs: Inputs) -> str | None:
    formula, bare = metric.formula, metric.name_with(None)
    if inputs.by_label and metric.averaging:
        return f"is an average over labels, but each label is scored on its own here: use {bare}"
    if metric.of_predictions and not inputs.predictions:
        return Message("is a metric of predicted labels, so it needs {a threshold or predictions}")
    if not metric.of_predictions and not inputs.scores:
        return Message("{needs y_score}")
    if metric.averaging == "samples" and not inputs.multilabel:
        if metric.of_predictions or inputs.scores == "vector":
            return Message("averages over the labels of each row, so it needs {task='multilabel'}")
    elif metric.takes_grades and not metric.averaging and inputs.scores == "matrix":
        return (
            f"is ambiguous for a matrix of scores: use {metric.name_with('samples')} to rank the "
            f"columns within each row, or {metric.name_with('macro')} to rank the rows within each "
            "column"
        )
    if isinstance(formula, OfCurve) and metric.averaging and inputs.scores == "vector":
        return Message(
            "needs a matrix of scores. For binary scores use {}; for a matrix of true labels, "
            "use evaluate with {task='multilabel'}",
            bare,
        )
    if not metric.has_mean and _scope(metric, inputs) is Scope.EACH_LABEL:
        return Message(
            "would be a mean over labels, which has no meaning here. Use {evaluate_labels} "
            "for each label's own value, or {} for one that all labels share",
            metric.name_with("micro"),
        )
    if metric.ranks_classes:
        is_multiclass = inputs.scores != "vector" and not inputs.multilabel
        where = "has no value for one label" if inputs.by_label else "is multiclass only"
        return None if is_multiclass else f"ranks the classes of each row, so it {where}"
    if inputs.multilabel and not metric.multilabel:
        if isinstance(formula, OfTable):
            return Message(
                "needs one class in each row. For each label's own value, use {evaluate_labels}"
            )
        if isinstance(formula, OfEachLabel) and not metric.can_average:
            return Message("is binary, but the task is multilabel: use {evaluate_labels}")
        if isinstance(formula, OfEachLabel) and not metric.averaging:
            return f"is binary, but the task is multilabel: use {metric.name_with('macro')}"
    return None


def _scope(metric: Record, inputs: Inputs) -> Scope:
    """With more than two classes, a bare name is the macro mean."""
    if metric.averaging == "micro":
        return Scope.POOLED
    return Scope.EACH_LABEL if metric.averaging or inputs.scores == "matrix" else Scope.POSITIVE


def _statistics(metrics: list[Record], inputs: Inputs) -> Statistics:
    formulas = [metric.formula for metric in metrics if isinstance(metric.formula, OfCurve)]
    wanted = [statistic for formula in formulas for statistic in formula.statistics]
    for formula in formulas if inputs.variances else ():
        wanted += formula.smooth.variances if formula.smooth else []
    if inputs.gains:
        ideals = [top for top in Statistics.of(wanted).tops if top.ideal]
        wanted = [top._replace(ideal=False, of_gains=True) for top in ideals]
    return Statistics.of(wanted, inputs.scale)
