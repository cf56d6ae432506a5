"""The grammar of names: `[prefix]stem[_average][@parameter]`, as in `recall_macro@fpr=0.1`."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from scoresweep._catalogue import of_calibration, of_counts, of_points, of_sums, of_sweep, of_top
from scoresweep._catalogue.records import Formula, Metric, OfEachLabel, OfSums, OfTable, Sees
from scoresweep._data.options import check_count, check_real
from scoresweep._summaries.readings import OfSweep, Reads
from scoresweep._summaries.search import Best
from scoresweep._summaries.top_rows import Top
from scoresweep.exceptions import OptionError

_FAMILIES = of_sweep, of_sums, of_counts, of_points, of_top, of_calibration
CATALOGUE: list[Metric] = [record for family in _FAMILIES for record in family.RECORDS]
AVERAGES = ("micro", "macro", "weighted", "samples")
_BRACES = re.compile(r"\{(\w+)\}")
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


class Choice(NamedTuple):
    """A metric as a caller named it."""

    name: str
    metric: Metric
    formula: Formula
    average: str | None

    @property
    def of_predictions(self) -> bool:
        if isinstance(self.formula, OfSums):
            return self.formula.sees is Sees.COUNTS
        return isinstance(self.formula, (OfEachLabel, OfTable))

    @property
    def needs_probabilities(self) -> bool:
        if isinstance(self.formula, OfSweep):
            return any(fold.needs_probabilities for fold in Reads.of(self.formula.reads).folds)
        return isinstance(self.formula, OfSums) and self.formula.sees is Sees.PROBABILITIES

    @property
    def takes_grades(self) -> bool:
        return isinstance(self.formula, OfSweep) and isinstance(self.formula.reads[0], Top)

    @property
    def has_limit(self) -> bool:
        read = self.formula.reads[0] if isinstance(self.formula, OfSweep) else None
        return isinstance(read, Best) and bool(read.goal.limits)

    @property
    def can_average(self) -> bool:
        return isinstance(self.formula, (OfEachLabel, OfSweep))

    def with_average(self, average: str | None) -> str:
        """This name with another average, or with none."""
        stem, at, parameter = self.name.partition("@")
        stem = stem.removesuffix(f"_{self.average}")
        return f"{stem}{f'_{average}' if average else ''}{at}{parameter}"


def read_names(names: str | Iterable[str]) -> tuple[str, ...]:
    listed = tuple(names if isinstance(names, Iterable) and not isinstance(names, str) else [names])
    for name in listed:
        if not isinstance(name, str):
            raise OptionError(f"a metric is named by a string such as 'roc_auc', not by {name!r}")
    if not listed:
        raise ValueError("metrics is empty: name at least one")
    return tuple(dict.fromkeys(listed))


def read_name(name: str) -> Choice:
    read_names([name])
    head, at, parameter = name.partition("@")
    stem, _, suffix = head.rpartition("_")
    stem, average = (stem, suffix) if suffix in AVERAGES else (head, None)
    if not (choice := _look_up(name, stem + at + parameter, average)):
        raise OptionError(
            f"unknown metric {name!r}. {_suggestion(name)}list_metrics() lists every name"
        )
    if average and not choice.can_average:
        raise OptionError(
            f"{name} has no meaning, since {choice.with_average(None)} is not an average over "
            "labels. For each label's own value, use evaluate_labels"
        )
    return choice


def example_name(metric: Metric) -> str:
    return _BRACES.sub(str(metric.parameter and metric.parameter.example), metric.name)


def _look_up(name: str, bare: str, average: str | None) -> Choice | None:
    for metric in CATALOGUE:
        if not callable(metric.formula) and bare in (metric.name, *metric.aliases):
            return Choice(name, metric, metric.formula, average)
    for metric in CATALOGUE:
        if callable(metric.formula):
            before, title, after = _BRACES.split(metric.name)
            if found := re.fullmatch(f"{re.escape(before)}({_NUMBER}){re.escape(after)}", bare):
                value = _parameter(metric, f"{title} in {name!r}", float(found[1]))
                return Choice(name, metric, metric.formula(value), average)
    for prefix, derive in of_points.PREFIXES.items():
        if bare.startswith(prefix) and (rest := _look_up(name, bare.removeprefix(prefix), average)):
            if not (derived := derive(rest.metric, rest.formula)):
                rule = of_points.PREFIX_RULES[prefix]
                raise OptionError(f"{name} has no meaning: {rule}")
            assert not callable(derived.formula)
            return Choice(name, derived, derived.formula, average)
    return None


def _parameter(metric: Metric, title: str, value: float) -> Any:
    assert metric.parameter is not None
    low, high, brackets, _, whole = metric.parameter
    if whole:
        return check_count(title, int(value) if value.is_integer() else value, int(low), high)
    return check_real(title, value, low, high, brackets)


def _suggestion(name: str) -> str:
    import difflib  # only a mistake needs it

    bare = [own for metric in CATALOGUE for own in (example_name(metric), *metric.aliases)]
    wanted = name.lower().removesuffix("_score")
    averages = [average for average in AVERAGES if average[:4] in wanted]
    choices = [choice for choice in map(read_name, bare) if choice.can_average]
    known = bare + [choice.with_average(average) for choice in choices for average in averages]

    def likeness(own: str) -> float:
        """The better of two readings, since people swap the words of a name."""
        spellings = own, "".join(reversed(own.split("_")))
        return max(difflib.SequenceMatcher(None, wanted, text).ratio() for text in spellings)

    nearest = [own for own in sorted(known, key=likeness, reverse=True)[:3] if likeness(own) >= 0.5]
    return f"Did you mean {' or '.join(map(repr, nearest))}? " if nearest else ""
