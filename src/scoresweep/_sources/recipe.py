"""What an accumulator was asked for, and so what it must keep."""

import copy
from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.names import Metrics, read_metrics
from scoresweep._catalogue.plan import Plan
from scoresweep._data.labels import describe, plain, read_label_list
from scoresweep._data.settings import Settings, cut_of, is_listed, listed_thresholds
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.summary import Schema

SETTINGS = (
    "task",
    "class_axis",
    "from_logits",
    "threshold",
    "labels",
    "pos_label",
    "ignore_label",
    "zero_division",
)


class Needs(NamedTuple):
    plans: tuple[Plan, ...]  # whose sums are taken from each batch
    rows: bool  # whether the rows are kept
    label_metrics: tuple[Record, ...]  # the default of `evaluate_labels`, if metrics were named
    grades: bool = False  # whether the truth may be grades


class Recipe(NamedTuple):
    settings: Settings
    metrics: tuple[Record, ...] | None

    @classmethod
    def of(cls, settings: Settings, metrics: Metrics | None) -> "Recipe":
        """Checked, and sharing nothing that the caller could change."""
        settings.check()
        threshold, labels = copy.deepcopy(settings.threshold), settings.labels
        if threshold is not None:
            for value in listed_thresholds(threshold) if is_listed(threshold) else [threshold]:
                cut_of(value, settings.from_logits)
        listed = None if labels is None else read_label_list(labels, None)
        chosen = None if metrics is None else read_metrics(metrics)
        if is_listed(settings.ignore_label):
            settings = settings._replace(ignore_label=settings.ignored)
        return cls(settings._replace(threshold=threshold, labels=listed), chosen)

    def fields(self) -> dict[str, Any]:
        """The arguments that make it, with any thresholds in a list."""
        fields = {name: getattr(self.settings, name) for name in SETTINGS}
        if is_listed(fields["threshold"]):
            fields["threshold"] = listed_thresholds(fields["threshold"])
        names = tuple(metric.stored_name for metric in self.metrics or ())
        return fields | {"metrics": names or None}

    def differs(self, fields: dict[str, Any], name: str) -> bool:
        return bool(_comparable(name, self.fields()[name]) != _comparable(name, fields[name]))

    def check_like(self, fields: dict[str, Any], action: str, whose: str) -> None:
        for name, value in self.fields().items():
            if self.differs(fields, name):
                raise ValueError(
                    f"cannot {action}, because {name} differs: this Accumulator has "
                    f"{_shown(value)}, and {whose} has {_shown(fields[name])}"
                )

    @property
    def label_metrics(self) -> tuple[Record, ...]:
        """The metrics without their averages."""
        return tuple(dict.fromkeys(metric.with_average(None) for metric in self.metrics or ()))

    def needs(self, schema: Schema) -> Needs:
        """Raise if a metric has no meaning for such rows, neither over all nor for each label."""
        if self.metrics is None:
            return Needs((), bool(schema.scores) or schema.multilabel, (), schema.has_groups)
        blank = schema.blank(self.settings)
        whole, only_each = [], []
        for metric in self.metrics:
            if (refusal := _refusal(blank, metric, by_label=False)) is None:
                whole.append(metric)
            elif _refusal(blank, metric, by_label=True) is None:
                only_each.append(metric)
            else:
                raise refusal
        each = [
            metric for metric in self.label_metrics if not _refusal(blank, metric, by_label=True)
        ]
        plans = [
            blank.plan(names, by_label)
            for by_label, names in ((False, whole), (True, only_each))
            if names
        ]
        if any(plan.of_curves for plan in plans):
            grades = schema.scores == "vector" and all(m.takes_grades for m in self.metrics)
            return Needs(tuple(plans), True, tuple(each), grades)
        each = [metric for metric in each if not blank.plan(metric, True).of_curves]
        if schema.scores == "matrix" and not schema.multilabel:
            # Each class's own loss would take a logarithm for every entry, not one for every row.
            each = [
                metric
                for metric in each
                if metric in only_each or blank.plan(metric, True).of_counts
            ]
        by_label = [blank.plan(each, True)] if each else []
        plans = [plan.with_variances() for plan in (*plans[: bool(whole)], *by_label)]
        return Needs(tuple(plans), False, tuple(each))


def _refusal(blank: Problem, metric: Record, by_label: bool) -> ValueError | None:
    """Some terms say only when they see a row that they have no meaning for it."""
    try:
        for _, formula in blank.plan(metric, by_label).of_sums:
            if metric.function is None:
                blank.terms(formula, by_label).sums()
    except ValueError as error:
        return error
    return None


def _comparable(name: str, value: Any) -> Any:
    if name == "metrics":
        return value and set(value)
    if name == "from_logits":  # None and False keep the same rows
        return bool(value)
    if name == "ignore_label":
        return {x if x == x else None for x in Settings(ignore_label=value).ignored}
    if isinstance(value, (list, np.ndarray)):
        return [plain(item) for item in value]
    return "NaN" if value != value else plain(value)


def _shown(value: Any) -> str:
    return describe(value) if isinstance(value, (list, tuple, np.ndarray)) else repr(plain(value))
