"""Turn a list of names into requests to a source, and its answers into values."""

import functools
from collections.abc import Callable
from enum import Enum
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from scoresweep._catalogue import values
from scoresweep._catalogue.names import Choice, read_name
from scoresweep._catalogue.records import OfEachLabel, OfSums, OfTable, Sees
from scoresweep._data.labels import describe
from scoresweep._summaries.cells import CoveredCounts
from scoresweep._summaries.points import Scale
from scoresweep._summaries.readings import OfSweep, Reads, Swept
from scoresweep._types import Array, ZeroDivision

HEADLINE_OF_SCORES = "roc_auc average_precision pr_auc ks"


class Inputs(NamedTuple):
    """What there is to score. A "pair" is a matrix of two classes, one of which is positive."""

    scores: Literal["vector", "pair", "matrix"] | None
    predictions: bool
    multilabel: bool = False
    by_label: bool = False  # each label is a binary problem of its own
    scale: Scale = Scale.GIVEN


class Scope(Enum):
    """Which rows a sweep is of."""

    POSITIVE = "the positive class against the negative"
    EACH_LABEL = "each label against the rest, along a last axis"
    POOLED = "all the entries of the matrix together"


class Source(Protocol):
    """What supplies summaries. Each may have an axis for labels, groups or resamples."""

    def counts(self, derive: Callable[[CoveredCounts], Array]) -> Array:
        """`derive` of the counts. Many tables may come in parts, joined along the last axis."""

    def sweep(self, scope: Scope, reads: Reads) -> Swept:
        """Binary scores have two labels: the negative and the positive class."""

    def sums(self, formula: OfSums, by_label: bool = False) -> Array:
        """The weighted sum of each of the formula's terms, and then the total weight."""


class Outcome(NamedTuple):
    values: dict[str, Any]  # NaN where undefined
    zeroed: dict[str, str]  # for an average that counted a 0 / 0 as 0, whose it was


