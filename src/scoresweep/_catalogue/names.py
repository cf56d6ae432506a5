"""The grammar of names: `[prefix]stem[_average][@parameter]`, as in `recall_macro@fpr=0.1`."""

import functools
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeAlias

from scoresweep._catalogue import areas, calibration, counts, losses, operating_points, top_rows
from scoresweep._catalogue.metric import (
    AVERAGES,
    PREFIX_RULES,
    Family,
    Metric,
    Parameter,
    Record,
    as_record,
)
from scoresweep._data.options import check_count, check_real
from scoresweep._messages import Message
from scoresweep.exceptions import OptionError

Metrics: TypeAlias = str | Metric | Iterable[str | Metric]

_FILES = areas, losses, counts, operating_points, top_rows, calibration
CATALOGUE: list[Record | Family] = [entry for file in _FILES for entry in file.RECORDS]
_BRACES = re.compile(r"\{(\w+)\}")
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"

# Short names that are common elsewhere, and spelt nothing like ours.
_SHORT_NAMES = {
    "auc": "roc_auc",
    "auroc": "roc_auc",
    "ap": "average_precision",
    "auprc": "average_precision",
    "qwk": "kappa_quadratic",
    "tnr": "specificity",
}


def read_metrics(metrics: Metrics) -> tuple[Record, ...]:
    """Each metric once, in order."""
    if isinstance(metrics, str) or not isinstance(metrics, Iterable):
        return (read_metric(metrics),)
    by_name: dict[str, Record] = {}
    for metric in map(read_metric, metrics):
        if by_name.setdefault(metric.name, metric).function is not metric.function:
            raise OptionError(f"two metrics are named {metric.name!r}: give one another name")
    if not by_name:
        raise ValueError("metrics is empty: name at least one")
    return tuple(by_name.values())


def read_metric(metric: str | Metric) -> Record:
    if isinstance(metric, str):
        return _read_name(metric)
    if not isinstance(metric, Metric):
        raise OptionError(
            "a metric is named by a string such as 'roc_auc', or made by Metric.from_counts or "
            f"Metric.from_rows, but this is {metric!r}"
        )
    return as_record(metric)


def examples() -> list[Record]:
    """The catalogue, with each family as one of its members."""
    return [
        replace(entry.example, name=_BRACES.sub(str(entry.parameter.example), entry.example.name))
        if isinstance(entry, Family)
        else entry
        for entry in CATALOGUE
    ]


@functools.lru_cache(maxsize=1024)
def _read_name(name: str) -> Record:
    head, at, parameter = name.partition("@")
    stem, _, suffix = head.rpartition("_")
    stem, average = (stem, suffix) if suffix in AVERAGES else (head, None)
    if not (metric := _look_up(name, stem + at + parameter)):
        raise OptionError(
            Message(
                "unknown metric {!r}. {}{list_metrics()} lists every name", name, _suggestion(name)
            )
        )
    return metric.with_average(average)


def _look_up(name: str, bare: str) -> Record | None:
    """`bare` is the name without its average."""
    for entry in CATALOGUE:
        if isinstance(entry, Record) and bare in (entry.name, *entry.aliases):
            return replace(entry, name=bare)
    families = [entry for entry in CATALOGUE if isinstance(entry, Family)]
    pair = bare.partition("=")[0].partition("@")[::2]
    if len({operating_points.RATES.get(rate) for rate in pair} - {None}) == 2:
        families = [operating_points.limited_rate(*pair)]
    for example, formula, parameter in families:
        before, title, after = _BRACES.split(example.name)
        if found := re.fullmatch(f"{re.escape(before)}({_NUMBER}){re.escape(after)}", bare):
            value = _checked(parameter, f"{title} in {name!r}", float(found[1]))
            return replace(example, name=bare, formula=formula(value))
    for prefix in PREFIX_RULES:
        if bare.startswith(prefix) and (rest := _look_up(name, bare.removeprefix(prefix))):
            return rest.with_prefix(prefix)
    return None


def _checked(parameter: Parameter, title: str, value: float) -> Any:
    low, high, brackets, _, whole = parameter
    if whole:
        return check_count(title, int(value) if value.is_integer() else value, int(low), high)
    return check_real(title, value, low, high, brackets)


def _suggestion(name: str) -> str:
    import difflib  # only a mistake needs it

    bare = [known for metric in examples() for known in (metric.name, *metric.aliases)]
    wanted = name.lower().removesuffix("_score")
    if "roc_auc" not in wanted and "pr_auc" not in wanted:
        wanted = re.sub("[a-z]+", lambda word: _SHORT_NAMES.get(word[0], word[0]), wanted)
    averages = [average for average in AVERAGES if average[:4] in wanted]
    metrics = [metric for metric in map(read_metric, bare) if metric.can_average]
    known = bare + [metric.name_with(average) for metric in metrics for average in averages]

    def likeness(other: str) -> float:
        """The better of two spellings, since people swap the words of a name."""
        stem, _, last = other.rpartition("_")
        spellings = other, f"{last}_{stem}"
        return max(difflib.SequenceMatcher(None, wanted, text).ratio() for text in spellings)

    nearest = sorted(known, key=likeness, reverse=True)[:3]
    nearest = [other for other in nearest if likeness(other) >= 0.5]
    return f"Did you mean {' or '.join(map(repr, nearest))}? " if nearest else ""
