"""The results of `confidence_interval` and `compare`."""

from typing import Any

from scoresweep._display import Printout, counted, number, p_number, percent, with_limits
from scoresweep._intervals.groups import GroupMean
from scoresweep._public import public
from scoresweep._results.result import Result


@public
class Interval(Result):
    """A metric with its confidence interval.

    In a format string it gives all three numbers: ``f"{interval:.2f}"`` is "0.82 [0.77, 0.86]".

    Attributes
    ----------
    value, low, high : float
        The metric, and the ends of its interval. In a report, the ends are NaN if the data cannot
        support an interval.
    stderr : float
        The standard error. The interval need not be symmetric about the value.
    metric : str
    method : {"influence", "delong", "wilson", "bootstrap", "student"}
        The method that ran.
    level : float
    n_undefined : int
        How many bootstrap resamples were left out because the metric was undefined in them.
    n_groups : int or None
        For a mean over groups, the number of groups in which the metric is defined.
    """

    value: float
    low: float
    high: float
    stderr: float
    metric: str
    method: str
    level: float
    n_undefined: int
    n_groups: int | None

    @staticmethod
    def _migrate(version: int, state: dict[str, Any]) -> dict[str, Any]:
        return {"n_groups": None} | state

    @classmethod
    def _of_mean(cls, metric: str, mean: GroupMean, level: float) -> "Interval":
        found, n_groups = mean
        numbers = {name: getattr(found, name).item() for name in ("value", "low", "high", "stderr")}
        facts = {"metric": metric, "method": found.method, "level": level}
        return cls._of(**numbers, **facts, n_undefined=0, n_groups=n_groups)

    def __format__(self, spec: str) -> str:
        return with_limits(self.value, self.low, self.high, spec) if spec else str(self)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as a plain dict."""
        return _fields(self)

    def _printout(self) -> Printout:
        return _printout(self, self.metric, ["value", "low", "high", "stderr"])


@public
class Comparison(Result):
    """The difference between two models' metrics, with its interval and a test.

    In a format string it gives the difference, the interval and the p-value:
    ``f"{comparison:.2f}"`` is "0.04 [-0.02, 0.11], p = 0.1888".

    Attributes
    ----------
    difference, low, high : float
        The first model's metric less the second's, and the ends of its interval. The interval has
        two ends even if the test is one-sided.
    statistic : float
        The difference over its standard error; for McNemar's test, chi-squared.
    p_value : float
    p_adjusted : float
        From `compare_models`, the p-value after Holm's adjustment for the number of models. From
        `compare`, it equals `p_value`.
    alternative : {"two-sided", "greater", "less"}
        What the test looks for: any difference, one above 0, or one below 0.
    metric : str
    method : {"influence", "delong", "mcnemar", "bootstrap", "student"}
        The method that ran.
    level : float
    n_undefined : int
        How many bootstrap resamples were left out because the metric was undefined in them.
    n_groups : int or None
        For means over groups, the number of groups in which both models' values are defined.
    """

    difference: float
    low: float
    high: float
    statistic: float
    p_value: float
    p_adjusted: float
    alternative: str
    metric: str
    method: str
    level: float
    n_undefined: int
    n_groups: int | None

    @staticmethod
    def _migrate(version: int, state: dict[str, Any]) -> dict[str, Any]:
        added = {"p_adjusted": state["p_value"], "alternative": "two-sided", "n_groups": None}
        return added | state

    def __format__(self, spec: str) -> str:
        if not spec:
            return str(self)
        p_value = f"= {p_number(self.p_value)}".replace("= <", "< ")
        return f"{with_limits(self.difference, self.low, self.high, spec)}, p {p_value}"

    def to_dict(self) -> dict[str, Any]:
        """The attributes as a plain dict."""
        return _fields(self)

    def _printout(self) -> Printout:
        fields = ["difference", "low", "high", "statistic"]
        shown = _printout(self, f"{self.metric}, first model less second", fields)
        rows = [*shown.rows, ["p_value", p_number(self.p_value)]]
        if self.p_adjusted > self.p_value:
            rows.append(["p_adjusted", p_number(self.p_adjusted)])
        return shown._replace(rows=rows, notes=[*one_sided_note(self.alternative), *shown.notes])


def one_sided_note(alternative: str) -> list[str]:
    side = {"greater": "above", "less": "below"}.get(alternative)
    return [f"The test is one-sided: it looks for a difference {side} 0."] if side else []


def _fields(result: Interval | Comparison) -> dict[str, Any]:
    return {name: getattr(result, name) for name in result._kind().__annotations__}


def _printout(result: Interval | Comparison, subject: str, fields: list[str]) -> Printout:
    undefined = result.n_undefined
    if result.n_groups is not None:
        subject += f", mean over {counted(result.n_groups, 'group')}"
    return Printout(
        f"{subject}: {percent(result.level)} interval by {result.method}",
        [],
        [[field, number(getattr(result, field))] for field in fields],
        [f"Resamples left out as undefined: {undefined:,}"] if undefined else [],
    )