class Plan:
    """Make one with `make_plan`. It never changes, so threads and calls can share it."""

    def __init__(self, names: tuple[str, ...], inputs: Inputs, zero_division: ZeroDivision) -> None:
        self.names, self.inputs, self.zero_division = names, inputs, zero_division
        self.choices = [_fit(read_name(name), inputs) for name in names]
        self.counted: list[Choice] = []
        self.swept: dict[Scope, list[Choice]] = {}
        self.summed: list[tuple[Choice, OfSums]] = []
        for choice in self.choices:
            if choice.average == "samples":
                self.summed.append(
                    (choice, values.as_row_sums(choice, zero_division, inputs.scale))
                )
            elif isinstance(choice.formula, OfSums):
                self.summed.append((choice, choice.formula))
            elif isinstance(choice.formula, OfSweep):
                self.swept.setdefault(_scope(choice, inputs), []).append(choice)
            else:
                self.counted.append(choice)
        self.reads = {scope: _reads(own, inputs.scale) for scope, own in self.swept.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers make the plan anew, since formulas do not pickle."""
        return make_plan, (self.names, self.inputs, self.zero_division)

    def run(self, source: Source) -> Outcome:
        outcome = Outcome(dict.fromkeys(self.names), {})
        for scope, reads in self.reads.items():
            self._finish_sweep(scope, source.sweep(scope, reads), outcome)
        for choice, formula in self.summed:
            sums = source.sums(formula)
            outcome.values[choice.name] = formula.finish(*sums)
            counts_as_zero = self.zero_division == "warn" and isinstance(
                choice.formula, OfEachLabel
            )
            if counts_as_zero and sums[-2].any():
                outcome.zeroed[choice.name] = "some rows"
        if self.counted:
            self._count(source, outcome)
        return outcome

    def _finish_sweep(self, scope: Scope, swept: Swept, outcome: Outcome) -> None:
        for choice in self.swept[scope]:
            assert isinstance(choice.formula, OfSweep)
            if scope is Scope.EACH_LABEL:
                value = values.of_each_sweep(choice, swept, self.zero_division)
            else:
                value = choice.formula.value(swept)
                if scope is Scope.POOLED or self.inputs.by_label:
                    weighs = swept.positives + swept.negatives > 0
                    value = np.where(weighs, values.filled(value, self.zero_division), value)
            outcome.values[choice.name] = value

    def _count(self, source: Source, outcome: Outcome) -> None:
        zeroed: dict[str, list[tuple[Array, Array]]] = {}

        def derive(table: CoveredCounts) -> Array:
            found = [values.of_counts(choice, table, self.zero_division) for choice in self.counted]
            for choice, (_, marks) in zip(self.counted, found, strict=True):
                if marks is not False and marks.any():
                    anywhere = marks.reshape(-1, len(table.labels)).any(axis=0)
                    zeroed.setdefault(choice.name, []).append((table.labels, anywhere))
            return np.array([value for value, _ in found])

        for choice, value in zip(self.counted, source.counts(derive), strict=True):
            if self.inputs.by_label and isinstance(choice.formula, OfEachLabel):
                value = values.filled(value, self.zero_division)
            outcome.values[choice.name] = value
            if parts := zeroed.get(choice.name):
                labels = parts[0][0][np.any([marks for _, marks in parts], axis=0)]
                outcome.zeroed[choice.name] = f"the labels {describe(labels)}"


@functools.lru_cache(maxsize=256)
def make_plan(names: tuple[str, ...], inputs: Inputs, zero_division: ZeroDivision = "warn") -> Plan:
    return Plan(names, inputs, zero_division)


@functools.cache
def default_names(
    inputs: Inputs,
    *,
    scores_binary: bool = True,
    probabilities: bool = False,
    predictions_binary: bool = True,
) -> tuple[str, ...]:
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
    return tuple(names.split())


def _fit(choice: Choice, inputs: Inputs) -> Choice:
    """The choice with its formula for these inputs. Raise if it has no meaning for them."""
    if reason := _misfit(choice, inputs):
        raise ValueError(f"{choice.name} {reason}")
    if inputs.multilabel and choice.metric.multilabel:
        return choice._replace(formula=choice.metric.multilabel)
    return choice


def _misfit(choice: Choice, inputs: Inputs) -> str | None:
    formula, bare = choice.formula, choice.with_average(None)
    if inputs.by_label and choice.average:
        return f"is an average over labels, but each label is scored on its own here: use {bare}"
    if choice.of_predictions and not inputs.predictions:
        return "is a metric of predicted labels, so it needs a threshold or predictions"
    if not choice.of_predictions and not inputs.scores:
        return "needs y_score"
    if choice.average == "samples" and not inputs.multilabel:
        return "averages over the labels of each row, so it needs task='multilabel'"
    if isinstance(formula, OfSweep) and choice.average and inputs.scores == "vector":
        return (
            f"needs a matrix of scores. For binary scores use {bare}; for a matrix of true labels, "
            "use evaluate with task='multilabel'"
        )
    if not choice.metric.has_mean and _scope(choice, inputs) is Scope.EACH_LABEL:
        return (
            "would be a mean over labels, which has no meaning here. Use evaluate_labels for each "
            f"label's own value, or {choice.with_average('micro')} for one that all labels share"
        )
    if isinstance(formula, OfSums) and formula.sees is Sees.MATRIX:
        is_multiclass = inputs.scores != "vector" and not inputs.multilabel
        where = "has no value for one label" if inputs.by_label else "is multiclass only"
        return None if is_multiclass else f"ranks the classes of each row, so it {where}"
    if inputs.multilabel and not choice.metric.multilabel:
        if isinstance(formula, OfTable):
            return "needs one class in each row. For each label's own value, use evaluate_labels"
        if isinstance(formula, OfEachLabel) and not choice.average:
            return f"is binary, but the task is multilabel: use {choice.with_average('macro')}"
    return None


def _scope(choice: Choice, inputs: Inputs) -> Scope:
    """With more than two classes, a bare name is the macro mean."""
    if choice.average == "micro":
        return Scope.POOLED
    return Scope.EACH_LABEL if choice.average or inputs.scores == "matrix" else Scope.POSITIVE


def _reads(choices: list[Choice], scale: Scale) -> Reads:
    formulas = [choice.formula for choice in choices if isinstance(choice.formula, OfSweep)]
    return Reads.of((read for formula in formulas for read in formula.reads), scale)
