"""--require: limits that every value of a metric, or of a difference between models, must meet."""

import argparse
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from scoresweep._cli.messages import shown
from scoresweep._display import counted, number

if TYPE_CHECKING:
    from scoresweep._cli.results import Results

_REQUIREMENT = re.compile(
    r"\s*(?:(low|high):)?(diff:)?([^<>\s]+)\s*([<>]=)\s*([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)\s*"
)


class Requirement(NamedTuple):
    end: str | None  # "low" or "high", for that end of the interval
    of_difference: bool  # each model's from the first
    metric: str
    sign: str
    limit: float

    def __str__(self) -> str:
        prefix = f"{self.end}:" * bool(self.end) + "diff:" * self.of_difference
        return f"{prefix}{self.metric}{self.sign}{self.limit!r}".removesuffix(".0")

    def is_met_by(self, values: Any) -> Any:
        """NaN meets neither kind of limit."""
        return values >= self.limit if self.sign == ">=" else values <= self.limit


class Verdict(NamedTuple):
    requirement: Requirement
    model: str
    failure: str | None  # what was found, if the requirement is not met


def read_requirement(text: str) -> Requirement:
    if found := _REQUIREMENT.fullmatch(text):
        return Requirement(found[1], bool(found[2]), found[3], found[4], float(found[5]))
    raise argparse.ArgumentTypeError(
        f"must be like 'roc_auc>=0.8' or 'low:diff:roc_auc>=0', in quotes, not {text!r}"
    )


def judge(requirements: list[Requirement], results: "Results") -> list[Verdict]:
    return [
        Verdict(requirement, model, _failure(requirement, np.atleast_1d(values), report))
        for requirement in requirements
        for model, values, report in _judged(requirement, results)
    ]


def _judged(requirement: Requirement, results: "Results") -> Iterator[tuple[str, Any, Any]]:
    """Each model with its value, or with its groups' values and the report that names them."""
    name, end = requirement.metric, requirement.end
    if requirement.of_difference and results.comparison is not None:
        for model, tests in results.comparison.comparisons.items():
            yield model, getattr(tests[name], end or "difference"), None
    elif requirement.of_difference:
        (_, first), *others = results.wholes.items()
        yield from ((model, report[name] - first[name], None) for model, report in others)
    else:
        for model, report in results.reports.items():
            if hasattr(report, "groups"):
                yield model, (getattr(report, end) if end else report)[name], report
            else:
                yield model, getattr(report.intervals[name], end) if end else report[name], None


def _failure(requirement: Requirement, values: Any, report: Any) -> str | None:
    met = requirement.is_met_by(values)
    if met.all():
        return None
    first = int(met.argmin())
    value = number(values[first])
    if value != "undefined" and requirement.is_met_by(float(value)):  # rounding hides the failure
        value = repr(float(values[first]))
    if report is None:
        return f"it is {value}"
    key = shown(report.groups[first : first + 1].tolist()[0])
    share = f"{np.sum(~met):,} of {counted(len(met), report._unit)}"
    return f"it fails for {share}, such as {key}, where it is {value}"
