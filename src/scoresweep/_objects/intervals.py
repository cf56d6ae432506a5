"""The results of `confidence_interval` and `compare`."""

from scoresweep._display import Printout, number
from scoresweep._objects.result import Result
from scoresweep._public import public


@public
class Interval(Result):
    """A metric with its confidence interval.

    Attributes
    ----------
    value, low, high, stderr : float
    metric : str
    method : {"delong", "wilson", "bootstrap"}
        The method that ran.
    level : float
    n_undefined : int
        How many bootstrap resamples were left out because the metric was undefined in them.
    """

    value: float
    low: float
    high: float
    stderr: float
    metric: str
    method: str
    level: float
    n_undefined: int

    def _printout(self) -> Printout:
        return _printout(self, self.metric, ["value", "low", "high", "stderr"])


@public
class Comparison(Result):
    """The difference between two models' metrics, with its interval and a two-sided test.

    Attributes
    ----------
    difference, low, high : float
        The first model's metric less the second's.
    statistic : float
        The difference over its standard error; for McNemar's test, chi-squared.
    p_value : float
    metric : str
    method : {"delong", "mcnemar", "bootstrap"}
        The method that ran.
    level : float
    n_undefined : int
        How many bootstrap resamples were left out because the metric was undefined in them.
    """

    difference: float
    low: float
    high: float
    statistic: float
    p_value: float
    metric: str
    method: str
    level: float
    n_undefined: int

    def _printout(self) -> Printout:
        fields = ["difference", "low", "high", "statistic", "p_value"]
        return _printout(self, f"{self.metric}, first model less second", fields)


def _printout(result: Interval | Comparison, subject: str, fields: list[str]) -> Printout:
    undefined = result.n_undefined
    return Printout(
        f"{subject}: {100 * result.level:g}% interval by {result.method}",
        [],
        [[field, number(getattr(result, field))] for field in fields],
        [f"Resamples left out as undefined: {undefined:,}"] if undefined else [],
    )
