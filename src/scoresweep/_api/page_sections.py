"""What a page shows of its findings, in order."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scoresweep._api.findings import MOST_GROUPS, Findings
from scoresweep._api.page_plots import draw_groups, draw_models, sweep_of
from scoresweep._display import Printout, number, with_limits
from scoresweep._intervals.progress import Progress
from scoresweep._results.group_report import GroupReport
from scoresweep._results.model_comparison import ModelComparison
from scoresweep._results.page import Section, paragraph
from scoresweep._results.report import Report, side_by_side
from scoresweep._results.table import Table
from scoresweep._summaries.curves import Meaning

_ABOUT_DIFFERENCES = (
    "Brackets hold confidence intervals. A small p means that chance alone would rarely give so "
    "large a difference."
)
_ABOUT_GAPS = (
    "Each entry is a group's value less that of the largest group. Where an interval excludes 0, "
    "chance alone would rarely give so large a gap, though among many gaps it will give a few."
)
_ABOUT_THRESHOLDS = (
    "A row counts as positive if its score is at least the threshold. Each threshold takes in "
    "about a tenth more of the rows. tp and fp are the true and false positives, and fn and tn "
    "the false and true negatives."
)


def sections_of(findings: Findings, has_plots: bool) -> list[Section]:
    steps = {
        "metrics": _metrics,
        "means": _means,
        "plots": _plots,
        "groups": _groups,
        "gaps": _gaps,
        "labels": _labels,
        "thresholds": _thresholds,
    }
    sections = []
    with Progress(len(steps)) as progress:
        for done, (name, step) in enumerate(steps.items()):
            progress.tell(f"Writing the report: {name}, step {done + 1} of {len(steps)}")
            sections.append(step(findings, has_plots))
    return sections


def _metrics(findings: Findings, has_plots: bool) -> Section:
    tables = [_of_models(results) for results in (findings.overall, findings.top_rows) if results]
    if (positive := findings.settings.pos_label) is not None and tables:
        tables.append(paragraph(f"The positive class is {positive}."))
    return Section("The models side by side" if findings.models[1:] else "Metrics", tables)


def _means(findings: Findings, has_plots: bool) -> Section:
    return Section("Means over the groups", [_of_models(findings.means)] if findings.means else [])


def _of_models(results: Mapping[Any, Report] | ModelComparison) -> Printout:
    if not isinstance(results, ModelComparison):
        return side_by_side(results)
    if not results.comparisons:
        return side_by_side(results.reports)
    return results._by_metric()._replace(notes=[_ABOUT_DIFFERENCES])


def _plots(findings: Findings, has_plots: bool) -> Section:
    return Section("Plots", plots=draw_models(findings) if has_plots else [])


def _groups(findings: Findings, has_plots: bool) -> Section:
    plots = draw_groups(findings.by_group) if has_plots else []
    return Section("Groups", _listed(findings.by_group), plots)


def _labels(findings: Findings, has_plots: bool) -> Section:
    return Section("Each label against the rest", _listed(findings.by_label))


def _listed(reports: Mapping[Any, GroupReport]) -> list[Printout]:
    return _named({model: by._printout(MOST_GROUPS) for model, by in reports.items()})


def _named(tables: Mapping[Any, Printout]) -> list[Printout]:
    if len(tables) == 1:
        return list(tables.values())
    return [table._replace(title=f"{model}: {table.title}") for model, table in tables.items()]


def _gaps(findings: Findings, has_plots: bool) -> Section:
    reports = {m: by for m, by in findings.by_group.items() if 1 < len(by.sizes) <= MOST_GROUPS}
    tables = _named({model: _gaps_by_metric(by) for model, by in reports.items()})
    return Section("Gaps between the groups", tables and [paragraph(_ABOUT_GAPS), *tables])


def _gaps_by_metric(by: GroupReport) -> Printout:
    """With a column for each metric, as the table of the groups has."""
    gaps, keys = by.gaps(), len(by._keys)
    if by.low:
        entries = list(map(with_limits, gaps["difference"], gaps["low"], gaps["high"]))
    else:
        entries = list(map(number, gaps["difference"]))
    names, each = by._printout(None), np.array(entries, object).reshape(-1, len(by))
    rows = [[*names.rows[place][:keys], *each[place]] for place in range(len(each))]
    del rows[by.sizes.argmax()]
    return Printout(gaps._title, [*names.header[:keys], *by], rows, left=keys)


def _thresholds(findings: Findings, has_plots: bool) -> Section:
    tables = {}
    for model in findings.models:
        problem = findings.problem(model)
        is_binary = findings.has_curves(problem) and problem.scores_are_binary
        if is_binary and (sweep := sweep_of(problem)):
            columns = dict(table := sweep.table(quantiles=10))
            if findings.settings.from_logits:
                columns["threshold"] = Meaning(problem.inputs.scale).thresholds(table["threshold"])
            tables[model] = Table._of(_title=table._title, _columns=columns)._printout()
    named = _named(tables)
    return Section("Thresholds", named and [paragraph(_ABOUT_THRESHOLDS), *named])
