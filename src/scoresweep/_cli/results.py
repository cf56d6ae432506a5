"""From the rows to the reports that are printed and judged."""

import argparse
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from scoresweep._api.estimates import optional_request
from scoresweep._api.means import report_of_means
from scoresweep._api.models import compare_means
from scoresweep._catalogue.names import read_metrics
from scoresweep._cli.messages import Refusal, notify
from scoresweep._cli.scoring import SEED, Held, Metrics, Split, Streamed, wanted_metrics
from scoresweep._cli.user_metrics import metrics_named
from scoresweep._display import counted
from scoresweep._intervals.estimate import RESAMPLES


class Results(NamedTuple):
    """Reports are keyed by model."""

    reports: dict[str, Any]  # what is printed: a Report or a GroupReport
    comparison: Any  # with --level and several models, the ModelComparison of the wholes
    wholes: dict[str, Any]  # of all the rows, or the means: what differences are taken between
    parts: dict[str, Any]  # of each group or label


def compute(rows: Held | Streamed, options: argparse.Namespace) -> Results:
    metrics = {model: wanted_metrics(rows, model, options) for model in rows.models}
    if not (options.by or options.per_label):
        wholes, comparison = _of_all_rows(rows, metrics, options.level)
        return Results(wholes, comparison, wholes, {})
    split: Split = "groups" if options.by else "labels"
    level = None if options.mean else options.level
    parts = {model: rows.evaluate(model, metrics[model], split, level) for model in rows.models}
    if options.mean:
        wholes, comparison = _means(rows, parts, options)
        return Results(wholes, comparison, wholes, parts)
    if level is not None and len(rows.models) > 1:
        wholes, comparison = _of_all_rows(rows, metrics, level)
    else:
        compared = metrics_named([r.metric for r in options.require if r.of_difference], options)
        wholes, comparison = {m: rows.evaluate(m, compared) for m in rows.models if compared}, None
    return Results(parts, comparison, wholes, parts)


def _of_all_rows(
    rows: Held | Streamed, metrics: dict[str, Metrics], level: float | None
) -> tuple[dict[str, Any], Any]:
    if level is None or len(metrics) == 1:
        return {model: rows.evaluate(model, metrics[model], level=level) for model in metrics}, None
    assert isinstance(rows, Held)
    first, *others = metrics.values()
    shared = first and [metric for metric in first if all(metric in (o or ()) for o in others)]
    comparison = rows.compare(shared, level)
    return dict(comparison.reports), comparison


def _means(
    rows: Held | Streamed, parts: dict[str, Any], options: argparse.Namespace
) -> tuple[dict[str, Any], Any]:
    for model, by in parts.items():
        for name, values in by.items():
            if undefined := np.count_nonzero(np.isnan(values)):
                whose = f"{name} of {model}" if len(parts) > 1 else name
                share = f"{undefined:,} of {counted(len(values), by._unit)}"
                notify(f"{whose} is undefined in {share}, which its mean leaves out")
    first, *others = parts.values()
    shared = [name for name in first if all(name in other for other in others)]
    request = optional_request(options.level, None, "sampling", SEED, RESAMPLES)
    if request and options.per_label:
        return _macro_averages(rows, parts, shared, options)
    if request and others:
        comparison = compare_means(parts, shared, rows.models[0], "two-sided", request)
        return dict(comparison.reports), comparison
    return {model: report_of_means(by, list(by), request) for model, by in parts.items()}, None


def _macro_averages(
    rows: Held | Streamed, parts: dict[str, Any], names: list[str], options: argparse.Namespace
) -> tuple[dict[str, Any], Any]:
    """Labels are no sample, so a mean has an interval only where it is a macro average."""
    assert isinstance(rows, Held)
    if options.zero_division == "warn":  # as in the mean, an undefined value is left out
        rows = Held(rows.batch, rows.settings | {"zero_division": np.nan}, options)
    asked = {*(options.metrics or ()), *(requirement.metric for requirement in options.require)}
    metrics: list[Any] = []
    for metric in read_metrics(metrics_named(names, options) or []):
        name = metric.name
        macro = replace(metric.with_average("macro"), name=name) if metric.can_average else None
        if macro and all(
            np.isclose(rows.evaluate(model, [macro])[name], by.mean(name), equal_nan=True)
            for model, by in parts.items()
        ):
            metrics.append(macro)
        elif name in asked:
            raise Refusal(f"the mean of {name} is no macro average here, so it has no interval")
    return _of_all_rows(rows, dict.fromkeys(rows.models, metrics), options.level)
