"""--require: limits that every printed value of a metric must meet."""

import argparse
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from scoresweep._cli.messages import shown
from scoresweep._display import counted, number


class Requirement(NamedTuple):
    metric: str
    sign: str
    limit: float

    def __str__(self) -> str:
        return f"{self.metric}{self.sign}{self.limit!r}".removesuffix(".0")

    def is_met_by(self, values: Any) -> Any:
        """NaN meets neither kind of limit."""
        return values >= self.limit if self.sign == ">=" else values <= self.limit


class Verdict(NamedTuple):
    requirement: Requirement
    model: str
    failure: str | None  # what was found, if the requirement is not met


def read_requirement(text: str) -> Requirement:
    if found := re.fullmatch(
        r"\s*([^<>\s]+)\s*([<>]=)\s*([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)\s*", text
    ):
        return Requirement(found[1], found[2], float(found[3]))
    raise argparse.ArgumentTypeError(
        f"must be like 'roc_auc>=0.8' or 'log_loss<=0.4', in quotes, not {text!r}"
    )


def judge(requirements: list[Requirement], reports: Mapping[str, Any]) -> list[Verdict]:
    return [
        Verdict(requirement, model, _failure(requirement, report))
        for requirement in requirements
        for model, report in reports.items()
    ]


def _failure(requirement: Requirement, report: Any) -> str | None:
    values = np.atleast_1d(report[requirement.metric])
    met = requirement.is_met_by(values)
    if met.all():
        return None
    first = int(met.argmin())
    value = number(values[first])
    if value != "undefined" and requirement.is_met_by(float(value)):  # rounding hides the failure
        value = repr(float(values[first]))
    if not hasattr(report, "groups"):
        return f"it is {value}"
    key = shown(report.groups[first : first + 1].tolist()[0])
    share = f"{np.sum(~met):,} of {counted(len(met), report._unit)}"
    return f"it fails for {share}, such as {key}, where it is {value}"
