"""--report: the page of `write_report`, headed by the requirements and by what was read."""

import argparse
from collections.abc import Callable

from scoresweep._api.findings import Findings, is_quick
from scoresweep._api.page import write_page
from scoresweep._catalogue.metric import Record
from scoresweep._catalogue.names import read_metrics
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
    batch, settings = rows.batch, dict(rows.settings)
    # With --per-label, the names are of single labels, and may have no overall value.
    metrics = None if options.per_label else _metrics(results, options)
    findings = Findings(
        batch.truth,
        y_score=None if options.pred else batch.models,
        y_pred=batch.models if options.pred else None,
        groups=batch.groups or None,
        metrics=metrics,
        sample_weight=settings.pop("sample_weight"),
        settings=Settings(**settings),
        level=options.level or _USUAL_LEVEL,
    )
    if options.per_label:
        findings.by_label = results.parts
        has_overall = options.mean
    elif options.by:
        if options.mean:
            findings.is_sample = True
        if options.mean or options.level or not all(map(is_quick, metrics or ())):
            findings.by_group = results.parts
        has_overall = results.comparison is not None and not options.mean
    else:
        has_overall = True
    if options.level and has_overall:
        findings.overall = results.comparison or results.reports
    return findings


def _metrics(results: Results, options: argparse.Namespace) -> list[Record]:
    """Those that all the models have. None is bootstrapped for the page unless it was named."""
    first, *others = results.reports.values()
    shared = [name for name in first if all(name in other for other in others)]
    named = {*(options.metrics or ()), *(requirement.metric for requirement in options.require)}
    metrics = read_metrics(metrics_named(shared, options) or [])
    return [m for m in metrics if options.level or is_quick(m) or m.name in named]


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
