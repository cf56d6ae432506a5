"""The results as tables of text, or as JSON."""

import argparse
import json
import math
from typing import Any

from scoresweep._cli.results import Results
from scoresweep._display import Printout
from scoresweep._results.group_report import GroupReport
from scoresweep._results.report import side_by_side


def tables(reports: dict[str, Any]) -> list[Printout]:
    """One table of the models side by side or, if they have groups, one for each model."""
    first, *others = reports.values()
    if isinstance(first, GroupReport):
        each = {model: report._printout(None) for model, report in reports.items()}
        return [t._replace(title=f"{m}: " * bool(others) + t.title) for m, t in each.items()]
    return [side_by_side(reports)]


def as_text(results: Results) -> str:
    has_groups = isinstance(next(iter(results.reports.values())), GroupReport)
    shown = tables(results.reports) if has_groups or results.comparison is None else []
    if results.comparison is not None:
        shown.append(results.comparison._by_metric())
    return "\n\n".join(table.text() for table in shown)


def as_json(results: Results, options: argparse.Namespace) -> str:
    """Keyed by model if there are several, then by each --by column or label, then by metric."""
    models = {model: _of_report(r, options.level) for model, r in results.reports.items()}
    values = models if len(models) > 1 else next(iter(models.values()))
    if options.level is not None:
        values = {"level": options.level, "results": values}
    if results.comparison is not None:
        fields = "difference", "low", "high", "p_value", "p_adjusted"
        values["differences"] = {
            model: {name: {f: getattr(test, f) for f in fields} for name, test in tests.items()}
            for model, tests in results.comparison.comparisons.items()
        }
    return json.dumps(_without_nan(values), allow_nan=False)


def _of_report(report: Any, level: float | None) -> dict[Any, Any]:
    if not isinstance(report, GroupReport):
        if level is None:
            return dict(report)
        intervals = report.intervals
        return {
            n: _bounded(value, intervals[n].low, intervals[n].high) for n, value in report.items()
        }
    nested: dict[Any, Any] = {}
    values: dict[str, Any]
    for index, (group, values) in enumerate(report.to_dict().items()):
        if level is not None:
            low, high = report.low, report.high
            values = {
                n: _bounded(value, low[n][index], high[n][index]) for n, value in values.items()
            }
        *outer, last = group if isinstance(group, tuple) else (group,)
        inner = nested
        for key in outer:
            inner = inner.setdefault(key, {})
        inner[last] = values
    return nested


def _bounded(value: float, low: float, high: float) -> dict[str, float]:
    return {"value": value, "low": float(low), "high": float(high)}


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _without_nan(item) for key, item in value.items()}
    return value if math.isfinite(value) else None
