"""The result of `compare_models`."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from scoresweep._display import Printout, p_number, with_limits
from scoresweep._extras import load
from scoresweep._public import public
from scoresweep._results.intervals import Comparison, one_sided_note
from scoresweep._results.report import Report
from scoresweep._results.result import Result

# The columns of an export that come from a comparison, with the attribute that each holds.
_OF_COMPARISON = {
    "difference": "difference",
    "difference_low": "low",
    "difference_high": "high",
    "p_value": "p_value",
    "p_adjusted": "p_adjusted",
}


@public
class ModelComparison(Result):
    """Several models' metrics on the same rows, and how each model differs from a baseline.

    It prints as one table, with a column for each metric.

    Attributes
    ----------
    reports : mapping from model names to Report
        Each model's metrics, with their intervals.
    comparisons : mapping from model names to mappings from metric names to Comparison
        For each model but the baseline, its metric less the baseline's.
    baseline : str
        The name of the model that the others are compared with.
    """

    baseline: Any
    _reports: dict[Any, Report]
    _comparisons: dict[Any, dict[str, Comparison]]

    @property
    def reports(self) -> Mapping[Any, Report]:
        """Each model's metrics, with their intervals."""
        return MappingProxyType(self._reports)

    @property
    def comparisons(self) -> Mapping[Any, Mapping[str, Comparison]]:
        """For each model but the baseline, each metric less the baseline's."""
        return MappingProxyType(
            {model: MappingProxyType(tests) for model, tests in self._comparisons.items()}
        )

    def to_dict(self) -> dict[Any, dict[str, dict[str, float]]]:
        """For each model and each metric, a dict of the numbers that `to_pandas` has."""
        return {
            model: {metric: self._numbers(model, metric) for metric in report}
            for model, report in self._reports.items()
        }

    def to_pandas(self) -> Any:
        """A pandas DataFrame with a row for each model and metric, indexed by both.

        Its columns are "value", "low", "high", "difference", "difference_low", "difference_high",
        "p_value" and "p_adjusted". The last five are NaN for the baseline.
        """
        return load("pandas", "pandas").DataFrame(self._records()).set_index(["model", "metric"])

    def to_polars(self) -> Any:
        """A Polars DataFrame with the columns "model" and "metric", then those of `to_pandas`."""
        return load("polars", "polars").DataFrame(self._records())

    def to_markdown(self) -> str:
        """The printed table in Markdown."""
        return self._printout().markdown()

    def _numbers(self, model: Any, metric: str) -> dict[str, float]:
        interval = self._reports[model].intervals[metric]
        test = self._comparisons.get(model, {}).get(metric)
        numbers = {"value": interval.value, "low": interval.low, "high": interval.high}
        return numbers | {
            name: getattr(test, field, math.nan) for name, field in _OF_COMPARISON.items()
        }

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"model": model, "metric": metric, **numbers}
            for model, metrics in self.to_dict().items()
            for metric, numbers in metrics.items()
        ]

    def _by_metric(self) -> Printout:
        """With a row for each metric, which stays narrow however many there are."""
        table = self._printout()
        header, *rows = zip(table.header, *table.rows, strict=True)
        return table._replace(header=["metric", *map(str.strip, header[1:])], rows=rows)

    def _printout(self) -> Printout:
        rows = [
            [
                str(model),
                *(with_limits(ci.value, ci.low, ci.high) for ci in report.intervals.values()),
            ]
            for model, report in self._reports.items()
        ]
        is_adjusted, notes = len(self._comparisons) > 1, []
        for model, by_metric in self._comparisons.items():
            tests = list(by_metric.values())
            differences = [with_limits(test.difference, test.low, test.high) for test in tests]
            rows.append([f"{model} less {self.baseline}", *differences])
            title = "  p, Holm-adjusted" if is_adjusted else "  p"
            rows.append([title, *(p_number(test.p_adjusted) for test in tests)])
            if tests[0].n_groups is not None:
                rows.append(["  groups paired", *(f"{test.n_groups:,}" for test in tests)])
            notes = one_sided_note(tests[0].alternative)
        report = self._reports[self.baseline]
        return Printout(report._heading(), ["model", *report], rows, notes)
