"""--report: the page of `write_report`, headed by the requirements and by what was read."""

import argparse
from collections.abc import Callable

from scoresweep._api.findings import Findings
from scoresweep._api.page import write_page
from scoresweep._cli.batches import Input
from scoresweep._cli.files import File
from scoresweep._cli.gate import Verdict
from scoresweep._cli.results import Results
from scoresweep._cli.scoring import Held
from scoresweep._cli.user_metrics import metrics_named
from scoresweep._data.settings import Settings
from scoresweep._display import Printout, amount, counted
from scoresweep._results.page import Page, Section

_USUAL_LEVEL, _MOST_NAMES = 0.95, 10


def write(
    source: Input,
    rows: Held,
    results: Results,
    verdicts: list[Verdict],
    options: argparse.Namespace,
    warnings: Callable[[], list[str]],
) -> None:
    """`warnings` gives those so far, to which making the page can add."""
    head = [_requirements(verdicts), Section("What was read", [_inputs(source, options)])]
    write_page(Page(options.report), _findings(rows, results, options), warnings, head)


def _findings(rows: Held, results: Results, options: argparse.Namespace) -> Findings:
    """With the results that the command has already, since intervals can take long."""
    batch, settings, reports = rows.batch, dict(rows.settings), results.reports
    names = [
        name for name in next(iter(reports.values())) if all(name in r for r in reports.values())
    ]
    findings = Findings(
        batch.truth,
        y_score=None if options.pred else batch.models,
        y_pred=batch.models if options.pred else None,
        groups=batch.groups or None,
        # With --per-label, the names are of single labels, and may have no overall value.
        metrics=None if options.per_label else metrics_named(names, options),
        sample_weight=settings.pop("sample_weight"),
        settings=Settings(**settings),
        level=options.level or _USUAL_LEVEL,
    )
    if options.per_label:
        findings.by_label = results.parts
    elif options.level and options.by and not options.mean:
        findings.by_group = reports
    if options.level and (options.mean or not results.parts):
        findings.overall = results.comparison or reports
    return findings


def _inputs(source: Input, options: argparse.Namespace) -> Printout:
    def some(names: list[str]) -> str:
        more = len(names) - _MOST_NAMES
        return ", ".join(names[:_MOST_NAMES]) + f" and {more:,} more" * (more > 0)

    def files(given: list[str], found: list[File]) -> str:
        if len(found) <= 1:
            return some([file.name for file in found])
        return f"{some(given)} ({counted(len(found), 'file')})"

    facts = {
        "Predictions": files(options.files, source.files),
        "Truth file": files([options.truth_file], source.truth_files),
        "Paired on": some(options.on),
        "Truth": some(options.truth),
        "Predicted labels" if options.pred else "Scores": some(
            options.score or options.proba or options.pred
        ),
        "Weights": options.weight,
        "Rows scored": amount(source.rows),
        "Incomplete rows left out": amount(source.dropped) if options.drop_missing else "",
        "Rows ignored": "" if options.ignore_label is None else amount(source.ignored),
    }
    return Printout("", [], [[name, fact] for name, fact in facts.items() if fact], left=2)


def _requirements(verdicts: list[Verdict]) -> Section:
    rows = [
        [str(requirement), model, f"Not met: {failure}" if failure else "Met"]
        for requirement, model, failure in verdicts
    ]
    tables = [Printout("", ["requirement", "model", "result"], rows, left=3)] if rows else []
    if any(verdict.failure for verdict in verdicts):
        return Section("A requirement is not met", tables, is_alarm=True)
    return Section("Every requirement is met", tables)
