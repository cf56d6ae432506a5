"""Reports as a table or as JSON."""

import json
import math
from typing import Any

from scoresweep._cli.scoring import Model
from scoresweep._display import Printout, number
from scoresweep._objects.group_report import GroupReport
from scoresweep._objects.report import Report


def as_text(models: list[Model]) -> str:
    reports = {name: report for name, report, _ in models if isinstance(report, Report)}
    if len(reports) > 1:
        metrics = dict.fromkeys(metric for report in reports.values() for metric in report)
        rows = [
            [metric, *(number(r[metric]) if metric in r else "-" for r in reports.values())]
            for metric in metrics
        ]
        return Printout(models[0].report._printout().title, ["", *reports], rows).text()
    tables = []
    for name, report, _ in models:
        table = report._printout(None) if isinstance(report, GroupReport) else report._printout()
        tables.append(table._replace(title=f"{name}: {table.title}") if len(models) > 1 else table)
    return "\n\n".join(table.text() for table in tables)


def as_json(models: list[Model]) -> str:
    """Keyed by model if there are several, then by group if there are any, then by metric."""
    values = {name: _without_nan(report.to_dict()) for name, report, _ in models}
    return json.dumps(values if len(values) > 1 else values[models[0].name], allow_nan=False)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _without_nan(item) for key, item in value.items()}
    return value if math.isfinite(value) else None
